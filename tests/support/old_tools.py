"""Releases and grades the notebooks of `support.notebooks` with nbgrader and otter themselves."""

import json
import os
import subprocess
import sys
from pathlib import Path

from support import notebooks as n

NAME = "hw 1.ipynb"


def _run(python, folder, *arguments):
    path = f"{Path(python).parent}{os.pathsep}{os.environ['PATH']}"  # where the kernel is found
    done = subprocess.run(
        [python, "-m", *map(str, arguments)],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr


def _read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def under_nbgrader(folder, students, seconds=10):
    """The source's path, and for each student the submitted file and nbgrader's scores."""
    from nbgrader.api import Gradebook

    source = n.save(folder / "source" / "hw" / NAME, n.NBGRADER)
    (folder / "autotests.yml").write_text(n.AUTOTESTS, encoding="utf-8")
    config = f"c = get_config()\nc.CourseDirectory.course_id = 'c'\nc.Execute.timeout = {seconds}\n"
    (folder / "nbgrader_config.py").write_text(config, encoding="utf-8")
    _run(sys.executable, folder, "nbgrader", "generate_assignment", "hw")
    release, found = _read(folder / "release" / "hw" / NAME), {}
    for name in students:
        work = n.edited(release, *n.NBGRADER_RIGHT, *n.NBGRADER_CLASS[name][0])
        n.save(folder / "submitted" / name / "hw" / NAME, work)
    _run(sys.executable, folder, "nbgrader", "autograde", "hw")
    with Gradebook(f"sqlite:///{folder / 'gradebook.db'}") as book:
        for name in students:
            grades = book.find_submission_notebook(Path(NAME).stem, "hw", name).grades
            scores = {g.name: g.auto_score or 0 for g in grades if g.name in n.NBGRADER_POINTS}
            found[name] = folder / "submitted" / name / "hw" / NAME, scores
    return source, found


def under_otter(folder, students, ok_format, python):
    """The same for otter, which `python` has installed."""
    master = n.save(folder / "hw.ipynb", n.otter_master(ok_format))
    _run(python, folder, "otter", "assign", master.name, "dist", "--no-pdfs")
    release, found = _read(folder / "dist" / "student" / master.name), {}
    (autograder,) = (folder / "dist" / "autograder").glob("*.zip")
    for name in students:
        work = n.edited(release, *n.OTTER_RIGHT, *n.OTTER_CLASS[name][0])
        path = n.save(folder / name / master.name, work)
        _run(python, path.parent, "otter", "run", "--no-logo", "-a", autograder, path.name)
        tests = _read(path.parent / "results.json")["tests"]
        (path.parent / "results.json").unlink()
        found[name] = path, {t["name"]: t["score"] for t in tests if t["name"] in n.OTTER_POINTS}
    return master, found
