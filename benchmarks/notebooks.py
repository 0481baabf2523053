"""Grades the same notebooks with mlgrade and with nbgrader or otter, and compares every score.

    python benchmarks/notebooks.py [--otter PYTHON]

Each submission is filled in from the old tool's own release. It exits with 1 if a score differs
other than as tests/support/notebooks.py says that it should.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import notebooks, old_tools
from support.assignments import run


def compare(label, source, found, cases):
    """Print each difference, and return how many were not meant."""
    folder = source.parent.parent / f"imported {label}"
    assert run("new", folder, "--from", source).returncode == 0
    scores = meant = unmeant = 0
    for name, (path, theirs) in found.items():
        report = json.loads(run("grade", folder, path, "--json").stdout)
        for question in report["questions"]:
            ours, old = question["score"], theirs[question["name"]]
            listed = cases[name][2].get(question["name"])
            scores += 1
            if ours != old or listed is not None:
                is_meant = ours != old == listed
                meant, unmeant = meant + is_meant, unmeant + (not is_meant)
                verdict = "on purpose" if is_meant else "NOT AS LISTED"
                print(f"  {name}, {question['name']}: {old:g} there, {ours:g} here; {verdict}")
    print(f"{label}: {len(found)} submissions, {scores} scores, {meant} differ on purpose.")
    return unmeant


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--otter", metavar="PYTHON", help="a Python that has otter-grader")
    python = parser.parse_args().otter
    with tempfile.TemporaryDirectory() as temporary:
        root, cases = Path(temporary), notebooks.NBGRADER_CLASS
        wrong = compare("nbgrader", *old_tools.under_nbgrader(root / "course", cases), cases)
        for ok_format in (True, False) if python else ():
            label, cases = f"otter, ok_format {ok_format}", notebooks.OTTER_CLASS
            folder, python = root / f"otter{ok_format}", Path(python).absolute()
            wrong += compare(label, *old_tools.under_otter(folder, cases, ok_format, python), cases)
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
