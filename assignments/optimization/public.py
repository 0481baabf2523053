"""Test functions that the public checks pass to your code, and the judges of random answers.

None of them solves a question.
"""

from contextlib import contextmanager
from itertools import pairwise

import numpy as np

from mlgrade import as_array, expect, expect_close, show


def valley(A, b, ridge, w):
    """A smooth convex loss that is not a quadratic."""
    w = np.ravel(w)
    r = A @ w - b
    return float(np.sum(np.logaddexp(r, -r)) + np.sum(ridge * w**2) / 2)


def valley_slope(A, b, ridge, w):
    """The gradient of `valley`."""
    flat = np.ravel(w)
    return np.reshape(A.T @ np.tanh(A @ flat - b) + ridge * flat, np.shape(w))


def batch_slope(A, b, w, batch):
    """The same, over some rows alone."""
    rows = np.ravel(batch).astype(int)
    return valley_slope(A[rows], b[rows], 0.0, w)


def bowl(steepness, w):
    return float(steepness * np.sum(np.square(w)))


def fading(first, t):
    """A schedule that gives each update a different rate."""
    return first * 0.96 ** np.asarray(t)


@contextmanager
def blaming(cause):
    """If an expectation in the block fails, name this mistake as its cause."""
    try:
        yield
    except AssertionError as mismatch:
        mismatch.cause = cause
        raise


def read_batches(batches):
    """Each batch as a list of whole numbers."""
    listed = isinstance(batches, list | tuple) or np.ndim(batches) > 0
    expect(listed, f"Your result is {show(batches)}, not a list of batches.")
    result = []
    for number, batch in enumerate(batches):
        indices = as_array(batch, (None,), what=f"batch {number}")
        whole = np.array_equal(indices, indices.round())
        expect(whole, f"Batch {number} is {show(indices)}, but indices are whole numbers.")
        result.append([int(index) for index in indices])
    return result


def groups(batches):
    """Which indices share a batch, whatever the order of the batches or inside them."""
    return frozenset(map(frozenset, batches))


def has_many_partitions(n, size):
    """Whether two random partitions are as good as certain to differ."""
    return n >= 20 and 3 <= size <= n / 3


