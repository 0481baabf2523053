"""Wrong solutions (model-written), each with what to tell a student who behaves like it.

A backward pass here gets the solution's cache.
"""

from functools import partial

import nettools
import networks
import numpy as np
import torch
from torch import nn

from checks import (
    affine_backward,
    affine_forward,
    backpropagate,
    classify,
    conjugate_gradient,
    gate_backward,
    gate_forward,
    hvp_by_autograd,
    hvp_by_differences,
    network,
    removal_effects,
    softmax_cross_entropy,
)

cross_entropy = nn.functional.cross_entropy
norm = np.linalg.norm
HALVES_SWAPPED = (
    "The halves have changed places: tanh takes the left one, and the sigmoid the right."
)
ALTERNATE_COLUMNS = "You take every other column. a is the whole left half, and g the right."


@affine_forward.mistake("The bias is missing.")
def bias_missing(x, W, b):
    return x @ W, (x, W)


@affine_backward.mistake("Every example uses the same b, so db is a sum over them, and not a mean.")
def bias_averaged(dout, cache):
    x, W = cache
    return dout @ W.T, x.T @ dout, dout.mean(axis=0)


@affine_backward.mistake(
    "You divide by the number of examples. If the loss is a mean, dout holds that factor already."
)
def averaged_again(dout, cache):
    x, W = cache
    return dout @ W.T, x.T @ dout / len(x), dout.mean(axis=0)


@affine_backward.mistake("db is summed along the wrong axis. It needs one entry for each output.")
def wrong_axis(dout, cache):
    x, W = cache
    return dout @ W.T, x.T @ dout, dout.sum(axis=1)


@affine_backward.mistake("Your dW is transposed. A gradient has the shape of its parameter.")
def weights_transposed(dout, cache):
    x, W = cache
    return dout @ W.T, dout.T @ x, dout.sum(axis=0)


def sigmoid(g):
    return np.exp(-np.logaddexp(0, -g))


@gate_forward.mistake(HALVES_SWAPPED)
def halves_swapped(z):
    a, g = np.split(z, 2, axis=1)
    return np.tanh(g) * sigmoid(a), None


@gate_forward.mistake(ALTERNATE_COLUMNS)
def alternate_columns(z):
    return np.tanh(z[:, ::2]) * sigmoid(z[:, 1::2]), None


@gate_forward.mistake("Your sigmoid falls as g grows. Check the sign in its exponent.")
def sigmoid_mirrored(z):
    a, g = np.split(z, 2, axis=1)
    return np.tanh(a) * sigmoid(-g), None


@gate_backward.mistake(
    "The output is a product, so each factor's derivative is multiplied by the other factor."
)
def other_factor_missing(dout, cache):
    t, s = cache
    return np.hstack([dout * (1 - t**2), dout * s * (1 - s)])


@gate_backward.mistake("These are the gate's own derivatives. The chain rule also needs dout.")
def dout_missing(dout, cache):
    return networks.gate_backward(np.ones_like(dout), cache)


@gate_backward.mistake("The two halves of dz have changed places. They go in the order of z's.")
def halves_swapped(dout, cache):
    return np.roll(networks.gate_backward(dout, cache), dout.shape[1], axis=1)


@gate_backward.mistake("You apply tanh to what is already tanh(a). Check what your cache holds.")
def tanh_twice(dout, cache):
    t, s = cache
    return np.hstack([dout * s * (1 - np.tanh(t) ** 2), dout * t * s * (1 - s)])


@gate_backward.mistake("Your derivative of tanh has the form of the sigmoid's. They differ.")
def tanh_as_sigmoid(dout, cache):
    t, s = cache
    return np.hstack([dout * s * t * (1 - t), dout * t * s * (1 - s)])


@softmax_cross_entropy.mistake("The loss is a mean over the examples, so its gradient is too.")
def gradient_of_sum(scores, y):
    loss, dscores = networks.softmax_cross_entropy(scores, y)
    return loss, dscores * len(y)


