"""Plain solutions of the harder part (model-written), which go below those of solutions/."""

import math

import numpy as np


def rbf_distances(X, y, C, sigma, Z):
    def kernel(A):
        return np.exp([[-(math.dist(a, x) ** 2) / 2 / sigma**2 for x in X] for a in A])

    K = kernel(X)
    alpha = np.array([0 if a < 1e-8 else C if a > C - 1e-8 else a for a in solve_dual(K, y, C)])
    scores = decision_function(alpha, intercept(alpha, K, y, C), y, kernel(Z))
    return np.array(scores) / math.sqrt((alpha * y) @ K @ (alpha * y))


def squared_slack_svm(K, y, C):
    K = K + np.eye(len(y)) / 2 / C
    alpha = solve_dual(K, y, math.inf)
    return alpha * y, intercept(alpha, K, y, math.inf)
