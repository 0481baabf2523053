"""Model-written solutions to `kernels`: wrong ones, and unusual ones that are right."""

import itertools
import math

import numpy as np


def linear_kernel__ignores_z(X, Z):
    """Uses X twice."""
    return X @ X.T


def linear_kernel__mirrored(X, Z):
    """Assumes that the matrix is square and symmetric."""
    K = np.zeros((len(X), len(Z)))
    for i in range(len(X)):
        for j in range(i, len(Z)):
            K[i, j] = K[j, i] = X[i] @ Z[j]
    return K


def linear_kernel__right(X, Z):
    """The polarisation identity."""
    return (((X[:, None] + Z) ** 2).sum(2) - ((X[:, None] - Z) ** 2).sum(2)) / 4


def polynomial_kernel__c_outside(X, Z, degree, c):
    """Adds c after raising to the power."""
    return c + (X @ Z.T) ** degree


def polynomial_kernel__times(X, Z, degree, c):
    """Types * for **."""
    return (c + X @ Z.T) * degree


def polynomial_kernel__right(X, Z, degree, c):
    """The binomial expansion."""
    G = X @ Z.T
    return sum(math.comb(degree, k) * c ** (degree - k) * G**k for k in range(degree + 1))


def rbf_kernel__precedence(X, Z, sigma):
    """Has / 2 * sigma**2, which multiplies by σ²."""
    return np.exp(-((X[:, None] - Z) ** 2).sum(2) / 2 * sigma**2)


def rbf_kernel__cross_term(X, Z, sigma):
    """Expands the squared distance without the 2 on the cross term."""
    squared = (X**2).sum(1)[:, None] + (Z**2).sum(1) - X @ Z.T
    return np.exp(-squared / (2 * sigma**2))


def rbf_kernel__square_outside(X, Z, sigma):
    """Squares 2σ as a whole."""
    return np.exp(-((X[:, None] - Z) ** 2).sum(2) / (2 * sigma) ** 2)


def rbf_kernel__right(X, Z, sigma):
    """A product of one-dimensional Gaussians."""
    return np.exp(-0.5 * ((X[:, None] - Z) / sigma) ** 2).prod(axis=2)


def gram_matrix__shared_rows(k, X):
    """Builds the rows with [[0] * n] * n, so they are all one list."""
    K = [[0] * len(X)] * len(X)
    for i in range(len(X)):
        for j in range(len(X)):
            K[i][j] = k(X[i], X[j])
    return np.array(K)


def gram_matrix__integers(k, X):
    """Starts from np.full(…, 0), an integer array, which truncates every entry."""
    K = np.full((len(X), len(X)), 0)
    for i in range(len(X)):
        for j in range(len(X)):
            K[i, j] = k(X[i], X[j])
    return K


def gram_matrix__right(k, X):
    """np.vectorize with a signature."""
    return np.vectorize(k, signature="(d),(d)->()", otypes=[float])(X[:, None], X[None])


def feature_count__range(d, degree):
    """Sums over range(degree), which leaves out the top degree."""
    return sum(math.comb(d + k - 1, k) for k in range(degree))


def feature_count__ordered(d, degree):
    """Counts x₁x₂ and x₂x₁ as two monomials."""
    return sum(d**k for k in range(degree + 1))


def feature_count__right(d, degree):
    """Pascal's triangle, by running sums."""
    row = [1] * (degree + 1)
    for _ in range(d):
        row = list(itertools.accumulate(row))
    return row[-1]


def polynomial_features__c_not_rooted(X, degree, c):
    """Appends c to each row, not √c."""
    A, columns = np.c_[X, np.full(len(X), c)], []
    for picks in itertools.combinations_with_replacement(range(A.shape[1]), degree):
        ways = math.factorial(degree) / math.prod(map(math.factorial, np.bincount(picks)))
        columns.append(math.sqrt(ways) * A[:, picks].prod(axis=1))
    return np.column_stack(columns)


def polynomial_features__binomial_only(X, degree, c):
    """Weights a monomial by its degree alone, without the multinomial coefficient."""
    return np.column_stack(
        [
            math.sqrt(math.comb(degree, k) * c ** (degree - k)) * X[:, list(picks)].prod(axis=1)
            for k in range(degree + 1)
            for picks in itertools.combinations_with_replacement(range(X.shape[1]), k)
        ]
    )


