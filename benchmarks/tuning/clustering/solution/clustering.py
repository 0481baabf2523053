"""K-means and Gaussian mixtures."""

import numpy as np


def assign(X, centres):
    """For each row of X, the index of the nearest row of centres in Euclidean distance."""
    return ((X[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)


def update_centres(X, labels, k):
    """The (k, d) matrix of the means of clusters 0 to k - 1. No cluster is empty."""
    return np.array([X[labels == j].mean(axis=0) for j in range(k)])


def seeding_probabilities(X, centres):
    """Each row's chance of being the next k-means++ centre.

    It is proportional to the squared distance to the nearest of the centres chosen so far.
    """
    nearest = ((X[:, None] - centres) ** 2).sum(axis=2).min(axis=1)
    return nearest / nearest.sum()


def responsibilities(x, weights, means, variances):
    """The (n, k) posteriors of the components of a one-dimensional Gaussian mixture."""
    density = np.exp(-((x[:, None] - means) ** 2) / (2 * variances))
    joint = weights * density / np.sqrt(2 * np.pi * variances)
    return joint / joint.sum(axis=1, keepdims=True)


def m_step(x, resp):
    """The maximum-likelihood (weights, means, variances), given (n, k) responsibilities."""
    mass = resp.sum(axis=0)
    means = x @ resp / mass
    return mass / len(x), means, (resp * (x[:, None] - means) ** 2).sum(axis=0) / mass
