"""Model-written solutions to `hessians`: wrong ones, and unusual ones that are right."""

import math

import numpy as np


def _solve(hvp, v, limit, tol=1e-10):
    x = np.zeros(len(v))
    r = p = v
    for _ in range(limit):
        if np.linalg.norm(r) <= tol * np.linalg.norm(v):
            break
        q = hvp(p)
        a = (r @ r) / (p @ q)
        x, new = x + a * p, r - a * q
        p, r = new + (new @ new) / (r @ r) * p, new
    return x


def hessian_vector_product__right(grad, w, v):
    """Takes a forward difference along the unit direction, then rescales."""
    size = math.hypot(*v)
    if size == 0:
        return [0.0] * len(v)
    return list((grad(w + 1e-7 * v / size) - grad(w)) * size / 1e-7)


def hessian_vector_product__no_two(grad, w, v):
    """Divides a central difference by one step."""
    return (grad(w + 1e-5 * v) - grad(w - 1e-5 * v)) / 1e-5


def hessian_vector_product__not_rescaled(grad, w, v):
    """Normalises v and never scales back."""
    if not np.any(v):
        return np.zeros(len(v))
    u = v / np.linalg.norm(v)
    return (grad(w + 1e-5 * u) - grad(w - 1e-5 * u)) / 2e-5


def hessian_vector_product__right_with_a_coarse_step(grad, w, v):
    """Copies the tolerance as the step of a forward difference."""
    return (grad(w + 1e-3 * v) - grad(w)) / 1e-3


def quadratic_objective__right(H, v, x):
    """Writes out the double sum."""
    return sum(
        x[i] * (sum(H[i][j] * x[j] for j in range(len(x))) / 2 - v[i]) for i in range(len(x))
    )


def quadratic_objective__half_of_both(H, v, x):
    """Halves the linear term too."""
    return 0.5 * (x @ H @ x - v @ x)


def quadratic_objective__elementwise(H, v, x):
    """Uses * for the matrix products, and then sums."""
    return 0.5 * np.sum(x.T * H * x) - v @ x


def quadratic_gradient__right(H, v, x):
    """Averages row i and column i for each coordinate."""
    return [(H[i] @ x + H[:, i] @ x) / 2 - v[i] for i in range(len(x))]


def quadratic_gradient__assumes_symmetric(H, v, x):
    """Uses the formula for a symmetric H."""
    return H @ x - v


def quadratic_gradient__no_half(H, v, x):
    """Forgets the half."""
    return (H + H.T) @ x - v


def inverse_hvp_gradient_descent__right(hvp, v, lr, steps):
    """Sums the Neumann series."""
    term, total = np.array(v, dtype=float), np.zeros(len(v))
    for _ in range(steps):
        total += term
        term = term - lr * hvp(term)
    return (lr * total).tolist()


def inverse_hvp_gradient_descent__starts_at_v(hvp, v, lr, steps):
    """Starts from v."""
    x = v
    for _ in range(steps):
        x = x - lr * (hvp(x) - v)
    return x


def inverse_hvp_gradient_descent__lost_brackets(hvp, v, lr, steps):
    """Applies the rate to Hx only."""
    x = np.zeros(len(v))
    for _ in range(steps):
        x = x - lr * hvp(x) + v
    return x


def inverse_hvp_gradient_descent__one_step_short(hvp, v, lr, steps):
    """Loops from one to steps, exclusive."""
    x = np.zeros(len(v))
    for _ in range(1, steps):
        x = x - lr * (hvp(x) - v)
    return x


def conjugate_gradient__right(hvp, v, max_iter, tol):
    """Conjugates each residual against all the earlier directions."""
    x, r, seen = np.zeros(len(v)), np.array(v, dtype=float), []
    while len(seen) < max_iter and np.linalg.norm(r) > tol * np.linalg.norm(v):
        p = r.copy()
        for old, h_old in seen[::-1][: len(v) - 1]:
            p = p - (p @ h_old) / (old @ h_old) * old
        q = np.array(hvp(p))
        if p @ q <= 1e-280:
            break
        a = (p @ r) / (p @ q)
        x, r = x + a * p, r - a * q
        seen.append((p, q))
    return x


