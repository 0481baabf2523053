import json
import zipfile

import pytest

from mlgrade.assignment.load import built_in, load
from mlgrade.audit import audit
from mlgrade.build.autograder import autograder_files
from mlgrade.cli.new import new, templates
from mlgrade.errors import StaffError
from mlgrade.runners.open_assignment import open_folder
from mlgrade.sandbox.processes import Sandbox
from support.assignments import SECRET, by_name, course, grade_source, run, write_assignment


def names(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize("template", templates())
@pytest.mark.whole
def test_every_template_passes_the_audit_without_a_warning(tmp_path, template):
    assert run("new", "my homework", "--template", template, cwd=tmp_path).returncode == 0
    done = run("audit", "my homework", "--json", cwd=tmp_path)
    result = json.loads(done.stdout)
    assert (done.returncode, result["passed"], result["findings"]) == (0, True, [])


@pytest.mark.slow
@pytest.mark.windows
def test_the_starter_builds_and_a_copy_takes_neither_its_secret_nor_its_build(tmp_path):
    new(tmp_path / "first")
    before = names(tmp_path / "first")
    done = run("build", ".", "--out", "dist", cwd=tmp_path / "first")
    assert done.returncode == 0, done.stderr
    assert "preparing.py" in str(zipfile.ZipFile(tmp_path / "first/dist/student.zip").namelist())
    assert {".mlgrade/secret", "dist/autograder.zip"} <= names(tmp_path / "first")
    new(tmp_path / "second", str(tmp_path / "first"))
    assert names(tmp_path / "second") == before


@pytest.mark.parametrize("target", [".", "notes.txt", "notes.txt/inside"])
def test_nothing_that_exists_is_overwritten(tmp_path, target):
    (tmp_path / "notes.txt").write_text("mine", encoding="utf-8")
    with pytest.raises(StaffError):
        new(tmp_path / target)
    assert names(tmp_path) == {"notes.txt"}


@pytest.mark.parametrize(
    ("source", "template"),
    [(None, "function"), (None, "../cli"), (None, ""), ("losses", "functions")],
)
def test_a_wrong_choice_of_template_leaves_no_folder(tmp_path, source, template):
    with pytest.raises(StaffError):
        new(tmp_path / "copy", source, template)
    assert not (tmp_path / "copy").exists()


def test_an_unknown_source_leaves_no_folder(tmp_path):
    with pytest.raises(StaffError, match="Did you mean 'losses'"):
        new(tmp_path / "copy", "loses")
    assert not (tmp_path / "copy").exists()


@pytest.mark.parametrize("name", course())
def test_a_copy_of_a_built_in_asks_the_same_from_its_own_solution(tmp_path, name):
    new(tmp_path, name)
    copy, original = load(tmp_path), load(built_in()[name])
    assert copy.config.reference is None
    assert [(q.name, q.points, len(q.mistakes)) for q in copy.questions] == [
        (q.name, q.points, len(q.mistakes)) for q in original.questions
    ]
    assert not [p for p in tmp_path.rglob("*.py") if "mlref" in p.read_text(encoding="utf-8")]


def test_editing_a_copys_solution_changes_the_answers(tmp_path):
    new(tmp_path, "losses")
    file = tmp_path / "solution" / "losses.py"
    original = file.read_text(encoding="utf-8")
    halved = original.replace("float(residuals @ residuals)", "float(residuals @ residuals) / 2")
    file.write_text(halved, encoding="utf-8")
    key = open_folder(tmp_path, SECRET)
    with Sandbox() as sandbox:
        reports = [
            grade_source(key, sandbox, s, only=["squared_error"]) for s in (halved, original)
        ]
    assert [by_name(report)["squared_error"].status for report in reports] == ["passed", "failed"]


@pytest.mark.parametrize(
    ("imports", "function"),
    [
        ("from mlref import losses as maths, svm", "maths.sigmoid"),
        ("import math, mlref.losses", "mlref.losses.sigmoid"),
        ("import mlref.losses as maths  # σ", "maths.sigmoid"),
        ("from mlref.losses import (\n    sigmoid,\n)", "sigmoid"),
    ],
)
def test_every_way_of_importing_the_reference_is_redirected(tmp_path, imports, function):
    checks = f"{imports}\nfrom mlgrade import question\n"
    checks += f"question({function}, points=1, inputs=lambda rng: rng.normal(size=4))"
    source = write_assignment(tmp_path / "source", "", checks, 'reference = "mlref.losses"')
    new(tmp_path / "copy", str(source))
    (question,) = load(tmp_path / "copy").questions
    assert question.reference.__code__.co_filename == str(tmp_path / "copy/solution/work.py")


@pytest.mark.slow
@pytest.mark.whole
def test_a_copy_passes_the_audit(tmp_path):
    new(tmp_path, "losses")
    kept = ("sigmoid", "cross_entropy_gradient")
    dropped = [q.name for q in load(tmp_path).questions if q.name not in kept]
    with (tmp_path / "assignment.toml").open("a", encoding="utf-8") as settings:
        settings.writelines(f"[questions.{name}]\ndrop = true\n" for name in dropped)
    assert audit(open_folder(tmp_path, SECRET)).passed


@pytest.mark.parametrize("out", ["hw", "hw/marked"])
def test_a_class_graded_into_an_assignment_reaches_neither_its_copy_nor_its_zip(tmp_path, out):
    new(tmp_path / "hw")
    own, packed = names(tmp_path / "hw"), autograder_files(open_folder(tmp_path / "hw", SECRET))
    (tmp_path / "class").mkdir()
    (tmp_path / "class/ada.py").write_bytes((tmp_path / "hw/solution/preparing.py").read_bytes())
    assert run("grade-class", "hw", "class", "--out", out, cwd=tmp_path).returncode == 0
    new(tmp_path / "copy", source=str(tmp_path / "hw"))
    assert names(tmp_path / "copy") == own
    assert autograder_files(open_folder(tmp_path / "hw", SECRET)).keys() == packed.keys()
