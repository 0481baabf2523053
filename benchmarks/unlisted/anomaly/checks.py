"""The questions and their inputs."""

import anomaly as solution

from mlgrade import question


def data(rng, n=11):
    return rng.normal(size=(n, 3)) @ rng.normal(size=(3, 3)) + rng.normal(0, 3, 3)


def split(rng):
    X = data(rng, 17)
    return X[:12], X[12:]


def with_count(rng):
    return data(rng), int(rng.integers(2, 6))


def readings(rng):
    x = rng.normal(10, 1.5, 14)
    x[8:] += 2
    return x.round(2), 10.0, round(float(rng.uniform(0.3, 0.8)), 2)


question(solution.robust_scores, points=10, inputs=data)
question(solution.mahalanobis, points=10, inputs=split)
question(solution.knn_scores, points=10, inputs=with_count)
question(solution.cusum, points=10, inputs=readings)
question(solution.histogram_scores, points=10, inputs=with_count)
