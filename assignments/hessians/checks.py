from functools import partial

import numpy as np

from mlgrade import close, expect, expect_gradient, question, show
from mlref import hessians

import public

norm = np.linalg.norm


def signed(rng, low, high, size):
    return (rng.uniform(low, high, size) * rng.choice([-1, 1], size)).round(2)


def valley(rng, d):
    """The data of `public.valley_slope`, with a curvature between 0.5 and about 5."""
    A = (signed(rng, 0.3, 1.2, (d + 2, d)) / d**0.5).round(2)
    return A, signed(rng, 0.2, 1, d + 2), rng.uniform(0.5, 1.5, d).round(2)


def with_spectrum(rng, values):
    Q = np.linalg.qr(rng.normal(size=(len(values), len(values))))[0]
    H = (Q * values) @ Q.T
    return (H + H.T) / 2


def product(rng, d, length):
    """A loss on which every step from 1e-3 to 1e-12 is accurate enough, one-sided or central.

    At the greatest length, a one-sided step of 0.01 and a central one of 0.1 are not. In two
    dimensions, neither is a central step of 0.1 along the unit vector.
    """
    while True:
        A, b, ridge = valley(rng, d)
        # The rounding of a large w or gradient would swamp a tiny step along a short v.
        b, w, v = b * min(length, 1), signed(rng, 0.3, 1.2, d) * min(length, 1), rng.normal(size=d)
        v = (v * length / norm(v)).round(4)
        grad = partial(public.valley_slope, A, b, ridge)
        exact = public.valley_curvature(A, b, ridge, w, v)

        def error(ahead, behind, grad=grad, w=w, v=v, exact=exact):
            slope = (grad(w + ahead * v) - grad(w - behind * v)) / (ahead + behind)
            return norm(slope - exact) / norm(exact)

        sane = max(error(h, k * h) for h in (1e-3, 1e-12) for k in (0, 1)) < 6e-4
        curved = d > 2 or error(0.1 / length, 0.1 / length) > 1.3e-3
        if sane and curved and (length < 9 or min(error(0.01, 0), error(0.1, 0.1)) > 2e-3):
            return grad, w, v


def products(rng):
    for d, length in [(3, 2.5), (5, 9.9), (4, 0.101), (2, 0.4), (7, 6)]:
        yield product(rng, d, length)


def zero_directions(rng):
    for d in (3, 6):
        grad, w, v = product(rng, d, 1.7)
        yield grad, w, 0 * v
    yield grad, w, 1.7 * np.eye(d)[rng.integers(d)]
    yield grad, 0 * w, v / 4
    yield grad, w, rng.permutation([0.5, -0.5, 0.25, -0.25, 0, 0])


hessian_vector_product = question(
    hessians.hessian_vector_product, points=16, inputs=products, judge=public.judge_product
)
hessian_vector_product.cases(
    "Gives zeros for v = 0, and only then", zero_directions, points=3, extreme=True
)


def quadratics(rng, symmetric):
    """Neither term is small, and they do not cancel."""
    for d in (3, 2, 5, 7):
        while True:
            H, v, x = signed(rng, 0.2, 2, (d, d)), signed(rng, 0.3, 3, d), signed(rng, 0.3, 3, d)
            if symmetric:
                H = with_spectrum(rng, np.linspace(1, 5, d)).round(2)
            terms = x @ H @ x / 2, v @ x
            lopsided = symmetric or norm((H - H.T) @ x) > 1
            if lopsided and min(*np.abs(terms), abs(terms[0] - terms[1])) > 0.5:
                yield H, v, x
                break


def any_quadratics(rng):
    yield from list(quadratics(rng, symmetric=True))[:3]
    yield from list(quadratics(rng, symmetric=False))[::3]


quadratic_objective = question(hessians.quadratic_objective, points=8, inputs=any_quadratics)

quadratic_gradient = question(
    hessians.quadratic_gradient,
    points=10,
    inputs=partial(quadratics, symmetric=True),
    judge=close(rtol=1e-4),  # loose enough for a gradient found by differences
)
quadratic_gradient.cases(
    "Is right when H is not symmetric", partial(quadratics, symmetric=False), points=4
)


@quadratic_gradient.check(points=1)
def matches_differences(student, rng):
    """It agrees with finite differences of the objective."""
    for H, v, x in any_quadratics(rng):
        objective = partial(hessians.quadratic_objective, H, v)
        expect_gradient(student(H, v, x), of=objective, at=x, rtol=1e-4)


def system(rng, values):
    """hvp and v, where v has a fair share of every eigenvector, so that no step is the last."""
    H = with_spectrum(rng, values)
    v = np.linalg.eigh(H)[1] @ signed(rng, 0.7, 2, len(H))
    return partial(public.times, H), v.round(2)


