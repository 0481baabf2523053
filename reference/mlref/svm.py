"""From the perceptron to the support vector machine and its dual.

X is (n, d) with one example a row, w is (d,), b is a number and alpha is (n,). The labels y are
(n,), in {−1, +1}, with both present. K is a positive semi-definite (n, n) Gram matrix, and
f(x) = Σⱼ αⱼ yⱼ K(xⱼ, x) + b. Do not modify an argument.
"""

import numpy as np

from mlref._types import Array
from mlref._validation import array, both_labels, finite, gram, integer, labels, number, validated
from mlref.smo import smo

_plane = validated(X=array("n", "d"), w=array("d"), b=number(), y=labels("n"))
_dual = validated(K=array("n", "n"), alpha=array("n"), y=labels("n"))
_box = validated(C=number(above=0, below=None))


@validated(X=array("n", "d"), w=array("d"), b=number())
def predict(w: Array, b: float, X: Array) -> Array:
    """The sign, −1 or +1, of the score w·xᵢ + b for each row of X, of shape (n,).

    A score of exactly 0 gives +1.
    """
    return np.where(X @ w + b >= 0, 1.0, -1.0)


@validated(X=array("n", "d"), y=labels("n"), epochs=integer())
def perceptron(X: Array, y: Array, epochs: int) -> tuple[Array, float]:
    """The pair (w, b) after `epochs` passes of the perceptron, starting from zeros.

    A pass visits the rows in order, and adds (yᵢxᵢ, yᵢ) to (w, b) whenever yᵢ(w·xᵢ + b) ≤ 0.
    """
    w, b = np.zeros(X.shape[1]), 0.0
    for _ in range(epochs):
        for x, label in zip(X, y, strict=True):
            if label * (w @ x + b) <= 0:
                w, b = w + label * x, b + label
    return w, float(b)


@_plane
def functional_margin(w: Array, b: float, X: Array, y: Array) -> float:
    """The smallest of the numbers yᵢ(w·xᵢ + b)."""
    return float(np.min(y * (X @ w + b)))


@_plane
def geometric_margin(w: Array, b: float, X: Array, y: Array) -> float:
    """The smallest of the numbers yᵢ(w·xᵢ + b) / ‖w‖, for w ≠ 0.

    It is negative when a point is strictly on the wrong side.
    """
    if not np.any(w):
        raise ValueError("w must not be zero")
    return functional_margin(w, b, X, y) / float(np.linalg.norm(w))


@_plane
@validated(C=number(at_least=0))
def primal_objective(w: Array, b: float, X: Array, y: Array, C: float) -> float:
    """The number ½‖w‖² + C Σᵢ max(0, 1 − yᵢ(w·xᵢ + b))."""
    return float(w @ w / 2 + C * np.sum(np.maximum(0, 1 - y * (X @ w + b))))


@validated(X=array("n", "d"), w=array("d"), b=number(), alpha=array("n"), y=labels("n"))
def lagrangian(w: Array, b: float, alpha: Array, X: Array, y: Array) -> float:
    """The number ½‖w‖² + Σᵢ αᵢ(1 − yᵢ(w·xᵢ + b))."""
    return float(w @ w / 2 + alpha @ (1 - y * (X @ w + b)))


@validated(X=array("n", "d"), alpha=array("n"), y=labels("n"))
def primal_weights(alpha: Array, X: Array, y: Array) -> Array:
    """The vector w = Σᵢ αᵢyᵢxᵢ, of shape (d,)."""
    return X.T @ (alpha * y)


@_dual
def dual_objective(alpha: Array, K: Array, y: Array) -> float:
    """The number Σᵢ αᵢ − ½ Σᵢ Σⱼ αᵢ αⱼ yᵢ yⱼ Kᵢⱼ."""
    return float(np.sum(alpha) - (alpha * y) @ K @ (alpha * y) / 2)


@validated(alpha=array("n"), b=number(), y=labels("n"), K_test=array("m", "n"))
def decision_function(alpha: Array, b: float, y: Array, K_test: Array) -> Array:
    """f(z) = Σⱼ αⱼ yⱼ K(xⱼ, z) + b at each of m test points, of shape (m,).

    K_test is (m, n), with a row for each test point and a column for each training example.
    """
    return K_test @ (alpha * y) + b


