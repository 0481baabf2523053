"""Correct solutions (model-written) that differ from the reference. Each must earn full marks."""

import math

import numpy as np

from checks import (
    cross_entropy,
    cross_entropy_gradient,
    cross_entropy_hessian,
    hinge_loss,
    hinge_subgradient,
    numerical_gradient,
    sigmoid,
    squared_error,
    squared_error_gradient,
    squared_error_hessian,
)


def dot(x, w):
    return sum(a * b for a, b in zip(x, w, strict=True))


def logistic(z):
    return 1 / (1 + np.exp(-z))


@squared_error.variant
def loops(w, X, y):
    return sum((dot(x, w) - target) ** 2 for x, target in zip(X, y, strict=True))


@squared_error.variant
def expanded_as_a_matrix(w, X, y):
    return np.array([[w @ X.T @ X @ w - 2 * y @ X @ w + y @ y]])


@squared_error_gradient.variant
def column(w, X, y):
    return (2 * X.T @ X @ w - 2 * X.T @ y)[:, None]


@squared_error_gradient.variant
def by_differences(w, X, y):
    steps = 1e-5 * np.eye(len(w))
    return [np.sum((X @ (w + s) - y) ** 2 - (X @ (w - s) - y) ** 2) / 2e-5 for s in steps]


@squared_error_hessian.variant
def outer_products(w, X, y):
    return np.asmatrix(sum(2 * np.outer(x, x) for x in X))


@sigmoid.variant
def warns_but_is_right(z):
    return logistic(z)


@sigmoid.variant
def by_tanh(z):
    return ((1 + np.tanh(z / 2)) / 2).tolist()


@sigmoid.variant
def clipped(z):
    return logistic(np.clip(z, -30, 30))


@cross_entropy.variant
def one_at_a_time(w, X, y):
    scores = [dot(x, w) for x in X]
    terms = (max(z, 0) + math.log1p(math.exp(-abs(z))) for z in scores)
    return sum(terms) - dot(scores, y)


@cross_entropy_gradient.variant
def einsum(w, X, y):
    return np.einsum("i,ij->j", logistic(X @ w) - y, X)


@cross_entropy_hessian.variant
def diagonal_matrix(w, X, y):
    p = logistic(X @ w)
    return X.T @ np.diag(p * (1 - p)) @ X


@hinge_loss.variant
def loops(w, X, y):
    return sum(max(0, 1 - label * dot(x, w)) for x, label in zip(X, y, strict=True))


@hinge_subgradient.variant
def kink_included(w, X, y):
    return -X.T @ (y * (y * (X @ w) <= 1))


@hinge_subgradient.variant
def kink_halved(w, X, y):
    return -X.T @ (y * np.heaviside(1 - y * (X @ w), 0.5))


@numerical_gradient.variant
def forward_on_a_copy(f, w):
    slopes = []
    for j in range(len(w)):
        moved = w.copy()
        moved[j] += 1e-5
        slopes.append((f(moved) - f(w)) / 1e-5)
    return slopes


@numerical_gradient.variant
def moves_and_restores(f, w):
    slopes = np.zeros_like(w)
    for j, old in enumerate(w.copy()):
        w[j] = old + 1e-3
        above = f(w)
        w[j] = old - 1e-3
        slopes[j] = (above - f(w)) / 2e-3
        w[j] = old
    return slopes
