"""The questions and their inputs."""

import numpy as np
import recommenders as solution

from mlgrade import question


def matrix(rng):
    seen = (rng.random((5, 6)) < 0.55) | np.eye(5, 6, dtype=bool)
    seen[0, 5] = True
    return rng.integers(1, 6, (5, 6)) * seen.astype(float)


def neighbours(rng):
    ratings = rng.integers(1, 6, 10).astype(float)
    ratings[rng.permutation(10)[:3]] = 0
    return rng.uniform(-1, 1, 10), ratings, int(rng.integers(3, 6))


def factors(rng):
    return matrix(rng), rng.normal(size=(6, 3)), float(rng.uniform(0.1, 0.9))


def ranking(rng):
    return rng.normal(size=9), rng.permutation(np.arange(9) % 4), int(rng.integers(3, 6))


question(solution.baseline, points=10, inputs=matrix)
question(solution.neighbour_rating, points=10, inputs=neighbours, count=8)
question(solution.als_users, points=10, inputs=factors)
question(solution.ndcg, points=10, inputs=ranking)
