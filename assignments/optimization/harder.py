"""The harder part's questions, with wrong and right solutions (model-written) for each."""

from functools import partial

import numpy as np

from mlgrade import question
from mlref import optimization

import public
from checks import signed


def quadratics(rng):
    """d is above the budget or near it, and both ends of the spectrum are taken."""
    for low, condition, steps in [(0.5, 25, 30), (3, 100, 60), (0.02, 9, 15), (0.1, 1600, 250)]:
        low = round(low * rng.uniform(0.8, 1.2), 3)
        spectrum = low + low * (condition - 1) * np.sin(np.linspace(0, np.pi / 2, 260)) ** 2
        grad = partial(public.tilted_slope, spectrum, *signed(rng, 0.5, 2, (2, 260)))
        yield grad, signed(rng, 1, 3, 260), low, low * condition, steps


def minimiser(grad, w0, low, high, steps):
    at_zero = grad(0 * w0)
    return np.linalg.solve([grad(axis) - at_zero for axis in np.eye(len(w0))], -at_zero)


accelerated = question(
    optimization.accelerated_descent,
    points=14,
    inputs=quadratics,
    judge=public.judge_acceleration,
    expected=minimiser,
    seconds=8,
)


def with_momentum(grad, w0, lr, momentum, steps):
    w, velocity = w0.copy(), 0
    for _ in range(steps):
        velocity = momentum * velocity - lr * grad(w)
        w += velocity
    return w


def ratio(low, high):
    return (high**0.5 - low**0.5) / (high**0.5 + low**0.5)


@accelerated.mistake("This is plain gradient descent. No fixed rate is fast enough by itself.")
def no_momentum(grad, w0, low, high, steps):
    return with_momentum(grad, w0, 2 / (low + high), 0, steps)


@accelerated.mistake(
    "Your momentum is ρ. It is the product of the two roots of the recurrence, and not their size."
)
def momentum_not_squared(grad, w0, low, high, steps):
    return with_momentum(grad, w0, 4 / (low**0.5 + high**0.5) ** 2, ratio(low, high), steps)


@accelerated.mistake("You kept the best rate of plain descent. With momentum it is another.")
def rate_of_plain_descent(grad, w0, low, high, steps):
    return with_momentum(grad, w0, 2 / (low + high), ratio(low, high) ** 2, steps)


@accelerated.variant
def velocity(grad, w0, low, high, steps):
    rho = ratio(low, high)
    return list(with_momentum(grad, w0, (1 + rho) ** 2 / high, rho**2, steps))


@accelerated.variant
def chebyshev(grad, w0, low, high, steps):
    w, step, weight = w0, 0, 2
    for t in range(steps):
        weight = 1 / (1 - ((high - low) / (high + low)) ** 2 * weight / 4) if t else 2
        share = weight if t else 1
        step = (share - 1) * step - share * 2 / (low + high) * grad(w)
        w = w + step
    return w


def sparse_fit(rng, n, d):
    """Columns of unequal length, and a penalty that keeps some weights and clears others."""
    while True:
        X = (rng.normal(0.2, 1, (n, d)) * rng.uniform(0.6, 2, d)).round(2)
        y = (X[:, :3] @ signed(rng, 0.7, 2, 3) + rng.normal(0, 0.5, n)).round(2)
        penalty = round(0.25 * np.abs(X.T @ y).max(), 1)
        w = optimization.lasso(X, y, penalty)
        if w.min() < 0 < w.max() and not w.all():
            return X, y, penalty


def sparse_fits(rng):
    for n, d in [(11, 4), (23, 7), (6, 6), (7, 12)]:
        yield sparse_fit(rng, n, d)


def awkward_columns(rng):
    """A column of zeros; then two so alike that coordinate descent takes hundreds of sweeps."""
    X, y, penalty = sparse_fit(rng, 13, 5)
    yield np.insert(X, 2, 0, axis=1), y, penalty
    a, b, c, noise = np.linalg.qr(rng.normal(size=(40, 4)))[0].T
    X = 5 * np.column_stack([a + 0.07 * b, a - 0.07 * b, c + 0.3 * a])
    yield X, X @ (rng.uniform(0.9, 1.1, 3) * [9, -8, 1]) + noise, 0.05


lasso = question(
    optimization.lasso,
    points=16,
    inputs=sparse_fits,
    judge=public.judge_lasso,
    seconds=12,
    expected=lambda *problem: public.lasso_objective(optimization.lasso(*problem), *problem),
)
lasso.cases("Copes with a zero column and with slow progress", awkward_columns, points=5)


@lasso.mistake("Your w is the best for twice the penalty. The squared error here has no ½.")
def penalty_doubled(X, y, penalty):
    return optimization.lasso(X, y, 2 * penalty)


@lasso.mistake("Your w is the best for a mean of the squared errors. Here they are summed.")
def errors_averaged(X, y, penalty):
    return optimization.lasso(X, y, len(y) * penalty)


def proximal(X, y, penalty, steps):
    rate = 1 / (2 * np.linalg.norm(X, 2) ** 2)
    w = ahead = np.zeros(X.shape[1])
    for k in range(steps):
        u = ahead - 2 * rate * X.T @ (X @ ahead - y)
        new = u - np.clip(u, -rate * penalty, rate * penalty)
        w, ahead = new, new + k / (k + 3) * (new - w)
    return w


@lasso.variant
def proximal_gradient(X, y, penalty):
    return proximal(X, y, penalty, 1500)


@lasso.variant
def until_the_objective_settles(X, y, penalty):
    w, before = np.zeros(X.shape[1]), np.inf
    while before - (now := public.lasso_objective(w, X, y, penalty)) > 1e-10:
        before = now
        for j, x in enumerate(X.T):
            w[j] = 0
            pull = 2 * x @ (y - X @ w)
            if abs(pull) > penalty:
                w[j] = (pull - np.copysign(penalty, pull)) / (2 * x @ x)
    return w.tolist()
