"""Correct solutions (model-written) that differ from the reference. Each must earn full marks."""

import nettools
import networks
import numpy as np
import torch
from torch import nn

from checks import (
    affine_backward,
    affine_forward,
    backpropagate,
    classify,
    conjugate_gradient,
    gate_backward,
    gate_forward,
    hvp_by_autograd,
    hvp_by_differences,
    network,
    removal_effects,
    softmax_cross_entropy,
)

cross_entropy = nn.functional.cross_entropy


@affine_forward.variant
def with_a_column_of_ones(x, W, b):
    x, W = np.column_stack([x, np.ones(len(x))]), np.vstack([W, b])
    return x @ W, {"x": x, "W": W}


def from_a_column_of_ones(dout, cache):
    both = np.einsum("nd,nm->dm", cache["x"], dout)
    return [dout.dot(cache["W"][:-1].T), both[:-1], both[-1:]]


affine_backward.variant(from_a_column_of_ones, affine_forward=with_a_column_of_ones)


@gate_forward.variant
def with_a_closure(z):
    m = z.shape[1] // 2
    t, s = np.tanh(z[:, :m]), 1 / (1 + np.exp(-z[:, m:]))
    return t * s, lambda dout: np.hstack([dout * (s - s * t * t), dout * t * (s - s * s)])


def from_a_closure(dout, cache):
    return cache(dout)


gate_backward.variant(from_a_closure, gate_forward=with_a_closure)


@gate_forward.variant
def with_its_input(z):
    a, g = np.hsplit(z, 2)
    return np.tanh(a) * (1 + np.tanh(g / 2)) / 2, z


def from_its_input(dout, cache):
    a, g = np.hsplit(cache, 2)
    da, dg = (1 + np.tanh(g / 2)) / np.cosh(a) ** 2 / 2, np.tanh(a) / np.cosh(g / 2) ** 2 / 4
    return np.tile(dout, 2) * np.c_[da, dg]


gate_backward.variant(from_its_input, gate_forward=with_its_input)


@softmax_cross_entropy.variant
def row_by_row(scores, y):
    totals = [np.logaddexp.reduce(row) for row in scores]
    rows = list(zip(scores, totals, y, strict=True))
    slopes = [[np.exp(s - total) - (c == k) for c, s in enumerate(row)] for row, total, k in rows]
    return sum(total - row[k] for row, total, k in rows) / len(y), np.divide(slopes, len(y))


@backpropagate.variant
def by_recursion(params, X, y, repeats):
    grads = {"b2": 0 * params["b2"], "W2": 0 * params["W2"]}

    def from_here(h, left):
        if not left:
            loss, ds = networks.softmax_cross_entropy(h @ params["W3"] + params["b3"], y)
            grads.update(W3=h.T @ ds, b3=ds.sum(axis=0, keepdims=True))
            return loss, ds @ params["W3"].T
        update, backward = with_a_closure(h @ params["W2"] + params["b2"])
        loss, dh = from_here(h + update, left - 1)
        dz = backward(dh)
        grads.update(W2=grads["W2"] + h.T @ dz, b2=grads["b2"] + dz.sum(axis=0))
        return loss, dh + dz @ params["W2"].T

    loss, dh = from_here(X @ params["W1"] + params["b1"], repeats)
    return loss, grads | {"W1": X.T @ dh, "b1": dh.sum(axis=0)}


class Block(nn.Linear):
    def forward(self, h):
        a, g = super().forward(h).split(self.in_features, dim=-1)
        return h + nn.functional.glu(torch.cat([a.tanh(), g], dim=-1))


@network.variant
class MadeBackwards(nn.Module):
    def __init__(self, features, width, classes, repeats):
        super().__init__()
        self.first = nn.Linear(width, classes)
        self.shared = Block(width, 2 * width)
        self.last = nn.Linear(features, width)
        self.whole = nn.Sequential(self.last, *[self.shared] * repeats, self.first)

    def forward(self, X):
        return self.whole(X)


@hvp_by_differences.variant
def along_the_unit_vector(grad, w, v):
    if not (size := np.abs(v).max()):
        return [0] * len(v)
    return (grad(w + 1e-7 * v / size) - grad(w - 1e-7 * v / size)) / 2e-7 * size


@hvp_by_differences.variant
def one_sided_at_its_best(grad, w, v):
    eps = 1e-8 / (np.linalg.norm(v) or 1)
    return (grad(w + eps * v) - grad(w)) / eps


@hvp_by_differences.variant
def complex_step(grad, w, v):
    return grad(w + 1e-40j * v).imag / 1e-40


@hvp_by_autograd.variant
def by_backward(f, w, v):
    u = w.clone().detach().requires_grad_(True)
    torch.autograd.grad(f(u), [u], create_graph=True)[0].backward(v)
    return u.grad


@hvp_by_autograd.variant
def gradient_of_gradient(f, w, v):
    return torch.func.grad(lambda u: torch.func.grad(f)(u) @ v)(w)


@hvp_by_autograd.variant
def forward_over_reverse(f, w, v):
    return torch.func.jvp(torch.func.grad(f), (w,), (v,))[1]


@conjugate_gradient.variant
def in_numpy_from_the_definitions(hvp, v, damping, tol, max_iter):
    def times(u):
        return hvp(torch.from_numpy(u)).numpy() + damping * u

    x = np.zeros(len(v))
    p = r = v.numpy() - times(x)
    while max_iter and r @ r > tol**2 * float(v @ v):
        if not p @ (Ap := times(p)) > 0:
            raise np.linalg.LinAlgError("no minimum")  # a kind of ValueError
        alpha, max_iter = p @ r / (p @ Ap), max_iter - 1
        x, r = x + alpha * p, r - alpha * Ap
        p = r - (r @ Ap) / (p @ Ap) * p
    return x


@removal_effects.variant
def at_the_loosest_tolerance(model, X, y, X_test, y_test, ridge, damping):
    scores, w = nettools.as_function(model)

    def hvp(u):
        return networks.hvp_by_autograd(lambda u: cross_entropy(scores(u, X), y), w, u)

    model.zero_grad()
    cross_entropy(model(X_test), y_test).backward()
    target = torch.cat([p.grad.ravel() for p in model.parameters()])
    s = networks.conjugate_gradient(hvp, target, ridge + damping, 1e-6, 10 * len(w))
    each = torch.func.jacrev(lambda u: cross_entropy(scores(u, X), y, reduction="none"))(w)
    return (each @ s / len(X)).tolist()


@classify.variant
def with_a_bottleneck(X, y, X_new):
    torch.manual_seed(1)
    scaled = (torch.cat([X, X_new]) - X.mean(dim=0)) / X.std(dim=0)
    layers = nn.Linear(8, 3), nn.Linear(3, 32), nn.GELU(), nn.Linear(32, 16), nn.GELU()
    model = nn.Sequential(*layers, nn.Linear(16, 3))
    nettools.train(model, scaled[: len(X)], y, rate=0.05, epochs=400, ridge=0.005)
    return model(scaled[len(X) :]).argmax(dim=1).numpy()
