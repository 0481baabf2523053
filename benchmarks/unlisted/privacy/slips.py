"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Private and federated learning.
"""

SLIPS = [
    {
        "question": "federated_average",
        "conceptual": True,
        "what": "The weights are shares of all clients' data, offline ones included.",
        "source": """\
import numpy as np


def federated_average(models, sizes, online):
    n_total = np.sum(sizes)  # FAULT
    merged = np.zeros(models.shape[1])
    for theta, n_k, up in zip(models, sizes, online):
        if up:
            merged += (n_k / n_total) * theta
    return merged
""",
    },
    {
        "question": "federated_average",
        "conceptual": False,
        "what": "The weighted rows are averaged rather than summed.",
        "source": """\
import numpy as np


def federated_average(models, sizes, online):
    frac = sizes * online
    frac = frac / frac.sum()
    scaled = models * frac[:, np.newaxis]
    return np.mean(scaled, axis=0)  # FAULT
""",
    },
    {
        "question": "federated_average",
        "conceptual": False,
        "what": "A position among the online clients indexes the full list of sizes.",
        "source": """\
def federated_average(models, sizes, online):
    active = models[online]
    acc = 0
    seen = 0
    for i in range(len(active)):
        n = sizes[i]  # FAULT
        acc = acc + n * active[i]
        seen += n
    return acc / seen
""",
    },
    {
        "question": "private_gradient",
        "conceptual": True,
        "what": "Each entry is clipped by value instead of each row by norm.",
        "source": """\
import numpy as np


def private_gradient(grads, clip, sigma, noise):
    B = grads.shape[0]
    bounded = np.clip(grads, -clip, clip)  # FAULT
    g = np.sum(bounded, axis=0)
    g = g + noise * (sigma * clip)
    return g / B
""",
    },
    {
        "question": "private_gradient",
        "conceptual": False,
        "what": "The noise is added inside the loop, once for every example.",
        "source": """\
import numpy as np


def private_gradient(grads, clip, sigma, noise):
    total = np.zeros_like(noise)
    for g in grads:
        length = np.sqrt(g @ g)
        if length > clip:
            g = g / length * clip
        total += g
        total += clip * sigma * noise  # FAULT
    return total / len(grads)
""",
    },
    {
        "question": "private_gradient",
        "conceptual": False,
        "what": "The divisor is capped at 1 instead of floored at 1.",
        "source": """\
import numpy as np


def shrink(v, C):
    return v / min(1.0, np.linalg.norm(v) / C)  # FAULT


def private_gradient(grads, clip, sigma, noise):
    rows = [shrink(row, clip) for row in grads]
    std = sigma * clip
    noisy = sum(rows) + std * noise
    return noisy / len(rows)
""",
    },
    {
        "question": "debias_reports",
        "conceptual": True,
        "what": "The probabilities of the two-category mechanism are used for any k.",
        "source": """\
import numpy as np


def debias_reports(reports, k, epsilon):
    truth = np.exp(epsilon) / (1 + np.exp(epsilon))  # FAULT
    lie = 1 - truth  # FAULT
    est = np.zeros(k)
    for c in range(k):
        f = np.mean(reports == c)
        est[c] = (f - lie) / (truth - lie)
    return est
""",
    },
    {
        "question": "debias_reports",
        "conceptual": False,
        "what": "Categories that nobody reported are dropped.",
        "source": """\
import numpy as np


def debias_reports(reports, k, epsilon):
    e = np.e**epsilon
    _, tally = np.unique(reports, return_counts=True)  # FAULT
    freq = tally / reports.size
    return (freq * (e + k - 1) - 1) / (e - 1)
""",
    },
    {
        "question": "debias_reports",
        "conceptual": False,
        "what": "The expected false reports are not scaled by the number of users.",
        "source": """\
import math
import numpy as np


def debias_reports(reports, k, epsilon):
    n = len(reports)
    hist = np.zeros(k)
    for r in reports:
        hist[r] += 1
    p_true = math.exp(epsilon) / (math.exp(epsilon) + k - 1)
    p_other = (1 - p_true) / (k - 1)
    corrected = (hist - p_other) / (p_true - p_other)  # FAULT
    return corrected / n
""",
    },
    {
        "question": "trimmed_mean",
        "conceptual": True,
        "what": (
            "Whole clients are dropped by the size of their update, not coordinate by coordinate."
        ),
        "source": """\
import numpy as np


def trimmed_mean(updates, b):
    m = updates.shape[0]
    magnitude = np.linalg.norm(updates, axis=1)  # FAULT
    ranked = updates[np.argsort(magnitude)]  # FAULT
    honest = ranked[b : m - b]
    return np.mean(honest, axis=0)
""",
    },
    {
        "question": "trimmed_mean",
        "conceptual": False,
        "what": "A slice ending at -b is empty when b is 0.",
        "source": """\
import numpy as np


def trimmed_mean(updates, b):
    agg = []
    for coord in updates.T:
        vals = np.array(sorted(coord))
        middle = vals[b:-b]  # FAULT
        agg.append(middle.mean())
    return np.array(agg)
""",
    },
    {
        "question": "trimmed_mean",
        "conceptual": False,
        "what": "The divisor allows for only one trimmed end.",
        "source": """\
import numpy as np


def trimmed_mean(updates, b):
    n, dim = updates.shape
    U = updates.copy()
    U.sort(axis=0)
    s = np.zeros(dim)
    for i in range(b, n - b):
        s += U[i]
    return s / (n - b)  # FAULT
""",
    },
    {
        "question": "fedprox_update",
        "conceptual": True,
        "what": "The proximal term is treated as weight decay towards zero.",
        "source": """\
import numpy as np


def fedprox_update(w_global, X, y, mu, lr, steps):
    local = np.array(w_global)
    n = X.shape[0]
    for step in range(steps):
        err = X.dot(local) - y
        data_grad = err.dot(X) / n
        penalty = mu * local  # FAULT
        local = local - lr * (data_grad + penalty)
    return local - w_global
""",
    },
    {
        "question": "fedprox_update",
        "conceptual": False,
        "what": "The residual is computed once, before the loop.",
        "source": """\
import numpy as np


def fedprox_update(w_global, X, y, mu, lr, steps):
    delta = np.zeros(len(w_global))
    resid = X @ (w_global + delta) - y  # FAULT
    for _ in range(steps):
        g = (X * resid[:, None]).mean(axis=0)  # FAULT
        delta -= lr * (g + mu * delta)
    return delta
""",
    },
    {
        "question": "fedprox_update",
        "conceptual": False,
        "what": "The learning rate multiplies only the first part of the gradient.",
        "source": """\
import numpy as np


def mse_grad(theta, X, y):
    return np.dot(X.T, np.dot(X, theta) - y) / len(X)


def fedprox_update(w_global, X, y, mu, lr, steps):
    theta = w_global
    t = 0
    while t < steps:
        pull = mu * (theta - w_global)
        theta = theta - lr * mse_grad(theta, X, y) + pull  # FAULT
        t += 1
    return theta - w_global
""",
    },
]
