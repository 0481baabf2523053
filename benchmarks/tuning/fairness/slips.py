"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Group fairness.
"""

SLIPS = [
    {
        "question": "parity_gap",
        "conceptual": True,
        "what": "It takes each group's share of those selected, not the rate within the group.",
        "source": """\
import numpy as np


def parity_gap(decisions, groups):
    chosen = groups[decisions == 1]
    sr = []
    for a in np.unique(groups):
        sr.append(np.sum(chosen == a) / len(chosen))  # FAULT
    return max(sr) - min(sr)
""",
    },
    {
        "question": "parity_gap",
        "conceptual": False,
        "what": "The largest group label is used as the number of groups.",
        "source": """\
import numpy as np


def parity_gap(decisions, groups):
    G = np.max(groups)  # FAULT
    rate = np.array([np.mean(decisions[groups == g]) for g in range(G)])
    return np.ptp(rate)
""",
    },
    {
        "question": "parity_gap",
        "conceptual": False,
        "what": "An elif stops a new maximum from also being the minimum.",
        "source": """\
def parity_gap(decisions, groups):
    hi = 0.0
    lo = 1.0
    for grp in sorted(set(groups)):
        mine = decisions[groups == grp]
        p = mine.sum() / mine.size
        if p > hi:
            hi = p
        elif p < lo:  # FAULT
            lo = p
    return hi - lo
""",
    },
    {
        "question": "odds_gap",
        "conceptual": True,
        "what": "The rates are joint frequencies, not conditional on the true label.",
        "source": """\
import numpy as np


def group_rates(y, yhat):
    tp = np.sum((yhat == 1) & (y == 1))
    fp = np.sum((yhat == 1) & (y == 0))
    tpr = tp / len(y)  # FAULT
    fpr = fp / len(y)  # FAULT
    return tpr, fpr


def odds_gap(labels, decisions, groups):
    tpr0, fpr0 = group_rates(labels[groups == 0], decisions[groups == 0])
    tpr1, fpr1 = group_rates(labels[groups == 1], decisions[groups == 1])
    return max(abs(tpr0 - tpr1), abs(fpr0 - fpr1))
""",
    },
    {
        "question": "odds_gap",
        "conceptual": False,
        "what": "A copied line still uses the first group's mask.",
        "source": """\
import numpy as np


def odds_gap(labels, decisions, groups):
    A = groups == 0
    B = groups == 1
    pos = labels == 1
    neg = labels == 0
    tpr_a = decisions[A & pos].sum() / (A & pos).sum()
    tpr_b = decisions[B & pos].sum() / (B & pos).sum()
    fpr_a = decisions[A & neg].sum() / (A & neg).sum()
    fpr_b = decisions[B & neg].sum() / (A & neg).sum()  # FAULT
    return max(np.abs(tpr_a - tpr_b), np.abs(fpr_a - fpr_b))
""",
    },
    {
        "question": "odds_gap",
        "conceptual": False,
        "what": "The absolute value is taken after the maximum.",
        "source": """\
import numpy as np


def odds_gap(labels, decisions, groups):
    counts = np.zeros((2, 2, 2))
    for g, y, d in zip(groups, labels, decisions):
        counts[g, y, d] += 1
    positive_rate = counts[:, :, 1] / counts.sum(axis=2)
    delta = positive_rate[0] - positive_rate[1]
    return np.abs(np.max(delta))  # FAULT
""",
    },
    {
        "question": "reweigh",
        "conceptual": True,
        "what": "The joint probability is taken to be the label's frequency within the group.",
        "source": """\
import numpy as np


def reweigh(labels, groups):
    w = []
    for y, a in zip(labels, groups):
        p_a = np.mean(groups == a)
        p_y = np.mean(labels == y)
        same_group = labels[groups == a]
        p_ay = np.mean(same_group == y)  # FAULT
        w.append(p_a * p_y / p_ay)
    return np.array(w)
""",
    },
    {
        "question": "reweigh",
        "conceptual": False,
        "what": "The weights are stored in an integer array.",
        "source": """\
import numpy as np


