"""The built-in metrics. The schema, the manual's table, the scorecard and the pages all come from here."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from engine.policy import forms
from engine.policy.forms import Direction, Form, Group, Metric

MOST_TRIALS = 256
NOT_NEGATIVE = (0.0, None)


@dataclass(frozen=True)
class MeasuredRole:
    unit: str
    noun: str
    mean: forms.Mean
    scorecard: tuple[str, ...]


MEASURED_ROLES = {
    "cost": MeasuredRole("money", "cost", forms.Mean("row_cost()", "cost"), ("mean",)),
    "latency": MeasuredRole("seconds", "latency", forms.Mean("role('latency')", "positive"), ("p50", "p95")),
    "tokens": MeasuredRole("count", "tokens", forms.Mean("role('tokens')", "positive"), ("mean",)),
    "steps": MeasuredRole("count", "steps", forms.Mean("role('steps')", "whole"), ("mean", "p95")),
    "tool_calls": MeasuredRole("count", "tool calls", forms.Mean("role('tool_calls')", "whole"), ("mean",)),
    "retries": MeasuredRole("count", "retries", forms.Mean("role('retries')", "whole"), ()),
}


def _rate(name: str, direction: Direction, form: Form, meaning: str, group: Group, *needs: str) -> Metric:
    return Metric(name, direction, form, meaning, "rate", (0.0, 1.0), group, needs, scorecard=True)


def _count(name: str, direction: Direction, form: Form, meaning: str, group: Group, *needs: str) -> Metric:
    return Metric(name, direction, form, meaning, "count", NOT_NEGATIVE, group, needs)


def _only(metric: Metric, where: str) -> Metric:
    return replace(metric, where=(where,))


def _trials(name: str, sign: str, k: int) -> Metric | None:
    if k > MOST_TRIALS:
        return None
    form = forms.Trials("any" if sign == "@" else "all", k)
    meaning = f"Chance that {form.need} of {k} trials of a task succeed"
    return Metric(name, "max", form, meaning, "rate", (0.0, 1.0), "Reliability")


def _of_role(name: str, role_name: str, summary: str) -> Metric:
    role = MEASURED_ROLES[role_name]
    form: Form = role.mean
    meaning = f"Mean {role.noun} of a run"
    if summary != "mean":
        form = forms.Quantile(role.mean.of, int(summary[1:]) / 100)
        meaning = f"The {role.noun} that {summary[1:]}% of runs stay within"
    shown = summary in role.scorecard
    return Metric(name, "min", form, meaning, role.unit, NOT_NEGATIVE, "Efficiency", (role_name,), shown)


_SUCCEEDED = forms.Rate("succeeded()")
# An unjudged run of the incumbent counts as a success in comparisons, but its judge never passed it.
_PASSED = "succeeded() and role('judged')"
_ENTRIES = (
    _rate("success_rate", "max", _SUCCEEDED, "Share of runs that fully succeed", "Quality"),
    _rate("partial_rate", "min", forms.Rate("partly_succeeded()"), "Share of runs that partly succeed", "Quality",
          "partial"),
    _rate("failure_rate", "min", forms.Rate("failed()"), "Share of runs that neither fully nor partly succeed",
          "Quality"),
    _count("failures", "min", forms.Count("failed()"), "Runs that neither fully nor partly succeed", "Quality"),
    _count("tasks", "max", forms.TaskCount(), "Distinct tasks", "Quality"),
    _count("fixed", "max", forms.TaskChange("fixed"), "Tasks that pass every trial, where the incumbent did not",
           "Quality", "incumbent"),
    _count("regressed", "min", forms.TaskChange("regressed"),
           "Tasks that fail some trial, where the incumbent passed all", "Quality", "incumbent"),
    _count("broken", "min", forms.TaskChange("broken"), "Tasks that fail every trial, where the incumbent passed all",
           "Quality", "incumbent"),
    _rate("consistency", "max", forms.Agreement("succeeded()", ("failed()",)),
          "Share of tasks whose trials all have one outcome", "Reliability", "trials"),
    _rate("first_pass_rate", "max", forms.Rate("succeeded() and role('retries') = 0"),
          "Share of runs that succeed with no retry", "Reliability", "retries"),
    _rate("retry_rate", "min", forms.Rate("role('retries') > 0"), "Share of runs that have a retry", "Reliability",
          "retries"),
    _rate("evidence_rate", "max", forms.Rate("role('evidence')"), "Share of runs with evidence", "Verification",
          "evidence"),
    _rate("verified_success_rate", "max", forms.Rate("succeeded() and role('evidence')"),
          "Share of runs that succeed and have evidence", "Verification", "evidence"),
    _only(_rate("judge_false_pass_rate", "min", forms.Rate(_PASSED),
                "Of the audited runs that are wrong, the share counted a success", "Verification", "truth"),
          "not coalesce(role('truth'), true)"),
    _only(_count("judge_false_passes", "min", forms.Count(f"{_PASSED} and not role('truth')"),
                 "Audited runs that are wrong but counted a success", "Verification", "truth"),
          "role('truth') is not null"),
    _rate("corrected_success_rate", "max", forms.Corrected(), "The success rate, corrected by the audited runs",
          "Verification", "truth"),
    Metric("cps", "min", forms.CostPerSuccess(), "Cost per success: all spend over full successes", "money",
           NOT_NEGATIVE, "Efficiency", ("cost",), scorecard=True),
    Metric("cost_total", "min", forms.Total("row_cost()"), "All spend", "money", NOT_NEGATIVE, "Efficiency", ("cost",)),
    *(_of_role(f"{role}_{summary}", role, summary) for role in MEASURED_ROLES for summary in ("mean", "p50", "p95")),
)  # fmt: skip
METRICS = {metric.name: metric for metric in _ENTRIES}
_BUILT_IN_FILTERS = {where for metric in _ENTRIES for where in metric.where}


@dataclass(frozen=True)
class Family:
    """Metrics with a number in their name. `pattern` is valid in Python and in a JSON Schema."""

    name: str
    pattern: str
    direction: Direction
    meaning: str
    build: Callable[[re.Match[str]], Metric | None]


FAMILIES = (
    Family("pass@k", r"^pass@([1-9][0-9]{0,2})$", "max", "Chance that any of k trials of a task succeed",
           lambda match: _trials(match[0], "@", int(match[1]))),
    Family("pass^k", r"^pass\^([1-9][0-9]{0,2})$", "max", "Chance that all of k trials of a task succeed",
           lambda match: _trials(match[0], "^", int(match[1]))),
    Family("X_pNN", rf"^({'|'.join(MEASURED_ROLES)})_(p[1-9][0-9]?)$", "min", "The NNth percentile of X over runs",
           lambda match: _of_role(match[0], match[1], match[2])),
)  # fmt: skip


def built_in(name: str) -> Metric | None:
    """The built-in metric of that name, if there is one."""
    if name in METRICS:
        return METRICS[name]
    return next((family.build(match) for family in FAMILIES if (match := re.fullmatch(family.pattern, name))), None)


def own_filters(metric: Metric) -> tuple[str, ...]:
    """The filters that a policy put on a metric, without those that are part of a built-in one."""
    return tuple(where for where in metric.where if where not in _BUILT_IN_FILTERS)
