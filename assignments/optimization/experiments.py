"""Experiments that run your optimisers and draw what they did."""

from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np


def learning_rates(work):
    """Learning rates, up to divergence"""
    curvatures, start = np.array([1.0, 10.0]), np.array([4.0, 1.0])
    limit = _number(work.stable_learning_rate(np.diag(curvatures)))
    print(f"Your stable_learning_rate puts the limit at {limit:.4g}.")

    figure, panels = plt.subplot_mosaic("abe;cde", figsize=(10, 4.4), layout="constrained")
    x, y = np.meshgrid(np.linspace(-1, 4.5, 100), np.linspace(-2.2, 2.2, 100))
    for k, lr in enumerate([0.02, 0.1, 2 / 11, 0.21]):
        path = _path(work.gradient_descent(lambda w: curvatures * w, start.copy(), lr, 40), 2)
        distances = np.linalg.norm(path, axis=1)
        print(f"lr = {lr:.3f}: step 40 scales the distance by {distances[-1] / distances[-2]:.3f}")
        axes = panels["abcd"[k]]
        _draw_path(axes, x, y, np.hypot(x, np.sqrt(10) * y), path[:21], f"C{k}")
        axes.set(title=f"lr = {lr:.3g}", xlabel="$w_1$", ylabel="$w_2$")
        panels["e"].semilogy(distances, color=f"C{k}", label=f"lr = {lr:.3g}")
    panels["e"].set(xlabel="step", ylabel="distance to the minimum")
    panels["e"].legend()
    return figure


def line_search(work):
    """A line search in a curved valley"""

    def f(w):
        return (1 - w[0]) ** 2 + 10 * (w[1] - w[0] ** 2) ** 2

    def grad(w):
        height = w[1] - w[0] ** 2
        return np.array([2 * (w[0] - 1) - 40 * w[0] * height, 20 * height])

    path, rates = [np.array([-1.2, 1.6])], []
    for _ in range(300):
        w = path[-1]
        rates.append(_number(work.backtracking_line_search(f, w.copy(), grad(w), 1.0, 0.5, 0.1)))
        path.append(_path(work.gradient_descent(grad, w.copy(), rates[-1], 1), 2)[-1])
    fixed = _path(work.gradient_descent(grad, path[0].copy(), rates[0], len(rates)), 2)
    limit = _number(work.stable_learning_rate(np.array([[82.0, -40.0], [-40.0, 20.0]])))
    print(f"Accepted rates run from {min(rates):.4f} to {max(rates):.4f}.")
    print(f"The stable limit at the minimum is {limit:.4f}.")

    figure, (left, middle, right) = plt.subplots(1, 3, figsize=(11, 3.6), layout="constrained")
    x, y = np.meshgrid(np.linspace(-1.7, 1.5, 150), np.linspace(-1, 1.8, 150))
    _draw_path(left, x, y, np.log1p(f([x, y])), np.array(path), "C0")
    left.plot(1, 1, "k*", markersize=10)
    left.set(title="Path with backtracking", xlabel="$w_1$", ylabel="$w_2$")
    middle.semilogy([f(w) for w in path], label="backtracking")
    middle.semilogy([f(w) for w in fixed], label="its first rate, kept fixed")
    middle.set(title="Loss", xlabel="step")
    middle.legend()
    right.semilogy(rates, ".", markersize=4)
    right.axhline(limit, color="black", linestyle="--", label="stable limit at the minimum")
    right.set(title="Accepted rate", xlabel="step")
    right.legend()
    return figure


def noise_floor(work):
    """Batch size and the noise floor"""
    n, d, lr, updates = 512, 10, 0.2, 512
    points = np.random.default_rng(0).standard_normal((n, d))
    points = (points - points.mean(axis=0)) / points.std(axis=0)

    def grad(w, batch):
        return w - points[np.asarray(batch, dtype=int)].mean(axis=0)

    def errors(size, schedule):
        epochs, rng = updates * size // n, np.random.default_rng(1)
        path = work.stochastic_gradient_descent(
            grad, np.full(d, 3.0), n, schedule, size, epochs, rng
        )
        return np.mean(_path(path, d) ** 2, axis=1)

    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    sizes, floors = np.array([1, 4, 16, 64, 128, 256]), []
    for size in sizes.tolist():
        curve = errors(size, lambda t: lr)
        floors.append(curve[100:].mean())
        print(f"B = {size:3}: the floor is {floors[-1]:.2g}")
        if size in (1, 16, 256):
            left.semilogy(curve, linewidth=1, label=f"B = {size}")
    decaying = errors(1, lambda t: _number(work.decayed_learning_rate(lr, 0.1, t)))
    left.semilogy(decaying, color="black", linewidth=1, label="B = 1, decaying rate")
    left.set(xlabel="update", ylabel="mean squared error of a coordinate")
    left.legend(ncols=2)
    right.loglog(sizes, floors, "o-", label="your SGD")
    right.loglog(sizes, lr / (2 - lr) / sizes, "k--", label="theory for independent draws")
    right.set(xlabel=f"batch size B (n = {n})", ylabel="noise floor")
    right.set_xticks(sizes, labels=sizes)
    right.legend()
    return figure


