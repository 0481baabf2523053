"""Decision trees."""

import numpy as np


def entropy(y):
    """The entropy in bits of an array of whole-number labels."""
    p = np.unique(y, return_counts=True)[1] / len(y)
    return float(-(p * np.log2(p)).sum())


def gini_gain(x, y, threshold):
    """The fall in Gini impurity from splitting y into x <= threshold and the rest.

    Each side is weighted by its size, and neither is empty.
    """

    def gini(labels):
        return 1 - ((np.bincount(labels) / len(labels)) ** 2).sum()

    left = x <= threshold
    return float(gini(y) - left.mean() * gini(y[left]) - (~left).mean() * gini(y[~left]))


def thresholds(x):
    """The midpoints between consecutive distinct values of x, in increasing order."""
    values = np.unique(x)
    return (values[:-1] + values[1:]) / 2


def best_split(x, y):
    """The t for which x <= t and the rest have the least total squared error about their means.

    The targets y are real, the values of x are distinct, and t is midway between two neighbours.
    """

    def error(t):
        return sum(len(side) * side.var() for side in (y[x <= t], y[x > t]))

    values = np.sort(x)
    return float(min((values[:-1] + values[1:]) / 2, key=error))


def predict(tree, X):
    """The label of the leaf that each row of X reaches.

    A leaf is {"label": ...}. Any other node has "feature", "threshold", "left" and "right", and
    sends a row left if its feature is at most the threshold.
    """
    labels = []
    for row in X:
        node = tree
        while "label" not in node:
            node = node["left" if row[node["feature"]] <= node["threshold"] else "right"]
        labels.append(node["label"])
    return np.array(labels)
