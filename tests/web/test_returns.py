import csv
import io
import json
import zipfile
from pathlib import Path

import nbformat

from mlgrade.web.app import create_app
from support.marking import RIGHT, TOKEN, TRIPLED, Class, Marker, answers

WORKSHEET = (
    "Identifier,Full name,Group,Status,Grade,Maximum Grade,Last modified (grade)\n"
    "Participant 71,Ada Ex_ample,Team A,Submitted for grading,,30,-\n"
    "Participant 72,Bo Sample,Team A,Submitted for grading,,30,-\n"
    "Participant 5,Cy Away,Team B,No submission,,30,-\n"
)


def downloaded(tmp_path, files):
    course = Class(tmp_path, {})
    course.hand_in(".", files)
    return course


def returned(course):
    with zipfile.ZipFile(course.out / "feedback.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_canvas_gets_feedback_that_reads_well_under_the_students_own_file_name(tmp_path):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("work.py", RIGHT)
    notebook = json.dumps({"nbformat": 4, "cells": [{"cell_type": "code", "source": RIGHT}]})
    course = downloaded(
        tmp_path,
        {
            "exampleada_4021_901_work.py": RIGHT,
            "exampleada_4021_902_answers.md": answers("Since."),
            "samplebo_LATE_4022_903_work.py": TRIPLED,
            "awaycy_4023_904_work_linkage.ipynb": notebook,
            "12345_4024_905_work.zip": packed.getvalue(),
            "inventeded_4025_text.html": "<p>See my email.</p>",
        },
    )
    assert "return it to: 4025." in course.grade()
    maya = Marker(create_app(course.out, TOKEN), "Maya")
    maya.answer("samplebo").send("#commenting", text="One line.\nimport os")
    maya.write_grades()
    files = returned(course)
    assert set(files) == {
        "exampleada_4021_902_feedback.md",
        "samplebo_LATE_4022_903_feedback.py",
        "awaycy_4023_904_feedback.ipynb",
        "n12345_4024_905_feedback.zip",
    }
    assert b"20 / 30" in files["exampleada_4021_902_feedback.md"]
    script = files["samplebo_LATE_4022_903_feedback.py"].decode()
    assert all(line.startswith("#") for line in script.splitlines())
    assert all(text in script for text in ("You tripled it.", "One line.", "10 / 30"))
    nbformat.validate(json.loads(files["awaycy_4023_904_feedback.ipynb"]))
    assert zipfile.ZipFile(io.BytesIO(files["n12345_4024_905_feedback.zip"])).namelist() == [
        "feedback.html"
    ]

    written = (course.out / "feedback.zip").stat().st_mtime_ns
    maya.write_grades()
    assert (course.out / "feedback.zip").stat().st_mtime_ns == written


def test_moodle_feedback_goes_to_each_member_and_never_to_the_groups_id(tmp_path):
    course = downloaded(tmp_path, {"Team A_5_assignsubmission_file/work.py": RIGHT})
    assert "needs Moodle's grading worksheet" in course.grade()
    assert not (course.out / "feedback.zip").exists()
    (tmp_path / "worksheet.csv").write_text(WORKSHEET)
    (course.out / "marks.csv").write_text("student,comment\n5,Good.\n5 (2),Get well.\n")
    assert "comment yourself to: 5 (2)." in course.grade("--roster", "worksheet.csv")
    files = returned(course)
    assert set(files) == {
        "Ada Ex ample_71_assignsubmission_file_feedback.html",
        "Bo Sample_72_assignsubmission_file_feedback.html",
    }
    assert all(b"<h1>Example</h1>" in page for page in files.values())


def test_a_group_is_marked_once_and_other_systems_get_a_mail_merge(tmp_path):
    course = Class(tmp_path, {"submission_1": {"work.py": RIGHT, "answers.md": answers("So.")}})
    (course.source / "submission_metadata.yml").write_text(
        "submission_1:\n  :created_at: 2031-03-05 09:00:00 -08:00\n  :submitters:\n"
        "  - {':name': Zoë Example, ':sid': '01', ':email': zoe@example.edu}\n"
        "  - {':name': =Bo Sample, ':sid': '02', ':email': bo@example.edu}\n",
        encoding="utf-8",
    )
    course.grade()
    lateness = course.row("01")["lateness"], course.row("01")["submitted"]
    maya = Marker(create_app(course.out, TOKEN), "Maya")
    assert len(maya.open("/questions/why").page.select("#answers tr")) == 1
    maya.answer("Zoë").press("1", "2")
    maya.write_grades()
    assert (course.row("01")["lateness"], course.row("01")["submitted"]) == lateness
    assert not (course.out / "feedback.zip").exists()
    with (course.out / "feedback.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["name"], row["email"], row["total"]) for row in rows] == [
        ("Zoë Example", "zoe@example.edu", "20"),
        ("'=Bo Sample", "bo@example.edu", "20"),
    ]
    assert "Zoë" in Path(rows[0]["attachment"]).read_text(encoding="utf-8")
