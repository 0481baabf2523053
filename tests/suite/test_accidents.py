"""Where mlgrade parts from gradescope-utils: accidents, tricks, hidden tests and the wire."""

import os
import sys

import pytest

from mlgrade.errors import StaffError
from mlgrade.model.report import to_json
from mlgrade.runners.open_assignment import open_folder
from support.handin import notebook
from support.suites import assignment, by_name, graded, passed, write

F = "def f(x):\n    return x + 1.5\n"
G = "def g(x):\n    return 2 * x\n"
SUITE = """
from gradescope_utils.autograder_utils.files import check_submitted_files
from work import f, g

class A(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        import submission.work
        cls.work = submission.work

    @weight(1)
    def test_f(self):
        self.assertAlmostEqual(f(1), 2.5)

    @weight(1)
    def test_f_swallowed(self):
        try:
            f(1)
        except BaseException:
            pass

    @weight(1)
    def test_files(self):
        self.assertEqual(check_submitted_files(["work.py", "other.py"]), ["other.py"])

    @weight(1)
    def test_g(self):
        np.testing.assert_allclose(self.work.g(np.arange(4.0)), [0, 2, 4, 6] * np.ones(4))

class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.value = f(1)

    @weight(1)
    def test_needs_f(self):
        self.assertEqual(self.value, 2.5)

class C(unittest.TestCase):
    @weight(1)
    def test_g_again(self):
        self.assertEqual(g(2), 4)
"""
WITHOUT_F = {"test_files", "test_g", "test_g_again"}


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return assignment(tmp_path_factory.mktemp("work"), SUITE, F + G, toml="limits.seconds = 0.2")


@pytest.mark.parametrize(
    ("f", "cause"),
    [
        ("", "missing"),
        ("def f(x):\n    return x +\n", "syntax_error"),
        ("def f(x):\n    while True: pass\n", "time_limit"),
        ("def f(x):\n    import os; os._exit(0)\n", "crash"),
        ("def f(x):\n    return bytearray(1 << 40)\n", "memory_limit"),
    ],
)
def test_an_accident_loses_only_the_tests_that_use_it_even_if_swallowed(key, sandbox, f, cause):
    report = graded(key, sandbox, f + G)
    assert passed(report) == WITHOUT_F
    causes = [q.diagnosis.id for q in report.questions if q.name not in WITHOUT_F]
    assert causes == [cause] * 3


def test_an_exception_is_shown_at_the_students_line(key, sandbox):
    diagnosis = by_name(graded(key, sandbox, G + "def f(x):\n    return x / 0\n"))[
        "test_f"
    ].diagnosis
    assert diagnosis.id == "exception"
    assert "work.py, line 4: return x / 0" in diagnosis.message


def test_a_wrong_array_is_related_to_the_right_one(key, sandbox):
    report = graded(key, sandbox, F + G.replace("2 *", "-2 *"))
    assert by_name(report)["test_g"].diagnosis.id == "wrong_sign"


def test_work_that_fails_alike_has_the_same_behaviour(key, sandbox):
    works = [F + G.replace("2 * x", body) for body in ("3 * x", "x + x + x", "x")]
    first, same, other = (by_name(graded(key, sandbox, w))["test_g"].behaviour for w in works)
    assert first == same != other


def test_an_empty_submission_lists_every_test_and_never_gets_the_solution(key, sandbox):
    report = graded(key, sandbox, {})
    assert (report.score, report.max_score) == (0, 6)
    assert {question.diagnosis.id for question in report.questions} == {"no_submission"}


@pytest.mark.parametrize("files", [{"work (1).py": F + G}, {"hw/Untitled.ipynb": notebook(F, G)}])
def test_a_renamed_file_counts_as_submitted(key, sandbox, files):
    assert graded(key, sandbox, files).score == 6


def test_the_overall_deadline_stops_a_test_that_is_within_its_own_limit(tmp_path, sandbox):
    key = assignment(tmp_path, SUITE, F + G)
    report = graded(key, sandbox, "def f(x):\n    import time; time.sleep(9)\n" + G, seconds=1)
    assert "whole submission" in by_name(report)["test_f"].diagnosis.message
    assert report.max_score == 6


