"""Reads a file, folder or zip into memory, within limits."""

import io
import os
import posixpath
import re
import stat
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import IO

from msgspec import Struct

from mlgrade.errors import StaffError

MB = 2**20
MAX_ENTRIES = 100_000
MAX_FOLDER_DEPTH = 32
MAX_ZIP_DEPTH = 3
MAX_WORK_FILES = 1_000  # Python files, notebooks and zips
MAX_SCRIPT_BYTES = 10 * MB
MAX_FILE_BYTES = 100 * MB  # notebooks carry their plots
MAX_TOTAL_BYTES = 200 * MB
# Other files have a budget of their own, so that a data set cannot crowd out the work.
MAX_OTHER_FILES = 5_000
MAX_INNER_ZIP_BYTES = 20 * MB  # a larger one beside code is taken for a data set

_JUNK = re.compile(
    r"\.(git|hg|svn|idea|vscode|venv|tox|history|trash.*|ds_store|ipynb_checkpoints|\w+_cache)"
    r"|\.virtual_documents|\._.*|\.#.*|__macosx|__pycache__|_checker|node_modules"
    r"|(site|dist)-packages|thumbs\.db|desktop\.ini",
    re.IGNORECASE,
)
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_INSTALLED = re.compile(
    r"bin|scripts|lib|lib64|libs|libexec|library|dlls|include|share|etc|man|ssl|tools|pkgs|envs"
    r"|conda-meta|[\w-]+-linux-gnu",
    re.IGNORECASE,
)
_WORK = re.compile(r"\.(py|ipynb)(\.txt|\.json)?$", re.IGNORECASE)
_TEXT = re.compile(r"\.(md|txt|markdown)$", re.IGNORECASE)


class Files(Struct, frozen=True):
    """What was handed in, by relative path with forward slashes."""

    contents: dict[str, bytes]
    notes: tuple[str, ...] = ()  # what was refused, and why
    problem: str | None = None  # why the whole submission was refused
    unread: tuple[str, ...] = ()  # files that are not code, and too large or too many
    folders: tuple[str, ...] = ()  # the empty ones, each with a slash at its end
    preferred: tuple[str, ...] = ()  # files to grade in place of the likeliest ones

    def on_disk(self, home: str = "") -> dict[str, bytes]:
        """The files and the empty folders, as a file system can hold them.

        A zip beside code was read both whole and unpacked. It stays whole, unless `home` is in it.
        """
        files = {**dict.fromkeys(self.folders, b""), **self.contents}
        for path in [path for path in self.contents if path.lower().endswith(".zip")]:
            unpacked = [other for other in files if other.startswith(f"{path}/")]
            for other in [path] if home.startswith(f"{path}/") else unpacked:
                files.pop(other, None)
        return files


class Entry(Struct, frozen=True):
    """A file that has not been read yet."""

    path: str
    size: int
    open: Callable[[], IO[bytes]]


class _OverLimit(Exception):
    pass


def read_files(path: Path, largest: int = 0) -> Files:
    """Read a folder, a zip, or one file without its siblings, which may be other people's.

    `largest` is the size that an assignment allows an artifact, if that is above the usual limit.
    """
    if not os.path.lexists(path):
        raise StaffError(f"There is no submission at {path}.")
    reader = Reader(largest)
    if os.path.isdir(path):
        return reader.read(reader.folder(path))
    return reader.read(reader.file(path, _printable(path.name)))


def gather(contents: Mapping[str, bytes], largest: int = 0) -> Files:
    """`read_files` for files that are already in memory."""
    reader = Reader(largest)
    return reader.read(
        Entry(path, len(data), partial(io.BytesIO, data))
        for name, data in contents.items()
        if (path := reader.admit(name))
    )


def _printable(name: str) -> str:
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in name)


def _is_zip(entry: Entry, alone: bool) -> bool:
    """Go by the name, since Word and numpy files are zips too, unless it is all there is."""
    name = entry.path.lower()
    if name.endswith(".zip"):
        return True
    if not alone or name.endswith((".docx", ".xlsx", ".pptx", ".odt", ".pages", ".npz")):
        return False
    with entry.open() as stream:
        return stream.read(4) == b"PK\3\4"


