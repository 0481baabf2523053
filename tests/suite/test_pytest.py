"""The same pytest suite and submissions, through pytest itself and through mlgrade."""

import pytest

from mlgrade.errors import StaffError
from mlgrade.model.report import to_json
from support.suites import assignment, beside, by_name, graded, passed, real_pytest

HEADER = "import numpy as np\nimport pytest\n"
SOLUTION = """
import logging, os, warnings
import numpy as np

class Empty(ValueError):
    pass

class Scaler:
    def fit(self, x):
        self.top = max(x)
        return self
    def apply(self, x):
        return [each / self.top for each in x]

def mean(x):
    if not len(x):
        raise Empty("no values")
    return sum(x) / len(x)

def spread(x):
    return max(x) - mean(x)

def solve(A, b):
    return np.linalg.solve(A, b)

def greet():
    print("Hello,", input())

def old():
    warnings.warn("use mean", DeprecationWarning)

def save(path):
    path.write_text("saved")

def level():
    return os.environ.get("LEVEL", "low")

def quiet():
    logging.debug("fine")
"""


def changed(*pairs):
    work = SOLUTION
    for right, wrong in pairs:
        assert right in work
        work = work.replace(right, wrong)
    return work


WORKS = [
    SOLUTION,
    changed(
        ("sum(x) / len(x)", "sum(x) // len(x)"),
        ('Empty("no values")', 'ValueError("no values")'),
        ("np.linalg.solve(A, b)", "np.linalg.inv(A) @ b"),
        ("Hello,", "Hi,"),
        ("DeprecationWarning", "UserWarning"),
        ('path.write_text("saved")', "pass"),
        ('"LEVEL"', '"level"'),
        ("logging.debug", "logging.error"),
    ),
    changed(
        ("self.top = max(x)", "raise NotImplementedError"),
        ("max(x) - mean(x)", "max(x) - sum(x) / len(x)"),
        ("return np.linalg.solve(A, b)", "return None"),
    ),
]
SUITE = '''
import unittest
import work
from gradescope_utils.autograder_utils.decorators import partial_credit, weight
from work import Empty, mean

@pytest.mark.points(6)
@pytest.mark.parametrize("x, right", [([2, 4], 3), ([1, 2], 1.5), (np.ones(3), 1)])
def test_mean(x, right):
    """The mean."""
    assert mean(x) == pytest.approx(right)

@pytest.mark.points(2)
@pytest.mark.parametrize(
    "n",
    [
        2,
        pytest.param(3, marks=pytest.mark.points(5)),
        pytest.param(987655, marks=pytest.mark.hidden, id="large"),
        pytest.param(0, marks=pytest.mark.skip),
    ],
)
def test_sets(n):
    assert mean([0, n]) == n / 2

def test_raises():
    with pytest.raises(Empty, match="no val") as caught:
        mean([])
    assert isinstance(caught.value, ValueError)

def test_approx_on_arrays(system):
    assert work.solve(*system) == pytest.approx(np.array([1.0, 2.0]))

def test_patched_library(monkeypatch, system):
    monkeypatch.setattr(np.linalg, "inv", lambda A: pytest.fail("no inverse"))
    work.solve(*system)

def test_patched_helper(monkeypatch):
    monkeypatch.setattr("work.mean", lambda x: 0)
    assert work.spread([1, 3]) == 3

def test_capsys(capsys, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda: "Ada")
    work.greet()
    assert capsys.readouterr().out == "Hello, Ada\\n"

def test_warns():
    with pytest.warns(DeprecationWarning):
        work.old()

def test_tmp_path(tmp_path):
    work.save(tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_text() == "saved"

def test_setenv(monkeypatch):
    monkeypatch.setenv("LEVEL", "high")
    assert work.level() == "high"

def test_caplog(caplog):
    work.quiet()
    assert not caplog.records

@pytest.mark.points(3)
class TestScaler:
    def test_top(self, fitted):
        assert fitted.top == 4

    @pytest.mark.points(0.5)
    def test_apply(self, fitted, size):
        assert fitted.apply([size]) == [size / 4]

@pytest.mark.skip(reason="not this year")
def test_skipped():
    assert False

@pytest.mark.xfail
def test_xfail():
    assert mean([1, 2]) == 1

def test_skips_itself():
    if mean([1, 2]) != 1.5:
        pytest.skip("the mean first")

class Mixed(unittest.TestCase):
    @weight(4)
    def test_weighted(self):
        self.assertEqual(mean([1, 2]), 1.5)

    def test_unweighted(self):
        self.assertEqual(mean([2, 4]), 3)

    @partial_credit(4)
    def test_partial(self, set_score=None):
        set_score(4 if mean([1, 2]) == 1.5 else 1)
'''
FILES = {
    "tests/conftest.py": """
        import numpy as np, pytest, work

        @pytest.fixture
        def system():
            return np.eye(2), np.array([1.0, 2.0])

        @pytest.fixture(scope="session")
        def fitted():
            yield work.Scaler().fit([1, 4])

        @pytest.fixture(params=[1, 2])
        def size(request):
            return request.param

        def pytest_terminal_summary():
            open("results.json", "w").close()
        """,
    "tests/public/topic/conftest.py": "import pytest\n@pytest.fixture\ndef two(): return 2",
    "tests/public/topic/deep_test.py": """
        from work import *
        def test_deep(two, system):
            assert mean([1, two]) == 1.5
        """,
}
POINTS = {
    "test_mean": [2, 2, 2],
    "test_sets": [1, 5, 1, 0],
    "test_top": [3],
    "test_apply": [0.25, 0.25],
    "test_weighted": [4],
    "test_partial": [4],
    **{name: [0] for name in ("test_skipped", "test_xfail", "test_unweighted")},
}


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return assignment(tmp_path_factory.mktemp("work"), SUITE, SOLUTION, files=FILES, header=HEADER)


