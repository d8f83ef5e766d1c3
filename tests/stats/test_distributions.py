import numpy as np
import pytest
from scipy import stats

from engine.stats.distributions import binomial_quantile, chi_square_critical, normal_critical, t_critical
from engine.stats.mix import differs_beyond_chance, gap_in_shares

ALPHAS = [0.5, 0.1, 0.05, 0.0025, 1e-6]


@pytest.mark.parametrize("alpha", ALPHAS)
def test_normal_and_t_match_scipy(alpha):
    degrees = np.array([1, 2, 3, 4, 7, 29, 99, 100, 101, 500, 1e7])
    assert normal_critical(alpha) == pytest.approx(stats.norm.isf(alpha / 2))
    assert t_critical(alpha, degrees) == pytest.approx(stats.t.isf(alpha / 2, degrees), rel=1e-6)


def test_t_rounds_degrees_down_and_is_open_below_one():
    found = t_critical(0.05, np.array([9.9, 0.9, 0, np.nan]))
    assert found == pytest.approx([stats.t.isf(0.025, 9), np.inf, np.inf, np.inf])


@pytest.mark.parametrize("trials", [0, 1, 5, 72, 1000, 10_000_000])
def test_binomial_quantiles_match_scipy(trials):
    for chance in (0.01, 0.5, 0.95):
        for probability in (1e-6, 0.025, 0.975, 1 - 1e-6):
            assert binomial_quantile(trials, chance, probability) == stats.binom.ppf(probability, trials, chance)


@pytest.mark.parametrize("degrees", [1, 2, 6, 30, 365])
def test_chi_square_is_within_three_percent_of_scipy(degrees):
    for alpha in (0.1, 0.05, 0.01):
        assert chi_square_critical(alpha, degrees) == pytest.approx(stats.chi2.isf(alpha, degrees), rel=0.03)


def test_a_mix_differs_when_pearsons_test_says_so():
    rng, verdicts = np.random.default_rng(0), set()
    for _ in range(100):
        mine, theirs = rng.poisson([[40, 60, 80], [50, 60, 65]])
        chance = stats.chi2_contingency([mine, theirs]).pvalue
        if abs(chance - 0.05) > 0.003:
            assert differs_beyond_chance(mine, theirs, 0.05) == (chance < 0.05)
            verdicts.add(chance < 0.05)
    assert verdicts == {True, False}


def test_values_that_neither_side_has_do_not_count():
    assert not differs_beyond_chance(np.array([50, 0]), np.array([500, 0]), 0.05)
    assert differs_beyond_chance(np.array([50, 0, 0]), np.array([0, 0, 50]), 0.05)
    assert gap_in_shares(np.array([50, 50]), np.array([6, 4])) == pytest.approx(0.2)
