"""General diagnoses, on an assignment whose author named no mistake."""

import pytest

from support.assignments import by_name, grade_source, make_key

SOLUTION = """
import math
import numpy as np

def loss(w, X, y):
    return float(np.sum(np.cosh(X @ w - y)))

def gradient(w, X, y):
    return X.T @ np.sinh(X @ w - y)

def scores(X, w, b):
    return X @ w + b

def table(x, v):
    return np.outer(x, v)

def decay(x0, rate, steps):
    return np.array([x0 * rate**t for t in range(steps + 1)])

def boxes(items, size):
    return math.ceil(items / size)

def softplus(z):
    return np.logaddexp(0, z)
"""
CHECKS = """
import work
from mlgrade import question

def data(rng):
    for n, d in ((7, 3), (11, 5), (13, 3), (9, 5)):
        yield rng.normal(size=d) / 2, rng.normal(size=(n, d)), rng.normal(size=n)

def lines(rng):
    return [(X, w, float(y[0])) for w, X, y in data(rng)]

def scales(rng):
    return [(rng.normal(size=5) * size,) for size in (1, 2, 3, 5, 9000)]

question(work.loss, points=10, inputs=data)
question(work.gradient, points=10, inputs=data)
question(work.scores, points=10, inputs=lines)
question(work.table, points=10, inputs=lambda rng: (rng.normal(size=3), rng.normal(size=5)))
question(
    work.decay,
    points=10,
    plot="path",
    inputs=lambda rng: (rng.normal(size=2), rng.uniform(0.3, 0.9), int(rng.integers(4, 9))),
)
question(work.boxes, points=10, count=12, inputs=lambda rng: (int(rng.integers(200, 999)), 7))
question(work.softplus, points=10, inputs=scales)
"""
LOSS, GRADIENT = "np.sum(np.cosh(X @ w - y))", "X.T @ np.sinh(X @ w - y)"
PATH = "np.array([x0 * rate**t for t in range(steps + 1)])"
SLIPS = [
    ("loss", "raise NotImplementedError", "not_implemented", "not implemented"),
    ("loss", LOSS, "no_return", "return"),
    ("loss", "return 0.0", "constant", "same answer"),
    ("loss", f"return -{LOSS}", "wrong_sign", "sign reversed"),
    ("loss", f"return 2 * {LOSS}", "constant_factor", "times 2,"),
    ("loss", f"return {LOSS} / 2", "constant_factor", "divided by 2,"),
    ("loss", f"return {LOSS} / len(y)", "constant_factor", "divided by the number of rows of X (7"),
    ("loss", f"return {LOSS} * len(w)", "constant_factor", "times the number of columns of X"),
    ("loss", f"return {LOSS} / (2 * len(y))", "constant_factor", "by 2 and divided by the number"),
    ("loss", f"return {LOSS} / np.log(2)", "constant_factor", "log 2"),
    ("loss", f"return 0.37 * {LOSS}", "constant_factor", "times 0.37"),
    ("loss", f"return {LOSS} - len(y)", "constant_offset", "minus the number of rows"),
    ("loss", f"return {LOSS} ** 2", "squared", "square of"),
    ("loss", f"return {LOSS} ** 0.5", "square_root", "square root"),
    ("loss", "return np.cosh(X @ w - y)", "sum_missing", "never summed"),
    ("loss", "return np.cosh(X @ w - y)[:-1].sum()", "row_missing", "last row of X"),
    ("loss", "return np.cosh(X @ w - y)[-1]", "one_row_only", "last row of X"),
    ("loss", "return np.cosh(X @ w + y).sum()", "argument_sign", "reversed"),
    ("loss", f"return round({LOSS}, 2)", "imprecise", "accurate"),
    ("loss", f"return str({LOSS})", "wrong_type", "kind of value"),
    ("loss", f"return {LOSS} * np.nan", "not_finite", "NaN"),
    ("loss", "return (w @ X).sum()", "exception", "line 2"),
    ("gradient", "y -= X @ w; y *= -1; return X.T @ np.sinh(y)", "modified_argument", "y"),
    ("gradient", "return X.T @ np.tanh(X @ w - y)", "disagrees_with_own_loss", "your own loss"),
    ("gradient", "return np.append(w, y)", "wrong_shape", "shape"),
    ("scores", "return X @ w", "constant_offset", "minus b"),
    ("scores", "return X @ (w + b)", "special_case_only", "b is 0"),
    ("scores", "return (X @ w + b)[: len(w)].repeat(9)[::9]", "wrong_shape", "shape"),
    ("scores", "return X @ w + b * len(w) / len(X)", "argument_misused", "columns to its rows"),
    ("scores", "return X @ w + b + np.sin(len(w) - len(X))", "special_case_only", "X is square"),
    ("table", "return np.outer(v, x)", "transposed", "transpose"),
    ("table", "return np.outer(abs(x), v)", "special_case_only", "x has no negative"),
    ("decay", f"return {PATH}[1:]", "row_missing", "first row"),
    ("decay", f"return {PATH}[:-1]", "row_missing", "last row"),
    ("decay", f"return {PATH}[-1]", "last_row_only", "last row"),
    ("decay", f"return {PATH} * rate", "constant_factor", "times rate"),
    ("decay", f"return [{PATH}[-1]] * (steps + 1)", "repeated_row", "copying"),
    ("decay", f"return [x0] + [{PATH}[-1]] * steps", "repeated_row", "after its first"),
    ("decay", f"rate = 1 - rate; return {PATH}", "argument_misused", "1 − rate"),
    ("boxes", "return -(-items // size) + 1", "off_by_one", "plus 1"),
    ("boxes", "return round(items / size)", "off_by_one", "too small"),
    ("loss", f"return ({LOSS} ** 2) ** 1 / 2", "half_power", "** 1 / 2"),
    ("loss", f"return lambda: {LOSS}", "wrong_type", "kind of value"),
    ("softplus", "return np.log1p(np.exp(z))", "overflow", "large"),
]


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return make_key(tmp_path_factory.mktemp("general"), SOLUTION, CHECKS)


