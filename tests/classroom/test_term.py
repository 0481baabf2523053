"""`mlgrade gradebook`, on folders that the class's own code has written."""

import csv
import os
import random
import re
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from mlgrade.assignment.config import Written
from mlgrade.assignment.policy import LatePolicy
from mlgrade.classroom.download import Handin
from mlgrade.classroom.gradebook import build_gradebook, write_grades
from mlgrade.classroom.marks import Marks, MarkSheet
from mlgrade.classroom.roster import Enrolment
from mlgrade.classroom.workbooks import write_workbook
from mlgrade.cli import app
from mlgrade.errors import StaffError
from mlgrade.model.report import Flag, QuestionResult, Report
from support.classes import RIGHT, TRIPLED, Course

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,pair (8),Course total (9)
    Points Possible,,,,,25,50
"Example, Ada",41,00123,ada,A,,
"Sample, Bo",42,41,bo,A,,
"Away, Cy",43,00789,cy,A,EX,
"""


class Term:
    def __init__(self, folder):
        self.folder, self.out = folder, folder / "term"

    def homework(self, name, scores, marks=None, flags=None, written=(), cap=100):
        """`scores` are out of 100, by an id or by (id, name, email)."""
        handins, reports = [], {}
        for who, score in scores.items():
            fields = dict(zip(("id", "name", "email"), who.split("/"), strict=False))
            handins.append(Handin(**fields))
            status = "error" if score is None else "failed"
            points = {"score": score or 0, "max_score": 100}
            question = QuestionResult(name="q", status=status, checks=(), **points)
            own = (flags or {}).get(who, ())
            reports[fields["id"]] = Report(
                assignment=name, questions=(question,), flags=own, **points
            )
        enrolment, policy = Enrolment(submitted=tuple(handins)), LatePolicy(10, max_percent=cap)
        book = build_gradebook(enrolment, reports, MarkSheet(marks or {}), written, policy)
        write_grades(self.folder / name / "grades.csv", book)

    def run(self, top="", **parts):
        """Each part is its weight, or the text of its table."""
        tables = (
            f"[[assignment]]\n{text}\n"
            if isinstance(text, str)
            else f"[[assignment]]\nresults = '{name}'\nweight = {text}\n"
            for name, text in parts.items()
        )
        (self.folder / "course.toml").write_text(f"{top}\n{''.join(tables)}", encoding="utf-8")
        command = ["gradebook", str(self.folder / "course.toml"), "--out", str(self.out)]
        self.said = CliRunner().invoke(app, command, catch_exceptions=False).output
        return {row["student"]: row for row in self.table("gradebook.csv")}

    def totals(self, top="", **parts):
        return {who: float(row["total"]) for who, row in self.run(top, **parts).items()}

    def table(self, name):
        with (self.out / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    def text(self, name):
        page = (self.out / name).read_text(encoding="utf-8").partition("<main")[2]
        return " ".join(re.sub(r"<[^>]*>", " ", page).split())


@pytest.fixture
def term(tmp_path):
    return Term(tmp_path)


def late(days):
    return Marks(days_late=days)


def test_weights_are_relative_and_missing_work_counts_as_zero(term):
    term.homework("hw1", {"ada": 80, "bo": 40})
    term.homework("hw2", {"ada": 100})
    rows = term.run(hw1=1, hw2=3)
    assert list(rows["bo"].items())[:6] == [
        *(("student", "bo"), ("hw1", "40"), ("hw2", "0")),
        *(("late_days_used", "0"), ("total", "10"), ("status", "final")),
    ]
    assert rows["ada"]["total"] == "95"
    behind = term.text("gradebook.html").rpartition("Falling behind")[2].partition("Students")[0]
    assert "bo 10.0%" in behind and "ada" not in behind


def test_late_days_are_spent_in_order_and_the_rest_is_charged(term):
    override = Marks(days_late=3, override=50, reason="Private reason")
    term.homework("hw1", {"ada": 80, "bo": 80, "cy": 80}, {"ada": late(2), "cy": override})
    days = {"ada": late(3), "bo": late(9), "cy": late(3)}
    term.homework("hw2", {"ada": 100, "bo": 100, "cy": 100}, days, cap=50)
    rows = term.run("late_days = 3", hw1=1, hw2=1)
    assert [(r["hw1"], r["hw2"], r["late_days_used"]) for r in rows.values()] == [
        ("80", "80", "3"),
        ("80", "50", "3"),
        ("50", "100", "3"),
    ]
    sum_shown = "100 / 100, less 20% 3 days late, 1 free: 2 days at 10% a day. 80% 50% 40 Total"
    assert sum_shown in term.text("statements/ada.html")
    assert "Private" not in term.text("statements/cy.html")
    assert term.totals("late_days = 3\n[extra_late_days]\nbo = 5", hw1=1, hw2=1)["bo"] == 85
    assert term.totals(hw1=1, hw2=1)["ada"] == (64 + 70) / 2


def test_no_free_day_is_spent_where_being_late_costs_nothing(term):
    term.homework("hw1", {"ada": 80}, {"ada": late(3)}, cap=0)
    (term.folder / "hw2").mkdir()
    (term.folder / "hw2/grades.csv").write_text(
        "student,score,late_percent,override,total,max_total,status,days_late,percent_per_day\n"
        "ada,80,0,,80,100,final,3,\n"
    )
    term.homework("hw3", {"ada": 80}, {"ada": late(2)})
    row = term.run("late_days = 3", hw1=1, hw2=1, hw3=1)["ada"]
    assert (row["total"], row["late_days_used"]) == ("80", "2")
    assert "hw2 has no late penalty" in term.said


def test_no_free_day_is_spent_on_work_that_weighs_nothing(term):
    for name in ("practice", "hw1"):
        term.homework(name, {"ada": 80}, {"ada": late(2)})
    row = term.run("late_days = 2", practice=0, hw1=1)["ada"]
    assert (row["practice"], row["total"], row["late_days_used"]) == ("64", "80", "2")


def test_free_days_restore_work_that_had_lost_everything(term):
    marks = {"ada": Marks(days_late=10, written={"why": 25})}
    term.homework("hw1", {"ada": 75}, marks, written=[Written("why", "Why?", 25, "")])
    assert term.totals("late_days = 9", hw1=1) == {"ada": 72}


def test_dropped_and_excused_homework_passes_its_weight_to_the_other_homework(term):
    term.homework("hw1", {"ada": 90, "bo": 10})
    term.homework("hw2", {"ada": 100, "bo": 20})
    term.homework("hw3", {"ada": 100, "bo": 60})
    (term.folder / "exam.csv").write_text("student,exam\nada,20\nbo,EX\n")
    exam = "results = 'exam.csv'\nweight = 40\nout_of = 40"
    excused = "results = 'hw3'\nweight = 20\nexcused = ['BO']"
    rows = term.run("drop_lowest = 1", hw1=20, hw2=20, hw3=excused, exam=exam)
    assert (rows["ada"]["dropped"], rows["ada"]["total"]) == ("hw1", "80")
    assert (rows["bo"]["hw3"], rows["bo"]["exam"], rows["bo"]["total"]) == (
        "excused",
        "excused",
        "20",
    )


def test_the_manuals_example_adds_up_as_it_says(term):
    term.homework("hw1", {"ada": 90, "bo@example.edu": 1}, {"ada": late(2)})
    term.homework("hw2", {"ada": 100}, {"ada": late(3)})
    (term.folder / "exam.csv").write_text("id,score\nada,60\n")
    manual = (Path(__file__).parents[2] / "docs/gradebook.md").read_text(encoding="utf-8")
    assert term.totals(manual.split("```")[1].removeprefix("toml"))["ada"] == 84


def test_neither_a_drop_nor_a_free_day_ever_lowers_a_total(term):
    rng, students = random.Random(0), [f"s{n}" for n in range(25)]
    for name in "abc":
        scores = {who: rng.randrange(101) for who in students[: rng.randrange(20, 26)]}
        term.homework(name, scores, {who: late(rng.randrange(4)) for who in scores})
    parts = {"a": 1, "b": 5, "c": "results = 'c'\nweight = 4\ndroppable = false"}
    plain = term.totals(**parts)
    for top in ("drop_lowest = 1", "late_days = 2"):
        kinder = term.totals(top, **parts)
        assert kinder != plain and all(kinder[who] >= plain[who] for who in plain)


def test_a_total_that_rests_on_unfinished_grading_says_so(term):
    marks, flags = {"cy": Marks(written={"why": 1})}, {"ada": (Flag("odd", "Secret doubt."),)}
    written = [Written("why", "Why?", 5, "")]
    term.homework("hw1", {"ada": 80, "bo": None, "cy": 80}, marks, flags, written)
    rows = term.run(hw1=1)
    statuses = ["needs review, unmarked", "grader error, unmarked", "final"]
    assert [row["status"] for row in rows.values()] == statuses
    assert rows["bo"]["hw1"] == "" and "2 of 3 totals are provisional" in term.said
    assert "Total so far" in term.text("statements/ada.html")
    assert "Secret" not in term.text("statements/ada.html")
    assert "Total so far" not in term.text("statements/cy.html")


def test_students_are_followed_across_kinds_of_id(term):
    term.homework("logins", {"ada": 10, "bo": 20})
    term.homework("canvas", {"41/exampleada": 10, "42/samplebo": 20})
    # Ada's number here is Bo's in the folder before.
    term.homework("moodle", {"42/Ada Example": 10, "41/Bo Sample": 20})
    term.homework("sids", {"007/Ada Example/ada@example.edu": 10, "8/Bo Sample/bo@example.edu": 20})
    assert term.totals(logins=1, canvas=1, moodle=1, sids=1) == {"ada": 10, "bo": 20}
    assert "canvas: matched by name alone: 41 (Ada Example)" in term.said


def test_a_number_under_another_name_is_pointed_out_or_kept_apart(term):
    term.homework("hw1", {"1/Robert Sample": 10, "2/Ada Example": 20})
    term.homework("hw2", {"1/Bob Sample": 10, "2/Cy Other": 20})
    assert term.totals(hw1=1, hw2=1) == {"1": 10, "2": 10, "2 (2)": 10}
    assert "Bob Sample as Robert Sample" in term.said and "hw2:2 (Cy Other)" in term.said


def test_those_who_cannot_be_matched_are_named_and_can_be_joined(term):
    term.homework("hw1", {"1/Bo Li": 10, "2/Bo Li": 20, "ada": 30, "cy": 5})
    term.homework("hw2", {"x/Bo Li": 10, "a.e": 30, "cy": 5})
    assert len(term.run(hw1=1, hw2=1)) == 6
    unmatched = term.said.partition("Could not be matched")[2].partition("\n")[0]
    assert "hw2:x (Bo Li)" in unmatched and "hw2:a.e" in unmatched and "cy" not in unmatched
    same = "[same]\nada = 'a.e'\n'hw1:1' = ['hw2:x']\nzed = 9"
    assert term.totals(same, hw1=1, hw2=1) == {"1": 10, "2": 10, "ada": 30, "cy": 5}
    assert "match nobody: zed, 9." in term.said


def test_real_runs_give_their_roster_and_its_upload_to_the_term(term):
    course = Course(term.folder, {})
    (term.folder / "roster.csv").write_text(CANVAS)
    course.source.mkdir()
    (course.source / "exampleada_41_9_work.py").write_text(RIGHT)
    (course.source / "samplebo_42_8_work.py").write_text(TRIPLED)
    course.grade("--roster", "roster.csv", "--missing-zero")
    assert course.column("status")["43"] == "missing"
    term.homework("hw2", {"00123": 100, "bo": 100, "cy": 30, "visitor": 1})
    assert term.totals(out=1, hw2=1) == {"41": 90, "42": 70, "43": 30, "visitor": 0.5}
    uploaded = [(row["ID"], row["Course total (9)"]) for row in term.table("upload.csv")]
    assert uploaded == [("", "50"), ("41", "45"), ("42", "35"), ("43", "15")]
    assert "hw2:visitor" in term.said

    os.utime(course.out / "grades.csv", (0, 0))
    term.run(out=1)
    assert "marks.csv" in term.said
    assert not (term.out / "statements/visitor.html").exists()


def test_moodles_groups_and_lateness_reach_the_term_though_its_ids_change(term):
    policy = "[late]\npercent_per_day = 10\nzone = 'Europe/Berlin'\ndue = 2031-03-04T12:00:00\n"
    course = Course(term.folder, {"Team A_7_assignsubmission_file": RIGHT}, toml=policy)
    course.hand_in("Cy Other_1_assignsubmission_file", TRIPLED)
    late = 'Submitted for grading - 2 days 3 hours late,,25,"Thursday, 6 March 2031, 3:10 PM",-'
    (term.folder / "sheet.csv").write_text(
        "Identifier,Full name,Email address,Group,Status,Grade,Maximum Grade,"
        "Last modified (submission),Last modified (grade)\n"
        "Participant 1,Cy Other,cy@example.edu,,Submitted for grading,,25,-,-\n"
        f"Participant 2,Ada Example,ada@example.edu,Team A,{late}\n"
        f"Participant 3,Bo Sample,bo@example.edu,Team A,{late}\n"
    )
    course.grade("--roster", "sheet.csv")
    assert course.column("days_late") == {"1": "0", "7": "3"}
    assert b"30% off" in course.files()["feedback/7.html"]
    term.homework("hw2", {"1//ada@example.edu": 0, "2//bo@example.edu": 0, "3//cy@example.edu": 0})
    assert term.totals("late_days = 2", out=1, hw2=0) == {"1": 72, "2": 72, "3": 40}


def test_a_submission_that_moodles_download_lacks_is_not_missing_work(term):
    course = Course(term.folder, {"Ada Example_1_assignsubmission_file": RIGHT})
    (term.folder / "sheet.csv").write_text(
        "Identifier,Full name,Email address,Status,Grade,Last modified (grade)\n"
        "Participant 1,Ada Example,ada@example.edu,Submitted for grading,,-\n"
        "Participant 2,Bo Sample,bo@example.edu,Submitted for grading,,-\n"
        "Participant 3,Cy Away,cy@example.edu,No submission,,-\n"
    )
    course.grade("--roster", "sheet.csv", "--missing-zero")
    rows = {who[:2]: (row["out"], row["status"]) for who, row in term.run(out=1).items()}
    assert (rows["bo"], rows["cy"]) == (("", "not graded"), ("0", "final"))


@pytest.mark.parametrize("options", [(), ("--roster", "roster.csv", "--missing-zero")])
def test_nor_is_one_that_gradescopes_export_lacks(term, options):
    course = Course(term.folder, {"submission_1": RIGHT})
    (course.source / "submission_metadata.yml").write_text(
        "".join(
            f"submission_{n}:\n  :submitters:\n  - :name: {name}\n    :sid: '{n}'\n"
            for n, name in enumerate(("Ada Example", "Bo Sample"), 1)
        )
    )
    (term.folder / "roster.csv").write_text("SID,Name\n1,Ada Example\n2,Bo Sample\n")
    course.grade(*options)
    assert list(course.column()) == ["1"]
    assert term.run(out=1)["2"]["status"] == "not graded"


def test_someone_who_submitted_nothing_keeps_the_id_of_grades_csv(term):
    course = Course(term.folder, {})
    (term.folder / "roster.csv").write_text(CANVAS)
    course.source.mkdir()
    (course.source / "exampleada_41_9_work.py").write_text(RIGHT)
    course.grade("--roster", "roster.csv", "--missing-zero")
    assert list(term.run(out=1)) == list(course.column()) == ["41", "42", "43"]


def test_a_moodle_worksheet_is_never_filled_with_the_terms_totals(term):
    term.homework("hw1", {"ada": 50})
    worksheet = "Identifier,Full name,Email address,Grade\nParticipant 7,Ada E,ada@example.edu,\n"
    (term.folder / "sheet.csv").write_text(worksheet)
    term.run("roster = 'sheet.csv'", hw1=1)
    (row,) = term.table("upload.csv")
    assert "Identifier" not in row
    assert (row["Email address"], row["Course total"]) == ("ada@example.edu", "50")


def test_a_folder_of_the_first_release_counts_as_it_is(term):
    stored = Path(__file__).parents[1] / "release/0.1.0/classes/scaling"
    shutil.copytree(stored, term.folder / "hw1")
    with (stored / "grades.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    percents = {r["student"]: 100 * float(r["total"]) / float(r["max_total"]) for r in rows}
    assert term.totals(hw1=1) == pytest.approx(percents)

    (term.folder / "hw1/grades.csv").write_text(
        "student,score,late_percent,override,total,max_total,status,lateness\n"
        'ada,80,25,,60,100,final,"...: 25% off (3 days at 10% a day, capped at 25%)."\n'
    )
    assert term.totals("late_days = 2", hw1=1) == {"ada": 72}


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("Spring exam\n\nName;SID;Exam (out of 80)\nAda;7;60,0\nBo;8;\n", ""),
        ("SID,Total Score,Max Points,Status\n007,60,80,Graded\n8,,80,Missing\n", ""),
        ("Student,ID,Section,Exam (5)\nPoints Possible,,,80\nAda,7,A,60\nBo,8,A,\n", ""),
        ("Student,ID,Section,Quiz 10/24 (5)\nPoints Possible,,,8\nAda,7,A,6\nBo,8,A,\n", ""),
        ("id,Quiz 10/24 (out of 8)\n007,6\n", ""),
        ("id,Quiz 10/24,Max Points\n007,6,8\n", ""),
        ("id,Quiz 1 /1.5\n007,1.125\n", ""),
        ("id,midterm,final\n007,1,75%\n007,1,75%\n", "column = 'Final'\nout_of = 80"),
        ([["id", "points"], [7.0, 60.0], [8.0, "absent"]], "out_of = 80"),
    ],
)
def test_an_outside_column_is_read_as_staff_or_a_platform_wrote_it(term, text, settings):
    term.homework("hw1", {"007": 0, "8": 0})
    path = term.folder / "exam.file"
    path.write_text(text) if isinstance(text, str) else write_workbook(path, {"Sheet": text})
    exam = f"results = 'exam.file'\nweight = 1\n{settings}"
    assert term.totals(hw1=0, exam=exam) == {"007": 75, "8": 0}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,exam/80\nada,ill\n", r"row 2 \(ada\): 'ill' is not a number"),
        ("id,exam/80\nada,800\n", "row 2.*above 80"),
        ("id,exam/80\nada,8\nada,9\n", "row 3.*differs from this student's row 2"),
        ("id,exam/80\nada,8\n,9\n", "row 3: '9' has no student"),
        ("id,exam/80\nada,\n", "holds no scores"),
        ("id,exam\nada,8\n", "`out_of`"),
        ("id,Quiz 10/24\nada,8\n", "`out_of`"),
        ("id;exam (out of 1,200)\nada;1\n", "`out_of`"),
        ('id,exam/1200\nada,"1,150"\n', "reads two ways. Write 1150, or 1.1500"),
        ("id,exam/1200\nada,1.250\n", "reads two ways"),
        ("id,a,b\nada,8,9\n", "`column`.*a, b"),
    ],
)
def test_an_outside_column_that_could_be_misread_is_refused(term, text, cause):
    (term.folder / "exam.csv").write_text(text)
    with pytest.raises(StaffError, match=cause):
        term.run(exam="results = 'exam.csv'\nweight = 1")
    assert not term.out.exists()


@pytest.mark.parametrize(
    ("top", "part", "cause"),
    [
        ("late_day = 3", "", "line 1.*Did you mean 'late_days'"),
        ("", "drop_lowest = 1", "line 5.*belongs at the top"),
        ("late_days = -1", "", "line 1"),
        ("drop_lowest = 1", "", "needs more than"),
        ("", "excused = ['adda']", "Did you mean 'ada'"),
        ("", "name = 'Total'", "two columns"),
        ("", "[[assignment]]\nresults = 'hw2'\nweight = 1", "there is no .*hw2"),
        ("", "[[assignment]]\nresults = '.'\nweight = 1", "has no grades.csv"),
        ("roster = 'term/gradebook.csv'", "", "written over"),
    ],
)
def test_a_slip_in_the_course_is_named(term, top, part, cause):
    term.homework("hw1", {"ada": 1})
    term.out.mkdir()
    (term.out / "gradebook.csv").write_text("id\nada\n")
    with pytest.raises(StaffError, match=cause):
        term.run(top, hw1=f"results = 'hw1'\nweight = 1\n{part}")


def test_names_stay_text_in_the_pages_and_the_table(term):
    term.homework("hw1", {"..<i>/=<script>x()": 1})
    (row,) = term.run(hw1=1).values()
    assert row["name"].startswith("'=")
    (statement,) = (term.out / "statements").iterdir()
    for page in (statement, term.out / "gradebook.html"):
        assert "<script>x" not in page.read_text(encoding="utf-8")
