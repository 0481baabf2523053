import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import make_circles, make_moons
from sklearn.linear_model import Perceptron
from sklearn.metrics import pairwise
from sklearn.preprocessing import PolynomialFeatures

from mlref import kernels

seeds = st.integers(0, 2**32 - 1)
EYE = np.eye(2)


def samples(seed, d=3):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(10, d)), rng.normal(size=(7, d))


def test_the_three_kernels_match_scikit_learn():
    X, Z = samples(0)
    assert_allclose(kernels.linear_kernel(X, Z), pairwise.linear_kernel(X, Z))
    assert_allclose(
        kernels.polynomial_kernel(X, Z, 3, 0.5),
        pairwise.polynomial_kernel(X, Z, degree=3, gamma=1, coef0=0.5),
    )
    assert_allclose(kernels.rbf_kernel(X, Z, 3), pairwise.rbf_kernel(X, Z, gamma=1 / 18))


def test_the_rbf_kernel_keeps_its_digits_far_from_the_origin():
    X, Z = (points + 1e8 for points in samples(0))
    assert_allclose(kernels.rbf_kernel(X, Z, 1), np.exp(-cdist(X, Z, "sqeuclidean") / 2))


def test_a_gram_matrix_keeps_the_order_of_the_arguments():
    K = kernels.gram_matrix(lambda x, z: x[0] - z[0] / 2, [[1], [4]])
    assert_array_equal(K, [[0.5, -1], [3.5, 2]])


@given(seeds, st.integers(1, 4), st.integers(0, 5), st.floats(0.1, 4))
def test_polynomial_features_reproduce_the_kernel_with_one_column_a_monomial(seed, d, degree, c):
    X, Z = samples(seed, d)
    left, right = (kernels.polynomial_features(points, degree, c) for points in (X, Z))
    monomials = PolynomialFeatures(degree).fit(X).n_output_features_
    assert left.shape[1] == kernels.feature_count(d, degree) == monomials
    assert_allclose(left @ right.T, (c + X @ Z.T) ** degree, atol=1e-8)


@given(seeds)
def test_singular_gram_matrices_are_kernel_matrices(seed):
    X, _ = samples(seed)
    assert kernels.is_kernel_matrix(X @ X.T) is True
    assert kernels.mercer_witness(X @ X.T) is None


@given(seeds)
def test_a_small_real_negative_eigenvalue_has_a_witness(seed):
    X, _ = samples(seed)
    K = X @ X.T - 1e-4 * np.eye(len(X))
    v = kernels.mercer_witness(K)
    assert kernels.is_kernel_matrix(K) is False
    assert v @ K @ v < 0


@pytest.mark.parametrize(
    ("K", "expected"),
    [
        ([[0, 0], [0, 0]], True),
        ([[1, 1e-12], [0, -1e-12]], True),
        ([[1, 1e-4], [0, 1]], False),
        ([[1, 5], [0, 1]], False),
        ([[1, 2], [2, 1]], False),
    ],
)
def test_rounding_is_forgiven_and_real_faults_are_not(K, expected):
    assert kernels.is_kernel_matrix(K) is expected


@pytest.mark.parametrize("epochs", [1, 6])
def test_the_kernel_perceptron_is_scikit_learns_perceptron_on_the_features(epochs):
    X, y = make_moons(40, noise=0.3, random_state=0)
    y = 2 * y - 1
    features = kernels.polynomial_features(X, 2, 1)
    theirs = Perceptron(fit_intercept=False, shuffle=False, max_iter=epochs, tol=None)
    alpha = kernels.kernel_perceptron(kernels.polynomial_kernel(X, X, 2, 1), y, epochs)
    assert_allclose((alpha * y) @ features, theirs.fit(features, y).coef_[0])


@pytest.mark.parametrize(
    ("X", "y"),
    [
        make_moons(1400, noise=0.2, random_state=0),
        make_circles(1400, noise=0.12, factor=0.5, random_state=0),
    ],
)
def test_classify_learns_curved_boundaries_despite_scales_offsets_and_a_constant(X, y):
    X, y = np.column_stack([X * [1e-3, 1e4] + [50, -1e6], np.full(len(X), 0.1)]), 2 * y - 1
    assert np.mean(kernels.classify(X[:400], y[:400], X[400:]) == y[400:]) > 0.95


def test_classify_works_with_fewer_examples_than_folds():
    assert_array_equal(kernels.classify([[0], [10]], [-1, 1], [[1], [9]]), [-1, 1])


@pytest.mark.parametrize(
    ("name", "function", "arguments"),
    [
        ("Z", kernels.linear_kernel, (EYE, np.eye(3))),
        ("c", kernels.polynomial_kernel, (EYE, EYE, 2, -1)),
        ("degree", kernels.polynomial_kernel, (EYE, EYE, 2.5, 1)),
        ("sigma", kernels.rbf_kernel, (EYE, EYE, 0)),
        ("d", kernels.feature_count, (-1, 2)),
        ("c", kernels.polynomial_features, (EYE, 2, 0)),
        ("K", kernels.is_kernel_matrix, (np.ones((2, 3)),)),
        ("K", kernels.mercer_witness, ([[1, 5], [0, 1]],)),
        ("y", kernels.kernel_perceptron, (EYE, [0, 1], 1)),
        ("y_train", kernels.classify, (EYE, [1, 1], EYE)),
        ("X_test", kernels.classify, (EYE, [1, -1], np.eye(3))),
    ],
)
def test_a_bad_argument_is_named(name, function, arguments):
    with pytest.raises(ValueError, match=f"^{name} must"):
        function(*arguments)
