"""A class's download, as one small record for each student. Files are read only when asked for."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, tzinfo
from functools import partial, reduce
from pathlib import Path, PurePosixPath
from typing import IO

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.classroom.attempts import is_zip, latest_attempts, overlaid
from mlgrade.classroom.gradescope_export import Recorded
from mlgrade.classroom.layouts import Bundle, Claim, Hints, Layout, is_asked_for, is_work, recognise
from mlgrade.classroom.members import (
    Member,
    escapes,
    list_members,
    open_member,
    parents,
    read_member,
    same_content,
)
from mlgrade.classroom.moodle import Status
from mlgrade.classroom.people import Person, fold, some, unused
from mlgrade.errors import StaffError
from mlgrade.model.report import Flag
from mlgrade.submission.files import MAX_INNER_ZIP_BYTES, MB, Entry, Files, Reader

# What could pass for a student. The rest of the junk is skipped when their files are read.
_CLUTTER = re.compile(
    r"(?<![^/])(\.(?!\./)|~\$|(__macosx|__pycache__|thumbs\.db|desktop\.ini)(/|$))", re.IGNORECASE
)
_REFUSED = Flag(
    "over_limit",
    "Gradescope refused this submission as over the limit, so the code's score is the one that "
    "Gradescope kept. The written answers and the feedback are the refused files'. To grade the "
    "earlier submission, activate it and export again.",
)

Upload = tuple[tuple[str, Member], ...]  # each file with the name that the student gave it


class Handin(Person, frozen=True, kw_only=True):
    """One student's submission. The members of a group each have one, with the same files."""

    files: Upload = ()
    earlier: tuple[Upload, ...] = ()  # those that `files` adds to, oldest first, if any is a zip
    submitted: datetime | None = None  # always with a time zone
    late: bool | None = None  # Canvas gives this flag in place of a time
    moodle: Status | None = None  # from the worksheet
    gradescope: Recorded | None = None
    group: tuple[str, ...] = ()  # every member's id, when there are several
    flags: tuple[Flag, ...] = ()  # for staff: they may name other students


class Unassigned(Struct, frozen=True):
    path: str
    reason: str


class Download(Struct, frozen=True, kw_only=True):
    """Every file is in a hand-in, in `unassigned` or in `ignored`."""

    layout: Layout
    handins: tuple[Handin, ...]  # in order of id
    unassigned: tuple[Unassigned, ...]
    ignored: tuple[str, ...]  # what systems leave behind, and the platform's own records
    notes: tuple[str, ...]
    lost: tuple[Person, ...] = ()  # listed as having submitted, but with no file here


def read_source(
    source: Path,
    assignment: str,
    files: Sequence[str],
    *,
    pattern: str | None = None,
    exclude: Collection[Path] = (),
    canvas_ids: Collection[str] = (),
    zone: tzinfo | None = None,
) -> Download:
    """Find the students in a folder or a zip, for the assignment with this name and these files.

    Pass the output folder in `exclude`, in case it lies inside `source`. A roster's `canvas_ids`
    settle the rare Canvas file name that can be read in two ways. Times that name no zone are
    taken to be in `zone`.
    """
    members = list_members(source, exclude)
    hints = Hints(assignment, files, frozenset(canvas_ids), zone)
    usable = _without_clutter(members)
    if not usable:
        raise StaffError(f"{source} holds no submissions: it is empty.")
    layout, claims, notes = recognise(usable, source.resolve().stem, hints, pattern)

    bundles: dict[Bundle, list[Claim]] = defaultdict(list)
    for claim in claims:
        if not claim.is_lost:
            bundles[claim.bundle].append(claim)
    reasons = {}
    if layout in ("pattern", "blackboard", "brightspace"):
        bundles, earlier = latest_attempts(bundles, hints, cumulative=layout == "brightspace")
        reasons = {claim.member: "an earlier attempt" for claim in earlier}
    handins = _handins(bundles, hints)
    if not handins:
        raise StaffError(
            f"Found no students in {source}; its first file is '{usable[0].path}'. For one "
            "submission use `mlgrade grade`, and for other file names use --pattern."
        )

    assigned = {member for h in handins for upload in (*h.earlier, h.files) for _, member in upload}
    for claim in claims:
        if claim.name and claim.member not in reasons:
            reasons[claim.member] = "a newer file has the same name"
    records = {claim.member for claim in claims if not claim.name}
    rest = [m for m in members if m not in assigned and not m.path.endswith("/")]
    ignored = {m for m in rest if m in records or _CLUTTER.search(m.path)}
    unowned = "its name does not say whose it is"
    if layout == "nbgrader":
        unowned = "not in a student's folder for this assignment"
    unassigned = [
        Unassigned(m.path, reasons.get(m) or (m.problem and f"it {m.problem}") or unowned)
        for m in rest
        if m not in ignored
    ]

    if len(handins) == 1 and layout in ("folders", "files"):
        notes.append(
            f"Found one submission only, '{handins[0].id}'. If that is the whole class's folder or "
            "zip, give it as the source."
        )
    if doubtful := [h.id for h in handins if any(flag.holds for flag in h.flags)]:
        notes.append(f"Check which files were graded for {some(doubtful)}.")
    return Download(
        layout=layout,
        handins=handins,
        unassigned=tuple(unassigned),
        ignored=tuple(m.path for m in rest if m in ignored),
        notes=tuple(notes),
        lost=tuple(owner for claim in claims if claim.is_lost for owner in claim.bundle.owners),
    )


