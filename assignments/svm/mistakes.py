"""Wrong solutions (model-written), each with what to tell a student who behaves like it."""

import numpy as np

from mlref import svm

from checks import (
    decision_function,
    dual_objective,
    functional_margin,
    geometric_margin,
    intercept,
    kkt_violation,
    lagrangian,
    perceptron,
    predict,
    primal_objective,
    primal_weights,
    solve_dual,
)

MINUS_B = "You subtracted b. Some books write w·x − b; here the intercept is added."
NO_B = "Your scores leave out the intercept b."
BRACKETS = "The label multiplies only w·x in your margin. It must multiply the whole score, b too."
NO_HALF = "The ½ in front of ‖w‖² is missing."
NOT_SQUARED = "You used the length of w, where its square is needed."
NO_LABELS = "You weighed the examples by αⱼ alone. Each weight carries its example's label too."


def misreads_b(asked):
    """Add the two slips with the intercept, to a question that has b as its second argument."""
    right = getattr(svm, asked.name)

    @asked.mistake(MINUS_B)
    def intercept_subtracted(first, b, *rest):
        return right(first, -b, *rest)

    @asked.mistake(NO_B)
    def intercept_missing(first, b, *rest):
        return right(first, 0.0, *rest)


for asked in (
    predict,
    functional_margin,
    geometric_margin,
    primal_objective,
    lagrangian,
    kkt_violation,
    decision_function,
):
    misreads_b(asked)


@predict.mistake("A score of exactly 0 gives you 0, as np.sign does. That is not a label.")
def sign_of_zero(w, b, X):
    return np.sign(X @ w + b)


@predict.mistake("A score of exactly 0 gives you −1. Here the boundary belongs to the +1 side.")
def tie_is_negative(w, b, X):
    return np.where(X @ w + b > 0, 1, -1)


@predict.mistake("Your labels are 0 and 1, or False and True. They should be −1 and +1.")
def zero_one_labels(w, b, X):
    return X @ w + b >= 0


@predict.mistake("You returned the scores themselves. Turn each one into a label.")
def scores_not_labels(w, b, X):
    return X @ w + b


@predict.mistake("Your labels are the wrong way round: a positive score means +1.")
def labels_swapped(w, b, X):
    return -svm.predict(w, b, X)


def train(X, y, epochs, wrong=lambda score, label: label * score <= 0, step=lambda label: label):
    """The perceptron, with its test for an update and its change to b left open."""
    w, b = np.zeros(X.shape[1]), 0.0
    for _ in range(epochs):
        for x, label in zip(X, y, strict=True):
            if wrong(w @ x + b, label):
                w, b = w + label * x, b + step(label)
    return w, b


@perceptron.mistake("Your b never changes. An update moves the intercept as well as w.")
def intercept_not_updated(X, y, epochs):
    return train(X, y, epochs, step=lambda label: 0)


@perceptron.mistake("Your update moves b the wrong way: against the example's label.")
def intercept_update_reversed(X, y, epochs):
    return train(X, y, epochs, step=lambda label: -label)


@perceptron.mistake(
    "You update only when the predicted label is wrong, so a positive example with a score of "
    "exactly 0 is let off. Test the margin: 0 calls for an update under either label."
)
def compares_predictions(X, y, epochs):
    return train(X, y, epochs, lambda score, label: (1 if score >= 0 else -1) != label)


@perceptron.mistake("You make a single pass over the rows, whatever `epochs` is.")
def one_pass(X, y, epochs):
    return svm.perceptron(X, y, 1)


@perceptron.mistake("You make one pass too few.")
def one_pass_short(X, y, epochs):
    return svm.perceptron(X, y, epochs - 1)


@perceptron.mistake(
    "You score every row before you update. Each update must take effect before the next row."
)
def batch_updates(X, y, epochs):
    w, b = np.zeros(X.shape[1]), 0.0
    for _ in range(epochs):
        steps = y * (y * (X @ w + b) <= 0)
        w, b = w + steps @ X, b + steps.sum()
    return w, b


@perceptron.mistake("Your test for an update leaves b out of the score.")
def intercept_not_scored(X, y, epochs):
    w, b = np.zeros(X.shape[1]), 0.0
    for x, label in list(zip(X, y, strict=True)) * epochs:
        if label * (w @ x) <= 0:
            w, b = w + label * x, b + label
    return w, b


@perceptron.mistake("You returned (b, w). The weights come first.")
def pair_swapped(X, y, epochs):
    return svm.perceptron(X, y, epochs)[::-1]


