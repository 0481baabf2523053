"""Experiments that run your kernels and draw what they do."""

import csv
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

_DATA = Path(__file__).parent / "data"
_BLUE, _ORANGE, _GREEN = "#0072b2", "#d55e00", "#009e73"


def two_routes(work):
    """Two routes to the same number"""
    x, z = np.array([[1.0, 2.0]]), np.array([[3.0, -1.0]])
    for name, point in [("x", x), ("z", z)]:
        print(f"phi({name}) =", _vector(work.polynomial_features(point, 2, 1.0)).round(3))
    print("k(x, z) =", _vector(work.polynomial_kernel(x, z, 2, 1.0))[0])

    X = np.random.default_rng(0).uniform(-1, 1, (12, 3))
    features = np.asarray(work.polynomial_features(X, 3, 0.5), dtype=float)
    long_way = _vector(work.linear_kernel(features, features))
    short_way = _vector(work.polynomial_kernel(X, X, 3, 0.5))
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
    left.axline((0, 0), slope=1, color="0.7", zorder=0)
    left.scatter(short_way, long_way, s=16, color=_BLUE)
    left.set(xlabel="kernel value", ylabel=f"inner product of {features.shape[1]} features")
    left.set_title("d = 3, degree 3")
    degrees = range(1, 7)
    for d, color in [(6, _ORANGE), (4, _GREEN), (2, _BLUE)]:
        counts = [float(np.asarray(work.feature_count(d, p)).item()) for p in degrees]
        right.plot(degrees, counts, "o-", color=color, label=f"d = {d}")
    right.set(xlabel="degree", ylabel="features", title="What the kernel saves")
    right.legend()
    return figure


def impostors(work):
    """How large a sample exposes an impostor?"""
    candidates = [
        (r"$x \cdot z$", lambda x, z: _vector(work.linear_kernel(_row(x), _row(z)))[0], "black"),
        (r"$\tanh(x \cdot z + 1)$", lambda x, z: np.tanh(x[0] * z[0] + x[1] * z[1] + 1), _GREEN),
        (r"1 if $\|x - z\| < 1$, else 0", lambda x, z: float(np.hypot(*(x - z)) < 1), _ORANGE),
    ]
    sizes = [1, 2, 3, 4, 5, 6, 8, 10, 12]
    rng = np.random.default_rng(0)
    figure, axes = plt.subplots(figsize=(7, 4.4), layout="constrained")
    for (name, k, color), marker in zip(candidates, "os^", strict=True):
        passed = []
        for n in sizes:
            samples = rng.uniform(-1, 1, (40, n, 2))
            grams = [np.asarray(work.gram_matrix(k, X), dtype=float) for X in samples]
            passed.append(100 * np.mean([bool(work.is_kernel_matrix(K)) for K in grams]))
        axes.plot(sizes, passed, marker=marker, color=color, label=name)
    axes.set(xlabel="points in the sample", ylabel="samples that pass (%)", xticks=sizes)
    axes.set_title("Gram matrices of 40 random samples of each size")
    axes.legend()

    chain = np.array([[0.0, 0.0], [0.75, 0.0], [1.5, 0.0]])
    K = np.asarray(work.gram_matrix(candidates[2][1], chain), dtype=float)
    witness = work.mercer_witness(K)
    print(f"The last function, on three points in a row:\n{K}")
    print("Your witness:", None if witness is None else _vector(witness).round(3))
    return figure


def kernel_boundaries(work):
    """One perceptron, six kernels"""
    rng = np.random.default_rng(0)
    (X, y), (X_test, y_test) = _ring(60, rng), _ring(200, rng)
    kernels = [
        ("linear", work.linear_kernel, ()),
        ("polynomial, degree 2", work.polynomial_kernel, (2, 1.0)),
        ("polynomial, degree 6", work.polynomial_kernel, (6, 1.0)),
        ("RBF, σ = 10", work.rbf_kernel, (10.0,)),
        ("RBF, σ = 0.7", work.rbf_kernel, (0.7,)),
        ("RBF, σ = 0.1", work.rbf_kernel, (0.1,)),
    ]
    grid = _grid([-2.2, -2.2], [2.2, 2.2], 30)
    points = np.vstack([X, X_test, grid])
    figure, panels = plt.subplots(2, 3, figsize=(10.2, 8.2), layout="constrained")
    for axes, (name, kernel, settings) in zip(panels.flat, kernels, strict=True):
        K = np.asarray(kernel(X, X, *settings), dtype=float)
        alpha = _vector(work.kernel_perceptron(K, y, 30))
        used = alpha > 0
        # The model is linear in a point's kernel values against the examples that it has used.
        values = np.asarray(kernel(points, X[used], *settings), dtype=float)
        scores = _vector(work.linear_kernel(values, _row((alpha * y)[used])))
        on_train, on_test, on_grid = np.split(scores, [len(X), len(X) + len(X_test)])
        train, test = np.mean(on_train * y > 0), np.mean(on_test * y_test > 0)
        print(f"{name:21} {alpha.sum():5.0f} mistakes, on {used.sum():2} different examples")
        _regions(axes, grid, on_grid)
        _scatter(axes, X, y, ("+1", "−1"))
        axes.set_title(f"{name}\ntraining {train:.0%}, test {test:.0%}")
        axes.set(xticks=[], yticks=[], aspect="equal")
    return figure


