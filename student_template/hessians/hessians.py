"""Multiplying by a Hessian, and by its inverse, without ever forming the matrix.

Vectors are (d,) arrays of floats. `hvp(u)` returns H·u for a symmetric positive definite (d, d)
matrix H. A path is an array with one iterate a row, the start first. `rng` is a
numpy.random.Generator, and is the only source of randomness. Do not modify an argument.
"""

# mlgrade kit: 474dc6ba

import numpy as np


def hessian_vector_product(grad, w, v):
    """H(w)·v, of shape (d,), from at most two calls to grad.

    grad is the gradient of a smooth, well-scaled loss whose Hessian at w is H(w). The error must
    be within 1e-3 of ‖H(w)·v‖ when 0.1 ≤ ‖v‖ ≤ 10. For v = 0, return zeros.
    """
    raise NotImplementedError("hessian_vector_product")


def quadratic_objective(H, v, x):
    """The number ½xᵀHx − vᵀx, for a (d, d) matrix H."""
    raise NotImplementedError("quadratic_objective")


def quadratic_gradient(H, v, x):
    """The gradient of ½xᵀHx − vᵀx in x, of shape (d,), for any square H, symmetric or not."""
    raise NotImplementedError("quadratic_gradient")


def inverse_hvp_gradient_descent(hvp, v, lr, steps):
    """The point x, of shape (d,), after `steps` gradient steps on ½xᵀHx − vᵀx from x = 0.

    Each step has the rate lr. x tends to H⁻¹v when 0 < lr < 2/λmax, where λmax is the largest
    eigenvalue of H.
    """
    raise NotImplementedError("inverse_hvp_gradient_descent")


def conjugate_gradient(hvp, v, max_iter, tol):
    """The point x, of shape (d,), after `max_iter` conjugate-gradient steps on Hx = v from x = 0.

    Return x sooner, as soon as ‖Hx − v‖ ≤ tol·‖v‖. For v = 0, return zeros. Call hvp at most
    max_iter + 1 times. Early iterates are compared on well-conditioned H only.
    """
    raise NotImplementedError("conjugate_gradient")


def largest_eigenvalue(hvp, d, steps, rng):
    """An estimate of the largest eigenvalue of H, from `steps` steps of power iteration.

    Start from a random vector drawn with rng. For the last unit vector u, return either the
    Rayleigh quotient uᵀHu or ‖Hu‖: the estimate is judged after convergence. Call hvp at most
    steps + 1 times.
    """
    raise NotImplementedError("largest_eigenvalue")


def newton_cg(grad, hvp_at, w0, steps):
    """The path of `steps` full Newton steps w ← w − H(w)⁻¹·grad(w) from w0: (steps + 1, d).

    hvp_at(w, u) returns H(w)·u, and H(w) is positive definite. Solve for each step s to a
    relative residual of 1e-8, so that ‖H(w)·s − grad(w)‖ ≤ 1e-8·‖grad(w)‖.
    """
    raise NotImplementedError("newton_cg")
