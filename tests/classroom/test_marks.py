"""Reading marks.csv, however staff have saved, sorted or stacked it."""

import io
from datetime import datetime

import openpyxl
import pytest

from mlgrade.assignment.config import Written
from mlgrade.classroom.marks import Marks, MarkSheet, load_marks
from mlgrade.classroom.people import Person
from mlgrade.classroom.roster import enrol, read_roster
from mlgrade.classroom.workbooks import write_workbook
from mlgrade.errors import StaffError
from support.class_files import DUE, PEOPLE, SAVED, WHY, as_workbook, download, rows


@pytest.mark.parametrize("form", SAVED)
def test_a_marks_file_of_the_first_release_opens_however_it_was_saved(marks, form):
    text = """\
student,name,why (out of 10),comment,override,reason,extension
00123,Zoë Sample,7.5,"Très bien, merci",,,2
bo,,,,0,Copied,2031-03-04 12:00 UTC
"""
    assert marks(SAVED[form](text)) == MarkSheet(
        {
            "00123": Marks(written={"why": 7.5}, comment="Très bien, merci", extension=2),
            "bo": Marks(override=0, reason="Copied", extension=DUE),
        },
        lacks=("days_late", "reviewed"),
    )


def test_a_new_marks_file_is_unmarked_and_keeps_names_and_ids_as_text(tmp_path):
    people = [Person(id="=1+1", name="@SUM(A1)"), Person(id="-x;+y", name="Zoë")]
    written = [WHY, Written("comment", "Comment", 2.5, "")]
    sheet = load_marks(tmp_path / "marks.csv", people, written, 100)
    assert sheet == MarkSheet({"=1+1": Marks(), "-x;+y": Marks()})
    header, *body = rows(tmp_path / "marks.csv")
    assert header[2:5] == ["why (out of 10)", "comment (out of 2.5)", "comment"]
    assert [row[:2] for row in body] == [["'=1+1", "'@SUM(A1)"], ["'-x;'+y", "Zoë"]]


def test_latecomers_get_rows_to_paste_and_the_marks_file_is_untouched(marks, tmp_path):
    typed = "why;Student\r\n3;zoe@example.edu\r\n".encode("utf-16")
    assert "no row for bo" in marks(typed).notes[0]
    assert (tmp_path / "marks.csv").read_bytes() == typed
    assert rows(tmp_path / "marks-new-rows.txt", delimiter="\t") == [["", "bo"]]
    assert marks("student,why\n123,3\nbo,\nleft the class,\n").notes == ()
    assert not (tmp_path / "marks-new-rows.txt").exists()


def test_every_bad_row_of_the_marks_is_reported_at_once(marks):
    with pytest.raises(StaffError) as error:
        marks(
            "student,why,override,reason,extension\n"
            "00123,11,,,\n\nbo,nan,50,,2031-03-09\nboo,-1,,,\n123,,111,Why not,\n,4,,,\n"
        )
    expected = [
        "row 2 (00123): why is 11, outside 0 to 10",
        "row 4 (bo): why is 'nan', which is not a number",
        "row 4 (bo): the override has no reason",
        "row 4 (bo): the extension '2031-03-09' has no time of day",
        "row 5 (boo): no such student. Did you mean 'bo'?",
        "row 5 (boo): why is -1",
        "row 6 (123): the override is 111, outside 0 to 110",
        "row 7: the student's id is missing",
    ]
    for line, start in zip(str(error.value).split("\n")[1:], expected, strict=True):
        assert line.strip().startswith(start)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("student,overide\nbo,3\n", "Did you mean 'override'"),
        ("student,why,Why (out of 10)\nbo,3,4\n", "two columns"),
        ("student,why,override,reason\n007,,,\nbo,3,5,,\n", "row 3: more cells"),
        ("student,why\n7,3\n7,\n", "already has row 2"),
        ("name,why\nBo,3\n", "no 'student' column"),
    ],
)
def test_marks_that_could_be_misread_are_refused(marks, text, cause):
    with pytest.raises(StaffError, match=cause):
        marks(text, [Person(id="007"), Person(id="7"), Person(id="bo")])


def test_ids_that_were_sorted_apart_from_their_names_are_refused_by_row(marks):
    people = [Person(id="1", name="Example, Ada"), Person(id="2", name="Bo Sample")]
    with pytest.raises(StaffError, match=r"(?s)row 2 \(1\): the name.*row 3 \(2\): the name"):
        marks("student,name,why\n1,Bo Sample,3\n2,exampleada,4\n", people)
    assert marks("student,name,why\n1,Addie,3\n2,,4\n", people).marks["1"].written == {"why": 3}


