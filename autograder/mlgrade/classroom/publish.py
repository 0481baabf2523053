"""Writes grades, pages, feedback and the upload, for `grade-class` and the app alike."""

from mlgrade.classroom.folder import Folder, remove
from mlgrade.classroom.gradebook import write_grades
from mlgrade.classroom.graded import GradedClass
from mlgrade.classroom.pages import write_pages
from mlgrade.classroom.returns import write_returns
from mlgrade.classroom.run import Results
from mlgrade.classroom.tally import Tally
from mlgrade.classroom.upload import write_upload


def publish(
    folder: Folder, graded: GradedClass, results: Results, tallied: Tally, engine: str
) -> list[str]:
    """Returns what staff must know before they upload. The caller holds the folder."""
    remove(folder.upload)
    write_grades(folder.grades, tallied.book)
    stamps = write_pages(folder, engine, graded, results, tallied)
    about_feedback = write_returns(folder, graded, tallied, stamps)
    if not graded.roster:
        return about_feedback
    about_upload = write_upload(
        folder.upload,
        graded.roster,
        graded.enrolment,
        tallied.book,
        name=graded.name,
        title=graded.config.title,
        column=graded.column,
        scale=graded.scale,
    )
    return [*about_upload, *about_feedback]
