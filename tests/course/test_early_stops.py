"""A solver that gives up after 100 steps loses points, though it is right in every other way."""

from pathlib import Path

import pytest

from mlgrade.assignment.load import built_in
from mlgrade.runners.open_assignment import open_folder
from support.assignments import SECRET, grade_source

SOLUTIONS = Path(__file__).parent / "solutions"
# A path that ends early is filled out with its last row, so that its shape gives nothing away.
CAPPED = """
import inspect
whole = {function}
def {function}(*args):
    given = inspect.signature(whole).bind(*args).arguments
    spare = max(given["{count}"] - 100, 0)
    result = whole(**given | {{"{count}": given["{count}"] - spare}})
    return [*result, *[result[-1]] * spare] if {is_path} else result
"""
SMO = """
import numpy as np
def solve_dual(K, y, C):
    low, high = np.minimum(0, C * y), np.maximum(0, C * y)
    beta, r = np.zeros(len(y)), y.copy()
    for _ in range({steps}):
        i, j = np.where(beta < high, r, -np.inf).argmax(), np.where(beta > low, r, np.inf).argmin()
        if r[i] - r[j] < 1e-5:
            break
        eta = np.maximum(K.diagonal() + K[i, i] - 2 * K[i], 1e-12)
        if {second_order}:
            j = np.where((beta > low) & (r < r[i]), (r[i] - r) ** 2 / eta, -1).argmax()
        t = min((r[i] - r[j]) / eta[j], high[i] - beta[i], beta[j] - low[j])
        beta[i] += t
        beta[j] -= t
        r -= t * (K[i] - K[j])
    return beta * y
"""


def lost(name, function, source, sandbox):
    """The points that the plain solution loses, once `source` is added to it."""
    solution = (SOLUTIONS / f"{name}.py").read_text("utf-8")
    key = open_folder(built_in()[name], SECRET, variants=False)
    report = grade_source(key, sandbox, solution, source, only=[function])
    assert report.score > 0
    return report.max_score - report.score


@pytest.mark.parametrize(
    ("name", "function", "count", "is_path"),
    [
        ("optimization", "gradient_descent", "steps", True),
        ("optimization", "stochastic_gradient_descent", "epochs", True),
        ("optimization", "block_coordinate_descent", "sweeps", True),
        ("hessians", "inverse_hvp_gradient_descent", "steps", False),
        ("hessians", "conjugate_gradient", "max_iter", False),
        ("hessians", "largest_eigenvalue", "steps", False),
        ("svm", "perceptron", "epochs", False),
        ("kernels", "kernel_perceptron", "epochs", False),
    ],
)
def test_a_count_that_is_cut_to_100_loses_points(name, function, count, is_path, sandbox):
    source = CAPPED.format(function=function, count=count, is_path=is_path)
    assert lost(name, function, source, sandbox) > 0


@pytest.mark.parametrize("second_order", [False, True])
@pytest.mark.parametrize(("steps", "enough"), [(100, False), (400, False), (3000, True)])
def test_smo_must_run_until_it_is_close(steps, enough, second_order, sandbox):
    source = SMO.format(steps=steps, second_order=second_order)
    assert (lost("svm", "solve_dual", source, sandbox) == 0) == enough


@pytest.mark.parametrize(("limit", "enough"), [(100, False), (1000, True)])
def test_a_line_search_must_go_on_shrinking(limit, enough, sandbox):
    source = f"""
    def backtracking_line_search(f, w, g, t, shrink, c):
        for _ in range({limit}):
            if f(w - t * g) <= f(w) - c * t * (g @ g):
                break
            t *= shrink
        return t
    """
    assert (lost("optimization", "backtracking_line_search", source, sandbox) == 0) == enough


@pytest.mark.parametrize(("limit", "enough"), [(100, False), (200, True)])
def test_newtons_inner_solver_must_reach_its_tolerance(limit, enough, sandbox):
    source = f"""
    def newton_cg(grad, hvp_at, w0, steps):
        path = [w0]
        for _ in range(steps):
            w = path[-1]
            path.append(w - conjugate_gradient(lambda u: hvp_at(w, u), grad(w), {limit}, 1e-9))
        return path
    """
    assert (lost("hessians", "newton_cg", source, sandbox) == 0) == enough
