import io
import os
import zipfile

import pytest
from msgspec.structs import replace

from mlgrade.errors import StaffError
from mlgrade.submission import Wanted, find, gather, read_files
from mlgrade.submission.seal import sealed
from support.handin import STUBS, WANTED, F, G, hand_in, kinds, notebook


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def test_a_clean_submission_has_no_notes():
    submission = hand_in("# mlgrade kit: 0a1b\n" + F + G)
    assert (submission.notes, submission.flags, submission.problem) == ([], [], None)
    assert submission.kit == "0a1b"


@pytest.mark.parametrize(
    "name",
    [
        *("losses (1).py", "Losses.PY", "losses.py.txt", "hw1.py", "a/b/losses.py", "losses"),
        *("losses_v1.2", "A. Student losses"),
    ],
)
@pytest.mark.parametrize("text", [F + G, notebook(F, G)], ids=["script", "notebook"])
def test_renamed_work_is_found_and_named(name, text):
    submission = hand_in({name: text})
    assert submission.notes == [f"Graded '{name}' as losses.py."]
    assert submission.flags == []


@pytest.mark.parametrize("work", ["losses.py", "losses.ipynb", "mine.py"])
def test_the_work_is_found_in_the_whole_kit(work):
    kit = {
        "losses.py": STUBS,
        "losses.ipynb": notebook(STUBS, "check('f')"),
        "experiments.py": "import losses\nf = losses.f\ndef plot(): pass",
        "test_losses.py": "from losses import *",
        "_checker/losses.py": F + G,
        ".ipynb_checkpoints/losses-checkpoint.ipynb": notebook(F, G),
        work: notebook(F) if work.endswith("nb") else F,
    }
    files = {f"kit/{name}": text for name, text in kit.items()} | {"__MACOSX/kit/._losses.py": "\0"}
    submission = hand_in({"kit.zip": zipped(files)})
    assert submission.found == {"losses.py": f"kit/{work}"}
    assert submission.flags == []


@pytest.mark.parametrize(
    ("first", "second", "text"),
    [
        ("losses.py", "final.py", F),
        ("losses.py", "losses (1).py", F + G.replace("2", "3")),
        ("losses (2).py", "losses (1).py", F + G.replace("2", "3")),
        ("losses.py", "old/losses.py", F + G.replace("2", "3")),
    ],
)
def test_of_two_real_candidates_one_is_chosen_by_rule_and_the_other_is_its_rival(
    first, second, text
):
    submission = hand_in({second: text, first: F + G})
    assert submission.found == {"losses.py": first}
    assert submission.choices["losses.py"].rivals == (second,)


def test_a_notebook_comes_before_jupyters_copy_of_it():
    copy = notebook(F, G.replace("2", "3"))
    submission = hand_in({"losses-Copy1.ipynb": copy, "losses.ipynb": notebook(F, G)})
    assert submission.found == {"losses.py": "losses.ipynb"}


def test_a_copy_of_the_same_work_is_no_rival():
    submission = hand_in({"losses.py": F + G, "losses.ipynb": notebook(F, G)})
    assert submission.choices["losses.py"].rivals == ()


def test_an_untouched_stub_is_graded_and_flagged():
    submission = hand_in(STUBS)
    assert submission.problem is None
    assert [(flag.kind, flag.holds) for flag in submission.flags] == [("no_work", False)]


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({}, "no files"),
        ({"losses.py": b""}, "'losses.py' (empty)"),
        ({"losses.py": b"%PDF-1.4"}, "a PDF"),
        ({"hw.pdf": b"%PDF-1.4"}, "'hw.pdf' (a PDF)"),
        ({"svm.py": "def margin(): pass"}, "none of the graded functions"),
        ({"losses.ipynb": '{"cells": [{"cell_'}, "losses.ipynb"),
        ({"hw.zip": zipped({"losses.py": F})[:-30]}, "damaged"),
        ({"hw.zip": zipped({"../losses.py": F})}, "points outside"),
        ({"hw.zip": zipped({"C:\\losses.py": F})}, "points outside"),
        ({"hw.zip": zipped({"losses.py": F}, zipfile.ZIP_BZIP2)}, "standard way"),
        ({"hw.zip": zipped({"losses.py": b" " * 11 * 2**20})}, "larger than 10 MB"),
        ({"losses.py": F + "\n" * 50_000}, "50,000 lines"),
        ({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"d.zip": b""})})})}, "nested"),
    ],
)
def test_nothing_gradable_says_what_was_found_and_expected(files, found):
    submission = hand_in(files)
    assert found in submission.problem
    assert "Expected losses.py" in submission.problem
    assert "nothing_gradable" in kinds(submission)


