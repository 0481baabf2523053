import itertools
import math
from functools import partial

import numpy as np

from mlgrade import as_array, expect, expect_close, expect_psd, question
from mlref import kernels

import public

# n, m and d all differ, except where a wrong transpose should give a value and not an exception.
SIZES = [(3, 5, 2), (7, 2, 3), (4, 4, 4), (5, 5, 3), (1, 6, 5), (11, 3, 1)]


def points(rng, n, d, spread=0.9):
    return rng.normal(0.2, spread, (n, d)).round(2)


def about(rng, value):
    return round(value * rng.uniform(0.9, 1.1), 2)


def two_samples(rng):
    for n, m, d in SIZES:
        yield points(rng, n, d), points(rng, m, d)


linear_kernel = question(kernels.linear_kernel, points=5, inputs=two_samples)


def polynomials(rng):
    """Each case has a negative c + x·z, so that odd degrees must keep its sign."""
    settings = [(3, 0.6), (2, 1.6), (4, 2.5), (5, 0.3), (1, 1.6), (3, 0)]
    for (X, Z), (degree, c) in zip(two_samples(rng), settings, strict=True):
        X[0, 0], Z[0] = 2, 0
        Z[0, 0] = -about(rng, c / 2 + 1)
        yield X, Z, degree, float(about(rng, c))


polynomial_kernel = question(
    kernels.polynomial_kernel, points=8, inputs=polynomials, uses=[linear_kernel]
)


def widths(rng):
    """Distances of about σ, so that no entry is near 0 or 1."""
    for (n, m, d), sigma in zip(SIZES, (1.7, 0.35, 3.3, 0.6, 12, 2.6), strict=True):
        spread = sigma / math.sqrt(d)
        yield points(rng, n, d, spread), points(rng, m, d, spread), about(rng, sigma)


rbf_kernel = question(kernels.rbf_kernel, points=10, inputs=widths, uses=[linear_kernel])


@rbf_kernel.check(points=2)
def gives_a_gram_matrix(student, rng):
    """On one sample it is a kernel matrix, with ones on the diagonal and less elsewhere."""
    # With so many rows, some squared distance from a point to itself rounds to below zero.
    X = rng.normal(0.5, 1, (60, 5))
    K = as_array(student(X, X.copy(), about(rng, 1.7)), (60, 60))
    expect_close(np.diag(K), np.ones(60), what="the diagonal of your matrix")
    expect_psd(K, rtol=1e-6)
    between = K[np.triu_indices(60, 1)]
    expect(
        between.min() >= 0 and 0 < between.max() < 1,
        f"Between distinct points, your values run from {between.min():.7g} to "
        f"{between.max():.7g}. They belong strictly between 0 and 1.",
    )


def pair_functions(rng, symmetric):
    for n, d in ((4, 2), (3, 3), (1, 3) if symmetric else (2, 5)):
        left = rng.uniform(0.4, 1.2, d).round(2)
        right = left if symmetric else -rng.uniform(0.4, 1.2, d).round(2)
        X = points(rng, n, d)
        X[:, 0] += rng.permutation(n) + 1
        yield partial(public.likeness, left, right), X.round(2)


gram_matrix = question(
    kernels.gram_matrix, points=8, inputs=partial(pair_functions, symmetric=True)
)
gram_matrix.cases(
    "Does not assume that k is symmetric", partial(pair_functions, symmetric=False), points=3
)


def dimensions(rng):
    """Small enough to count by listing every tuple of exponents, or of variables."""
    pool = [(d, p) for d in range(2, 13) for p in range(2, 9)]
    pool = [(d, p) for d, p in pool if max((p + 1) ** d, (d + 1) ** p) < 100_000]
    yield from (pool[i] for i in rng.choice(len(pool), 7, replace=False))
    yield 1, int(rng.integers(3, 13))
    yield int(rng.integers(3, 13)), 1
    yield int(rng.integers(2, 13)), 0


feature_count = question(kernels.feature_count, points=6, inputs=dimensions)


