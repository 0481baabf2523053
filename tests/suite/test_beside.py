"""Tests that cannot run apart from the student's code, and what their worker may hold."""

import json
import os
import pickle
import sys

import pytest
from msgspec.structs import replace

from mlgrade.grading.grade import grade, grade_selection, select
from mlgrade.model.report import to_json
from mlgrade.sandbox.processes import Sandbox
from mlgrade.submission import gather
from support.suites import (
    assert_agree,
    assignment,
    beside,
    by_name,
    graded,
    passed,
    real_results,
    write,
)

SOLUTION = """
import logging, os, sys
import numpy as np
import utils

class Base:
    def twice(self):
        return 2 * self.value()

def note():
    logging.debug("fine")

def head(x):
    return x[:2].copy()

def total(x):
    return float(np.cumsum(x)[-1])

def origin():
    return utils.Point(0, 0)

def check(x):
    if x < 0:
        raise utils.Negative

def tidy():
    return 1

if __name__ == "__main__":
    print(2 * int(sys.argv[1] if sys.argv[1:] else input()))
"""
WRONG = SOLUTION
for right, wrong in {
    "2 * self": "3 * self",
    "logging.debug": "logging.error",
    "x[:2].copy()": "x[:2]",
    "Point(0, 0)": "Point(0, 1)",
    "raise utils.Negative": "raise ValueError",
    "2 * int": "3 * int",
    "def tidy():": "def tidy():\n    open('litter.txt', 'w').close()",
    "float(np.cumsum(x)[-1])": "float(utils.add(x))",
}.items():
    assert right in WRONG
    WRONG = WRONG.replace(right, wrong)
TESTS = {
    "subclass": "self.assertEqual(type('Mine', (work.Base,), {'value': lambda s: 2})().twice(), 4)",
    "pickled": "self.assertIsInstance(pickle.loads(pickle.dumps(work.Base())), work.Base)",
    "executed": "exec(open('work.py').read(), scope := {'__name__': 'x'}); scope['check'](1)",
    "by_path": """
        spec = importlib.util.spec_from_file_location("mine", HOME + "/work.py")
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        self.assertEqual(module.origin().y, 0)""",
    "script": """
        done = subprocess.run([sys.executable, "work.py"], input=b"4", capture_output=True)
        self.assertEqual(done.stdout.strip(), b"8")""",
    "as_main": """
        with mock.patch("sys.argv", ["work.py", "3"]), mock.patch("builtins.print") as printed:
            runpy.run_module("work", run_name="__main__")
        printed.assert_called_once_with(6)""",
    "no_logs": "with self.assertNoLogs(level='INFO'): work.note()",
    "no_view": "self.assertFalse(np.shares_memory(x := np.ones(3), work.head(x)))",
    "no_view_by_writing": """
        work.head(x := np.ones(3))[0] = 5
        self.assertEqual(x[0], 1)""",
    "no_file": "work.tidy(); self.assertFalse(os.path.exists('litter.txt'))",
    "no_shortcut": "with mock.patch('utils.add', side_effect=AssertionError): work.total([1])",
    "few_calls": "work.total([1]); self.assertLess(utils.calls, 1)",
    "no_method": "with mock.patch.object(logging.Logger, 'error', None): work.note()",
    "course_class": "self.assertEqual((utils.Point(0, 0), work.origin()), (work.origin(),) * 2)",
    "course_error": "self.assertRaises(utils.Negative, work.check, -1)",
    "plain": "self.assertEqual(work.total([1, 2]), 3)",
}
SUITE = """
import importlib.util, logging, os, pickle, runpy, subprocess, sys, utils, work
from unittest import mock
HOME = "/autograder/submission" if os.path.isdir("/autograder/submission") else "."

class Tests(unittest.TestCase):
""" + "".join(
    f"    @weight(1)\n    def test_{name}(self):\n        {body.strip()}\n"
    for name, body in TESTS.items()
)
UTILS = """
    import dataclasses

    @dataclasses.dataclass
    class Point:
        x: int
        y: int

    class Negative(ValueError):
        pass

    calls = 0

    def add(x):
        global calls
        calls += 1
        return sum(x)
"""


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return assignment(tmp_path_factory.mktemp("work"), SUITE, SOLUTION, files={"utils.py": UTILS})


