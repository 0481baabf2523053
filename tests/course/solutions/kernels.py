"""A correct solution in plain loops (model-written), as a careful beginner might hand it in."""

import itertools
import math

import numpy as np


def table(k, X, Z):
    K = np.zeros((len(X), len(Z)))
    for i in range(len(X)):
        for j in range(len(Z)):
            K[i, j] = k(X[i], Z[j])
    return K


def linear_kernel(X, Z):
    return table(np.dot, X, Z)


def polynomial_kernel(X, Z, degree, c):
    return (c + linear_kernel(X, Z)) ** degree


def rbf_kernel(X, Z, sigma):
    def k(x, z):
        return math.exp(-(math.dist(x, z) ** 2) / (2 * sigma**2))

    return table(k, X.tolist(), Z.tolist())


def gram_matrix(k, X):
    return table(k, X, X)


def exponents(d, degree):
    return [a for a in itertools.product(range(degree + 1), repeat=d) if sum(a) <= degree]


def feature_count(d, degree):
    return len(exponents(d, degree))


def polynomial_features(X, degree, c):
    n, d = X.shape
    features = np.zeros((n, feature_count(d, degree)))
    for column, powers in enumerate(exponents(d, degree)):
        rest = degree - sum(powers)
        coefficient = math.factorial(degree) / math.factorial(rest) * c**rest
        for power in powers:
            coefficient /= math.factorial(power)
        for i in range(n):
            features[i, column] = math.sqrt(coefficient)
            for j in range(d):
                features[i, column] *= X[i, j] ** powers[j]
    return features


def is_kernel_matrix(K):
    for i in range(len(K)):
        for j in range(i):
            if abs(K[i, j] - K[j, i]) > 1e-8:
                return False
    return min(np.linalg.eigvalsh(K)) > -1e-8


def mercer_witness(K):
    if is_kernel_matrix(K):
        return None
    values, vectors = np.linalg.eigh(K)
    return vectors[:, np.argmin(values)]


def kernel_perceptron(K, y, epochs):
    alpha = [0] * len(y)
    for _ in range(epochs):
        for i in range(len(y)):
            score = sum(alpha[j] * y[j] * K[i, j] for j in range(len(y)) if alpha[j])
            if y[i] * score <= 0:
                alpha[i] += 1
    return alpha


def classify(X_train, y_train, X_test):
    mean, spread = X_train.mean(axis=0), X_train.std(axis=0)
    X, Z = (X_train - mean) / spread, (X_test - mean) / spread
    alpha = kernel_perceptron(rbf_kernel(X, X, 0.7), y_train, 5)
    return [1 if np.dot(row, alpha * y_train) >= 0 else -1 for row in rbf_kernel(Z, X, 0.7)]
