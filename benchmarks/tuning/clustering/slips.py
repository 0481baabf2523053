"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: K-means and Gaussian mixtures.
"""

SLIPS = [
    {
        "question": "assign",
        "conceptual": False,
        "what": (
            "The best distance is never updated, so the last centre that beats the first one wins."
        ),
        "source": """\
import numpy as np


def assign(X, centres):
    out = []
    for p in X:
        best = 0
        best_d = np.linalg.norm(p - centres[0])
        for j in range(1, len(centres)):
            d = np.linalg.norm(p - centres[j])
            if d < best_d:
                best = j  # FAULT
        out.append(best)
    return np.array(out)
""",
    },
    {
        "question": "assign",
        "conceptual": False,
        "what": "The differences are summed before they are squared.",
        "source": """\
import numpy as np


def dist(a, b):
    return np.sqrt(np.sum(a - b) ** 2)  # FAULT

def assign(X, centres):
    labels = np.zeros(len(X), dtype=int)
    for i, row in enumerate(X):
        labels[i] = np.argmin([dist(row, c) for c in centres])
    return labels
""",
    },
    {
        "question": "assign",
        "conceptual": True,
        "what": ("It picks the centre with the largest dot product, which is not the nearest one."),
        "source": """\
import numpy as np


def assign(X, centres):
    # closest = most similar
    sims = X @ centres.T  # FAULT
    closest = np.argmax(sims, axis=1)  # FAULT
    return closest
""",
    },
    {
        "question": "update_centres",
        "conceptual": False,
        "what": "The mean has no axis, so one scalar fills each centre.",
        "source": """\
import numpy as np


def update_centres(X, labels, k):
    mu = np.zeros((k, X.shape[1]))
    for c in range(k):
        members = X[np.where(labels == c)]
        mu[c] = np.mean(members)  # FAULT
    return mu
""",
    },
    {
        "question": "update_centres",
        "conceptual": False,
        "what": "The counts start at one instead of zero.",
        "source": """\
import numpy as np


def update_centres(X, labels, k):
    n, d = X.shape
    totals = np.zeros((k, d))
    counts = np.ones(k)  # FAULT
    for i in range(n):
        totals[labels[i]] += X[i]
        counts[labels[i]] += 1
    return totals / counts.reshape(-1, 1)
""",
    },
    {
        "question": "seeding_probabilities",
        "conceptual": True,
        "what": "It uses the distance to the most recent centre only, not to the nearest.",
        "source": """\
import numpy as np


def seeding_probabilities(X, centres):
    newest = centres[-1]  # FAULT
    D2 = np.sum((X - newest) ** 2, axis=1)  # FAULT
    probs = D2 / np.sum(D2)
    return probs
""",
    },
    {
        "question": "seeding_probabilities",
        "conceptual": False,
        "what": "The distances are not squared.",
        "source": """\
import numpy as np


def seeding_probabilities(X, centres):
    D = []
    for x in X:
        ds = [np.linalg.norm(x - c) for c in centres]
        D.append(min(ds))  # FAULT
    total = sum(D)
    return np.array([d / total for d in D])
""",
    },
    {
        "question": "responsibilities",
        "conceptual": False,
        "what": "A variance is passed to a helper that takes a standard deviation.",
        "source": """\
import numpy as np


def normal_pdf(x, mu, sigma):
    z = (x - mu) / sigma
    return np.exp(-0.5 * z * z) / (sigma * np.sqrt(2 * np.pi))

def responsibilities(x, weights, means, variances):
    gamma = np.empty((len(x), len(weights)))
    for k in range(len(weights)):
        gamma[:, k] = weights[k] * normal_pdf(x, means[k], variances[k])  # FAULT
    return gamma / gamma.sum(1)[:, None]
""",
    },
    {
        "question": "responsibilities",
        "conceptual": True,
        "what": (
            "The mixing weights are left out, so likelihoods are normalised without the prior."
        ),
        "source": """\
import math

import numpy as np


def responsibilities(x, weights, means, variances):
    rows = []
    for xi in x:
        lik = []
        for m, v in zip(means, variances):
            p = math.exp(-(xi - m) ** 2 / (2 * v)) / math.sqrt(2 * math.pi * v)
            lik.append(p)  # FAULT
        s = sum(lik)
        rows.append([p / s for p in lik])
    return np.array(rows)
""",
    },
    {
        "question": "responsibilities",
        "conceptual": False,
        "what": "The row sums lack keepdims, so the division cannot broadcast.",
        "source": """\
import numpy as np


def responsibilities(x, weights, means, variances):
    diff = x.reshape(-1, 1) - means.reshape(1, -1)
    top = np.exp(-0.5 * diff**2 / variances) / np.sqrt(2 * np.pi * variances)
    top = top * weights
    bottom = np.sum(top, axis=1)  # FAULT
    return top / bottom
""",
    },
    {
        "question": "m_step",
        "conceptual": False,
        "what": "The variance is divided by the number of points, not the component's mass.",
        "source": """\
import numpy as np


def m_step(x, resp):
    N, K = resp.shape
    pi, mu, var = np.zeros(K), np.zeros(K), np.zeros(K)
    for k in range(K):
        Nk = resp[:, k].sum()
        pi[k] = Nk / N
        mu[k] = np.dot(resp[:, k], x) / Nk
        var[k] = np.dot(resp[:, k], (x - mu[k]) ** 2) / N  # FAULT
    return pi, mu, var
""",
    },
    {
        "question": "m_step",
        "conceptual": True,
        "what": (
            "The variances are taken about the overall mean instead of each component's mean."
        ),
        "source": """\
import numpy as np


def m_step(x, resp):
    Nk = np.sum(resp, axis=0)
    w = Nk / np.sum(Nk)
    mus = resp.T.dot(x) / Nk
    spread = (x - x.mean()) ** 2  # FAULT
    sig2 = resp.T.dot(spread) / Nk
    return w, mus, sig2
""",
    },
]
