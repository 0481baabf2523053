import itertools
import math
from functools import partial, reduce

import numpy as np

from mlgrade import as_number, close, expect, expect_close, question
from mlref import learning_theory as theory

import public

# For answers that may be exactly 0, but are computed from terms of about 1.
MAY_VANISH = close(atol=1e-9)


def decimal(rng, low, high, places=2):
    return round(float(rng.uniform(low, high)), places)


def whole(rng, low, high):
    return int(rng.integers(low, high + 1))


def shuffled(rng, cases):
    return [cases[i] for i in rng.permutation(len(cases))]


def confidence(rng):
    return decimal(rng, 0.005, 0.2, 3)


def ranges(rng):
    """Narrower and wider than 1, with a at zero, below it and above it."""
    for a, width in ((-1, 3), (0, 1), (0.3, 0.6), (2, 1.6), (-4, 2.4)):
        if a:
            a, width = a + decimal(rng, 0, 0.2, 1), width + decimal(rng, 0, 0.2, 1)
        yield round(float(a), 1), round(float(a + width), 1)


def deviations(rng, low=3, high=8):
    """Cases whose exponent is between −low and −high."""
    for a, b in ranges(rng):
        n = whole(rng, 20, 60) * math.ceil(high)
        yield n, round((b - a) * math.sqrt(rng.uniform(low, high) / (2 * n)), 3), a, b


hoeffding_bound = question(
    theory.hoeffding_bound, points=5, inputs=deviations, judge=public.judge_probability
)
hoeffding_bound.cases("Stays accurate when tiny", partial(deviations, low=30, high=70), points=1)


# Not a case check: there, a cap would stop a student's slip from matching its named mistake.
@hoeffding_bound.check(points=0.5)
def near_one(student, rng):
    """It is right just under 1, and either right or capped above 1."""
    for args in (*deviations(rng, 0.75, 0.95), *deviations(rng, 0.1, 0.6)):
        public.judge_probability(student.observe(*args), theory.hoeffding_bound(*args))


def off_the_boundary(draw, unrounded, case):
    """Arguments whose answer is far from whole before rounding: alternately below and above ½."""
    while True:
        args = draw()
        if abs(unrounded(*args) % 1 - (0.25, 0.75)[case % 2]) < 0.15:
            return args


def hoeffding_count(t, delta, a, b):
    return (b - a) ** 2 * math.log(2 / delta) / (2 * t**2)


# Sample sizes stay within a few thousand, so that counting upwards is quick enough.
def accuracies(rng):
    for case, ((a, b), t) in enumerate(zip(ranges(rng), (0.1, 0.03, 0.2, 0.07, 0.14), strict=True)):

        def draw(a=a, b=b, t=t):
            return round((b - a) * t * rng.uniform(1, 1.3), 3), confidence(rng), a, b

        yield off_the_boundary(draw, hoeffding_count, case)
    yield decimal(rng, 1.8, 1.95), decimal(rng, 0.6, 0.9), -1.0, 1.0  # one value is enough


hoeffding_sample_size = question(
    theory.hoeffding_sample_size, points=5, inputs=accuracies, uses=[hoeffding_bound]
)


def predictions(rng):
    """No two hypotheses have the same risk. The square case makes the wrong axis silent."""
    for hypotheses, points in ((3, 7), (5, 5), (6, 5), (1, 11), (9, 23)):
        y = rng.permutation(np.where(np.arange(points) % 3, 1.0, -1.0))
        counts = rng.permutation(points + 1)[:hypotheses] if hypotheses > 1 else [whole(rng, 1, 5)]
        yield np.array([np.where(rng.permutation(points) < k, -y, y) for k in counts]), y


empirical_risks = question(theory.empirical_risks, points=4, inputs=predictions)

