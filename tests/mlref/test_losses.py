import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, special
from sklearn import linear_model, metrics

from mlref import losses

seeds = st.integers(0, 2**32 - 1)
EXTREME_SCORES = [sign * z for z in (1e-9, 1, 20, 37, 40, 700, 710, 1000) for sign in (1, -1)]


def problem(seed, labels=(0, 1), n=23, d=5):
    rng = np.random.default_rng(seed)
    return rng.normal(size=d), rng.normal(0.3, 1, (n, d)), rng.permutation(np.resize(labels, n))


@given(seeds)
def test_each_loss_is_the_sum_whose_mean_scikit_learn_reports(seed):
    w, X, y = problem(seed)
    z, n, signs = X @ w, len(y), 2 * y - 1
    assert_allclose(losses.squared_error(w, X, y), n * metrics.mean_squared_error(y, z))
    assert_allclose(losses.cross_entropy(w, X, y), n * metrics.log_loss(y, special.expit(z)))
    assert_allclose(losses.hinge_loss(w, X, signs), n * metrics.hinge_loss(signs, z))


@pytest.mark.parametrize(
    ("function", "derivative", "labels"),
    [
        (losses.squared_error, losses.squared_error_gradient, (-1.5, 0.2, 3)),
        (losses.squared_error_gradient, losses.squared_error_hessian, (-1.5, 0.2, 3)),
        (losses.cross_entropy, losses.cross_entropy_gradient, (0, 1)),
        (losses.cross_entropy_gradient, losses.cross_entropy_hessian, (0, 1)),
        (losses.hinge_loss, losses.hinge_subgradient, (-1, 1)),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_derivatives_match_scipys_finite_differences(function, derivative, labels, seed):
    w, X, y = problem(seed, labels)
    expected = optimize.approx_fprime(w, function, 1e-7, X, y)
    assert_allclose(derivative(w, X, y), expected, atol=1e-5 * np.linalg.norm(expected))


def test_gradients_vanish_at_scikit_learns_fits():
    _, X, y = problem(0, n=80)
    linear = linear_model.LinearRegression(fit_intercept=False).fit(X, y)
    logistic = linear_model.LogisticRegression(C=1e12, fit_intercept=False, tol=1e-10).fit(X, y)
    assert_allclose(losses.squared_error_gradient(linear.coef_, X, y), 0, atol=1e-10)
    assert_allclose(losses.cross_entropy_gradient(logistic.coef_[0], X, y), 0, atol=1e-5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("z", EXTREME_SCORES)
@pytest.mark.parametrize("y", [0, 1])
def test_logistic_functions_match_mpmath_at_extreme_scores(z, y):
    with mpmath.workdps(500):
        p = 1 / (1 + mpmath.exp(-mpmath.mpf(z)))
        loss, slope, curvature = -mpmath.log(p if y else 1 - p), p - y, p * (1 - p)
    arguments = [z], [[1]], [y]
    assert_allclose(losses.sigmoid(z), float(p), rtol=1e-14, atol=1e-300)
    assert_allclose(losses.cross_entropy(*arguments), float(loss), rtol=1e-14, atol=1e-300)
    assert_allclose(losses.cross_entropy_gradient(*arguments), float(slope), rtol=0, atol=1e-15)
    assert_allclose(
        losses.cross_entropy_hessian(*arguments), float(curvature), rtol=1e-14, atol=1e-300
    )


@pytest.mark.filterwarnings("error")
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_sigmoid_matches_scipy_for_every_finite_score(z):
    assert_allclose(losses.sigmoid(z), special.expit(z), rtol=0, atol=1e-15)


@pytest.mark.parametrize("shape", [(), (1,), (0,), (3, 1), (2, 3, 4)])
def test_sigmoid_keeps_the_shape(shape):
    assert np.shape(losses.sigmoid(np.zeros(shape))) == shape


def test_the_losses_at_zero_have_their_known_values():
    _, X, y = problem(1)
    w = np.zeros(5)
    assert_allclose(losses.cross_entropy(w, X, y), 23 * np.log(2))
    assert_allclose(losses.cross_entropy_hessian(w, X, y), X.T @ X / 4)
    assert losses.hinge_loss(w, X, 2 * y - 1) == 23


@pytest.mark.parametrize("hessian", [losses.squared_error_hessian, losses.cross_entropy_hessian])
@given(seeds)
def test_hessians_are_symmetric_and_semi_definite_with_few_examples(hessian, seed):
    H = hessian(*problem(seed, n=3))
    assert_allclose(H, H.T, atol=1e-12)
    assert np.linalg.eigvalsh(H)[0] > -1e-12


@given(seeds)
def test_the_hinge_subgradient_supports_the_loss_at_a_kink(seed):
    direction, X, y = problem(seed, (-1, 1))
    w = np.eye(5)[0]
    X[:6, 0] = y[:6]
    slope = losses.hinge_subgradient(w, X, y) @ direction
    for t in (-1, -1e-4, 1e-4, 1):
        rise = losses.hinge_loss(w + t * direction, X, y) - losses.hinge_loss(w, X, y)
        assert rise >= t * slope - 1e-10


@given(seeds)
def test_numerical_gradient_matches_the_rosenbrock_gradient(seed):
    w = problem(seed)[0]
    expected = optimize.rosen_der(w)
    error = losses.numerical_gradient(optimize.rosen, w) - expected
    assert np.linalg.norm(error) <= 1e-8 * np.linalg.norm(expected)


def test_lists_of_integers_stand_for_arrays():
    assert_array_equal(losses.squared_error_gradient([1, 2], [[1, 0], [3, 1]], (0, 1)), [26, 8])
    assert_allclose(losses.numerical_gradient(lambda w: w @ w, [1, 2]), [2, 4])


@pytest.mark.parametrize(
    ("function", "arguments", "name"),
    [
        (losses.squared_error, ([1], [[1, 2]], [1]), "w"),
        (losses.squared_error_gradient, ([1, 2], [1, 2], [1]), "X"),
        (losses.squared_error_hessian, ([1], [[1], [2]], [[1], [2]]), "y"),
        (losses.sigmoid, ("high",), "z"),
        (losses.cross_entropy, ([1], [[1]], [-1]), "y"),
        (losses.cross_entropy_gradient, ([1], [[1]], [0.5]), "y"),
        (losses.cross_entropy_hessian, ([1], [[1]], [0, 1]), "y"),
        (losses.hinge_loss, ([1], [[1]], [0]), "y"),
        (losses.hinge_subgradient, ([1], [[1], [1, 2]], [1, 1]), "X"),
        (losses.numerical_gradient, (sum, [[1]]), "w"),
    ],
)
def test_a_bad_argument_is_named(function, arguments, name):
    with pytest.raises(ValueError, match=f"^{name} must"):
        function(*arguments)
