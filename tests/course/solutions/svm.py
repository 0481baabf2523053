"""A correct solution in plain loops (model-written), as a careful beginner might hand it in."""

import math

import numpy as np


def score(w, b, x):
    total = b
    for j in range(len(w)):
        total += w[j] * x[j]
    return total


def predict(w, b, X):
    return np.array([1 if score(w, b, x) >= 0 else -1 for x in X])


def perceptron(X, y, epochs):
    w, b = [0.0] * len(X[0]), 0
    for _ in range(epochs):
        for i in range(len(X)):
            if y[i] * score(w, b, X[i]) <= 0:
                for j in range(len(w)):
                    w[j] += y[i] * X[i][j]
                b += y[i]
    return w, b


def functional_margin(w, b, X, y):
    return min(y[i] * score(w, b, X[i]) for i in range(len(X)))


def geometric_margin(w, b, X, y):
    return functional_margin(w, b, X, y) / math.sqrt(score(w, 0, w))


def primal_objective(w, b, X, y, C):
    total = score(w, 0, w) / 2
    for i in range(len(X)):
        total += C * max(0, 1 - y[i] * score(w, b, X[i]))
    return total


def lagrangian(w, b, alpha, X, y):
    total = score(w, 0, w) / 2
    for i in range(len(X)):
        total += alpha[i] * (1 - y[i] * score(w, b, X[i]))
    return total


def dual_objective(alpha, K, y):
    total = sum(alpha)
    for i in range(len(y)):
        for j in range(len(y)):
            total -= alpha[i] * alpha[j] * y[i] * y[j] * K[i][j] / 2
    return total


def kkt_violation(alpha, b, K, y, C):
    f = decision_function(alpha, b, y, K)
    worst = abs(score(alpha, 0, y))
    for i in range(len(y)):
        nudged = min(max(alpha[i] + 1 - y[i] * f[i], 0), C)
        worst = max(worst, abs(alpha[i] - nudged))
    return worst


def solve_dual(K, y, C):
    n = len(y)
    top = [C if label > 0 else 0 for label in y]
    bottom = [0 if label > 0 else -C for label in y]
    beta, r = [0.0] * n, list(y)
    while True:
        i = max((k for k in range(n) if beta[k] < top[k]), key=lambda k: r[k])
        j = min((k for k in range(n) if beta[k] > bottom[k]), key=lambda k: r[k])
        if r[i] - r[j] < 1e-5:
            return [beta[k] * y[k] for k in range(n)]
        eta = max(K[i][i] + K[j][j] - 2 * K[i][j], 1e-12)
        t = min((r[i] - r[j]) / eta, top[i] - beta[i], beta[j] - bottom[j])
        beta[i] += t
        beta[j] -= t
        for k in range(n):
            r[k] -= t * (K[k][i] - K[k][j])


def intercept(alpha, K, y, C):
    f = decision_function(alpha, 0, y, K)
    low, high = -math.inf, math.inf
    for i in range(len(y)):
        if 0 < alpha[i] < C:
            return y[i] - f[i]
        if (alpha[i] == 0) == (y[i] == 1):
            low = max(low, y[i] - f[i])
        else:
            high = min(high, y[i] - f[i])
    return (low + high) / 2


def primal_weights(alpha, X, y):
    w = np.zeros(len(X[0]))
    for i in range(len(X)):
        w += alpha[i] * y[i] * X[i]
    return w


def decision_function(alpha, b, y, K_test):
    weights = [alpha[j] * y[j] for j in range(len(y))]
    return [score(weights, b, row) for row in K_test]
