"""Solution markers, given files and packages."""

import ast
import json
from pathlib import Path
from textwrap import dedent

import pytest

from mlgrade.assignment.scaffold import read_scaffold
from mlgrade.audit import audit
from mlgrade.audit.leaks import leaks
from mlgrade.audit.products import stub_gains
from mlgrade.build.kit import kit_files, visible_files
from mlgrade.build.sources import solution_files, stub_files
from mlgrade.classroom.exhibits import for_marking
from mlgrade.errors import StaffError
from mlgrade.grading.grade import wanted
from mlgrade.similarity.reading import read_given, read_parts
from mlgrade.submission import gather
from support.assignments import by_name
from support.handin import notebook
from support.kits import as_student, write_folder
from support.templates import edited, from_template, graded, scores, solved

BLANK = "raise NotImplementedError()"


def blanked(text, asked=()):
    text = dedent(text).replace("<<", "### BEGIN SOLUTION").replace(">>", "### END SOLUTION")
    return read_scaffold(text, Path("work.py"), asked).text()


@pytest.fixture(scope="module")
def ridge(tmp_path_factory):
    return from_template(tmp_path_factory.mktemp("ridge"), "scaffold")


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return from_template(tmp_path_factory.mktemp("package"), "package")


@pytest.mark.parametrize(
    ("marked", "meant"),
    [
        (
            "def f(x):\n    y = x\n    <<\n    y += 1  # SECRET\n    >>\n    return y",
            f"def f(x):\n    y = x\n    {BLANK}\n    return y",
        ),
        (
            "def f(x):\n    if x:\n<<\n        return SECRET\n>>",
            f"def f(x):\n    if x:\n        {BLANK}",
        ),
        (
            "def f(x):\n\t# begin solution\n\treturn SECRET\n\t#### END SOLUTION ####",
            f"def f(x):\n    {BLANK}",
        ),
        ("L = [\n    1,\n    <<\n    SECRET,\n    >>\n]", "L = [1]"),
        (
            "def f():\n    return g(\n        <<\n        SECRET\n        >>\n    )",
            "def f():\n    return g()",
        ),
        ("<<\nSECRET = 2\nK = SECRET\nf = K\n>>\nprint(K)", "K = ...\nf = ...\nprint(K)"),
        (
            "<<\ndef SECRET(): pass\n@cache\ndef f(\n    x,\n):\n"
            "    'Do.'\n    # SECRET\n    return x\n>>",
            f"@cache\ndef f(x):\n    'Do.'\n    {BLANK}",
        ),
        (
            "class C:\n    <<\n    def _SECRET(self):\n        pass\n"
            "    def fit(self):\n        return 1\n    >>",
            f"class C:\n    def fit(self):\n        {BLANK}",
        ),
        ("class C:\n    <<\n    _SECRET = 1\n    >>", "class C:\n    pass"),
        (
            'def f():\n    """Do.\n\n    Solution: SECRET\n    SECRET\n'
            '    """\n    <<\n    pass\n    >>',
            f'def f():\n    """Do.\n    """\n    {BLANK}',
        ),
        *(
            (f"def f():\n    {note}\n    <<\n    pass\n    >>", f"def f():\n    ''\n    {BLANK}")
            for note in ("'Solution: SECRET'", '"""Solution: SECRET\n    SECRET\n    """')
        ),
    ],
)
def test_only_the_regions_are_blanked(marked, meant):
    text = blanked(marked, ["f"])
    assert ast.dump(ast.parse(text)) == ast.dump(ast.parse(meant))
    assert "SECRET" not in text and "SOLUTION" not in text.upper()


@pytest.mark.parametrize(
    "text", ['"""\n### BEGIN SOLUTION\n"""\n', "### MODEL SOLUTION", "# End solution of the dual"]
)
def test_a_string_or_an_ordinary_comment_is_no_marker(text):
    assert read_scaffold(text, Path("work.py")) is None


@pytest.mark.parametrize(
    ("marked", "line"),
    [
        ("def f():\n    <<\n    pass", 2),
        ("def f():\n    pass\n    >>", 3),
        ("def f():\n    <<\n    pass\ndef g():\n    <<\n    pass\n    >>", 5),
        ("def f():\n    <<\n    pass\ndef g():\n    pass\n    >>", 2),
        ("def f():\n    <<\n    for x in y:\n    >>\n        pass", 4),
        ("def f():\n    return 1  <<\n    >>", 2),
        ("def f():\n    ### BEGIN SOLUTON\n    pass\n    ### END SOLUTON", 2),
    ],
)
def test_a_slip_in_the_markers_gets_its_line(marked, line):
    with pytest.raises(StaffError, match=rf"work\.py, line {line}:"):
        blanked(marked)


