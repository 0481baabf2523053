"""Model-written solutions to `svm`: wrong ones, and unusual ones that are right."""

import math

import numpy as np


def _smo(K, y, C, limit=20000):
    a = np.zeros(len(y))
    for _ in range(limit):
        g = y - K @ (a * y)
        up, down = np.where(y > 0, C - a, a), np.where(y > 0, a, C - a)
        i = np.argmax(np.where(up > 1e-12, g, -np.inf))
        j = np.argmin(np.where(down > 1e-12, g, np.inf))
        if g[i] - g[j] < 1e-7:
            break
        t = min(up[i], down[j], (g[i] - g[j]) / max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-12))
        a[i] += y[i] * t
        a[j] -= y[j] * t
    return a


def predict__right(w, b, X):
    """Returns a list of Python integers."""
    return [-1 if score < -b else 1 for score in np.dot(X, w)]


def predict__sign_zero(w, b, X):
    """Uses np.sign, which gives zero on the boundary."""
    return np.sign(X @ w + b)


def predict__zero_one(w, b, X):
    """Returns labels of 0 and 1."""
    return (X @ w + b >= 0).astype(int)


def perceptron__right(X, y, epochs):
    """Folds in the intercept, and stops after a clean pass."""
    rows, u = np.c_[X, np.ones(len(X))], np.zeros(X.shape[1] + 1)
    for _ in range(epochs):
        clean = True
        for row, t in zip(rows, y, strict=False):
            if t * (row[:-1] @ u[:-1] + u[-1]) <= 0:
                u, clean = u + t * row, False
        if clean:
            break
    return [u[:-1].tolist(), u[-1]]


def perceptron__uses_prediction(X, y, epochs):
    """Updates only on a wrong prediction, so skips positive ties."""
    w, b = np.zeros(X.shape[1]), 0
    for _ in range(epochs):
        for x, t in zip(X, y, strict=False):
            if (1 if w @ x + b >= 0 else -1) != t:
                w, b = w + t * x, b + t
    return w, b


def perceptron__bias_outside(X, y, epochs):
    """Leaves the intercept outside the brackets in the test."""
    w, b = np.zeros(X.shape[1]), 0
    for _ in range(epochs):
        for x, t in zip(X, y, strict=False):
            if t * (w @ x) + b <= 0:
                w, b = w + t * x, b + t
    return w, b


def perceptron__batch_update(X, y, epochs):
    """Finds all the mistakes at the start of each pass."""
    w, b = np.zeros(X.shape[1]), 0
    for _ in range(epochs):
        bad = y * (X @ w + b) <= 0
        w, b = w + y[bad] @ X[bad], b + y[bad].sum()
    return w, b


def functional_margin__right(w, b, X, y):
    """Takes the worst of each class separately."""
    s = X @ w + b
    return min(min(s[y == 1]), -max(s[y == -1]))


def functional_margin__absolute(w, b, X, y):
    """Uses the absolute score in place of the label."""
    return np.min(np.abs(X @ w + b))


def functional_margin__bias_outside(w, b, X, y):
    """Does not multiply the intercept by the label."""
    return np.min(y * (X @ w) + b)


def geometric_margin__right(w, b, X, y):
    """Normalises the hyperplane first, then sorts."""
    size = math.hypot(*w)
    return sorted(t * (x @ (w / size) + b / size) for x, t in zip(X, y, strict=False))[0]


def geometric_margin__squared_norm(w, b, X, y):
    """Divides by the squared norm."""
    return np.min(y * (X @ w + b)) / (w @ w)


def geometric_margin__bias_in_norm(w, b, X, y):
    """Includes the intercept in the norm."""
    return np.min(y * (X @ w + b)) / np.linalg.norm(np.append(w, b))


def primal_objective__right(w, b, X, y, C):
    """Adds the slacks one at a time."""
    total = sum(a * a for a in w) / 2
    for x, t in zip(X, y, strict=False):
        if t * (x @ w + b) < 1:
            total += C * (1 - t * (x @ w + b))
    return total


def primal_objective__mean_hinge(w, b, X, y, C):
    """Averages the hinge losses."""
    return 0.5 * w @ w + C * np.mean(np.maximum(0, 1 - y * (X @ w + b)))


def primal_objective__norm_not_squared(w, b, X, y, C):
    """Forgets to square the norm."""
    return 0.5 * np.linalg.norm(w) + C * np.sum(np.maximum(0, 1 - y * (X @ w + b)))


def lagrangian__right(w, b, alpha, X, y):
    """Expands the sum into three terms."""
    return (
        w @ w / 2
        + sum(alpha)
        - w @ sum(a * t * x for a, t, x in zip(alpha, y, X, strict=False))
        - b * (alpha @ y)
    )


def lagrangian__hinged(w, b, alpha, X, y):
    """Clips the constraints at zero, as in the primal."""
    return 0.5 * w @ w + alpha @ np.maximum(0, 1 - y * (X @ w + b))


def lagrangian__drops_bias(w, b, alpha, X, y):
    """Drops b, as if alpha were always feasible."""
    return 0.5 * w @ w + alpha @ (1 - y * (X @ w))


def dual_objective__right(alpha, K, y):
    """Sums over the support vectors only."""
    support = [i for i, a in enumerate(alpha) if a != 0]
    return (
        sum(alpha)
        - sum(alpha[i] * alpha[j] * y[i] * y[j] * K[i, j] for i in support for j in support) / 2
    )


