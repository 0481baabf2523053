"""One assignment's scores, from a `grade-class` folder or from a column of a table."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.assignment.config import suggestion
from mlgrade.classroom.folder import Folder
from mlgrade.classroom.gradebook import MARKED_LATE
from mlgrade.classroom.graded import GradedClass, load_class
from mlgrade.classroom.lms import Item, excused_in_canvas
from mlgrade.classroom.people import Person, finder, fold, some
from mlgrade.classroom.roster import PERSON_TITLES, Enrolled, Roster, read_roster
from mlgrade.classroom.tables import Row, Table, format_number, parse_number, read_table, squash
from mlgrade.classroom.term.course import Part
from mlgrade.errors import StaffError

_GRADES = ("student", "score", "late_percent", "override", "total", "max_total", "status")
_SCORES = ("Total Score", "Total", "Score", "Points", "Grade", "Mark")
_MAXIMA = ("Max Points", "max_total", "max_score", "Out of", "Maximum Grade", "Maximum")
_SLASH = r"(?<!\d)(?<!\d (?=/ ))/"  # before a maximum, and not inside a date such as 10/24
_BRACKETS = rf"\s*(\(.*\)|\[.*\]|{_SLASH}\s*[\d.,]+)$"
_TWO_WAYS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # thousands, or three decimals


class Score(Struct, frozen=True, kw_only=True):
    """One student's result, before any free late day is spent."""

    points: float | None  # before the late penalty; None if the grader left no score
    out_of: float
    days_late: int = 0
    late_percent: float = 0.0
    percent_per_day: float = 0.0
    is_overridden: bool = False
    pending: tuple[str, ...] = ()  # why it may yet change, in the words of grades.csv's status


class Listing(Struct, frozen=True):
    """A student as one file has them."""

    label: str  # their id there
    person: Person  # with only those ids that hold elsewhere too; `id` may be empty
    score: Score | None = None  # None for missing work
    is_excused: bool = False


class Scores(Struct, frozen=True):
    """All that one `[[assignment]]` gives."""

    part: Part
    listings: list[Listing]
    notes: list[str]
    roster: Roster | None = None  # the one that `grade-class` was given
    absent: list[Listing] = []  # on that roster, with no work: they give an id and nothing else


_LOST = Score(points=None, out_of=0.0, pending=("not graded",))


def read_scores(path: Path, part: Part) -> Scores:
    """`path` is where the part's `results` are."""
    return _from_folder(path, part) if path.is_dir() else _from_table(path, part)


def listing_of(student: Enrolled, roster: Roster) -> Listing:
    """A row of a roster. Moodle numbers its participants anew for each assignment."""
    ids = [*student.ids, *([student.lms_id] if roster.kind == "canvas" else [])]
    person = Person(id="", name=student.name, email=student.email, other_ids=tuple(ids))
    return Listing(next(filter(None, (*ids, student.email, student.name)), student.lms_id), person)


def _from_folder(path: Path, part: Part) -> Scores:
    """From grades.csv, which every release writes. The folder's record only adds ids to it."""
    folder = Folder(path)
    if not folder.grades.exists():
        raise StaffError(f"{path} has no grades.csv. Run `mlgrade grade-class` with it as --out.")
    table = read_table(folder.grades, _GRADES, "the columns that `grade-class` writes")
    if lacking := [title for title in _GRADES if title not in table.header]:
        raise StaffError(f"{table.path} has no column '{lacking[0]}'. Run `grade-class` again.")
    listings, uncounted = [], []
    for row in table.rows:
        cells = dict(zip(table.header, row.cells, strict=True))
        if cells.get("lateness", "").startswith(MARKED_LATE) and not cells.get("days_late"):
            uncounted.append(cells["student"])
        person = Person(
            id=cells["student"], name=cells.get("name", ""), email=cells.get("email", "")
        )
        listings.append(
            Listing(person.id, person, _score(cells, f"{table.path}, row {row.number}"))
        )

    notes = []
    if uncounted:
        notes.append(f"{part.name}: late, but no days_late in marks.csv: {some(uncounted)}.")
    entered = (*path.glob("marks.*"), folder.store, *folder.further_sheets())
    graded_at = folder.grades.stat().st_mtime + 2  # a copied folder's times differ a little
    if newer := [p.name for p in entered if p.exists() and p.stat().st_mtime > graded_at]:
        notes.append(
            f"{part.name}: {some(newer)} changed after grades.csv was written. Run `grade-class` "
            "again for the changes to count."
        )
    with suppress(StaffError):  # the first release kept no record
        _, graded = load_class(path)
        everyone = list(_identified(listings, graded))
        absent = [own for own in everyone if not (own.score or own.is_excused)]
        listings = [own for own in everyone if own.score or own.is_excused]
        return Scores(part, listings, notes, graded.roster, absent)
    return Scores(part, listings, notes)


