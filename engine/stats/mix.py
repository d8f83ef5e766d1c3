"""Whether two candidates saw the same mix of traffic."""

import numpy as np

from engine.stats.distributions import chi_square_critical
from engine.stats.interval import Array


def share_moved(mine: Array, theirs: Array) -> float:
    """The share of one's counts that would have to move to match the other's shares."""
    return float(np.abs(mine / mine.sum() - theirs / theirs.sum()).sum() / 2)


def differs_beyond_chance(mine: Array, theirs: Array, alpha: float) -> bool:
    """Pearson's chi-square test that both sets of counts come from one mix."""
    counts = np.stack([mine, theirs])[:, mine + theirs > 0]
    if counts.shape[1] < 2:
        return False
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return bool(((counts - expected) ** 2 / expected).sum() > chi_square_critical(alpha, counts.shape[1] - 1))
