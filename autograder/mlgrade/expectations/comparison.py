"""Compares an answer with the expected value, in whatever form a correct solution might give it."""

import math
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, NoReturn

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from mlgrade.expectations.values import Array, Mismatch, as_array, fit, fitted, numbers, show
from mlgrade.values.codec import CodecError, WireError
from mlgrade.values.registry import LIBRARIES, nearest_codec, plain

# While the audit listens, each comparison adds the share of its tolerance that it used.
margins: ContextVar[list[float] | None] = ContextVar("margins", default=None)
# By the expected value's dtype: the default `rtol`, and how near an expected zero is near enough.
TOLERANCES = {
    "float64": (1e-6, 1e-12),
    "float32": (1e-4, 1e-6),
    "float16": (5e-3, 1e-3),
    "bfloat16": (3e-2, 1e-2),
}
_AROUND_WHOLE = 1e-9

Place = Callable[[tuple[int, ...]], str]


def within(error: float, tolerance: float) -> bool:
    """Whether an error is within a tolerance. The audit hears how nearly."""
    if (heard := margins.get()) is not None and tolerance > 0 and error <= tolerance:
        heard.append(float(error / tolerance))
    return error <= tolerance


def norm(array: Any) -> float:
    """The Euclidean norm of all entries, without overflow or underflow in the squares."""
    largest = float(np.abs(array).max(initial=0.0))
    if largest == 0 or not np.isfinite(largest):
        return largest
    scaled = np.ravel(array) / largest
    return largest * math.sqrt(scaled @ scaled)


def precision(value: Any) -> str | None:
    """The dtype of an array or a tensor of floats, as TOLERANCES names it."""
    dtype = getattr(value, "dtype", "") if hasattr(type(value), "shape") else ""
    name = str(dtype).removeprefix("torch.")
    return name if name in TOLERANCES else None


