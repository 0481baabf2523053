"""Correct solutions (model-written) that differ from the reference. Each must earn full marks."""

import math
import random
import statistics
from bisect import bisect_left
from itertools import combinations, count, product

import numpy as np

from checks import (
    empirical_rademacher,
    empirical_risks,
    error_decomposition,
    finite_class_radius,
    growth_function,
    hoeffding_bound,
    hoeffding_sample_size,
    is_representative,
    massart_bound,
    pac_sample_size,
    rademacher_complexity,
    rademacher_estimate,
    sauer_bound,
    sauer_polynomial_bound,
    shatters,
    sine_parameter,
    uniform_convergence_sample_size,
    vc_dimension,
    vc_radius,
)


def dot(u, v):
    return sum(a * b for a, b in zip(u, v, strict=True))


@hoeffding_bound.variant
def capped(n, t, a, b):
    return min(1, 2 * np.exp(-2 * n * (t / (b - a)) ** 2))


@hoeffding_bound.variant
def as_a_power(n, t, a, b):
    return np.array([2 / (math.e ** (2 * t * t / (a - b) ** 2)) ** n])


@hoeffding_sample_size.variant
def counting_upwards(t, delta, a, b):
    return next(n for n in count() if capped(n, t, a, b) <= delta)


@hoeffding_sample_size.variant
def whole_float(t, delta, a, b):
    return np.ceil(-np.log(delta / 2) / 2 * ((b - a) / t) ** 2)


@finite_class_radius.variant
def one_logarithm(size, m, delta):
    return (np.log(2 * size / delta) / 2 / m) ** 0.5


@uniform_convergence_sample_size.variant
def by_bisection(size, eps, delta):
    return 1 + bisect_left(
        range(1, 10**9), True, key=lambda m: one_logarithm(size, m, delta) <= eps
    )


@uniform_convergence_sample_size.variant
def by_a_union_bound(size, eps, delta):
    return counting_upwards(eps, delta / size, 0, 1)


@pac_sample_size.variant
def until_none_survives(size, eps, delta):
    return next(m for m in count() if size * math.exp(-eps * m) <= delta)


@pac_sample_size.variant
def floor_plus_one(size, eps, delta):
    return (np.log(size) - np.log(delta)) // eps + 1


@empirical_risks.variant
def by_correlation(P, y):
    return ((1 - P @ y / len(y)) / 2)[:, None]


@empirical_risks.variant
def loops(P, y):
    return [sum(p * label < 0 for p, label in zip(row, y, strict=True)) / len(y) for row in P]


@is_representative.variant
def largest_gap(sample_risks, true_risks, eps):
    return np.linalg.norm(sample_risks - true_risks, np.inf) <= eps


@is_representative.variant
def between_two_limits(sample_risks, true_risks, eps):
    return all(t - eps <= s <= t + eps for s, t in zip(sample_risks, true_risks, strict=True))


@error_decomposition.variant
def as_a_list(sample_risks, true_risks):
    chosen = list(sample_risks).index(min(sample_risks))
    return [min(true_risks), true_risks[chosen] - min(true_risks)]


@error_decomposition.variant
def as_an_array(sample_risks, true_risks):
    return np.diff([0, true_risks.min(), true_risks[np.argsort(sample_risks, kind="stable")[0]]])


@shatters.variant
def every_labelling_is_found(P, columns):
    wanted = product((1, -1), repeat=len(columns))
    return all(any(np.array_equal(row[columns], labels) for row in P) for labels in wanted)


@shatters.variant
def rows_as_binary_numbers(P, columns):
    codes = (P[:, columns] > 0) @ 2 ** np.arange(len(columns))
    return np.bincount(codes, minlength=2 ** len(columns)).all()


@vc_dimension.variant
def every_subset(P):
    points = range(P.shape[1])
    sets = (list(columns) for k in points for columns in combinations(points, k + 1))
    return max((len(columns) for columns in sets if rows_as_binary_numbers(P, columns)), default=0)


@vc_dimension.variant
def from_the_growth_function(P):
    return float(sum(by_unique_rows(P, m) == 2**m for m in range(1, min(P.shape) + 1)))


@growth_function.variant
def by_unique_rows(P, m):
    subsets = combinations(range(P.shape[1]), m)
    return np.max([len({row.tobytes() for row in P[:, columns]}) for columns in subsets])


