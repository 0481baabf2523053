import numpy as np


def standardize(X):
    raise NotImplementedError


def squared_error(w, X, y):
    return float(np.sum((X @ w - y) ** 2))