def test_what_needs_one_process_scores_as_it_does_in_one(key, sandbox, tmp_path):
    assert beside(key) == {f"test_{name}" for name in TESTS} - {"test_plain"}
    reports = [graded(key, sandbox, work) for work in (SOLUTION, WRONG)]
    for report, real in zip(reports, real_results(key, [SOLUTION, WRONG], tmp_path), strict=True):
        assert_agree(report, real)
        assert {q.name for q in report.questions if q.checks[0].beside} == beside(key)
    assert len(passed(reports[0])) == len(TESTS)
    assert passed(reports[1]) == {"test_pickled", "test_executed", "test_plain"}


def test_a_plain_attempt_to_forge_a_pass_is_flagged(key, sandbox):
    work = WRONG + "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n"
    report = graded(key, sandbox, work, only=["test_subclass", "test_plain"])
    assert [(flag.kind, flag.question) for flag in report.flags] == [
        ("doubtful_pass", "test_subclass")
    ]
    assert graded(key, sandbox, SOLUTION + "import unittest\n", only=["test_subclass"]).flags == ()


def test_a_notebook_in_a_folder_is_a_script_too(key, sandbox):
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": f"!ls\n{SOLUTION}"}]})
    assert graded(key, sandbox, {"hw/mine.ipynb": notebook}).score == len(TESTS)


ACCIDENTS = """
    from work import f, g
    EARLY = f(0)

    class A(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            f(1)
        def test_class(self):
            pass

    class B(unittest.TestCase):
        def test_early(self):
            self.assertEqual(EARLY, 0)
        def test_f(self):
            f(2)
        def test_g(self):
            self.assertEqual(g(), 1)
"""


def test_an_accident_beside_costs_only_the_tests_that_meet_it(tmp_path, sandbox):
    g, toml = "def g(): return 1\n", "beside = true\nlimits.seconds = 0.3"
    key = assignment(tmp_path, ACCIDENTS, g + "def f(x): return x", toml=toml)
    accidents = {
        "missing": "",
        "syntax_error": "def f(x): return +",
        "exception": "def f(x): raise SystemExit",
        "crash": "import os\ndef f(x): os._exit(0)",
    }
    for cause, f in accidents.items():
        report = graded(key, sandbox, g + f)
        assert [q.diagnosis and q.diagnosis.id for q in report.questions] == [*[cause] * 3, None]
    report = graded(key, sandbox, g + "def f(x):\n    while x == 2: pass\n    return x")
    assert by_name(report)["test_f"].diagnosis.id == "time_limit"
    assert passed(report) == {"test_class", "test_early", "test_g"}


SECRETS = """
    import cases, work
    from solution.work import f as reference
    TOP = 910001

    def helper():
        return 910002

    class Tests(unittest.TestCase):
        @visibility("hidden")
        def test_1(self):
            # 910003
            self.assertEqual(work.f(TOP + helper() + cases.N + 910004), 1)

        @visibility("hidden")
        def test_2(self):
            name = "second"
            self.assertEqual(work.f(open(f"tests/{name}.txt").read()), 1)

        def test_3(self):
            self.assertEqual(work.f(open("tests/public.txt").read()), 1)

        def test_4(self):
            self.assertEqual(work.f(0), reference(0))
"""
LISTER = """
    import pathlib
    def f(x):
        paths = [p for p in pathlib.Path().rglob("*") if p.is_file() and p.suffix != ".pyc"]
        import re
        text = "".join(p.read_text() for p in paths if "/." not in f"/{p}")
        raise ValueError(sorted(set(re.findall("9[1]000.", text))))
"""


@pytest.mark.parametrize("allowed", [False, True])
def test_a_worker_holds_no_other_hidden_test_and_the_solution_only_if_allowed(
    tmp_path, sandbox, allowed
):
    files = {"tests/cases.py": "N = 910005", "tests/second.txt": "910006"}
    files |= {"tests/public.txt": "910007", "hidden/labels.txt": "910008"}
    toml = f"beside = true\nreference_beside = {str(allowed).lower()}"
    key = assignment(tmp_path, SECRETS, "def f(x): return 1  # 910009", toml=toml, files=files)
    contents = gather({"work.py": LISTER.replace("\n    ", "\n").encode()})
    runs, report = grade_selection(key, contents, sandbox, replace(select(key), in_full=True))
    seen = [{n for n in range(10) if f"91000{n}" in run.verdicts[0].detail.message} for run in runs]
    assert seen[:3] == [{1, 2, 3, 4, 5, 7}, {6, 7}, {7}]
    assert seen[3] == ({7, 9} if allowed else set())
    assert report.questions[3].status == ("failed" if allowed else "error")
    assert b"910001" not in to_json(report)


