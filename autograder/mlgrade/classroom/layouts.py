"""Recognising a download's layout, and so whose each of its files is."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from datetime import datetime, tzinfo
from pathlib import PurePosixPath
from typing import Literal

from msgspec import Struct

from mlgrade.assignment.policy import parse_time
from mlgrade.classroom.gradescope_export import Recorded, read_metadata
from mlgrade.classroom.members import Member, read_member
from mlgrade.classroom.patterns import BLACKBOARD_RECEIPT, compile_pattern, read_time, system_of
from mlgrade.classroom.people import Person, fold, some
from mlgrade.errors import StaffError
from mlgrade.model.report import Flag
from mlgrade.text import decode

Layout = Literal[
    "folders",
    "files",
    "canvas",
    "moodle",
    "gradescope",
    "nbgrader",
    "blackboard",
    "brightspace",
    "pattern",
]
Listing = list[tuple[str, Member]]  # each member with its path below some folder

_WORK = re.compile(r"(\.(py|ipynb|zip))+(\.txt|\.json)?$", re.IGNORECASE)
_MOODLE = re.compile(r"([^/]*?)_(?:(\d*)_)?assignsubmission_[a-z]+(?:_?/|_)(.*)", re.DOTALL)
_CANVAS = re.compile(
    r"([^/]*?)_(?:(late)_)?(\d+)_(?:(\d+)_(.+)|((?:text|link)\.html))", re.I | re.S
)
_CANVAS_ANONYMOUS = re.compile(r"(?:(late)_)?anon_(\w{5})_(?:(\d+)_)?(.+)", re.I | re.S)
# From the eighth upload of a name, Canvas adds this in place of a number.
_CANVAS_UUID = re.compile(r"-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(?=(\.\w+)*$)", re.I)
_NBGRADER_COURSE = {"nbgrader_config.py", "gradebook.db", "source", "release", "autograded"}


class Bundle(Struct, frozen=True, kw_only=True):
    """What the download presents as one submission. Only files of equal bundles join."""

    owners: tuple[Person, ...]
    origin: str = ""  # tells apart submissions that give the same id
    time: datetime | None = None
    attempt: int | None = None
    late: bool | None = None
    recorded: Recorded | None = None


class Claim(Struct, frozen=True):
    bundle: Bundle
    member: Member
    name: str  # as the student named it; empty when the member only shows that they submitted
    order: int = 0  # of two files with one name, the higher is the newer
    flags: tuple[Flag, ...] = ()
    age: int = 0  # how many uploads ago it came, where only unpacking shows what it replaces
    is_lost: bool = False  # the member lists a submission of which the download has no file


class Hints(Struct, frozen=True):
    assignment: str
    files: Sequence[str]  # those that the assignment asks for
    canvas_ids: Collection[str]
    zone: tzinfo | None = None


def recognise(
    members: list[Member], top: str, hints: Hints, pattern: str | None
) -> tuple[Layout, list[Claim], list[str]]:
    """Look in the download, which is called `top`, and then inside each folder that wraps it."""
    levels = [(top, [(member.path, member) for member in members])]
    while True:
        folder, listing = levels[-1]
        if pattern is None and (found := _platform(folder, listing, hints)):
            return found
        if not (inner := _wrapper(listing, hints)):
            break
        levels.append((inner, _below(listing, inner)))

    if pattern is None:
        claims = _plain(listing, hints)
        in_folders = any(claim.bundle.origin.endswith("/") for claim in claims)
        return "folders" if in_folders else "files", claims, []
    for _, outer in reversed(levels):
        if claims := _matching(outer, pattern, hints):
            system = system_of(outer)
            return system[0] if system else "pattern", claims, []
    raise StaffError(f"--pattern matches no file. One is called '{listing[0][0]}'.")


def _platform(
    folder: str, listing: Listing, hints: Hints
) -> tuple[Layout, list[Claim], list[str]] | None:
    if metadata := dict(listing).get("submission_metadata.yml"):
        return "gradescope", *_gradescope(listing, metadata)
    if claims := _prevailing(listing, _moodle):
        return "moodle", claims, []
    if (system := system_of(listing)) and (claims := _matching(listing, system[1], hints)):
        layout, pattern = system
        index = [Claim(Bundle(owners=()), m, "") for path, m in listing if path == "index.html"]
        note = f"Read as a {layout.title()} download, with --pattern '{pattern}'."
        return layout, claims + index, [note]
    if claims := _prevailing(listing, lambda path, member: _canvas(path, member, hints)):
        # In 'ada_2031_03_losses.py' and 'bo_2031_03_losses.py' the first number is no user id.
        owners = {claim.bundle.owners[0] for claim in claims}
        if 2 * len({owner.id for owner in owners}) > len(owners):
            return "canvas", claims, []
    if _is_nbgrader(folder, listing, hints):
        return "nbgrader", *_nbgrader(listing, hints)
    return None


def _top(path: str) -> str:
    return path.partition("/")[0]


def _folders(listing: Listing) -> set[str]:
    return {_top(path) for path, _ in listing if "/" in path}


def _below(listing: Listing, folder: str) -> Listing:
    prefix = folder + "/"
    return [(path.removeprefix(prefix), m) for path, m in listing if path.startswith(prefix)]


def is_asked_for(name: str, hints: Hints) -> bool:
    """Whether this is the assignment's own file name, perhaps as 'losses (1).ipynb'."""
    return any(fold(PurePosixPath(file).stem) == original_name(name) for file in hints.files)