def reweigh(labels, groups):
    N = len(labels)
    weights = np.ones_like(labels)  # FAULT
    for s in np.unique(groups):
        for c in np.unique(labels):
            cell = np.logical_and(groups == s, labels == c)
            expected = (groups == s).sum() * (labels == c).sum() / N
            weights[cell] = expected / cell.sum()
    return weights
""",
    },
    {
        "question": "reweigh",
        "conceptual": False,
        "what": "The table is looked up with its key the wrong way round.",
        "source": """\
from collections import Counter
import numpy as np


def reweigh(labels, groups):
    n = labels.shape[0]
    n_group = Counter(groups)
    n_label = Counter(labels)
    n_both = Counter(zip(groups, labels))
    table = {}
    for (g, y), c in n_both.items():
        table[g, y] = n_group[g] * n_label[y] / (n * c)
    return np.array([table[labels[i], groups[i]] for i in range(n)])  # FAULT
""",
    },
    {
        "question": "select_top",
        "conceptual": True,
        "what": "Positions within a group are used as positions in the whole array.",
        "source": """\
import math
import numpy as np


def select_top(scores, groups, rate):
    accept = np.zeros(scores.shape[0], dtype=int)
    for a in set(groups.tolist()):
        sub = scores[groups == a]
        k = math.ceil(len(sub) * rate)
        best = np.argsort(sub)[::-1][:k]
        accept[best] = 1  # FAULT
    return accept
""",
    },
    {
        "question": "select_top",
        "conceptual": False,
        "what": "A strict comparison rejects the person at the cut-off.",
        "source": """\
import numpy as np


def select_top(scores, groups, rate):
    cutoffs = np.empty(groups.max() + 1)
    for g in range(len(cutoffs)):
        ordered = np.sort(scores[groups == g])
        m = int(np.ceil(rate * ordered.size))
        cutoffs[g] = ordered[-m]
    passed = scores > cutoffs[groups]  # FAULT
    return passed.astype(int)
""",
    },
    {
        "question": "select_top",
        "conceptual": False,
        "what": "The quota is rounded down.",
        "source": """\
import numpy as np


def select_top(scores, groups, rate):
    sizes = np.bincount(groups)
    places = (sizes * rate).astype(int)  # FAULT
    out = np.zeros_like(groups)
    for person in np.argsort(-scores):
        if places[groups[person]] > 0:
            out[person] = 1
            places[groups[person]] -= 1
    return out
""",
    },
    {
        "question": "consistency",
        "conceptual": True,
        "what": "It averages the differences to each neighbour, not the difference to their mean.",
        "source": """\
import numpy as np


def consistency(X, scores, k):
    n = len(X)
    penalty = 0
    for i in range(n):
        d = np.sqrt(((X - X[i]) ** 2).sum(axis=1))
        nbrs = d.argsort()[1 : k + 1]
        diffs = [abs(scores[i] - scores[j]) for j in nbrs]  # FAULT
        penalty += sum(diffs) / k  # FAULT
    return 1 - penalty / n
""",
    },
    {
        "question": "consistency",
        "conceptual": False,
        "what": "The slice that skips the point itself keeps only k - 1 neighbours.",
        "source": """\
import numpy as np


def consistency(X, scores, k):
    sq = np.sum(X**2, axis=1)
    D2 = sq[:, None] + sq[None, :] - 2 * X @ X.T
    knn = np.argsort(D2, axis=1)[:, 1:k]  # FAULT
    local = np.mean(scores[knn], axis=1)
    return 1.0 - np.mean(np.abs(scores - local))
""",
    },
    {
        "question": "consistency",
        "conceptual": False,
        "what": "A kept dimension broadcasts the differences into a matrix.",
        "source": """\
import numpy as np


def neighbours(X, i, k):
    others = [j for j in range(len(X)) if j != i]
    others.sort(key=lambda j: np.linalg.norm(X[i] - X[j]))
    return others[:k]


def consistency(X, scores, k):
    idx = np.array([neighbours(X, i, k) for i in range(len(X))])
    avg = scores[idx].mean(axis=1, keepdims=True)  # FAULT
    err = np.abs(scores - avg)
    return 1 - err.mean()
""",
    },
]