def monomials(X, degree, c, weight=math.sqrt, keep=lambda powers: True):
    """A column for each kept tuple of powers, times `weight` of its multinomial term in c."""
    columns = []
    for powers in itertools.product(range(degree + 1), repeat=X.shape[1]):
        if (rest := degree - sum(powers)) >= 0 and keep(powers):
            ways = math.factorial(degree) // math.prod(map(math.factorial, (rest, *powers)))
            columns.append(weight(ways * c**rest) * np.prod(X**powers, axis=1))
    return np.column_stack(columns)


def unweighted(term):
    return 1.0


def wrong_features(X, degree, c):
    """Named mistakes, which the judge knows by their inner products in any order of columns."""
    yield "weights_missing", monomials(X, degree, c, unweighted)
    yield "root_missing", monomials(X, degree, c, float)
    roots = monomials(np.ones_like(X), degree, 1.0)  # of the multinomial coefficients
    yield "multinomial_missing", monomials(X, degree, c) / roots
    yield "multinomial_not_rooted", monomials(X, degree, c) * roots
    yield "c_ignored", monomials(X, degree, 1.0)
    yield "c_not_rooted", monomials(X, degree, c**2)
    for weight in (math.sqrt, unweighted):
        yield "square_free", monomials(X, degree, c, weight, lambda powers: max(powers) < 2)
        yield "constant_missing", monomials(X, degree, c, weight, any)
        yield "top_degree_only", monomials(X, degree, c, weight, lambda p: sum(p) == degree)
        if degree > 1:
            yield "no_mixed_terms", monomials(X, degree, c, weight, lambda p: sum(p) == max(p))


def inner_products(X, degree, c):
    # In one variable, or at degree 1, different slips give the same features.
    slips = wrong_features(X, degree, c) if min(X.shape[1], degree) > 1 else ()
    return {
        "K": kernels.polynomial_kernel(X, X, degree, c),
        "width": kernels.feature_count(X.shape[1], degree),
        "slips": [(name, features @ features.T) for name, features in slips],
    }


def expansions(rng):
    shapes = [(7, 2, 2), (5, 3, 3), (4, 2, 4), (3, 4, 2), (5, 1, 3), (6, 3, 1)]
    for (n, d, degree), c in zip(shapes, (2.5, 0.6, 1.6, 0.3, 3.3, 1.6), strict=True):
        yield points(rng, n, d), degree, about(rng, c)


polynomial_features = question(
    kernels.polynomial_features,
    points=14,
    inputs=expansions,
    judge=public.judge_features,
    expected=inner_products,
    uses=[feature_count],
)


def check_two_calls(student, rng):
    for X, degree, c in expansions(rng):
        width = kernels.feature_count(X.shape[1], degree)
        of_X = as_array(student(X, degree, c), (len(X), width))
        for m in (1, 9):
            Z = points(rng, m, X.shape[1])
            of_Z = as_array(student(Z, degree, c), (m, width))
            K = kernels.polynomial_kernel(X, Z, degree, c)
            what = "the product Φ(X)Φ(Z)ᵀ, from two calls,"
            expect_close(of_X @ of_Z.T, K, atol=1e-9, what=what)


@polynomial_features.check(points=2)
def one_map(student, rng):
    """Features from separate calls fit together: Φ(X)Φ(Z)ᵀ is the kernel."""
    check_two_calls(student, rng)


@polynomial_features.check(points=3, hidden=True)
def one_map_again(student, rng):
    """Features from separate calls fit together, on hidden inputs."""
    check_two_calls(student, rng)


def with_spectrum(rng, *smallest):
    """An exactly symmetric matrix with these eigenvalues, and two to four more of order 1.

    The first eigenvector is spread evenly, so that no entry or small block gives it away.
    """
    values = np.append(smallest, rng.uniform(1, 2, rng.integers(2, 5)))
    basis = rng.normal(size=(len(values), len(values)))
    basis[:, 0] = rng.permutation(np.resize([1, -1], len(values)))
    basis = np.linalg.qr(basis)[0]
    K = basis * values @ basis.T
    return (K + K.T) / 2


def positive_impostor(rng):
    """Positive entries, and every 2×2 block on the diagonal is positive definite."""
    near, far = rng.uniform(0.8, 0.9, 2).round(2), round(rng.uniform(0.05, 0.15), 2)
    return np.array([[1, near[0], far], [near[0], 1, near[1]], [far, near[1], 1]])


