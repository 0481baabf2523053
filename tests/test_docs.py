"""The commands and examples in the manual work as written."""

import csv
import re
import shlex
import shutil
import zipfile
from pathlib import Path

import pytest
import typer.main

from mlgrade.cli import app
from support.assignments import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def follow(page, folder):
    """Run each command of a page's shell blocks, and return what they printed."""
    printed = []
    for line in "".join(blocks(page, "sh")).splitlines():
        if words := shlex.split(line, comments=True):
            assert words[0] == "mlgrade"
            done = run(*words[1:], cwd=folder)
            assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
            printed.append(done.stdout)
    return printed


@pytest.mark.slow
def test_an_instructor_and_then_a_ta_can_follow_their_pages(tmp_path):
    listing, _, graded, rehearsed, *_ = follow("instructors.md", tmp_path)
    assert "sigmoid" in listing
    assert "Total: 100 / 100" in graded
    assert '"score": 100' in rehearsed

    (desk := tmp_path / "ta").mkdir()
    shutil.copy(tmp_path / "hw1/autograder.zip", desk)
    right = shutil.copy(tmp_path / "hw1/solution/losses.py", desk / "corrected.py").read_bytes()
    with zipfile.ZipFile(desk / "submissions.zip", "w") as download:
        download.writestr("exampleada_4021_77_losses.py", right + b"\ndef sigmoid(z): return z\n")
    (desk / "gradebook.csv").write_text(
        "Student,ID,SIS Login ID,Section,losses (9)\n    Points Possible,,,,100\n"
        '"Example, Ada",4021,ada,A,\n'
    )
    (desk / "course.toml").write_text(blocks("tas.md", "toml")[0])
    follow("tas.md", desk)
    with open(desk / "hw1/upload.csv", encoding="utf-8-sig", newline="") as upload:
        assert float(list(csv.DictReader(upload))[-1]["losses (9)"]) == 90


def test_the_example_of_the_reference_runs():
    (example,) = blocks("reference.md", "python")
    exec(example, scope := {})
    assert scope["path"].shape == (21, 2)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_option_and_link_that_a_page_names_exists(page):
    text = page.read_text(encoding="utf-8")
    commands = typer.main.get_command(app).commands
    for name, rest in re.findall(
        r"(?m)(?:`|^ *(?=mlgrade \S+ [^a-z ]))mlgrade ([\w-]+)([^`\n]*)", text
    ):
        known = {o for p in commands[name].params for o in (*p.opts, *p.secondary_opts)}
        assert set(re.findall(r"--[\w-]+", rest)) <= known
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text(encoding="utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


@pytest.mark.slow
def test_the_example_of_a_suite_builds(tmp_path):
    assert "Total: 10 / 10" in follow("suites.md", tmp_path)[1]
