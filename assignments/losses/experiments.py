"""Experiments that run your losses, gradients and Hessians. Each one returns a figure."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

_DATA = Path(__file__).parent / "data"


def _number(value):
    return float(np.asarray(value).item())


def _vector(value):
    return np.asarray(value, dtype=float).ravel()


def _table(name):
    """The measurements in a data file, and its last column of 0/1 labels."""
    table = np.loadtxt(_DATA / name, delimiter=",", skiprows=1, encoding="utf-8-sig")
    return table[:, :-1], table[:, -1]


def _design(measurements, like):
    """Measurements on the scale of those in `like`, and a column of ones for the intercept."""
    scaled = (measurements - like.mean(axis=0)) / like.std(axis=0)
    return np.column_stack([scaled, np.ones(len(scaled))])


def _objectives(work, X, y01):
    """Each loss and its gradient as functions of w alone, with the labels that it expects."""

    def fix(loss, gradient, y):
        return lambda w: _number(loss(w, X, y)), lambda w: _vector(gradient(w, X, y))

    return {
        "squared error": fix(work.squared_error, work.squared_error_gradient, 2 * y01 - 1),
        "cross entropy": fix(work.cross_entropy, work.cross_entropy_gradient, y01),
        "hinge": fix(work.hinge_loss, work.hinge_subgradient, 2 * y01 - 1),
    }


def _minimise(loss, gradient, d):
    """The ellipsoid method, which needs no learning rate and does not mind kinks.

    The minimiser lies in an ellipsoid about w. A subgradient rules out half of it, and the
    smallest ellipsoid around the other half takes its place.
    """
    w, axes = np.zeros(d), 30 * np.eye(d)
    visited = [w]
    for _ in range(200):
        normal = axes.T @ gradient(w)
        if not np.all(np.isfinite(normal)):
            raise ValueError(f"Your gradient is not finite at w = {w}. Did exp overflow?")
        if not normal.any():
            break
        normal = normal / np.linalg.norm(normal)
        reach = axes @ normal
        w = w - reach / (d + 1)
        squeeze = 1 - np.sqrt((d - 1) / (d + 1))
        axes = d / np.sqrt(d**2 - 1) * (axes - squeeze * np.outer(reach, normal))
        visited.append(w)
    return min(visited[-30:], key=loss)


def price_of_a_margin(work):
    """What each loss charges for one example."""
    objectives = _objectives(work, np.ones((1, 1)), np.ones(1))
    margins = np.linspace(-3, 4, 141)
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    for name, (loss, gradient) in objectives.items():
        left.plot(margins, [loss(np.array([z])) for z in margins], label=name)
        right.plot(margins, [gradient(np.array([z]))[0] for z in margins])
        prices = [f"{loss(np.array([z])):.6g} at {z:g}" for z in (0.0, 3.0, -1000.0)]
        print(f"{name}: {', '.join(prices)}")
    left.plot([-3, 0, 0, 4], [1, 1, 0, 0], "k:", label="a mistake costs 1")
    left.set(xlabel="margin", ylabel="loss", ylim=(-0.2, 5), title="The price")
    right.set(xlabel="margin", ylabel="derivative", ylim=(-3, 3), title="Its slope")
    right.axhline(0, color="0.8", zorder=0)
    left.legend()
    return figure


def loss_surfaces(work):
    """The three losses over a plane of weights."""
    X = np.array([[2, 1], [1, 2], [1, -0.5], [-1, -1.5], [-2, 0.5], [-0.5, -1], [1.5, 1]])
    label_sets = {
        "separable": np.array([1.0, 1, 1, 0, 0, 0, 1]),
        "last label flipped": np.array([1.0, 1, 1, 0, 0, 0, 0]),
    }
    ticks = np.linspace(-2, 4, 37)
    figure, panels = plt.subplots(
        2, 3, figsize=(11, 7.4), sharex=True, sharey=True, layout="constrained"
    )
    for row, (case, y01) in zip(panels, label_sets.items(), strict=True):
        objectives = _objectives(work, X, y01)
        for panel, (name, (loss, gradient)) in zip(row, objectives.items(), strict=True):
            heights = np.array([[loss(np.array([a, b])) for a in ticks] for b in ticks])
            # Levels crowd near the bottom, where the three surfaces differ most.
            levels = heights.min() + (np.ptp(heights) + 1e-9) * np.linspace(0.09, 1, 12) ** 2
            panel.contour(ticks, ticks, heights, levels=levels, linewidths=1)
            starts = np.array([[a, b] for a in ticks[3::6] for b in ticks[3::6]])
            slopes = np.array([gradient(w) for w in starts])
            downhill = -slopes / (np.linalg.norm(slopes, axis=1, keepdims=True) + 1e-300)
            panel.quiver(*starts.T, *downhill.T, color="0.35", angles="xy", scale=16)
            rows, columns = np.nonzero(heights <= heights.min() + 1e-12)
            panel.plot(ticks[columns], ticks[rows], ".", color="C3", markersize=5, clip_on=False)
            panel.set(title=f"{name}, {case}", xlabel="$w_1$", ylabel="$w_2$", aspect="equal")
            panel.label_outer()
            print(f"{name}, {case}: {loss(np.zeros(2)):.3f} at w = 0, lowest {heights.min():.3f}")
    figure.suptitle("Arrows point against your gradient; red marks the lowest points of the grid")
    return figure


def taylor_remainders(work):
    """How well your derivatives predict your losses."""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(11, 3)), rng.integers(2, size=11).astype(float)
    w, v = rng.normal(size=(2, 3))
    steps = np.logspace(-7, -1, 25)
    hessians = {
        "cross entropy": work.cross_entropy_hessian(w, X, y),
        "squared error": work.squared_error_hessian(w, X, 2 * y - 1),
    }
    objectives = _objectives(work, X, y)
    figure, panels = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
    for panel, (name, H) in zip(panels, hessians.items(), strict=True):
        loss, gradient = objectives[name]
        g = gradient(w)
        gap = np.linalg.norm(_vector(work.numerical_gradient(loss, w.copy())) - g)
        print(f"{name}: your two gradients differ by {gap / np.linalg.norm(g):.1e} of the norm")
        remainder = np.array([loss(w + h * v) for h in steps]) - loss(w)
        terms = {
            "value only": 0,
            "with the gradient": steps * (g @ v),
            "with the Hessian too": steps**2 * (v @ np.asarray(H, dtype=float) @ v) / 2,
        }
        for label, term in terms.items():
            remainder = remainder - term
            panel.loglog(steps, np.maximum(np.abs(remainder), 1e-17), ".-", label=label)
        panel.set(title=name, xlabel="step h")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("error in predicting L(w + hv)")
    panels[0].legend()
    return figure


def three_losses_on_penguins(work):
    """Three classifiers for penguins, and one slip of the decimal point."""
    bills, y01 = _table("penguins.csv")
    mistyped = bills.copy()
    mistyped[np.argmax(y01), 0] *= 10
    X = _design(bills, like=bills)
    depths = np.array([15.0, 22.0])
    (mean_length, mean_depth), (sd_length, sd_depth) = bills.mean(axis=0), bills.std(axis=0)
    cases = {"As measured": bills, "One Chinstrap's bill typed ten times too long": mistyped}
    figure, panels = plt.subplots(
        1, 2, figsize=(11, 4.6), sharex=True, sharey=True, layout="constrained"
    )
    for panel, (case, typed) in zip(panels, cases.items(), strict=True):
        panel.plot(*bills[y01 == 0].T, "o", color="0.7", markersize=4, label="Adélie")
        panel.plot(*bills[y01 == 1].T, "^", color="0.25", markersize=4, label="Chinstrap")
        print(f"{case}:")
        for name, (loss, gradient) in _objectives(work, _design(typed, like=bills), y01).items():
            w = _minimise(loss, gradient, d=3)
            mistakes = np.count_nonzero((X @ w > 0) != y01)
            print(f"  {name}: {mistakes} of {len(X)} penguins on the wrong side")
            lengths = -(w[1] * (depths - mean_depth) / sd_depth + w[2]) / w[0]
            panel.plot(mean_length + sd_length * lengths, depths, label=name)
        panel.set(title=case, xlabel="bill length (mm)", ylim=depths)
    panels[0].set_ylabel("bill depth (mm)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure


def diagnose_tumours(work):
    """Logistic regression on breast biopsies, by Newton's method."""
    measurements, labels = _table("breast_cancer.csv")
    held_out = np.arange(len(labels)) % 3 == 0
    design = _design(measurements, like=measurements[~held_out])
    X, y, X_test, y_test = design[~held_out], labels[~held_out], design[held_out], labels[held_out]
    w = np.zeros(X.shape[1])
    print(f"Loss at w = 0 on {len(X)} biopsies: {_number(work.cross_entropy(w, X, y)):.2f}")
    norms = []
    for _ in range(11):
        # The penalty ½‖w‖² adds w to the gradient and the identity to the Hessian.
        g = _vector(work.cross_entropy_gradient(w, X, y)) + w
        H = np.asarray(work.cross_entropy_hessian(w, X, y), dtype=float) + np.eye(len(w))
        norms.append(np.linalg.norm(g))
        w = w - np.linalg.solve(H, g)
    p = _vector(work.sigmoid(X_test @ w))
    print(f"Gradient norm after ten steps: {norms[-1]:.1e} (target: below 1e-8)")
    print(f"Held-out accuracy: {np.mean((p > 0.5) == y_test):.1%} (target: 95%)")

    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    left.semilogy(norms, "o-")
    left.set(xlabel="Newton step", ylabel="norm of the gradient", title="Training")
    groups = [p[y_test == 0], p[y_test == 1]]
    right.hist(groups, bins=np.linspace(0, 1, 11), label=["benign", "malignant"], log=True)
    right.axvline(0.5, color="k", linestyle=":")
    right.set(xlabel="predicted probability of malignancy", ylabel="biopsies")
    right.set_title(f"The {len(p)} held-out biopsies")
    right.legend(loc="upper center", framealpha=1)
    return figure


