"""Expectations that give no answer away, and so ship in the student kit."""

import functools
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from mlgrade.expectations.call import Call
from mlgrade.expectations.comparison import TOLERANCES, Comparison, precision
from mlgrade.expectations.comparison import margins as margins
from mlgrade.expectations.comparison import norm as norm
from mlgrade.expectations.comparison import within as within
from mlgrade.expectations.values import Mismatch

Order = Literal["rows", "columns", "both"] | None


class _ByDtype(float):
    """The `rtol` that nobody chose: this number for float64, and more for a narrower dtype."""


_DEFAULT = _ByDtype(TOLERANCES["float64"][0])


def expect(condition: object, message: str, *, cause: str | None = None) -> None:
    """Fail with `message` unless `condition` holds. `cause` is the id of a named mistake."""
    if not condition:
        raise Mismatch(message, cause=cause)


def expect_close(
    got: Any,
    expected: Any,
    *,
    rtol: float = _DEFAULT,
    atol: float = 0.0,
    what: str = "your result",
    ignore_order: Order = None,
    equal_nan: bool = False,
) -> None:
    """The error, as a Euclidean norm, is within `rtol` of the norm of `expected`, plus `atol`.

    So tiny answers are compared relatively; give `atol` where terms can cancel to nearly zero.
    `rtol` is 1e-6 unless `expected` has a narrower dtype than float64. Integers and booleans must
    be exact. Shapes must agree up to axes of length 1. NaN passes only with `equal_nan`, where
    `expected` has it too. A tuple or a dict is compared part by part. A frame or a series must
    have the same labels and missing values, and the same order of "rows" and "columns" unless
    `ignore_order` names one, or "both".
    """
    _check_order(ignore_order)
    if not _plainly_close(got, expected, rtol, atol):
        Comparison(what, _chosen(rtol), atol, ignore_order, equal_nan).check(got, expected)


def _chosen(rtol: float) -> float | None:
    return None if rtol is _DEFAULT else rtol


def _check_order(ignore_order: Order) -> None:
    if ignore_order not in (None, "rows", "columns", "both"):
        raise ValueError(f'ignore_order is "rows", "columns" or "both", not {ignore_order!r}')


def _plainly_close(got: Any, expected: Any, rtol: float | None, atol: float) -> bool:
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
    rtol = _DEFAULT if rtol is None else rtol
    return 1e-100 < size < 1e100 and within(error, atol + rtol * size)


def expect_unchanged(call: Call) -> None:
    """The call left its arguments as they were."""
    names = " and ".join(call.changed)
    expect(not call.changed, f"Your function changed its argument {names}.")


def close(
    *,
    rtol: float = _DEFAULT,
    atol: float = 0.0,
    ignore_order: Order = None,
    equal_nan: bool = False,
) -> Callable[[Call, Any], None]:
    """The usual judge: `expect_close` on the result, with these settings."""
    _check_order(ignore_order)
    return functools.partial(
        judge_close, rtol=_chosen(rtol), atol=atol, ignore_order=ignore_order, equal_nan=equal_nan
    )


def close_settings(judge: object) -> dict[str, Any] | None:
    """What was passed to `close`, if that made the judge."""
    if isinstance(judge, functools.partial) and judge.func is judge_close:
        return judge.keywords
    return None


def judge_close(
    call: Call,
    expected: Any,
    *,
    rtol: float | None,
    atol: float,
    ignore_order: Order = None,
    equal_nan: bool = False,
) -> None:
    """What `close` returns. A recorded check names it, so its name and keywords stay."""
    if _plainly_close(call.value, expected, rtol, atol):
        return
    # A Python float from float32 inputs, such as `loss.item()`, is no more exact than they.
    dtypes = set(map(precision, call.arguments.values()))
    finest = next((dtype for dtype in TOLERANCES if dtype in dtypes), "float64")
    comparison = Comparison("your result", rtol, atol, ignore_order, equal_nan, finest)
    comparison.check(call.value, expected)
