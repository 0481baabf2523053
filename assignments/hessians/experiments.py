"""Experiments that run your Hessian-free methods and draw what they did."""

from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np


def difference_step(work):
    """The error of H·v against the step"""
    rng = np.random.default_rng(0)
    w, v = rng.uniform(-1, 1, 20), rng.standard_normal(20)
    v /= np.linalg.norm(v)
    exact = np.exp(w) * v

    def trial(zoom, precision):
        # Your function picks its own step. Zooming in on w changes how far that step really
        # goes, and leaves the true product as it was.
        steps = []

        def grad(u):
            move = zoom * np.asarray(u)
            steps.append(np.linalg.norm(move))
            return np.exp(w + move).astype(precision).astype(float) / zoom

        product = _vector(work.hessian_vector_product(grad, np.zeros(len(w)), v.copy()))
        return max(steps), np.linalg.norm(product - exact) / np.linalg.norm(exact)

    own_step, own_error = trial(1.0, np.float64)
    print(f"Your step is {own_step:.1e}, and its relative error is {own_error:.1e}.")
    figure, axes = plt.subplots(figsize=(7, 4.4), layout="constrained")
    for precision in (np.float64, np.float32):
        curve = np.array([trial(step / own_step, precision) for step in np.logspace(-15, 0, 46)])
        step, error = curve[np.argmin(curve[:, 1])]
        print(f"{precision.__name__}: the least error is {error:.0e}, at a step of {step:.0e}")
        axes.loglog(*curve.T, ".-", label=f"gradient in {precision.__name__}")
    axes.plot(own_step, own_error, "k*", markersize=12, label="your own step")
    axes.axhline(1e-3, color="black", linestyle="--", linewidth=1, label="required accuracy")
    axes.set(xlabel="step ε, for a unit vector v", ylabel="relative error of H·v")
    axes.legend(loc="lower left")
    return figure


def condition_numbers(work):
    """Gradient descent against conjugate gradient"""
    d, tol = 80, 1e-3
    v = np.random.default_rng(0).standard_normal(d)

    def descent(eigenvalues, steps):
        lr = 2 / (eigenvalues.min() + eigenvalues.max())
        return work.inverse_hvp_gradient_descent(lambda u: eigenvalues * u, v.copy(), lr, steps)

    def conjugate(eigenvalues, steps):
        return work.conjugate_gradient(lambda u: eigenvalues * u, v.copy(), steps, 1e-12)

    def residual(solve, eigenvalues, steps):
        x = _vector(solve(eigenvalues, steps))
        return np.linalg.norm(eigenvalues * x - v) / np.linalg.norm(v)

    # Where the eigenvalues lie, from 0 (the smallest) to 1 (the largest).
    spread, three = np.sin(np.linspace(0, np.pi / 2, d)) ** 2, np.resize([0, 0.3, 1], d)
    kappas = [3, 10, 30, 100, 300]
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    for label, solve, places in [
        ("gradient descent", descent, spread),
        ("conjugate gradient", conjugate, spread),
        ("the same, on three eigenvalues", conjugate, three),
    ]:
        errors = {kappa: partial(residual, solve, 1 + (kappa - 1) * places) for kappa in kappas}
        left.semilogy([max(errors[100](steps), 1e-6) for steps in range(41)], label=label)
        counts = [_steps_needed(error, tol) for error in errors.values()]
        right.loglog(kappas, counts, "o-", label=label)
        print(f"{label}: about {counts[2]} steps at κ = 30, and {counts[4]} at κ = 300")
    left.set(title="κ = 100", xlabel="step", ylabel="relative residual", ylim=(1e-4, 10))
    right.set(title=f"Steps to a relative residual of {tol}", xlabel="condition number κ")
    right.legend()
    return figure


def newton_steps(work):
    """Newton's method, near the minimum and further out"""
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    grid = np.linspace(-2, 2, 200)
    left.plot(grid, np.hypot(1, grid), color="0.7")
    for start in (0.8, 0.95, 1.05):
        path = work.newton_cg(
            lambda w: w / np.hypot(1, w), lambda w, u: u / np.hypot(1, w) ** 3, np.array([start]), 4
        )
        path = _vector(list(path))
        print(f"From {start}:", ", ".join(f"{w:.3g}" for w in path[1:]))
        left.plot(path, np.hypot(1, path), "o-", linewidth=1, markersize=4)
        right.semilogy(np.abs(path), "o-", label=f"from {start}")
    left.set(xlim=(-2, 2), ylim=(0.95, 2.25), xlabel="w", ylabel=r"$\sqrt{1 + w^2}$")
    right.set(xlabel="step", ylabel="distance to the minimum", xticks=range(5))
    right.legend()
    return figure


def influence(work):
    """The influence of a training point"""
    train, held_out = _tumours()
    ridge = 5.0
    w = _fit(work, train, ridge)
    hvp = partial(_hvp_at, train, ridge, w)
    top = _vector(work.largest_eigenvalue(hvp, len(w), 100, np.random.default_rng(0))).item()
    print(f"The eigenvalues of H lie between {ridge:g} and {top:.0f}.")
    predicted = _removal_effects(work, train, held_out, ridge, w)

    chosen = np.argsort(-np.abs(predicted))[:25]
    refits = [_fit(work, np.delete(train, i, axis=0), ridge, start=w, steps=4) for i in chosen]
    actual = np.array([_loss(held_out, refit) - _loss(held_out, w) for refit in refits])
    print(f"Correlation with refitting: {np.corrcoef(predicted[chosen], actual)[0, 1]:.3f}")

    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    left.plot(train @ w, predicted, ".", color="0.6")
    left.plot(train[chosen] @ w, predicted[chosen], "o", markersize=5, label="refitted without it")
    left.set(xlabel="margin of the training point", ylabel="predicted change in held-out loss")
    left.set_title("Removing one training point")
    left.legend()
    right.axline((0, 0), slope=1, color="black", linewidth=0.8)
    right.plot(predicted[chosen], actual, "o", markersize=5)
    right.set(title="Prediction against refitting", xlabel="predicted change", ylabel="real change")
    return figure


