"""Each student's final total: the report, the staff's marks and lateness, put together."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.assignment.config import Written
from mlgrade.assignment.policy import LatePolicy, Penalty
from mlgrade.classroom.download import Handin
from mlgrade.classroom.lateness import UNSURE, penalty_for
from mlgrade.classroom.marks import Marks, MarkSheet
from mlgrade.classroom.people import Person, fold, some, unused
from mlgrade.classroom.reviews import flags_of
from mlgrade.classroom.roster import Enrolment
from mlgrade.classroom.tables import format_table
from mlgrade.classroom.workbooks import Cell, write_workbook
from mlgrade.files import write_atomic
from mlgrade.model.report import Flag, Report, total

Standing = Literal[
    "final", "unmarked", "needs review", "overridden", "grader error", "not graded", "missing"
]
MARKED_LATE = "Marked late in the download."


class WrittenMark(Struct, frozen=True):
    id: str
    max_score: float
    score: float | None  # None while unmarked
    answered: bool


class Grade(Struct, frozen=True, kw_only=True):
    student: str
    name: str
    email: str
    status: Standing
    # As in the report: the auto-graded questions, before any penalty. None stands wherever
    # nothing was graded or the grader was at fault, so that it cannot pass for a low score.
    score: float | None
    max_score: float
    questions: dict[str, float | None]
    written: tuple[WrittenMark, ...]
    submitted: datetime | None
    late: bool | None  # the platform's own flag, where it gives one
    penalty: Penalty
    override: float | None
    reason: str
    comment: str
    total: float | None  # while anything is `pending`, the points so far
    max_total: float
    review: tuple[str, ...]  # for staff: the message of every flag, cleared or not
    open_flags: tuple[Flag, ...]  # for staff: those that could change the score, until cleared
    pending: tuple[Standing, ...]  # "needs review", "unmarked", both or neither


class Gradebook(Struct, frozen=True, kw_only=True):
    grades: tuple[Grade, ...]  # everyone who submitted, and anyone else with an override or a 0
    max_score: float
    max_total: float
    percent_per_day: float | None = None
    absent: tuple[Person, ...] = ()
    notes: tuple[str, ...]


def build_gradebook(
    enrolment: Enrolment,
    reports: Mapping[str, Report],
    sheet: MarkSheet,
    written: Sequence[Written],
    policy: LatePolicy | None,
) -> Gradebook:
    """`reports` is by student id. A student who has none is "not graded"."""
    # A suite that fails to load reports no questions, so the fullest report gives the maximum.
    max_score = max((report.max_score for report in reports.values()), default=0.0)
    handins = {handin.id: handin for handin in enrolment.submitted}
    typed = {person.id: sheet.marks.get(person.id, Marks()) for person in enrolment.everyone}
    marks, sharing = _shared(typed, enrolment.submitted)

    def graded(handin: Handin) -> Grade:
        team = [handins[name] for name in handin.group] or [handin]
        own = [marks[member.id] for member in team]
        penalty, unapplied = penalty_for(team, own, policy)
        report = reports.get(handin.id)
        flags = flags_of(handin, report)
        if any(typed.days_late is not None for typed in own):
            flags = tuple(flag for flag in flags if flag.kind != UNSURE)
        if marks[handin.id].override is None:
            flags += unapplied
        return _grade(handin, report, marks[handin.id], penalty, flags, written, max_score)

    grades = list(map(graded, enrolment.submitted))
    for person in enrolment.absent:
        grade = _grade(person, None, marks[person.id], Penalty(), (), written, max_score)
        if grade.override is not None:
            grades.append(grade)
        elif person.id in enrolment.zeros:
            grades.append(replace(grade, status="missing", total=0.0, pending=()))
    return Gradebook(
        grades=tuple(grades),
        max_score=max_score,
        max_total=total([max_score, *(question.points for question in written)]),
        percent_per_day=policy.percent_per_day if policy else None,
        absent=enrolment.absent,
        notes=(
            *_late_notes(enrolment, marks, policy, grades, sheet),
            *sharing,
            *_notes(enrolment, marks, grades),
            *_review_notes(grades, sheet),
        ),
    )


def _shared(
    typed: dict[str, Marks], handins: Sequence[Handin]
) -> tuple[dict[str, Marks], list[str]]:
    """A group's answer is marked once: a member's empty cell takes the mark that the rest have."""
    marks, uneven = dict(typed), []
    for team in dict.fromkeys(handin.group for handin in handins):
        given = {pair for member in team for pair in typed[member].written.items()}
        counts = Counter(question for question, _ in given)
        agreed = {question: mark for question, mark in given if counts[question] == 1}
        for member in team:
            marks[member] = replace(typed[member], written=agreed | typed[member].written)
        if len(agreed) < len(counts):
            uneven.append(" and ".join(team))
    notes = []
    if filled := [name for name in typed if marks[name] != typed[name]]:
        notes.append(f"Given their group's written marks: {some(filled)}.")
    if uneven:
        notes.append(f"Written marks differ within a group, so each keeps theirs: {some(uneven)}.")
    return marks, notes


def _grade(
    person: Person,
    report: Report | None,
    marks: Marks,
    penalty: Penalty,
    flags: tuple[Flag, ...],
    written: Sequence[Written],
    max_score: float,
) -> Grade:
    results = report.questions if report else ()
    questions = {
        q.name: None if "error" in (q.status, *(c.status for c in q.checks)) else q.score
        for q in results
    }
    score = report.score if report and results and None not in questions.values() else None
    answered = {answer.id for answer in report.written if answer.text.strip()} if report else set()
    by_hand = [
        WrittenMark(q.id, q.points, marks.written.get(q.id), q.id in answered) for q in written
    ]

    handin = person if isinstance(person, Handin) else Handin(id=person.id)
    if handin.gradescope and handin.gradescope.kept_score is not None:
        score, questions = handin.gradescope.kept_score, {}
    open_flags = tuple(flag for flag in flags if flag.holds and flag not in marks.cleared)
    pending: list[Standing] = ["needs review"] if open_flags else []
    if marks.override is None and any(m.score is None and m.max_score for m in by_hand):
        pending.append("unmarked")

    status: Standing
    if marks.override is not None:
        status, final = pending[0] if pending else "overridden", marks.override
    elif score is None:
        status, final = "grader error" if report else "not graded", None
    else:
        status = pending[0] if pending else "final"
        final = penalty.apply(total([score, *(mark.score or 0.0 for mark in by_hand)]))

    max_score = report.max_score if report and results else max_score
    return Grade(
        student=person.id,
        name=person.name,
        email=person.email,
        status=status,
        score=score,
        max_score=max_score,
        questions=questions,
        written=tuple(by_hand),
        submitted=handin.submitted,
        late=handin.late,
        penalty=penalty,
        override=marks.override,
        reason=marks.reason,
        comment=marks.comment,
        total=final,
        max_total=total([max_score, *(question.points for question in written)]),
        review=tuple(flag.message for flag in flags),
        open_flags=open_flags,
        pending=tuple(pending),
    )


def _late_notes(
    enrolment: Enrolment,
    marks: dict[str, Marks],
    policy: LatePolicy | None,
    grades: list[Grade],
    sheet: MarkSheet,
) -> Iterator[str]:
    uncounted = {grade.student for grade in grades if grade.penalty.days is None}
    handins = [handin for handin in enrolment.submitted if handin.id in uncounted]
    enter = (
        f"Enter the days under {_column('days_late', sheet)} in marks.csv, or in `mlgrade mark`."
    )
    if flagged := [handin.id for handin in handins if handin.late]:
        yield f"The download marks these late, but not by how much: {some(flagged)}. {enter}"
    if policy is None:
        if late := [grade.student for grade in grades if grade.penalty.days]:
            yield f"There is no [late] policy, so being late costs nothing: {some(late)}."
        if extended := [name for name, own in marks.items() if own.extension is not None]:
            yield f"There is no [late] policy, so extensions change nothing: {some(extended)}."
        return
    untimed = [handin.id for handin in handins if handin.submitted is None and not handin.late]
    if len(untimed) == len(enrolment.submitted):
        advice = enter if policy.zone else f"If it has times, set `zone` under [late]. {enter}"
        yield (
            "The download has no submission times with a zone, so no late penalty was applied. "
            + advice
        )
    elif untimed:
        yield f"No submission time is known, so no late penalty was applied, for {some(untimed)}."
    if policy.due is None and any(handin.submitted for handin in handins):
        yield "No late penalty was applied: set `due` under [late], as a download has no due date."
    known = {fold(name) for person in enrolment.everyone for name in person.ids}
    if strangers := [name for name in policy.extensions if fold(name) not in known]:
        yield f"These extensions under [late] match no student here: {some(strangers)}."


def _notes(enrolment: Enrolment, marks: dict[str, Marks], grades: list[Grade]) -> Iterator[str]:
    if faulty := [grade.student for grade in grades if grade.status == "grader error"]:
        yield f"A fault in the grader or in a check left no score for {some(faulty)}."
    if ungraded := [grade.student for grade in grades if grade.status == "not graded"]:
        yield f"Not graded: {some(ungraded)}."
    idle = [p.id for p in enrolment.absent if marks[p.id].written and marks[p.id].override is None]
    if idle:
        yield f"Written marks without a submission count only through an override: {some(idle)}."
    if len({grade.max_score for grade in grades}) > 1:
        yield "The reports differ in their maximum score. Grade the whole class again."


def _review_notes(grades: list[Grade], sheet: MarkSheet) -> Iterator[str]:
    if held := [grade.student for grade in grades if grade.status == "needs review"]:
        yield (
            f"Needs review, as a flag could change the score: {some(held)}. See 'Needs a look' in "
            f"the report. Then write 'yes' under {_column('reviewed', sheet)} in marks.csv, give "
            "an override, or settle the flag with `mlgrade mark`."
        )


def _column(title: str, sheet: MarkSheet) -> str:
    return f"a new column titled '{title}'" if title in sheet.lacks else f"'{title}'"


def write_grades(path: Path, book: Gradebook) -> None:
    """grades.csv, and the same as a workbook, in which Excel does not garble the accents.

    The CSV has no byte-order mark, which would break scripts that look for `student`.
    """
    first = ["student", "score", "max_score"]
    rest = ["late_percent", "override", "total", "max_total", "status", "name", "email"]
    rest += ["submitted", "lateness", "reason", "comment", "review"]
    rest += ["pending", "days_late", "percent_per_day"]
    questions = list(dict.fromkeys(name for grade in book.grades for name in grade.questions))
    written = [f"written_{mark.id}" for grade in book.grades[:1] for mark in grade.written]
    taken = {*first, *written, *rest}
    header = [*first, *(unused(name, taken) for name in questions), *written, *rest]
    rows: list[list[Cell]] = [
        [
            *(grade.student, grade.score, grade.max_score),
            *(grade.questions.get(name) for name in questions),
            *(_shown(mark, grade) for mark in grade.written),
            *(100 * grade.penalty.fraction, grade.override, grade.total, grade.max_total),
            *(grade.status, grade.name, grade.email),
            grade.submitted.isoformat(" ", "seconds") if grade.submitted else "",
            f"{MARKED_LATE if grade.late else ''} {grade.penalty.explanation}".strip(),
            *(grade.reason, grade.comment, " ".join(grade.review)),
            *(", ".join(grade.pending), grade.penalty.days, book.percent_per_day),
        ]
        for grade in book.grades
    ]
    sheets: dict[str, Sequence[Sequence[Cell]]] = {"Grades": [header, *rows]}
    if book.absent:
        absent = [[person.id, person.name, person.email] for person in book.absent]
        sheets["Submitted nothing"] = [["student", "name", "email"], *absent]
    write_workbook(path.with_suffix(".xlsx"), sheets)
    write_atomic(path, format_table([header, *rows]))


def _shown(mark: WrittenMark, grade: Grade) -> Cell:
    return "unmarked" if mark.score is None and grade.status != "missing" else mark.score
