"""The feedback pages and the staff report. Only those whose content has changed are rendered."""

from collections.abc import Mapping
from functools import partial
from urllib.parse import quote

from msgspec.structs import replace

from mlgrade.classroom.exhibits import Exhibits, shows_images
from mlgrade.classroom.folder import Folder, Saved
from mlgrade.classroom.gradebook import Grade
from mlgrade.classroom.graded import GradedClass
from mlgrade.classroom.remarks import Remarks
from mlgrade.classroom.run import Results
from mlgrade.classroom.stamps import digest
from mlgrade.classroom.tally import Tally
from mlgrade.errors import StaffError
from mlgrade.grading.grade import NO_SECRET
from mlgrade.grading.hints import with_hints
from mlgrade.model.report import Report
from mlgrade.report.images import data_address


def write_pages(
    folder: Folder, engine: str, graded: GradedClass, results: Results, tallied: Tally
) -> dict[str, str]:
    """Returns the stamp of each student's page."""
    stamps = {}
    for grade in tallied.book.grades:
        if (student := grade.student) in results.digests:
            # The template never sees what is meant for staff.
            own = replace(grade, review=(), open_flags=(), reason="")
            remarks = tallied.remarks.get(student, Remarks())
            stamps[student] = stamp = digest(engine, own, remarks, results.digests[student])
            render = partial(_feedback, folder, graded, own, remarks)
            folder.write_page(folder.page(student), stamp, render)

    enrolment, links = (
        graded.enrolment,
        {s: f"feedback/{quote(folder.page(s).name)}" for s in stamps},
    )
    shown = (graded.written, graded.images, graded.notes, graded.download.unassigned, tallied)
    stamp = digest(
        engine, shown, stamps, results.unreadable, enrolment.absent, enrolment.not_enrolled
    )
    folder.write_page(folder.overview, stamp, partial(overview, graded, results, tallied, links))
    return stamps


def overview(
    graded: GradedClass,
    results: Results,
    tallied: Tally,
    links: Mapping[str, str],
    app: Mapping[str, str] | None = None,
) -> str:
    """The class report. `links` lead to each student, and `app` to the marking app's pages."""
    from mlgrade.classroom.overview import survey
    from mlgrade.report.html import render

    return render(
        "class.html",
        title=graded.config.title,
        book=tallied.book,
        overview=survey(tallied, results.briefs, graded.written, results.unreadable),
        names={person.id: person.name or person.id for person in graded.enrolment.everyone},
        links=links,
        app=app,
        enrolment=graded.enrolment,
        unassigned=graded.download.unassigned,
        notes=[*graded.notes, *tallied.notes],
        markdown=partial(staff_prose, graded),
    )


def staff_prose(graded: GradedClass, text: str, inline: bool = False) -> str:
    """A question, a rubric, a model answer or a comment, as HTML."""
    from mlgrade.report.html.prose import prose

    return prose(text, lambda source: data_address(graded.images.get(source, b"")), inline=inline)


def returned_report(folder: Folder, graded: GradedClass, student: str) -> tuple[Saved, Report]:
    """A student's last grading, and the part of its report that is for them."""
    from mlgrade.report.html.returned import for_student

    if not (saved := folder.load(student)):
        raise StaffError(f"Something changed {folder.path} during the run. Run again.")
    notes = tuple(note for note in saved.report.notes if note != NO_SECRET)
    report = with_hints(replace(saved.report, notes=notes), graded.config.hints)
    return saved, for_student(report, suite=graded.suite)


def _feedback(folder: Folder, graded: GradedClass, grade: Grade, remarks: Remarks) -> str:
    from mlgrade.report.html import render

    saved, report = returned_report(folder, graded, grade.student)

    def typeset(question: str, text: str) -> str:
        from mlgrade.report.html.prose import prose

        if not shows_images(text):
            return prose(text)
        images = Exhibits(folder.load_files(saved.files), report.written).images(question)
        addresses = ((data_address(data) or "") if data else None for _, data in images)
        return prose(text, lambda _: next(addresses))

    return render(
        "feedback.html",
        report=report,
        grade=grade,
        remarks=remarks,
        attached=saved.attached,
        typeset=typeset,
        markdown=partial(staff_prose, graded),
    )
