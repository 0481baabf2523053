from functools import partial

import numpy as np

from mlgrade import (
    as_array,
    as_number,
    cached,
    close,
    expect,
    expect_close,
    expect_convex,
    expect_gradient,
    expect_hessian,
    expect_psd,
    expect_subgradient,
    question,
)
from mlref import losses

import public

# n, d and their small multiples all differ, so that a stray factor can be named. The square case
# makes X-for-Xᵀ give a wrong value, and not just an exception.
SIZES = [(7, 3), (11, 5), (5, 5), (3, 7), (29, 3)]
# Loose enough for a derivative found by differences, and far tighter than any slip.
DERIVATIVE = close(rtol=1e-4)
# The property checks ask these the same for every student.
REFERENCE = {
    name: cached(getattr(losses, name))
    for name in (
        *("squared_error", "squared_error_gradient"),
        *("cross_entropy", "cross_entropy_gradient", "hinge_loss"),
    )
}


def scored(rng, n, d):
    """Uncentred data, and weights whose scores have both signs and lie within ±4."""
    while True:
        X, w = rng.normal(0.3, 1.2, (n, d)).round(2), rng.normal(0, 1.5 / d**0.5, d).round(2)
        z = X @ w
        if z.min() < -0.5 and z.max() > 0.5 and np.abs(z).max() < 4 and w.all():
            return w, X


@cached
def regression(rng):
    for n, d in SIZES:
        yield *scored(rng, n, d), rng.normal(0.5, 2, n).round(2)


@cached
def zero_one(rng):
    for n, d in SIZES:
        yield *scored(rng, n, d), rng.permutation(np.arange(n) % 3 > 0).astype(float)


@cached
def plus_minus(rng):
    """Margins that are negative, inside (0, 1) and beyond 1, with none at the kink.

    In the second case they average above 1, where a maximum with 0 taken after the sum shows.
    """
    for case, (n, d) in enumerate(SIZES):
        while True:
            w, X = scored(rng, n, d)
            y = rng.permutation(np.where(np.arange(n) % 3, 1.0, -1.0))
            if case == 1:
                y = np.append(y[:2], np.sign(X @ w)[2:])
            margins = y * (X @ w)
            clear = min(np.abs(margins - 1).min(), np.abs(margins).min()) > 0.02
            if (
                clear
                and len(set(np.digitize(margins, [0, 1]))) == 3
                and (case != 1 or margins.mean() > 1.05)
            ):
                yield w, X, y
                break


def check_convexity(student, rng, problems):
    for w, X, y in list(problems(rng))[:2]:
        ends = w * rng.uniform(-1, 1, (4, 1)) + rng.normal(0, 0.1, (4, len(w)))
        # The slack lets an ε inside a logarithm pass here; only the stability check charges for it.
        expect_convex(lambda w, X=X, y=y: student(w, X, y), ends, rtol=1e-4)


def check_curvature(student, rng, problems):
    for w, X, y in problems(rng):
        H = as_array(student(w, X, y), (len(w), len(w)))
        expect_psd(H, rtol=1e-4)
        expect(np.abs(np.triu(H, 1)).max() > 0, "Your matrix is diagonal, for correlated columns.")


squared_error = question(losses.squared_error, points=8, inputs=regression)


@squared_error.check(points=1)
def grows_as_a_square(student, rng):
    """It is 0 at a perfect fit, and four times as large when every residual doubles."""
    for w, X, y in regression(rng):
        once, twice = (as_number(student(w, X, X @ w + k * y)) for k in (1, 2))
        expect(once > 0, f"Your loss is {once:.6g}, although the fit is not perfect.")
        expect_close(twice / once, 4.0, what="the ratio of the two losses")
        expect_close(student(w, X, X @ w), 0.0, atol=1e-9 * once)


squared_error_gradient = question(
    losses.squared_error_gradient, points=10, inputs=regression, judge=DERIVATIVE
)


