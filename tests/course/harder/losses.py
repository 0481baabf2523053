"""Plain solutions of the harder part (model-written), which go below those of solutions/."""

import math

import numpy as np


def noisy_cross_entropy(w, X, y, flip):
    if flip == 0:
        return cross_entropy(w, X, y), cross_entropy_gradient(w, X, y)
    loss, gradient = 0, np.zeros(len(w))
    for x, label in zip(X, y, strict=True):
        sign = 1 if label == 1 else -1
        right, wrong = sigmoid(np.array([sign, -sign]) * (x @ w))
        chance = (1 - flip) * right + flip * wrong
        loss -= math.log(chance)
        gradient -= sign * (1 - 2 * flip) * right * wrong / chance * x
    return loss, gradient


def hinge_line_search(w, v, X, y):
    trials = [0] + [(y[i] - X[i] @ w) / (X[i] @ v) for i in range(len(y)) if X[i] @ v != 0]
    return trials[np.argmin([hinge_loss(w + t * v, X, y) for t in trials])]