@pytest.fixture(scope="module")
def reports(key, sandbox):
    return [graded(key, sandbox, work) for work in WORKS]


def test_each_function_is_a_question_whose_sets_share_its_points(key):
    for question in key.outline.questions:
        assert [check.points for check in question.checks] == POINTS.get(question.name, [1])
    titles = [check.title for check in key.outline.questions[1].checks]
    assert titles == ["The mean. [x0-3]", "The mean. [x1-1.5]", "The mean. [x2-1]"]


def test_only_what_needs_the_students_process_runs_beside(key):
    assert beside(key) == {"test_tmp_path", "test_setenv", "test_caplog"}


def test_scores_follow_from_what_pytest_says(key, reports, tmp_path):
    assert not (key.assignment.folder / "results.json").exists()
    for report, real in zip(reports, real_pytest(key, WORKS, tmp_path), strict=True):
        theirs = {}
        for item, outcome in real.items():
            theirs.setdefault(item.split("::")[-1].partition("[")[0], []).append(outcome)
        expected = {
            name: [p * (o == "passed") for p, o in zip(POINTS.get(name, [1]), said, strict=True)]
            for name, said in theirs.items()
        }
        expected["test_partial"] = [4 if theirs["test_weighted"] == ["passed"] else 1]
        assert {q.name: [c.score for c in q.checks] for q in report.questions} == expected
        assert report.flags == ()
    assert [report.score for report in reports] == [35.5, 11.5, 30]


def test_a_failure_shows_its_values_or_the_students_line(reports):
    message = by_name(reports[1])["test_sets"].checks[1].message
    assert "assert 1 == (3 / 2)" in message
    assert "mean([0, 3])" in message
    for check in by_name(reports[2])["test_apply"].checks:  # its fixture failed an earlier test
        assert check.diagnosis.id == "not_implemented"


def test_a_hidden_set_shows_nothing(reports):
    check = by_name(reports[1])["test_sets"].checks[2]
    assert (check.visibility, check.status) == ("after_published", "failed")
    assert b"98765" not in to_json(reports[1])


def test_an_accident_costs_only_the_tests_that_meet_it(tmp_path, sandbox):
    suite = """
        from work import f, g
        @pytest.fixture(scope="module")
        def slow():
            return f()
        @pytest.mark.parametrize("n", range(30))
        def test_fixture(slow, n):
            assert slow == 1
        def test_g():
            assert g() == 2
    """
    g = "def g(): return 2\n"
    key = assignment(
        tmp_path, suite, g + "def f(): return 1", toml="limits.seconds = 0.3", header=HEADER
    )
    accidents = {
        "missing": "",
        "syntax_error": "def f(): return +",
        "time_limit": "def f():\n    while True: pass",
    }
    for cause, f in accidents.items():
        report = graded(key, sandbox, g + f)
        assert passed(report) == {"test_g"}
        assert {check.diagnosis.id for check in report.questions[0].checks} == {cause}


def test_the_students_names_are_never_tests_or_hooks(tmp_path, sandbox):
    files = {"tests/conftest.py": "from work import *"}
    suite = "from work import *\ndef test_f():\n    assert f() == pytest.approx(1)"
    key = assignment(tmp_path, suite, "def f(): return 1", files=files, header=HEADER)
    work = "def f(): return 2\ndef test_mine(): pass\ndef pytest_pyfunc_call(): return True"
    report = graded(key, sandbox, work)
    assert (report.score, report.max_score) == (0, 1)


def test_a_plain_function_counts_beside_a_test_case_and_a_helper_does_not(tmp_path):
    suite = """
        def test_close(a, b):
            assert abs(a - b) < 1e-9
        def test_plain():
            test_close(1, 1)
        def test_plain():
            pass
        class Old(unittest.TestCase):
            @weight(2)
            def test_old(self):
                test_close(1, 1)
    """
    files = {"tests/more/checks.py": "def test_lost(): pass"}
    outline = assignment(tmp_path, suite, "x = 1", files=files).outline
    assert outline.points == {"test_plain": 1, "test_old": 2}
    assert [("test_lost" in note, "test_plain" in note) for note in outline.notes] == [
        (True, False),
        (False, True),
    ]


def test_files_of_one_name_and_the_suites_own_settings_work(tmp_path, sandbox):
    test = "import work\ndef check_it():\n    assert work.x == {}"
    files = {f"tests/{name}/test_it.py": test.format(x) for name, x in (("a", 1), ("b", "1.0"))}
    files["pyproject.toml"] = '[tool.pytest.ini_options]\npython_functions = ["check_*"]'
    key = assignment(tmp_path, "", "x = 1", files=files, header=HEADER)
    assert passed(graded(key, sandbox, "x = 1")) == {"a.test_it.check_it", "b.test_it.check_it"}


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("@pytest.mark.points(-1)", "test_it.* takes one number"),
        ("@pytest.mark.hiden", "Did you mean 'hidden'"),
        ("@pytest.mark.parametrize('y', [1])", "test_work.py.* no argument 'y'"),
        ("import nowhere", "tests/test_work.py, line 3: ModuleNotFoundError"),
        ("1 +", "tests/test_work.py, line 3: SyntaxError"),
    ],
)
def test_a_mistake_in_the_suite_is_named(tmp_path, line, said):
    with pytest.raises(StaffError, match=said):
        assignment(tmp_path, f"{line}\ndef test_it(): pass", "x = 1", header=HEADER)