def descent(rng, d, share, steps):
    """`share` is the rate, as a share of the largest one that converges."""
    largest = rng.uniform(3, 8)
    return *system(rng, np.linspace(largest / 6, largest, d)), round(share * 2 / largest, 3), steps


def short_descents(rng):
    for d, share, steps in [(3, 0.3, 4), (2, 0.4, 1), (5, 0.8, 2), (4, 0.15, 9), (7, 0.6, 3)]:
        yield descent(rng, d, share, steps)


def unusual_descents(rng):
    for d, share, steps in [
        (3, 0.85, 50),
        (4, 0.01, 25),
        (3, 0.004, 210),
        (2, 1.3, 5),
        (3, 0.5, 0),
    ]:
        yield descent(rng, d, share, steps)


inverse_hvp_gradient_descent = question(
    hessians.inverse_hvp_gradient_descent, points=14, inputs=short_descents
)
inverse_hvp_gradient_descent.cases(
    "Takes exactly the steps asked for, whether it converges, crawls or diverges",
    unusual_descents,
    points=3,
)


def early_iterates(rng):
    for d, max_iter in [(3, 2), (4, 1), (5, 3), (4, 4), (9, 5)]:
        yield *system(rng, np.linspace(1, rng.uniform(6, 10), d)), max_iter, 1e-10
    yield *system(rng, np.repeat([1, 4, rng.uniform(9, 12)], 4)), 3, 1e-10


def early_stops(rng):
    """tol lies well between two residuals, and ‖v‖ is far from 1, on both sides."""
    for scale, steps in [(100, 3), (0.01, 2), (20, 5), (0.05, 1)]:
        while True:
            hvp, v = system(rng, np.linspace(1, rng.uniform(4, 8), 10))
            v = scale * v
            iterates = [hessians.conjugate_gradient(hvp, v, k, 0) for k in (steps - 1, steps)]
            before, after = (norm(hvp(x) - v) / norm(v) for x in iterates)
            if after < 0.7 * before:
                yield hvp, v, 8, float(f"{(before * after) ** 0.5:.2g}")
                break


def finished_early(rng):
    hvp, v = system(rng, [1, 2, 5])
    yield hvp, 0 * v, 5, 1e-8
    for tol in (1e-10, 0.0):  # every number here is exact, so the residual becomes exactly 0
        yield partial(public.times, 4 * np.eye(3)), rng.integers(1, 9, 3) * [1.0, -1, 1], 6, tol
    yield hvp, v, 0, 1e-8
    yield hvp, v, 12, 1e-10


def slow_spectrum(d):
    """Eigenvalues that crowd at both ends: conjugate gradient takes about 130 steps to 1e-8."""
    return 1 + 199 * np.sin(np.linspace(0, np.pi / 2, d)) ** 2


def ill_conditioned(rng):
    """Rounding makes the first two take more than d steps. All take far fewer than max_iter."""
    for d, condition in [(12, 1e4), (20, 1e3)]:
        yield *system(rng, np.geomspace(1, condition, d)), 5 * d, 1e-8
    yield partial(public.times_diagonal, slow_spectrum(150)), signed(rng, 0.7, 2, 150), 400, 1e-8


conjugate_gradient = question(
    hessians.conjugate_gradient, points=22, inputs=early_iterates, judge=public.judge_iterate
)
conjugate_gradient.cases("Stops as soon as the residual is small enough", early_stops, points=4)
conjugate_gradient.cases(
    "Copes when there is nothing left to solve",
    finished_early,
    points=3,
    judge=public.judge_finished,
    extreme=True,
)
conjugate_gradient.cases(
    "Reaches the tolerance on an ill-conditioned system",
    ill_conditioned,
    points=2,
    judge=public.judge_residual,
    expected=lambda hvp, v, max_iter, tol: None,
    extreme=True,
)


def power_problem(rng, d, largest, ratio, steps):
    """The other eigenvalues are at most `ratio` of the largest, and ratio**steps is under 1e-11.

    So a random start fails to converge less than once in a hundred million runs.
    """
    values = np.append(np.linspace(ratio, ratio / 3, d - 1), 1) * largest * rng.uniform(0.8, 1.2)
    hvp = partial(public.times, with_spectrum(rng, values))
    return hvp, d, steps, np.random.default_rng(rng.integers(2**63))


def power_problems(rng):
    # With d above the budget, the matrix cannot be read off a column at a time.
    for sizes in [(3, 7, 0.4, 30), (5, 0.4, 0.5, 40), (40, 13, 0.3, 24), (2, 3, 0.2, 17)]:
        yield power_problem(rng, *sizes)


