"""Writes a gradescope-utils assignment, and grades it with mlgrade and with the real runner."""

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


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text), encoding="utf-8")


def assignment(folder, tests, solution, *, toml="", files=None):
    """The key of an assignment whose one file is work.py."""
    write(folder, {"tests/test_work.py": HEADER + textwrap.dedent(tests), **(files or {})})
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


def real_results(key, works, scratch):
    """What JSONTestRunner writes for each submission."""
    home = key.assignment.folder
    files = {str(p.relative_to(home)): p.read_text("utf-8") for p in home.rglob("*") if p.is_file()}
    folders = [scratch / f"real{index}" for index in range(len(works))]
    for folder, work in zip(folders, works, strict=True):
        write(folder, {**files, "work.py": work})
    command = [sys.executable, "-c", _RUNNER, *map(str, folders)]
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
