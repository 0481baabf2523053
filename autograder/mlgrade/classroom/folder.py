"""The output folder: where each file goes, and what is remembered between runs.

A file that no longer tells the truth is removed before its replacement is made, so a run that
stops halfway leaves files missing, never misleading.
"""

import errno
import itertools
import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from mlgrade.classroom.people import file_stems
from mlgrade.classroom.stamps import digest
from mlgrade.classroom.workbooks import SUFFIXES
from mlgrade.errors import StaffError
from mlgrade.files import write_atomic
from mlgrade.model.report import Report, from_fields, to_json
from mlgrade.submission import Files

T = TypeVar("T")
_PAGE = b"<!doctype html><!-- mlgrade "
_RESULT = b'{\n  "format": 1,\n  "assignment": '


class Saved(Struct, frozen=True):
    """A student's last grading."""

    files: str  # the digest of the submission
    key: str  # the key's stamp; empty when the next full run must grade it again
    report: Report
    preferred: tuple[str, ...] = ()  # the files that staff had chosen among rivals
    attached: dict[str, str] = {}  # by written question: a digest of its images and documents
    searched: bool = False  # whether its failures have been searched for their faulty lines


class Published(Struct, frozen=True):
    """What the last complete run said, from which the next one lists its changes."""

    assignment: str
    scores: dict[str, dict[str, float | None]]  # by student, then by question


class Entered(Struct, frozen=True):
    """Which of a student's work staff's values are about. Keys are columns of grades.csv."""

    work: dict[str, str]  # the digest of what a value entered now would be about
    tied: dict[str, tuple[float, str]] = {}  # each value, and that digest when it was entered


