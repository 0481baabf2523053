"""Judges and test functions of the public checks. None of them solves a question."""

import numpy as np

from mlgrade import as_number, expect, expect_close


def stays_accurate(call, expected):
    loss = as_number(call.value)
    message = f"Your loss is {loss:.9g}, where {expected:.9g} was expected."
    expect(loss > (1 - 1e-5) * expected, message, cause="probability_clipped")
    expect_close(loss, expected, rtol=1e-6)


def ripple(tilt, waves, w):
    """A smooth function of w: a tilted plane with gentle waves on it."""
    w = np.ravel(w)
    return float(tilt @ w + np.sum(np.sin(waves @ w)))


### BEGIN PART harder
def judge_step(call, interval):
    """t lies in the recorded interval of minimisers."""
    t, (low, high) = as_number(call.value), interval
    allowed = f"t = {low:.8g}" if low == high else f"{low:.8g} ≤ t ≤ {high:.8g}"
    slack = 1e-6 * (1 + abs(t))
    expect(
        low - slack <= t <= high + slack,
        f"Your result is {t:.8g}, but the loss is least only for {allowed}.",
    )


### END PART
