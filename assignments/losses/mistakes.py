"""Wrong solutions (model-written), each with what to tell a student who behaves like it."""

import math

import numpy as np

from mlref import losses

from checks import (
    cross_entropy,
    cross_entropy_gradient,
    cross_entropy_hessian,
    hinge_loss,
    hinge_subgradient,
    numerical_gradient,
    sigmoid,
    squared_error,
    squared_error_gradient,
    squared_error_hessian,
)

MEAN = "You averaged over the examples; this loss is a sum."
HALF = "A factor of 2 is missing. This loss has no ½ in front, so the 2 from the square stays."
σ = losses.sigmoid


def averaged(function):
    def mean_not_sum(w, X, y):
        return function(w, X, y) / len(y)

    return mean_not_sum


for asked in (
    squared_error,
    squared_error_gradient,
    squared_error_hessian,
    cross_entropy,
    cross_entropy_gradient,
    cross_entropy_hessian,
    hinge_loss,
    hinge_subgradient,
):
    asked.mistake(MEAN)(averaged(getattr(losses, asked.name)))


@squared_error.mistake("You halved the loss. Many books put ½ in front; this one does not.")
def halved(w, X, y):
    return losses.squared_error(w, X, y) / 2


@squared_error.mistake("You squared the sum of the residuals. Square each one, then add.")
def square_of_sum(w, X, y):
    return np.sum(X @ w - y) ** 2


@squared_error.mistake("You returned the length of the residual vector; the loss is its square.")
def norm_not_squared(w, X, y):
    return np.linalg.norm(X @ w - y)


@squared_error.mistake("You added the residuals' absolute values, and not their squares.")
def absolute_residuals(w, X, y):
    return np.sum(np.abs(X @ w - y))


@squared_error.mistake("You added the residuals without squaring them.")
def not_squared(w, X, y):
    return np.sum(X @ w - y)


@squared_error.mistake(
    "An (n, 1) column minus an (n,) vector is an n×n matrix, so you compared every prediction "
    "with every target. Keep both of shape (n,)."
)
def broadcast_to_square(w, X, y):
    return np.sum(((X @ w)[:, None] - y) ** 2)


@squared_error_gradient.mistake(HALF)
def factor_two_missing(w, X, y):
    return X.T @ (X @ w - y)


@squared_error_gradient.mistake(
    "The sign is reversed: you have target minus prediction, which points downhill."
)
def sign_reversed(w, X, y):
    return 2 * X.T @ (y - X @ w)


@squared_error_gradient.mistake(
    "You multiplied the residuals by X, where its transpose is needed. Check the shapes: the "
    "result has one entry for each column of X."
)
def transpose_missing(w, X, y):
    return 2 * X @ (X @ w - y)


@squared_error_gradient.mistake("You have one row for each example. The gradient is their sum.")
def sum_missing(w, X, y):
    return 2 * X * (X @ w - y)[:, None]


@squared_error_gradient.mistake("The chain rule is unfinished: a residual depends on w through xᵢ.")
def chain_rule_missing(w, X, y):
    return 2 * (X @ w - y)


@squared_error_gradient.mistake(
    "You summed the residuals and the examples separately. Each residual weighs its own example."
)
def summed_separately(w, X, y):
    return 2 * np.sum(X @ w - y) * X.sum(axis=0)


@squared_error_hessian.mistake(HALF)
def factor_two_missing(w, X, y):
    return X.T @ X


@squared_error_hessian.mistake(
    "Your product is the wrong way round: it is n×n, and a Hessian is d×d."
)
def gram_not_hessian(w, X, y):
    return 2 * X @ X.T


@squared_error_hessian.mistake("You left out the mixed derivatives, off the diagonal.")
def diagonal_only(w, X, y):
    return np.diag(2 * np.sum(X**2, axis=0))


@squared_error_hessian.mistake(
    "For a 1-D x, x @ x.T is one number. Each example adds the matrix np.outer(x, x)."
)
def inner_for_outer(w, X, y):
    return np.full((len(w), len(w)), 2 * np.sum(X * X))


@sigmoid.mistake("The minus in the exponent is missing, so you computed σ(−z).")
def exponent_sign(z):
    return 1 / (1 + np.exp(z))


@sigmoid.mistake(
    "e^z overflows from z = 710, and infinity over infinity is NaN. Use a form whose exponent "
    "is not large and positive, or one that survives an infinite denominator."
)
def overflows(z):
    return np.exp(z) / (1 + np.exp(z))


@sigmoid.mistake(
    "Your code handles one number at a time. z is an array: use np.exp, and np.where for a branch."
)
def scalar_only(z):
    return 1 / (1 + math.exp(-z))


