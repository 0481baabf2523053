"""marking.sqlite: all that was done in the marking app, as a log to which rows are only added.

A value is known by its `Key`, and is whatever the last action set it to. So the history is the
store itself, and to undo an action is to add one that sets the earlier values again.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from mlgrade.classroom.identity import Directory, Identity
from mlgrade.classroom.people import Person
from mlgrade.errors import StaffError

FORMAT = 1
_TABLES = (
    "CREATE TABLE actions (id INTEGER PRIMARY KEY, time TEXT NOT NULL, marker TEXT NOT NULL,"
    " summary TEXT NOT NULL, undoes INTEGER REFERENCES actions)",
    "CREATE TABLE changes (action INTEGER NOT NULL REFERENCES actions, kind TEXT NOT NULL,"
    " student TEXT NOT NULL, subject TEXT NOT NULL, value TEXT NOT NULL, identity TEXT NOT NULL)",
    "CREATE INDEX changes_by_action ON changes (action)",
    f"PRAGMA user_version = {FORMAT}",
)


class Item(Struct, frozen=True):
    """One line of a rubric."""

    points: float
    text: str
    origin: tuple[float, str] | None = None  # its points and text as written.toml last gave them
    removed: bool = False


class Mark(Struct, frozen=True):
    """What a marker made of one answer. Its score is worked out from today's rubric."""

    answer: str  # the stamp of the answer that the marker saw
    items: dict[str, float] = {}  # by item id: the share of the item's points that was given
    adjustment: float | None = None
    whole: float | None = None  # 0 for no points and 1 for full marks, whatever the rubric becomes
    from_full: bool = False  # whether the items and the adjustment count from full marks
    out_of: float | None = None  # what the question was worth


class Override(Struct, frozen=True):
    """A total that replaces everything else."""

    points: float
    reason: str


class LineComment(Struct, frozen=True):
    """A comment on a line of code. It quotes the line, which a resubmission may move."""

    file: str
    cell: int | None
    line: int
    code: str
    text: str

    @property
    def place(self) -> str:
        """As a diagnosis would name it."""
        cell = f", cell {self.cell}" if self.cell else ""
        return f"{self.file}{cell}, line {self.line}"


class FileChoice(Struct, frozen=True):
    """Which of several rival files to grade."""

    files: str  # the digest of the submission in which they were rivals
    path: str
    rivals: tuple[str, ...]


class Ruling(Struct, frozen=True):
    """Which source is right, where several disagree. It stands while the others say the same."""

    source: str
    overruled: dict[str, str]


# What a key of each kind holds. docs/formats.md says what its subject is.
_KINDS: dict[str, Any] = {
    "item": Item,
    "mark": Mark,
    "comment": str,
    "pages": tuple[str, ...],
    "line": LineComment,
    "override": Override,
    "extension": str,
    "days_late": float,
    "flag": str,
    "file": FileChoice,
    "ruling": Ruling,
    "setting": bool,
}


class Key(NamedTuple):
    """What a value is about."""

    kind: str
    student: str = ""
    subject: str = ""


class Action(Struct, frozen=True):
    """One thing that a marker did, with the values before and after it. None is no value."""

    id: int
    time: datetime
    marker: str
    summary: str
    undoes: int | None
    before: dict[Key, Any]
    after: dict[Key, Any]


class Conflict(StaffError):
    """What a marker meant to change has changed since they saw it."""