@perceptron.mistake(
    "Your test multiplies w·x by the label, but not b. Put the whole score in brackets."
)
def label_misses_intercept(X, y, epochs):
    w, b = np.zeros(X.shape[1]), 0.0
    for x, label in list(zip(X, y, strict=True)) * epochs:
        if label * (w @ x) + b <= 0:
            w, b = w + label * x, b + label
    return w, b


@perceptron.mistake("Your b moves at every row, and not only when w does. Check its indentation.")
def intercept_always_updated(X, y, epochs):
    w, b = np.zeros(X.shape[1]), 0.0
    for x, label in list(zip(X, y, strict=True)) * epochs:
        w, b = w + label * x * (label * (w @ x + b) <= 0), b + label
    return w, b


def margin_slips(asked, unit):
    """Add the slips that both margins share. `unit(w)` is what the margin is measured in."""

    @asked.mistake(BRACKETS)
    def brackets_missing(w, b, X, y):
        return np.min(y * (X @ w) + b) / unit(w)

    @asked.mistake(
        "You took the absolute value of each score, which hides a misclassified point. It is "
        "the label that says which side is right."
    )
    def absolute_value(w, b, X, y):
        return np.min(np.abs(X @ w + b)) / unit(w)

    @asked.mistake("You returned every example's margin. The classifier's is the worst of them.")
    def minimum_missing(w, b, X, y):
        return y * (X @ w + b) / unit(w)

    @asked.mistake("You took the largest margin. A classifier is as safe as its worst example.")
    def largest_margin(w, b, X, y):
        return np.max(y * (X @ w + b)) / unit(w)

    @asked.mistake("You took the smallest score, and never used the labels.")
    def labels_ignored(w, b, X, y):
        return np.min(X @ w + b) / unit(w)


margin_slips(functional_margin, lambda w: 1)
margin_slips(geometric_margin, np.linalg.norm)


@functional_margin.mistake("You divided by ‖w‖, which gives the geometric margin.")
def geometric_for_functional(w, b, X, y):
    return svm.geometric_margin(w, b, X, y)


@functional_margin.mistake("Your minimum never rises above 0. Does it start from 0?")
def minimum_from_zero(w, b, X, y):
    return min(0.0, svm.functional_margin(w, b, X, y))


@functional_margin.mistake("You returned the index of the smallest margin, and not the margin.")
def index_of_minimum(w, b, X, y):
    return np.argmin(y * (X @ w + b))


@geometric_margin.mistake("This is the functional margin. A distance cannot grow with w's length.")
def functional_for_geometric(w, b, X, y):
    return svm.functional_margin(w, b, X, y)


@geometric_margin.mistake("You divided by ‖w‖², the squared length of w. A root is missing.")
def squared_norm(w, b, X, y):
    return svm.functional_margin(w, b, X, y) / (w @ w)


@geometric_margin.mistake("Your norm includes b. Only w is perpendicular to the hyperplane.")
def intercept_in_norm(w, b, X, y):
    return svm.functional_margin(w, b, X, y) / np.sqrt(w @ w + b**2)


@geometric_margin.mistake("You made w a unit vector, but left b on its old scale.")
def intercept_not_scaled(w, b, X, y):
    return svm.functional_margin(w / np.linalg.norm(w), b, X, y)


def shortfalls(w, b, X, y):
    return 1 - y * (X @ w + b)


def hinges(w, b, X, y):
    return np.maximum(0, shortfalls(w, b, X, y))


@primal_objective.mistake(NO_HALF)
def half_missing(w, b, X, y, C):
    return w @ w + C * hinges(w, b, X, y).sum()


@primal_objective.mistake(NOT_SQUARED)
def norm_not_squared(w, b, X, y, C):
    return np.linalg.norm(w) / 2 + C * hinges(w, b, X, y).sum()


@primal_objective.mistake("You averaged the hinge losses; this objective sums them.")
def mean_not_sum(w, b, X, y, C):
    return w @ w / 2 + C * hinges(w, b, X, y).mean()


@primal_objective.mistake(
    "Your examples beyond the margin earn a reward. The hinge loss stops at 0."
)
def hinge_not_clipped(w, b, X, y, C):
    return w @ w / 2 + C * shortfalls(w, b, X, y).sum()


@primal_objective.mistake("You clipped the total at 0. Each example's loss is clipped by itself.")
def clipped_after_summing(w, b, X, y, C):
    return w @ w / 2 + C * max(0, shortfalls(w, b, X, y).sum())