@squared_error_gradient.check(points=2)
def vanishes_at_the_minimum(student, rng):
    """It vanishes at the least-squares solution, and not elsewhere."""
    for w, X, y in regression(rng):
        elsewhere = np.linalg.norm(as_array(student(w, X, y), w.shape))
        expect(elsewhere > 0, "Your gradient is zero away from the minimum.")
        best = np.linalg.lstsq(X, y, rcond=None)[0]
        expect_close(student(best, X, y), np.zeros_like(w), atol=1e-3 * elsewhere)


@squared_error_gradient.check(points=2, hidden=True)
def matches_differences(student, rng):
    """It agrees with finite differences of the loss."""
    for w, X, y in regression(rng):
        loss = partial(REFERENCE["squared_error"], X=X, y=y)
        expect_gradient(student(w, X, y), of=loss, at=w, rtol=1e-4)


squared_error_hessian = question(
    losses.squared_error_hessian, points=10, inputs=regression, judge=DERIVATIVE
)


@squared_error_hessian.check(points=1)
def bowl(student, rng):
    """It is symmetric and positive semi-definite."""
    check_curvature(student, rng, regression)


@squared_error_hessian.check(points=2, hidden=True)
def differentiates_the_gradient(student, rng):
    """It agrees with finite differences of the gradient."""
    for w, X, y in regression(rng):
        gradient = partial(REFERENCE["squared_error_gradient"], X=X, y=y)
        expect_hessian(student(w, X, y), gradient=gradient, at=w, rtol=1e-4)


def moderate_scores(rng):
    for n in (7, 5, 11, 3):
        yield (np.append(rng.normal(0, 3, n - 2), rng.uniform(0.5, 6, 2) * [1, -1]).round(2),)
    yield (np.append(0.0, rng.uniform(8, 30, 6) * [1, -1, 1, -1, 1, -1]).round(2),)


def huge_scores(rng):
    for low, high in ((30, 700), (710, 1000), (1e3, 1e6), (1e300, 1e308)):
        yield (np.append(rng.uniform(low, high, 4).round() * [1, -1, -1, 1], [0.5, -1.5]),)


# 1e-12 for each of up to 16 entries.
sigmoid = question(
    losses.sigmoid, points=10, inputs=moderate_scores, judge=close(rtol=0, atol=4e-12), plot="curve"
)
sigmoid.cases("Stays right for huge scores", huge_scores, points=3, extreme=True)
sigmoid.cases(
    "Keeps the shape of a matrix", lambda rng: rng.normal(0, 2, (3, 5)).round(2), points=1, count=2
)


@sigmoid.check(points=1)
def mirrored(student, rng):
    """σ(z) + σ(−z) = 1, and σ increases."""
    z = np.sort(rng.uniform(-6, 6, 9))
    up, down = as_array(student(z), z.shape), as_array(student(-z), z.shape)
    expect_close(up + down, np.ones(9), rtol=1e-11, what="the sum σ(z) + σ(−z)")
    expect(np.all(np.diff(down) < 0), "Your values do not increase with z.")


def saturated(rng):
    """Each label meets a huge score of each sign, so the loss is far from zero."""
    for low, high in ((20, 35), (40, 700), (750, 990), (15, 990)):
        w, X = scored(rng, 7, 3)
        z = np.append(rng.uniform(low, high, 4) * [1, 1, -1, -1], rng.normal(0, 2, 3))
        X = X + np.outer(z - X @ w, w) / (w @ w)
        yield w, X, np.array([0.0, 1, 0, 1, 1, 0, 1])


# The ordinary check lets an ε inside the logarithm pass, so that it is charged only once, below.
cross_entropy = question(
    losses.cross_entropy, points=14, inputs=zero_one, judge=close(rtol=2e-3), uses=[sigmoid]
)
cross_entropy.cases(
    "Stays accurate for scores up to ±1000",
    saturated,
    points=4,
    judge=public.stays_accurate,
    extreme=True,
)


@cross_entropy.check(points=1)
def convex(student, rng):
    """It is convex in w."""
    check_convexity(student, rng, zero_one)


cross_entropy_gradient = question(
    losses.cross_entropy_gradient, points=10, inputs=zero_one, judge=DERIVATIVE, uses=[sigmoid]
)