class Store:
    """The log, replayed into memory. Reading creates no file. Threads must take turns.

    Keys have the ids by which `people` go today, whichever they had when a value was entered.
    """

    def __init__(self, path: Path, people: Iterable[Person]) -> None:
        self.path = path
        self.renamed: dict[str, str] = {}  # today's id, by an earlier one
        self._directory = Directory(people)
        self._today = cache(self._look_up)
        self.actions: list[Action] = []
        self._values: dict[str, dict[Key, Any]] = defaultdict(dict)
        self._latest: dict[Key, Action] = {}
        self.refresh()

    @property
    def version(self) -> int:
        """The id of the last action."""
        return self.actions[-1].id if self.actions else 0

    def get(self, kind: str, student: str = "", subject: str = "") -> Any:
        """A value, or None."""
        return self._values[kind].get(Key(kind, student, subject))

    def every(self, kind: str) -> Mapping[Key, Any]:
        """The values of one kind, oldest key first."""
        return self._values[kind]

    def students(self) -> set[str]:
        """Everyone for whom there is a value."""
        return {key.student for values in self._values.values() for key in values if key.student}

    def latest(self, key: Key) -> Action | None:
        """The action that last set a key."""
        return self._latest.get(key)

    def refresh(self) -> None:
        """Take in what other processes have added."""
        if self.path.exists():
            with self._opened() as database:
                self._replay(database)

    def was_replaced(self) -> bool:
        """Whether the file has lost the last action read from it, as when a backup is put back."""
        if not self.actions or not self.path.exists():
            return bool(self.actions)
        last = self.actions[-1]
        with self._opened() as database:
            query = "SELECT time, marker, summary FROM actions WHERE id = ?"
            row = database.execute(query, (last.id,)).fetchone()
        return bool(row != (last.time.isoformat(), last.marker, last.summary))

    def write(
        self,
        marker: str,
        summary: str,
        values: Mapping[Key, Any],
        seen: int,
        undoes: int | None = None,
    ) -> None:
        """Save one action, whole or not at all. `seen` is the version that the marker looked at."""
        with self._opened() as database:
            database.execute("BEGIN IMMEDIATE")
            if not self._replay(database):
                for statement in _TABLES:
                    database.execute(statement)
            changed = {key: value for key, value in values.items() if value != self.get(*key)}
            for key in changed:
                if (other := self.latest(key)) and other.id > seen:
                    raise Conflict(
                        f"Not saved: {other.marker} changed this while you had it open "
                        f"({other.summary}). Look again, and repeat your change if it still holds."
                    )
            if not changed and not undoes:
                return
            now = datetime.now().astimezone().isoformat(timespec="seconds")
            row = (now, marker, summary, undoes)
            action = database.execute("INSERT INTO actions VALUES (NULL, ?, ?, ?, ?)", row)
            identity = self._directory.identity
            database.executemany(
                "INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?)",
                [
                    (action.lastrowid, *key, _json(value), _json(identity(key.student)))
                    for key, value in changed.items()
                ],
            )
            database.execute("COMMIT")
            self._replay(database)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """Closing it rolls back whatever was not committed."""
        try:
            with closing(sqlite3.connect(self.path, timeout=20, isolation_level=None)) as database:
                yield database
        except (sqlite3.Error, msgspec.DecodeError) as error:
            raise StaffError(f"Cannot use {self.path}, which holds the marks: {error}.") from None

    def _replay(self, database: sqlite3.Connection) -> bool:
        """Apply the actions that are new. False if the file has no tables yet."""
        (written_as,) = database.execute("PRAGMA user_version").fetchone()
        if written_as > FORMAT:
            raise StaffError(f"{self.path} was written by a newer mlgrade. Upgrade this one.")
        if not written_as:
            return False
        rows = database.execute(
            "SELECT id, time, marker, summary, undoes, kind, student, subject, value, identity"
            " FROM actions LEFT JOIN changes ON action = id"
            " WHERE id > ? ORDER BY id, changes.rowid",
            (self.version,),
        ).fetchall()
        for number, time, marker, summary, undoes, kind, student, subject, text, identity in rows:
            if number != self.version:
                when = datetime.fromisoformat(time)
                self.actions.append(Action(number, when, marker, summary, undoes, {}, {}))
            if kind:
                value = msgspec.json.decode(text, type=_KINDS[kind]) if text != "null" else None
                self._apply(
                    self.actions[-1], Key(kind, self._today(student, identity), subject), value
                )
        return True

    def _look_up(self, student: str, identity: str) -> str:
        today = self._directory.today(student, msgspec.json.decode(identity, type=Identity))
        if today != student:
            self.renamed[student] = today
        return today

    def _apply(self, action: Action, key: Key, value: Any) -> None:
        action.before[key], action.after[key] = self.get(*key), value
        self._latest[key] = action
        if value is None:
            self._values[key.kind].pop(key, None)
        else:
            self._values[key.kind][key] = value


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
