"""Three losses for a linear model, with their gradients and Hessians.

Every array holds floats. X is (n, d) with one example a row, w is (d,) and y is (n,). There is
no intercept. Every loss is a sum over the examples, not a mean, and logarithms are natural.
Do not modify an argument.
"""

# mlgrade kit: a868abb5

import numpy as np


def squared_error(w, X, y):
    """The number Σᵢ (xᵢ·w − yᵢ)², for real targets y."""
    raise NotImplementedError("squared_error")


def squared_error_gradient(w, X, y):
    """The gradient of `squared_error` with respect to w, of shape (d,)."""
    raise NotImplementedError("squared_error_gradient")


def squared_error_hessian(w, X, y):
    """The Hessian of `squared_error` with respect to w, of shape (d, d)."""
    raise NotImplementedError("squared_error_hessian")


def sigmoid(z):
    """σ(z) = 1 / (1 + e^(−z)) for each entry, in the shape of z.

    The absolute error must be within 1e-12 for every finite z, however large.
    """
    raise NotImplementedError("sigmoid")


def cross_entropy(w, X, y):
    """The number −Σᵢ [yᵢ log pᵢ + (1 − yᵢ) log(1 − pᵢ)], with pᵢ = σ(xᵢ·w) and yᵢ in {0, 1}.

    The relative error must be within 1e-6 for scores xᵢ·w up to ±1000.
    """
    raise NotImplementedError("cross_entropy")


def cross_entropy_gradient(w, X, y):
    """The gradient of `cross_entropy` with respect to w, of shape (d,); yᵢ is in {0, 1}."""
    raise NotImplementedError("cross_entropy_gradient")


def cross_entropy_hessian(w, X, y):
    """The Hessian of `cross_entropy` with respect to w, of shape (d, d); yᵢ is in {0, 1}."""
    raise NotImplementedError("cross_entropy_hessian")


def hinge_loss(w, X, y):
    """The number Σᵢ max(0, 1 − yᵢ xᵢ·w), with yᵢ in {−1, +1}."""
    raise NotImplementedError("hinge_loss")


def hinge_subgradient(w, X, y):
    """Any subgradient of `hinge_loss` with respect to w, of shape (d,); yᵢ is in {−1, +1}."""
    raise NotImplementedError("hinge_subgradient")


def numerical_gradient(f, w):
    """The gradient of f at w by finite differences, of shape (d,).

    f is smooth and well scaled, and maps a (d,) array to a number. The error must be within
    1e-4 of the gradient's norm.
    """
    raise NotImplementedError("numerical_gradient")
