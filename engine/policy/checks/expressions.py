"""Every expression is allowed, and uses only what comes before it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from engine.policy import expressions
from engine.policy.checks.keys import usable_names
from engine.policy.functions import Kind, Stage
from engine.policy.models import Policy
from engine.policy.problems import LONGEST_QUOTE, Fault, dotted, quote
from engine.policy.values import Keys, Spec
from engine.text import listing

_ROLE_KINDS: dict[str, Kind] = {"candidate": "text", "task": "text", "trial": "text", "cluster": "text", "time": "time"}
_CONDITIONS = ("full", "partial", "evidence", "truth", "when", "where", "never", "rate", "count", "from_", "to")
_NUMBERS = ("amount", "fixed", "spread_over", "total", "mean", "of")
_LIKE_A_HEADER = re.compile(r"\w[\w.@#$%/-]*( [\w.@#$%/-]+){0,4}( \([\w$%/ ]+\))?")
_LIKE_A_SUM = re.compile(r"[$€£¥] ?[0-9][0-9.,]*|[0-9]+([,_][0-9]+)+(\.[0-9]+)?")
_KEYWORD = re.compile(r"\b(and|or|not|is|in|like|between|case|select)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Use:
    """An expression, and its place in a policy."""

    keys: Keys
    text: str
    kind: Kind | None
    stage: Stage

    @property
    def names(self) -> set[str]:
        node = tree(self.text)
        return {path[0].lower() for path in expressions.names(node) if len(path) == 1} if node else set()


def tree(text: str) -> expressions.Node | None:
    """None for an expression that cannot be read, which is reported here and nowhere else."""
    try:
        return expressions.parse(text)
    except expressions.ExpressionError:
        return None


def uses(policy: Policy) -> Iterator[Use]:
    """All of a policy's expressions, in the order in which they are computed."""
    data = policy.data
    for role, text in data.columns.stated().items():
        if text:
            yield Use(("data", "columns", role), text, _ROLE_KINDS.get(role, "number"), "roles")
    for name, text in data.derive.items():
        yield Use(("data", "derive", name), text, None, "derive")
    yield from _uses_in(("data",), data, "where")
    for name, text in (data.summary or {}).items():
        yield Use(("data", "summary", name), text, "number", "success")
    if policy.success:
        yield from _uses_in(("success",), policy.success, "success")
    for name, component in policy.cost.components.items():
        yield from _uses_in(("cost", "components", name), component, "cost")
    for name, metric in policy.metrics.items():
        yield from _uses_in(("metrics", name), metric, "metrics")
        for index, text in enumerate(metric.ratio or ()):
            yield Use(("metrics", name, "ratio", index), text, "number", "metrics")
        if metric.agreement:
            yield Use(("metrics", name, "agreement"), metric.agreement, "text", "metrics")
    for name, gate in policy.gates.items():
        yield from _uses_in(("gates", name), gate, "metrics")


def names_used(policy: Policy) -> set[str]:
    """In lower case."""
    return {name for use in uses(policy) for name in use.names}


def faults(policy: Policy) -> Iterator[Fault]:
    yield from usable_names(("data", "derive"), policy.data.derive, any_case=True)
    not_yet = {name.lower() for name in policy.data.derive}
    for use in uses(policy):
        for problem in _problems(use):
            yield Fault(use.keys, f"In {dotted(use.keys)}, {problem}", lacks=(use.keys,))
        for name in sorted(use.names & not_yet):
            yield Fault(use.keys, f"{dotted(use.keys)} uses {quote(name)} before it is derived. {_reorder(use, name)}")
        if use.stage == "derive":
            not_yet.discard(str(use.keys[-1]).lower())
    yield from _facts(policy)


def _uses_in(keys: Keys, section: Spec, stage: Stage) -> Iterator[Use]:
    for key, text in section:
        if text and key in (*_CONDITIONS, *_NUMBERS):
            yield Use((*keys, key.rstrip("_")), text, "condition" if key in _CONDITIONS else "number", stage)


def _problems(use: Use) -> list[str]:
    """Two common slips get advice of their own: a sum as people write it, and a column's name that lost its quotes."""
    text = use.text
    if use.kind == "number" and _LIKE_A_SUM.fullmatch(text):
        return ["write the number with no currency sign or separator, such as 1200 or 0.25"]
    found = expressions.problems(text, use.kind, use.stage)
    if tree(text) or len(text) > LONGEST_QUOTE or not _LIKE_A_HEADER.fullmatch(text) or _KEYWORD.search(text):
        return found
    advice = f"If that is one column's name, write '\"{text}\"', with both kinds of quote"
    return [f"{problem.partition(';')[0]}. {advice}" for problem in found]


def _reorder(use: Use, name: str) -> str:
    if use.stage == "roles":
        return "Roles come first, so write the expression out here"
    return "Give the new column a name of its own" if str(use.keys[-1]).lower() == name else "Move that one above it"


def _facts(policy: Policy) -> Iterator[Fault]:
    yield from usable_names(("candidates",), policy.candidates, any_case=True)
    held = {name: {fact.lower() for fact in facts} - {"label"} for name, facts in policy.candidates.items()}
    all_facts = set().union(*held.values())
    for name in policy.data.derive:
        if name.lower() in all_facts:
            yield Fault(("data", "derive", name), f"{quote(name)} is both a derived column and a fact. Rename one")
    needed = all_facts & names_used(policy)
    for name, facts in policy.candidates.items():
        keys = ("candidates", name)
        yield from usable_names(keys, facts, any_case=True)
        if lacking := sorted(needed - held[name]):
            message = f"{dotted(keys)} lacks {listing(map(quote, lacking))}, which an expression needs. Add it"
            yield Fault(keys, message, lacks=(keys,))
