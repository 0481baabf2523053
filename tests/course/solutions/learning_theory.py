"""A correct solution of the whole assignment in plain loops (model-written)."""

import itertools
import math


def hoeffding_bound(n, t, a, b):
    return min(1.0, 2 * math.exp(-2 * n * t * t / (b - a) ** 2))


def hoeffding_sample_size(t, delta, a, b):
    n = 1
    while hoeffding_bound(n, t, a, b) > delta:
        n += 1
    return n


def finite_class_radius(size, m, delta):
    return math.sqrt(math.log(2 * size / delta) / (2 * m))


def uniform_convergence_sample_size(size, eps, delta):
    m = 1
    while finite_class_radius(size, m, delta) > eps:
        m += 1
    return m


def pac_sample_size(size, eps, delta):
    return math.ceil(math.log(size / delta) / eps)


def empirical_risks(P, y):
    risks = []
    for row in P:
        wrong = 0
        for i in range(len(y)):
            if row[i] != y[i]:
                wrong += 1
        risks.append(wrong / len(y))
    return risks


def is_representative(sample_risks, true_risks, eps):
    largest = 0
    for h in range(len(true_risks)):
        largest = max(largest, abs(sample_risks[h] - true_risks[h]))
    return largest <= eps


def error_decomposition(sample_risks, true_risks):
    chosen = 0
    for h in range(len(sample_risks)):
        if sample_risks[h] < sample_risks[chosen]:
            chosen = h
    return min(true_risks), true_risks[chosen] - min(true_risks)


def labellings(P, columns):
    seen = []
    for h in range(len(P)):
        labelling = [P[h][j] for j in columns]
        if labelling not in seen:
            seen.append(labelling)
    return seen


def shatters(P, columns):
    return len(labellings(P, columns)) == 2 ** len(columns)


def vc_dimension(P):
    points, largest = len(P[0]), 0
    for size in range(1, points + 1):
        for columns in itertools.combinations(range(points), size):
            if shatters(P, list(columns)):
                largest = size
    return largest


def growth_function(P, m):
    most = 0
    for columns in itertools.combinations(range(len(P[0])), m):
        most = max(most, len(labellings(P, columns)))
    return most


def sauer_bound(m, d):
    total, term = 0, 1
    for i in range(d + 1):
        total += term
        term = term * (m - i) // (i + 1)
    return total


def sauer_polynomial_bound(m, d):
    return (math.e * m / d) ** d


def sine_parameter(y):
    half_turns = 1
    for i in range(len(y)):
        if y[i] == -1:
            half_turns += 2 ** (i + 1)
    return math.pi * half_turns


def vc_radius(d, m, delta):
    first = 2 * math.log(sauer_polynomial_bound(m, d)) / m
    return math.sqrt(first) + math.sqrt(-math.log(delta) / (2 * m))


def best_agreement(A, signs):
    best = -math.inf
    for row in range(len(A)):
        total = 0.0
        for i in range(len(signs)):
            total += signs[i] * A[row][i]
        best = max(best, total)
    return best / len(signs)


def rademacher_complexity(A):
    m, total = len(A[0]), 0.0
    for signs in itertools.product([-1, 1], repeat=m):
        total += best_agreement(A, signs)
    return total / 2**m


def empirical_rademacher(functions, sample):
    return rademacher_complexity([[f(z) for z in sample] for f in functions])


def rademacher_estimate(A, draws, rng):
    total = 0.0
    for _ in range(draws):
        total += best_agreement(A, [rng.choice([-1, 1]) for _ in A[0]])
    return total / draws


def massart_bound(A):
    rows, m = len(A), len(A[0])
    mean = [sum(A[row][i] for row in range(rows)) / rows for i in range(m)]
    longest = 0.0
    for row in A:
        longest = max(longest, math.sqrt(sum((row[i] - mean[i]) ** 2 for i in range(m))))
    return longest * math.sqrt(2 * math.log(rows)) / m
