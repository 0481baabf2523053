"""Model-written solutions to `kernels`: wrong ones, and unusual ones that are right."""

import itertools
import math

import numpy as np


def _distances(X, Z):
    return ((X[:, None] - Z[None]) ** 2).sum(axis=2)


def _ridge(X, y, Z):
    gamma = 1 / X.shape[1]
    a = np.linalg.solve(np.exp(-gamma * _distances(X, X)) + 0.05 * np.eye(len(X)), y)
    return np.where(np.exp(-gamma * _distances(Z, X)) @ a >= 0, 1, -1)


def _monomials(X, degree, c):
    B = np.c_[np.full(len(X), c), X]
    columns, weights = [], []
    for pick in itertools.combinations_with_replacement(range(B.shape[1]), degree):
        columns.append(B[:, list(pick)].prod(axis=1))
        weights.append(
            math.factorial(degree) / math.prod(math.factorial(pick.count(i)) for i in set(pick))
        )
    return np.array(columns).T, np.array(weights)


def linear_kernel__right(X, Z):
    """Multiplies as np.matrix."""
    return np.matrix(X) * np.matrix(Z).T


def linear_kernel__transposed(X, Z):
    """Returns the (m, n) matrix."""
    return Z @ X.T


def linear_kernel__ignores_z(X, Z):
    """Types X for Z."""
    return X @ X.T


def polynomial_kernel__right(X, Z, degree, c):
    """Builds nested lists."""
    return [[(c + float(np.dot(x, z))) ** degree for z in Z] for x in X]


def polynomial_kernel__constant_outside(X, Z, degree, c):
    """Adds c after taking the power."""
    return c + (X @ Z.T) ** degree


def polynomial_kernel__constant_one(X, Z, degree, c):
    """Hard-codes the constant as one."""
    return (1 + X @ Z.T) ** degree


def rbf_kernel__right(X, Z, sigma):
    """Multiplies one-dimensional Gaussians, feature by feature."""
    K = np.ones((len(X), len(Z)))
    for a, b in zip(X.T, Z.T, strict=False):
        K *= np.exp(-0.5 * (np.subtract.outer(a, b) / sigma) ** 2)
    return K


def rbf_kernel__precedence(X, Z, sigma):
    """Writes / 2 * sigma**2 without brackets."""
    return np.exp(-_distances(X, Z) / 2 * sigma**2)


def rbf_kernel__distance_not_squared(X, Z, sigma):
    """Uses the distance, not its square."""
    return np.exp(-np.linalg.norm(X[:, None] - Z, axis=2) / (2 * sigma**2))


def rbf_kernel__sigma_as_variance(X, Z, sigma):
    """Does not square sigma."""
    return np.exp(-_distances(X, Z) / (2 * sigma))


def gram_matrix__right(k, X):
    """Reshapes a flat list of all the pairs into an np.matrix."""
    return np.matrix([k(a, b) for a, b in itertools.product(X, X)]).reshape(len(X), len(X))


def gram_matrix__mirrors(k, X):
    """Fills one triangle and mirrors it."""
    K = np.zeros((len(X), len(X)))
    for i in range(len(X)):
        for j in range(i + 1):
            K[i, j] = K[j, i] = k(X[i], X[j])
    return K


def gram_matrix__shared_rows(k, X):
    """Builds the rows with list multiplication, so they are all one list."""
    K = [[0.0] * len(X)] * len(X)
    for i in range(len(X)):
        for j in range(len(X)):
            K[i][j] = k(X[i], X[j])
    return np.array(K)


def gram_matrix__loops_swapped(k, X):
    """Nests the comprehension the wrong way round."""
    return np.array([[k(x, z) for x in X] for z in X])


def feature_count__right(d, degree):
    """Counts by dynamic programming."""
    counts = [1] + [0] * degree
    for _ in range(d):
        counts = list(itertools.accumulate(counts))
    return sum(counts)


def feature_count__exact_degree(d, degree):
    """Counts the monomials of exactly that degree."""
    return math.comb(d + degree - 1, degree)


def feature_count__ordered(d, degree):
    """Counts ordered products."""
    return sum(d**i for i in range(degree + 1))


def polynomial_features__right(X, degree, c):
    """Expands the power one factor at a time in a dictionary."""
    d = X.shape[1]
    terms = {(0,) * d: 1.0}
    for _ in range(degree):
        new = {}
        for powers, weight in terms.items():
            new[powers] = new.get(powers, 0) + c * weight
            for j in range(d):
                key = (*powers[:j], powers[j] + 1, *powers[j + 1 :])
                new[key] = new.get(key, 0) + weight
        terms = new
    return np.array(
        [
            [
                math.sqrt(terms[p]) * math.prod(float(a) ** e for a, e in zip(x, p, strict=False))
                for p in sorted(terms, reverse=True)
            ]
            for x in X
        ]
    )


def polynomial_features__no_multinomial(X, degree, c):
    """Leaves out the multinomial coefficients."""
    return _monomials(X, degree, math.sqrt(c))[0]


def polynomial_features__coefficients_not_rooted(X, degree, c):
    """Does not take the square roots of the coefficients."""
    F, weights = _monomials(X, degree, math.sqrt(c))
    return F * weights


def polynomial_features__constant_not_rooted(X, degree, c):
    """Appends c, not its square root."""
    F, weights = _monomials(X, degree, c)
    return F * np.sqrt(weights)


