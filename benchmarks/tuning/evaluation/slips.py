"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Metrics and cross-validation.
"""

SLIPS = [
    {
        "question": "confusion",
        "conceptual": False,
        "what": "Multiplying the outer list makes every row the same list.",
        "source": """\
import numpy as np


def confusion(truth, predicted, k):
    cm = [[0] * k] * k  # FAULT
    for i in range(len(truth)):
        cm[truth[i]][predicted[i]] += 1
    return np.array(cm)
""",
    },
    {
        "question": "confusion",
        "conceptual": False,
        "what": "Adding through fancy indices counts each repeated pair only once.",
        "source": """\
import numpy as np


def confusion(truth, predicted, k):
    rows = np.asarray(truth)
    cols = np.asarray(predicted)
    M = np.zeros((k, k), dtype=int)
    M[rows, cols] += 1  # FAULT
    return M
""",
    },
    {
        "question": "macro_f1",
        "conceptual": True,
        "what": (
            "It takes the F1 of the mean precision and mean recall instead of the mean of "
            "the F1 scores."
        ),
        "source": """\
import numpy as np


def macro_f1(truth, predicted, k):
    precs, recs = [], []
    for c in range(k):
        tp = np.sum((truth == c) & (predicted == c))
        precs.append(tp / max(np.sum(predicted == c), 1))
        recs.append(tp / np.sum(truth == c))
    P, R = np.mean(precs), np.mean(recs)  # FAULT
    return 2 * P * R / (P + R)  # FAULT
""",
    },
    {
        "question": "macro_f1",
        "conceptual": False,
        "what": "The last branch counts true negatives as false negatives too.",
        "source": """\
def f1_for(c, ys, ps):
    tp = fp = fn = 0
    for y, p in zip(ys, ps):
        if p == c and y == c:
            tp += 1
        elif p == c:
            fp += 1
        else:  # FAULT
            fn += 1
    return 2 * tp / (2 * tp + fp + fn)

def macro_f1(truth, predicted, k):
    return sum(f1_for(c, truth, predicted) for c in range(k)) / k
""",
    },
    {
        "question": "macro_f1",
        "conceptual": False,
        "what": "The factor of two in the harmonic mean is missing.",
        "source": """\
import numpy as np


def macro_f1(truth, predicted, k):
    total = 0
    for cls in range(k):
        hits = np.logical_and(truth == cls, predicted == cls).sum()
        if hits == 0:
            continue
        precision = hits / (predicted == cls).sum()
        recall = hits / (truth == cls).sum()
        total += precision * recall / (precision + recall)  # FAULT
    return total / k
""",
    },
    {
        "question": "auc",
        "conceptual": False,
        "what": "The first comparison includes ties, so they count as whole wins.",
        "source": """\
def auc(truth, scores):
    pos = [s for s, t in zip(scores, truth) if t == 1]
    neg = [s for s, t in zip(scores, truth) if t == 0]
    wins = 0
    for p in pos:
        for q in neg:
            if p >= q:  # FAULT
                wins += 1
            elif p == q:
                wins += 0.5
    return wins / (len(pos) * len(neg))
""",
    },
    {
        "question": "auc",
        "conceptual": True,
        "what": (
            "It thresholds the scores once, which gives balanced accuracy instead of the "
            "whole curve."
        ),
        "source": """\
import numpy as np


def auc(truth, scores):
    guess = scores >= 0.5  # FAULT
    tpr = np.mean(guess[truth == 1])
    fpr = np.mean(guess[truth == 0])
    area = fpr * tpr / 2 + (1 - fpr) * (1 + tpr) / 2
    return area
""",
    },
    {
        "question": "fold",
        "conceptual": True,
        "what": (
            "The remainder is given to the last fold instead of being spread over the first ones."
        ),
        "source": """\
def fold(n, k, i):
    size = n // k
    start = i * size  # FAULT
    stop = n if i == k - 1 else start + size  # FAULT
    test_idx = list(range(start, stop))
    train_idx = [j for j in range(n) if j not in test_idx]
    return train_idx, test_idx
""",
    },
    {
        "question": "fold",
        "conceptual": False,
        "what": "The second training slice skips the index right after the test fold.",
        "source": """\
import numpy as np


def fold(n, k, i):
    sizes = [n // k + (1 if f < n % k else 0) for f in range(k)]
    lo = sum(sizes[:i])
    hi = lo + sizes[i]
    idx = np.arange(n)
    val = idx[lo:hi]
    tr = np.concatenate([idx[:lo], idx[hi + 1:]])  # FAULT
    return tr, val
""",
    },
    {
        "question": "fold",
        "conceptual": False,
        "what": "The training and test indices are returned in the wrong order.",
        "source": """\
import numpy as np


def fold(n, k, i):
    parts = np.array_split(range(n), k)
    held_out = parts.pop(i)
    rest = np.hstack(parts)
    return held_out, rest  # FAULT
""",
    },
    {
        "question": "r_squared",
        "conceptual": True,
        "what": (
            "It returns the squared correlation, which ignores bias and scale in the predictions."
        ),
        "source": """\
import numpy as np


def r_squared(truth, predicted):
    a = truth - np.mean(truth)
    b = predicted - np.mean(predicted)  # FAULT
    r = np.dot(a, b) / np.sqrt(np.dot(a, a) * np.dot(b, b))  # FAULT
    return r**2  # FAULT
""",
    },
    {
        "question": "r_squared",
        "conceptual": False,
        "what": "The residual sum is overwritten on each pass instead of accumulated.",
        "source": """\
def r_squared(truth, predicted):
    ybar = sum(truth) / len(truth)
    ss_res = 0
    ss_tot = 0
    for y, yhat in zip(truth, predicted):
        ss_res = (y - yhat) ** 2  # FAULT
        ss_tot += (y - ybar) ** 2
    return 1 - ss_res / ss_tot
""",
    },
]
