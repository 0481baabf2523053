"""Neural networks, from backpropagation to influence. Each row of a matrix is an example.

A forward pass returns its output and a cache: whatever your backward pass will need, in any form.
`dout` is the gradient of the loss in that output, and has the output's shape.
"""

import nettools
import numpy as np
import torch
from torch import nn


def affine_forward(x, W, b):
    """Return (x W + b, cache), for arrays of shapes (n, d), (d, m) and (m,)."""
    ### BEGIN SOLUTION
    return x @ W + b, (x, W)
    ### END SOLUTION


def affine_backward(dout, cache):
    """Return (dx, dW, db): the loss's gradients in the arguments of `affine_forward`."""
    ### BEGIN SOLUTION
    x, W = cache
    return dout @ W.T, x.T @ dout, np.sum(dout, axis=0)
    ### END SOLUTION


def gate_forward(z):
    """Return (tanh(a) · sigmoid(g), cache): a is the left half of z's columns, g the right."""
    ### BEGIN SOLUTION
    a, g = np.split(z, 2, axis=1)
    value, opening = np.tanh(a), np.exp(-np.logaddexp(0, -g))
    return value * opening, (value, opening)
    ### END SOLUTION


def gate_backward(dout, cache):
    """Return dz: the gradient of the loss in the argument of `gate_forward`."""
    ### BEGIN SOLUTION
    value, opening = cache
    da = dout * opening * (1 - value**2)
    dg = dout * value * opening * (1 - opening)
    return np.concatenate([da, dg], axis=1)
    ### END SOLUTION


def softmax_cross_entropy(scores, y):
    """Return (loss, dscores): the rows' mean cross entropy, and its gradient in `scores`.

    `scores` is an array of shape (n, classes). y holds n labels, counted from 0.
    """
    ### BEGIN SOLUTION
    shifted = scores - np.max(scores, axis=1, keepdims=True)
    log_p = shifted - np.log(np.sum(np.exp(shifted), axis=1, keepdims=True))
    chosen = np.eye(scores.shape[1])[y]
    return -np.sum(chosen * log_p) / len(y), (np.exp(log_p) - chosen) / len(y)
    ### END SOLUTION


def backpropagate(params, X, y, repeats):
    """Return (loss, grads): the mean cross entropy, and its gradient in each of `params`.

    `params` is a dict of arrays. `grads` is a dict with the same keys and shapes.
    """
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
    ### BEGIN SOLUTION
    dh, grads["W3"], grads["b3"] = affine_backward(dscores, last_cache)
    for affine_cache, gate_cache in reversed(block_caches):
        through_block, dW, db = affine_backward(gate_backward(dh, gate_cache), affine_cache)
        grads["W2"] += dW
        grads["b2"] += db
        dh = dh + through_block
    _, grads["W1"], grads["b1"] = affine_backward(dh, first_cache)
    ### END SOLUTION
    return loss, grads


class Network(nn.Module):
    """The network of `backpropagate`, from three `nn.Linear` layers. h has `width` columns."""

    def __init__(self, features, width, classes, repeats):
        super().__init__()
        ### BEGIN SOLUTION
        self.first = nn.Linear(features, width)
        self.block = nn.Linear(width, 2 * width)
        self.last = nn.Linear(width, classes)
        self.repeats = repeats
        ### END SOLUTION

    def forward(self, X):
        """The scores, as a tensor of shape (n, classes)."""
        ### BEGIN SOLUTION
        h = self.first(X)
        for _ in range(self.repeats):
            a, g = self.block(h).chunk(2, dim=1)
            h = h + torch.tanh(a) * torch.sigmoid(g)
        return self.last(h)
        ### END SOLUTION


def hvp_by_differences(grad, w, v):
    """H(w) v to a relative error of 1e-7, from at most two calls to `grad`. Vectors are arrays.

    v may have any length, and may be zero.
    """
    ### BEGIN SOLUTION
    length = np.linalg.norm(v)
    if length == 0:
        return np.zeros_like(v)
    step = 1e-5 / length
    return (grad(w + step * v) - grad(w - step * v)) / (2 * step)
    ### END SOLUTION


def hvp_by_autograd(f, w, v):
    """H(w) v, exact but for rounding, where H is the Hessian of f. Vectors are tensors.

    f takes a vector to a tensor of one number. w and v must be left as they are.
    """
    ### BEGIN SOLUTION
    point = w.detach().requires_grad_()
    (gradient,) = torch.autograd.grad(f(point), point, create_graph=True)
    (product,) = torch.autograd.grad(gradient @ v.detach(), point)
    return product
    ### END SOLUTION


def conjugate_gradient(hvp, v, damping, tol, max_iter):
    """The x that solves A x = v, for A = H + damping·I and hvp(u) = H u. Vectors are tensors.

    Start from zero. Stop as soon as ‖A x − v‖ ≤ tol·‖v‖, or else after `max_iter` steps. Raise
    ValueError if a step's direction shows that A is not positive definite.
    """
    ### BEGIN SOLUTION
    x, residual, direction = torch.zeros_like(v), v, v
    for _ in range(max_iter):
        if residual.norm() <= tol * v.norm():
            break
        product = hvp(direction) + damping * direction
        if (curvature := direction @ product) <= 0:
            raise ValueError("H + damping·I is not positive definite. Try more damping.")
        before = residual @ residual
        x, residual = x + before / curvature * direction, residual - before / curvature * product
        direction = residual + (residual @ residual) / before * direction
    return x
    ### END SOLUTION


def removal_effects(model, X, y, X_test, y_test, ridge, damping):
    """For each row of X, the predicted change in the mean test loss if it were left out.

    The model was trained on X and y with this `ridge`. Use H + damping·I for the Hessian of that
    objective, and solve to a relative residual of 1e-6 or less. Returns a tensor of shape (n,).
    """
    scores, w = nettools.as_function(model)

    ### BEGIN SOLUTION
    def objective(u):
        return nn.functional.cross_entropy(scores(u, X), y) + ridge / 2 * (u @ u)

    def slope(rows, labels):
        u = w.clone().requires_grad_()
        return torch.autograd.grad(nn.functional.cross_entropy(scores(u, rows), labels), u)[0]

    target = slope(X_test, y_test)
    s = conjugate_gradient(lambda u: hvp_by_autograd(objective, w, u), target, damping, 1e-8, 5000)
    return torch.stack([slope(X[[i]], y[[i]]) @ s for i in range(len(y))]) / len(y)
    ### END SOLUTION


def classify(X, y, X_new):
    """Train a network on X and y, and return a label for each row of X_new. All are tensors."""
    torch.manual_seed(0)
    ### BEGIN SOLUTION
    centre, spread = X.mean(dim=0), X.std(dim=0)
    model = Network(X.shape[1], 4, 3, 4)
    nettools.train(model, (X - centre) / spread, y, rate=0.05, epochs=400, ridge=0.01)
    return model((X_new - centre) / spread).argmax(dim=1)
    ### END SOLUTION
