import json
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile

import pytest

from support.assignments import MLGRADE, SECRET, run, write_assignment
from support.classes import ODD, RIGHT, TRIPLED, Course, ordering

CANVAS = "Student,ID,SIS Login ID,Section\nAda Example,1,ada,A\nBo Sample,2,bo,A\nCy Away,3,cy,A\n"


def test_serial_parallel_and_spawned_runs_write_the_same_bytes(tmp_path):
    crash = RIGHT + "\ndef double(x):\n    import os\n    os._exit(0)\n"
    course = Course(tmp_path, {"ada": RIGHT, "bo": TRIPLED, "cy": crash, "di": ODD, "ed": {}})
    course.grade("--jobs", 1)
    serial = course.files()
    assert course.column() == {"ada": "20", "bo": "10", "cy": "10", "di": "10", "ed": "0"}
    alone = run("grade", course.assignment, course.source / "bo", "--json", cwd=tmp_path)
    assert serial["results/bo.json"].decode() == alone.stdout
    for worker in ("fork", "spawn"):
        shutil.rmtree(course.out)
        course.grade("--jobs", 2, env={**os.environ, "MLGRADE_WORKER": worker})
        assert course.files() == serial


def test_a_second_run_regrades_what_changed_and_nothing_else(tmp_path):
    course = Course(tmp_path, {"ada": RIGHT, "bo": TRIPLED})
    assert "no course secret" in course.grade()

    course.hand_in("bo", RIGHT)
    course.edit("assignment.toml", "]\n", "]\n[late]\npercent_per_day = 10\n")
    course.edit("written.toml", "RUBRIC", "NEW RUBRIC")
    said = course.grade()
    assert "Graded 1 of 2" in said
    assert "bo: 10 -> 20 (double)" in said
    assert "NEW RUBRIC" in (course.out / "report.html").read_text(encoding="utf-8")

    (course.out / "marks.csv").write_text("student,why\nbo,4\n")
    (course.out / "results" / "ada.json").write_text("{}")
    assert "Graded 0 of 2" in course.grade()
    assert course.column("total") == {"ada": "20", "bo": "24"}
    assert json.loads((course.out / "results" / "ada.json").read_bytes())["score"] == 20
    assert not (course.out / "changes.csv").exists()

    course.edit("solution/work.py", "2 * x", "4 * x")
    course.grade()
    assert course.column() == {"ada": "10", "bo": "10"}
    assert "ada,20,10,double" in (course.out / "changes.csv").read_text()

    (tmp_path / "secret").write_text(SECRET)
    said = course.grade(env={**os.environ, "MLGRADE_SECRET_FILE": str(tmp_path / "secret")})
    assert "Graded 2 of 2" in said
    assert "no course secret" not in said


def test_a_change_to_mlgrade_a_package_or_an_installed_reference_regrades(tmp_path):
    import mlgrade

    library = tmp_path / "library"
    shutil.copytree(mlgrade.__path__[0], library / "mlgrade")
    (library / "answers.py").write_text(RIGHT)
    (library / "frames-1.0.dist-info").mkdir()
    course = Course(tmp_path, {"ada": RIGHT}, toml='reference = "answers"')
    course.edit("checks.py", "import work", "import answers as work")
    env = {**os.environ, "PYTHONPATH": str(library)}
    course.grade(env=env)
    page = (course.out / "feedback" / "ada.html").stat()
    assert "Graded 0 of 1" in course.grade(env=env)
    assert (course.out / "feedback" / "ada.html").stat().st_mtime_ns == page.st_mtime_ns
    for changed in ("answers.py", "mlgrade/text.py"):
        with (library / changed).open("a") as file:
            file.write("# changed\n")
        assert "Graded 1 of 1" in course.grade(env=env)
    (library / "frames-1.0.dist-info").rename(library / "frames-1.1.dist-info")
    assert "Graded 1 of 1" in course.grade(env=env)


def test_a_narrowed_regrade_keeps_the_rest_and_leaves_it_stale(tmp_path):
    course = Course(tmp_path, {"ada": RIGHT, "bo": RIGHT})
    course.grade()
    course.edit("checks.py", "points=10", "points=20")
    said = course.grade("--student", "ada", "--question", "double")
    assert course.column() == {"ada": "30", "bo": "20"}
    assert "Out of date until a run without --student and --question: ada, bo." in said

    # The half-regraded result must not pass for either version of the assignment.
    course.edit("checks.py", "points=20", "points=10")
    assert "Graded 1 of 2" in course.grade()
    assert course.column() == {"ada": "20", "bo": "20"}

    course.hand_in("bo", TRIPLED)
    course.grade("--question", "total")
    assert course.column() == {"ada": "20", "bo": "10"}
    assert "Graded 2 of 2" in course.grade("--force")
    assert "Did you mean 'double'?" in course.grade("--question", "duble", status=2)