class Folder:
    def __init__(self, path: Path, ids: Iterable[str] = ()) -> None:
        self.path, self.stems = path, file_stems(ids)
        self.grades, self.upload = path / "grades.csv", path / "upload.csv"
        self.marks, self.changes = path / "marks.csv", path / "changes.csv"
        self.overview, self.workbook = path / "report.html", path / "grades.xlsx"
        self._results, self._pages = path / "results", path / "feedback"
        self._cache = path / ".mlgrade-cache"
        self.record, self._files = self._cache / "class", self._cache / "files"
        self.store = path / "marking.sqlite"
        self.feedback_zip, self.mail_merge = path / "feedback.zip", path / "feedback.csv"
        # Whatever speaks of the whole class, and so goes when one result does.
        self._summaries = (
            self.grades,
            self.workbook,
            self.overview,
            self.feedback_zip,
            self.mail_merge,
        )

    @property
    def written_to(self) -> tuple[Path, ...]:
        files = (*self._summaries, self.upload, self.marks, self.changes, self.store)
        sheets = (self.path / "marks-new-rows.txt", *self.further_sheets())
        return (*files, *sheets, self._results, self._pages)

    def outputs(self) -> tuple[Path, ...]:
        """What holds students' grades, if a class has been graded into this folder."""
        return self.written_to if self._cache.is_dir() else ()

    def further_sheets(self) -> list[Path]:
        """Other markers' copies of marks.csv, such as marks-bo.csv."""
        names = (
            n for n in _names(self.path) if re.fullmatch(r"marks[-_ (].*\.(csv|xlsx?|ods)", n, re.I)
        )
        return [self.path / name for name in sorted(names)]

    def misnamed_sheets(self) -> list[str]:
        """Files that seem to hold marks, such as bo-marks.csv, but whose names are not read."""
        read = (self.marks, *map(self.marks.with_suffix, SUFFIXES), *self.further_sheets())
        alike = r"(?![.~])(.*[^a-z])?marks.*\.([ct]sv|xls[xm]?|ods|numbers)"
        return [
            name
            for name in sorted(_names(self.path))
            if re.fullmatch(alike, name, re.I) and (self.path / name).exists()
            if not any(path.exists() and path.samefile(self.path / name) for path in read)
        ]

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other runs out. The system lets go when this process ends, however it does."""
        try:
            self._cache.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(self._cache / "lock", os.O_RDWR | os.O_CREAT, 0o666)
        except OSError as error:
            raise StaffError(f"Cannot write to {self.path}: {error.strerror}.") from None
        try:
            if _is_taken(descriptor):
                raise StaffError(f"Another run is writing to {self.path}. Wait for it, or stop it.")
            yield
        finally:
            os.close(descriptor)

    def claim_names(self) -> list[str]:
        """Move aside staff's own files that have an output's name, and return a note on each.

        Folders of format 1 had none of these three, so staff may have saved their own there.
        """
        claimed, notes = self._cache / "claimed", []
        for path in () if claimed.exists() else (self.workbook, self.feedback_zip, self.mail_merge):
            if path.exists():
                names = (path.with_stem(f"{path.stem}-kept-{n}") for n in itertools.count(1))
                kept = next(name for name in names if not name.exists())
                try:
                    path.rename(kept)
                except OSError as error:
                    raise StaffError(f"Cannot move {path} aside: {error.strerror}.") from None
                notes.append(f"mlgrade writes a {path.name}, so yours is now {kept.name}.")
        write_atomic(claimed, b"")
        return notes

    def page(self, student: str) -> Path:
        return self._pages / f"{self.stems[student]}.html"

    def load(self, student: str) -> Saved | None:
        fields = _load(self._cache / digest(student)[:32], dict) or {}
        with suppress(msgspec.ValidationError, LookupError, TypeError):
            report = from_fields(fields.pop("report"))
            return msgspec.convert({**fields, "report": report}, Saved)
        return None

    def save(self, student: str, saved: Saved) -> None:
        write_atomic(self._cache / digest(student)[:32], msgspec.msgpack.encode(saved))

    def keep_files(self, content: str, files: Files) -> None:
        """Copy a submission, under its digest, so that marking does not need the download."""
        if not (self._files / content).exists():
            write_atomic(self._files / content, msgspec.msgpack.encode(files))

    def load_files(self, content: str) -> Files:
        """The submission with this digest."""
        if files := _load(self._files / content, Files):
            return files
        remove(self._files / content)  # if it is damaged, the next run must not take it as kept
        raise StaffError(f"{self.path} lacks a student's files. Run grade-class again.")

    def sweep_files(self, contents: Collection[str]) -> None:
        """Remove the copy of every other submission."""
        remove(*(self._files / name for name in _names(self._files) if name not in contents))

    def published(self) -> Published | None:
        return _load(self._cache / "published", Published)

    def publish(self, published: Published) -> None:
        write_atomic(self._cache / "published", msgspec.msgpack.encode(published))

    def entered(self) -> dict[str, Entered] | None:
        """By student. None if there is nothing to go by."""
        return _load(self._cache / "entered", dict[str, Entered])

    def keep_entered(self, entered: dict[str, Entered]) -> None:
        write_atomic(self._cache / "entered", msgspec.msgpack.encode(entered))

    def write_result(self, student: str, report: Report | None) -> None:
        path = self._results / f"{self.stems[student]}.json"
        data = to_json(report) if report else b""
        if _start(path, len(data) + 1) != data:
            remove(self.page(student), *self._summaries)
            write_atomic(path, data) if data else remove(path)

    def write_page(self, path: Path, stamp: str, render: Callable[[], str]) -> None:
        """A page starts with the stamp of what it shows, and is rendered only if that differs."""
        first = _PAGE + f"{stamp[:32]} -->\n".encode()
        if _start(path, len(first)) != first:
            write_atomic(path, first.decode() + render())

    def sweep(self, students: Collection[str]) -> None:
        """Remove the results and pages of anyone else, and the drafts that a killed run left."""
        stems = {self.stems[student] for student in students}
        for folder, suffix, mark in (
            (self._results, ".json", _RESULT),
            (self._pages, ".html", _PAGE),
        ):
            for name in _names(folder):
                gone = name.endswith(suffix) and name.removesuffix(suffix) not in stems
                if gone and _start(folder / name, len(mark)) == mark:  # and so not staff's own
                    remove(folder / name, *self._summaries)
        for folder in (self.path, self._results, self._pages, self._cache):
            remove(*(folder / n for n in _names(folder) if re.fullmatch(r"\.[0-9a-f]{16}\.tmp", n)))


def remove(*paths: Path) -> None:
    for path in paths:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            advice = " If it is open in another program, close it." * os.path.isfile(path)
            raise StaffError(f"Cannot replace {path}: {error.strerror}.{advice}") from None


def _is_taken(descriptor: int) -> bool:
    """Lock the file, unless another process has. A file system without locks stops nobody."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            # Unlike flock, this does not pass to forked graders, which may outlive a killed run.
            fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return error.errno in (errno.EACCES, errno.EAGAIN)
    return False


def _names(folder: Path) -> list[str]:
    return os.listdir(folder) if os.access(folder, os.R_OK) and folder.is_dir() else []


def _start(path: Path, size: int) -> bytes:
    with suppress(OSError), open(path, "rb") as file:
        return file.read(size)
    return b""


def _load(path: Path, record: type[T]) -> T | None:
    """Whatever is missing, damaged or from another release is simply worked out again."""
    try:
        return msgspec.msgpack.decode(path.read_bytes(), type=record)
    except (OSError, msgspec.DecodeError, UnicodeError):
        return None