class Comparison(Struct, frozen=True):
    """The settings of `expect_close`, on their way through the parts of an answer."""

    what: str
    rtol: float | None
    atol: float
    ignore_order: str | None
    equal_nan: bool = False
    dtype: str = "float64"  # sets the default tolerance for numbers that have none of their own

    def check(self, got: Any, expected: Any, place: Place | None = None) -> None:
        """Raise Mismatch unless `got` is close to `expected`. `place` words an array's index."""
        try:
            got = plain(got, LIBRARIES)
        except WireError as error:
            self.fail("type", f"cannot be compared: {error}.")
        codec = nearest_codec(expected)
        if codec and codec.compare:
            try:
                return codec.compare(got, expected, self)
            except (Mismatch, CodecError):
                raise
            except Exception as error:
                raise CodecError(f"comparing with a {codec.name} raised {error!r}") from error
        inner = replace(self, dtype=precision(expected) or self.dtype)
        return inner._check_plain(got, plain(expected), place)

    def part(self, what: str, slack: float = 0.0) -> "Comparison":
        """The same for a part of the answer, with `slack` more absolute tolerance."""
        return replace(self, what=what, atol=self.atol + slack)

    def fail(self, kind: Any, text: str, expected: Any = None) -> NoReturn:
        """Raise a Mismatch of that kind. `text` goes on from the answer's name."""
        raise Mismatch(f"{self.what} {text}", kind=kind, what=self.what, expected=expected)

    def array(self, got: Any, shape: Sequence[int]) -> Array:
        """The answer as an array of that shape, or a Mismatch."""
        return fitted(got, shape, self.what)

    def show(self, value: Any) -> str:
        """A short text for a value."""
        return show(value)

    def _check_plain(self, got: Any, expected: Any, place: Place | None) -> None:
        if isinstance(expected, dict):
            same_keys = isinstance(got, dict) and got.keys() == expected.keys()
            self._expect_form(same_keys, got, f"a dict with the keys {show(list(expected))}")
            for key, part in expected.items():
                self.part(f"entry {key!r} of {self.what}").check(got[key], part)
            return
        in_parts = isinstance(expected, tuple) or _holds_codecs(expected)
        if not in_parts and (wanted := numbers(expected)) is not None:
            self._check_numbers(got, expected, wanted, place)
        elif isinstance(expected, tuple | list) or np.ndim(expected):
            items = _unlabelled(got)
            ordered = isinstance(items, tuple | list) or (type(items) is np.ndarray and items.ndim)
            fits = ordered and len(items) == len(expected)
            self._expect_form(fits, got, f"a sequence of {len(expected)} items")
            for index, part in enumerate(expected):
                self.part(f"item {index} of {self.what}").check(items[index], part)
        else:
            self._expect_form(_is_same(_unlabelled(got), expected), got, show(expected))

    def _expect_form(self, condition: object, got: Any, wanted: str) -> None:
        if not condition:
            message = f"{self.what} is {show(got)}, where {wanted} was expected."
            raise Mismatch(message, kind="type", what=self.what, got=got)

    def _check_numbers(self, got: Any, expected: Any, wanted: Array, place: Place | None) -> None:
        what, original = self.what, np.asarray(expected)
        if original.dtype.kind == "O" and not all(isinstance(x, int) for x in original.flat):
            original = wanted  # such as a list of fractions
        if self.equal_nan and np.isnan(wanted).any():
            got, wanted = self._without_nan(self.array(got, wanted.shape), wanted)
        if np.isinf(wanted).any() and (array := numbers(got)) is not None:
            array, endless = fit(array, wanted.shape), np.isinf(wanted)
            if array is not None and np.array_equal(array[endless], wanted[endless]):
                got, wanted = np.where(endless, 0.0, array), np.where(endless, 0.0, wanted)
        try:
            array = as_array(got, wanted.shape, what=what)
        except Mismatch as mismatch:
            mismatch.expected = original
            raise
        narrow = original.dtype.kind == "f" and original.dtype.itemsize < 8
        dtype = original.dtype.name if narrow and self.dtype == "float64" else self.dtype
        rtol, around_zero = TOLERANCES[dtype if self.rtol is None else "float64"]
        rtol = rtol if self.rtol is None else self.rtol
        errors = np.abs(array - wanted)
        if isinstance(expected, int) and abs(expected) > 2**53:  # a float cannot tell these apart
            passed = np.asarray(_unlabelled(got), dtype=object).item() == expected
        elif original.dtype.kind != "f":
            passed = errors.max(initial=0.0) <= max(self.atol, _AROUND_WHOLE)
        else:
            allowed = self.atol + (rtol * norm(wanted) if wanted.any() else around_zero)
            passed = np.isfinite(wanted).all() and within(norm(errors), allowed)
        if passed:
            return
        if wanted.ndim:
            index = tuple(map(int, np.unravel_index(errors.argmax(), errors.shape)))
            digits = 17 if f"{array[index]:.9g}" == f"{wanted[index]:.9g}" else 9
            message = (
                f"{what} differs most at {place(index) if place else list(index)}: "
                f"{array[index]:.{digits}g}, where {wanted[index]:.{digits}g} was expected."
            )
        else:
            exact = isinstance(expected, int | np.integer | np.bool_)
            pair = (show(got), show(expected)) if exact else (f"{array:.9g}", f"{wanted:.9g}")
            message = f"{what} is {pair[0]}, where {pair[1]} was expected."
        raise Mismatch(message, kind="value", what=what, got=array, expected=original, rtol=rtol)

    def _without_nan(self, got: Array, wanted: Array) -> tuple[Array, Array]:
        """Both with 0 where NaN is expected, once the answer is seen to have NaN there."""
        missing = np.isnan(wanted)
        for index in np.argwhere(missing & ~np.isnan(got))[:1]:
            at = f" at {index.tolist()}" if got.ndim else ""
            self.fail("value", f"is {got[tuple(index)]:.9g}{at}, where NaN was expected.")
        return np.where(missing, 0.0, got), np.where(missing, 0.0, wanted)


def _holds_codecs(expected: Any) -> bool:
    """Whether a list holds frames or tensors, whose labels and dtypes one array would lose."""
    return type(expected) is list and any(
        _holds_codecs(item) or ((codec := nearest_codec(item)) and codec.library)
        for item in expected
        if type(item) not in (float, int)
    )


def _unlabelled(got: Any) -> Any:
    try:
        return plain(got)
    except WireError:  # a huge sparse matrix
        return got


def _is_same(got: Any, expected: Any) -> bool:
    if isinstance(expected, np.datetime64 | np.timedelta64):
        if not (np.isscalar(got) or type(got).__module__ == "datetime"):
            return False
        both_missing = type(got) is type(expected) and np.isnat(got) and np.isnat(expected)
        return bool(both_missing or (not isinstance(got, int | float | str) and got == expected))
    sets = isinstance(got, set | frozenset) and isinstance(expected, set | frozenset)
    return (sets or isinstance(got, type(expected))) and bool(got == expected)
