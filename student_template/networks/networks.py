"""Neural networks, from backpropagation to influence. Each row of a matrix is an example.

A forward pass returns its output and a cache: whatever your backward pass will need, in any form.
`dout` is the gradient of the loss in that output, and has the output's shape.
"""

# mlgrade kit: 31e778a3

import nettools
import numpy as np
import torch
from torch import nn


def affine_forward(x, W, b):
    """Return (x W + b, cache), for arrays of shapes (n, d), (d, m) and (m,)."""
    # YOUR CODE HERE
    raise NotImplementedError()


def affine_backward(dout, cache):
    """Return (dx, dW, db): the loss's gradients in the arguments of `affine_forward`."""
    # YOUR CODE HERE
    raise NotImplementedError()


def gate_forward(z):
    """Return (tanh(a) · sigmoid(g), cache): a is the left half of z's columns, g the right."""
    # YOUR CODE HERE
    raise NotImplementedError()


def gate_backward(dout, cache):
    """Return dz: the gradient of the loss in the argument of `gate_forward`."""
    # YOUR CODE HERE
    raise NotImplementedError()


def softmax_cross_entropy(scores, y):
    """Return (loss, dscores): the rows' mean cross entropy, and its gradient in `scores`.

    `scores` is an array of shape (n, classes). y holds n labels, counted from 0.
    """
    # YOUR CODE HERE
    raise NotImplementedError()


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
    # YOUR CODE HERE
    raise NotImplementedError()
    return loss, grads


class Network(nn.Module):
    """The network of `backpropagate`, from three `nn.Linear` layers. h has `width` columns."""

    def __init__(self, features, width, classes, repeats):
        super().__init__()
        # YOUR CODE HERE
        raise NotImplementedError()

    def forward(self, X):
        """The scores, as a tensor of shape (n, classes)."""
        # YOUR CODE HERE
        raise NotImplementedError()


def hvp_by_differences(grad, w, v):
    """H(w) v to a relative error of 1e-7, from at most two calls to `grad`. Vectors are arrays.

    v may have any length, and may be zero.
    """
    # YOUR CODE HERE
    raise NotImplementedError()


def hvp_by_autograd(f, w, v):
    """H(w) v, exact but for rounding, where H is the Hessian of f. Vectors are tensors.

    f takes a vector to a tensor of one number. w and v must be left as they are.
    """
    # YOUR CODE HERE
    raise NotImplementedError()


def conjugate_gradient(hvp, v, damping, tol, max_iter):
    """The x that solves A x = v, for A = H + damping·I and hvp(u) = H u. Vectors are tensors.

    Start from zero. Stop as soon as ‖A x − v‖ ≤ tol·‖v‖, or else after `max_iter` steps. Raise
    ValueError if a step's direction shows that A is not positive definite.
    """
    # YOUR CODE HERE
    raise NotImplementedError()


def removal_effects(model, X, y, X_test, y_test, ridge, damping):
    """For each row of X, the predicted change in the mean test loss if it were left out.

    The model was trained on X and y with this `ridge`. Use H + damping·I for the Hessian of that
    objective, and solve to a relative residual of 1e-6 or less. Returns a tensor of shape (n,).
    """
    scores, w = nettools.as_function(model)

    # YOUR CODE HERE
    raise NotImplementedError()


def classify(X, y, X_new):
    """Train a network on X and y, and return a label for each row of X_new. All are tensors."""
    torch.manual_seed(0)
    # YOUR CODE HERE
    raise NotImplementedError()