@primal_objective.mistake(
    "You charge an example only for being on the wrong side: the 1 in the hinge is missing."
)
def one_missing(w, b, X, y, C):
    return w @ w / 2 + C * np.maximum(0, -y * (X @ w + b)).sum()


@primal_objective.mistake(BRACKETS)
def brackets_missing(w, b, X, y, C):
    return w @ w / 2 + C * np.maximum(0, 1 - (y * (X @ w) + b)).sum()


@primal_objective.mistake("You never used C, the price of each unit of hinge loss.")
def price_ignored(w, b, X, y, C):
    return svm.primal_objective(w, b, X, y, 1.0)


@primal_objective.mistake("Your norm includes b. The intercept is not penalised.")
def intercept_penalised(w, b, X, y, C):
    return svm.primal_objective(w, b, X, y, C) + b**2 / 2


@lagrangian.mistake(f"{NO_HALF} Without it every optimal α doubles.")
def half_missing(w, b, alpha, X, y):
    return w @ w + alpha @ shortfalls(w, b, X, y)


@lagrangian.mistake(NOT_SQUARED)
def norm_not_squared(w, b, alpha, X, y):
    return np.linalg.norm(w) / 2 + alpha @ shortfalls(w, b, X, y)


@lagrangian.mistake(
    "The constraint terms have the wrong sign. With α ≥ 0, breaking a constraint must raise L."
)
def constraint_sign(w, b, alpha, X, y):
    return w @ w / 2 - alpha @ shortfalls(w, b, X, y)


@lagrangian.mistake("You clipped the terms at 0, as in a hinge loss. Here they can be negative.")
def clipped_like_a_hinge(w, b, alpha, X, y):
    return w @ w / 2 + alpha @ hinges(w, b, X, y)


@lagrangian.mistake("The 1 in each constraint is missing, so you are short by Σ αᵢ.")
def one_missing(w, b, alpha, X, y):
    return svm.lagrangian(w, b, alpha, X, y) - alpha.sum()


@lagrangian.mistake(BRACKETS)
def brackets_missing(w, b, alpha, X, y):
    return w @ w / 2 + alpha @ (1 - (y * (X @ w) + b))


@dual_objective.mistake("The ½ in front of the double sum is missing.")
def half_missing(alpha, K, y):
    return svm.dual_objective(alpha, 2 * K, y)


@dual_objective.mistake(NO_LABELS)
def labels_missing(alpha, K, y):
    return alpha.sum() - alpha @ K @ alpha / 2


@dual_objective.mistake("You returned minus the objective, as a minimiser would want it.")
def negated(alpha, K, y):
    return -svm.dual_objective(alpha, K, y)


@dual_objective.mistake("You added the double sum. It is subtracted.")
def quadratic_added(alpha, K, y):
    return svm.dual_objective(alpha, -K, y)


@dual_objective.mistake("Your first sum has labels in it. Only the double sum does.")
def labels_in_linear_term(alpha, K, y):
    return svm.dual_objective(alpha, K, y) - alpha.sum() + alpha @ y


@dual_objective.mistake("You used only the diagonal of K. The double sum covers every pair.")
def diagonal_only(alpha, K, y):
    return svm.dual_objective(alpha, np.diag(np.diag(K)), y)


@dual_objective.mistake("You took inner products of K's rows. K already holds the inner products.")
def gram_of_gram(alpha, K, y):
    return svm.dual_objective(alpha, K @ K, y)


def residuals(alpha, b, K, y, low, high):
    return alpha - np.clip(alpha + 1 - y * (K @ (alpha * y) + b), low, high)


@kkt_violation.mistake("You left out the condition that Σ αᵢyᵢ is 0.")
def equality_missing(alpha, b, K, y, C):
    return np.abs(residuals(alpha, b, K, y, 0, C)).max()


@kkt_violation.mistake("You used Σ αᵢyᵢ with its sign. A negative sum is a violation too.")
def equality_signed(alpha, b, K, y, C):
    return max(alpha @ y, *np.abs(residuals(alpha, b, K, y, 0, C)))


@kkt_violation.mistake(
    "You used each αᵢ − clip(…) with its sign, so a multiplier that is too small goes unnoticed."
)
def residuals_signed(alpha, b, K, y, C):
    return max(abs(alpha @ y), *residuals(alpha, b, K, y, 0, C))


@kkt_violation.mistake("You do not clip at C, so a bound support vector looks like a violation.")
def no_clip_at_c(alpha, b, K, y, C):
    return svm.kkt_violation(alpha, b, K, y, np.inf)


