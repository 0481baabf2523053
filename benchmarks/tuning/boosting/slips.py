"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Boosting and bagging.
"""

SLIPS = [
    {
        "question": "learner_weight",
        "conceptual": False,
        "what": "The weighted error is not divided by the total weight.",
        "source": """\
import numpy as np


def learner_weight(y, pred, w):
    miss = (y != pred).astype(int)
    eps = np.dot(w, miss)  # FAULT
    odds = (1 - eps) / eps
    return np.log(odds) / 2
""",
    },
    {
        "question": "learner_weight",
        "conceptual": True,
        "what": "It uses the plain error rate, as though weights mattered only in training.",
        "source": """\
import math


def learner_weight(y, pred, w):
    wrong = 0
    for truth, guess in zip(y, pred, strict=True):
        if truth != guess:
            wrong += 1  # FAULT
    err = wrong / len(y)  # FAULT
    return 0.5 * math.log((1 - err) / err)
""",
    },
    {
        "question": "learner_weight",
        "conceptual": False,
        "what": "The division is outside the logarithm.",
        "source": """\
import numpy as np


def learner_weight(y, pred, w):
    e = np.average(pred != y, weights=w)
    alpha = 0.5 * np.log(1 - e) / e  # FAULT
    return alpha
""",
    },
    {
        "question": "reweight",
        "conceptual": False,
        "what": "It normalises by the sum of the old weights.",
        "source": """\
import numpy as np


def reweight(y, pred, w, alpha):
    margin = y * pred
    updated = w * np.exp(-alpha * margin)
    Z = np.sum(w)  # FAULT
    return updated / Z
""",
    },
    {
        "question": "reweight",
        "conceptual": True,
        "what": "It rewards the correct examples with more weight.",
        "source": """\
import numpy as np


def reweight(y, pred, w, alpha):
    D = w.copy()
    for i in range(len(D)):
        if pred[i] == y[i]:
            D[i] *= np.exp(alpha)  # FAULT
        else:
            D[i] *= np.exp(-alpha)  # FAULT
    return D / sum(D)
""",
    },
    {
        "question": "reweight",
        "conceptual": False,
        "what": "The sum changes while the weights are being normalised.",
        "source": """\
import math

import numpy as np


def reweight(y, pred, w, alpha):
    weights = []
    for i in range(len(w)):
        weights.append(w[i] * math.exp(-alpha * y[i] * pred[i]))
    for i in range(len(weights)):
        weights[i] = weights[i] / sum(weights)  # FAULT
    return np.array(weights)
""",
    },
    {
        "question": "reweight",
        "conceptual": False,
        "what": "The previous weights are left out.",
        "source": """\
import numpy as np


def reweight(y, pred, w, alpha):
    factor = np.where(y == pred, np.exp(-alpha), np.exp(alpha))
    w_next = factor  # FAULT
    w_next = w_next / w_next.sum()
    return w_next
""",
    },
    {
        "question": "boost_groups",
        "conceptual": True,
        "what": "Every round fits the first residuals, as in bagging.",
        "source": """\
import numpy as np


def boost_groups(groups, y, rate):
    f0 = np.mean(y)
    target = y - f0  # FAULT
    trees = []
    for g in groups:
        trees.append([target[g == leaf].mean() for leaf in g])  # FAULT
    return f0 + rate * np.sum(trees, axis=0)
""",
    },
    {
        "question": "boost_groups",
        "conceptual": False,
        "what": "It starts from zero.",
        "source": """\
import numpy as np


def boost_groups(groups, y, rate):
    F = np.zeros_like(y)  # FAULT
    for m in range(groups.shape[0]):
        r = y - F
        value = {g: r[groups[m] == g].mean() for g in set(groups[m])}
        h = np.array([value[g] for g in groups[m]])
        F = F + rate * h
    return F
""",
    },
    {
        "question": "boost_groups",
        "conceptual": False,
        "what": "The residuals lose the whole step, and the prediction gains the shrunk one.",
        "source": """\
import numpy as np


def leaf_means(leaf_ids, values):
    sums = np.bincount(leaf_ids, weights=values)
    sizes = np.bincount(leaf_ids)
    return sums[leaf_ids] / sizes[leaf_ids]


def boost_groups(groups, y, rate):
    y_hat = np.ones(len(y)) * y.mean()
    res = y - y_hat
    for ids in groups:
        step = leaf_means(ids, res)
        y_hat += rate * step
        res -= step  # FAULT
    return y_hat
""",
    },
    {
        "question": "boost_groups",
        "conceptual": False,
        "what": "The last leaf is skipped.",
        "source": """\
import numpy as np


def boost_groups(groups, y, rate):
    current = np.repeat(y.mean(), y.size)
    for assignment in groups:
        errors = y - current
        for leaf in range(assignment.max()):  # FAULT
            members = np.where(assignment == leaf)[0]
            if len(members) > 0:
                current[members] += rate * np.mean(errors[members])
    return current
""",
    },
    {
        "question": "oob_error",
        "conceptual": True,
        "what": "It averages each model's own error, and never forms the ensemble.",
        "source": """\
import numpy as np


def oob_error(preds, samples, y):
    everyone = np.arange(len(y))
    errors = []
    for p, bag in zip(preds, samples, strict=True):
        held_out = np.setdiff1d(everyone, bag)
        errors.append(np.mean((p[held_out] - y[held_out]) ** 2))  # FAULT
    return np.mean(errors)  # FAULT
""",
    },
    {
        "question": "oob_error",
        "conceptual": False,
        "what": "It divides by all examples, including the skipped ones.",
        "source": """\
def oob_error(preds, samples, y):
    sse = 0.0
    for i in range(len(y)):
        votes = [preds[m][i] for m in range(len(preds)) if i not in samples[m]]
        if not votes:
            continue
        sse += (sum(votes) / len(votes) - y[i]) ** 2
    return sse / len(y)  # FAULT
""",
    },
    {
        "question": "oob_error",
        "conceptual": False,
        "what": "It tests for being in the bag, not out of it.",
        "source": """\
import numpy as np


def oob_error(preds, samples, y):
    n = y.shape[0]
    total, count = np.zeros(n), np.zeros(n)
    for b in range(len(samples)):
        oob = np.isin(np.arange(n), samples[b])  # FAULT
        total[oob] += preds[b, oob]
        count[oob] += 1
    ok = count > 0
    diff = total[ok] / count[ok] - y[ok]
    return (diff**2).mean()
""",
    },
    {
        "question": "oob_error",
        "conceptual": True,
        "what": "It scores the whole ensemble on any example that some model left out.",
        "source": """\
import numpy as np


def oob_error(preds, samples, y):
    left_out = set()
    for bag in samples:
        left_out |= set(range(len(y))) - set(bag)
    idx = sorted(left_out)
    ensemble = preds.mean(axis=0)  # FAULT
    return np.square(ensemble[idx] - y[idx]).mean()
""",
    },
]