def shuffled(rng, matrices):
    return [(matrices[i],) for i in rng.permutation(len(matrices))]


def clear_cases(rng):
    size = partial(rng.uniform, 0.2, 0.5)
    weak, strong = round(size(), 2), about(rng, 0.8)
    matrices = [
        with_spectrum(rng, size()).round(2),
        np.array([[1, -weak], [-weak, strong]]),
        np.full((4, 4), strong) + weak * np.eye(4),  # far from diagonally dominant
        np.array([[strong]]),
        positive_impostor(rng),
        with_spectrum(rng, -size()).round(2),
        with_spectrum(rng, -size(), -size()).round(2),  # a positive determinant
        with_spectrum(rng, -1 - size(), size() / 2).round(2),  # not the eigenvalue nearest to 0
        np.diag([strong, weak, -weak]),
        np.array([[-weak]]),
    ]
    return shuffled(rng, matrices)


def borderline_cases(rng):
    """Each side of the gap between rounding and real, and eigenvalues of exactly 0."""
    X, entry = points(rng, 12, 2, 0.6), about(rng, 1.3)
    matrices = [
        X @ X.T,
        np.zeros((3, 3)),
        np.diag([entry, 0, 1]),
        with_spectrum(rng, -rng.uniform(1e-13, 3e-13)),
        with_spectrum(rng, -rng.uniform(2e-4, 4e-4)),
        with_spectrum(rng, -rng.uniform(2e-4, 4e-4), 0, 0),
        np.diag([0, -entry, 1]),  # no leading minor is negative
    ]
    return shuffled(rng, matrices)


def lopsided_cases(rng):
    """Either triangle alone, and the symmetric part, would pass for a kernel matrix."""
    matrices = []
    for above, below in ((0.3, 0), (0, 0.3), (0.2, -0.2), (4e-4, 0), (2e-13, 0), (0, 0)):
        K = with_spectrum(rng, 1.0).round(2)
        i, j = np.sort(rng.choice(len(K), 2, replace=False))
        K[i, j] += above
        K[j, i] += below
        matrices.append(K)
    return shuffled(rng, matrices)


def any_square(rng):
    """The clear cases, and one that is neither symmetric nor semi-definite in any reading."""
    K = with_spectrum(rng, -1.0).round(2)
    K[0, 1] += 0.25
    return [*clear_cases(rng), (K,)]


is_kernel_matrix = question(kernels.is_kernel_matrix, points=12, inputs=any_square)
is_kernel_matrix.cases("Forgives rounding, and nothing more", borderline_cases, points=4)
is_kernel_matrix.cases("Demands symmetry, up to rounding", lopsided_cases, points=3)

mercer_witness = question(
    kernels.mercer_witness,
    points=10,
    inputs=clear_cases,
    judge=public.judge_witness,
    expected=kernels.is_kernel_matrix,
    uses=[is_kernel_matrix],
)
mercer_witness.cases("Forgives rounding, and nothing more", borderline_cases, points=4)


def exact_gram(rng, n, d):
    """Sums of these entries are exact, so rounding never decides a tie."""
    X = rng.integers(-4, 6, (n, d)) / 2
    return X @ X.T + 0.25


def signs(rng, n):
    return rng.permutation(np.where(np.arange(n) % 3, 1.0, -1.0))


def unsettled(rng):
    """Runs that one pass more or less would change, starting from each label in turn."""
    for k, (n, d, epochs) in enumerate([(5, 2, 3), (7, 2, 1), (6, 3, 2), (11, 3, 5), (23, 4, 7)]):
        while True:
            K, y = exact_gram(rng, n, d), signs(rng, n)
            y *= y[0] * (-1) ** k
            before, alpha, after = (kernels.kernel_perceptron(K, y, epochs + e) for e in (-1, 0, 1))
            if before.sum() < alpha.sum() < after.sum() and alpha.min() < alpha.max():
                yield K, y, epochs
                break


def tied_or_settled(rng):
    """The second row scores exactly 0, and the third just right; then passes to spare."""
    for first, second in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        X = rng.integers(1, 5, (5, 3)) / 2
        X[0, 1:] = X[1, 0] = 0
        X[2] = X[0] / 16
        yield X @ X.T, np.array([first, second, first, -first, -second], dtype=float), 2
    yield exact_gram(rng, 6, 2) + 4 * np.eye(6), signs(rng, 6), 30


