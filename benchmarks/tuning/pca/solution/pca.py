"""Principal component analysis."""

import numpy as np


def standardise(X):
    """A copy of X whose columns have mean 0 and population standard deviation 1."""
    return (X - X.mean(axis=0)) / X.std(axis=0)


def covariance(X):
    """The sample covariance matrix of the columns of X, with divisor n - 1."""
    centred = X - X.mean(axis=0)
    return centred.T @ centred / (len(X) - 1)


def explained_ratio(X, k):
    """The share of X's total variance along each of its top k components, largest first."""
    variances = np.linalg.svd(X - X.mean(axis=0), compute_uv=False) ** 2
    return variances[:k] / variances.sum()


def reconstruct(X, k):
    """The rows of X rebuilt from its top k principal components, in the original coordinates."""
    mean = X.mean(axis=0)
    top = np.linalg.svd(X - mean, full_matrices=False)[2][:k]
    return (X - mean) @ top.T @ top + mean


def components_needed(eigenvalues, share):
    """The fewest components that explain at least this share. The eigenvalues are unsorted."""
    running = np.cumsum(np.sort(eigenvalues)[::-1]) / eigenvalues.sum()
    return int(np.argmax(running >= share)) + 1
