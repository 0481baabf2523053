"""Experiments that run your support vector machine and draw what it does."""

import csv
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

_DATA = Path(__file__).parent / "data"
_BLUE, _ORANGE = "#0072b2", "#d55e00"


def three_points(work):
    """Three points, solved by hand and by machine"""
    X = np.array([[3.0, 3.0], [4.0, 3.0], [1.0, 1.0]])
    y = np.array([1.0, 1.0, -1.0])
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.4), layout="constrained")
    for C, color in [(np.inf, "black"), (0.1, _ORANGE)]:
        alpha, w, b = _train(work, X, y, C)
        print(f"C = {C}: alpha = {alpha.round(3)}, w = {w.round(3)}, b = {b:.3f}")
        trials = np.linspace(-3, 1, 161)
        K = np.inner(X, X)
        violations = [_number(work.kkt_violation(alpha, trial, K, y, C)) for trial in trials]
        right.plot(trials, violations, color=color, label=f"C = {C}")
        if np.isinf(C):
            _scatter(left, X, y, ("+1", "−1"))
            _street(left, w, b, X[alpha > 0])
    left.set(xlim=(0, 5), ylim=(0, 5), aspect="equal", xlabel="$x_1$", ylabel="$x_2$")
    left.set_title("The hard margin")
    right.set(xlabel="b", ylabel="KKT violation", ylim=(-0.01, 0.3))
    right.set_title("Which intercepts are optimal?")
    left.legend()
    right.legend()
    return figure


def perceptron_against_svm(work):
    """Many lines separate; one is widest"""
    names = ("Gentoo", "Adelie")
    X, y = _penguins(names)
    rng = np.random.default_rng(0)
    figure, axes = plt.subplots(figsize=(7, 5.5), layout="constrained")
    _scatter(axes, X, y, names)
    margins = []
    for run in range(8):
        order = rng.permutation(len(y))
        w, b = work.perceptron(X[order], y[order], 20)
        w, b = _vector(w), _number(b)
        margins.append(_number(work.geometric_margin(w, b, X, y)))
        _line(axes, w, b, color="0.65", linewidth=1, label=None if run else "perceptrons")
    alpha, w, b = _train(work, X, y, np.inf)
    _street(axes, w, b, X[alpha > 0])
    print("Geometric margins of the perceptrons:", np.sort(margins).round(4))
    print(f"Geometric margin of the SVM:  {_number(work.geometric_margin(w, b, X, y)):.3f}")
    print(f"Functional margin of the SVM: {_number(work.functional_margin(w, b, X, y)):.3f}")
    print(f"Sum of the multipliers:       {alpha.sum():.3f}")
    ### BEGIN PART harder
    print(f"Largest |x|^2 + 1:            {np.max(np.sum(X**2, axis=1)) + 1:.3f}")
    print(f"The SVM's |w|^2 + b^2:        {np.sum(w**2) + b**2:.3f}")
    ### END PART
    _penguin_axes(axes, "Eight orders of the same 60 birds")
    figure.legend(loc="outside lower center", ncols=5, fontsize="small", frameon=False)
    return figure


def margins_as_c_varies(work):
    """Margins and support vectors as C varies"""
    names = ("Chinstrap", "Adelie")
    X, y = _penguins(names)
    figure, panels = plt.subplots(2, 2, figsize=(8.2, 9.2), layout="constrained")
    print("     C   free   at C   errors    primal      dual")
    for axes, C in zip(panels.flat, [0.02, 0.2, 2, 20], strict=True):
        alpha, w, b = _train(work, X, y, C)
        at_c, support = np.sum(alpha == C), np.sum(alpha > 0)
        errors = np.sum(_vector(work.predict(w, b, X)) != y)
        primal = _number(work.primal_objective(w, b, X, y, C))
        dual = _number(work.dual_objective(alpha, np.inner(X, X), y))
        print(f"{C:6} {support - at_c:6} {at_c:6} {errors:8} {primal:9.3f} {dual:9.3f}")
        _scatter(axes, X, y, names)
        _street(axes, w, b, X[alpha > 0])
        _penguin_axes(axes, f"C = {C}: {support} support vectors")
    entries = panels[0, 0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside lower center", ncols=4, frameon=False)
    return figure


def diagnosis(work):
    """A diagnosis from 60 examples"""
    table = np.loadtxt(_DATA / "breast_cancer.csv", delimiter=",", skiprows=1)
    table = np.random.default_rng(0).permutation(table)
    X, y = table[:, 1:], table[:, 0]
    X = (X - X[:60].mean(axis=0)) / X[:60].std(axis=0)
    costs = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10]
    training, held_out, missed = [], [], []
    for C in costs:
        _, w, b = _train(work, X[:60], y[:60], C)
        right = _vector(work.predict(w, b, X)) == y
        training.append(100 * right[:60].mean())
        held_out.append(100 * right[60:].mean())
        missed.append(100 * np.mean(~right[60:][y[60:] > 0]))
    best = np.argmax(held_out)
    print(f"Best held-out accuracy: {held_out[best]:.1f}% at C = {costs[best]} (target: 95%)")

    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    left.semilogx(costs, training, "o-", color=_BLUE, label="60 training samples")
    left.semilogx(costs, held_out, "s-", color=_ORANGE, label=f"{len(y) - 60} held-out samples")
    left.axhline(95, color="0.5", linestyle=":", label="target")
    left.set(xlabel="C", ylabel="accuracy (%)", title="Accuracy")
    left.legend()
    right.semilogx(costs, missed, "s-", color=_ORANGE)
    right.set(xlabel="C", ylabel="called benign (%)", title="Held-out malignant samples missed")
    return figure


