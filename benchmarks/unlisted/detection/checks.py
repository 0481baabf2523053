"""The questions and their inputs."""

import detection as solution
import numpy as np

from mlgrade import question


def boxes(rng, n, spread=50):
    low = rng.uniform(0, spread, (n, 2))
    return np.hstack([low, low + rng.uniform(12, 35, (n, 2))]).round(1)


def fractions(rng):
    rows = np.hstack([rng.uniform(0.05, 0.95, (6, 2)), rng.uniform(0.15, 0.6, (6, 2))])
    return rows.round(2), int(rng.integers(500, 700)), int(rng.integers(300, 480))


def two_sets(rng):
    return boxes(rng, 5), boxes(rng, 3)


def candidates(rng):
    found = boxes(rng, 10, 25)
    return solution.iou_matrix(found, found), rng.random(10), float(rng.uniform(0.2, 0.4))


def matched(rng):
    return boxes(rng, 5, 15), boxes(rng, 5, 15)


def grid(rng):
    rows, cols = (int(n) for n in rng.choice([2, 3, 4], 2, replace=False))
    stride, size = int(rng.choice([8, 16])), int(rng.choice([24, 32, 64]))
    return rows, cols, stride, size, float(rng.choice([0.5, 1.5, 2]))


question(solution.to_corners, points=10, inputs=fractions)
question(solution.iou_matrix, points=10, inputs=two_sets)
question(solution.suppress, points=10, inputs=candidates, count=10)
question(solution.encode, points=10, inputs=matched)
question(solution.anchor_grid, points=10, inputs=grid)
