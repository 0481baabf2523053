"""Sample sizes, VC dimension and Rademacher complexity.

P is a (hypotheses, points) array of ±1 predictions: row h holds what hypothesis h says about
each point, and rows may repeat. Wherever subsets of the points are searched, there are at most
10 points. A is a (vectors, m) array with one real vector a row. Always 0 < δ < 1, and logarithms
are natural. Take all randomness from `rng`, a numpy Generator. Do not modify an argument.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mlref._types import Array
from mlref._validation import (
    array,
    filled,
    integer,
    items,
    labels,
    number,
    ordered,
    subset,
    validated,
)


@validated(
    ordered("a", "b", strictly=True),
    n=number(at_least=0),
    t=number(at_least=0),
    a=number(),
    b=number(),
)
def hoeffding_bound(n: int, t: float, a: float, b: float) -> float:
    """The number 2·exp(−2nt² / (b − a)²). You may cap it at 1 or leave it as it is.

    It bounds the probability that the mean of n independent values in [a, b] is t or further
    from its expectation, in either direction.
    """
    return 2 * math.exp(-2 * n * t**2 / (b - a) ** 2)


@validated(
    ordered("a", "b", strictly=True),
    t=number(above=0),
    delta=number(above=0, below=1),
    a=number(),
    b=number(),
)
def hoeffding_sample_size(t: float, delta: float, a: float, b: float) -> int:
    """The least whole n at which 2·exp(−2nt² / (b − a)²) is at most δ.

    Solution: ⌈(b − a)² log(2/δ) / (2t²)⌉.
    """
    return math.ceil((b - a) ** 2 * math.log(2 / delta) / (2 * t**2))


@validated(P=filled(labels("hypotheses", "points")), y=labels("points"))
def empirical_risks(P: Array, y: Array) -> Array:
    """Each hypothesis's share of wrong predictions, of shape (hypotheses,).

    y is (points,), with labels in {−1, +1}.
    """
    return np.asarray(np.mean(np.not_equal(P, y), axis=1))


@validated(
    sample_risks=filled(array("hypotheses")),
    true_risks=filled(array("hypotheses")),
    eps=number(at_least=0),
)
def is_representative(sample_risks: Array, true_risks: Array, eps: float) -> bool:
    """Whether every hypothesis's sample risk and true risk differ by at most ε.

    Both arrays are (hypotheses,).
    """
    return bool(np.all(np.abs(sample_risks - true_risks) <= eps))


@validated(size=integer(at_least=1), m=number(above=0), delta=number(above=0, below=1))
def finite_class_radius(size: int, m: int, delta: float) -> float:
    """The number √((log size + log(2/δ)) / (2m)).

    With probability at least 1 − δ over m examples, each of `size` hypotheses has a sample risk
    this close to its true risk.
    """
    return math.sqrt((math.log(size) + math.log(2 / delta)) / (2 * m))


@validated(size=integer(at_least=1), eps=number(above=0), delta=number(above=0, below=1))
def uniform_convergence_sample_size(size: int, eps: float, delta: float) -> int:
    """The least whole m at which √((log size + log(2/δ)) / (2m)) is at most ε.

    Solution: ⌈(log size + log(2/δ)) / (2ε²)⌉.
    """
    return math.ceil((math.log(size) + math.log(2 / delta)) / (2 * eps**2))


@validated(size=integer(at_least=1), eps=number(above=0), delta=number(above=0, below=1))
def pac_sample_size(size: int, eps: float, delta: float) -> int:
    """The whole number ⌈log(size/δ) / ε⌉: enough examples in the realizable case.

    Solution: split the logarithm, because the size of a class can be too large for a float.
    """
    return math.ceil((math.log(size) - math.log(delta)) / eps)


@validated(sample_risks=filled(array("hypotheses")), true_risks=filled(array("hypotheses")))
def error_decomposition(sample_risks: Array, true_risks: Array) -> tuple[float, float]:
    """The pair (approximation error, estimation error). Both arrays are (hypotheses,).

    The approximation error is the smallest true risk. The estimation error is the amount by
    which the true risk of the empirical minimiser exceeds that. The empirical minimiser is the
    hypothesis with the smallest sample risk: the first of them, if several tie.
    """
    best = float(np.min(true_risks))
    return best, float(true_risks[np.argmin(sample_risks)]) - best


def _labelling_count(P: Array, columns: Sequence[int]) -> int:
    """How many distinct rows P has in those columns."""
    return len(set(map(tuple, P[:, list(columns)].tolist())))


@validated(P=filled(labels("hypotheses", "points")), columns=subset("points"))
def shatters(P: Array, columns: Sequence[int]) -> bool:
    """Whether the class gives those points every possible ±1 labelling.

    `columns` is a non-empty list of distinct column indices of P.

    Solution: count the distinct rows in those columns.
    """
    return _labelling_count(P, columns) == 1 << len(columns)


@validated(P=filled(labels("hypotheses", "points")))
def vc_dimension(P: Array) -> int:
    """The size of the largest set of points that the class shatters; 0 if it shatters none.

    Solution: subsets of a shattered set are shattered, so stop at the first size that fails.
    """
    points = range(P.shape[1])
    d = 0
    while any(shatters(P, columns) for columns in itertools.combinations(points, d + 1)):
        d += 1
    return d


@validated(ordered("m", "points"), P=filled(labels("hypotheses", "points")), m=integer())
def growth_function(P: Array, m: int) -> int:
    """The most distinct labellings that the class gives to any m of the points.

    Here 1 ≤ m ≤ points.
    """
    subsets = itertools.combinations(range(P.shape[1]), m)
    return max(_labelling_count(P, columns) for columns in subsets)


@validated(m=integer(), d=integer())
def sauer_bound(m: int, d: int) -> int:
    """The sum of the binomial coefficients C(m, i) over i = 0, …, d, as an exact integer."""
    return sum(math.comb(m, i) for i in range(d + 1))


@validated(ordered("d", "m"), m=integer(at_least=1), d=integer(at_least=1))
def sauer_polynomial_bound(m: int, d: int) -> float:
    """The number (e·m / d)^d, for m ≥ d ≥ 1."""
    return math.pow(math.e * m / d, d)


# The construction spends a bit of θ on each label, and a float64 has 53.
@validated(y=filled(labels("points"), longest=40))
def sine_parameter(y: Array) -> float:
    """Any number θ with sign(sin(θ·2^(−i))) = yᵢ in float64, for i = 1, …, len(y).

    y holds at most 20 labels in {−1, +1}, and y₁ is `y[0]`.

    Solution: θ = π(1 + Σ 2^i), summed over the negative labels. Dividing by 2^i brings bit i to
    the units' place, where it picks the half-turn. The 1 keeps the angle off a multiple of π.
    """
    return math.pi * (1 + sum(1 << i for i, label in enumerate(y, start=1) if label < 0))


@validated(
    ordered("d", "m"),
    d=integer(at_least=1),
    m=integer(at_least=1),
    delta=number(above=0, below=1),
)
def vc_radius(d: int, m: int, delta: float) -> float:
    """The number √(2d·log(e·m/d) / m) + √(log(1/δ) / (2m)), for m ≥ d ≥ 1.

    The bound is one-sided: with probability at least 1 − δ over m examples, no hypothesis in a
    class of VC dimension d has a true risk further than this above its sample risk.
    """
    capacity = math.sqrt(2 * d * math.log(math.e * m / d) / m)
    return capacity + math.sqrt(math.log(1 / delta) / (2 * m))


# All 2^m sign vectors are held at once, so a long vector would exhaust the memory.
@validated(A=filled(array("vectors", "m"), longest=16))
def rademacher_complexity(A: Array) -> float:
    """The number R(A) = (1/m)·E[max over the rows a of σ·a], computed exactly.

    The expectation is over all σ in {−1, +1}^m, each equally likely, and m ≤ 10.
    """
    m = A.shape[1]
    signs = np.array(list(itertools.product((-1.0, 1.0), repeat=m)))
    return float(np.mean(np.max(signs @ A.T, axis=1)) / m)


@validated(functions=items(), sample=items(longest=16))
def empirical_rademacher(
    functions: Sequence[Callable[[Any], float]], sample: Sequence[Any]
) -> float:
    """The exact Rademacher complexity of F∘S = {(f(z₁), …, f(zₘ)) for f in F}.

    `functions` is the list F. Each of them maps one point to a number. `sample` holds the
    points z₁, …, zₘ, with m ≤ 10.
    """
    return rademacher_complexity(np.array([[f(z) for z in sample] for f in functions], dtype=float))


@validated(A=filled(array("vectors", "m")), draws=integer(at_least=1))
def rademacher_estimate(A: Array, draws: int, rng: np.random.Generator) -> float:
    """A Monte Carlo estimate of R(A) = (1/m)·E[max over the rows a of σ·a].

    Use `draws` sign vectors σ, drawn uniformly from {−1, +1}^m with `rng`. The estimate is
    judged by its standard error, so your draws need match nobody else's. m may be in the hundreds.
    """
    m = A.shape[1]
    signs = rng.choice((-1.0, 1.0), size=(draws, m))
    return float(np.mean(np.max(signs @ A.T, axis=1)) / m)


@validated(A=filled(array("vectors", "m")))
def massart_bound(A: Array) -> float:
    """The number max ‖a − ā‖₂ · √(2·log(rows)) / m, an upper bound on R(A).

    The maximum is over the rows a of A, ā is the mean row, and `rows` is the number of rows.
    Repeated rows count, in both ā and `rows`.
    """
    rows, m = len(A), len(A[0])
    radius = float(np.max(np.linalg.norm(A - A.mean(axis=0), axis=1)))
    return radius * math.sqrt(2 * math.log(rows)) / m


# The rest is asked for only in the assignment's harder part.
@validated(X=filled(labels("m", "d")), y=labels("m"))
def learn_decision_list(X: Array, y: Array) -> list[tuple[int, int, int]]:
    """Any decision list, of at most 2d rules, that makes no mistake on the sample.

    X is (m, d) and y is (m,), both of ±1, with m ≤ 300 and d ≤ 20. A rule is a triple (j, s, label)
    and applies to x when x[j] == s, with j counted from 0. The first rule that applies gives its
    label, and if none does the prediction is −1. Some such list fits, and both labels occur.

    Solution: add any rule that is right about all the remaining examples to which it applies, and
    set those aside. The first rule of the true list that applies to any of them is such a rule.
    """
    rules = []
    while len(y):
        for j, s in itertools.product(range(X.shape[1]), (-1, 1)):
            applies = X[:, j] == s
            if len(set(y[applies])) == 1:
                break
        else:
            raise ValueError("y must be the labels of some decision list")
        rules.append((j, s, int(y[applies][0])))
        X, y = X[~applies], y[~applies]
    return rules


@validated(y=filled(labels("m")), k=integer())
def fit_switches(y: Array, k: int) -> Array:
    """Any ±1 labelling, of shape (m,), with at most k switches and the fewest mistakes on y.

    y holds the ±1 labels of m ≤ 300 points on a line, from left to right. A switch is a pair of
    neighbours whose labels differ, and 0 ≤ k ≤ 30.

    Solution: for each number of switches allowed and each last label, keep the best labelling of
    the points so far, with its count of mistakes.
    """
    states = list(itertools.product(range(k + 1), (-1, 1)))
    best: dict[tuple[int, int], tuple[int, tuple[int, ...]]] = dict.fromkeys(states, (0, ()))
    for label in y.tolist():
        before = best.copy()
        for j, s in states:
            mistakes, labelling = min(before[j, s], before.get((j - 1, -s), before[j, s]))
            best[j, s] = mistakes + (s != label), (*labelling, s)
    return np.array(min(best.values())[1], dtype=float)