class Reader:
    """Applies the limits to one submission: `admit` each name, then `read` the entries."""

    def __init__(self, largest: int = 0) -> None:
        self.largest = max(largest, MAX_FILE_BYTES)  # of a file that is not code
        self.room = MAX_TOTAL_BYTES + 2 * (self.largest - MAX_FILE_BYTES)  # for all of those
        self.contents: dict[str, bytes] = {}
        self.notes: list[str] = []
        self.unread: list[str] = []
        self.folders: set[str] = set()
        self.entries = self.work_files = self.work_bytes = self.other_files = self.other_bytes = 0

    def read(self, entries: Iterator[Entry]) -> Files:
        try:
            self.take(list(entries), depth=0)
        except _OverLimit as limit:
            return Files({}, problem=f"The submission was not read: it holds more than {limit}.")
        notes = sorted(self.notes)
        if len(notes) > 10:
            notes[10:] = [f"{len(notes) - 10} more files were not read."]
        contents = dict(sorted(self.contents.items()))
        filled = {posixpath.dirname(path) + "/" for path in contents}
        empty = sorted(self.folders - filled)[:MAX_OTHER_FILES]
        return Files(contents, tuple(notes), None, tuple(self.unread), tuple(empty))

    def refuse(self, path: str, reason: str) -> None:
        self.notes.append(f"'{path[:200]}' was not read: {reason}.")

    def admit(self, name: str, inside: str = "") -> str | None:
        """The tidy form of a file's path. None for junk, a folder, or a path that is refused."""
        name = _printable(name).replace("\\", "/")
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if not parts or any(map(_JUNK.fullmatch, parts)):
            return None
        self.entries += 1
        if self.entries > MAX_ENTRIES:
            raise _OverLimit(f"{MAX_ENTRIES:,} files and folders")
        if ".." in parts or re.match(r"/|[A-Za-z]:/", name):
            self.refuse(name, "its path points outside the submission")
        elif len(parts) > MAX_FOLDER_DEPTH:
            self.refuse(name, f"it is more than {MAX_FOLDER_DEPTH} folders deep")
        elif name.endswith("/"):
            self.folders.add(f"{inside}{'/'.join(parts)}/")
        else:
            return inside + "/".join(parts)
        return None

    def file(self, path: Path, name: str) -> Iterator[Entry]:
        try:
            status = path.stat()
        except OSError as error:
            self.refuse(name, str(error.strerror).lower())
            return
        if stat.S_ISREG(status.st_mode):
            yield Entry(name, status.st_size, lambda: path.open("rb"))
        else:
            self.refuse(name, "it is not an ordinary file")

    def folder(self, root: Path) -> Iterator[Entry]:
        root = Path(os.path.realpath(root))
        folders = [root]
        while folders:
            folder = folders.pop()
            # Students save their work in an environment's folder too, so only its parts go.
            is_environment = any(os.path.exists(folder / mark) for mark in _ENVIRONMENT_MARKS)
            try:
                paths = sorted(folder.iterdir())
            except OSError as error:
                self.refuse(_printable(folder.name), str(error.strerror).lower())
                continue
            for path in paths:
                if not (name := self.admit(path.relative_to(root).as_posix())):
                    continue
                plain = os.path.isfile(path) and not os.path.islink(path)
                target = path if plain else Path(os.path.realpath(path))
                if not target.is_relative_to(root):
                    self.refuse(name, "it is a link that points outside the submission")
                elif not os.path.isdir(target):
                    yield from self.file(target, name)
                elif target == path and not (is_environment and _INSTALLED.fullmatch(path.name)):
                    self.folders.add(f"{name}/")
                    folders.append(path)

    def take(self, entries: list[Entry], depth: int) -> None:
        # Shallow files, answers and small files first: they are the last to be crowded out by data.
        entries.sort(key=lambda e: (e.path.count("/"), not _TEXT.search(e.path), e.size, e.path))
        beside_work = any(_WORK.search(entry.path) for entry in entries)
        zips = sum(entry.path.lower().endswith(".zip") for entry in entries)
        for entry in entries:
            try:
                if _is_zip(entry, alone=len(entries) == 1):
                    if beside_work and depth < MAX_ZIP_DEPTH:  # the code may open it as a file
                        self.other(entry)
                    if not (beside_work and entry.size > MAX_INNER_ZIP_BYTES):
                        self.unzip(entry, depth, named=beside_work or zips > 1)
                elif _WORK.search(entry.path):
                    self.keep(entry.path, self.work(entry))
                else:
                    self.other(entry)
            except _OverLimit:
                raise
            except OSError as error:
                self.refuse(entry.path, (error.strerror or "it is damaged").lower())
            except Exception:  # zipfile raises a dozen kinds of error on damaged input
                self.refuse(entry.path, "the zip is damaged, or is not a zip")

    def keep(self, path: str, data: bytes | None) -> None:
        if data is None:
            return
        if self.contents.setdefault(path, data) != data:  # a zip can hold one name twice
            self.contents[f"duplicate {len(self.contents)}/{path}"] = data

    def count_work_file(self) -> None:
        self.work_files += 1
        if self.work_files > MAX_WORK_FILES:
            raise _OverLimit(f"{MAX_WORK_FILES:,} Python files, notebooks and zips")

    def work(self, entry: Entry) -> bytes | None:
        self.count_work_file()
        limit = MAX_SCRIPT_BYTES if entry.path.lower().endswith(".py") else MAX_FILE_BYTES
        if entry.size > limit:
            self.refuse(entry.path, f"it is larger than {limit // MB} MB")
            return None
        self.work_bytes += entry.size
        if self.work_bytes > MAX_TOTAL_BYTES:
            raise _OverLimit(f"{MAX_TOTAL_BYTES // MB} MB of code and notebooks, unpacked")
        with entry.open() as stream:
            return stream.read(entry.size)

    def other(self, entry: Entry) -> None:
        if (
            entry.size > self.largest
            or self.other_bytes + entry.size > self.room
            or self.other_files >= MAX_OTHER_FILES
        ):
            self.unread.append(entry.path)
            return
        self.other_files += 1
        self.other_bytes += entry.size
        with entry.open() as stream:
            self.keep(entry.path, stream.read(entry.size))

    def unzip(self, entry: Entry, depth: int, named: bool) -> None:
        import zipfile

        if depth >= MAX_ZIP_DEPTH:
            self.refuse(entry.path, f"zips may be nested only {MAX_ZIP_DEPTH} deep")
            return
        if depth == 0:
            self.count_work_file()
            stream = entry.open()
        elif (data := self.work(entry)) is not None:
            stream = io.BytesIO(data)  # seeking in a compressed entry would unpack it again
        else:
            return
        inside = f"{entry.path}/" if depth or named else ""
        with stream, zipfile.ZipFile(stream) as archive:
            members = archive.infolist()
            names = ["/" + member.filename.replace("\\", "/") for member in members]
            marks = (name.partition(f"/{mark}") for name in names for mark in _ENVIRONMENT_MARKS)
            homes = sorted({re.escape(home) for home, found, _ in marks if found})[:10]
            installed = re.compile(f"(?:{'|'.join(homes)})/(?:{_INSTALLED.pattern})(/|$)", re.I)
            entries = []
            for member, name in zip(members, names, strict=True):
                if homes and installed.match(name):
                    continue
                if not (path := self.admit(member.filename, inside)):
                    continue
                if stat.S_ISLNK(member.external_attr >> 16):
                    self.refuse(path, "it is a link")
                elif member.flag_bits & 1:
                    self.refuse(path, "it is protected by a password")
                elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    # zipfile puts no bound on what bzip2 and LZMA unpack to.
                    self.refuse(path, "it is not compressed in the standard way (Deflate)")
                else:
                    entries.append(Entry(path, member.file_size, partial(archive.open, member)))
            self.take(entries, depth + 1)
