"""A policy's rules in plain words. Everything here is plain text: whoever shows it escapes it."""

from collections.abc import Iterator
from dataclasses import dataclass

from engine.policy.models import Basis, Component, Gate, Policy, Replacement
from engine.text import counted, listing, printable

BASIS_WORDS: dict[Basis, str] = {
    "proof": "passes only if the whole interval meets the threshold",
    "observed": "passes if the measured value meets the threshold",
    "alarm": "passes unless the whole interval breaks the threshold",
}
_PAIRING_WORDS = {
    "strict": "The candidates must have run the same tasks.",
    "common": "The candidates are compared on the tasks that they share.",
    "none": "The candidates ran different tasks, and are compared unpaired.",
}
_ALL = 1000


@dataclass(frozen=True)
class Section:
    heading: str
    lines: list[str]


def rules(policy: Policy) -> list[Section]:
    """The sections that have something to say, those that decide first."""
    blocking = [name for name, gate in policy.gates.items() if gate.severity == "block"]
    sections = {
        "Decision": _decision(policy),
        "Gates that block": (_gate_line(policy, name) for name in blocking),
        "To replace the incumbent": _replacement(policy.replacement),
        "Gates that only warn": (_gate_line(policy, name) for name in policy.gates if name not in blocking),
        "Success": _success(policy),
        "Cost": _cost(policy),
        "Custom metrics": (f"{name}: {metric_words(policy, name)}." for name in policy.metrics),
        "Candidates": _facts(policy),
        "Data": _data(policy),
    }
    written = (Section(heading, [one_line(line) for line in lines]) for heading, lines in sections.items())
    return [section for section in written if section.lines]


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def number(value: float) -> str:
    """A number from a policy, with all the digits that it was given."""
    return f"{value + 0.0:,.12g}"


def percent(value: float) -> str:
    return f"{number(value * 100)}%"


