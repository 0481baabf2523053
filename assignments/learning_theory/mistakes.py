"""Wrong solutions (model-written), each with what to tell a student who behaves like it."""

import math
from itertools import combinations, product
from math import ceil, comb, e, exp, log, pi, sqrt

import numpy as np

from mlref import learning_theory as theory

import checks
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

ONE_SIDED = "You used log(1/δ), which covers one direction only. This bound is two-sided."
NO_RANGE = "Your answer ignores the range [a, b], as if its width were always 1."
RANGE_NOT_SQUARED = "The width b − a is not squared."
NO_SIZE = "Your answer ignores the size of the class."
BASE_2 = "You took logarithms to base 2. They are natural logarithms here."
BASE_10 = "You took logarithms to base 10. They are natural logarithms here."
ABSOLUTE = "You took the absolute value of σ·a. The definition has none."
NO_M = "The factor 1/m is missing."
SWAPPED = (
    "You get about 0 for every set, as happens when the average comes before the maximum. "
    "The best row is chosen anew for each σ."
)
ZERO_ONE = "Your signs are 0 and 1. They must be −1 and +1."


@hoeffding_bound.mistake("The leading 2 is missing. A deviation counts in either direction.")
def one_sided(n, t, a, b):
    return theory.hoeffding_bound(n, t, a, b) / 2


@hoeffding_bound.mistake(NO_RANGE)
def range_ignored(n, t, a, b):
    return 2 * exp(-2 * n * t**2)


@hoeffding_bound.mistake(RANGE_NOT_SQUARED)
def range_not_squared(n, t, a, b):
    return 2 * exp(-2 * n * t**2 / (b - a))


@hoeffding_bound.mistake("You multiplied by (b − a)². A wider range must give a weaker bound.")
def times_the_range(n, t, a, b):
    return 2 * exp(-2 * n * t**2 * (b - a) ** 2)


@hoeffding_bound.mistake("The deviation t is not squared.")
def t_not_squared(n, t, a, b):
    return 2 * exp(-2 * n * t / (b - a) ** 2)


@hoeffding_bound.mistake("The 2 inside the exponent is missing.")
def exponent_halved(n, t, a, b):
    return 2 * exp(-n * t**2 / (b - a) ** 2)


@hoeffding_bound.mistake("The exponent's minus sign is missing, so your bound grows with n.")
def minus_missing(n, t, a, b):
    return 2 * exp(2 * n * t**2 / (b - a) ** 2)


@hoeffding_bound.mistake("You divided by (b − a)² outside the exponential. Check your brackets.")
def range_outside(n, t, a, b):
    return 2 * exp(-2 * n * t**2) / (b - a) ** 2


def add_rounding_slips(asked, unrounded):
    @asked.mistake("You rounded down, so your sample is one too small for the guarantee.")
    def rounded_down(*args):
        return math.floor(unrounded(*args))

    @asked.mistake("You rounded to the nearest whole number, which is sometimes one too small.")
    def rounded_to_nearest(*args):
        return round(unrounded(*args))

    @asked.mistake("You did not round. A sample size is a whole number.")
    def not_rounded(*args):
        return unrounded(*args)

    @asked.mistake("Your sample size is one more than the least that is enough.")
    def one_too_many(*args):
        return ceil(unrounded(*args)) + 1


add_rounding_slips(hoeffding_sample_size, checks.hoeffding_count)
add_rounding_slips(uniform_convergence_sample_size, checks.uniform_count)
add_rounding_slips(pac_sample_size, checks.pac_count)


@hoeffding_sample_size.mistake(ONE_SIDED)
def one_sided(t, delta, a, b):
    return ceil(checks.hoeffding_count(t, 2 * delta, a, b))


@hoeffding_sample_size.mistake(NO_RANGE)
def range_ignored(t, delta, a, b):
    return theory.hoeffding_sample_size(t, delta, 0, 1)


@hoeffding_sample_size.mistake(RANGE_NOT_SQUARED)
def range_not_squared(t, delta, a, b):
    return theory.hoeffding_sample_size(t, delta, 0, sqrt(b - a))


@hoeffding_sample_size.mistake("The deviation t is not squared.")
def t_not_squared(t, delta, a, b):
    return theory.hoeffding_sample_size(sqrt(t), delta, a, b)


