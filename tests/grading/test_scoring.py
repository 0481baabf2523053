"""Points come from positive proof, and a broken check is never the student's fault."""

import pytest

from mlgrade.model.report import to_json
from mlgrade.runners.open_assignment import open_folder
from support.assignments import PAIR, by_name, grade_source, make_key

HEAD = """
import numpy as np, work
from mlgrade import as_array, expect, expect_close, expect_symmetric, question
q = question(work.double, points=10, inputs=lambda rng: rng.normal(size=4))
"""


def with_check(folder, body, options=""):
    return make_key(
        folder, checks=f"{HEAD}\n@q.check(points=2{options})\ndef c(student, rng):\n{body}"
    )


@pytest.mark.parametrize(
    "body",
    [
        "    student(np.ones(2)) + undefined",
        "    expect_close(student(np.ones(2)), np.ones(2))",
        "    assert True",
    ],
    ids=["crashes", "fails the reference", "never calls the student"],
)
def test_a_broken_check_has_its_own_status(tmp_path, sandbox, body):
    report = grade_source(with_check(tmp_path, body), sandbox, PAIR)
    (question,) = report.questions
    assert (question.status, question.score, question.diagnosis) == ("error", 8, None)
    assert "not your fault" in question.checks[2].message
    assert report.review


def test_a_crashing_check_is_reported_at_its_line(tmp_path, sandbox):
    report = grade_source(with_check(tmp_path, "    student(1.0); 1 / 0"), sandbox, PAIR)
    assert "checks.py, line 8" in report.questions[0].checks[2].message


def test_an_answer_that_trips_a_sound_check_is_the_students_failure(tmp_path, sandbox):
    key = with_check(tmp_path, "    assert student(np.ones(2))[1] == 2")
    assert grade_source(key, sandbox, "def double(x): return 7").questions[0].status == "failed"


def test_a_check_that_returns_false_has_failed(tmp_path, sandbox):
    key = with_check(tmp_path, "    return student(np.ones(1))[0] == 2")
    assert grade_source(key, sandbox, PAIR).score == 10
    assert grade_source(key, sandbox, "def double(x): return x").score == 0


def test_a_check_cannot_swallow_a_crash(tmp_path, sandbox):
    key = with_check(tmp_path, "    try: student(np.ones(9))\n    except Exception: pass")
    source = "import os\ndef double(x): return os._exit(0) if len(x) == 9 else 2 * x"
    assert grade_source(key, sandbox, source).score == 8


def test_partial_credit_is_a_share_of_the_points(tmp_path, sandbox):
    body = "    share = np.mean(student(np.arange(-1.0, 3)) == [-2, 0, 2, 4])\n"
    key = with_check(
        tmp_path, body + "    student.leaderboard('s', share)\n    return share", ", partial=True"
    )
    report = grade_source(key, sandbox, "def double(x): return 2 * abs(x)")
    assert (report.score, report.leaderboard[0].value) == (1.5, 0.75)


@pytest.mark.parametrize("constant", ["np.zeros((len(x), len(x)))", "np.eye(len(x))"])
def test_a_constant_earns_nothing_for_a_property_that_it_has(tmp_path, sandbox, constant):
    checks = """
    import work
    from mlgrade import expect_symmetric, question
    vector = lambda rng: rng.normal(size=rng.integers(2, 6))
    q = question(work.outer, points=10, inputs=vector)
    @q.check(points=2)
    def symmetric(student, rng):
        expect_symmetric(student(vector(rng)))
    """
    source = "import numpy as np\ndef outer(x): return {}"
    key = make_key(tmp_path, source.format("np.outer(x, x)"), checks)
    assert grade_source(key, sandbox, source.format(constant)).score == 0
    assert grade_source(key, sandbox, source.format("2 * np.outer(x, x)")).score == 2


