from functools import partial
from itertools import combinations

import numpy as np

from mlgrade import as_number, expect, question, show
from mlref import optimization

import public


def signed(rng, low, high, size):
    return (rng.uniform(low, high, size) * rng.choice([-1, 1], size)).round(2)


def valley(rng, d):
    """The data of `public.valley`, with a curvature between 0.5 and about 5."""
    A = (signed(rng, 0.3, 1.2, (d + 2, d)) / d**0.5).round(2)
    return A, signed(rng, 0.2, 1, d + 2), rng.uniform(0.5, 1.5, d).round(2)


def descent(rng, d, lr, steps):
    grad = partial(public.valley_slope, *valley(rng, d))
    return grad, signed(rng, 1, 3, d), round(lr * rng.uniform(0.8, 1.2), 3), steps


def short_descents(rng):
    """Too few steps to converge, and never a square path, which would hide a transpose."""
    for d, lr, steps in [(2, 0.2, 4), (3, 0.1, 7), (5, 0.3, 2), (4, 0.15, 1), (1, 0.05, 11)]:
        yield descent(rng, d, lr, steps)


def unusual_descents(rng):
    yield descent(rng, 2, 0.4, 60)  # converges long before the end
    yield descent(rng, 2, 0.004, 210)  # crawls, and is far from done
    yield descent(rng, 3, 6.0, 5)  # diverges
    yield descent(rng, 3, 0.2, 0)
    A, b, ridge = valley(rng, 2)
    yield partial(public.valley_slope, A, 0 * b, ridge), np.zeros(2), 0.25, 3


gradient_descent = question(
    optimization.gradient_descent, points=16, inputs=short_descents, plot="path"
)
gradient_descent.cases(
    "Takes exactly the steps asked for, even when it has converged or diverges",
    unusual_descents,
    points=3,
)


def with_spectrum(rng, values):
    """A symmetric matrix with about these eigenvalues, and no entry near zero."""
    while True:
        Q = np.linalg.qr(rng.normal(size=(len(values), len(values))))[0]
        H = (Q * values) @ Q.T
        H = ((H + H.T) / 2).round(2)
        if np.abs(H).min() > 0.005 * max(values) and H.diagonal().max() < 0.9 * max(values):
            return H


def curvatures(rng):
    for d, largest in [(2, 5), (3, 12), (5, 70), (4, 0.8)]:
        shares = np.append(rng.uniform(0.1, 0.6, d - 1), 1)
        yield (with_spectrum(rng, shares * largest * rng.uniform(0.8, 1.2)),)
    # np.linalg.eig leaves these unsorted, with the largest at neither end.
    yield (np.diag(rng.uniform([2, 7, 0.5], [3, 9, 1]).round(2)),)
    # The steepest direction is orthogonal to a vector of ones.
    a, b = rng.uniform([3, 1], [4, 2]).round(2)
    yield (np.array([[a, -b], [-b, a]]),)


stable_learning_rate = question(optimization.stable_learning_rate, points=10, inputs=curvatures)


@stable_learning_rate.check(points=2)
def marks_the_edge(student, rng):
    """Gradient descent converges just below that rate, and diverges just above it."""
    for (H,) in list(curvatures(rng))[:3]:
        rate = as_number(student(H))
        below, above = (np.linalg.norm(np.eye(len(H)) - k * rate * H, 2) for k in (0.999, 1.001))
        expect(below < 1, f"Just below your rate, a step can multiply the error by {below:.4g}.")
        expect(above > 1, f"Just above your rate, a step still shrinks any error, by {above:.4g}.")


def search(rng, d, lengths, shrink, c, shrinks):
    """A search that shrinks t this often, is never near a tie, and has ‖g‖ within `lengths`."""
    while True:
        A, b, ridge = valley(rng, d)
        scale = lengths[0] / d**0.5 / 2
        b, w = (scale * b).round(2), signed(rng, 0.5 * scale, 2 * scale, d)
        f, g = partial(public.valley, A, b, ridge), public.valley_slope(A, b, ridge, w)
        if not lengths[0] < np.linalg.norm(g) < lengths[1]:
            continue
        t0 = float(f"{rng.uniform(0.3, 1.5) * (1 - c) / shrink**shrinks:.2g}")
        trials = t0 * shrink ** np.arange(shrinks + 1)
        excess = np.array([f(w - t * g) - f(w) + c * t * (g @ g) for t in trials])
        if t0 != 1 and np.all(excess[:-1] > 1e-4) and excess[-1] < -1e-4:
            return f, w, g, t0, shrink, c


