"""Model-written solutions to `learning_theory`: wrong ones, and unusual ones that are right."""

import itertools
import math

import numpy as np


def _signs(m):
    return np.array(list(itertools.product([-1, 1], repeat=m)))


def _count(P, columns):
    return len({tuple(row) for row in P[:, list(columns)]})


def _least(works):
    low, high = 0, 1
    while not works(high):
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if works(middle) else (middle, high)
    return high


def hoeffding_bound__right(n, t, a, b):
    """Works in logarithms, and caps the bound at one."""
    exponent = math.log(2) - 2 * n * (t / (b - a)) ** 2
    return 1 if exponent > 0 else math.exp(exponent)


def hoeffding_bound__one_sided(n, t, a, b):
    """Drops the leading two."""
    return np.exp(-2 * n * t**2 / (b - a) ** 2)


def hoeffding_bound__range_not_squared(n, t, a, b):
    """Does not square the range."""
    return 2 * np.exp(-2 * n * t**2 / (b - a))


def hoeffding_sample_size__right(t, delta, a, b):
    """Searches by bisection."""
    return _least(lambda n: 2 * math.exp(-2 * n * t**2 / (b - a) ** 2) <= delta)


def hoeffding_sample_size__truncates(t, delta, a, b):
    """Rounds down."""
    return int((b - a) ** 2 * math.log(2 / delta) / (2 * t**2))


def hoeffding_sample_size__unit_range(t, delta, a, b):
    """Assumes values between zero and one."""
    return math.ceil(math.log(2 / delta) / (2 * t**2))


def finite_class_radius__right(size, m, delta):
    """Converts from base-two logarithms."""
    return ((math.log2(size) + 1 - math.log2(delta)) * math.log(2) / 2 / m) ** 0.5


def finite_class_radius__precedence(size, m, delta):
    """Writes / 2 * m without brackets."""
    return math.sqrt((math.log(size) + math.log(2 / delta)) / 2 * m)


def finite_class_radius__one_sided(size, m, delta):
    """Uses log(1/delta)."""
    return math.sqrt((math.log(size) + math.log(1 / delta)) / (2 * m))


def uniform_convergence_sample_size__right(size, eps, delta):
    """Searches by bisection."""
    return _least(lambda m: math.sqrt((math.log(size) + math.log(2 / delta)) / (2 * m)) <= eps)


def uniform_convergence_sample_size__agnostic_constant(size, eps, delta):
    """Uses the agnostic PAC formula, with half of epsilon."""
    return math.ceil(2 * math.log(2 * size / delta) / eps**2)


def uniform_convergence_sample_size__rounds(size, eps, delta):
    """Rounds to the nearest whole number."""
    return round(math.log(2 * size / delta) / (2 * eps**2))


