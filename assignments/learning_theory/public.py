"""Judges and test functions for the public checks. None of them solves a question."""

import math

import numpy as np

from mlgrade import as_array, as_number, expect, expect_close


def judge_probability(call, bound):
    """A bound above 1 may be capped there. Any other is compared relatively, however tiny."""
    capped = bound > 1 and math.isclose(as_number(call.value), 1)
    expect_close(call.value, 1.0 if capped else bound)


def judge_sine(call, _):
    """Many numbers are right, so yours is tried on the labels."""
    theta, y = as_number(call.value), np.asarray(call["y"])
    angles = theta * 0.5 ** np.arange(1, len(y) + 1)
    wrong = np.flatnonzero(np.sign(np.sin(angles)) != y)
    if len(wrong):
        i = wrong[0] + 1
        expect(
            False,
            f"Your θ gets {len(wrong)} of {len(y)} labels wrong. At i = {i}, sin(θ·2^(−{i})) is "
            f"{np.sin(angles[i - 1]):.3g}, but y[{i - 1}] is {int(y[i - 1]):+d}.",
            cause=_sine_cause(angles, y, wrong),
        )


def _sine_cause(angles, y, wrong):
    rounding = np.minimum(1e-6, 1e-14 * np.abs(angles[wrong]))
    if np.all(np.abs(np.sin(angles[wrong])) <= rounding):
        return "on_a_zero_of_the_sine"
    if len(y) < 14:  # a few labels can match by luck
        return None
    readings = {
        "labels_negated": -angles,
        "labels_reversed": angles[::-1],
        "counted_from_zero": angles * 2,
        "counted_from_two": angles / 2,
        "pi_missing": angles * np.pi,
    }
    fitting = [name for name, read in readings.items() if np.all(np.sign(np.sin(read)) == y)]
    return fitting[0] if len(fitting) == 1 else None


def judge_estimate(call, error_bar):
    """Your draws are your own, so the estimate need only lie within a recorded error bar."""
    estimate, (exact, radius) = as_number(call.value), error_bar
    draws, m = call["draws"], np.shape(call["A"])[1]
    factors = {"not_divided_by_m": m, "summed_over_draws": draws}
    expect(
        abs(estimate - exact) <= radius,
        f"Your estimate is {estimate:.6g}, but R(A) is {exact:.6g}. For this A, an estimate from "
        f"{draws} sign vectors is within {radius:.2g} of that in all but one run in many millions.",
        cause=next(
            (name for name, k in factors.items() if math.isclose(estimate, k * exact)), None
        ),
    )


def score(weights, offset, z):
    """An affine function of one point, which is a number or a pair of numbers."""
    point = np.ravel(z).tolist()
    if len(point) != len(weights):
        raise ValueError("each of the functions takes one point of the sample at a time")
    return offset + sum(w * x for w, x in zip(weights, point, strict=True))


def side(weights, offset, z):
    """A threshold or a half-plane: ±1 for one point."""
    return 1.0 if score(weights, offset, z) >= 0 else -1.0


### BEGIN PART harder
def follow(rules, X):
    """What a decision list predicts for each row of X."""
    predictions = np.full(len(X), -1.0)
    for j, s, label in rules[::-1]:
        predictions[X[:, int(j)] == s] = label
    return predictions


def judge_list(call, _):
    """Many lists are right, so yours is tried on the sample."""
    X, y = call["X"], call["y"]
    rules, d = as_array(call.value, (None, 3)), X.shape[1]
    expect(len(rules) <= 2 * d, f"You have {len(rules)} rules, and at most {2 * d} are allowed.")
    expect(
        np.isin(rules[:, 0], range(d)).all() and np.isin(rules[:, 1:], (-1, 1)).all(),
        f"In a rule (j, s, label), j is from 0 to {d - 1}, and s and the label are −1 or +1.",
    )
    wrong = np.flatnonzero(follow(rules, X) != y)
    if len(wrong):
        undecided = not any(np.any(X[wrong, int(j)] == s) for j, s, _ in rules)
        backwards = np.all(follow(rules[::-1], X) == y)
        expect(
            False,
            f"Your list is wrong on {len(wrong)} of {len(y)} examples, such as row {wrong[0]}.",
            cause="order_reversed" if backwards else "list_ends_too_soon" if undecided else None,
        )


def judge_switches(call, fewest):
    y, k = call["y"], call["k"]
    labels = as_array(call.value, y.shape)
    expect(np.isin(labels, (-1, 1)).all(), "Each of your labels must be −1 or +1.")
    used, mistakes = np.count_nonzero(np.diff(labels)), np.sum(labels != y)
    expect(
        used <= k,
        f"Your labelling has {used} switches, and k is {k}.",
        cause="one_switch_too_many" if used == k + 1 else None,
    )
    expect(mistakes <= fewest, f"Your labelling makes {mistakes} mistakes, and the best {fewest}.")


### END PART
