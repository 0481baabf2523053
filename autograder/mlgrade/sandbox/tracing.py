"""Watches the values of a function's expressions, and sums each up so that two runs compare."""

import functools
import itertools
import zlib
from collections.abc import Collection, Iterable
from types import FrameType
from typing import Any

import numpy as np
from msgspec import Struct

from mlgrade.sandbox.peer import Handle
from mlgrade.values import wire

_NUMBERS = 2000  # of one expression's values, that go into its fingerprint
_ARRAYS = 3000  # of all expressions' values that are not plain numbers, that are looked into
_KEPT = 300  # of one expression's values, that are kept whole
_LINES = 5000
_SCALARS: dict[type, str] = {bool: "bool", int: "int", float: "float"}
_SCALARS |= {np.bool_: "bool", np.int64: "int", np.float64: "float", np.float32: "float"}
_KINDS = {"ndarray": "array", "Tensor": "tensor", "Parameter": "tensor"}
_KINDS |= {"Series": "frame", "DataFrame": "frame"}
# Roughly the microseconds that one operation takes. The search counts in these, and not by a clock.
_COSTS = {"array": 2.0, "tensor": 6.0, "frame": 100.0, "pandas": 60.0, "callback": 400.0}


class Seen(Struct, frozen=True, array_like=True):
    """What one expression came to, over all the times that a call evaluated it."""

    kind: str  # of the first value: "float", "array", "tensor", "frame", "list", "other" ...
    shape: tuple[int, ...]  # likewise
    count: int
    clock: int  # when it was first evaluated
    broke: int  # when it first held a NaN or an infinity; 0 for never
    size: int  # how many numbers the fingerprint stands for
    scale: float
    prints: tuple[float, float]  # weighted sums of those numbers: by rows, and by columns
    varied: bool  # whether they differ among themselves


class Trace(Struct, frozen=True, array_like=True):
    """What one call did."""

    seen: dict[int, Seen]  # by the number of the expression
    turns: int  # of its loops
    cost: float


class _Record:
    def __init__(self, value: Any, clock: int) -> None:
        self.kind, self.clock = kind_of(value), clock
        self.shape = _shape(value, self.kind)
        self.cost = _COSTS.get(self.kind, 0.15)
        self.count = self.broke = self.size = 0
        self.parts: list[Any] = []

    def summary(self) -> Seen:
        parts = self.parts
        if all(type(part) is float for part in parts):
            parts = [np.array(parts[:1] if len(set(parts)) == 1 else parts)]
        elif all(np.array_equal(part, parts[0]) for part in parts[1:]):
            parts = parts[:1]  # the same value in every turn of a loop
        rows = np.concatenate([np.ravel(part) for part in parts])[:_NUMBERS]
        columns = np.ravel(np.transpose(parts[0]))[:_NUMBERS] if len(parts) == 1 else rows
        if self.broke:
            rows, columns = (
                np.nan_to_num(x, nan=3.0, posinf=5, neginf=-5) for x in (rows, columns)
            )
        weights = _weights()[: len(rows)]
        prints = float(weights @ rows), float(weights @ columns)
        scale, varied = float(np.abs(rows).sum()), bool((rows != rows[:1]).any())
        facts = self.kind, self.shape, self.count, self.clock, self.broke
        return Seen(*facts, len(rows), scale, prints, varied)


class Tracer:
    """`see` wraps each expression of a function, and hands its value on."""

    def __init__(self, quiet: Iterable[int] = (), *, keep: bool = False) -> None:
        """The `quiet` expressions are names, which cost nothing. `keep` saves whole values too."""
        self.kept: dict[int, list[bytes]] = {}
        self._quiet, self._keep = frozenset(quiet), keep
        self._records: dict[int, _Record] = {}
        self._clock, self._arrays = 0, _ARRAYS

    def see(self, number: int, value: Any) -> Any:
        """Take note of the value."""
        self._clock += 1
        if not (record := self._records.get(number)):
            record = self._records[number] = _Record(value, self._clock)
        record.count += 1
        if record.size < _NUMBERS:
            try:
                self._add(record, value)
            except Exception:  # such as an integer too large for a float
                record.size = _NUMBERS
        if self._keep and record.count <= _KEPT and self._arrays > 0:
            self.kept.setdefault(number, []).append(_encoded(value))
        return value

    def _add(self, record: _Record, value: Any) -> None:
        if type(value) in _SCALARS:
            part: Any = float(value)
            finite, record.size = part - part == 0, record.size + 1
        elif self._arrays > 0 and record.kind not in ("other", "callback", "pandas"):
            self._arrays -= 1
            part = _as_numbers(value)
            finite, record.size = bool(np.isfinite(part).all()), record.size + part.size + 1
        else:
            return
        record.parts.append(part)
        if not finite and not record.broke:
            record.broke = self._clock

    def trace(self, turns: int) -> Trace:
        """All that has been seen."""
        cost = sum(
            record.count * (record.cost + np.prod(record.shape) / 300 * (record.cost > 1))
            for number, record in self._records.items()
            if number not in self._quiet or record.kind == "callback"
        )
        with np.errstate(all="ignore"):
            seen = {number: record.summary() for number, record in self._records.items()}
        return Trace(seen, turns, float(cost))


