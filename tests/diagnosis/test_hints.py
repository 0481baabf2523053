"""Where the line is shown, and how much of it the `hints` setting lets a student see."""

import json
import sys

import pytest

from mlgrade.build.kit import kit_files
from mlgrade.errors import StaffError
from support.assignments import make_key, run
from support.gradescope import Container, visible_text
from support.kits import as_student, write_folder
from support.lines import CHECKS, SOLUTION, STANDARDISE, WRONG_AXIS, slipped

ADVICE, CODE, CAUSE = "Line 6: check which axis", "var = np.sum(centred**2)", "the wrong axis"
SHOWN = {"line": [ADVICE, CODE], "cause": [CAUSE], "none": []}
each_setting = pytest.mark.parametrize("hints", SHOWN)


def assignment(tmp_path, hints):
    return make_key(tmp_path / "hw", SOLUTION, CHECKS, toml=f'hints = "{hints}"')


def told(text):
    return [part for part in (ADVICE, CODE, CAUSE) if part in text]


@each_setting
def test_the_kit_finds_the_line_on_public_cases(tmp_path, hints):
    kit = write_folder(
        tmp_path / "kit", kit_files(assignment(tmp_path, hints)) | {"work.py": WRONG_AXIS}
    )
    done = as_student("check.py", "standardise", cwd=kit)
    assert (done.returncode, told(done.stdout)) == (1, SHOWN[hints]), done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")
@each_setting
def test_gradescope_shows_the_line(tmp_path, hints):
    container = Container(tmp_path / "root", assignment(tmp_path, hints))
    assert told(visible_text(container.run(WRONG_AXIS))) == SHOWN[hints]


def test_staff_see_all_unless_they_ask_for_a_students_view(tmp_path):
    folder = assignment(tmp_path, "none").assignment.folder
    (work := tmp_path / "work.py").write_text(WRONG_AXIS, encoding="utf-8")
    assert told(run("grade", folder, work).stdout) == SHOWN["line"]
    assert told(run("grade", folder, work, "--as-student").stdout) == []


def test_an_unknown_setting_is_refused_with_its_line(tmp_path):
    with pytest.raises(StaffError, match="line 3"):
        assignment(tmp_path, "lines")


@pytest.mark.parametrize("hints", ["line", "cause"])
def test_a_class_gets_its_grades_first_and_its_lines_afterwards(tmp_path, hints):
    folder, out = assignment(tmp_path, hints).assignment.folder, tmp_path / "out"
    other = "\n" + slipped(STANDARDISE, "centred**2, axis=0", "centred * centred")
    students = {"ada": WRONG_AXIS, "bo": other, "cy": STANDARDISE}
    write_folder(tmp_path / "class", {f"{who}/work.py": text for who, text in students.items()})

    def grade(*options):
        done = run("grade-class", folder, tmp_path / "class", "--out", out, *options)
        assert done.returncode == 0, done.stderr
        result = json.loads((out / "results" / "ada.json").read_bytes())
        return done.stdout, result["questions"][0]["diagnosis"], (out / "grades.csv").read_bytes()

    _, found, grades = grade("--no-lines")
    assert found is None
    said, found, after = grade()
    assert (found["file"], found["line"], after) == ("work.py", 6, grades)
    assert said.index("grades.csv") < said.index("Searching 2")
    assert told((out / "feedback" / "ada.html").read_text(encoding="utf-8")) == SHOWN[hints]
    report = (out / "report.html").read_text(encoding="utf-8")
    groups = report.split('id="repairs"')[1].split("</section>")[0].split('class="group"')[1:]
    assert len(groups) == 1 and '"count">2<' in groups[0] and CODE in groups[0]
    said, again, _ = grade()
    assert "Searching" not in said and again == found
