"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Principal component analysis.
"""

SLIPS = [
    {
        "question": "standardise",
        "conceptual": False,
        "what": "Missing brackets divide only the mean by the standard deviation.",
        "source": """\
import numpy as np


def standardise(X):
    Z = np.zeros(X.shape)
    for j in range(X.shape[1]):
        col = X[:, j]
        m, s = np.mean(col), np.std(col)
        Z[:, j] = col - m / s  # FAULT
    return Z
""",
    },
    {
        "question": "standardise",
        "conceptual": False,
        "what": "It works on the caller's array instead of a copy.",
        "source": """\
import numpy as np


def standardise(X):
    result = X  # FAULT
    means = np.mean(X, 0)
    stds = np.std(X, 0)
    for i in range(len(X)):
        result[i] = (result[i] - means) / stds
    return result
""",
    },
    {
        "question": "covariance",
        "conceptual": False,
        "what": "The accumulator is reset for each row of the matrix, not for each entry.",
        "source": """\
import numpy as np


def covariance(X):
    n, d = X.shape
    avg = X.sum(axis=0) / n
    C = np.zeros((d, d))
    for a in range(d):
        s = 0  # FAULT
        for b in range(d):
            for i in range(n):
                s += (X[i, a] - avg[a]) * (X[i, b] - avg[b])
            C[a, b] = s / (n - 1)
    return C
""",
    },
    {
        "question": "covariance",
        "conceptual": True,
        "what": "The data are never centred, so this is the second-moment matrix.",
        "source": """\
import numpy as np


def covariance(X):
    m = X.shape[0]
    sigma = np.zeros((X.shape[1], X.shape[1]))
    for row in X:
        sigma += np.outer(row, row)  # FAULT
    return sigma / (m - 1)
""",
    },
    {
        "question": "covariance",
        "conceptual": False,
        "what": "The number of rows and the number of columns are unpacked in the wrong order.",
        "source": """\
import numpy as np


def covariance(X):
    dims, samples = X.shape  # FAULT
    B = X - np.average(X, axis=0)
    S = np.matmul(B.transpose(), B)
    return S / (samples - 1)
""",
    },
    {
        "question": "explained_ratio",
        "conceptual": True,
        "what": "Singular values are treated as variances without being squared.",
        "source": """\
import numpy as np


def explained_ratio(X, k):
    Xc = X - np.mean(X, axis=0)
    U, S, Vt = np.linalg.svd(Xc)
    ratios = S / np.sum(S)  # FAULT
    return ratios[0:k]
""",
    },
    {
        "question": "explained_ratio",
        "conceptual": False,
        "what": "The eigenvalues are cut to k before the total is taken.",
        "source": """\
import numpy as np


def explained_ratio(X, k):
    vals = np.linalg.eigvalsh(np.cov(X.T))
    vals = sorted(vals, reverse=True)[:k]
    total = sum(vals)  # FAULT
    return [v / total for v in vals]
""",
    },
    {
        "question": "reconstruct",
        "conceptual": False,
        "what": (
            "Rows of the eigenvector matrix are taken, though the eigenvectors are its columns."
        ),
        "source": """\
import numpy as np


def top_vectors(C, k):
    w, v = np.linalg.eigh(C)
    order = np.argsort(-w)
    return v[order[:k]].T  # FAULT

def reconstruct(X, k):
    mu = X.mean(0)
    W = top_vectors(np.cov(X, rowvar=False), k)
    scores = (X - mu) @ W
    return scores @ W.T + mu
""",
    },
    {
        "question": "reconstruct",
        "conceptual": True,
        "what": "The mean is not added back after projecting.",
        "source": """\
import numpy as np


def reconstruct(X, k):
    A = X - X.mean(axis=0)
    u, s, vh = np.linalg.svd(A, full_matrices=False)
    s[k:] = 0
    approx = u @ np.diag(s) @ vh  # FAULT
    return approx  # FAULT
""",
    },
    {
        "question": "reconstruct",
        "conceptual": False,
        "what": ("It takes the first columns from eigh, which belong to the smallest eigenvalues."),
        "source": """\
import numpy as np


def reconstruct(X, k):
    centre = np.mean(X, axis=0)
    Y = X - centre
    evals, evecs = np.linalg.eigh(Y.T.dot(Y))
    P = evecs[:, :k]  # FAULT
    low = Y.dot(P)
    return low.dot(P.T) + centre
""",
    },
    {
        "question": "components_needed",
        "conceptual": False,
        "what": "It returns the index of the last component instead of the count.",
        "source": """\
def components_needed(eigenvalues, share):
    total = sum(eigenvalues)
    so_far = 0
    for i, lam in enumerate(sorted(eigenvalues, reverse=True)):
        so_far += lam
        if so_far / total >= share:
            return i  # FAULT
""",
    },
    {
        "question": "components_needed",
        "conceptual": True,
        "what": "The eigenvalues are assumed to be sorted already.",
        "source": """\
import numpy as np


def components_needed(eigenvalues, share):
    fractions = eigenvalues / np.sum(eigenvalues)  # FAULT
    k = 0
    covered = 0.0
    while covered < share:
        covered += fractions[k]
        k += 1
    return k
""",
    },
]
