"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Manifold learning.
"""

SLIPS = [
    {
        "question": "double_centre",
        "conceptual": True,
        "what": "Squared distances are understood as the matrix square of D.",
        "source": """\
import numpy as np


def double_centre(D):
    m = D.shape[0]
    S = np.linalg.matrix_power(D, 2)  # FAULT
    H = np.identity(m) - np.full((m, m), 1 / m)
    B = H.dot(S).dot(H)
    return -B / 2
""",
    },
    {
        "question": "double_centre",
        "conceptual": False,
        "what": "The grand mean is subtracted instead of added back.",
        "source": """\
import numpy as np


def double_centre(D):
    sq = np.square(D)
    row_avg = sq.mean(axis=1)
    col_avg = sq.mean(axis=0)
    overall = sq.mean()
    G = np.empty_like(sq)
    for i in range(len(D)):
        for j in range(len(D)):
            G[i, j] = sq[i, j] - row_avg[i] - col_avg[j] - overall  # FAULT
    return G * -0.5
""",
    },
    {
        "question": "double_centre",
        "conceptual": False,
        "what": "The product of two flat vectors is a scalar, not the matrix of ones.",
        "source": """\
import numpy as np


def double_centre(D):
    N = len(D)
    e = np.ones(N)
    centring = np.eye(N) - (e @ e.T) / N  # FAULT
    left = centring @ (D * D)
    return -(left @ centring) / 2
""",
    },
    {
        "question": "joint_affinities",
        "conceptual": True,
        "what": "A point's own affinity is zeroed only after it has counted in the normaliser.",
        "source": """\
import numpy as np


def joint_affinities(D, sigmas):
    n = D.shape[0]
    cond = np.zeros((n, n))
    for i in range(n):
        g = np.exp(-0.5 * (D[i] / sigmas[i]) ** 2)  # FAULT
        cond[i] = g / np.sum(g)  # FAULT
        cond[i, i] = 0  # FAULT
    P = cond + cond.T
    return P / (2 * n)
""",
    },
    {
        "question": "joint_affinities",
        "conceptual": False,
        "what": "The bandwidths broadcast along columns instead of rows.",
        "source": """\
import numpy as np


def joint_affinities(D, sigmas):
    beta = 1.0 / (2.0 * sigmas**2)
    E = np.exp(-np.square(D) * beta)  # FAULT
    E = E * (1 - np.eye(len(D)))
    E /= E.sum(1).reshape(-1, 1)
    return 0.5 * (E + E.T) / len(D)
""",
    },
    {
        "question": "joint_affinities",
        "conceptual": False,
        "what": "The matrix is symmetrised in place, so later entries read overwritten ones.",
        "source": """\
import numpy as np


def joint_affinities(D, sigmas):
    n = len(sigmas)
    p = np.zeros((n, n))
    for a in range(n):
        for b in range(n):
            if a != b:
                p[a][b] = np.exp(-D[a][b] ** 2 / (2 * sigmas[a] ** 2))
        p[a] = p[a] / sum(p[a])
    joint = p  # FAULT
    for a in range(n):
        for b in range(n):
            joint[a][b] = (p[a][b] + p[b][a]) / (2 * n)
    return joint
""",
    },
    {
        "question": "tsne_gradient",
        "conceptual": True,
        "what": "Q is normalised row by row, as in SNE, rather than over all pairs.",
        "source": """\
import numpy as np


def tsne_gradient(P, Y):
    grad = np.zeros_like(Y)
    for i in range(len(Y)):
        delta = Y[i] - Y
        w = 1.0 / (1.0 + np.sum(delta * delta, axis=1))
        w[i] = 0.0
        q = w / np.sum(w)  # FAULT
        grad[i] = 4 * np.dot((P[i] - q) * w, delta)
    return grad
""",
    },
    {
        "question": "tsne_gradient",
        "conceptual": False,
        "what": "The kernel uses the distance, not its square.",
        "source": """\
import numpy as np


def student_t(u, v):
    return 1 / (1 + np.linalg.norm(u - v))  # FAULT


def tsne_gradient(P, Y):
    n = Y.shape[0]
    pairs = [(i, j) for i in range(n) for j in range(n) if i != j]
    Z = sum(student_t(Y[i], Y[j]) for i, j in pairs)
    dY = np.zeros(Y.shape)
    for i, j in pairs:
        w = student_t(Y[i], Y[j])
        dY[i] += (P[i, j] - w / Z) * w * (Y[i] - Y[j])
    return 4 * dY