@softmax_cross_entropy.mistake("You sum over the examples. This loss is their mean.")
def summed(scores, y):
    loss, dscores = networks.softmax_cross_entropy(scores, y)
    return loss * len(y), dscores * len(y)


@softmax_cross_entropy.mistake("Your loss is a mean over all entries. Divide by the rows alone.")
def mean_over_entries(scores, y):
    loss, dscores = networks.softmax_cross_entropy(scores, y)
    return loss / scores.shape[1], dscores


@softmax_cross_entropy.mistake("Your gradient has the wrong sign: it points downhill.")
def sign_reversed(scores, y):
    loss, dscores = networks.softmax_cross_entropy(scores, y)
    return loss, -dscores


def by_probabilities(scores, y, shift, floor=0.0, axis=1):
    p = np.exp(scores - shift)
    p = p / p.sum(axis=axis, keepdims=True)
    loss = -np.mean(np.log(np.maximum(p[np.arange(len(y)), y], floor)))
    return loss, (p - np.eye(scores.shape[1])[y]) / len(y)


@softmax_cross_entropy.mistake("You normalise each column. An example's scores are a row.")
def wrong_axis(scores, y):
    return by_probabilities(scores, y, scores.max(axis=0), axis=0)


@softmax_cross_entropy.mistake(
    "You shift all scores by one number, so a row far below the others underflows to 0/0."
)
def one_shift_for_all(scores, y):
    return by_probabilities(scores, y, scores.max())


@softmax_cross_entropy.mistake(
    "A tiny probability rounds to 0 before you take its logarithm. Simplify log(exp(·)) on paper."
)
def log_of_zero(scores, y):
    return by_probabilities(scores, y, scores.max(axis=1, keepdims=True))


@softmax_cross_entropy.mistake(
    "Your loss stops growing once a probability is tiny, as it does if you clip it or add an ε. "
    "Find the logarithm without forming the probability."
)
def clipped(scores, y):
    return by_probabilities(scores, y, scores.max(axis=1, keepdims=True), floor=1e-12)


def sweep(params, X, y, repeats, order=reversed, skip=np.add, gather=np.add):
    """`backpropagate`, with a choice of the three things that go wrong in it."""
    h, first = networks.affine_forward(X, params["W1"], params["b1"])
    caches, grads = [], {name: np.zeros_like(value) for name, value in params.items()}
    for _ in range(repeats):
        z, affine = networks.affine_forward(h, params["W2"], params["b2"])
        update, gate = networks.gate_forward(z)
        h, caches = h + update, [*caches, (affine, gate)]
    scores, last = networks.affine_forward(h, params["W3"], params["b3"])
    loss, dscores = networks.softmax_cross_entropy(scores, y)
    dh, grads["W3"], grads["b3"] = networks.affine_backward(dscores, last)
    for affine, gate in order(caches):
        dx, dW, db = networks.affine_backward(networks.gate_backward(dh, gate), affine)
        dh, grads["W2"], grads["b2"] = (
            skip(dh, dx),
            gather(grads["W2"], dW),
            gather(grads["b2"], db),
        )
    _, grads["W1"], grads["b1"] = networks.affine_backward(dh, first)
    return loss, grads


@backpropagate.mistake(
    "h reaches the next h by two routes, and you follow only the one through the block."
)
def skip_forgotten(params, X, y, repeats):
    return sweep(params, X, y, repeats, skip=lambda dh, dx: dx)


@backpropagate.mistake(
    "h reaches the next h by two routes, and you follow only the one around the block."
)
def block_forgotten(params, X, y, repeats):
    return sweep(params, X, y, repeats, skip=lambda dh, dx: dh)


@backpropagate.mistake("Every repeat uses W2 and b2, but you keep the gradient from only one.")
def overwritten(params, X, y, repeats):
    return sweep(params, X, y, repeats, gather=lambda old, new: new)


@backpropagate.mistake("You add up the repeats' gradients in W2, but not those in b2.")
def bias_overwritten(params, X, y, repeats):
    return sweep(params, X, y, repeats, gather=lambda old, new: new + old * (new.ndim == 2))


