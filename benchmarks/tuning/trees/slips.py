"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Decision trees.
"""

SLIPS = [
    {
        "question": "entropy",
        "conceptual": False,
        "what": "It uses the natural logarithm, so the answer is in nats.",
        "source": """\
import math
from collections import Counter


def entropy(y):
    H = 0
    for count in Counter(y).values():
        frac = count / len(y)
        H -= frac * math.log(frac)  # FAULT
    return H
""",
    },
    {
        "question": "entropy",
        "conceptual": False,
        "what": "Absent labels have probability zero, and zero times log zero is NaN.",
        "source": """\
import numpy as np


def entropy(y):
    hist = np.bincount(y)
    ps = hist / hist.sum()
    terms = ps * np.log2(ps)  # FAULT
    return -np.sum(terms)
""",
    },
    {
        "question": "entropy",
        "conceptual": True,
        "what": "It sums over the examples rather than over the distinct classes.",
        "source": """\
import math


def entropy(y):
    items = list(y)
    total = 0.0
    for label in items:  # FAULT
        p = items.count(label) / len(items)
        total += p * math.log2(1 / p)
    return total
""",
    },
    {
        "question": "gini_gain",
        "conceptual": True,
        "what": "The two sides are averaged without weighting by size.",
        "source": """\
import numpy as np


def impurity(ys):
    g = 1.0
    for c in set(ys):
        g -= np.mean(ys == c) ** 2
    return g

def gini_gain(x, y, threshold):
    lo = y[x <= threshold]
    hi = y[x > threshold]
    after = (impurity(lo) + impurity(hi)) / 2  # FAULT
    return impurity(y) - after
""",
    },
    {
        "question": "gini_gain",
        "conceptual": False,
        "what": "A copied line weights the right side by the left side's size.",
        "source": """\
import numpy as np


def gini(v):
    _, c = np.unique(v, return_counts=True)
    p = c / c.sum()
    return np.sum(p * (1 - p))

def gini_gain(x, y, threshold):
    mask = x <= threshold
    yl, yr = y[mask], y[~mask]
    wl = len(yl) / len(y)
    wr = len(yl) / len(y)  # FAULT
    return gini(y) - (wl * gini(yl) + wr * gini(yr))
""",
    },
    {
        "question": "gini_gain",
        "conceptual": False,
        "what": "Values equal to the threshold go right instead of left.",
        "source": """\
def G(labels):
    return 1 - sum((labels.count(c) / len(labels)) ** 2 for c in set(labels))

def gini_gain(x, y, threshold):
    left, right = [], []
    for value, label in zip(x, y):
        if value < threshold:  # FAULT
            left.append(label)
        else:
            right.append(label)
    child = (len(left) * G(left) + len(right) * G(right)) / len(y)
    return G(list(y)) - child
""",
    },
    {
        "question": "thresholds",
        "conceptual": True,
        "what": "Repeated values are not removed before taking midpoints.",
        "source": """\
def thresholds(x):
    xs = sorted(x)  # FAULT
    mids = []
    for i in range(1, len(xs)):
        mids.append(0.5 * (xs[i - 1] + xs[i]))
    return mids
""",
    },
    {
        "question": "thresholds",
        "conceptual": False,
        "what": "The result of list.sort, which is None, replaces the list.",
        "source": """\
def thresholds(x):
    vals = list(set(x))
    vals = vals.sort()  # FAULT
    cuts = []
    for i in range(len(vals) - 1):
        cuts.append((vals[i] + vals[i + 1]) / 2)
    return cuts
""",
    },
    {
        "question": "best_split",
        "conceptual": True,
        "what": "It adds the two sides' variances instead of their total squared errors.",
        "source": """\
import numpy as np


def best_split(x, y):
    s = np.sort(x)
    candidates = [(s[i] + s[i + 1]) / 2 for i in range(len(s) - 1)]
    costs = []
    for t in candidates:
        a, b = y[x <= t], y[x > t]
        costs.append(np.var(a) + np.var(b))  # FAULT
    return candidates[int(np.argmin(costs))]
""",
    },
    {
        "question": "best_split",
        "conceptual": False,
        "what": "It returns the loop's last threshold instead of the best one.",
        "source": """\
import numpy as np


def sse(v):
    return ((v - v.mean()) ** 2).sum()

def best_split(x, y):
    order = np.argsort(x)
    xs, ys = x[order], y[order]
    best_t, best_err = None, float("inf")
    for i in range(1, len(xs)):
        t = (xs[i - 1] + xs[i]) / 2
        err = sse(ys[:i]) + sse(ys[i:])
        if err < best_err:
            best_t, best_err = t, err
    return t  # FAULT
""",
    },
    {
        "question": "predict",
        "conceptual": False,
        "what": "The walk is not restarted at the root for each row.",
        "source": """\
def predict(tree, X):
    preds = []
    cur = tree  # FAULT
    for x in X:
        while "label" not in cur:
            if x[cur["feature"]] <= cur["threshold"]:
                cur = cur["left"]
            else:
                cur = cur["right"]
        preds.append(cur["label"])
    return preds
""",
    },
    {
        "question": "predict",
        "conceptual": False,
        "what": "One recursive call's result is not returned.",
        "source": """\
import numpy as np


def walk(node, sample):
    if "label" in node:
        return node["label"]
    if sample[node["feature"]] > node["threshold"]:
        walk(node["right"], sample)  # FAULT
    return walk(node["left"], sample)

def predict(tree, X):
    return np.array([walk(tree, s) for s in X])
""",
    },
]