@kkt_violation.mistake("You added up the examples' violations. Take the largest.")
def summed(alpha, b, K, y, C):
    return max(abs(alpha @ y), np.abs(residuals(alpha, b, K, y, 0, C)).sum())


@kkt_violation.mistake("You added |Σ αᵢyᵢ| to the worst example's violation. Take the larger.")
def equality_added(alpha, b, K, y, C):
    return abs(alpha @ y) + np.abs(residuals(alpha, b, K, y, 0, C)).max()


@kkt_violation.mistake(NO_LABELS)
def labels_missing(alpha, b, K, y, C):
    return svm.kkt_violation(alpha, b, K * y, y, C)


def ascend(K, y, C, *, start=0.0, steps=6000, clip=True, stale=False, flattest=1e-12):
    """SMO on β = αy, with places left open for a slip. It gives up after `steps`."""
    low, high = np.minimum(0, C * y), np.maximum(0, C * y)
    beta = start * y
    r = y - K @ beta
    for _ in range(steps):
        i, j = np.where(beta < high, r, -np.inf).argmax(), np.where(beta > low, r, np.inf).argmin()
        if not r[i] - r[j] > 1e-6:
            break
        t = float(r[i] - r[j]) / max(float(K[i, i] + K[j, j] - 2 * K[i, j]), flattest)
        t = min(t, high[i] - beta[i], beta[j] - low[j]) if clip else t
        beta[i] += t
        beta[j] -= t
        rows = [i, j] if stale else slice(None)
        r[rows] = (y - K @ beta)[rows]
    return beta * y


@solve_dual.mistake("You returned the signed weights αᵢyᵢ. The multipliers themselves are ≥ 0.")
def signed_weights(K, y, C):
    return svm.solve_dual(K, y, C) * y


@solve_dual.mistake(
    "Some of your multipliers are negative. A step must keep both of its multipliers within "
    "[0, C], and how far it may go depends on whether their labels agree."
)
def leaves_the_box(K, y, C):
    return ascend(K, y, C, steps=400, clip=False)


@solve_dual.mistake(
    "Some of your multipliers are above C. With a soft margin, a step must stop as soon as "
    "either of its multipliers reaches C."
)
def above_c(K, y, C):
    return ascend(K, y, np.inf, steps=400)


@solve_dual.mistake(
    "Your α breaks the constraint Σ αᵢyᵢ = 0. Start where it holds, and let every step keep it: "
    "a bad start is never repaired, and clipping one multiplier by itself upsets the sum."
)
def out_of_balance(K, y, C):
    return ascend(K, y, C, start=min(1.0, C))


@solve_dual.mistake(
    "Your α is feasible but not optimal. Either the solver stops too soon, or it steers by wrong "
    "or stale scores. Check that no step lowers the dual objective, and that the KKT violation, "
    "computed afresh, is small at the end."
)
def short_of_the_optimum(K, y, C):
    return ascend(K, y, C, steps=100)


@solve_dual.mistake(
    "You refresh the scores of only the two examples that moved. A step changes every score."
)
def stale_scores(K, y, C):
    return ascend(K, y, C, steps=400, stale=True)


@solve_dual.mistake(
    "Your α is optimal for a problem in which the labels count double, or K half. Look for a "
    "label that is subtracted twice from an error, or for a primal ‖w‖² without its ½."
)
def label_counted_twice(K, y, C):
    return svm.solve_dual(K / 2, y, C)


@solve_dual.mistake(
    "Your α is optimal for a dual whose double sum has lost its ½, as if K were doubled."
)
def half_missing(K, y, C):
    return svm.solve_dual(2 * K, y, C)


@solve_dual.mistake(
    "Your solver breaks down when rows repeat. The curvature along a pair of equal rows is 0, "
    "so see what happens where you divide by it."
)
def zero_curvature(K, y, C):
    return ascend(K, y, C, flattest=0.0)


@solve_dual.mistake(
    "Your solver breaks down when C is infinite. Both inf − inf and 0 · inf are NaN, so look at "
    "the arithmetic that you do with C."
)
def infinite_c(K, y, C):
    alpha = svm.solve_dual(K, y, C)
    return alpha + (alpha > C) * (C - alpha)


def on_margin(alpha, K, y):
    return y - K @ (alpha * y)


def from_free(values, alpha, K, y, C):
    """The mean of `values` over the free support vectors, or a right answer if there is none."""
    free = (alpha > 0) & (alpha < C)
    return values[free].mean() if free.any() else svm.intercept(alpha, K, y, C)


