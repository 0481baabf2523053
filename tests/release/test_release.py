"""What an earlier release stored still opens and grades alike, and what it offered still exists."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.release import FORMS, REPLAYED, commands, mlgrade, rows, signatures

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))
# Wording and digests may change. These fields must only go on existing.
FREE = {"message", "evidence", "output", "notes", "behaviour", "confinement", "plot", "lateness"}
# So may how hard the audit tries, and what it warns of.
FREE |= {"kit_files", "findings", "seeds", "tolerance", "time", "mutants", "possible_mutants"}
FREE |= {"shortcuts"}


def differences(old, new, path=""):
    """Where `new` has lost or changed something. It may add fields, and fill in a null."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name, value in old.items():
            if name not in new:
                yield f"{path}/{name} is gone"
            elif name not in FREE:
                yield from differences(value, new[name], f"{path}/{name}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{path}/{index}")
    elif path.endswith("/title") and sys.version_info < (3, 11):
        # The stored titles are Python 3.11's, whose unittest repeats the method's name.
        if new not in (old, re.sub(r"^(\w+) \((.*)\.\1\)$", r"\1 (\2)", old)):
            yield f"{path} was {old!r}, and is {new!r}"
    elif old is not None and old != new:
        yield f"{path} was {old!r}, and is {new!r}"


def stored(path):
    return json.loads(path.read_bytes())


def reports(folder):
    return {path.stem: stored(path) for path in (folder / "results").glob("*.json")}


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture
def home(release, tmp_path):
    """A copy of the release's folder, for commands to write to."""
    return shutil.copytree(release, tmp_path / "course")


def test_the_comparison_allows_additions_and_nothing_else():
    old = {"score": 1, "diagnosis": None, "message": "a", "checks": [{"id": "x"}]}
    assert not list(differences(old, old | {"diagnosis": {"id": "y"}, "message": "b", "new": 1}))
    for change in ({"score": 2}, {"checks": []}, {"checks": [{}]}, {"checks": [None]}):
        assert len(list(differences(old, old | change))) == 1


@pytest.mark.parametrize("form", FORMS)
def test_a_class_folder_keeps_its_marks_and_its_grades(release, home, form):
    before, out = release / "classes" / form, home / "classes" / form
    roster = ["--roster", "roster.csv"] if (before / "upload.csv").exists() else []
    mlgrade(home, "grade-class", f"assignments/{form}", "download", "--out", out, *roster)
    assert len(reports(before)) == len(list((release / "download").iterdir()))
    assert list(differences(reports(before), reports(out))) == []
    for table in before.glob("*.csv"):
        assert list(differences(rows(table), rows(out / table.name), table.name)) == []
    assert (out / "marks.csv").read_bytes() == (before / "marks.csv").read_bytes()
    assert not (out / "changes.csv").exists()


def test_a_class_folders_cache_still_tells_whose_score_has_changed(home):
    shutil.copy(home / "download/right/scaling.py", home / "download/slips")
    arguments = ("assignments/scaling", "download", "--out", "classes/scaling")
    mlgrade(home, "grade-class", *arguments, "--student", "slips")
    assert {row["student"] for row in rows(home / "classes/scaling/changes.csv")} == {"slips"}
    scores = {row["student"]: row["score"] for row in rows(home / "classes/scaling/grades.csv")}
    assert (scores["slips"], scores[REPLAYED]) == ("15", "4")  # the second was not graded again


@pytest.mark.parametrize("form", FORMS)
def test_a_built_zip_grades_alike_with_the_secret_inside_it(release, home, form):
    (home / "secret").write_text("f" * 64, encoding="ascii")
    printed = mlgrade(home, "grade", f"zips/{form}.zip", f"download/{REPLAYED}", "--json")
    before = reports(release / "classes" / form)[REPLAYED]
    assert list(differences(before, json.loads(printed))) == []


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("student", "verdict"), [(REPLAYED, "Fails"), ("right", "Passes")])
def test_saved_cases_run_again(home, form, student, verdict):
    cases = home / "cases" / form
    printed = mlgrade(home, "replay", f"zips/{form}.zip", f"download/{student}", "--cases", cases)
    assert printed.count(f"\n  {verdict}") == len(stored(cases)["cases"])


@pytest.mark.slow
def test_an_assignment_still_passes_its_audit(home):
    printed = mlgrade(home, "audit", "assignments/scaling", "--json")
    assert list(differences(stored(home / "audit.json"), json.loads(printed))) == []


@pytest.mark.slow
def test_an_nbgrader_course_still_grades(home):
    from nbgrader.api import Gradebook

    course = home / "nbgrader"
    for source, folder in (
        (course / "scaling.ipynb", "source/scaling"),
        (course / "scaling.ipynb", "submitted/ada/scaling"),
        (home / "zips/scaling.zip", "autograders"),
    ):
        (course / folder).mkdir(parents=True)
        shutil.copy(source, course / folder)
    for step in ("generate_assignment", "autograde"):
        command = [sys.executable, "-m", "nbgrader", step, "scaling"]
        subprocess.run(command, cwd=course, check=True, timeout=300)
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as book:
        assert book.find_submission("scaling", "ada").code_score == 15


def test_a_stored_hidden_cell_still_gives_its_score(home, monkeypatch):
    cells = ("".join(cell["source"]) for cell in stored(home / "nbgrader/scaling.ipynb")["cells"])
    lines = next(cell for cell in cells if "mlgrade.nbgrader" in cell).splitlines()
    *imports, call = (line for line in lines if "mlgrade.nbgrader" in line)
    (home / "zips").rename(home / "autograders")
    monkeypatch.chdir(home / "download/slips")
    exec("\n".join(imports), names := {})
    assert eval(call, names) == 5.4


def test_every_call_to_a_supported_name_still_fits(release):
    today = signatures()
    for name, before in stored(release / "signatures.json").items():
        assert name in today
        now = {parameter["name"]: parameter for parameter in today[name]}
        for place, old in enumerate(before):
            new = now.pop(old["name"], None)
            assert new, f"{name} has lost {old['name']}"
            assert old["required"] or not new["required"], name
            assert "default" not in old or new.get("default") == old["default"], name
            assert new["kind"] in (old["kind"], "POSITIONAL_OR_KEYWORD"), name
            assert old["kind"] == "KEYWORD_ONLY" or today[name][place] is new, name
        assert not [added for added in now.values() if added["required"]], name


def test_every_command_still_takes_its_arguments_and_flags(release):
    today = commands()
    for name, before in stored(release / "commands.json").items():
        arguments, flags = today[name]["arguments"], today[name]["flags"]
        count = len(before["arguments"])
        assert arguments[:count] == before["arguments"], name
        assert list(differences(before["flags"], flags, name)) == []
        added = [*arguments[count:], *(flags[f] for f in flags.keys() - before["flags"].keys())]
        assert not [each for each in added if each["required"]], name
