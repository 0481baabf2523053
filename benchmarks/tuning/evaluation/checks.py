"""The questions and their inputs."""

import evaluation as solution
import numpy as np

from mlgrade import question


def classes(rng):
    truth = rng.permutation(np.repeat([0, 1, 2], [11, 8, 5]))
    return truth, np.where(rng.random(24) < 0.5, truth, rng.integers(0, 3, 24)), 3


def ranked(rng):
    truth = rng.permutation(np.arange(15) < 6).astype(int)
    return truth, (rng.integers(0, 8, 15) + 2 * truth) / 10


def folds(rng):
    return int(rng.integers(11, 24)), int(rng.integers(4, 6)), int(rng.integers(0, 4))


def fitted(rng):
    truth = rng.normal(3, 2, 10).round(2)
    return truth, (truth + rng.normal(0.3, 1, 10)).round(2)


question(solution.confusion, points=10, inputs=classes)
question(solution.macro_f1, points=10, inputs=classes)
question(solution.auc, points=10, inputs=ranked)
question(solution.fold, points=10, inputs=folds, count=10)
question(solution.r_squared, points=10, inputs=fitted)
