import ast
import json
import shutil
import sys
import zipfile
from types import SimpleNamespace

import nbformat
import pytest

from mlgrade.build.archive import zip_bytes
from mlgrade.build.checker import imports
from mlgrade.build.kit import kit_files
from mlgrade.errors import StaffError
from mlgrade.grading.grade import grade
from mlgrade.submission import gather, read_files
from support.kits import (
    FILES,
    HALF_RIGHT,
    SECRET,
    SOLUTION,
    as_student,
    fill_notebook,
    small_key,
    write_folder,
)


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return small_key(tmp_path_factory.mktemp("staff"))


@pytest.fixture(scope="module")
def files(key):
    return kit_files(key)


@pytest.fixture(scope="module")
def unzipped(files, tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("home") / "Mes devoirs é (1)", files)


@pytest.fixture
def kit(unzipped, files):
    """One folder for all the tests, so that the engine is compiled once."""
    for path in unzipped.iterdir():
        if path.is_file():
            path.unlink()
    shutil.rmtree(unzipped / "figures", ignore_errors=True)
    return write_folder(unzipped, {p: data for p, data in files.items() if "/" not in p})


def test_the_kit_holds_what_a_student_needs_and_nothing_of_the_staffs(files):
    assert {path.partition("/")[0] for path in files} == {
        *("README.md", "handout.html", "stats.py", "stats.ipynb", "answers.md", "check.py"),
        *("test_stats.py", "experiments.py", "data", "requirements.txt", "_checker"),
    }
    everything = b"".join(files.values())
    for private in (
        SECRET,
        "_root_mean",
        "tell-tale",
        "ddof=1))",
        "add up to nothing",
        "cancelling",
    ):
        assert private.encode() not in everything
    for word in ("properties", "authoring", "/build/", "/audit/", "mlref", "syscalls"):
        assert not [path for path in files if word in path]


def test_the_requirements_cover_every_import_of_the_checker(files):
    trees = (ast.parse(data) for path, data in files.items() if path.endswith(".py"))
    used = {module.partition(".")[0] for tree in trees for module, _ in imports(tree)}
    used -= {*sys.stdlib_module_names, "tomllib", "mlgrade", "_checker"}
    listed = {line.partition(">")[0] for line in files["requirements.txt"].decode().splitlines()}
    assert {{"bs4": "beautifulsoup4", "_pytest": "pytest"}.get(m, m) for m in used} == listed


def test_an_untouched_kit_scores_nothing_and_answers_nothing(key, files, sandbox):
    report = grade(key, gather({"student.zip": zip_bytes(files)}), sandbox)
    assert (report.score, [answer.text for answer in report.written]) == (0, [""])
    assert not any("older kit" in note for note in report.notes)


def test_right_work_passes_from_any_folder_beside_files_named_like_modules(kit, tmp_path):
    hiding = dict.fromkeys(("random.py", "numpy.py", "json.py"), "raise SystemExit('imported')")
    write_folder(kit, {"stats.py": SOLUTION, **hiding})
    done = as_student(kit / "check.py", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "only the public checks" in done.stdout
    done = as_student(kit / "experiments.py", cwd=tmp_path)
    assert done.returncode == 0 and "spread 2.160" in done.stdout
    assert (kit / "figures/heights.png").read_bytes().startswith(b"\x89PNG")


def test_a_mistake_in_the_notebook_is_named_in_an_ascii_locale(kit):
    write_folder(kit, {"stats.ipynb": json.dumps(fill_notebook(kit / "stats.ipynb", HALF_RIGHT))})
    done = as_student("check.py", cwd=kit, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert (done.returncode, done.stderr) == (1, "")
    assert "You divided by n" in done.stdout and "Try it: python check.py spread" in done.stdout
    assert "1 of 1 answered" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "said"), [(["sprad"], "Did you mean 'spread'?"), (["--file", "no.py"], "no.py")]
)
def test_a_wrong_name_or_path_gets_one_line(kit, arguments, said):
    done = as_student("check.py", *arguments, cwd=kit)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert said in done.stderr


def test_the_command_to_try_next_checks_the_same_file(kit, tmp_path):
    write_folder(tmp_path, {"my work.py": "def centred(x):\n    return x\n"})
    done = as_student(kit / "check.py", "centred", "--file", "my work.py", cwd=tmp_path)
    assert 'Try it: python check.py centred --debug --file "my work.py"\n' in done.stdout


def test_debugging_shows_prints_breakpoints_and_the_traceback(kit, tmp_path):
    work = "def centred(x):\n    print('seen')\n    breakpoint()\n    return x[99]\n"
    write_folder(tmp_path, {"mine.py": work})
    arguments = (kit / "check.py", "centred", "--debug", "--file", "mine.py")
    done = as_student(*arguments, cwd=tmp_path, stdin="p 6 * 7 * 1001\n" + "c\n" * 50)
    assert done.returncode == 1
    for shown in ("seen\n", "42042", 'File "mine.py", line 4, in centred', "IndexError"):
        assert shown in done.stdout
    assert "_checker" not in done.stdout


