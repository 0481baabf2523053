"""An answer key as data, made at build time.

Arguments are stored themselves, because a seed gives other bits under another numpy or BLAS. A
function among them, or a judge, is stored as its name in the assignment's public.py.
"""

import functools
import importlib
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, astuple

from mlgrade.assignment.config import Config
from mlgrade.assignment.model import (
    Assignment,
    CaseCheck,
    Mistake,
    Question,
    UnchangedCheck,
)
from mlgrade.assignment.stages import Stage
from mlgrade.grading.trials import Behaviour, Case
from mlgrade.model.plan import Extra, Setup
from mlgrade.sandbox.rules import Ban
from mlgrade.sandbox.worker import Handle
from mlgrade.values import wire

FILE = "cases.msgpack"
_LIBRARIES = (
    "mlgrade.expectations.basic",
    "mlgrade.expectations.forms",
    "math",
    "numpy",
    "builtins",
)
_RECORDS: dict[str, Any] = {
    record.__name__: record
    for record in (
        Case,
        Behaviour,
        Question,
        CaseCheck,
        UnchangedCheck,
        Mistake,
        Ban,
        Stage,
        Setup,
        Extra,
    )
}


class Recording(Struct, frozen=True):
    """The contents of cases.msgpack."""

    format: int
    kit: str  # the kit's id
    entries: dict[str, bytes]  # packed answers of the key, each under the repr of its name
    name: str = ""
    config: Config | None = None  # these two are in a kit only, which has no other copy
    questions: bytes = b""
    given: dict[str, bytes] = {}  # likewise, since students may edit the copies that they see


def read(folder: Path) -> Recording:
    """The recording in a kit's checker folder, or in an unzipped autograder's assignment."""
    return msgspec.msgpack.decode((folder / FILE).read_bytes(), type=Recording)


def pack(value: Any, assignment: Assignment) -> bytes:
    """Raises WireError for a function that could not be found again by its name."""

    def refer(item: Any) -> Any:
        if type(item).__name__ in _RECORDS:
            fields = list(astuple(item)) if isinstance(item, Case | Behaviour) else asdict(item)
            return wire.Reference(("record", type(item).__name__, fields))
        if isinstance(item, functools.partial):
            return wire.Reference(("partial", item.func, (item.args, item.keywords)))
        if isinstance(item, Handle):
            return repr(item)
        name = getattr(item, "__name__", type(item).__name__)
        for home in ("public", *_LIBRARIES):
            if getattr(_module(home, assignment.modules), name, None) is item:
                return wire.Reference(("function", home, name))
        if code := getattr(item, "__code__", None):
            name += f" ({Path(code.co_filename).name}, line {code.co_firstlineno})"
        raise wire.WireError(
            f"{name} is neither plain data nor a function of public.py (or a partial of one)"
        )

    return wire.encode(value, refer)


def unpack(data: bytes, modules: Mapping[str, ModuleType]) -> Any:
    """The value that `pack` stored."""

    def resolve(key: tuple[str, Any, Any]) -> Any:
        kind, name, details = key
        if kind == "partial":
            return functools.partial(name, *details[0], **details[1])
        if kind == "function":
            return getattr(_module(name, modules), details)
        return _RECORDS[name](**details) if isinstance(details, dict) else _RECORDS[name](*details)

    return wire.decode(data, resolve, wire.trusted)


def _module(name: str, modules: Mapping[str, ModuleType]) -> ModuleType | None:
    return modules.get(name) if name == "public" else importlib.import_module(name)
