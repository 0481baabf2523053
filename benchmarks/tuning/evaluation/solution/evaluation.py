"""Metrics and cross-validation."""

import numpy as np


def confusion(truth, predicted, k):
    """The (k, k) counts whose entry [i, j] is how often true class i was predicted as j."""
    return np.bincount(truth * k + predicted, minlength=k * k).reshape(k, k)


def macro_f1(truth, predicted, k):
    """The plain mean of the F1 scores of classes 0 to k - 1, each of which occurs in truth."""
    scores = []
    for c in range(k):
        real, said = truth == c, predicted == c
        scores.append(2 * (real & said).sum() / (real.sum() + said.sum()))
    return float(np.mean(scores))


def auc(truth, scores):
    """The area under the ROC curve for labels 0 and 1. A tied pair of scores counts a half."""
    gaps = scores[truth == 1][:, None] - scores[truth == 0]
    return float(np.mean((gaps > 0) + 0.5 * (gaps == 0)))


def fold(n, k, i):
    """The increasing (train, test) indices for fold i, from 0, of k consecutive folds of range(n).

    The first n % k folds have one more index than the others.
    """
    test = np.array_split(np.arange(n), k)[i]
    return np.setdiff1d(np.arange(n), test), test


def r_squared(truth, predicted):
    """The coefficient of determination: one minus the residual over the total sum of squares."""
    return float(1 - ((truth - predicted) ** 2).sum() / ((truth - truth.mean()) ** 2).sum())
