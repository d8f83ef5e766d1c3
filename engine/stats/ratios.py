"""Intervals for one rate, mean or cost per success."""

import numpy as np

from engine.stats.distributions import normal_critical, t_critical
from engine.stats.interval import Array, Interval
from engine.stats.sample import Influence, Sample, settled
from engine.stats.unseen import unseen_units, widened

HALF = 0.5


def ratio_interval(sample: Sample, alpha: float) -> Interval:
    measured = Influence.on_ratio(sample.top, sample.bottom)
    error = np.sqrt(np.maximum(settled(measured.terms(sample.sums, 2)), 0))
    if sample.limits is None:
        low, high = _skew_corrected(sample, alpha)
    else:
        low, high = _on_effective_units(sample, sample.limits, error, alpha)
    unseen = (
        sample.value_with(unseen_units(error**2, measured.of(end), sample.units, alpha), end)
        for end in sample.pseudo_units()
    )
    low, high = widened(low, high, unseen)
    return Interval.around(sample.value, low, high, error, np.sqrt(measured.trial_variance(sample)))


def wilson(rate: Array, count: Array, alpha: float) -> tuple[Array, Array]:
    """Wilson's (1927) score interval."""
    pull = normal_critical(alpha) ** 2 / count
    reach = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    low, high = (rate + pull / 2 - reach) / (1 + pull), (rate + pull / 2 + reach) / (1 + pull)
    return np.where(rate == 0, 0.0, low), np.where(rate == 1, 1.0, high)


def hall_reach(squares: Array, cubes: Array, units: Array, alpha: float) -> tuple[Array, Array]:
    """How far an interval reaches down and up, given the sums of the squared and cubed influences.

    This is Student's t with Hall's (1992) correction for skewness. Unlike Hall's, it never shortens a side.
    """
    critical = t_critical(alpha, units - 1)
    error = np.sqrt(squares * units / (units - 1))
    skew = np.where(squares > 0, cubes / squares**1.5, 0.0)
    longer = np.abs(skew) > 1e-6
    corrected = -3 / np.abs(skew) * (np.cbrt(1 - np.abs(skew) * (critical + np.abs(skew) / 6)) - 1)
    corrected = np.where(longer, np.maximum(corrected, critical), critical)
    return error * np.where(skew < 0, corrected, critical), error * np.where(skew > 0, corrected, critical)


def _on_effective_units(sample: Sample, limits: tuple[float, float], error: Array, alpha: float) -> tuple[Array, Array]:
    """Wilson's interval on as many runs as would give the variance that the units show.

    Half a pseudo-unit at each limit keeps a sample with little spread from looking sure. With one yes-or-no run a
    unit, the count comes out as the number of units, so the interval is Wilson's own.
    """
    lowest, span = limits[0], limits[1] - limits[0]
    rate, units = np.clip((sample.value - lowest) / span, 0, 1), sample.units
    shrunk = (units * rate + HALF) / (units + 1)
    spread = units * (units * (error / span) ** 2 + (rate - shrunk) ** 2) + HALF * (shrunk**2 + (1 - shrunk) ** 2)
    count = units * shrunk * (1 - shrunk) / (spread / (units + 1))
    low, high = wilson(rate, count if sample.runs is None else np.minimum(count, sample.runs), alpha)
    return lowest + span * low, lowest + span * high


def _skew_corrected(sample: Sample, alpha: float) -> tuple[Array, Array]:
    top, bottom = sample.padded(HALF)
    centre, influence = top / bottom, Influence.on_ratio(top, bottom)
    squares, cubes = (
        settled(
            [
                *influence.terms(sample.sums, order),
                *(HALF * influence.of(end) ** order for end in sample.pseudo_units()),
            ]
        )
        for order in (2, 3)
    )
    down, up = hall_reach(np.maximum(squares, 0), cubes, sample.units, alpha)
    on_log_scale = sample.positive & (centre > 0)
    return (
        np.where(on_log_scale, centre * np.exp(-down / centre), centre - down),
        np.where(on_log_scale, centre * np.exp(up / centre), centre + up),
    )
