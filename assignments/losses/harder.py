"""The harder part's questions, with wrong and right solutions (model-written) for each."""

import numpy as np

from mlgrade import question
from mlref import losses

import public


def noisy_labels(rng):
    for n, d, flip in [(7, 3, 0.1), (11, 5, 0.3), (5, 5, 0.02), (29, 3, 0.2), (9, 2, 0.0)]:
        X, y = rng.normal(0.3, 1.2, (n, d)).round(2), rng.permutation(np.arange(n) % 3 > 0)
        yield rng.normal(0, 0.8, d).round(2), X, y * 1.0, round(flip * rng.uniform(0.8, 1.2), 3)


def huge_scores(rng):
    """Four scores are far out, with each sign under each label. The rest keep the gradient up."""
    for flip in (0.05, 1e-30, 0.0):
        scores = np.append(rng.uniform(800, 990, 4) * [1, 1, -1, -1], rng.uniform(-2, 2, 3))
        X = np.column_stack([scores, rng.normal(0.3, 1.2, 7)]).round(2)
        yield np.array([1.0, 0.3]), X, np.array([0.0, 1, 0, 1, 0, 1, 1]), flip


noisy = question(
    losses.noisy_cross_entropy,
    points=16,
    inputs=noisy_labels,
    uses=["sigmoid", "cross_entropy", "cross_entropy_gradient"],
)
noisy.cases("Stays accurate at scores near ±1000", huge_scores, points=5, extreme=True)


def from_chances(w, X, y, flip, kept):
    """The loss and its gradient, if a label has the probability flip + kept·σ(margin)."""
    signs = 2 * y - 1
    p = losses.sigmoid(signs * (X @ w))
    q = flip + kept * p
    return -np.log(q).sum(), -X.T @ (signs * kept * p * (1 - p) / q)


@noisy.mistake(
    "The probabilities of your two labels add up to more than 1. A label is recorded as 1 if it "
    "was 1 and is kept, or if it was 0 and is reversed: the second case needs its own probability."
)
def chances_exceed_one(w, X, y, flip):
    return from_chances(w, X, y, flip, 1 - flip)


@noisy.mistake(
    "You average the losses of the two possible true labels. Add their probabilities first, and "
    "take the logarithm afterwards."
)
def labels_smoothed(w, X, y, flip):
    z, soft = X @ w, flip + (1 - 2 * flip) * y
    return np.sum(np.logaddexp(0, z) - soft * z), X.T @ (losses.sigmoid(z) - soft)


@noisy.mistake(
    "Your gradient is Xᵀ(q − y), with q the probability of recording a 1. That form came from a "
    "cancellation that no longer happens, so apply the chain rule afresh."
)
def cancellation_assumed(w, X, y, flip):
    q = flip + (1 - 2 * flip) * losses.sigmoid(X @ w)
    return losses.noisy_cross_entropy(w, X, y, flip)[0], X.T @ (q - y)


@noisy.variant
def two_cases(w, X, y, flip):
    if flip == 0:
        return [losses.cross_entropy(w, X, y), losses.cross_entropy_gradient(w, X, y)]
    return from_chances(w, X, y, flip, 1 - 2 * flip)


def minimisers(w, v, X, y):
    """The ends of the interval of best t, which may be infinite."""
    rates = X @ v
    kinks = (y - X @ w)[rates != 0] / rates[rates != 0]
    trials = np.concatenate([kinks, [-1e7, 1e7]])
    heights = np.array([losses.hinge_loss(w + t * v, X, y) for t in trials])
    best = trials[heights <= heights.min() + 1e-9]
    return [float(t if abs(t) < 1e7 else t * np.inf) for t in (best.min(), best.max())]


def line(rng, n, d, side, length):
    """The only minimiser lies on this side of 0, well away from it, and not at the first kink."""
    while True:
        X, y = rng.normal(0.3, 1.2, (n, d)).round(2), rng.choice([-1.0, 1.0], n)
        w, v = rng.normal(0, 1, d).round(2), rng.normal(0, length, d)
        low, high = minimisers(w, v, X, y)
        if low == high and 0.3 < side * low * length < 3 and abs(y[0] - X[0] @ (w + low * v)) > 0.1:
            return w, v, X, y


def lines(rng):
    for sizes in [(7, 3, 1, 1), (11, 5, -1, 1), (29, 3, 1, 1e-4), (100, 2, -1, 5)]:
        yield line(rng, *sizes)


def flat_lines(rng):
    """Some margins stand still; then all that move rise; then none moves."""
    X, y = rng.integers(1, 9, (9, 2)) / 4, rng.permutation(np.resize([1.0, -1.0], 9))
    X[:3, 0] = 0
    w, v = np.array([rng.integers(-9, -5), 0.5]), np.array([0.5, 0])
    yield w, v, X, y
    yield w, v, X * y[:, None], y
    yield w, 0 * v, X, y


search = question(
    losses.hinge_line_search,
    points=14,
    inputs=lines,
    judge=public.judge_step,
    expected=minimisers,
    uses=["hinge_loss", "hinge_subgradient"],
)
search.cases("Copes with margins that do not move", flat_lines, points=4)


@search.mistake("You look only at t ≥ 0, and v may point uphill.")
def forwards_only(w, v, X, y):
    return max(losses.hinge_line_search(w, v, X, y), 0)


@search.mistake("Your t is the best for w − t·v. The line here is w + t·v.")
def direction_reversed(w, v, X, y):
    return -losses.hinge_line_search(w, v, X, y)


@search.mistake("You returned the least loss. Return the t at which it is reached.")
def loss_not_step(w, v, X, y):
    return losses.hinge_loss(w + losses.hinge_line_search(w, v, X, y) * v, X, y)


@search.variant
def bisects_the_slope(w, v, X, y):
    low, high = -1e6, 1e6
    for _ in range(70):
        t = (low + high) / 2
        low, high = (t, high) if losses.hinge_subgradient(w + t * v, X, y) @ v < 0 else (low, t)
    return high


@search.variant
def weighted_median(w, v, X, y):
    rates = y * (X @ v)
    slope = -rates[rates > 0].sum()
    for t, rate in sorted(((1 - m) / r, r) for m, r in zip(y * (X @ w), rates, strict=True) if r):
        if (slope := slope + abs(rate)) >= -1e-12:
            return t
    return 0
