"""Judges one rule for every candidate."""

import math
from functools import cached_property

import numpy as np

from engine.measure.figure import Figure
from engine.measure.study import Study
from engine.policy import forms
from engine.policy.catalogue import METRICS
from engine.policy.expressions import names, parse
from engine.stats.interval import ROUNDING, Array, Mask, same
from engine.text import counted, label, listing
from engine.verdict import figures
from engine.verdict.decision import Check, Estimate, Outcome, Status
from engine.verdict.estimates import Gap, Spot, gap, numbers, value_label
from engine.verdict.more_data import MoreData
from engine.verdict.question import Question
from engine.verdict.rules import Rule

WORST_FIRST: tuple[Status, ...] = ("fail", "inconclusive", "pass")


def meets(rule: Rule, values: Array) -> Mask:
    beyond = values > rule.threshold if rule.at_least else values < rule.threshold
    return beyond | same(values, rule.threshold)


def as_check(rule: Rule, outcome: Outcome, currency: str | None, /, **more: object) -> Check:
    described = {
        "rule": rule.words(currency),
        "metric": None if rule.never else rule.metric.name,
        "vs_incumbent": rule.versus,
        **{
            key: getattr(rule, key)
            for key in ("source", "severity", "why", "unit", "bound", "threshold", "basis", "where", "for_each")
        },
    }
    return Check.model_validate({**dict(outcome), **described, **more})


def measured(rule: Rule, estimate: Estimate, currency: str | None) -> tuple[str, str]:
    """`success_rate is 92% (90% to 94%)`, and the threshold, with digits enough to tell them apart."""
    extra = figures.digits_to_tell(estimate, rule.threshold, rule.unit)
    span = figures.interval(estimate, rule.unit, currency, extra_digits=extra)
    value = figures.figure(estimate.value, rule.unit, currency, extra_digits=extra)
    limit = figures.figure(rule.threshold, rule.unit, currency, extra_digits=extra)
    return f"{rule.subject} is {value}" + (f" ({span})" if span else ""), limit


