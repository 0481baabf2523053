"""The questions and their inputs."""

import sequences as solution

from mlgrade import question


def hmm(rng):
    start = rng.dirichlet([2] * 3)
    return start, rng.dirichlet([2] * 3, 3), rng.dirichlet([2] * 4, 3), rng.integers(0, 4, 6)


def episode(rng):
    return rng.integers(-3, 6, 7), float(rng.choice([0.5, 0.9, 0.95]))


def mdp(rng):
    rewards = rng.normal(-0.5, 1, (4, 3)).round(2)
    return rng.dirichlet([1] * 4, (4, 3)), rewards, 0.9, int(rng.integers(3, 7))


question(solution.forward, points=10, inputs=hmm)
question(solution.viterbi, points=10, inputs=hmm, count=10)
question(solution.discounted_returns, points=10, inputs=episode)
question(solution.value_iteration, points=10, inputs=mdp)
