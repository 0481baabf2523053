import numpy as np


def standardize(X):
    return (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)


def squared_error(w, X, y):
    return float(np.sum((X @ w - y) ** 2))


def gradient(w, X, y):
    return 2 * X.T @ (X @ w)