@pytest.mark.parametrize("given", ["rng.normal(size=5)", "tuple(map(str, rng.normal(size=5)))"])
def test_random_numbers_earn_nothing_for_a_property_that_they_have(tmp_path, sandbox, given):
    checks = f"""
    import work
    from mlgrade import question
    q = question(work.sizes, points=10, inputs=lambda rng: ({given},))
    @q.check(points=2)
    def positive(student, rng):
        assert min(student({given})) >= 0
    """
    source = "import random, numpy as np\nown = np.random.default_rng()\ndef sizes(x): return {}"
    right = "abs(np.array(x, float))"
    key = make_key(tmp_path, source.format(right), checks)
    for body, score in {
        "np.random.rand(len(x))": 0,
        "np.random.default_rng().random(len(x))": 0,
        "own.random(len(x))": 0,
        "[random.random() for _ in x]": 0,
        f"{right} + own.random(len(x))": 2,
        f"{right}[own.permutation(5)]": 2,
    }.items():
        assert grade_source(key, sandbox, source.format(body)).score == score, body


@pytest.mark.parametrize("draw", ["rng.permutation", "np.random.permutation"])
def test_an_answer_that_is_meant_to_be_random_keeps_its_properties(tmp_path, sandbox, draw):
    checks = """
    import work
    from mlgrade import question
    def judge(call, expected):
        assert len(call.value) == 9
    q = question(work.order, points=10, inputs=lambda rng: (rng.random(9), rng), judge=judge)
    @q.check(points=2)
    def no_repeats(student, rng):
        assert len(set(order := student(rng.random(9), rng))) == len(order)
    """
    source = "import numpy as np\ndef order(x, rng): return {}(len(x))"
    key = make_key(tmp_path, source.format(draw), checks)
    assert grade_source(key, sandbox, source.format("np.random.permutation") + "[1:]").score == 2


def test_modifying_an_argument_costs_that_check_alone(tmp_path, sandbox):
    report = grade_source(make_key(tmp_path), sandbox, PAIR, "def double(x):\n  x *= 2\n  return x")
    assert report.score == 19


def test_the_secret_changes_hidden_inputs_and_no_public_one(tmp_path):
    first = make_key(tmp_path)
    second = open_folder(tmp_path, "0" * 32)
    drawn = [
        [
            repr(key.runner.key.cases(q, check))
            for q in key.assignment.questions[:1]
            for check in q.checks[::2]
        ]
        for key in (first, second)
    ]
    assert drawn[0][0] == drawn[1][0]
    assert drawn[0][1] != drawn[1][1]
    assert first.fingerprint != second.fingerprint


@pytest.mark.parametrize(
    "leak",
    [
        "raise ValueError(text)",
        "raise type('E' + text, (Exception,), {'__module__': 'builtins'})()",
        "raise NotImplementedError(text)",
        "print(text); return text",
        "return x",
        "return type(text, (), {})()",
        "__import__('m' + text.replace('.', '_'))",
    ],
)
def test_no_hidden_input_reaches_the_report(tmp_path, sandbox, leak):
    key = make_key(tmp_path)
    question = key.assignment.questions[0]
    public, hidden = (key.runner.key.cases(question, check) for check in question.checks[::2])
    source = f"""
    def double(x):
        if x[0] in {[float(case.args[0][0]) for case in public]}:
            return 2 * x
        text = f"{{abs(x[0]):.9f}}"
        {leak}
    """
    report = grade_source(key, sandbox, source)
    assert [check.status for check in report.questions[0].checks] == ["passed", "passed", "failed"]
    for case in hidden:
        for value in (case.args[0][0], case.answer[0]):
            assert f"{abs(value):.9f}"[2:6] not in to_json(report).decode()