@sigmoid.mistake("`if` cannot branch on a whole array. Use np.where, or a mask.")
def branch_on_array(z):
    return 1 / (1 + np.exp(-z)) if z >= 0 else np.exp(z) / (1 + np.exp(z))


@sigmoid.mistake("Brackets are missing: 1/1 + e^(−z) divides by 1 alone.")
def brackets_missing(z):
    return 1 / 1 + np.exp(-z)


@sigmoid.mistake("You computed σ(|z|): the case of negative z is missing.")
def negative_branch_missing(z):
    return σ(np.abs(z))


@cross_entropy.mistake("The leading minus is missing, so this is the log-likelihood.")
def minus_missing(w, X, y):
    return -losses.cross_entropy(w, X, y)


@cross_entropy.mistake(
    "From a score of 37, p rounds to exactly 1 and log(1 − p) is −∞. Write each term as a function "
    "of the score itself, without forming p."
)
def log_of_saturated(w, X, y):
    p = σ(X @ w)
    return -np.sum(y * np.log(p) + (1 - y) * np.log(1 - p))


@cross_entropy.mistake(
    "Your loss is too small when a prediction is confident and wrong. Clipping p or the score, or "
    "adding ε inside the logarithm, caps a term that should keep growing with the score."
)
def probability_clipped(w, X, y):
    p = np.clip(σ(X @ w), 1e-15, 1 - 1e-15)
    return -np.sum(y * np.log(p) + (1 - y) * np.log(1 - p))


@cross_entropy.mistake(
    "You put the label inside the logarithm and the prediction outside it; log 0 is −∞."
)
def label_inside_log(w, X, y):
    p = σ(X @ w)
    return -np.sum(p * np.log(y) + (1 - p) * np.log(1 - y))


@cross_entropy.mistake("log(1 + e^(−yz)) is for labels of ±1. Here they are 0 and 1.")
def plus_minus_formula(w, X, y):
    return np.sum(np.logaddexp(0, -y * (X @ w)))


@cross_entropy.mistake("The term for the label 0 is missing, so those examples cost nothing.")
def zero_label_term_missing(w, X, y):
    return np.sum(y * np.logaddexp(0, -X @ w))


@cross_entropy.mistake("The two labels have changed places: you charge log p for the label 0.")
def labels_swapped(w, X, y):
    return losses.cross_entropy(w, X, 1 - y)


@cross_entropy.mistake("You used logarithms to base 2. They are natural here.")
def base_two(w, X, y):
    return losses.cross_entropy(w, X, y) / np.log(2)


@cross_entropy_gradient.mistake(
    "The sign is reversed: this is the gradient of the log-likelihood, and not of the loss."
)
def sign_reversed(w, X, y):
    return X.T @ (y - σ(X @ w))


@cross_entropy_gradient.mistake(
    "You differentiated with respect to p. The chain rule also needs the derivative of σ."
)
def derivative_in_p(w, X, y):
    p = σ(X @ w)
    return X.T @ ((p - y) / (p * (1 - p)))


@cross_entropy_gradient.mistake(
    "You have a spare factor p(1 − p). It cancels against the derivative of the logarithms."
)
def extra_sigmoid_slope(w, X, y):
    p = σ(X @ w)
    return X.T @ ((p - y) * p * (1 - p))


@cross_entropy_gradient.mistake("You used the raw scores, where the probabilities are needed.")
def sigmoid_missing(w, X, y):
    return X.T @ (X @ w - y)


@cross_entropy_gradient.mistake("You used the formula for labels of ±1. Here they are 0 and 1.")
def plus_minus_formula(w, X, y):
    return -X.T @ (y * σ(-y * (X @ w)))


@cross_entropy_gradient.mistake(
    "You multiplied by X, where its transpose is needed. The result has one entry for each column."
)
def transpose_missing(w, X, y):
    return X @ (σ(X @ w) - y)


def weighted(X, weights):
    return (X.T * weights) @ X


@cross_entropy_hessian.mistake("You weigh each example by p². The weight is the slope of σ.")
def weights_p_squared(w, X, y):
    return weighted(X, σ(X @ w) ** 2)


@cross_entropy_hessian.mistake("You weigh each example by p. The weight is the slope of σ.")
def weights_p(w, X, y):
    return weighted(X, σ(X @ w))


@cross_entropy_hessian.mistake("Your weights use the raw scores, where probabilities are needed.")
def weights_from_scores(w, X, y):
    return weighted(X, (X @ w) * (1 - X @ w))


