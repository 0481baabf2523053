from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, optimize
from sklearn.linear_model import LogisticRegression

from mlref.hessians import (
    conjugate_gradient,
    hessian_vector_product,
    inverse_hvp_gradient_descent,
    largest_eigenvalue,
    newton_cg,
    quadratic_gradient,
    quadratic_objective,
)
from mlref.losses import cross_entropy_gradient, cross_entropy_hessian

seeds = st.integers(0, 2**32 - 1)


def system(seed, eigenvalues=(1, 2, 3, 5, 7, 8, 12)):
    """H and v. The vector is read-only, so that any test fails if a solver writes to it."""
    rng, d = np.random.default_rng(seed), len(eigenvalues)
    Q, v = linalg.qr(rng.normal(size=(d, d)))[0], rng.normal(size=d)
    v.flags.writeable = False
    return (Q * eigenvalues) @ Q.T, v


@given(seeds, st.sampled_from([1e-9, 0.1, 1, 10, 1e9]))
def test_two_gradients_give_scipys_rosenbrock_product(seed, scale):
    w, v = np.random.default_rng(seed).normal(size=(2, 6))
    grad, expected = Mock(wraps=optimize.rosen_der), optimize.rosen_hess_prod(w, scale * v)
    error = hessian_vector_product(grad, w, scale * v) - expected
    assert np.linalg.norm(error) <= 1e-8 * np.linalg.norm(expected)
    assert grad.call_count == 2


@pytest.mark.filterwarnings("error")
def test_a_zero_vector_gives_zeros():
    assert_array_equal(hessian_vector_product(np.exp, [1, 2], [0, 0]), [0, 0])
    assert_array_equal(conjugate_gradient(np.positive, [0, 0], 5, 0), [0, 0])


def test_the_objective_has_its_hand_computed_value():
    assert quadratic_objective([[1, 4], [0, 3]], [1, 2], [2, 1]) == 3.5


@given(seeds)
def test_the_gradient_matches_finite_differences_for_an_asymmetric_matrix(seed):
    v, x, *H = np.random.default_rng(seed).normal(size=(6, 4))
    expected = optimize.approx_fprime(x, lambda x: quadratic_objective(H, v, x), 1e-7)
    assert_allclose(quadratic_gradient(H, v, x), expected, atol=1e-5)


@given(seeds, st.sampled_from([0, 1, 2, 9, 300]))
def test_gradient_descent_sums_the_neumann_series(seed, steps):
    H, v = system(seed)
    left_over = np.linalg.matrix_power(np.eye(7) - 0.15 * H, steps)
    x = inverse_hvp_gradient_descent(H.dot, v, 0.15, steps)
    assert_allclose(x, linalg.solve(H, v - left_over @ v), atol=1e-12)


@given(seeds, st.integers(1, 5))
def test_conjugate_gradient_finds_the_best_point_of_the_krylov_space(seed, steps):
    H, v = system(seed)
    Q = linalg.orth(np.column_stack([np.linalg.matrix_power(H, k) @ v for k in range(steps)]))
    hvp, expected = Mock(wraps=H.dot), Q @ linalg.solve(Q.T @ H @ Q, Q.T @ v)
    assert_allclose(conjugate_gradient(hvp, v, steps, 0), expected, atol=1e-9)
    assert hvp.call_count == steps


def test_three_distinct_eigenvalues_take_three_steps():
    H, v = system(0, [1, 4, 30] * 5)
    hvp = Mock(wraps=H.dot)
    assert_allclose(conjugate_gradient(hvp, v, 100, 1e-10), linalg.solve(H, v))
    assert hvp.call_count == 3


@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
def test_conjugate_gradient_stops_at_the_first_small_relative_residual(scale):
    H, v = system(1)
    iterates = [conjugate_gradient(H.dot, v, steps, 0) for steps in range(7)]
    first = next(x for x in iterates if np.linalg.norm(H @ x - v) <= 0.2 * np.linalg.norm(v))
    assert_allclose(conjugate_gradient(H.dot, scale * v, 50, 0.2), scale * first)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
@pytest.mark.parametrize("eigenvalues", [(1, 1, 1), (1, 2, 3, 50)])
def test_spare_iterations_do_no_harm(eigenvalues, scale):
    H, v = system(2, scale * np.array(eigenvalues))
    assert_allclose(conjugate_gradient(H.dot, v, 2000, 0), linalg.solve(H, v))


@given(seeds, st.sampled_from([1e-6, 1, 1e6]))
def test_power_iteration_finds_the_largest_eigenvalue_within_budget(seed, scale):
    hvp = Mock(wraps=(scale * system(seed)[0]).dot)
    assert_allclose(largest_eigenvalue(hvp, 7, 80, np.random.default_rng(seed + 1)), 12 * scale)
    assert hvp.call_count == 81


@pytest.mark.parametrize("kappa", [10, 1e6])
def test_one_newton_step_solves_a_quadratic_even_when_ill_conditioned(kappa):
    H, v = system(3, np.geomspace(1, kappa, 30))
    path = newton_cg(lambda w: H @ w - v, lambda w, u: H @ u, np.zeros(30), 1)
    assert np.linalg.norm(H @ path[1] - v) <= 1e-8 * np.linalg.norm(v)


def test_newton_steps_are_full_even_when_they_diverge():
    path = newton_cg(lambda w: w / np.hypot(1, w), lambda w, u: u / np.hypot(1, w) ** 3, [2], 2)
    assert_allclose(path, [[2], [-8], [512]])


def test_newton_cg_reaches_scikit_learns_logistic_fit():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 4)), rng.integers(2, size=60)
    path = newton_cg(
        lambda w: cross_entropy_gradient(w, X, y) + w,
        lambda w, u: cross_entropy_hessian(w, X, y) @ u + u,
        np.zeros(4),
        30,
    )
    expected = LogisticRegression(fit_intercept=False, tol=1e-12).fit(X, y).coef_[0]
    assert_allclose(path[[5, 30]], [expected, expected], atol=1e-6)


@pytest.mark.parametrize(
    ("function", "arguments", "name"),
    [
        (hessian_vector_product, (np.exp, [1, 2], [1]), "v"),
        (quadratic_objective, ([[1, 2]], [1], [1]), "H"),
        (quadratic_gradient, ([[1]], [1], [1, 2]), "x"),
        (inverse_hvp_gradient_descent, (np.positive, [1], -1, 1), "lr"),
        (conjugate_gradient, (np.positive, [1], -1, 0), "max_iter"),
        (conjugate_gradient, (np.positive, [1], 1, -1), "tol"),
        (conjugate_gradient, (np.negative, [1], 1, 0), "hvp"),
        (largest_eigenvalue, (np.positive, 0, 1, None), "d"),
        (newton_cg, (np.exp, np.multiply, 1.0, 1), "w0"),
    ],
)
def test_a_bad_argument_is_named(function, arguments, name):
    with pytest.raises(ValueError, match=f"^{name} must"):
        function(*arguments)
