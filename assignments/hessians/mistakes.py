"""Wrong solutions (model-written), each with what to tell a student who behaves like it."""

from functools import partial

import numpy as np

from mlref import hessians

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
SIGN_OF_V = "v has the wrong sign: the objective subtracts vᵀx."


def central(grad, w, v, eps=1e-5):
    return (grad(w + eps * v) - grad(w - eps * v)) / (2 * eps)


@hessian_vector_product.mistake(
    "Your result is twice the product. Check the divisor: a central difference spans 2ε."
)
def central_over_eps(grad, w, v):
    return 2 * central(grad, w, v)


@hessian_vector_product.mistake(
    "Your result is half the product. Check the divisor: a one-sided difference spans ε."
)
def forward_over_2eps(grad, w, v):
    return (grad(w + 1e-6 * v) - grad(w)) / 2e-6


@hessian_vector_product.mistake("You subtract the two gradients the wrong way round.")
def sign_reversed(grad, w, v):
    return -central(grad, w, v)


@hessian_vector_product.mistake(
    "You multiply H by the unit vector along v. The product must grow with the length of v."
)
def length_lost(grad, w, v):
    return central(grad, w, v / (norm(v) or 1))


@hessian_vector_product.mistake(
    "You move every coordinate by the same amount, and multiply by v afterwards. Move along v."
)
def moved_along_ones(grad, w, v):
    return central(grad, w, np.ones(len(w))) * v


@hessian_vector_product.mistake(
    "You returned the number vᵀHv. The difference of gradients is already the product with v."
)
def multiplied_by_v_again(grad, w, v):
    return central(grad, w, v) @ v


@hessian_vector_product.mistake(
    "Your step is so long that the curvature changes along it. You move by ε·‖v‖, not by ε."
)
def step_too_large(grad, w, v):
    return (grad(w + 0.1 * v) - grad(w)) / 0.1


@hessian_vector_product.mistake(
    "Your step is so short that the difference of the gradients is mostly rounding error."
)
def step_too_small(grad, w, v):
    return central(grad, w, v, 1e-15)


@hessian_vector_product.mistake("For v = 0 you divide by its length, which is 0. Return zeros.")
def zero_over_zero(grad, w, v):
    return central(grad, w, v / norm(v)) * norm(v)


@hessian_vector_product.mistake(
    "You call grad more than twice. One difference along v gives the whole product."
)
def over_budget(grad, w, v):
    return v @ [central(grad, w, axis) for axis in np.eye(len(w))]


@quadratic_objective.mistake("The ½ in front of the quadratic term is missing.")
def half_missing(H, v, x):
    return x @ H @ x - v @ x


@quadratic_objective.mistake("The ½ belongs to the quadratic term alone.")
def both_terms_halved(H, v, x):
    return (x @ H @ x - v @ x) / 2


@quadratic_objective.mistake(SIGN_OF_V)
def sign_of_v(H, v, x):
    return x @ H @ x / 2 + v @ x


@quadratic_objective.mistake("The linear term is missing.")
def linear_term_missing(H, v, x):
    return x @ H @ x / 2


@quadratic_objective.mistake("v and x have changed places in the quadratic term.")
def vectors_swapped(H, v, x):
    return v @ H @ v / 2 - v @ x


@quadratic_objective.mistake("`*` multiplies entry by entry. A matrix product is `@`.")
def elementwise(H, v, x):
    return x * H * x / 2 - v * x


@quadratic_gradient.mistake(
    "Your formula needs a symmetric H. Each entry of x meets a column of H as well as a row."
)
def assumes_symmetry(H, v, x):
    return H @ x - v


@quadratic_gradient.mistake(
    "Your formula needs a symmetric H. Each entry of x meets a row of H as well as a column."
)
def transpose_only(H, v, x):
    return H.T @ x - v


@quadratic_gradient.mistake("The ½ of the objective is missing from your gradient.")
def half_missing(H, v, x):
    return (H + H.T) @ x - v


@quadratic_gradient.mistake("x appears twice in xᵀHx, but you differentiated only one of them.")
def product_rule_missing(H, v, x):
    return H @ x / 2 - v


