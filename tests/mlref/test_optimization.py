import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, optimize
from sklearn.datasets import make_spd_matrix
from sklearn.linear_model import SGDRegressor

from mlref.optimization import (
    backtracking_line_search,
    block_coordinate_descent,
    decayed_learning_rate,
    gradient_descent,
    minibatches,
    stable_learning_rate,
    stochastic_gradient_descent,
)

seeds = st.integers(0, 2**32 - 1)


def quadratic(seed):
    b, start = np.random.default_rng(seed).normal(size=(2, 5))
    return make_spd_matrix(5, random_state=seed), b, start


@given(seeds)
def test_gradient_descent_follows_the_closed_form_on_a_quadratic(seed):
    A, b, start = quadratic(seed)
    best, step = linalg.solve(A, b), np.eye(5) - 0.1 * A
    expected = [best + np.linalg.matrix_power(step, t) @ (start - best) for t in range(8)]
    assert_allclose(gradient_descent(lambda w: A @ w - b, start, 0.1, 7), expected, atol=1e-10)


@pytest.mark.parametrize(("lr", "factor"), [(2 / 11, 9 / 11), (0.19, 0.9), (0.21, 1.1)])
def test_gradient_descent_scales_the_error_by_the_known_factor(lr, factor):
    path = gradient_descent(lambda w: w * [1, 10], [1, 1], lr, 200)
    assert_allclose(np.linalg.norm(path[-1]) / np.linalg.norm(path[-2]), factor)


@given(seeds)
def test_the_stable_rate_separates_convergence_from_divergence(seed):
    A, _, start = quadratic(seed)
    limit = stable_learning_rate(A)
    below, above = (gradient_descent(A.dot, start, k * limit, 600)[-1] for k in (0.99, 1.01))
    assert np.linalg.norm(below) < 1e-3 * np.linalg.norm(start) < 1e-3 * np.linalg.norm(above)


def test_the_rate_decays_from_its_first_value():
    assert [decayed_learning_rate(6, 0.5, t) for t in np.arange(3)] == [6, 4, 3]


@given(seeds, st.floats(0.1, 0.9), st.floats(1e-4, 0.9))
def test_backtracking_takes_the_first_rate_under_a_quadratics_threshold(seed, shrink, c):
    A, _, w = quadratic(seed)
    g = A @ w
    threshold = 2 * (1 - c) * (g @ g) / (g @ A @ g)
    expected = 3 * shrink ** max(0, math.ceil(math.log(threshold / 3, shrink)))
    assert_allclose(backtracking_line_search(lambda x: x @ A @ x / 2, w, g, 3, shrink, c), expected)


def test_backtracking_accepts_equality():
    assert backtracking_line_search(lambda w: w @ w, [1], [2], 2, 0.5, 0.5) == 0.5


def test_backtracking_rejects_a_step_that_leaves_the_domain():
    def f(w):
        return w[0] ** 2 if w[0] > 0 else math.nan

    assert backtracking_line_search(f, [1], [2], 4, 0.5, 0.1) == 0.25


@given(st.integers(0, 60), st.integers(1, 70), seeds)
def test_minibatches_partition_the_examples(n, size, seed):
    batches = minibatches(n, size, np.random.default_rng(seed))
    assert len(batches) == math.ceil(n / size)
    assert all(1 <= len(batch) <= size for batch in batches)
    assert sorted(i for batch in batches for i in batch) == list(range(n))


def test_sgd_reshuffles_and_counts_updates_across_epochs():
    def run():
        seen = []

        def grad(w, batch):
            seen.extend(batch)
            return np.ones(1)

        path = stochastic_gradient_descent(grad, [0], 20, float, 7, 2, np.random.default_rng(0))
        return path, seen

    path, seen = run()
    assert_array_equal(-path[:, 0], [0, 0, 1, 3, 6, 10, 15])
    assert sorted(seen[:20]) == sorted(seen[20:]) == list(range(20))
    assert seen[:20] != seen[20:]
    assert run()[1] == seen


