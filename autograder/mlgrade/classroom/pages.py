"""The feedback pages and the staff report. Only those whose content has changed are rendered."""

import html
from collections.abc import Sequence
from functools import partial
from urllib.parse import quote

from msgspec.structs import replace

from mlgrade.assignment.model import Assignment
from mlgrade.classroom.download import Download
from mlgrade.classroom.folder import Folder
from mlgrade.classroom.gradebook import Grade, Gradebook
from mlgrade.classroom.roster import Enrolment
from mlgrade.classroom.run import Results
from mlgrade.classroom.stamps import digest
from mlgrade.errors import StaffError
from mlgrade.grading.grade import NO_SECRET


def write_pages(
    folder: Folder,
    engine: str,
    assignment: Assignment,
    download: Download,
    enrolment: Enrolment,
    results: Results,
    book: Gradebook,
    notes: Sequence[str],
) -> None:
    stamps = {}
    for grade in book.grades:
        if grade.student in results.digests:
            # The template never sees what is meant for staff.
            own = replace(grade, review=(), reason="")
            stamps[grade.student] = stamp = digest(engine, own, results.digests[grade.student])
            render = partial(_feedback, folder, assignment, own)
            folder.write_page(folder.page(grade.student), stamp, render)

    def overview() -> str:
        from mlgrade.classroom.overview import survey
        from mlgrade.report.html import render

        return render(
            "class.html",
            title=assignment.config.title,
            book=book,
            overview=survey(book.grades, results.briefs, assignment.written, results.unreadable),
            names={person.id: person.name or person.id for person in enrolment.everyone},
            links={who: f"feedback/{quote(folder.page(who).name)}" for who in stamps},
            enrolment=enrolment,
            unassigned=download.unassigned,
            notes=notes,
            markdown=partial(_markdown, assignment),
        )

    shown = (assignment.written, book, stamps, results.unreadable, download.unassigned, list(notes))
    stamp = digest(engine, shown, enrolment.absent, enrolment.not_enrolled)
    folder.write_page(folder.overview, stamp, overview)


def _markdown(assignment: Assignment, text: str) -> str:
    """A slip in a rubric is for `mlgrade build` to report. It must not hold up the grades."""
    from mlgrade.report.html.markdown import renderer

    try:
        return renderer(assignment.folder)(text)
    except StaffError:
        return f"<pre>{html.escape(text)}</pre>"


def _feedback(folder: Folder, assignment: Assignment, grade: Grade) -> str:
    from mlgrade.report.html import render
    from mlgrade.report.html.returned import for_student

    if not (saved := folder.load(grade.student)):
        raise StaffError(f"Something changed {folder.path} during the run. Run again.")
    notes = tuple(note for note in saved.report.notes if note != NO_SECRET)
    report = for_student(replace(saved.report, notes=notes), suite=assignment.suite)
    return render("feedback.html", report=report, grade=grade)
