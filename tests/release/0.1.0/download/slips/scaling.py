import numpy as np


def standardize(X):
    X -= X.mean(axis=0)
    return X / X.std(axis=0)


def squared_error(w, X, y):
    return 0.5 * float(np.sum((X @ w - y) ** 2))


def gradient(w, X, y):
    return -2 * X.T @ (X @ w - y)
