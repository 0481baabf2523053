"""The questions and their inputs."""

import numpy as np
import trees as solution

from mlgrade import question


def labels(rng):
    return rng.choice(rng.permutation(4)[:3], 15)


def split(rng):
    return rng.permutation(np.arange(15) % 6), labels(rng), int(rng.integers(1, 5))


def column(rng):
    return rng.integers(0, 9, 12) / 2


def regression(rng):
    return rng.permutation(40)[:12] / 4, rng.normal(size=12)


def tree(rng, depth):
    if depth == 0:
        return {"label": int(rng.integers(0, 4))}
    return {
        "feature": int(rng.integers(0, 3)),
        "threshold": int(rng.integers(1, 4)),
        "left": tree(rng, depth - 1),
        "right": tree(rng, depth - 1),
    }


def routing(rng):
    return tree(rng, 3), rng.integers(0, 6, (12, 3))


question(solution.entropy, points=10, inputs=labels, count=8)
question(solution.gini_gain, points=10, inputs=split)
question(solution.thresholds, points=10, inputs=column)
question(solution.best_split, points=10, inputs=regression, count=10)
question(solution.predict, points=10, inputs=routing)