# Gaps between the two risks, in units of ε. Each way to misjudge them errs on at least two rows,
# and no two ways err on the same ones.
GAPS = [
    [0.8, -0.8, 0.7],
    [-0.9, -0.7, -0.8, 0.6],
    [0.8, 0.1, -0.1],
    [0.1, -0.85],
    [0.4, -0.4, 0.4, 0.4, -0.4, 0.4, -0.4, 0.4, 0.4],
    [0.2, -0.1, 0.1],
    [-0.7],
    [1.2, 0.1, -0.2, 0.1],
    [0.1, 0.2, -0.1, 1.3],
    [-1.2, 0.2, 0.1],
    [0.2, -0.1, 0.3, 0.1, -1.3],
    [0.1, 1.4, -1.4, -0.1],
    [1.9, 0.2, 1.8],
    [-1.8, -0.3, -1.9],
    [1.5, -1.6],
    [-2.4],
]


def gaps(rng):
    for pattern in shuffled(rng, GAPS):
        eps, true = decimal(rng, 0.04, 0.12), rng.uniform(0.3, 0.7, len(pattern)).round(2)
        gap = eps * (pattern + rng.uniform(-0.03, 0.03, len(pattern)))
        yield (true + gap).round(3), true, eps


def exact_gaps(rng):
    """Multiples of 1/64, so that a gap of ε is exact however it is computed."""
    for sign, excess in shuffled(rng, [(1, 0), (-1, 0), (1, 0), (-1, 0), (1, 1), (-1, 1)]):
        eps, true = whole(rng, 3, 12), rng.integers(16, 48, 3)
        yield (true + rng.permutation([sign * (eps + excess), 1, 0])) / 64, true / 64, eps / 64


is_representative = question(theory.is_representative, points=4, inputs=gaps)
is_representative.cases("Allows a gap of exactly ε, and no more", exact_gaps, points=1)


def class_sizes(rng):
    """All fit in 32 bits, because np.log refuses a Python integer beyond 64."""
    return whole(rng, 20, 99), whole(rng, 200, 5000), 1, whole(rng, 3, 9), whole(rng, 10**6, 10**9)


def finite_classes(rng):
    for size in class_sizes(rng):
        yield size, whole(rng, 30, 3000), confidence(rng)
    yield whole(rng, 500, 900), 3, confidence(rng)  # a radius above 1 is not capped


finite_class_radius = question(theory.finite_class_radius, points=4, inputs=finite_classes)


def targets(rng, unrounded, low, high):
    for case, size in enumerate(class_sizes(rng)):

        def draw(size=size):
            return size, decimal(rng, low, high, 3), confidence(rng)

        yield off_the_boundary(draw, unrounded, case)
    yield 1, decimal(rng, 0.85, 0.95), decimal(rng, 0.6, 0.8)  # one example is enough


def uniform_count(size, eps, delta):
    return math.log(2 * size / delta) / (2 * eps**2)


def pac_count(size, eps, delta):
    return math.log(size / delta) / eps


uniform_convergence_sample_size = question(
    theory.uniform_convergence_sample_size,
    points=4,
    inputs=partial(targets, unrounded=uniform_count, low=0.06, high=0.2),
    uses=[finite_class_radius, hoeffding_sample_size, hoeffding_bound],
)
pac_sample_size = question(
    theory.pac_sample_size,
    points=4,
    inputs=partial(targets, unrounded=pac_count, low=0.01, high=0.12),
)


def distinct_risks(rng, count):
    """In rising order."""
    return np.sort(rng.choice(np.arange(5, 60), count, replace=False)) / 100


def risk_pairs(rng):
    """`rank` is the empirical minimiser's place by true risk, and `place` is its index."""
    for count, rank, place in ((4, 2, 1), (5, 1, 4), (3, 2, 0), (6, 0, 3), (11, 5, 7), (1, 0, 0)):
        true, sample = distinct_risks(rng, count), distinct_risks(rng, count) - 0.005
        true = np.insert(rng.permutation(np.delete(true, rank)), place, true[rank])
        yield np.insert(rng.permutation(sample[1:]), place, sample[0]).round(3), true


def tied_risks(rng):
    """Of three tied hypotheses, the first has the middle true risk."""
    for count in (4, 5, 7):
        sample, true = rng.integers(3, 9, count) / 16, rng.permutation(distinct_risks(rng, count))
        tied = np.sort(rng.choice(count, 3, replace=False))
        sample[tied], true[tied] = (
            2 / 16,
            np.sort(true[tied])[[1, 0, 2] if count % 2 else [1, 2, 0]],
        )
        yield sample, true


