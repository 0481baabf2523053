"""Sequential minimal optimisation (SMO) for the dual of the support vector machine.

With βᵢ = αᵢyᵢ the labels leave the quadratic term, and the problem is to

    maximise yᵀβ − ½ βᵀKβ   subject to   Σ βᵢ = 0,   min(0, Cyᵢ) ≤ βᵢ ≤ max(0, Cyᵢ).

The gradient is g = y − Kβ. Moving weight from βⱼ to βᵢ pays when gᵢ > gⱼ, so β is optimal when no
entry that can rise has a larger gradient than an entry that can fall. The intercept lies between
the two groups.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from mlref._types import Array

# Curvature below this share of the kernel's largest entry cannot be told from rounding.
_FLAT = 1e-12
# Rounding may blur the margins, which are of order 1, by this much before we give up.
_MOST_BLUR = 1e-3
# A Newton step is cubic in the number of free entries, so it pays only while they are few.
_MOST_FREE = 300


class ConvergenceError(RuntimeError):
    """The solver could not reach an optimum."""


def smo(
    kernel_row: Callable[[int], Array],
    diagonal: Array,
    y: Array,
    C: float,
    *,
    tol: float = 1e-3,
    max_steps: int = 2_000_000,
    cache_bytes: int = 200 * 2**20,
) -> tuple[Array, float]:
    """An optimal (α, b), given row i of the Gram matrix as `kernel_row(i)`, and its diagonal.

    Every margin meets its KKT condition to within `tol`, or as nearly as rounding allows, and
    entries of α at a bound are exactly 0 or C. Recently used rows are kept in `cache_bytes` of
    memory. Raises ConvergenceError when there is no optimum, or none within `max_steps`.
    """
    n = len(y)
    scale = float(diagonal.max()) or 1.0
    floor = np.full(n, _FLAT * scale)
    quarter = cache_bytes // (4 * 8 * n)
    row = functools.lru_cache(3 * quarter)(kernel_row)

    @functools.lru_cache(quarter)
    def distances(i: int) -> Array:
        """‖φ(xᵢ) − φ(xⱼ)‖ for every j, kept above zero where a row repeats."""
        K_i = row(i)
        squared = diagonal - K_i
        squared -= K_i
        squared += diagonal[i]
        result: Array = np.sqrt(np.maximum(squared, floor, out=squared), out=squared)
        return result

    low, high = np.minimum(0, C * y), np.maximum(0, C * y)
    beta, g = np.zeros(n), y.copy()
    blur = 0.0
    stint = 4 * n
    for done in range(0, max_steps, stint):
        steps = min(stint, max_steps - done)
        b = _pair_steps(row, distances, beta, g, low, high, max(tol, blur), steps)
        # Without an optimum α grows for ever, and the rounding error in Kβ grows with it.
        blur = math.ulp(1.0) * scale * float(np.abs(beta).sum())
        if not blur <= _MOST_BLUR:
            raise ConvergenceError(
                f"SMO cannot converge with C = {C:g}: α grows until rounding hides the margins. "
                "The classes are not separable in feature space, or only barely. "
                "Use a smaller C, or rescale the features."
            )
        if b is not None:
            return np.abs(beta), b
        _newton_steps(row, beta, g, low, high, _FLAT * scale)
    raise ConvergenceError(
        f"SMO did not converge in {max_steps} steps. "
        "Use a smaller C, rescale the features, or allow more steps."
    )


def _pair_steps(
    row: Callable[[int], Array],
    distances: Callable[[int], Array],
    beta: Array,
    g: Array,
    low: Array,
    high: Array,
    tol: float,
    steps: int,
) -> float | None:
    """Improve β and g in place, two entries at a time. Returns b if the optimum is reached."""
    # Two copies of g, in which an infinity hides each entry that cannot move that way.
    rising = np.where(beta < high, g, -np.inf)
    falling = np.where(beta > low, g, np.inf)
    b = None
    for _ in range(steps):
        i = int(rising.argmax())
        top = rising.item(i)
        # Second-order selection: a full step gains ½ (gᵢ − gⱼ)² / ‖φ(xᵢ) − φ(xⱼ)‖².
        distance = distances(i)
        gain = top - falling
        gain /= distance
        j = int(gain.argmax())
        if top - falling.item(j) <= tol:
            j = int(falling.argmin())
            if top - falling.item(j) <= tol:
                b = (top + falling.item(j)) / 2
                break

        room_i, room_j = high.item(i) - beta.item(i), beta.item(j) - low.item(j)
        step = min((top - falling.item(j)) / distance.item(j) ** 2, room_i, room_j)
        change = row(i) - row(j)
        change *= step
        rising -= change
        falling -= change

        falling[i], rising[j] = rising[i], falling[j]
        beta[i] += step
        beta[j] -= step
        if step == room_i:
            beta[i], rising[i] = high[i], -np.inf
        if step == room_j:
            beta[j], falling[j] = low[j], np.inf
    g[:] = np.where(rising > -np.inf, rising, falling)
    return b


def _newton_steps(
    row: Callable[[int], Array], beta: Array, g: Array, low: Array, high: Array, damping: float
) -> None:
    """Improve β and g in place, moving all the free entries at once.

    With a large C or a nearly singular K, pair steps zigzag along a narrow ridge for millions of
    steps. A Newton step follows the ridge to its top, or until an entry meets its bound.
    """
    free = np.flatnonzero((low < beta) & (beta < high))
    if not 2 <= len(free) <= _MOST_FREE:
        return
    K = np.array([row(i)[free] for i in free.tolist()])
    start, moved, low, high = beta[free], beta[free], low[free], high[free]
    while len(F := np.flatnonzero((low < moved) & (moved < high))) >= 2:
        slope = (g[free] - K @ (moved - start))[F]
        # The last row and column hold the constraint that the direction sums to zero.
        system = np.pad(K[np.ix_(F, F)] + damping * np.eye(len(F)), (0, 1), constant_values=1)
        system[-1, -1] = 0
        direction = np.linalg.solve(system, np.append(slope, 0))[:-1]
        direction -= direction.mean()
        if not slope @ direction > 0:
            break
        wall = np.where(direction > 0, high[F], low[F])
        with np.errstate(divide="ignore"):
            room = np.abs((wall - moved[F]) / direction)
        first = room.argmin()
        moved[F] = np.clip(moved[F] + min(1, room[first]) * direction, low[F], high[F])
        if room[first] > 1:
            break
        moved[F[first]] = wall[first]
    beta[free] = moved
    for i, change in zip(free.tolist(), moved - start, strict=True):
        g -= change * row(i)