def _number(value):
    return float(np.asarray(value).item())


def _vector(values):
    return np.array(values if hasattr(values, "__len__") else list(values), dtype=float).ravel()


def _train(work, X, y, C):
    """Your α, w and b. Entries of α that are nearly at a bound are put on it, for `intercept`."""
    K = np.inner(X, X)
    alpha = _vector(work.solve_dual(K.copy(), y.copy(), C))
    near = 1e-4 * alpha.max()
    alpha[alpha < near] = 0
    alpha[alpha > C - near] = C
    return alpha, _vector(work.primal_weights(alpha, X, y)), _number(work.intercept(alpha, K, y, C))


def _penguins(names):
    """The standardised bills of 30 birds of each of two species. The first is labelled +1."""
    with open(_DATA / "penguins.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))
    rng = np.random.default_rng(0)
    bills = [np.array([row[1:] for row in rows if row[0] == name], dtype=float) for name in names]
    X = np.vstack([rng.permutation(group)[:30] for group in bills])
    return (X - X.mean(axis=0)) / X.std(axis=0), np.repeat([1.0, -1.0], 30)


def _penguin_axes(axes, title):
    axes.set(xlim=(-2.8, 2.8), ylim=(-2.8, 2.8), aspect="equal", title=title)
    axes.set(xlabel="bill length (standardised)", ylabel="bill depth (standardised)")


def _scatter(axes, X, y, names):
    axes.scatter(*X[y > 0].T, s=22, color=_ORANGE, marker="^", label=names[0], zorder=3)
    axes.scatter(*X[y < 0].T, s=22, color=_BLUE, label=names[1], zorder=3)


def _line(axes, w, b, **style):
    """Draw the points whose score is zero. With w = 0 there is no such line."""
    if np.any(w):
        foot = -b * w / np.sum(w**2)
        axes.axline(foot, foot + np.array([-w[1], w[0]]), **style)


def _street(axes, w, b, support):
    _line(axes, w, b, color="black", label="SVM")
    for side in (-1, 1):
        _line(axes, w, b + side, color="black", linestyle="--", linewidth=0.8)
    axes.scatter(*support.T, s=110, facecolors="none", edgecolors="0.2", label="support vectors")


### BEGIN PART harder
def curved_streets(work):
    """Three widths of the RBF kernel"""
    rng = np.random.default_rng(0)

    def moons(n):
        y, angle = np.where(np.arange(n) % 3, 1.0, -1.0), rng.uniform(0, np.pi, n)
        arc = np.column_stack([np.cos(angle) - 0.5, np.sin(angle) - 0.25])
        return y[:, None] * arc + rng.normal(0, 0.15, (n, 2)), y

    (X, y), (X_test, y_test) = moons(60), moons(600)
    grid = np.meshgrid(np.linspace(-2, 2, 40), np.linspace(-1.5, 1.5, 40))
    Z = np.vstack([X, X_test, [[50.0, 50.0]], np.reshape(grid, (2, -1)).T])
    figure, panels = plt.subplots(1, 3, figsize=(12, 3.6), layout="constrained")
    print("  sigma   margin   far away   training   test")
    for axes, sigma in zip(panels, [0.005, 0.5, 10], strict=True):
        distances = _vector(work.rbf_distances(X.copy(), y.copy(), 100.0, sigma, Z.copy()))
        own, test, far, heights = np.split(distances, [60, 660, 661])
        rights = f"{np.mean(own * y > 0):10.1%} {np.mean(test * y_test > 0):6.1%}"
        print(f"{sigma:7} {np.min(own * y):8.3f} {far[0]:10.3f} {rights}")
        axes.contourf(*grid, heights.reshape(40, 40), [-9, 0, 9], colors=["#d9eaf4", "#f9e0cc"])
        _scatter(axes, X, y, ("+1", "−1"))
        axes.set(title=f"σ = {sigma}", aspect="equal")
    return figure


### END PART
