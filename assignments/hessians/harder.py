"""The harder part's questions, with wrong and right solutions (model-written) for each."""

from functools import partial

import numpy as np

from mlgrade import question
from mlref import hessians

import public
from checks import signed, with_spectrum

norm = np.linalg.norm


def spectrum(rng, smallest, largest):
    """With d above the budget, the matrix cannot be read off a column at a time."""
    gap = 0.3 * max(-smallest, largest)
    values = np.append([smallest, largest], rng.uniform(smallest + gap, largest - gap, 408))
    values = rng.permutation(values) * rng.uniform(0.8, 1.2)
    hvp = partial(public.times_mirrored, values, signed(rng, 0.5, 2, 410))
    return hvp, 410, np.random.default_rng(rng.integers(2**63))


def spectra(rng):
    for ends in [(-200, 700), (0.4, 3), (-0.02, -0.003)]:
        yield spectrum(rng, *ends)


def balanced_spectra(rng):
    """A Rayleigh quotient from power iteration on H itself ends anywhere between the extremes."""
    for size in (0.5, 6, 40):
        yield spectrum(rng, -size, size)


def smallest_and_size(hvp, d, rng):
    square = hessians.largest_eigenvalue(lambda u: hvp(hvp(u)), d, 30, rng)
    return hessians.smallest_eigenvalue(hvp, d, rng), square**0.5


smallest = question(
    hessians.smallest_eigenvalue,
    points=14,
    inputs=spectra,
    judge=public.judge_smallest,
    expected=smallest_and_size,
    seconds=8,
    uses=["largest_eigenvalue"],
)
smallest.cases("Copes when the extreme eigenvalues are opposites", balanced_spectra, points=4)


@smallest.mistake(
    "Power iteration on −H finds the eigenvalue that is largest in size, just as it does on H."
)
def only_negated(hvp, d, rng):
    return -hessians.largest_eigenvalue(lambda u: -hvp(u), d, 300, rng)


@smallest.mistake("Your result has the wrong sign. Look at how you undo your change to H.")
def sign_reversed(hvp, d, rng):
    return -hessians.smallest_eigenvalue(hvp, d, rng)


@smallest.variant
def shifts_by_the_root_of_the_square(hvp, d, rng):
    size = hessians.largest_eigenvalue(lambda u: hvp(hvp(u)), d, 98, rng) ** 0.5
    return size + hessians.largest_eigenvalue(lambda u: hvp(u) - size * u, d, 200, rng)


@smallest.variant
def krylov_subspace(hvp, d, rng):
    basis, products, u = np.zeros((0, d)), [], rng.normal(size=d)
    for _ in range(50):
        for _ in range(2):
            u = u - basis.T @ (basis @ u)
        basis = np.vstack([basis, u / norm(u)])
        products.append(u := hvp(basis[-1]))
    return np.linalg.eigvalsh(basis @ np.transpose(products))[0]


def landscape(rng, shape, d, nearest, furthest):
    """The Hessian at the minimum has the condition number 900, which defeats gradient descent."""
    A, centre = with_spectrum(rng, np.geomspace(1, 30, d)), signed(rng, 0.5, 3, d)
    functions = public.height, public.height_slope, public.height_curvature
    start = centre + np.linalg.solve(A, signed(rng, nearest, furthest, d))
    return *(partial(function, shape, A, centre) for function in functions), start


def far_starts(rng):
    for d, furthest in [(2, 3), (3, 8), (6, 20)]:
        yield landscape(rng, "cone", d, 1.5, furthest)


def concave_starts(rng):
    """In the wells, Newton's method heads for a maximum."""
    yield landscape(rng, "funnel", 3, 1.5, 4)
    yield landscape(rng, "wells", 2, 0.1, 0.35)
    yield landscape(rng, "wells", 4, 0.1, 0.9)


newton = question(
    hessians.safe_newton,
    points=16,
    inputs=far_starts,
    judge=public.judge_minimum,
    expected=lambda f, grad, hvp_at, w0: None,
    seconds=12,
    uses=["conjugate_gradient"],
)
newton.cases("Finds a minimum where the loss is not convex", concave_starts, points=7)


def searched(f, grad, w, direction, steps=400):
    """Descent along direction(w, g), with backtracking."""
    for _ in range(steps):
        if norm(g := grad(w)) <= 1e-6:
            break
        p, t, here = direction(w, g), 1, f(w)
        while t > 1e-12 and not f(w - t * p) <= here - 1e-4 * t * (g @ p):
            t /= 2
        w = w - t * p
    return w


def matrix(hvp_at, w):
    return np.array([hvp_at(w, axis) for axis in np.eye(len(w))])


@newton.mistake(
    "You stop before the gradient is small. Let its norm end your loop. If you are short of "
    "steps, check that you take Newton's whole step once you are near the minimum."
)
def stops_short(f, grad, hvp_at, w0):
    return searched(f, grad, w0, lambda w, g: g, steps=100)


@newton.mistake(
    "You found a point where the gradient is zero, but it is a saddle or a maximum. Where the "
    "curvature is negative, Newton's step points uphill."
)
def not_a_minimum(f, grad, hvp_at, w0):
    if np.linalg.eigvalsh(matrix(hvp_at, w0))[0] > 0 or len(w0) > 2:
        return hessians.safe_newton(f, grad, hvp_at, w0)
    for _ in range(20):
        w0 = w0 - np.linalg.solve(matrix(hvp_at, w0), grad(w0))
    return w0


@newton.variant
def curvatures_made_positive(f, grad, hvp_at, w0):
    def direction(w, g):
        values, vectors = np.linalg.eigh(matrix(hvp_at, w))
        return vectors @ (g @ vectors / np.maximum(np.abs(values), 1e-8))

    return searched(f, grad, w0, direction)


@newton.variant
def truncated_conjugate_gradient(f, grad, hvp_at, w0):
    def direction(w, g):
        s, r, p = 0 * g, g, g
        for _ in range(2 * len(w)):
            Hp = hvp_at(w, p)
            if p @ Hp <= 0:
                return s + (r @ r) / abs(p @ Hp) * p
            alpha = (r @ r) / (p @ Hp)
            s, new = s + alpha * p, r - alpha * Hp
            if norm(new) <= 1e-6 * norm(g):
                break
            r, p = new, new + (new @ new) / (r @ r) * p
        return s

    return searched(f, grad, w0, direction).tolist()
