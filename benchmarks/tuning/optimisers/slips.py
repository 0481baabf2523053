"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Adam, clipping and schedules.
"""

SLIPS = [
    {
        "question": "adam",
        "conceptual": True,
        "what": "There is no bias correction.",
        "source": """\
import numpy as np


def adam(w, grads, lr, beta1, beta2, eps):
    theta = w.copy()
    first = np.zeros(len(w))
    second = np.zeros(len(w))
    for grad in grads:
        first = beta1 * first + (1 - beta1) * grad
        second = beta2 * second + (1 - beta2) * grad * grad
        theta -= lr * first / (np.sqrt(second) + eps)  # FAULT
    return theta
""",
    },
    {
        "question": "adam",
        "conceptual": False,
        "what": "The corrected moments overwrite the running ones.",
        "source": """\
import numpy as np


def adam(w, grads, lr, beta1, beta2, eps):
    m, v = 0, 0
    for i in range(len(grads)):
        m = beta1 * m + (1 - beta1) * grads[i]
        v = beta2 * v + (1 - beta2) * np.square(grads[i])
        m = m / (1 - beta1 ** (i + 1))  # FAULT
        v = v / (1 - beta2 ** (i + 1))  # FAULT
        w = w - lr * m / (v**0.5 + eps)
    return w
""",
    },
    {
        "question": "adam",
        "conceptual": False,
        "what": "The step counter is never advanced.",
        "source": """\
import numpy as np


def adam(w, grads, lr, beta1, beta2, eps):
    state = {"m": np.zeros_like(w), "v": np.zeros_like(w), "t": 1}
    params = np.array(w)
    for g in grads:
        state["m"] = beta1 * state["m"] + (1 - beta1) * g
        state["v"] = beta2 * state["v"] + (1 - beta2) * g**2
        m_hat = state["m"] / (1 - beta1 ** state["t"])  # FAULT
        v_hat = state["v"] / (1 - beta2 ** state["t"])  # FAULT
        params -= lr * m_hat / (np.sqrt(v_hat) + eps)
    return params
""",
    },
    {
        "question": "warmup_cosine",
        "conceptual": False,
        "what": "The decay's progress is divided by all the steps, not those after the warm-up.",
        "source": """\
import numpy as np


def warmup_cosine(step, warmup, total, peak, floor):
    if step <= warmup:
        lr = step / warmup * peak
    else:
        frac = (step - warmup) / total  # FAULT
        cosine = 0.5 * (1 + np.cos(np.pi * frac))
        lr = floor + cosine * (peak - floor)
    return lr
""",
    },
    {
        "question": "warmup_cosine",
        "conceptual": True,
        "what": (
            "The cosine decays to zero and is clamped at the floor instead of being rescaled to it."
        ),
        "source": """\
import math


def warmup_cosine(step, warmup, total, peak, floor):
    if step < warmup:
        return peak * (step / warmup)
    angle = math.pi * (step - warmup) / (total - warmup)
    rate = peak * (math.cos(angle) + 1) / 2  # FAULT
    return max(rate, floor)  # FAULT
""",
    },
    {
        "question": "warmup_cosine",
        "conceptual": False,
        "what": "Floor division keeps the rate at zero throughout the warm-up.",
        "source": """\
import math


def warmup_cosine(step, warmup, total, peak, floor):
    if step >= warmup:
        done = step - warmup
        span = total - warmup
        return floor + 0.5 * (peak - floor) * (1 + math.cos(done / span * math.pi))
    ramp = step // warmup  # FAULT
    return ramp * peak
""",
    },
    {
        "question": "clip_global_norm",
        "conceptual": True,
        "what": "Each array is clipped by its own norm instead of the joint norm.",
        "source": """\
import numpy as np


def clip_global_norm(grads, limit):
    clipped = []
    for g in grads:
        size = np.linalg.norm(g)  # FAULT
        if size > limit:
            clipped.append(g * limit / size)
        else:
            clipped.append(g.copy())
    return clipped
""",
    },
    {
        "question": "clip_global_norm",
        "conceptual": False,
        "what": "Rebinding the loop variable leaves the list unscaled.",
        "source": """\
import numpy as np


def clip_global_norm(grads, limit):
    new_grads = [g.copy() for g in grads]
    flat = np.concatenate([g.ravel() for g in new_grads])
    total_norm = np.linalg.norm(flat)
    if total_norm > limit:
        for g in new_grads:
            g = g * (limit / total_norm)  # FAULT
    return new_grads
""",
    },
    {
        "question": "clip_global_norm",
        "conceptual": False,
        "what": "The square root of the sum of squares is never taken.",
        "source": """\
import numpy as np


def clip_global_norm(grads, limit):
    norm = 0.0
    for layer in grads:
        norm += np.sum(layer * layer)  # FAULT
    coef = limit / norm if norm > limit else 1.0  # FAULT
    return [coef * layer for layer in grads]
""",
    },
    {
        "question": "stopping_epoch",
        "conceptual": False,
        "what": "The counter is not reset when the error improves.",
        "source": """\
def stopping_epoch(errors, patience):
    lowest = float("inf")
    waited = 0
    for e in range(len(errors)):
        if errors[e] < lowest:
            lowest = errors[e]  # FAULT
        else:
            waited += 1
        if waited == patience:
            return e
    return len(errors) - 1
""",
    },
    {
        "question": "stopping_epoch",
        "conceptual": True,
        "what": "It compares each epoch with the previous one instead of the best so far.",
        "source": """\
def stopping_epoch(errors, patience):
    bad = 0
    for i in range(1, len(errors)):
        improved = errors[i] < errors[i - 1]  # FAULT
        bad = 0 if improved else bad + 1
        if bad >= patience:
            return i
    return len(errors) - 1
""",
    },
    {
        "question": "stopping_epoch",
        "conceptual": False,
        "what": "The fallback return is indented into the loop.",
        "source": """\
import math


def stopping_epoch(errors, patience):
    best_err = math.inf
    strikes = 0
    for epoch, err in enumerate(errors):
        if err < best_err:
            best_err, strikes = err, 0
        else:
            strikes += 1
        if strikes >= patience:
            return epoch
        return len(errors) - 1  # FAULT
""",
    },
]
