"""Zips that come out the same, byte for byte, on every build."""

import importlib.util
import io
import stat
import zipfile
from collections.abc import Mapping
from pathlib import Path

from mlgrade.errors import StaffError

_UNIX = 3
_LITTER = ("__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini")


def zip_bytes(files: Mapping[str, bytes]) -> bytes:
    """A zip of these files, with no dates. One that starts with `#!` is executable."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in sorted(files.items()):
            entry = zipfile.ZipInfo(name, date_time=(1980, 1, 2, 0, 0, 0))
            entry.create_system = _UNIX
            entry.external_attr = (stat.S_IFREG | (0o755 if data[:2] == b"#!" else 0o644)) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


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


def package_files(name: str) -> dict[str, bytes]:
    """An installed package's .py files, under paths such as `name/module.py`.

    mlgrade's own leave out the built-in assignments, which a wheel keeps inside the package.
    """
    spec = importlib.util.find_spec(name)
    if not spec or not (spec.origin or spec.submodule_search_locations):
        raise StaffError(f"The package {name} is not installed.")
    prefix = name.replace(".", "/")
    if not spec.submodule_search_locations:
        return {f"{prefix}.py": Path(str(spec.origin)).read_bytes()}
    files = {
        f"{prefix}/{path.relative_to(folder).as_posix()}": path
        for folder in spec.submodule_search_locations
        for path in sorted(Path(folder).rglob("*.py"))
    }
    return {
        n: path.read_bytes() for n, path in files.items() if not n.startswith("mlgrade/course/")
    }
