"""Correct solutions (model-written) that differ from the reference. Each must earn full marks."""

import itertools
import math
import random

import numpy as np

from checks import (
    backtracking_line_search,
    block_coordinate_descent,
    decayed_learning_rate,
    gradient_descent,
    minibatches,
    stable_learning_rate,
    stochastic_gradient_descent,
)


@gradient_descent.variant
def preallocated(grad, w0, lr, steps):
    path = np.tile(w0, (steps + 1, 1))
    for t in range(steps):
        path[t + 1 :] -= lr * grad(path[t])
    return path


@gradient_descent.variant
def yields_lists(grad, w0, lr, steps):
    w = list(w0)
    for _ in range(steps + 1):
        yield w
        w = [entry - lr * slope for entry, slope in zip(w, grad(w), strict=True)]


@stable_learning_rate.variant
def spectral_norm(H):
    return 2 / np.linalg.norm(H, 2)


@stable_learning_rate.variant
def by_bisection(H):
    low, high = 0.0, 2 * len(H) / np.trace(H)
    for _ in range(40):
        middle = (low + high) / 2
        stable = np.abs(np.linalg.eigvals(np.eye(len(H)) - middle * H)).max() < 1
        low, high = (middle, high) if stable else (low, middle)
    return np.array([low])


@decayed_learning_rate.variant
def by_a_power(lr0, decay, t):
    return lr0 * np.power(decay * t + 1.0, -1)


@backtracking_line_search.variant
def by_powers(f, w, g, t0, shrink, c):
    candidates = (t0 * shrink**k for k in itertools.count())
    return next(t for t in candidates if f(w) - f(w - t * g) >= c * t * np.linalg.norm(g) ** 2)


@minibatches.variant
def near_equal(n, batch_size, rng):
    return np.array_split(rng.choice(n, n, replace=False), math.ceil(n / batch_size))


@minibatches.variant
def short_batch_first(n, batch_size, rng):
    order = np.argsort(rng.random(n))
    for end in range(n % batch_size or batch_size, n + 1, batch_size):
        yield order[max(0, end - batch_size) : end]


@minibatches.variant
def dealt_and_sorted(n, batch_size, rng):
    order, count = list(range(n)), math.ceil(n / batch_size)
    random.Random(int(rng.integers(2**62))).shuffle(order)
    return tuple(sorted(sorted(order[k::count]) for k in range(count)))


@minibatches.variant
def matrix_when_even(n, batch_size, rng):
    order = rng.permutation(n).astype(float)
    if n % batch_size == 0:
        return order.reshape(-1, batch_size)
    return [part[:, None] for part in np.split(order, range(batch_size, n, batch_size))]


def training_with(split):
    def train(grad, w0, n, schedule, batch_size, epochs, rng):
        batches = [batch for _ in range(epochs) for batch in split(n, batch_size, rng)]
        rates = [schedule(t) for t in np.arange(len(batches) + 1)]
        w = w0.copy()
        path = [w.tolist()]
        for rate, batch in zip(rates, batches, strict=False):
            w -= rate * grad(w, batch)
            path.append(w.tolist())
        return path

    train.__name__ = split.__name__
    return train


for split in (near_equal, short_batch_first, dealt_and_sorted, matrix_when_even):
    stochastic_gradient_descent.variant(training_with(split))


@stochastic_gradient_descent.variant
def a_generator_for_each_epoch(grad, w0, n, schedule, batch_size, epochs, rng):
    order, path = np.arange(n), w0[None]
    for child in rng.spawn(epochs):
        child.shuffle(order)
        for start in range(0, n, batch_size):
            slope = grad(path[-1], batch=order[start : start + batch_size])
            path = np.vstack([path, path[-1] - schedule(len(path) - 1) * slope])
    return np.asmatrix(path)


@block_coordinate_descent.variant
def by_the_complement(A, b, x0, blocks, sweeps):
    x, path = x0.copy(), [x0]
    for _ in range(sweeps):
        for S in blocks:
            rest = np.setdiff1d(np.arange(len(b)), S)
            x[S] = np.linalg.inv(A[S][:, S]) @ (b[S] - A[S][:, rest] @ x[rest])
        path.append(x.copy())
    return path


@block_coordinate_descent.variant
def by_projection(A, b, x0, blocks, sweeps):
    x = x0
    for _ in range(sweeps + 1):
        yield x
        for S in blocks:
            E = np.eye(len(b))[:, np.sort(S)]
            x = x + E @ np.linalg.solve(E.T @ A @ E, E.T @ (b - A @ x))
