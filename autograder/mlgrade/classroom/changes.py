"""Whose auto-graded scores differ from those of the last complete run."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from mlgrade.classroom.folder import Folder, Published, remove
from mlgrade.classroom.gradebook import Gradebook
from mlgrade.classroom.people import Person, finder
from mlgrade.classroom.tables import format_number, format_table
from mlgrade.files import write_atomic
from mlgrade.model.report import total

_Scores = Mapping[str, float | None]  # by question


class Change(Struct, frozen=True):
    student: str
    before: str
    after: str
    questions: tuple[str, ...]


def record_changes(
    folder: Folder, assignment: str, book: Gradebook, people: Sequence[Person]
) -> list[Change]:
    """List them in changes.csv, and remember today's scores for the next run."""
    scores = {grade.student: grade.questions for grade in book.grades}
    earlier = folder.published()
    changes = [
        Change(student, _score(old), _score(new), _differing(old, new))
        for student, old in _by_todays_ids(earlier.scores if earlier else {}, people).items()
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


def _by_todays_ids(scores: Mapping[str, _Scores], people: Sequence[Person]) -> dict[str, _Scores]:
    """A student's id may have changed, as Blackboard's did after the first release."""
    present = {person.id for person in people}
    new = [person for person in people if person.id not in scores]
    find = finder([person.ids for person in new])
    renamed: dict[str, _Scores] = {}
    for student, old in scores.items():
        found = [] if student in present else [new[i].id for i in find([student])]
        renamed[found[0] if len(found) == 1 and found[0] not in renamed else student] = old
    return renamed


def _score(questions: _Scores) -> str:
    known = [score for score in questions.values() if score is not None]
    return format_number(total(known)) if known and len(known) == len(questions) else "no score"


def _differing(old: _Scores, new: _Scores) -> tuple[str, ...]:
    return tuple(name for name in {**old, **new} if new and old.get(name) != new.get(name))
