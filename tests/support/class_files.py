"""Small rosters, reports and downloads, and the ways in which people save a table."""

import csv
import io
import re
import tempfile
from datetime import datetime, timezone
from pathlib import Path

from mlgrade.assignment.config import Written
from mlgrade.classroom.download import Download, Handin
from mlgrade.classroom.people import Person
from mlgrade.classroom.workbooks import write_workbook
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