@quadratic_gradient.mistake(SIGN_OF_V)
def sign_of_v(H, v, x):
    return (H + H.T) @ x / 2 + v


@quadratic_gradient.mistake("The gradient of the linear term is missing.")
def linear_term_missing(H, v, x):
    return (H + H.T) @ x / 2


def iterates(x, steps, update):
    path = [x]
    for _ in range(steps):
        path.append(update(path[-1]))
    return np.array(path)


@inverse_hvp_gradient_descent.mistake("You start from v. The start is the zero vector.")
def starts_at_v(hvp, v, lr, steps):
    return iterates(v, steps, lambda x: x - lr * (hvp(x) - v))[-1]


@inverse_hvp_gradient_descent.mistake("You step along the gradient, which is uphill.")
def uphill(hvp, v, lr, steps):
    return iterates(0 * v, steps, lambda x: x + lr * (hvp(x) - v))[-1]


@inverse_hvp_gradient_descent.mistake(SIGN_OF_V)
def sign_of_v(hvp, v, lr, steps):
    return hessians.inverse_hvp_gradient_descent(hvp, -v, lr, steps)


@inverse_hvp_gradient_descent.mistake("The rate must multiply the whole gradient, v included.")
def rate_misses_v(hvp, v, lr, steps):
    return iterates(0 * v, steps, lambda x: x - lr * hvp(x) + v)[-1]


@inverse_hvp_gradient_descent.mistake(
    "You multiply H by v. The gradient needs H times the iterate."
)
def product_with_v(hvp, v, lr, steps):
    return -steps * lr * (hvp(v) - v)


@inverse_hvp_gradient_descent.mistake("You keep the first gradient. It changes as x moves.")
def gradient_at_start(hvp, v, lr, steps):
    return steps * lr * v


@inverse_hvp_gradient_descent.mistake("You take one step too many.")
def one_step_too_many(hvp, v, lr, steps):
    return hessians.inverse_hvp_gradient_descent(hvp, v, lr, steps + 1)


@inverse_hvp_gradient_descent.mistake("You take one step too few.")
def one_step_too_few(hvp, v, lr, steps):
    return hessians.inverse_hvp_gradient_descent(hvp, v, lr, max(steps - 1, 0))


@inverse_hvp_gradient_descent.mistake("You returned the whole path. Return its last point.")
def whole_path(hvp, v, lr, steps):
    return iterates(0 * v, steps, lambda x: x - lr * (hvp(x) - v))


def solve(hvp, v, max_iter, limit, turn=lambda r, p, beta: r + beta * p):
    """Conjugate gradient, down to a residual of `limit`, with `turn` for the next direction."""
    x, r, p = 0 * v, v, v
    for _ in range(max_iter):
        if norm(r) <= limit:
            break
        Hp = hvp(p)
        alpha = (r @ r) / (p @ Hp)
        x, new = x + alpha * p, r - alpha * Hp
        r, p = new, turn(new, p, (new @ new) / (r @ r))
    return x


@conjugate_gradient.mistake(
    "Each of your directions is just the residual, as if β were 0. That is steepest descent."
)
def steepest_descent(hvp, v, max_iter, tol):
    return solve(hvp, v, max_iter, tol * norm(v), lambda r, p, beta: r)


@conjugate_gradient.mistake("The old direction enters the new one with the wrong sign.")
def sign_of_beta(hvp, v, max_iter, tol):
    return solve(hvp, v, max_iter, tol * norm(v), lambda r, p, beta: r - beta * p)


@conjugate_gradient.mistake("Your β is upside down: the new residual belongs on top.")
def beta_inverted(hvp, v, max_iter, tol):
    return solve(hvp, v, max_iter, tol * norm(v), lambda r, p, beta: r + p / beta)


@conjugate_gradient.mistake("Your β is a ratio of norms, where squared norms are needed.")
def beta_not_squared(hvp, v, max_iter, tol):
    return solve(hvp, v, max_iter, tol * norm(v), lambda r, p, beta: r + beta**0.5 * p)


@conjugate_gradient.mistake(
    "Your β is always 1. Keep the old residual's squared norm before you overwrite the residual."
)
def old_residual_lost(hvp, v, max_iter, tol):
    return solve(hvp, v, max_iter, tol * norm(v), lambda r, p, beta: r + p)


