"""A model-written answer to `losses`. demo.py makes a made-up class of it."""

import numpy as np


def squared_error(w, X, y):
    return np.sum((X @ w - y) ** 2)


def squared_error_gradient(w, X, y):
    return 2 * X.T @ (X @ w - y)


def squared_error_hessian(w, X, y):
    return 2 * X.T @ X


def sigmoid(z):
    return np.exp(-np.logaddexp(0, -z))


def cross_entropy(w, X, y):
    z = X @ w
    return np.sum(y * np.logaddexp(0, -z) + (1 - y) * np.logaddexp(0, z))


def cross_entropy_gradient(w, X, y):
    return X.T @ (sigmoid(X @ w) - y)


def cross_entropy_hessian(w, X, y):
    p = sigmoid(X @ w)
    return X.T @ np.diag(p * (1 - p)) @ X


def hinge_loss(w, X, y):
    return np.sum(np.maximum(0, 1 - y * (X @ w)))


def hinge_subgradient(w, X, y):
    inside = y * (X @ w) < 1
    return -X[inside].T @ y[inside]


def numerical_gradient(f, w):
    h = 1e-6
    return np.array([(f(w + e) - f(w - e)) / (2 * h) for e in h * np.eye(len(w))])
