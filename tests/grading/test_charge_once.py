import pytest

from support.assignments import by_name, grade_source, make_key

SOLUTION = """
import numpy as np
def square(x): return x**2
def energy(x): return float(np.sum(square(x)))
def length(x): return energy(x) ** 0.5
"""
CHECKS = """
import work
from mlgrade import question
vector = lambda rng: rng.normal(size=rng.integers(3, 9))
square = question(work.square, points=10, inputs=vector)
question(work.energy, points=10, inputs=vector, uses=[square])
question(work.length, points=10, inputs=vector)
"""


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return make_key(tmp_path_factory.mktemp("uses"), SOLUTION, CHECKS, "[limits]\nseconds = 0.3")


@pytest.mark.parametrize(
    "square",
    [
        "def square(x): return x**3",
        "def square(x): raise NotImplementedError",
        "def square(x):\n    while True: pass",
        "def square(x): return x +* 2",
        "",
    ],
    ids=["wrong", "blank", "endless", "unparsable", "missing"],
)
def test_a_broken_helper_is_charged_once_and_only_where_declared(key, sandbox, square):
    report = grade_source(key, sandbox, SOLUTION.replace("def square(x): return x**2", square))
    assert [question.score for question in report.questions] == [0, 10, 0]
    assert "correct square" in by_name(report)["energy"].notes[0]
    assert any("correct square" in note for note in report.notes)


def test_a_second_mistake_is_still_charged_and_named(key, sandbox):
    source = SOLUTION.replace("x**2", "x**3").replace("np.sum", "np.mean")
    energy = by_name(grade_source(key, sandbox, source))["energy"]
    assert energy.score == 0
    assert "divided by the length of x" in energy.diagnosis.message


def test_a_helper_that_passed_is_not_replaced(key, sandbox):
    source = SOLUTION.replace("x**2", "x**2 * (x.ndim == 1)").replace(
        "(square(x))", "(square(x[None]))"
    )
    assert [question.score for question in grade_source(key, sandbox, source).questions] == [
        10,
        0,
        0,
    ]


def test_a_function_that_makes_up_for_its_helper_keeps_its_marks(key, sandbox):
    source = SOLUTION.replace("x**2", "-(x**2)").replace("float(np", "-float(np")
    assert [question.score for question in grade_source(key, sandbox, source).questions] == [
        0,
        10,
        10,
    ]


def test_the_stand_in_runs_under_the_students_limits(tmp_path, sandbox):
    solution = """
    def count(n):
        return sum(1 for _ in range(n))
    def twice(n):
        return 2 * count(n)
    """
    checks = """
    import work
    from mlgrade import question
    small = lambda rng: int(rng.integers(99))
    count = question(work.count, points=1, inputs=small)
    question(work.twice, points=1, inputs=small, uses=[count])
    """
    key = make_key(tmp_path, solution, checks, "[limits]\nseconds = 0.3")
    report = grade_source(key, sandbox, "def twice(n): return count(10**15)")
    assert by_name(report)["twice"].diagnosis.id == "time_limit"


def test_a_stand_in_advances_the_students_generator(tmp_path, sandbox):
    solution = """
    def draw(rng):
        return rng.random()
    def two_draws(rng):
        return [draw(rng), draw(rng)]
    """
    checks = """
    import numpy as np, work
    from mlgrade import question
    seeded = lambda rng: np.random.default_rng(rng.integers(999))
    draw = question(work.draw, points=1, inputs=seeded)
    question(work.two_draws, points=1, inputs=seeded, uses=[draw])
    """
    source = solution.replace("return rng.random()", "raise NotImplementedError")
    report = grade_source(make_key(tmp_path, solution, checks), sandbox, source)
    assert [question.score for question in report.questions] == [0, 1]
