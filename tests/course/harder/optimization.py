"""Plain solutions of the harder part (model-written), which go below those of solutions/."""

import numpy as np


def accelerated_descent(grad, w0, low, high, steps):
    rho = (high**0.5 - low**0.5) / (high**0.5 + low**0.5)
    path = [w0, w0]
    for _ in range(steps):
        w = path[-1]
        path.append(w - (1 - rho) ** 2 / low * grad(w) + rho**2 * (w - path[-2]))
    return path[-1]


def lasso(X, y, penalty, sweeps=10_000):
    w = np.zeros(X.shape[1])
    for _ in range(sweeps):
        old = w.copy()
        for j in range(len(w)):
            w[j] = 0
            pull = X[:, j] @ (y - X @ w)
            if pull > penalty / 2:
                w[j] = (pull - penalty / 2) / (X[:, j] @ X[:, j])
            elif pull < -penalty / 2:
                w[j] = (pull + penalty / 2) / (X[:, j] @ X[:, j])
        if np.abs(w - old).max() < 1e-6:
            break
    return w