@cross_entropy_gradient.check(points=2)
def points_uphill(student, rng):
    """It points in the direction in which the loss rises fastest."""
    for w, X, y in zero_one(rng):
        g, right = as_array(student(w, X, y), w.shape), REFERENCE["cross_entropy_gradient"](w, X, y)
        expect(g.any(), "Your gradient is zero away from the minimum.")
        unit, uphill = g / np.linalg.norm(g), right / np.linalg.norm(right)
        expect_close(unit, uphill, rtol=2e-4, what="the direction of your result")


@cross_entropy_gradient.check(points=2, hidden=True)
def matches_differences_of_the_loss(student, rng):
    """It agrees with finite differences of the loss."""
    for w, X, y in zero_one(rng):
        loss = partial(REFERENCE["cross_entropy"], X=X, y=y)
        expect_gradient(student(w, X, y), of=loss, at=w, rtol=1e-4)


cross_entropy_hessian = question(
    losses.cross_entropy_hessian, points=10, inputs=zero_one, judge=DERIVATIVE, uses=[sigmoid]
)


@cross_entropy_hessian.check(points=1)
def curved_upwards(student, rng):
    """It is symmetric and positive semi-definite."""
    check_curvature(student, rng, zero_one)


@cross_entropy_hessian.check(points=2, hidden=True)
def matches_differences_of_the_gradient(student, rng):
    """It agrees with finite differences of the gradient."""
    for w, X, y in zero_one(rng):
        gradient = partial(REFERENCE["cross_entropy_gradient"], X=X, y=y)
        expect_hessian(student(w, X, y), gradient=gradient, at=w, rtol=1e-4)


hinge_loss = question(losses.hinge_loss, points=8, inputs=plus_minus)


@hinge_loss.check(points=1)
def convex_too(student, rng):
    """It is convex in w."""
    check_convexity(student, rng, plus_minus)


hinge_subgradient = question(
    losses.hinge_subgradient, points=10, inputs=plus_minus, judge=close(rtol=1e-4, atol=1e-9)
)


@hinge_subgradient.check(points=3)
def at_the_kink(student, rng):
    """It is a subgradient where some margins are exactly 1."""
    for _ in range(3):
        # Small whole numbers, so that a margin of 1 is exact however it is computed.
        w = np.append(1.0, rng.choice([-2.0, -1.0, 2.0], 2))
        X, y = rng.integers(-3, 4, (7, 3)).astype(float), np.array([1.0, -1, 1, -1, 1, -1, 1])
        X[:, 0] += y * [1, 1, -2, -1, 0, 3, 2] - X @ w
        loss = partial(REFERENCE["hinge_loss"], X=X, y=y)
        expect_subgradient(student(w, X, y), of=loss, at=w, rng=rng, rtol=1e-7)


def smooth_functions(rng):
    for d in (3, 5, 7, 3, 1):
        tilt = rng.uniform(1.5, 3, d) * rng.choice([-1, 1], d)
        w = rng.normal(0, 1, d).round(2)
        w[1:2] = 0  # a step in proportion to |w| is no step here
        yield partial(public.ripple, tilt, rng.uniform(-0.5, 0.5, (2, d))), w
    # Steeper waves at their inflection, where a coarse step shows but a one-sided one does not.
    yield partial(public.ripple, rng.uniform(1.5, 3, 3), rng.uniform(0.9, 1.1, (2, 3))), np.zeros(3)


numerical_gradient = question(
    losses.numerical_gradient, points=10, inputs=smooth_functions, judge=close(rtol=1e-4)
)


@numerical_gradient.check(points=2)
def differentiates_a_loss(student, rng):
    """It finds the gradient of cross entropy from the loss alone."""
    for w, X, y in list(zero_one(rng))[:2]:
        right = REFERENCE["cross_entropy_gradient"](w, X, y)
        # The tilt keeps the gradient well away from zero, where no relative accuracy is promised.
        got = student(lambda u, X=X, y=y, g=right: tilted(np.ravel(u), X, y, g), w)
        expect_close(got, right + 20 * np.sign(right), rtol=1e-4)


def tilted(w, X, y, g):
    return REFERENCE["cross_entropy"](w, X, y) + 20 * np.sign(g) @ w