def wrong_labels(work, ridge=1.0):
    """Finding wrong labels"""
    train, held_out = _tumours()
    flipped = np.zeros(len(train), dtype=bool)
    flipped[np.random.default_rng(1).permutation(len(train))[:30]] = True
    train[flipped] *= -1
    w = _fit(work, train, ridge)
    effects = _removal_effects(work, train, held_out, ridge, w)
    found = np.cumsum(flipped[np.argsort(effects)])
    print(f"With ridge = {ridge:g}, the first 40 suspects hold {found[39]} of the 30 flips.")
    print(f"Target of 27: {'reached' if found[39] >= 27 else 'not reached yet'}.")

    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    left.plot(train[~flipped] @ w, effects[~flipped], ".", color="0.6", label="original label")
    left.plot(train[flipped] @ w, effects[flipped], "x", color="C3", label="flipped label")
    left.set(xlabel="margin of the training point", ylabel="predicted change in held-out loss")
    left.legend()
    right.plot(np.arange(1, len(found) + 1), found, label="most harmful first")
    by_margin = np.cumsum(flipped[np.argsort(train @ w)])
    right.plot(np.arange(1, len(found) + 1), by_margin, label="lowest margin first")
    right.plot([0, len(found)], [0, 30], ":", color="0.4", label="random order, on average")
    right.plot(40, 27, "k*", markersize=12, label="target")
    right.set(xlabel="labels inspected", ylabel="flips found")
    right.legend(loc="lower right")
    return figure


def _vector(value):
    return np.asarray(value, dtype=float).ravel()


def _steps_needed(error, tol):
    """About the fewest steps with error(steps) ≤ tol. A solver that never gets there gives 2048."""
    high = 1
    while high < 2048 and not error(high) <= tol:
        high *= 2
    low = high // 2
    while high - low > max(1, high // 16):
        middle = (low + high) // 2
        low, high = (low, middle) if error(middle) <= tol else (middle, high)
    return high


def _tumours():
    """Training and held-out rows yᵢxᵢ, so that `rows @ w` gives the margins."""
    file = Path(__file__).parent / "data" / "breast_cancer.csv"
    table = np.random.default_rng(0).permutation(np.loadtxt(file, delimiter=",", skiprows=1))
    X, y = table[:, :-1], table[:, -1:]
    X = (X - X[:300].mean(axis=0)) / X[:300].std(axis=0)
    rows = y * np.column_stack([np.ones(len(X)), X])
    return rows[:300], rows[300:]


def _loss(rows, w):
    margins = rows @ w
    return np.sum(np.hypot(1, margins) - margins)


def _gradients(rows, w):
    """The gradient of each example's loss, one a row."""
    margins = rows @ w
    return (margins / np.hypot(1, margins) - 1)[:, None] * rows


def _hvp_at(rows, ridge, w, u):
    u = _vector(u)
    return (rows @ u / np.hypot(1, rows @ w) ** 3) @ rows + ridge * u


def _fit(work, rows, ridge, start=None, steps=10):
    def grad(w):
        return _gradients(rows, _vector(w)).sum(axis=0) + ridge * _vector(w)

    start = np.zeros(rows.shape[1]) if start is None else start.copy()
    return _vector(list(work.newton_cg(grad, partial(_hvp_at, rows, ridge), start, steps))[-1])


def _removal_effects(work, train, held_out, ridge, w):
    """For each training row, the predicted change in the held-out loss if it were left out."""
    hvp, target = partial(_hvp_at, train, ridge, w), _gradients(held_out, w).sum(axis=0)
    return _gradients(train, w) @ _vector(work.conjugate_gradient(hvp, target, 500, 1e-8))


### BEGIN PART harder
def saddle_or_minimum(work):
    """Where two Newton methods end"""

    def f(w):
        return (w[0] ** 2 - 1) ** 2 / 4 + w[1] ** 2 / 2

    def grad(w):
        return np.array([w[0] ** 3 - w[0], w[1]])

    def curvatures(w):
        return np.array([3 * w[0] ** 2 - 1, 1.0])

    def hvp_at(w, u):
        return curvatures(_vector(w)) * _vector(u)

    figure, axes = plt.subplots(figsize=(7, 4.4), layout="constrained")
    grid = np.meshgrid(np.linspace(-1.6, 1.6, 100), np.linspace(-0.7, 1.2, 100))
    axes.contour(*grid, f(grid), levels=15, colors="0.8")
    for start in np.array([[0.3, 1.0], [-0.8, 1.0]]):
        plain = start
        for _ in range(10):
            plain = plain - grad(plain) / curvatures(plain)
        safe = _vector(work.safe_newton(f, grad, hvp_at, start.copy()))
        for name, end, style in [("full steps", plain, "o--C3"), ("safe_newton", safe, ".-C0")]:
            least = work.smallest_eigenvalue(partial(hvp_at, end), 2, np.random.default_rng(0))
            print(f"{name}, from {start}: {end.round(3)}, where λmin = {_vector(least)[0]:.2f}")
            axes.plot(*np.transpose([start, end]), style, label=name if start[0] > 0 else None)
    axes.set(xlabel="$w_1$", ylabel="$w_2$", title="Starts, joined to where they end")
    axes.legend()
    return figure


### END PART
