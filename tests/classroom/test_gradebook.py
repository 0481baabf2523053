"""From scores, marks and lateness to the totals in grades.csv."""

import os
from datetime import timedelta

import pytest

from mlgrade.assignment.policy import LatePolicy
from mlgrade.classroom.download import Handin
from mlgrade.classroom.gradebook import build_gradebook, write_grades
from mlgrade.classroom.marks import Marks, MarkSheet
from mlgrade.classroom.roster import enrol
from mlgrade.classroom.workbooks import read_sheets
from mlgrade.errors import StaffError
from mlgrade.files import write_atomic
from support.class_files import CANVAS, DUE, WHY, download, report, rows


def test_the_grades_workbook_keeps_text_as_text_and_lists_the_absent(tmp_path, roster):
    students = roster("id,name\n007,=Zoë()\n8,Bo Away\n")
    enrolment = enrol(download("folders", "007"), students)
    book = build_gradebook(enrolment, {"007": report(80)}, MarkSheet(), [], None)
    write_grades(tmp_path / "grades.csv", book)
    sheets = read_sheets(tmp_path, (tmp_path / "grades.xlsx").read_bytes())
    row = dict(zip(*sheets["Grades"], strict=False))
    assert (row["student"], row["name"], row["total"]) == ("007", "=Zoë()", "80")
    assert sheets["Submitted nothing"][1] == ["8", "Bo Away"]


def test_the_total_is_score_plus_marks_less_the_penalty_unless_overridden(tmp_path):
    late = DUE + timedelta(hours=30)
    handins = [Handin(id=name, submitted=late, name="=cmd") for name in "abcde"]
    handins += [Handin(id=name, submitted=late, group=("f", "g")) for name in "fg"]
    reports = dict.fromkeys("abcfg", report(80)) | {"d": report(40, "error")}
    sheet = MarkSheet(
        {
            "a": Marks(written={"why": 10}),
            "c": Marks(override=0, reason="Copied"),
            "f": Marks(written={"why": 0}, extension=1),
        }
    )
    enrolment = enrol(download("gradescope", *handins), None)
    book = build_gradebook(enrolment, reports, sheet, [WHY], LatePolicy(10, due=DUE))
    write_grades(tmp_path / "grades.csv", book)

    header, *body = rows(tmp_path / "grades.csv")
    assert header[:5] == ["student", "score", "max_score", "mse", "written_why"]
    shown = [header.index(title) for title in ("late_percent", "total", "status", "name")]
    assert [row[:5] + [row[i] for i in shown] for row in body] == [
        ["a", "80", "100", "80", "10", "20", "72", "final", "'=cmd"],
        ["b", "80", "100", "80", "unmarked", "20", "64", "unmarked", "'=cmd"],
        ["c", "80", "100", "80", "unmarked", "20", "0", "overridden", "'=cmd"],
        ["d", "", "100", "", "unmarked", "20", "", "grader error", "'=cmd"],
        ["e", "", "100", "", "unmarked", "20", "", "not graded", "'=cmd"],
        ["f", "80", "100", "80", "0", "10", "72", "final", ""],
        ["g", "80", "100", "80", "0", "10", "72", "final", ""],
    ]


@pytest.mark.parametrize(
    ("typed", "totals", "note"),
    [
        ({"b": 7}, [87, 87, 87, 80], "Given their group's written marks: a, c."),
        ({"a": 7, "b": 0}, [87, 80, 80, 80], "differ within a group, so each keeps theirs: a and"),
    ],
)
def test_a_group_shares_a_written_mark_unless_staff_gave_several(typed, totals, note):
    handins = [Handin(id=name, group=("a", "b", "c")) for name in "abc"]
    enrolment = enrol(download("gradescope", *handins, "d"), None)
    sheet = MarkSheet({name: Marks(written={"why": mark}) for name, mark in typed.items()})
    book = build_gradebook(enrolment, dict.fromkeys("abcd", report(80)), sheet, [WHY], None)
    assert [grade.total for grade in book.grades] == totals
    assert (book.grades[2].status == "unmarked") == (len(typed) > 1)
    assert note in " ".join(book.notes)


def test_the_gradebook_says_when_the_late_policy_could_not_be_applied():
    enrolment = enrol(download("canvas", Handin(id="41", late=True)), None)
    policy = LatePolicy(10, due=DUE, extensions={"typo": 1})
    book = build_gradebook(enrolment, {"41": report(80)}, MarkSheet(), [], policy)
    assert book.grades[0].total == 80
    for fact in "marks these late", "under 'days_late'", "match no student here: typo":
        assert fact in " ".join(book.notes)


def test_an_extension_by_email_reaches_a_student_through_the_roster(roster):
    handins = download("nbgrader", Handin(id="00123", submitted=DUE + timedelta(days=1)))
    policy = LatePolicy(10, due=DUE, extensions={"ada@example.edu": 1})
    book = build_gradebook(
        enrol(handins, roster(CANVAS)), {"00123": report(80)}, MarkSheet(), [], policy
    )
    assert book.grades[0].total == 80


def test_a_failed_write_leaves_nothing_behind_and_a_private_file_stays_private(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(StaffError, match="Cannot write"):
        write_atomic(tmp_path / "taken", "text")
    (tmp_path / "private").touch(0o600)
    write_atomic(tmp_path / "private", "Zoë")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["private", "taken"]
    assert (tmp_path / "private").read_bytes() == "Zoë".encode()
    assert (tmp_path / "private").stat().st_mode & 0o777 == (0o666 if os.name == "nt" else 0o600)