@hoeffding_sample_size.mistake("You lost the 2 in the exponent, so you ask for twice too much.")
def exponent_halved(t, delta, a, b):
    return ceil(2 * checks.hoeffding_count(t, delta, a, b))


@finite_class_radius.mistake(ONE_SIDED)
def one_sided(size, m, delta):
    return sqrt(log(size / delta) / (2 * m))


@finite_class_radius.mistake("The square root is missing.")
def no_root(size, m, delta):
    return theory.finite_class_radius(size, m, delta) ** 2


@finite_class_radius.mistake("You divided by m, and not by 2m.")
def over_m(size, m, delta):
    return sqrt(log(2 * size / delta) / m)


@finite_class_radius.mistake("You multiplied by m. In Python, x / 2 * m is (x / 2) * m.")
def times_m(size, m, delta):
    return sqrt(log(2 * size / delta) / 2 * m)


@finite_class_radius.mistake("You divided only log(2/δ) by 2m. Check your brackets.")
def one_term_divided(size, m, delta):
    return sqrt(log(size) + log(2 / delta) / (2 * m))


@finite_class_radius.mistake("You used the size of the class, and not its logarithm.")
def size_not_logged(size, m, delta):
    return sqrt((size + log(2 / delta)) / (2 * m))


@finite_class_radius.mistake(BASE_2)
def base_two(size, m, delta):
    return sqrt(math.log2(2 * size / delta) / (2 * m))


@finite_class_radius.mistake(BASE_10)
def base_ten(size, m, delta):
    return sqrt(math.log10(2 * size / delta) / (2 * m))


@uniform_convergence_sample_size.mistake(ONE_SIDED)
def one_sided(size, eps, delta):
    return ceil(checks.uniform_count(size, eps, 2 * delta))


@uniform_convergence_sample_size.mistake("ε is not squared. The radius has a root to undo.")
def eps_not_squared(size, eps, delta):
    return ceil(checks.uniform_count(size, sqrt(eps), delta))


@uniform_convergence_sample_size.mistake("You lost the 2 of 2m, so you ask for twice too much.")
def two_missing(size, eps, delta):
    return ceil(2 * checks.uniform_count(size, eps, delta))


@uniform_convergence_sample_size.mistake(
    "Your sample is large enough for a radius of ε/2. The question asks for a radius of ε."
)
def half_eps(size, eps, delta):
    return ceil(checks.uniform_count(size, eps / 2, delta))


@uniform_convergence_sample_size.mistake(NO_SIZE)
def size_ignored(size, eps, delta):
    return ceil(checks.uniform_count(1, eps, delta))


@pac_sample_size.mistake("You squared ε. In the realizable case the price is only 1/ε.")
def eps_squared(size, eps, delta):
    return ceil(checks.pac_count(size, eps**2, delta))


@pac_sample_size.mistake("You used log(2·size/δ). The realizable bound has no factor of 2.")
def two_sided(size, eps, delta):
    return ceil(checks.pac_count(2 * size, eps, delta))


@pac_sample_size.mistake("This is the sample size for uniform convergence, not the realizable one.")
def agnostic(size, eps, delta):
    return theory.uniform_convergence_sample_size(size, eps, delta)


@pac_sample_size.mistake("You divided by δ outside the logarithm. Check your brackets.")
def delta_outside(size, eps, delta):
    return ceil(log(size) / delta / eps)


@pac_sample_size.mistake(BASE_2)
def base_two(size, eps, delta):
    return ceil(math.log2(size / delta) / eps)


@pac_sample_size.mistake("You used base-10 logarithms. Here they are natural.")
def base_ten(size, eps, delta):
    return ceil(math.log10(size / delta) / eps)


@empirical_risks.mistake("You gave the share of right predictions. A risk counts the wrong ones.")
def accuracy(P, y):
    return np.mean(np.equal(P, y), axis=1)


@empirical_risks.mistake("You counted the wrong predictions. A risk is their share of the points.")
def count_not_share(P, y):
    return np.sum(np.not_equal(P, y), axis=1)