def fact_words(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else "blank" if value is None else str(value)


def threshold_words(policy: Policy, gate: Gate) -> str:
    """`90%`, `-2 points`, `0.25 USD`."""
    metric = policy.metric(gate.metric or "")
    unit = "relative" if gate.vs_incumbent == "relative" else metric.unit if metric else ""
    sign = "+" if gate.threshold > 0 and (gate.vs_incumbent or unit in ("points", "relative")) else ""
    if unit == "points" or (gate.vs_incumbent == "difference" and unit in ("rate", "relative")):
        return sign + _points(gate.threshold)
    if unit in ("rate", "relative"):
        return sign + percent(gate.threshold)
    suffix = {"money": policy.cost.currency or "", "seconds": "s", "count": ""}.get(unit, unit)
    return f"{sign}{number(gate.threshold)} {suffix}".strip()


def gate_words(policy: Policy, gate: Gate) -> str:
    """`success_rate must be at least 90% for each language`."""
    subject = {
        None: gate.metric,
        "difference": f"{gate.metric} minus the incumbent's",
        "relative": f"{gate.metric} relative to the incumbent's",
    }[gate.vs_incumbent]
    rule = f"{subject} must be {gate.bound.replace('_', ' ')} {threshold_words(policy, gate)}"
    words = f"no run may meet {gate.never}" if gate.never else rule
    words += f" for each {gate.for_each}" if gate.for_each else ""
    words += f", on the rows where {gate.where}" if gate.where else ""
    return words + (f", skipping up to {percent(gate.max_blank)} blank rows" if gate.max_blank else "")


def basis_of(policy: Policy, gate: Gate) -> Basis:
    """The basis on which the gate is really judged."""
    metric = policy.metric(gate.metric or "")
    return "observed" if metric is None or metric.is_count else gate.basis or policy.basis


def component_words(component: Component) -> str:
    if component.fixed:
        return f"a fixed {component.fixed}, spread over {component.spread_over} runs"
    if component.total:
        return f"an invoice of {component.total}, spread over the candidate's runs"
    return f"{component.amount} for each run" + (f" where {component.when}" if component.when else "")


def metric_words(policy: Policy, name: str) -> str:
    metric = policy.metric(name)
    assert metric is not None  # the policy is valid
    low, high = metric.range
    span = f", from {number(low or 0)} to {number(high or 0)}" if metric.checks_range else ""
    better = "more" if metric.direction == "max" else "less"
    return f"{metric.meaning[0].lower()}{metric.meaning[1:]}{span}; {better} is better"


def replacement_words(key: str, value: float) -> str:
    """One key of `replacement`, as what it asks of a candidate."""
    if key == "max_success_drop":
        if value == 0:
            return "the success rate must be no lower than the incumbent's"
        rule = "may be at most {} below" if value > 0 else "must be at least {} above"
        return f"the success rate {rule.format(_points(abs(value)))} the incumbent's"
    if key == "min_cps_saving":
        if value == 0:
            return "cost per success must be no higher than the incumbent's"
        rule = "must be at least {} below" if value > 0 else "may be at most {} above"
        return f"cost per success {rule.format(percent(abs(value)))} the incumbent's"
    return {
        "stable_days": f"the rules must hold over the last {counted(value, 'day')}, with no day clearly breaking them",
        "min_daily_tasks": f"each of those days needs {counted(value, 'task')} on each side",
        "min_tasks": f"the comparison needs {counted(value, 'task')}",
    }[key]


def replacement_rules(replacement: Replacement | None) -> dict[str, float]:
    """The keys that ask something of a candidate."""
    rules = {key: value for key, value in replacement or () if value is not None}
    return {key: value for key, value in rules.items() if key != "min_daily_tasks" or "stable_days" in rules}


def sentence(words: str) -> str:
    return f"{words[:1].upper()}{words[1:]}."


def _points(value: float) -> str:
    return f"{number(value * 100)} point{'' if abs(value) == 0.01 else 's'}"


def _decision(policy: Policy) -> Iterator[str]:
    decide = policy.decide
    against = f" against the incumbent, {decide.incumbent}" if decide.incumbent else ""
    if decide.choose_by:
        judged = listing(decide.among, _ALL) if decide.among else "every candidate"
        yield f"Judge {judged}{against}, and recommend the go that is best by {decide.choose_by}."
    else:
        yield f"Judge {decide.candidate or 'the one candidate in the results'}{against}."
    yield "A candidate is a go only if every blocking check passes. Nothing offsets a check."
    yield f"A check {BASIS_WORDS[policy.basis]}. Intervals have {percent(policy.confidence)} confidence."
    if policy.objectives:
        aims = (f"{'higher' if way == 'max' else 'lower'} {name}" for name, way in policy.objectives.items())
        yield f"The frontier seeks {listing(aims, _ALL)}."
    if routing := policy.routing:
        yield (
            f"As advice, look for the cheapest routing by {routing.by} that loses at most "
            f"{_points(routing.max_success_drop)} of success."
        )


def _gate_line(policy: Policy, name: str) -> str:
    gate = policy.gates[name]
    line = f"{name}: {gate_words(policy, gate)}."
    if gate.basis and gate.basis == basis_of(policy, gate) != policy.basis:
        line += f" It {BASIS_WORDS[gate.basis]}."
    return f"{line} Why: {gate.why}" if gate.why else line


def _replacement(replacement: Replacement | None) -> Iterator[str]:
    return (sentence(replacement_words(key, value)) for key, value in replacement_rules(replacement).items())


def _success(policy: Policy) -> Iterator[str]:
    if not (success := policy.success):
        return
    yield f"A run succeeds when: {success.full}"
    if success.partial:
        yield f"Failing that, it partly succeeds when: {success.partial}"
    if success.evidence:
        yield f"It has evidence when: {success.evidence}"
    if success.truth:
        yield f"On audited runs, the right verdict is: {success.truth}"
    yield f"An unjudged run counts as a failure, and at least {percent(success.min_coverage)} of runs must be judged."


def _cost(policy: Policy) -> Iterator[str]:
    for name, component in policy.cost.components.items():
        yield f"{name}: {component_words(component)}."
    if policy.cost.currency:
        yield f"Costs are in {policy.cost.currency}."


def _facts(policy: Policy) -> Iterator[str]:
    for name, facts in policy.candidates.items():
        if facts:
            yield f"{name}: {listing((f'{fact} is {fact_words(value)}' for fact, value in facts.items()), _ALL)}."


def _data(policy: Policy) -> Iterator[str]:
    data = policy.data
    source = listing(data.files, _ALL) or "the data given when deciding"
    yield f"Results come from {source}{f', as {data.format} logs' if data.format else ''}."
    for role, expression in data.columns.stated().items():
        yield f"The {role} is: {expression}" if expression else f"No column is read as the {role}."
    for name, expression in (*data.derive.items(), *(data.summary or {}).items()):
        yield f"{name} is: {expression}"
    if data.where:
        yield f"Only these rows count: {data.where}"
    yield "Each row sums up one candidate." if data.summary else _PAIRING_WORDS[data.pairing]
    if data.weight:
        yield f"Each {data.weight} weighs the same."
    if data.same_for_all:
        yield f"Every candidate must have the same {listing(data.same_for_all, _ALL)}."
    if data.timezone != "UTC":
        yield f"Days are those of {data.timezone}."
    if policy.slices:
        yield f"Results are broken out by {listing(policy.slices, _ALL)}."
    if policy.report.example_columns:
        yield f"Pages quote {listing(policy.report.example_columns, _ALL)} from some failed runs."