@backpropagate.mistake("You average the repeats' gradients. The chain rule adds them.")
def repeats_averaged(params, X, y, repeats):
    return sweep(params, X, y, repeats, gather=lambda old, new: old + new / repeats)


@backpropagate.mistake(
    "You go through the caches first to last. A backward pass starts at the end."
)
def forward_order(params, X, y, repeats):
    return sweep(params, X, y, repeats, order=list)


@backpropagate.mistake("You use the last repeat's caches for every repeat. Each has its own.")
def one_cache(params, X, y, repeats):
    return sweep(params, X, y, repeats, order=lambda caches: caches[-1:] * len(caches))


def run(net, X, join=torch.add, split=lambda z: z.chunk(2, dim=1), start=lambda h: h):
    h = start(net.first(X))
    for _ in range(net.repeats):
        a, g = split(net.block(h))
        h = join(h, torch.tanh(a) * torch.sigmoid(g))
    return net.last(h)


@network.mistake("The block's output is added to h, and does not replace it.")
class SkipForgotten(networks.Network):
    def forward(self, X):
        return run(self, X, join=lambda h, update: update)


@network.mistake(
    "`h += ...` overwrites a tensor that autograd has cached for the backward pass. Make a new one."
)
class InPlace(networks.Network):
    def forward(self, X):
        return run(self, X, join=torch.Tensor.add_)


@network.mistake(HALVES_SWAPPED)
class HalvesSwapped(networks.Network):
    def forward(self, X):
        return run(self, X, split=lambda z: z.chunk(2, dim=1)[::-1])


@network.mistake(ALTERNATE_COLUMNS)
class AlternateColumns(networks.Network):
    def forward(self, X):
        return run(self, X, split=lambda z: (z[:, ::2], z[:, 1::2]))


@network.mistake("You return probabilities. Return the scores: the loss applies the softmax.")
class SoftmaxApplied(networks.Network):
    def forward(self, X):
        return run(self, X).softmax(dim=1)


@network.mistake("You apply tanh to the first layer's output. This network has nothing there.")
class ExtraActivation(networks.Network):
    def forward(self, X):
        return run(self, X, start=torch.tanh)


def central(grad, w, v, eps):
    return (grad(w + eps * v) - grad(w - eps * v)) / (2 * eps)


@hvp_by_differences.mistake(
    "You move by ε·‖v‖, which is far too long or too short when ‖v‖ is far from 1."
)
def length_ignored(grad, w, v):
    return central(grad, w, v, 1e-5)


@hvp_by_differences.mistake(
    "Your step is too long or too short for an error of 1e-7. Balance the error from curvature "
    "against that from rounding."
)
def poor_step(grad, w, v):
    return central(grad, w, v, 1e-2 / (norm(v) or 1))


@hvp_by_differences.mistake(
    "A one-sided difference is hardly ever this accurate. Spend both calls on a central one."
)
def one_sided(grad, w, v):
    eps = 1e-5 / (norm(v) or 1)
    return (grad(w + eps * v) - grad(w)) / eps


@hvp_by_differences.mistake(
    "You multiply H by the unit vector along v. The product must grow with the length of v."
)
def length_lost(grad, w, v):
    return central(grad, w, v / (norm(v) or 1), 1e-5)


@hvp_by_differences.mistake("For v = 0 you divide by its length, which is 0. Return zeros.")
def zero_over_zero(grad, w, v):
    return central(grad, w, v, 1e-5 / norm(v))


@hvp_by_differences.mistake("You call grad more than twice. One difference along v is enough.")
def over_budget(grad, w, v):
    return v @ [central(grad, w, axis, 1e-5) for axis in np.eye(len(w))]


def with_gradient(f, w):
    w = w if w.requires_grad else w.detach().requires_grad_()
    return w, torch.autograd.grad(f(w), w, create_graph=True)[0]


@hvp_by_autograd.mistake(
    "You differentiate the sum of the gradient, and then multiply by v. That is not H v."
)
def v_outside(f, w, v):
    w, gradient = with_gradient(f, w)
    return torch.autograd.grad(gradient.sum(), w)[0] * v


