import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg
from sklearn.linear_model import Ridge

from mlref.influence import influence_on_loss, influence_on_weights


@pytest.mark.parametrize("ridge", [0.0, 3.0])
def test_influence_is_the_derivative_of_scikit_learns_reweighted_fit(ridge):
    rng = np.random.default_rng(0)
    X, y, x_test = rng.normal(size=(13, 4)), rng.normal(size=13), rng.normal(size=4)

    def fit(extra):
        return Ridge(ridge, fit_intercept=False).fit(X, y, sample_weight=1 + extra).coef_

    w = fit(np.zeros(13))
    moves = np.array([(fit(extra) - fit(-extra)) / 2e-5 for extra in 1e-5 * np.eye(13)])
    hvp, gradients = (X.T @ X).dot, (X @ w - y)[:, None] * X
    assert_allclose([influence_on_weights(hvp, g, ridge) for g in gradients], moves, atol=1e-8)
    assert_allclose(influence_on_loss(hvp, gradients, x_test, ridge), moves @ x_test, atol=1e-8)


def test_a_singular_hessian_is_refused_until_it_is_damped():
    H = np.diag([1.0, 0.0])
    with pytest.raises(ValueError, match="raise damping"):
        influence_on_weights(H.dot, [1, 1])
    assert_allclose(
        influence_on_weights(H.dot, [1, 1], 0.5), -linalg.solve(H + np.eye(2) / 2, [1, 1])
    )


def test_a_bad_argument_is_named():
    with pytest.raises(ValueError, match=r"^damping must"):
        influence_on_weights(np.positive, [1], -1)
    with pytest.raises(ValueError, match=r"^test_gradient must"):
        influence_on_loss(np.positive, [[1, 2]], [1])