def searches(rng):
    """With a large c and a gentle shrink, any change to the right-hand side changes the answer."""
    yield search(rng, 2, (3, 6), 0.8, 0.6, 7)
    yield search(rng, 3, (0.35, 0.5), 0.9, 0.2, 5)
    yield search(rng, 3, (2, 4), 0.5, 0.1, 0)
    yield search(rng, 5, (3, 6), 0.3, 1e-4, 2)
    yield search(rng, 4, (2, 4), 0.6, 0.3, 1)
    yield search(rng, 2, (2, 3), 0.85, 0.45, 33)


def ties(rng):
    """On this bowl both sides are equal at t = (1 − c)/steepness, and every number is exact."""
    for w, c, shrinks in [([3, -4], 0.5, 2), ([1, 2, -2], 0.25, 0), ([-2, 3, 6], 0.125, 3)]:
        steepness, w = 2.0 ** rng.integers(1, 5), rng.permutation(w) * 2.0 ** rng.integers(-2, 3)
        t0 = float((1 - c) / steepness * 2**shrinks)
        yield partial(public.bowl, steepness), w, 2 * steepness * w, t0, 0.5, c


backtracking_line_search = question(
    optimization.backtracking_line_search, points=16, inputs=searches
)
backtracking_line_search.cases("Accepts a rate at which the two sides are equal", ties, points=2)
backtracking_line_search.cases(
    "Shrinks for as long as it takes",
    lambda rng: search(rng, 2, (3, 6), 0.95, 0.45, 110),
    count=1,
    points=2,
)


def decays(rng):
    for t in (3, 1, 0, int(rng.integers(5, 12)), int(rng.integers(200, 600))):
        yield round(rng.uniform(0.05, 0.9), 2), round(rng.uniform(0.1, 0.8), 2), t
    yield round(rng.uniform(1.5, 3), 2), round(rng.uniform(1.5, 3), 2), 2
    yield round(rng.uniform(0.05, 0.9), 2), 0.0, 7


decayed_learning_rate = question(optimization.decayed_learning_rate, points=6, inputs=decays)


def seeded(rng):
    return np.random.default_rng(rng.integers(2**63))