@growth_function.variant
def by_bit_masks(P, m):
    codes = ((P > 0) @ 2 ** np.arange(P.shape[1])).tolist()
    masks = (mask for mask in range(2 ** P.shape[1]) if mask.bit_count() == m)
    return max(len({code & mask for code in codes}) for mask in masks)


@sauer_bound.variant
def by_pascals_rule(m, d):
    sums = [1] * (d + 1)
    for _ in range(m):
        sums = [1] + [sums[i] + sums[i - 1] for i in range(1, d + 1)]
    return sums[d]


@sauer_bound.variant
def in_an_object_array(m, d):
    return np.array([2**m - sum(math.comb(m, i) for i in range(d + 1, m + 1))], dtype=object)


@sauer_polynomial_bound.variant
def through_logarithms(m, d):
    return np.exp(d * (1 + np.log(m) - np.log(d)))


@sine_parameter.variant
def bit_by_bit(y):
    theta = math.pi / 2
    for i, label in enumerate(y, start=1):
        if math.sin(theta / 2**i) * label < 0:
            theta += math.pi * 2**i
    return theta


@sine_parameter.variant
def negative(y):
    return np.array([-bit_by_bit(-y)])


@sine_parameter.variant
def barely_off_the_zeros(y):
    return np.pi * (0.001 + (1 - y) / 2 @ 2.0 ** np.arange(1, len(y) + 1))


@sine_parameter.variant
def by_search(y):
    candidates = np.pi * np.arange(1, 2 ** (len(y) + 1), 2)
    for i, label in enumerate(y, start=1):
        candidates = candidates[np.sin(candidates / 2**i) * label > 0]
    return candidates[0]


@vc_radius.variant
def from_sauers_bound(d, m, delta):
    return (2 * np.sqrt(np.log(through_logarithms(m, d))) + np.sqrt(-np.log(delta))) / np.sqrt(
        2 * m
    )


@rademacher_complexity.variant
def loops(A):
    m = len(A[0])
    return sum(max(dot(signs, a) for a in A) for signs in product((1, -1), repeat=m)) / 2**m / m


@rademacher_complexity.variant
def by_doubling(A):
    sums = np.zeros((1, len(A)))
    for column in (A - A[0]).T:
        sums = np.vstack([sums + column, sums - column])
    return np.asmatrix(sums).max(axis=1).mean(axis=0) / A.shape[1]


@empirical_rademacher.variant
def calling_for_every_sign_vector(functions, sample):
    signs = product((-1, 1), repeat=len(sample))
    best = [max(dot(sigma, map(f, sample)) for f in functions) for sigma in signs]
    return np.mean(best) / len(sample)


@empirical_rademacher.variant
def point_by_point(functions, sample):
    return by_doubling(np.array([[f(z) for f in functions] for z in np.asarray(sample)]).T)


@rademacher_estimate.variant
def by_uniform_numbers(A, draws, rng):
    signs = np.where(rng.random((A.shape[1], draws)) < 0.5, 1, -1)
    return (A @ signs).max(axis=0).mean() / A.shape[1]


@rademacher_estimate.variant
def loops(A, draws, rng):
    total = 0
    for _ in range(draws):
        signs = 2 * rng.integers(0, 2, len(A[0])) - 1
        total += max(dot(signs, a) for a in A)
    return total / draws / len(A[0])


@rademacher_estimate.variant
def antithetic_pairs(A, draws, rng):
    half = np.sign(rng.normal(size=((draws + 1) // 2, A.shape[1])))
    return (np.vstack([half, -half])[:draws] @ A.T).max(axis=1).mean() / A.shape[1]


@rademacher_estimate.variant
def centred_first(A, draws, rng):
    return by_uniform_numbers(A - A.mean(axis=0), draws, rng)


@rademacher_estimate.variant
def seeded_from_rng(A, draws, rng):
    coin = random.Random(int(rng.integers(2**32)))
    best = [max(A @ coin.choices((-1, 1), k=A.shape[1])) for _ in range(draws)]
    return statistics.fmean(best) / A.shape[1]


@massart_bound.variant
def loops(A):
    centre = [statistics.fmean(column) for column in A.T]
    return max(math.dist(a, centre) for a in A) * math.sqrt(math.log(len(A) ** 2)) / len(centre)


@massart_bound.variant
def from_the_gram_matrix(A):
    centring = np.eye(len(A)) - 1 / len(A)
    return np.sqrt(2 * np.log(len(A)) * np.diag(centring @ A @ A.T @ centring).max()) / A.shape[1]