error_decomposition = question(
    theory.error_decomposition, points=5, inputs=risk_pairs, judge=MAY_VANISH
)
error_decomposition.cases("Takes the first minimiser on a tie", tied_risks, points=1)


def cube(k):
    return np.array(list(itertools.product((-1, 1), repeat=k)))


def disguised(rng, P, repeats=2):
    """Rows repeated and shuffled, and columns negated: no count of labellings changes."""
    rows = np.append(np.arange(len(P)), rng.integers(len(P), size=repeats))
    return P[rng.permutation(rows)] * rng.choice([-1, 1], P.shape[1])


def planted(rng, points, k, missing, repeats):
    """A class that gives some k columns all but `missing` of their labellings.

    Where none is missing, column 0 is constant and not among them, so the wrong columns give the
    wrong answer. Otherwise the other columns tell all the rows apart, as far as they can.
    """
    first = int(not missing and k < points)
    columns = rng.choice(np.arange(first, points), k, replace=False)
    labellings = disguised(rng, rng.permutation(cube(k))[missing:], repeats)
    P = np.ones((len(labellings), points), dtype=int)
    others = np.setdiff1d(np.arange(first, points), columns)
    P[:, others] = np.resize(rng.permutation(cube(len(others))), (len(P), len(others)))
    P[:, columns] = labellings
    return P, columns.tolist()


def column_sets(rng):
    small = [(4, 2, 0, 2), (5, 2, 0, 0), (3, 1, 0, 2), (3, 3, 0, 3), (5, 3, 0, 1), (2, 2, 0, 0)]
    small += [(5, 2, 1, 3), (4, 2, 1, 1), (3, 1, 1, 3), (3, 3, 1, 2), (5, 3, 1, 2), (4, 3, 3, 0)]
    large = [(7, 4, 0, 5), (10, 5, 0, 3), (9, 4, 1, 6), (10, 5, 1, 4)]
    for shape in (*shuffled(rng, small), *shuffled(rng, large)):
        yield planted(rng, *shape)


shatters = question(theory.shatters, points=7, inputs=column_sets)


def shattering(points, *sets):
    """The smallest class that shatters these sets of columns. It shatters only their subsets."""
    rows = []
    for columns in sets:
        rows.append(-np.ones((2 ** len(columns), points), dtype=int))
        rows[-1][:, list(columns)] = cube(len(columns))
    return np.unique(np.vstack(rows), axis=0)


def scattered(rng, points, k):
    """Shatters k columns that are not neighbours. A greedy search stops at columns 0 and 1."""
    while True:
        columns = np.sort(rng.choice(np.arange(2, points), k, replace=False))
        if columns[-1] - columns[0] >= k:
            return shattering(points, columns, (0, 1), (1, columns[0]), (0, columns[-1]))


def thresholds(rng, points):
    return np.where(np.arange(points + 1)[:, None] > rng.permutation(points), 1, -1)


def intervals(rng, points):
    x, ends = rng.permutation(points), itertools.combinations(range(points + 1), 2)
    return np.array([np.where((a <= x) & (x < b), 1, -1) for a, b in ((0, 0), *ends)])


def classes(rng):
    small = [
        np.ones((1, whole(rng, 2, 5)), dtype=int),
        thresholds(rng, whole(rng, 3, 5)),
        shattering(4, (0, whole(rng, 2, 3))),
        shattering(5, (whole(rng, 1, 3),)),
        cube(whole(rng, 1, 2)),
        cube(3),
        np.delete(cube(3), whole(rng, 0, 7), axis=0),
    ]
    large = [
        intervals(rng, whole(rng, 5, 6)),
        scattered(rng, 6, 3),
        scattered(rng, 7, whole(rng, 3, 4)),
        scattered(rng, 8, whole(rng, 4, 5)),
        shattering(10, (whole(rng, 0, 7), 9)),
        cube(whole(rng, 4, 6)),
    ]
    for P in (*shuffled(rng, small), *shuffled(rng, large)):
        yield (disguised(rng, P),)
    yield (rng.choice([-1, 1], (1, 4)),)


