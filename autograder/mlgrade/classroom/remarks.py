"""What markers have said in the app that goes back to the student."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec import Struct

from mlgrade.classroom.gradebook import Gradebook
from mlgrade.classroom.rubric import Rubric
from mlgrade.classroom.store import LineComment, Store


class Remarks(Struct):
    """For one student."""

    comments: dict[str, str] = {}  # by written question
    applied: dict[str, list[tuple[str, float]]] = {}  # likewise: each rubric item, and its points
    lines: list[LineComment] = []


def collect_remarks(
    store: Store, rubrics: Mapping[str, Rubric], book: Gradebook
) -> dict[str, Remarks]:
    """By student. Rubric items are there only if staff have chosen to show them."""
    remarks: dict[str, Remarks] = defaultdict(Remarks)
    for key, comment in store.every("comment").items():
        if key.subject in rubrics:
            remarks[key.student].comments[key.subject] = comment
    for key, line in store.every("line").items():
        remarks[key.student].lines.append(line)
    for own in remarks.values():
        own.lines.sort(key=lambda comment: (comment.file, comment.cell or 0, comment.line))
    for grade in book.grades if store.get("setting", "", "show_rubric") else ():
        for counted in grade.written:
            rubric = rubrics[counted.id]
            mark = rubric.restated(store.get("mark", grade.student, counted.id))
            # Items that a sheet has overruled would not add up to the mark beside them.
            if counted.score is not None and rubric.score(mark) == counted.score:
                applied = [(item.text, points) for item, points in rubric.applied(mark)]
                if applied and mark.adjustment:
                    applied.append(("Adjustment", mark.adjustment))
                remarks[grade.student].applied[counted.id] = applied
    return dict(remarks)
