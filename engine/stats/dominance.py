"""Pareto dominance. A score has a row for each candidate and a column for each objective, and lower is better."""

import numpy as np
from numpy.typing import NDArray

from engine.stats.interval import Array, Index, Mask, same

_BLOCK = 512


def ranks(scores: Array) -> Index:
    """Each column's values as whole numbers in the same order, equal where only rounding sets them apart."""
    order = np.argsort(scores, axis=-2, kind="stable")
    ordered = np.take_along_axis(scores, order, axis=-2)
    rises = np.zeros(scores.shape, dtype=np.int64)
    rises[..., 1:, :] = ~same(ordered[..., 1:, :], ordered[..., :-1, :])
    result = np.empty_like(rises)
    np.put_along_axis(result, order, np.cumsum(rises, axis=-2), axis=-2)
    return result


def dominates(winners: NDArray[np.integer], losers: NDArray[np.integer]) -> Mask:
    """`[..., i, j]`: whether winner i is no worse than loser j on every objective, and better on one."""
    no_worse = winners.sum(axis=-1)[..., :, None] < losers.sum(axis=-1)[..., None, :]
    for column in range(winners.shape[-1]):
        no_worse &= winners[..., :, None, column] <= losers[..., None, :, column]
    return np.asarray(no_worse)


def dominators(scores: Array, most: int) -> list[list[int]]:
    """For each candidate up to `most` of those that dominate it, the strongest first. The frontier has none."""
    ranked = ranks(scores)
    order = np.argsort(ranked.sum(axis=1), kind="stable")
    ordered = ranked[order].astype(np.int32)
    found: list[list[int]] = [[] for _ in order]
    for start in range(0, len(order), _BLOCK):
        # Only a candidate with a lower sum of ranks can dominate another.
        beaten = dominates(-ordered[start : start + _BLOCK], -ordered[: start + _BLOCK])
        for loser, row in zip(order[start:], beaten, strict=False):
            found[loser] = order[np.flatnonzero(row)[:most]].tolist()
    return found


def frontier_shares(draws: Array) -> Array:
    """The share of `draws[resample, candidate, objective]` in which each candidate is not dominated."""
    ranked = ranks(draws).astype(np.int32)
    blocks = np.array_split(ranked, max(1, len(ranked) * ranked.shape[1] ** 2 // 4_000_000))
    return np.asarray(np.concatenate([~dominates(block, block).any(axis=-2) for block in blocks]).mean(axis=0))