@empirical_risks.mistake("You averaged over the hypotheses, which gives one number for each point.")
def wrong_axis(P, y):
    return np.mean(np.not_equal(P, y), axis=0)


@empirical_risks.mistake("You averaged the whole table. Each hypothesis has a risk of its own.")
def one_average(P, y):
    return np.mean(np.not_equal(P, y))


@empirical_risks.mistake("You divided by the number of hypotheses, and not of points.")
def over_hypotheses(P, y):
    return np.sum(np.not_equal(P, y), axis=1) / len(P)


@empirical_risks.mistake("Each wrong prediction counts twice: −1 and +1 are 2 apart.")
def distance_of_labels(P, y):
    return np.mean(np.abs(P - y), axis=1)


@is_representative.mistake(
    "You notice only a sample risk that is too high. A gap counts in either direction."
)
def only_above(sample_risks, true_risks, eps):
    return np.all(sample_risks - true_risks <= eps)


@is_representative.mistake(
    "You notice only a sample risk that is too low. A gap counts in either direction."
)
def only_below(sample_risks, true_risks, eps):
    return np.all(true_risks - sample_risks <= eps)


@is_representative.mistake("You gave a verdict for each hypothesis. The sample gets just one.")
def one_for_each(sample_risks, true_risks, eps):
    return np.abs(sample_risks - true_risks) <= eps


@is_representative.mistake("One close hypothesis satisfies you. Every one must be within ε.")
def any_not_all(sample_risks, true_risks, eps):
    return np.any(np.abs(sample_risks - true_risks) <= eps)


@is_representative.mistake("You compared the average gap with ε. Every gap must be within it.")
def mean_gap(sample_risks, true_risks, eps):
    return np.mean(np.abs(sample_risks - true_risks)) <= eps


@is_representative.mistake("You compared the length of the vector of gaps with ε, not each gap.")
def norm_of_gaps(sample_risks, true_risks, eps):
    return np.linalg.norm(sample_risks - true_risks) <= eps


@is_representative.mistake("You allow gaps of only ε/2. Here they may be as large as ε.")
def half_eps(sample_risks, true_risks, eps):
    return theory.is_representative(sample_risks, true_risks, eps / 2)


@is_representative.mistake("You reject a gap of exactly ε, which “at most ε” allows.")
def strict(sample_risks, true_risks, eps):
    return np.all(np.abs(sample_risks - true_risks) < eps)


@is_representative.mistake("Only the first hypothesis counts. Does your loop return too early?")
def first_only(sample_risks, true_risks, eps):
    return abs(sample_risks[0] - true_risks[0]) <= eps


@error_decomposition.mistake("Your pair is in the wrong order. Approximation error comes first.")
def swapped(sample_risks, true_risks):
    return theory.error_decomposition(sample_risks, true_risks)[::-1]


@error_decomposition.mistake(
    "Your second number is the whole true risk of the empirical minimiser, and not its excess."
)
def not_the_excess(sample_risks, true_risks):
    return true_risks.min(), true_risks[sample_risks.argmin()]


@error_decomposition.mistake(
    "Your estimation error uses the minimiser's sample risk. Both errors are made of true risks."
)
def sample_risk_used(sample_risks, true_risks):
    return true_risks.min(), sample_risks.min() - true_risks.min()


@error_decomposition.mistake(
    "Your second number is the gap between the minimiser's own two risks. Estimation error "
    "compares it with the best hypothesis."
)
def generalisation_gap(sample_risks, true_risks):
    return true_risks.min(), true_risks[sample_risks.argmin()] - sample_risks.min()


@error_decomposition.mistake("Your estimation error has the wrong sign. It is never negative.")
def negated(sample_risks, true_risks):
    return true_risks.min(), true_risks.min() - true_risks[sample_risks.argmin()]


@error_decomposition.mistake("You take the last of the tied minimisers, and not the first.")
def last_on_ties(sample_risks, true_risks):
    return theory.error_decomposition(sample_risks[::-1], true_risks[::-1])


@error_decomposition.mistake(
    "You break a tie by the true risks, which a learner cannot see. The first minimiser wins."
)
def best_on_ties(sample_risks, true_risks):
    return true_risks.min(), min(zip(sample_risks, true_risks, strict=True))[1] - true_risks.min()