def test_a_dying_grader_is_retried_once_and_then_owns_the_fault(tmp_path):
    always, once = tmp_path / "always", tmp_path / "once"
    students = {"ada": ordering("die", always), "bo": ordering("die once", once), "cy": RIGHT}
    course = Course(tmp_path, students)
    course.grade("--jobs", 1)
    assert course.column() == {"ada": "", "bo": "10", "cy": "20"}
    assert course.column("status")["ada"] == "grader error"
    assert len(always.read_text().split()) == 2
    questions = json.loads((course.out / "results" / "ada.json").read_bytes())["questions"]
    assert [question["status"] for question in questions] == ["error", "error"]
    assert "Graded 1 of 3" in course.grade()


def is_alive(pid):
    try:
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def until(condition):
    end = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.02)


@pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_leaves_nothing_behind_and_resumes(tmp_path, temporary, stop):
    log = tmp_path / "log"
    course = Course(tmp_path, {"ada": RIGHT, "bo": ordering("wait", log)})
    with subprocess.Popen(
        [*MLGRADE, *course.command, "--jobs", "1"],
        cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(temporary)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        until(lambda: log.exists() and log.read_text() and any(course.out.glob("results/*.json")))
        assert "Another run is writing" in course.grade(status=2)
        os.killpg(process.pid, getattr(signal, stop))
        said = process.communicate()[0]
    assert b"Traceback" not in said
    assert (b"run again to finish" in said) == (stop == "SIGINT")
    assert process.returncode != 0
    until(lambda: not is_alive(log.read_text().strip()) and not any(temporary.iterdir()))
    assert "Graded 1 of 2" in course.grade()
    assert course.column() == {"ada": "20", "bo": "10"}


def test_no_output_outlives_what_it_describes(tmp_path):
    course = Course(tmp_path, {"ada": RIGHT, "bo": TRIPLED, "di": RIGHT})
    (tmp_path / "roster.csv").write_text(CANVAS)
    said = course.grade("--roster", "roster.csv")
    assert "Submitted nothing: Cy Away (cy)." in said
    assert "Not on the roster: di." in said
    assert "Bo Sample,2,bo,A,10" in (course.out / "upload.csv").read_text()

    course.hand_in("bo", RIGHT)
    shutil.rmtree(course.source / "di")
    (course.out / "results" / "mine.json").write_text("{}")
    (course.out / "marks.csv").write_text("student,why\nada,50\n")
    assert "row 2 (ada)" in course.grade("--roster", "roster.csv", status=2)
    kept = ["feedback/ada.html", "marks.csv", "results/ada.json", "results/bo.json"]
    assert sorted(course.files()) == [*kept, "results/mine.json"]

    (course.out / "marks.csv").write_text("student,why\nada,5\n")
    said = course.grade()
    assert "Graded 0 of 2" in said
    assert "bo: 10 -> 20" in said
    assert "di: 20 -> no score" in said
    assert not (course.out / "upload.csv").exists()


def test_another_assignments_folder_is_left_alone(tmp_path):
    course = Course(tmp_path, {"ada": RIGHT})
    course.grade()
    before = course.files()
    course.assignment = course.assignment.rename(tmp_path / "next")
    assert "holds the grades and marks of 'pair'" in course.grade(status=2)
    assert course.files() == before
    assert "Graded 1 of 1" in course.grade("--force")


def test_a_damaged_download_is_not_a_zero(tmp_path):
    course = Course(tmp_path, {})
    course.source = tmp_path / "class.zip"
    with zipfile.ZipFile(course.source, "w") as archive:
        archive.writestr("ada/work.py", RIGHT)
        archive.writestr("bo/work.py", TRIPLED)
    course.source.write_bytes(course.source.read_bytes().replace(b"3 * x", b"2 * x"))
    assert "Cannot read 'bo/work.py'" in course.grade()
    assert course.column() == {"ada": "20", "bo": ""}
    assert "results/bo.json" not in course.files()


def test_a_group_is_graded_once_and_lateness_follows_the_policy(tmp_path):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    late = "[late]\npercent_per_day = 10\ndue = 2031-03-04T12:00:00Z\n"
    course = Course(tmp_path, {"submission_1": ordering("wait", log)}, toml=late)
    (course.source / "submission_metadata.yml").write_text(
        "submission_1:\n  :created_at: 2031-03-05 13:00:00 Z\n  :submitters:\n"
        "  - {':name': Ada Example, ':sid': '01', ':email': ada@example.edu}\n"
        "  - {':name': Bo Sample, ':sid': '02', ':email': bo@example.edu}\n"
    )
    course.grade("--no-lines")  # a search would run the check again
    assert course.column("total") == {"01": "8", "02": "8"}
    assert len(log.read_text().split()) == 2
    page = course.files()["feedback/01.html"].decode()
    assert "20% off" in page
    assert "Bo Sample" not in page


def test_an_existing_suite_grades_a_class_and_keeps_its_hidden_test_secret(tmp_path):
    course = Course(tmp_path, {"ada": RIGHT, "bo": TRIPLED})
    course.assignment = write_assignment(tmp_path / "suite")
    (course.assignment / "checks.py").unlink()
    (course.assignment / "tests").mkdir()
    (course.assignment / "tests" / "test_work.py").write_text(
        "import unittest\nimport work\n"
        "from gradescope_utils.autograder_utils.decorators import visibility, weight\n"
        "class Tests(unittest.TestCase):\n"
        "    @weight(3)\n    def test_total(self):\n"
        "        self.assertEqual(work.total([1, 2]), 3)\n"
        "    @weight(4)\n    @visibility('hidden')\n    def test_double_1234(self):\n"
        "        self.assertEqual(work.double(1234), 2468)\n"
    )
    course.grade()
    assert course.column() == {"ada": "7", "bo": "3"}
    page = course.files()["feedback/bo.html"].decode().partition("<main>")[2]
    assert "Hidden test" in page
    assert not any(secret in page for secret in ("1234", "2468", "3702"))
    assert "3702 != 2468" in run("replay", course.assignment, course.source / "bo").stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--out", "class"], "among the submissions"),
        (["--out", "class/ada/work.py"], "is a file"),
        (["--roster", "out/grades.csv"], "which the run writes"),
        (["--student", "adda"], "Did you mean 'ada'?"),
    ],
)
def test_a_slip_in_the_options_is_named_before_anything_is_written(tmp_path, options, cause):
    course = Course(tmp_path, {"ada": RIGHT})
    assert cause in course.grade(*options, status=2)
    assert not course.out.exists()


