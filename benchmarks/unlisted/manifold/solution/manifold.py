"""Manifold learning."""

import numpy as np


def double_centre(D):
    """The Gram matrix of classical MDS, -J S J / 2, from the distance matrix D.

    S holds the squared distances, and J is the centring matrix.
    """
    n = len(D)
    J = np.eye(n) - np.ones((n, n)) / n
    return -0.5 * J @ D**2 @ J


def joint_affinities(D, sigmas):
    """t-SNE's P from the distances D: (p(j|i) + p(i|j)) / 2n.

    p(j|i) is a Gaussian of bandwidth sigmas[i] in D[i, j], normalised over j other than i.
    """
    kernel = np.exp(-(D**2) / (2 * sigmas[:, None] ** 2))
    np.fill_diagonal(kernel, 0)
    conditional = kernel / kernel.sum(axis=1, keepdims=True)
    return (conditional + conditional.T) / (2 * len(D))


def tsne_gradient(P, Y):
    """The gradient of KL(P || Q) in Y. Row i is 4 sum_j (p_ij - q_ij) w_ij (y_i - y_j).

    w_ij = 1 / (1 + |y_i - y_j|^2), and Q is w normalised over all pairs of distinct points.
    """
    differences = Y[:, None] - Y[None]
    W = 1 / (1 + (differences**2).sum(axis=2))
    np.fill_diagonal(W, 0)
    Q = W / W.sum()
    return 4 * (((P - Q) * W)[:, :, None] * differences).sum(axis=1)


def lle_weights(x, neighbours, reg):
    """The weights, summing to 1, that best rebuild x from the rows of neighbours.

    Add reg times its trace to the diagonal of the local Gram matrix before solving.
    """
    local = neighbours - x
    gram = local @ local.T
    gram = gram + reg * np.trace(gram) * np.eye(len(gram))
    weights = np.linalg.solve(gram, np.ones(len(gram)))
    return weights / weights.sum()


def trustworthiness(D_high, D_low, k):
    """An embedding's trustworthiness, 1 - 2 T / (n k (2n - 3k - 1)), from two distance matrices.

    For each point and each of its k nearest others in the embedding, T adds how far that one's
    rank in the original space exceeds k, if it does. The nearest other point has rank 1.
    """
    n = len(D_high)
    ranks = np.argsort(np.argsort(D_high, axis=1), axis=1)
    nearest = np.argsort(D_low, axis=1)[:, 1 : k + 1]
    excess = np.take_along_axis(ranks, nearest, axis=1) - k
    return 1 - 2 * np.maximum(excess, 0).sum() / (n * k * (2 * n - 3 * k - 1))
