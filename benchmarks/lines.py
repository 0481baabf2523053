"""Grades the model-written slips in unlisted/, and counts how often the faulty line is found.

    python benchmarks/lines.py [--secret TEXT] [--kit] [--quiet] [FOLDER ...]

Each folder is an assignment that lists no mistakes. Its slips.py has SLIPS, a list of dicts with
`question`, `source`, `conceptual` and `what`. A faulty line of a source ends in `# FAULT`; those
marks are taken off before it is graded.
"""

import argparse
import os
import re
import runpy
import sys
import tempfile
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from mlgrade.build.kit import kit_files
from mlgrade.files import write_atomic
from mlgrade.grading.grade import add_lines, grade
from mlgrade.grading.runner import Opened
from mlgrade.kit.contents import open_kit
from mlgrade.model.report import Diagnosis
from mlgrade.runners.open_assignment import open_folder
from mlgrade.sandbox.processes import Sandbox
from mlgrade.submission import gather

UNLISTED = Path(__file__).with_name("unlisted")
MARK = re.compile(r"[ \t]*# FAULT\b.*$", re.MULTILINE)
VERY, REPAIR, NAMED = (
    "the very line",
    "another line, at which an edit passes",
    "one of the lines named",
)
MISLED, NONE, PASSED = "misled: any other line", "no line", "passed every check"


def outcome(found: Diagnosis | None, faulty: set[int]) -> str:
    if not found or not found.line:
        return NONE
    if found.line in faulty:
        return VERY
    if found.repair.startswith("repair_"):
        return REPAIR
    in_doubt = found.advice.partition("They match")[0]
    return NAMED if faulty & set(map(int, re.findall(r"line (\d+)", in_doubt))) else MISLED


def cpu_seconds(pid: int) -> float:
    """Of a process and all that descend from it, living or reaped. Linux only."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2].split()
    except OSError:
        return 0.0
    own = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return own + sum(map(cpu_seconds, children(pid)))


def children(pid: int) -> Iterator[int]:
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(path.read_bytes().rpartition(b") ")[2].split()[1]) == pid:
                yield int(path.parent.name)
        except OSError:
            continue


def measure(opened: Opened, slip: dict[str, Any], sandbox: Sandbox) -> tuple[str, float, str]:
    """The outcome for one slip, the CPU time of its search in every process, and what was said."""
    source = textwrap.dedent(slip["source"])
    faulty = {n for n, line in enumerate(source.split("\n"), 1) if MARK.search(line)}
    files = gather({opened.assignment.config.files[0]: MARK.sub("", source).encode()})
    report = grade(opened, files, sandbox, only=[slip["question"]])
    if report.questions[0].status == "passed":
        return PASSED, 0.0, ""
    before = cpu_seconds(os.getpid())
    found = add_lines(opened, files, sandbox, report).questions[0].diagnosis
    sandbox.start()  # which waits until the last worker has been reaped, and so is counted
    seconds = cpu_seconds(os.getpid()) - before
    said = f"[{found.id}] {found.advice} {found.code}" if found else ""
    return outcome(found, faulty), seconds, f"faulty {sorted(faulty)}: {said}"


def kit_of(opened: Opened, folder: Path) -> Opened:
    for path, data in kit_files(opened).items():
        write_atomic(folder / path, data)
    return open_kit(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--secret", default="benchmark", help="seeds the hidden inputs")
    parser.add_argument("--kit", action="store_true", help="as check.py does: public cases alone")
    parser.add_argument("--quiet", action="store_true", help="print only the totals")
    options = parser.parse_args()
    sys.dont_write_bytecode = True
    rows: list[tuple[bool, str, float]] = []
    for folder in options.folders or sorted(p.parent for p in UNLISTED.glob("*/slips.py")):
        with Sandbox() as sandbox, tempfile.TemporaryDirectory() as scratch:
            opened = open_folder(folder, options.secret, variants=False)
            opened = kit_of(opened, Path(scratch)) if options.kit else opened
            for number, slip in enumerate(runpy.run_path(str(folder / "slips.py"))["SLIPS"]):
                verdict, seconds, said = measure(opened, slip, sandbox)
                rows.append((bool(slip["conceptual"]), verdict, seconds))
                if verdict != VERY and not options.quiet:
                    print(f"{folder.name} {number} {slip['question']}: {verdict}")
                    print(f"    {slip['what']}\n    {said}", flush=True)
    print(f"\n{'':40}{'all':>6}{'conceptual':>12}{'other':>7}")
    counts = Counter((conceptual, verdict) for conceptual, verdict, _ in rows)
    for verdict in (VERY, REPAIR, NAMED, MISLED, NONE, PASSED):
        deep, shallow = counts[True, verdict], counts[False, verdict]
        print(f"{verdict:40}{deep + shallow:6}{deep:12}{shallow:7}")
    times = sorted(seconds for _, verdict, seconds in rows if verdict != PASSED)
    mean, median = sum(times) / len(times), times[len(times) // 2]
    print(f"CPU of one search: mean {mean:.2f} s, median {median:.2f} s, most {times[-1]:.2f} s")


if __name__ == "__main__":
    main()