def miscount(batches, n, size, epochs=1):
    """The mistake that explains a wrong number of batches, if one does."""
    sizes = [len(batch) for batch in batches]
    if 0 in sizes:
        return "empty_batch"
    if n % size and n > size and sizes == [size] * (epochs * (n // size)):
        return "short_batch_dropped"
    if sum(sizes) == epochs * n and len(sizes) == epochs * size:
        return "size_taken_for_count"
    if sum(sizes) == epochs * n and n > size and len(sizes) == epochs * (n // size):
        return "count_rounded_down"
    return None


def expect_partition(batches, n, size, where=""):
    for number, batch in enumerate(batches):
        expect(batch, f"Batch {number}{where} is empty.", cause="empty_batch")
        expect(
            len(batch) <= size,
            f"Batch {number}{where} holds {len(batch)} indices, but batch_size is {size}.",
        )
    used = sorted(index for batch in batches for index in batch)
    stray = sorted(set(used) - set(range(n)))
    expect(
        not stray,
        f"The batches{where} hold {show(stray)}, but indices run from 0 to {n - 1}.",
        cause="counted_from_one" if used == list(range(1, n + 1)) else None,
    )
    repeated = sorted({a for a, b in pairwise(used) if a == b})
    expect(
        not repeated,
        f"The batches{where} are not a partition: they use {show(repeated)} more than once.",
        cause="sampled_with_replacement",
    )
    missing = sorted(set(range(n)) - set(used))
    expect(not missing, f"The batches{where} are not a partition: they leave out {show(missing)}.")
    if has_many_partitions(n, size):
        expect(
            any(max(batch) - min(batch) >= len(batch) for batch in batches),
            f"The batches{where} are not random: each is a run of consecutive indices, such as "
            f"{show(sorted(batches[0]))}.",
            cause="never_shuffled",
        )


def judge_minibatches(call, count):
    """Any partition will do, if it has `count` batches and none is too large."""
    n, size = call["n"], call["batch_size"]
    batches = read_batches(call.value)
    uncut = len(batches) == n and isinstance(call.value, np.ndarray) and call.value.ndim == 1
    expect(
        len(batches) == count,
        f"The number of batches is {len(batches)}, where {count} was expected.",
        cause="not_cut" if uncut else miscount(batches, n, size),
    )
    expect_partition(batches, n, size)


def batches_seen(call):
    return read_batches([batch for _, batch in call.calls("grad")])


def judge_descent(call, per_epoch):
    """Your own batches, as grad saw them, must be valid, and each row must follow from them."""
    expect(call.value is not None, "Your result is None, not a path.")
    batches = batches_seen(call)
    expect_epochs(call, batches, per_epoch)
    w0 = call["w0"]
    with blaming(path_mistake(call, batches, per_epoch)):
        path = as_array(call.value, (len(batches) + 1, len(w0)))
        moves = [call["schedule"](t) * call["grad"](path[t], b) for t, b in enumerate(batches)]
        expect_close(path, np.vstack([w0, path[:-1] - np.reshape(moves, path[1:].shape)]))


def expect_epochs(call, batches, per_epoch):
    n, size, epochs = call["n"], call["batch_size"], call["epochs"]
    cause = miscount(batches, n, size, epochs)
    if batches and len(batches) == 2 * epochs * per_epoch and batches[::2] == batches[1::2]:
        cause = "grad_called_twice"
    elif len(batches) == epochs > 1:
        cause = "one_update_an_epoch"
    elif len(batches) == per_epoch > 1 and epochs > 1:
        cause = "one_epoch_only"
    expect(
        call.count("grad") == epochs * per_epoch,
        f"The number of calls to grad is {call.count('grad')}, where {epochs * per_epoch} was "
        f"expected: {per_epoch} in each epoch.",
        cause=cause,
    )
    partitions = []
    for epoch in range(epochs):
        own = batches[epoch * per_epoch :][:per_epoch]
        expect_partition(own, n, size, f" of epoch {epoch}")
        partitions.append(groups(own))
    if has_many_partitions(n, size):
        for epoch, partition in enumerate(partitions):
            first = partitions.index(partition)
            expect(
                first == epoch,
                f"Epochs {first} and {epoch} use the same batches, such as "
                f"{show(sorted(batches[first * per_epoch]))}.",
                cause="shuffled_once" if len(set(partitions)) == 1 else None,
            )


def same(a, b):
    return a.shape == b.shape and np.allclose(a, b, rtol=1e-6, atol=1e-9)


def path_mistake(call, batches, per_epoch):
    """The mistake that explains every row of a wrong path, if one does."""
    if len(batches) < 3:
        return None
    path, w0 = as_array(call.value), call["w0"]
    points = np.array([np.ravel(w) for w, _ in call.calls("grad")])
    if path.shape == w0.shape:
        return "last_point_only"
    if same(path[:-1], points[1:]):
        return "start_missing"
    if same(path, points):
        return "last_row_missing"
    if per_epoch > 1 and same(path[:-1], points[::per_epoch]):
        return "one_row_an_epoch"
    if path.shape != (len(points) + 1, len(w0)):
        return None
    if np.all(path[1:] == path[-1]) and np.any(points != w0):
        return "one_array_many_times"
    if np.all(points == w0) and np.any(path != w0):
        return "gradient_at_start"
    slopes = np.array([call["grad"](w, b) for w, b in zip(points, batches, strict=True)])
    rate, t = call["schedule"], np.arange(len(batches))
    wrong_rates = [
        ("t_restarts", rate(t % per_epoch)),
        ("t_counts_epochs", rate(t // per_epoch)),
        ("t_from_one", rate(t + 1)),
        ("rate_never_changes", rate(0 * t)),
        ("gradient_divided", rate(t) / [len(batch) for batch in batches]),
        ("gradient_divided", rate(t) / call["batch_size"]),
        ("gradient_divided", rate(t) / call["n"]),
        ("uphill", -rate(t)),
    ]
    moves = path[:-1] - path[1:]
    fitting = {cause for cause, rates in wrong_rates if same(moves, rates[:, None] * slopes)}
    return fitting.pop() if len(fitting) == 1 else None


### BEGIN PART harder
def tilted_slope(spectrum, mirror, minimiser, w):
    """The gradient of a quadratic whose axes are the usual ones, seen in a mirror."""

    def reflect(u):
        return u - 2 * mirror * (mirror @ u) / (mirror @ mirror)

    return np.reshape(reflect(spectrum * reflect(np.ravel(w) - minimiser)), np.shape(w))


def judge_acceleration(call, minimiser):
    w, steps = as_array(call.value, minimiser.shape), call["steps"]
    root = np.sqrt(call["high"] / call["low"])
    allowed = (1 + 2 * steps) * ((root - 1) / (root + 1)) ** steps
    share = np.linalg.norm(w - minimiser) / np.linalg.norm(call["w0"] - minimiser)
    expect(
        share <= allowed,
        f"Your distance from the minimiser is {share:.3g} of that of w0. The limit is "
        f"{allowed:.3g}.",
    )
    calls = call.count("grad")
    expect(calls <= steps, f"You called grad {calls} times, and the budget is {steps}.")


def lasso_objective(w, X, y, penalty):
    return float(np.sum((X @ w - y) ** 2) + penalty * np.abs(w).sum())


def judge_lasso(call, least):
    X = call["X"]
    value = lasso_objective(as_array(call.value, X.shape[1:]), X, call["y"], call["penalty"])
    expect(
        value <= least * (1 + 1e-6),
        f"Your w has the objective {value:.9g}, and the least is {least:.9g}. If it is close, "
        "your solver may have stopped too soon.",
    )


### END PART
