"""The questions and their inputs."""

import fairness as solution
import numpy as np

from mlgrade import question


def three_groups(rng):
    return rng.permutation(np.repeat([0, 1, 2], rng.permutation([4, 6, 9])))


def decided(rng):
    return rng.integers(0, 2, 19), three_groups(rng)


def cells(rng):
    cell = rng.permutation(np.repeat(np.arange(4), rng.integers(3, 8, 4)))
    return cell % 2, cell // 2


def audited(rng):
    labels, groups = cells(rng)
    return labels, rng.integers(0, 2, len(labels)), groups


def scored(rng):
    return rng.uniform(size=19), three_groups(rng), float(rng.uniform(0.2, 0.7))


def individuals(rng):
    return rng.normal(size=(10, 3)), rng.uniform(size=10).round(2), int(rng.integers(2, 5))


question(solution.parity_gap, points=10, inputs=decided, count=10)
question(solution.odds_gap, points=10, inputs=audited, count=10)
question(solution.reweigh, points=10, inputs=cells)
question(solution.select_top, points=10, inputs=scored)
question(solution.consistency, points=10, inputs=individuals)
