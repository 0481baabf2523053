"""The questions and their inputs."""

import pca as solution

from mlgrade import question


def data(rng):
    return (rng.normal(size=(9, 4)) * rng.uniform(0.5, 3, 4) + rng.normal(size=4)).round(2)


def with_rank(rng):
    return data(rng), int(rng.integers(2, 4))


def spectrum(rng):
    return rng.exponential(size=9) + 0.01, float(rng.uniform(0.5, 0.97))


question(solution.standardise, points=10, inputs=data)
question(solution.covariance, points=10, inputs=data)
question(solution.explained_ratio, points=10, inputs=with_rank)
question(solution.reconstruct, points=10, inputs=with_rank)
question(solution.components_needed, points=10, inputs=spectrum, count=10)