def batch_count(n, batch_size):
    return -(-n // batch_size)


def splits(rng):
    """Remainders large and small, none at all, one batch, and batches of one."""
    yield 23, 7, seeded(rng)
    yield 10, 3, seeded(rng)
    yield 4 * int(rng.integers(6, 10)), 4, seeded(rng)
    yield 6 * int(rng.integers(7, 12)) + 5, 6, seeded(rng)
    for n, batch_size in [(5, 8), (6, 6), (7, 1), (1, 3)]:
        yield n, batch_size, seeded(rng)


def check_source_of_randomness(draw, rng):
    """`draw(generator)` gives batches, which must depend on that generator and on nothing else."""
    seed, other = rng.integers(2**63, size=2)
    first, again, different = (draw(np.random.default_rng(s)) for s in (seed, seed, other))
    for batch, repeat in zip(first, again, strict=True):
        expect(
            sorted(batch) == sorted(repeat),
            f"Two generators with the same seed gave different batches: {show(sorted(batch))} "
            f"and {show(sorted(repeat))}.",
            cause="other_randomness",
        )
    expect(
        public.groups(first) != public.groups(different),
        f"Generators with different seeds gave the same batches, such as {show(sorted(first[0]))}.",
        cause="rng_ignored",
    )


minibatches = question(
    optimization.minibatches,
    points=14,
    inputs=splits,
    judge=public.judge_minibatches,
    expected=lambda n, batch_size, rng: batch_count(n, batch_size),
)


def partition(student, n, batch_size, rng):
    call = student.observe(n, batch_size, rng)
    public.judge_minibatches(call, batch_count(n, batch_size))
    return public.read_batches(call.value)


@minibatches.check(points=3)
def batches_come_from_rng(student, rng):
    """The same seed gives the same batches, and another seed gives others."""
    check_source_of_randomness(partial(partition, student, 29, 6), rng)


@minibatches.check(points=1)
def mixes_every_index(student, rng):
    """Any two indices can land in the same batch."""
    # A shuffle keeps some pair apart for 50 draws with a probability under 10 · 0.6⁵⁰ < 1e-10.
    apart = set(combinations(range(5), 2))
    for _ in range(50):
        for batch in partition(student, 5, 3, seeded(rng)):
            apart -= set(combinations(sorted(batch), 2))
        if not apart:
            return
    expect(False, f"Over 50 seeds, {min(apart)} never shared a batch.", cause="partly_shuffled")


def training(rng, n, d, batch_size, epochs):
    grad = partial(public.batch_slope, signed(rng, 0.2, 1, (n, d)), signed(rng, 0.2, 2, n))
    schedule = partial(public.fading, round(rng.uniform(0.2, 0.4) / min(n, batch_size), 3))
    return grad, signed(rng, 1, 2, d), n, schedule, batch_size, epochs, seeded(rng)


def trainings(rng):
    for sizes in [
        (23, 2, 7, 3),
        (10, 3, 3, 2),
        (24, 5, 4, 4),
        (int(rng.integers(41, 45)), 3, 5, 2),
    ]:
        yield training(rng, *sizes)


def unusual_trainings(rng):
    for sizes in [
        (5, 2, 8, 3),
        (4, 3, 1, 2),
        (6, 2, 6, 4),
        (7, 3, 2, 1),
        (7, 3, 2, 0),
        (2, 3, 2, 110),
    ]:
        yield training(rng, *sizes)


stochastic_gradient_descent = question(
    optimization.stochastic_gradient_descent,
    points=22,
    inputs=trainings,
    judge=public.judge_descent,
    expected=lambda grad, w0, n, schedule, batch_size, epochs, rng: batch_count(n, batch_size),
    uses=[minibatches],
    plot="path",
)
stochastic_gradient_descent.cases(
    "Handles a single batch, batches of one, and no epochs", unusual_trainings, points=2
)


@stochastic_gradient_descent.check(points=3)
def run_comes_from_rng(student, rng):
    """The same seed repeats a run, and another seed gives other batches."""
    *problem, _ = training(rng, 29, 2, 6, 2)

    def draw(generator):
        call = student.observe(*problem, generator)
        public.judge_descent(call, batch_count(29, 6))
        return public.batches_seen(call)

    check_source_of_randomness(draw, rng)


def quadratic(rng, blocks, sweeps, d):
    """Unequal diagonals, and couplings strong enough that a few sweeps do not converge."""
    scales = rng.uniform(1.2, 2.5, d) * rng.choice([-1, 1], d)
    noise = rng.uniform(-0.02, 0.02, (d, d))
    A = ((0.7 + 0.3 * np.eye(d) + noise + noise.T) * np.outer(scales, scales)).round(2)
    A = (A + A.T) / 2
    return A, signed(rng, 0.5, 3, d), signed(rng, 0.5, 3, d), list(map(np.array, blocks)), sweeps


def partitioned(rng):
    yield quadratic(rng, [[2, 0], [1]], 3, d=3)
    yield quadratic(rng, [[0], [1]], 4, d=2)
    yield quadratic(rng, [[1], [2], [0]], 1, d=3)
    yield quadratic(rng, [[4, 1], [5, 0, 3], [2]], 2, d=6)
    yield quadratic(rng, np.split(rng.permutation(7), [3, 5]), 5, d=7)


def narrow_valley(rng):
    """The last of many sweeps still moves x."""
    _, b, x0, blocks, sweeps = quadratic(rng, [[1], [0]], 210, d=2)
    yield np.array([[2, 2.99], [2.99, 4.5]]), b, x0, blocks, sweeps


def unusual_blocks(rng):
    yield quadratic(rng, [[0, 1], [2, 1], [3, 0]], 2, d=4)
    yield quadratic(rng, [[3], [0, 2]], 3, d=5)
    yield quadratic(rng, [[1, 2, 0]], 4, d=3)
    yield quadratic(rng, [[0], [1]], 0, d=2)


block_coordinate_descent = question(
    optimization.block_coordinate_descent, points=16, inputs=partitioned, plot="path"
)
block_coordinate_descent.cases(
    "Handles blocks that overlap, leave coordinates out or hold them all", unusual_blocks, points=2
)
block_coordinate_descent.cases("Keeps going when progress is slow", narrow_valley, points=2)
