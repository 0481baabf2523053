"""Small assignments, written to disk and graded through real workers."""

import subprocess
import sys
from importlib.util import find_spec
from textwrap import dedent

import pytest

from mlgrade.assignment.config import read_config
from mlgrade.assignment.load import built_in
from mlgrade.grading.grade import grade
from mlgrade.runners.open_assignment import open_folder
from mlgrade.submission import gather

MLGRADE = [sys.executable, "-m", "mlgrade"]
SECRET = "5ec2e7" * 8

PAIR = """
    import numpy as np

    def double(x):
        return 2 * x

    def total(x):
        return float(np.sum(x))
"""
PAIR_CHECKS = """
    import work
    from mlgrade import question

    def vectors(rng):
        return rng.normal(size=rng.integers(3, 9))

    question(work.double, points=10, inputs=vectors)
    question(work.total, points=10, inputs=vectors)
"""


def write_assignment(folder, solution=PAIR, checks=PAIR_CHECKS, toml="", **files):
    (folder / "solution").mkdir(parents=True)
    texts = {
        "assignment.toml": f'title = "Example"\nfiles = ["work.py"]\n{toml}',
        "solution/work.py": solution,
        "checks.py": checks,
        **{f"{name}.py": text for name, text in files.items()},
    }
    for name, text in texts.items():
        (folder / name).write_text(dedent(text), encoding="utf-8")
    return folder


def make_key(folder, *args, **kwargs):
    return open_folder(write_assignment(folder, *args, **kwargs), SECRET)


def course():
    """The built-in assignments' names, as a test's parameters. One that needs torch is slow."""
    with_torch = [pytest.mark.slow, pytest.mark.skipif(not find_spec("torch"), reason="no torch")]
    return [
        pytest.param(name, marks=with_torch if read_config(folder).needs("torch") else ())
        for name, folder in built_in().items()
    ]


def grade_source(key, sandbox, *parts, **options):
    """Grade the parts joined into one file, in which the last definition wins."""
    source = "\n".join(map(dedent, parts)).encode()
    return grade(key, gather({key.assignment.config.files[0]: source}), sandbox, **options)


def by_name(report):
    return {question.name: question for question in report.questions}


def run(*arguments, **options):
    command = [*MLGRADE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)
