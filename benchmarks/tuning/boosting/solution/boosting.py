"""Boosting and bagging."""

import numpy as np


def learner_weight(y, pred, w):
    """AdaBoost's alpha = ln((1 - e) / e) / 2 for the weighted error rate e. w need not sum to 1."""
    error = w[pred != y].sum() / w.sum()
    return float(0.5 * np.log((1 - error) / error))


def reweight(y, pred, w, alpha):
    """AdaBoost's next example weights, summing to 1. Labels and predictions are -1 or 1."""
    new = w * np.exp(-alpha * y * pred)
    return new / new.sum()


def boost_groups(groups, y, rate):
    """The fitted values of gradient boosting for squared error, starting from the mean of y.

    Row m of groups is each example's leaf in round m. A leaf predicts its mean residual, and
    each round is shrunk by rate.
    """
    fitted = np.full(len(y), y.mean())
    for leaves in groups:
        residual = y - fitted
        for leaf in np.unique(leaves):
            fitted[leaves == leaf] += rate * residual[leaves == leaf].mean()
    return fitted


def oob_error(preds, samples, y):
    """The mean squared error of out-of-bag mean predictions, over examples that have one.

    Model m was trained on the indices samples[m], and predicts preds[m] for all examples.
    """
    out = np.ones(preds.shape, dtype=bool)
    for m, drawn in enumerate(samples):
        out[m, drawn] = False
    keep = out.any(axis=0)
    mean = (preds * out).sum(axis=0)[keep] / out.sum(axis=0)[keep]
    return float(np.mean((mean - y[keep]) ** 2))
