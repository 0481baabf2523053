"""Everyone's grade, from the results and from all that staff have entered anywhere."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.classroom.download import Handin
from mlgrade.classroom.folder import Folder
from mlgrade.classroom.gradebook import Gradebook, build_gradebook
from mlgrade.classroom.graded import GradedClass
from mlgrade.classroom.marks import Marks, MarkSheet
from mlgrade.classroom.merging import Merged, merge, read_sheets
from mlgrade.classroom.people import some
from mlgrade.classroom.remarks import Remarks, collect_remarks
from mlgrade.classroom.resubmissions import carried_over
from mlgrade.classroom.reviews import apply_clearances, flags_of
from mlgrade.classroom.rubric import Rubric, read_rubric
from mlgrade.classroom.run import Results, preferred
from mlgrade.classroom.stamps import digest
from mlgrade.classroom.store import Key, Store
from mlgrade.model.report import Flag, Report

_LISTED = 20


class Tally(Struct, frozen=True):
    """The grades, what goes back to students with them, and what staff should be told."""

    book: Gradebook
    flags: dict[str, list[Flag]]  # by student: those that nobody has settled, holding or not
    remarks: dict[str, Remarks]
    notes: tuple[str, ...]
    marks: dict[str, Marks]  # by student: all that counts of what staff have entered
    carried: dict[str, list[Flag]]  # by student: on values for earlier work, even if settled


def tally(folder: Folder, graded: GradedClass, results: Results) -> Tally:
    """Read the folder's marks, wherever they were entered, and add everything up."""
    store = Store(folder.store, graded.enrolment.everyone)
    rubrics = {question.id: read_rubric(question, store) for question in graded.written}
    merged = merge(graded, read_sheets(folder, graded, results), store, rubrics)
    return add_up(folder, graded, results, store, rubrics, merged)


def add_up(
    folder: Folder,
    graded: GradedClass,
    results: Results,
    store: Store,
    rubrics: Mapping[str, Rubric],
    merged: Merged,
) -> Tally:
    """`tally`, for marks that have been read already."""
    handins = graded.enrolment.submitted
    carried = carried_over(folder, handins, results, merged.sheet.marks, store, rubrics)
    results = replace(results, briefs=_flagged(results.briefs, carried))
    sheet = apply_clearances(folder, merged.sheet, handins, results.briefs)
    sheet = _with_accepted_flags(sheet, graded, results, store)
    unsettled: dict[str, list[Flag]] = defaultdict(list)
    groups = {handin.id: handin.group for handin in graded.enrolment.submitted}
    for student, flag in _unsettled(results, store, rubrics, merged):
        # One that is about an answer holds up everyone who handed that answer in.
        for member in (flag.question and groups.get(student)) or (student,):
            if flag not in unsettled[member]:
                unsettled[member].append(flag)
    reports = _flagged(results.briefs, unsettled)
    # Someone who handed in nothing has no report to flag. While their override is disputed,
    # they get no total, and not the 0 of --missing-zero.
    zeros = tuple(student for student in graded.enrolment.zeros if student not in unsettled)
    enrolment = replace(graded.enrolment, zeros=zeros)
    book = build_gradebook(enrolment, reports, sheet, graded.written, graded.config.late)
    said = [f"{student}: {flag.message}" for student, own in unsettled.items() for flag in own]
    if unsettled:
        said[_LISTED:] = [f"Settle these under 'Flags' in `mlgrade mark`: {some(unsettled)}."]
    if held := [g.student for g in book.grades if {*g.open_flags} & {*carried.get(g.student, ())}]:
        said.append(
            "These have handed in new work, and what was entered for them before still counts. "
            f"Check that it should: {some(held, _LISTED)}."
        )
    flags = {grade.student: list(grade.open_flags) for grade in book.grades}
    flags |= {who: flags.get(who, []) + own for who, own in unsettled.items() if who not in reports}
    for handin in graded.enrolment.submitted:
        raised, cleared = flags_of(handin, reports.get(handin.id)), sheet.marks[handin.id].cleared
        handed = results.handed.get(handin.id)
        # A document that markers see beside each answer needs no visit of its own.
        is_shown = handed and not any(answer.blank for answer in handed.answers.values())
        flags[handin.id] += [
            flag
            for flag in raised
            if not (flag.holds or flag in cleared or (is_shown and flag.kind == "unread_answer"))
        ]
    remarks = collect_remarks(store, rubrics, book)
    return Tally(book, flags, remarks, (*sheet.notes, *said, *book.notes), sheet.marks, carried)


def _flagged(reports: Mapping[str, Report], flags: Mapping[str, list[Flag]]) -> dict[str, Report]:
    return {
        student: replace(report, flags=(*report.flags, *flags.get(student, ())))
        for student, report in reports.items()
    }


def flag_key(handin: Handin, flag: Flag, results: Results) -> Key:
    """Where a flag's acceptance is stored. It does not carry over to other files."""
    handed = results.handed.get(handin.id)
    work = (handed.files, handed.preferred) if handed else ()
    return Key("flag", handin.id, digest(work, handin.submitted, flag.kind, flag.message)[:16])


def _with_accepted_flags(
    sheet: MarkSheet, graded: GradedClass, results: Results, store: Store
) -> MarkSheet:
    marks = dict(sheet.marks)
    for handin in graded.enrolment.submitted if store.every("flag") else ():
        flags = flags_of(handin, results.briefs.get(handin.id))
        if accepted := [flag for flag in flags if store.get(*flag_key(handin, flag, results))]:
            own = marks[handin.id]
            marks[handin.id] = replace(own, cleared=(*own.cleared, *accepted))
    return replace(sheet, marks=marks)


def _unsettled(
    results: Results, store: Store, rubrics: Mapping[str, Rubric], merged: Merged
) -> Iterator[tuple[str, Flag]]:
    """The flags that marking itself raises. Nothing clears them: they go when their cause does."""
    for student, disputes in merged.disputes.items():
        yield from ((student, Flag("disputed", d.message)) for d in disputes if not d.ruling)
    for (_, student, question), mark in store.every("mark").items():
        handed, rubric = results.handed.get(student), rubrics.get(question)
        answer = handed.answers.get(question) if handed else None
        if rubric and answer and answer.stamp != mark.answer and rubric.score(mark) is not None:
            message = f"The answer to {question} has changed since it was marked."
            yield student, Flag("answer_changed", message, question)
        if rubric and answer and (doubt := rubric.doubt(mark)):
            yield student, Flag("question_changed", doubt, question)
    for student, handed in results.handed.items():
        if handed.preferred != preferred(store, student, handed.files):
            message = "The choice of which file to grade has not been applied. Run grade-class."
            yield student, Flag("not_regraded", message)
