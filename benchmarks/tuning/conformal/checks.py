"""The questions and their inputs."""

import conformal as solution
import numpy as np

from mlgrade import question


def classified(rng):
    return rng.dirichlet(np.full(4, 0.6), 14), rng.integers(0, 4, 14)


def binned(rng):
    probs, labels = classified(rng)
    labels = np.where(rng.uniform(size=14) < 0.5, probs.argmax(axis=1), labels)
    return probs, labels, int(rng.integers(4, 9))


def temperatures(rng):
    logits = rng.normal(0, 3, (15, 4)).round(2)
    labels = (logits / 2 + rng.gumbel(size=(15, 4))).argmax(axis=1)
    return logits, labels, np.arange(2, 17) / 4


def regression(rng):
    y = rng.normal(5, 2, 16)
    return y, y + rng.normal(size=16), rng.normal(5, 2, 4), float(rng.uniform(0.1, 0.35))


def by_class(rng):
    labels = rng.permutation(np.repeat([0, 1, 2], [4, 5, 7]))
    return rng.uniform(size=16).round(1), labels, rng.uniform(size=(4, 3)).round(1)


question(solution.calibration_error, points=10, inputs=binned)
question(solution.best_temperature, points=10, inputs=temperatures, count=10)
question(solution.split_intervals, points=10, inputs=regression)
question(solution.adaptive_scores, points=10, inputs=classified)
question(solution.p_values, points=10, inputs=by_class)
