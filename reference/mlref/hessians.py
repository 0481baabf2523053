"""Multiplying by a Hessian, and by its inverse, without ever forming the matrix.

Vectors are (d,) arrays of floats. `hvp(u)` returns H·u for a symmetric positive definite (d, d)
matrix H. A path is an array with one iterate a row, the start first. `rng` is a
numpy.random.Generator, and is the only source of randomness. Do not modify an argument.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from mlref._types import Array
from mlref._validation import array, integer, number, validated

_quadratic = validated(H=array("d", "d"), v=array("d"), x=array("d"))


@validated(w=array("d"), v=array("d"))
def hessian_vector_product(grad: Callable[[Array], Array], w: Array, v: Array) -> Array:
    """H(w)·v, of shape (d,), from at most two calls to grad.

    grad is the gradient of a smooth, well-scaled loss whose Hessian at w is H(w). The error must
    be within 1e-3 of ‖H(w)·v‖ when 0.1 ≤ ‖v‖ ≤ 10. For v = 0, return zeros.

    Solution: a central difference of the gradient, over a distance that does not depend on ‖v‖.
    """
    length = float(np.linalg.norm(v))
    if length == 0:
        return np.zeros(len(v))
    eps = 1e-5 / length
    return (grad(w + eps * v) - grad(w - eps * v)) / (2 * eps)


@_quadratic
def quadratic_objective(H: Array, v: Array, x: Array) -> float:
    """The number ½xᵀHx − vᵀx, for a (d, d) matrix H."""
    return float(x @ H @ x / 2 - v @ x)


@_quadratic
def quadratic_gradient(H: Array, v: Array, x: Array) -> Array:
    """The gradient of ½xᵀHx − vᵀx in x, of shape (d,), for any square H, symmetric or not.

    Solution: ½(H + Hᵀ)x − v.
    """
    return (H @ x + H.T @ x) / 2 - v


@validated(v=array("d"), lr=number(at_least=0), steps=integer())
def inverse_hvp_gradient_descent(
    hvp: Callable[[Array], Array], v: Array, lr: float, steps: int
) -> Array:
    """The point x, of shape (d,), after `steps` gradient steps on ½xᵀHx − vᵀx from x = 0.

    Each step has the rate lr. x tends to H⁻¹v when 0 < lr < 2/λmax, where λmax is the largest
    eigenvalue of H.
    """
    x: Array = np.zeros(len(v))
    for _ in range(steps):
        x = x - lr * (hvp(x) - v)
    return x


@validated(v=array("d"), max_iter=integer(), tol=number(at_least=0))
def conjugate_gradient(hvp: Callable[[Array], Array], v: Array, max_iter: int, tol: float) -> Array:
    """The point x, of shape (d,), after `max_iter` conjugate-gradient steps on Hx = v from x = 0.

    Return x sooner, as soon as ‖Hx − v‖ ≤ tol·‖v‖. For v = 0, return zeros. Call hvp at most
    max_iter + 1 times. Early iterates are compared on well-conditioned H only.

    Solution: update the residual r = v − Hx along with x, so that a step needs one product.
    """
    x: Array = np.zeros(len(v))
    r = p = v
    for _ in range(max_iter):
        if np.linalg.norm(r) <= tol * np.linalg.norm(v):
            break
        Hp = hvp(p)
        curvature = p @ Hp
        if abs(curvature) < 1e-300:  # With tol = 0, p shrinks until this underflows.
            break
        if curvature < 0:
            raise ValueError("hvp must multiply by a positive definite matrix")
        alpha = (r @ r) / curvature
        x, r_next = x + alpha * p, r - alpha * Hp
        beta = (r_next @ r_next) / (r @ r)
        r, p = r_next, r_next + beta * p
    return x


@validated(d=integer(at_least=1), steps=integer())
def largest_eigenvalue(
    hvp: Callable[[Array], Array], d: int, steps: int, rng: np.random.Generator
) -> float:
    """An estimate of the largest eigenvalue of H, from `steps` steps of power iteration.

    Start from a random vector drawn with rng. For the last unit vector u, return either the
    Rayleigh quotient uᵀHu or ‖Hu‖: the estimate is judged after convergence. Call hvp at most
    steps + 1 times.
    """
    u = rng.standard_normal(d)
    for _ in range(steps):
        u = hvp(u / np.linalg.norm(u))
    u = u / np.linalg.norm(u)
    return float(u @ hvp(u))


@validated(w0=array("d"), steps=integer())
def newton_cg(
    grad: Callable[[Array], Array], hvp_at: Callable[[Array, Array], Array], w0: Array, steps: int
) -> Array:
    """The path of `steps` full Newton steps w ← w − H(w)⁻¹·grad(w) from w0: (steps + 1, d).

    hvp_at(w, u) returns H(w)·u, and H(w) is positive definite. Solve for each step s to a
    relative residual of 1e-8, so that ‖H(w)·s − grad(w)‖ ≤ 1e-8·‖grad(w)‖.

    Solution: rounding makes conjugate gradient need more than d steps, so allow it many more,
    and makes its running residual drift from the true one, so ask for a digit to spare.
    """
    path = [w0]
    for _ in range(steps):
        w = path[-1]
        path.append(w - conjugate_gradient(partial(hvp_at, w), grad(w), 100 * len(w), 1e-9))
    return np.array(path)


# The rest is asked for only in the assignment's harder part.
@validated(d=integer(at_least=1))
def smallest_eigenvalue(hvp: Callable[[Array], Array], d: int, rng: np.random.Generator) -> float:
    """The smallest eigenvalue of a symmetric H, from at most 400 calls to hvp.

    Here H need not be positive definite, and −5 is smaller than 1. Let s > 0 be the largest
    absolute value of an eigenvalue. The error must be within 1e-3·s. The next eigenvalue is at
    least s/5 above the smallest, and d may be in the hundreds.

    Solution: ‖Hu‖ tends to s even when both s and −s are eigenvalues. Then 2sI − H is positive
    definite, and its largest eigenvalue belongs to the smallest of H.
    """
    u = rng.standard_normal(d)
    for _ in range(50):
        u = hvp(u / np.linalg.norm(u))
    shift = 2 * float(np.linalg.norm(u))
    return shift - largest_eigenvalue(lambda p: shift * p - hvp(p), d, 300, rng)


@validated(w0=array("d"))
def safe_newton(
    f: Callable[[Array], float],
    grad: Callable[[Array], Array],
    hvp_at: Callable[[Array, Array], Array],
    w0: Array,
) -> Array:
    """A point w, of shape (d,), next to a local minimum of f, with ‖grad(w)‖ ≤ 1e-6.

    f is smooth, and grows without bound in every direction. Its Hessian is positive definite at
    each minimum, but may be ill-conditioned there, and indefinite elsewhere. hvp_at(w, u) returns
    H(w)·u. w0 is a random point, perhaps far from a minimum, and d ≤ 6. You may make 5,000 calls
    to the three functions in all. Any method will do.

    Solution: damp the Hessian, more after a step that fails and less after one that lowers f.
    """
    w, damping, axes = w0, 1.0, np.eye(len(w0))
    for _ in range(5000 // (len(w) + 3)):
        if np.linalg.norm(g := grad(w)) <= 1e-6:
            return w
        H = np.array([hvp_at(w, axis) for axis in axes])
        shift = damping + max(0, -np.linalg.eigvalsh(H)[0])
        trial = w - np.linalg.solve(H + shift * axes, g)
        w, damping = (trial, damping / 3) if f(trial) <= f(w) else (w, damping * 4)
    raise ValueError("f must have a minimum that 5,000 calls can reach from w0")
