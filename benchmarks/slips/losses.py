"""Model-written solutions to `losses`: wrong ones, and unusual ones that are right."""

import math

import numpy as np


def _sig(z):
    return 0.5 * (1 + np.tanh(np.asarray(z) / 2))


def squared_error__right(w, X, y):
    """Accumulates the residuals in a loop."""
    total = 0
    for row, target in zip(X, y, strict=False):
        total += (sum(a * b for a, b in zip(row, w, strict=False)) - target) ** 2
    return total


def squared_error__half(w, X, y):
    """Keeps the textbook factor of one half."""
    return 0.5 * np.sum((X @ w - y) ** 2)


def squared_error__column_broadcast(w, X, y):
    """Makes w a column, so the residuals broadcast to (n, n)."""
    return np.sum((X @ w.reshape(-1, 1) - y) ** 2)


def squared_error__norm_not_squared(w, X, y):
    """Returns the norm of the residuals without squaring it."""
    return np.linalg.norm(X @ w - y)


def squared_error_gradient__right(w, X, y):
    """Builds a list of partial derivatives."""
    return [
        2 * sum((row @ w - t) * row[j] for row, t in zip(X, y, strict=False)) for j in range(len(w))
    ]


def squared_error_gradient__no_two(w, X, y):
    """Drops the factor of two."""
    return X.T @ (X @ w - y)


def squared_error_gradient__residual_reversed(w, X, y):
    """Uses target minus prediction without the minus sign."""
    return 2 * X.T @ (y - X @ w)


def squared_error_hessian__right(w, X, y):
    """Sums outer products as an np.matrix."""
    H = np.matrix(np.zeros((len(w), len(w))))
    for row in np.matrix(X):
        H += 2 * row.T * row
    return H


def squared_error_hessian__gram(w, X, y):
    """Multiplies X by its transpose in the wrong order."""
    return 2 * X @ X.T


def squared_error_hessian__mean(w, X, y):
    """Divides by the number of examples."""
    return 2 * X.T @ X / len(y)


def sigmoid__right(z):
    """Applies a scalar function that saturates beyond 40."""

    def one(t):
        if abs(t) > 40:
            return 1.0 if t > 0 else 0.0
        return 1 / (1 + math.exp(-t))

    return np.vectorize(one, otypes=[float])(z)


def sigmoid__exp_ratio(z):
    """Uses e^z / (1 + e^z), which is nan for large z."""
    return np.exp(z) / (1 + np.exp(z))


def sigmoid__clip_twenty(z):
    """Clips z at 20, which is too tight for the tolerance."""
    return 1 / (1 + np.exp(-np.clip(z, -20, 20)))


def sigmoid__right_for_floats(z):
    """Fills zeros_like(z), which truncates for integer input."""
    z = np.asarray(z)
    out = np.zeros_like(z)
    pos = z >= 0
    out[pos] = 1 / (1 + np.exp(-z[pos]))
    out[~pos] = np.exp(z[~pos]) / (1 + np.exp(z[~pos]))
    return out


def cross_entropy__right(w, X, y):
    """Branches on the sign of each margin."""
    terms = []
    for row, label in zip(X, y, strict=False):
        s = float(row @ w) if label == 1 else -float(row @ w)
        terms.append(math.log1p(math.exp(-s)) if s > 0 else math.log1p(math.exp(s)) - s)
    return math.fsum(terms)


def cross_entropy__clipped_probabilities(w, X, y):
    """Clips the probabilities, which caps large losses."""
    p = np.clip(_sig(X @ w), 1e-15, 1 - 1e-15)
    return -np.sum(y * np.log(p) + (1 - y) * np.log(1 - p))


def cross_entropy__signed_label_formula(w, X, y):
    """Uses the formula for labels of -1 and +1."""
    return np.sum(np.logaddexp(0, -y * (X @ w)))


def cross_entropy__log1p_overflow(w, X, y):
    """Uses log1p(exp(.)), which overflows on large wrong scores."""
    return np.sum(np.log1p(np.exp(-(2 * y - 1) * (X @ w))))


