"""Zips that come out the same, byte for byte, on every build."""

import importlib.util
import io
import stat
import zipfile
from collections.abc import Mapping
from pathlib import Path

from mlgrade.errors import StaffError

_UNIX = 3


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
