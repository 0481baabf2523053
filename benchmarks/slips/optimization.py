"""Model-written solutions to `optimization`: wrong ones, and unusual ones that are right."""

import itertools
import math

import numpy as np


def _batches(n, size, rng):
    order = rng.permutation(n)
    return [order[i : i + size] for i in range(0, n, size)]


def gradient_descent__right(grad, w0, lr, steps):
    """Keeps lists, and pads the path once the gradient is exactly zero."""
    path = [[float(a) for a in w0]]
    while len(path) <= steps:
        g = grad(np.array(path[-1]))
        if not np.any(g):
            break
        path.append([a - lr * b for a, b in zip(path[-1], g, strict=False)])
    return np.array(path + [path[-1]] * (steps + 1 - len(path)))


def gradient_descent__aliased_rows(grad, w0, lr, steps):
    """Updates in place, so every row is the last iterate."""
    w = np.array(w0, dtype=float)
    path = [w]
    for _ in range(steps):
        w -= lr * grad(w)
        path.append(w)
    return np.array(path)


def gradient_descent__modifies_start(grad, w0, lr, steps):
    """Updates the caller's w0 in place."""
    w = np.asarray(w0, dtype=float)
    path = [w.copy()]
    for _ in range(steps):
        w -= lr * grad(w)
        path.append(w.copy())
    return np.array(path)


def gradient_descent__right_for_floats(grad, w0, lr, steps):
    """Allocates the path by tiling w0, which truncates for an integer start."""
    path = np.tile(w0, (steps + 1, 1))
    for t in range(steps):
        path[t + 1] = path[t] - lr * grad(path[t])
    return path


def stable_learning_rate__right(H):
    """Uses the smallest singular value of the inverse."""
    return 2 * min(np.linalg.svd(np.linalg.inv(H))[1])


def stable_learning_rate__one_over_l(H):
    """Remembers the safe rate 1/L."""
    return 1 / np.linalg.eigvalsh(H)[-1]


def stable_learning_rate__frobenius(H):
    """Takes the default matrix norm for the spectral norm."""
    return 2 / np.linalg.norm(H)


def stable_learning_rate__unsorted_eig(H):
    """Assumes that eig puts the largest eigenvalue first."""
    return 2 / np.linalg.eig(H)[0][0]


def decayed_learning_rate__right(lr0, decay, t):
    """Builds up the denominator in a loop."""
    return lr0 / math.fsum([1] + [decay for _ in range(int(t))])


def decayed_learning_rate__counts_from_one(lr0, decay, t):
    """Counts the updates from one."""
    return lr0 / (1 + decay * (t + 1))


def decayed_learning_rate__power(lr0, decay, t):
    """Types ** for *."""
    return lr0 / (1 + decay**t)


def backtracking_line_search__right(f, w, g, t0, shrink, c):
    """Counts the exponent upwards."""
    base, slope = f(w), sum(a * a for a in g)
    for k in itertools.count():
        t = t0 * shrink**k
        if f(w - t * g) <= base - c * t * slope:
            return t


def backtracking_line_search__norm_not_squared(f, w, g, t0, shrink, c):
    """Forgets to square the norm."""
    t = t0
    for _ in range(2000):
        if f(w - t * g) <= f(w) - c * t * np.linalg.norm(g):
            break
        t *= shrink
    return t


def backtracking_line_search__armijo_plus(f, w, g, t0, shrink, c):
    """Keeps the plus sign of the form with a descent direction."""
    t = t0
    while f(w - t * g) > f(w) + c * t * (g @ g):
        t *= shrink
    return t


def backtracking_line_search__shrinks_once(f, w, g, t0, shrink, c):
    """Writes if for while."""
    t = t0
    if f(w - t * g) > f(w) - c * t * (g @ g):
        t *= shrink
    return t


def minibatches__right(n, batch_size, rng):
    """Deals the indices out like cards, and sorts each batch."""
    order = np.argsort(rng.random(n))
    count = math.ceil(n / batch_size)
    return tuple(np.sort(order[i::count]) for i in range(count))