def conjugate_gradient__absolute_tolerance(hvp, v, max_iter, tol):
    """Compares the residual with tol alone."""
    return _solve(hvp, v, max_iter, tol / np.linalg.norm(v) if np.any(v) else 0)


def conjugate_gradient__aliased_direction(hvp, v, max_iter, tol):
    """Starts with p and r as one array, and updates r in place."""
    x, r = np.zeros(len(v)), np.array(v, dtype=float)
    p, rs = r, r @ r
    for _ in range(max_iter):
        if np.sqrt(rs) <= tol * np.linalg.norm(v):
            break
        q = hvp(p)
        a = rs / (p @ q)
        x += a * p
        r -= a * q
        p, rs = r + (r @ r) / rs * p, r @ r
    return x


def conjugate_gradient__two_products(hvp, v, max_iter, tol):
    """Calls hvp twice in each step."""
    x = np.zeros(len(v))
    r = p = v
    for _ in range(max_iter):
        if np.linalg.norm(r) <= tol * np.linalg.norm(v):
            break
        a = (r @ r) / (p @ hvp(p))
        x, new = x + a * p, r - a * hvp(p)
        p, r = new + (new @ new) / (r @ r) * p, new
    return x


def largest_eigenvalue__right(hvp, d, steps, rng):
    """Rescales by the largest entry, and normalises only at the end."""
    u = rng.uniform(-1, 1, d)
    for _ in range(steps):
        u = hvp(u)
        u = u / max(abs(u))
    return math.hypot(*hvp(u / math.hypot(*u)))


def largest_eigenvalue__normalises_last(hvp, d, steps, rng):
    """Normalises only after the loop, which overflows."""
    u = rng.normal(size=d)
    for _ in range(steps):
        u = hvp(u)
    u = u / np.linalg.norm(u)
    return u @ hvp(u)


def largest_eigenvalue__two_products(hvp, d, steps, rng):
    """Calls hvp again for the norm."""
    u = rng.normal(size=d)
    for _ in range(steps):
        u = hvp(u) / np.linalg.norm(hvp(u))
    return u @ hvp(u)


def largest_eigenvalue__ones_start(hvp, d, steps, rng):
    """Starts from the vector of ones, not a random one."""
    u = np.ones(d)
    for _ in range(steps):
        u = hvp(u)
        u = u / np.linalg.norm(u)
    return u @ hvp(u)


def newton_cg__right(grad, hvp_at, w0, steps):
    """Solves by the conjugate residual method."""
    path = [np.array(w0, dtype=float)]
    for _ in range(steps):
        w = path[-1]
        g = np.array(grad(w), dtype=float)
        scale = np.max(np.abs(g)) or 1.0
        s, r = np.zeros(len(w)), g / scale
        p, q, last = s, s, 1.0
        while np.linalg.norm(r) > 1e-11:
            hr = hvp_at(w, r)
            now = r @ hr
            p, q, last = r + now / last * p, hr + now / last * q, now
            s, r = s + now / (q @ q) * p, r - now / (q @ q) * q
        path.append(w - scale * s)
    return np.stack(path)


def newton_cg__stale_hessian(grad, hvp_at, w0, steps):
    """Always uses the Hessian at w0."""
    path = [w0]
    for _ in range(steps):
        path.append(path[-1] - _solve(lambda u: hvp_at(w0, u), grad(path[-1]), 1000))
    return np.array(path)


def newton_cg__only_d_iterations(grad, hvp_at, w0, steps):
    """Trusts d conjugate-gradient steps to be exact in floating point."""
    path = [w0]
    for _ in range(steps):
        path.append(path[-1] - _solve(lambda u: hvp_at(path[-1], u), grad(path[-1]), len(w0)))
    return np.array(path)


def newton_cg__double_negative(grad, hvp_at, w0, steps):
    """Solves for minus the gradient, and subtracts as well."""
    path = [w0]
    for _ in range(steps):
        path.append(path[-1] - _solve(lambda u: hvp_at(path[-1], u), -grad(path[-1]), 1000))
    return np.array(path)
