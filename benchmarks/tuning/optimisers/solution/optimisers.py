"""Adam, clipping and schedules."""

import math

import numpy as np


def adam(w, grads, lr, beta1, beta2, eps):
    """The weights after one step of Adam for each row of grads, from zero moments.

    Both moments are bias-corrected, and eps is added after the square root.
    """
    m = v = np.zeros_like(w)
    for t, g in enumerate(grads, start=1):
        m = beta1 * m + (1 - beta1) * g
        v = beta2 * v + (1 - beta2) * g**2
        w = w - lr * m / (1 - beta1**t) / (np.sqrt(v / (1 - beta2**t)) + eps)
    return w


def warmup_cosine(step, warmup, total, peak, floor):
    """The rate: linear from 0 to peak at step warmup, then half a cosine down to floor at total."""
    if step < warmup:
        return peak * step / warmup
    progress = (step - warmup) / (total - warmup)
    return floor + (peak - floor) * (1 + math.cos(math.pi * progress)) / 2


def clip_global_norm(grads, limit):
    """A new list of the arrays, scaled down if need be so their joint 2-norm is at most limit."""
    norm = math.sqrt(sum((g**2).sum() for g in grads))
    return [g * min(1, limit / norm) for g in grads]


def stopping_epoch(errors, patience):
    """The first epoch, from 0, that ends a run of patience epochs with no new lowest error.

    If there is none, the last epoch.
    """
    best = 0
    for epoch, error in enumerate(errors):
        if error < errors[best]:
            best = epoch
        if epoch - best >= patience:
            return epoch
    return len(errors) - 1
