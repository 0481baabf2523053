"""Reads an answer in whatever form a correct solution might give it, and shows values briefly."""

import contextlib
import functools
import math
import reprlib
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from mlgrade.values.codec import CodecError, WireError
from mlgrade.values.registry import nearest_codec, plain

Array = np.ndarray[Any, np.dtype[Any]]
Kind = Literal[
    "type", "shape", "finite", "value", "labels", "order", "unusable",
    "gradient", "no_gradient", "mode",
]  # fmt: skip
BESIDES_RESULT = ("gradient", "no_gradient", "mode")
_MAX_SIZE = 1 << 22  # as many floats as a worker can send


class Mismatch(AssertionError):
    """An answer fell short. What was compared is kept for the diagnosis."""

    def __init__(
        self,
        message: str,
        *,
        cause: str | None = None,
        kind: Kind | None = None,
        what: str = "your result",
        got: Any = None,
        expected: Any = None,
        rtol: float = 0.0,
    ) -> None:
        super().__init__(message[:1].upper() + message[1:] if kind else message)
        self.cause, self.kind, self.what = cause, kind, what
        self.got, self.expected, self.rtol = got, expected, rtol


def numbers(value: Any) -> Array | None:
    """`value` as a float array, if it is a regular arrangement of real numbers."""
    try:
        array = np.asarray(_numeric(value))
        if array.dtype.kind == "O" and all(isinstance(item, int | float) for item in array.flat):
            return array.astype(float)  # integers beyond 64 bits
    except CodecError:
        raise
    except (ValueError, TypeError, OverflowError, WireError):
        return None
    if array.dtype.kind == "c" and not array.imag.any():  # as np.linalg.eig may give
        array = array.real
    return array.astype(float) if array.dtype.kind in "biuf" and array.size <= _MAX_SIZE else None


def _numeric(value: Any) -> Any:
    """`value` as nested lists, arrays and numbers. Raises ValueError if there is text in it."""
    if type(value) is float or (type(value) is np.ndarray and value.dtype.kind == "f"):
        return value
    value = plain(value)
    if type(value) is np.ndarray and value.dtype.kind == "O":
        return _numeric(value.tolist())
    if isinstance(value, list | tuple):
        return [item if type(item) is float else _numeric(item) for item in value]
    if isinstance(value, str | bytes) or (type(value) is np.ndarray and value.dtype.kind in "US"):
        raise ValueError  # numpy would pad every item to the longest text, at any cost in memory
    return value


def labels(value: Any) -> str:
    """Tells apart answers that `numbers` and `show` do not, by labels, text or sparse entries.

    It is empty for those that have none of these.
    """
    if isinstance(value, list | tuple | dict):
        parts = value.values() if isinstance(value, dict) else value
        return "".join(labels(part) for part in parts if type(part) not in (float, int))
    codec = nearest_codec(value)
    with contextlib.suppress(Exception):  # the score never rests on this alone
        return codec.digest(value) if codec and codec.digest else ""
    return ""


def fit(array: Array, shape: Sequence[int | None]) -> Array | None:
    """`array` in that shape, if they differ only in axes of length 1. None matches any length."""
    if array.shape == shape:
        return array
    sizes = [size for size in array.shape if size != 1]
    fixed = [size for size in shape if size not in (None, 1)]
    spare = len(sizes) - len(fixed)
    if array.ndim == len(shape) and None in shape:
        pairs = zip(shape, array.shape, strict=True)
        if all(wanted in (None, size) for wanted, size in pairs):
            return array
    result = []
    for wanted in shape:
        if wanted == 1 or (wanted is None and spare <= 0):
            result.append(1)
        elif sizes and wanted in (None, sizes[0]):
            spare -= wanted is None
            result.append(sizes.pop(0))
        else:
            return None
    return None if sizes else array.reshape(result)


def as_array(
    value: Any, shape: Sequence[int | None] | None = None, *, what: str = "your result"
) -> Array:
    """`value` as a finite float array, or a failed check. None in `shape` allows any length.

    Lists, tuples and extra axes of length 1 are accepted. Nothing is ever broadcast.
    """
    array = fitted(value, shape, what)
    if not np.isfinite(array).all():
        bad = "NaN" if np.isnan(array).any() else "an infinity"
        message = f"{what} {'holds' if array.ndim else 'is'} {bad}."
        raise Mismatch(message, kind="finite", what=what, got=array)
    return array


def fitted(value: Any, shape: Sequence[int | None] | None, what: str) -> Array:
    """`as_array`, but NaN and infinities may stay."""
    array = numbers(value)
    if array is None:
        wanted = "a number" if shape == () else "an array of numbers"
        raise Mismatch(f"{what} is {show(value)}, not {wanted}.", kind="type", what=what, got=value)
    if shape is None:
        return array
    if (result := fit(array, shape)) is None:
        message = f"{what} is {form(array.shape)}, where {form(shape)} was expected."
        raise Mismatch(message, kind="shape", what=what, got=array)
    return result


def as_number(value: Any, *, what: str = "your result") -> float:
    """`value` as a finite float, or a failed check. An array of one entry is accepted."""
    if isinstance(value, float) and math.isfinite(value):  # checks ask this thousands of times
        return float(value)
    return float(as_array(value, (), what=what))


def form(shape: Sequence[int | None]) -> str:
    if not shape:
        return "a single number"
    sizes = ", ".join("any" if size is None else str(size) for size in shape)
    return f"an array of shape ({sizes}{',' * (len(shape) == 1)})"


class _Brief(reprlib.Repr):
    def repr_float(self, value: float, level: int) -> str:
        return f"{value:.7g}"

    def repr_int(self, value: int, level: int) -> str:
        return str(value) if value.bit_length() < 200 else f"<{value.bit_length()}-bit integer>"

    def repr_instance(self, value: Any, level: int) -> str:
        if isinstance(value, np.generic) and value.dtype.kind in "Mm":
            return str(value)
        if isinstance(value, np.generic) and not isinstance(value.item(), np.generic):
            return self.repr1(value.item(), level)
        if isinstance(value, np.ndarray):
            if value.size > 48 or value.ndim > 2 or value.dtype.kind not in "biufc":
                return form(value.shape)
            return np.array2string(value, precision=4, separator=", ", max_line_width=76)
        if (codec := nearest_codec(value)) and (codec.show or codec.library):
            with contextlib.suppress(Exception):  # no value may keep a report from being written
                return codec.show(value) if codec.show else self.repr1(plain(value), level)
            return f"a {codec.name}"
        if isinstance(value, functools.partial) or hasattr(value, "__name__"):
            return "a function"
        return repr(value)[:80]


_BRIEF = _Brief()
_BRIEF.maxlist = _BRIEF.maxtuple = 12
_BRIEF.maxlevel, _BRIEF.maxstring = 3, 80


def show(value: Any) -> str:
    """A short text for any value, for use in a message."""
    return _BRIEF.repr(value)[:1200]
