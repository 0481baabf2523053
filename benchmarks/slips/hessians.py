"""Model-written solutions to `hessians`: wrong ones, and unusual ones that are right."""

import numpy as np


def hessian_vector_product__not_rescaled(grad, w, v):
    """Normalises v and never multiplies its norm back in."""
    if not v.any():
        return np.zeros_like(v)
    u = v / np.linalg.norm(v)
    return (grad(w + 1e-5 * u) - grad(w - 1e-5 * u)) / 2e-5


def hessian_vector_product__parentheses(grad, w, v):
    """Divides only the second gradient by the step."""
    return grad(w + 1e-6 * v) - grad(w) / 1e-6


def hessian_vector_product__right(grad, w, v):
    """A backward difference, with a step that scales with w."""
    size = np.linalg.norm(v)
    if size == 0:
        return [0] * len(v)
    h = 1.5e-8 * (1 + np.linalg.norm(w)) / size
    return (grad(w) - grad(w - h * v)) / h


def quadratic_objective__half_of_both(H, v, x):
    """The ½ multiplies both terms."""
    return 0.5 * (x @ H @ x - v @ x)


def quadratic_objective__elementwise(H, v, x):
    """Multiplies with * and sums, so both copies of x broadcast along the columns."""
    return 0.5 * np.sum(x.T * H * x) - np.sum(v * x)


def quadratic_objective__right(H, v, x):
    """As a trace."""
    return np.trace(H @ np.outer(x, x)) / 2 - np.inner(v, x)


def quadratic_gradient__no_half(H, v, x):
    """Symmetrises H and forgets the ½."""
    return (H + H.T) @ x - v


def quadratic_gradient__same_term_twice(H, v, x):
    """Takes x @ H.T for Hᵀx, though it is Hx again."""
    return 0.5 * (H @ x + x @ H.T) - v


def quadratic_gradient__right(H, v, x):
    """Central differences with a step of 1, exact for a quadratic."""

    def f(u):
        return u @ H @ u / 2 - v @ u

    return np.array([(f(x + e) - f(x - e)) / 2 for e in np.eye(len(x))])


def inverse_hvp_gradient_descent__parentheses(hvp, v, lr, steps):
    """The rate multiplies Hx but not v."""
    x = np.zeros_like(v)
    for _ in range(steps):
        x = x - lr * hvp(x) + v
    return x


def inverse_hvp_gradient_descent__wrong_argument(hvp, v, lr, steps):
    """Calls hvp on v, not on x."""
    x = np.zeros_like(v)
    for _ in range(steps):
        x = x - lr * (hvp(v) - v)
    return x


def inverse_hvp_gradient_descent__right(hvp, v, lr, steps):
    """Sums the Neumann series."""
    total, term = 0 * v, v
    for _ in range(steps):
        total, term = total + term, term - lr * hvp(term)
    return lr * total


def conjugate_gradient__aliased(hvp, v, max_iter, tol):
    """p = r is no copy, so the first update of r changes p too."""
    x, r = np.zeros_like(v), v.copy()
    p = r
    for _ in range(max_iter):
        old = r @ r
        if np.sqrt(old) <= tol * np.linalg.norm(v):
            break
        Hp = hvp(p)
        step = old / (p @ Hp)
        x += step * p
        r -= step * Hp
        p = r + (r @ r) / old * p
    return x


def conjugate_gradient__stale_norm(hvp, v, max_iter, tol):
    """Never updates the old squared residual."""
    x, r, p, old = np.zeros_like(v), v.copy(), v.copy(), v @ v
    for _ in range(max_iter):
        if np.linalg.norm(r) <= tol * np.linalg.norm(v):
            break
        Hp = hvp(p)
        step = old / (p @ Hp)
        x, r = x + step * p, r - step * Hp
        p = r + (r @ r) / old * p
    return x


def conjugate_gradient__squared_test(hvp, v, max_iter, tol):
    """Compares the squared residual with the unsquared tolerance."""
    x, r, p = np.zeros_like(v), v.copy(), v.copy()
    for _ in range(max_iter):
        old = r @ r
        if old <= tol * np.linalg.norm(v):
            break
        Hp = hvp(p)
        step = old / (p @ Hp)
        x, r = x + step * p, r - step * Hp
        p = r + (r @ r) / old * p
    return x


def conjugate_gradient__right(hvp, v, max_iter, tol):
    """Makes each direction conjugate to all the earlier ones."""
    x, r, done = np.zeros(len(v)), v, []
    while len(done) < max_iter and np.linalg.norm(r) > tol * np.linalg.norm(v):
        p = r
        for q, Hq in done:
            p = p - (p @ Hq) / (q @ Hq) * q
        if np.linalg.norm(p) <= 1e-15 * np.linalg.norm(v):
            break
        Hp = hvp(p)
        step = (r @ p) / (p @ Hp)
        x, r = x + step * p, r - step * Hp
        done.append((p, Hp))
    return x


def largest_eigenvalue__norm_of_unit(hvp, d, steps, rng):
    """Returns the norm of the vector after normalising it."""
    u = rng.normal(size=d)
    for _ in range(steps):
        u = hvp(u)
        u /= np.linalg.norm(u)
    return np.linalg.norm(u)


def largest_eigenvalue__start_in_loop(hvp, d, steps, rng):
    """Draws a new start in every step."""
    for _ in range(steps):
        u = hvp(rng.normal(size=d))
        u /= np.linalg.norm(u)
    return u @ hvp(u)


def largest_eigenvalue__right(hvp, d, steps, rng):
    """Starts from uniform entries, and rescales by the largest entry."""
    u = rng.random(d)
    for _ in range(steps):
        u = hvp(u)
        u = u / np.abs(u).max()
    return float(u @ hvp(u) / (u @ u))


def newton_cg__hessian_at_start(grad, hvp_at, w0, steps):
    """Uses the Hessian at w0 in every step."""
    path = [w0]
    for _ in range(steps):
        H = np.array([hvp_at(w0, e) for e in np.eye(len(w0))])
        path.append(path[-1] - np.linalg.solve(H, grad(path[-1])))
    return np.array(path)


def newton_cg__no_inverse(grad, hvp_at, w0, steps):
    """Multiplies the gradient by H, not by its inverse."""
    path = [w0]
    for _ in range(steps):
        path.append(path[-1] - hvp_at(path[-1], grad(path[-1])))
    return np.array(path)


def newton_cg__right(grad, hvp_at, w0, steps):
    """Builds H a column at a time and solves directly."""
    path = [w0]
    for _ in range(steps):
        H = np.column_stack([hvp_at(path[-1], e) for e in np.eye(len(w0))])
        path.append(path[-1] + np.linalg.solve(H, -grad(path[-1])))
    return path