def labellings(P, columns=None):
    return len(set(map(tuple, (P if columns is None else P[:, list(columns)]).tolist())))


def subsets(P, size):
    return combinations(range(P.shape[1]), size)


def windows(P, size):
    return (range(start, start + size) for start in range(P.shape[1] - size + 1))


@shatters.mistake("You counted hypotheses. Those that agree on the columns give one labelling.")
def counts_hypotheses(P, columns):
    return len(P) >= 2 ** len(columns)


@shatters.mistake("You counted the distinct rows of all of P. Only the given columns matter.")
def whole_rows(P, columns):
    return labellings(P) >= 2 ** len(columns)


@shatters.mistake("You looked at the first few columns of P, and not at those in `columns`.")
def leading_columns(P, columns):
    return theory.shatters(P, range(len(columns)))


@shatters.mistake("You check that each point gets both labels. Every combination must occur.")
def each_point_alone(P, columns):
    return all(labellings(P, [column]) == 2 for column in columns)


@shatters.mistake("You look for 2k labellings of k points. There are 2^k.")
def twice_k(P, columns):
    return labellings(P, columns) == 2 * len(columns)


@shatters.mistake("You look for k² labellings of k points. There are 2^k.")
def k_squared(P, columns):
    return labellings(P, columns) == len(columns) ** 2


@shatters.mistake("You demand that no labelling occurs twice. Repeats do no harm; gaps do.")
def no_repeats(P, columns):
    return labellings(P, columns) == len(P)


@shatters.mistake("You counted distinct entries and not distinct rows, as np.unique(P) does.")
def distinct_entries(P, columns):
    return len(np.unique(P[:, columns])) == 2 ** len(columns)


def largest_shattered(P, candidates=subsets, quantifier=any):
    d = 0
    while d < P.shape[1] and quantifier(
        labellings(P, columns) == 2 ** (d + 1) for columns in candidates(P, d + 1)
    ):
        d += 1
    return d


@vc_dimension.mistake("You demand that every set of a size be shattered. One such set is enough.")
def every_set(P):
    return largest_shattered(P, quantifier=all)


@vc_dimension.mistake("You try only the first few columns. Any set of columns may be the one.")
def leading_columns(P):
    return largest_shattered(P, lambda P, size: [range(size)])


@vc_dimension.mistake("You try only neighbouring columns. Any set of columns may be the one.")
def neighbours_only(P):
    return largest_shattered(P, windows)


@vc_dimension.mistake("You never try the set of all the points. Check where your sizes end.")
def full_set_skipped(P):
    return min(largest_shattered(P), P.shape[1] - 1)


@vc_dimension.mistake("You gave one more than the size of the largest shattered set.")
def one_too_many(P):
    return largest_shattered(P) + 1


@vc_dimension.mistake("You never answer 0, although a class may shatter no point at all.")
def never_zero(P):
    return max(largest_shattered(P), 1)


@vc_dimension.mistake("log₂ of the number of distinct rows is only an upper bound.")
def log_of_rows(P):
    return labellings(P).bit_length() - 1


@vc_dimension.mistake("You count a set as shattered if it gets any labelling. It needs them all.")
def one_labelling(P):
    return P.shape[1]


@vc_dimension.mistake("You grow one set column by column, and so can miss a larger one elsewhere.")
def greedy(P):
    chosen = []
    for column in range(P.shape[1]):
        if theory.shatters(P, [*chosen, column]):
            chosen.append(column)
    return len(chosen)


@growth_function.mistake("You counted hypotheses, and not their distinct labellings.")
def counts_hypotheses(P, m):
    return len(P)


@growth_function.mistake("You counted the labellings of all the points, and not of m of them.")
def whole_rows(P, m):
    return labellings(P)


@growth_function.mistake("You looked only at the first m columns. Any m of them may be the best.")
def leading_columns(P, m):
    return labellings(P, range(m))


@growth_function.mistake("Only the last m columns count. Do you keep the best count so far?")
def last_subset(P, m):
    return labellings(P[:, -m:])


@growth_function.mistake("You try only neighbouring columns. Any m of them may be the best.")
def neighbours_only(P, m):
    return max(labellings(P, columns) for columns in windows(P, m))


