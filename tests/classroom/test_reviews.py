"""Flagged work waits for staff, and a clearance covers only what they saw."""

import pytest

from mlgrade.assignment.config import Written
from mlgrade.classroom.download import Handin
from mlgrade.classroom.folder import Folder, Saved
from mlgrade.classroom.gradebook import build_gradebook
from mlgrade.classroom.marks import load_marks
from mlgrade.classroom.reviews import apply_clearances
from mlgrade.classroom.roster import Enrolment
from mlgrade.model.report import Flag, QuestionResult, Report
from support.classes import RIGHT, TRIPLED, Course

SLOW, ODD = Flag("out_of_time", "Slow.", "mse"), Flag("unusable_result", "Odd.", "mse")
QUESTION = QuestionResult(name="mse", score=8, max_score=10, status="failed", checks=())


@pytest.fixture
def run(tmp_path):
    """Each call is a run on one folder, with these cells in Ada's row. She works with Bo."""

    def grade(*flags, reviewed="", override="", files="first", written=(), who=0):
        handins = tuple(Handin(id=name, group=("ada", "bo")) for name in ("ada", "bo"))
        report = Report(assignment="a", score=8, max_score=10, questions=(QUESTION,), flags=flags)
        reports = {"ada": report, "bo": report}
        text = f"student,reviewed,override,reason\nada,{reviewed},{override},Why\nbo,,,\n"
        (tmp_path / "marks.csv").write_text(text, encoding="utf-8")
        sheet = load_marks(tmp_path / "marks.csv", handins, written, 10)
        folder = Folder(tmp_path, reports)
        for student in reports:
            folder.save(student, Saved(files, "", report))
        sheet = apply_clearances(folder, sheet, handins, reports)
        book = build_gradebook(Enrolment(submitted=handins), reports, sheet, written, None)
        return book.grades[who]

    return grade


@pytest.mark.parametrize("word", ["yes", "X", "Yes - AB", "TRUE", "✓", "1"])
def test_a_flag_holds_the_work_until_staff_clear_it(run, word):
    assert run(SLOW).status == run(SLOW, reviewed="no").status == "needs review"
    assert run(SLOW, reviewed=word).status == run(SLOW, reviewed=word, who=1).status == "final"
    assert run(SLOW).status == "needs review"


def test_a_flag_that_cannot_change_the_score_holds_nothing(run):
    assert run(Flag("several_attempts", "Two.", holds=False)).status == "final"


@pytest.mark.parametrize("word", ["todo", "?", "yesterday", "12/3"])
def test_a_cell_that_is_not_a_clear_yes_clears_nothing(run, word):
    run(SLOW)
    assert run(SLOW, reviewed=word).status == "needs review"


def test_a_new_flag_or_a_resubmission_comes_up_again(run):
    run(SLOW)
    assert run(SLOW, ODD, reviewed="yes").open_flags == (ODD,)
    assert run(SLOW, ODD, reviewed="Yes").open_flags == (ODD,)
    assert run(SLOW, ODD, reviewed="yes 2").status == "final"
    assert run(SLOW, reviewed="yes 2").status == "final"
    assert run(SLOW, reviewed="yes 2", files="second").status == "needs review"


def test_a_yes_from_before_any_flag_clears_nothing(run):
    run(reviewed="yes")
    run(SLOW, reviewed="yes")
    assert run(SLOW, reviewed="yes").status == "needs review"


def test_an_override_settles_what_was_flagged_for_that_student_alone(run):
    assert run(SLOW, override=5).status == "overridden"
    assert run(SLOW, override=5, who=1).status == "needs review"
    again = run(SLOW, override=5, files="second")
    assert (again.status, again.total) == ("needs review", 5)


def test_work_can_be_both_flagged_and_unmarked(run):
    written = [Written("why", "Why?", 5, "")]
    assert run(SLOW, written=written).pending == ("needs review", "unmarked")
    assert run(SLOW, written=written, reviewed="x").status == "unmarked"


def test_a_run_names_the_held_rows_of_its_upload_and_tells_the_student(tmp_path):
    course = Course(tmp_path, {"ada": RIGHT, "bo": RIGHT})
    (course.source / "bo.py").write_text(TRIPLED)
    (tmp_path / "roster.csv").write_text("Student,ID,SIS Login ID,Section\nAda,1,ada,A\n")
    (course.source / "ada" / "work.py").unlink()
    course.hand_in("ada/one", RIGHT)
    course.hand_in("ada/two", TRIPLED)
    course.out.mkdir()
    (course.out / "marks.csv").write_text("student,why\nada,5\n")
    said = course.grade("--roster", "roster.csv")
    assert set(course.column("status").values()) == {"needs review"}
    assert course.column("pending")["bo"] == "needs review, unmarked"
    assert "holds 1 row that needs review, with the points so far: ada." in said
    assert "a new column titled 'reviewed'" in said
    assert b"Total so far" in course.files()["feedback/ada.html"]

    (course.out / "marks.csv").write_text("student,why,reviewed\nada,5,yes\n")
    course.grade()
    assert course.column("status")["ada"] == "final"
    assert b"Total so far" not in course.files()["feedback/ada.html"]


def test_a_sheet_under_a_name_that_is_not_read_is_named(tmp_path):
    course = Course(tmp_path, {"ada": RIGHT})
    course.out.mkdir()
    for name in ("noor-marks.csv", "marks2.csv", "marks-bo.csv", "remarks.csv", "~$marks.xlsx"):
        (course.out / name).write_text("student,why\n")
    assert "Not read: marks2.csv, noor-marks.csv. A sheet" in course.grade()


def test_what_was_entered_before_a_resubmission_holds_the_grade_until_it_is_looked_at(tmp_path):
    def answer(text):
        return {"work.py": RIGHT, "answers.md": f"### Answer: why\n\n{text}\n"}

    def held(*rows):
        sheet = ["student,why,override,reason,days_late,reviewed", *rows, "cy,3", "di,4,,,1"]
        (course.out / "marks.csv").write_text("\n".join(sheet))
        said = course.grade("--no-lines")
        found = [who for who, status in course.column("status").items() if status == "needs review"]
        assert (f"it should: {', '.join(found)}." in said) == bool(found)
        return found

    course = Course(tmp_path, dict.fromkeys(["ada", "bo", "cy", "di", "ed"], answer("Because.")))
    course.grade()
    course.hand_in("ada", answer("It is x + x."))
    for student in ("bo", "cy", "ed"):
        course.hand_in(student, RIGHT + "# tidied\n")
    rows = "ada,1", "bo,2,9,Ill,1", "ed,5,,,1"
    assert held(*rows) == held(*rows) == ["ada", "bo", "ed"]
    assert course.column("total") == {"ada": "21", "bo": "9", "cy": "23", "di": "24", "ed": "25"}
    rows = "ada,1,,,,yes", "bo,2,10,Ill,1", "ed,5,,,2"
    assert held(*rows) == []
    course.hand_in("ada", answer("It is twice x."))
    course.hand_in("flo", RIGHT)
    assert held(*rows, "flo,,0,Nothing handed in") == ["ada", "flo"]