kernel_perceptron = question(kernels.kernel_perceptron, points=11, inputs=unsettled)
kernel_perceptron.cases("Counts a score of 0 as a mistake", tied_or_settled, points=2)


def inseparable(rng):
    """Two equal rows have opposite labels, so every pass makes a mistake."""
    rows = [0, 0, 1, 2, 3]
    yield exact_gram(rng, 4, 2)[np.ix_(rows, rows)], np.append([1.0, -1], signs(rng, 3)), 260


kernel_perceptron.cases("Makes every pass that is asked for", inseparable, points=1)


# In each pattern the classes barely meet, so any sound non-linear method clears the target. The
# first feature says nothing about the label by itself, and a hyperplane stays under NO_CREDIT.
NO_CREDIT = 0.76


def rings(rng, y):
    """A disc and the ring around it, after a feature that is only noise."""
    radius = np.where(y > 0, rng.uniform(0, 1, len(y)) ** 0.5, rng.uniform(1.25, 2.2, len(y)))
    angle = rng.uniform(0, 2 * np.pi, len(y))
    return np.column_stack([rng.uniform(-1, 1, len(y)), *(radius * [np.cos(angle), np.sin(angle)])])


def chequers(rng, y):
    """Two rows of three squares."""
    column = rng.integers(0, 3, len(y))
    cells = np.column_stack([column, (column + (y > 0)) % 2])
    return cells + rng.normal(0, 0.17, (len(y), 2))


def clusters(rng, y):
    """Four clusters for each label, at opposite corners of a cube in six dimensions."""
    corners = np.array(
        [[1, 1, 1, 1, 1, 1], [1, -1, 1, -1, 1, -1], [1, 1, -1, -1, 1, -1], [1, -1, -1, 1, -1, -1]]
    )
    centres = corners[2 * (y > 0) + rng.integers(0, 2, len(y))] * rng.choice([-1, 1], (len(y), 1))
    return centres + rng.normal(0, 0.55, (len(y), 6))


def data_set(rng, pattern):
    """The arguments of `classify`, and the test labels. The first feature dwarfs the others."""
    n = 2 * int(rng.integers(195, 206))
    y = np.concatenate([rng.permutation(np.resize([1.0, -1.0], size)) for size in (n, 1000)])
    X = pattern(rng, y * rng.choice([-1, 1]))
    d = X.shape[1]
    scales = 10 ** np.append(rng.uniform(3, 3.5), rng.uniform(-2, 0, d - 1))
    X = ((X + rng.uniform(3, 12, d) * rng.choice([-1, 1], d)) * scales)[:, rng.permutation(d)]
    return (X[:n], y[:n], X[n:]), y[n:]


# The most intricate boundary and the noise feature are public, so hidden data holds no surprise.
PUBLIC = [
    data_set(np.random.default_rng(k), pattern) for k, pattern in enumerate([chequers, rings])
]


def public_labels(X_train, y_train, X_test):
    return next(truth for data, truth in PUBLIC if np.array_equal(data[2], X_test))


# The limit is for a check. Each has two data sets, and the stub promises 20 seconds for a set.
classify = question(
    kernels.classify,
    points=16,
    inputs=[data for data, _ in PUBLIC],
    judge=public.judge_accuracy,
    expected=public_labels,
    seconds=41,
    uses=[
        linear_kernel,
        polynomial_kernel,
        rbf_kernel,
        gram_matrix,
        polynomial_features,
        kernel_perceptron,
    ],
)


@classify.check(points=11, hidden=True, partial=True)
def generalises(student, rng):
    """Reaches 90% accuracy on each hidden data set."""
    data_sets = [data_set(rng, pattern) for pattern in (clusters, rings)]
    shares = [public.accuracy(student(*data), truth) for data, truth in data_sets]
    student.leaderboard("Accuracy (%)", round(100 * np.mean(shares), 2))
    return float(np.mean(np.interp(shares, [NO_CREDIT, public.TARGET], [0, 1])))
