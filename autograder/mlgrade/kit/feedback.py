"""What a student reads after running the public checks."""

from collections.abc import Callable

from msgspec.structs import replace

from mlgrade.model.report import Report
from mlgrade.report import terminal

PUBLIC_ONLY = "These are only the public checks. Your mark also depends on hidden ones."
NO_CHECKS = "This assignment has no public checks: its tests run when you hand it in."


def passed(report: Report) -> bool:
    return all(question.status == "passed" for question in report.questions)


def render(
    report: Report, *, colour: bool = False, advice: Callable[[str], str] | None = None
) -> str:
    """The report. A question without public checks is named, and not shown as passed."""
    unchecked = [question.name for question in report.questions if not question.checks]
    notes = [f"There is no public check of {', '.join(unchecked)}."] * bool(unchecked)
    shown = replace(
        report,
        title=f"{report.title}: public checks",
        questions=tuple(question for question in report.questions if question.checks),
        notes=(*report.notes, *notes),
    )
    return f"{terminal.render(shown, colour=colour, advice=advice)}{PUBLIC_ONLY}\n"


def about_one(report: Report) -> str:
    """A one-question report without its title and total."""
    lines = terminal.render(replace(report, notes=(), flags=(), written=())).splitlines()
    return "\n".join(lines[2:-2])