def test_stacked_sheets_merge_unless_they_contradict_each_other(marks):
    first = "student,why,comment,days_late\n00123,3,Good.,\nbo,,,\n"
    second = "student,why,comment,days_late\n00123,3,Short.,\nbo,4,,\n"
    third = "student,days_late\nbo,2\n"
    assert marks(first + second + third).marks == {
        "00123": Marks(written={"why": 3}, comment="Good.\nShort."),
        "bo": Marks(written={"why": 4}, days_late=2),
    }
    with pytest.raises(StaffError, match=r"row 4 \(123\): why differs from row 2\."):
        marks(first + "123,5,,\n")


@pytest.mark.parametrize(
    "text",
    [
        "student,why\n00123,3\nstudent,name,why,comment\nbo,,4,\n",
        "Noor's\nwhy,student\n3,00123\nname,student,why,comment\n,bo,4,\n",
        "student,name,why\n00123,,3\nstudent,name,marker,why\nbo,,Noor,4\n",
        '\ufeffstudent,why\n00123,3\n\ufeff"student","why"\n"bo",4\n',
    ],
)
@pytest.mark.parametrize("form", ["clean", "workbook"])
def test_each_stacked_sheet_is_read_under_its_own_header(marks, text, form):
    sheet = marks(SAVED[form](text if form == "clean" else text.replace("\ufeff", "")))
    assert sheet.marks == {"00123": Marks(written={"why": 3}), "bo": Marks(written={"why": 4})}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("123,3\nbo,4\nstudent,why\n", "row 1, 2: a student's row is above the header"),
        (as_workbook("3,123\nwhy,student\n4,bo\n"), "row 1: a student's row is above the header"),
        ("student,why\n123,3\nstudent;why\nbo;4\n", r"row 4 \(bo;4\): .* another separator"),
        ("student;why\n123;3\nbo,4\n", r"row 3 \(bo,4\): .* another separator"),
        ("name,student,why\nSample, Bo;bo;4\n", "row 2 .* another separator"),
        ("student,why\n123,3\nstudent;name;why\nbo;;4\n", "row 2: a student's row is above"),
        ("student,name,why\n123,,3\nstudent,why\nbo,4,5\n", "row 4: more cells"),
    ],
    ids=[
        "sorted",
        "sorted workbook",
        "semicolons",
        "commas",
        "name first",
        "fuller second",
        "shifted",
    ],
)
def test_a_students_row_that_cannot_be_read_is_never_passed_over(marks, text, cause):
    with pytest.raises(StaffError, match=cause):
        marks(text)


def test_marks_saved_as_a_workbook_count_with_those_left_in_the_csv(marks, tmp_path):
    (tmp_path / "marks.xlsx").write_bytes(as_workbook("student,why\n00123,1.125\nbo,\n"))
    sheet = marks("student,why\n00123,\nbo,4\n")
    assert [own.written["why"] for own in sheet.marks.values()] == [1.125, 4]
    with pytest.raises(StaffError, match=r"differs from row 2 of marks\.csv"):
        marks("student,why\n00123,2\n")
    (tmp_path / "marks.csv").unlink()
    assert load_marks(tmp_path / "marks.csv", PEOPLE, [WHY], 100).marks["00123"].written
    assert not (tmp_path / "marks.csv").exists()


def test_staffs_own_columns_from_before_reviews_are_pointed_out_and_stop_nothing(marks):
    assert "Did you mean 'reviewed'?" in marks("student,why,reviewer\n123,3,AB\nbo,,\n").notes[0]
    assert "row 2: 'reviewed' holds" in marks("student,why,reviewed\n123,3,AB\nbo,,\n").notes[0]


@pytest.mark.parametrize(
    ("title", "value", "style", "cause"),
    [
        ("why", "#REF!", "General", "'#REF!', which is not a number"),
        ("why", 0.5, "0%", "'50%', which is not a number"),
        ("extension", datetime(2031, 3, 9), "d/m/yy", "no time of day"),
    ],
)
def test_a_workbooks_cell_is_read_as_staff_see_it(marks, title, value, style, cause):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["student", title])
    book.active.append(["bo", value])
    book.active["B2"].number_format = style
    book.save(saved)
    with pytest.raises(StaffError, match=f"row 2.*{cause}"):
        marks(saved.getvalue())


def test_a_workbooks_other_sheets_are_named(tmp_path):
    write_workbook(tmp_path / "r.xlsx", {"Notes": [["hello"]], "Class": [["id"], [7.0]]})
    roster = read_roster(tmp_path / "r.xlsx")
    assert roster.students[0].ids == ("7",)
    assert "not 'Notes'" in enrol(download("folders", "7"), roster).notes[0]
