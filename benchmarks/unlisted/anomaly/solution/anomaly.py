"""Anomaly detection."""

import numpy as np


def robust_scores(X):
    """Each entry's signed distance from its column's median, in units of 1.4826 * MAD.

    A column's MAD is the median of its absolute deviations from its median.
    """
    centre = np.median(X, axis=0)
    mad = np.median(np.abs(X - centre), axis=0)
    return (X - centre) / (1.4826 * mad)


def mahalanobis(train, test):
    """Each test row's Mahalanobis distance from train's mean, using its covariance (n - 1)."""
    precision = np.linalg.inv(np.cov(train, rowvar=False))
    offsets = test - train.mean(axis=0)
    return np.sqrt(np.sum(offsets @ precision * offsets, axis=1))


def knn_scores(X, k):
    """Each row's mean Euclidean distance to the k nearest other rows."""
    distances = np.linalg.norm(X[:, None] - X[None], axis=2)
    nearest = np.sort(distances, axis=1)[:, 1 : k + 1]
    return nearest.mean(axis=1)


def cusum(x, target, slack):
    """The upper CUSUM statistic after each reading.

    It starts at 0, gains each reading's excess over target + slack, and never goes below 0.
    """
    statistic = np.zeros(len(x))
    level = 0.0
    for t, reading in enumerate(x):
        level = max(0.0, level + reading - target - slack)
        statistic[t] = level
    return statistic


def histogram_scores(X, bins):
    """Each row's HBOS score: the sum over features of -ln(the share of rows in its bin).

    Each feature has `bins` equal bins from its minimum to its maximum, which is in the last bin.
    """
    scores = np.zeros(len(X))
    for column in X.T:
        position = (column - column.min()) / (column.max() - column.min())
        index = np.minimum((position * bins).astype(int), bins - 1)
        shares = np.bincount(index, minlength=bins) / len(X)
        scores -= np.log(shares[index])
    return scores