def test_too_many_code_files_are_refused():
    assert "1,000 Python files" in hand_in({f"{n}.py": "" for n in range(1001)}).problem


def test_data_and_environments_beside_the_work_cost_nothing():
    files = {f"images/{n}.png": "x" for n in range(1500)}
    files |= {f"env/lib/{n}.py": "" for n in range(1500)} | {"env/pyvenv.cfg": ""}
    files |= {"big.csv": b"0" * 6 * 2**20, "z/losses.py": F}
    submission = hand_in({"hw.ZIP": zipped({"inner.zip": zipped(files)})})
    assert submission.found == {"losses.py": "inner.zip/z/losses.py"}
    assert submission.flags == []


@pytest.mark.parametrize("home", ["venv/", "hw/", ""])
def test_work_saved_in_an_environments_folder_is_found(tmp_path, home):
    names = ("pyvenv.cfg", "losses.py", "mine/helper.py", "Lib/losses.py", "bin/tool.py")
    files = {home + name: F.encode() for name in names}
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    for read in (read_files(tmp_path), gather({"hw.zip": zipped(files)})):
        assert set(read.contents) == {home + name for name in names[:3]}


def test_a_single_file_is_read_without_its_siblings(tmp_path):
    for name in ("ada.py", "losses.py"):
        (tmp_path / name).write_text(F, encoding="utf-8")
    assert list(read_files(tmp_path / "ada.py").contents) == ["ada.py"]


def test_a_folder_and_its_zip_read_alike(tmp_path):
    files = {"a/losses.py": F.encode(), "answers.md": b"text"}
    (tmp_path / "hw" / "a").mkdir(parents=True)
    for name, data in files.items():
        (tmp_path / "hw" / name).write_bytes(data)
    (tmp_path / "upload").write_bytes(zipped(files))
    assert read_files(tmp_path / "hw") == read_files(tmp_path / "upload") == gather(files)


@pytest.mark.skipif(os.name == "nt", reason="needs links and FIFOs")
def test_links_out_of_the_folder_and_fifos_are_refused(tmp_path):
    (tmp_path / "other.py").write_text(F, encoding="utf-8")
    folder = tmp_path / "hw"
    folder.mkdir()
    (folder / "losses.py").symlink_to(tmp_path / "other.py")
    (folder / "loop").symlink_to(folder)
    (folder / "knot").symlink_to(folder / "knot")
    os.mkfifo(folder / "pipe.py")
    problem = find(read_files(folder), WANTED).problem
    assert "'losses.py' was not read: it is a link that points outside" in problem
    assert "'pipe.py' was not read" in problem


def test_a_missing_path_is_a_staff_error(tmp_path):
    with pytest.raises(StaffError, match="nowhere"):
        read_files(tmp_path / "nowhere")


def test_one_missing_file_of_several_costs_only_itself():
    submission = hand_in({"a.py": F}, Wanted(("a.py", "b.py"), {}))
    assert (submission.problem, kinds(submission)) == (None, ["missing_file"])
    assert submission.obstacle("b", "g").id == "missing"


