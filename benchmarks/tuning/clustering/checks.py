"""The questions and their inputs."""

import clustering as solution
import numpy as np

from mlgrade import question


def points(rng):
    return rng.normal(size=(14, 3)).round(2), rng.normal(size=(4, 3)).round(2)


def labelled(rng):
    return points(rng)[0], rng.permutation(np.arange(14) % 4), 4


def mixture(rng):
    return rng.normal(size=7), rng.dirichlet([3, 3, 3]), rng.normal(size=3), rng.uniform(0.4, 3, 3)


def soft(rng):
    return rng.normal(1, 2, 8).round(2), rng.dirichlet([1, 1, 1], 8)


question(solution.assign, points=10, inputs=points)
question(solution.update_centres, points=10, inputs=labelled)
question(solution.seeding_probabilities, points=10, inputs=points)
question(solution.responsibilities, points=10, inputs=mixture)
question(solution.m_step, points=10, inputs=soft)