@growth_function.mistake("You gave the fewest labellings of any m points, and not the most.")
def fewest(P, m):
    return min(labellings(P, columns) for columns in subsets(P, m))


@growth_function.mistake("You pooled the labellings of different sets. Count each set afresh.")
def pooled(P, m):
    return labellings(np.vstack([P[:, list(columns)] for columns in subsets(P, m)]))


@growth_function.mistake("You gave 2^m, the number of all labellings. The class may miss some.")
def all_labellings(P, m):
    return 2**m


@sauer_bound.mistake("Your sum leaves out the term i = 0.")
def first_term_missing(m, d):
    return theory.sauer_bound(m, d) - 1


@sauer_bound.mistake("Your sum leaves out the term i = d. A Python range stops before its end.")
def last_term_missing(m, d):
    return sum(comb(m, i) for i in range(d))


@sauer_bound.mistake("You gave the last term C(m, d) alone, and not the sum.")
def last_term_only(m, d):
    return comb(m, d)


@sauer_bound.mistake("Every one of your terms is C(m, d). The running index i belongs below.")
def index_unused(m, d):
    return (d + 1) * comb(m, d)


@sauer_bound.mistake("You summed C(d, i), which gives 2^d. The terms are C(m, i).")
def d_above(m, d):
    return 2**d


@sauer_bound.mistake(
    "Your large sums are close but not exact. Floats lose digits, and / gives one."
)
def through_floats(m, d):
    return int(sum(float(comb(m, i)) for i in range(d + 1)))


@sauer_bound.mistake("Your sum wraps round at 2^63, as numpy's integers do. Python's do not.")
def through_int64(m, d):
    return np.sum([comb(m, i) for i in range(d + 1)])


