import itertools
import math

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import special, stats
from sklearn.metrics import zero_one_loss

from mlref import learning_theory as lt

signs = st.sampled_from([-1.0, 1.0])
classes = arrays(
    float, st.tuples(st.integers(1, 24), st.integers(1, 5)), elements=signs, fill=st.nothing()
)
vector_sets = arrays(
    float, st.tuples(st.integers(1, 6), st.integers(1, 6)), elements=st.floats(-5, 5)
)
accuracies = st.floats(0.01, 0.5)
deltas = st.floats(1e-9, 0.99)
sizes = st.integers(1, 10**9)


def cube(m, values=(-1, 1)):
    return np.array(list(itertools.product(values, repeat=m)))


@pytest.mark.parametrize(("t", "n"), [(0.1, 185), (0.05, 738), (0.01, 18_445)])
def test_hoeffding_sample_sizes_are_the_known_ones(t, n):
    assert lt.hoeffding_sample_size(t, 0.05, 0, 1) == n


@given(st.integers(1, 400), accuracies, st.floats(0.05, 0.95))
def test_hoeffding_bounds_the_exact_binomial_tails(n, t, p):
    heads = np.arange(n + 1)
    tails = stats.binom.pmf(heads, n, p)[np.abs(heads / n - p) >= t].sum()
    assert tails <= lt.hoeffding_bound(n, t, 0, 1)


@given(accuracies, deltas, st.floats(-3, 3), st.floats(0.1, 5))
def test_the_hoeffding_sample_size_is_the_least_that_works(t, delta, a, width):
    n = lt.hoeffding_sample_size(t, delta, a, a + width)
    assert lt.hoeffding_bound(n, t, a, a + width) <= delta
    assert lt.hoeffding_bound(n - 1, t, a, a + width) > delta


@given(sizes, st.integers(1, 10**6), deltas)
def test_the_union_bound_at_the_finite_class_radius_is_delta(size, m, delta):
    radius = lt.finite_class_radius(size, m, delta)
    assert size * lt.hoeffding_bound(m, radius, 0, 1) == pytest.approx(delta, rel=1e-9)


@given(sizes, accuracies, deltas)
def test_the_uniform_convergence_sample_size_is_the_least_that_works(size, eps, delta):
    m = lt.uniform_convergence_sample_size(size, eps, delta)
    assert lt.finite_class_radius(size, m, delta) <= eps
    assert lt.finite_class_radius(size, m - 1, delta) > eps


@pytest.mark.parametrize("size", [1, 1000, 2**2000], ids=["1", "1000", "beyond a float"])
def test_sample_sizes_agree_with_mpmath(size):
    big = mpmath.mpf(size)
    assert lt.pac_sample_size(size, 0.03, 0.05) == mpmath.ceil(mpmath.log(big / 0.05) / 0.03)
    agnostic = mpmath.ceil(mpmath.log(2 * big / 0.05) / (2 * 0.03**2))
    assert lt.uniform_convergence_sample_size(size, 0.03, 0.05) == agnostic


def test_the_vc_formulas_agree_with_mpmath():
    polynomial = (mpmath.e * 500 / 7) ** 7
    radius = mpmath.sqrt(2 * mpmath.log(polynomial) / 500) + mpmath.sqrt(mpmath.log(20) / 1000)
    assert lt.sauer_polynomial_bound(500, 7) == pytest.approx(float(polynomial), rel=1e-12)
    assert lt.vc_radius(7, 500, 0.05) == pytest.approx(float(radius), rel=1e-12)


@given(classes, st.data())
def test_empirical_risks_agree_with_scikit_learn(P, data):
    y = data.draw(arrays(float, P.shape[1], elements=signs))
    assert lt.empirical_risks(P[:3], y) == pytest.approx([zero_one_loss(y, h) for h in P[:3]])


def test_a_representative_sample_may_be_off_by_eps_in_either_direction():
    assert lt.is_representative([0.25, 0.75], [0.5, 0.5], 0.25) is True
    assert lt.is_representative([0.125, 0.5], [0.5, 0.5], 0.25) is False
    assert lt.is_representative([0.5, 0.875], [0.5, 0.5], 0.25) is False


def test_the_first_empirical_minimiser_sets_the_estimation_error():
    assert lt.error_decomposition([0.5, 0.25, 0.25], [0.125, 0.5, 0.25]) == (0.125, 0.375)


@given(arrays(float, (2, 6), elements=st.floats(0, 1)))
def test_the_estimation_error_is_at_most_twice_the_largest_gap(risks):
    _, estimation = lt.error_decomposition(*risks)
    assert 0 <= estimation <= 2 * np.abs(risks[0] - risks[1]).max() + 1e-15


@given(classes)
def test_shattering_agrees_with_a_search_for_each_labelling(P):
    largest = 0
    for m in range(1, P.shape[1] + 1):
        counts = []
        for columns in itertools.combinations(range(P.shape[1]), m):
            found = [(P[:, columns] == y).all(axis=1).any() for y in cube(m)]
            assert lt.shatters(P, columns) == all(found)
            counts.append(sum(found))
            largest = m if all(found) else largest
        assert lt.growth_function(P, m) == max(counts)
        assert max(counts) <= lt.sauer_bound(m, lt.vc_dimension(P))
    assert lt.vc_dimension(P) == largest


