"""Group fairness."""

import numpy as np


def parity_gap(decisions, groups):
    """The largest minus the smallest selection rate. Decisions are 0 or 1; groups are 0..G-1."""
    selected = np.bincount(groups, weights=decisions)
    rates = selected / np.bincount(groups)
    return float(rates.max() - rates.min())


def odds_gap(labels, decisions, groups):
    """The larger of the absolute gaps in TPR and in FPR between groups 0 and 1. All are 0 or 1."""
    gaps = []
    for y in (0, 1):
        rates = [decisions[(labels == y) & (groups == g)].mean() for g in (0, 1)]
        gaps.append(abs(rates[0] - rates[1]))
    return float(max(gaps))


def reweigh(labels, groups):
    """Each example's weight P(group) P(label) / P(group, label), from the empirical frequencies."""
    joint = np.zeros((groups.max() + 1, labels.max() + 1))
    np.add.at(joint, (groups, labels), 1 / len(labels))
    independent = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    return independent[groups, labels] / joint[groups, labels]


def select_top(scores, groups, rate):
    """0/1 decisions accepting the ceil(rate * size) highest scores of each group. No ties occur."""
    decisions = np.zeros(len(scores), dtype=int)
    for g in np.unique(groups):
        members = np.flatnonzero(groups == g)
        quota = int(np.ceil(rate * len(members)))
        decisions[members[np.argsort(-scores[members])[:quota]]] = 1
    return decisions


def consistency(X, scores, k):
    """1 minus the mean of |score - mean score of the k nearest other rows| (Euclidean)."""
    distances = np.linalg.norm(X[:, None] - X[None], axis=2)
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, axis=1)[:, :k]
    return float(1 - np.abs(scores - scores[nearest].mean(axis=1)).mean())