@pytest.mark.parametrize(
    ("changes", "place"),
    [
        ({"assignment.toml": ('["util.py"]', '["utils.py"]')}, r"toml, line 3.*'util\.py'"),
        ({"assignment.toml": ('["util.py"]', '["ridge.py"]')}, r"toml, line \d"),
        ({"assignment.toml": ('["util.py"]', '["../checks.py"]')}, r"toml, line 3"),
        ({"solution/util.py": "### BEGIN SOLUTION\n### END SOLUTION\n"}, r"util\.py, line 1"),
        ({"solution/ridge.py": ("    ### END SOLUTION\n", "")}, r"ridge\.py, line \d+"),
    ],
)
def test_a_slip_in_the_folder_gets_its_file_and_line(tmp_path, changes, place):
    with pytest.raises(StaffError, match=place):
        from_template(tmp_path, "scaffold", changes)


def test_a_file_saved_on_windows_gives_the_same_scaffold(tmp_path, ridge):
    text = solved(ridge)["ridge.py"].replace("\n", "\r\n").encode("utf-8-sig")
    other = from_template(tmp_path, "scaffold", {"solution/ridge.py": text})
    assert stub_files(other) == stub_files(ridge)


def test_an_untouched_scaffold_earns_nothing_though_its_given_lines_pass_a_check(tmp_path, sandbox):
    still = 'fit.cases("No steps", lambda rng: (*(d := data(rng)), 0.3, 0.1, 0), points=1)\n'
    opened = from_template(
        tmp_path, "scaffold", {"checks.py": ("\n\n@gradient.m", f"{still}\n\n@gradient.m")}
    )
    stub = stub_files(opened)["ridge.py"]
    for text in (stub, ast.unparse(ast.parse(stub)).replace("from zero", "")):
        assert graded(opened, sandbox, {"ridge.py": text}).score == 0
    tried = edited(stub, f"        {BLANK}", "        w = w + X.T @ y")
    assert scores(graded(opened, sandbox, {"ridge.py": tried})) == {"gradient": 0, "fit": 1}


def test_a_given_function_is_not_paid_for_by_the_reference_of_its_helper(tmp_path, sandbox):
    unmarked = ("        ### BEGIN SOLUTION\n", "", "        ### END SOLUTION\n", "")
    opened = from_template(tmp_path, "scaffold", {"solution/ridge.py": unmarked})
    stub = stub_files(opened)["ridge.py"]
    assert graded(opened, sandbox, {"ridge.py": stub}).score == 0
    done = edited(stub, BLANK, "return X.T @ (X @ w - y) / n + penalty * w")
    assert graded(opened, sandbox, {"ridge.py": done}).score == 10


def test_a_class_that_is_completed_from_outside_is_not_untouched(tmp_path, sandbox):
    stores = (
        '@network.check(points=1)\ndef stores(student, rng):\n    """Runs."""\n'
        "    student(*arrays((3, 5), 5, (5, 2), 2)(rng)).scores(np.ones((1, 3)))\n\n@affine.v"
    )
    opened = from_template(tmp_path, "package", {"checks.py": ("@affine.v", stores)})
    model = stub_files(opened)["net/model.py"] + "TwoLayer.scores = lambda self, X: X @ self.W1\n"
    report = graded(opened, sandbox, solved(opened) | {"net/model.py": model})
    assert scores(report)["TwoLayer"] == 1


def test_the_notebook_counts_when_the_file_beside_it_is_untouched(ridge, sandbox):
    files = stub_files(ridge) | {"mine.ipynb": notebook(solved(ridge)["ridge.py"])}
    report = graded(ridge, sandbox, files)
    assert (report.score, report.flags) == (10, ())


@pytest.mark.parametrize("home", ["", "hw/"])
def test_grading_uses_the_courses_copy_of_a_given_file(ridge, sandbox, home):
    files = solved(ridge) | {"util.py": "def with_intercept(X):\n    return X\n"}
    report = graded(ridge, sandbox, {home + path: text for path, text in files.items()})
    assert report.score == 10 and any("util.py" in note for note in report.notes)
    assert graded(ridge, sandbox, solved(ridge)).notes == ()


def test_given_code_may_import_what_students_may_not_and_is_never_blamed(tmp_path, sandbox):
    changes = {
        "assignment.toml": ("given", 'forbidden_imports = ["json"]\ngiven'),
        "solution/util.py": ("import numpy", "import json\nimport numpy"),
    }
    opened = from_template(tmp_path, "scaffold", changes)
    right = solved(opened)["ridge.py"]
    assert graded(opened, sandbox, {"ridge.py": right}).score == 10
    wrong = edited(right, "with_intercept(X)", "with_intercept(None)")
    cause = by_name(graded(opened, sandbox, {"ridge.py": wrong}))["fit"].diagnosis
    assert (cause.file, cause.code) == ("ridge.py", "X = with_intercept(None)")


def test_the_kit_checks_with_the_courses_copy_too(ridge, tmp_path):
    kit = write_folder(tmp_path, kit_files(ridge))
    assert (kit / "util.py").read_bytes() == ridge.assignment.given["util.py"]
    write_folder(kit, solved(ridge) | {"util.py": "broken ("})
    assert as_student("check.py", cwd=kit).returncode == 0


