"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Bandits and temporal-difference control.
"""

SLIPS = [
    {
        "question": "epsilon_greedy",
        "conceptual": True,
        "what": "It believes that exploring never picks the greedy action.",
        "source": """\
import numpy as np


def epsilon_greedy(q, epsilon):
    best = int(np.argmax(q))
    pi = []
    for action in range(len(q)):
        if action == best:
            pi.append(1 - epsilon)  # FAULT
        else:
            pi.append(epsilon / (len(q) - 1))  # FAULT
    return np.array(pi)
""",
    },
    {
        "question": "epsilon_greedy",
        "conceptual": False,
        "what": "The greedy share overwrites the exploring share.",
        "source": """\
import numpy as np


def epsilon_greedy(q, epsilon):
    n_actions = q.shape[0]
    policy = np.ones(n_actions) * epsilon / n_actions
    greedy = q.argmax()
    policy[greedy] = 1.0 - epsilon  # FAULT
    return policy
""",
    },
    {
        "question": "epsilon_greedy",
        "conceptual": False,
        "what": "The running maximum is never updated.",
        "source": """\
import numpy as np


def epsilon_greedy(q, epsilon):
    best, best_value = 0, 0
    for i, value in enumerate(q):
        if value > best_value:  # FAULT
            best = i
    onehot = np.eye(len(q))[best]
    return (1 - epsilon) * onehot + epsilon / len(q)
""",
    },
    {
        "question": "ucb_scores",
        "conceptual": False,
        "what": "t is the number of arms, not of pulls.",
        "source": """\
import math

import numpy as np


def ucb_scores(totals, counts, c):
    t = len(counts)  # FAULT
    scores = np.zeros(len(counts))
    for arm in range(len(counts)):
        avg = totals[arm] / counts[arm]
        scores[arm] = avg + c * math.sqrt(math.log(t) / counts[arm])
    return scores
""",
    },
    {
        "question": "ucb_scores",
        "conceptual": False,
        "what": "The count is outside the square root.",
        "source": """\
import numpy as np


def ucb_scores(totals, counts, c):
    n = np.sum(counts)
    exploit = totals / counts
    explore = c * np.sqrt(np.log(n)) / counts  # FAULT
    return exploit + explore
""",
    },
    {
        "question": "ucb_scores",
        "conceptual": True,
        "what": "It takes an arm's value to be its reward per round played on any arm.",
        "source": """\
import numpy as np


def ucb_scores(totals, counts, c):
    rounds = counts.sum()
    # average reward so far
    q_hat = totals / rounds  # FAULT
    width = (np.log(rounds) / counts) ** 0.5
    return q_hat + c * width
""",
    },
    {
        "question": "q_learning",
        "conceptual": False,
        "what": "It bootstraps from terminal states.",
        "source": """\
import numpy as np


def q_learning(Q, transitions, alpha, gamma):
    table = np.array(Q)
    for step in transitions:
        state, action, reward, nxt = step[:4]
        future = np.max(table[nxt])
        td_error = reward + gamma * future - table[state, action]  # FAULT
        table[state, action] += alpha * td_error
    return table
""",
    },
    {
        "question": "q_learning",
        "conceptual": True,
        "what": "It bootstraps from the same action in the next state, not the best one.",
        "source": """\
def q_learning(Q, transitions, alpha, gamma):
    new_Q = Q.copy()
    for s, a, r, s2, done in transitions:
        old = new_Q[s][a]
        sample = r
        if not done:
            sample += gamma * new_Q[s2][a]  # FAULT
        new_Q[s][a] = (1 - alpha) * old + alpha * sample
    return new_Q
""",
    },
    {
        "question": "q_learning",
        "conceptual": False,
        "what": "The next value is read from the original table.",
        "source": """\
import numpy as np


def q_learning(Q, transitions, alpha, gamma):
    out = np.copy(Q)
    for s, a, rew, sp, terminal in transitions:
        v_next = 0.0 if terminal else max(Q[sp, :])  # FAULT
        delta = rew + gamma * v_next - out[s, a]
        out[s, a] = out[s, a] + alpha * delta
    return out
""",
    },
    {
        "question": "q_learning",
        "conceptual": False,
        "what": "It uses the index of the best action for its value.",
        "source": """\
import numpy as np


def best_value(table, state):
    return np.argmax(table[state])  # FAULT


def q_learning(Q, transitions, alpha, gamma):
    q = Q.copy()
    for s, a, r, ns, d in transitions:
        y = r + gamma * (1 - d) * best_value(q, ns)
        q[s, a] -= alpha * (q[s, a] - y)
    return q
""",
    },
    {
        "question": "advantages",
        "conceptual": False,
        "what": "The backward loop stops before time zero.",
        "source": """\
import numpy as np


def advantages(rewards, values, gamma, lam):
    T = len(rewards)
    adv = np.zeros(T + 1)
    for t in range(T - 1, 0, -1):  # FAULT
        td = rewards[t] + gamma * values[t + 1] - values[t]
        adv[t] = td + gamma * lam * adv[t + 1]
    return adv[:T]
""",
    },
    {
        "question": "advantages",
        "conceptual": True,
        "what": "It accumulates past errors, like an eligibility trace, not future ones.",
        "source": """\
import numpy as np


def advantages(rewards, values, gamma, lam):
    result = []
    trace = 0
    for t in range(len(rewards)):  # FAULT
        error = rewards[t] + gamma * values[t + 1] - values[t]
        trace = gamma * lam * trace + error
        result.append(trace)
    return np.array(result)
""",
    },
    {
        "question": "advantages",
        "conceptual": False,
        "what": "The exponent counts from the start of the episode.",
        "source": """\
import numpy as np


def advantages(rewards, values, gamma, lam):
    n = rewards.size
    delta = [rewards[i] + gamma * values[i + 1] - values[i] for i in range(n)]
    A = np.zeros(n)
    for t in range(n):
        for k in range(t, n):
            A[t] += (gamma * lam) ** k * delta[k]  # FAULT
    return A
""",
    },
    {
        "question": "advantages",
        "conceptual": False,
        "what": "The list is built backwards and never reversed.",
        "source": """\
import numpy as np


def advantages(rewards, values, gamma, lam):
    gae = 0.0
    advs = []
    for i in reversed(range(len(rewards))):
        d = rewards[i] + gamma * values[i + 1] - values[i]
        gae = d + gamma * lam * gae
        advs.append(gae)  # FAULT
    return np.asarray(advs)  # FAULT
""",
    },
    {
        "question": "advantages",
        "conceptual": True,
        "what": "It takes the advantage to be a return discounted by gamma lambda, less the value.",
        "source": """\
import numpy as np


def advantages(rewards, values, gamma, lam):
    returns = np.zeros_like(rewards)
    G = values[-1]
    for t in range(len(rewards) - 1, -1, -1):
        G = rewards[t] + gamma * lam * G  # FAULT
        returns[t] = G
    baseline = values[:-1]
    return returns - baseline
""",
    },
]
