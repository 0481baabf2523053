import io
import random
import re
import zipfile

import numpy as np
import pytest

from mlgrade.build import build
from mlgrade.build.kit import kit_files
from mlgrade.errors import StaffError
from mlgrade.files import folder_files
from mlgrade.grading.grade import grade
from mlgrade.submission import read_files
from support.assignments import run
from support.kits import FILES, SECRET, SOLUTION, as_student, fill_notebook, small_key, write_folder


@pytest.mark.slow
@pytest.mark.windows
def test_a_build_makes_a_secret_once_and_is_reproducible(tmp_path):
    late = {"assignment.toml": FILES["assignment.toml"] + "\n[late]\npercent_per_day = 0.1"}
    folder = write_folder(tmp_path / "stats", FILES | late)
    build(small_key(tmp_path / "earlier"), tmp_path / "a")
    first = run("build", folder, "--out", "a", cwd=tmp_path)
    assert first.returncode == 0, first.stdout + first.stderr
    assert f"Created the course secret {folder / '.mlgrade' / 'secret'}" in first.stdout
    outline = " ".join(first.stdout.split())
    assert "Autograder 10 centred 3.3 spread 6.7" in outline and "Why square? 4 Total 14" in outline

    assert "percent_per_day = 0.1 means 0.1%, and not 10%" in first.stderr
    assert "made with another secret" in first.stderr
    (kept,) = (tmp_path / "a").glob("autograder-*.zip")
    old = zipfile.ZipFile(io.BytesIO(kept.read_bytes())).read("assignment/.mlgrade/secret")
    assert old.decode().strip() == SECRET
    kept.unlink()

    second = run("build", folder, "--out", "b", cwd=tmp_path)
    assert "Created" not in second.stdout and "another secret" not in second.stderr
    assert folder_files(tmp_path / "a") == folder_files(tmp_path / "b")


@pytest.mark.slow
@pytest.mark.windows
def test_nothing_is_built_past_a_failed_audit(tmp_path):
    right = FILES["mistakes.py"].replace("ddof=1", "ddof=0")
    folder = write_folder(tmp_path / "stats", FILES | {"mistakes.py": right})
    done = run("build", folder, "--out", "out", cwd=tmp_path)
    assert done.returncode == 1 and "bessel" in done.stdout
    assert not (tmp_path / "out").exists()


def test_the_solution_folder_earns_full_marks_and_answers_everything(tmp_path, sandbox):
    build(key := small_key(tmp_path), tmp_path / "out")
    report = grade(key, read_files(tmp_path / "out/solution"), sandbox)
    assert (report.score, report.review) == (10, ())
    assert report.written[0].text == key.assignment.written[0].answer
    assert "cancelling signs" in (tmp_path / "out/solution/rubric.html").read_text("utf-8")


def test_a_rebuild_replaces_only_its_own_files(tmp_path):
    theirs = ("gradebook.db", "nbgrader_config.py", "submitted/ann/stats/stats.ipynb")
    theirs += ("source/other/other.ipynb", "source/stats/extra.txt", "../solution/mine.txt")
    course = write_folder(tmp_path / "out/nbgrader", dict.fromkeys(theirs, "theirs"))
    build(small_key(tmp_path / "1", {"data/old.csv": "1"}), tmp_path / "out")
    assert (course / "source/stats/data/old.csv").exists()
    notes = build(small_key(tmp_path / "2"), tmp_path / "out")
    assert not (course / "source/stats/data/old.csv").exists()
    assert {(course / path).read_text() for path in theirs} == {"theirs"}
    assert "load_subconfig" in notes[0] and (course / "mlgrade_config.py").exists()


def test_building_into_the_assignment_leaves_its_solution_alone(tmp_path):
    key = small_key(tmp_path)
    folder = key.assignment.folder
    build(key, folder)
    first = folder_files(folder)
    build(key, folder)
    assert folder_files(folder / "solution") == {"stats.py": SOLUTION.encode()}
    assert folder_files(folder) == first
    with pytest.raises(StaffError, match="inside the assignment's data/"):
        build(key, folder / "data/out")


def test_a_question_may_have_the_name_of_one_of_the_notebooks_helpers(tmp_path):
    renamed = {name: text.replace("centred", "check") for name, text in FILES.items()}
    kit = write_folder(tmp_path / "kit", kit_files(small_key(tmp_path, renamed)))
    cells = fill_notebook(kit / "stats.ipynb", SOLUTION.replace("centred", "check"))["cells"]
    code = [c["source"] for c in cells if c["cell_type"] == "code"]
    script = "\n".join(text for text in [*code, code[0], code[-1]] if "experiment(" not in text)
    done = as_student("-c", script, cwd=kit)
    assert done.returncode == 0 and done.stdout.count("Passed.") == 2, done.stdout + done.stderr


@pytest.mark.parametrize("source", ["np.random", "np.random.default_rng()", "random"])
def test_a_mistake_that_draws_without_a_seed_leaves_the_kit_reproducible(tmp_path, source):
    mistakes = f"""
        import random
        import numpy as np
        from checks import spread

        @spread.mistake("It is random.")
        def noisy(x):
            return {source}.random()
        """
    key = small_key(tmp_path, {"mistakes.py": mistakes})
    first = kit_files(key)
    random.random(), np.random.random()
    assert kit_files(key) == first


def test_a_stub_cannot_import_a_helper_that_students_lack(tmp_path):
    solution = SOLUTION.replace("import numpy as np", "import numpy as np\nfrom tuned import DDOF")
    solution = re.sub(r"def spread\([^)]*", "def spread(x, ddof=DDOF", solution)
    key = small_key(tmp_path, {"solution/stats.py": solution, "solution/tuned.py": "DDOF = 0"})
    with pytest.raises(StaffError, match=r"students do not get tuned\.py"):
        kit_files(key)