def classes_and_sizes(rng):
    small = [
        (thresholds(rng, 5), whole(rng, 2, 4)),
        (shattering(4, (0, whole(rng, 2, 3))), 2),
        (shattering(5, (0, 2), (2, 4)), whole(rng, 3, 4)),
        (shattering(4, (whole(rng, 1, 2),)), 1),
        (np.ones((1, 4), dtype=int), whole(rng, 1, 3)),
        (rng.permutation(cube(4))[: whole(rng, 6, 10)], 4),
    ]
    large = [
        (intervals(rng, 6), whole(rng, 3, 5)),
        (scattered(rng, 6, 3), 3),
        (scattered(rng, 8, 3), whole(rng, 4, 5)),
        (scattered(rng, 10, 4), whole(rng, 7, 8)),
        (rng.choice([-1, 1], (whole(rng, 14, 20), 7)), 4),
        (intervals(rng, 5), 5),
    ]
    for P, m in (*shuffled(rng, small), *shuffled(rng, large)):
        yield disguised(rng, P), m


vc_dimension = question(
    theory.vc_dimension, points=8, inputs=classes, uses=[shatters, theory.growth_function]
)
growth_function = question(
    theory.growth_function, points=7, inputs=classes_and_sizes, uses=[shatters]
)


def small_sums(rng):
    for d in (2, 3, 1, 5):
        yield whole(rng, 2 * d + 3, 18), d
    yield whole(rng, 3, 30), 0
    yield (d := whole(rng, 4, 9)), d
    yield (m := whole(rng, 3, 8)), m + whole(rng, 1, 4)


def huge_sums(rng):
    """No float holds these. In the second, each term fits in 64 bits and the total does not."""
    for sizes, dimensions in (((57, 62), (28, 40)), ((65, 66), (34, 50)), ((90, 150), (25, 40))):
        while True:
            m, d = whole(rng, *sizes), whole(rng, *dimensions)
            if float(total := theory.sauer_bound(m, d)) != total:
                yield m, d
                break


sauer_bound = question(theory.sauer_bound, points=5, inputs=small_sums)
sauer_bound.cases("Stays exact beyond 2^53", huge_sums, points=1.5)


def sizes_and_dimensions(rng):
    """In the first three, d does not divide m."""
    for d in (3, 2, whole(rng, 5, 12)):
        yield d * whole(rng, 3, 9) + whole(rng, 1, d - 1), d
    yield whole(rng, 4, 90), 1
    yield (d := whole(rng, 3, 9)), d


sauer_polynomial_bound = question(
    theory.sauer_polynomial_bound, points=3, inputs=sizes_and_dimensions
)


def mixed_labels(rng, lengths):
    """Read backwards, they are neither themselves nor their negation."""
    for case, length in enumerate(lengths):
        y = rng.choice([-1, 1], length)
        y[0], y[-1], y[1] = (-1) ** case, -((-1) ** case), y[-2]
        yield (y,)


def plain_labels(rng):
    """Where an angle is likeliest to land on a multiple of π."""
    for label in (1, -1):
        yield (np.full(whole(rng, 2, 12), label),)
        yield (np.array([label]),)
    yield from mixed_labels(rng, (9, 11))


# The long lists have a check of their own and extra time, so that a search for θ can finish.
sine_parameter = question(
    theory.sine_parameter,
    points=7,
    inputs=partial(mixed_labels, lengths=(3, 4, 6, 9, 14)),
    judge=public.judge_sine,
    expected=lambda y: None,
    seconds=10,
)
sine_parameter.cases("Fits one label, and labels that are all alike", plain_labels, points=1)
sine_parameter.cases("Fits 20 labels", partial(mixed_labels, lengths=(20, 17)), points=1.5)