def original_name(name: str) -> str:
    """What the copies of a file have in common: 'losses' for 'Losses (1).ipynb' and 'losses.py'."""
    return re.sub(r"(\s*\(\d+\)|-\d)(?=(\.\w+)?$)", "", fold(_WORK.sub("", name)))


def is_work(name: str) -> bool:
    """Whether a file of this name may hold code."""
    return bool(_WORK.search(name))


def _wrapper(listing: Listing, hints: Hints) -> str | None:
    """The folder that holds the whole class, if this level is no more than a way to it."""
    folders = _folders(listing)
    if "submitted" in folders and _NBGRADER_COURSE & {_top(path) for path, _ in listing}:
        return "submitted"
    if len(folders) != 1:
        return None
    (folder,) = folders
    inside = _below(listing, folder)
    work = [path for path, _ in inside if _WORK.search(path)]
    direct = [path for path in work if "/" not in path]
    asked = [path for path in work if is_asked_for(path.rpartition("/")[2], hints)]
    students = {_top(path) for path in asked if "/" in path}
    beside = [
        path
        for path, _ in listing
        if "/" not in path and _WORK.search(path) and not is_asked_for(path, hints)
        if fold(path) != fold(folder) + ".zip"
    ]
    # The folder is one student's if others' work lies beside it, or if it holds the work itself.
    if len(students) <= max(len(beside), 1) and (beside or set(direct) & set(asked)):
        return None
    if not direct and set(map(fold, _folders(inside))) == {fold(hints.assignment)}:
        return folder if any(path.count("/") > 1 for path in work) else None
    return folder if work else None


def _prevailing(listing: Listing, read: Callable[[str, Member], Claim | None]) -> list[Claim]:
    """The claims of a naming scheme, if it fits at least half of what could be a submission."""
    claims = [(_top(path), claim) for path, member in listing if (claim := read(path, member))]
    fitting = {top for top, _ in claims}
    others = {_top(path) for path, _ in listing if "/" in path or _WORK.search(path)} - fitting
    return [claim for _, claim in claims] if len(fitting) >= len(others) else []


def _moodle(path: str, member: Member) -> Claim | None:
    if not (match := _MOODLE.fullmatch(path)):
        return None
    name, participant, file = match.groups()
    bundle = Bundle(owners=(Person(id=participant or name, name=name),))
    if participant and participant != "0":
        return Claim(bundle, member, file)
    doubt = (
        f"Moodle filed this under '{name}', with no student's id. Everyone who is in no group "
        "shares that submission, so check whose work it is."
    )
    return Claim(bundle, member, file, flags=(Flag("unsure_owner", doubt),))


def _canvas(path: str, member: Member, hints: Hints) -> Claim | None:
    flags = []
    if match := _CANVAS_ANONYMOUS.fullmatch(path):
        name, (late, user, attachment, file) = "", match.groups("")
    elif match := _CANVAS.fullmatch(path):
        name, late, user, attachment, file, page = match.groups("")
        file = file or page
        # A third number is the end of a name ('team_1') or the start of a file's ('1_losses.py').
        more = re.fullmatch(r"(\d+)_(.+)|(?:text|link)\.html", file) if attachment else None
        if more and not late and user not in hints.canvas_ids:
            sure = attachment in hints.canvas_ids
            if sure or len(user) <= 2 < len(attachment) <= len(more[1] or attachment):
                name, user, attachment = f"{name}_{user}", attachment, more[1] or ""
                file = more[2] or file
            if not sure and not page:
                doubt = f"'{path}' can be read with two Canvas ids; {user} was taken."
                flags.append(Flag("unsure_owner", doubt))
    else:
        return None
    bundle = Bundle(owners=(Person(id=user, name=name),), late=bool(late))
    return Claim(bundle, member, _CANVAS_UUID.sub("", file), int(attachment or 0), tuple(flags))


def _gradescope(listing: Listing, metadata: Member) -> tuple[list[Claim], list[str]]:
    if metadata.problem:
        raise StaffError(f"'{metadata.path}' {metadata.problem}.")
    bundles = {
        folder: Bundle(
            owners=upload.submitters, origin=folder, time=upload.time, recorded=upload.recorded
        )
        for folder, upload in read_metadata(read_member(metadata)).items()
        if upload.submitters
    }
    claims = [
        Claim(bundles[_top(path)], member, path.partition("/")[2])
        for path, member in listing
        if "/" in path and _top(path) in bundles
    ]
    # They are left ungraded: the export may be incomplete, and that is no reason for a zero.
    folders = _folders(listing)
    lost = [Claim(b, metadata, "", is_lost=True) for f, b in bundles.items() if f not in folders]
    who = some(person.id for claim in lost for person in claim.bundle.owners)
    notes = [f"The export lists a submission but holds no files for {who}."] if lost else []
    return [*claims, *lost, Claim(Bundle(owners=()), metadata, "")], notes