@intercept.mistake(
    "You averaged over all the support vectors. Those with αᵢ = C need not lie on their margins."
)
def all_support_vectors(alpha, K, y, C):
    return on_margin(alpha, K, y)[alpha > 0].mean()


@intercept.mistake(
    "You take b from the first support vector, even if its αᵢ is C. Only a free one must lie on "
    "its margin."
)
def first_support_vector(alpha, K, y, C):
    return on_margin(alpha, K, y)[alpha > 0][0]


@intercept.mistake("You averaged over every example. Most of them do not lie on their margins.")
def all_examples(alpha, K, y, C):
    return on_margin(alpha, K, y).mean()


@intercept.mistake("Your b has the wrong sign: it suits w·x − b, and here the intercept is added.")
def sign_reversed(alpha, K, y, C):
    return -svm.intercept(alpha, K, y, C)


@intercept.mistake(
    "You average over the free support vectors even when there is none, which gives NaN. The "
    "other examples still confine b to an interval."
)
def needs_a_free_vector(alpha, K, y, C):
    return on_margin(alpha, K, y)[(alpha > 0) & (alpha < C)].mean()


@intercept.mistake(
    "With no free support vector you fall back on 0. The other examples still confine b to an "
    "interval, and 0 need not be in it."
)
def falls_back_on_zero(alpha, K, y, C):
    return svm.intercept(alpha, K, y, C) if np.any((alpha > 0) & (alpha < C)) else 0.0


@intercept.mistake(
    "With no free support vector you average over the bound ones. Each of those only limits b "
    "from one side, and so does each example with αᵢ = 0."
)
def falls_back_on_the_mean(alpha, K, y, C):
    free = (alpha > 0) & (alpha < C)
    return on_margin(alpha, K, y)[free if free.any() else alpha > 0].mean()


@intercept.mistake(
    "With no free support vector, your interval for b comes from the bound ones alone. The "
    "examples with αᵢ = 0 limit it too."
)
def zeros_overlooked(alpha, K, y, C):
    kept = alpha > 0
    return svm.intercept(alpha[kept], K[np.ix_(kept, kept)], y[kept], C)


@intercept.mistake(
    "You went halfway between the lowest positive score and the highest negative one. That works "
    "for a hard margin only: with a soft one, those two examples may be inside the street."
)
def hard_margin_formula(alpha, K, y, C):
    scores = K @ (alpha * y)
    return -(scores[y > 0].min() + scores[y < 0].max()) / 2


@intercept.mistake("You put every free support vector at a score of +1, whatever its label.")
def label_taken_as_one(alpha, K, y, C):
    return from_free(1 - K @ (alpha * y), alpha, K, y, C)


@intercept.mistake(
    "You take b from the largest αᵢ, even if it is C. Only a free support vector must lie on its "
    "margin."
)
def largest_multiplier(alpha, K, y, C):
    return on_margin(alpha, K, y)[alpha.argmax()]


@primal_weights.mistake(NO_LABELS)
def labels_missing(alpha, X, y):
    return alpha @ X


@primal_weights.mistake("You never used α. Each example counts in proportion to its multiplier.")
def multipliers_missing(alpha, X, y):
    return y @ X


@primal_weights.mistake("You averaged over the examples; w is a sum.")
def mean_not_sum(alpha, X, y):
    return svm.primal_weights(alpha, X, y) / len(y)


@primal_weights.mistake("You have one row for each example. w is their sum.")
def sum_missing(alpha, X, y):
    return (alpha * y)[:, None] * X


@primal_weights.mistake("You summed along each row. w has one entry for each column of X.")
def wrong_axis(alpha, X, y):
    return np.sum((alpha * y)[:, None] * X, axis=1)


@primal_weights.mistake(
    "You multiplied by X, where its transpose is needed. w has one entry for each column of X."
)
def transpose_missing(alpha, X, y):
    return X @ (alpha * y)


@decision_function.mistake(NO_LABELS)
def labels_missing(alpha, b, y, K_test):
    return K_test @ alpha + b


@decision_function.mistake("You returned the signs of the scores. Return the scores themselves.")
def signs_not_scores(alpha, b, y, K_test):
    return np.sign(svm.decision_function(alpha, b, y, K_test))


@decision_function.mistake("You added b once for every training example. It is outside the sum.")
def intercept_inside_sum(alpha, b, y, K_test):
    return np.sum(K_test * alpha * y + b, axis=1)


@decision_function.mistake(
    "You read K_test the wrong way round. It has a row for each test point, and a column for "
    "each training example."
)
def transposed(alpha, b, y, K_test):
    return (alpha * y) @ K_test + b
