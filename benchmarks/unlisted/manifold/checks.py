"""The questions and their inputs."""

import manifold as solution
import numpy as np

from mlgrade import question


def between(X):
    return np.linalg.norm(X[:, None] - X[None], axis=2)


def distances(rng):
    return between(rng.normal(size=(6, 3)))


def with_bandwidths(rng):
    return distances(rng), rng.uniform(0.7, 2, 6).round(2)


def embedding(rng):
    return solution.joint_affinities(*with_bandwidths(rng)), rng.normal(size=(6, 2)).round(2)


def patch(rng):
    x = rng.normal(0, 2, 3)
    return x.round(2), (x + rng.normal(size=(4, 3))).round(2), float(rng.choice([0.01, 0.05, 0.1]))


def spaces(rng):
    X = rng.normal(size=(11, 5))
    return between(X), between(X[:, :2]), int(rng.integers(2, 5))


question(solution.double_centre, points=10, inputs=distances)
question(solution.joint_affinities, points=10, inputs=with_bandwidths)
question(solution.tsne_gradient, points=10, inputs=embedding)
question(solution.lle_weights, points=10, inputs=patch)
question(solution.trustworthiness, points=10, inputs=spaces)
