"""Gradient descent, stochastic gradient descent and block coordinate descent.

Points and gradients are (d,) arrays of floats. A path is an array with one iterate a row, the
start first. `rng` is a numpy.random.Generator, and is the only source of randomness. Do not
modify an argument.
"""

# mlgrade kit: 67e7d713

import numpy as np


def gradient_descent(grad, w0, lr, steps):
    """The path of `steps` updates w ← w − lr·grad(w) from w0, of shape (steps + 1, d)."""
    raise NotImplementedError("gradient_descent")


def stable_learning_rate(H):
    """The supremum of the rates at which gradient descent converges on a quadratic with Hessian H.

    H is (d, d), symmetric and positive definite. "Converges" means from every start.
    """
    raise NotImplementedError("stable_learning_rate")


def backtracking_line_search(f, w, g, t0, shrink, c):
    """The first t of t0, t0·shrink, t0·shrink², … with f(w − t·g) ≤ f(w) − c·t·‖g‖².

    f maps a (d,) array to a number, and g is its gradient at w. t0 is positive, and both
    shrink and c lie strictly between 0 and 1.
    """
    raise NotImplementedError("backtracking_line_search")


def decayed_learning_rate(lr0, decay, t):
    """The number lr0 / (1 + decay·t): the rate for update t, counting from 0."""
    raise NotImplementedError("decayed_learning_rate")


def minibatches(n, batch_size, rng):
    """A random partition of 0, …, n − 1 into ⌈n / batch_size⌉ arrays of indices, drawn with rng.

    Every index is in exactly one batch. No batch is empty or larger than batch_size.
    """
    raise NotImplementedError("minibatches")


def stochastic_gradient_descent(grad, w0, n, schedule, batch_size, epochs, rng):
    """The path of the updates w ← w − schedule(t)·grad(w, batch), starting from w0.

    Each epoch draws new minibatches of the n examples, as `minibatches` describes, and makes one
    update for each, with one call to grad an update. `batch` is an array of indices. t counts
    the updates from 0 and carries on across epochs. The path has shape
    (1 + epochs·⌈n / batch_size⌉, d).
    """
    raise NotImplementedError("stochastic_gradient_descent")


def block_coordinate_descent(A, b, x0, blocks, sweeps):
    """The path of block coordinate descent on ½xᵀAx − bᵀx from x0, of shape (sweeps + 1, d).

    A is (d, d), symmetric and positive definite, and b is (d,). `blocks` is a list of arrays of
    indices. A sweep takes the blocks in turn, and minimises exactly over the coordinates in each
    while the others keep their latest values. The path gains one row a sweep.
    """
    raise NotImplementedError("block_coordinate_descent")