def cross_entropy_gradient__right(w, X, y):
    """Loops over the examples with signed labels."""
    g = np.zeros(len(w))
    for row, label in zip(X, y, strict=False):
        s = 1 if label else -1
        g -= s * row * math.exp(-np.logaddexp(0, s * (row @ w)))
    return g


def cross_entropy_gradient__likelihood_sign(w, X, y):
    """Returns the gradient of the log likelihood."""
    return X.T @ (y - _sig(X @ w))


def cross_entropy_gradient__extra_chain_factor(w, X, y):
    """Keeps the derivative of the sigmoid, which should cancel."""
    p = _sig(X @ w)
    return X.T @ ((p - y) * p * (1 - p))


def cross_entropy_hessian__right(w, X, y):
    """Fills nested lists entry by entry."""
    e = np.exp(-np.abs(X @ w))
    s = e / (1 + e) ** 2
    return [[float(np.sum(s * a * b)) for b in X.T] for a in X.T]


def cross_entropy_hessian__weights_twice(w, X, y):
    """Weights both copies of X."""
    p = _sig(X @ w)
    B = X * (p * (1 - p))[:, None]
    return B.T @ B


def cross_entropy_hessian__weights_dotted(w, X, y):
    """Collapses the weights into one number with a dot product."""
    p = _sig(X @ w)
    return np.dot(p, 1 - p) * X.T @ X


def hinge_loss__right(w, X, y):
    """Adds up only the examples inside the margin."""
    return sum(1 - t * (row @ w) for row, t in zip(X, y, strict=False) if t * (row @ w) < 1)


def hinge_loss__max_outside(w, X, y):
    """Takes the maximum with zero after summing."""
    return max(0, np.sum(1 - y * (X @ w)))


def hinge_loss__max_for_maximum(w, X, y):
    """Calls np.max(., 0), where the zero is an axis."""
    return np.sum(np.max(1 - y * (X @ w), 0))


def hinge_loss__only_mistakes(w, X, y):
    """Counts misclassified examples only."""
    m = y * (X @ w)
    return np.sum(1 - m[m < 0])


def hinge_subgradient__right(w, X, y):
    """Takes the midpoint of the subdifferential at a kink."""
    g = np.zeros(len(w))
    for row, t, score in zip(X, y, X @ w, strict=False):
        g -= np.heaviside(1 - t * score, 0.5) * t * row
    return list(g)


def hinge_subgradient__perceptron_threshold(w, X, y):
    """Tests the margin against zero."""
    return -X.T @ (y * (y * (X @ w) <= 0))


def hinge_subgradient__no_minus(w, X, y):
    """Drops the minus sign."""
    return X.T @ (y * (y * (X @ w) < 1))


def hinge_subgradient__label_missing_in_test(w, X, y):
    """Tests the score instead of the margin."""
    return -X.T @ (y * (X @ w < 1))


def numerical_gradient__right(f, w):
    """Uses a five-point stencil and returns a list."""
    h = 1e-3
    return [
        (8 * (f(w + e) - f(w - e)) - f(w + 2 * e) + f(w - 2 * e)) / (12 * h)
        for e in h * np.eye(len(w))
    ]


def numerical_gradient__precedence(f, w):
    """Writes / 2 * h for / (2 * h)."""
    h = 1e-5
    return np.array([(f(w + e) - f(w - e)) / 2 * h for e in h * np.eye(len(w))])


def numerical_gradient__never_reset(f, w):
    """Never undoes the bump of earlier coordinates."""
    u, base, g = w.astype(float), f(w), np.zeros(len(w))
    for i in range(len(w)):
        u[i] += 1e-7
        g[i] = (f(u) - base) / 1e-7
    return g


def numerical_gradient__right_for_floats(f, w):
    """Bumps copies of w, which truncate when w holds integers."""
    g = np.zeros(len(w))
    for i in range(len(w)):
        up, down = w.copy(), w.copy()
        up[i] += 1e-5
        down[i] -= 1e-5
        g[i] = (f(up) - f(down)) / 2e-5
    return g
