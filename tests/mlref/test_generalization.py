import math

import numpy as np
import pytest
from scipy import stats

from mlref.generalization import (
    rademacher_risk_bound,
    simulate_bias_variance,
    simulate_decomposition,
)
from mlref.hypothesis_classes import thresholds
from mlref.learning_theory import rademacher_estimate


def test_the_risk_bound_adds_twice_the_complexity_and_a_confidence_term():
    assert rademacher_risk_bound(0.1, 0.05, 200, 2 * math.exp(-4)) == pytest.approx(0.5)


def test_the_risk_bound_holds_for_every_threshold_and_says_something():
    rng = np.random.default_rng(0)
    P = thresholds(np.arange(20))
    drawn = rng.integers(20, size=1000)
    losses = P[:, drawn] != P[7, drawn]
    complexity = rademacher_estimate(losses, 200, rng)
    for sample_risk, true_risk in zip(losses.mean(axis=1), np.mean(P[7] != P, axis=1), strict=True):
        bound = rademacher_risk_bound(sample_risk, complexity, 1000, 0.05)
        assert true_risk <= bound <= true_risk + 0.25


def test_choosing_between_two_constants_errs_as_often_as_the_binomial_says():
    errors = simulate_decomposition([[1], [-1]], [0.7], 5, 2000, np.random.default_rng(0))
    assert errors.approximation == pytest.approx(0.3)
    assert errors.estimation == pytest.approx(0.4 * stats.binom.cdf(2, 5, 0.7), abs=0.012)


def test_a_shrunken_mean_has_the_textbook_bias_and_variance():
    def half_the_mean(rng):
        return rng.normal([2, 4], 3, size=(9, 2)).mean(axis=0) / 2

    parts = simulate_bias_variance(half_the_mean, [2, 4], 4000, np.random.default_rng(0))
    assert parts == pytest.approx((2.5, 0.25), rel=0.05)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("delta", lambda rng: rademacher_risk_bound(0.1, 0.1, 10, 0)),
        ("eta", lambda rng: simulate_decomposition([[1]], [1.5], 5, 5, rng)),
        ("learn", lambda rng: simulate_bias_variance(lambda rng: [0], [1, 2], 5, rng)),
    ],
)
def test_a_bad_argument_is_named(name, call):
    with pytest.raises(ValueError, match=f"^{name} must"):
        call(np.random.default_rng(0))
