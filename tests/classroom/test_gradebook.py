"""From a roster and marks.csv to grades.csv and upload.csv."""

import csv
import io
import os
import re
import tempfile
from datetime import datetime, timedelta, timezone
from pathlib import Path

import openpyxl
import pytest

from mlgrade.assignment.config import Written
from mlgrade.assignment.policy import LatePolicy
from mlgrade.classroom.download import Download, Handin
from mlgrade.classroom.gradebook import build_gradebook, write_grades
from mlgrade.classroom.marks import Marks, MarkSheet, load_marks
from mlgrade.classroom.people import Person
from mlgrade.classroom.roster import enrol, read_roster
from mlgrade.classroom.upload import write_upload
from mlgrade.classroom.workbooks import read_sheets, write_workbook
from mlgrade.errors import StaffError
from mlgrade.files import write_atomic
from mlgrade.model.report import QuestionResult, Report, WrittenAnswer

DUE = datetime(2031, 3, 4, 12, tzinfo=timezone.utc)
WHY = Written("why", "Why?", 10, "Explain.")
PEOPLE = [Person(id="00123", name="Zoë Sample", email="zoe@example.edu"), Person(id="bo")]
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Losses quiz (7),HW 1: Losses (8),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,5.00,100.00,(read only)
"Example, Ada",41,00123,ada@example.edu,A,4.00,,80
"Sample, Zoë",42,41,zoe@example.edu,A,5.00,,100
"Sample, Cy",43,00789,cy@example.edu,B,,70.00,70
"Student, Test",44,,9f8e7d,A,,,
"""
MOODLE = """\
Identifier,Full name,Email address,Group,Grade,Maximum Grade,Last modified (grade),Feedback comments
Participant 41,Ada Example,ada@example.edu,Team A,,100.00,-,- see me
Participant 42,=Zoë Sample,zoe@example.edu,Team A,,100.00,-,
Participant 43,Cy Sample,cy@example.edu,,70.00,100.00,"Monday, 3 March 2031, 9:00 AM",
"""


def report(score, status="failed", answer="Because."):
    question = QuestionResult(name="mse", score=score, max_score=100, status=status, checks=())
    written = (WrittenAnswer("why", "Why?", 10, answer),)
    return Report(
        assignment="losses", score=score, max_score=100, questions=(question,), written=written
    )


def download(layout, *handins):
    handins = tuple(Handin(id=h) if isinstance(h, str) else h for h in handins)
    return Download(layout=layout, handins=handins, unassigned=(), ignored=(), notes=())


def rows(path, **dialect):
    return list(csv.reader(io.StringIO(path.read_text("utf-8")), **dialect))


def resaved(text, delimiter):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows(csv.reader(io.StringIO(text)))
    return out.getvalue()


def as_workbook(text):
    """With numbers as numbers, so without their leading zeros."""
    table = list(csv.reader(io.StringIO(text)))
    table = [row + [""] * (max(map(len, table)) - len(row)) for row in table]
    cells = [[float(c) if re.fullmatch(r"[\d.]+", c) else c for c in row] for row in table]
    with tempfile.TemporaryDirectory() as folder:
        write_workbook(Path(folder, "book"), {"Sheet": cells})
        return Path(folder, "book").read_bytes()


SAVED = {
    "workbook": as_workbook,
    "clean": lambda text: text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16 tabs": lambda text: resaved(text, "\t").encode("utf-16"),
    "german excel": lambda text: resaved(text, ";").replace(".5", ",5").encode("cp1252"),
    "sep line": lambda text: ("sep=;\n" + resaved(text, ";")).encode(),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "upper case": lambda text: text.replace(line := text.split("\n")[0], line.upper()).encode(),
    "title": lambda text: ("Student\nML; spring, 2031\n\n" + text).encode(),
    "blank rows": lambda text: text.replace("\n", "\n,,\n\n").encode(),
    "spare columns": lambda text: text.replace("\n", ",,\n").encode(),
    "zeros stripped": lambda text: text.replace("00123", "123").encode(),
    "zeros guarded": lambda text: text.replace("00123", '="00123"').encode(),
}


@pytest.fixture
def roster(tmp_path):
    def read(text):
        (tmp_path / "roster.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_roster(tmp_path / "roster.csv")

    return read


@pytest.fixture
def marks(tmp_path):
    def load(text, people=PEOPLE):
        (tmp_path / "marks.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return load_marks(tmp_path / "marks.csv", people, [WHY], 100)

    return load


@pytest.fixture
def upload(tmp_path, roster):
    def write(export, layout, reports, written=(), marks=None, handins=(), **options):
        students = roster(export)
        zero = options.pop("missing_zero", False)
        enrolment = enrol(download(layout, *(handins or reports)), students, missing_zero=zero)
        book = build_gradebook(enrolment, reports, MarkSheet(marks or {}), written, None)
        path = tmp_path / "upload.csv"
        notes = write_upload(
            path, students, enrolment, book, name="losses", title="Loss functions", **options
        )
        return rows(path), " ".join(notes)

    return write


@pytest.mark.parametrize("form", SAVED)
def test_a_roster_as_people_save_it_gives_the_same_enrolment(roster, form):
    text = """\
