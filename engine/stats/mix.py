"""Whether two candidates saw the same mix of traffic."""

import numpy as np

from engine.stats.distributions import chi_square_critical
from engine.stats.interval import Array


def gap_in_shares(mine: Array, theirs: Array) -> float:
    """The differences between two sets of counts' shares, added up."""
    return float(np.abs(mine / mine.sum() - theirs / theirs.sum()).sum())


def differs_beyond_chance(mine: Array, theirs: Array, alpha: float) -> bool:
    """Pearson's chi-square test that both sets of counts come from one mix."""
    counts = np.stack([mine, theirs])[:, mine + theirs > 0]
    if counts.shape[1] < 2:
        return False
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return bool(((counts - expected) ** 2 / expected).sum() > chi_square_critical(alpha, counts.shape[1] - 1))
