"""Convolution, pooling, normalisation and attention."""

import numpy as np


def conv2d(image, weights, stride):
    """The cross-correlation of a 2-D image with 2-D weights at this stride, without padding."""
    windows = np.lib.stride_tricks.sliding_window_view(image, weights.shape)
    return (windows[::stride, ::stride] * weights).sum(axis=(2, 3))


def max_pool(image, size):
    """The maximum of each size-by-size tile of a 2-D image, whose sides are multiples of size."""
    height, width = image.shape
    return image.reshape(height // size, size, width // size, size).max(axis=(1, 3))


def batch_norm(X, gamma, beta, eps):
    """Batch normalisation of (n, d) X: gamma * (X - mean) / sqrt(biased variance + eps) + beta."""
    return gamma * (X - X.mean(axis=0)) / np.sqrt(X.var(axis=0) + eps) + beta


def causal_attention(Q, K, V):
    """Scaled dot-product attention in which position t sees positions 0 to t.

    Q and K are (T, d), and V is (T, e).
    """
    scores = np.where(np.tri(len(Q), dtype=bool), Q @ K.T / np.sqrt(Q.shape[1]), -np.inf)
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True) @ V
