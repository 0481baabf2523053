"""Correct solutions (model-written) that differ from the reference. Each must earn full marks."""

import itertools
import math
from collections import Counter

import numpy as np

from checks import (
    classify,
    feature_count,
    gram_matrix,
    is_kernel_matrix,
    kernel_perceptron,
    linear_kernel,
    mercer_witness,
    polynomial_features,
    polynomial_kernel,
    rbf_kernel,
)


def dot(u, v):
    return sum(a * b for a, b in zip(u, v, strict=True))


def squared_distances(X, Z):
    return np.sum(X**2, axis=1)[:, None] + np.sum(Z**2, axis=1) - 2 * X @ Z.T


@linear_kernel.variant
def loops(X, Z):
    return [[dot(x, z) for z in Z] for x in X]


@polynomial_kernel.variant
def repeated_products(X, Z, degree, c):
    return np.asmatrix(math.prod([np.einsum("ik,jk->ij", X, Z) + c] * degree))


@rbf_kernel.variant
def loops(X, Z, sigma):
    return [[math.exp(-((math.dist(x, z) / sigma) ** 2) / 2) for z in Z] for x in X]


@rbf_kernel.variant
def expanded_without_clipping(X, Z, sigma):
    return np.exp(-0.5 / sigma**2 * squared_distances(X, Z))


@gram_matrix.variant
def by_columns_on_lists(k, X):
    return np.transpose([[k(x, z) for x in X.tolist()] for z in X.tolist()])


@feature_count.variant
def enumerated(d, degree):
    return sum(sum(p) <= degree for p in itertools.product(range(degree + 1), repeat=d))


@feature_count.variant
def in_floating_point(d, degree):
    return math.factorial(d + degree) / math.factorial(d) / math.factorial(degree)


@polynomial_features.variant
def multiplied_out_and_signed(X, degree, c):
    terms = itertools.product(range(X.shape[1] + 1), repeat=degree)
    ways = Counter(tuple(sorted(term)) for term in terms)
    rows = [[*x, math.sqrt(c)] for x in X]
    return [
        [-math.sqrt(n) * math.prod(row[j] for j in term) for term, n in reversed(ways.items())]
        for row in rows
    ]


@is_kernel_matrix.variant
def jittered_cholesky(K):
    try:
        np.linalg.cholesky(K + 1e-9 * np.eye(len(K)))
    except np.linalg.LinAlgError:
        return False
    return np.allclose(K, K.T)


@is_kernel_matrix.variant
def strictest_allowed(K):
    return np.abs(K - K.T).max() < 1e-12 and np.linalg.eigvals(K).real.min() > -1e-12


@is_kernel_matrix.variant
def loosest_allowed(K):
    return int(np.abs(K - K.T).max() <= 1e-4 and np.linalg.eigvalsh(K)[0] >= -1e-4)


@mercer_witness.variant
def unsorted_and_long(K):
    values, vectors = np.linalg.eig(K)
    negative = values.real < -1e-12
    return -1e3 * vectors[:, negative].real.sum(axis=1, keepdims=True) if negative.any() else None


@mercer_witness.variant
def by_elimination(K):
    """Make the axes orthogonal under K, until one has a negative square."""
    shifted, done = K + 1e-6 * np.eye(len(K)), []
    for v in np.eye(len(K)):
        for u in done:
            v = v - (u @ shifted @ v) / (u @ shifted @ u) * u
        if v @ shifted @ v <= 0:
            return v.tolist()
        done.append(v)
    return None


@kernel_perceptron.variant
def running_scores(K, y, epochs):
    counts, scores = [0] * len(y), np.zeros(len(y))
    for _, i in itertools.product(range(epochs), range(len(y))):
        if y[i] * scores[i] <= 0:
            counts[i] += 1
            scores += y[i] * K[:, i]
    return counts


def standardised(X, Z):
    return (X - X.mean(axis=0)) / X.std(axis=0), (Z - X.mean(axis=0)) / X.std(axis=0)


@classify.variant
def five_neighbours(X_train, y_train, X_test):
    X, Z = standardised(X_train, X_test)
    nearest = np.argpartition(squared_distances(Z, X), 5, axis=1)[:, :5]
    return np.sign(y_train[nearest].sum(axis=1)).astype(int).tolist()


@classify.variant
def kernel_ridge_on_ranges(X_train, y_train, X_test):
    X, Z = ((A - X_train.min(axis=0)) / np.ptp(X_train, axis=0) for A in (X_train, X_test))
    K, K_test = (np.exp(-8 * squared_distances(A, X)) for A in (X, Z))
    return np.sign(K_test @ np.linalg.solve(K + 0.1 * np.eye(len(X)), y_train))[:, None]


@classify.variant
def plain_kernel_perceptron(X_train, y_train, X_test):
    X, Z = standardised(X_train, X_test)
    K, K_test = (np.exp(-squared_distances(A, X)) for A in (X, Z))
    return np.where(K_test @ (running_scores(K, y_train, 20) * y_train) >= 0, 1, -1)
