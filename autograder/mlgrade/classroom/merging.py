"""One set of marks out of several sources: the marking app, marks.csv and further sheets.

Where they disagree, no value counts until a person has chosen.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.assignment.policy import parse_extension, zone_of
from mlgrade.classroom.folder import Folder
from mlgrade.classroom.graded import GradedClass
from mlgrade.classroom.marks import Marks, MarkSheet, load_marks, read_marks
from mlgrade.classroom.people import some
from mlgrade.classroom.rubric import Rubric
from mlgrade.classroom.run import Results
from mlgrade.classroom.store import Ruling, Store
from mlgrade.classroom.tables import format_number

APP = "the marking app"
_FIELDS = {"override": "override", "extension": "extension", "days_late": "number of days late"}
_LATENESS = ("extension", "days_late")  # a group shares its penalty, and so any doubt about these
_NOTHING = Marks()


class Dispute(Struct, frozen=True):
    """A value on which the sources disagree."""

    student: str
    subject: str  # a column of grades.csv: 'written_' and a question's id, or one of `_FIELDS`
    values: dict[str, str]  # by source
    ruling: str | None  # the source that a person has chosen

    @property
    def label(self) -> str:
        """What the value is, for a sentence."""
        return _FIELDS.get(self.subject) or f"mark for {self.subject.removeprefix('written_')}"

    @property
    def message(self) -> str:
        """Every value, with its source."""
        said = " but ".join(f"{value} in {source}" for source, value in self.values.items())
        return f"The {self.label} is {said}."


class Merged(Struct, frozen=True):
    """The marks that count."""

    sheet: MarkSheet
    disputes: dict[str, list[Dispute]]  # by student, the settled ones too


def read_sheets(folder: Folder, graded: GradedClass, results: Results) -> dict[str, MarkSheet]:
    """marks.csv, which is made if need be, and then each further sheet, by file name."""
    most = max((report.max_score for report in results.briefs.values()), default=None)
    about = (graded.enrolment.everyone, graded.written, most, zone_of(graded.config.late))
    further = {path.name: read_marks(path, *about) for path in folder.further_sheets()}
    first = load_marks(folder.marks, *about)
    if misnamed := folder.misnamed_sheets():
        note = f"Not read: {some(misnamed)}. A sheet of marks needs a name like marks-noor.csv."
        first = replace(first, notes=(*first.notes, note))
    return {folder.marks.name: first, **further}


def merge(
    graded: GradedClass,
    sheets: Mapping[str, MarkSheet],
    store: Store,
    rubrics: Mapping[str, Rubric],
    earlier: Merged | None = None,
    touched: Collection[str] = (),
) -> Merged:
    """`sheets` are as `read_sheets` gives them. Of an `earlier` result, `touched` are redone."""
    everyone = dict.fromkeys(person.id for person in graded.enrolment.everyone)
    marks = dict(earlier.sheet.marks) if earlier else {}
    disputes = dict(earlier.disputes) if earlier else {}
    groups = {handin.id: handin.group for handin in graded.enrolment.submitted}
    redone = everyone.keys() & touched if earlier else everyone
    for team in dict.fromkeys(groups.get(student) or (student,) for student in redone):
        given = {APP: {member: _from_store(store, rubrics, member) for member in team}}
        for name, sheet in sheets.items():
            given[name] = {member: sheet.marks.get(member, _NOTHING) for member in team}
        for member in team:
            marks[member], disputes[member] = _reconcile(member, given, store)
        shared = [d for member in team for d in disputes[member] if d.subject in _LATENESS]
        for member in team:
            disputes[member] += [dispute for dispute in shared if dispute.student != member]

    first, *further = sheets
    notes = [note for sheet in sheets.values() for note in sheet.notes]
    if further:
        notes.append(f"Marks were also read from {some(further)}.")
    if moved := [f"{old} (now {new})" for old, new in store.renamed.items()]:
        notes.append(f"What was entered in the app has followed a change of id: {some(moved)}.")
    if gone := store.students() - everyone.keys():
        notes.append(
            f"Entered in the app for ids that match nobody in the class: {some(sorted(gone))}. It "
            "counts for nothing. If they have another id now, see 'History' and enter it again."
        )
    about_answers = (*store.every("mark"), *store.every("comment"))
    if lost := {key.subject for key in about_answers if key.subject} - rubrics.keys():
        notes.append(f"Marked in the app, but no longer in written.toml: {some(sorted(lost))}.")
    notes += [
        f"written.toml no longer has the item '{rubric.items[name].text}' of {question}. It still "
        "counts for those who were given it, until you remove it in the app."
        for question, rubric in rubrics.items()
        for name in rubric.dropped
    ]
    return Merged(replace(sheets[first], marks=marks, notes=tuple(notes)), disputes)


def _from_store(store: Store, rubrics: Mapping[str, Rubric], student: str) -> Marks:
    scores = {q: rubric.score(store.get("mark", student, q)) for q, rubric in rubrics.items()}
    override, extension = store.get("override", student), store.get("extension", student)
    return Marks(
        written={question: score for question, score in scores.items() if score is not None},
        comment=store.get("comment", student) or "",
        override=override.points if override else None,
        reason=override.reason if override else "",
        extension=parse_extension(extension) if extension else None,
        days_late=store.get("days_late", student),
    )


def _reconcile(
    student: str, given: dict[str, dict[str, Marks]], store: Store
) -> tuple[Marks, list[Dispute]]:
    """`given` is by source, then by member of the student's group.

    A mark in any member's row is one for the group's answer, so all of them have the same dispute.
    """
    team = list(given[APP])
    # By subject, then by source, then by member.
    offers: dict[str, dict[str, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    for source, rows in given.items():
        for member, marks in rows.items():
            for question, score in marks.written.items():
                offers[f"written_{question}"][source][member] = score
        for field in _FIELDS:
            if (value := getattr(rows[student], field)) is not None:
                offers[field][source][student] = value

    agreed: dict[str, Any] = {}
    disputes = []
    for subject, values in offers.items():
        shown = {source: _said(cells) for source, cells in values.items()}
        counting = list(values)
        if len(set(shown.values())) > 1:
            concerned = [student] if subject in _FIELDS else team
            rulings = (_upheld(store.get("ruling", who, subject), shown) for who in concerned)
            chosen = next(filter(None, rulings), None)
            disputes.append(Dispute(student, subject, shown, chosen))
            counting = [chosen] if chosen else []
        # The gradebook fills in the mark of a member who has none of their own.
        if own := [values[source][student] for source in counting if student in values[source]]:
            agreed[subject] = own[0]

    def joined(texts: list[str]) -> str:
        return "\n\n".join(dict.fromkeys(filter(None, texts)))

    everyone = [rows[student] for rows in given.values()]
    merged = Marks(
        written={s.removeprefix("written_"): v for s, v in agreed.items() if s not in _FIELDS},
        comment=joined([marks.comment for marks in everyone]),
        reason=joined([m.reason for m in everyone if m.override == agreed.get("override")]),
        reviewed=tuple(text for marks in everyone for text in marks.reviewed),
    )
    return replace(merged, **{field: agreed.get(field) for field in _FIELDS}), disputes


def _upheld(ruling: Ruling | None, values: dict[str, str]) -> str | None:
    if ruling is None or ruling.source not in values:
        return None
    others = {source: value for source, value in values.items() if source != ruling.source}
    return ruling.source if others.items() <= ruling.overruled.items() else None


def _said(cells: dict[str, Any]) -> str:
    """One source's value, or each member's where it tells them apart."""
    shown = {member: _shown(value) for member, value in cells.items()}
    if len(set(shown.values())) == 1:
        return next(iter(shown.values()))
    return " and ".join(f"{value} for {member}" for member, value in shown.items())


def _shown(value: object) -> str:
    return format_number(value) if isinstance(value, int | float) else str(value)