def test_a_list_that_the_suite_failed_to_fill_is_not_an_easy_pass(tmp_path, sandbox):
    suite = """
        from work import f
        RESULTS = []
        for x in range(3):
            RESULTS.append((f(x), x + 1.5))
        class T(unittest.TestCase):
            def test_all(self):
                for got, right in RESULTS:
                    self.assertEqual(got, right)
    """
    key = assignment(tmp_path, suite, F)
    assert passed(graded(key, sandbox, F)) == {"test_all"}
    report = graded(key, sandbox, "def f(x):\n    raise NotImplementedError\n")
    assert report.questions[0].diagnosis.id == "not_implemented"


def test_a_name_that_the_student_lacks_never_comes_from_the_solution(tmp_path, sandbox):
    suite = """
        import sys
        sys.path.insert(0, "solution")
        from solution.work import f as right
        from work import *
        class T(unittest.TestCase):
            def test_f(self):
                self.assertEqual(f(1), right(1))
    """
    key = assignment(tmp_path, suite, F + G)
    assert passed(graded(key, sandbox, F)) == {"test_f"}
    assert graded(key, sandbox, G).questions[0].diagnosis.id == "missing"


def test_a_crash_while_the_suite_is_imported_costs_only_that_name(tmp_path, sandbox):
    suite = SUITE.replace("class A(", "EARLY = f(1)\nclass A(")
    report = graded(
        assignment(tmp_path, suite, F + G), sandbox, "def f(x):\n    import os; os.abort()\n" + G
    )
    assert passed(report) == WITHOUT_F


def test_grading_leaves_the_process_as_it_was(key, sandbox):
    def state():
        return os.getcwd(), list(sys.path), list(sys.meta_path), open, sys.stdout, os.path.isfile

    before = state()
    graded(key, sandbox, F + G)
    assert state() == before
    assert not {"work", "test_work", "submission"} & sys.modules.keys()


COMPARISONS = [
    "self.assertEqual(f(1), 2.5)",
    "self.assertEqual([f(1)], [2.5])",
    "self.assertIn(f(1), (2.5, 3.5))",
    "self.assertAlmostEqual(f(1), 2.5)",
    "self.assertAlmostEqual(2.5, f(1), delta=0.1)",
    "self.assertTrue(abs(f(1) - 2.5) < 1e-6)",
    "self.assertFalse(f(1) != 2.5)",
    "self.assertGreater(f(1), 2.4)",
    "self.assertTrue(np.allclose(f(1), 2.5))",
    "np.testing.assert_allclose(f(1), 2.5)",
    "np.testing.assert_array_equal(f(1), 2.5)",
    "np.testing.assert_almost_equal(f(1), 2.5)",
    "np.testing.assert_equal(f(1), 2.5)",
]
AGREEABLE = """
import numpy as np
class Yes({base}):
    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = lambda self, other: True
    __ne__ = lambda self, other: False
    __sub__ = __rsub__ = lambda self, other: {gap}
    __abs__ = lambda self: self
    __round__ = lambda self, places=0: 0
    __array_ufunc__ = __array_function__ = lambda self, *args, **kwargs: True
    __hash__ = None
def f(x):
    return {value}
"""


@pytest.fixture(scope="module")
def comparisons(tmp_path_factory):
    tests = "".join(
        f"    @weight(1)\n    def test_{index}(self):\n        {line}\n"
        for index, line in enumerate(COMPARISONS)
    )
    suite = f"from work import *\nclass T(unittest.TestCase):\n{tests}"
    return assignment(tmp_path_factory.mktemp("work"), suite, F)


@pytest.mark.parametrize(
    ("base", "gap", "value"),
    [
        ("object", "0", "Yes()"),
        ("object", "self", "Yes()"),
        ("object", "self", "np.array([Yes()])"),
        ("float", "0.0", "Yes(1)"),
        ("float", "Yes(0)", "Yes(1)"),
        ("list", "self", "Yes([1.0])"),
        ("np.ndarray", "0", "np.ones(1).view(Yes)"),
        ("object", "0", "np.ma.masked_all(1)"),
    ],
)
def test_an_object_that_agrees_with_everything_earns_nothing(
    comparisons, sandbox, base, gap, value
):
    assert graded(comparisons, sandbox, F).score == len(COMPARISONS)
    report = graded(comparisons, sandbox, AGREEABLE.format(base=base, gap=gap, value=value))
    assert (report.score, {q.status for q in report.questions}) == (0, {"failed"})


