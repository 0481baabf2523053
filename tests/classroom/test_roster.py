"""Reading a roster, and matching it to those who submitted."""

import pytest

from mlgrade.classroom.download import Handin
from mlgrade.classroom.roster import enrol
from mlgrade.errors import StaffError
from support.class_files import SAVED, download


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


def test_rows_above_a_rosters_header_are_pointed_out(roster):
    notes = roster("Ada Example,60\nName,Exam\nZoë Sample,70\n").table.notes
    assert "nothing above the header in row 2 was read. If row 1 is" in notes[0]
    assert not roster("Spring 2031\nName,Exam\nZoë Sample,70\n").table.notes
