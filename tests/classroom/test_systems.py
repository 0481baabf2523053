"""What a class run meets on a desktop, and on Windows above all."""

import os
import sys

import pytest

from mlgrade.classroom.folder import Folder
from support.classes import RIGHT, TRIPLED, Course

READS_ITS_FILE = """
def double(x):
    with open("données/clé.txt") as file:
        return file.read().count("é") * x
"""


def test_accents_in_every_path_and_crlf_change_no_score(temporary):
    (temporary := temporary / "Zoë 李" / "Temp").mkdir(parents=True)
    course = Course(
        temporary.parent / "Cours (été)", {"José": RIGHT + READS_ITS_FILE, "李": TRIPLED}
    )
    (course.source / "José/données").mkdir()
    (course.source / "José/données/clé.txt").write_bytes("été\r\n".encode())
    for path in (*course.assignment.rglob("*.*"), *course.source.rglob("*.py")):
        path.write_bytes(path.read_text("utf-8").replace("\n", "\r\n").encode())
    said = course.grade(env=os.environ | {"TMPDIR": str(temporary)})
    assert course.column() == {"José": "20", "李": "10"}
    assert "Cours (été)" in said
    assert not list(temporary.iterdir())


def test_a_second_run_is_kept_out_until_the_first_lets_go(tmp_path):
    course = Course(tmp_path, {"ada": RIGHT})
    with Folder(course.out).held():
        assert "Another run is writing" in course.grade(status=2)
    with Folder(course.out).held():
        assert not (course.out / "grades.csv").exists()


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks a file that is open")
def test_a_sheet_that_is_open_is_named_and_the_next_run_finishes(tmp_path):
    course = Course(tmp_path, {"ada": TRIPLED})
    course.grade()
    course.hand_in("ada", RIGHT)
    with (course.out / "grades.csv").open("rb"):
        said = course.grade(status=2)
    assert "grades.csv" in said and "close it" in said
    assert "ada: 10 -> 20" in course.grade()
    assert course.column() == {"ada": "20"}
