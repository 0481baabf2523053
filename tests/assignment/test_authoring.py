"""The guide's example works, and a new author's slips are reported with their file and line."""

import re
import sys
from pathlib import Path

import pytest

from mlgrade.assignment.config import Adjustment, Config, Limits
from mlgrade.assignment.load import load
from mlgrade.audit import audit
from mlgrade.audit.questions import try_reference
from mlgrade.build.sources import solution_files
from mlgrade.cli.new import new
from mlgrade.errors import StaffError
from mlgrade.runners.open_assignment import open_folder
from mlgrade.sandbox.processes import Sandbox
from support.assignments import SECRET, by_name, grade_source, make_key, run

DOCS = Path(__file__).parents[2] / "docs"
GUIDE = "".join((DOCS / page).read_text(encoding="utf-8") for page in ("authoring.md", "checks.md"))
EXAMPLE = dict(re.findall(r"^`([\w/.]+)`\n\n```\w+\n(.*?)^```", GUIDE, re.MULTILINE | re.DOTALL))


def block(start):
    return re.search(rf"^```\w+\n({re.escape(start)}.*?)^```", GUIDE, re.MULTILINE | re.DOTALL)[1]


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("neighbours")
    (folder / "solution").mkdir()
    extras = {
        "handout.md": block("::: problem"),
        "written.toml": block("[[question]]"),
        "experiments.py": block("import matplotlib"),
    }
    for name, text in (EXAMPLE | extras).items():
        (folder / name).write_text(text, encoding="utf-8")
    return open_folder(folder, SECRET)


def test_the_guide_gets_thirty_checks_on_six_questions_from_forty_lines(example):
    lines = sum(len(EXAMPLE[name].splitlines()) for name in ("assignment.toml", "checks.py"))
    questions = example.assignment.questions
    checks = sum(len(question.checks) for question in questions)
    assert lines <= 40 and checks >= 30 and len(questions) == 6
    assert f"{lines} lines beyond the solution" in GUIDE and f"has {checks} checks" in GUIDE
    assert [stage.name for stage in questions[-1].stages] == ["KNN", "fit", "predict"]


@pytest.mark.slow
def test_the_guides_example_passes_the_audit(example):
    result = audit(example)
    assert {finding.rule for finding in result.findings} == {"no_variant"}
    assert (result.solution_score, result.stub_score) == (100, 0)


def test_the_guides_example_names_a_mistake_and_charges_it_once(example):
    right = solution_files(example.assignment)["neighbours.py"]
    wrong = right.replace(
        "np.linalg.norm(A[:, None] - B, axis=2)", "((A[:, None] - B) ** 2).sum(2)"
    )
    with Sandbox() as sandbox:
        results = by_name(grade_source(example, sandbox, wrong.replace("argmax", "argmin")))
    assert results["distances"].diagnosis.id == "squared"
    assert [name for name, q in results.items() if q.status != "passed"] == ["distances", "vote"]
    assert "Graded with a correct" in results["KNN"].notes[0]


def test_the_guides_judge_accepts_either_root(tmp_path):
    public, checks = block("# public.py").split("# checks.py")
    imports = "import public, work as solution\nfrom mlgrade import question\n"
    key = make_key(tmp_path, "def root(x): return x**0.5", imports + checks, public=public)
    with Sandbox() as sandbox:
        assert grade_source(key, sandbox, "def root(x): return -(x**0.5)").score == 5
        assert grade_source(key, sandbox, "def root(x): return x / 2").score == 0


def test_the_guide_lists_every_setting():
    table = (DOCS / "settings.md").read_text(encoding="utf-8").partition("\n## ")[2]
    for record in (Config, Limits, Adjustment):
        for field in record.__struct_fields__:
            assert re.search(rf"`\[?{field}\b", table), field


CHECKS, MISTAKES, SOLUTION, TOML = (
    "checks.py",
    "mistakes.py",
    "solution/preparing.py",
    "assignment.toml",
)
PAIRS = "return rng.normal(size=n).round(2), rng.normal(size=n).round(2)"
FIRST = "    X = table(rng)\n"