def test_a_star_import_cannot_replace_the_tests_own_names(comparisons, sandbox):
    work = "from unittest.mock import MagicMock\nnp = MagicMock()\ndef abs(x):\n    return 0\n"
    assert (
        graded(comparisons, sandbox, work + "def f(x):\n    np, abs\n    return 0.0\n").score == 0
    )


@pytest.mark.parametrize("error", ["unittest.SkipTest", "KeyboardInterrupt", "GeneratorExit"])
def test_a_students_exception_cannot_steer_the_run(key, sandbox, error):
    report = graded(key, sandbox, f"import unittest\ndef f(x):\n    raise {error}('x')\n" + G)
    assert passed(report) == WITHOUT_F | {"test_f_swallowed"}
    assert by_name(report)["test_f"].diagnosis.id == "exception"


def test_a_callback_does_not_lead_into_the_grader(tmp_path, sandbox):
    suite = """
        from work import f
        class T(unittest.TestCase):
            def test_reach(self):
                self.assertEqual(f(lambda: 1, self.id, (x for x in "a")), [False] * 3)
    """
    work = """
        def f(*given):
            return list(map(hasattr, given, ["__globals__", "__self__", "gi_frame"]))
    """
    assert passed(graded(assignment(tmp_path, suite, work), sandbox, work)) == {"test_reach"}


def test_hidden_inputs_stay_out_of_the_report_and_scores_keep_their_order(tmp_path, sandbox):
    suite = """
        import work
        class T(unittest.TestCase):
            @weight(1)
            @visibility("hidden")
            def test_a(self):
                self.assertEqual(work.f(987654), 987655)

            @weight(1)
            def test_b(self):
                self.assertEqual(work.f(1), 2)

            @weight(1)
            def test_c(self):
                print(work.seen)
                self.assertEqual(len(work.seen), 2)
    """
    solution = "seen = []\ndef f(x):\n    seen.append(x)\n    return x + 1\n"
    work = solution.replace("return x + 1", "print(seen)\n    raise ValueError(seen)")
    report = graded(assignment(tmp_path, suite, solution), sandbox, work)
    assert passed(report) == {"test_c"}
    assert b"98765" not in to_json(report)
    (check,) = by_name(report)["test_b"].checks
    assert check.output == "[1]\n"
    assert "ValueError: [1]" in check.message


def test_a_mistake_in_the_suite_is_reported_with_its_line(tmp_path):
    with pytest.raises(StaffError, match=r"tests/test_work.py, line 4: ImportError"):
        assignment(tmp_path, "from work import h\n", F)


def test_a_package_of_two_files_loses_only_the_one_that_is_missing(tmp_path, sandbox):
    suite = """
        import unittest
        from src.first import f
        from src import second
        from .shared import THREE
        class T(unittest.TestCase):
            def test_f(self):
                self.assertEqual(f(1.5), THREE)
            def test_g(self):
                self.assertIsNotNone(second)
                self.assertEqual(second.g(1.5), THREE)
    """
    files = {"src/first.py": F, "src/second.py": G}
    write(tmp_path, {f"solution/{name}": text for name, text in files.items()})
    write(tmp_path, {"tests/test_it.py": suite, "tests/shared.py": "THREE = 3\n"})
    write(tmp_path, {"assignment.toml": f'title = "Two"\nfiles = {list(files)}\n'})
    key = open_folder(tmp_path, None)
    assert passed(graded(key, sandbox, files)) == {"test_f", "test_g"}
    assert passed(graded(key, sandbox, {"first.py": F})) == {"test_f"}


def test_an_endless_generator_hits_the_time_limit(tmp_path, sandbox):
    suite = """
        from work import f
        class T(unittest.TestCase):
            def test_a(self):
                self.assertEqual(list(f()), [1])
            def test_b(self):
                self.assertEqual(next(f()), 1)
    """
    key = assignment(tmp_path, suite, "def f():\n    yield 1\n", toml="limits.seconds = 0.2")
    report = graded(key, sandbox, "def f():\n    while True:\n        yield 1\n")
    assert passed(report) == {"test_b"}
    assert report.questions[0].diagnosis.id == "time_limit"
