"""Wrong solutions (model-written), each with what to tell a student who behaves like it."""

import itertools
import math

import numpy as np

from mlref import kernels

from checks import (
    classify,
    feature_count,
    gram_matrix,
    is_kernel_matrix,
    kernel_perceptron,
    linear_kernel,
    mercer_witness,
    polynomial_features,
    polynomial_kernel,
    rbf_kernel,
    wrong_features,
)

TRANSPOSED = "Your matrix is transposed. Its rows belong to X, and its columns to Z."
NO_TRANSPOSE = "You multiplied X by Z as it stands. Both hold one point a row, so check the shapes."
NO_TOLERANCE = (
    "You take every negative eigenvalue for real. One that should be 0 often comes out as a tiny "
    "negative number, so allow a tolerance."
)
LOOSE = "Your tolerance is too wide: it forgives a negative eigenvalue of over 1e-4 in size."


@linear_kernel.mistake(TRANSPOSED)
def transposed(X, Z):
    return Z @ X.T


@linear_kernel.mistake(NO_TRANSPOSE)
def transpose_missing(X, Z):
    return X @ Z


@linear_kernel.mistake("You took inner products of columns. The points are the rows.")
def columns_as_points(X, Z):
    return X.T @ Z


@linear_kernel.mistake("You paired X with itself, and never used Z.")
def second_sample_ignored(X, Z):
    return X @ X.T


@polynomial_kernel.mistake(TRANSPOSED)
def transposed(X, Z, degree, c):
    return kernels.polynomial_kernel(Z, X, degree, c)


@polynomial_kernel.mistake("You added c after taking the power. It belongs inside.")
def c_outside(X, Z, degree, c):
    return c + (X @ Z.T) ** degree


@polynomial_kernel.mistake("You add 1 to the inner product, whatever c is.")
def c_is_one(X, Z, degree, c):
    return (1 + X @ Z.T) ** degree


@polynomial_kernel.mistake("You never add c to the inner product.")
def c_missing(X, Z, degree, c):
    return (X @ Z.T) ** degree


@polynomial_kernel.mistake("You always square, whatever the degree is.")
def always_squared(X, Z, degree, c):
    return (c + X @ Z.T) ** 2


@polynomial_kernel.mistake(
    "You multiply the running product by itself, so its power doubles each time: 2, 4, 8 and so on."
)
def repeated_squaring(X, Z, degree, c):
    return (c + X @ Z.T) ** 2 ** (degree - 1)


@polynomial_kernel.mistake("You took a power of the matrix. The power applies to each entry.")
def matrix_power(X, Z, degree, c):
    return np.linalg.matrix_power(c + X @ Z.T, degree)


def squared_distances(X, Z):
    return np.sum((X[:, None] - Z) ** 2, axis=2)


@rbf_kernel.mistake(TRANSPOSED)
def transposed(X, Z, sigma):
    return kernels.rbf_kernel(Z, X, sigma)


@rbf_kernel.mistake("You used the distance itself. The exponent holds its square.")
def distance_not_squared(X, Z, sigma):
    return np.exp(-np.sqrt(squared_distances(X, Z)) / (2 * sigma**2))


@rbf_kernel.mistake("You divided by σ, where σ² is needed.")
def sigma_not_squared(X, Z, sigma):
    return np.exp(-squared_distances(X, Z) / (2 * sigma))


@rbf_kernel.mistake("You used σ as the γ of exp(−γ‖x − z‖²). A larger σ must give a wider kernel.")
def sigma_as_gamma(X, Z, sigma):
    return np.exp(-sigma * squared_distances(X, Z))


@rbf_kernel.mistake("The minus in the exponent is missing, so your values grow with distance.")
def minus_missing(X, Z, sigma):
    return np.exp(squared_distances(X, Z) / (2 * sigma**2))


@rbf_kernel.mistake("The 2 in the denominator is missing.")
def two_missing(X, Z, sigma):
    return np.exp(-squared_distances(X, Z) / sigma**2)


@rbf_kernel.mistake("You multiply by σ², as `/ 2 * sigma**2` does. The denominator needs brackets.")
def brackets_missing(X, Z, sigma):
    return np.exp(-squared_distances(X, Z) / 2 * sigma**2)