def pac_sample_size__right(size, eps, delta):
    """Takes the ceiling by negated floor division."""
    return -int(-((math.log(size) - math.log(delta)) / eps) // 1)


def pac_sample_size__base_two(size, eps, delta):
    """Uses base-two logarithms."""
    return math.ceil(math.log2(size / delta) / eps)


def pac_sample_size__ceiling_inside(size, eps, delta):
    """Closes the ceiling before dividing."""
    return int(math.ceil(math.log(size / delta)) / eps)


def empirical_risks__right(P, y):
    """Converts each correlation with y into an error rate."""
    return [
        (len(y) - sum(int(a) * int(b) for a, b in zip(row, y, strict=False))) / (2 * len(y))
        for row in P
    ]


def empirical_risks__wrong_denominator(P, y):
    """Divides by the number of hypotheses."""
    return (y != P).sum(axis=1) / len(P)


def empirical_risks__absolute_difference(P, y):
    """Averages |P - y|, which counts each mistake twice."""
    return np.abs(P - y).mean(axis=1)


def is_representative__right(sample_risks, true_risks, eps):
    """Checks the gap in both directions, one hypothesis at a time."""
    return all(
        not (s - t > eps or t - s > eps) for s, t in zip(sample_risks, true_risks, strict=False)
    )


def is_representative__one_sided(sample_risks, true_risks, eps):
    """Forgets the absolute value."""
    return np.all(true_risks - sample_risks <= eps)


def is_representative__any_hypothesis(sample_risks, true_risks, eps):
    """Asks whether any hypothesis is close."""
    return np.any(np.abs(true_risks - sample_risks) <= eps)


def is_representative__strict(sample_risks, true_risks, eps):
    """Uses < for at most."""
    return np.all(np.abs(true_risks - sample_risks) < eps)


def error_decomposition__right(sample_risks, true_risks):
    """Uses a stable sort, and returns a list."""
    ranked = sorted(zip(sample_risks, true_risks, strict=False), key=lambda pair: pair[0])
    return [min(true_risks), ranked[0][1] - min(true_risks)]


def error_decomposition__generalisation_gap(sample_risks, true_risks):
    """Returns the minimiser's true risk minus its sample risk."""
    i = np.argmin(sample_risks)
    return true_risks.min(), true_risks[i] - sample_risks[i]


def error_decomposition__tuple_tie(sample_risks, true_risks):
    """Takes the minimum of pairs, so ties go to the smaller true risk."""
    return min(true_risks), min(zip(sample_risks, true_risks, strict=False))[1] - min(true_risks)


def shatters__right(P, columns):
    """Splits the class recursively on each point."""

    def split(rows, left):
        if not left or not rows:
            return bool(rows)
        return all(split([r for r in rows if r[left[0]] == s], left[1:]) for s in (-1, 1))

    return split(list(P), list(columns))


def shatters__counts_repeats(P, columns):
    """Counts the rows without removing repeats."""
    return len(P[:, columns]) >= 2 ** len(columns)


def shatters__each_point(P, columns):
    """Checks only that each point gets both labels."""
    return all(len(set(P[:, j])) == 2 for j in columns)


def shatters__times_two(P, columns):
    """Types * for **."""
    return _count(P, columns) == 2 * len(columns)


def vc_dimension__right(P):
    """Grows the shattered sets one point at a time."""
    level, size = [()], -1
    while level:
        size += 1
        level = [
            (*s, j)
            for s in level
            for j in range(s[-1] + 1 if s else 0, P.shape[1])
            if _count(P, (*s, j)) == 2 ** (size + 1)
        ]
    return size


def vc_dimension__every_subset(P):
    """Requires every set of that size to be shattered."""
    n = P.shape[1]
    return max(
        k
        for k in range(n + 1)
        if all(_count(P, s) == 2**k for s in itertools.combinations(range(n), k))
    )


def vc_dimension__never_all_points(P):
    """Stops one short of the full set of points."""
    n = P.shape[1]
    return max(
        k
        for k in range(n)
        if any(_count(P, s) == 2**k for s in itertools.combinations(range(n), k))
    )


def vc_dimension__log_of_size(P):
    """Returns the upper bound log2 of the size of the class."""
    return int(math.log2(len(np.unique(P, axis=0))))


def growth_function__right(P, m):
    """Uses bit masks, and stops at the largest possible count."""
    codes = [sum(1 << j for j, a in enumerate(row) if a > 0) for row in P]
    best = 0
    for mask in range(1 << P.shape[1]):
        if mask.bit_count() == m:
            best = max(best, len({code & mask for code in codes}))
            if best == 2**m:
                break
    return best


def growth_function__windows(P, m):
    """Looks at adjacent points only."""
    return max(_count(P, range(i, i + m)) for i in range(P.shape[1] - m + 1))


def growth_function__pooled(P, m):
    """Pools the labellings from all the subsets."""
    return len(
        {tuple(row) for s in itertools.combinations(range(P.shape[1]), m) for row in P[:, list(s)]}
    )


def growth_function__unique_without_axis(P, m):
    """Calls np.unique without an axis."""
    return max(len(np.unique(P[:, list(s)])) for s in itertools.combinations(range(P.shape[1]), m))


def sauer_bound__right(m, d):
    """Gets each coefficient from the one before."""
    total = term = 1
    for i in range(1, min(m, d) + 1):
        term = term * (int(m) - i + 1) // i
        total += term
    return total


def sauer_bound__excludes_d(m, d):
    """Stops at d - 1."""
    return sum(math.comb(m, i) for i in range(d))


def sauer_bound__float_division(m, d):
    """Divides with /, which loses exactness."""
    return int(sum(math.perm(m, i) / math.factorial(i) for i in range(d + 1)))


def sauer_polynomial_bound__right(m, d):
    """Works in logarithms."""
    return math.exp(d * (1 + math.log(m) - math.log(d)))


def sauer_polynomial_bound__exp_of_ratio(m, d):
    """Reads e times m/d as exp(m/d)."""
    return np.exp(m / d) ** d


def sauer_polynomial_bound__power_of_denominator(m, d):
    """Raises only the denominator to the power."""
    return math.e * m / d**d


def sine_parameter__right(y):
    """Builds a negative parameter greedily, flipping one sign at a time."""
    theta = -math.pi / 2
    for i, label in enumerate(y, 1):
        if math.sin(theta / 2**i) * label < 0:
            theta -= math.pi * 2**i
    return theta


def sine_parameter__textbook_base_ten(y):
    """Uses the textbook construction for the points 10^(-i)."""
    return math.pi * (1 + sum((1 - int(t)) / 2 * 10.0**i for i, t in enumerate(y, 1)))


def sine_parameter__counts_from_zero(y):
    """Numbers the labels from zero."""
    return math.pi * (1 + sum((1 - int(t)) / 2 * 2.0**i for i, t in enumerate(y)))


def sine_parameter__no_offset(y):
    """Leaves out the leading one, which lands on zeros of the sine."""
    return math.pi * sum((1 - int(t)) / 2 * 2.0**i for i, t in enumerate(y, 1))


def vc_radius__right(d, m, delta):
    """Factors out the square root of m."""
    return (math.sqrt(2 * d * (1 + math.log(m / d))) + math.sqrt(-math.log(delta) / 2)) / m**0.5


def vc_radius__one_root(d, m, delta):
    """Puts both terms under one root."""
    return math.sqrt(2 * d * math.log(math.e * m / d) / m + math.log(1 / delta) / (2 * m))


def vc_radius__two_sided(d, m, delta):
    """Uses log(2/delta)."""
    return math.sqrt(2 * d * math.log(math.e * m / d) / m) + math.sqrt(
        math.log(2 / delta) / (2 * m)
    )


def rademacher_complexity__right(A):
    """Recurses over the signs with running sums."""
    A = np.array(A, dtype=float)

    def expect(j, sums):
        if j == A.shape[1]:
            return max(sums)
        return (expect(j + 1, sums + A[:, j]) + expect(j + 1, sums - A[:, j])) / 2

    return expect(0, np.zeros(len(A))) / A.shape[1]


def rademacher_complexity__absolute(A):
    """Uses the definition with an absolute value."""
    return np.abs(_signs(A.shape[1]) @ A.T).max(axis=1).mean() / A.shape[1]


def rademacher_complexity__wrong_axis(A):
    """Maximises over the signs, and averages over the rows."""
    return (_signs(A.shape[1]) @ A.T).max(axis=0).mean() / A.shape[1]


def rademacher_complexity__max_starts_at_zero(A):
    """Starts the running maximum at zero."""
    return np.mean([max(0, *(A @ s)) for s in _signs(A.shape[1])]) / A.shape[1]


def empirical_rademacher__right(functions, sample):
    """Reads the signs from the bits of a counter."""
    table = {tuple(float(f(z)) for z in sample) for f in functions}
    m = len(sample)
    total = 0
    for bits in range(2**m):
        total += max(sum(a if bits >> j & 1 else -a for j, a in enumerate(row)) for row in table)
    return total / (m * 2**m)


def empirical_rademacher__transposed(functions, sample):
    """Puts one point in each row."""
    A = np.array([[f(z) for f in functions] for z in sample])
    m = A.shape[1]
    signs = _signs(m) if m <= 16 else np.random.default_rng(0).choice([-1, 1], (4096, m))
    return (signs @ A.T).max(axis=1).mean() / m


def empirical_rademacher__whole_sample(functions, sample):
    """Calls each function on the whole sample."""
    A = np.array([f(np.asarray(sample)) for f in functions])
    return (_signs(len(sample)) @ A.T).max(axis=1).mean() / len(sample)


def rademacher_estimate__right(A, draws, rng):
    """Keeps a running mean, with signs from uniform numbers."""
    m, mean = A.shape[1], 0.0
    for k in range(1, draws + 1):
        signs = np.where(rng.random(m) < 0.5, -1.0, 1.0)
        mean += (max(A @ signs) / m - mean) / k
    return mean


def rademacher_estimate__integers_range(A, draws, rng):
    """Draws with integers(-1, 2), which includes zero."""
    return (rng.integers(-1, 2, (draws, A.shape[1])) @ A.T).max(axis=1).mean() / A.shape[1]


def rademacher_estimate__one_draw(A, draws, rng):
    """Draws the signs once, outside the loop."""
    s = rng.choice([-1, 1], A.shape[1])
    return np.mean([np.max(A @ s) for _ in range(draws)]) / A.shape[1]


def rademacher_estimate__global_random(A, draws, rng):
    """Uses numpy's global generator."""
    return (np.random.choice([-1, 1], (draws, A.shape[1])) @ A.T).max(axis=1).mean() / A.shape[1]


def massart_bound__right(A):
    """Uses lists and math.dist."""
    rows = np.asarray(A, dtype=float).tolist()
    centre = [math.fsum(column) / len(rows) for column in zip(*rows, strict=False)]
    return (
        max(math.dist(row, centre) for row in rows)
        * math.sqrt(2 * math.log(len(rows)))
        / len(centre)
    )


def massart_bound__not_centred(A):
    """Does not subtract the mean row."""
    return np.linalg.norm(A, axis=1).max() * np.sqrt(2 * np.log(len(A))) / A.shape[1]


def massart_bound__scalar_mean(A):
    """Subtracts the mean of all the entries."""
    return np.linalg.norm(A - A.mean(), axis=1).max() * np.sqrt(2 * np.log(len(A))) / A.shape[1]
