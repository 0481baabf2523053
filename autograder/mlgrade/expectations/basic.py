"""Expectations that give no answer away, and so ship in the student kit."""

import functools
import math
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import numpy as np

from mlgrade.expectations.call import Call
from mlgrade.expectations.values import Mismatch, as_array, fit, numbers, show

# While the audit listens, each comparison adds the share of its tolerance that it used.
margins: ContextVar[list[float] | None] = ContextVar("margins", default=None)
_AROUND_ZERO = 1e-12
_AROUND_WHOLE = 1e-9


def expect(condition: object, message: str, *, cause: str | None = None) -> None:
    """Fail with `message` unless `condition` holds. `cause` is the id of a named mistake."""
    if not condition:
        raise Mismatch(message, cause=cause)


def within(error: float, tolerance: float) -> bool:
    if (heard := margins.get()) is not None and tolerance > 0 and error <= tolerance:
        heard.append(float(error / tolerance))
    return error <= tolerance


def expect_close(
    got: Any, expected: Any, *, rtol: float = 1e-6, atol: float = 0.0, what: str = "your result"
) -> None:
    """The error, as a Euclidean norm, is within `rtol` of the norm of `expected`, plus `atol`.

    So tiny answers are compared relatively; give `atol` where terms can cancel to nearly zero.
    Integers and booleans must be exact. Shapes must agree up to axes of length 1, and NaN never
    passes. A tuple or a dict is compared part by part.
    """
    if _plainly_close(got, expected, rtol, atol):
        return
    if isinstance(expected, dict):
        same_keys = isinstance(got, dict) and got.keys() == expected.keys()
        _expect_form(same_keys, got, f"a dict with the keys {show(list(expected))}", what)
        for key, part in expected.items():
            expect_close(got[key], part, rtol=rtol, atol=atol, what=f"entry {key!r} of {what}")
        return
    wanted = None if isinstance(expected, tuple) else numbers(expected)
    if wanted is not None:
        _compare_numbers(got, expected, wanted, rtol, atol, what)
    elif isinstance(expected, tuple | list) or np.ndim(expected):
        ordered = isinstance(got, tuple | list) or (isinstance(got, np.ndarray) and got.ndim)
        fits = ordered and len(got) == len(expected)
        _expect_form(fits, got, f"a sequence of {len(expected)} items", what)
        for index, part in enumerate(expected):
            expect_close(got[index], part, rtol=rtol, atol=atol, what=f"item {index} of {what}")
    else:
        sets = isinstance(got, set | frozenset) and isinstance(expected, set | frozenset)
        comparable = sets or isinstance(got, str if isinstance(expected, str) else type(expected))
        _expect_form(comparable and got == expected, got, show(expected), what)


def _plainly_close(got: Any, expected: Any, rtol: float, atol: float) -> bool:
    """The commonest pass, found quickly: floats of one shape, and of no extreme size."""
    if isinstance(got, float) and isinstance(expected, float):
        error, size = abs(got - expected), abs(expected)
    elif type(got) is type(expected) is np.ndarray and got.dtype == expected.dtype == float:
        if got.shape != expected.shape:
            return False
        gap = got - expected
        error, size = np.vdot(gap, gap) ** 0.5, np.vdot(expected, expected) ** 0.5
    else:
        return False
    return 1e-100 < size < 1e100 and within(error, atol + rtol * size)


def _expect_form(condition: object, got: Any, wanted: str, what: str) -> None:
    if not condition:
        message = f"{what} is {show(got)}, where {wanted} was expected."
        raise Mismatch(message, kind="type", what=what, got=got)


def _compare_numbers(
    got: Any, expected: Any, wanted: Any, rtol: float, atol: float, what: str
) -> None:
    if np.isinf(wanted).any() and (array := numbers(got)) is not None:
        array, endless = fit(array, wanted.shape), np.isinf(wanted)
        if array is not None and np.array_equal(array[endless], wanted[endless]):
            got, wanted = np.where(endless, 0.0, array), np.where(endless, 0.0, wanted)
    try:
        array = as_array(got, wanted.shape, what=what)
    except Mismatch as mismatch:
        mismatch.expected = np.asarray(expected)
        raise
    errors = np.abs(array - wanted)
    if isinstance(expected, int) and abs(expected) > 2**53:  # a float cannot tell these apart
        passed = np.asarray(got, dtype=object).item() == expected
    elif np.asarray(expected).dtype.kind != "f":
        passed = errors.max(initial=0.0) <= max(atol, _AROUND_WHOLE)
    elif not np.isfinite(wanted).all():
        passed = False
    else:
        passed = within(
            norm(errors), atol + (rtol * norm(wanted) if wanted.any() else _AROUND_ZERO)
        )
    if passed:
        return
    if wanted.ndim:
        index = tuple(map(int, np.unravel_index(errors.argmax(), errors.shape)))
        message = (
            f"{what} differs most at {list(index)}: {array[index]:.9g}, "
            f"where {wanted[index]:.9g} was expected."
        )
    else:
        exact = isinstance(expected, int | np.integer | np.bool_)
        pair = (show(got), show(expected)) if exact else (f"{array:.9g}", f"{wanted:.9g}")
        message = f"{what} is {pair[0]}, where {pair[1]} was expected."
    raise Mismatch(
        message, kind="value", what=what, got=array, expected=np.asarray(expected), rtol=rtol
    )


def norm(array: Any) -> float:
    """The Euclidean norm of all entries, without overflow or underflow in the squares."""
    largest = float(np.abs(array).max(initial=0.0))
    if largest == 0 or not np.isfinite(largest):
        return largest
    scaled = np.ravel(array) / largest
    return largest * math.sqrt(scaled @ scaled)


def expect_unchanged(call: Call) -> None:
    """The call left its arguments as they were."""
    names = " and ".join(call.changed)
    expect(not call.changed, f"Your function changed its argument {names}.")


def close(*, rtol: float = 1e-6, atol: float = 0.0) -> Callable[[Call, Any], None]:
    """The usual judge: `expect_close` on the result, with these tolerances."""
    return functools.partial(judge_close, rtol=rtol, atol=atol)


def judge_close(call: Call, expected: Any, *, rtol: float, atol: float) -> None:
    expect_close(call.value, expected, rtol=rtol, atol=atol)
