"""Whose auto-graded scores differ from those of the last complete run."""

from collections.abc import Mapping

from msgspec import Struct

from mlgrade.classroom.folder import Folder, Published, remove
from mlgrade.classroom.gradebook import Gradebook
from mlgrade.classroom.tables import format_number, format_table
from mlgrade.files import write_atomic
from mlgrade.model.report import total


class Change(Struct, frozen=True):
    student: str
    before: str
    after: str
    questions: tuple[str, ...]


def record_changes(folder: Folder, assignment: str, book: Gradebook) -> list[Change]:
    """List them in changes.csv, and remember today's scores for the next run."""
    scores = {grade.student: grade.questions for grade in book.grades}
    earlier = folder.published()
    changes = [
        Change(student, _score(old), _score(new), _differing(old, new))
        for student, old in (earlier.scores if earlier else {}).items()
        if old and old != (new := scores.get(student, {}))
    ]
    if changes:
        rows = [[c.student, c.before, c.after, ", ".join(c.questions)] for c in changes]
        header = ["student", "before", "after", "questions"]
        write_atomic(folder.changes, format_table([header, *rows]))
    else:
        remove(folder.changes)
    folder.publish(Published(assignment, scores))
    return changes


def _score(questions: Mapping[str, float | None]) -> str:
    known = [score for score in questions.values() if score is not None]
    return format_number(total(known)) if known and len(known) == len(questions) else "no score"


def _differing(old: Mapping[str, float | None], new: Mapping[str, float | None]) -> tuple[str, ...]:
    return tuple(name for name in {**old, **new} if new and old.get(name) != new.get(name))
