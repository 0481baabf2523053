"""Judges what a plan gives besides the result: gradients, and a network's outputs in each mode."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlgrade.assignment.model import Function
from mlgrade.expectations.basic import close_settings, expect_close
from mlgrade.expectations.comparison import TOLERANCES, norm, precision
from mlgrade.expectations.values import Mismatch, as_array
from mlgrade.model.plan import (
    GRADIENT,
    RANDOM_AFTER,
    RANDOM_GRADIENT,
    SAMPLED,
    STANDARD_ERRORS,
    Extra,
)

_GRADIENT_SLACK = 10  # a gradient gathers more rounding than an output does
_OTHER_PARTS = "Your result has other parts than the expected one."


def compare_extras(got: Sequence[Extra], expected: Sequence[Extra], judge: Function) -> None:
    """Raise a Mismatch for the first that differs. Its `cause` tells which that is."""
    if [extra.kind for extra in got] != [extra.kind for extra in expected]:
        raise Mismatch(_OTHER_PARTS)
    settings = close_settings(judge) or {}
    rtol, atol = settings.get("rtol"), settings.get("atol", 0.0)
    gradients = [x.value for x in expected if x.kind == GRADIENT and x.value is not None]
    scale = max(map(norm, gradients), default=0.0)
    for index, (own, right) in enumerate(zip(got, expected, strict=True)):
        try:
            if right.kind == GRADIENT:
                _compare_gradient(own, right.value, rtol, atol, scale)
            elif right.kind in SAMPLED:
                _compare_samples(right.kind, own.value, right.value, rtol or 1e-3)
            else:
                chosen: dict[str, Any] = {"rtol": rtol} if rtol else {}
                chosen["equal_nan"] = settings.get("equal_nan", False)
                expect_close(own.value, right.value, what=right.what, atol=atol, **chosen)
        except Mismatch as error:
            kind: Any = "gradient" if right.kind in (GRADIENT, RANDOM_GRADIENT) else "mode"
            kind = "no_gradient" if right.kind == GRADIENT and own.value is None else kind
            value = None if right.kind in SAMPLED else own.value
            raise Mismatch(
                str(error), cause=f"{kind} {index}", kind=kind, what=right.what, got=value
            ) from None


def _compare_gradient(
    own: Extra, right: Any, rtol: float | None, atol: float, scale: float
) -> None:
    name = own.what[:80]
    if own.value is None and right is None:
        return
    rtol = _GRADIENT_SLACK * (rtol or TOLERANCES[precision(right) or "float32"][0])
    # A gradient that is zero on paper, such as that of a bias before a normalisation, is noise.
    atol += rtol * scale / 10
    if own.value is None:
        if norm(right) > atol:
            raise Mismatch(f"No gradient flows from your result back to {name}.")
        return
    if right is None:
        if norm(as_array(own.value)) > atol:
            raise Mismatch(f"A gradient flows back to {name}, which should get none.")
        return
    what = f"the gradient with respect to {name}"
    expect_close(own.value, right, rtol=rtol, atol=atol, what=what)


def _compare_samples(mode: str, got: Any, right: Any, rtol: float) -> None:
    """Each column's mean, since correct solutions may draw their random numbers in any way."""
    what = "the gradient" if mode == RANDOM_GRADIENT else "the output"
    when = "after one batch " * (mode == RANDOM_AFTER)
    own = as_array(got, right.shape, what=f"{what} {when}in training mode")
    rounding = rtol * right[:, 0].mean()
    # One wild run must not widen the bounds without end.
    spread = np.minimum(own.var(axis=0), 25 * right.var(axis=0) + (right[:, 0].mean() / 3) ** 2)
    allowed = STANDARD_ERRORS * np.sqrt((spread + right.var(axis=0)) / len(right)) + rounding
    agrees = np.abs(own.mean(axis=0) - right.mean(axis=0)) <= allowed
    if agrees.all():
        return
    if mode == RANDOM_GRADIENT:
        ours, theirs = (np.expm1(np.minimum(each, 700).mean()) for each in (own, right))
        raise Mismatch(
            f"In training mode your gradients are not distributed as expected. Over {len(right)} "
            f"runs their typical norm is {ours:.3g}, where {theirs:.3g} was expected."
        )
    if mode == RANDOM_AFTER:
        raise Mismatch("After one batch in training mode, the output in eval mode is not right.")
    if own[:, 1].max() <= 1e-6 * rounding:
        raise Mismatch(
            "In training mode the output should vary from run to run, and yours does not."
        )
    if agrees[:3].all():  # the columns about the whole output
        raise Mismatch(
            "In training mode some entries of your output vary more, or less, than expected. "
            "Is the dropout or the noise in the right place?"
        )
    sizes, spreads = (f"{own[:, n].mean():.3g}, where {right[:, n].mean():.3g}" for n in (0, 1))
    raise Mismatch(
        f"In training mode your outputs are not distributed as expected. Over {len(right)} runs "
        f"their mean norm is {sizes} was expected, and their spread is {spreads} was."
    )
