import numpy as np
import pytest

from engine.stats.dominance import dominators, frontier_shares


def brute_force(scores):
    return [set(np.flatnonzero((scores <= row).all(axis=1) & (scores < row).any(axis=1))) for row in scores]


@pytest.mark.parametrize(("candidates", "objectives"), [(1, 1), (2, 1), (12, 2), (40, 3), (1100, 4)])
def test_dominators_match_brute_force(candidates, objectives):
    scores = np.random.default_rng(candidates).choice([-1, 0, 0.5, 1, 2, np.inf], (candidates, objectives))
    assert [set(found) for found in dominators(scores, candidates)] == brute_force(scores)


def test_rounding_dominates_nobody():
    assert dominators(np.array([[0.3, 1], [0.1 + 0.2, 1]]), 5) == [[], []]


def test_a_short_list_starts_with_the_strongest():
    assert dominators(np.array([[2.0], [0], [3], [1]]), 2)[2] == [1, 3]


def test_frontier_shares_match_brute_force():
    draws = np.random.default_rng(0).integers(0, 4, (50, 6, 2)).astype(float)
    expected = np.mean([[not found for found in brute_force(scores)] for scores in draws], axis=0)
    assert frontier_shares(draws) == pytest.approx(expected)
