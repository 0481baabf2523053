"""Model-written solutions to `losses`: wrong ones, and unusual ones that are right."""

import math

import numpy as np


def squared_error__square_outside(w, X, y):
    """Squares the sum of the residuals, not each residual."""
    return np.sum(X @ w - y) ** 2


def squared_error__norm(w, X, y):
    """Returns the norm of the residual without squaring it."""
    return np.linalg.norm(X @ w - y)


def squared_error__right(w, X, y):
    """Plain Python, with fsum."""
    return math.fsum((math.fsum(x * w) - t) ** 2 for x, t in zip(X, y, strict=True))


def squared_error_gradient__precedence(w, X, y):
    """The 2 multiplies only the first of the two terms."""
    return 2 * X.T @ X @ w - X.T @ y


def squared_error_gradient__overwrites(w, X, y):
    """Has = for += in the loop, so only the last example counts."""
    g = np.zeros(len(w))
    for i in range(len(y)):
        g = 2 * (X[i] @ w - y[i]) * X[i]
    return g


def squared_error_gradient__right(w, X, y):
    """Complex-step differentiation, returned as a list."""
    return [np.sum((X @ (w + 1e-30j * e) - y) ** 2).imag / 1e-30 for e in np.eye(len(w))]


def squared_error_hessian__inner(w, X, y):
    """Adds x @ x.T, a number for a 1-D x, in place of the outer product."""
    H = np.zeros((len(w), len(w)))
    for x in X:
        H += 2 * x @ x.T
    return H


def squared_error_hessian__triangle(w, X, y):
    """Fills the upper triangle and never mirrors it."""
    H = np.zeros((len(w), len(w)))
    for j in range(len(w)):
        for k in range(j, len(w)):
            H[j, k] = 2 * X[:, j] @ X[:, k]
    return H


def squared_error_hessian__right(w, X, y):
    """Through the singular value decomposition."""
    _, s, Vt = np.linalg.svd(X, full_matrices=False)
    return (Vt.T * (2 * s**2)) @ Vt


def sigmoid__parentheses(z):
    """Leaves out the parentheses round the denominator."""
    return 1 / 1 + np.exp(-z)


def sigmoid__tight_clip(z):
    """Clips z to ±20, which leaves an error of 2e-9."""
    return 1 / (1 + np.exp(-np.clip(z, -20, 20)))


def sigmoid__scalar_branch(z):
    """Branches with `if` on a whole array."""
    if z >= 0:
        return 1 / (1 + np.exp(-z))
    return np.exp(z) / (1 + np.exp(z))


def sigmoid__right(z):
    """math.tanh, vectorised."""
    return np.vectorize(lambda t: (1 + math.tanh(t / 2)) / 2, otypes=[float])(z)


def cross_entropy__minus_first_term(w, X, y):
    """The leading minus reaches only the first term."""
    z = X @ w
    log_p, log_q = -np.logaddexp(0, -z), -np.logaddexp(0, z)
    return np.sum(-y * log_p + (1 - y) * log_q)


def cross_entropy__signed_formula(w, X, y):
    """Uses the formula for ±1 labels on 0/1 labels."""
    return np.sum(np.logaddexp(0, -y * (X @ w)))


def cross_entropy__epsilon(w, X, y):
    """Adds 1e-15 inside the logarithms, which caps the loss at large scores."""
    p = 1 / (1 + np.exp(-X @ w))
    return -np.sum(y * np.log(p + 1e-15) + (1 - y) * np.log(1 - p + 1e-15))


def cross_entropy__right(w, X, y):
    """A loop, with a branch on the sign of the margin."""
    total = 0
    for score, label in zip(X @ w, y, strict=True):
        m = score if label else -score
        total += math.log1p(math.exp(-m)) if m > 0 else math.log1p(math.exp(m)) - m
    return total


def cross_entropy_gradient__extra_derivative(w, X, y):
    """Multiplies by the sigmoid's derivative, which has already cancelled."""
    p = 1 / (1 + np.exp(-X @ w))
    return X.T @ ((p - y) * p * (1 - p))


def cross_entropy_gradient__exponent_sign(w, X, y):
    """Drops the minus from the sigmoid's exponent."""
    return X.T @ (1 / (1 + np.exp(X @ w)) - y)


def cross_entropy_gradient__right(w, X, y):
    """Converts the labels to ±1 first."""
    s = 2 * y - 1
    return -np.einsum("i,ij", s * np.exp(-np.logaddexp(0, s * (X @ w))), X)


def cross_entropy_hessian__dot_weights(w, X, y):
    """Has p @ (1 − p), one number, for the weights p * (1 − p)."""
    p = 1 / (1 + np.exp(-X @ w))
    return p @ (1 - p) * X.T @ X


def cross_entropy_hessian__weights_twice(w, X, y):
    """Weights both copies of X, so the weights are squared."""
    p = 1 / (1 + np.exp(-X @ w))
    weighted = X * (p * (1 - p))[:, None]
    return weighted.T @ weighted


def cross_entropy_hessian__right(w, X, y):
    """Square-root weights through cosh."""
    B = X / (2 * np.cosh(np.clip(X @ w, -1400, 1400) / 2))[:, None]
    return B.T @ B


def hinge_loss__max_outside(w, X, y):
    """Takes the maximum with 0 after summing."""
    return max(0, np.sum(1 - y * (X @ w)))


def hinge_loss__np_max(w, X, y):
    """Has np.max(v, 0), whose 0 is an axis, for np.maximum(v, 0)."""
    return np.sum(np.max(1 - y * (X @ w), 0))


def hinge_loss__right(w, X, y):
    """Uses max(0, u) = (u + |u|) / 2."""
    u = 1 - y * (X @ w)
    return (u + abs(u)).sum() / 2


def hinge_subgradient__mask_without_label(w, X, y):
    """Tests the score, not label times score, against 1."""
    active = X @ w < 1
    return -X[active].T @ y[active]


def hinge_subgradient__returns_in_loop(w, X, y):
    """The return is indented into the loop."""
    g = np.zeros(len(w))
    for i in range(len(y)):
        if y[i] * (X[i] @ w) < 1:
            g -= y[i] * X[i]
        return g


def hinge_subgradient__right(w, X, y):
    """Takes 0.3 of an example that sits on the kink."""
    return -(np.heaviside(1 - y * (X @ w), 0.3) * y) @ X


def numerical_gradient__precedence(f, w):
    """Has / 2 * h for / (2 * h)."""
    h = 1e-5
    return np.array([(f(w + h * e) - f(w - h * e)) / 2 * h for e in np.eye(len(w))])


def numerical_gradient__never_reset(f, w):
    """Never resets the step vector, so earlier coordinates stay perturbed."""
    g, e = np.zeros(len(w)), np.zeros(len(w))
    for i in range(len(w)):
        e[i] = 1e-5
        g[i] = (f(w + e) - f(w - e)) / 2e-5
    return g


def numerical_gradient__right(f, w):
    """A five-point stencil."""
    return [
        (f(w - 2 * e) - 8 * f(w - e) + 8 * f(w + e) - f(w + 2 * e)) / 12e-3
        for e in 1e-3 * np.eye(len(w))
    ]