@hvp_by_autograd.mistake(
    "Your result is H v plus the gradient. Each backward() adds to .grad, which was not empty."
)
def gradient_left_in(f, w, v):
    w, gradient = with_gradient(f, w.detach())
    return torch.autograd.grad(gradient @ v, w)[0] + gradient


@hvp_by_autograd.mistake(
    "When v depends on w, autograd differentiates v as well. It must count as a constant."
)
def v_differentiated(f, w, v):
    w, gradient = with_gradient(f, w)
    return torch.autograd.grad(gradient @ v, w)[0]


@hvp_by_autograd.mistake(
    "You form H a row at a time. Find one number whose gradient is the whole of H v."
)
def whole_matrix(f, w, v):
    w, gradient = with_gradient(f, w)
    return torch.stack([torch.autograd.grad(g, w, retain_graph=True)[0] for g in gradient]) @ v


@hvp_by_autograd.mistake(
    "Your gradient has no record of how it was computed, so it cannot be differentiated again."
)
def no_graph(f, w, v):
    w = w.detach().requires_grad_()
    return torch.autograd.grad(torch.autograd.grad(f(w), w)[0] @ v.detach(), w)[0]


@hvp_by_autograd.mistake(
    "Your product is close but not exact, as with a finite difference or a detour through float32."
)
def inexact(f, w, v):
    return central(torch.func.grad(f), w, v, 1e-4)


def solve(times, v, limit, max_iter, keep=1.0, refuses=lambda p, Ap: p @ Ap <= 0):
    """Conjugate gradient, down to a residual of `limit`. `keep` scales each β."""
    x, r, p = 0 * v, v, v
    for _ in range(max_iter):
        if r.norm() <= limit:
            break
        if refuses(p, Ap := times(p)):
            raise ValueError("not positive definite")
        alpha = (r @ r) / (p @ Ap)
        x, new = x + alpha * p, r - alpha * Ap
        r, p = new, new + keep * (new @ new) / (r @ r) * p
    return x


def damped(hvp, damping):
    return lambda u: hvp(u) + damping * u


@conjugate_gradient.mistake("You solve with H alone. The matrix is H + damping·I.")
def damping_ignored(hvp, v, damping, tol, max_iter):
    return solve(hvp, v, tol * v.norm(), max_iter)


@conjugate_gradient.mistake(
    "You add the damping to each entry of the product. What does damping·I do to a vector?"
)
def damping_added(hvp, v, damping, tol, max_iter):
    return solve(lambda u: hvp(u) + damping, v, tol * v.norm(), max_iter)


@conjugate_gradient.mistake(
    "Each of your directions is just the residual, as if β were 0. That is steepest descent."
)
def steepest_descent(hvp, v, damping, tol, max_iter):
    return solve(damped(hvp, damping), v, tol * v.norm(), max_iter, keep=0)


@conjugate_gradient.mistake("You compare the residual with tol. The test is relative to ‖v‖.")
def absolute_tolerance(hvp, v, damping, tol, max_iter):
    return solve(damped(hvp, damping), v, tol, max_iter)


@conjugate_gradient.mistake("You compare squared norms with tol, and so stop too early.")
def squared_tolerance(hvp, v, damping, tol, max_iter):
    return solve(damped(hvp, damping), v, tol**0.5 * v.norm(), max_iter)


@conjugate_gradient.mistake(
    "You stop with steps to spare and tol not reached. With rounding, even d steps may be too few."
)
def gives_up(hvp, v, damping, tol, max_iter):
    return solve(damped(hvp, damping), v, tol * v.norm(), min(max_iter, len(v)))


@conjugate_gradient.mistake("Your x is float32, which is torch's default. Give it the dtype of v.")
def single_precision(hvp, v, damping, tol, max_iter):
    return networks.conjugate_gradient(hvp, v, damping, tol, max_iter).float()


@conjugate_gradient.mistake("For v = 0 your first step divides 0 by 0. Test before you step.")
def zero_over_zero(hvp, v, damping, tol, max_iter):
    return networks.conjugate_gradient(hvp, v, damping, tol, max_iter) if v.any() else v / 0


