"""Kernels: inner products in a feature space that is never built.

X is (n, d) and Z is (m, d), with one example a row. The labels y are (n,), in {−1, +1}, and K is
an (n, n) matrix. Do not modify an argument.
"""

import itertools
import math
from collections.abc import Callable

import numpy as np

from mlref._types import Array
from mlref._validation import array, both_labels, finite, integer, labels, number, validated
from mlref.smo import smo

_two_samples = validated(X=array("n", "d"), Z=array("m", "d"))
_square = validated(K=finite("n", "n"))

# Halfway, in digits, between what counts as rounding (1e-12) and what counts as real (1e-4).
_KERNEL_ROUNDING = 1e-8


@_two_samples
def linear_kernel(X: Array, Z: Array) -> Array:
    """The (n, m) matrix of xᵢ·zⱼ."""
    return X @ Z.T


@_two_samples
@validated(degree=integer(), c=number(at_least=0))
def polynomial_kernel(X: Array, Z: Array, degree: int, c: float) -> Array:
    """The (n, m) matrix of (c + xᵢ·zⱼ)^degree, for a whole degree and c ≥ 0."""
    return (c + linear_kernel(X, Z)) ** degree


@_two_samples
@validated(sigma=number(above=0))
def rbf_kernel(X: Array, Z: Array, sigma: float) -> Array:
    """The (n, m) matrix of exp(−‖xᵢ − zⱼ‖² / (2σ²)), for σ > 0.

    Solution: ‖x − z‖² = ‖x‖² + ‖z‖² − 2 x·z, which cancels badly far from the origin. Distances
    do not depend on the origin, so move it into the data first.
    """
    origin = Z[0] if len(Z) else 0
    X, Z = X - origin, Z - origin
    squared = np.sum(X**2, axis=1)[:, None] + np.sum(Z**2, axis=1) - 2 * X @ Z.T
    K: Array = np.exp(-np.maximum(squared, 0) / (2 * sigma**2))
    return K


@validated(X=array("n", "d"))
def gram_matrix(k: Callable[[Array, Array], float], X: Array) -> Array:
    """The (n, n) matrix whose entry (i, j) is k(xᵢ, xⱼ).

    k maps two rows, each of shape (d,), to a number. It may not be symmetric: k(x, z) and k(z, x)
    can differ.
    """
    return np.array([[k(x, z) for z in X] for x in X], dtype=float).reshape(len(X), len(X))


@validated(d=integer(), degree=integer())
def feature_count(d: int, degree: int) -> int:
    """The number of monomials in d variables of degree at most `degree`, with the constant 1.

    Solution: C(d + degree, degree).
    """
    return math.comb(d + degree, degree)


