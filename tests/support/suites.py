"""Writes an assignment with a suite, and grades it with mlgrade and with the real runners."""

import json
import subprocess
import sys
import textwrap

from mlgrade.grading.grade import grade
from mlgrade.runners.open_assignment import open_folder
from mlgrade.submission import gather

HEADER = """\
import unittest
import numpy as np
from gradescope_utils.autograder_utils.decorators import *
"""
# One interpreter serves every submission, and forgets the suite between them.
_RUNNER = """
import io, json, os, sys, unittest
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner
sys.dont_write_bytecode = True
results, path = [], list(sys.path)
for folder in sys.argv[1:]:
    os.chdir(folder)
    sys.path[:] = [folder, *path[1:]]
    stream = io.StringIO()
    JSONTestRunner(stream=stream).run(unittest.TestLoader().discover("tests"))
    results.append(json.loads(stream.getvalue()))
    for name, module in list(sys.modules.items()):
        if folder in str(getattr(module, "__file__", None) or getattr(module, "__path__", "")):
            del sys.modules[name]
print(json.dumps(results))
"""


# Likewise. It prints, for each submission, each item's outcome by its id.
_PYTEST = """
import json, os, sys, pytest
sys.dont_write_bytecode = True
class Outcomes(dict):
    __hash__ = object.__hash__
    def pytest_runtest_logreport(self, report):
        said = "skipped" if hasattr(report, "wasxfail") else report.outcome
        if self.get(report.nodeid, "passed") == "passed":
            self[report.nodeid] = said
results, path = [], list(sys.path)
os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
for folder in sys.argv[1:]:
    os.chdir(folder)
    sys.path[:] = [folder, *path[1:]]
    results.append(Outcomes())
    options = ["-pno:cacheprovider", "-pno:unraisableexception", "--tb=no", "--rootdir=."]
    pytest.main([*options, "tests"], plugins=results[-1:])
    for name, module in list(sys.modules.items()):
        if folder in str(getattr(module, "__file__", None) or getattr(module, "__path__", "")):
            del sys.modules[name]
print(json.dumps(results))
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text), encoding="utf-8")


def assignment(folder, tests, solution, *, toml="", files=None, header=HEADER):
    """The key of an assignment whose one file is work.py."""
    write(folder, {"tests/test_work.py": header + textwrap.dedent(tests), **(files or {})})
    config = f'title = "Work"\nfiles = ["work.py"]\n{toml}'
    write(folder, {"assignment.toml": config, "solution/work.py": solution})
    return open_folder(folder, None)


def graded(key, sandbox, work, **options):
    files = {"work.py": work} if isinstance(work, str) else work
    contents = {name: textwrap.dedent(text).encode() for name, text in files.items()}
    return grade(key, gather(contents), sandbox, **options)


def by_name(report):
    return {question.name: question for question in report.questions}


def passed(report):
    return {question.name for question in report.questions if question.status == "passed"}


def beside(key):
    """The questions that run beside the student's code."""
    return {q.name for q in key.outline.questions if any(check.beside for check in q.checks)}


def real_pytest(key, works, scratch):
    """What pytest says of each submission: each item's outcome, by its id."""
    return real_results(key, works, scratch, _PYTEST)


def real_results(key, works, scratch, runner=_RUNNER):
    """What JSONTestRunner writes for each submission."""
    home = key.assignment.folder
    files = {str(p.relative_to(home)): p.read_text("utf-8") for p in home.rglob("*") if p.is_file()}
    folders = [scratch / f"real{index}" for index in range(len(works))]
    for folder, work in zip(folders, works, strict=True):
        write(folder, {**files, "work.py": work})
    command = [sys.executable, "-c", runner, *map(str, folders)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def assert_agree(report, real):
    """Scores, statuses and metadata are equal; what the real runner leaves out scores nothing."""
    theirs = {test["name"]: test for test in real["tests"]}
    ours = {question.checks[0].title: question for question in report.questions}
    assert theirs.keys() <= ours.keys()
    differing = {
        question.name: (question.score, question.checks[0].message, theirs.get(title))
        for title, question in ours.items()
        if not _agrees(question, theirs.get(title))
    }
    assert not differing, "\n".join(map(str, differing.items()))
    assert report.score == round(real["score"], 6)
    entries = [(e["name"], e["value"], e["order"]) for e in real["leaderboard"]]
    listed = [(entry.name, entry.value, entry.order) for entry in report.leaderboard]
    assert listed == [entry for entry in entries if entry[1] is not None]


def _agrees(question, test):
    if test is None:
        return question.score == 0 and question.status != "error"
    check = question.checks[0]
    return (check.score, check.max_score, check.status, check.visibility) == (
        round(test.get("score", 0), 6),
        test.get("max_score", 0),
        test["status"],
        test.get("visibility", "visible"),
    ) and (question.number, list(question.tags)) == (test.get("number"), test.get("tags", []))
