"""How each submission is wrong: from grading it, or from the results of `grade-class`."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from mlgrade.assignment.model import Assignment
from mlgrade.classroom.download import Download, read_handin
from mlgrade.classroom.folder import Folder
from mlgrade.classroom.pool import Job, grade_all
from mlgrade.classroom.stamps import digest
from mlgrade.errors import StaffError
from mlgrade.grading.runner import Opened
from mlgrade.model.report import Report
from mlgrade.similarity.parts import WrongAnswer
from mlgrade.similarity.sources import teams
from mlgrade.submission import Files

Reports = Iterator[tuple[tuple[str, ...], Report]]

# Unrelated code fails alike in these ways, since there is no wrong number to share.
_NO_ANSWER = {
    *("no_submission", "missing", "not_implemented", "syntax_error", "load_error", "signature"),
    *("missing_import", "forbidden_import", "forbidden_name", "python_loop", "sandbox"),
    *("exception", "crash", "unsendable"),
    *("time_limit", "memory_limit", "recursion_limit", "fix_helper_first", "unfair_comparison"),
    *("no_return", "constant", "wrong_type", "not_finite", "overflow", "modified_argument"),
}


def wrong_answers(report: Report, assignment: Assignment) -> tuple[WrongAnswer, ...]:
    """The questions that the submission answered, and answered wrongly."""
    listed = {(q.name, mistake.id) for q in assignment.questions for mistake in q.mistakes}
    causes = {q.name: q.diagnosis.id if q.diagnosis else "" for q in report.questions}
    return tuple(
        WrongAnswer(q.name, q.behaviour, (q.name, causes[q.name]) in listed)
        for q in report.questions
        if q.behaviour and causes[q.name] not in _NO_ANSWER
    )


def graded(opened: Opened, name: str, download: Download, processes: int) -> Reports:
    """Grade the class, confined as ever, and save nothing. `name` opens the same assignment."""
    jobs = (Job(students, files) for students, files in _submissions(download))
    with closing(grade_all(opened, name, jobs, processes)) as finished:
        yield from (
            (job.students, report) for job, report in finished if isinstance(report, Report)
        )


def stored(results: Path, assignment: Assignment, download: Download) -> Reports:
    """The reports in a `grade-class` folder that were made from these very files."""
    folder = Folder(results)
    published = folder.published()
    if published is None:
        raise StaffError(f"--results takes a folder that grade-class wrote, and {results} is not.")
    if published.assignment != assignment.name:
        raise StaffError(
            f"{results} holds the results of '{published.assignment}', not '{assignment.name}'."
        )
    # A roster may have given the students other ids there, so their files identify them.
    saved = {s.files: s.report for student in published.scores if (s := folder.load(student))}
    for students, files in _submissions(download):
        if report := saved.get(digest(files)):
            yield students, report


def _submissions(download: Download) -> Iterator[tuple[tuple[str, ...], Files]]:
    for students, handin in teams(download).items():
        with suppress(StaffError):  # reading the class has made a note of it
            yield students, read_handin(handin)