@conjugate_gradient.mistake(
    "Your first direction and your residual are one array, so updating the residual in place "
    "changes the direction too. Give each its own copy."
)
def direction_aliases_residual(hvp, v, max_iter, tol):
    x = 0 * v
    p = r = v.copy()
    for _ in range(max_iter):
        if norm(r) <= tol * norm(v):
            break
        Hp, old = hvp(p), r @ r
        alpha = old / (p @ Hp)
        x += alpha * p
        r -= alpha * Hp
        p = r + (r @ r) / old * p
    return x


@conjugate_gradient.mistake(
    "You compare the residual with tol itself. The test is relative to ‖v‖."
)
def absolute_tolerance(hvp, v, max_iter, tol):
    return solve(hvp, v, max_iter, tol)


@conjugate_gradient.mistake(
    "You compare squared norms without squaring tol, and so stop too early."
)
def tolerance_not_squared(hvp, v, max_iter, tol):
    return solve(hvp, v, max_iter, tol**0.5 * norm(v))


@conjugate_gradient.mistake(
    "You compare the residual's squared norm with tol·‖v‖. The test is on the norm itself."
)
def residual_squared(hvp, v, max_iter, tol):
    return solve(hvp, v, max_iter, (tol * norm(v)) ** 0.5)


@conjugate_gradient.mistake("You carry on after the residual is within tol·‖v‖. Stop at once.")
def tolerance_ignored(hvp, v, max_iter, tol):
    return solve(hvp, v, max_iter, 1e-14 * norm(v))


@conjugate_gradient.mistake("You take one step too few when max_iter is what stops you.")
def one_step_too_few(hvp, v, max_iter, tol):
    return solve(hvp, v, max_iter - 1, tol * norm(v))


@conjugate_gradient.mistake("You take one step more than max_iter allows.")
def one_step_too_many(hvp, v, max_iter, tol):
    return solve(hvp, v, max_iter + 1, tol * norm(v))


@conjugate_gradient.mistake(
    "You take a step when the residual is exactly 0, and so divide 0 by 0. Test before every "
    "step, the first included, and let equality stop you."
)
def zero_over_zero(hvp, v, max_iter, tol):
    return solve(hvp, v, max_iter, tol * norm(v) or -1)


@conjugate_gradient.mistake(
    "You call hvp too often. Keep one product a step, and update the residual from it."
)
def over_budget(hvp, v, max_iter, tol):
    return solve(lambda p: (hvp(p) + hvp(p)) / 2, v, max_iter, tol * norm(v))


@conjugate_gradient.mistake(
    "Your step and your β keep the first residual's squared norm. Update it after each step."
)
def squared_norm_not_updated(hvp, v, max_iter, tol):
    x, r, p = 0 * v, v, v
    for _ in range(max_iter):
        if norm(r) <= tol * norm(v):
            break
        product = hvp(p)
        step = (v @ v) / (p @ product)
        x, r = x + step * p, r - step * product
        p = r + (r @ r) / (v @ v) * p
    return x


def power(hvp, u, steps):
    return iterates(u / norm(u), steps, lambda u: (Hu := hvp(u)) / norm(Hu))[-1]


@largest_eigenvalue.mistake("You returned the eigenvector. Return its eigenvalue, a number.")
def eigenvector(hvp, d, steps, rng):
    return power(hvp, rng.standard_normal(d), steps)


@largest_eigenvalue.mistake(
    "You returned the square of the eigenvalue. Check which of your vectors has length 1."
)
def squared(hvp, d, steps, rng):
    return hessians.largest_eigenvalue(hvp, d, steps, rng) ** 2


@largest_eigenvalue.mistake(
    "You returned the cube of the eigenvalue: the vector in your uᵀHu has length λ, and not 1."
)
def cubed(hvp, d, steps, rng):
    return hessians.largest_eigenvalue(hvp, d, steps, rng) ** 3


@largest_eigenvalue.mistake(
    "Your vector overflows or underflows over a long run. Rescale it at every step."
)
def never_rescaled(hvp, d, steps, rng):
    u = iterates(rng.standard_normal(d), steps, hvp)[-1]
    return u @ hvp(u) / (u @ u)