### BEGIN PART harder
def a_slip_on_the_wrong_side(work):
    """One wild measurement, with and without a model of noise."""
    bills, y01 = _table("penguins.csv")
    mistyped = bills.copy()
    mistyped[np.argmin(y01), 0] *= 10
    X, typed = _design(bills, like=bills), _design(mistyped, like=bills)

    def descend(flip, w):
        for _ in range(1500):
            w = w - 0.002 * _vector(work.noisy_cross_entropy(w, typed, y01, flip)[1])
        return w

    def loss(flip, w):
        return _number(work.noisy_cross_entropy(w, typed, y01, flip)[0])

    fits = {flip: descend(flip, np.zeros(3)) for flip in (0.0, 0.01)}
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    shares = np.linspace(-0.3, 1.3, 161)
    for flip, w in fits.items():
        mistakes = np.count_nonzero((X @ w > 0) != y01)
        margin = -typed[np.argmin(y01)] @ w
        print(f"flip = {flip}: {mistakes} of {len(X)} wrong; the slip has the margin {margin:.1f}")
        left.plot(shares, [loss(flip, s * fits[0.01]) for s in shares], label=f"flip = {flip}")
    left.set(xlabel="multiple of the weights fitted with flip = 0.01", ylabel="loss")
    left.legend()

    y, w, v = 2 * y01 - 1, np.zeros(3), fits[0.01]
    t = _number(work.hinge_line_search(w, v, X[::4], y[::4]))
    right.plot(shares, [_number(work.hinge_loss(s * v, X[::4], y[::4])) for s in shares])
    right.axvline(t, color="k", linestyle=":", label="your hinge_line_search")
    right.set(xlabel="the same multiple", ylabel="hinge loss on every fourth true bill")
    right.legend()
    return figure


### END PART
