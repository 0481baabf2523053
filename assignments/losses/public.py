"""Test functions that the public checks pass to your code. None of them solves a question."""

import numpy as np


def ripple(tilt, waves, w):
    """A smooth function of w: a tilted plane with gentle waves on it."""
    w = np.ravel(w)
    return float(tilt @ w + np.sum(np.sin(waves @ w)))
