"""What is entered in the app reaches the right people: a whole group, or a student's new id."""

import pytest

from mlgrade.classroom.identity import Directory
from mlgrade.classroom.people import Person
from mlgrade.web.app import create_app
from support.marking import RIGHT, TOKEN, Class, Marker, answers

MEMBERS = {"1": "Ada Example", "2": "Bo Sample"}


def submit(course, *members):
    rows = (f"  - {{':name': {MEMBERS[sid]}, ':sid': '{sid}'}}\n" for sid in members)
    (course.source / "submission_metadata.yml").write_text(
        "submission_1:\n  :created_at: 2031-03-05 09:00:00 Z\n  :submitters:\n" + "".join(rows)
    )
    course.grade()


@pytest.fixture
def group(tmp_path):
    work = {"work.py": RIGHT, "answers.md": answers("So.", "Thus.")}
    return Class(tmp_path, {"submission_1": work})


def written(course, marker, column="written_why"):
    marker.write_grades()
    return [(course.row(sid)[column], course.row(sid)["status"]) for sid in MEMBERS]


def test_a_dispute_holds_up_a_whole_group_and_one_choice_settles_it(group):
    submit(group, "1", "2")
    maya, sheet = Marker(create_app(group.out, TOKEN), "Maya"), group.out / "marks-noor.csv"
    maya.answer("Ada", "how").press("f")
    maya.answer("Ada").press("f")
    disputed = [("unmarked", "needs review")] * 2
    for rows, chosen in (("1,0.5", "0.5 0.5"), ("2,1", "1 1"), ("1,6\n2,3", "6 3")):
        sheet.write_text(f"student,why\n{rows}\n")
        assert written(group, maya) == disputed
        assert len(maya.answer("Ada").page.select(".dispute")) == 1
        maya.student("Bo").send("form:has([value='marks-noor.csv'])")
        assert written(group, maya) == [(mark, "final") for mark in chosen.split()]
        maya.answer("Ada").send("form:has([value='the marking app'])")
        assert written(group, maya) == [("6", "final")] * 2

    # Two sheets, each with the row of a different member.
    maya.answer("Ada").press("x")
    sheet.write_text("student,why\n2,1\n")
    (group.out / "marks.csv").write_text("student,why\n1,2\n")
    assert written(group, maya) == disputed

    sheet.write_text("student,extension\n1,2 days\n")
    maya.student("Ada").send("#lateness", extension="1 hour")
    assert written(group, maya, "late_percent") == [("10", "needs review")] * 2
    maya.student("Bo").send("form:has([value='marks-noor.csv'])")
    assert written(group, maya, "late_percent") == [("0", "final")] * 2


def test_a_changed_answer_holds_up_a_member_who_joined_after_it_was_marked(group):
    submit(group, "2")
    maya = Marker(create_app(group.out, TOKEN), "Maya")
    maya.answer("Bo", "how").press("f")
    maya.answer("Bo").press("1")
    group.hand_in("submission_1", {"answers.md": answers("Otherwise.", "Thus.")})
    submit(group, "1", "2")
    assert written(group, maya) == [("3", "needs review")] * 2
    maya.answer("Ada").press("y")
    assert written(group, maya) == [("3", "final")] * 2


def test_what_is_entered_before_a_student_submits_follows_them_to_their_new_id(tmp_path):
    course = Class(tmp_path, {})
    course.source.mkdir(exist_ok=True)
    (roster := tmp_path / "roster.csv").write_text("ID,Name\n1001,Ada Example\n1002,Bo Sample\n")

    def hand_in(number, name):
        (course.source / f"{number}-88 - {name} - Mar 7, 2031 905 AM - work.py").write_text(RIGHT)
        return course.grade("--roster", "roster.csv")

    course.edit("assignment.toml", "[late]", "[late]\nzone = 'UTC'")
    hand_in(501, "Ada Example")
    maya = Marker(create_app(course.out, TOKEN), "Maya")
    maya.student("Bo").send("#lateness", extension="3 days")
    maya.send("#overall", text="Get well soon.")
    assert "1002 (now 502)" in hand_in(502, "Bo Sample")
    assert (course.row("502")["total"], course.row("502")["comment"]) == ("20", "Get well soon.")
    maya.student("Bo").send("#lateness", extension="")
    maya.write_grades()
    assert course.row("502")["late_percent"] == "30"

    next(course.source.glob("502*")).unlink()
    roster.write_text("ID,Name\n1001,Ada Example\n")
    assert "match nobody in the class: 1002." in course.grade("--roster", "roster.csv")


@pytest.mark.parametrize(
    ("today", "found"),
    [
        ([("502", "Sample, Bo", "1002")], "502"),
        ([("1002", "Al Sample", "1003"), ("502", "Bo Sample", "1002")], "502"),
        ([("1002", "Robert Sample", "")], "1002"),
        ([("77", "Team Sample", "1002")], "1002"),
        ([("503", "Bo Sample", "1003")], "1002"),
        ([("502", "Bo Sample", "1002"), ("503", "Bo Sample", "1002")], "1002"),
    ],
)
def test_an_entry_goes_to_no_group_no_namesake_and_no_new_owner_of_the_number(today, found):
    then = Directory([Person(id="1002", name="Bo Sample")]).identity("1002")
    people = [Person(id=id, name=name, other_ids=(other,)) for id, name, other in today]
    assert Directory(people).today("1002", then) == found
