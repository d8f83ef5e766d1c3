"""Scores routing on tasks that it was not chosen on, and judges that mix like a candidate."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.advice.costs import USUAL
from engine.advice.offers import Choice, Offers
from engine.measure.mixes import Mixed, weighted_sums
from engine.measure.runs import Runs
from engine.measure.study import Study
from engine.policy.catalogue import METRICS
from engine.stats.distributions import t_critical
from engine.stats.interval import ROUNDING
from engine.verdict import scorecard
from engine.verdict.advice_models import Mix
from engine.verdict.checks import Checks, verdict_of
from engine.verdict.decision import Check, Estimate
from engine.verdict.estimates import estimate, tidy
from engine.verdict.figures import figure, interval
from engine.verdict.question import Question
from engine.verdict.reasons import candidate_reason

MIX = "The routed mix"
# Each pair of folds meets twice, once choosing and once scored. On a column that means nothing, that can double the
# variance of a cross-fitted gain.
SHARED_NOISE = math.sqrt(2)


class CrossFit:
    """`choices` has the routes for each fold, chosen on the others, and `final` those chosen on all."""

    def __init__(
        self, runs: Runs, question: Question, offers: Offers, choices: Sequence[Choice], final: Choice
    ) -> None:
        self._runs = runs
        self._question = question
        self._final = final
        self._segments = offers.segments
        self._picks = np.column_stack([choice.picks for choice in choices])  # [segment, fold]
        tasks = offers.segments.tasks
        # The share of a segment's tasks that a candidate ran: all of them, unless the traffic was split.
        self._reach = np.nan_to_num(offers.tasks.sum(axis=2) / tasks.sum(axis=1))
        reach = self._reach[self._picks, np.arange(len(tasks))[:, None]]
        kept = np.minimum(reach[tasks > 0].min() / np.maximum(reach, ROUNDING), 1)
        used = [np.union1d(choice.used, choice.picks[tasks[:, fold] > 0]) for fold, choice in enumerate(choices)]
        fixed = {text: np.tile([each[one].sum() for one in used], len(tasks)) for text, each in offers.fixed.items()}
        self._mixed = Mixed(runs, self._picks.ravel(), kept.ravel(), fixed)

    def mix(self, drop: float, *, is_stale: bool) -> Mix:
        metrics, checks, tasks = self._judged(is_stale)
        best_metrics, vs_best = self._beside_best()
        checks["routing.success"] = _drop_check(vs_best["success_rate"], drop)
        return Mix(
            verdict=verdict_of(checks),
            reason=candidate_reason(MIX, checks),
            tasks=tasks,
            metrics=metrics,
            checks=checks,
            best_metrics=best_metrics,
            vs_best=vs_best,
            vs_random=self._beside_random(),
        )

    def _judged(self, is_stale: bool) -> tuple[dict[str, Estimate], dict[str, Check], int]:
        study, mix = Study(self._mixed.with_everyone(), self._question.incumbent), len(self._question.names)
        question = replace(self._question, names=study.runs.candidates, labels=[*self._question.labels, MIX])
        checks = Checks(study, question, is_stale=is_stale)
        shown = {**{name: METRICS[name] for name in USUAL}, **scorecard.objective_metrics(study.policy, None)}
        figures = {name: study.ask(metric, question.alpha) for name, metric in shown.items()}
        found = checks.of(mix)
        # One candidate may well have had more trials than another. What matters is that each had the same throughout.
        trials = [checks.data.checks(one)["data.trials"] for one in np.unique(self._picks).tolist()]
        found["data.trials"] = min(trials, key=lambda check: check.status == "pass")
        return {name: estimate(one, (mix, 0)) for name, one in figures.items()}, found, int(study.shape.tasks()[mix])

    def _beside_best(self) -> tuple[dict[str, Estimate], dict[str, Estimate]]:
        study, alpha = Study(self._mixed.with_only(self._final.best), 0), self._question.alpha
        own = {name: study.ask(METRICS[name], alpha) for name in USUAL}
        versus = {
            name: study.ask(METRICS[name], alpha, versus="relative" if METRICS[name].unit == "money" else "difference")
            for name in USUAL
        }
        return (
            {name: estimate(one, (0, 0)) for name, one in own.items()},
            {name: estimate(one, (1, 0)) for name, one in versus.items()},
        )

    def _beside_random(self) -> dict[str, Estimate]:
        """Against the same candidates with the same shares of each fold, dealt out with no regard to the column."""
        tasks, units = self._segments.tasks, self._segments.units
        is_pick = self._picks == np.arange(len(self._reach))[:, None, None]
        shares = (is_pick * tasks).sum(axis=1, keepdims=True) / np.maximum(tasks.sum(axis=0), 1)
        reach = self._reach[..., None]
        weights = np.where(reach > 0, (is_pick - shares) / reach, 0) / tasks.sum()
        centres = {"succeeded()": self._final.single_success, "row_cost()": self._final.single_cost}
        sums = weighted_sums(self._runs, weights.reshape(len(weights), -1), centres)
        critical = SHARED_NOISE * float(t_critical(self._question.alpha, np.array(units - 1.0)))
        found = {}
        for name, (text, (total, squares)) in zip(("success_rate", "cost_mean"), sums.items(), strict=True):
            span = critical * math.sqrt(max(squares - total**2 / units, 0) * units / (units - 1))
            crumb = ROUNDING * np.nanmax(centres[text][is_pick.any(axis=(1, 2))])
            value, low, high = (tidy(end * (abs(end) > crumb)) for end in (total, total - span, total + span))
            found[name] = Estimate(value=value, low=low, high=high)
        return found


def _drop_check(change: Estimate, drop: float) -> Check:
    """The cheapest routes use up the allowed drop, so no sample could prove it kept. Only a clear breach counts."""
    limit = figure(0 - drop, "points")
    is_broken = change.high is not None and change.high < -drop - ROUNDING
    measured = f"{figure(change.value, 'points')} ({interval(change, 'points')})"
    return Check(
        **change.model_dump(exclude={"reason"}),
        status="fail" if is_broken else "pass",
        reason=f"success_rate against the best single candidate is {measured}, "
        f"{'clearly' if is_broken else 'not clearly'} below {limit}.",
        rule=f"success_rate against the best single candidate at least {limit}",
        source=("routing", "max_success_drop"),
        metric="success_rate",
        unit="points",
        bound="at_least",
        threshold=0 - drop,
        basis="alarm",
    )
