"""The questions and their inputs."""

import bayes as solution
import numpy as np

from mlgrade import question


def data(rng):
    return rng.normal(2, 1, rng.integers(3, 9)), float(rng.normal()), *rng.uniform(0.3, 3, 2)


def walk(rng):
    return float(rng.normal()), rng.normal(0, 1.5, 15), rng.random(15), float(rng.uniform(0.4, 0.9))


def weighted(rng):
    return rng.normal(size=8), rng.normal(-3, 1, 8), rng.normal(-2, 1, 8)


def covariance(rng, n):
    A = rng.normal(size=(n, n))
    return A @ A.T + np.eye(n)


def tracking(rng):
    F, H = rng.normal(size=(3, 3)), rng.normal(size=(2, 3))
    P, Q, R = (covariance(rng, n) for n in (3, 3, 2))
    return rng.normal(size=3), P, rng.normal(size=2), F, Q, H, R


question(solution.normal_posterior, points=10, inputs=data)
question(solution.metropolis, points=10, inputs=walk)
question(solution.importance_estimate, points=10, inputs=weighted)
question(solution.kalman_step, points=10, inputs=tracking)
