"""The functions of the harder parts, against other libraries and against brute force."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime, minimize, rosen, rosen_der, rosen_hess_prod
from scipy.stats import bernoulli
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Lasso
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.svm import SVC

from mlref import hessians, kernels, learning_theory, losses, optimization, svm


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def labelled(rng, n=15, d=4):
    y = rng.permutation(np.resize([1.0, 1.0, -1.0], n))
    return rng.normal(size=(n, d)) + 0.4 * y[:, None], y


def test_the_noisy_loss_is_a_likelihood_with_its_gradient(rng):
    (X, y), w = labelled(rng), rng.normal(size=4)

    def loss(w):
        p = 1 / (1 + np.exp(-X @ w))
        return -bernoulli.logpmf(y > 0, 0.9 * p + 0.1 * (1 - p)).sum()

    value, gradient = losses.noisy_cross_entropy(w, X, y > 0, 0.1)
    assert_allclose(value, loss(w))
    assert_allclose(gradient, approx_fprime(w, loss), atol=1e-5)


def test_no_step_on_a_grid_beats_the_line_search(rng):
    (X, y), (w, v) = labelled(rng), rng.normal(size=(2, 4))
    steps = [losses.hinge_line_search(w, v, X, y), *np.linspace(-5, 5, 201)]
    assert np.argmin([losses.hinge_loss(w + t * v, X, y) for t in steps]) == 0


@pytest.mark.parametrize("steps", [0, 1, 4, 60])
def test_momentum_keeps_its_promise_at_every_eigenvalue(steps):
    values = np.linspace(2, 200, 500)
    errors = optimization.accelerated_descent(lambda w: values * w, np.ones(500), 2, 200, steps)
    assert np.abs(errors).max() <= (1 + 2 * steps) * (9 / 11) ** steps


def test_the_lasso_agrees_with_scikit_learn(rng):
    X, y = labelled(rng)
    theirs = Lasso(alpha=6 / (2 * len(y)), fit_intercept=False, tol=1e-12).fit(X, y).coef_
    assert_allclose(optimization.lasso(X, y, 6), theirs, atol=1e-8)


@pytest.mark.parametrize("values", [[-3, 1, 3], [1, 2, 5], [-9, -7, -1], [4]])
def test_the_smallest_eigenvalue_has_either_sign(values, rng):
    found = hessians.smallest_eigenvalue(lambda u: values * u, len(values), rng)
    assert_allclose(found, values[0])


def test_safe_newton_follows_rosenbrocks_valley(rng):
    w = hessians.safe_newton(rosen, rosen_der, rosen_hess_prod, rng.normal(0, 3, 2))
    assert_allclose(w, 1, atol=1e-5)


def test_rbf_distances_agree_with_libsvm(rng):
    (X, y), Z = labelled(rng), rng.normal(size=(6, 4))
    model = SVC(C=2, gamma=1 / 4.5, tol=1e-9).fit(X, y)
    beta = model.dual_coef_[0]
    length = np.sqrt(beta @ rbf_kernel(model.support_vectors_, gamma=1 / 4.5) @ beta)
    assert_allclose(svm.rbf_distances(X, y, 2, 1.5, Z), model.decision_function(Z) / length, 1e-4)


def test_the_squared_slack_dual_solves_its_primal(rng):
    X, y = labelled(rng)

    def primal(u):
        return u[1:] @ u[1:] / 2 + 3 * np.sum(np.maximum(0, 1 - y * (X @ u[1:] + u[0])) ** 2)

    beta, b = svm.squared_slack_svm(X @ X.T, y, 3)
    assert_allclose([b, *X.T @ beta], minimize(primal, np.zeros(5)).x, atol=1e-4)


def test_leave_one_out_agrees_with_refitting(rng):
    X, y = labelled(rng, n=8)
    model = KernelRidge(alpha=0.3, kernel="rbf", gamma=1 / 4.5)
    scores = cross_val_predict(model, X, y, cv=LeaveOneOut())
    assert_allclose(kernels.leave_one_out(X, y, 1.5, [0.3]), [np.mean((y - scores) ** 2)])


@pytest.mark.parametrize("degree", [0, 2, 4])
def test_the_square_free_kernel_agrees_with_its_features(degree, rng):
    X, _ = labelled(rng)
    sets = [list(s) for k in range(degree + 1) for s in itertools.combinations(range(4), k)]
    features = np.column_stack([X[:, s].prod(axis=1) for s in sets])
    assert_allclose(kernels.square_free_kernel(X, X[:3], degree), features @ features[:3].T)


def test_a_decision_list_fits_what_one_can_and_refuses_xor():
    X = np.array(list(itertools.product([-1, 1], repeat=3)))
    y = np.where(X[:, 2] > 0, 1, np.where(X[:, 0] < 0, -1, X[:, 1]))
    rules = learning_theory.learn_decision_list(X, y)
    assert [next(label for j, s, label in rules if x[j] == s) for x in X] == list(y)
    with pytest.raises(ValueError, match=r"^y must"):
        learning_theory.learn_decision_list(X, X[:, 0] * X[:, 1])


@pytest.mark.parametrize("k", range(5))
def test_fit_switches_agrees_with_trying_every_labelling(k, rng):
    y, every = rng.choice([-1, 1], 10), np.array(list(itertools.product([-1, 1], repeat=10)))
    allowed = every[np.count_nonzero(np.diff(every), axis=1) <= k]
    fit = learning_theory.fit_switches(y, k)
    assert fit.tolist() in allowed.tolist() and fit @ y == np.max(allowed @ y)
