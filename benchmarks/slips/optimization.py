"""Model-written solutions to `optimization`: wrong ones, and unusual ones that are right."""

import itertools

import numpy as np


def gradient_descent__stale_gradient(grad, w0, lr, steps):
    """Evaluates the gradient at w0 in every step."""
    path = [w0]
    for _ in range(steps):
        path.append(path[-1] - lr * grad(w0))
    return np.array(path)


def gradient_descent__aliased(grad, w0, lr, steps):
    """Updates w in place and appends the same array every time."""
    w = w0.copy()
    path = [w0]
    for _ in range(steps):
        w -= lr * grad(w)
        path.append(w)
    return np.array(path)


def gradient_descent__last_row_empty(grad, w0, lr, steps):
    """Loops over range(1, steps), so the last row stays zero."""
    path = np.zeros((steps + 1, len(w0)))
    path[0] = w0
    for t in range(1, steps):
        path[t] = path[t - 1] - lr * grad(path[t - 1])
    return path


def gradient_descent__right(grad, w0, lr, steps):
    """itertools.accumulate, returned as a list of arrays."""
    return list(itertools.accumulate(range(steps), lambda w, _: w - lr * grad(w), initial=w0))


def stable_learning_rate__unsorted(H):
    """Assumes that np.linalg.eigvals puts the largest eigenvalue first."""
    return 2 / np.linalg.eigvals(H)[0]


def stable_learning_rate__frobenius(H):
    """Takes np.linalg.norm(H), the Frobenius norm, for the largest eigenvalue."""
    return 2 / np.linalg.norm(H)


def stable_learning_rate__right(H):
    """Twice the smallest singular value of the inverse."""
    return 2 * np.linalg.norm(np.linalg.inv(H), -2)


def decayed_learning_rate__parentheses(lr0, decay, t):
    """Leaves out the parentheses round the denominator."""
    return lr0 / 1 + decay * t


def decayed_learning_rate__power(lr0, decay, t):
    """Types ** for *."""
    return lr0 / (1 + decay**t)


def decayed_learning_rate__right(lr0, decay, t):
    """Through logarithms."""
    return lr0 * np.exp(-np.log1p(decay * t))


def backtracking_line_search__if_for_while(f, w, g, t0, shrink, c):
    """Has `if` for `while`, so it shrinks at most once."""
    t = t0
    if f(w - t * g) > f(w) - c * t * (g @ g):
        t *= shrink
    return t


def backtracking_line_search__halves(f, w, g, t0, shrink, c):
    """Halves t, whatever `shrink` is."""
    t = t0
    while f(w - t * g) > f(w) - c * t * (g @ g):
        t /= 2
    return t


def backtracking_line_search__right(f, w, g, t0, shrink, c):
    """A generator of powers."""
    rates = (t0 * shrink**k for k in itertools.count())
    return next(t for t in rates if f(w - t * g) <= f(w) - c * t * np.linalg.norm(g) ** 2)


def minibatches__permutation_discarded(n, batch_size, rng):
    """Calls rng.permutation as though it shuffled in place."""
    order = np.arange(n)
    rng.permutation(order)
    return [order[i : i + batch_size] for i in range(0, n, batch_size)]


def minibatches__extra_batch(n, batch_size, rng):
    """Makes n // batch_size + 1 batches, the last empty when the size divides n."""
    order = rng.permutation(n)
    return [order[i * batch_size : (i + 1) * batch_size] for i in range(n // batch_size + 1)]


def minibatches__split_count(n, batch_size, rng):
    """Gives np.array_split the size of a batch where it wants their number."""
    return np.array_split(rng.permutation(n), batch_size)


def minibatches__right(n, batch_size, rng):
    """Deals the indices like cards, and sorts each hand."""
    count = -(-n // batch_size)
    order = np.argsort(rng.random(n))
    return tuple(np.sort(order[k::count]) for k in range(count))


def stochastic_gradient_descent__counter_outside(grad, w0, n, schedule, batch_size, epochs, rng):
    """t is the outer loop's counter, so it counts epochs."""
    path = [w0]
    for t in range(epochs):
        order = rng.permutation(n)
        for i in range(0, n, batch_size):
            path.append(path[-1] - schedule(t) * grad(path[-1], order[i : i + batch_size]))
    return np.array(path)


def stochastic_gradient_descent__restarts(grad, w0, n, schedule, batch_size, epochs, rng):
    """Sets w back to w0 at the start of every epoch."""
    path, t = [w0], 0
    for _ in range(epochs):
        w, order = w0.copy(), rng.permutation(n)
        for i in range(0, n, batch_size):
            w = w - schedule(t) * grad(w, order[i : i + batch_size])
            path.append(w)
            t += 1
    return np.array(path)


def stochastic_gradient_descent__averages(grad, w0, n, schedule, batch_size, epochs, rng):
    """Divides the gradient by the size of the batch."""
    path = [w0]
    for _ in range(epochs):
        order = rng.permutation(n)
        for i in range(0, n, batch_size):
            batch = order[i : i + batch_size]
            path.append(path[-1] - schedule(len(path) - 1) * grad(path[-1], batch) / len(batch))
    return np.array(path)


def stochastic_gradient_descent__right(grad, w0, n, schedule, batch_size, epochs, rng):
    """Draws all the batches and rates first, and passes grad a buffer that it reuses."""
    count = -(-n // batch_size)
    batches = [b for _ in range(epochs) for b in np.array_split(rng.permutation(n), count)]
    rates = [schedule(t) for t in range(len(batches))]
    w = np.array(w0, dtype=float)
    path = [w.tolist()]
    for rate, batch in zip(rates, batches, strict=True):
        w -= rate * grad(w, batch)
        path.append(w.tolist())
    return path


def block_coordinate_descent__paired_index(A, b, x0, blocks, sweeps):
    """A[block, block] picks the diagonal, not the submatrix."""
    x, path = x0.copy(), [x0]
    for _ in range(sweeps):
        for block in blocks:
            x[block] += (b[block] - A[block] @ x) / A[block, block]
        path.append(x.copy())
    return np.array(path)


def block_coordinate_descent__own_block(A, b, x0, blocks, sweeps):
    """Assigns the correction to x[block] where it should add it."""
    x, path = x0.copy(), [x0]
    for _ in range(sweeps):
        for block in blocks:
            x[block] = np.linalg.solve(A[np.ix_(block, block)], b[block] - A[block] @ x)
        path.append(x.copy())
    return np.array(path)


def block_coordinate_descent__right(A, b, x0, blocks, sweeps):
    """Selection matrices and a pseudo-inverse."""
    path = [x0]
    for _ in range(sweeps):
        x = path[-1]
        for block in blocks:
            S = np.eye(len(b))[:, block]
            x = x + S @ np.linalg.pinv(S.T @ A @ S) @ S.T @ (b - A @ x)
        path.append(x)
    return np.vstack(path)