def slipped(folder, file, old, new_text):
    """The starter assignment with one slip. Returns the slip's line."""
    new(folder)
    text = (folder / file).read_text(encoding="utf-8")
    start = text.index(old) if old else len(text)
    (folder / file).write_text(text[:start] + new_text + text[start + len(old) :], encoding="utf-8")
    return text.count("\n", 0, start) + 1


@pytest.mark.parametrize(
    ("file", "old", "slip", "said"),
    [
        (CHECKS, "def table(rng):", "def table(rng)", "SyntaxError"),
        (CHECKS, "as_array,", "asarray,", "cannot import name 'asarray'"),
        (CHECKS, "preparing.standardize,", "preparing.standardise,", "no attribute"),
        (CHECKS, "preparing.standardize,", "preparing.standardize(np.eye(2)),", "without calling"),
        (CHECKS, "preparing.standardize,", "table,", "not in the solution"),
        (CHECKS, "points=6", "points='6'", "points must be a number"),
        (CHECKS, ", inputs=pairs", "", "give it `inputs`"),
        (CHECKS, "inputs=pairs", "inputs=pairs(np.random.default_rng())", "a function of rng"),
        (CHECKS, "inputs=pairs", "inputs=pairs, judge=1e-3", "judge must be"),
        (CHECKS, "inputs=pairs", "inputs=pairs, count=2.5", "whole number"),
        (CHECKS, "inputs=pairs", "inputs=pairs, uses=standardize", "uses is a list"),
        (CHECKS, "inputs=pairs", "inputs=pairs, uses=[table]", "not a question"),
        (CHECKS, "inputs=pairs", "inputs=pairs, uses=['mean_absolute_error']", "circle"),
        (CHECKS, "check(points=1)", "check", "write @question.check(points=...)"),
        (CHECKS, "check(points=1)", "check(points=9)", "take 9 of its 6 points"),
        (CHECKS, "check(points=1)", "check(points=1, hidden='after_due_date')", "True or False"),
        (CHECKS, "", "standardize.cases(table, 'Big', points=1)", '"A title", inputs'),
        (MISTAKES, "", "@standardize.mistake\ndef f(X): return X", "What to tell the student"),
        (SOLUTION, "def standardize(X):", "def standardize(X)", "SyntaxError"),
        (SOLUTION, "import numpy as np", "import nunpy as np", "No module named 'nunpy'"),
        (TOML, "files", "file", "Did you mean 'files'?"),
        (TOML, '["preparing.py"]', '"preparing.py"', "Expected `array`"),
        (TOML, "preparing.py", "prepare.py", "which solution/ lacks"),
        (TOML, "preparing.py", "preparing", "no .py file"),
        (TOML, "", "[questions.standardise]\npoints = 3", "Did you mean 'standardize'?"),
        (TOML, "", 'reference = "nowhere.at_all"', "No module named 'nowhere'"),
        (
            TOML,
            "",
            "questions = {standardize.drop = true, mean_absolute_error.drop = true}",
            "every question is dropped",
        ),
        ("written.toml", "points = 2", 'points = "two"', "Expected `float`"),
        ("written.toml", "", "[[question]]\nid = 'b'\ntitle = 'B'\npoints = 1", "field `prompt`"),
    ],
)
def test_a_slip_that_stops_loading_is_reported_at_its_line(tmp_path, file, old, slip, said):
    line = slipped(tmp_path, file, old, slip)
    with pytest.raises(StaffError) as raised:
        load(tmp_path)
    decorates = (tmp_path / file).read_text("utf-8").splitlines()[line - 1].startswith("@")
    # Python 3.10 places the application of a decorator at the `def` below it.
    lines = (line, line + 1) if decorates and sys.version_info < (3, 11) else (line,)
    assert any(f"{Path(file).name}, line {n}" in str(raised.value) for n in lines)
    assert said in str(raised.value)