WRITTEN = Wanted(("losses.py",), {"losses": ("f",)}, written=("why_convex", "outliers"))
SHEET = (
    "# Answers\n\n{}\n<!-- Why? -->\nIt is $\\nabla^2$.\n\n### Answer: outliers\nYOUR ANSWER HERE"
)
ANSWER = {"why_convex": "It is $\\nabla^2$."}


@pytest.mark.parametrize(
    "heading",
    [
        "### Answer: why_convex",
        "# ANSWER why convex",
        "**Answer: `Why_Convex`**",
        "Answer: why\\_convex",
    ],
)
@pytest.mark.parametrize("name", ["answers.md", "Answers (1).MD", "hw1.txt"])
def test_an_answer_follows_its_heading(heading, name):
    submission = hand_in({"losses.py": F, name: SHEET.format(heading).encode("utf-16")}, WRITTEN)
    assert (submission.answers, submission.notes) == (ANSWER, [])


def test_an_answer_in_a_notebook_runs_to_the_next_handout_cell():
    texts = ["### Answer: outliers\nOne.", "Two.", "<!-- handout -->\nNext.", "Answer: why_convex"]
    cells = [("markdown", text) for text in texts]
    assert hand_in({"hw.ipynb": notebook(F, *cells)}, WRITTEN).answers == {
        "outliers": "One.\n\nTwo."
    }


def test_an_answer_survives_colabs_export():
    source = f'{F}\n"""{SHEET.format("### Answer: why_convex")}\n"""\n\nprint(1)\n'
    assert hand_in({"losses.py": source}, WRITTEN).answers == ANSWER


@pytest.mark.parametrize("code_cell", ["# In[3]:", "# %%"])
def test_an_answer_survives_an_export_as_comments(code_cell):
    comments = "".join(f"# {line}\n" for line in SHEET.format("### Answer: why_convex").split("\n"))
    source = f"{F}\n# %% [markdown]\n{comments}\n{code_cell}\n# a remark\n{G}"
    submission = hand_in({"losses.py": source}, WRITTEN)
    assert (submission.answers, submission.notes) == (ANSWER, [])


@pytest.mark.parametrize(
    "files",
    [
        {"answers.md": "It is convex."},
        {"answers.md": "It is convex.\n### Answer: outliers\nThey pull."},
        {"answers.md": SHEET.format("### Answer: why_concave")},
        {"answers.pdf": "%PDF-1.4"},
        {"hw1.md": "It is convex."},
        {"hw1.md": "My answer is that it is convex."},
        {"onlinetext.html": "<html><body><p>It is convex.</p></body></html>"},
        {"answers.html": "<img src='scan.png'>"},
        {"written.txt": "It is convex."},
        {"written.txt": "0.25"},
        {"README": "It is convex."},
        {"README.md": sealed("# Losses\n") + "It is convex."},
        {"handout.pdf": "%PDF-1.4"},
    ],
)
def test_text_that_cannot_be_placed_is_flagged(files):
    submission = hand_in({"losses.py": F} | files, WRITTEN)
    assert next(iter(files)) in submission.flags[0].message
    assert submission.flags[0].message in submission.notes


def test_the_courses_own_files_and_tables_of_numbers_are_no_answers():
    files = {
        "hw/README.md": sealed("# Losses\n\nWrite f.\n").replace("\n", "\r\n"),
        "hw/handout.html": sealed("<p>Why?</p>"),
        "hw/requirements.txt": "numpy",
        "hw/data/words.txt": "some words\r\n",
        "hw/predictions.txt": "1.5e-3\n" * 50,
        "onlinetext.html": "<!DOCTYPE html><html><body></body></html>",
    }
    wanted = replace(WRITTEN, given={"data/words.txt": b"some words\n"})
    assert hand_in({"hw/losses.py": F} | files, wanted).flags == []


def test_two_different_answers_are_both_kept():
    files = {"losses.py": F, "a.md": "# Answer: outliers\nOne.", "b.md": "# Answer: outliers\nTwo."}
    answer = hand_in(files, WRITTEN).answers["outliers"]
    assert "One." in answer
    assert "Two." in answer