def _score(cells: dict[str, str], where: str) -> Score | None:
    def number(title: str) -> float | None:
        value = parse_number(cell := cells.get(title, ""))
        if value is None and cell not in ("", "unmarked"):
            raise StaffError(f"{where}: {title} is '{cell}', which is not a number.")
        return value

    status, points, out_of = cells["status"], number("total"), number("max_total")
    if status == "missing":
        return None
    is_overridden = number("override") is not None
    pending = [status] if points is None else []
    pending += cells.get("pending", "unmarked" if status == "unmarked" else "").split(", ")
    if "pending" not in cells and cells.get("review") and not is_overridden:
        pending.append("needs review")  # the first release held nothing up for a flag
    if points is not None and not out_of:
        raise StaffError(f"{where}: max_total is 0 or empty, so there is no percentage.")
    score = Score(points=points, out_of=out_of or 0.0, pending=tuple(filter(None, pending)))
    if points is None or is_overridden:
        return replace(score, is_overridden=is_overridden)

    # The first release gave the days and the rate in a sentence alone.
    rule = re.search(r"\((\d+) days? at ([\d.]+)% a day", cells.get("lateness", ""))
    late_percent = number("late_percent") or 0.0
    if late_percent:
        marks = [number(title) for title in cells if title.startswith("written_")]
        earned = sum(filter(None, (number("score"), *marks)))
        if abs(earned - max(earned, 0) * late_percent / 100 - points) > 0.01:
            raise StaffError(
                f"{where}: the total is not the score and the marks less the penalty. To change "
                "a grade, give an override in marks.csv and run `grade-class` again."
            )
        points = earned
    return replace(
        score,
        points=points,
        days_late=int(number("days_late") or (rule[1] if rule else 0)),
        late_percent=late_percent,
        percent_per_day=number("percent_per_day") or float(rule[2] if rule else 0),
    )


def _identified(listings: list[Listing], graded: GradedClass) -> Iterator[Listing]:
    """With what the run knew of each student. A group's row stands for each of its members."""
    roster, rows = graded.roster, defaultdict(list)
    for label, student in graded.enrolment.places:
        rows[label].append(student)
    excused = []
    if roster:
        item = Item(names=(graded.config.title, graded.name), column=graded.column)
        with suppress(StaffError):  # the run has said that it cannot tell which column it is
            excused = excused_in_canvas(roster, item)

    listed = {listing.label: listing for listing in listings}
    for person in graded.enrolment.absent:
        score = _LOST if person.id in graded.enrolment.lost else None
        listed.setdefault(person.id, Listing(person.id, person, score))
    known = finder([person.ids for person in graded.enrolment.everyone])
    for person in graded.download.lost:
        if not known(person.ids):
            listed.setdefault(person.id, Listing(person.id, person, _LOST))
    for label, listing in listed.items():
        is_lasting = graded.download.layout != "moodle" and len(rows[label]) < 2
        own_id = label if is_lasting else ""
        if not (roster and rows[label]):
            yield replace(listing, person=replace(listing.person, id=own_id))
            continue
        for student in rows[label]:
            person = replace(listing_of(student, roster).person, id=own_id)
            person = replace(person, email=person.email or listing.person.email)
            yield replace(listing, person=person, is_excused=student in excused)


