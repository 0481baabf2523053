"""Files: the module that one holds, reading a folder of them, and writing one in a single step."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mlgrade.errors import StaffError

_LITTER = ("__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini")


def module_name(file: str) -> str:
    return file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def folder_files(folder: Path) -> dict[str, bytes]:
    """The files under `folder` by relative path, without hidden files and caches."""
    files = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        litter = any(p[0] == "." or p[-1] == "~" or p in _LITTER for p in relative.parts)
        if path.is_file() and not litter:
            try:
                files[relative.as_posix()] = path.read_bytes()
            except OSError as error:
                raise StaffError(f"Cannot read {path}: {error.strerror}.") from None
    return files


def read_data(folder: Path) -> dict[str, bytes]:
    """The files of an assignment's data/, by their path from its `folder`."""
    return {f"data/{path}": data for path, data in folder_files(folder / "data").items()}


@contextmanager
def working_in(folder: str) -> Iterator[None]:
    """Make `folder` the current one for a while. With an empty name, nothing changes."""
    before = os.getcwd() if folder else ""
    try:
        if folder:
            os.chdir(folder)
        yield
    finally:
        if before:
            os.chdir(before)


def write_atomic(path: Path, content: bytes | str) -> None:
    """Replace `path` in one step, making its folder if need be. Text is written as UTF-8."""
    # A student's output or file name may hold lone surrogates, which UTF-8 cannot carry.
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    draft = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            with suppress(OSError):  # a file that staff have made private stays private
                draft.chmod(stat.S_IMODE(path.stat().st_mode))
            file.write(data)
        os.replace(draft, path)
    except OSError as error:
        locked = isinstance(error, PermissionError) and os.path.isfile(path)
        advice = " If it is open in another program, close it." if locked else ""
        raise StaffError(f"Cannot write {path}: {error.strerror}.{advice}") from None
    finally:
        with suppress(OSError):
            draft.unlink()
