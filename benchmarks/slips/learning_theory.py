"""Model-written solutions to `learning_theory`: wrong ones, and unusual ones that are right."""

import bisect
import itertools
import math

import numpy as np


def hoeffding_bound__t_not_squared(n, t, a, b):
    """Does not square t."""
    return 2 * np.exp(-2 * n * t / (b - a) ** 2)


def hoeffding_bound__max_for_min(n, t, a, b):
    """Caps with max, not min."""
    return max(1, 2 * np.exp(-2 * n * t**2 / (b - a) ** 2))


def hoeffding_bound__right(n, t, a, b):
    """Caps in the exponent."""
    return math.e ** min(0, math.log(2) - 2 * n * (t / (a - b)) ** 2)


def hoeffding_sample_size__precedence(t, delta, a, b):
    """Has / 2 * t**2, which multiplies by t²."""
    return math.ceil((b - a) ** 2 * math.log(2 / delta) / 2 * t**2)


def hoeffding_sample_size__rounds(t, delta, a, b):
    """Rounds to the nearest whole number, not up."""
    return round((b - a) ** 2 * math.log(2 / delta) / (2 * t**2))


def hoeffding_sample_size__right(t, delta, a, b):
    """A binary search."""
    return bisect.bisect(
        range(10**15), False, key=lambda n: 2 * math.exp(-2 * n * t**2 / (b - a) ** 2) <= delta
    )


def finite_class_radius__precedence(size, m, delta):
    """Has / 2 * m, which multiplies by m."""
    return np.sqrt((np.log(size) + np.log(2 / delta)) / 2 * m)


def finite_class_radius__half_power(size, m, delta):
    """Has ** 1 / 2, which halves, for the square root."""
    return ((np.log(size) + np.log(2 / delta)) / (2 * m)) ** 1 / 2


def finite_class_radius__right(size, m, delta):
    """Base-2 logarithms, converted."""
    return (math.log(2) * (1 + math.log2(size) - math.log2(delta)) / m / 2) ** 0.5


def uniform_convergence_sample_size__eps_not_squared(size, eps, delta):
    """Does not square ε."""
    return math.ceil((math.log(size) + math.log(2 / delta)) / (2 * eps))


def uniform_convergence_sample_size__ceiling_early(size, eps, delta):
    """Closes the ceiling's bracket before dividing."""
    return int(np.ceil(math.log(size) + math.log(2 / delta)) / (2 * eps**2))


