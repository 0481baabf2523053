"""Digests of everything that a result depends on. A result is reused only while they are equal."""

import hashlib
import os
import sys
from collections.abc import Collection, Iterator
from importlib.util import find_spec
from pathlib import Path

import msgspec
from msgspec.structs import replace

from mlgrade.grading.runner import Opened

_UNUSED = (".", "__pycache__")


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(parts)).hexdigest()


def engine_stamp() -> str:
    """mlgrade's own source and templates."""
    engine = Path(__file__).parents[1]
    return digest(list(_hashes(engine, {engine.resolve() / "course"})))


def key_stamp(opened: Opened, engine: str, exclude: Collection[Path]) -> str:
    """All but the submission. `exclude` is what may lie in the assignment's folder by chance."""
    assignment, folder = opened.assignment, opened.assignment.folder
    # These two files count by their meaning, so that policy and rubrics can change freely.
    skip = {folder / "assignment.toml", folder / "written.toml", *(p.resolve() for p in exclude)}
    return digest(
        engine,
        assignment.name,
        replace(assignment.config, late=None, submissions=None),
        [(question.id, question.title, question.points) for question in assignment.written],
        list(_hashes(folder, skip)),
        [list(_hashes(Path(home), set())) for home in _homes(assignment.config.reference)],
        opened.fingerprint,
        (sys.version, _installed()),
        [os.environ.get(name) for name in ("MLGRADE_CONFINE", "MLGRADE_WORKER")],
    )


def _installed() -> list[str]:
    """Every package's name and version, from the folder that installing it leaves.

    Not only the assignment's requirements count: so do theirs, and whatever a student imports.
    """
    records = (record.name for entry in sys.path for record in Path(entry).glob("*.*-info"))
    return sorted(set(records))


def _homes(reference: str | None) -> list[str]:
    """The whole package of an installed reference, since its modules import each other."""
    spec = find_spec(reference.partition(".")[0]) if reference else None
    if spec and spec.submodule_search_locations:
        return list(spec.submodule_search_locations)
    return [spec.origin] if spec and spec.origin else []


def _hashes(root: Path, skip: set[Path]) -> Iterator[tuple[bytes, bytes]]:
    """Each file's name and digest. Links are followed, as they are when the files are used."""
    root = root.resolve()
    seen, skipped = set[str](), set(map(str, skip))
    waiting = [str(root)]
    while waiting:
        path = waiting.pop()
        if os.path.isfile(path):
            yield os.fsencode(path.removeprefix(str(root))), _hash(path)
        elif os.access(path, os.R_OK) and os.path.isdir(path):
            real, names = os.path.realpath(path), sorted(os.listdir(path))
            if real not in seen and not ("pyvenv.cfg" in names and seen):
                seen.add(real)
                inside = (os.path.join(path, n) for n in names if not n.startswith(_UNUSED))
                waiting += [child for child in inside if child not in skipped]


def _hash(path: str) -> bytes:
    content = hashlib.sha256()
    try:
        with open(path, "rb") as file:
            while chunk := file.read(1 << 18):
                content.update(chunk)
    except OSError:
        return b""
    return content.digest()
