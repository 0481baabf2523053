import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Perceptron
from sklearn.metrics import hinge_loss
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from mlref import svm

seeds = st.integers(0, 2**32 - 1)
costs = st.sampled_from([0.001, 0.1, 1, 30])
X3, Y3 = np.array([[3.0, 3], [4, 3], [1, 1]]), np.array([1.0, 1, -1])
K3 = X3 @ X3.T


def overlapping(seed, n=31):
    rng = np.random.default_rng(seed)
    y = np.append([1.0, -1.0], rng.choice([-1.0, 1.0], n - 2, p=[0.4, 0.6]))
    return rng.normal(size=(n, 3)) + 0.7 * y[:, None] + 1, y


def test_a_score_of_zero_predicts_plus_one():
    assert_array_equal(svm.predict([1, -1], 1, [[0, 1], [0, 2], [5, 0]]), [1, -1, 1])


@pytest.mark.parametrize("epochs", [1, 2, 7])
def test_the_perceptron_matches_scikit_learn(epochs):
    X, y = overlapping(0)
    theirs = Perceptron(shuffle=False, max_iter=epochs, tol=None).fit(X, y)
    w, b = svm.perceptron(X, y, epochs)
    assert_allclose(np.append(w, b), np.append(theirs.coef_, theirs.intercept_))


def test_margins_are_signed_and_only_the_geometric_one_is_a_distance():
    X = [[3, 4], [-3, -4]]
    assert svm.functional_margin([3, 4], -5, X, [1, -1]) == 20
    assert svm.geometric_margin([3, 4], -5, X, [1, -1]) == 4
    assert svm.geometric_margin([30, 40], -50, X, [-1, 1]) == -6


def test_the_primal_objective_charges_scikit_learns_hinge_loss():
    X, y = overlapping(1)
    w = np.array([1.0, -2, 2])
    expected = 4.5 + 3 * len(y) * hinge_loss(y, X @ w + 0.4)
    assert svm.primal_objective(w, 0.4, X, y, 3) == pytest.approx(expected)


@given(seeds)
def test_the_dual_is_the_least_lagrangian_and_lies_below_the_primal(seed):
    X, y = overlapping(seed)
    rng = np.random.default_rng(seed)
    alpha, w, b = rng.random(len(y)), rng.normal(size=3), rng.normal()
    for side in (y > 0, y < 0):
        alpha[side] /= alpha[side].sum()
    dual = svm.dual_objective(alpha, X @ X.T, y)
    assert svm.lagrangian(svm.primal_weights(alpha, X, y), b, alpha, X, y) == pytest.approx(dual)
    assert dual <= svm.lagrangian(w, b, alpha, X, y) <= svm.primal_objective(w, b, X, y, 1)


def test_three_points_have_their_known_solution():
    alpha = svm.solve_dual(K3, Y3, np.inf)
    assert_allclose(alpha, [0.25, 0, 0.25], atol=1e-9)
    assert_allclose(svm.primal_weights(alpha, X3, Y3), [0.5, 0.5])
    assert svm.intercept(alpha, K3, Y3, np.inf) == pytest.approx(-2)


def test_xor_has_its_known_solution():
    X, y = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]), [1, -1, -1, 1]
    K = (1 + X @ X.T) ** 2
    alpha = svm.solve_dual(K, y, np.inf)
    assert_allclose(alpha, 1 / 8)
    assert svm.intercept(alpha, K, y, np.inf) == pytest.approx(0, abs=1e-8)


@given(seeds, costs, st.booleans())
def test_the_dual_objective_matches_libsvm_even_with_repeated_rows(seed, C, repeat):
    X, y = overlapping(seed)
    if repeat:
        X[20:] = X[:11]
    K = rbf_kernel(X, gamma=0.4)
    theirs = SVC(C=C, kernel="precomputed", tol=1e-9).fit(K, y)
    beta, rows = theirs.dual_coef_[0], theirs.support_
    best = np.abs(beta).sum() - beta @ K[np.ix_(rows, rows)] @ beta / 2
    alpha = svm.solve_dual(K, y, C)
    assert np.all((alpha >= 0) & (alpha <= C))
    assert svm.dual_objective(alpha, K, y) == pytest.approx(best, rel=1e-7)
    assert svm.kkt_violation(alpha, svm.intercept(alpha, K, y, C), K, y, C) < 1e-8


@pytest.mark.parametrize("C", [0.001, 0.1, 10])
def test_decision_values_match_libsvm(C):
    (X, y), (Z, _) = overlapping(2), overlapping(3, n=7)
    theirs = SVC(C=C, kernel="linear", tol=1e-9).fit(X, y)
    alpha = svm.solve_dual(X @ X.T, y, C)
    scores = svm.decision_function(alpha, svm.intercept(alpha, X @ X.T, y, C), y, Z @ X.T)
    # libsvm keeps its kernel values in single precision.
    assert_allclose(scores, theirs.decision_function(Z), atol=1e-4)


def test_with_no_free_support_vector_a_whole_interval_of_intercepts_is_optimal():
    alpha = svm.solve_dual(K3, Y3, 0.1)
    assert_array_equal(alpha, [0.1, 0, 0.1])
    assert -0.4 <= svm.intercept(alpha, K3, Y3, 0.1) <= -0.2
    violations = [svm.kkt_violation(alpha, b, K3, Y3, 0.1) for b in (-0.45, -0.4, -0.2, -0.17)]
    assert_allclose(violations, [0.05, 0, 0, 0.03], atol=1e-12)


def test_unbalanced_multipliers_violate_kkt_even_when_every_margin_is_right():
    assert svm.kkt_violation([1, 0.25], 0, np.diag([1, 4]), [1, -1], 5) == 0.75


@pytest.mark.parametrize(
    ("name", "function", "arguments"),
    [
        ("w", svm.predict, ([1, 2, 3], 0, X3)),
        ("y", svm.perceptron, (X3, [1, 1, 0], 1)),
        ("epochs", svm.perceptron, (X3, Y3, -1)),
        ("w", svm.geometric_margin, ([0, 0], 1, X3, Y3)),
        ("C", svm.primal_objective, ([1, 1], 0, X3, Y3, -1)),
        ("alpha", svm.dual_objective, ([1, 1], K3, Y3)),
        ("C", svm.solve_dual, (K3, Y3, 0)),
        ("y", svm.solve_dual, (K3, [1, 1, 1], 1)),
        ("K", svm.solve_dual, (-K3, Y3, 1)),
        ("K", svm.solve_dual, (np.triu(K3), Y3, 1)),
        ("K", svm.solve_dual, (K3 * np.nan, Y3, 1)),
        ("alpha", svm.intercept, ([1, 1, 0], K3, Y3, 1)),
        ("K_test", svm.decision_function, ([1, 0, 1], 0, Y3, X3)),
    ],
)
def test_a_bad_argument_is_named(name, function, arguments):
    with pytest.raises(ValueError, match=f"^{name} must"):
        function(*arguments)
