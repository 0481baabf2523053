"""The files in a folder or a zip: listed once, then read one at a time in any process."""

import filecmp
import io
import os
import re
import stat
import struct
import unicodedata
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from msgspec import Struct

from mlgrade.errors import StaffError

_LINK = "is a link or a device, not an ordinary file"
_LOCAL_HEADER = struct.Struct("<26xHH")  # it ends with the lengths of the name and the extras


class Packed(Struct, frozen=True):
    """Enough of a zip's directory to read one entry. Parsing all of it per student is quadratic."""

    offset: int
    size: int
    method: int
    crc: int


class Member(Struct, frozen=True):
    path: str  # inside the download, with '/' between parts; an empty folder's ends in '/'
    location: str  # the file itself, or the zip that holds it
    size: int = 0
    packed: Packed | None = None
    problem: str = ""  # why it must not be read


def list_members(source: Path, exclude: Collection[Path] = ()) -> list[Member]:
    try:
        if source.is_dir():
            found = list(_walk(str(source.resolve()), {str(p.resolve()) for p in exclude}))
        else:
            found = list(_entries(source))
    except OSError as error:
        raise StaffError(f"Cannot read {error.filename or source}: {error.strerror}.") from None
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise StaffError(
            f"{source} is neither a folder nor a complete zip. If it is a zip, download it again."
        ) from None
    return sorted(found, key=lambda member: member.path)


def open_member(member: Member) -> IO[bytes]:
    """A zip's entry is unpacked into memory, so look at its size first."""
    try:
        if member.packed is None:
            return open(member.location, "rb")
        info = zipfile.ZipInfo(member.path)
        info.file_size, info.compress_size = member.size, member.packed.size
        info.compress_type, info.CRC = member.packed.method, member.packed.crc
        with open(member.location, "rb") as file:
            file.seek(member.packed.offset)
            lengths = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
            file.seek(sum(lengths), os.SEEK_CUR)
            # A size keeps the unpacking bounded, and one byte more makes it check the CRC.
            return io.BytesIO(zipfile.ZipExtFile(file, "r", info).read(member.size + 1))
    except (OSError, EOFError, struct.error, zlib.error, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or "the zip is damaged, or has changed"
        raise StaffError(f"Cannot read '{member.path}' in the download: {cause}.") from None


def read_member(member: Member) -> bytes:
    with open_member(member) as file:
        return file.read()


def same_content(one: Member, other: Member) -> bool:
    """Whether two files are known to hold the same bytes."""
    if one.problem or other.problem or one.size != other.size:
        return False
    if one.packed and other.packed:
        return one.packed.crc == other.packed.crc
    with suppress(OSError):
        return filecmp.cmp(one.location, other.location, shallow=False)
    return False


def parents(path: str) -> list[str]:
    """'a/' and 'a/b/' for 'a/b/c'."""
    return [path[: slash.end()] for slash in re.finditer("/(?=.)", path)]


def escapes(path: str) -> bool:
    return ".." in path.split("/") or bool(re.match(r"/|[A-Za-z]:/", path))


def _walk(root: str, exclude: set[str]) -> Iterator[Member]:
    folders = [(root, "")]
    while folders:
        folder, prefix = folders.pop()
        try:
            with os.scandir(folder) as scan:
                entries = [entry for entry in scan if entry.path not in exclude]
        except OSError as error:
            if not prefix:
                raise
            yield Member(prefix, folder, problem=f"cannot be opened ({error.strerror})")
            continue
        if prefix and not entries:
            yield Member(prefix, folder)
        for entry in entries:
            path = prefix + _name(os.fsencode(entry.name))
            if entry.is_dir(follow_symlinks=False):
                folders.append((entry.path, path + "/"))
            elif entry.is_file(follow_symlinks=False):
                yield Member(path, entry.path, entry.stat().st_size)
            else:
                yield Member(path + "/" * os.path.isdir(entry.path), entry.path, problem=_LINK)


def _entries(source: Path) -> Iterator[Member]:
    with zipfile.ZipFile(source) as archive:
        named = [(_entry_path(info), info) for info in archive.infolist()]
    filled = {folder for path, _ in named for folder in parents(path)}
    location = str(source.resolve())
    for path, info in named:
        if not path or path in filled:
            continue
        if info.flag_bits & 1 or info.compress_type not in (
            zipfile.ZIP_STORED,
            zipfile.ZIP_DEFLATED,
        ):
            raise StaffError(
                f"{source} has a password or an unusual compression. Unzip it and give the folder."
            )
        problem = "points outside its folder" if escapes(path) else ""
        problem = _LINK if stat.S_ISLNK(info.external_attr >> 16) else problem
        packed = Packed(info.header_offset, info.compress_size, info.compress_type, info.CRC)
        yield Member(path, location, info.file_size, packed, problem)


def _entry_path(info: zipfile.ZipInfo) -> str:
    # Without the UTF-8 flag, zipfile has taken the bytes for code page 437.
    raw = info.orig_filename.encode("utf-8" if info.flag_bits & 0x800 else "cp437")
    path = re.sub(r"[/\\]+", "/", _name(raw).replace("\0", "_"))
    return re.sub(r"(?<![^/])\./", "", path)


def _name(raw: bytes) -> str:
    """A file name in UTF-8, or else in the first old code page that makes Latin letters of it."""
    with suppress(UnicodeDecodeError):
        return unicodedata.normalize("NFC", raw.decode("utf-8"))
    for encoding in ("cp437", "cp1252", "cp850"):
        text = raw.decode(encoding, "replace")
        if all(c.isascii() or unicodedata.name(c, "").startswith("LATIN") for c in text):
            return text
    return raw.decode("cp437")
