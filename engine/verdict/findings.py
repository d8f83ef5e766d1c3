"""One line for each question that a reader asks about the decision's subject."""

from engine.text import counted, listing, printable
from engine.verdict.checks import blocking
from engine.verdict.decision import Candidate, Decision, Estimate, Findings
from engine.verdict.figures import difference_unit, figure

FEWEST_TASKS = 30  # what the promise about false passes is made for


def findings(decision: Decision) -> Findings:
    subject = decision.candidates[decision.subject]
    return Findings(
        better=_moved(decision, subject, is_better=True),
        worse=_moved(decision, subject, is_better=False),
        severity=_severity(decision, subject),
        trust=_trust(decision, subject),
        stability=_stability(subject),
        ship=_ship(subject),
    )


def is_clear(difference: Estimate) -> bool:
    """Whether its interval leaves out zero."""
    return (difference.low or 0) > 0 or (difference.high or 0) < 0


def _moved(decision: Decision, subject: Candidate, *, is_better: bool) -> str | None:
    if not subject.vs_incumbent:
        return None
    moves = [
        f"{printable(name)} {'+' * (moved.value > 0)}{figure(moved.value, unit, decision.currency).lstrip('+')}"
        for name, moved in subject.vs_incumbent.items()
        if moved.value and is_clear(moved) and name != "failure_rate"
        if ((moved.value > 0) == (decision.metrics[name].direction == "max")) == is_better
        for unit in [difference_unit(decision.metrics[name].unit)]
    ]
    line = f"{listing(moves, 4)}." if moves else f"No figure is clearly {'better' if is_better else 'worse'}."
    if subject.changes and (tasks := subject.changes.fixed if is_better else subject.changes.regressed):
        line += f" {counted(tasks, 'task')} {'got fixed' if is_better else 'regressed'}."
    return line


def _severity(decision: Decision, subject: Candidate) -> str | None:
    totals = subject.totals
    if totals is None:
        return None
    if totals.successes == totals.runs:
        return f"None of its {counted(totals.runs, 'run')} failed."
    line = f"{totals.failures:,} of {counted(totals.runs, 'run')} failed"
    line += f" and {totals.partial:,} only partly succeeded" if totals.partial else ""
    if totals.spend and totals.failure_spend:
        line += f", which took {figure(totals.failure_spend / totals.spend, 'rate')} of the spend"
    counts = {
        name: check for name, check in subject.checks.items() if check.unit == "count" and check.bound == "at_most"
    }
    broken = [printable(name) for name, check in blocking(counts, "fail").items() if check.basis == "observed"]
    line += f". Some break {listing(broken)}" if broken else ""
    commonest = subject.failure_groups[0] if subject.failure_groups else None
    if commonest and not commonest.reason.startswith("("):
        line += f". The commonest reason is {commonest.reason} ({counted(commonest.runs, 'run')})"
    return line + "."


def _trust(decision: Decision, subject: Candidate) -> str:
    doubts = [
        check.reason or ""
        for name, check in subject.checks.items()
        if name.startswith("data.") and check.status != "pass"
    ]
    totals = subject.totals
    if doubts or totals is None:
        return " ".join(doubts) or "The figures come from a summary table, so the runs behind them were not checked."
    line = f"It rests on {counted(totals.tasks, 'task')} and {counted(totals.runs, 'run')}, "
    line += f"of which {totals.unjudged:,} unjudged count as failures." if totals.unjudged else "all judged."
    if totals.tasks < FEWEST_TASKS:
        line += f" The intervals are made for {FEWEST_TASKS} tasks or more."
    if (false_passes := subject.metrics.get("judge_false_pass_rate")) and false_passes.value is not None:
        line += f" The judge passed {figure(false_passes.value, 'rate')} of the audited runs that were wrong."
    return line


def _stability(subject: Candidate) -> str | None:
    parts = []
    if over_days := subject.checks.get("replacement.stability"):
        parts.append(over_days.reason or "")
    elif subject.trends and subject.trends.weeks and (change := subject.trends.weeks[-1].success_change) is not None:
        parts.append(f"In the last week success moved by {figure(change, 'points')}.")
    if subject.repeats:
        spread = figure(subject.repeats.sd, "points").lstrip("+")
        parts.append(
            f"Over {subject.repeats.count} repeats success is {figure(subject.repeats.mean, 'rate')} ± {spread}."
        )
    if subject.totals and subject.totals.runs > subject.totals.tasks:
        flaky = len(subject.flaky_tasks.tasks) + subject.flaky_tasks.more
        parts.append(f"Trials disagree on {flaky:,} of {counted(subject.totals.tasks, 'task')}.")
    return " ".join(parts) or None


def _ship(subject: Candidate) -> str:
    if failed := blocking(subject.checks, "fail"):
        return f"No: it fails {listing(map(printable, failed))}."
    if unsettled := blocking(subject.checks, "inconclusive"):
        return f"Not yet: {listing(map(printable, unsettled))} {'is' if len(unsettled) == 1 else 'are'} still open."
    return "Yes: it passes every blocking check."