def uniform_convergence_sample_size__right(size, eps, delta):
    """Floor division of the negative, left as a float."""
    return -(-math.log(2 * size / delta) // (2 * eps * eps))


def pac_sample_size__bracket(size, eps, delta):
    """Divides by δ outside the logarithm."""
    return math.ceil(math.log(size) / delta / eps)


def pac_sample_size__base_ten(size, eps, delta):
    """Uses base-10 logarithms."""
    return math.ceil(math.log10(size / delta) / eps)


def pac_sample_size__right(size, eps, delta):
    """A difference of logarithms, left as a numpy float."""
    return np.ceil((math.log(size) - math.log(delta)) / eps)


def empirical_risks__wrong_length(P, y):
    """Divides by the number of hypotheses, not of points."""
    return (y != P).sum(axis=1) / len(P)


def empirical_risks__absolute_difference(P, y):
    """Averages |P − y|, which is 2 for each mistake."""
    return np.abs(P - y).mean(axis=1)


def empirical_risks__right(P, y):
    """From the correlation with the labels."""
    return (1 - P @ y / len(y)) / 2


def is_representative__abs_of_comparison(sample_risks, true_risks, eps):
    """The comparison is inside abs, so only one direction is tested."""
    return np.all(np.abs(sample_risks - true_risks <= eps))


def is_representative__returns_in_loop(sample_risks, true_risks, eps):
    """Returns after the first hypothesis."""
    for sample, true in zip(sample_risks, true_risks, strict=True):
        return abs(sample - true) <= eps


def is_representative__right(sample_risks, true_risks, eps):
    """np.allclose with no relative tolerance."""
    return np.allclose(sample_risks, true_risks, rtol=0, atol=eps)


def error_decomposition__last_on_ties(sample_risks, true_risks):
    """Searches with <=, and so keeps the last of the tied minimisers."""
    best = 0
    for h in range(len(sample_risks)):
        if sample_risks[h] <= sample_risks[best]:
            best = h
    return min(true_risks), true_risks[best] - min(true_risks)


def error_decomposition__no_subtraction(sample_risks, true_risks):
    """Gives the minimiser's whole true risk as the estimation error."""
    return true_risks.min(), true_risks[sample_risks.argmin()]


def error_decomposition__right(sample_risks, true_risks):
    """A stable sort, and an array for the pair."""
    chosen = np.argsort(sample_risks, kind="stable")[0]
    return np.diff([0, min(true_risks), true_risks[chosen]])


def shatters__xor(P, columns):
    """Has 2 ^ k, an exclusive or, for 2 ** k."""
    return len({tuple(row) for row in P[:, columns]}) == 2 ^ len(columns)


def shatters__unique_without_axis(P, columns):
    """np.unique without an axis counts values, not rows."""
    return len(np.unique(P[:, columns])) == 2 ** len(columns)


def shatters__right(P, columns):
    """Reads each labelling as a binary number."""
    codes = (P[:, columns] > 0) @ (1 << np.arange(len(columns)))
    return np.bincount(codes, minlength=1 << len(columns)).all()


def vc_dimension__range(P):
    """Loops over range(1, points), and so never tries all the points."""
    best = 0
    for k in range(1, P.shape[1]):
        for columns in itertools.combinations(range(P.shape[1]), k):
            if len(set(map(tuple, P[:, columns].tolist()))) == 2**k:
                best = k
    return best


def vc_dimension__first_failure(P):
    """Returns the first size that is not shattered."""
    for k in itertools.count(1):
        subsets = itertools.combinations(range(P.shape[1]), k)
        if not any(len(set(map(tuple, P[:, s].tolist()))) == 2**k for s in subsets):
            return k


def vc_dimension__right(P):
    """Grows shattered sets a point at a time, with bit masks."""
    rows = {sum(1 << j for j, label in enumerate(row) if label > 0) for row in P}
    level, size = {0}, -1
    while level:
        size += 1
        grown = {s | 1 << j for s in level for j in range(P.shape[1])} - level
        level = {s for s in grown if len({row & s for row in rows}) == 2 << size}
    return size


def growth_function__windows(P, m):
    """Tries only runs of m neighbouring points."""
    return max(len(np.unique(P[:, i : i + m], axis=0)) for i in range(P.shape[1] - m + 1))


def growth_function__one_set(P, m):
    """Collects the labellings of all the subsets in one set."""
    seen = set()
    for columns in itertools.combinations(range(P.shape[1]), m):
        seen.update(map(tuple, P[:, columns].tolist()))
    return len(seen)


def growth_function__right(P, m):
    """Bit masks."""
    rows = {sum(1 << j for j, label in enumerate(row) if label > 0) for row in P}
    masks = (s for s in range(1 << P.shape[1]) if s.bit_count() == m)
    return max(len({row & s for row in rows}) for s in masks)


def sauer_bound__from_one(m, d):
    """Starts the sum at i = 1."""
    return sum(math.comb(m, i) for i in range(1, d + 1))


def sauer_bound__true_division(m, d):
    """Builds the coefficients with /, which rounds large ones."""
    total, term = 1, 1
    for i in range(1, d + 1):
        term = term * (m - i + 1) / i
        total += term
    return int(total)


def sauer_bound__right(m, d):
    """Pascal's recurrence."""
    total, term = 0, 1
    for i in range(min(m, d) + 1):
        total, term = total + term, term * (m - i) // (i + 1)
    return total


def sauer_polynomial_bound__exp(m, d):
    """Reads e·m/d as exp(m/d)."""
    return np.exp(m / d) ** d


def sauer_polynomial_bound__parentheses(m, d):
    """Raises only m/d to the power."""
    return np.e * (m / d) ** d


def sauer_polynomial_bound__right(m, d):
    """Through logarithms."""
    return math.exp(d * (1 + math.log(m) - math.log(d)))


def sine_parameter__from_zero(y):
    """enumerate counts from 0, where i counts from 1."""
    return np.pi * (1 + sum(2**i for i, label in enumerate(y) if label < 0))


def sine_parameter__wrong_label(y):
    """Sets the bits of the positive labels, not of the negative ones."""
    return np.pi * (1 + sum(2**i for i, label in enumerate(y, 1) if label > 0))


def sine_parameter__right(y):
    """A negative θ, by the sine's odd symmetry."""
    return -math.pi * (0.7 + sum(2**i for i, label in enumerate(y, 1) if label > 0))


def vc_radius__one_root(d, m, delta):
    """Puts both terms under one square root."""
    return np.sqrt(2 * d * np.log(np.e * m / d) / m + np.log(1 / delta) / (2 * m))


def vc_radius__line_break(d, m, delta):
    """The second term is on a line of its own, and is never added."""
    radius = np.sqrt(2 * d * np.log(np.e * m / d) / m)
    +np.sqrt(np.log(1 / delta) / (2 * m))
    return radius


def vc_radius__right(d, m, delta):
    """Factors out 1/√(2m)."""
    return (2 * (d + d * math.log(m / d)) ** 0.5 + (-math.log(delta)) ** 0.5) / (2 * m) ** 0.5


def rademacher_complexity__wrong_axis(A):
    """Takes the maximum over the sign vectors, not over the rows."""
    signs = np.array(list(itertools.product([-1, 1], repeat=A.shape[1])))
    return (signs @ A.T).max(axis=0).mean() / A.shape[1]


def rademacher_complexity__starts_at_zero(A):
    """Starts the running maximum at 0."""
    total, m = 0, A.shape[1]
    for signs in itertools.product([-1, 1], repeat=m):
        best = 0
        for score in A @ signs:
            best = max(best, score)
        total += best
    return total / 2**m / m


def rademacher_complexity__right(A):
    """Pairs each σ with −σ, and averages half the width."""
    m = A.shape[1]
    signs = 1 - 2 * (np.arange(2 ** (m - 1))[:, None] >> np.arange(m) & 1)
    return np.ptp(signs @ A.T, axis=1).mean() / (2 * m)


def empirical_rademacher__transposed(functions, sample):
    """Nests the comprehension the wrong way, so the rows are points."""
    A = np.array([[f(z) for f in functions] for z in sample])
    signs = np.array(list(itertools.product([-1, 1], repeat=A.shape[1])))
    return (signs @ A.T).max(axis=1).mean() / A.shape[1]


def empirical_rademacher__divides_twice(functions, sample):
    """Divides by m a second time."""
    A = np.array([[f(z) for z in sample] for f in functions])
    signs = np.array(list(itertools.product([-1, 1], repeat=len(sample))))
    return (signs @ A.T / len(sample)).max(axis=1).mean() / len(sample)


def empirical_rademacher__right(functions, sample):
    """Recursion over the points."""
    columns = [np.array([float(f(z)) for f in functions]) for z in sample]

    def expected(i, sums):
        if i == len(columns):
            return sums.max()
        return (expected(i + 1, sums + columns[i]) + expected(i + 1, sums - columns[i])) / 2

    return expected(0, np.zeros(len(functions))) / len(columns)


def rademacher_estimate__integers(A, draws, rng):
    """rng.integers(-1, 2) draws 0 too."""
    signs = rng.integers(-1, 2, size=(draws, A.shape[1]))
    return (signs @ A.T).max(axis=1).mean() / A.shape[1]


def rademacher_estimate__drawn_once(A, draws, rng):
    """Draws σ before the loop, and reuses it."""
    signs = rng.choice([-1, 1], size=A.shape[1])
    return np.mean([np.max(A @ signs) for _ in range(draws)]) / A.shape[1]


def rademacher_estimate__right(A, draws, rng):
    """The signs of normal draws, a column each."""
    return np.mean(np.max(A @ np.sign(rng.normal(size=(A.shape[1], draws))), 0)) / A.shape[1]


def massart_bound__mean_without_axis(A):
    """Subtracts the mean of all the entries, not the mean row."""
    return np.linalg.norm(A - A.mean(), axis=1).max() * np.sqrt(2 * np.log(len(A))) / A.shape[1]


def massart_bound__norm_without_axis(A):
    """Takes the norm of the whole matrix, not of each row."""
    return np.max(np.linalg.norm(A - A.mean(0))) * np.sqrt(2 * np.log(len(A))) / A.shape[1]


def massart_bound__right(A):
    """math.dist, row by row."""
    centre = sum(A) / len(A)
    return max(math.dist(a, centre) for a in A) * math.log(len(A) ** 2) ** 0.5 / len(centre)