class Judge:
    def __init__(self, rule: Rule, study: Study, question: Question) -> None:
        self.rule = rule
        self._study = study
        self._question = question
        self._currency = study.policy.cost.currency
        alpha = question.proof_alpha if rule.basis == "proof" else question.alpha
        self.figure: Figure = study.ask(rule.metric, alpha, by=rule.for_each, versus=rule.versus)
        self._more = MoreData(rule, self.figure, study, alpha)
        # Whose values count is settled on each candidate's own runs, whatever tasks they share.
        self._own = study.ask(rule.metric, None, by=rule.for_each) if rule.for_each else None
        self._all = study.ask(METRICS["tasks"], None, by=rule.for_each) if rule.for_each else None

    def check(self, candidate: int) -> Check:
        if self.rule.for_each is None or self.figure.unavailable:
            return as_check(self.rule, self.outcome((candidate, 0)), self._currency)
        outcomes = {index: self.outcome((candidate, index)) for index in self._values(candidate)}
        if not outcomes:
            nothing = Gap("there is no run that it covers", "Check the filter's spelling.")
            return as_check(self.rule, self._inconclusive(self._blank_key(candidate) or nothing), self._currency)
        slices = {value_label(self.figure.values[index]): outcome for index, outcome in outcomes.items()}
        index = min(
            outcomes, key=lambda index: (WORST_FIRST.index(outcomes[index].status), self._margin[candidate, index])
        )
        worst, key = outcomes[index], label(self.rule.for_each)
        if worst.status != "fail" and (lack := self._blank_key(candidate)):
            return as_check(self.rule, self._inconclusive(lack), self._currency, slices=slices)
        alike = [name for name, outcome in slices.items() if outcome.status == worst.status]
        name = value_label(self.figure.values[index])
        reason = f"For {key} {name}, {worst.reason}"
        if worst.status == "pass" and len(alike) > 1:
            reason = f"All {len(alike):,} values of {key} pass. The closest is {name}: {worst.reason}"
        elif len(alike) > 1:
            others = listing(other for other in alike if other != name)
            reason += f" Also {'failing' if worst.status == 'fail' else 'open'}: {others}."
        needs = self._more.over_values(candidate, outcomes) if worst.status == "inconclusive" else {}
        return as_check(self.rule, worst, self._currency, reason=reason, slices=slices, **needs)

    def outcome(self, spot: Spot) -> Outcome:
        rule, value = self.rule, self.figure.interval.value[spot]
        lack = gap(self.figure, spot, rule.max_blank)
        if lack and not (lack.is_blank and self._blanks_cannot_help and not self._meets[0][spot] and value == value):
            return self._inconclusive(lack)
        found = {**numbers(self.figure, spot), "tasks": int(self.figure.tasks[spot])}
        if value == math.inf:
            return Outcome.model_validate(
                {**found, "status": "fail", "reason": f"{rule.subject} has no value, since no run succeeded."}
            )
        status = self._status(spot)
        is_value_within, _, may_be_within = (test[spot] for test in self._meets)
        stated, limit = measured(rule, Estimate.model_validate(found), self._currency)
        wanted = f"{rule.bound.replace('_', ' ')} {limit}"
        if status == "inconclusive":
            reason = f"{stated}, which does not show that it is {wanted}."
            return Outcome.model_validate({**found, "status": status, "reason": reason, **self._more.at(spot)})
        if status == "fail":
            reason = f"{stated}, but must be {wanted}." if not rule.never else f"{stated}, but must be 0."
            if rule.basis == "proof" and may_be_within and self._has_interval[spot]:
                reason += " That could be noise."
                found["could_be_noise"] = True
        elif is_value_within:
            reason = f"{stated}." if rule.never else f"{stated}, and must be {wanted}."
        else:
            reason = f"{stated} and should be {wanted}, but the gap is within noise."
        skipped = sum(side.blank[spot] for side in self.figure.counts.values())
        reason += f" That leaves out {counted(skipped, 'run')} with a blank." if skipped else ""
        return Outcome.model_validate({**found, "status": status, "reason": reason})

    def _status(self, spot: Spot) -> Status:
        is_value_within, is_surely_within, may_be_within = (test[spot] for test in self._meets)
        if self.rule.basis == "alarm" and self._has_interval[spot]:
            return "pass" if may_be_within else "fail"
        if not is_value_within:
            return "fail"
        return "pass" if is_surely_within or self.rule.basis == "observed" else "inconclusive"

    @cached_property
    def _meets(self) -> tuple[Mask, ...]:
        """Whether the value, the interval's worse end and its better end meet the threshold."""
        found = self.figure.interval
        ends = (found.low, found.high) if self.rule.at_least else (found.high, found.low)
        return tuple(meets(self.rule, values) for values in (found.value, *ends))

    @cached_property
    def _has_interval(self) -> Mask:
        return np.isfinite(self.figure.interval.low) | np.isfinite(self.figure.interval.high)

    @cached_property
    def _margin(self) -> Array:
        margin = (self.figure.interval.value - self.rule.threshold) * (1 if self.rule.at_least else -1)
        return np.asarray(np.round(np.nan_to_num(margin, nan=-np.inf), 9))

    @property
    def _blanks_cannot_help(self) -> bool:
        """Whether the figure can only get worse as blanks are filled in."""
        is_tally = isinstance(self.rule.metric.form, forms.Count | forms.Total | forms.TaskChange)
        return is_tally and not self.rule.at_least and self.rule.versus is None

    def _inconclusive(self, lack: Gap) -> Outcome:
        reason = f"{self.rule.subject} cannot be measured: {lack.reason}."
        return Outcome(status="inconclusive", reason=reason, next_step=lack.next_step)

    @cached_property
    def _covered(self) -> Array:
        """The runs of each candidate and value that the rule is about."""
        assert self._own and self._all
        source = self._all if self._filters_on_outcome else self._own
        sides = [side for words, side in source.counts.items() if "incumbent" not in words]
        return np.asarray(np.max([side.known + side.blank for side in sides], axis=0))

    @property
    def _filters_on_outcome(self) -> bool:
        """A value must not escape a rule because none of its runs succeeded."""
        success, inputs = self._study.policy.success, self._study.runs.inputs
        where = inputs.filter(self.rule.metric.where) if success else None
        if success is None or where is None:
            return False
        decisive = {inputs.table.find(path) for path in names(parse(success.full))}
        return where.uses_outcome or bool(where.columns & decisive)

    def _values(self, candidate: int) -> list[int]:
        present = self._covered[[candidate, *self._question.others(candidate)]].any(axis=0)
        return [index for index in np.flatnonzero(present).tolist() if self.figure.values[index] is not None]

    def _blank_key(self, candidate: int) -> Gap | None:
        if self.figure.values[0] is not None:
            return None
        incumbent = self._question.incumbent if self.rule.needs_incumbent else None
        for side, whose in ((candidate, ""), (incumbent, " of the incumbent")):
            if side is not None and (blank := self._covered[side, 0]) > self.rule.max_blank * self._covered[
                side
            ].sum() * (1 + ROUNDING):
                return Gap(
                    f"`{label(self.rule.for_each or '')}` is blank in {counted(blank, 'run')}{whose}",
                    "Fill the blanks in, name them with `coalesce()` in `data.derive`, or skip some with `max_blank`.",
                )
        return None
