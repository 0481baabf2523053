"""Correct solutions (model-written) that differ from the reference. Each must earn full marks."""

import numpy as np

from checks import (
    conjugate_gradient,
    hessian_vector_product,
    inverse_hvp_gradient_descent,
    largest_eigenvalue,
    newton_cg,
    quadratic_gradient,
    quadratic_objective,
)

norm = np.linalg.norm


@hessian_vector_product.variant
def forward_with_a_long_step(grad, w, v):
    return (grad(w + 1e-3 * v) - grad(w)) / 1e-3


@hessian_vector_product.variant
def central_with_a_tiny_step(grad, w, v):
    return (grad(w + 1e-12 * v) - grad(w - 1e-12 * v)) / 2e-12


@hessian_vector_product.variant
def backward_on_lists(grad, w, v):
    return ((grad(list(w)) - grad(list(w - 1e-7 * v))) / 1e-7).tolist()


@hessian_vector_product.variant
def complex_step(grad, w, v):
    return grad(w + 1e-20j * v).imag[:, None] / 1e-20


@quadratic_objective.variant
def loops(H, v, x):
    d = len(x)
    return sum(x[j] * (sum(H[j, k] * x[k] for k in range(d)) / 2 - v[j]) for j in range(d))


@quadratic_objective.variant
def as_a_matrix(H, v, x):
    column = np.asmatrix(x).T
    return 0.5 * column.T * H * column - v * column


@quadratic_gradient.variant
def einsum(H, v, x):
    return (0.5 * np.einsum("jk,k->j", H + H.T, x) - v)[:, None]


@quadratic_gradient.variant
def by_differences(H, v, x):
    def q(u):
        return u @ H @ u / 2 - v @ u

    return [(q(x + step) - q(x - step)) / 2e-5 for step in 1e-5 * np.eye(len(x))]


@inverse_hvp_gradient_descent.variant
def neumann_series(hvp, v, lr, steps):
    total, term = np.zeros_like(v), v
    for _ in range(steps):
        total += lr * term
        term = term - lr * hvp(term)
    return total.tolist()


@inverse_hvp_gradient_descent.variant
def in_columns(hvp, v, lr, steps):
    x = np.zeros((len(v), 1))
    for _ in range(steps):
        x += lr * (v[:, None] - hvp(x))
    return x


@conjugate_gradient.variant
def gradient_and_conjugacy(hvp, v, max_iter, tol):
    """Keeps the gradient, which is minus the residual, and takes β from conjugacy itself."""
    x = np.zeros_like(v)
    g = hvp(x) - v
    p = -g
    for _ in range(max_iter):
        if g @ g <= tol**2 * (v @ v):
            break
        Hp = hvp(p)
        alpha = -(g @ p) / (p @ Hp)
        x, g = x + alpha * p, g + alpha * Hp
        p = (g @ Hp) / (p @ Hp) * p - g
    return x


@conjugate_gradient.variant
def tests_after_the_step(hvp, v, max_iter, tol):
    """In place, with the Polak-Ribière β."""
    x, r, p = np.zeros(len(v)), v.copy(), v.copy()
    for _ in range(max_iter if norm(v) > tol * norm(v) else 0):
        Hp, old = hvp(p), r.copy()
        alpha = float(r @ r) / float(p @ Hp)
        x += alpha * p
        r -= alpha * Hp
        if norm(r) <= tol * norm(v):
            break
        p *= r @ (r - old) / (old @ old)
        p += r
    return list(x)


@largest_eigenvalue.variant
def length_from_a_uniform_start(hvp, d, steps, rng):
    u = rng.random(d)
    for _ in range(steps):
        u = hvp(u / norm(u))
    return norm(u)


@largest_eigenvalue.variant
def random_signs_scaled_by_the_largest_entry(hvp, d, steps, rng):
    u = rng.choice([-1, 1], d)
    for _ in range(steps):
        u = hvp(u)
        u /= np.abs(u).max()
    return np.array([u @ hvp(u) / (u @ u)])


@largest_eigenvalue.variant
def stops_at_an_eigenvector(hvp, d, steps, rng):
    Hu = rng.uniform(-1, 1, (d, 1))
    for _ in range(steps + 1):
        u = Hu / norm(Hu)
        Hu = hvp(u)
        if norm(Hu - (u.T @ Hu) * u) < 1e-10 * norm(Hu):
            break
    return u.T @ Hu


@newton_cg.variant
def forms_the_matrix(grad, hvp_at, w0, steps):
    w = w0
    yield w
    for _ in range(steps):
        w = w - np.linalg.solve([hvp_at(w, axis) for axis in np.eye(len(w))], grad(w))
        yield w


@newton_cg.variant
def just_enough(grad, hvp_at, w0, steps):
    path = np.tile(w0, (steps + 1, 1))
    for t, w in enumerate(path[:-1]):
        step = gradient_and_conjugacy(lambda u, w=w: hvp_at(w, u), -grad(w), 2 * len(w), 1e-8)
        path[t + 1] = w + step
    return path