""",
    },
    {
        "question": "tsne_gradient",
        "conceptual": False,
        "what": "The kernel is normalised in place, so Q is used where w belongs.",
        "source": """\
import numpy as np


def tsne_gradient(P, Y):
    norms = np.sum(Y**2, 1)
    num = 1 / (1 + norms[:, None] + norms[None, :] - 2 * np.dot(Y, Y.T))
    num[range(len(Y)), range(len(Y))] = 0
    Q = num  # FAULT
    Q /= np.sum(Q)  # FAULT
    F = (P - Q) * num
    return 4 * (np.diag(F.sum(1)) - F) @ Y
""",
    },
    {
        "question": "lle_weights",
        "conceptual": True,
        "what": "The Gram matrix is built from the raw neighbours, not their offsets from x.",
        "source": """\
import numpy as np


def lle_weights(x, neighbours, reg):
    K = neighbours.shape[0]
    C = np.zeros((K, K))
    for a in range(K):
        for b in range(K):
            C[a, b] = np.dot(neighbours[a], neighbours[b])  # FAULT
    C += np.eye(K) * reg * C.trace()
    w = np.linalg.inv(C).sum(axis=1)
    return w / np.sum(w)
""",
    },
    {
        "question": "lle_weights",
        "conceptual": False,
        "what": "The regulariser is added to every entry, not just the diagonal.",
        "source": """\
import numpy as np


def lle_weights(x, neighbours, reg):
    Z = x - neighbours
    G = np.matmul(Z, Z.T)
    ridge = reg * np.trace(G)
    G = G + ridge  # FAULT
    ones = np.ones(len(neighbours))
    raw = np.linalg.solve(G, ones)
    return raw / (ones @ raw)
""",
    },
    {
        "question": "lle_weights",
        "conceptual": False,
        "what": "The trace is recomputed while the diagonal is being changed.",
        "source": """\
import numpy as np


def lle_weights(x, neighbours, reg):
    offsets = np.array([nb - x for nb in neighbours])
    M = offsets.dot(offsets.T)
    for i in range(len(M)):
        M[i, i] += reg * np.trace(M)  # FAULT
    sol = np.linalg.solve(M, [1.0] * len(M))
    sol /= sum(sol)
    return sol
""",
    },
    {
        "question": "trustworthiness",
        "conceptual": True,
        "what": "A single argsort is believed to give each point's rank.",
        "source": """\
import numpy as np


def trustworthiness(D_high, D_low, k):
    n = D_high.shape[0]
    penalty = 0
    for i in range(n):
        rank = np.argsort(D_high[i])  # FAULT
        for j in np.argsort(D_low[i])[1 : k + 1]:
            if rank[j] > k:
                penalty += rank[j] - k
    return 1 - penalty * 2 / (n * k * (2 * n - 3 * k - 1))
""",
    },
    {
        "question": "trustworthiness",
        "conceptual": False,
        "what": "Ranks start at 0 once the point itself has been left out.",
        "source": """\
def by_distance(D, i):
    others = [j for j in range(len(D)) if j != i]
    return sorted(others, key=lambda j: D[i][j])


def trustworthiness(D_high, D_low, k):
    N = len(D_low)
    T = 0
    for p in range(N):
        original = by_distance(D_high, p)
        for nb in by_distance(D_low, p)[:k]:
            r = original.index(nb)  # FAULT
            T += max(0, r - k)
    return 1 - 2 * T / (N * k * (2 * N - 3 * k - 1))
""",
    },
    {
        "question": "trustworthiness",
        "conceptual": False,
        "what": "The normaliser's last factor multiplies instead of dividing.",
        "source": """\
import numpy as np


def trustworthiness(D_high, D_low, k):
    m = len(D_high)
    r_hi = D_high.argsort(1).argsort(1)
    r_lo = D_low.argsort(1).argsort(1)
    intruders = (r_lo <= k) & (r_hi > k)
    T = np.sum(r_hi[intruders] - k)
    scale = 2 / (m * k) * (2 * m - 3 * k - 1)  # FAULT
    return 1 - scale * T
""",
    },
]