@rbf_kernel.mistake("You squared the 2 along with σ, so your denominator is 4σ².")
def two_squared(X, Z, sigma):
    return np.exp(-squared_distances(X, Z) / (2 * sigma) ** 2)


@rbf_kernel.mistake("You expanded ‖x − z‖², and the cross term lost its factor of 2.")
def cross_term_halved(X, Z, sigma):
    return np.exp(-(squared_distances(X, Z) + X @ Z.T) / (2 * sigma**2))


@gram_matrix.mistake("You filled one triangle from the other, but k(x, z) and k(z, x) can differ.")
def mirrored(k, X):
    K = kernels.gram_matrix(k, X)
    return np.triu(K) + np.triu(K, 1).T


@gram_matrix.mistake("You copied the lower triangle to the upper, but k may not be symmetric.")
def mirrored_upwards(k, X):
    K = kernels.gram_matrix(k, X)
    return np.tril(K) + np.tril(K, -1).T


@gram_matrix.mistake("Your entry (i, j) is k(xⱼ, xᵢ). The order matters when k is not symmetric.")
def transposed(k, X):
    return kernels.gram_matrix(k, X).T


@gram_matrix.mistake("You filled only the upper triangle.")
def upper_triangle(k, X):
    return np.triu(kernels.gram_matrix(k, X))


@gram_matrix.mistake("Your diagonal is empty. A point is paired with itself too.")
def diagonal_skipped(k, X):
    return kernels.gram_matrix(k, X) * (1 - np.eye(len(X)))


@gram_matrix.mistake("Your matrix holds integers, so each value of k was cut to a whole number.")
def integer_matrix(k, X):
    return kernels.gram_matrix(k, X).astype(int)


@gram_matrix.mistake("You computed plain inner products, and never used k.")
def function_ignored(k, X):
    return X @ X.T


@feature_count.mistake(
    "You counted only products of distinct variables. A monomial may repeat one, as x₁² does."
)
def square_free(d, degree):
    return sum(math.comb(d, p) for p in range(degree + 1))


@feature_count.mistake("You counted the monomials of exactly that degree. Lower degrees count too.")
def top_degree_only(d, degree):
    return math.comb(d + degree - 1, degree)


@feature_count.mistake("You are one short. The constant 1 is a monomial too, of degree 0.")
def constant_missing(d, degree):
    return kernels.feature_count(d, degree) - 1


@feature_count.mistake("You counted ordered products, but x₁x₂ and x₂x₁ are the same monomial.")
def ordered_products(d, degree):
    return sum(d**p for p in range(degree + 1))


@feature_count.mistake("You limited each exponent by itself. The degree is their total.")
def each_exponent_limited(d, degree):
    return (degree + 1) ** d


@feature_count.mistake(
    "You leave out the monomials of the highest degree. Check where your sum ends."
)
def top_degree_missing(d, degree):
    return sum(math.comb(d + k - 1, k) for k in range(degree))


def known_by_inner_products(name):
    """A mistake that checks.py defines, because its judge has to recognise it."""

    def mistake(X, degree, c):
        return next((F for slip, F in wrong_features(X, degree, c) if slip == name), X)

    mistake.__name__ = name
    return mistake


for name, message in {
    "weights_missing": "Your columns are plain monomials. Each needs a weight, such as the √2 on "
    "x₁x₂, for the inner products to match the kernel.",
    "root_missing": "Your weights are the whole coefficients of the expansion. An inner product "
    "uses each weight twice, once for x and once for z.",
    "multinomial_missing": "Your weights have their powers of c, but not the number of times that "
    "each monomial occurs in the expansion, such as the 2 of x₁x₂.",
    "multinomial_not_rooted": "Your weights hold whole multinomial coefficients. An inner product "
    "uses each weight twice, once for x and once for z.",
    "c_ignored": "Your features suit c = 1, whatever c is. The weights depend on it.",
    "c_not_rooted": "Your features give the kernel with c² in place of c. An inner product uses "
    "each weight twice, so share the power of c between x and z.",
    "square_free": "You have only products of distinct variables. Powers such as x₁² are missing.",
    "constant_missing": "The constant column, the monomial of degree 0, is missing.",
    "top_degree_only": "You have only the monomials of exactly that degree. With c > 0, every "
    "lower degree appears too.",
    "no_mixed_terms": "You have only powers of single variables. Products like x₁x₂ are missing.",
}.items():
    polynomial_features.mistake(message)(known_by_inner_products(name))