def test_pytest_gives_the_servers_verdict_on_each_public_check(kit, key, sandbox):
    write_folder(kit, {"stats.py": HALF_RIGHT})
    done = as_student("-m", "pytest", "-v", "-p", "no:cacheprovider", cwd=kit, PYTHONUTF8="1")
    report = grade(key, read_files(kit), sandbox)
    public = [(q.name, check) for q in report.questions for check in q.checks if check.in_kit]
    assert {check.status for _, check in public} == {"passed", "failed"}
    assert f"collected {len(public)} items" in done.stdout
    for name, check in public:
        assert f"[{name}: {check.title}] {check.status.upper()}" in done.stdout
    assert "You divided by n − 1." in done.stdout


def test_a_package_that_the_server_may_lack_is_named(kit):
    work = "import matplotlib, rich, yaml\ndef centred(x):\n    return matplotlib, rich\n"
    write_folder(kit, {"stats.py": work})
    said = as_student("check.py", cwd=kit).stdout
    assert "use rich, which is not in requirements.txt" in said
    assert "use matplotlib" not in said and "use yaml" not in said


def test_a_broken_helper_is_named_under_its_question_and_by_experiments(kit):
    write_folder(kit, {"stats.py": "def h(x)\n    return x\ndef centred(x):\n    return h(x)\n"})
    cause = "Syntax error in stats.py, line 1"
    assert f"\n    {cause}" in as_student("check.py", "centred", cwd=kit).stdout
    assert cause in as_student("experiments.py", cwd=kit).stdout


def test_an_experiment_names_the_unfinished_function(kit):
    done = as_student("experiments.py", "heights", cwd=kit)
    assert (done.returncode, done.stderr) == (1, "")
    assert "heights needs centred, which is not implemented yet." in done.stdout


@pytest.mark.slow
def test_a_filled_in_notebook_runs_in_a_kernel_and_is_graded_alike(kit, key, sandbox):
    from nbclient import NotebookClient

    notebook = nbformat.from_dict(fill_notebook(kit / "stats.ipynb", HALF_RIGHT))
    notebook.cells.insert(0, nbformat.v4.new_code_cell("%matplotlib inline"))
    NotebookClient(notebook, resources={"metadata": {"path": kit}}).execute()
    outputs = {cell.source: cell.get("outputs") for cell in notebook.cells}
    assert "Passed." in outputs['check("centred")'][0].text
    assert "You divided by n − 1." in outputs['check("spread")'][0].text
    assert sum("image/png" in o.get("data", {}) for o in outputs['experiment("heights")']) == 1
    report = grade(key, gather({"stats.ipynb": nbformat.writes(notebook).encode()}), sandbox)
    assert [question.score for question in report.questions] == [3.3, 0]
    assert (report.written[0].text, report.review) == ("Signs cancel.", ())


def test_the_first_cell_unpacks_an_upload_on_colab_and_keeps_work(files, tmp_path, monkeypatch):
    upload = SimpleNamespace(upload=lambda: {"student (1).zip": zip_bytes(files)})
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace(files=upload))
    monkeypatch.chdir(write_folder(tmp_path, {"stats.py": "mine"}))
    first = "".join(json.loads(files["stats.ipynb"])["cells"][0]["source"])
    exec(first.replace("from _checker import check, experiment", ""), {})
    assert (tmp_path / "stats.py").read_text() == "mine"
    assert (tmp_path / "_checker/cases.msgpack").read_bytes() == files["_checker/cases.msgpack"]


def test_a_file_for_students_may_not_import_the_solution(tmp_path):
    key = small_key(tmp_path, {"public.py": "import numpy\nimport stats\n"})
    with pytest.raises(StaffError, match=r"public\.py, line 2: .* do not have stats"):
        kit_files(key)


def test_a_suite_gets_stubs_and_a_kit_that_says_it_has_no_checks(tmp_path):
    suite = "import unittest\nclass It(unittest.TestCase):\n    def test_it(self): pass\n"
    changes = {"checks.py": None, "mistakes.py": None, "tests/test_it.py": suite}
    files = kit_files(small_key(tmp_path, changes))
    (tmp_path / "student.zip").write_bytes(zip_bytes(files))
    zipfile.ZipFile(tmp_path / "student.zip").extractall(tmp_path / "kit")
    assert b"def spread(x):" in files["stats.py"] and b"_root_mean" not in files["stats.py"]
    assert not {"stats.ipynb", "test_stats.py"} & files.keys()
    done = as_student("check.py", cwd=tmp_path / "kit")
    assert done.returncode == 0 and "no public checks" in done.stdout


def test_an_experiment_may_import_given_code(tmp_path):
    changes = {
        "assignment.toml": FILES["assignment.toml"] + 'given = ["units.py"]',
        "solution/units.py": "UNIT = 'furlongs'",
        "experiments.py": FILES["experiments.py"] + "import units\n        print(units.UNIT)\n",
    }
    files = kit_files(small_key(tmp_path, changes)) | {"stats.py": SOLUTION}
    done = as_student("experiments.py", cwd=write_folder(tmp_path / "kit", files))
    assert (done.returncode, "furlongs" in done.stdout) == (0, True), done.stderr