def vc_problems(rng):
    for d in (3, whole(rng, 4, 9), 1, whole(rng, 10, 30)):
        yield d, d * whole(rng, 20, 400) + 1, confidence(rng)
    yield (d := whole(rng, 3, 9)), d, confidence(rng)


vc_radius = question(theory.vc_radius, points=4, inputs=vc_problems, uses=[sauer_polynomial_bound])


def vectors(rng, rows, m):
    """Real, distinct and off-centre, so that the set is not its own mirror image."""
    while True:
        A = rng.normal(0.6, 1.2, (rows, m)).round(2)
        if len(np.unique(A, axis=0)) == rows and np.abs(A).max(axis=1).min() > 0.2:
            return A


def vector_sets(rng):
    for rows, m in ((3, 5), (4, 4), (7, 3), (2, 7), (3, 1), (1, 6), (3, 10)):
        yield (vectors(rng, rows, m),)
    yield (disguised(rng, thresholds(rng, 5)).astype(float),)


rademacher_complexity = question(
    theory.rademacher_complexity, points=8, inputs=vector_sets, judge=MAY_VANISH
)


@rademacher_complexity.check(points=1)
def known_values(student, rng):
    """It is 1 for all of {−1, +1}^m, ½ for {0, 1}^m, and 0 for one vector."""
    m = whole(rng, 3, 5)
    for A, known in ((cube(m) * 1.0, 1.0), ((cube(m) + 1) / 2, 0.5), (vectors(rng, 1, m), 0.0)):
        expect_close(student(A), known, atol=1e-9)


def function_classes(rng):
    """Real and ±1 values, at numbers and at pairs. The last point repeats the first."""
    shapes = [(public.score, 3, 5, 1), (public.side, 5, 6, 1), (public.score, 4, 4, 2)]
    shapes += [(public.side, 6, 3, 2), (public.score, 1, 4, 1), (public.score, 2, 8, 1)]
    for family, count, m, d in shapes:
        points = vectors(rng, m - 1, d).tolist()
        sample = [tuple(z) if d > 1 else z[0] for z in (*points, points[0])]
        # Offsets end in a 5 beyond the products' last place, so no point lies on a boundary.
        weights, offsets = vectors(rng, count, d).tolist(), rng.normal(0, 1, count).round(2) + 5e-5
        yield [partial(family, w, float(b)) for w, b in zip(weights, offsets, strict=True)], sample


# Each call of a function crosses to the grader, and some solutions call them for every σ.
empirical_rademacher = question(
    theory.empirical_rademacher,
    points=5,
    inputs=function_classes,
    judge=MAY_VANISH,
    uses=[rademacher_complexity],
    seconds=10,
)


def one_draw(A):
    """The exact distribution of max σ·a / m, as values and their chances.

    The signs on equal columns matter only through their sum, which is binomial. So m may be large,
    provided that A has few distinct columns.
    """
    columns, counts = np.unique(A, axis=1, return_counts=True)
    sums = np.meshgrid(*(np.arange(-n, n + 1, 2) for n in counts), indexing="ij")
    binomials = [[math.comb(n, k) / 2**n for k in range(n + 1)] for n in counts.tolist()]
    values = np.max(columns @ np.reshape(sums, (len(counts), -1)), axis=0) / A.shape[1]
    return values, np.ravel(reduce(np.multiply.outer, binomials, np.float64(1)))


