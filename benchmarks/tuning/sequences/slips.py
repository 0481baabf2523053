"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Hidden Markov models and value iteration.
"""

SLIPS = [
    {
        "question": "forward",
        "conceptual": False,
        "what": "The transition matrix is indexed to-from instead of from-to.",
        "source": """\
import numpy as np


def forward(start, A, B, observations):
    T, S = len(observations), len(start)
    alpha = np.zeros((T, S))
    for s in range(S):
        alpha[0, s] = start[s] * B[s, observations[0]]
    for t in range(1, T):
        for s in range(S):
            for prev in range(S):
                alpha[t, s] += alpha[t - 1, prev] * A[s, prev]  # FAULT
            alpha[t, s] *= B[s, observations[t]]
    return alpha
""",
    },
    {
        "question": "forward",
        "conceptual": True,
        "what": (
            "Each row is normalised, which gives filtered posteriors rather than joint "
            "probabilities."
        ),
        "source": """\
import numpy as np


def forward(start, A, B, observations):
    table = []
    belief = start
    for o in observations:
        belief = belief * B[:, o]
        belief = belief / belief.sum()  # FAULT
        table.append(belief)
        belief = A.T @ belief
    return np.vstack(table)
""",
    },
    {
        "question": "forward",
        "conceptual": False,
        "what": "Enumerating a slice from zero writes each step into the row before its own.",
        "source": """\
import numpy as np


def forward(start, A, B, observations):
    f = np.zeros((len(observations), A.shape[0]))
    f[0] = start * B[:, observations[0]]
    for t, obs in enumerate(observations[1:]):  # FAULT
        f[t] = np.dot(f[t - 1], A) * B[:, obs]
    return f
""",
    },
    {
        "question": "viterbi",
        "conceptual": True,
        "what": "It picks the best state greedily at each step, with no dynamic programming.",
        "source": """\
import numpy as np


def viterbi(start, A, B, observations):
    state = int(np.argmax(start * B[:, observations[0]]))  # FAULT
    states = [state]
    for o in observations[1:]:
        state = int(np.argmax(A[state] * B[:, o]))  # FAULT
        states.append(state)
    return states
""",
    },
    {
        "question": "viterbi",
        "conceptual": False,
        "what": "The backtrace reads the pointers of the wrong time step.",
        "source": """\
import numpy as np


def viterbi(start, A, B, observations):
    T, N = len(observations), len(start)
    delta = np.zeros((T, N))
    psi = np.zeros((T, N), dtype=int)
    delta[0] = np.log(start) + np.log(B[:, observations[0]])
    for t in range(1, T):
        for j in range(N):
            cand = delta[t - 1] + np.log(A[:, j])
            psi[t, j] = np.argmax(cand)
            delta[t, j] = np.max(cand) + np.log(B[j, observations[t]])
    z = np.zeros(T, dtype=int)
    z[-1] = np.argmax(delta[-1])
    for t in range(T - 2, -1, -1):
        z[t] = psi[t, z[t + 1]]  # FAULT
    return z
""",
    },
    {
        "question": "viterbi",
        "conceptual": False,
        "what": "The path is built from the end and never reversed.",
        "source": """\
import numpy as np


def viterbi(start, A, B, observations):
    v = start * B[:, observations[0]]
    back = []
    for o in observations[1:]:
        m = A.T * v
        back.append(np.argmax(m, axis=1))
        v = np.max(m, axis=1) * B[:, o]
    seq = [np.argmax(v)]
    while back:
        seq.append(back.pop()[seq[-1]])
    return seq  # FAULT
""",
    },
    {
        "question": "discounted_returns",
        "conceptual": False,
        "what": "zeros_like inherits the integer type of the rewards and truncates the returns.",
        "source": """\
import numpy as np


def discounted_returns(rewards, gamma):
    G = np.zeros_like(rewards)  # FAULT
    running = 0
    for t in range(len(rewards) - 1, -1, -1):
        running = running * gamma + rewards[t]
        G[t] = running
    return G
""",
    },
    {
        "question": "discounted_returns",
        "conceptual": True,
        "what": ("Rewards are discounted from the start of the episode instead of from each step."),
        "source": """\
import numpy as np


def discounted_returns(rewards, gamma):
    steps = np.arange(len(rewards))
    discounted = rewards * gamma**steps  # FAULT
    to_go = np.cumsum(discounted[::-1])[::-1]  # FAULT
    return to_go
""",
    },
    {
        "question": "discounted_returns",
        "conceptual": False,
        "what": "The backward loop stops before index zero.",
        "source": """\
def discounted_returns(rewards, gamma):
    n = len(rewards)
    ret = [0.0] * n
    ret[n - 1] = rewards[n - 1]
    for i in range(n - 2, 0, -1):  # FAULT
        ret[i] = rewards[i] + gamma * ret[i + 1]
    return ret
""",
    },
    {
        "question": "value_iteration",
        "conceptual": False,
        "what": "The new values alias the old ones, so a sweep is not synchronous.",
        "source": """\
import numpy as np


def value_iteration(P, R, gamma, sweeps):
    nS, nA = R.shape
    V = np.zeros(nS)
    for it in range(sweeps):
        V_new = V  # FAULT
        for s in range(nS):
            V_new[s] = max(R[s, a] + gamma * np.dot(P[s, a], V) for a in range(nA))
        V = V_new
    return V
""",
    },
    {
        "question": "value_iteration",
        "conceptual": False,
        "what": "The running maximum starts at zero, so negative values are lost.",
        "source": """\
def value_iteration(P, R, gamma, sweeps):
    U = [0.0] * len(P)
    for k in range(sweeps):
        nxt = []
        for s in range(len(P)):
            best = 0  # FAULT
            for a in range(len(P[s])):
                q = R[s][a] + gamma * sum(p * u for p, u in zip(P[s][a], U))
                if q > best:
                    best = q
            nxt.append(best)
        U = nxt
    return U
""",
    },
    {
        "question": "value_iteration",
        "conceptual": True,
        "what": "It follows only the likeliest next state instead of taking an expectation.",
        "source": """\
import numpy as np


def value_iteration(P, R, gamma, sweeps):
    next_state = np.argmax(P, axis=2)  # FAULT
    V = np.zeros(R.shape[0])
    for _ in range(sweeps):
        Q = R + gamma * V[next_state]  # FAULT
        V = Q.max(axis=1)
    return V
""",
    },
]
