"""Small assignments, written to disk and graded through real workers."""

import subprocess
import sys
from textwrap import dedent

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


def grade_source(key, sandbox, *parts, **options):
    """Grade the parts joined into one file, in which the last definition wins."""
    source = "\n".join(map(dedent, parts)).encode()
    return grade(key, gather({key.assignment.config.files[0]: source}), sandbox, **options)


def by_name(report):
    return {question.name: question for question in report.questions}


def run(*arguments, **options):
    command = [*MLGRADE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)
