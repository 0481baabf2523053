"""What real suites have around them: helper modules, data files and time limits of their own."""

import json
import sys

import pytest

from mlgrade.build.kit import kit_files
from support.suites import assert_agree, assignment, by_name, graded, passed, real_results

COURSE = {
    "utils.py": """
        from lib import scale

        class NotFitted(ValueError):
            pass

        class Model:
            def score(self):
                return scale(self.predict())
        """,
    "lib/__init__.py": "from .maths import scale",
    "lib/maths.py": "def scale(x):\n    return x * int(open('factor.txt').read())",
    "factor.txt": "2",
    "answers.py": "from utils import Model\nclass Mean(Model):\n    predict = lambda self: 3",
    "data/train.txt": "3",
    "data/labels.txt": "6",
}
MODEL = """
    import utils

    class Mean(utils.Model):
        def predict(self):
            return int(open("data/train.txt").read())

    def require(model):
        if isinstance(model, utils.Model):
            raise utils.NotFitted
    """
MODEL_TESTS = """
    import utils, work

    class Tests(unittest.TestCase):
        @weight(1)
        def test_score(self):
            self.assertEqual(work.Mean().score(), int(open("data/labels.txt").read()))

        @weight(2)
        def test_base(self):
            self.assertIsInstance(work.Mean(), utils.Model)

        @weight(4)
        def test_error(self):
            self.assertRaises(utils.NotFitted, work.require, utils.Model())
    """


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return assignment(tmp_path_factory.mktemp("course"), MODEL_TESTS, MODEL, files=COURSE)


def test_work_can_use_the_files_that_the_solution_uses(course, sandbox, tmp_path):
    works = [
        MODEL,
        MODEL.replace("return int", "return -int"),
        MODEL.replace("(utils.Model):", ":"),
    ]
    reports = [graded(course, sandbox, work) for work in works]
    assert [report.score for report in reports] == [7, 6, 4]
    for report, real in zip(reports, real_results(course, works, tmp_path), strict=True):
        assert_agree(report, real)


def test_the_courses_copy_of_a_helper_counts_wherever_the_work_lies(course, sandbox):
    source = MODEL.replace("\n    ", "\n")
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": f"%time 1\n{source}"}]})
    for files in ({"hw/work.py": MODEL, "hw/utils.py": "Model = 1"}, {"hw/mine.ipynb": notebook}):
        report = graded(course, sandbox, files)
        assert report.score == 7, report


def test_students_get_no_other_file_of_the_courses(course, sandbox):
    assert graded(course, sandbox, "from answers import Mean").score == 0
    given = kit_files(course).keys() & COURSE.keys()
    assert given == COURSE.keys() - {"answers.py", "data/labels.txt"}


def test_a_submitted_file_can_be_found_in_any_usual_way(tmp_path, sandbox):
    tests = """
        import glob, os, pathlib, work
        HOME = "/autograder/submission"

        class Tests(unittest.TestCase):
            def test_paths(self):
                self.assertTrue(pathlib.Path(HOME, "work.py").is_file() and os.path.isdir(HOME))
                self.assertFalse(pathlib.Path(HOME, "other.py").exists())
                self.assertEqual(os.path.getsize("work.py"), 5)
                self.assertEqual(glob.glob(f"{HOME}/*.py"), [f"{HOME}/work.py"])
                self.assertEqual(list(os.walk(HOME)), [(HOME, [], ["work.py"])])
                self.assertEqual([open(e.path).read() for e in os.scandir(HOME)], ["x = 2"])
        """
    assert passed(graded(assignment(tmp_path, tests, "x = 1"), sandbox, "x = 2")) == {"test_paths"}


def test_submitted_predictions_and_a_raised_recursion_limit_work(tmp_path, sandbox):
    tests = """
        import sys, work

        class Tests(unittest.TestCase):
            def test_predictions(self):
                for path in ("guess.csv", "/autograder/submission/guess.csv"):
                    self.assertEqual(np.loadtxt(path) + np.genfromtxt(path), 8)
                    self.assertEqual(work.name(path), path)

            def test_depth(self):
                sys.setrecursionlimit(5000)
                self.assertEqual(work.depth(3000), 3000)
        """
    work = "def name(path): return path\ndef depth(n): return n and 1 + depth(n - 1)"
    key, limit = assignment(tmp_path, tests, work), sys.getrecursionlimit()
    report = graded(key, sandbox, {"work.py": work, "guess.csv": "4"})
    assert passed(report) == {"test_predictions", "test_depth"}
    assert sys.getrecursionlimit() == limit


WAYS = {
    "thread": """
        out = queue.Queue()
        threading.Thread(target=lambda: out.put(function(x)), daemon=True).start()
        return out.get(timeout=seconds)
        """,
    "process": """
        context = multiprocessing.get_context("fork")
        out = context.Queue()
        child = context.Process(target=lambda: out.put(function(x)))
        child.start()
        child.join(seconds)
        child.terminate()
        return out.get(timeout=0.2)
        """,
}


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
@pytest.mark.parametrize(("way", "patience"), [("thread", 0.1), ("process", 0.1), ("process", 30)])
def test_a_suites_own_time_limit_costs_only_the_test_that_hangs(tmp_path, sandbox, way, patience):
    tests = f"""
    import multiprocessing, queue, threading, work

    def limited(function, x, seconds=30):{WAYS[way]}
    class Tests(unittest.TestCase):
        def test_1(self):
            for n in range(3):
                self.assertEqual(limited(work.f, [n]), [n, n])

        def test_2(self):
            self.assertEqual(limited(work.g, 1, {patience}), 1)

        def test_3(self):
            self.assertEqual(work.f([7]), [7, 7])
    """
    right = "def f(x): return x + x\ndef g(x): return x"
    key = assignment(tmp_path, tests, right, toml="[limits]\nseconds = 0.5")
    slow = right.replace("g(x): return x", "g(x):\n    for _ in range(10**9): pass")
    report = graded(key, sandbox, slow)
    assert passed(report) == {"test_1", "test_3"}
    assert "test_work" not in "".join(q.checks[0].output for q in report.questions)


def test_a_students_output_has_no_line_of_staffs_and_partial_credit_is_no_failure(
    tmp_path, sandbox
):
    tests = """
        import work, solution.work

        class Tests(unittest.TestCase):
            @partial_credit(4)
            def test_half(self, set_score=None):
                solution.work.f(0)
                set_score(2)

            @weight(1)
            def test_never(self):
                self.fail()
        """
    key = assignment(tmp_path, tests, "import numpy as np\ndef f(x): return np.log(x)")
    report = graded(key, sandbox, "def f(x): return x")
    (check,) = by_name(report)["test_half"].checks
    assert (check.score, check.status, check.message) == (2, "failed", "")
    assert check.output == "RuntimeWarning: divide by zero encountered in log\n"
    assert report.review == ("test_never fails, and so it does for the solution.",)
