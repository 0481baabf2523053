"""The questions and their inputs."""

import boosting as solution

from mlgrade import question


def one_round(rng):
    y = rng.choice([-1, 1], 12)
    pred = y.copy()
    pred[rng.permutation(12)[: rng.integers(2, 5)]] *= -1
    return y, pred, rng.uniform(0.02, 0.12, 12)


def update(rng):
    return *one_round(rng), float(rng.uniform(0.2, 1.2))


def rounds(rng):
    return rng.integers(0, 3, (4, 10)), rng.normal(2, 1, 10), float(rng.uniform(0.1, 0.6))


def bags(rng):
    return rng.normal(size=(4, 10)), rng.integers(0, 10, (4, 10)), rng.normal(size=10)


question(solution.learner_weight, points=10, inputs=one_round)
question(solution.reweight, points=10, inputs=update)
question(solution.boost_groups, points=10, inputs=rounds)
question(solution.oob_error, points=10, inputs=bags)