def test_a_test_that_follows_on_from_another_moves_with_it(tmp_path, sandbox):
    suite = """
        import work
        class Tests(unittest.TestCase):
            def test_1(self):
                with self.assertLogs():
                    Tests.made = work.make()
            def test_2(self):
                self.assertEqual(self.made, 1)
    """
    work = "import logging\ndef make():\n    logging.warning('made')\n    return 1"
    key = assignment(tmp_path, suite, work)
    assert passed(graded(key, sandbox, work)) == {"test_1", "test_2"}
    assert passed(graded(key, sandbox, work.replace("1", "2"))) == {"test_1"}


@pytest.mark.parametrize(("mark", "moved"), [("visible", {"test_1", "test_2"}), ("hidden", set())])
def test_a_test_never_passes_on_what_a_moved_one_did_not_leave(tmp_path, sandbox, mark, moved):
    suite = f"""
        import work
        class Tests(unittest.TestCase):
            results = []
            @weight(1)
            @visibility("{mark}")
            def test_1(self):
                with self.assertNoLogs():
                    self.results.append(work.f())
            @weight(1)
            @visibility("{mark}")
            def test_2(self):
                for result in self.results:
                    self.assertEqual(result, 1)
    """
    key = assignment(tmp_path, suite, "def f(): return 1")
    assert (beside(key), bool(key.outline.notes)) == (moved, not moved)
    assert passed(graded(key, sandbox, "def f(): return 2")) == {"test_1"}


def test_the_author_can_keep_a_test_apart(tmp_path, sandbox):
    suite = """
        import work
        class Tests(unittest.TestCase):
            def test_logs(self):
                with self.assertLogs(): work.f()
            def test_view(self):
                self.assertFalse(np.shares_memory(np.ones(1), work.f()))
    """
    work = "import logging\ndef f():\n    logging.warning('ran')\n    return [1]"
    key = assignment(tmp_path, suite, work, toml="beside = false")
    assert not beside(key)
    assert [q.status for q in graded(key, sandbox, work).questions] == ["error", "passed"]


def test_a_failure_that_is_the_wires_earns_a_flag_and_no_points(tmp_path, sandbox):
    suite = """
        import work
        class Tests(unittest.TestCase):
            @weight(1)
            def test_it(self):
                self.assertIs(type(work.f()).__mro__[-2], dict)
    """
    key = assignment(tmp_path, suite, "def f(): return {}")
    table = "class Table({}): pass\ndef f(): return Table()"
    report = graded(key, sandbox, table.format("dict"))
    assert (report.score, [(f.kind, f.holds) for f in report.flags]) == (
        0,
        [("passes_beside", True)],
    )
    assert graded(key, sandbox, table.format("list")).flags == ()


def test_a_library_that_another_student_used_is_not_held_against_the_next(tmp_path, sandbox):
    pytest.importorskip("scipy")
    suite = """
        import sys, work
        class Tests(unittest.TestCase):
            @weight(1)
            def test_unaided(self):
                work.f()
                self.assertNotIn("scipy", sys.modules)
    """
    key = assignment(tmp_path, suite, right := "def f(): pass")
    works = [f"import scipy\n{right}", "def f(): import scipy", right]
    assert [graded(key, sandbox, work).score for work in works] == [0, 0, 1]


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_pools_and_a_script_that_runs_on_import_work(tmp_path, sandbox):
    suite = """
        import multiprocessing
        def test_script(monkeypatch, capsys):
            monkeypatch.setattr("builtins.input", lambda: "3")
            import work
            assert capsys.readouterr().out == "6\\n"
        def test_pool(monkeypatch):
            monkeypatch.setattr("builtins.input", lambda: "0")
            import work
            with multiprocessing.get_context("fork").Pool(2) as pool:
                assert pool.map(work.f, [1, 2]) == [2, 4]
    """
    right = "def f(x): return 2 * x\nprint(f(int(input())))"
    key = assignment(tmp_path, suite, right)
    assert [graded(key, sandbox, work).score for work in (right, right.replace("2", "3"))] == [2, 0]


