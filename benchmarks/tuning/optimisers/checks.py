"""The questions and their inputs."""

import numpy as np
import optimisers as solution

from mlgrade import question


def training(rng):
    return rng.normal(size=3), rng.normal(size=(5, 3)), 0.1, 0.9, 0.99, 1e-8


def schedule(rng):
    warmup, total = int(rng.integers(5, 15)), int(rng.integers(60, 100))
    for step in (0, 3, warmup, 20, 45, total):
        yield step, warmup, total, 0.1, 0.01


def gradients(rng):
    for limit in (0.5, 1.0, 2.0, 20.0):
        yield [rng.normal(size=(2, 3)), rng.normal(size=3)], limit


def history(rng):
    errors = 1 + 2 / np.arange(2, 18) + rng.normal(0, 0.1, 16)
    return errors.round(3).tolist(), int(rng.integers(2, 5))


question(solution.adam, points=10, inputs=training)
question(solution.warmup_cosine, points=10, inputs=schedule)
question(solution.clip_global_norm, points=10, inputs=gradients)
question(solution.stopping_epoch, points=10, inputs=history, count=12)