def dual_objective__labels_broadcast(alpha, K, y):
    """Writes y * y.T for the outer product of the labels."""
    return alpha.sum() - 0.5 * alpha @ (y * y.T * K) @ alpha


def dual_objective__solver_sign(alpha, K, y):
    """Returns the negated objective that solvers minimise."""
    return 0.5 * (alpha * y) @ K @ (alpha * y) - alpha.sum()


def kkt_violation__right(alpha, b, K, y, C):
    """Keeps a running maximum, and clips with min and max."""
    worst = abs(sum(alpha * y))
    for i, a in enumerate(alpha):
        f = sum(alpha * y * K[i]) + b
        worst = max(worst, abs(a - min(C, max(0, a + 1 - y[i] * f))))
    return worst


def kkt_violation__no_equality(alpha, b, K, y, C):
    """Forgets the equality constraint."""
    return np.max(np.abs(alpha - np.clip(alpha + 1 - y * (K @ (alpha * y) + b), 0, C)))


def kkt_violation__signed_equality(alpha, b, K, y, C):
    """Forgets the absolute value on the equality constraint."""
    return max(
        alpha @ y, np.max(np.abs(alpha - np.clip(alpha + 1 - y * (K @ (alpha * y) + b), 0, C)))
    )


def kkt_violation__abs_after_max(alpha, b, K, y, C):
    """Takes the absolute value after the maximum."""
    return max(
        abs(alpha @ y), abs(np.max(alpha - np.clip(alpha + 1 - y * (K @ (alpha * y) + b), 0, C)))
    )


def solve_dual__right(K, y, C):
    """Follows the central path of a log barrier with Newton steps."""
    n = len(y)
    Q = np.outer(y, y) * np.asarray(K, dtype=float)
    a = min(C, 1.0) / 2 / np.where(y > 0, np.sum(y > 0), np.sum(y < 0))
    mu = 1.0
    for _ in range(60):
        for _ in range(60):
            g = Q @ a - 1 - mu / a + mu / (C - a)
            H = Q + np.diag(mu / a**2 + mu / (C - a) ** 2)
            u, v = np.linalg.solve(H, np.c_[g, y]).T
            step = v * (y @ u - y @ a) / (y @ v) - u
            size = math.sqrt(max(step @ H @ step, 0) / mu)
            a = a + step / (1 + size)
            if size < 0.05:
                break
        if 2 * n * mu < 1e-5 * (a.sum() - a @ Q @ a / 2):
            break
        mu /= 4
    return a.tolist()


def solve_dual__no_equality(K, y, C):
    """Runs coordinate ascent in the box, ignoring the equality constraint."""
    Q, a = np.outer(y, y) * K, np.zeros(len(y))
    for _ in range(200):
        for i in range(len(y)):
            a[i] = min(C, max(0, a[i] + (1 - Q[i] @ a) / max(Q[i, i], 1e-12)))
    return a


def solve_dual__clips_afterwards(K, y, C):
    """Solves with a much larger box, and clips to C afterwards."""
    return np.clip(_smo(K, y, max(C, 1e3), 5000), 0, C)


def solve_dual__too_few_updates(K, y, C):
    """Stops SMO after n pair updates."""
    return _smo(K, y, C, len(y))


def intercept__right(alpha, K, y, C):
    """Tries every breakpoint, and keeps the one that violates KKT least."""
    s = K @ (alpha * y)

    def violation(b):
        return max(abs(alpha - np.clip(alpha + 1 - y * (s + b), 0, C)))

    return min(y - s, key=violation)


def intercept__all_support_vectors(alpha, K, y, C):
    """Averages over all the support vectors, even those at C."""
    return np.mean((y - K @ (alpha * y))[alpha > 0])


def intercept__zero_fallback(alpha, K, y, C):
    """Returns zero when no support vector is free."""
    free = (alpha > 0) & (alpha < C)
    return np.mean((y - K @ (alpha * y))[free]) if free.any() else 0.0


def intercept__hard_margin_midpoint(alpha, K, y, C):
    """Uses the hard-margin midpoint formula for every C."""
    s = K @ (alpha * y)
    return -(s[y < 0].max() + s[y > 0].min()) / 2


def primal_weights__right(alpha, X, y):
    """Subtracts the negative class from the positive class."""
    return alpha[y > 0] @ X[y > 0] - alpha[y < 0] @ X[y < 0]


def primal_weights__wrong_axis(alpha, X, y):
    """Sums over the features."""
    return np.sum((alpha * y)[:, None] * X, axis=1)


def primal_weights__no_labels(alpha, X, y):
    """Forgets the labels."""
    return alpha @ X


def decision_function__right(alpha, b, y, K_test):
    """Loops over the test points, and returns a list."""
    return [
        b + sum(a * t * k for a, t, k in zip(alpha, y, row, strict=False) if a) for row in K_test
    ]


def decision_function__takes_sign(alpha, b, y, K_test):
    """Returns the predicted label, not the score."""
    return np.sign(K_test @ (alpha * y) + b)


def decision_function__bias_inside(alpha, b, y, K_test):
    """Adds the intercept once for each training example."""
    return np.sum(K_test * alpha * y + b, axis=1)


def decision_function__transposed(alpha, b, y, K_test):
    """Treats K_test as (n, m)."""
    return (alpha * y) @ K_test + b
