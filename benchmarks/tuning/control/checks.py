"""The questions and their inputs."""

import control as solution

from mlgrade import question


def actions(rng):
    return rng.normal(size=rng.integers(3, 7)), float(rng.uniform(0.05, 0.4))


def arms(rng):
    counts = rng.integers(1, 20, 5)
    return counts * rng.random(5), counts, float(rng.uniform(0.5, 2.5))


def experience(rng):
    steps = []
    for _ in range(12):
        s, a, s_next = (int(rng.integers(n)) for n in (4, 3, 4))
        steps.append((s, a, float(rng.normal()), s_next, bool(rng.random() < 0.25)))
    return rng.normal(size=(4, 3)), steps, float(rng.uniform(0.1, 0.4)), 0.9


def rollout(rng):
    return rng.normal(size=7), rng.normal(size=8), 0.95, float(rng.uniform(0.5, 0.9))


question(solution.epsilon_greedy, points=10, inputs=actions)
question(solution.ucb_scores, points=10, inputs=arms)
question(solution.q_learning, points=10, inputs=experience)
question(solution.advantages, points=10, inputs=rollout)
