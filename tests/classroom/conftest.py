"""A roster, a sheet of marks and an upload, each made from text."""

import pytest

from mlgrade.classroom.gradebook import build_gradebook
from mlgrade.classroom.marks import MarkSheet, load_marks
from mlgrade.classroom.roster import enrol, read_roster
from mlgrade.classroom.upload import write_upload
from support.class_files import PEOPLE, WHY, download, rows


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
