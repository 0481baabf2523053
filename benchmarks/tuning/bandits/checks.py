"""The questions and their inputs."""

import bandits as solution

from mlgrade import question


def history(rng):
    return [(int(rng.integers(5)), round(float(rng.uniform()), 2)) for _ in range(10)], 5


def tallies(rng):
    counts = rng.integers(2, 15, 4)
    return (counts * rng.uniform(size=4)).round(2).tolist(), counts.tolist()


def run(rng):
    return rng.uniform(size=4).round(2).tolist(), rng.integers(0, 4, 9).tolist()


def round_played(rng):
    weights = rng.uniform(0.5, 3, 4).round(2).tolist()
    return weights, int(rng.integers(4)), float(rng.uniform(0.2, 1)), float(rng.uniform(0.1, 0.5))


def logged(rng):
    old = rng.dirichlet([4, 4, 4], 3).tolist()
    visits = rng.integers(0, 3, (12, 2)).tolist()
    log = [(x, a, round(float(rng.uniform()), 2), old[x][a]) for x, a in visits]
    return log, rng.dirichlet([1, 1, 1], 3).tolist(), float(rng.uniform(1.5, 2.5))


question(solution.arm_means, points=10, inputs=history, count=10)
question(solution.ucb_indices, points=10, inputs=tallies)
question(solution.regret_curve, points=10, inputs=run)
question(solution.exp3_update, points=10, inputs=round_played)
question(solution.policy_value, points=10, inputs=logged)