def long_runs(rng):
    """Without rescaling, the first overflows and the second underflows.

    The third has a crowd of eigenvalues just under the largest. It is seldom accurate after 100
    steps, and fails to be after 800 less than once in a million runs.
    """
    yield power_problem(rng, 24, 300, 0.85, 160)
    yield power_problem(rng, 4, 1e-3, 0.6, 60)
    values = rng.permutation(np.append(np.linspace(0.93, 0.98, 199), 1)) * rng.uniform(1.1, 1.3)
    yield (
        partial(public.times_diagonal, values),
        200,
        800,
        np.random.default_rng(rng.integers(2**63)),
    )


def top_eigenvalue(hvp, d, steps, rng):
    return np.linalg.eigvalsh([hvp(column) for column in np.eye(d)])[-1]


largest_eigenvalue = question(
    hessians.largest_eigenvalue,
    points=14,
    inputs=power_problems,
    judge=public.judge_eigenvalue,
    expected=top_eigenvalue,
)
largest_eigenvalue.cases("Stays right over many steps", long_runs, points=2)


@largest_eigenvalue.check(points=3)
def start_comes_from_rng(student, rng):
    """The same seed gives the same start, and another seed gives another."""
    hvp, d, steps, _ = problem = power_problem(rng, 40, 5, 0.1, 12)
    expected = top_eigenvalue(*problem)

    def vectors(seed):
        call = student.observe(hvp, d, steps, np.random.default_rng(seed))
        public.judge_eigenvalue(call, expected)
        return np.concatenate([np.ravel(u) for (u,) in call.calls("hvp")[:2]])

    seed, *others = rng.integers(2**63, size=6)
    first, again = vectors(seed), vectors(seed)
    expect(
        np.allclose(first, again),
        f"Two generators with the same seed gave starts that begin {show(first[:3])} and "
        f"{show(again[:3])}.",
        cause="other_randomness",
    )
    expect(
        any(not np.allclose(first, vectors(other)) for other in others),
        f"Six different seeds all gave the start that begins {show(first[:3])}.",
        cause="fixed_start",
    )


def newton_problem(data, w0, steps):
    return partial(public.valley_slope, *data), partial(public.valley_curvature, *data), w0, steps


def newton_run(rng, d, steps):
    """The Hessian changes markedly over the first step, and the run converges."""
    while True:
        problem = newton_problem(valley(rng, d), signed(rng, 0.7, 2, d), steps)
        grad, hvp_at, w0, _ = problem
        path = hessians.newton_cg(grad, hvp_at, w0, 4)
        g = grad(path[1])
        bends = norm(hvp_at(w0, path[1] - path[2]) - g) > 0.1 * norm(g)
        if bends and norm(grad(w0)) > 1 and norm(g) > 0.2 and norm(grad(path[4])) < 1e-3:
            return problem


def newton_runs(rng):
    for d, steps in [(2, 3), (3, 1), (5, 2), (3, 4)]:
        yield newton_run(rng, d, steps)


def hard_systems(rng):
    """The first takes between d and 2d iterations of conjugate gradient, and the second about 30.

    The second also gains digits slowly, so that a loose tolerance is not met by luck. The third
    takes over 100 iterations, though fewer than d.
    """
    for ridge in (np.geomspace(1, 2e4, 10), np.linspace(1, 22, 50)):
        A, b, _ = valley(rng, len(ridge))
        yield newton_problem((A, b, ridge), signed(rng, 1, 3, len(ridge)) / ridge, 1)
    ridge = slow_spectrum(150)
    data = signed(rng, 0.03, 0.1, (2, 150)), signed(rng, 0.2, 1, 2), ridge
    yield newton_problem(data, signed(rng, 1, 3, 150) / ridge, 1)


def settled_runs(rng):
    A, b, ridge = valley(rng, 3)
    yield newton_problem((A, 0 * b, ridge), np.zeros(3), 3)
    yield newton_run(rng, 2, 9)
    yield newton_problem((A, b, ridge), signed(rng, 0.7, 2, 3), 0)


newton_cg = question(
    hessians.newton_cg,
    points=16,
    inputs=newton_runs,
    judge=public.judge_newton,
    expected=hessians.newton_cg,
    uses=[conjugate_gradient],
    plot="path",
)
newton_cg.cases(
    "Solves a hard system to a relative residual of 1e-8",
    hard_systems,
    points=3,
    judge=partial(public.judge_newton, rough=0.9),
    expected=hessians.newton_cg,
    extreme=True,
)
newton_cg.cases("Takes exactly the steps asked for, even at the minimum", settled_runs, points=2)