def test_staffs_own_workbook_is_kept(tmp_path):
    course = Course(tmp_path, {"ada": RIGHT})
    course.out.mkdir()
    (course.out / "grades.xlsx").write_bytes(b"staff's own")
    assert "grades-kept-1.xlsx" in course.grade()
    assert "grades-kept" not in course.grade()
    files = course.files()
    assert (files["grades-kept-1.xlsx"], files["grades.xlsx"][:2]) == (b"staff's own", b"PK")


def test_a_score_is_followed_from_the_first_releases_blackboard_id(tmp_path):
    course = Course(tmp_path, {"1_ada": RIGHT, "1_bo": RIGHT, "1_cy": RIGHT})
    course.grade()
    shutil.rmtree(course.source)
    course.source.mkdir()
    for name, work in (("ada", RIGHT), ("bo", TRIPLED)):
        (course.source / f"HW_1_{name}_attempt_2031-03-04-21-05-09_work.py").write_text(work)
    course.grade()
    changes = (course.out / "changes.csv").read_text().splitlines()[1:]
    assert changes == ["bo,20,10,double", "1_cy,20,no score,"]


def test_a_whole_kit_holds_no_answer_until_its_readme_is_edited(tmp_path):
    course = Course(tmp_path, {})
    assert run("build", course.assignment, "--out", tmp_path / "b", cwd=tmp_path).returncode == 0
    for name in ("ada", "bo"):
        with zipfile.ZipFile(next((tmp_path / "b").rglob("student.zip"))) as kit:
            kit.extractall(course.source / name)
        next((course.source / name).rglob("work.py")).write_text(RIGHT)
    with next((course.source / "bo").rglob("README.md")).open("a") as readme:
        readme.write("It is x + x.")
    course.grade()
    flagged = {who: "may hold written" in text for who, text in course.column("review").items()}
    assert flagged == {"ada": False, "bo": True}
