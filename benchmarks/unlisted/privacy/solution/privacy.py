"""Private and federated learning."""

import numpy as np


def federated_average(models, sizes, online):
    """FedAvg: the mean of the online clients' rows of models, weighted by their data sizes.

    online is a boolean mask over the clients.
    """
    counts = sizes[online]
    weights = counts / counts.sum()
    return weights @ models[online]


def private_gradient(grads, clip, sigma, noise):
    """DP-SGD's gradient, from one gradient a row and a standard normal vector noise.

    Shrink each row to L2 norm at most clip, sum the rows, add noise with standard deviation
    sigma * clip, and divide by the batch size.
    """
    norms = np.linalg.norm(grads, axis=1, keepdims=True)
    clipped = grads * np.minimum(1, clip / norms)
    return (clipped.sum(axis=0) + sigma * clip * noise) / len(grads)


def debias_reports(reports, k, epsilon):
    """Unbiased estimates of the share of each category 0..k-1 under randomised response.

    A user is e ** epsilon times as likely to report their true category as any one other.
    """
    q = 1 / (np.exp(epsilon) + k - 1)
    p = np.exp(epsilon) * q
    observed = np.bincount(reports, minlength=k) / len(reports)
    return (observed - q) / (p - q)


def trimmed_mean(updates, b):
    """Each coordinate's mean over clients (rows), without its b smallest and b largest values.

    b may be 0. Leave updates unchanged.
    """
    ordered = np.sort(updates, axis=0)
    kept = ordered[b : len(updates) - b]
    return kept.mean(axis=0)


def fedprox_update(w_global, X, y, mu, lr, steps):
    """A client's change in weights after full-batch gradient steps that start at w_global.

    Its objective is mean((X w - y) ** 2) / 2 + mu * |w - w_global| ** 2 / 2.
    """
    w = w_global.copy()
    for _ in range(steps):
        gradient = X.T @ (X @ w - y) / len(y) + mu * (w - w_global)
        w -= lr * gradient
    return w - w_global
