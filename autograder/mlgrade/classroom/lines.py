"""The second pass of `grade-class`: with the grades written, it looks for the faulty lines."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress

from msgspec.structs import replace

from mlgrade.classroom.download import Handin, read_handin
from mlgrade.classroom.folder import Folder
from mlgrade.classroom.pool import Job, grade_all
from mlgrade.classroom.run import Results
from mlgrade.classroom.stamps import digest
from mlgrade.errors import StaffError
from mlgrade.grading.locating import is_searchable
from mlgrade.grading.runner import Opened
from mlgrade.model.report import Report


def unsearched(handins: Sequence[Handin], folder: Folder, results: Results) -> list[Handin]:
    """The submissions whose results are current, and have a failure that has not been searched."""

    def waits(student: str) -> bool:
        brief = results.briefs.get(student)
        if not brief or student in results.stale or not any(map(is_searchable, brief.questions)):
            return False
        return bool((saved := folder.load(student)) and not saved.searched)

    return list({h.group or (h.id,): h for h in handins if waits(h.id)}.values())


def search_all(
    opened: Opened,
    name: str,
    handins: Sequence[Handin],
    folder: Folder,
    results: Results,
    processes: int,
    advance: Callable[[], None],
) -> int:
    """Search them, and return how many students' results gained a line.

    Each is saved as it arrives, but the files that staff read stay as they are until the end.
    """

    largest = opened.assignment.config.limits.artifact_bytes

    def jobs() -> Iterator[Job]:
        for handin in handins:
            with suppress(StaffError):  # the download has changed since it was graded
                files, saved = read_handin(handin, largest), folder.load(handin.id)
                if saved and saved.files == digest(files):
                    files = replace(files, preferred=saved.preferred)
                    yield Job(handin.group or (handin.id,), files, scored=saved.report)

    changed = []
    with closing(grade_all(opened, name, jobs(), processes)) as finished:
        for job, outcome in finished:
            report = outcome if isinstance(outcome, Report) else job.scored
            for student in job.students:
                if report and (saved := folder.load(student)):
                    folder.save(student, replace(saved, report=report, searched=True))
                    changed += [student] if report != job.scored else []
            advance()
    for student in changed:
        if saved := folder.load(student):
            folder.write_result(student, saved.report)
            results.add(student, saved, stale=False)
    return len(changed)
