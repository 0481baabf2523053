"""How the public checks judge questions that have many right answers. None of this solves one."""

import numpy as np

from mlgrade import as_array, as_number, expect, show

FEASIBLE = 1e-6
GAP = 1e-3


def judge_multipliers(call, recorded):
    """α is feasible and nearly optimal. The objective is read off its recorded Taylor expansion."""
    K, y, C = call["K"], call["y"], call["C"]
    alpha = read_multipliers(call.value, K, C)
    low, high, balance = alpha.argmin(), alpha.argmax(), alpha @ y
    signed = np.all(alpha * y >= -FEASIBLE) and abs(alpha.sum()) <= FEASIBLE
    expect(
        alpha[low] >= -FEASIBLE,
        f"Your α is not feasible: α[{low}] = {alpha[low]:.7g} is negative.",
        cause="signed_weights" if signed else "leaves_the_box",
    )
    expect(
        alpha[high] <= C + FEASIBLE,
        f"Your α is not feasible: α[{high}] = {alpha[high]:.9g} is above C = {C:g}.",
        cause="above_c",
    )
    expect(
        abs(balance) <= FEASIBLE,
        f"Your α is not feasible: Σ αᵢyᵢ = {balance:.7g}, and it must be 0 to within 1e-6.",
        cause="out_of_balance",
    )
    best, away = recorded["best"], alpha - recorded["optimum"]
    expect(
        alpha.max() > FEASIBLE,
        f"Your α is all zeros, with a dual objective of 0; the best is {best:.7g}. If a solver "
        "never leaves its start, check the sign of its step and its test for stopping.",
    )
    gap = np.sum((recorded["bend"] @ away) ** 2) - recorded["slope"] @ away
    expect(
        gap <= GAP * best,
        f"Your α is feasible, but its dual objective is {best - gap:.7g}. The best is {best:.7g}, "
        f"so you are {gap / best:.2%} short, and 0.1% is allowed.",
        cause="short_of_the_optimum",
    )


def read_multipliers(value, K, C):
    try:
        return as_array(value, (len(K),))
    except AssertionError as mismatch:
        if mismatch.kind == "finite" and np.isinf(C):
            expect(False, f"{mismatch} Here C is infinite.", cause="infinite_c")
        if mismatch.kind == "finite" and len(np.unique(K, axis=0)) < len(K):
            expect(False, f"{mismatch} Here some rows repeat.", cause="zero_curvature")
        raise


def judge_intercept(call, interval):
    """b lies in the recorded interval of intercepts that meet the KKT conditions."""
    b, (low, high) = as_number(call.value), interval
    allowed = f"b = {low:.7g}" if high - low < 1e-9 else f"{low:.7g} ≤ b ≤ {high:.7g}"
    expect(
        low - 1e-5 <= b <= high + 1e-5,
        f"Your result is {show(b)}, but the KKT conditions hold only for {allowed}.",
    )


### BEGIN PART harder
def squared_slack_objective(beta, b, K, y, C):
    sums = np.einsum("ij,j", K, beta)
    return float(np.inner(beta, sums) / 2 + C * np.sum(np.clip(y * (sums + b) - 1, None, 0) ** 2))


def judge_squared_slack(call, least):
    pair, K = call.value, call["K"]
    expect(isinstance(pair, tuple | list) and len(pair) == 2, "Return a pair (β, b).")
    beta, b = as_array(pair[0], (len(K),)), as_number(pair[1])
    value = squared_slack_objective(beta, b, K, call["y"], call["C"])
    expect(
        value <= least * (1 + GAP),
        f"Your (β, b) has the objective {value:.7g}. The least is {least:.7g}, so you are "
        f"{value / least - 1:.2%} above it, and 0.1% is allowed.",
    )
    expect(value >= least * (1 - GAP), "Your β is so large that rounding decides its objective.")


### END PART
