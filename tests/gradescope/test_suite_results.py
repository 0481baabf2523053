import json
import subprocess
import sys
from textwrap import dedent

import pytest

from mlgrade.runners.open_assignment import open_folder
from support.assignments import SECRET
from support.gradescope import Container

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")

SUITE = '''
    import unittest
    from pathlib import Path
    from gradescope_utils.autograder_utils.decorators import *
    from work import double, half

    class TestWork(unittest.TestCase):
        @weight(2)
        @number("1.1")
        @tags("easy", "arithmetic")
        def test_a(self):
            """Doubles <small> numbers"""
            print("Trying a number from the fixture.")
            self.assertEqual(double(int(Path("grades.csv").read_text())), 6)

        @weight(3)
        @visibility("after_due_date")
        @hide_errors("Try an odd number.")
        def test_b(self):
            """Halves odd numbers"""
            self.assertEqual(half(3), 1.5)

        @weight(1)
        def test_c(self):
            """Halves one"""
            print("Trying 1.")
            self.assertTrue(half(1) == 0.5, "1 is odd")

        @partial_credit(4)
        def test_d(self, set_score=None):
            """Halves many"""
            set_score(sum(half(n) == n / 2 for n in range(4)))

        @leaderboard("size", "asc")
        def test_e(self, set_leaderboard_value=None):
            set_leaderboard_value(double(4))
'''
STOCK_RUNNER = """
import unittest
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner
JSONTestRunner(visibility="visible").run(unittest.defaultTestLoader.discover("tests"))
"""
RIGHT = "def double(x):\n    return 2 * x\n\ndef half(x):\n    return x / 2\n"
WRONG = RIGHT.replace("/", "//")


def comparable(results, *left_out):
    tests = [{"visibility": "visible", **test} for test in results["tests"]]
    return [{key: test[key] for key in test.keys() - left_out} for test in tests]


def test_a_suites_results_are_those_of_gradescope_utils(tmp_path):
    files = {
        "assignment.toml": 'title = "Old suite"\nfiles = ["work.py"]\n',
        "solution/work.py": RIGHT,
        "tests/test_work.py": dedent(SUITE),
        "grades.csv": "3",
    }
    folder = tmp_path / "suite"
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    container = Container(tmp_path / "autograder", open_folder(folder, SECRET))
    ours = container.run(WRONG)
    (folder / "work.py").write_text(WRONG, encoding="utf-8")
    stock = json.loads(subprocess.check_output([sys.executable, "-c", STOCK_RUNNER], cwd=folder))

    assert ours["score"] == stock["score"] == 4
    assert ours["leaderboard"] == stock["leaderboard"]
    assert comparable(ours, "output") == comparable(stock, "output")
    for own, theirs in zip(ours["tests"], stock["tests"], strict=True):
        # mlgrade may go on to name a cause, or to say what partial credit was earned.
        assert own.get("output", "").startswith(theirs.get("output", "").strip())
    failed = container.run(WRONG, MLGRADE_PYTHON="/absent/python")
    varying = ("output", "score", "status")
    assert comparable(failed, *varying) == comparable(stock, *varying)
