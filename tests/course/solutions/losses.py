"""A plain, model-written solution with loops."""

import math

import numpy as np

STEP = 1e-6


def score(x, w):
    return sum(x[j] * w[j] for j in range(len(w)))


def squared_error(w, X, y):
    return sum((score(X[i], w) - y[i]) ** 2 for i in range(len(y)))


def squared_error_gradient(w, X, y):
    return sum(2 * (score(X[i], w) - y[i]) * X[i] for i in range(len(y)))


def squared_error_hessian(w, X, y):
    return [[2 * score(X[:, j], X[:, k]) for k in range(len(w))] for j in range(len(w))]


def sigmoid(z):
    z = np.asarray(z, dtype=float)
    result = np.zeros(z.shape)
    for index, value in np.ndenumerate(z):
        small = math.exp(-abs(value))
        result[index] = 1 / (1 + small) if value >= 0 else small / (1 + small)
    return result


def cross_entropy(w, X, y):
    loss = 0.0
    for i in range(len(y)):
        z = score(X[i], w)
        loss += max(z, 0) - y[i] * z + math.log(1 + math.exp(-abs(z)))
    return loss


def cross_entropy_gradient(w, X, y):
    return sum((sigmoid(score(X[i], w)) - y[i]) * X[i] for i in range(len(y)))


def cross_entropy_hessian(w, X, y):
    H = np.zeros((len(w), len(w)))
    for x in X:
        p = sigmoid(score(x, w))
        H += p * (1 - p) * np.outer(x, x)
    return H


def hinge_loss(w, X, y):
    return sum(max(0, 1 - y[i] * score(X[i], w)) for i in range(len(y)))


def hinge_subgradient(w, X, y):
    g = np.zeros(len(w))
    for i in range(len(y)):
        if y[i] * score(X[i], w) <= 1:
            g -= y[i] * X[i]
    return g


def numerical_gradient(f, w):
    g = []
    for j in range(len(w)):
        moved = np.array(w)
        moved[j] += STEP
        g.append((f(moved) - f(w)) / STEP)
    return g
