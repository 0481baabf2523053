"""A plain correct submission (model-written), with caches and layer names of its own."""

import math
from types import SimpleNamespace

import nettools
import numpy as np
import torch
import torch.nn.functional as F
from torch import nn


def affine_forward(x, W, b):
    return np.dot(x, W) + b, {"input": x, "weights": W}


def affine_backward(dout, cache):
    dW = sum(np.outer(row, d) for row, d in zip(cache["input"], dout, strict=True))
    return np.dot(dout, cache["weights"].T), dW, sum(dout)


def gate_forward(z):
    m = z.shape[1] // 2
    kept = SimpleNamespace(t=np.tanh(z[:, :m]), s=0.5 + 0.5 * np.tanh(z[:, m:] / 2))
    return kept.t * kept.s, kept


def gate_backward(dout, cache):
    t, s = cache.t, cache.s
    return np.hstack([dout * s * (1 - t * t), dout * t * s * (1 - s)])


def softmax_cross_entropy(scores, y):
    loss, dscores = 0, np.zeros(scores.shape)
    for i, label in enumerate(y):
        row = scores[i] - max(scores[i])
        total = np.exp(row).sum()
        loss += math.log(total) - row[label]
        dscores[i] = np.exp(row) / total
        dscores[i, label] -= 1
    return loss / len(y), dscores / len(y)


def backpropagate(params, X, y, repeats):
    h, first_cache = affine_forward(X, params["W1"], params["b1"])
    block_caches = []
    for _ in range(repeats):
        z, affine_cache = affine_forward(h, params["W2"], params["b2"])
        update, gate_cache = gate_forward(z)
        h = h + update
        block_caches.append((affine_cache, gate_cache))
    scores, last_cache = affine_forward(h, params["W3"], params["b3"])
    loss, dscores = softmax_cross_entropy(scores, y)

    grads = {name: np.zeros_like(value) for name, value in params.items()}
    dh, grads["W3"], grads["b3"] = affine_backward(dscores, last_cache)
    while block_caches:
        affine_cache, gate_cache = block_caches.pop()
        dz = gate_backward(dh, gate_cache)
        dx, dW, db = affine_backward(dz, affine_cache)
        dh += dx
        grads["W2"] += dW
        grads["b2"] += db
    _, grads["W1"], grads["b1"] = affine_backward(dh, first_cache)
    return loss, grads


class Network(nn.Module):
    def __init__(self, features, width, classes, repeats):
        super().__init__()
        self.m, self.times = width, repeats
        self.embed, self.head = nn.Linear(features, width), nn.Linear(width, classes)
        self.cell = nn.Linear(width, 2 * width)

    def forward(self, X):
        h = self.embed(X)
        for _ in range(self.times):
            z = self.cell(h)
            h = h + z[:, : self.m].tanh() * z[:, self.m :].sigmoid()
        return self.head(h)


def hvp_by_differences(grad, w, v):
    size = math.sqrt(sum(v * v))
    if size == 0:
        return v * 0
    u = v / size
    return size * (grad(w + 1e-6 * u) - grad(w - 1e-6 * u)) / 2e-6


def hvp_by_autograd(f, w, v):
    w = w.detach().clone().requires_grad_(True)
    g = torch.autograd.grad(f(w), w, create_graph=True)[0]
    return torch.autograd.grad(g, w, grad_outputs=v)[0]


def conjugate_gradient(hvp, v, damping, tol, max_iter):
    x, r, p = torch.zeros(len(v), dtype=v.dtype), v.clone(), v.clone()
    steps = 0
    while steps < max_iter and torch.norm(r) > tol * torch.norm(v):
        Ap = hvp(p) + damping * p
        if torch.dot(p, Ap) <= 0:
            raise ValueError("negative curvature")
        alpha, old = torch.dot(p, r) / torch.dot(p, Ap), torch.dot(r, r)
        x += alpha * p
        r -= alpha * Ap
        p = r + torch.dot(r, r) / old * p
        steps += 1
    return x


def removal_effects(model, X, y, X_test, y_test, ridge, damping):
    scores, w = nettools.as_function(model)
    w.requires_grad_()

    def J(u):
        return F.cross_entropy(scores(u, X), y) + 0.5 * ridge * torch.sum(u**2)

    (target,) = torch.autograd.grad(F.cross_entropy(scores(w, X_test), y_test), w)
    s = conjugate_gradient(lambda u: hvp_by_autograd(J, w, u), target, damping, 1e-6, 1000)
    effects = []
    for row, label in zip(X, y, strict=True):
        (g,) = torch.autograd.grad(F.cross_entropy(scores(w, row[None]), label[None]), w)
        effects.append(torch.dot(g, s).item() / len(X))
    return torch.tensor(effects)


def classify(X, y, X_new):
    torch.manual_seed(0)
    mean, std = X.mean(0), X.std(0)
    model = nettools.train(
        Network(8, 5, 3, 4), (X - mean) / std, y, rate=0.05, epochs=500, ridge=0.015
    )
    with torch.no_grad():
        return model((X_new - mean) / std).argmax(1)
