"""A diagnosis says what is so of each part of an answer, or says nothing."""

import pytest

from mlgrade.assignment.docstrings import is_positive, part_names
from mlgrade.runners.open_assignment import open_assignment
from support.assignments import by_name, grade_source, make_key

FIT = '''
def fit_gd(y, tx, initial_w, max_iters, gamma):
    """Gradient descent. Returns (w, loss)."""
    w = initial_w.copy()
    for _ in range(max_iters):
        error = y - tx @ w
        w += gamma * tx.T @ error / len(y)
    return w, np.mean((y - tx @ w) ** 2) / 2
'''
ADAM = """
def adam(w, g, m, v, t, lr):
    m, v = 0.9 * m + 0.1 * g, 0.99 * v + 0.01 * g * g
    return {"w": w - lr * m / (1 - 0.9**t) / np.sqrt(v / (1 - 0.99**t)), "m": m, "v": v}
"""
RIDGE = """
def ridge(y, tx, lambda_):
    return np.linalg.solve(tx.T @ tx + 2 * len(y) * lambda_ * np.eye(tx.shape[1]), tx.T @ y)
"""
STEP = '''
def step(y, tx, w, lr):
    return w - lr * (tx.T @ (tx @ w - y) / len(y) + w)

def smooth(x, shift, scale):
    """The `shift` is positive."""
    return np.tanh(x + shift) * scale
'''
SOLUTION = "import numpy as np\n" + FIT + ADAM + RIDGE + STEP
CHECKS = """
import work
from mlgrade import question

def data(rng):
    n, d = rng.integers(6, 14), rng.integers(2, 5)
    return rng.normal(size=n), rng.normal(size=(n, d)), rng.normal(size=d)

def rate(rng): return rng.uniform(0.05, 0.2)

question(work.fit_gd, points=10, inputs=lambda r: (*data(r), int(r.integers(3, 8)), rate(r)))
question(work.adam, points=10,
         inputs=lambda r: (*r.normal(size=(3, 4)), r.random(4), int(r.integers(2, 9)), rate(r)))
question(work.ridge, points=10, inputs=lambda r: (*data(r)[:2], rate(r)))
question(work.step, points=10, inputs=lambda r: (*data(r), rate(r)))
question(work.smooth, points=10, inputs=lambda r: (r.normal(size=4), rate(r), 1 + rate(r)))
"""
LOSS = "np.mean((y - tx @ w) ** 2) / 2"
NAMED = [
    ("fit_gd", f"w, {LOSS}", f"{LOSS}, w", "parts_swapped", "w and loss are swapped"),
    ("fit_gd", LOSS, "np.mean(error**2) / 2", "off_by_one", "Your w is right. Your loss is that"),
    ("fit_gd", LOSS, LOSS[:-4], "constant_factor", "Your loss is the expected one times 2"),
    ("fit_gd", " / len(y)", "", "argument_misused", "gamma times the number of rows of tx"),
    ("fit_gd", "(y, tx, initial_w, max_iters, gamma)", "(y, tx, initial_w, gamma, max_iters)",
     "parameter_order", "max_iters, gamma"),
    ("fit_gd", "def fit_gd", "def least_squares_GD", "missing", "least_squares_GD"),
    ("fit_gd", "error = y - tx @ w", "error = y - tx @ w.reshape(-1, 1)", "assumes_columns",
     "y, initial_w"),
    ("adam", '"m": m, "v": v', '"m": v, "v": m', "parts_swapped", "'m' and entry 'v'"),
    ("ridge", "len(y) * lambda_", "tx.shape[1] * lambda_", "argument_misused",
     "columns to its rows"),
]  # fmt: skip
UNSAID = [
    ("adam", " / (1 - 0.9**t)", ""),
    ("step", " / len(y)", ""),
    ("smooth", "x + shift", "x + np.sin(3 * shift)"),
]


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return make_key(tmp_path_factory.mktemp("truth"), SOLUTION, CHECKS)


def slip(key, sandbox, name, *edits):
    source = SOLUTION
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    result = by_name(grade_source(key, sandbox, source, only=[name]))[name]
    assert result.status == "failed"
    return result


