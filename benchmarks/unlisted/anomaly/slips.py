"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Anomaly detection.
"""

SLIPS = [
    {
        "question": "robust_scores",
        "conceptual": True,
        "what": "MAD is understood as the mean absolute deviation.",
        "source": """\
import numpy as np


def robust_scores(X):
    n, d = X.shape
    out = np.empty((n, d))
    for j in range(d):
        med = np.median(X[:, j])
        devs = [abs(v - med) for v in X[:, j]]
        spread = sum(devs) / n  # FAULT
        out[:, j] = (X[:, j] - med) / (spread * 1.4826)
    return out
""",
    },
    {
        "question": "robust_scores",
        "conceptual": False,
        "what": "Without brackets the deviations are multiplied by the MAD.",
        "source": """\
import numpy as np


def robust_scores(X):
    dev = X - np.median(X, 0)
    MAD = np.median(abs(dev), 0)
    z = dev / 1.4826 * MAD  # FAULT
    return z
""",
    },
    {
        "question": "robust_scores",
        "conceptual": False,
        "what": "The second median is taken over the whole array.",
        "source": """\
import numpy as np


def mad(A):
    m = np.median(A, axis=0, keepdims=True)
    return np.median(np.absolute(A - m))  # FAULT


def robust_scores(X):
    sigma = 1.4826 * mad(X)
    shifted = X - np.median(X, axis=0, keepdims=True)
    return shifted / sigma
""",
    },
    {
        "question": "mahalanobis",
        "conceptual": True,
        "what": "Features are scaled one by one, so their correlations are ignored.",
        "source": """\
import numpy as np


def mahalanobis(train, test):
    mu = np.mean(train, axis=0)
    var = np.var(train, axis=0, ddof=1)  # FAULT
    result = []
    for x in test:
        d2 = np.sum((x - mu) ** 2 / var)  # FAULT
        result.append(np.sqrt(d2))
    return np.array(result)
""",
    },
    {
        "question": "mahalanobis",
        "conceptual": False,
        "what": "The squared distance is returned.",
        "source": """\
import numpy as np


def mahalanobis(train, test):
    m = train.mean(0)
    S_inv = np.linalg.pinv(np.cov(train.T))
    dists = np.zeros(test.shape[0])
    for i in range(test.shape[0]):
        v = test[i] - m
        dists[i] = v.dot(S_inv).dot(v)  # FAULT
    return dists
""",
    },
    {
        "question": "mahalanobis",
        "conceptual": False,
        "what": "The covariance is divided by the number of test rows less one.",
        "source": """\
import numpy as np


def mahalanobis(train, test):
    n = len(test)  # FAULT
    centre = np.average(train, axis=0)
    A = train - centre
    B = test - centre
    Sigma = A.T @ A / (n - 1)
    solved = np.linalg.solve(Sigma, B.T)
    return np.diag(B @ solved) ** 0.5
""",
    },
    {
        "question": "knn_scores",
        "conceptual": True,
        "what": "Each point counts as its own nearest neighbour.",
        "source": """\
import numpy as np


def knn_scores(X, k):
    scores = []
    for p in X:
        ds = []
        for q in X:  # FAULT
            ds.append(np.sqrt(np.sum((p - q) ** 2)))
        ds.sort()
        scores.append(np.mean(ds[:k]))  # FAULT
    return np.array(scores)
""",
    },
    {
        "question": "knn_scores",
        "conceptual": False,
        "what": "The result of np.sort is thrown away.",
        "source": """\
import numpy as np


def knn_scores(X, k):
    N = X.shape[0]
    ans = np.zeros(N)
    for i in range(N):
        others = np.delete(X, i, axis=0)
        gaps = np.linalg.norm(others - X[i], axis=1)
        np.sort(gaps)  # FAULT
        ans[i] = gaps[:k].sum() / k
    return ans
""",
    },
    {
        "question": "knn_scores",
        "conceptual": False,
        "what": "The neighbours' indices are averaged instead of their distances.",
        "source": """\
import numpy as np


def knn_scores(X, k):
    sq = (X**2).sum(axis=1)
    D2 = sq[:, np.newaxis] + sq - 2 * X @ X.T
    np.fill_diagonal(D2, np.inf)
    D = np.sqrt(D2)
    closest = np.argsort(D, axis=1)[:, :k]  # FAULT
    return np.mean(closest, axis=1)
""",
    },
    {
        "question": "cusum",
        "conceptual": True,
        "what": "The plain running sum is clipped afterwards, so it never restarts from zero.",
        "source": """\
import numpy as np


def cusum(x, target, slack):
    excess = x - (target + slack)
    running = np.cumsum(excess)  # FAULT
    return np.maximum(running, 0)  # FAULT
""",
    },
    {
        "question": "cusum",
        "conceptual": False,
        "what": "The starting zero is left in the result.",
        "source": """\
import numpy as np


def cusum(x, target, slack):
    S = [0]
    limit = target + slack
    for value in x:
        nxt = S[-1] + (value - limit)
        if nxt < 0:
            nxt = 0
        S.append(nxt)
    return np.array(S)  # FAULT
""",
    },
    {
        "question": "cusum",
        "conceptual": False,
        "what": "The loop starts at the second reading, so the first is never counted.",
        "source": """\
import numpy as np


def cusum(x, target, slack):
    c = np.zeros_like(x)
    for i in range(1, len(x)):  # FAULT
        step = x[i] - target - slack
        c[i] = max(c[i - 1] + step, 0)
    return c
""",
    },
    {
        "question": "histogram_scores",
        "conceptual": True,
        "what": "A histogram's density is taken to be the share of rows in each bin.",
        "source": """\
import numpy as np


def histogram_scores(X, bins):
    logs = []
    for f in range(X.shape[1]):
        h, edges = np.histogram(X[:, f], bins=bins, density=True)  # FAULT
        which = np.digitize(X[:, f], edges[1:-1])
        logs.append(np.log(h[which]))
    return -np.sum(logs, axis=0)
""",
    },
    {
        "question": "histogram_scores",
        "conceptual": False,
        "what": "The maximum gets a bin of its own beyond the last.",
        "source": """\
import numpy as np


def histogram_scores(X, bins):
    lo = X.min(axis=0)
    width = (X.max(axis=0) - lo) / bins
    B = np.floor((X - lo) / width)  # FAULT
    hbos = np.zeros(len(X))
    for i in range(len(X)):
        same = (B == B[i]).mean(axis=0)
        hbos[i] = np.log(1 / same).sum()
    return hbos
""",
    },
    {
        "question": "histogram_scores",
        "conceptual": False,
        "what": "Each feature overwrites the score instead of adding to it.",
        "source": """\
import numpy as np


def histogram_scores(X, bins):
    rows, cols = X.shape
    total = np.zeros(rows)
    for c in range(cols):
        feature = X[:, c]
        counts, cuts = np.histogram(feature, bins)
        for r in range(rows):
            b = np.searchsorted(cuts, feature[r], side="right") - 1
            if b == bins:
                b -= 1
            total[r] = -np.log(counts[b] / rows)  # FAULT
    return total
""",
    },
]
