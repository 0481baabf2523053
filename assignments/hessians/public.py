"""Test functions that the public checks pass to your code, and the judges that count its calls.

None of them solves a question.
"""

from contextlib import contextmanager

import numpy as np

from mlgrade import as_array, expect, expect_close


def times(H, u):
    return np.reshape(H @ np.ravel(u), np.shape(u))


def times_diagonal(diagonal, u):
    return np.reshape(diagonal * np.ravel(u), np.shape(u))


def valley_slope(A, b, ridge, w):
    """The gradient of a smooth convex loss that is not a quadratic."""
    flat = np.ravel(w)
    return np.reshape(A.T @ np.tanh(A @ flat - b) + ridge * flat, np.shape(w))


def valley_curvature(A, b, ridge, w, u):
    """The Hessian of that one loss at w, times u."""
    weights, flat = 1 - np.tanh(A @ np.ravel(w) - b) ** 2, np.ravel(u)
    return np.reshape(A.T @ (weights * (A @ flat)) + ridge * flat, np.shape(u))


@contextmanager
def blaming(cause):
    """If an expectation in the block fails, name this mistake as its cause."""
    try:
        yield
    except AssertionError as mismatch:
        mismatch.cause = cause
        raise


def expect_budget(call, name, budget):
    expect(
        call.count(name) <= budget,
        f"You called {name} {call.count(name)} times, and the budget here is {budget}.",
        cause="over_budget",
    )


def read_vector(call, *, solved):
    """The result. `solved` says that there came a point with nothing left to do."""
    try:
        return as_array(call.value, call["v"].shape)
    except AssertionError as mismatch:
        if solved and mismatch.kind == "finite":
            mismatch.cause = "zero_over_zero"
        raise


def judge_product(call, expected):
    got = read_vector(call, solved=not call["v"].any())
    with blaming(step_mistake(call, got, expected)):
        expect_close(got, expected, rtol=1e-3)
    expect_budget(call, "grad", 2)


def step_mistake(call, got, expected):
    """Whether the points that grad saw explain an inaccurate product."""
    if call.count("grad") != 2 or not call["v"].any():
        return None
    moves = [np.ravel(w) - call["w"] for (w,) in call.calls("grad")]
    reach = max(map(np.linalg.norm, moves))
    if 0 < reach < 5e-14:
        return "step_too_small"
    roughly_right = np.linalg.norm(got - expected) < 0.3 * np.linalg.norm(expected)
    return "step_too_large" if reach > 0.015 and roughly_right else None


def judge_iterate(call, expected):
    expect_close(call.value, expected)
    expect_budget(call, "hvp", call["max_iter"] + 1)


def judge_finished(call, expected):
    """For systems that are solved exactly before the iterations run out."""
    read_vector(call, solved=call["max_iter"] > 0)
    judge_iterate(call, expected)


def judge_residual(call, expected):
    """Rounding moves the iterates when H is ill-conditioned, so only the residual is judged."""
    v = call["v"]
    share = np.linalg.norm(call["hvp"](as_array(call.value, v.shape)) - v) / np.linalg.norm(v)
    expect(
        share <= 2 * call["tol"],
        f"‖Hx − v‖ is {share:.3g} of ‖v‖, although there were enough steps to reach tol.",
    )
    expect_budget(call, "hvp", call["max_iter"] + 1)


def judge_eigenvalue(call, expected):
    sizes = [np.abs(u).max() for (u,) in call.calls("hvp")[:100]]
    drifted = any(1e100 < size < np.inf or 0 < size < 1e-100 for size in sizes)
    with blaming("never_rescaled" if drifted else None):
        expect_close(call.value, expected, rtol=1e-3)
    expect_budget(call, "hvp", call["steps"] + 1)
    expect(call.count("hvp"), "You never called hvp.")
    start = np.ravel(call.calls("hvp")[0][0])
    # In few dimensions, even random signs could all agree.
    if len(start) >= 40 and start.any():
        expect(np.ptp(start) > 0, "All entries of your start are equal.", cause="fixed_start")


def judge_newton(call, expected, *, rough=0.05):
    """Each step must solve its own system. A first step within `rough` was at least aimed right."""
    path = as_array(call.value, expected.shape)
    shares = []
    for w, step in zip(path, path[:-1] - path[1:], strict=False):
        g = call["grad"](w)
        # Near the minimum the gradient is mostly rounding, so no relative accuracy is asked there.
        shares.append(np.linalg.norm(call["hvp_at"](w, step) - g) / max(np.linalg.norm(g), 1))
    allowed = 2e-8  # the residual that a solver tracks drifts a little from the true one
    aimed = shares and allowed < shares[0] < rough and np.allclose(path[0], call["w0"])
    with blaming("solved_roughly" if aimed else None):
        expect_close(path, expected, rtol=1e-3)
    for t, share in enumerate(shares):
        expect(
            share <= allowed,
            f"Step {t} leaves a relative residual of at least {share:.2g}; the limit is 1e-8.",
            cause="solved_roughly" if share < rough else None,
        )
    expect_close(path[0], call["w0"], what="the first row of your path")


### BEGIN PART harder
def times_mirrored(diagonal, mirror, u):
    """A symmetric matrix with these eigenvalues, times u."""

    def reflect(p):
        return p - 2 * mirror * (mirror @ p) / (mirror @ mirror)

    return np.reshape(reflect(diagonal * reflect(np.ravel(u))), np.shape(u))


def judge_smallest(call, expected):
    smallest, size = expected
    expect_close(call.value, smallest, rtol=0, atol=1e-3 * size)
    expect_budget(call, "hvp", 400)


def profile(shape, u):
    """A function of one variable whose every local minimum is 0, and two derivatives of it."""
    s = 1 + u**2
    if shape == "cone":
        return u**2 / (1 + s**0.5), u / s**0.5, s**-1.5
    if shape == "funnel":
        return np.log1p(u**2), 2 * u / s, 2 * (1 - u**2) / s**2
    return (u**2 - 1) ** 2 / 4, u**3 - u, 3 * u**2 - 1


def height(shape, A, centre, w):
    return float(profile(shape, A @ (np.ravel(w) - centre))[0].sum())


def height_slope(shape, A, centre, w):
    return np.reshape(profile(shape, A @ (np.ravel(w) - centre))[1] @ A, np.shape(w))


def height_curvature(shape, A, centre, w, u):
    curvatures = profile(shape, A @ (np.ravel(w) - centre))[2]
    return np.reshape((curvatures * (A @ np.ravel(u))) @ A, np.shape(u))


def judge_minimum(call, expected):
    calls = sum(call.count(name) for name in ("f", "grad", "hvp_at"))
    w = as_array(call.value, call["w0"].shape)
    slope, value = np.linalg.norm(call["grad"](w)), call["f"](w)
    expect(
        slope <= 1e-6,
        f"The gradient at your w has the norm {slope:.3g}, and the limit is 1e-6.",
        cause="stops_short" if value < call["f"](call["w0"]) else None,
    )
    expect(
        value <= 1e-6,
        f"The gradient at your w is small, but f is {value:.3g} there, and 0 at every minimum.",
        cause="not_a_minimum" if value < 2 else None,
    )
    expect(calls <= 5000, f"You made {calls} calls, and the budget is 5,000.")


### END PART
