"""The questions and their inputs."""

import information as solution

from mlgrade import question


def table(rng):
    counts = rng.integers(1, 12, (3, 4))
    counts[rng.integers(3), rng.integers(3)] = 0
    return (counts.tolist(),)


def paired(rng):
    return rng.integers(0, 3, 15).tolist(), rng.integers(0, 4, 15).tolist()


def distribution(rng, n, zeros=0):
    weights = rng.integers(1, 20, n)
    weights[rng.permutation(n)[:zeros]] = 0
    return (weights / weights.sum()).tolist()


def two_distributions(rng):
    return distribution(rng, 5, 1), distribution(rng, 5, 1)


def frequencies(rng):
    return (rng.integers(1, 40, rng.integers(5, 9)).tolist(),)


def message(rng):
    return rng.integers(0, 4, 4).tolist(), distribution(rng, 4)


question(solution.conditional_entropy, points=10, inputs=table)
question(solution.mutual_information, points=10, inputs=paired)
question(solution.jensen_shannon, points=10, inputs=two_distributions)
question(solution.huffman_length, points=10, inputs=frequencies)
question(solution.arithmetic_interval, points=10, inputs=message)
