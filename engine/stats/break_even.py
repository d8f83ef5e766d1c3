"""Where costs draw level."""

import math

import numpy as np

from engine.stats.interval import Array, difference, same


def level_success_rate(on_success: float, on_failure: float, cps: float) -> float:
    """The least success rate that gives at most `cps`, when a success and a failure cost that much. NaN if none."""
    if same(on_success, cps):
        return 1.0 if on_failure else 0.0
    return on_failure / (cps - on_success + on_failure) if cps > on_success else math.nan


def next_lowest(heights: Array, slopes: Array, lowest: int) -> tuple[float, int] | None:
    """How far to the right the lowest of some lines stays lowest, and which line takes over there."""
    gains = difference(slopes[lowest], slopes)
    rivals = np.flatnonzero(gains > 0)
    if not len(rivals):
        return None
    steps = difference(heights[rivals], heights[lowest]) / gains[rivals]
    first = np.flatnonzero(same(steps, steps.min()))
    return float(steps.min()), int(rivals[first[np.argmax(gains[rivals[first]])]])
