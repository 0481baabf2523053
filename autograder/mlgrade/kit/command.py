"""`python check.py`."""

import argparse
import gc
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from mlgrade.errors import StaffError
from mlgrade.text import print_any_character

if TYPE_CHECKING:
    from mlgrade.model.report import Report
    from mlgrade.sandbox.processes import Sandbox


def run(command: Callable[[], int]) -> int:
    """A command's exit status, with one line and no traceback for a wrong name or path."""
    print_any_character()
    try:
        return command()
    except StaffError as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def start_sandbox() -> "Sandbox":
    from mlgrade.sandbox.processes import Sandbox

    # It is the student's own code, so limits are all that it needs.
    os.environ.setdefault("MLGRADE_CONFINE", "rlimits")
    return Sandbox()


def main(kit: Path) -> int:
    gc.disable()  # until the imports, which make no garbage, are done
    parser = argparse.ArgumentParser("python check.py", description="Run the public checks.")
    parser.add_argument("question", nargs="*", help="a function's name; all of them by default")
    parser.add_argument(
        "--debug",
        action="store_true",
        help="show prints and tracebacks, stop at breakpoint(), and set no time limit",
    )
    parser.add_argument("--file", type=Path, metavar="PATH", help="check this file, folder or zip")
    options = parser.parse_args()
    path = options.file or kit
    if options.debug:
        return run(lambda: _check(kit, path, options.question, None))
    for library in ("OPENBLAS", "OMP", "MKL"):  # starting threads takes longer than the checks
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")

    def sandboxed() -> int:
        with start_sandbox() as sandbox:  # before numpy is imported, so that the two overlap
            return _check(kit, path, options.question, sandbox)

    return run(sandboxed)


def _debug_tests(kit: Path, path: Path, names: list[str]) -> int:
    """pytest has prints, tracebacks and `breakpoint()` already."""
    import subprocess

    if path != kit:
        raise StaffError("--debug runs the files in this folder, and takes no --file.")
    chosen = " or ".join(name.rpartition(".")[2] for name in names)
    command = [sys.executable, "-m", "pytest", "-x", "-s", "-k", chosen]
    return int(subprocess.run(command, cwd=kit, check=False).returncode != 0)


def _check(kit: Path, path: Path, names: list[str], sandbox: "Sandbox | None") -> int:

    from mlgrade.grading.grade import grade
    from mlgrade.grading.hints import with_hints
    from mlgrade.kit import contents, feedback
    from mlgrade.submission import read_files

    opened = contents.open_kit(kit)
    gc.freeze()
    gc.enable()
    if not opened.outline.questions:
        print(feedback.NO_CHECKS)
        return 0
    only = [contents.pick("question", name, list(opened.outline.points)) for name in names] or None
    if opened.assignment.notebook and not sandbox:
        raise StaffError(
            "--debug is for Python files. Run the notebook's cells in Jupyter instead."
        )
    if contents.has_suite(kit) and not sandbox:
        return _debug_tests(kit, path, only or [])
    if only:
        opened = contents.with_written(opened, ())
    report: Report
    hints = opened.assignment.config.hints
    if sandbox:
        files = read_files(path, opened.assignment.config.limits.artifact_bytes)
        report = grade(opened, files, sandbox, only=only, lines=hints != "none")
    else:
        from bdb import BdbQuit

        from mlgrade.kit.live import debug

        submission = contents.find_work(opened, path)
        try:
            report = debug(opened, submission, only)
        except BdbQuit:
            return 1
    unwritten = {
        q.name for q in report.questions if q.diagnosis and q.diagnosis.id == "not_implemented"
    }

    def advice(name: str) -> str:
        wanted = sandbox and not opened.assignment.notebook and name not in unwritten
        elsewhere = f' --file "{path}"' * (path != kit)
        # A suite's --debug takes no --file.
        if not wanted or (only and elsewhere and contents.has_suite(kit)):
            return ""
        return f"Try it: python check.py {name}{' --debug' * bool(only)}{elsewhere}"

    colour = sys.stdout.isatty() and "NO_COLOR" not in os.environ and os.name != "nt"
    print(feedback.render(with_hints(report, hints), colour=colour, advice=advice), end="")
    return 0 if feedback.passed(report) else 1