@pytest.mark.parametrize(
    ("file", "old", "slip", "line", "said"),
    [
        (CHECKS, "def pairs(rng)", "def pairs()", 13, "takes 0 positional arguments"),
        (CHECKS, "rng.integers(4, 9)", "rng.randint(4, 9)", 14, "no attribute 'randint'"),
        (CHECKS, PAIRS, "return [rng.random(n), rng.random(n)]", 13, "a tuple of arguments"),
        (CHECKS, "inputs=pairs", "inputs=pairs, judge=np.allclose", 13, "judge(call, expected)"),
        (CHECKS, "(student, rng)", "(rng, student)", 22, "no attribute 'normal'"),
        (CHECKS, FIRST, "    X = tabel(rng)\n", 25, "NameError"),
        (CHECKS, "student(X)", "preparing.standardize(X)", 22, "never calls the student"),
        (CHECKS, FIRST, "    return np.mean(student(table(rng)) < 9)\n", 22, "partial=True"),
        (CHECKS, FIRST, "    return student(table(rng)) is None, 'Wrong'\n", 22, "True, False"),
        (MISTAKES, "X.std()", "np.sdt(X)", 10, "does not run"),
        (MISTAKES, "(X - X.mean()) / X.std()", "2 * standardize(X)", 10, "does not run"),
        (SOLUTION, "np.abs", "numpy.abs", 18, "NameError"),
    ],
)
@pytest.mark.slow
def test_a_slip_that_shows_only_when_run_fails_the_audit(tmp_path, file, old, slip, line, said):
    slipped(tmp_path, file, old, slip)
    with (tmp_path / TOML).open("a", encoding="utf-8") as settings:
        other = "standardize" if line in (13, 14, 18) else "mean_absolute_error"
        settings.write(f"questions.{other}.drop = true\n")
    result = audit(open_folder(tmp_path, SECRET))
    text = result.findings[0].message + result.findings[0].detail
    assert not result.passed
    assert f"{Path(file).name}, line {line}" in text and said in text


def test_a_check_that_returns_a_complaint_does_not_pass_the_answer(tmp_path):
    slipped(
        tmp_path, CHECKS, FIRST, "    return 'Wrong' if student(table(rng)).mean() > 1 else None\n"
    )
    with Sandbox() as sandbox:
        report = grade_source(
            open_folder(tmp_path, SECRET), sandbox, "def standardize(X): return X"
        )
    assert report.score == 0


def test_a_judge_that_cannot_go_in_the_kit_ends_the_command_with_its_line(tmp_path):
    judge = "inputs=pairs, judge=lambda call, right: expect_close(call.value, right)"
    line = slipped(tmp_path, CHECKS, "inputs=pairs", judge)
    done = run("audit", tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert f"checks.py, line {line}" in done.stderr and "public.py" in done.stderr


@pytest.mark.parametrize("latex", [r"\frac12", r"\theta", r"\nabla f", r"\rho"])
def test_latex_that_double_quotes_would_spoil_is_refused(tmp_path, latex):
    written = "[[question]]\nid = 'b'\ntitle = 'B'\npoints = 1\nprompt = {0}Find ${1}$.{0}\n"
    line = slipped(tmp_path / "a", "written.toml", "", written.format('"', latex))
    with pytest.raises(StaffError, match=f"line {line + 1}: double quotes"):
        load(tmp_path / "a")
    slipped(tmp_path / "b", "written.toml", "", written.format("'''", latex))
    assert latex in load(tmp_path / "b").written[-1].prompt


@pytest.mark.slow
def test_an_argument_that_no_method_takes_fails_the_audit(tmp_path):
    slipped(tmp_path, SOLUTION, "", "class Echo:\n    def say(self, x):\n        return -x\n")
    asked = "question(preparing.Echo, points=1, inputs=pairs, methods=['say'])"
    with (tmp_path / CHECKS).open("a", encoding="utf-8") as checks:
        checks.write(asked)
    key = open_folder(tmp_path, None)
    _, failures = try_reference(key.runner.key, key.assignment.questions[-1])
    assert "give 2 arguments, for only (x)" in failures[0].detail


def test_the_graded_file_may_be_a_packages_init(tmp_path):
    files = {
        TOML: 'title = "Shapes"\nfiles = ["shapes/__init__.py"]\n',
        "solution/shapes/__init__.py": "def area(r):\n    return 3 * r * r\n",
        CHECKS: "import shapes\nfrom mlgrade import question\n"
        "question(shapes.area, points=2, inputs=lambda rng: rng.random())\n",
    }
    (tmp_path / "solution/shapes").mkdir(parents=True)
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    result = audit(open_folder(tmp_path, SECRET))
    assert (result.passed, result.solution_score, result.stub_score) == (True, 2, 0)
