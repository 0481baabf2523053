"""The commands and examples in the manual work as written."""

import csv
import json
import re
import shlex
import shutil
import subprocess
import sys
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


def assert_shown(page, printed):
    """Each line of a page's text blocks was printed, but for the dots that mark a gap."""
    shown = {line.rstrip() for line in "".join(blocks(page, "text")).splitlines()}
    assert {line for line in shown if line.strip() not in ("", "...")} <= {
        line.rstrip() for line in printed.splitlines()
    }


def follow(page, folder):
    """Run each command of a page's shell blocks, which must print what the page shows."""
    printed = []
    for line in "".join(blocks(page, "sh")).splitlines():
        if words := shlex.split(line, comments=True):
            assert words[0] == "mlgrade"
            done = run(*words[1:], cwd=folder)
            assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
            printed.append(done.stdout)
    assert_shown(page, "".join(printed))
    return printed


@pytest.mark.slow
@pytest.mark.whole
def test_an_instructor_and_then_a_ta_can_follow_their_pages(tmp_path):
    follow("instructors.md", tmp_path)
    assert json.loads(follow("gradescope.md", tmp_path)[1])["score"] == 100

    (desk := tmp_path / "ta").mkdir()
    shutil.copy(tmp_path / "built/autograder.zip", desk)
    right = shutil.copy(tmp_path / "built/solution/losses.py", desk / "corrected.py").read_bytes()
    with zipfile.ZipFile(desk / "submissions.zip", "w") as download:
        download.writestr("exampleada_4021_77_losses.py", right + b"\ndef sigmoid(z): return z\n")
        download.writestr("samplebo_4022_78_losses.py", right)
    (desk / "gradebook.csv").write_text(
        "Student,ID,SIS Login ID,Section,losses (9)\n    Points Possible,,,,100\n"
        '"Example, Ada",4021,ada,A,\n"Sample, Bo",4022,bo,A,\n"Absent, Ivy",4023,ivy,A,\n'
    )
    (desk / "course.toml").write_text(blocks("tas.md", "toml")[0])
    follow("tas.md", desk)
    with open(desk / "grades/hw1/upload.csv", encoding="utf-8-sig", newline="") as upload:
        assert [float(row["losses (9)"]) for row in csv.DictReader(upload)][1:] == [90, 100]


@pytest.mark.slow
def test_an_author_and_then_a_student_can_follow_their_pages(tmp_path):
    follow("authoring.md", tmp_path)
    shutil.unpack_archive(tmp_path / "built/student.zip", kit := tmp_path / "kit")
    stub = (kit / "preparing.py").read_text(encoding="utf-8")
    work = stub.replace(
        '    raise NotImplementedError("standardize")\n', blocks("students.md", "python")[0]
    )
    (kit / "preparing.py").write_text(work, encoding="utf-8")
    command = [sys.executable, "check.py", "standardize"]
    done = subprocess.run(command, cwd=kit, capture_output=True, encoding="utf-8")
    assert_shown("students.md", done.stdout)


@pytest.mark.slow
def test_the_audit_finds_what_its_page_says(tmp_path):
    run("new", "hw1", cwd=tmp_path)
    checks = tmp_path / "hw1/checks.py"
    spoilt = checks.read_text(encoding="utf-8").replace(".round(2), rng", ".round(2) + 9, rng")
    checks.write_text(spoilt, encoding="utf-8")
    assert_shown("audit.md", run("audit", "hw1", cwd=tmp_path).stdout)


def test_the_example_of_the_settings_fits_a_copy(tmp_path):
    run("new", "my-losses", "--from", "losses", cwd=tmp_path)
    settings = tmp_path / "my-losses/assignment.toml"
    settings.write_text(blocks("settings.md", "toml")[0], encoding="utf-8")
    assert "84 points" in run("list", "my-losses", cwd=tmp_path).stdout


def test_the_readme_shows_a_real_diagnosis(tmp_path):
    right = (ROOT / "examples/losses.py").read_text(encoding="utf-8")
    wrong = right.replace("2 * X.T @ (X @ w - y)", "2 * X.T @ (X @ w - y) / len(y)")
    (tmp_path / "losses.py").write_text(wrong, encoding="utf-8")
    assert_shown("../README.md", run("grade", "losses", "losses.py", cwd=tmp_path).stdout)


def test_the_readme_lists_every_page():
    listed = (ROOT / "README.md").read_text(encoding="utf-8").partition("## Manual")[2]
    assert [p.name for p in PAGES[1:] if f"({p.relative_to(ROOT).as_posix()})" not in listed] == []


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
