"""Scaling data, and measuring error. Do not modify an argument."""

import numpy as np


def standardize(X):
    """X with each column shifted to mean 0 and scaled to variance 1. The variance divides by n."""
    return (X - X.mean(axis=0)) / X.std(axis=0)


def squared_error(w, X, y):
    """The sum of the squares of Xw - y."""
    return float(np.sum((X @ w - y) ** 2))


def gradient(w, X, y):
    """The gradient of squared_error in w."""
    return 2 * X.T @ (X @ w - y)