def error_bar(A, draws, rng=None):
    """R(A), and a distance that an estimate exceeds with a chance below 1e-8 on each side.

    This is Chernoff's bound on the exact distribution, so it assumes no bell curve. It counts only
    half of the draws, which allows for pairing each σ with −σ: about 8.6 standard errors in all.
    The question compares 15 estimates, so it fails a correct answer with a chance below 1e-6.
    """
    values, chances = one_draw(A)
    exact = round(float(chances @ values), 12) + 0.0
    spread = math.sqrt(chances @ (values - exact) ** 2)
    if spread < 1e-9:
        return exact, 1e-6
    rates, rarity = np.geomspace(0.1, 2, 12) / spread, math.log(1e8) / (draws // 2)
    moments = (np.exp(np.outer(sign * rates, values - exact)) @ chances for sign in (1, -1))
    return exact, max(float(np.min((np.log(moment) + rarity) / rates)) for moment in moments)


def repeated_columns(rng, rows, distinct, m):
    return vectors(rng, rows, distinct)[:, rng.permutation(m) % distinct]


def estimation_problems(rng):
    """About 35,000 signs in all, so that drawing them one by one is quick enough."""
    sets = [
        # Every σ scores the same, so any slip in the scale or the signs shows without noise.
        (cube(3) * rng.uniform(0.5, 2, 3).round(2), whole(rng, 11, 19)),
        # R(A) is 0, which an absolute value misses by far.
        (vectors(rng, 1, 3), whole(rng, 600, 700)),
        # One σ scores 0 or twice R(A), so one draw is never close.
        (decimal(rng, 0.5, 2) * np.array([[1.0, 1], [-1, -1]]), whole(rng, 600, 700)),
        (vectors(rng, 5, 3), whole(rng, 1300, 1500)),
        (vectors(rng, 6, 7), whole(rng, 450, 500)),
        (repeated_columns(rng, 4, 3, whole(rng, 17, 21)), whole(rng, 200, 240)),
    ]
    # With its mirror image the set scores steadily, so few draws give a useful error bar.
    wide = repeated_columns(rng, 2, 2, whole(rng, 200, 220))
    for A, draws in (*sets, (np.vstack([wide, -wide]), whole(rng, 100, 110))):
        yield A, draws, np.random.default_rng(rng.integers(2**63))


rademacher_estimate = question(
    theory.rademacher_estimate,
    points=6,
    inputs=estimation_problems,
    judge=public.judge_estimate,
    expected=error_bar,
    seconds=10,
)


@rademacher_estimate.check(points=1.5)
def draws_from_rng(student, rng):
    """It takes its randomness from rng, and is as noisy as `draws` sign vectors are."""
    # With a row and its negation, σ and −σ score alike, so pairing them lessens no noise.
    row = rng.permutation(np.resize([rng.uniform(0.5, 1), rng.uniform(1.5, 2)], 41))
    A, draws, seeds = np.array([row, -row]), 4, rng.integers(2**63, size=60)
    estimates = [as_number(student(A, draws, np.random.default_rng(seed))) for seed in seeds]
    for seed, first in zip(seeds[:3], estimates, strict=False):
        second = as_number(student(A, draws, np.random.default_rng(seed)))
        message = f"Two generators in the same state gave {first:.6g} and {second:.6g}."
        expect(math.isclose(first, second, rel_tol=1e-6), message, cause="other_randomness")
    message = f"{len(seeds)} differently seeded generators all gave {estimates[0]:.6g}."
    expect(np.ptp(estimates) > 0, message, cause="own_seed")
    exact, radius = error_bar(A, draws * len(seeds))
    expect(
        abs(np.mean(estimates) - exact) <= radius,
        f"The mean of {len(seeds)} estimates is {np.mean(estimates):.4g}, but R(A) is {exact:.4g}.",
    )
    values, chances = one_draw(A)
    standard_error = math.sqrt(chances @ (values - exact) ** 2 / draws)
    # A correct spread is 0.99 ± 0.1 standard errors, so 0.4 is six deviations away.
    expect(
        np.std(estimates) > 0.4 * standard_error,
        f"With draws = {draws}, your estimates have a standard deviation of "
        f"{np.std(estimates):.2g}, where {standard_error:.2g} was expected.",
        cause="draws_ignored",
    )


def massart_sets(rng):
    for rows, m in ((3, 5), (5, 5), (7, 3), (11, 29), (2, 7), (1, 4)):
        yield (vectors(rng, rows, m),)


def repeated_rows(rng):
    for rows, m in ((3, 4), (4, 7), (2, 3)):
        yield (rng.permutation(vectors(rng, rows, m)[[0, 0, *range(rows)]]),)


massart_bound = question(theory.massart_bound, points=5, inputs=massart_sets, judge=MAY_VANISH)
massart_bound.cases("Counts repeated rows", repeated_rows, points=1)