@validated(X=array("n", "d"), degree=integer(), c=number(above=0))
def polynomial_features(X: Array, degree: int, c: float) -> Array:
    """The features Φ(X), of shape (n, feature_count(d, degree)), for c > 0.

    Φ(X) Φ(Z)ᵀ must equal polynomial_kernel(X, Z, degree, c) for every X and Z. The columns may
    come in any order, so long as it is the same in every call.

    Solution: put √c in front of x. Each way to choose `degree` of those d + 1 entries, with
    repeats, gives a column: their product, times the root of its multinomial coefficient.
    """
    padded = np.column_stack([np.full(len(X), math.sqrt(c)), X])
    columns = []
    for chosen in itertools.combinations_with_replacement(range(padded.shape[1]), degree):
        repeats = math.prod(math.factorial(chosen.count(j)) for j in set(chosen))
        weight = math.sqrt(math.factorial(degree) // repeats)
        columns.append(weight * np.prod(padded[:, list(chosen)], axis=1))
    return np.column_stack(columns)


@_square
def is_kernel_matrix(K: Array) -> bool:
    """Whether the square matrix K is symmetric and positive semi-definite.

    Its entries are of order 1. An asymmetry or a negative eigenvalue smaller than 1e-12 is
    rounding, and must be forgiven. One larger than 1e-4 is real. Sizes in between are not tested.
    """
    symmetric = np.all(np.abs(K - K.T) <= _KERNEL_ROUNDING)
    return bool(symmetric and np.all(np.linalg.eigvalsh(K) >= -_KERNEL_ROUNDING))


@_square
def mercer_witness(K: Array) -> Array | None:
    """For a symmetric K, any v of shape (n,) with vᵀKv < 0, or None when K is a kernel matrix.

    As in `is_kernel_matrix`, a negative eigenvalue smaller than 1e-12 is rounding, one larger
    than 1e-4 is real, and sizes in between are not tested.

    Solution: an eigenvector of the smallest eigenvalue λ, for which vᵀKv = λ.
    """
    if np.any(np.abs(K - K.T) > _KERNEL_ROUNDING):
        raise ValueError("K must be symmetric")
    if is_kernel_matrix(K):
        return None
    return np.array(np.linalg.eigh(K)[1][:, 0], dtype=float)


@validated(K=array("n", "n"), y=labels("n"), epochs=integer())
def kernel_perceptron(K: Array, y: Array, epochs: int) -> Array:
    """The mistake counts α, of shape (n,), after `epochs` passes, starting from zeros.

    A pass visits the rows in order, and adds 1 to αᵢ whenever yᵢ Σⱼ αⱼ yⱼ Kᵢⱼ ≤ 0.
    """
    alpha = np.zeros(len(y))
    for _ in range(epochs):
        for i in range(len(y)):
            if y[i] * (K[i] @ (alpha * y)) <= 0:
                alpha[i] += 1
    return alpha


@validated(X_train=finite("n", "d"), y_train=both_labels("n"), X_test=finite("m", "d"))
def classify(X_train: Array, y_train: Array, X_test: Array) -> Array:
    """Predictions in {−1, +1} for the rows of X_test, of shape (m,), by any method.

    X_train is (n, d), y_train is (n,) and X_test is (m, d), with n about 400, m about 1,000 and d
    from 2 to 6. The boundary between the classes is not linear, and the data is unscaled: the
    features have very different scales and offsets. You get full marks at 90% accuracy, within
    20 seconds of CPU time for each data set. On the hidden data sets, partial credit starts at
    76%, and your accuracy also goes on the leaderboard.

    Solution: standardise, then fit an RBF support vector machine, with σ and C chosen by
    three-fold cross-validation.
    """
    mean = np.mean(X_train, axis=0)
    spread = np.where(np.ptp(X_train, axis=0) > 0, np.std(X_train, axis=0), np.inf)
    X, Z = (X_train - mean) / spread, (X_test - mean) / spread

    # A wide kernel has gentle features, which need larger weights and so a larger C.
    unit = math.sqrt(X.shape[1])
    settings = [(unit, 30.0), (unit / 2, 10.0), (unit / 4, 3.0)]
    losses = [_held_out_loss(rbf_kernel(X, X, sigma), y_train, C) for sigma, C in settings]
    sigma, C = settings[int(np.argmin(losses))]

    scores = _svm_scores(rbf_kernel(X, X, sigma), y_train, C, rbf_kernel(Z, X, sigma))
    return np.where(scores >= 0, 1.0, -1.0)


def _held_out_loss(K: Array, y: Array, C: float) -> float:
    """The cross-validated count of errors, in which a near miss counts in part to break ties."""
    # Dealing the examples out in order of label gives each fold its share of both classes.
    fold = np.argsort(np.argsort(y, kind="stable")) % 3
    loss = 0.0
    for held in (fold == 0, fold == 1, fold == 2):
        scores = _svm_scores(K[~held][:, ~held], y[~held], C, K[held][:, ~held])
        loss += float(np.sum(np.clip(0.5 - 2 * y[held] * scores, 0, 1)))
    return loss


def _svm_scores(K: Array, y: Array, C: float, K_test: Array) -> Array:
    """The test scores of a support vector machine, solved just well enough to classify."""
    alpha, b = smo(lambda i: K[i], np.diag(K), y, C, tol=0.05)
    return K_test @ (alpha * y) + b


# The rest is asked for only in the assignment's harder part.
@validated(X=finite("n", "d"), y=labels("n"), sigma=number(above=0), ridges=finite("r"))
def leave_one_out(X: Array, y: Array, sigma: float, ridges: Array) -> Array:
    """The leave-one-out error of kernel ridge regression for each λ > 0 in `ridges`: shape (r,).

    For each i, solve (K + λI)β = y without example i, using the RBF kernel of width σ, and let
    fᵢ be that model's score at xᵢ. The error is the mean of (yᵢ − fᵢ)². With n up to 300 and r up
    to 100, there is time to invert a matrix for each λ, but not for each example too.

    Solution: with G = (K + λI)⁻¹ on all the data, yᵢ − fᵢ = (Gy)ᵢ / Gᵢᵢ. One eigendecomposition
    serves every λ.
    """
    if np.any(ridges <= 0):
        raise ValueError("ridges must be positive")
    values, Q = np.linalg.eigh(rbf_kernel(X, X, sigma))
    inverses = 1 / (values + ridges[:, None])
    residuals = (inverses * (y @ Q)) @ Q.T / (inverses @ Q.T**2)
    return np.asarray(np.mean(residuals**2, axis=1))


@_two_samples
@validated(degree=integer())
def square_free_kernel(X: Array, Z: Array, degree: int) -> Array:
    """The (n, m) matrix of φ(xᵢ)·φ(zⱼ), where φ lists products of distinct coordinates.

    φ has one feature for each set of at most `degree` coordinates: their product, which is 1 for
    the empty set. 0 ≤ degree ≤ d ≤ 60, so there may be far too many features to list.

    Solution: a set either leaves out the next coordinate, or adds it to a set with one fewer.
    """
    sums = np.zeros((degree + 1, len(X), len(Z)))
    sums[0] = 1
    for x, z in zip(X.T, Z.T, strict=True):
        sums[1:] += np.outer(x, z) * sums[:-1]
    return np.asarray(np.sum(sums, axis=0))
