"""The questions and their inputs."""

import numpy as np
import survival as solution

from mlgrade import question


def observed(rng):
    return rng.permutation(np.repeat([1, 0], [8, 4]))


def cohort(rng):
    return rng.integers(1, 10, 12).astype(float), observed(rng)


def steps(rng):
    grid = np.cumsum(rng.uniform(0.5, 3, 6)).round(2)
    return grid, np.cumprod(rng.uniform(0.7, 0.95, 6)), float(rng.uniform(4, 13))


def ranked(rng):
    return *cohort(rng), rng.integers(0, 7, 12) / 2


def covariates(rng):
    times = rng.permutation(40)[:12] + 1.0
    return rng.normal(size=(12, 3)).round(2), times, observed(rng), rng.normal(size=3).round(2)


def parametric(rng):
    return *cohort(rng), float(rng.uniform(0.6, 2.5)), float(rng.uniform(3, 8))


question(solution.kaplan_meier, points=10, inputs=cohort)
question(solution.restricted_mean, points=10, inputs=steps, count=10)
question(solution.concordance, points=10, inputs=ranked)
question(solution.cox_log_likelihood, points=10, inputs=covariates)
question(solution.weibull_log_likelihood, points=10, inputs=parametric)
