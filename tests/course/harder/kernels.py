"""Plain solutions of the harder part (model-written), which go below those of solutions/."""

import numpy as np


def leave_one_out(X, y, sigma, ridges):
    K, errors = np.array(rbf_kernel(X, X, sigma)), []
    for ridge in ridges:
        G = np.linalg.inv(K + ridge * np.eye(len(y)))
        errors.append(np.mean([(G[i] @ y / G[i, i]) ** 2 for i in range(len(y))]))
    return errors


def square_free_kernel(X, Z, degree):
    def k(x, z):
        sums = [1] + [0] * degree
        for product in x * z:
            for size in range(degree, 0, -1):
                sums[size] += product * sums[size - 1]
        return sum(sums)

    return [[k(x, z) for z in Z] for x in X]
