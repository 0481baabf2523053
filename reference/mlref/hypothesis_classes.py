"""Four classic hypothesis classes, as prediction matrices on given points.

Each function returns a (labellings, points) array of ±1 that holds, once each, every labelling
that the class can give to the points. Points may repeat, and may come in any order.
"""

import itertools
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from mlref._types import Array
from mlref._validation import array, filled, validated


def _distinct_signs(positive: ArrayLike) -> Array:
    """The distinct rows of a table of truth values, with +1 for true and −1 for false."""
    return np.where(np.unique(np.asarray(positive, dtype=bool), axis=0), 1.0, -1.0)


@validated(x=filled(array("points")))
def thresholds(x: Array) -> Array:
    """The rules "+1 where x ≥ θ", on numbers x of shape (points,). VC dimension 1."""
    return _distinct_signs([x >= theta for theta in (*x, np.inf)])


@validated(x=filled(array("points")))
def intervals(x: Array) -> Array:
    """The rules "+1 where a ≤ x ≤ b", on numbers x of shape (points,). VC dimension 2."""
    return _distinct_signs([(a <= x) & (x <= b) for a in (*x, np.inf) for b in x])


@validated(X=filled(array("points", "d")))
def rectangles(X: Array) -> Array:
    """The rules "+1 inside an axis-aligned box", on points X of shape (points, d).

    The VC dimension is 2d, so 4 in the plane.
    """
    P = np.ones((1, len(X)))
    for coordinate in X.T:
        sides = intervals(coordinate) > 0
        P = _distinct_signs(((P[:, None] > 0) & sides).reshape(-1, len(X)))
    return P


@validated(X=filled(array("points", "d")))
def half_planes(X: Array) -> Array:
    """The rules "+1 where w·x + b ≥ 0", on points X of shape (points, 2). VC dimension 3."""
    if X.shape[1] != 2:
        raise ValueError(f"X must have shape (points, 2), not {X.shape}")
    # Rounding could put three points on a line in one test and off it in the next.
    points = [(Fraction(x), Fraction(y)) for x, y in X.tolist()]
    positive = [[True] * len(X), [False] * len(X)]
    # A line that splits the points can be turned until it touches a negative point p and a
    # positive point q. The positive points are then on its left, or on it from q onwards.
    for (px, py), (qx, qy) in itertools.permutations(set(points), 2):
        dx, dy = qx - px, qy - py
        offsets = [(x - qx, y - qy) for x, y in points]
        places = [(dx * v - dy * u, dx * u + dy * v) for u, v in offsets]
        positive.append([left > 0 or (left == 0 and ahead >= 0) for left, ahead in places])
    return _distinct_signs(positive)