def _is_nbgrader(folder: str, listing: Listing, hints: Hints) -> bool:
    paths = [path.split("/") for path, _ in listing]
    stamped = {parts[0] for parts in paths if parts[2:] == ["timestamp.txt"]}
    if 2 * len(stamped) > len(_folders(listing)):
        return True
    return (
        fold(folder) == "submitted"
        and any(len(parts) > 2 and fold(parts[1]) == fold(hints.assignment) for parts in paths)
        and not any(len(parts) == 2 and _WORK.search(parts[1]) for parts in paths)
    )


def _nbgrader(listing: Listing, hints: Hints) -> tuple[list[Claim], list[str]]:
    split = [(path.split("/", 2), member) for path, member in listing if path.count("/") > 1]
    names = sorted({parts[1] for parts, _ in split})
    chosen = [name for name in names if fold(name) == fold(hints.assignment)]
    notes = []
    if not chosen:
        # The course may call the assignment something else, such as 'ps1'.
        asked = {parts[1] for parts, _ in split if is_asked_for(parts[2], hints)}
        if len(asked) != 1:
            raise StaffError(
                f"nbgrader's submitted/ has no assignment called '{hints.assignment}', only "
                f"{some(names)}. Choose one with --pattern '{{student}}/{names[0]}/{{file}}'."
            )
        chosen = list(asked)
        notes.append(f"Graded nbgrader's assignment '{chosen[0]}'.")
    split = [(parts, member) for parts, member in split if parts[1] in chosen]
    times = {(s, a): _timestamp(m, hints) for (s, a, file), m in split if file == "timestamp.txt"}
    claims = []
    for (student, name, file), member in split:
        bundle = Bundle(owners=(Person(id=student),), origin=name, time=times.get((student, name)))
        claims.append(Claim(bundle, member, "" if file == "timestamp.txt" else file))
    return claims, notes


def _timestamp(member: Member, hints: Hints) -> datetime | None:
    if member.problem or member.size > 200:
        return None
    text = decode(read_member(member))
    with suppress(ValueError):
        return parse_time(text.strip() + " UTC")  # as nbgrader takes a time without a zone
    with suppress(ValueError):
        return parse_time(text, hints.zone)
    return None


def _matching(listing: Listing, pattern: str, hints: Hints) -> list[Claim]:
    regex = compile_pattern(pattern)
    claims = []
    for path, member in listing:
        # A receipt is named as a file with no name of its own would be.
        match = regex.fullmatch(path) or regex.fullmatch(BLACKBOARD_RECEIPT.sub(r"\1_", path))
        if not match or not match["student"].strip():
            continue
        fields = {key: value.strip() for key, value in match.groupdict().items()}
        name, email, stamp = (fields.get(key, "") for key in ("name", "email", "time"))
        time = read_time(stamp, hints.zone)
        # The first release took 'HW_1_ada_attempt_...' for 1_ada's, and its marks.csv says so.
        former = re.match(r"[^_/]*_([^/]+?)_attempt_", path)
        other_ids = (former[1],) if former and former[1] != fields["student"] else ()
        bundle = Bundle(
            owners=(Person(id=fields["student"], name=name, email=email, other_ids=other_ids),),
            origin="" if time else stamp,
            time=time,
            attempt=int(fields["attempt"]) if "attempt" in fields else None,
        )
        file = fields.get("file", path.rpartition("/")[2])
        if not file and BLACKBOARD_RECEIPT.search(path) and _has_typed_text(member):
            file = "submission_text.txt"
        claims.append(Claim(bundle, member, file))
    return claims


def _has_typed_text(receipt: Member) -> bool:
    """Whether the student wrote in Blackboard's text box, which only the receipt shows."""
    if receipt.problem or receipt.size > 2**20:
        return False
    typed = r"Submission Field:\s*(?!There is no student submission|Comments:)\S"
    return bool(re.search(typed, decode(read_member(receipt))))


def _plain(listing: Listing, hints: Hints) -> list[Claim]:
    """A folder or a file for each student, or a mixture."""
    claims, extras = [], []
    for path, member in listing:
        top, slash, rest = path.partition("/")
        if slash:
            claims.append(
                Claim(
                    Bundle(owners=(Person(id=top.strip() or top),), origin=top + "/"), member, rest
                )
            )
        elif not _WORK.search(path):
            extras.append((path, member))
        elif not is_asked_for(path, hints):
            owner = Person(id=_WORK.sub("", path).strip() or path)
            claims.append(Claim(Bundle(owners=(owner,), origin=path), member, path))
    # 'ada.md' beside 'ada.py' may hold her written answers.
    bundles = {claim.bundle.owners[0].id: claim.bundle for claim in reversed(claims)}
    stems = [(path.rpartition(".")[0], path, member) for path, member in extras]
    return claims + [Claim(bundles[stem], m, path) for stem, path, m in stems if stem in bundles]
