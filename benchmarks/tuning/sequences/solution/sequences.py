"""Hidden Markov models and value iteration."""

import numpy as np


def forward(start, A, B, observations):
    """The (T, S) table of P(observations up to t, state s at t).

    A[i, j] is P(next state j | state i), B[s, o] is P(symbol o | state s), and start is the
    distribution of the state that emits the first symbol.
    """
    rows = [start * B[:, observations[0]]]
    for symbol in observations[1:]:
        rows.append(rows[-1] @ A * B[:, symbol])
    return np.array(rows)


def viterbi(start, A, B, observations):
    """The likeliest sequence of states, first to last. The arguments are those of forward."""
    best, pointers = start * B[:, observations[0]], []
    for symbol in observations[1:]:
        moves = best[:, None] * A
        pointers.append(moves.argmax(axis=0))
        best = moves.max(axis=0) * B[:, symbol]
    path = [best.argmax()]
    for pointer in reversed(pointers):
        path.append(pointer[path[-1]])
    return np.array(path[::-1])


def discounted_returns(rewards, gamma):
    """For each t, rewards[t] + gamma * rewards[t + 1] + gamma ** 2 * rewards[t + 2] + ..."""
    returns, ahead = np.zeros(len(rewards)), 0.0
    for t in reversed(range(len(rewards))):
        returns[t] = ahead = rewards[t] + gamma * ahead
    return returns


def value_iteration(P, R, gamma, sweeps):
    """The state values after this many synchronous Bellman optimality updates from zero.

    P[s, a, t] is the chance that action a leads from s to t, and R[s, a] is its reward.
    """
    values = np.zeros(len(P))
    for _ in range(sweeps):
        values = (R + gamma * P @ values).max(axis=1)
    return values