@pytest.mark.parametrize(("name", "old", "new", "cause", "words"), NAMED)
def test_the_cause_is_named(key, sandbox, name, old, new, cause, words):
    diagnosis = slip(key, sandbox, name, old, new).diagnosis
    assert diagnosis.id == cause
    assert words in diagnosis.message


@pytest.mark.parametrize(("name", "old", "new"), UNSAID)
def test_no_special_case_is_offered_that_is_empty_or_ruled_out(key, sandbox, name, old, new):
    diagnosis = slip(key, sandbox, name, old, new).diagnosis
    assert not diagnosis or " is 0" not in diagnosis.message


def test_a_changed_argument_does_not_stand_for_wrong_values(key, sandbox):
    result = slip(key, sandbox, "fit_gd", ".copy()", "", "@ error", "@ np.sin(error)")
    assert "modified_argument" in [
        check.diagnosis and check.diagnosis.id for check in result.checks
    ]
    assert not result.diagnosis or result.diagnosis.id != "modified_argument"


KKT = """
import numpy as np
def kkt_violation(alpha, b, K, y, C):
    residuals = alpha - np.clip(alpha + 1 - y * (K @ (alpha * y) + b), 0, C)
    return max(np.abs(residuals).max(), np.abs(alpha * y).sum())
"""
SINE = """
import math
def sine_parameter(y):
    return math.pi * (1 + sum(2 ** (i + 2) for i, label in enumerate(y) if label < 0))
"""
SMO = """
import numpy as np
def solve_dual(K, y, C):
    low, high = np.minimum(0, C * y), np.maximum(0, C * y)
    beta, r = np.zeros(len(y)), y.astype(float)
    for _ in range(100_000):
        i = np.where(beta < high, r, -np.inf).argmax()
        j = np.where(beta > low, r, np.inf).argmin()
        if r[i] - r[j] < 1e-7:
            break
        bend = max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-12)
        step = min(high[i] - beta[i], beta[j] - low[j], (r[i] - r[j]) / bend)
        beta[i] += step
        beta[j] -= step
        r -= step * (K[i] - K[j])
    return beta * y
"""
BOUNDS = "np.minimum(0, C * y), np.maximum(0, C * y)"


@pytest.mark.parametrize(
    ("assignment", "name", "source"),
    [
        ("svm", "kkt_violation", KKT),
        ("learning_theory", "sine_parameter", SINE),
        ("svm", "solve_dual", SMO.replace("y.astype(float)", "y")),
        ("svm", "solve_dual", SMO.replace(BOUNDS, "-C * (y < 0), C * (y > 0)")),
    ],
    ids=["uses y", "shifted bits", "alias", "zero times infinity"],
)
def test_no_listed_mistake_is_asserted_that_the_code_contradicts(sandbox, assignment, name, source):
    with open_assignment(assignment) as opened:
        result = by_name(grade_source(opened, sandbox, source, only=[name]))[name]
        listed = next(q for q in opened.assignment.questions if q.name == name).mistakes
    untrue = {mistake.id for mistake in listed} - {"infinite_c", "counted_from_two"}
    assert result.status == "failed"
    assert not result.diagnosis or result.diagnosis.id not in {*untrue, "argument_ignored"}
    if "C * (y > 0)" in source:
        assert result.diagnosis.id in ("infinite_argument", "infinite_c")


@pytest.mark.parametrize(
    ("docstring", "names"),
    [
        ("Returns (w, loss).", ("w", "loss")),
        ("Return the pair `(dx, dw, db)`.", ("dx", "dw", "db")),
        ("Returns: out, cache", ("out", "cache")),
        ("Fit.\n\nReturns:\n    w: shape (D,)\n    loss (float): the last\n", ("w", "loss")),
        ("Returns a tuple of:\n- out: the output\n- cache: (x, w)", ("out", "cache")),
        ("Returns an array of shape (n, d).", ()),
    ],
)
def test_parts_take_their_names_from_the_docstring(docstring, names):
    assert part_names(type("Function", (), {"__doc__": docstring})) == names


@pytest.mark.parametrize(
    ("docstring", "promised"),
    [("lr > 0", True), ("a positive rate lr", True), ("lr ≥ 0. w is positive", False)],
)
def test_a_promise_of_a_positive_argument_is_read(docstring, promised):
    assert is_positive(type("Function", (), {"__doc__": docstring}), "lr") == promised