def test_sgd_matches_scikit_learn_on_the_same_order_of_examples():
    rng, order = np.random.default_rng(0), []
    X, y = rng.normal(size=(17, 3)), rng.normal(size=17)

    def grad(w, batch):
        order.extend(batch)
        return (X[batch] @ w - y[batch]) @ X[batch]

    path = stochastic_gradient_descent(
        grad, np.zeros(3), 17, lambda t: decayed_learning_rate(0.2, 1, t), 1, 3, rng
    )
    model = SGDRegressor(penalty=None, fit_intercept=False, shuffle=False, eta0=0.2, power_t=1)
    assert_allclose(path[-1], model.partial_fit(X[order], y[order]).coef_)


@given(seeds)
def test_single_coordinates_make_a_gauss_seidel_sweep(seed):
    A, b, start = quadratic(seed)
    expected = linalg.solve_triangular(A, b - np.triu(A, 1) @ start, lower=True)
    path = block_coordinate_descent(A, b, start, np.arange(5)[:, None], 1)
    assert_allclose(path, [start, expected], atol=1e-10)


def test_each_block_is_minimised_as_scipy_would():
    A, b, x = quadratic(3)
    blocks = [[4, 0], (2,), range(1, 4, 2), [0, 3]]
    path = block_coordinate_descent(A, b, x, blocks, 1)

    def objective(move, axes):
        moved = x + move @ axes
        return moved @ A @ moved / 2 - b @ moved

    for block in blocks:
        axes = np.eye(5)[list(block)]
        x = x + optimize.minimize(objective, np.zeros(len(axes)), (axes,), tol=1e-9).x @ axes
    assert_allclose(path[1], x, atol=1e-5)


@pytest.mark.parametrize("rho", [-0.6, 0.3, 0.95])
def test_a_sweep_shrinks_the_error_by_the_squared_correlation(rho):
    path = block_coordinate_descent([[1, rho], [rho, 1]], [0, 0], [3, 2], [[0], [1]], 5)
    assert_allclose(path[2:], rho**2 * path[1:-1])


@pytest.mark.parametrize("steps", [0, 2])
def test_a_path_neither_changes_nor_shares_its_start(steps):
    A, b, start = quadratic(0)
    start.flags.writeable = False
    rng = np.random.default_rng(0)
    for path in (
        gradient_descent(A.dot, start, 0.1, steps),
        stochastic_gradient_descent(lambda w, _: w, start, 3, lambda t: 0.1, 3, steps, rng),
        block_coordinate_descent(A, b, start, [[0, 1]], steps),
    ):
        assert path.shape == (steps + 1, 5)
        assert_array_equal(path[0], start)
        assert not np.shares_memory(path, start)


@pytest.mark.parametrize(
    ("function", "arguments", "name"),
    [
        (gradient_descent, (abs, [[1]], 0.1, 1), "w0"),
        (gradient_descent, (abs, [1], -0.1, 1), "lr"),
        (gradient_descent, (abs, [1], 0.1, 1.5), "steps"),
        (stable_learning_rate, ([[1, 2]],), "H"),
        (stable_learning_rate, ([[1, 5], [0, 1]],), "H"),
        (stable_learning_rate, ([[1, 2], [2, 1]],), "H"),
        (stable_learning_rate, ([[math.nan]],), "H"),
        (decayed_learning_rate, (1, 1, -1), "t"),
        (backtracking_line_search, (sum, [1], [1, 1], 1, 0.5, 0.1), "g"),
        (backtracking_line_search, (sum, [1], [1], 1, 1, 0.1), "shrink"),
        (backtracking_line_search, (sum, [0], [-1], 1, 0.5, 0.1), "g"),
        (minibatches, (5, 0, None), "batch_size"),
        (stochastic_gradient_descent, (max, [1], 5, float, 2, -1, None), "epochs"),
        (block_coordinate_descent, ([[0]], [1], [1], [[0]], 1), "A"),
        *[
            (block_coordinate_descent, (np.eye(2), [1, 1], [0, 0], blocks, 1), "blocks")
            for blocks in ([0, 1], [[2]], [[-1]], [[0, 0]], [[0.5]], None)
        ],
    ],
)
def test_a_bad_argument_is_named(function, arguments, name):
    with pytest.raises(ValueError, match=f"^{name} must"):
        function(*arguments)