def test_the_vc_dimension_runs_from_zero_to_the_number_of_points():
    assert lt.vc_dimension([[1, -1, 1]] * 4) == 0
    assert lt.vc_dimension(cube(6)) == 6


@pytest.mark.parametrize("columns", [[], (2, 0), range(3), {1}, np.array([0, 2]), iter([1, 2])])
def test_columns_may_come_in_any_collection(columns):
    assert lt.shatters(cube(3), columns) is True


@given(st.integers(1, 200), st.integers(0, 60))
def test_sauers_sum_is_exact_and_below_its_polynomial(m, d):
    bound = lt.sauer_bound(np.int64(m), np.int64(d))
    assert bound == sum(special.comb(m, i, exact=True) for i in range(d + 1))
    assert (bound == 2**m) == (m <= d)
    if m >= d >= 1:
        assert bound <= lt.sauer_polynomial_bound(m, d)


@pytest.mark.parametrize("m", [1, 2, 8, 20, 40])
def test_the_sine_class_gives_every_labelling(m):
    rng = np.random.default_rng(m)
    labellings = cube(m) if m <= 8 else [np.ones(m), -np.ones(m), *rng.choice([-1, 1], (100, m))]
    for y in labellings:
        angles = lt.sine_parameter(y) * 2.0 ** -np.arange(1, m + 1)
        assert np.array_equal(np.sign(np.sin(angles)), y)


@pytest.mark.parametrize(
    ("A", "value"),
    [([[3, -1, 2]], 0), (cube(5), 1), (cube(5, (0, 1)), 1 / 2), ([[1] * 4, [-1] * 4], 3 / 8)],
)
def test_rademacher_complexities_are_the_known_ones(A, value):
    assert lt.rademacher_complexity(A) == pytest.approx(value, abs=1e-15)


@given(vector_sets)
def test_complexity_scales_ignores_shifts_and_obeys_massart(A):
    R = lt.rademacher_complexity(A)
    assert lt.rademacher_complexity(-3 * A + np.arange(A.shape[1])) == pytest.approx(3 * R)
    assert -1e-12 <= R <= lt.massart_bound(A) + 1e-12


def test_empirical_rademacher_evaluates_each_function_at_one_point_at_a_time():
    functions = [lambda z: math.hypot(*z) > 0, lambda z: -1]
    assert lt.empirical_rademacher(functions, np.ones((4, 2))) == 3 / 8


def test_the_estimate_is_near_the_mean_distance_of_a_random_walk():
    m, draws = 300, 4000
    exact = stats.binom(m, 0.5).expect(lambda heads: np.abs(2 * heads - m)) / m
    estimate = lt.rademacher_estimate([[1] * m, [-1] * m], draws, np.random.default_rng(0))
    assert estimate == pytest.approx(exact, abs=4 / math.sqrt(m * draws))


def test_massart_centres_the_rows_and_counts_repeats():
    A = [[1, 1], [1, 1], [1, 1], [4, 5]]
    assert lt.massart_bound(A) == pytest.approx(3.75 * math.sqrt(2 * math.log(4)) / 2)


@pytest.mark.parametrize(
    ("name", "function", "arguments"),
    [
        ("a", lt.hoeffding_bound, (10, 0.1, 1, 1)),
        ("n", lt.hoeffding_bound, (-1, 0.1, 0, 1)),
        ("t", lt.hoeffding_sample_size, (0, 0.05, 0, 1)),
        ("delta", lt.finite_class_radius, (5, 10, 1)),
        ("size", lt.uniform_convergence_sample_size, (0, 0.1, 0.05)),
        ("eps", lt.pac_sample_size, (5, -0.1, 0.05)),
        ("P", lt.empirical_risks, ([[0, 1]], [1, 1])),
        ("y", lt.empirical_risks, ([[1, 1]], [1, 1, 1])),
        ("true_risks", lt.is_representative, ([0.1, 0.2], [0.1], 0.1)),
        ("sample_risks", lt.error_decomposition, ([math.nan], [0.1])),
        ("columns", lt.shatters, (cube(2), [0, 0])),
        ("columns", lt.shatters, (cube(2), [2])),
        ("columns", lt.shatters, (cube(2), [-1])),
        ("columns", lt.shatters, (cube(2), 1)),
        ("P", lt.vc_dimension, (np.ones((0, 3)),)),
        ("m", lt.growth_function, (cube(2), 3)),
        ("d", lt.sauer_bound, (5, 1.5)),
        ("d", lt.sauer_polynomial_bound, (2, 3)),
        ("y", lt.sine_parameter, ([1] * 60,)),
        ("d", lt.vc_radius, (11, 10, 0.05)),
        ("A", lt.rademacher_complexity, (np.ones((2, 100)),)),
        ("functions", lt.empirical_rademacher, ([], [1])),
        ("functions", lt.empirical_rademacher, (abs, [1])),
        ("sample", lt.empirical_rademacher, ([abs], range(100))),
        ("draws", lt.rademacher_estimate, (cube(2), 0, np.random.default_rng(0))),
        ("A", lt.massart_bound, ([1, 2],)),
    ],
)
def test_a_bad_argument_is_named(name, function, arguments):
    with pytest.raises(ValueError, match=f"^{name} must"):
        function(*arguments)