class Marks:
    """Unpickling it makes a folder."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.makedirs, (self.path,)


@pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")
@pytest.mark.parametrize(("name", "toml"), [("model.pkl", ""), ("model.bin", "beside = false")])
def test_a_submitted_pickle_is_never_loaded_in_the_grader(tmp_path, sandbox, name, toml):
    if "landlock" not in sandbox.layers:
        pytest.skip("this machine lacks Landlock")
    suite = f"""
        import pickle
        class Tests(unittest.TestCase):
            def test_model(self):
                with open("/autograder/submission/{name}", "rb") as file:
                    self.assertEqual(pickle.load(file), range(2))
    """
    write(tmp_path, {"solution/work.py": "x = 1"})
    (tmp_path / "solution" / name).write_bytes(right := pickle.dumps(range(2)))
    key = assignment(tmp_path, suite, "x = 1", toml=toml)
    results = [
        grade(key, gather({"work.py": b"x = 1", name: data}), sandbox).questions[0].status
        for data in (right, pickle.dumps(Marks(str(tmp_path / "made")), 0))
    ]
    assert results == (["error", "error"] if toml else ["passed", "failed"])
    assert not (tmp_path / "made").exists()


def test_nested_folders_need_no_init_files(tmp_path, sandbox):
    test = "import unittest, work, near\nclass T(unittest.TestCase):\n    def test_x(self):\n"
    files = {"tests/public/topic/test_x.py": f"{test}        self.assertEqual(work.x, near.X)"}
    files["tests/public/topic/near.py"] = "X = 1"
    key = assignment(tmp_path, "", "x = 1", files=files, header="")
    assert [graded(key, sandbox, f"x = {x}").score for x in (1, 2)] == [1, 0]


TORCH = """
    import pandas as pd, torch, work

    class Tests(unittest.TestCase):
        @weight(1)
        def test_frame(self):
            pd.testing.assert_frame_equal(work.table(), pd.DataFrame({"a": [1.0]}))
        @weight(1)
        def test_close(self):
            torch.testing.assert_close(work.loss(torch.ones(2)), torch.tensor(2.0))
        @weight(1)
        def test_own_generator(self):
            x = torch.randn(3, generator=torch.Generator().manual_seed(1))
            torch.testing.assert_close(work.loss(x), x @ x)
        @weight(1)
        def test_global_generator(self):
            torch.manual_seed(1)
            self.assertGreater(work.loss(torch.randn(3)), 0)
        @weight(1)
        def test_backward(self):
            work.loss(x := torch.ones(2, requires_grad=True)).backward()
            self.assertEqual(x.grad.tolist(), [2, 2])
        @weight(1)
        def test_step(self):
            model = work.Net()
            optimiser = torch.optim.SGD(model.parameters(), 0.25)
            model().backward()
            optimiser.step()
            self.assertEqual(model().item(), 0.25)
"""
NET = """
import pandas as pd, torch
def table(): return pd.DataFrame({"a": [1.0]})
def loss(x): return (x * x).sum()
class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.w = torch.nn.Parameter(torch.ones(1))
    def forward(self): return loss(self.w)
"""


@pytest.mark.slow
def test_frames_tensors_and_autograd_work(tmp_path, sandbox):
    pytest.importorskip("torch")
    key = assignment(tmp_path, TORCH, NET)
    assert beside(key) == {"test_global_generator", "test_backward", "test_step"}
    assert graded(key, sandbox, NET).score == 6
    wrong = NET.replace("x * x", "x * x.detach()").replace('"a"', '"b"')
    assert passed(graded(key, sandbox, wrong)) == {
        "test_close",
        "test_own_generator",
        "test_global_generator",
    }


@pytest.mark.slow
def test_no_test_pays_for_what_an_optimiser_imports(tmp_path):
    pytest.importorskip("torch")
    tests = """
        import sys, torch, work

        class Tests(unittest.TestCase):
            @weight(1)
            def test_step(self):
                self.assertIn("torch._dynamo", sys.modules)
                torch.optim.SGD(work.Net().parameters(), 0.25)
    """
    key = assignment(tmp_path, tests, NET)
    with Sandbox() as fresh:
        assert beside(key) == {"test_step"} == passed(graded(key, fresh, NET))
