"""Model-written solutions to `svm`: wrong ones, and unusual ones that are right."""

import numpy as np


def predict__booleans(w, b, X):
    """Returns 0 and 1 for −1 and +1."""
    return (X @ w + b >= 0).astype(int)


def predict__minus_b(w, b, X):
    """Treats b as a threshold, and so subtracts it."""
    return np.where(X @ w >= b, 1, -1)


def predict__right(w, b, X):
    """A list of Python integers."""
    return [(-1) ** int(np.dot(x, w) < -b) for x in X]


def perceptron__bias_outside(X, y, epochs):
    """The update of b is indented too little, so it runs for every row."""
    w, b = np.zeros(X.shape[1]), 0
    for _ in range(epochs):
        for i in range(len(y)):
            if y[i] * (w @ X[i] + b) <= 0:
                w += y[i] * X[i]
            b += y[i]
    return w, b


def perceptron__parentheses(X, y, epochs):
    """The label multiplies w·x but not b."""
    w, b = np.zeros(X.shape[1]), 0
    for _ in range(epochs):
        for i in range(len(y)):
            if y[i] * w @ X[i] + b <= 0:
                w += y[i] * X[i]
                b += y[i]
    return w, b


def perceptron__right(X, y, epochs):
    """Folds b into w, stops after a clean pass, and returns a list."""
    rows = np.c_[X, np.ones(len(X))] * y[:, None]
    w = np.zeros(rows.shape[1])
    for _ in range(epochs):
        if (rows @ w > 0).all():
            break
        for row in rows:
            w = w + row * (row @ w <= 0)
    return [w[:-1], w[-1]]


def functional_margin__starts_at_zero(w, b, X, y):
    """Starts the running minimum at 0."""
    least = 0
    for i in range(len(y)):
        least = min(least, y[i] * (w @ X[i] + b))
    return least


def functional_margin__argmin(w, b, X, y):
    """Returns the index of the smallest margin."""
    return np.argmin(y * (X @ w + b))


def functional_margin__right(w, b, X, y):
    """Takes each class on its own."""
    scores = X @ w + b
    return min(scores[y > 0].min(), -scores[y < 0].max())


def geometric_margin__b_not_scaled(w, b, X, y):
    """Normalises w but not b."""
    return np.min(y * (X @ (w / np.linalg.norm(w)) + b))


def geometric_margin__b_in_norm(w, b, X, y):
    """Counts b in the norm."""
    return np.min(y * (X @ w + b)) / np.linalg.norm(np.append(w, b))


def geometric_margin__right(w, b, X, y):
    """Measures from a point on the hyperplane."""
    foot = -b * w / (w @ w)
    return sorted(y * ((X - foot) @ w) / np.sqrt(w @ w))[0]


def primal_objective__norm_not_squared(w, b, X, y, C):
    """Does not square the norm."""
    return 0.5 * np.linalg.norm(w) + C * np.maximum(0, 1 - y * (X @ w + b)).sum()


def primal_objective__parentheses(w, b, X, y, C):
    """The label multiplies w·x but not b."""
    return 0.5 * w @ w + C * np.maximum(0, 1 - y * (X @ w) + b).sum()


def primal_objective__right(w, b, X, y, C):
    """Sums over the violators alone."""
    margins = y * (X @ w + b)
    return sum(w**2) / 2 + sum(C * (1 - m) for m in margins if m < 1)


def lagrangian__hinged(w, b, alpha, X, y):
    """Keeps the primal objective's max(0, ·)."""
    return 0.5 * w @ w + alpha @ np.maximum(0, 1 - y * (X @ w + b))


def lagrangian__no_one(w, b, alpha, X, y):
    """Expands the bracket and loses Σα."""
    return 0.5 * w @ w - alpha @ (y * (X @ w + b))


def lagrangian__right(w, b, alpha, X, y):
    """Expanded into four terms."""
    return w @ w / 2 + alpha.sum() - w @ (X.T @ (alpha * y)) - b * (alpha @ y)


def dual_objective__flat_outer(alpha, K, y):
    """Has y * y.T, all ones for a 1-D y, for the outer product."""
    return alpha.sum() - 0.5 * alpha @ (y * y.T * K) @ alpha


def dual_objective__triangle(alpha, K, y):
    """The inner loop starts at i, so each pair counts once."""
    n, u = len(y), alpha * y
    return alpha.sum() - 0.5 * sum(u[i] * u[j] * K[i, j] for i in range(n) for j in range(i, n))


def dual_objective__right(alpha, K, y):
    """One einsum."""
    return np.einsum("i->", alpha) - np.einsum("i,j,i,j,ij", alpha, alpha, y, y, K) / 2


