"""Plain solutions of the harder part (model-written), which go below those of solutions/."""

import numpy as np


def smallest_eigenvalue(hvp, d, rng):
    u = rng.normal(size=d)
    for _ in range(199):
        u = hvp(u / np.linalg.norm(u))
    size = np.linalg.norm(u)
    return size - largest_eigenvalue(lambda p: size * p - hvp(p), d, 199, rng)


def safe_newton(f, grad, hvp_at, w0):
    w = w0
    while np.linalg.norm(g := grad(w)) > 1e-6:
        H = np.array([hvp_at(w, axis) for axis in np.eye(len(w))])
        least = np.linalg.eigvalsh(H)[0]
        if least < 1e-3:
            H = H + (1e-3 - 2 * min(least, 0)) * np.eye(len(w))
        step, here = np.linalg.solve(H, g), f(w)
        while f(w - step) > here - 0.1 * g @ step:
            step = step / 2
        w = w - step
    return w