@sauer_bound.mistake("You take the factorial of a negative number when d > m. Such terms are 0.")
def negative_factorial(m, d):
    factorial = math.factorial
    return sum(factorial(m) // (factorial(i) * factorial(m - i)) for i in range(d + 1))


@sauer_polynomial_bound.mistake("The factor e is missing.")
def e_missing(m, d):
    return (m / d) ** d


@sauer_polynomial_bound.mistake("Your e is outside the power. It is raised to the d as well.")
def e_outside(m, d):
    return e * (m / d) ** d


@sauer_polynomial_bound.mistake("You raised only the denominator to the d. Check your brackets.")
def denominator_only(m, d):
    return e * m / d**d


@sauer_polynomial_bound.mistake("You took an exponential. Here em means the number e times m.")
def exponential(m, d):
    return exp(m / d) ** d


@sauer_polynomial_bound.mistake("You rounded m/d down, as // does.")
def floor_division(m, d):
    return (e * (m // d)) ** d


@sauer_polynomial_bound.mistake("You rounded the bound down. It need not be a whole number.")
def rounded_down(m, d):
    return int(theory.sauer_polynomial_bound(m, d))


# Many θ are right, so public.judge_sine names these by how the labels would have to be read.
@sine_parameter.mistake("Your θ gives every point the opposite label.")
def labels_negated(y):
    return theory.sine_parameter(-y)


@sine_parameter.mistake("Your θ gives the labels in reverse order. y[0] belongs to the point ½.")
def labels_reversed(y):
    return theory.sine_parameter(y[::-1])


@sine_parameter.mistake("Your θ fits the points 1, ½, ¼, … But i starts at 1, so the first is ½.")
def counted_from_zero(y):
    return theory.sine_parameter(y) / 2


@sine_parameter.mistake("Your θ fits the points ¼, ⅛, … But i starts at 1, so the first is ½.")
def counted_from_two(y):
    return theory.sine_parameter(y) * 2


@sine_parameter.mistake("Your θ would fit sin(πθx). The class is sin(θx), in radians.")
def pi_missing(y):
    return theory.sine_parameter(y) / pi


@sine_parameter.mistake(
    "One of your angles is a multiple of π, where the sine is 0 or rounding decides its sign."
)
def on_a_zero_of_the_sine(y):
    return pi * sum(2**i for i, label in enumerate(y, start=1) if label < 0)


def under_the_roots(d, m, delta):
    return 2 * d * log(e * m / d) / m, log(1 / delta) / (2 * m)


@vc_radius.mistake("You used log(2/δ). This bound is one-sided, so it has no such 2.")
def two_sided(d, m, delta):
    return theory.vc_radius(d, m, delta / 2)


@vc_radius.mistake("You put both terms under one root. Each has its own.")
def one_root(d, m, delta):
    return sqrt(sum(under_the_roots(d, m, delta)))


@vc_radius.mistake("The second root, which depends on δ, is missing.")
def confidence_missing(d, m, delta):
    return sqrt(under_the_roots(d, m, delta)[0])


@vc_radius.mistake("The e inside the first logarithm is missing.")
def e_missing(d, m, delta):
    return sqrt(2 * d * log(m / d) / m) + sqrt(log(1 / delta) / (2 * m))


@vc_radius.mistake("The 2 under the first root is missing.")
def first_two_missing(d, m, delta):
    capacity, confidence = under_the_roots(d, m, delta)
    return sqrt(capacity / 2) + sqrt(confidence)


@vc_radius.mistake("Under the second root you divided by m, and not by 2m.")
def second_two_missing(d, m, delta):
    return theory.vc_radius(d, m, delta**2)


@vc_radius.mistake("Under the second root you multiplied by m: x / 2 * m is (x / 2) * m.")
def times_m(d, m, delta):
    capacity, confidence = under_the_roots(d, m, delta)
    return sqrt(capacity) + sqrt(confidence) * m


def agreements(A, signs=(-1, 1)):
    """σ·a / m, with one σ a row."""
    return np.array(list(product(signs, repeat=A.shape[1]))) @ A.T / A.shape[1]


def add_rademacher_slips(asked, table):
    """`table` turns the question's arguments into the array A."""

    def slip(message):
        def add(wrong):
            def from_arguments(*args):
                return wrong(table(*args))

            from_arguments.__name__ = wrong.__name__
            return asked.mistake(message)(from_arguments)

        return add

    @slip(ABSOLUTE)
    def absolute_value(A):
        return np.abs(agreements(A)).max(axis=1).mean()

    @slip(SWAPPED)
    def maximum_of_means(A):
        return agreements(A).mean(axis=0).max()

    @slip(NO_M)
    def not_divided_by_m(A):
        return theory.rademacher_complexity(A) * A.shape[1]

    @slip("You divided by the number of vectors in the set, and not by their length m.")
    def over_rows(A):
        return theory.rademacher_complexity(A) * A.shape[1] / len(A)

    @slip("You summed over the 2^m sign vectors. An expectation is their average.")
    def summed_over_signs(A):
        return agreements(A).max(axis=1).sum()

    @slip(ZERO_ONE)
    def zero_one_signs(A):
        return agreements(A, (0, 1)).max(axis=1).mean()

    @slip("Your maximum never falls below 0, although every σ·a may. Does it start from 0?")
    def maximum_from_zero(A):
        return agreements(A).max(axis=1, initial=0).mean()

    @slip("You maximised over σ and averaged over the set. It is the other way round.")
    def wrong_axis(A):
        return agreements(A).max(axis=0).mean()

    @slip("Your table is transposed: each vector of the set is a row, and each point a column.")
    def transposed(A):
        return theory.rademacher_complexity(A.T)


def values_on_sample(functions, sample):
    return np.array([[f(z) for z in sample] for f in functions])


add_rademacher_slips(rademacher_complexity, np.asarray)
add_rademacher_slips(empirical_rademacher, values_on_sample)


@empirical_rademacher.mistake("You cut the values to whole numbers, as an integer array does.")
def integer_table(functions, sample):
    return theory.rademacher_complexity(values_on_sample(functions, sample).astype(int))


@empirical_rademacher.mistake("You passed the whole sample to a function. Each takes one point.")
def whole_sample(functions, sample):
    return theory.rademacher_complexity([f(sample) for f in functions])


def drawn_agreements(A, draws, rng, signs=(-1, 1)):
    return rng.choice(signs, (draws, A.shape[1])) @ A.T / A.shape[1]


@rademacher_estimate.mistake(NO_M)
def not_divided_by_m(A, draws, rng):
    return theory.rademacher_estimate(A, draws, rng) * A.shape[1]


@rademacher_estimate.mistake("You summed over the draws. The estimate is their average.")
def summed_over_draws(A, draws, rng):
    return theory.rademacher_estimate(A, draws, rng) * draws


# Noise hides what caused a wrong estimate. So the next six are recognised only in work that draws
# the same signs as they do, which rng.choice and rng.integers both give.
@rademacher_estimate.mistake(ABSOLUTE)
def absolute_value(A, draws, rng):
    return np.abs(drawn_agreements(A, draws, rng)).max(axis=1).mean()


@rademacher_estimate.mistake(
    "You averaged over the draws before taking the maximum. The best row is chosen anew for each σ."
)
def maximum_of_means(A, draws, rng):
    return drawn_agreements(A, draws, rng).mean(axis=0).max()


@rademacher_estimate.mistake(ZERO_ONE)
def zero_one_signs(A, draws, rng):
    return drawn_agreements(A, draws, rng, (0, 1)).max(axis=1).mean()


@rademacher_estimate.mistake(
    "Your signs include 0, as rng.integers(-1, 2) gives. Each is −1 or +1."
)
def signs_include_zero(A, draws, rng):
    return drawn_agreements(A, draws, rng, (-1, 0, 1)).max(axis=1).mean()


@rademacher_estimate.mistake("Only one sign vector counts. Each draw needs a new σ.")
def one_draw(A, draws, rng):
    return theory.rademacher_estimate(A, 1, rng)


@rademacher_estimate.mistake("You maximised over the draws and averaged over the rows.")
def wrong_axis(A, draws, rng):
    return drawn_agreements(A, draws, rng).max(axis=0).mean()


@rademacher_estimate.mistake("Your result does not change with rng. Draw the signs from it.")
def own_seed(A, draws, rng):
    return theory.rademacher_estimate(A, draws, np.random.default_rng(0))


@rademacher_estimate.mistake("You use randomness from outside rng, such as np.random's own.")
def other_randomness(A, draws, rng):
    return theory.rademacher_estimate(A, draws, np.random.default_rng())


@rademacher_estimate.mistake("Your estimate is too steady to come from just `draws` sign vectors.")
def draws_ignored(A, draws, rng):
    return theory.rademacher_estimate(A, 2000, rng)


def lengths(A, centre=None):
    return np.linalg.norm(A - (A.mean(axis=0) if centre is None else centre), axis=1)


def massart_factor(A):
    return sqrt(2 * log(len(A))) / A.shape[1]


@massart_bound.mistake("You did not subtract the mean row.")
def not_centred(A):
    return lengths(A, 0).max() * massart_factor(A)


@massart_bound.mistake("You subtracted one number, the mean of all entries. ā is a row.")
def overall_mean(A):
    return lengths(A, A.mean()).max() * massart_factor(A)


@massart_bound.mistake("You centred each row on its own mean. ā is the average of the rows.")
def own_mean(A):
    return lengths(A, A.mean(axis=1, keepdims=True)).max() * massart_factor(A)


@massart_bound.mistake("You took one norm of the whole matrix, and not that of its longest row.")
def whole_matrix(A):
    return np.linalg.norm(lengths(A)) * massart_factor(A)


@massart_bound.mistake("You took the lengths of the columns, and not of the rows.")
def column_lengths(A):
    return np.linalg.norm(A - A.mean(axis=0), axis=0).max() * massart_factor(A)


@massart_bound.mistake("You used the squared length of the longest row.")
def squared_length(A):
    return lengths(A).max() ** 2 * massart_factor(A)


@massart_bound.mistake("You took the logarithm of m, and not of the number of rows.")
def log_of_m(A):
    return lengths(A).max() * sqrt(2 * log(A.shape[1])) / A.shape[1]


@massart_bound.mistake("Your m is under the root. It divides the whole bound.")
def m_under_the_root(A):
    return theory.massart_bound(A) * sqrt(A.shape[1])


@massart_bound.mistake(NO_M)
def not_divided_by_m(A):
    return theory.massart_bound(A) * A.shape[1]


@massart_bound.mistake("You removed repeated rows. Here they count each time.")
def repeats_removed(A):
    return theory.massart_bound(np.unique(A, axis=0))
