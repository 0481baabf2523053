"""A suite through the commands: the kit, the zip, and tests that tell nothing."""

import json
import sys

import pytest

from mlgrade.build.kit import kit_files
from mlgrade.errors import StaffError
from mlgrade.files import write_atomic
from mlgrade.runners.open_assignment import open_folder
from support.assignments import SECRET, run
from support.gradescope import Container
from support.kits import as_student
from support.suites import assignment, write

HEADER = "import pytest\n"
RIGHT = "def f(x):\n    return 2 * x\n\nif __name__ == '__main__':\n    print(f(int(input())))\n"
WRONG = RIGHT.replace("2 * x", "2 + x")
SUITE = """
    import subprocess, sys
    from work import f
    LARGE = 777001

    @pytest.mark.points(3)
    @pytest.mark.parametrize("x", [2, pytest.param(777002, marks=pytest.mark.hidden, id="b"), 3])
    def test_f(x):
        assert f(x) == 2 * x

    class TestLarge:
        # 777003
        @pytest.mark.hidden
        def test_large(self, larger):
            assert f(LARGE + larger + int(open("tests/large.txt").read())) % 2 == 0

    def test_script():
        command = f"cat tests/small.txt | '{sys.executable}' work.py"
        assert subprocess.check_output(command, shell=True) == b"8\\n"
"""
FILES = {
    "tests/conftest.py": "import pytest\n\n@pytest.fixture\ndef larger():\n    return 777004\n",
    "tests/large.txt": "777004",
    "tests/small.txt": "4",
    "tests/more/test_more.py": "import work\ndef test_more():\n    assert work.f(777006)",
}
PUBLIC = 'public_tests = ["test_work.py", "tests/small.txt", "tests/large.txt"]'
posix = pytest.mark.skipif(sys.platform != "linux", reason="it uses a shell")


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    folder = tmp_path_factory.mktemp("work")
    write(folder, {".mlgrade/secret": SECRET})
    assignment(folder, SUITE, RIGHT, toml=PUBLIC, files=FILES, header=HEADER)
    return open_folder(folder, SECRET)


@posix
def test_the_kit_has_the_public_tests_and_nothing_of_the_others(key, tmp_path):
    kit = kit_files(key)
    assert [path for path, data in kit.items() if b"77700" in data] == []
    for path, data in (kit | {"work.py": WRONG.encode()}).items():
        write_atomic(tmp_path / path, data)
    checked = as_student("check.py", cwd=tmp_path)
    assert checked.returncode == 1
    assert "Total: 1 / 3" in checked.stdout
    assert "2 failed, 1 passed, 1 skipped" in as_student("-m", "pytest", cwd=tmp_path).stdout
    write(tmp_path, {"work.py": RIGHT})
    assert as_student("check.py", "test_script", cwd=tmp_path).returncode == 0


def test_a_hidden_class_and_what_builds_up_a_hidden_constant_are_cut(tmp_path):
    suite = """
        import sys
        import work
        sys.path.append("kept")
        SHOWN = []
        SHOWN.append(3)
        SECRET = {}
        SECRET["a"] = 777001
        for k in (777002, 777003):
            x = k + 1
            SECRET[k] = x
        MORE = [777004]
        MORE += [777005]
        MORE.append(777006)
        if sys.maxsize:
            BIG = 777007

        class Base:
            "Its tests are hidden, and another class needs the rest of it."
            def setup_method(self):
                self.n = 2
            @pytest.mark.hidden
            def test_base(self):
                assert work.f(777008)

        class TestShown(Base):
            def test_shown(self):
                x = SHOWN[0]
                assert work.f(x) == x * self.n and "kept" in sys.path

        @pytest.mark.hidden
        class TestHidden:
            "Tries 777009."
            def setup_method(self):
                self.big = 777010
            def test_hidden(self):
                assert all(map(work.f, [self.big, BIG, *MORE, *SECRET.values()])) and sys.path
    """
    toml = 'public_tests = ["test_work.py"]'
    kit = kit_files(assignment(tmp_path / "hw", suite, RIGHT, toml=toml, header=HEADER))
    assert b"7770" not in kit["tests/test_work.py"]
    for path, data in (kit | {"work.py": RIGHT.encode()}).items():
        write_atomic(tmp_path / "kit" / path, data)
    assert "1 passed" in as_student("-m", "pytest", cwd=tmp_path / "kit").stdout


def test_a_hidden_constant_is_cut_though_it_is_reordered_or_a_local_has_its_name(tmp_path):
    suite = """
        import numpy as np
        import work
        rng = np.random.default_rng(0)
        SHOWN, k = [3, 1, 2], 2
        SHOWN.sort()
        CASES = [777001, 777002]
        np.random.shuffle(CASES)
        rng.shuffle(CASES)
        CASES.sort(reverse=True)
        X = 777003

        @pytest.fixture
        def expected():
            return 777004

        @pytest.fixture
        def one():
            return 1

        def test_shown(one):
            X, expected, one = SHOWN[0], 2, one * 1
            assert work.f(X) == expected == one * k == [k for k in (2,)][0]

        @pytest.mark.hidden
        def test_hidden(expected, one):
            assert all(map(work.f, [*CASES, *SHOWN, X, expected, k]))
    """
    key = assignment(tmp_path / "hw", suite, RIGHT, toml='public_tests = ["tests"]', header=HEADER)
    kit = kit_files(key)
    assert (b"7770" in kit["tests/test_work.py"], key.outline.notes) == (False, ())
    for path, data in (kit | {"work.py": RIGHT.encode()}).items():
        write_atomic(tmp_path / "kit" / path, data)
    assert "1 passed" in as_student("-m", "pytest", cwd=tmp_path / "kit").stdout


