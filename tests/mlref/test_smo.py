import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_moons
from sklearn.metrics.pairwise import rbf_kernel

from mlref import svm
from mlref.smo import ConvergenceError, smo


def solve(K, y, C, **options):
    return smo(lambda i: K[i].copy(), np.diag(K), np.array(y, dtype=float), C, **options)


def moons(n):
    X, y = make_moons(n, noise=0.3, random_state=0)
    return X, 2.0 * y - 1


def test_unscaled_features_and_a_large_c_close_the_duality_gap_in_few_steps():
    X, y = moons(60)
    X = X * [100, 0.1] + 50
    alpha, b = solve(X @ X.T, y, 1000, tol=1e-7, max_steps=20_000)
    primal = svm.primal_objective(svm.primal_weights(alpha, X, y), b, X, y, 1000)
    assert svm.dual_objective(alpha, X @ X.T, y) == pytest.approx(primal, rel=1e-5)


def test_a_hard_margin_separates_noisy_labels_in_feature_space():
    X, y = moons(60)
    K = rbf_kernel(X, gamma=1)
    alpha, b = solve(K, y, np.inf, tol=1e-7)
    margins = y * svm.decision_function(alpha, b, y, K)
    assert margins.min() == pytest.approx(1, abs=1e-6)
    assert_allclose(margins[alpha > 0], 1, atol=1e-6)


@pytest.mark.parametrize("value", [0.0, 3.0])
def test_identical_rows_with_opposite_labels_go_to_the_bound(value):
    alpha, b = solve(np.full((4, 4), value), [1, -1, 1, -1], 2.5)
    assert_array_equal(alpha, 2.5)
    assert -1 <= b <= 1


@pytest.mark.parametrize(
    ("X", "y"), [moons(60), ([[1], [1]], [1, -1]), ([[0], [1], [2]], [1, -1, 1])]
)
def test_a_hard_margin_on_inseparable_data_is_a_clear_error(X, y):
    with pytest.raises(ConvergenceError, match="not separable"):
        solve(np.inner(X, X).astype(float), y, np.inf)


def test_running_out_of_steps_is_a_clear_error():
    X, y = moons(60)
    with pytest.raises(ConvergenceError, match="in 5 steps"):
        solve(rbf_kernel(X), y, 1, max_steps=5)


def test_a_roomy_cache_computes_each_row_once_and_only_when_needed():
    X, y = moons(200)
    K, asked = rbf_kernel(X), []
    smo(lambda i: asked.append(i) or K[i], np.diag(K), y, 10)
    assert len(asked) == len(set(asked)) < len(y)


def test_a_small_cache_bounds_memory_and_changes_no_result():
    X, y = moons(600)
    K = rbf_kernel(X)
    peaks, results = [], []
    for cache_bytes in (50_000, 50_000_000):
        tracemalloc.start()
        try:
            results.append(solve(K, y, 0.1, cache_bytes=cache_bytes)[0])
            peaks.append(tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()
    assert peaks[0] < 200_000 < 1_000_000 < peaks[1]
    assert_array_equal(*results)
