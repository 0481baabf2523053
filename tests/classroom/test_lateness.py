"""From each kind of download to the days late, the total and the status."""

import json

import pytest

from mlgrade.assignment.policy import LatePolicy, parse_time, zone_of
from mlgrade.classroom.download import read_source
from mlgrade.classroom.gradebook import build_gradebook
from mlgrade.classroom.marks import load_marks
from mlgrade.classroom.roster import enrol, read_roster
from mlgrade.gradescope import metadata, results
from mlgrade.model.report import QuestionResult, Report

FULL = QuestionResult(name="mse", score=100, max_score=100, status="passed", checks=())
REPORT = Report(assignment="losses", score=100, max_score=100, questions=(FULL,))
ZONED = LatePolicy(10, due="2031-03-04 21:00", zone="America/Los_Angeles")
MOODLE = {"Ada Example_71_assignsubmission_file/losses.py": ""}
ENGLISH = "Identifier,Full name,Status,Grade,Last modified (submission),Last modified (grade)"
GERMAN = (
    "ID,Vollständiger Name,Status,Bewertung,Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung)"
)
SENT = "Submitted for grading"


@pytest.fixture
def graded(tmp_path):
    def grade(files, policy=ZONED, roster=None, marks="student\n"):
        for name, text in files.items():
            (tmp_path / "class" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "class" / name).write_text(text)
        (tmp_path / "roster.csv").write_text(roster or "", encoding="utf-8")
        (tmp_path / "marks.csv").write_text(marks)
        zone = zone_of(policy)
        download = read_source(tmp_path / "class", "losses", ["losses.py"], zone=zone)
        enrolment = enrol(download, roster and read_roster(tmp_path / "roster.csv"), policy)
        sheet = load_marks(tmp_path / "marks.csv", enrolment.everyone, [], 100, zone)
        reports = {handin.id: REPORT for handin in download.handins}
        first = build_gradebook(enrolment, reports, sheet, [], policy).grades[0]
        return first.penalty.days, first.total, [flag.kind for flag in first.open_flags]

    return grade


def worksheet(status, time="-", header=ENGLISH):
    return f'{header}\nParticipant 71,Ada Example,"{status}",,"{time}",-\n'


@pytest.mark.parametrize(
    ("status", "days", "flags"),
    [
        (SENT, 0, []),
        (f"{SENT} - 2 days 3 hours late - Graded", 3, []),
        (f"{SENT} - 12 secs late", 1, []),
        (f"{SENT} - 1 day late", 1, ["unsure_lateness"]),
        (f"{SENT} - 3 hours late - Extension granted until: Friday, 7 March 2031, 9:00 PM", 1, []),
        ("Draft (not submitted) - Assignment is overdue by: 4 days 2 hours", 0, ["not_submitted"]),
        ("Zur Bewertung abgegeben - 1 Tag 10 Stunden zu spät -  - ", 2, []),
        ("Entwurf (nicht abgegeben)", 0, ["not_submitted"]),
        ("Remis pour évaluation - 2 jours 1 heure en retard", 3, []),
        ("Remis pour évaluation - En retard de 2 jours 1 heure", 3, []),
        (
            "Brouillon (non remis) - Le devoir est en retard de 4 jours 1 heure",
            0,
            ["not_submitted"],
        ),
        ("Enviado para calificar - 2 días 3 horas después", 3, []),
    ],
)
def test_moodles_status_gives_the_days_without_a_due_date(graded, status, days, flags):
    assert graded(MOODLE, LatePolicy(10), worksheet(status)) == (days, 100 - 10 * days, flags)