@largest_eigenvalue.mistake(
    "You call hvp too often. Each step needs one product, and the final estimate one more."
)
def over_budget(hvp, d, steps, rng):
    return hessians.largest_eigenvalue(lambda u: (hvp(u) + hvp(u)) / 2, d, steps, rng)


@largest_eigenvalue.mistake(
    "Your start is not drawn from rng. A fixed vector can be orthogonal to the one that you seek."
)
def fixed_start(hvp, d, steps, rng):
    return norm(hvp(power(hvp, np.ones(d), steps)))


@largest_eigenvalue.mistake(
    "Your start depends on something other than rng, such as np.random or a new generator."
)
def other_randomness(hvp, d, steps, rng):
    return norm(hvp(power(hvp, np.random.standard_normal(d), steps)))


@largest_eigenvalue.mistake(
    "You return the length of a vector that you have just normalised, which is always 1."
)
def length_of_unit_vector(hvp, d, steps, rng):
    product = hvp(rng.normal(size=d))
    return norm(product / norm(product))


def newton_step(hvp_at, w, g, max_iter=200, tol=1e-9):
    return solve(partial(hvp_at, w), g, max_iter, tol * norm(g))


@newton_cg.mistake("You keep the Hessian of w0. Each step needs the Hessian at its own iterate.")
def hessian_at_start(grad, hvp_at, w0, steps):
    return iterates(w0, steps, lambda w: w - newton_step(hvp_at, w0, grad(w)))


@newton_cg.mistake("You keep the gradient of w0. Each step needs the gradient at its own iterate.")
def gradient_at_start(grad, hvp_at, w0, steps):
    return iterates(w0, steps, lambda w: w - newton_step(hvp_at, w, grad(w0)))


@newton_cg.mistake("Your step has the wrong sign, so it goes uphill.")
def uphill(grad, hvp_at, w0, steps):
    return iterates(w0, steps, lambda w: w + newton_step(hvp_at, w, grad(w)))


@newton_cg.mistake("You multiply the gradient by H. A Newton step solves a system with H.")
def multiplied_not_solved(grad, hvp_at, w0, steps):
    return iterates(w0, steps, lambda w: w - hvp_at(w, grad(w)))


@newton_cg.mistake(
    "Your steps point the right way, but do not solve their systems to 1e-8. Check the tolerance, "
    "add no damping, and allow many more than d iterations."
)
def solved_roughly(grad, hvp_at, w0, steps):
    return iterates(w0, steps, lambda w: w - newton_step(hvp_at, w, grad(w), tol=1e-6))


@newton_cg.mistake(
    "You allow conjugate gradient d iterations. With rounding it can need more, so let the "
    "tolerance stop it."
)
def only_d_iterations(grad, hvp_at, w0, steps):
    return iterates(w0, steps, lambda w: w - newton_step(hvp_at, w, grad(w), len(w)))


@newton_cg.mistake("`steps` counts Newton steps. The inner solver needs a limit of its own.")
def steps_limit_the_solver(grad, hvp_at, w0, steps):
    return iterates(w0, steps, lambda w: w - newton_step(hvp_at, w, grad(w), steps))


@newton_cg.mistake("Your path leaves out the start, its first row.")
def start_missing(grad, hvp_at, w0, steps):
    return hessians.newton_cg(grad, hvp_at, w0, steps)[1:]


@newton_cg.mistake("You returned one point. Return the path, one iterate a row.")
def last_point_only(grad, hvp_at, w0, steps):
    return hessians.newton_cg(grad, hvp_at, w0, steps)[-1]


@newton_cg.mistake(
    "Your path repeats its last iterate: an update in place changes the rows that you have "
    "already stored, since they are all one array. Store a copy, or make a new array each time."
)
def one_array_many_times(grad, hvp_at, w0, steps):
    return [last_point_only(grad, hvp_at, w0, steps)] * (steps + 1)


@newton_cg.mistake(
    "Every row after the first is the last iterate: you store one array again and again, and "
    "update it in place. Store a copy each time."
)
def only_the_start_copied(grad, hvp_at, w0, steps):
    return [w0, *one_array_many_times(grad, hvp_at, w0, steps)[1:]]