@polynomial_features.mistake(
    "Your inner products are right, but you use too many columns. Each monomial gets one: "
    "x₁x₂ and x₂x₁, for example, share a column."
)
def repeated_monomials(X, degree, c):
    padded = [np.full(len(X), math.sqrt(c)), *X.T]
    return np.column_stack([math.prod(f) for f in itertools.product(padded, repeat=degree)])


def symmetric(K):
    return np.allclose(K, K.T)


def lowest(K):
    return np.linalg.eigvalsh(K)[0]


@is_kernel_matrix.mistake(
    "You test for a positive definite matrix. A kernel matrix is only semi-definite: it may have "
    "eigenvalues of 0, give or take rounding."
)
def tests_definiteness(K):
    return symmetric(K) and lowest(K) > 0


@is_kernel_matrix.mistake(NO_TOLERANCE)
def no_tolerance(K):
    return symmetric(K) and lowest(K) >= 0


@is_kernel_matrix.mistake(LOOSE)
def tolerance_too_wide(K):
    return symmetric(K) and lowest(K) >= -1e-3


@is_kernel_matrix.mistake(
    "You accept matrices that are not symmetric. `eigh` and `eigvalsh` do not test that: they "
    "read one triangle and trust the other."
)
def symmetry_not_tested(K):
    return lowest(K) >= -1e-8


@is_kernel_matrix.mistake("You demand exact symmetry. An asymmetry under 1e-12 is only rounding.")
def exact_symmetry(K):
    return np.array_equal(K, K.T) and lowest(K) >= -1e-8


@is_kernel_matrix.mistake("You accept every symmetric matrix. Symmetry is needed, but not enough.")
def symmetry_only(K):
    return symmetric(K)


@is_kernel_matrix.mistake(
    "You go by the signs of the entries. A kernel matrix may have negative entries, and a matrix "
    "of positive entries may have a negative eigenvalue."
)
def entries_not_eigenvalues(K):
    return symmetric(K) and np.all(K >= 0)


@is_kernel_matrix.mistake("You go by the determinant, in which two negative eigenvalues cancel.")
def determinant(K):
    return symmetric(K) and np.linalg.det(K) >= -1e-10


@is_kernel_matrix.mistake("One eigenvalue that is not negative satisfies you. All must pass.")
def any_eigenvalue(K):
    return symmetric(K) and np.any(np.linalg.eigvalsh(K) >= -1e-8)


@mercer_witness.mistake(NO_TOLERANCE)
def no_tolerance(K):
    return np.linalg.eigh(K)[1][:, 0] if lowest(K) < 0 else None


@mercer_witness.mistake(LOOSE)
def tolerance_too_wide(K):
    return kernels.mercer_witness(K) if lowest(K) < -1e-3 else None


@mercer_witness.mistake("You took a row of the matrix of eigenvectors. They are its columns.")
def row_not_column(K):
    return None if kernels.is_kernel_matrix(K) else np.linalg.eigh(K)[1][0]


@mercer_witness.mistake(
    "Your v is an eigenvector, but of a positive eigenvalue. Check which one you pick: `eigh` "
    "puts them in rising order, and `eig` in no order at all."
)
def wrong_eigenvector(K):
    return None if kernels.is_kernel_matrix(K) else np.linalg.eigh(K)[1][:, -1]


@mercer_witness.mistake("You returned the negative eigenvalue. A witness is a vector.")
def eigenvalue_not_vector(K):
    return None if kernels.is_kernel_matrix(K) else lowest(K)


@mercer_witness.mistake("You return a vector even for a kernel matrix, which has no witness.")
def never_none(K):
    return np.linalg.eigh(K)[1][:, 0]


