"""`mlgrade build`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mlgrade.cli.common import AssignmentName, warn

if TYPE_CHECKING:
    from mlgrade.grading.runner import Opened

_OUTPUTS = {
    "autograder.zip": "for Gradescope and for TAs; staff only",
    "student.zip": "the kit, for students",
    "nbgrader": "an nbgrader course; staff only",
    "solution": "the solution and the rubric; staff only",
}


def build(
    assignment: AssignmentName,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")],
) -> None:
    """Audit an assignment, then write autograder.zip, student.zip, nbgrader/ and solution/."""
    from mlgrade.audit import audit
    from mlgrade.audit.table import show
    from mlgrade.build import build
    from mlgrade.build.handout import read_handout
    from mlgrade.build.outputs import check_destination
    from mlgrade.runners.open_assignment import open_assignment

    with open_assignment(assignment, variants=True) as found:
        check_destination(found.assignment, out)
        read_handout(found)  # a slip there need not wait for the audit
        opened = _with_secret(found)
        result = audit(opened)
        if not result.passed:
            show(result)
            print("The audit failed, so nothing was built.")
            raise typer.Exit(1)
        doubts = len(result.findings)
        listed = f" `mlgrade audit` shows {doubts} warning{'s' * (doubts != 1)} to judge."
        print(f"The audit passed.{listed * bool(doubts)}")
        _warn_of_other_secret(opened, out / "autograder.zip")
        notes = build(opened, out)
        print(f"\nBuilt {opened.assignment.name} with the secret {opened.fingerprint}:")
        for name, purpose in _OUTPUTS.items():
            if (out / name).exists():
                print(f"  {out / name}: {purpose}")
        for note in (*opened.outline.notes, *notes):
            print(f"Note: {note}")
        for finding in result.findings:
            if finding.rule in ("data_ships", "hidden_shown", "stub_is_empty"):
                print(f"Warning: {finding.message} {finding.detail}")
        _show_outline(opened)
        for name in ("percent_per_day", "max_percent"):
            if 0 < (share := getattr(opened.assignment.config.late, name, 0)) < 1:
                warn(f"{name} = {share:g} means {share:g}%, and not {100 * share:g}%.")


def _with_secret(opened: "Opened") -> "Opened":
    from mlgrade.assignment.secret import create_secret, read_secret
    from mlgrade.runners.open_assignment import secret_homes, survey_of, with_runner

    if opened.secret:
        return opened
    path = create_secret(secret_homes(opened.assignment.folder)[0])
    print(
        f"Created the course secret {path}. Keep it, and keep it from students: "
        "with another, the hidden inputs change, and so may scores."
    )
    return with_runner(opened.assignment, read_secret(path), survey=survey_of(opened))


def _warn_of_other_secret(opened: "Opened", autograder: Path) -> None:
    import zipfile

    from mlgrade.assignment.secret import SECRET_FILE, fingerprint
    from mlgrade.files import write_atomic
    from mlgrade.runners.open_assignment import PACKED

    try:
        with zipfile.ZipFile(autograder) as archive:
            old = archive.read(f"{PACKED}/{SECRET_FILE.as_posix()}").decode().strip()
    except (OSError, KeyError, ValueError, zipfile.BadZipFile):
        return
    if old != opened.secret:
        # It may be the last copy of the secret that students have been graded with.
        kept = autograder.with_name(f"autograder-{fingerprint(old)}.zip")
        write_atomic(kept, autograder.read_bytes())
        warn(
            f"{autograder} was made with another secret, so hidden inputs change. It is kept as "
            f"{kept.name}; to go back, use its {PACKED}/{SECRET_FILE.as_posix()} and build again."
        )


def _show_outline(opened: "Opened") -> None:
    from mlgrade.model.report import total

    questions, written = opened.outline.points, opened.assignment.written
    automatic = total(questions.values())
    rows = [("Autograder", automatic), *((f"  {name}", p) for name, p in questions.items())]
    if written:
        manual = total(question.points for question in written)
        rows.append(("Manual questions (turn on manual grading)", manual))
        rows += [(f"  {question.title}", question.points) for question in written]
        rows.append(("Total", total([automatic, manual])))
    print("\nThe outline to enter in Gradescope:")
    width = max(len(label) for label, _ in rows)
    for label, points in rows:
        print(f"  {label:<{width}}  {points:>6g}")
