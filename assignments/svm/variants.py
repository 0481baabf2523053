"""Correct solutions (model-written) that differ from the reference. Each must earn full marks."""

import math

import numpy as np

from checks import (
    decision_function,
    dual_objective,
    functional_margin,
    geometric_margin,
    intercept,
    kkt_violation,
    lagrangian,
    perceptron,
    predict,
    primal_objective,
    primal_weights,
    solve_dual,
)


def dot(u, v):
    return sum(a * b for a, b in zip(u, v, strict=True))


def margins(w, b, X, y):
    return [label * (dot(w, x) + b) for x, label in zip(X, y, strict=True)]


@predict.variant
def loops(w, b, X):
    return [-1 if dot(w, x) < -b else 1 for x in X]


@predict.variant
def column(w, b, X):
    return 2 * (X @ w[:, None] + b >= 0) - 1


@perceptron.variant
def padded_and_stops_early(X, y, epochs):
    rows, theta = y[:, None] * np.column_stack([X, np.ones(len(X))]), np.zeros(X.shape[1] + 1)
    for _ in range(epochs):
        clean = True
        for row in rows:
            if row @ theta <= 0:
                theta, clean = theta + row, False
        if clean:
            break
    return [theta[:-1].tolist(), theta[-1:]]


@functional_margin.variant
def loops(w, b, X, y):
    return min(margins(w, b, X, y))


@geometric_margin.variant
def normalised_first(w, b, X, y):
    length = math.hypot(*w)
    return np.array([min(margins(w / length, b / length, X, y))])


@primal_objective.variant
def loops(w, b, X, y, C):
    return dot(w, w) / 2 + sum(C * (1 - m) for m in margins(w, b, X, y) if m < 1)


@lagrangian.variant
def expanded(w, b, alpha, X, y):
    return w @ (w / 2 - X.T @ (alpha * y)) - b * (alpha @ y) + alpha.sum()


@dual_objective.variant
def einsum(alpha, K, y):
    return sum(alpha) - np.einsum("i,j,i,j,ij", alpha, alpha, y, y, K) / 2


@kkt_violation.variant
def loops(alpha, b, K, y, C):
    worst = abs(dot(alpha, y))
    for a, m in zip(alpha, margins(alpha * y, b, K, y), strict=True):
        worst = max(worst, abs(min(a, max(m - 1, a - C))))
    return worst


@solve_dual.variant
def most_violating_pair(K, y, C):
    low, high = np.minimum(0, C * y), np.maximum(0, C * y)
    beta, r = np.zeros(len(y)), y.copy()
    while True:
        i, j = np.where(beta < high, r, -np.inf).argmax(), np.where(beta > low, r, np.inf).argmin()
        if r[i] - r[j] < 1e-3:
            return (beta * y)[:, None]
        curvature = max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-12)
        t = min((r[i] - r[j]) / curvature, high[i] - beta[i], beta[j] - low[j])
        beta[i] += t
        beta[j] -= t
        r -= t * (K[i] - K[j])


@solve_dual.variant
def random_pairs(K, y, C):
    """Simplified SMO, which passes over a pair that has no curvature."""
    rng, n = np.random.default_rng(0), len(y)
    alpha, idle = np.zeros(n), 0
    while idle < 20:
        idle += 1
        for i, j in enumerate(rng.integers(n, size=n)):
            curvature, total = K[i, i] + K[j, j] - 2 * K[i, j], alpha[j] + y[i] * y[j] * alpha[i]
            if curvature <= 0:
                continue
            low, high = (total - C, total) if y[i] == y[j] else (total, total + C)
            step = y[j] * ((K[i] - K[j]) @ (alpha * y) - y[i] + y[j]) / curvature
            step = min(max(alpha[j] + step, low, 0), high, C) - alpha[j]
            if abs(step) > 1e-3 * min(C, 1):
                alpha[i] -= y[i] * y[j] * step
                alpha[j] += step
                idle = 0
    return alpha.tolist()


@solve_dual.variant
def projected_gradient(K, y, C):
    """With momentum. It takes a hard margin to be a very large C."""
    Q, C = np.outer(y, y) * K, min(C, 1e4)
    rate = 1 / np.linalg.eigvalsh(Q)[-1]

    def project(v):
        # Σ αᵢyᵢ is piecewise linear in the shift, with a corner wherever an entry meets a bound.
        corners = np.sort(np.append(-v * y, (C - v) * y))
        sums = np.clip(v + corners[:, None] * y, 0, C) @ y
        return np.clip(v + np.interp(0, sums, corners) * y, 0, C)

    alpha = ahead = np.zeros(len(y))
    for k in range(200):
        new = project(ahead + rate * (1 - Q @ ahead))
        alpha, ahead = new, new + k / (k + 3) * (new - alpha)
    return alpha


def limits(alpha, K, y, C):
    r = y - K @ (alpha * y)
    positive, zero, bound = y > 0, alpha < 1e-5, alpha > C - 1e-5
    floors, ceilings = (positive & zero) | (~positive & bound), positive & bound | ~positive & zero
    return r[floors], r[~zero & ~bound], r[ceilings]


@intercept.variant
def first_free_or_lowest(alpha, K, y, C):
    floors, free, _ = limits(alpha, K, y, C)
    return free[0] if len(free) else floors.max()


@intercept.variant
def median_or_highest(alpha, K, y, C):
    _, free, ceilings = limits(alpha, K, y, C)
    return np.median(free) if len(free) else ceilings.min()


@intercept.variant
def least_hinge_loss(alpha, K, y, C):
    scores = K @ (alpha * y)
    return min(y - scores, key=lambda b: np.maximum(0, 1 - y * (scores + b)).sum())


@primal_weights.variant
def support_vectors_only(alpha, X, y):
    return sum(alpha[i] * y[i] * X[i] for i in np.flatnonzero(alpha > 1e-5))


@decision_function.variant
def loops(alpha, b, y, K_test):
    return tuple(dot(alpha * y, row) + b for row in K_test)


@decision_function.variant
def as_a_matrix(alpha, b, y, K_test):
    return np.asmatrix(alpha * y) * K_test.T + b
