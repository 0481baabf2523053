"""Gradient descent, stochastic gradient descent and block coordinate descent.

Points and gradients are (d,) arrays of floats. A path is an array with one iterate a row, the
start first. `rng` is a numpy.random.Generator, and is the only source of randomness. Do not
modify an argument.
"""

from collections.abc import Callable, Sequence

import numpy as np

from mlref._types import Array, Indices
from mlref._validation import (
    array,
    finite,
    index_arrays,
    integer,
    number,
    ordered,
    positive_definite,
    validated,
)


@validated(w0=array("d"), lr=number(at_least=0), steps=integer())
def gradient_descent(grad: Callable[[Array], Array], w0: Array, lr: float, steps: int) -> Array:
    """The path of `steps` updates w ← w − lr·grad(w) from w0, of shape (steps + 1, d)."""
    path = [w0]
    for _ in range(steps):
        w = path[-1]
        path.append(w - lr * grad(w))
    return np.array(path)


@validated(H=positive_definite("d"))
def stable_learning_rate(H: Array) -> float:
    """The supremum of the rates at which gradient descent converges on a quadratic with Hessian H.

    H is (d, d), symmetric and positive definite. "Converges" means from every start.

    Solution: 2/λmax, since a step multiplies the error along each eigenvector by 1 − lr·λ.
    """
    return float(2 / np.linalg.eigvalsh(H)[-1])


@validated(
    w=array("d"),
    g=array("d"),
    t0=number(above=0),
    shrink=number(above=0, below=1),
    c=number(at_least=0, below=1),
)
def backtracking_line_search(
    f: Callable[[Array], float], w: Array, g: Array, t0: float, shrink: float, c: float
) -> float:
    """The first t of t0, t0·shrink, t0·shrink², … with f(w − t·g) ≤ f(w) − c·t·‖g‖².

    f maps a (d,) array to a number, and g is its gradient at w. t0 is positive, and both
    shrink and c lie strictly between 0 and 1.

    Solution: the test is negated rather than reversed, so that a NaN from f rejects the step.
    """
    start, t = f(w), t0
    while not f(w - t * g) <= start - c * t * (g @ g):
        if not 1e-300 < t * shrink < t:
            raise ValueError("g must be the gradient of f at w: no step against it lowers f")
        t *= shrink
    return t


@validated(lr0=number(at_least=0), decay=number(at_least=0), t=number(at_least=0))
def decayed_learning_rate(lr0: float, decay: float, t: int) -> float:
    """The number lr0 / (1 + decay·t): the rate for update t, counting from 0."""
    return lr0 / (1 + decay * t)


@validated(n=integer(), batch_size=integer(at_least=1))
def minibatches(n: int, batch_size: int, rng: np.random.Generator) -> list[Indices]:
    """A random partition of 0, …, n − 1 into ⌈n / batch_size⌉ arrays of indices, drawn with rng.

    Every index is in exactly one batch. No batch is empty or larger than batch_size.

    Solution: shuffle, then cut.
    """
    order = rng.permutation(n)
    return [order[start : start + batch_size] for start in range(0, n, batch_size)]


@validated(w0=array("d"), n=integer(), batch_size=integer(at_least=1), epochs=integer())
def stochastic_gradient_descent(
    grad: Callable[[Array, Indices], Array],
    w0: Array,
    n: int,
    schedule: Callable[[int], float],
    batch_size: int,
    epochs: int,
    rng: np.random.Generator,
) -> Array:
    """The path of the updates w ← w − schedule(t)·grad(w, batch), starting from w0.

    Each epoch draws new minibatches of the n examples, as `minibatches` describes, and makes one
    update for each, with one call to grad an update. `batch` is an array of indices. t counts
    the updates from 0 and carries on across epochs. The path has shape
    (1 + epochs·⌈n / batch_size⌉, d).
    """
    path = [w0]
    for _ in range(epochs):
        for batch in minibatches(n, batch_size, rng):
            w, t = path[-1], len(path) - 1
            path.append(w - schedule(t) * grad(w, batch))
    return np.array(path)


@validated(
    A=positive_definite("d"),
    b=array("d"),
    x0=array("d"),
    blocks=index_arrays("d"),
    sweeps=integer(),
)
def block_coordinate_descent(
    A: Array, b: Array, x0: Array, blocks: Sequence[Indices], sweeps: int
) -> Array:
    """The path of block coordinate descent on ½xᵀAx − bᵀx from x0, of shape (sweeps + 1, d).

    A is (d, d), symmetric and positive definite, and b is (d,). `blocks` is a list of arrays of
    indices. A sweep takes the blocks in turn, and minimises exactly over the coordinates in each
    while the others keep their latest values. The path gains one row a sweep.

    Solution: the minimum over a block B is where rows B of the gradient Ax − b vanish.
    """
    path = [x0]
    for _ in range(sweeps):
        x = path[-1].copy()
        for B in blocks:
            x[B] -= np.linalg.solve(A[np.ix_(B, B)], A[B] @ x - b[B])
        path.append(x)
    return np.array(path)


# The rest is asked for only in the assignment's harder part.
@validated(
    ordered("low", "high", strictly=True),
    w0=array("d"),
    low=number(above=0),
    high=number(),
    steps=integer(),
)
def accelerated_descent(
    grad: Callable[[Array], Array], w0: Array, low: float, high: float, steps: int
) -> Array:
    """A point, of shape (d,), near the minimiser of a quadratic, from at most `steps` grad calls.

    The Hessian's eigenvalues lie in [low, high], with 0 < low < high. Put κ = high / low and
    ρ = (√κ − 1) / (√κ + 1). Your distance from the minimiser must be at most (1 + 2·steps)·ρ^steps
    times that of w0. Any method will do; try momentum.

    Solution: momentum ρ², at the rate 4 / (√low + √high)², damps both extremes critically.
    """
    lr = 4 / (np.sqrt(low) + np.sqrt(high)) ** 2
    momentum = (1 - np.sqrt(lr * low)) ** 2
    w = previous = w0
    for _ in range(steps):
        w, previous = w - lr * grad(w) + momentum * (w - previous), w
    return w


@validated(X=finite("n", "d"), y=finite("n"), penalty=number(above=0))
def lasso(X: Array, y: Array, penalty: float) -> Array:
    """A w, of shape (d,), that minimises ‖Xw − y‖² + penalty·Σⱼ |wⱼ|, for a positive penalty.

    X is (n, d) and y is (n,), with n ≤ 40 and d ≤ 12. Columns may be zero or nearly equal, and d
    may exceed n. The objective must be within 1e-6 (relative) of the least. Any method will do;
    try coordinate descent.

    Solution: the best wⱼ is the least-squares one moved towards 0, and 0 if it would cross.
    """
    w, residuals, squares = np.zeros(X.shape[1]), y.copy(), np.sum(X**2, axis=0)
    while True:
        moved = 0.0
        for j in np.flatnonzero(squares):
            pull = X[:, j] @ residuals + squares[j] * w[j]
            change = np.sign(pull) * max(abs(pull) - penalty / 2, 0) / squares[j] - w[j]
            w[j] += change
            residuals -= change * X[:, j]
            moved = max(moved, squares[j] * change**2)
        if moved <= 1e-20 * (y @ y):
            return w