@mercer_witness.mistake(
    "You find a witness only when K has a negative entry on its diagonal. Most need several "
    "non-zero entries."
)
def diagonal_only(K):
    return np.eye(len(K))[np.diag(K).argmin()] if np.diag(K).min() < 0 else None


def count(K, y, epochs, wrong):
    """The kernel perceptron, with `wrong(row, alpha, label)` as its test for a mistake."""
    alpha = np.zeros(len(y))
    for i in list(range(len(y))) * epochs:
        alpha[i] += wrong(K[i], alpha, y[i])
    return alpha


@kernel_perceptron.mistake("Your scores weigh the examples by αⱼ alone, without their labels yⱼ.")
def labels_missing(K, y, epochs):
    return count(K, y, epochs, lambda row, alpha, label: label * (row @ alpha) <= 0)


@kernel_perceptron.mistake("You test the score itself. It is the score times yᵢ that tells.")
def own_label_missing(K, y, epochs):
    return count(K, y, epochs, lambda row, alpha, label: row @ (alpha * y) <= 0)


@kernel_perceptron.mistake(
    "You count a mistake only when the predicted label is wrong, so a positive example with a "
    "score of exactly 0 is let off. That score is a mistake under either label."
)
def compares_predictions(K, y, epochs):
    return count(K, y, epochs, lambda row, alpha, label: (row @ (alpha * y) >= 0) != (label > 0))


@kernel_perceptron.mistake("You returned the signed weights αᵢyᵢ. Counts are never negative.")
def signed_counts(K, y, epochs):
    return kernels.kernel_perceptron(K, y, epochs) * y


@kernel_perceptron.mistake("You make a single pass, or start each pass from zeros again.")
def one_pass(K, y, epochs):
    return kernels.kernel_perceptron(K, y, 1)


@kernel_perceptron.mistake("Your scores have an intercept, as if K were K + 1. This rule has none.")
def intercept_added(K, y, epochs):
    return kernels.kernel_perceptron(K + 1, y, epochs)


@kernel_perceptron.mistake(
    "You score every row before you update. Each update must take effect before the next row."
)
def batch_updates(K, y, epochs):
    alpha = np.zeros(len(y))
    for _ in range(epochs):
        alpha += y * (K @ (alpha * y)) <= 0
    return alpha


def standardised(X, Z):
    return (X - X.mean(axis=0)) / X.std(axis=0), (Z - X.mean(axis=0)) / X.std(axis=0)


def votes(X_train, y_train, X_test):
    X, Z = standardised(X_train, X_test)
    return kernels.rbf_kernel(Z, X, 0.4) @ y_train


@classify.mistake(
    "Your predictions follow the feature with the largest scale, and all but ignore the others. "
    "Put the features on one scale before you measure distances."
)
def largest_feature_decides(X_train, y_train, X_test):
    return y_train[squared_distances(X_test, X_train).argmin(axis=1)]


@classify.mistake(
    "Your boundary is almost a straight line, and no line separates these classes. Use a "
    "non-linear kernel, on features of one scale, and not too wide."
)
def straight_boundary(X_train, y_train, X_test):
    X, Z = standardised(X_train, X_test)
    return np.where(Z @ np.linalg.lstsq(X, y_train, rcond=None)[0] >= 0, 1, -1)


@classify.mistake(
    "You give almost every test point the same label. If you use a kernel, look at its values on "
    "the test points: they may all be 0, or all alike. Check its width, and scale both sets."
)
def one_label(X_train, y_train, X_test):
    return np.where(kernels.rbf_kernel(X_test, X_train, 0.003) @ y_train >= 0, 1, -1)


@classify.mistake("Almost every prediction is the opposite of the truth, so a sign is reversed.")
def labels_swapped(X_train, y_train, X_test):
    return np.where(votes(X_train, y_train, X_test) >= 0, -1, 1)


@classify.mistake("Your labels are 0 and 1, or False and True. They should be −1 and +1.")
def zero_one_labels(X_train, y_train, X_test):
    return votes(X_train, y_train, X_test) >= 0


@classify.mistake("You returned scores. Turn each one into a label, −1 or +1.")
def scores_not_labels(X_train, y_train, X_test):
    return votes(X_train, y_train, X_test)