def coordinate_paths(work):
    """Coordinate descent on correlated coordinates"""
    figure, panels = plt.subplots(1, 3, figsize=(11, 3.7), layout="constrained")
    x, y = np.meshgrid(np.linspace(-2.5, 2.5, 100), np.linspace(-2.5, 2.5, 100))

    def descend(rho, blocks):
        A, start = np.array([[1, rho], [rho, 1]]), np.array([1.5, 2.0])
        blocks = [np.array(block) for block in blocks]
        return _path(work.block_coordinate_descent(A, np.zeros(2), start, blocks, 15), 2)

    for k, rho in enumerate([0.5, 0.95]):
        path = descend(rho, [[0], [1]])
        # A row of the path is a whole sweep, so the corner half-way through it is put back.
        corners = np.column_stack([np.repeat(path[:, 0], 2)[1:], np.repeat(path[:, 1], 2)[:-1]])
        _draw_path(panels[k], x, y, np.sqrt(x**2 + 2 * rho * x * y + y**2), corners, f"C{k}")
        panels[k].plot(*descend(rho, [[0, 1]])[:2].T, "k:", label="one block of both")
        panels[k].set(title=f"ρ = {rho}", xlabel="$x_1$", ylabel="$x_2$")
        distances = np.linalg.norm(path, axis=1)
        print(f"ρ = {rho}: sweep 3 scales the distance by {distances[3] / distances[2]:.4f}")
        panels[2].semilogy(distances, ".-", label=f"ρ = {rho}")
    panels[0].legend(loc="lower right")
    panels[2].set(xlabel="sweep", ylabel="distance to the minimum", xticks=range(0, 16, 3))
    panels[2].legend()
    return figure


def penguin_mass(work, lr0=0.3, decay=0.0, batch_size=16):
    """Weighing penguins in five epochs"""
    table = np.loadtxt(Path(__file__).parent / "data" / "penguins.csv", delimiter=",", skiprows=1)
    sizes, kilograms = table[:, :3], table[:, 3] / 1000
    X = np.column_stack([np.ones(len(table)), (sizes - sizes.mean(axis=0)) / sizes.std(axis=0)])
    n, d = X.shape

    def loss(w):
        return np.mean(np.hypot(1, X @ w - kilograms) - 1)

    def grad(w, batch):
        rows = np.asarray(batch, dtype=int)
        residuals = X[rows] @ w - kilograms[rows]
        return (residuals / np.hypot(1, residuals)) @ X[rows] / len(rows)

    best = _path(work.gradient_descent(partial(grad, batch=np.arange(n)), np.zeros(d), 0.5, 500), d)

    def schedule(t):
        return _number(work.decayed_learning_rate(lr0, decay, t))

    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    finals = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        path = work.stochastic_gradient_descent(grad, np.zeros(d), n, schedule, batch_size, 5, rng)
        path = _path(path, d)
        excess = np.array([loss(w) for w in path]) / loss(best[-1]) - 1
        left.semilogy(np.linspace(0, 5, len(path)), 100 * excess, color="C0", linewidth=0.8)
        finals.append(100 * excess[-1])
    verdict = "reached" if np.max(finals) <= 1 else "not reached yet"
    print(f"The worst of five runs ends {np.max(finals):.2f}% above the least loss.")
    print(f"Target of 1%: {verdict}.")
    left.axhline(1, color="black", linestyle="--", label="target")
    left.set(xlabel="epoch", ylabel="loss above the least possible (%)")
    left.set_title(f"lr0 = {lr0}, decay = {decay}, batch_size = {batch_size}")
    left.legend()
    right.plot(kilograms, X @ best[-1], ".", color="0.7", label="best weights")
    right.plot(kilograms, X @ path[-1], ".", markersize=4, label="your last run")
    right.axline((4, 4), slope=1, color="black", linewidth=0.8)
    right.set(xlabel="measured mass (kg)", ylabel="predicted mass (kg)")
    right.legend()
    return figure


def _number(value):
    return np.asarray(value, dtype=float).item()


def _path(rows, d):
    return np.asarray(list(rows), dtype=float).reshape(-1, d)


def _draw_path(axes, x, y, heights, path, color):
    axes.contour(x, y, heights, levels=10, colors="0.8", linewidths=0.8)
    axes.plot(*path.T, ".-", color=color, linewidth=1, markersize=4)
    axes.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))


### BEGIN PART harder
def momentum_and_sparsity(work):
    """Momentum in a narrow valley, and the lasso on penguins"""
    curvatures, start = np.array([1.0, 100.0]), np.ones(2)

    def grad(w):
        return curvatures * w

    plain = _path(work.gradient_descent(grad, start.copy(), 2 / 101, 100), 2)
    fast = _path(
        [work.accelerated_descent(grad, start.copy(), 1.0, 100.0, t) for t in range(101)], 2
    )
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    for name, path in [("gradient descent at its best rate", plain), ("your method", fast)]:
        shares = np.linalg.norm(path, axis=1) / np.linalg.norm(start)
        print(f"{name}: at most {shares.max():.2f} of the first distance, at last {shares[-1]:.1e}")
        left.semilogy(shares, label=name)
    left.set(xlabel="calls to grad", ylabel="share of the first distance", title="κ = 100")
    left.legend()

    table = np.loadtxt(Path(__file__).parent / "data" / "penguins.csv", delimiter=",", skiprows=1)
    table = (table[::9] - table[::9].mean(axis=0)) / table[::9].std(axis=0)
    penalties = np.geomspace(0.1, 100, 40)
    weights = _path([work.lasso(table[:, :3], table[:, 3], p) for p in penalties], 3)
    right.semilogx(penalties, weights, label=["bill length", "bill depth", "flipper length"])
    right.set(xlabel="penalty", ylabel="weight", title=f"The mass of {len(table)} penguins")
    right.legend()
    return figure


### END PART