def read_handin(handin: Handin, largest: int = 0) -> Files:
    """One student's files, with the limits and notes of `mlgrade.submission.read_files`.

    It keeps nothing open, so any process may call it. It raises StaffError when the download
    itself cannot be read: that student is then not graded, which is not the same as a zero.
    """
    if not handin.earlier:
        return _read(handin.files, largest)
    uploads = (_read_part(upload, largest) for upload in (*handin.earlier, handin.files))
    return reduce(overlaid, uploads)


def _read_part(upload: Upload, largest: int) -> Files:
    """A zip without code also stays whole, since another upload's code may open it."""
    files = _read(upload, largest)
    if any(map(is_work, files.contents)):
        return files
    whole = {
        name: read_member(member)
        for name, member in upload
        if is_zip(name)
        and "/" not in name
        and not member.problem
        and member.size <= MAX_INNER_ZIP_BYTES
    }
    return replace(files, contents=files.contents | whole)


def _read(upload: Upload, largest: int) -> Files:
    reader, failures = Reader(largest), []

    def fetch(member: Member) -> IO[bytes]:
        try:
            return open_member(member)
        except StaffError as error:
            failures.append(error)  # the reader would turn it into a note for the student
            raise

    def entries() -> Iterator[Entry]:
        for name, member in upload:
            if not (path := reader.admit(name)):
                continue
            if member.problem:
                reader.refuse(path, f"it {member.problem}")
            elif member.packed and member.size > reader.room:
                reader.refuse(path, f"it is larger than {reader.room // MB} MB")
            else:
                yield Entry(path, member.size, partial(fetch, member))

    files = reader.read(entries())
    if failures:
        raise failures[0]
    return files


def _without_clutter(members: list[Member]) -> list[Member]:
    """A folder that holds nothing else stays, as an empty one: somebody did submit it."""
    kept, emptied = [], set()
    for member in members:
        # An entry that starts by leaving the download has no owner, and must not hide the layout.
        if escapes("".join(member.path.partition("/")[:2])):
            continue
        if clutter := _CLUTTER.search(member.path):
            emptied.add(member.path[: clutter.start()])
        else:
            kept.append(member)
    filled = {folder for path in (*emptied, *(m.path for m in kept)) for folder in parents(path)}
    return kept + [Member(folder, "") for folder in sorted(emptied - filled - {""})]


def _handins(bundles: dict[Bundle, list[Claim]], hints: Hints) -> tuple[Handin, ...]:
    """Submissions that give the same id stay apart: the first keeps it, the others are numbered."""
    owned = sorted(
        ((owner, bundle) for bundle in bundles for owner in bundle.owners),
        key=lambda pair: (pair[0].id, not pair[1].origin.endswith("/"), pair[1].origin),
    )
    taken, first = {owner.id for owner, _ in owned}, set()
    ids = []
    teams, alike = defaultdict(list), defaultdict(list)
    for owner, bundle in owned:
        ids.append(unused(owner.id, taken) if owner.id in first else owner.id)
        first.add(owner.id)
        teams[bundle].append(ids[-1])
        alike[fold(owner.id)].append(f"'{ids[-1]}' ({bundles[bundle][0].member.path})")

    handins = []
    for name, (owner, bundle) in zip(ids, owned, strict=True):
        claims = bundles[bundle]
        *earlier, (files, flags) = (
            _files([claim for claim in claims if claim.age == age], hints)
            for age in sorted({claim.age for claim in claims}, reverse=True)
        )
        flags += [flag for _, own in earlier for flag in own]
        if len(twins := alike[fold(owner.id)]) > 1:
            doubt = f"Graded separately, but perhaps one student's: {some(twins)}."
            flags.append(Flag("same_id", doubt))
        if bundle.recorded and bundle.recorded.kept_score is not None:
            flags.append(_REFUSED)
        handin = Handin(
            id=name,
            name=owner.name,
            email=owner.email,
            other_ids=(*owner.other_ids, owner.id) if name != owner.id else owner.other_ids,
            files=files,
            earlier=tuple(upload for upload, _ in earlier),
            submitted=bundle.time if bundle.time and bundle.time.tzinfo else None,
            late=bundle.late,
            gradescope=bundle.recorded,
            flags=tuple(flags),
        )
        handins.append(replace(handin, group=tuple(teams[bundle])) if teams[bundle][1:] else handin)
    return tuple(sorted(handins, key=lambda handin: handin.id))


def _files(claims: list[Claim], hints: Hints) -> tuple[Upload, list[Flag]]:
    files: dict[str, Member] = {}
    flags = list(dict.fromkeys(flag for claim in claims for flag in claim.flags))
    for claim in sorted(claims, key=lambda claim: claim.order):
        name = claim.name or (PurePosixPath(claim.member.path).name if claim.member.problem else "")
        if name:  # an empty folder's too, which the student's code may write into
            if name in files and not name.endswith("/"):
                fact = f"Two files are called '{name}'. Graded '{claim.member.path}'."
                differ = not same_content(files[name], claim.member)
                flags.append(Flag("same_file_name", fact, holds=differ))
            files[name] = claim.member
    copies = [name for name in files if is_asked_for(name.rpartition("/")[2], hints)]
    depth = min((name.count("/") for name in copies), default=0)
    places = {name.rpartition("/")[0] for name in copies if name.count("/") == depth}
    if len(places) > 1:
        doubt = f"This may be several students' work: it has {some(sorted(places), 3)}."
        first, *others = (files[name] for name in copies if name.count("/") == depth)
        differ = not all(same_content(first, other) for other in others)
        flags.append(Flag("several_students", doubt, holds=differ))
    return tuple(sorted(files.items())), flags
