"""From the totals to upload.csv, in each LMS's own form."""

import re

import pytest

from mlgrade.classroom.download import Handin
from mlgrade.classroom.marks import Marks
from mlgrade.classroom.roster import enrol
from mlgrade.errors import StaffError
from support.class_files import CANVAS, MOODLE, SAVED, WHY, download, report


def test_a_canvas_export_whose_ids_gained_a_decimal_point_still_uploads(upload):
    export = re.sub(r'",(4\d),', r'",\1.0,', CANVAS)
    assert upload(export, "canvas", {"41": report(5)})[0][2][:2] == ["Example, Ada", "41"]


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