@_dual
@_box
@validated(b=number())
def kkt_violation(alpha: Array, b: float, K: Array, y: Array, C: float) -> float:
    """The largest of |Σᵢ αᵢyᵢ| and every |αᵢ − clip(αᵢ + 1 − yᵢf(xᵢ), 0, C)|.

    It is zero exactly when (α, b) meets the KKT conditions. C is `inf` for a hard margin.
    """
    margins = y * decision_function(alpha, b, y, K)
    residuals = alpha - np.clip(alpha + 1 - margins, 0, C)
    return float(np.max(np.abs(np.append(residuals, alpha @ y))))


@_box
@validated(K=array("n", "n"), alpha=array("n"), y=both_labels("n"))
def intercept(alpha: Array, K: Array, y: Array, C: float) -> float:
    """Any number b with which the optimal α meets the KKT conditions.

    Entries of α at a bound are exactly 0 or C, and C is `inf` for a hard margin. There may be no
    free support vector, that is, no i with 0 < αᵢ < C.

    Solution: each example bounds b from below or above by the value that would put it on its
    margin, and a free one does both. Take the middle of the interval that is left.
    """
    on_margin = y - K @ (alpha * y)
    from_below = np.where(y > 0, alpha < C, alpha > 0)
    from_above = np.where(y > 0, alpha > 0, alpha < C)
    if not (from_below.any() and from_above.any()):
        raise ValueError("alpha must be optimal, but its Σ αᵢyᵢ is not 0")
    return float(np.max(on_margin[from_below]) + np.min(on_margin[from_above])) / 2


@_box
@validated(K=gram("n"), y=both_labels("n"))
def solve_dual(K: Array, y: Array, C: float) -> Array:
    """An α, of shape (n,), that maximises `dual_objective`. Any method will do; try SMO.

    It must meet 0 ≤ αᵢ ≤ C and Σᵢ αᵢyᵢ = 0, both to 1e-6, and its dual objective must be within
    0.1% of the best. There are at most 60 examples, and rows may repeat. C may be `inf` (a hard
    margin), but only on data that is separable in feature space. You may take up to 10 seconds
    of CPU time for each problem.
    """
    alpha, _ = smo(lambda i: K[i], np.diag(K), y, C, tol=1e-9)
    return alpha


# The rest is asked for only in the assignment's harder part.
@_box
@validated(X=finite("n", "d"), y=both_labels("n"), sigma=number(above=0), Z=finite("m", "d"))
def rbf_distances(X: Array, y: Array, C: float, sigma: float, Z: Array) -> Array:
    """Each row of Z's signed distance, in feature space, from the hyperplane of an RBF SVM: (m,).

    Train the SVM on X and y at the price C, with K(x, z) = exp(−‖x − z‖² / (2σ²)). Z is (m, d),
    and a distance is positive on the side of the label +1. There are at most 60 examples, and
    some support vector is free. The error must be within 1% of the answer's norm.

    Solution: the distance is f(z) / ‖w‖, and although w cannot be formed, ‖w‖² = βᵀKβ.
    """

    def kernel(A: Array) -> Array:
        return np.asarray(np.exp(-np.sum((A[:, None] - X) ** 2, axis=2) / (2 * sigma**2)))

    K = kernel(X)
    alpha = solve_dual(K, y, C)
    scores = decision_function(alpha, intercept(alpha, K, y, C), y, kernel(Z))
    return scores / float(np.sqrt((alpha * y) @ K @ (alpha * y)))


@validated(K=gram("n"), y=both_labels("n"), C=number(above=0))
def squared_slack_svm(K: Array, y: Array, C: float) -> tuple[Array, float]:
    """A pair (β, b), with β of shape (n,), that minimises ½βᵀKβ + C Σᵢ max(0, 1 − yᵢfᵢ)².

    The scores are f = Kβ + b. C is positive and finite, there are at most 60 examples, and rows
    may repeat. The objective must be within 0.1% of the least. Any method will do.

    Solution: the dual is that of a hard margin, on a Gram matrix with 1/(2C) added to its diagonal.
    """
    lifted = K + np.eye(len(y)) / (2 * C)
    alpha = solve_dual(lifted, y, np.inf)
    return alpha * y, intercept(alpha, lifted, y, np.inf)