def test_given_code_is_neither_compared_nor_marked(ridge):
    own = ridge.assignment.given["util.py"].replace(b"\n", b"\r\n")
    files = gather({"ridge.py": stub_files(ridge)["ridge.py"].encode(), "hw/util.py": own})
    assert list(for_marking(files, ridge.assignment.given).contents) == ["ridge.py"]
    mine = solved(ridge)["ridge.py"].replace("gradient", "slope").replace("fit", "learn")
    changed = gather(files.contents | {"hw/util.py": mine.encode()})
    assert read_parts(changed, wanted(ridge.assignment), read_given(ridge))[0] == ()


def test_the_stubs_of_a_package_keep_their_imports(tmp_path):
    changes = {
        "solution/net/private.py": "def trick(): pass\n",
        "solution/net/model.py": (
            *("        ### BEGIN SOLUTION\n", "", "        ### END SOLUTION\n", ""),
            *("from .base", "import math\nfrom .private import trick\nfrom .base"),
        ),
    }
    stub = stub_files(from_template(tmp_path, "package", changes))["net/model.py"]
    kept = {"import math", "from .base import Model", "from .layers import affine, relu"}
    assert kept <= set(stub.split("\n")) and "private" not in stub


def test_a_package_may_be_handed_in_without_its_folder(package, sandbox):
    flat = {path.removeprefix("net/"): text for path, text in solved(package).items()}
    assert graded(package, sandbox, flat).score == 10


def filled(opened, **texts):
    """The kit's notebook, with these files typed into their cells."""
    whole = json.loads(visible_files(opened)["package.ipynb"])
    for cell in whole["cells"]:
        magic = "".join(cell["source"]).partition("\n")[0]
        if (path := magic.removeprefix("%%module ")) in texts:
            cell["source"] = f"{magic}\n{texts[path]}"
    return whole


def test_one_notebook_stands_for_every_file(package, sandbox):
    assert graded(package, sandbox, {"a.ipynb": json.dumps(filled(package))}).score == 0
    right = json.dumps(filled(package, **solved(package)))
    for beside in ({}, visible_files(package)):
        report = graded(package, sandbox, beside | {"package.ipynb": right})
        assert (report.score, report.flags) == (10, ())
    wrong = right.replace("X @ W + b", "X @ W - b")
    report = graded(package, sandbox, {"package.ipynb": wrong})
    assert scores(report) == {"affine": 0, "relu": 2, "TwoLayer": 5}


@pytest.mark.slow
def test_the_notebook_of_a_package_runs_and_leaves_the_files_alone(package, tmp_path):
    import nbclient
    import nbformat

    kit = write_folder(tmp_path, kit_files(package))
    whole = nbformat.reads(json.dumps(filled(package, **solved(package))), 4)
    wrong = edited(solved(package)["net/layers.py"], "np.maximum", "np.minimum")
    again = (f"%%module net/layers.py\n{wrong}", 'check("TwoLayer")')
    whole.cells += map(nbformat.v4.new_code_cell, again)
    nbclient.execute(whole, cwd=str(kit))
    said = ["".join(o.text for o in c.outputs) for c in whole.cells if c.source[:6] == "check("]
    assert ["Passed" in text for text in said] == [True, True, True, False, False]

    assert (kit / "net/layers.py").read_text("utf-8") == stub_files(package)["net/layers.py"]


@pytest.mark.slow
def test_the_audit_fails_when_a_helper_with_a_base_class_would_ship_emptied(tmp_path):
    moved = (', "net/base.py"]', "]", '.py"]', '.py", "net/base.py"]')
    result = audit(from_template(tmp_path, "package", {"assignment.toml": moved}))
    assert not result.passed and {"stub_fails", "stub_is_empty"} == {
        finding.rule for finding in result.findings
    }


def test_a_scaffold_that_imports_what_students_lack_is_refused(tmp_path):
    opened = from_template(tmp_path, "scaffold", {"assignment.toml": ('given = ["util.py"]', "")})
    with pytest.raises(StaffError, match=r"util\.py"):
        visible_files(opened)


def test_a_question_without_markers_in_a_marked_file_is_caught(tmp_path, sandbox):
    unmarked = ("    ### BEGIN SOLUTION\n", "", "    ### END SOLUTION\n", "")
    opened = from_template(tmp_path, "scaffold", {"solution/ridge.py": unmarked})
    report = graded(opened, sandbox, stub_files(opened))
    assert [finding.question for finding in stub_gains(report)] == ["gradient"]


def test_a_blanked_line_in_the_handout_is_a_leak(tmp_path, ridge):
    assert not list(leaks(ridge, visible_files(ridge), solution_files(ridge.assignment)))
    told = {"handout.md": "`return X.T @ (X @ w - y) / n + penalty * w`"}
    opened = from_template(tmp_path, "scaffold", told)
    found = leaks(opened, visible_files(opened), solution_files(opened.assignment))
    assert {finding.level for finding in found} == {"failure"}
