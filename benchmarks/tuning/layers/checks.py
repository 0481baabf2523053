"""The questions and their inputs."""

import layers as solution

from mlgrade import question


def normal(rng, *shape):
    return rng.normal(size=shape).round(2)


def filtering(rng):
    for stride in (1, 2, 2, 3):
        yield normal(rng, 7, 8), normal(rng, 3, 3), stride


def tiles(rng):
    size = int(rng.integers(2, 4))
    return normal(rng, 2 * size, 3 * size), size


def batch(rng):
    return 2 * normal(rng, 6, 4) + 1, normal(rng, 4), normal(rng, 4), 0.001


def heads(rng):
    return normal(rng, 5, 3), normal(rng, 5, 3), normal(rng, 5, 2)


question(solution.conv2d, points=10, inputs=filtering)
question(solution.max_pool, points=10, inputs=tiles)
question(solution.batch_norm, points=10, inputs=batch)
question(solution.causal_attention, points=10, inputs=heads)