def slip(key, sandbox, name, body, *others):
    question = next(q for q in key.assignment.questions if q.name == name)
    source = f"def {name}({', '.join(question.parameters)}):\n    {body}\n"
    rest = SOLUTION.replace(f"def {name}(", "def unused(")
    return by_name(grade_source(key, sandbox, source, rest, *others, only=[name]))[name]


@pytest.mark.parametrize(("name", "body", "cause", "words"), SLIPS)
def test_a_slip_is_named_without_any_authoring(key, sandbox, name, body, cause, words):
    result = slip(key, sandbox, name, body)
    assert result.score < result.max_score
    assert result.diagnosis.id == cause
    assert words in result.diagnosis.message


@pytest.mark.parametrize(
    "body",
    [
        f"return {LOSS} + np.sin(X.sum()) + 2",
        f"return {LOSS} * (2 if len(y) == 7 else 3)",
        f"return {LOSS} * (2 if len(y) < 10 else 1)",
    ],
)
def test_no_diagnosis_is_given_that_fits_only_some_inputs(key, sandbox, body):
    result = slip(key, sandbox, "loss", body)
    assert (result.status, result.diagnosis) == ("failed", None)


def test_a_tiny_error_is_not_blamed_on_a_rule_that_changes_nothing(tmp_path, sandbox):
    checks = """
    import work
    from mlgrade import close, question
    question(work.grow, points=1, inputs=lambda rng: rng.random(4), judge=close(rtol=1e-12))
    """
    key = make_key(tmp_path, "def grow(x): return x + 1", checks)
    (result,) = grade_source(key, sandbox, "def grow(x): return x + 1 + 1e-7 * x**3").questions
    assert result.diagnosis.id == "imprecise"


def test_a_named_mistake_is_recognised_though_it_differs_on_an_edge_case(tmp_path, sandbox):
    checks = """
    import numpy as np
    import work
    from mlgrade import question
    spread = question(work.spread, points=5, inputs=lambda rng: rng.normal(size=5))
    spread.cases("Handles one entry", lambda rng: rng.normal(size=1), points=1)

    @spread.mistake("You took the ends, unsorted.")
    def unsorted(x):
        return x[-1] - x[0]
    """
    key = make_key(tmp_path, "def spread(x): return x.max() - x.min()", checks)
    source = "def spread(x): return x[-1] - x[0] if len(x) > 1 else x[0]"
    (result,) = grade_source(key, sandbox, source).questions
    named = {check.title: check.diagnosis and check.diagnosis.id for check in result.checks}
    assert (result.diagnosis.id, named["Handles one entry"]) == ("unsorted", None)


def test_a_gradient_is_not_blamed_against_a_loss_that_is_wrong(key, sandbox):
    loss = "def loss(w, X, y): return np.log(np.cosh(X @ w - y)).sum()"
    assert slip(key, sandbox, "gradient", "return X.T @ np.tanh(X @ w - y)", loss).diagnosis is None


def test_an_exception_shows_the_students_line_and_shapes_and_no_grader_frame(key, sandbox):
    message = slip(key, sandbox, "loss", "return (w @ X).sum()").checks[0].message
    assert "work.py, line 2: return (w @ X).sum()" in message
    assert "X of shape (7, 3)" in message
    assert "mlgrade" not in message


def test_a_wrong_path_is_plotted_beside_the_expected_one(key, sandbox):
    checks = slip(key, sandbox, "decay", f"return {PATH} * rate").checks
    expected, yours = checks[0].plot.series
    assert yours.x[0] == pytest.approx(expected.x[1])
    assert [check.plot for check in checks[1:]] == [None, None]


def test_solutions_that_fail_alike_share_a_behaviour(key, sandbox):
    bodies = [
        f"return {LOSS} + X.sum()",
        f"return sum(X.flat) + {LOSS}",
        f"return {LOSS} + y.sum()",
    ]
    first, same, other = (slip(key, sandbox, "loss", body).behaviour for body in bodies)
    assert first == same != other
