"""From the perceptron to the support vector machine and its dual.

X is (n, d) with one example a row, w is (d,), b is a number and alpha is (n,). The labels y are
(n,), in {−1, +1}, with both present. K is a positive semi-definite (n, n) Gram matrix, and
f(x) = Σⱼ αⱼ yⱼ K(xⱼ, x) + b. Do not modify an argument.
"""

# mlgrade kit: 5c48bbfd

import numpy as np


def predict(w, b, X):
    """The sign, −1 or +1, of the score w·xᵢ + b for each row of X, of shape (n,).

    A score of exactly 0 gives +1.
    """
    raise NotImplementedError("predict")


def perceptron(X, y, epochs):
    """The pair (w, b) after `epochs` passes of the perceptron, starting from zeros.

    A pass visits the rows in order, and adds (yᵢxᵢ, yᵢ) to (w, b) whenever yᵢ(w·xᵢ + b) ≤ 0.
    """
    raise NotImplementedError("perceptron")


def functional_margin(w, b, X, y):
    """The smallest of the numbers yᵢ(w·xᵢ + b)."""
    raise NotImplementedError("functional_margin")


def geometric_margin(w, b, X, y):
    """The smallest of the numbers yᵢ(w·xᵢ + b) / ‖w‖, for w ≠ 0.

    It is negative when a point is strictly on the wrong side.
    """
    raise NotImplementedError("geometric_margin")


def primal_objective(w, b, X, y, C):
    """The number ½‖w‖² + C Σᵢ max(0, 1 − yᵢ(w·xᵢ + b))."""
    raise NotImplementedError("primal_objective")


def lagrangian(w, b, alpha, X, y):
    """The number ½‖w‖² + Σᵢ αᵢ(1 − yᵢ(w·xᵢ + b))."""
    raise NotImplementedError("lagrangian")


def primal_weights(alpha, X, y):
    """The vector w = Σᵢ αᵢyᵢxᵢ, of shape (d,)."""
    raise NotImplementedError("primal_weights")


def dual_objective(alpha, K, y):
    """The number Σᵢ αᵢ − ½ Σᵢ Σⱼ αᵢ αⱼ yᵢ yⱼ Kᵢⱼ."""
    raise NotImplementedError("dual_objective")


def decision_function(alpha, b, y, K_test):
    """f(z) = Σⱼ αⱼ yⱼ K(xⱼ, z) + b at each of m test points, of shape (m,).

    K_test is (m, n), with a row for each test point and a column for each training example.
    """
    raise NotImplementedError("decision_function")


def kkt_violation(alpha, b, K, y, C):
    """The largest of |Σᵢ αᵢyᵢ| and every |αᵢ − clip(αᵢ + 1 − yᵢf(xᵢ), 0, C)|.

    It is zero exactly when (α, b) meets the KKT conditions. C is `inf` for a hard margin.
    """
    raise NotImplementedError("kkt_violation")


def intercept(alpha, K, y, C):
    """Any number b with which the optimal α meets the KKT conditions.

    Entries of α at a bound are exactly 0 or C, and C is `inf` for a hard margin. There may be no
    free support vector, that is, no i with 0 < αᵢ < C.
    """
    raise NotImplementedError("intercept")


def solve_dual(K, y, C):
    """An α, of shape (n,), that maximises `dual_objective`. Any method will do; try SMO.

    It must meet 0 ≤ αᵢ ≤ C and Σᵢ αᵢyᵢ = 0, both to 1e-6, and its dual objective must be within
    0.1% of the best. There are at most 60 examples, and rows may repeat. C may be `inf` (a hard
    margin), but only on data that is separable in feature space. You may take up to 10 seconds
    of CPU time for each problem.
    """
    raise NotImplementedError("solve_dual")