def kind_of(value: Any) -> str:
    """The family of a value, which decides what edits make sense."""
    kind = type(value)
    if kind in _SCALARS or kind.__name__ in _KINDS:
        return _SCALARS.get(kind) or _KINDS[kind.__name__]
    if kind is Handle:
        return "callback"
    if kind.__module__.startswith("pandas"):
        return "pandas"
    families = ("str", str), ("dict", dict), ("set", set | frozenset), ("tuple", tuple)
    for name, family in (*families, ("list", list | range), ("float", np.number)):
        if isinstance(value, family):
            return name
    return "other"


def _shape(value: Any, kind: str) -> tuple[int, ...]:
    if kind in _KINDS.values():
        return tuple(map(int, value.shape))
    return (len(value),) if kind in ("str", "dict", "set", "tuple", "list") else ()


@functools.cache
def _weights() -> Any:
    return 1.0 + np.modf(np.arange(1, _NUMBERS + 1) ** 2 * 0.6180339887498949)[0]


def _as_numbers(value: Any, depth: int = 0) -> Any:
    """An array that stands for the value. Text counts by a checksum."""
    kind = kind_of(value)
    if kind in ("tensor", "frame"):
        value = value.detach().numpy() if kind == "tensor" else value.to_numpy()
    if isinstance(value, np.ndarray | np.number | int | float):
        array = np.asarray(value)
        if array.dtype.kind in "biuf":
            return (array if array.size <= _NUMBERS else array.flat[:_NUMBERS]).astype(float)
        value, kind = array.ravel()[:_NUMBERS].tolist(), "list"
    if kind in ("dict", "set"):
        keys = sorted(itertools.islice(value, _NUMBERS), key=str)
        value = [value[key] for key in keys] if kind == "dict" else keys
    elif kind not in ("list", "tuple") or depth > 3:
        return np.array(zlib.crc32(str(value).encode()) / 2**32 if kind == "str" else 0.5)
    items = value[: _NUMBERS >> 3 * depth]
    if all(type(item) in _SCALARS for item in items):
        return np.array(items, dtype=float)
    return np.concatenate([_as_numbers(item, depth + 1).ravel() for item in items])


def _encoded(value: Any) -> bytes:
    try:
        data = wire.encode(value)
    except wire.WireError:
        return b""
    return data if len(data) < 1 << 16 else b""


class WriteWatch:
    """Follows the lines of some files, until one of them has changed an argument."""

    def __init__(self, files: Collection[str]) -> None:
        self.found: tuple[str, int] | None = None
        self._files, self._depth, self._lines = files, 0, _LINES
        self._last: tuple[str, int] | None = None
        self._watched: list[tuple[Any, Any]] = []

    def look(self, frame: FrameType, event: str, _: Any) -> Any:
        """For `sys.settrace`."""
        if self.found or self._lines < 0 or frame.f_code.co_filename not in self._files:
            return None
        if event == "call" and not self._depth:
            given = (value for name, value in frame.f_locals.items() if name != "self")
            self._watched = [(value, wire.snapshot(value)) for value in given]
        elif any(wire.snapshot(value) != before for value, before in self._watched):
            self.found = self._last
        self._depth += (event == "call") - (event == "return")
        self._lines -= 1
        here = frame.f_back if event == "return" else frame
        if here and here.f_code.co_filename in self._files:
            self._last = here.f_code.co_filename, here.f_lineno
        return self.look
