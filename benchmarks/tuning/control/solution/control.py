"""Bandits and temporal-difference control."""

import numpy as np


def epsilon_greedy(q, epsilon):
    """The probability of each action. Exploration is uniform over all actions; q has no ties."""
    probs = np.full(len(q), epsilon / len(q))
    probs[np.argmax(q)] += 1 - epsilon
    return probs


def ucb_scores(totals, counts, c):
    """Each arm's mean reward plus c sqrt(ln t / pulls), where t is the number of pulls in all."""
    means = totals / counts
    bonus = np.sqrt(np.log(counts.sum()) / counts)
    return means + c * bonus


def q_learning(Q, transitions, alpha, gamma):
    """A new table after a Q-learning update for each (s, a, r, s_next, done), in order."""
    Q = Q.copy()
    for s, a, r, s_next, done in transitions:
        target = r if done else r + gamma * Q[s_next].max()
        Q[s, a] += alpha * (target - Q[s, a])
    return Q


def advantages(rewards, values, gamma, lam):
    """Generalised advantage estimates. values has one more entry than rewards, to bootstrap."""
    deltas = rewards + gamma * values[1:] - values[:-1]
    out = np.zeros(len(rewards))
    running = 0.0
    for t in reversed(range(len(rewards))):
        running = deltas[t] + gamma * lam * running
        out[t] = running
    return out
