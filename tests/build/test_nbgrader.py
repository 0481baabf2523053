"""The round trip through the real nbgrader."""

import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from mlgrade.build import build
from mlgrade.files import folder_files
from mlgrade.grading.grade import grade
from mlgrade.nbgrader import score
from mlgrade.submission import read_files
from support.kits import FILES, HALF_RIGHT, SECRET, SOLUTION, fill_notebook, small_key, write_folder

pytestmark = pytest.mark.slow

PARTLY = SOLUTION.replace("    return x - ", "    x -= 1\n    return x - ")


def nbgrader(course, *arguments, succeeds=True):
    command = [sys.executable, "-m", "nbgrader", *arguments]
    done = subprocess.run(command, cwd=course, capture_output=True, encoding="utf-8", timeout=600)
    assert (done.returncode == 0) == succeeds, done.stderr
    return done.stderr


def hand_in(course, student, notebook):
    write_folder(course / "submitted" / student / "stats", {"stats.ipynb": json.dumps(notebook)})


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return small_key(tmp_path_factory.mktemp("staff"))


@pytest.fixture(scope="module")
def course(key, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    build(key, out)
    course = out / "nbgrader"
    nbgrader(course, "generate_assignment", "stats")
    release = course / "release/stats/stats.ipynb"
    hand_in(course, "untouched", json.loads(release.read_bytes()))
    hand_in(course, "partly", fill_notebook(release, PARTLY))
    hand_in(course, "source", json.loads((course / "source/stats/stats.ipynb").read_bytes()))
    endless = SOLUTION + "\nimport sys\nprint('noise', file=sys.stderr)\nwhile True:\n    pass\n"
    hand_in(course, "endless", fill_notebook(release, endless))
    deleted = fill_notebook(release, HALF_RIGHT)
    deleted["cells"] = [cell for cell in deleted["cells"] if "Your mark for" not in cell["source"]]
    for cell in deleted["cells"]:
        cell["metadata"] = {}
    hand_in(course, "deleted", deleted)
    copied = fill_notebook(release, SOLUTION)
    marked = [cell for cell in copied["cells"] if "nbgrader" in cell["metadata"]]
    copied["cells"] += [{**cell, "id": f"copy-{n}"} for n, cell in enumerate(marked)]
    hand_in(course, "copied", copied)
    nbgrader(course, "autograde", "stats")
    nbgrader(course, "generate_feedback", "stats")
    nbgrader(course, "export")
    return course


def test_every_notebook_gets_mlgrades_score(course, key, sandbox):
    rows = list(csv.DictReader((course / "grades.csv").read_text().splitlines()))
    scores = {row["student_id"]: float(row["score"]) for row in rows}
    assert {float(row["max_score"]) for row in rows} == {14}
    assert 6.7 < (partly := scores["partly"]) < 10
    assert scores.pop("copied") == 10
    assert scores == {"untouched": 0, "source": 10, "endless": 10, "deleted": 3.3, "partly": partly}
    submitted = read_files(course / "submitted/partly/stats")
    assert partly == pytest.approx(grade(key, submitted, sandbox).score, abs=1e-9)


def test_students_get_feedback_but_no_solution_or_hidden_input(course, key):
    release = folder_files(course / "release")
    feedback = folder_files(course / "feedback/untouched")
    assert "You divided by n" in (course / "feedback/deleted/stats/stats.html").read_text("utf-8")
    assert {"stats/stats.ipynb", "stats/_checker/cases.msgpack"} <= release.keys()
    assert b"nbgrader.score" not in release["stats/stats.ipynb"]
    question = key.assignment.questions[1]
    hidden = next(check for check in question.checks if check.visibility != "visible")
    x = key.runner.key.cases(question, hidden)[0].args[0]
    private = [SECRET, "_root_mean", "tell-tale", "add up to nothing", np.array2string(x[:3])[1:-1]]
    for path, data in (release | feedback).items():
        assert not path.endswith(".zip") and x.tobytes() not in data
        assert not [text for text in private if text.encode() in data]


def test_a_grader_fault_stops_nbgrader(course):
    autograder = course / "autograders/stats.zip"
    whole = autograder.read_bytes()
    autograder.write_bytes(whole[:100])
    hand_in(course, "later", fill_notebook(course / "release/stats/stats.ipynb", SOLUTION))
    try:
        log = nbgrader(course, "autograde", "stats", "--student", "later", succeeds=False)
    finally:
        autograder.write_bytes(whole)
    assert "readable zip" in log
    assert not (course / "autograded/later/stats").exists()


def test_a_hidden_cell_also_works_in_a_kernel_where_a_fault_is_too_high_to_record(
    course, monkeypatch, capsys
):
    monkeypatch.chdir(course / "autograded/deleted/stats")
    assert repr(score("stats", "spread", 6.7)) == "0.0"
    assert score("missing", "centred", 3.3) > 3.3
    assert capsys.readouterr().err == ""


def test_the_config_keeps_nbgraders_other_steps(course):
    config = (course / "nbgrader_config.py").read_text()
    steps = [
        line.strip('", ').rpartition(".")[2] for line in config.splitlines() if line[4:5] == '"'
    ]
    from nbgrader.converters import Autograde

    lists = (Autograde.sanitize_preprocessors, Autograde.autograde_preprocessors)
    theirs = [step.__name__ for trait in lists for step in trait.default()]
    ours = {"OverwriteCells": "RestoreCells", "Execute": "Grade"}
    assert steps == [ours.get(name, name) for name in theirs]


def test_a_question_can_be_dropped_and_another_reweighted_after_grading(course, tmp_path):
    shutil.copytree(course, again := tmp_path / "out/nbgrader")
    changes = "\n[questions]\nspread.drop = true\ncentred.points = 5\n"
    build(
        small_key(tmp_path, {"assignment.toml": FILES["assignment.toml"] + changes}), again.parent
    )
    nbgrader(again, "generate_assignment", "stats", "--force")
    nbgrader(again, "autograde", "stats", "--force", "--student", "copied")
    from nbgrader.api import Gradebook

    with Gradebook(f"sqlite:///{again / 'gradebook.db'}") as book:
        submission = book.find_submission("stats", "copied")
        assert (submission.score, submission.max_score) == (5, 9)