def is_kernel_matrix__right(K):
    """Tries a Cholesky factorisation with a little jitter."""
    if any(abs(K[i][j] - K[j][i]) > 1e-8 for i in range(len(K)) for j in range(i)):
        return False
    try:
        np.linalg.cholesky(K + 1e-8 * np.eye(len(K)))
    except np.linalg.LinAlgError:
        return False
    return True


def is_kernel_matrix__no_tolerance(K):
    """Does not forgive rounding in the eigenvalues."""
    return np.allclose(K, K.T) and np.all(np.linalg.eigvalsh(K) >= 0)


def is_kernel_matrix__no_symmetry(K):
    """Never checks symmetry."""
    return np.linalg.eigvalsh(K).min() > -1e-8


def is_kernel_matrix__leading_minors(K):
    """Applies Sylvester's leading minors to semi-definiteness."""
    return np.allclose(K, K.T) and all(
        np.linalg.det(K[:i, :i]) > -1e-8 for i in range(1, len(K) + 1)
    )


def mercer_witness__right(K):
    """Eliminates symmetrically until a pivot fails, and returns a list."""
    M, basis = K + 1e-6 * np.eye(len(K)), np.eye(len(K))
    for i in range(len(K)):
        v = basis[i]
        pivot = v @ M @ v
        if pivot <= 0:
            return (v / np.linalg.norm(v)).tolist()
        basis[i + 1 :] -= np.outer(basis[i + 1 :] @ M @ v / pivot, v)
    return None


def mercer_witness__row_not_column(K):
    """Takes a row of the matrix of eigenvectors."""
    values, vectors = np.linalg.eigh(K)
    return vectors[0] if values[0] < -1e-8 else None


def mercer_witness__no_tolerance(K):
    """Treats rounding as a negative eigenvalue."""
    values, vectors = np.linalg.eigh(K)
    return vectors[:, 0] if values[0] < 0 else None


def mercer_witness__unsorted_eig(K):
    """Assumes that eig sorts the eigenvalues."""
    values, vectors = np.linalg.eig(K)
    return vectors[:, 0].real if values.real.min() < -1e-8 else None


def kernel_perceptron__right(K, y, epochs):
    """Keeps a list of integers, and stops after a clean pass."""
    counts = [0] * len(y)
    for _ in range(epochs):
        before = sum(counts)
        for i, row in enumerate(K):
            if y[i] * np.dot(row, np.multiply(counts, y)) <= 0:
                counts[i] += 1
        if sum(counts) == before:
            break
    return counts


def kernel_perceptron__strict(K, y, epochs):
    """Tests with <, so never leaves zero."""
    a = np.zeros(len(y))
    for _ in range(epochs):
        for i in range(len(y)):
            if y[i] * (K[i] @ (a * y)) < 0:
                a[i] += 1
    return a


def kernel_perceptron__signed_counts(K, y, epochs):
    """Keeps signed coefficients, not counts."""
    a = np.zeros(len(y))
    for _ in range(epochs):
        for i in range(len(y)):
            if y[i] * (K[i] @ a) <= 0:
                a[i] += y[i]
    return a


def kernel_perceptron__sets_one(K, y, epochs):
    """Assigns one instead of adding it."""
    a = np.zeros(len(y))
    for _ in range(epochs):
        for i in range(len(y)):
            if y[i] * (K[i] @ (a * y)) <= 0:
                a[i] = 1
    return a


def classify__right(X_train, y_train, X_test):
    """Averages a few small tanh networks on the features and their squares."""
    mean, sd = X_train.mean(axis=0), X_train.std(axis=0)
    sd = np.where(sd > 0, sd, 1)
    X, Z = (X_train - mean) / sd, (X_test - mean) / sd
    X = np.c_[X, (X * X - 1) / 2, np.ones(len(X))]
    Z = np.c_[Z, (Z * Z - 1) / 2, np.ones(len(Z))]
    rng, score = np.random.default_rng(0), np.zeros(len(Z))
    for _ in range(3):
        params = [rng.normal(size=(X.shape[1], 32)), rng.normal(size=(32, 24)) / 6, np.zeros(24)]
        W, U, v = params
        first, second = [0.0] * 3, [0.0] * 3
        for t in range(1, 1501):
            A = np.tanh(X @ W)
            B = np.tanh(A @ U)
            e = (np.tanh(B @ v / 2) - y_train) / (2 * len(X))
            D = np.outer(e, v) * (1 - B * B)
            shrink = 3e-3 * W / (np.linalg.norm(W, axis=1, keepdims=True) + 1e-9)
            grads = [X.T @ (D @ U.T * (1 - A * A)) + shrink, A.T @ D + 5e-4 * U, B.T @ e + 5e-4 * v]
            for i, g in enumerate(grads):
                first[i] = 0.9 * first[i] + 0.1 * g
                second[i] = 0.99 * second[i] + 0.01 * g * g
                params[i] -= 0.03 * (1 - t / 1600) * first[i] / (np.sqrt(second[i]) + 1e-8)
        score += np.tanh(np.tanh(Z @ W) @ U) @ v
    return [1 if s >= 0 else -1 for s in score]


def classify__unscaled(X_train, y_train, X_test):
    """Applies an RBF kernel to the raw features."""
    return _ridge(X_train, y_train, X_test)


def classify__global_scaling(X_train, y_train, X_test):
    """Standardises without an axis, so with one mean and one deviation."""
    mean, sd = X_train.mean(), X_train.std()
    return _ridge((X_train - mean) / sd, y_train, (X_test - mean) / sd)


def classify__test_not_scaled(X_train, y_train, X_test):
    """Standardises the training set only."""
    return _ridge((X_train - X_train.mean(axis=0)) / X_train.std(axis=0), y_train, X_test)
