"""From a command's ASSIGNMENT to its answer key."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from mlgrade.assignment.load import built_in, load, locate
from mlgrade.assignment.secret import SECRET_FILE, find_secret, read_secret
from mlgrade.errors import StaffError
from mlgrade.runners.authored import recording
from mlgrade.runners.authored.key import Key

# Inside autograder.zip: the assignment's folder, which also holds its secret and its cases.
PACKED = "assignment"


@contextlib.contextmanager
def open_assignment(name: str, *, variants: bool = False) -> Iterator[Key]:
    """`name` is a built-in name, a folder or a built zip. Only the audit needs the `variants`."""
    path = locate(name)
    if path.is_dir():
        secret = find_secret(*secret_homes(path))
        yield Key(load(path, variants=variants), read_secret(secret) if secret else None)
        return
    with tempfile.TemporaryDirectory(prefix="mlgrade-") as folder:
        _unzip(path, folder)
        yield open_packed(Path(folder, PACKED), variants=variants)


def secret_homes(folder: Path) -> list[Path]:
    """Where to look for the course secret. A new one goes in the first of them."""
    folder = folder.resolve()
    return [Path.cwd()] if folder in built_in().values() else [folder, Path.cwd()]


def open_packed(folder: Path, *, variants: bool = False) -> Key:
    assignment = load(folder, variants=variants)
    cases = (folder / recording.FILE).read_bytes()
    return recording.recorded_key(assignment, read_secret(folder / SECRET_FILE), cases)


def _unzip(path: Path, folder: str) -> None:
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if name.startswith(f"{PACKED}/")]
            if f"{PACKED}/{recording.FILE}" not in names:
                raise StaffError(f"{path} is not an autograder.zip from `mlgrade build`.")
            archive.extractall(folder, names)
    except (zipfile.BadZipFile, zlib.error, OSError):
        raise StaffError(f"{path} is neither an assignment's folder nor a readable zip.") from None


def open_folder(folder: Path, secret: str | None, *, variants: bool = True) -> Key:
    """The assignment in this folder, with this secret."""
    return Key(load(folder, variants=variants), secret)
