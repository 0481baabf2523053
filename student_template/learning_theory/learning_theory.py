"""Sample sizes, VC dimension and Rademacher complexity.

P is a (hypotheses, points) array of ±1 predictions: row h holds what hypothesis h says about
each point, and rows may repeat. Wherever subsets of the points are searched, there are at most
10 points. A is a (vectors, m) array with one real vector a row. Always 0 < δ < 1, and logarithms
are natural. Take all randomness from `rng`, a numpy Generator. Do not modify an argument.
"""

# mlgrade kit: edefd61b

import numpy as np


def hoeffding_bound(n, t, a, b):
    """The number 2·exp(−2nt² / (b − a)²). You may cap it at 1 or leave it as it is.

    It bounds the probability that the mean of n independent values in [a, b] is t or further
    from its expectation, in either direction.
    """
    raise NotImplementedError("hoeffding_bound")


def hoeffding_sample_size(t, delta, a, b):
    """The least whole n at which 2·exp(−2nt² / (b − a)²) is at most δ."""
    raise NotImplementedError("hoeffding_sample_size")


def empirical_risks(P, y):
    """Each hypothesis's share of wrong predictions, of shape (hypotheses,).

    y is (points,), with labels in {−1, +1}.
    """
    raise NotImplementedError("empirical_risks")


def is_representative(sample_risks, true_risks, eps):
    """Whether every hypothesis's sample risk and true risk differ by at most ε.

    Both arrays are (hypotheses,).
    """
    raise NotImplementedError("is_representative")


def finite_class_radius(size, m, delta):
    """The number √((log size + log(2/δ)) / (2m)).

    With probability at least 1 − δ over m examples, each of `size` hypotheses has a sample risk
    this close to its true risk.
    """
    raise NotImplementedError("finite_class_radius")


def uniform_convergence_sample_size(size, eps, delta):
    """The least whole m at which √((log size + log(2/δ)) / (2m)) is at most ε."""
    raise NotImplementedError("uniform_convergence_sample_size")


def pac_sample_size(size, eps, delta):
    """The whole number ⌈log(size/δ) / ε⌉: enough examples in the realizable case."""
    raise NotImplementedError("pac_sample_size")


def error_decomposition(sample_risks, true_risks):
    """The pair (approximation error, estimation error). Both arrays are (hypotheses,).

    The approximation error is the smallest true risk. The estimation error is the amount by
    which the true risk of the empirical minimiser exceeds that. The empirical minimiser is the
    hypothesis with the smallest sample risk: the first of them, if several tie.
    """
    raise NotImplementedError("error_decomposition")


def shatters(P, columns):
    """Whether the class gives those points every possible ±1 labelling.

    `columns` is a non-empty list of distinct column indices of P.
    """
    raise NotImplementedError("shatters")


def vc_dimension(P):
    """The size of the largest set of points that the class shatters; 0 if it shatters none."""
    raise NotImplementedError("vc_dimension")


def growth_function(P, m):
    """The most distinct labellings that the class gives to any m of the points.

    Here 1 ≤ m ≤ points.
    """
    raise NotImplementedError("growth_function")


def sauer_bound(m, d):
    """The sum of the binomial coefficients C(m, i) over i = 0, …, d, as an exact integer."""
    raise NotImplementedError("sauer_bound")


def sauer_polynomial_bound(m, d):
    """The number (e·m / d)^d, for m ≥ d ≥ 1."""
    raise NotImplementedError("sauer_polynomial_bound")


def sine_parameter(y):
    """Any number θ with sign(sin(θ·2^(−i))) = yᵢ in float64, for i = 1, …, len(y).

    y holds at most 20 labels in {−1, +1}, and y₁ is `y[0]`.
    """
    raise NotImplementedError("sine_parameter")


def vc_radius(d, m, delta):
    """The number √(2d·log(e·m/d) / m) + √(log(1/δ) / (2m)), for m ≥ d ≥ 1.

    The bound is one-sided: with probability at least 1 − δ over m examples, no hypothesis in a
    class of VC dimension d has a true risk further than this above its sample risk.
    """
    raise NotImplementedError("vc_radius")


def rademacher_complexity(A):
    """The number R(A) = (1/m)·E[max over the rows a of σ·a], computed exactly.

    The expectation is over all σ in {−1, +1}^m, each equally likely, and m ≤ 10.
    """
    raise NotImplementedError("rademacher_complexity")


def empirical_rademacher(functions, sample):
    """The exact Rademacher complexity of F∘S = {(f(z₁), …, f(zₘ)) for f in F}.

    `functions` is the list F. Each of them maps one point to a number. `sample` holds the
    points z₁, …, zₘ, with m ≤ 10.
    """
    raise NotImplementedError("empirical_rademacher")


def rademacher_estimate(A, draws, rng):
    """A Monte Carlo estimate of R(A) = (1/m)·E[max over the rows a of σ·a].

    Use `draws` sign vectors σ, drawn uniformly from {−1, +1}^m with `rng`. The estimate is
    judged by its standard error, so your draws need match nobody else's. m may be in the hundreds.
    """
    raise NotImplementedError("rademacher_estimate")


def massart_bound(A):
    """The number max ‖a − ā‖₂ · √(2·log(rows)) / m, an upper bound on R(A).

    The maximum is over the rows a of A, ā is the mean row, and `rows` is the number of rows.
    Repeated rows count, in both ā and `rows`.
    """
    raise NotImplementedError("massart_bound")
