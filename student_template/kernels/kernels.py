"""Kernels: inner products in a feature space that is never built.

X is (n, d) and Z is (m, d), with one example a row. The labels y are (n,), in {−1, +1}, and K is
an (n, n) matrix. Do not modify an argument.
"""

# mlgrade kit: 245de089

import numpy as np


def linear_kernel(X, Z):
    """The (n, m) matrix of xᵢ·zⱼ."""
    raise NotImplementedError("linear_kernel")


def polynomial_kernel(X, Z, degree, c):
    """The (n, m) matrix of (c + xᵢ·zⱼ)^degree, for a whole degree and c ≥ 0."""
    raise NotImplementedError("polynomial_kernel")


def rbf_kernel(X, Z, sigma):
    """The (n, m) matrix of exp(−‖xᵢ − zⱼ‖² / (2σ²)), for σ > 0."""
    raise NotImplementedError("rbf_kernel")


def gram_matrix(k, X):
    """The (n, n) matrix whose entry (i, j) is k(xᵢ, xⱼ).

    k maps two rows, each of shape (d,), to a number. It may not be symmetric: k(x, z) and k(z, x)
    can differ.
    """
    raise NotImplementedError("gram_matrix")


def feature_count(d, degree):
    """The number of monomials in d variables of degree at most `degree`, with the constant 1."""
    raise NotImplementedError("feature_count")


def polynomial_features(X, degree, c):
    """The features Φ(X), of shape (n, feature_count(d, degree)), for c > 0.

    Φ(X) Φ(Z)ᵀ must equal polynomial_kernel(X, Z, degree, c) for every X and Z. The columns may
    come in any order, so long as it is the same in every call.
    """
    raise NotImplementedError("polynomial_features")


def is_kernel_matrix(K):
    """Whether the square matrix K is symmetric and positive semi-definite.

    Its entries are of order 1. An asymmetry or a negative eigenvalue smaller than 1e-12 is
    rounding, and must be forgiven. One larger than 1e-4 is real. Sizes in between are not tested.
    """
    raise NotImplementedError("is_kernel_matrix")


def mercer_witness(K):
    """For a symmetric K, any v of shape (n,) with vᵀKv < 0, or None when K is a kernel matrix.

    As in `is_kernel_matrix`, a negative eigenvalue smaller than 1e-12 is rounding, one larger
    than 1e-4 is real, and sizes in between are not tested.
    """
    raise NotImplementedError("mercer_witness")


def kernel_perceptron(K, y, epochs):
    """The mistake counts α, of shape (n,), after `epochs` passes, starting from zeros.

    A pass visits the rows in order, and adds 1 to αᵢ whenever yᵢ Σⱼ αⱼ yⱼ Kᵢⱼ ≤ 0.
    """
    raise NotImplementedError("kernel_perceptron")


def classify(X_train, y_train, X_test):
    """Predictions in {−1, +1} for the rows of X_test, of shape (m,), by any method.

    X_train is (n, d), y_train is (n,) and X_test is (m, d), with n about 400, m about 1,000 and d
    from 2 to 6. The boundary between the classes is not linear, and the data is unscaled: the
    features have very different scales and offsets. You get full marks at 90% accuracy, within
    20 seconds of CPU time for each data set. On the hidden data sets, partial credit starts at
    76%, and your accuracy also goes on the leaderboard.
    """
    raise NotImplementedError("classify")
