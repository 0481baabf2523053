"""The scripts behind the manual's figures on diagnosis still run, and their slips still fail."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
pytestmark = pytest.mark.slow


def printed(script, *arguments):
    command = [sys.executable, BENCHMARKS / script, *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def test_right_solutions_earn_full_marks_and_slips_do_not():
    totals = re.findall(r"^ *\d+  (\w+, .*)$", printed("diagnosis.py", "losses"), re.MULTILINE)
    assert {"right, full marks", "wrong, diagnosed"} <= set(totals)
    assert not {"right, LOST POINTS", "wrong, FULL MARKS"} & set(totals)


def test_slips_that_no_assignment_lists_lose_points_and_get_lines():
    table = printed("lines.py", "--quiet", BENCHMARKS / "tuning" / "pca")
    assert re.search(r"^passed every check +0 ", table, re.MULTILINE)
    assert re.search(r"^the very line +[1-9]", table, re.MULTILINE)
