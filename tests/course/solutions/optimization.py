"""A plain, loop-based correct submission (model-written)."""

import numpy as np


def gradient_descent(grad, w0, lr, steps):
    w = np.array(w0)
    path = [w.copy()]
    for _ in range(steps):
        g = grad(w)
        for j in range(len(w)):
            w[j] -= lr * g[j]
        path.append(w.copy())
    return np.array(path)


def stable_learning_rate(H):
    return 2 / max(np.linalg.eig(H)[0])


def decayed_learning_rate(lr0, decay, t):
    return lr0 / (1 + decay * t)


def backtracking_line_search(f, w, g, t0, shrink, c):
    t = t0
    while f(w - t * g) > f(w) - c * t * sum(entry**2 for entry in g):
        t = t * shrink
    return t


def minibatches(n, batch_size, rng):
    left = list(range(n))
    batches = []
    while left:
        batch = []
        while left and len(batch) < batch_size:
            batch.append(left.pop(rng.integers(len(left))))
        batches.append(np.array(batch))
    return batches


def stochastic_gradient_descent(grad, w0, n, schedule, batch_size, epochs, rng):
    w = w0
    path = [w]
    t = 0
    for _ in range(epochs):
        for batch in minibatches(n, batch_size, rng):
            w = w - schedule(t) * grad(w, batch)
            path.append(w)
            t += 1
    return np.array(path)


def block_coordinate_descent(A, b, x0, blocks, sweeps):
    x = x0.copy()
    path = [x.copy()]
    for _ in range(sweeps):
        for block in blocks:
            inner = [[A[i, j] for j in block] for i in block]
            outside = [j for j in range(len(x)) if j not in block]
            right = [b[i] - sum(A[i, j] * x[j] for j in outside) for i in block]
            x[block] = np.linalg.solve(inner, right)
        path.append(x.copy())
    return np.array(path)
