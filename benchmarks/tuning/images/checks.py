"""The questions and their inputs."""

import images as solution

from mlgrade import question


def noisy(rng):
    return rng.random((6, 7)).round(2), int(rng.choice([3, 5]))


def dull(rng):
    levels = int(rng.choice([8, 16]))
    return rng.binomial(levels - 1, 0.4, (4, 8)), levels


def position(rng):
    return rng.random((6, 6)), float(rng.uniform(0, 4)), float(rng.uniform(0, 4))


def gradients(rng):
    return rng.normal(size=(4, 5)), rng.normal(size=(4, 5)), int(rng.choice([4, 6, 9]))


question(solution.median_filter, points=10, inputs=noisy, count=6)
question(solution.equalise, points=10, inputs=dull)
question(solution.bilinear, points=10, inputs=position, count=8)
question(solution.orientation_histogram, points=10, inputs=gradients)