def kkt_violation__signed_balance(alpha, b, K, y, C):
    """Leaves the absolute value off Σαy."""
    f = K @ (alpha * y) + b
    return max(alpha @ y, np.abs(alpha - np.clip(alpha + 1 - y * f, 0, C)).max())


def kkt_violation__abs_after_max(alpha, b, K, y, C):
    """Takes the absolute value after the maximum."""
    f = K @ (alpha * y) + b
    return max(abs(alpha @ y), abs(np.max(alpha - np.clip(alpha + 1 - y * f, 0, C))))


def kkt_violation__right(alpha, b, K, y, C):
    """Clips the step, as a median of three."""
    g = 1 - y * (K @ (alpha * y) + b)
    steps = [sorted([-a, s, C - a])[1] for a, s in zip(alpha, g, strict=True)]
    return np.linalg.norm([*steps, alpha @ y], np.inf)


def solve_dual__clips_after_projecting(K, y, C):
    """Projects on to Σαy = 0 and then clips, which breaks the equality again."""
    Q, alpha = K * np.outer(y, y), np.zeros(len(y))
    rate = 1 / np.linalg.norm(Q, 2)
    for _ in range(500):
        alpha = alpha + rate * (1 - Q @ alpha)
        alpha = np.clip(alpha - y * (alpha @ y) / len(y), 0, C)
    return alpha


def solve_dual__one_pass(K, y, C):
    """SMO that visits each pair once and stops."""
    alpha = np.zeros(len(y))
    for i in range(len(y)):
        for j in range(i):
            eta = K[i, i] + K[j, j] - 2 * K[i, j]
            if eta <= 1e-12:
                continue
            if y[i] == y[j]:
                low, high = max(0, alpha[i] + alpha[j] - C), min(C, alpha[i] + alpha[j])
            else:
                low, high = max(0, alpha[j] - alpha[i]), min(C, C + alpha[j] - alpha[i])
            gap = (K[i] - K[j]) @ (alpha * y) - y[i] + y[j]
            new = min(high, max(low, alpha[j] + y[j] * gap / eta))
            alpha[i] += y[i] * y[j] * (alpha[j] - new)
            alpha[j] = new
    return alpha


def solve_dual__right(K, y, C):
    """A log-barrier method, so that no entry is exactly at a bound."""
    Q, n = K * np.outer(y, y), len(y)
    alpha = min(C, 1) / 2 / np.where(y > 0, np.sum(y > 0), np.sum(y < 0))
    for mu in np.geomspace(min(C, 1), 1e-8 * min(C, 1), 17):
        for _ in range(50):
            g = Q @ alpha - 1 - mu / alpha + mu / (C - alpha)
            H = Q + np.diag(mu / alpha**2 + mu / (C - alpha) ** 2)
            system = np.block([[H, y[:, None]], [y, 0]])
            step = np.linalg.solve(system, np.append(-g, 0))[:n]
            t = 1.0
            while (alpha + t * step <= 0.1 * alpha).any() or (alpha + t * step / 0.9 >= C).any():
                t /= 2
            alpha = alpha + t * step
            if step @ H @ step < 1e-3 * mu:
                break
    return alpha


def intercept__largest_alpha(alpha, K, y, C):
    """Reads b off the largest α, which may be at the bound C."""
    i = np.argmax(alpha)
    return y[i] - K[i] @ (alpha * y)


def intercept__zero_fallback(alpha, K, y, C):
    """Returns 0 when no support vector is free."""
    free = (alpha > 0) & (alpha < C)
    return np.mean((y - K @ (alpha * y))[free]) if free.any() else 0.0


def intercept__right(alpha, K, y, C):
    """Tries the b of every example and keeps the one that violates KKT least."""
    f = K @ (alpha * y)
    return min(y - f, key=lambda b: abs(alpha - np.clip(alpha + 1 - y * (f + b), 0, C)).max())


def primal_weights__no_axis(alpha, X, y):
    """Sums without an axis."""
    return np.sum((alpha * y)[:, None] * X)


def primal_weights__dot(alpha, X, y):
    """Has alpha @ y, one number, for alpha * y."""
    return np.sum(alpha @ y * X, axis=0)


def primal_weights__right(alpha, X, y):
    """Positives minus negatives."""
    return alpha[y == 1] @ X[y == 1] - alpha[y == -1] @ X[y == -1]


def decision_function__b_inside(alpha, b, y, K_test):
    """Adds b inside the sum, once for each training example."""
    return np.sum(alpha * y * K_test + b, axis=1)


def decision_function__signs(alpha, b, y, K_test):
    """Returns the predicted labels, not the scores."""
    return np.sign(K_test @ (alpha * y) + b)


def decision_function__right(alpha, b, y, K_test):
    """Visits the support vectors alone."""
    f = np.full(len(K_test), float(b))
    for j in np.flatnonzero(alpha):
        f += alpha[j] * y[j] * K_test[:, j]
    return f
