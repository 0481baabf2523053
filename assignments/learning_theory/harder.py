"""The harder part's questions, with wrong and right solutions (model-written) for each."""

import numpy as np

from mlgrade import question
from mlref import learning_theory as theory

import public


def listed(rng, m, d, length):
    """Labels from a list whose rules alternate, and seldom apply, so that the late ones matter."""
    columns, sides = rng.permutation(d)[:length], rng.choice([-1, 1], d)
    rules = [(j, sides[j], (-1) ** k) for k, j in enumerate(columns)]
    while True:
        X = np.where(rng.random((m, d)) < 1.5 / (length + 1), 1.0, -1.0) * sides
        y = public.follow(rules, X)
        if min(np.sum(y > 0), np.sum(y < 0)) > m / 5:
            return X, y


def short_lists(rng):
    for sizes in [(12, 3, 3), (25, 5, 4), (40, 4, 3), (60, 7, 5)]:
        yield listed(rng, *sizes)


def long_lists(rng):
    for sizes in [(300, 20, 20), (200, 16, 11)]:
        yield listed(rng, *sizes)


learner = question(
    theory.learn_decision_list,
    points=14,
    inputs=short_lists,
    judge=public.judge_list,
    expected=lambda X, y: None,
)
learner.cases("Finds a long list, among too many to try", long_lists, points=6)


def pure_rules(X, y):
    """Each rule that applies to some example and errs on none, after how many it applies to."""
    tests = [(j, s, y[X[:, j] == s]) for j in range(X.shape[1]) for s in (1, -1)]
    return [(len(seen), j, s, seen[0]) for j, s, seen in tests if len(set(seen)) == 1]


@learner.mistake(
    "Your rules are right where they apply, but some examples reach the end of the list. A later "
    "rule need be right only about the examples that the earlier ones let through."
)
def list_ends_too_soon(X, y):
    return [rule for _, *rule in pure_rules(X, y)]


@learner.mistake("Your rules are in reverse order. The first that applies is the one that decides.")
def order_reversed(X, y):
    return theory.learn_decision_list(X, y)[::-1]


@learner.variant
def widest_rule_first(X, y):
    rules = []
    while np.any(y > 0):
        _, j, s, label = max(pure_rules(X, y))
        rules.append([j, s, label])
        X, y = X[X[:, j] != s], y[X[:, j] != s]
    return np.array(rules)


def stripes(rng, m, count):
    """That many stretches of one label, with a fifth of the labels reversed."""
    cuts = np.sort(rng.choice(np.arange(1, m), count - 1, replace=False))
    y = (-1.0) ** np.searchsorted(cuts, np.arange(m), side="right")
    return y * rng.choice([1, -1], m, p=[0.8, 0.2])


def fewest(y, k):
    return int(np.sum(theory.fit_switches(y, k) != y))


def tight(rng, m, k, first):
    """Every switch is needed, and the best labelling has to start with `first`."""
    while True:
        y = stripes(rng, m, k + 2)
        y *= first * theory.fit_switches(y, k)[0]
        if fewest(y, k) < min(fewest(y, k - 1), np.sum(one_start(y * first, k) != y * first)):
            return y, k


def one_start(y, k):
    """The best labelling that starts with −1."""
    return theory.fit_switches(np.append(-np.ones(len(y)), y), k)[len(y) :] if k else -(y**2)


def short_rows(rng):
    for sizes in [(9, 1, 1), (14, 2, -1), (17, 3, 1), (20, 4, -1)]:
        yield tight(rng, *sizes)
    yield rng.permutation([1.0, 1, 1, 1, 1, -1, -1]), 0
    yield stripes(rng, 6, 3), 9


def long_rows(rng):
    yield stripes(rng, 300, 14), 30
    yield stripes(rng, 200, 12), 7


switches = question(
    theory.fit_switches, points=16, inputs=short_rows, judge=public.judge_switches, expected=fewest
)
switches.cases("Copes with 300 points and 30 switches", long_rows, points=7)


@switches.mistake("Your labelling has one switch too many. With k switches there are k + 1 runs.")
def one_switch_too_many(y, k):
    return theory.fit_switches(y, k + 1)


@switches.mistake("Your labelling always starts with −1. It may start with either label.")
def first_label_fixed(y, k):
    return one_start(y, k)


@switches.variant
def by_prefix_sums(y, k):
    def best(first):
        """scores[i] is the best agreement on y[:i], with the runs so far, which may be empty."""
        totals = np.append(0, np.cumsum(y))
        scores, starts = first * totals, []
        for run in range(1, k + 1):
            signed = first * (-1) ** run * totals
            starts.append(scores - signed)
            scores = np.maximum.accumulate(starts[-1]) + signed
        labels, end = np.full(len(y), first), len(y)
        for gains in starts[::-1]:
            end = gains[: end + 1].argmax()
            labels[end:] *= -1
        return labels

    return max(best(1), best(-1), key=lambda labels: labels @ y).tolist()