@pytest.mark.parametrize(
    ("status", "time", "header", "days", "flags"),
    [
        (f"{SENT} - 1 day late", "Wednesday, 5 March 2031, 9:40 PM", ENGLISH, 2, []),
        (f"{SENT} - 30 secs late", "Tuesday, March 4, 2031, 9:00 PM", ENGLISH, 1, []),
        ("Zur Bewertung abgegeben - 1 Tag zu spät", "Mittwoch, 5. März 2031, 21:40", GERMAN, 2, []),
        # The clocks go forward on 9 March, so these 119.5 hours reach into a sixth day.
        (f"{SENT} - 4 days 23 hours late", "Sunday, 9 March 2031, 9:30 PM", ENGLISH, 6, []),
        (SENT, "Wednesday, 5 March 2031, 9:00 AM", ENGLISH, 1, ["unsure_lateness"]),
        (
            f"{SENT} - 2 hours late",
            "Friday, 7 March 2031, 9:00 AM",
            ENGLISH,
            1,
            ["unsure_lateness"],
        ),
        (
            f"{SENT} - Extension granted until: Friday, 7 March 2031, 9:00 PM",
            "Friday, 7 March 2031, 9:00 AM",
            ENGLISH,
            0,
            [],
        ),
    ],
)
def test_moodles_time_settles_what_its_status_leaves_open(
    graded, status, time, header, days, flags
):
    assert graded(MOODLE, ZONED, worksheet(status, time, header)) == (days, 100 - 10 * days, flags)


@pytest.mark.parametrize(
    "files",
    [
        {"HW_1_ada_attempt_2031-03-05-21-05-09_losses.py": ""},
        {"11-88 - Ada Example - Mar 5, 2031 905 PM - losses.py": ""},
        {"ada/losses/losses.py": "", "ada/losses/timestamp.txt": "2031-03-05 21:05:09.1234 PST"},
    ],
)
def test_a_time_without_an_offset_is_read_in_the_courses_zone(graded, files):
    assert graded(files) == (2, 80, [])
    assert graded(files, LatePolicy(10, due=ZONED.due)) == (None, 100, [])


@pytest.mark.parametrize("word", ["Participant", "Participante", "Teilnehmerin"])
def test_blindly_marked_work_finds_its_row_in_each_language(graded, word):
    files = {f"{word}_71_assignsubmission_file/losses.py": ""}
    assert graded(files, LatePolicy(10), worksheet(f"{SENT} - 3 hours late")) == (1, 90, [])


def test_a_late_canvas_file_waits_for_its_days(graded):
    files = {"ada_LATE_41_9_losses.py": ""}
    assert graded(files) == (None, 100, ["unsure_lateness"])
    assert graded(files, marks="student,days_late\n41,1.5\n") == (2, 80, [])
    assert graded(files, marks="student,Days late,extension\n41,3,2\n") == (1, 90, [])
    assert graded(files, None, marks="student,days_late\n41,2\n") == (2, 100, [])
    dated = "student,days_late,extension\n41,3,2031-03-05 21:00 -08:00\n"
    assert graded(files, marks=dated.replace(" -08:00", "")) == (2, 80, [])
    assert graded(files, LatePolicy(10), marks=dated) == (3, 70, ["unused_extension"])


def export(time, output="{}"):
    text = (
        f"submission_1:\n  :submitters:\n  - :sid: ada\n  :created_at: {time}\n  :score: 55.0\n"
        f"  :results: {output}\n"
    )
    return {"submission_metadata.yml": text, "submission_1/losses.py": ""}


def test_without_a_zone_a_change_of_the_clocks_is_pointed_out(graded):
    files, policy = export("2031-11-02 23:30:00 -08:00"), LatePolicy(10, "2031-11-01 23:59 -07:00")
    assert graded(files, policy) == (2, 80, ["unsure_lateness"])


@pytest.mark.parametrize(("outcome", "total"), [("refused", 45), ("graded", 80)])
def test_a_submission_that_gradescope_refused_keeps_gradescopes_score(graded, outcome, total):
    output = f"""
    score: 45.0
    output: |
      outcome: refused
    tests:
    - score: 1
    extra_data:
      mlgrade:
        outcome: {outcome}
        ledger:
        - outcome: refused"""
    _, given, flags = graded(export("2031-03-05 22:00:00 -08:00", output))
    assert (given, flags) == (total, ["over_limit"] if outcome == "refused" else [])


def test_gradescope_and_a_local_run_count_from_the_same_dates(graded):
    due, extended, time = (parse_time(f"2031-03-0{day} 21:00 -08:00") for day in (4, 5, 7))
    facts, policy = metadata.Metadata(time, due, (extended,)), LatePolicy(10)
    there = results.graded(REPORT, metadata.penalty(facts, policy), [], dates=metadata.dates(facts))
    assert json.loads(there)["score"] == 80
    assert graded(export(time, " ".join(there.split())), policy) == (2, 80, [])
