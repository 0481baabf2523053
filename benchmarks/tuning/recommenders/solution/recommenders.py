"""Recommender systems."""

import numpy as np


def baseline(R):
    """mu + user bias + item bias for every cell. Rows are users, and 0 means not rated.

    mu is the mean rating, a user's bias is their mean of r - mu, and an item's bias is its mean
    of r - mu - user bias. All means are over rated cells.
    """
    seen = R > 0
    mu = R[seen].mean()
    user = ((R - mu) * seen).sum(axis=1) / seen.sum(axis=1)
    item = ((R - mu - user[:, None]) * seen).sum(axis=0) / seen.sum(axis=0)
    return mu + user[:, None] + item


def neighbour_rating(sims, ratings, k):
    """The mean of the ratings of the k most similar users who rated the item (0: not rated).

    Ratings are weighted by similarity, and the sum is divided by that of the absolute weights.
    """
    raters = np.flatnonzero(ratings)
    top = raters[np.argsort(-sims[raters])[:k]]
    return float(sims[top] @ ratings[top] / np.abs(sims[top]).sum())


def als_users(R, V, lam):
    """Each user's ridge solution (penalty lam |u|^2) on their rated items, given item rows V."""
    U = np.zeros((len(R), V.shape[1]))
    for u, row in enumerate(R):
        rated = V[row > 0]
        U[u] = np.linalg.solve(rated.T @ rated + lam * np.eye(V.shape[1]), rated.T @ row[row > 0])
    return U


def ndcg(scores, relevance, k):
    """NDCG at k of ranking by falling score, with gain 2^rel - 1 and discount log2(rank + 1)."""
    gains = 2.0**relevance - 1
    discounts = np.log2(np.arange(2, k + 2))
    found = gains[np.argsort(-scores)[:k]]
    ideal = np.sort(gains)[::-1][:k]
    return float((found / discounts).sum() / (ideal / discounts).sum())