@cross_entropy_hessian.mistake("The examples are not weighted. Each counts by the slope of σ.")
def weights_missing(w, X, y):
    return X.T @ X


@cross_entropy_hessian.mistake("The weights appear twice, once with each X.")
def weights_twice(w, X, y):
    return weighted(X, (σ(X @ w) * σ(-X @ w)) ** 2)


@cross_entropy_hessian.mistake(
    "You took a dot product of the probabilities, which is one number. Each example needs its own "
    "weight."
)
def weights_summed(w, X, y):
    return σ(X @ w) @ σ(-X @ w) * X.T @ X


@cross_entropy_hessian.mistake("You differentiated with respect to p, and not to the score.")
def derivative_in_p(w, X, y):
    p = σ(X @ w)
    return weighted(X, y / p**2 + (1 - y) / (1 - p) ** 2)


@hinge_loss.mistake("The 1 is missing, so a correct point inside the margin costs nothing.")
def margin_missing(w, X, y):
    return np.sum(np.maximum(0, -y * (X @ w)))


@hinge_loss.mistake("The maximum with 0 is missing, so a well-classified point earns a reward.")
def maximum_missing(w, X, y):
    return np.sum(1 - y * (X @ w))


@hinge_loss.mistake("You took the maximum with 0 after summing. Take it for each example.")
def maximum_after_sum(w, X, y):
    return max(0, np.sum(1 - y * (X @ w)))


@hinge_loss.mistake("You turned the labels into 0 and 1. The hinge formula needs −1 and +1.")
def zero_one_labels(w, X, y):
    return np.sum(np.maximum(0, 1 - (y > 0) * (X @ w)))


@hinge_loss.mistake("You charge only misclassified points. A margin between 0 and 1 costs too.")
def only_misclassified(w, X, y):
    margins = y * (X @ w)
    return np.sum(1 - margins[margins < 0])


@hinge_loss.mistake("You returned the largest term, not the sum. np.max is not np.maximum.")
def largest_term(w, X, y):
    return np.max(1 - y * (X @ w))


@hinge_loss.mistake("You squared each term. That is the squared hinge, a different loss.")
def squared_hinge(w, X, y):
    return np.sum(np.maximum(0, 1 - y * (X @ w)) ** 2)


@hinge_subgradient.mistake("You summed over every example. One with a margin above 1 adds nothing.")
def mask_missing(w, X, y):
    return -X.T @ y


@hinge_subgradient.mistake("You count only misclassified points. A margin below 1 counts too.")
def only_misclassified(w, X, y):
    return -X.T @ (y * (y * (X @ w) < 0))


@hinge_subgradient.mistake("Your test is the wrong way round: the flat part has margins above 1.")
def mask_reversed(w, X, y):
    return -X.T @ (y * (y * (X @ w) > 1))


@hinge_subgradient.mistake("The sign is reversed: the margin enters the loss with a minus.")
def sign_reversed(w, X, y):
    return -losses.hinge_subgradient(w, X, y)


@hinge_subgradient.mistake("Your test looks at the score. It must look at label times score.")
def mask_without_label(w, X, y):
    return -X.T @ (y * (X @ w < 1))


@hinge_subgradient.mistake("The label is missing from the chain rule: the margin is yᵢ xᵢ·w.")
def label_missing(w, X, y):
    return -X.T @ (y * (X @ w) < 1)


def differences(f, w, h, back):
    return np.array([f(w + step) - f(w - back * step) for step in h * np.eye(len(w))])


@numerical_gradient.mistake("A central difference spans 2h, but you divided it by h.")
def central_over_h(f, w):
    return differences(f, w, 1e-5, 1) / 1e-5


@numerical_gradient.mistake("A one-sided difference spans h, but you divided it by 2h.")
def forward_over_2h(f, w):
    return differences(f, w, 1e-6, 0) / 2e-6


@numerical_gradient.mistake(
    "You moved every coordinate at once. Each partial derivative moves one, and holds the rest."
)
def all_coordinates_at_once(f, w):
    return np.full(len(w), (f(w + 1e-5) - f(w - 1e-5)) / 2e-5)


@numerical_gradient.mistake(
    "Your step is in proportion to the coordinate, so it is 0 where that is 0."
)
def step_vanishes(f, w):
    h = 1e-5 * np.abs(w)
    return np.array([f(w + step) - f(w - step) for step in np.diag(h)]) / (2 * h)


@numerical_gradient.mistake(
    "Your step keeps the nudges of the earlier coordinates. Start each coordinate from w itself."
)
def step_never_reset(f, w):
    return np.array([(f(w + e) - f(w - e)) / 2e-5 for e in 1e-5 * np.tri(len(w))])
