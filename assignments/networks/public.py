"""What the public checks pass to your code, and how they judge it. None of it solves a question.

A function whose first argument is `student` runs beside your code, and calls it by that name.
"""

import numpy as np
import torch
from torch import nn

from mlgrade import as_array, expect, expect_close

REFUSED = "ValueError"


def expect_budget(call, name, budget):
    expect(
        call.count(name) <= budget,
        f"You called {name} {call.count(name)} times, and the budget here is {budget}.",
        cause="over_budget",
    )


def judge_large_scores(call, expected):
    try:
        expect_close(call.value, expected)
    except AssertionError as mismatch:
        loss = call.value[0] if isinstance(call.value, tuple) and call.value else None
        if isinstance(loss, float) and 3 < loss < expected[0] / 2 and expected[0] > 100:
            mismatch.cause = "clipped"
        raise


def ripple_slope(A, w):
    """The gradient of a smooth function that is far from quadratic."""
    return np.reshape(A.T @ np.sin(A @ np.ravel(w)), np.shape(w))


def judge_difference(call, expected):
    try:
        expect_close(call.value, expected, rtol=1e-7)
    except AssertionError as mismatch:
        mismatch.cause = _step_mistake(call, mismatch)
        raise
    expect_budget(call, "grad", 2)


def _step_mistake(call, mismatch):
    """What the points that grad saw say about an inaccurate product."""
    length = np.linalg.norm(call["v"])
    if not length:
        return "zero_over_zero" if mismatch.kind == "finite" else None
    moves = [np.linalg.norm(np.ravel(w) - call["w"]) for (w,) in call.calls("grad")]
    if len(moves) != 2 or 1e-9 < min(moves) <= max(moves) < 5e-4:
        return None
    if not 1e-3 < length < 1e3:
        return None if 1e-9 < max(moves) < 5e-4 else "length_ignored"
    return "poor_step" if min(moves) > 0 else "one_sided" if max(moves) > 0 else None


def hill(A, u):
    return torch.logsumexp(A @ u, dim=0) + torch.sum(torch.cos(u))


def product(student, A, w, v):
    """Your H v for the function `hill`."""
    return student(lambda u: hill(A, u), w.detach(), v.detach())


def product_along_w(student, A, w):
    """As for a model's own weights: w requires gradients and has some already, and v is w."""
    w = w.detach().requires_grad_()
    w.grad = torch.ones_like(w)
    return student(lambda u: hill(A, u), w, w)


def product_and_passes(student, A, w, v):
    """Your H v, and how many backward passes went through the function."""
    passes = []

    def counted(u):
        if (u := u.clone()).requires_grad:
            u.register_hook(lambda _: passes.append(1))
        return hill(A, u)

    return student(counted, w.detach(), v.detach()), len(passes)


def expect_exact(got, expected):
    expect_close(got, expected, rtol=1e-3)
    error = np.linalg.norm(as_array(got).ravel() - as_array(expected)) / float(expected.norm())
    message = f"Your relative error is {error:.0e}, and rounding explains at most 1e-12."
    expect(error <= 1e-12, message, cause="inexact")


def judge_exact(call, expected):
    expect_exact(call.value, expected)


def judge_passes(call, expected):
    got, passes = call.value
    expect_exact(got, expected[0])
    expect(
        passes <= 4, f"You made {passes} backward passes, and 2 are enough.", cause="whole_matrix"
    )


def times(H, u):
    return H @ torch.as_tensor(u, dtype=H.dtype)


def times_mirrored(values, normal, u):
    """H u for an H with these eigenvalues, whose eigenvectors are the axes seen in a mirror."""

    def mirrored(x):
        return x - 2 * normal * (normal @ x)

    return mirrored(values * mirrored(torch.as_tensor(u, dtype=values.dtype)))


def judge_iterate(call, expected):
    if not call["v"].any():
        finite = torch.isfinite(torch.as_tensor(call.value)).all()
        expect(finite, "For v = 0 your result is not finite.", cause="zero_over_zero")
    expect_close(call.value, expected)
    expect_budget(call, "hvp", call["max_iter"] + 1)


def judge_residual(call, expected):
    """Rounding moves the iterates when A is ill-conditioned, so only the residual is judged."""
    v = call["v"]
    x = torch.tensor(as_array(call.value, tuple(v.shape)))
    share = float((call["hvp"](x) + call["damping"] * x - v).norm() / v.norm())
    steps = call.count("hvp")
    cause = "gives_up" if min(len(v) - 1, 50) <= steps < call["max_iter"] else None
    if str(getattr(call.value, "dtype", "")).endswith("float32"):
        cause = "single_precision"
    expect(
        share <= 2 * call["tol"],
        f"After {steps} products ‖Ax − v‖ is {share:.3g} of ‖v‖, and tol is {call['tol']:g}.",
        cause=cause,
    )
    expect_budget(call, "hvp", call["max_iter"] + 1)


def solution_or_refusal(student, H, v, damping):
    try:
        return student(lambda u: times(H, u), v, damping, 1e-10, 6)
    except ValueError:
        return REFUSED


def judge_refusal(call, expected):
    refused = isinstance(call.value, str)
    if isinstance(expected, str):
        expect(refused, "A direction p has pᵀAp ≤ 0 here, and you raised no ValueError.")
    else:
        expect(not refused, "You raised ValueError, though H + damping·I is positive definite.")
        expect_close(call.value, expected)


def classifier(layers):
    """Linear layers with these weights and biases, and tanh between them."""
    modules = []
    for weight, bias in layers:
        modules += [nn.Linear(*weight.T.shape), nn.Tanh()]
        modules[-2].weight, modules[-2].bias = nn.Parameter(weight), nn.Parameter(bias)
    return nn.Sequential(*modules[:-1])


def effects(student, layers, X, y, X_test, y_test, ridge, damping):
    return student(classifier(layers), X, y, X_test, y_test, ridge, damping)


def accuracy(answer, labels):
    got = as_array(answer)
    expect(
        got.shape != (len(labels), 3),
        "You returned three numbers for each row, and not a label.",
        cause="scores_for_labels",
    )
    return float(np.mean(as_array(got, (len(labels),)) == np.asarray(labels)))


def judge_validation(call, expected):
    share = accuracy(call.value, expected)
    expect(
        share >= 0.85,
        f"You get {share:.1%} of the validation set right, and points start at 85%.",
        cause="near_chance" if share < 0.42 else None,
    )