def polynomial_features__right(X, degree, c):
    """Multiplies out the polynomial, and flips the sign of every column."""
    A, counts = np.c_[X, np.full(len(X), math.sqrt(c))], {(): 1}
    for _ in range(degree):
        grown = {}
        for (picks, ways), j in itertools.product(counts.items(), range(A.shape[1])):
            longer = tuple(sorted((*picks, j)))
            grown[longer] = grown.get(longer, 0) + ways
        counts = grown
    return -np.array([ways**0.5 * A[:, list(p)].prod(axis=1) for p, ways in counts.items()]).T


def is_kernel_matrix__all_first(K):
    """Compares the result of .all() with the tolerance, so any eigenvalue passes."""
    return np.allclose(K, K.T) and np.linalg.eigvalsh(K).all() >= -1e-8


def is_kernel_matrix__tolerance_sign(K):
    """Has the tolerance on the wrong side of 0, so singular matrices fail."""
    return np.allclose(K, K.T) and np.linalg.eigvalsh(K).min() >= 1e-8


def is_kernel_matrix__right(K):
    """Tries a Cholesky factorisation of the shifted matrix."""
    try:
        np.linalg.cholesky(K + 1e-8 * np.eye(len(K)))
    except np.linalg.LinAlgError:
        return False
    return np.abs(K - K.T).max() < 1e-8


def mercer_witness__row(K):
    """Takes a row of the eigenvector matrix, not a column."""
    values, vectors = np.linalg.eigh(K)
    return vectors[0] if values[0] < -1e-8 else None


def mercer_witness__unsorted(K):
    """Assumes that np.linalg.eig puts the smallest eigenvalue first."""
    values, vectors = np.linalg.eig(K)
    return vectors[:, 0].real if values[0].real < -1e-8 else None


def mercer_witness__right(K):
    """A short sum of all the negative eigenvectors."""
    values, vectors = np.linalg.eigh(K)
    if values[0] < -1e-8:
        return list(1e-3 * vectors[:, values < -1e-8].sum(axis=1))


def kernel_perceptron__assigns(K, y, epochs):
    """Has =+ for +=, so a count never passes 1."""
    alpha = np.zeros(len(y))
    for _ in range(epochs):
        for i in range(len(y)):
            if y[i] * (K[i] @ (alpha * y)) <= 0:
                alpha[i] = +1
    return alpha


def kernel_perceptron__stale_scores(K, y, epochs):
    """Computes the scores once a pass, not after each update."""
    alpha = np.zeros(len(y))
    for _ in range(epochs):
        alpha += y * (K @ (alpha * y)) <= 0
    return alpha


def kernel_perceptron__right(K, y, epochs):
    """Keeps running scores, and counts in a list."""
    counts, scores = [0] * len(y), np.zeros(len(y))
    for i in list(range(len(y))) * epochs:
        if not y[i] * scores[i] > 0:
            counts[i] += 1
            scores += y[i] * K[:, i]
    return counts


def classify__test_not_scaled(X_train, y_train, X_test):
    """Standardises the training data but not the test data."""
    X = (X_train - X_train.mean(0)) / X_train.std(0)
    nearest = ((X_test[:, None] - X) ** 2).sum(2).argsort(1)[:, :5]
    return np.sign(y_train[nearest].sum(1))


def classify__no_axis(X_train, y_train, X_test):
    """Standardises without an axis, so all features share one scale."""
    X, Z = ((A - X_train.mean()) / X_train.std() for A in (X_train, X_test))
    nearest = ((Z[:, None] - X) ** 2).sum(2).argsort(1)[:, :5]
    return np.sign(y_train[nearest].sum(1))


def classify__right(X_train, y_train, X_test):
    """Kernel ridge regression, tuned by leave-one-out error."""
    X, Z = ((A - X_train.mean(0)) / X_train.std(0) for A in (X_train, X_test))
    D, fits = ((X[:, None] - X) ** 2).sum(2), []
    for gamma in (0.1, 0.4, 1.6):
        inverse = np.linalg.inv(np.exp(-gamma * D) + 0.1 * np.eye(len(X)))
        alpha = inverse @ y_train
        fits.append((np.mean((alpha / inverse.diagonal()) ** 2), gamma, alpha))
    _, gamma, alpha = min(fits)
    return np.where(np.exp(-gamma * ((Z[:, None] - X) ** 2).sum(2)) @ alpha < 0, -1, 1)