def _from_table(path: Path, part: Part) -> Scores:
    people = read_roster(path, every_row=True)
    table = people.table
    column = _score_column(table, part)
    out_of = part.out_of or _maximum(table, column)
    if not out_of:
        raise StaffError(f"{path} gives no clear maximum. Set `out_of` in its [[assignment]].")

    listings, problems = [], []
    first: dict[Person, tuple[int, str]] = {}
    for student in people.students:
        listing, cell = listing_of(student, people), student.row.get(column)
        number, first_cell = first.setdefault(listing.person, (student.row.number, cell))
        try:
            points = _points(cell, out_of, part.extra_credit)
            if cell and not listing.label:
                raise ValueError("has no student beside it")
            if listing.label and cell != first_cell:
                raise ValueError(f"differs from this student's row {number}")
        except ValueError as error:
            who = f" ({listing.label})" if listing.label else ""
            problems.append(f"  row {student.row.number}{who}: '{cell}' {error}.")
            continue
        if listing.label and number == student.row.number:
            score = None if points is None else Score(points=points, out_of=out_of)
            listings.append(replace(listing, score=score, is_excused=_is_excused(cell)))
    if problems:
        raise StaffError("\n".join([f"Correct {path}, then run again:", *problems]))

    read = f"{part.name}: read '{table.header[column]}' of {path.name}, out of {out_of:g}."
    if not any(listing.score for listing in listings):
        raise StaffError(f"{path}: the column '{table.header[column]}' holds no scores.")
    return Scores(part, listings, [read, *table.notes])


def _score_column(table: Table, part: Part) -> int:
    bare = [squash(re.sub(_BRACKETS, "", title)) for title in table.header]
    about_people = table.columns(*PERSON_TITLES, *_MAXIMA, "Section", "Group", "Role")
    rest = [i for i, title in enumerate(bare) if title and i not in about_people]

    def titled(*names: str) -> list[int]:
        return [i for i in rest if bare[i] in map(squash, names)]

    if part.column:
        found = table.columns(part.column) or titled(part.column)
    else:
        found = titled(part.name) or titled(*_SCORES) or rest
    if len(found) == 1:
        return found[0]
    titles = [table.header[i] for i in found or rest]
    if part.column and not found:
        hint = suggestion(part.column, titles) or f" It has {some(titles)}."
        raise StaffError(f"{table.path} has no column '{part.column}'.{hint}")
    raise StaffError(
        f"Set `column` in the [[assignment]] for {table.path}, to the title above the scores"
        + (f": {some(titles)}." if titles else ". The file has no such column.")
    )


def _maximum(table: Table, column: int) -> float | None:
    """From Canvas's 'Points Possible' row, else the title, else a column of maxima."""
    possible: list[Row] = [row for row in table.rows if "pointspossible" in map(squash, row.cells)]
    maxima = {row.get(column) for row in possible}
    in_title = rf"(?:out of|{_SLASH})\s*(\d+(?:[.,]\d+| \d{{3}}\b)*)"
    maxima = maxima - {""} or set(re.findall(in_title, table.header[column], re.IGNORECASE))
    maxima = maxima or {row.get(table.column(*_MAXIMA)) for row in table.rows} - {""}
    if len(maxima) != 1 or _TWO_WAYS.fullmatch(maximum := maxima.pop()):
        return None
    return parse_number(maximum)


def _is_excused(cell: str) -> bool:
    return fold(cell) in ("ex", "excused")


def _points(cell: str, out_of: float, extra_credit: bool) -> float | None:
    """None for no score. Raises ValueError with the rest of a sentence about the cell."""
    if _is_excused(cell) or fold(cell) in ("", "-", "–", "abs", "absent", "missing"):
        return None
    points = parse_number(cell.removesuffix("%").strip())
    if points is None:
        raise ValueError("is not a number, 'EX' for excused, or empty")
    if _TWO_WAYS.fullmatch(cell) and 1000 * points <= 2 * out_of:  # with room for extra credit
        raise ValueError(f"reads two ways. Write {1000 * points:.0f}, or {points:.4f}")
    points = points * out_of / 100 if cell.endswith("%") else points
    if points < 0:
        raise ValueError("is below 0")
    if round(points, 6) > out_of and not extra_credit:
        raise ValueError(f"is above {format_number(out_of)}. To allow that, set `extra_credit`")
    return points
