"""The policy says plainly whom it judges, and by what."""

from collections.abc import Iterator

from engine.policy.checks.keys import stated
from engine.policy.models import Decide, Policy
from engine.policy.problems import Fault, quote, suggestion

MOST_STABLE_DAYS = 3660


def faults(policy: Policy) -> Iterator[Fault]:
    if policy.success is None and policy.data.summary is None:
        message = "`success` is missing. Say what makes a run a success, as in `success: {full: passed}`"
        yield Fault(("success",), message, lacks=(("success",), ("data", "summary")))
    decide = policy.decide
    if decide.candidate and decide.choose_by:
        fix = "Keep `candidate` to judge one, or `choose_by` to pick from several"
        yield Fault(("decide", "choose_by"), f"`decide` has both `candidate` and `choose_by`. {fix}")
    if decide.candidate and _is_incumbent(decide, decide.candidate):
        fix = "Name the challenger, or delete `incumbent` to judge this one alone"
        yield Fault(("decide", "candidate"), f"{quote(decide.candidate)} is both candidate and incumbent. {fix}")
    if decide.choose_by and decide.choose_by not in policy.objectives:
        yield _not_an_objective(policy, decide.choose_by)
    if decide.among:
        yield from _among(policy, decide.among)
    if (rule := policy.replacement) and "min_daily_tasks" in stated(rule) and rule.stable_days is None:
        message = "`replacement.min_daily_tasks` does nothing without `stable_days`. Add that, or delete it"
        yield Fault(("replacement", "min_daily_tasks"), message, lacks=(("replacement", "stable_days"),))
    if rule and (rule.stable_days or 0) > MOST_STABLE_DAYS:
        yield Fault(("replacement", "stable_days"), f"`replacement.stable_days` must be at most {MOST_STABLE_DAYS:,}")


def _is_incumbent(decide: Decide, name: str) -> bool:
    return name.lower() == (decide.incumbent or "").lower()


def _not_an_objective(policy: Policy, name: str) -> Fault:
    if metric := policy.metric(name):
        fix = f"Add {quote(f'{name}: {metric.direction}')} under `objectives`"
    else:
        fix = suggestion(name, policy.objectives, "Name one of `objectives`, such as `cps` with `cps: min` there")
    return Fault(("decide", "choose_by"), f"{quote(name)} is not an objective. {fix}", lacks=(("objectives",),))


def _among(policy: Policy, among: list[str]) -> Iterator[Fault]:
    keys = ("decide", "among")
    if not policy.decide.choose_by:
        message = "`decide.among` needs `choose_by`. Add the objective to choose by"
        yield Fault(keys, message, lacks=(("decide", "choose_by"),))
    if policy.replacement and all(_is_incumbent(policy.decide, name) for name in among):
        yield Fault(keys, "`decide.among` names only the incumbent, which cannot replace itself. Add a challenger")
    first: dict[str, int] = {}
    for index, name in enumerate(among):
        if first.setdefault(name.lower(), index) != index:
            yield Fault((*keys, index), f"{quote(name)} is in `decide.among` twice. Delete one")