def minibatches__empty_last(n, batch_size, rng):
    """Adds one to the floor, so an exact division leaves an empty batch."""
    order = rng.permutation(n)
    return [order[i * batch_size : (i + 1) * batch_size] for i in range(n // batch_size + 1)]


def minibatches__with_replacement(n, batch_size, rng):
    """Forgets that choice draws with replacement."""
    order = rng.choice(n, n)
    return [order[i : i + batch_size] for i in range(0, n, batch_size)]


def minibatches__shuffles_batches(n, batch_size, rng):
    """Shuffles the order of fixed, contiguous batches."""
    batches = [np.arange(i, min(n, i + batch_size)) for i in range(0, n, batch_size)]
    rng.shuffle(batches)
    return batches


def stochastic_gradient_descent__right(grad, w0, n, schedule, batch_size, epochs, rng):
    """Draws evenly sized batches for all the epochs in advance."""
    plan = []
    for _ in range(epochs):
        plan += np.array_split(np.argsort(rng.random(n)), math.ceil(n / batch_size))
    path = [np.array(w0, dtype=float)]
    for t, batch in enumerate(plan):
        g = grad(path[-1].copy(), batch)
        path.append(path[-1] - schedule(t) * g)
    return np.vstack(path)


def stochastic_gradient_descent__clock_restarts(grad, w0, n, schedule, batch_size, epochs, rng):
    """Restarts t in each epoch."""
    path = [w0]
    for _ in range(epochs):
        for t, batch in enumerate(_batches(n, batch_size, rng)):
            path.append(path[-1] - schedule(t) * grad(path[-1], batch))
    return np.array(path)


def stochastic_gradient_descent__shuffles_once(grad, w0, n, schedule, batch_size, epochs, rng):
    """Reuses the same batches in every epoch."""
    path = [w0]
    for t, batch in enumerate(_batches(n, batch_size, rng) * epochs):
        path.append(path[-1] - schedule(t) * grad(path[-1], batch))
    return np.array(path)


def stochastic_gradient_descent__divides_by_batch(grad, w0, n, schedule, batch_size, epochs, rng):
    """Divides the gradient by the size of the batch."""
    path = [w0]
    for _ in range(epochs):
        for batch in _batches(n, batch_size, rng):
            path.append(path[-1] - schedule(len(path) - 1) * grad(path[-1], batch) / len(batch))
    return np.array(path)


def block_coordinate_descent__right(A, b, x0, blocks, sweeps):
    """Solves for each block by least squares against the other coordinates."""
    x = np.array(x0, dtype=float)
    path = [x.tolist()]
    for _ in range(sweeps):
        for block in blocks:
            rest = [j for j in range(len(x)) if j not in block]
            rhs = [b[i] - sum(A[i, j] * x[j] for j in rest) for i in block]
            x[block] = np.linalg.lstsq(A[block][:, block], rhs, rcond=None)[0]
        path.append(x.tolist())
    return np.array(path)


def block_coordinate_descent__jacobi(A, b, x0, blocks, sweeps):
    """Uses the values from the start of the sweep."""
    path = [np.array(x0, dtype=float)]
    for _ in range(sweeps):
        x = path[-1].copy()
        r = b - A @ x
        for k in blocks:
            x[k] += np.linalg.solve(A[np.ix_(k, k)], r[k])
        path.append(x)
    return np.array(path)


def block_coordinate_descent__fancy_diagonal(A, b, x0, blocks, sweeps):
    """Indexes A[k, k], which gives only the diagonal of the block."""
    path = [np.array(x0, dtype=float)]
    for _ in range(sweeps):
        x = path[-1].copy()
        for k in blocks:
            x[k] += (b - A @ x)[k] / A[k, k]
        path.append(x)
    return np.array(path)


def block_coordinate_descent__assigns_step(A, b, x0, blocks, sweeps):
    """Assigns the correction instead of adding it."""
    path = [np.array(x0, dtype=float)]
    for _ in range(sweeps):
        x = path[-1].copy()
        for k in blocks:
            x[k] = np.linalg.solve(A[np.ix_(k, k)], (b - A @ x)[k])
        path.append(x)
    return np.array(path)