def chinstraps(work):
    """Find the Chinstrap penguins"""
    with open(_DATA / "penguins.csv", encoding="utf-8", newline="") as file:
        rows = np.random.default_rng(0).permutation(list(csv.reader(file))[1:])
    X, y = rows[:, 1:].astype(float), np.where(rows[:, 0] == "Chinstrap", 1.0, -1.0)
    X_train, y_train, X_test, y_test = X[:200], y[:200], X[200:], y[200:]
    grid = _grid([30, 2500], [62, 6500], 40)
    predictions = _vector(work.classify(X_train.copy(), y_train.copy(), np.vstack([X_test, grid])))
    wrong = predictions[: len(y_test)] != y_test
    print(f"Accuracy on {len(y_test)} held-out birds: {1 - wrong.mean():.1%} (target: 93%)")
    print(f"Never answering Chinstrap scores {np.mean(y_test < 0):.1%}")

    figure, axes = plt.subplots(figsize=(7, 5), layout="constrained")
    _regions(axes, grid, predictions[len(y_test) :])
    _scatter(axes, X_test, y_test, ("Chinstrap", "Adelie or Gentoo"))
    axes.scatter(*X_test[wrong].T, s=120, facecolors="none", edgecolors="black", label="wrong")
    axes.set(xlabel="bill length (mm)", ylabel="body mass (g)", title="The held-out birds")
    axes.legend(loc="upper left")
    return figure


def _vector(values):
    return np.array(values if hasattr(values, "__len__") else list(values), dtype=float).ravel()


def _row(x):
    return x.reshape(1, -1)


def _ring(n, rng):
    """A disc labelled +1, inside a ring labelled −1."""
    y = rng.permutation(np.repeat([1.0, -1.0], n // 2))
    radius = np.where(y > 0, np.sqrt(rng.uniform(0, 1, n)), rng.uniform(1.15, 2, n))
    angle = rng.uniform(0, 2 * np.pi, n)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]), y


def _grid(low, high, side):
    across, up = np.meshgrid(*np.linspace(low, high, side).T)
    return np.column_stack([across.ravel(), up.ravel()])


def _regions(axes, grid, scores):
    side = round(len(grid) ** 0.5)
    across, up, height = (values.reshape(side, side) for values in (*grid.T, scores))
    reach = np.abs(scores).max() + 1
    axes.contourf(across, up, height, levels=[-reach, 0, reach], colors=["#d9eaf4", "#f9e0cc"])


def _scatter(axes, X, y, names):
    axes.scatter(*X[y > 0].T, s=22, color=_ORANGE, marker="^", label=names[0])
    axes.scatter(*X[y < 0].T, s=22, color=_BLUE, label=names[1])


### BEGIN PART harder
def choosing_on_held_out_data(work):
    """Leave-one-out error against the truth"""
    rng = np.random.default_rng(1)
    (X, y), (X_test, y_test) = _ring(100, rng), _ring(600, rng)
    for labels in (y, y_test):
        labels[: len(labels) // 10] *= -1
    ridges = np.geomspace(1e-4, 100, 25)
    figure, panels = plt.subplots(1, 3, figsize=(11, 3.8), sharey=True, layout="constrained")
    for axes, sigma in zip(panels, [0.05, 0.7, 5.0], strict=True):
        K, K_test = (np.asarray(work.rbf_kernel(A, X, sigma), dtype=float) for A in (X, X_test))
        weights = np.array([np.linalg.solve(K + ridge * np.eye(len(y)), y) for ridge in ridges])
        errors = {
            "training": np.mean((weights @ K - y) ** 2, axis=1),
            "leave-one-out": _vector(work.leave_one_out(X.copy(), y.copy(), sigma, ridges.copy())),
            "test": np.mean((weights @ K_test.T - y_test) ** 2, axis=1),
        }
        best = errors["leave-one-out"].argmin()
        values = ", ".join(f"{name} {curve[best]:.3f}" for name, curve in errors.items())
        print(f"sigma = {sigma}: the best ridge is {ridges[best]:.2g}, with {values}")
        for name, curve in errors.items():
            axes.semilogx(ridges, curve, label=name)
        axes.set(title=f"σ = {sigma}", xlabel="ridge λ", ylim=(0, 1.5))
    panels[0].set_ylabel("mean squared error")
    panels[0].legend()
    return figure


### END PART