def test_a_class_is_built_and_its_methods_run_in_the_worker(tmp_path, sandbox):
    solution = """
    class Centre:
        def __init__(self, scale): self.scale = scale
        def fit(self, x): self.mean = x.mean(); return self
        def predict(self, x): return self.scale * (x - self.mean)
    """
    checks = """
    import work
    from mlgrade import expect_close, question
    inputs = lambda rng: (rng.random(), rng.normal(size=5), rng.normal(size=3))
    q = question(work.Centre, points=10, inputs=inputs, methods=["fit", "predict"])
    @q.check(points=2)
    def remembers(student, rng):
        x = rng.normal(size=4)
        expect_close(student(2.0).fit(x).mean, x.mean())
    """
    key = make_key(tmp_path, solution, checks)
    assert grade_source(key, sandbox, solution).score == 10
    wrong = grade_source(key, sandbox, solution.replace("self.scale * ", ""))
    assert wrong.score == 2
    assert "divided by scale" in wrong.questions[0].diagnosis.message


def test_dropping_and_reweighting_keep_full_marks_exact(tmp_path, sandbox):
    key = make_key(tmp_path, toml="[questions]\ndouble.drop = true\ntotal.points = 3.3333")
    report = grade_source(key, sandbox, PAIR)
    assert list(by_name(report)) == ["total"]
    assert report.score == report.max_score == 3.3333


def test_a_judge_may_call_the_worker_between_two_cases(tmp_path, sandbox):
    checks = """
    import work
    from mlgrade import expect_close, question
    def judge(call, expected):
        expect_close(call.value(2.0), expected)
    question(work.times, points=5, inputs=lambda rng: rng.random(), judge=judge,
             expected=lambda k: 2 * k)
    """
    solution = "def times(k): return lambda x: k * x"
    key = make_key(tmp_path, solution, checks)
    assert grade_source(key, sandbox, solution).score == 5
    assert grade_source(key, sandbox, solution.replace("k * x", "k + x")).score == 0


@pytest.mark.parametrize("accident", ["os._exit(1)", "double(x)", "itertools.count()"])
def test_an_accident_in_one_check_leaves_its_neighbours_their_own_answers(
    tmp_path, sandbox, accident
):
    checks = """
    import work
    from mlgrade import question
    q = question(work.double, points=7)
    for points, first in ((1, 1.0), (2, 5.0), (4, 9.0)):
        q.cases(f"From {first}", [(first,), (first + 1,), (first + 2,)], points=points)
    """
    source = f"import os, itertools\ndef double(x): return {accident} if x == 6 else 2 * x"
    assert grade_source(make_key(tmp_path, checks=checks), sandbox, source).score == 5


@pytest.mark.parametrize(("settings", "warned"), [("", 1), ('requirements = ["PyYAML>=6"]', 0)])
def test_a_package_that_only_this_machine_may_have_is_noted(tmp_path, sandbox, settings, warned):
    checks = "import work\nfrom mlgrade import question\n"
    checks += "question(work.double, points=1, inputs=lambda rng: rng.random())"
    key = make_key(tmp_path, "def double(x): return 2 * x", checks, settings)
    report = grade_source(key, sandbox, "import yaml\ndef double(x): return yaml and 2 * x")
    assert (report.score, sum("use yaml" in note for note in report.notes)) == (1, warned)


def test_nan_is_a_right_answer_only_where_the_author_says_so(tmp_path, sandbox):
    checks = """
    import work
    from mlgrade import close, question
    question(work.steps, points=10, inputs=lambda rng: rng.normal(size=4), judge=close({}))
    """
    source = "import numpy as np\ndef steps(x): return {}"
    right = source.format("np.diff(x, prepend=np.nan)")
    report = grade_source(make_key(tmp_path / "a", right, checks.format("")), sandbox, right)
    assert report.review and "equal_nan=True" in report.questions[0].checks[0].message
    key = make_key(tmp_path / "b", right, checks.format("equal_nan=True"))
    for body, score in {
        "[float('nan'), *(x[1:] - x[:-1])]": 10,
        "np.diff(x, prepend=x[0])": 0,
        "np.diff(x, append=np.nan)": 0,
        "-np.diff(x, prepend=np.nan)": 0,
        "x * np.nan": 0,
    }.items():
        report = grade_source(key, sandbox, source.format(body))
        assert (report.score, report.flags) == (score, ()), body
