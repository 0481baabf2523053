"""The harder part's questions, with wrong and right solutions (model-written) for each."""

import numpy as np
from variants import most_violating_pair

from mlgrade import close, question
from mlref import svm

import public
from checks import price, rbf_gram, signs

HELPERS = ["solve_dual", "intercept", "decision_function", "dual_objective", "kkt_violation"]


def trained(X, y, C, sigma, Z, solve=svm.solve_dual):
    """α, b, the Gram matrix, and the test scores without b."""
    K = rbf_gram(np.vstack([X, Z]), sigma)[:, : len(X)]
    K, K_test = K[: len(X)], K[len(X) :]
    alpha = np.ravel(solve(K, y, C))
    alpha = np.where(alpha < 1e-9, 0, np.where(alpha > C - 1e-9, C, alpha))
    return alpha, svm.intercept(alpha, K, y, C), K, K_test @ (alpha * y)


def rings(rng):
    """Classes that overlap, with bound and clearly free support vectors, and b far from 0."""
    for n, d, m, C, sigma in [(14, 2, 5, 2.5, 0.7), (29, 3, 11, 1.6, 1.6), (60, 2, 7, 6, 1.3)]:
        while True:
            y, X, Z = signs(rng, n), rng.normal(size=(n, d)), rng.normal(0, 1.2, (m, d))
            X *= np.where(y == np.median(y), 1.4, 0.6)[:, None]
            problem = X.round(2), y, price(rng, C), price(rng, sigma), Z.round(2)
            alpha, b, _, _ = trained(*problem)
            share = alpha / problem[2]
            if abs(b) > 0.3 and share.max() == 1 and np.sum(abs(share - 0.5) < 0.4) >= 2:
                yield problem
                break


distances = question(
    svm.rbf_distances, points=14, inputs=rings, judge=close(rtol=0.01), seconds=31, uses=HELPERS
)


@distances.mistake("These are the scores f(z). A distance does not grow when w and b are scaled.")
def scores_not_distances(X, y, C, sigma, Z):
    _, b, _, sums = trained(X, y, C, sigma, Z)
    return sums + b


@distances.mistake(
    "You divide by the length of Σ αᵢyᵢxᵢ. That is w only for the linear kernel: here w is a sum "
    "of feature vectors, of which you know just the inner products."
)
def length_in_input_space(X, y, C, sigma, Z):
    alpha, b, _, sums = trained(X, y, C, sigma, Z)
    return (sums + b) / np.linalg.norm(X.T @ (alpha * y))


@distances.mistake("You take ‖w‖² to be Σ αᵢ, which holds only when no example has any slack.")
def length_of_a_hard_margin(X, y, C, sigma, Z):
    alpha, b, _, sums = trained(X, y, C, sigma, Z)
    return (sums + b) / alpha.sum() ** 0.5


@distances.mistake("Your scores lack the intercept.")
def intercept_missing(X, y, C, sigma, Z):
    alpha, _, K, sums = trained(X, y, C, sigma, Z)
    return sums / np.sqrt((alpha * y) @ K @ (alpha * y))


@distances.mistake("Your kernel divides the squared distance by σ², where 2σ² is needed.")
def two_missing(X, y, C, sigma, Z):
    return svm.rbf_distances(X, y, C, sigma / 2**0.5, Z)


@distances.variant
def length_from_the_dual(X, y, C, sigma, Z):
    alpha, b, K, sums = trained(X, y, C, sigma, Z, most_violating_pair)
    return list((sums + b) / np.sqrt(2 * (alpha.sum() - svm.dual_objective(alpha, K, y))))


def overlapping(rng):
    """Linear and RBF kernels on unbalanced classes, in which the first row repeats."""
    for n, C, linear in [(9, 0.3, True), (23, 2.5, False), (14, 0.07, False), (40, 4, True)]:
        y = signs(rng, n)
        X = (rng.normal(0.3, 0.8, (n, 3)) + 0.4 * y[:, None]).round(1)
        X[1] = X[0]
        yield X @ X.T if linear else rbf_gram(X, 1.0), y, price(rng, C)


squared = question(
    svm.squared_slack_svm,
    points=16,
    inputs=overlapping,
    judge=public.judge_squared_slack,
    expected=lambda *data: public.squared_slack_objective(*svm.squared_slack_svm(*data), *data),
    seconds=41,
    uses=HELPERS,
)


@squared.mistake("Your answer is the best for half this C. Differentiating Cξ² gives 2Cξ.")
def price_halved(K, y, C):
    return svm.squared_slack_svm(K, y, C / 2)


@squared.mistake("You returned the multipliers. The weights β carry the labels' signs.")
def multipliers_not_weights(K, y, C):
    beta, b = svm.squared_slack_svm(K, y, C)
    return beta * y, b


@squared.mistake("This is the ordinary SVM, which pays for each slack and not for its square.")
def slack_not_squared(K, y, C):
    alpha = svm.solve_dual(K, y, C)
    return alpha * y, svm.intercept(alpha, K, y, C)


@squared.mistake(
    "Your β is right, but your b puts support vectors on their kerbs. Here each of them has some "
    "slack: find out how much."
)
def support_vectors_on_their_kerbs(K, y, C):
    beta, _ = svm.squared_slack_svm(K, y, C)
    return beta, svm.intercept(beta * y, K, y, np.inf)


@squared.variant
def rough_solver(K, y, C):
    beta = np.ravel(most_violating_pair(K + np.eye(len(y)) / (2 * C), y, np.inf)) * y
    return [beta.tolist(), np.mean((y - K @ beta - beta / (2 * C))[beta != 0])]


@squared.variant
def descent_in_the_primal(K, y, C):
    values, vectors = np.linalg.eigh(K)
    vectors, roots = vectors[:, values > 1e-9], values[values > 1e-9] ** 0.5
    rows = y[:, None] * np.column_stack([vectors * roots, np.ones(len(y))])
    rate, theta = 1 / (1 + 2 * C * np.linalg.norm(rows, 2) ** 2), np.zeros(rows.shape[1])
    for _ in range(3000):
        slack = np.maximum(0, 1 - rows @ theta)
        theta -= rate * (np.append(theta[:-1], 0) - 2 * C * slack @ rows)
    return vectors @ (theta[:-1] / roots), theta[-1]
