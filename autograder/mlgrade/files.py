"""Files: the module that one holds, and writing one so that nobody ever sees half of it."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from mlgrade.errors import StaffError


def module_name(file: str) -> str:
    return file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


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
