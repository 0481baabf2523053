"""The harder part's questions, with wrong and right solutions (model-written) for each."""

import itertools

import numpy as np

from mlgrade import question
from mlref import kernels

from checks import signs


def regression(rng, n, d, count):
    y = signs(rng, n)
    X = (rng.normal(0, 1, (n, d)) + 0.5 * y[:, None]).round(2)
    ridges = rng.permutation(np.geomspace(0.02, 7, count) * rng.uniform(0.8, 1.2)).round(4)
    return X, y, round(rng.uniform(1.2, 1.8), 2), ridges


def small_regressions(rng):
    for sizes in [(7, 2, 3), (11, 3, 4), (5, 5, 5), (23, 2, 2)]:
        yield regression(rng, *sizes)


held_out = question(
    kernels.leave_one_out, points=16, inputs=small_regressions, seconds=8, uses=["rbf_kernel"]
)
held_out.cases(
    "Is quick on 300 examples and 100 ridges",
    lambda rng: regression(rng, 300, 3, 100),
    count=1,
    points=7,
)


def smoothers(X, sigma, ridges):
    """For each λ, the matrix that takes the labels to the fitted scores."""
    K = kernels.rbf_kernel(X, X, sigma)
    return (np.linalg.solve(K + ridge * np.eye(len(X)), K) for ridge in ridges)


@held_out.mistake("These are training errors: each example is scored by a model that has seen it.")
def training_errors(X, y, sigma, ridges):
    return [np.mean((y - S @ y) ** 2) for S in smoothers(X, sigma, ridges)]


@held_out.mistake(
    "You drop an example's own term from its score, but the other weights were still fitted with "
    "that example present."
)
def not_refitted(X, y, sigma, ridges):
    K, eye = kernels.rbf_kernel(X, X, sigma), np.eye(len(y))
    return [np.mean((y - (K - eye) @ np.linalg.solve(K + r * eye, y)) ** 2) for r in ridges]


@held_out.variant
def by_leverage(X, y, sigma, ridges):
    return [np.mean(((y - S @ y) / (1 - S.diagonal())) ** 2) for S in smoothers(X, sigma, ridges)]


def samples(rng, sizes):
    for n, m, d, degree in sizes:
        yield rng.normal(0.5, 0.5, (n, d)).round(2), rng.normal(0.5, 0.5, (m, d)).round(2), degree


def few_features(rng):
    yield from samples(rng, [(3, 5, 4, 2), (7, 2, 5, 3), (4, 4, 3, 3), (2, 3, 6, 1), (3, 2, 4, 0)])


def many_features(rng):
    yield from samples(rng, [(3, 4, 60, 9), (2, 3, 45, 20)])


square_free = question(kernels.square_free_kernel, points=14, inputs=few_features)
square_free.cases("Copes with billions of features", many_features, points=7)


@square_free.mistake("You count only the sets of exactly `degree` coordinates. Smaller ones count.")
def exactly_that_degree(X, Z, degree):
    below = kernels.square_free_kernel(X, Z, degree - 1) if degree else 0
    return kernels.square_free_kernel(X, Z, degree) - below


@square_free.mistake("You leave out the empty set, whose feature is 1.")
def empty_set_missing(X, Z, degree):
    return kernels.square_free_kernel(X, Z, degree) - 1


@square_free.mistake(
    "Your products may use a coordinate twice. If you update a table in place, check that each "
    "entry is built from values that do not yet include the current coordinate."
)
def coordinate_reused(X, Z, degree):
    sums = [np.ones((len(X), len(Z)))] + [0] * degree
    for j, size in itertools.product(range(X.shape[1]), range(degree)):
        sums[size + 1] = sums[size + 1] + np.outer(X[:, j], Z[:, j]) * sums[size]
    return sum(sums)


@square_free.variant
def coefficients_of_a_polynomial(X, Z, degree):
    return [[np.poly(-x * z)[: degree + 1].sum() for z in Z] for x in X]


@square_free.variant
def from_power_sums(X, Z, degree):
    sums = [np.ones((len(X), len(Z)))]
    for k in range(1, degree + 1):
        sums.append(-sum(sums[k - i] * ((-X) ** i @ Z.T**i) for i in range(1, k + 1)) / k)
    return sum(sums)
