"""The questions and their inputs."""

import numpy as np
import privacy as solution

from mlgrade import question


def clients(rng):
    online = rng.permutation(np.arange(6) < rng.integers(3, 6))
    return rng.normal(size=(6, 4)).round(2), rng.integers(10, 200, 6), online


def batch(rng):
    grads = rng.normal(size=(6, 4)) * rng.uniform(0.2, 2, (6, 1))
    clip, sigma = rng.uniform([1.2, 0.4], [2.2, 0.9]).round(2).tolist()
    return grads.round(2), clip, sigma, rng.normal(size=4).round(2)


def surveys(rng):
    for k, seen in [(3, 3), (4, 4), (5, 4), (2, 2), (6, 5)]:
        yield rng.integers(0, seen, 20), k, round(float(rng.uniform(0.5, 2)), 2)


def rounds(rng):
    for b in (1, 2, 0, 1, 3):
        yield rng.normal(size=(9, 4)).round(2), b


def local_problem(rng):
    w, X, y = (rng.normal(size=shape).round(2) for shape in (3, (7, 3), 7))
    return w, X, y, round(float(rng.uniform(0.2, 0.9)), 2), 0.1, int(rng.integers(3, 7))


question(solution.federated_average, points=10, inputs=clients)
question(solution.private_gradient, points=10, inputs=batch)
question(solution.debias_reports, points=10, inputs=surveys)
question(solution.trimmed_mean, points=10, inputs=rounds)
question(solution.fedprox_update, points=10, inputs=local_problem)
