"""An imported notebook goes through every command."""

import csv
import json
import sys
import zipfile

import pytest

from mlgrade.audit import audit
from mlgrade.build.blind import refuse_if_blind
from mlgrade.build.kit import kit_files
from mlgrade.files import write_atomic
from mlgrade.web.app import create_app
from support import notebooks as n
from support import old_tools
from support.assignments import run
from support.gradescope import Container, visible_text
from support.kits import as_student
from support.marking import TOKEN, Marker

MEDIAN = n.NBGRADER_CLASS["median"][0]


def unzipped_kit(made, folder):
    for path, data in (kit := kit_files(made.opened)).items():
        write_atomic(folder / path, data)
    return b"".join(data for path, data in kit.items() if "/mlgrade/" not in path)


def test_the_kit_runs_the_visible_tests_and_holds_no_others(nbgrader, tmp_path):
    everything = unzipped_kit(nbgrader, tmp_path)
    assert [x for x in (b"30.5", b"-91", b"np.mean", b"conditioning") if x in everything] == []
    assert as_student("check.py", cwd=tmp_path).returncode == 1
    (tmp_path / "hw 1.ipynb").write_bytes(nbgrader.text(*n.NBGRADER_RIGHT, *MEDIAN))
    done = as_student("check.py", cwd=tmp_path)
    assert (done.returncode, "13 / 13" in done.stdout) == (0, True)


def test_otters_check_cells_work_in_the_kits_notebook_without_otter(otter, tmp_path):
    everything = unzipped_kit(otter, tmp_path)
    assert [x for x in (b"-9, -7", b"== 89", b"np.mean", b"seed = 42") if x in everything] == []
    release = json.loads((tmp_path / "hw 1.ipynb").read_bytes())
    work = n.edited(release, *n.OTTER_RIGHT, *n.OTTER_CLASS["shifted"][0])
    script = "\n".join(cell["source"] for cell in work["cells"] if cell["cell_type"] == "code")
    lines = as_student("-c", script, cwd=tmp_path).stdout.splitlines()
    assert [line for line in lines if line[:1] == "q"] == [
        *("q1: 2 of 2 passed", "q3: 1 of 2 passed", "q4: 1 of 1 passed")
    ]
    assert otter.hand_in({"hw 1.ipynb": json.dumps(work).encode()}).score == 10


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")
def test_the_gradescope_zip_grades_alike_and_shows_no_hidden_score(nbgrader, tmp_path):
    work = nbgrader.text(*n.NBGRADER_RIGHT, *MEDIAN).decode()
    container = Container(tmp_path, nbgrader.opened)
    (tmp_path / "source/assignment/autotests.yml").unlink()  # the values were recorded
    results = container.run({"hw 1.ipynb": work})
    assert sum(test["score"] for test in results["tests"]) == 9
    assert "hidden tests" not in visible_text(results)


@pytest.mark.slow
def test_the_audit_finds_a_weak_test_and_a_solution_that_fails(course):
    cells = [n.answer("f", "def f(x):\n    return x + 2"), n.graded("t", 1, "assert f(0) == 2")]
    made = course(cells)
    result = audit(made.opened)
    assert (result.passed, result.solution_score, result.stub_score) == (True, 1, 0)
    assert result.questions[0].mutants.tried > 0
    weak = audit(course([cells[0], n.graded("t", 1, "assert f(1) > -5")]).opened)
    assert {finding.rule for finding in weak.findings} == {"mutant_survives"}
    broken = audit(course([cells[0], n.graded("t", 1, "assert f(0) == 3")]).opened)
    assert (broken.passed, broken.findings[0].rule) == (False, "solution_loses")


@pytest.mark.slow
def test_a_class_is_graded_from_the_built_zip_then_marked_and_compared(nbgrader, tmp_path):
    n.save(tmp_path / "old" / "hw 1.ipynb", n.NBGRADER)
    essay = "Centring moves the cloud of points onto the origin, so the bias term no longer "
    essay += "fights with every other weight, and the valley of the loss becomes rounder."
    class_ = {"ada": [n.write("Why-1", essay)], "bo": [n.write("Why-1", essay), *MEDIAN]}
    own = n.write("Why-1", "Gradient descent zigzags less when no input is far from zero.")
    for student, edits in class_.items():
        work = nbgrader.text(*n.NBGRADER_RIGHT, *edits)
        write_atomic(tmp_path / "submitted" / student / "hw" / "hw 1.ipynb", work)
    write_atomic(tmp_path / "submitted/cy/hw/hw 1.ipynb", nbgrader.text(own))
    for command in (
        ["new", "hw", "--from", "old/hw 1.ipynb"],
        ["build", "hw", "--out", "built"],
        ["grade-class", "built/autograder.zip", "submitted", "--out", "out"],
        ["similar", "hw", "submitted", "--out", "alike", "--no-run"],
    ):
        done = run(*command, cwd=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
    assert "hw 1.ipynb" in zipfile.ZipFile(tmp_path / "built/student.zip").namelist()

    def rows(path):
        with open(tmp_path / path, encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    assert [float(row["score"]) for row in rows("out/grades.csv")] == [13, 9, 0]
    assert [(row["student"], row["other"]) for row in rows("alike/pairs.csv")] == [("ada", "bo")]
    marker = Marker(create_app(tmp_path / "out", TOKEN), "Maya")
    assert essay in marker.answer("ada", "why_1").text("#work")


@pytest.mark.slow
def test_nbgrader_itself_gives_the_same_scores_to_work_from_its_own_release(nbgrader, tmp_path):
    _, found = old_tools.under_nbgrader(tmp_path, ["median", "one_sided"])
    for path, theirs in found.values():
        report = nbgrader.hand_in({path.name: path.read_bytes()})
        assert {q.name: q.score for q in report.questions} == theirs != n.NBGRADER_POINTS
        assert report.flags == ()


@pytest.mark.parametrize("test", ["assert 2", "import absent\nassert x == 2"])
def test_tests_that_cannot_tell_the_stub_from_the_solution_are_refused(course, test):
    made = course([n.answer("x", "x = 2"), n.graded("t", 1, test)])
    done = run("grade", made.folder, made.folder / "hw 1.ipynb")
    assert (done.returncode, done.stdout) == (2, "")


def test_a_notebook_that_is_all_marked_by_hand_is_not_refused(course):
    made = course([n.marked(n.text("Because."), "why", 2, grade=True, solution=True)])
    assert refuse_if_blind(made.opened, made.sandbox) == []
