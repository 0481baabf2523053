"""Three losses for a linear model, with their gradients and Hessians.

Every array holds floats. X is (n, d) with one example a row, w is (d,) and y is (n,). There is
no intercept. Every loss is a sum over the examples, not a mean, and logarithms are natural.
Do not modify an argument.
"""

from collections.abc import Callable

import numpy as np

from mlref._types import Array
from mlref._validation import array, labels, number, validated

_regression = validated(X=array("n", "d"), w=array("d"), y=array("n"))
_zero_one = validated(X=array("n", "d"), w=array("d"), y=labels("n", among=(0, 1)))
_plus_minus = validated(X=array("n", "d"), w=array("d"), y=labels("n"))


@_regression
def squared_error(w: Array, X: Array, y: Array) -> float:
    """The number Σᵢ (xᵢ·w − yᵢ)², for real targets y."""
    residuals = X @ w - y
    return float(residuals @ residuals)


@_regression
def squared_error_gradient(w: Array, X: Array, y: Array) -> Array:
    """The gradient of `squared_error` with respect to w, of shape (d,).

    Solution: 2 Xᵀ(Xw − y).
    """
    return 2 * X.T @ (X @ w - y)


@_regression
def squared_error_hessian(w: Array, X: Array, y: Array) -> Array:
    """The Hessian of `squared_error` with respect to w, of shape (d, d).

    Solution: 2 XᵀX.
    """
    return 2 * X.T @ X


@validated(z=array())
def sigmoid(z: Array) -> Array:
    """σ(z) = 1 / (1 + e^(−z)) for each entry, in the shape of z.

    The absolute error must be within 1e-12 for every finite z, however large.

    Solution: e^(−|z|) cannot overflow, and σ(z) = e^z / (1 + e^z) covers negative z.
    """
    small = np.exp(-np.abs(z))
    probabilities: Array = np.where(z >= 0, 1 / (1 + small), small / (1 + small))
    return probabilities


@_zero_one
def cross_entropy(w: Array, X: Array, y: Array) -> float:
    """The number −Σᵢ [yᵢ log pᵢ + (1 − yᵢ) log(1 − pᵢ)], with pᵢ = σ(xᵢ·w) and yᵢ in {0, 1}.

    The relative error must be within 1e-6 for scores xᵢ·w up to ±1000.

    Solution: a term is log(1 + e^z) for the label 0, and log(1 + e^(−z)) for the label 1.
    """
    return float(np.sum(np.logaddexp(0, (1 - 2 * y) * (X @ w))))


@_zero_one
def cross_entropy_gradient(w: Array, X: Array, y: Array) -> Array:
    """The gradient of `cross_entropy` with respect to w, of shape (d,); yᵢ is in {0, 1}.

    Solution: Xᵀ(p − y).
    """
    return X.T @ (sigmoid(X @ w) - y)


@_zero_one
def cross_entropy_hessian(w: Array, X: Array, y: Array) -> Array:
    """The Hessian of `cross_entropy` with respect to w, of shape (d, d); yᵢ is in {0, 1}.

    Solution: Xᵀ diag(p(1 − p)) X, with 1 − p computed as σ(−z) to keep its digits.
    """
    z = X @ w
    return (X.T * (sigmoid(z) * sigmoid(-z))) @ X


@_plus_minus
def hinge_loss(w: Array, X: Array, y: Array) -> float:
    """The number Σᵢ max(0, 1 − yᵢ xᵢ·w), with yᵢ in {−1, +1}."""
    return float(np.sum(np.maximum(0, 1 - y * (X @ w))))


@_plus_minus
def hinge_subgradient(w: Array, X: Array, y: Array) -> Array:
    """Any subgradient of `hinge_loss` with respect to w, of shape (d,); yᵢ is in {−1, +1}.

    Solution: −Σ yᵢxᵢ over the examples whose margin is below 1.
    """
    active = y * (X @ w) < 1
    return -X.T @ (active * y)


@validated(w=array("d"))
def numerical_gradient(f: Callable[[Array], float], w: Array) -> Array:
    """The gradient of f at w by finite differences, of shape (d,).

    f is smooth and well scaled, and maps a (d,) array to a number. The error must be within
    1e-4 of the gradient's norm.

    Solution: central differences, (f(w + h eⱼ) − f(w − h eⱼ)) / 2h.
    """
    h = 1e-5
    return np.array([(f(w + step) - f(w - step)) / (2 * h) for step in h * np.eye(len(w))])


# The rest is asked for only in the assignment's harder part.
@_zero_one
@validated(flip=number(at_least=0, below=0.5))
def noisy_cross_entropy(w: Array, X: Array, y: Array, flip: float) -> tuple[float, Array]:
    """The pair (loss, gradient) of logistic regression on labels that may be recorded wrongly.

    The true label of xᵢ is 1 with probability σ(xᵢ·w), and 0 otherwise. It is then reversed with
    probability `flip`, where 0 ≤ flip < ½, to give yᵢ. The loss is minus the logarithm of the
    probability of y. Both parts must be within 1e-6 (relative) for scores up to ±1000.

    Solution: at the margin m, a label has the probability q = flip + (1 − 2·flip)σ(m). Its slope
    is that of cross entropy times the second term's share of q. Work with logarithms throughout.
    """
    signs = 2 * y - 1
    margins = signs * (X @ w)
    log_signal = np.log(1 - 2 * flip) - np.logaddexp(0, -margins)
    log_q = np.logaddexp(np.log(flip) if flip else -np.inf, log_signal)
    slopes = -signs * sigmoid(-margins) * np.exp(log_signal - log_q)
    return float(-np.sum(log_q)), X.T @ slopes


@validated(X=array("n", "d"), w=array("d"), v=array("d"), y=labels("n"))
def hinge_line_search(w: Array, v: Array, X: Array, y: Array) -> float:
    """Any number t, of either sign and any size, that minimises hinge_loss(w + t·v, X, y).

    v is (d,), yᵢ is in {−1, +1}, and n ≤ 100. Some or all of the xᵢ·v may be 0. Your t may miss a
    minimiser by 1e-6·(1 + |t|).

    Solution: the loss is piecewise linear in t and bounded below, so try every kink.
    """
    margins, rates = y * (X @ w), y * (X @ v)
    kinks = (1 - margins[rates != 0]) / rates[rates != 0]
    return float(min(kinks, key=lambda t: hinge_loss(w + t * v, X, y), default=0))