@pytest.mark.parametrize(
    "use",
    ["print(CASES)", "assert len(CASES) == 1", "COUNT = len(CASES)", "def show(): print(CASES)"],
)
def test_a_hidden_constant_that_cannot_be_cut_is_named(tmp_path, use):
    suite = f"""
        import os, sys, work
        HERE = os.path.dirname(__file__)
        sys.path.append(HERE)
        BOTH = 3
        CASES = [777001]
        {use}

        def test_shown():
            assert work.f(BOTH) == 6

        @pytest.mark.hidden
        def test_hidden():
            assert work.f(CASES[0] + BOTH) and os.path.isdir(HERE)
    """
    key = assignment(tmp_path, suite, RIGHT, toml='public_tests = ["tests"]', header=HEADER)
    said = [note.partition(". ")[0] for note in key.outline.notes]
    assert said == ["Students get CASES in tests/test_work.py"]


def test_by_default_the_kit_has_no_test(tmp_path):
    key = assignment(tmp_path, "def test_it(): pass", RIGHT, header=HEADER)
    assert not [path for path in kit_files(key) if path.startswith("tests/")]


@pytest.mark.parametrize(
    ("suite", "listed", "said"),
    [
        ("def test_it(): pass", "tests/test_wrok.py", "Did you mean 'tests/test_work.py'"),
        ("import near\ndef test_it(): near", "test_work.py", "import tests/near.py"),
        (
            "SETS = [pytest.param(x, marks=pytest.mark.hidden) for x in (1, 2)]\n"
            "@pytest.mark.parametrize('x', [0, *SETS])\ndef test_it(x): pass",
            "tests",
            "cannot be cut",
        ),
    ],
)
def test_public_tests_that_cannot_ship_are_refused(tmp_path, suite, listed, said):
    toml, files = f'public_tests = ["{listed}"]', {"tests/near.py": "x = 1"}
    with pytest.raises(StaffError, match=said):
        kit_files(assignment(tmp_path, suite, RIGHT, toml=toml, files=files, header=HEADER))


@posix
def test_the_zip_grades_as_the_folder_does_and_installs_pytest(key, tmp_path):
    container = Container(tmp_path, key)
    assert "pytest==" in (tmp_path / "source/requirements.txt").read_text(encoding="utf-8")
    assert container.run(RIGHT)["score"] == 6
    scores = [(t["score"], t["visibility"] == "visible") for t in container.run(WRONG)["tests"]]
    assert scores == [(1, True), (1, True), (0, False), (0, True), (0, False), (0, True)]


def test_tests_that_never_reach_the_student_are_refused(tmp_path):
    suite = "from solution.work import f\ndef test_f():\n    assert f(3) == 6"
    assignment(tmp_path / "hw", suite, RIGHT, header=HEADER)
    write(tmp_path, {"class/ada/work.py": WRONG})
    for command in (("grade", "hw", "class/ada"), ("grade-class", "hw", "class", "--out", "out")):
        done = run(*command, cwd=tmp_path)
        assert (done.returncode, done.stdout) == (2, "")
        assert "solution.work" in done.stderr
    assert not (tmp_path / "out/grades.csv").exists()


@posix
@pytest.mark.slow
def test_a_build_lists_what_runs_beside_and_a_class_is_graded_from_it(key, tmp_path):
    built = run("build", key.assignment.folder, "--out", "built", cwd=tmp_path)
    assert built.returncode == 0, built.stdout
    assert "test_script (" in built.stdout
    write(tmp_path, {"class/ada/work.py": RIGHT, "class/bo/work.py": WRONG})
    run("grade-class", "built/autograder.zip", "class", "--out", "out", cwd=tmp_path, check=True)
    results = (tmp_path / f"out/results/{name}.json" for name in ("ada", "bo"))
    assert [json.loads(path.read_bytes())["score"] for path in results] == [6, 2]


@pytest.mark.parametrize(("mark", "notes"), [("", 1), ("@weight(2)", 0)])
def test_a_suite_that_is_worth_nothing_says_so(tmp_path, mark, notes):
    header = "from gradescope_utils.autograder_utils.decorators import weight\nimport work\n"
    suite = f"""
    import unittest
    class It(unittest.TestCase):
        {mark}
        def test_f(self):
            assert work.f(3) == 6
    """
    assignment(tmp_path, suite, RIGHT, header=header)
    said = open_folder(tmp_path, SECRET).outline.notes
    assert ["No test is worth any points" in note for note in said] == [True] * notes
