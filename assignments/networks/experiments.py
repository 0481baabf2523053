"""Experiments that run your networks and draw what they did."""

import contextlib
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import nettools
import numpy as np
import torch
from torch import nn

WIDTH, REPEATS, RIDGE = 8, 2, 0.01
cross_entropy = nn.functional.cross_entropy


@contextlib.contextmanager
def _one_thread():
    """On tensors this small, threads spend their time waiting for each other."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@_one_thread()
def learning(work):
    """Two networks, three starts"""
    X, y, _, _ = _digits()
    figure, axes = plt.subplots(figsize=(7, 4.4), layout="constrained")
    for label, fill in [("random", None), ("all 0.1", 0.1), ("all zero", 0.0)]:
        model = _network(work)
        for parameter in model.parameters() if fill is not None else ():
            nn.init.constant_(parameter, fill)
        params, optimiser = _as_params(model), torch.optim.SGD(model.parameters(), lr=0.2)
        by_hand, by_torch = [], []
        for _ in range(200):
            loss, grads = work.backpropagate(params, X.numpy(), y.numpy(), REPEATS)
            params = {k: p - 0.2 * np.reshape(grads[k], p.shape) for k, p in params.items()}
            by_hand.append(np.asarray(loss).item())
            optimiser.zero_grad()
            (loss := cross_entropy(model(X), y)).backward()
            optimiser.step()
            by_torch.append(loss.item())
        gap = np.max(np.abs(np.subtract(by_hand, by_torch)))
        print(f"{label}: loss {by_hand[0]:.4f} to {by_hand[-1]:.4f}; torch differs by {gap:.0e}")
        (line,) = axes.plot(by_hand, label=f"{label}, by your backpropagate")
        axes.plot(by_torch, "o", markevery=10, markersize=4, color=line.get_color())
    axes.set(xlabel="step", ylabel="training loss", title="The dots are your Network, by autograd")
    axes.legend()
    return figure


@_one_thread()
def two_products(work):
    """H·v by differences against H·v by autograd"""
    X, y, _, _ = _digits()
    smooth = _network(work)
    kinked = nn.Sequential(nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 10)).double()
    figure, axes = plt.subplots(figsize=(7, 4.4), layout="constrained")
    for label, model in [("your Network", smooth), ("a ReLU network", kinked)]:
        f, w = _objective(model, X, y, 0.0)
        v = nn.functional.normalize(torch.randn_like(w), dim=0)
        exact = _tensor(work.hvp_by_autograd(f, w.clone(), v.clone()))

        def error(zoom, f=f, w=w, v=v, exact=exact):
            # Your function picks its own step. Zooming in on w changes how far that step really
            # goes, and leaves the true product as it was.
            steps = []

            def grad(u):
                steps.append(zoom * np.linalg.norm(u))
                return torch.func.grad(f)(w + zoom * _tensor(u)).numpy() / zoom

            got = _tensor(work.hvp_by_differences(grad, np.zeros(len(w)), v.numpy().copy()))
            return max(steps), float((got - exact).norm() / exact.norm())

        own_step, own_error = error(1.0)
        curve = np.array([error(step / own_step) for step in np.logspace(-12, 0, 37)])
        print(f"{label}: your step of {own_step:.0e} has a relative error of {own_error:.0e}.")
        print("  " + "; ".join(f"at {h:.0e}, {e:.0e}" for h, e in curve[21:34:3]))
        axes.loglog(*curve.T, ".-", label=label)
    axes.set(xlabel="step ε, for a unit vector v", ylabel="relative gap between your two products")
    axes.legend()
    return figure


@_one_thread()
def curvature(work):
    """How much damping a network needs"""
    X, y, X_test, y_test = _digits()
    dampings = np.logspace(-3, 1, 9)
    figure, axes = plt.subplots(figsize=(7, 4.4), layout="constrained")
    for label, model in [("before training", _network(work)), ("after", _trained(work, X, y))]:
        f, w = _objective(model, X, y, RIDGE)
        v = torch.func.grad(_objective(model, X_test, y_test, 0.0)[0])(w)
        counts = [_products_needed(work, f, w, v, damping) for damping in dampings]
        told = ("refused" if np.isnan(count) else count for count in counts)
        print(f"{label}:", ", ".join(f"{d:.2g}: {n}" for d, n in zip(dampings, told, strict=True)))
        axes.loglog(dampings, counts, "o-", label=label)
    axes.set(xlabel="damping", ylabel="products to reach 1e-6", title="No dot: CG refused")
    axes.legend()
    return figure


@_one_thread()
def influence(work, damping=0.001):
    """The training examples behind a prediction"""
    X, y, X_test, y_test = _digits()
    model = _trained(work, X, y)
    with torch.no_grad():
        scores = model(X_test)
    worst = cross_entropy(scores, y_test, reduction="none").argmax(dim=0, keepdim=True)
    test, guess = (X_test[worst], y_test[worst]), scores[worst].argmax().item()
    print(f"Test accuracy: {(scores.argmax(dim=1) == y_test).double().mean():.0%}.")
    print(f"The worst mistake is a {test[1].item()} that is read as a {guess}.")
    effects = _tensor(work.removal_effects(model, X, y, *test, RIDGE, damping))
    order = effects.argsort(descending=True).tolist()
    helpful, harmful = order[:4], order[:-5:-1]

    test_loss, w = _objective(model, *test, 0.0)
    w = _minimum(_objective(model, X, y, RIDGE)[0], w)
    real = []
    for i in helpful + harmful:
        others = torch.arange(len(y)) != i
        without, _ = _objective(model, X[others], y[others], RIDGE, n=len(y))
        real.append(float(test_loss(_minimum(without, w)) - test_loss(w)))
        print(f"Without row {i}, a {y[i]}: predicted {effects[i]:+.3f}, real {real[-1]:+.3f}")

    figure = plt.figure(figsize=(11, 4.2), layout="constrained")
    panels = figure.subplot_mosaic("TabcdSS;TefghSS")
    titles = [f"label {y[i]}\nΔ = {effects[i]:+.2f}" for i in helpful + harmful]
    pictures = zip([test[0], *X[helpful + harmful]], ["test digit", *titles], strict=True)
    for name, (pixels, title) in zip("Tabcdefgh", pictures, strict=True):
        panels[name].imshow(pixels.reshape(8, 8), cmap="gray_r")
        panels[name].set(title=title, xticks=[], yticks=[])
    panels["a"].set_ylabel("most helpful")
    panels["e"].set_ylabel("most harmful")
    panels["S"].axline((0, 0), slope=1, color="black", linewidth=0.8)
    panels["S"].plot(effects[helpful + harmful], real, "o")
    panels["S"].set(xlabel="predicted change in test loss", ylabel="change after retraining")
    return figure


@_one_thread()
def validation(work):
    """Your classifier on the validation set"""
    (X, y), (X_valid, y_valid) = (_table(name) for name in ("train.csv", "valid.csv"))
    asked = torch.cat([X, X_valid]).float()
    right = (
        _tensor(work.classify(X.float(), y.clone(), asked)) == torch.cat([y, y_valid])
    ).double()
    shares = [right[: len(y)].mean().item(), right[len(y) :].mean().item()]
    print(f"Accuracy: {shares[0]:.1%} on the training set, {shares[1]:.1%} on the validation set.")
    figure, axes = plt.subplots(figsize=(7, 2.6), layout="constrained")
    axes.bar_label(axes.barh(["training", "validation"], shares), fmt="{:.1%}")
    axes.axvline(0.85, color="black", linestyle=":", label="points start")
    axes.axvline(0.96, color="black", linestyle="--", label="full marks")
    axes.set(xlabel="accuracy", xlim=(0, 1.1))
    axes.legend(loc="center left")
    return figure


def _tensor(value):
    return torch.as_tensor(value, dtype=torch.float64).detach().ravel()


def _table(name):
    rows = np.loadtxt(Path(__file__).parent / "data" / name, delimiter=",", skiprows=1)
    return torch.tensor(rows[:, :-1]), torch.tensor(rows[:, -1]).long()


def _digits():
    """400 training examples and 200 for testing, with pixels from 0 to 1."""
    X, y = _table("digits.csv")
    return X[:400] / 16, y[:400], X[400:] / 16, y[400:]


def _layers(model):
    """The three layers in the order of their use, whatever they are called."""
    found = {m.out_features: m for m in model.modules() if isinstance(m, nn.Linear)}
    return found[WIDTH], found[2 * WIDTH], found[10]


def _network(work):
    """Your Network in float64, with the same weights for everybody."""
    model, rng = work.Network(64, WIDTH, 10, REPEATS).double(), np.random.default_rng(0)
    for layer in _layers(model):
        for parameter in (layer.weight, layer.bias):
            parameter.data = torch.tensor(rng.normal(0, layer.in_features**-0.5, parameter.shape))
    torch.manual_seed(0)
    return model


def _as_params(model):
    params = {}
    for k, layer in enumerate(_layers(model), 1):
        params[f"W{k}"] = layer.weight.detach().numpy().T.copy()
        params[f"b{k}"] = layer.bias.detach().numpy().copy()
    return params


def _objective(model, X, y, ridge, n=None):
    """The loss as a function of the weights, and the model's own weights."""
    scores, w = nettools.as_function(model)

    def f(u):
        total = cross_entropy(scores(u, X), y, reduction="sum")
        return total / (n or len(y)) + ridge / 2 * u.square().sum()

    return f, w


def _minimum(f, start):
    """A nearby minimum, by L-BFGS. It gets much closer than Adam does, and influence needs that."""
    w = start.clone().requires_grad_()
    optimiser = torch.optim.LBFGS(
        [w],
        max_iter=1000,
        history_size=10,
        tolerance_grad=1e-6,
        tolerance_change=0,
        line_search_fn="strong_wolfe",
    )

    def loss():
        optimiser.zero_grad()
        (value := f(w)).backward()
        return value

    optimiser.step(loss)
    return w.detach()


def _trained(work, X, y):
    model = _network(work)
    nn.utils.vector_to_parameters(_minimum(*_objective(model, X, y, RIDGE)), model.parameters())
    return model


def _products_needed(work, f, w, v, damping):
    """NaN if conjugate gradient refuses."""
    calls, product = [], partial(work.hvp_by_autograd, f)

    def hvp(u):
        calls.append(1)
        return _tensor(product(w.clone(), _tensor(u)))

    try:
        work.conjugate_gradient(hvp, v.clone(), float(damping), 1e-6, 1000)
    except ValueError:
        return np.nan
    return len(calls)
