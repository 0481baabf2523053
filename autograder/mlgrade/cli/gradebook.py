"""`mlgrade gradebook`."""

from pathlib import Path
from typing import Annotated

import typer


def gradebook(
    course: Annotated[Path, typer.Argument(help="course.toml: the assignments and the rules.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the gradebook and pages go.")],
) -> None:
    """Add up a term: weights, late days, dropped and excused work."""
    from mlgrade.classroom.term.book import OUTPUTS, read_term, write_term
    from mlgrade.grading.feedback import printable

    term = read_term(course)
    about_upload = write_term(term, out)
    print(f"Students: {len(term.accounts)}. Assignments: {len(term.course.assignment)}.")
    for note in (*term.notes, *about_upload):
        print(printable(note))
    print()
    for label, name in OUTPUTS.items():
        print(f"{label + ':':12}{out / name}")