@conjugate_gradient.mistake("You call hvp more than once a step. Keep the product, and reuse it.")
def over_budget(hvp, v, damping, tol, max_iter):
    return solve(lambda u: (hvp(u) + hvp(u)) / 2 + damping * u, v, tol * v.norm(), max_iter)


@conjugate_gradient.mistake(
    "You step along a direction in which the quadratic has no lowest point. Raise ValueError there."
)
def curvature_unchecked(hvp, v, damping, tol, max_iter):
    return solve(damped(hvp, damping), v, tol * v.norm(), max_iter, refuses=lambda p, Ap: False)


@conjugate_gradient.mistake("You test the curvature of H. It is H + damping·I that matters.")
def curvature_undamped(hvp, v, damping, tol, max_iter):
    def refuses(p, Ap):
        return p @ Ap <= damping * (p @ p)

    return solve(damped(hvp, damping), v, tol * v.norm(), max_iter, refuses=refuses)


def effects(model, X, y, X_test, y_test, ridge, damping, *, weight=1, pull=0, steps=1000):
    """`weight` scales the Hessian of the data, and `pull` adds w to each example's gradient."""
    scores, w = nettools.as_function(model)

    def loss(rows, labels, u):
        return cross_entropy(scores(u, rows), labels)

    def hvp(u):
        return weight * networks.hvp_by_autograd(partial(loss, X, y), w, u)

    s = torch.func.grad(partial(loss, X_test, y_test))(w)
    if weight:
        s = solve(damped(hvp, ridge + damping), s, 1e-9 * s.norm(), steps, refuses=lambda *_: False)
    slopes = (torch.func.grad(partial(loss, X[[i]], y[[i]]))(w) for i in range(len(y)))
    return torch.stack([(slope + pull * w) @ s for slope in slopes]) / len(y)


@removal_effects.mistake(
    "Your sign is that for adding weight to an example. To leave it out is to take weight away."
)
def sign_reversed(*case):
    return -effects(*case)


@removal_effects.mistake("The objective is a mean, so an example's weight in it is not 1.")
def weight_of_one(model, X, *rest):
    return len(X) * effects(model, X, *rest)


@removal_effects.mistake("You divide by n − 1. The example that goes had a weight of 1/n.")
def one_example_fewer(model, X, *rest):
    return len(X) / (len(X) - 1) * effects(model, X, *rest)


@removal_effects.mistake("You sum the test losses. The effect asked for is on their mean.")
def test_loss_summed(model, X, y, X_test, *rest):
    return len(X_test) * effects(model, X, y, X_test, *rest)


@removal_effects.mistake("The ridge is part of the objective, and so of its Hessian.")
def ridge_missing(model, X, y, X_test, y_test, ridge, damping):
    return effects(model, X, y, X_test, y_test, 0, damping)


@removal_effects.mistake("The penalty is ½·ridge·‖w‖², and yours lacks the ½.")
def ridge_doubled(model, X, y, X_test, y_test, ridge, damping):
    return effects(model, X, y, X_test, y_test, 2 * ridge, damping)


@removal_effects.mistake("The damping is missing from your solve.")
def damping_missing(model, X, y, X_test, y_test, ridge, damping):
    return effects(model, X, y, X_test, y_test, ridge, 0)


@removal_effects.mistake(
    "Each example's gradient includes the penalty's. The penalty stays when an example goes."
)
def ridge_in_each_example(model, X, y, X_test, y_test, ridge, damping):
    return effects(model, X, y, X_test, y_test, ridge, damping, pull=ridge)


@removal_effects.mistake(
    "You take dot products of plain gradients. The inverse Hessian is missing."
)
def no_solve(*case):
    return effects(*case, weight=0)


@classify.mistake("Return the label with the highest score, for each row.")
def scores_for_labels(X, y, X_new):
    return torch.zeros(len(X_new), 3)


@classify.mistake(
    "That is about what guessing gets. Does the training loss fall? Is X_new prepared just as X "
    "was, with the same means and scales?"
)
def near_chance(X, y, X_new):
    return torch.arange(len(X_new)) % 3
