"""The class list, and which submission is whose."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.assignment.policy import LatePolicy, zone_of
from mlgrade.classroom import moodle
from mlgrade.classroom.download import Download, Handin
from mlgrade.classroom.lateness import late_flags
from mlgrade.classroom.people import (
    Person,
    finder,
    fold,
    is_rounded,
    resembles,
    some,
    spellings,
    unused,
)
from mlgrade.classroom.tables import Row, Table, read_table, squash
from mlgrade.errors import StaffError
from mlgrade.model.report import Flag

_IDS = (
    *("SID", "SIS User ID", "Student ID", "Student Number", "Student No", "ID Number", "ID"),
    *("OrgDefinedId", "User ID", "Username", "NetID", "Login", "Login ID", "SIS Login ID"),
    *("Integration ID", "Identifier", "Student"),
)
_EMAILS = ("Email", "Email address", "Student email", "Mail")
_NAMES = ("Name", "Full name", "Student name")
_FIRST_NAMES = ("First name", "Given name", "First")
_LAST_NAMES = ("Last name", "Surname", "Family name", "Last")
PERSON_TITLES = (*_IDS, *_EMAILS, *_NAMES, *_FIRST_NAMES, *_LAST_NAMES)
_STAFF = {"instructor", "teacher", "ta", "teachingassistant", "reader", "grader", "observer"}
_SUMMARIES = {"total", "totals", "sum", "average", "classaverage", "mean", "median"}

Kind = Literal["plain", "canvas", "moodle", "brightspace"]


class Enrolled(Struct, frozen=True, kw_only=True):
    row: Row
    name: str
    email: str
    ids: tuple[str, ...]  # the institution's: a student number, a login
    lms_id: str = ""  # Canvas's user id or Moodle's participant id
    group: str = ""


class Roster(Struct, frozen=True):
    kind: Kind  # all but "plain" can be made into an upload
    students: tuple[Enrolled, ...]
    table: Table  # a Moodle worksheet's titles are put into English
    titles: tuple[str, ...]  # as the file has them


class Enrolment(Struct, frozen=True, kw_only=True):
    """A download set against a roster."""

    submitted: tuple[Handin, ...]  # with the names, emails and ids that the roster adds
    absent: tuple[Person, ...] = ()  # enrolled, and submitted nothing
    zeros: tuple[str, ...] = ()  # those of them who get 0 for it
    lost: tuple[str, ...] = ()  # those of them who did submit, though the download lacks it
    not_enrolled: tuple[str, ...] = ()
    unsure: tuple[str, ...] = ()  # ids that fit several rows, or share a row; never uploaded
    places: tuple[tuple[str, Enrolled], ...] = ()  # a student's id and their row of the roster
    notes: tuple[str, ...] = ()

    @property
    def everyone(self) -> tuple[Person, ...]:
        return (*self.submitted, *self.absent)


def read_roster(path: Path, *, every_row: bool = False) -> Roster:
    """A class list of staff's own, or an LMS's export.

    With `every_row`, rows that repeat a student or name nobody are kept, for what else they hold.
    """
    original = read_table(
        path,
        (*PERSON_TITLES, *moodle.FOREIGN_TITLES),
        "a column such as 'ID', 'SID', 'Email' or 'Name' (export from the LMS in English)",
    )
    table = moodle.in_english(original)
    kind = _kind(table)
    lms = {"canvas": table.column("ID"), "moodle": table.column("Identifier")}.get(kind)
    names = table.column(*_NAMES)
    first, last = table.column(*_FIRST_NAMES), table.column(*_LAST_NAMES)
    student, email = table.column("Student"), table.column(*_EMAILS)
    role, group = table.column("Role"), table.column("Group", "Group name")
    ids = [c for c in table.columns(*_IDS) if c != lms and (c != student or kind == "plain")]

    students: dict[tuple[str, ...], Enrolled] = {}
    for row in table.rows:
        name = row.get(names) or f"{row.get(first)} {row.get(last)}".strip() or row.get(student)
        # Brightspace puts '#' before its ids.
        own = tuple(filter(None, (row.get(column).lstrip("#") for column in ids)))
        if rounded := next(filter(is_rounded, (*own, row.get(lms))), None):
            raise StaffError(
                f"{path}, row {row.number}: a spreadsheet has rounded an id to {rounded}. "
                "Export the file again, and use it without saving it from a spreadsheet."
            )
        lms_id = _lms_id(row.get(lms))
        if (
            squash(row.get(role)) in _STAFF
            or _is_summary(row, (name, row.get(email), *own))
            or (lms is not None and not lms_id)  # such as Canvas's "Points Possible" row
            or (kind == "canvas" and name in ("Student, Test", "Test Student") and len(own) < 2)
        ):
            continue
        address = row.get(email) or next((text for text in own if "@" in text), "")
        # A student in two sections has two rows.
        key = (lms_id,) if lms_id else (fold(name), fold(address), *own)
        key = (str(row.number),) if every_row else key
        if squash("".join(key)) and key not in students:
            students[key] = Enrolled(
                row=row, name=name, email=address, ids=own, lms_id=lms_id, group=row.get(group)
            )
    if not students:
        raise StaffError(f"{path} lists no students. If an LMS wrote it, export it in English.")
    return Roster(kind, tuple(students.values()), table, original.header)


def _is_summary(row: Row, about: tuple[str, ...]) -> bool:
    """Whether this is a row of totals or averages, below the students."""
    label = squash(next(filter(None, row.cells)))
    return label in _SUMMARIES and all(squash(text) in ("", label) for text in about)


def _kind(table: Table) -> Kind:
    def has(*titles: str) -> bool:
        return all(table.columns(title) for title in titles)

    if has("Identifier", "Grade"):
        return "moodle"
    if has("End-of-Line Indicator") and table.columns("OrgDefinedId", "Username"):
        return "brightspace"
    # A list of the instructor's own may well have "Last Name", "ID" and "Section" too.
    named = has("Student") or {"LastName", "FirstName"} <= set(table.header) or has("SIS Login ID")
    # Canvas's ids are numbers, which a spreadsheet may have written as '4021.0'.
    numbered = any(row.get(table.column("ID"))[:1].isdigit() for row in table.rows)
    return "canvas" if named and numbered and has("Section") else "plain"


def _lms_id(cell: str) -> str:
    """The number in '4021', '4021.0' or 'Participant 4021'."""
    match = re.fullmatch(r"\D*(\d+)\D*", re.sub(r"[.,]00?$|(?<=\d)[,.\s](?=\d{3})", "", cell))
    return match[1] if match else ""


def enrol(
    download: Download,
    roster: Roster | None,
    policy: LatePolicy | None = None,
    *,
    missing_zero: bool = False,
) -> Enrolment:
    """Set the submissions against the roster, and flag those whose lateness is in doubt."""
    if missing_zero and not roster:
        raise StaffError("--missing-zero needs a --roster, to know who is missing.")
    enrolment = _matched(download, roster) if roster else Enrolment(submitted=download.handins)
    listed = finder([person.ids for person in download.lost])
    enrolment = replace(enrolment, lost=tuple(p.id for p in enrolment.absent if listed(p.ids)))
    # Work that came another way, with Moodle used for the grades alone, has no status there.
    if roster and roster.kind == "moodle" == download.layout:
        enrolment = _with_statuses(enrolment, roster.table, zone_of(policy))
    if missing_zero:
        zeros = tuple(p.id for p in enrolment.absent if p.id not in enrolment.lost)
        enrolment = replace(enrolment, zeros=zeros)
    timed = any(handin.submitted for handin in enrolment.submitted)
    submitted = tuple(
        replace(handin, flags=(*handin.flags, *late_flags(handin, policy, timed)))
        for handin in enrolment.submitted
    )
    notes = (*enrolment.notes, *_advice(download, roster, enrolment))
    return replace(enrolment, submitted=submitted, notes=notes)


def _with_statuses(enrolment: Enrolment, worksheet: Table, zone: tzinfo | None) -> Enrolment:
    rows = defaultdict(list)
    for name, student in enrolment.places:
        rows[name].append(student.row)
    statuses = {
        name: [found for row in own if (found := moodle.status(worksheet, row, zone))]
        for name, own in rows.items()
    }

    def completed(handin: Handin) -> Handin:
        if handin.id not in rows:
            return handin
        time = moodle.submission_time(worksheet, rows[handin.id][0], zone)
        status = min(statuses[handin.id], key=lambda status: status.late_by, default=None)
        flags = handin.flags
        if status and not status.is_submitted:
            doubt = f"Moodle's status is '{status.text}'. The files were graded all the same."
            flags = (*flags, Flag("not_submitted", doubt))
        return replace(handin, submitted=time, moodle=status, flags=flags)

    lost = [p.id for p in enrolment.absent if any(found.is_submitted for found in statuses[p.id])]
    note = f"Moodle has a submission, but the download has none, from {some(lost)}."
    return replace(
        enrolment,
        submitted=tuple(map(completed, enrolment.submitted)),
        lost=tuple(lost),
        notes=(*enrolment.notes, *([note] if lost else [])),
    )


def _advice(download: Download, roster: Roster | None, enrolment: Enrolment) -> Iterator[str]:
    if download.layout == "moodle" and not (roster and roster.kind == "moodle"):
        yield (
            "Drafts, lateness and the upload need Moodle's grading worksheet as the --roster, "
            f"in {moodle.LANGUAGES}."
        )
    if len(enrolment.absent) > len(enrolment.lost) and not enrolment.zeros:
        yield "Those who submitted nothing have no grade. To give them 0, add --missing-zero."
    if enrolment.zeros and (enrolment.not_enrolled or download.unassigned):
        yield "Some work matches nobody. Check that it is not from a student who now gets 0."


def _matched(download: Download, roster: Roster) -> Enrolment:
    """Match by id or email; failing that, by a name that is unique on both sides."""
    handins, students = download.handins, roster.students
    # Brightspace's file names have a number that its exports lack.
    same_lms = download.layout == roster.kind != "brightspace"
    lms_ids = download.layout in ("canvas", "moodle", "brightspace")

    def keys(student: Enrolled) -> tuple[str, ...]:
        # An LMS's own numbers can equal other students' numbers, so the two are kept apart.
        if same_lms:
            return (student.lms_id,)
        lms_id = "" if lms_ids or download.layout == "gradescope" else student.lms_id
        return (*student.ids, student.email, lms_id)

    by_id = finder([keys(student) for student in students])
    by_login = finder([[student.email.partition("@")[0]] for student in students])
    fits = {h.id: by_id(h.ids) or (set() if lms_ids else by_login(h.ids)) for h in handins}
    teams = _groups(handins, students) if lms_ids else {}
    # Canvas names a group's files after the group, and gives them one member's id. Elsewhere an
    # LMS's number beside another name is a coincidence, such as a Moodle group's own number.
    one_member = same_lms and roster.kind == "canvas"
    misnamed = [
        handin
        for handin in handins
        if lms_ids and fits[handin.id] and handin.id not in teams
        if not any(resembles(handin.name, students[i].name) for i in fits[handin.id])
    ]
    if one_member:
        teams = {name: members | fits[name] for name, members in teams.items()}
    else:
        fits |= {handin.id: set() for handin in misnamed}
    fits |= teams
    open_to_names = [h for h in handins if h.id not in teams and (lms_ids or not fits[h.id])]
    spelled = {} if same_lms else _by_name(open_to_names, students)
    named = {name: found for name, found in spelled.items() if not found & fits[name]}
    fits |= named

    claims = Counter(position for found in fits.values() for position in found)
    unsure = [
        name
        for name, found in fits.items()
        if (len(found) > 1 and name not in teams) or any(claims[i] > 1 for i in found)
    ]
    sure = {name: found for name, found in fits.items() if name not in unsure}
    places = [(name, students[i]) for name, found in sure.items() for i in sorted(found)]
    submitted = tuple(
        _enriched(handin, [students[i] for i in sorted(sure.get(handin.id, ()))])
        for handin in handins
    )

    absent, taken = [], set(fits)
    for position, student in enumerate(students):
        if position not in claims:
            name = unused(next(filter(None, (*keys(student), student.name, student.lms_id))), taken)
            absent.append(
                Person(id=name, name=student.name, email=student.email, other_ids=student.ids)
            )
            places.append((name, student))

    notes = list(roster.table.notes)
    if not claims:
        notes.append(f"No submission matches anyone in {roster.table.path}. Is it this class's?")
    if by_name := [name for name in named if name in sure]:
        notes.append(f"Matched to the roster by name alone: {some(by_name)}.")
    if odd := [f"{h.name} ({h.id})" for h in misnamed if h.id not in named]:
        outcome = "count for that student alone" if one_member else "are matched to nobody"
        notes.append(
            f"The roster has another name for these ids, so they {outcome}: {some(odd)}. If they "
            "are groups, give the roster a 'Group' column with each member's group."
        )
    if unsure:
        notes.append(
            "These submissions fit several students on the roster, or the same student as "
            f"another submission, so they are left out of any upload: {some(unsure)}."
        )
    return Enrolment(
        submitted=submitted,
        absent=tuple(absent),
        not_enrolled=tuple(name for name, found in fits.items() if not found),
        unsure=tuple(unsure),
        places=tuple(places),
        notes=tuple(notes),
    )


def _groups(handins: Sequence[Handin], students: Sequence[Enrolled]) -> dict[str, set[int]]:
    """The members of each submission that is named after a group."""
    groups = defaultdict(set)
    for position, student in enumerate(students):
        if group := squash(student.group):
            groups[group].add(position)
    return {h.id: groups[squash(h.name)] for h in handins if squash(h.name) in groups}


def _by_name(handins: Sequence[Handin], students: Sequence[Enrolled]) -> dict[str, set[int]]:
    owners = defaultdict(set)
    for position, student in enumerate(students):
        for spelling in spellings(student.name):
            owners[spelling].add(position)
        for text in student.ids:  # some Brightspace sites put the username before the name
            owners[squash(text + student.name)].add(position)
    named = {}
    for handin in handins:
        found = owners.get(squash(handin.name or handin.id), set())
        # Two emails that differ belong to two people, whatever their names.
        if others := {i for i in found if not (handin.email and students[i].email)}:
            named[handin.id] = others
    return named


def _enriched(handin: Handin, rows: list[Enrolled]) -> Handin:
    ids = [text for row in rows for text in (*row.ids, row.email) if text]
    handin = replace(handin, other_ids=tuple(dict.fromkeys((*handin.other_ids, *ids))))
    if len(rows) != 1:
        return replace(handin, members=tuple(row.name for row in rows))
    return replace(handin, name=rows[0].name or handin.name, email=handin.email or rows[0].email)
