"""Mathematical properties. This code would give answers away, so it stays out of the kit."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from mlgrade.expectations.basic import expect, expect_close, norm, within
from mlgrade.expectations.values import Array, Mismatch, as_array, as_number, show
from mlgrade.values.registry import plain

Function = Callable[[Array], Any]
_ROUNDING = float(np.finfo(float).eps)


def differences(of: Function, at: Any) -> tuple[Array, float]:
    """Central differences of `of`, with the axes of `at` first, and a bound on their rounding."""
    point = np.asarray(plain(at), dtype=float)
    slopes, noise = [], 0.0
    for index in np.ndindex(point.shape):
        step = np.zeros_like(point)
        step[index] = h = 1e-5 * max(1.0, abs(float(point[index])))
        above, below = (
            np.squeeze(as_array(of(point + step))),
            np.squeeze(as_array(of(point - step))),
        )
        slopes.append((above - below) / (2 * h))
        noise += 100 * _ROUNDING * norm(above) / h
    return np.reshape(slopes, point.shape + np.shape(slopes[0])), noise


def expect_gradient(got: Any, *, of: Function, at: Any, rtol: float = 1e-5) -> None:
    """`got` agrees with finite differences of the scalar function `of` at the point `at`."""
    slopes, noise = differences(of, at)
    expect_close(got, slopes, rtol=rtol, atol=noise)


def expect_hessian(got: Any, *, gradient: Function, at: Any, rtol: float = 1e-5) -> None:
    """`got` agrees with finite differences of `gradient` at the point `at`."""
    expect_gradient(got, of=gradient, at=at, rtol=rtol)


def _square(got: Any) -> Array:
    matrix = as_array(got, (None, None))
    return as_array(matrix, (len(matrix), len(matrix)))


def expect_symmetric(got: Any, *, rtol: float = 1e-9) -> None:
    """`got` is a square matrix that equals its transpose."""
    matrix = _square(got)
    gaps = np.abs(matrix - matrix.T)
    i, j = np.unravel_index(gaps.argmax(), gaps.shape)
    expect(
        within(gaps[i, j], rtol * norm(matrix)),
        f"Your matrix is not symmetric: entry [{i}, {j}] is {matrix[i, j]:.7g} "
        f"and entry [{j}, {i}] is {matrix[j, i]:.7g}.",
    )


def expect_psd(got: Any, *, rtol: float = 1e-9) -> None:
    """`got` is symmetric and positive semi-definite."""
    expect_symmetric(got, rtol=rtol)
    matrix = _square(got)
    values, vectors = np.linalg.eigh(matrix)
    if not within(max(-values[0], 0.0), rtol * norm(matrix)):
        raise Mismatch(
            f"Your matrix M is not positive semi-definite: vᵀMv = {values[0]:.7g} "
            f"for v = {show(vectors[:, 0])}."
        )


def expect_convex(f: Function, points: Iterable[Any], *, rtol: float = 1e-9) -> None:
    """Between each of `points` and the next, `f` at the midpoint lies on or under the chord."""
    ends = [np.asarray(plain(point), dtype=float) for point in points]
    if len(ends) < 2:
        raise ValueError("expect_convex needs at least two points")
    heights = [as_number(f(end)) for end in ends]
    for a, b, at_a, at_b in zip(ends, ends[1:], heights, heights[1:], strict=False):
        middle, chord = as_number(f((a + b) / 2)), at_a / 2 + at_b / 2
        if not within(max(middle - chord, 0.0), rtol * max(abs(at_a), abs(at_b))):
            raise Mismatch(
                f"Your function is not convex: it is {at_a:.7g} at {show(a)} and {at_b:.7g} at "
                f"{show(b)}, but {middle:.7g} half-way, which is above the chord."
            )


def expect_subgradient(
    got: Any, *, of: Function, at: Any, rng: np.random.Generator, rtol: float = 1e-9
) -> None:
    """f(u) ≥ f(w) + g·(u − w), for u near and far, along the axes and in random directions."""
    point = np.asarray(plain(at), dtype=float)
    slope, height = as_array(got, point.shape), as_number(of(point))
    axes = np.eye(point.size).reshape(point.size, *point.shape)
    directions = [*axes, *rng.normal(size=(16, *point.shape)), slope / (norm(slope) or 1.0)]
    for step in (length * d for length in (1e-3, -1e-3, 1.0, -1.0) for d in directions):
        there, floor = as_number(of(point + step)), height + float(np.sum(slope * step))
        if not within(max(floor - there, 0.0), rtol * max(abs(there), abs(height), 1.0)):
            raise Mismatch(
                f"Your result g is not a subgradient at w: for u = w + {show(step)} the function "
                f"is {there:.9g}, which is below f(w) + g·(u − w) = {floor:.9g}."
            )