First Name,Last Name,SID,Email,Role
Zoë,"Sample, Jr",00123,zoe@example.edu,Student
Bo,Sample,456,bo@example.edu,Student
Cy,Sample,789,cy@example.edu,Student
Di,Example,,di@example.edu,TA
Total,,,,
"""
    handins = download("folders", "00123", "BO@example.edu", "visitor")
    enrolment = enrol(handins, roster(SAVED[form](text)))
    assert [h.name for h in enrolment.submitted] == ["Zoë Sample, Jr", "Bo Sample", ""]
    assert [person.id for person in enrolment.absent] == ["789"]
    assert enrolment.not_enrolled == ("visitor",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"PK\x03\x04...", "Save it from the spreadsheet as 'CSV UTF-8'"),
        ("", "is empty"),
        ("ada,1\nbo,2\n", "no header row"),
        ("id,name\n", "lists no students"),
        ("id,name\n1,Example, Ada\n", "row 2: more cells"),
        ('id,name\n1,"Ada\n2,Bo\n', "row 2: a quotation mark"),
        ("id,name\n1.23457E+11,Ada\n", "row 2: a spreadsheet has rounded"),
    ],
)
def test_an_unusable_roster_is_refused_with_its_cause(roster, text, cause):
    with pytest.raises(StaffError, match=cause):
        roster(text)


def test_names_match_only_where_ids_do_not_and_never_when_two_students_share_one(roster):
    students = roster("name,email\nZoë Sample,z@x.edu\nBo Li,b1@x.edu\nBo Li,b2@x.edu\n")
    handins = download("canvas", Handin(id="1", name="samplezoe"), Handin(id="2", name="libo"))
    enrolment = enrol(handins, students)
    assert [handin.email for handin in enrolment.submitted] == ["z@x.edu", ""]
    assert enrolment.unsure == ("2",)
    assert "by name alone: 1." in enrolment.notes[0]


def test_a_participant_id_that_equals_another_students_number_does_not_match_them(roster):
    students = roster("id,name\n71,Bo Sample\n72,Ada Example\n")
    enrolment = enrol(download("moodle", Handin(id="71", name="Ada Example")), students)
    assert enrolment.submitted[0].name == "Ada Example"
    assert [person.name for person in enrolment.absent] == ["Bo Sample"]


def test_a_canvas_export_whose_ids_gained_a_decimal_point_still_uploads(upload):
    export = re.sub(r'",(4\d),', r'",\1.0,', CANVAS)
    assert upload(export, "canvas", {"41": report(5)})[0][2][:2] == ["Example, Ada", "41"]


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


def test_rows_above_a_rosters_header_are_pointed_out(roster):
    notes = roster("Ada Example,60\nName,Exam\nZoë Sample,70\n").table.notes
    assert "nothing above the header in row 2 was read. If row 1 is" in notes[0]
    assert not roster("Spring 2031\nName,Exam\nZoë Sample,70\n").table.notes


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


def test_the_grades_workbook_keeps_text_as_text_and_lists_the_absent(tmp_path, roster):
    students = roster("id,name\n007,=Zoë()\n8,Bo Away\n")
    enrolment = enrol(download("folders", "007"), students)
    book = build_gradebook(enrolment, {"007": report(80)}, MarkSheet(), [], None)
    write_grades(tmp_path / "grades.csv", book)
    sheets = read_sheets(tmp_path, (tmp_path / "grades.xlsx").read_bytes())
    row = dict(zip(*sheets["Grades"], strict=False))
    assert (row["student"], row["name"], row["total"]) == ("007", "=Zoë()", "80")
    assert sheets["Submitted nothing"][1] == ["8", "Bo Away"]


def test_those_who_submitted_nothing_get_zero_only_on_request(upload):
    export = CANVAS.replace("5.00,,", "5.00,EX,")
    table, notes = upload(export, "canvas", {"41": report(1)}, [WHY], missing_zero=True)
    assert [(row[1], row[-1]) for row in table[2:]] == [("41", "1"), ("43", "0")]
    assert "0 to those who submitted nothing: 43." in notes and "for 1 of 2" in notes
    with pytest.raises(StaffError, match="--roster"):
        enrol(download("folders", "ada"), None, missing_zero=True)


def test_a_moodle_upload_names_the_zeros_that_moodle_may_not_save(upload):
    assert "0 by hand: 42." in upload(MOODLE, "moodle", {"41": report(1), "42": report(0)})[1]


def test_a_german_worksheet_is_uploaded_under_its_own_titles(upload):
    header = "ID,Vollständiger Name,Bewertung,Bestwertung,Zuletzt geändert (Bewertung)"
    export = f'{header}\nTeilnehmer/in41,Ada Example,,"50,00",-\n'
    table, _ = upload(export, "moodle", {"41": report(80)})
    assert table == [header.split(","), ["Teilnehmer/in41", "Ada Example", "40", "50,00", "-"]]


def test_a_brightspace_upload_finds_students_by_name_and_not_by_the_downloads_number(upload):
    export = (
        "OrgDefinedId,Username,Last Name,First Name,Quiz Points Grade <Numeric MaxPoints:5>,"
        "HW 1 Losses Points Grade <Numeric MaxPoints:50 Weight:10>,End-of-Line Indicator\n"
        "#007,#ada,Example,Ada,4,,#\n#12,#bo,Sample,Bo,3,,#\n"
    )
    handins = [Handin(id="12", name="Ada Example"), Handin(id="13", name="bo Bo Sample")]
    table, _ = upload(export, "brightspace", {"12": report(80), "13": report(9)}, handins=handins)
    assert table == [
        ["OrgDefinedId", "Username", "HW 1 Losses Points Grade", "End-of-Line Indicator"],
        ["#007", "#ada", "40", "#"],
        ["#12", "#bo", "4.5", "#"],
    ]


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


def test_a_canvas_upload_holds_this_assignment_and_the_graded_students_alone(upload):
    reports = {"41": report(92.456), "42": report(0), "43": report(50, "error"), "99": report(9)}
    table, notes = upload(CANVAS, "canvas", reports)
    assert table == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "HW 1: Losses (8)"],
        ["    Points Possible", "", "", "", "", "100"],
        ["Example, Ada", "41", "00123", "ada@example.edu", "A", "92.46"],
        ["Sample, Zoë", "42", "41", "zoe@example.edu", "A", "0"],
    ]
    assert "for lack of a score or a roster row: 43, 99" in notes


def test_a_canvas_id_is_never_taken_for_a_student_number(upload):
    table, _ = upload(CANVAS, "gradescope", {"41": report(50)})
    assert [row[0] for row in table[2:]] == ["Sample, Zoë"]
    table, notes = upload(CANVAS, "folders", {"41": report(50)})
    assert table[2:] == [] and "Left out" in notes


def test_two_submissions_for_one_student_are_both_kept_out_of_the_upload(upload):
    table, _ = upload(CANVAS, "folders", {"ada": report(1), "00123": report(2), "cy": report(3)})
    assert [row[-1] for row in table[2:]] == ["3"]


def test_an_excused_student_stays_excused_and_a_changed_grade_is_pointed_out(upload):
    export = CANVAS.replace("4.00,,", "4.00,EX,")
    table, notes = upload(export, "canvas", {"41": report(1), "43": report(2)})
    assert [row[1] for row in table[2:]] == ["43"]
    assert "already has: 43" in notes


def test_an_override_grades_a_student_who_submitted_nothing(upload):
    marks = {"43": Marks(override=60, reason="By email")}
    table, _ = upload(CANVAS, "canvas", {"41": report(1)}, marks=marks)
    assert [(row[1], row[-1]) for row in table[2:]] == [("41", "1"), ("43", "60")]


def test_unmarked_answers_give_a_provisional_upload_of_the_points_so_far(upload):
    reports = {"41": report(80), "42": report(70, answer=""), "43": report(60)}
    table, notes = upload(CANVAS, "canvas", reports, [WHY], {"43": Marks(written={"why": 5})})
    assert [row[-1] for row in table[2:]] == ["80", "70", "65"]
    assert "provisional for 2 of 3" in notes and "1 with answers to read, 1 left blank" in notes


@pytest.mark.parametrize(
    ("options", "title", "points"),
    [
        ({"column": "losses quiz"}, "Losses quiz (7)", "4"),
        ({"column": "7", "scale": False}, "Losses quiz (7)", "80"),
        ({"column": "Homework 9"}, "Homework 9", "80"),
    ],
)
def test_a_named_column_is_filled_to_its_own_maximum_or_added(upload, options, title, points):
    table, _ = upload(CANVAS, "canvas", {"41": report(80)}, **options)
    assert (table[0][-1], table[2][-1]) == (title, points)


def test_a_doubtful_column_is_not_guessed_and_no_stale_upload_stays(upload, tmp_path):
    table, notes = upload(CANVAS.replace("HW 1: Losses", "HW 1"), "canvas", {"41": report(80)})
    assert table[0][-1] == "Loss functions" and "new assignment" in notes
    with pytest.raises(StaffError, match="--column"):
        upload(CANVAS.replace("Losses quiz", "HW 2: Losses"), "canvas", {"41": report(80)})
    assert not (tmp_path / "upload.csv").exists()


@pytest.mark.parametrize("form", sorted(SAVED.keys() - {"bom", "workbook"}))
def test_a_moodle_upload_is_the_worksheet_with_grades_filled_in(upload, form):
    table, _ = upload(SAVED[form](MOODLE), "moodle", {"41": report(80.5), "42": report(0)})
    assert [table[0][i] for i in (0, 4, 6)] == ["Identifier", "Grade", "Last modified (grade)"]
    assert [",".join(row[:8]) for row in table[1:]] == [
        "Participant 41,Ada Example,ada@example.edu,Team A,80.5,100.00,-,- see me",
        "Participant 42,'=Zoë Sample,zoe@example.edu,Team A,0,100.00,-,",
    ]


def test_a_moodle_groups_grade_goes_to_its_members_and_not_to_the_same_number(upload):
    table, _ = upload(MOODLE, "moodle", {"43": report(9)}, handins=[Handin(id="43", name="Team A")])
    assert [(row[0], row[4]) for row in table[1:]] == [
        ("Participant 41", "9"),
        ("Participant 42", "9"),
    ]


@pytest.mark.parametrize(
    ("export", "layout", "number", "name", "matched"),
    [
        (MOODLE, "moodle", "43", "Team B", False),
        (MOODLE, "moodle", "43", "Cyrus Sample", True),
        (MOODLE, "moodle", "43", "Participant", True),
        (CANVAS, "moodle", "789", "Di Dropped", False),
        (CANVAS.replace("cy@", "77@"), "canvas", "77", "droppeddi", False),
    ],
)
def test_a_number_alone_never_sends_a_grade_to_someone_else(
    upload, export, layout, number, name, matched
):
    handins = [Handin(id=number, name=name)]
    table, notes = upload(export, layout, {number: report(9)}, handins=handins)
    assert ("Cy" in str(table)) == matched
    assert ("Left out" in notes) != matched


@pytest.mark.parametrize("row", ["ada@example.edu,,,,3,Idle", "7,Ada Example,,Idle,,"])
def test_what_is_meant_for_one_member_never_reaches_the_group(roster, marks, row):
    people = enrol(download("moodle", Handin(id="7", name="Team A")), roster(MOODLE)).everyone
    header = "student,name,why,comment,override,reason\n"
    with pytest.raises(StaffError, match=r"row 2.*one member of Team A.*all 2"):
        marks(header + row, people)
    own = marks(header + "ada@example.edu,,4,,,\n7,Team A,,Good,3,Agreed", people).marks["7"]
    assert (own.written, own.comment, own.override) == ({"why": 4}, "Good", 3)


def test_a_canvas_group_is_pointed_out_and_a_group_column_reaches_its_members(roster, upload):
    handins = [Handin(id="41", name="team_1"), Handin(id="43", name="samplecy")]
    note = enrol(download("canvas", *handins), roster(CANVAS)).notes[0]
    assert "that student alone: team_1 (41)." in note and "'Group' column" in note
    cells = ["Group", "", "", "Team 1", "Team 1", "Team 2", ""]
    export = "".join(f"{a},{b}\n" for a, b in zip(CANVAS.splitlines(), cells, strict=True))
    table, _ = upload(export, "canvas", {"41": report(9), "43": report(5)}, handins=handins)
    assert [(row[1], row[-1]) for row in table[2:]] == [("41", "9"), ("42", "9"), ("43", "5")]


def test_an_upload_names_its_zeros_its_excess_and_an_unknown_maximum(upload):
    reports, marks = {"41": report(100), "42": report(0)}, {"41": Marks(written={"why": 1})}
    notes = upload(CANVAS, "canvas", reports, [WHY], marks)[1]
    assert "as extra credit: 41." in notes and "nothing for the code of 42." in notes
    excused = CANVAS.replace("5.00,,", "5.00,EX,")
    assert "42" not in upload(excused, "canvas", reports, [WHY], marks)[1].partition("out: 42")[2]
    assert "no maximum" in upload(re.sub(".*Possible.*\n", "", CANVAS), "canvas", reports)[1]
    with pytest.raises(StaffError, match="number in brackets"):
        upload(CANVAS, "canvas", reports, column="6")


def test_a_grade_that_moodle_would_skip_is_pointed_out_and_scaling_mends_it(upload):
    given = MOODLE, "moodle", {"41": report(100)}, [WHY], {"41": Marks(written={"why": 10})}
    assert "above its maximum: 41" in upload(*given)[1]
    assert upload(*given, scale=True)[0][1][4] == "100"


def test_a_failed_write_leaves_nothing_behind_and_a_private_file_stays_private(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(StaffError, match="Cannot write"):
        write_atomic(tmp_path / "taken", "text")
    (tmp_path / "private").touch(0o600)
    write_atomic(tmp_path / "private", "Zoë")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["private", "taken"]
    assert (tmp_path / "private").read_bytes() == "Zoë".encode()
    assert (tmp_path / "private").stat().st_mode & 0o777 == (0o666 if os.name == "nt" else 0o600)
