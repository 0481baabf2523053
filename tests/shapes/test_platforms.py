"""The templates on Gradescope, under nbgrader and in a class run."""

import json
import shutil
import subprocess
import sys

import pytest

from mlgrade.build import build
from mlgrade.build.archive import zip_bytes
from mlgrade.build.autograder import autograder_files
from mlgrade.grading.grade import grade
from mlgrade.submission import read_files
from support.assignments import run
from support.kits import write_folder
from support.templates import from_template, solved

pytestmark = pytest.mark.slow


@pytest.mark.skipif(sys.platform != "linux", reason="the zip's script is for Linux")
@pytest.mark.parametrize("name", ["competition", "script", "answers"])
def test_the_zip_gives_its_own_solution_full_marks(tmp_path, name):
    files = autograder_files(opened := from_template(tmp_path, name))
    write_folder(tmp_path, {"autograder.zip": zip_bytes(files)})
    write_folder(tmp_path, {p: data for p, data in files.items() if p.startswith("solution/")})
    results = json.loads(run("rehearse", "autograder.zip", "solution", cwd=tmp_path).stdout)
    assert results["score"] == sum(opened.outline.points.values())
    assert len(results["leaderboard"]) == (name == "competition")
    pictures = [test for test in results["tests"] if "<img" in test.get("output", "")]
    assert len(pictures) == 2 * (name == "answers")


def test_nbgrader_releases_a_scaffold_of_several_files_and_grades_it(tmp_path, sandbox):
    from nbgrader.api import Gradebook

    build(opened := from_template(tmp_path, "package"), tmp_path / "out")
    course = tmp_path / "out/nbgrader"

    def nbgrader(*arguments):
        subprocess.run([sys.executable, "-m", "nbgrader", *arguments], cwd=course, check=True)

    nbgrader("generate_assignment", "package")
    assert b"X @ W" not in (course / "release/package/package.ipynb").read_bytes()
    assert (course / "release/package/net/base.py").is_file()
    assert grade(opened, read_files(course / "release/package"), sandbox).score == 0
    shutil.copytree(course / "source/package", course / "submitted/ada/package")
    nbgrader("autograde", "package")
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as book:
        scores = {each.student_id: each.score for each in book.assignment_submissions("package")}
    assert scores == {"ada": sum(opened.outline.points.values())}


def test_a_class_run_finds_each_students_artifact_in_a_canvas_download(tmp_path):
    opened = from_template(tmp_path, "competition")
    code, model = solved(opened).values()
    download = {
        "exampleada_4021_77_seeds.py": code.encode(),
        "exampleada_4021_78_model-1.npz": model,
        "examplebo_4022_79_seeds.py": code.encode(),
    }
    write_folder(tmp_path, {"submissions.zip": zip_bytes(download)})
    run("grade-class", "competition", "submissions.zip", "--out", "out", cwd=tmp_path)
    results = [json.loads(p.read_bytes()) for p in sorted(tmp_path.glob("out/results/*.json"))]
    assert [(r["score"], [f["kind"] for f in r["flags"]]) for r in results] == [
        *((10, []), (0, ["missing_file"]))
    ]
