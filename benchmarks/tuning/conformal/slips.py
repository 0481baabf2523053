"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Calibration and conformal prediction.
"""

SLIPS = [
    {
        "question": "calibration_error",
        "conceptual": True,
        "what": "The bins count equally instead of by how many examples they hold.",
        "source": """\
import numpy as np


def calibration_error(probs, labels, bins):
    conf = np.max(probs, axis=1)
    pred = np.argmax(probs, axis=1)
    errors = []
    for b in range(bins):
        inside = (conf > b / bins) & (conf <= (b + 1) / bins)
        if inside.any():
            acc = np.mean(pred[inside] == labels[inside])
            errors.append(abs(acc - conf[inside].mean()))  # FAULT
    return np.mean(errors)  # FAULT
""",
    },
    {
        "question": "calibration_error",
        "conceptual": False,
        "what": "np.digitize counts from 1, so the top bin is never visited.",
        "source": """\
import numpy as np


def calibration_error(probs, labels, bins):
    top = probs.max(1)
    hit = (probs.argmax(1) == labels).astype(float)
    bin_id = np.digitize(top, np.linspace(0, 1, bins + 1))  # FAULT
    ece = 0.0
    for m in range(bins):
        sel = bin_id == m
        if sel.sum() == 0:
            continue
        ece += sel.mean() * np.abs(hit[sel].mean() - top[sel].mean())
    return ece
""",
    },
    {
        "question": "calibration_error",
        "conceptual": False,
        "what": "A bin's sum of confidences is overwritten, not added to.",
        "source": """\
import numpy as np


def calibration_error(probs, labels, bins):
    right = np.zeros(bins)
    conf_sum = np.zeros(bins)
    for p, y in zip(probs, labels):
        guess = np.argmax(p)
        slot = min(int(p[guess] * bins), bins - 1)
        conf_sum[slot] = p[guess]  # FAULT
        if guess == y:
            right[slot] += 1
    return np.sum(np.abs(right - conf_sum)) / len(probs)
""",
    },
    {
        "question": "best_temperature",
        "conceptual": True,
        "what": "The likelihood is that of the predicted class, not of the true one.",
        "source": """\
import numpy as np


def best_temperature(logits, labels, candidates):
    def nll(temp):
        e = np.exp(logits / temp)
        p = e / e.sum(axis=1, keepdims=True)
        confidence = p.max(axis=1)  # FAULT
        return -np.log(confidence).sum()

    return min(candidates, key=nll)
""",
    },
    {
        "question": "best_temperature",
        "conceptual": False,
        "what": "The best loss so far is never updated.",
        "source": """\
import numpy as np


def best_temperature(logits, labels, candidates):
    onehot = np.eye(logits.shape[1])[labels]
    best_T = None
    best_loss = np.inf
    for t in candidates:
        P = np.exp(logits / t)
        P /= P.sum(axis=1)[:, None]
        loss = -np.sum(onehot * np.log(P))
        if loss < best_loss:
            best_T = t  # FAULT
    return best_T
""",
    },
    {
        "question": "best_temperature",
        "conceptual": False,
        "what": "The logits are overwritten, so the temperatures compound.",
        "source": """\
import numpy as np


def log_softmax(a):
    a = a - a.max(axis=1, keepdims=True)
    return a - np.log(np.sum(np.exp(a), axis=1, keepdims=True))


def best_temperature(logits, labels, candidates):
    rows = range(len(labels))
    nlls = np.zeros(len(candidates))
    for k, temperature in enumerate(candidates):
        logits = logits / temperature  # FAULT
        logp = log_softmax(logits)  # FAULT
        nlls[k] = -logp[rows, labels].mean()
    return candidates[nlls.argmin()]
""",
    },
    {
        "question": "split_intervals",
        "conceptual": True,
        "what": "It takes the ordinary quantile, without the finite-sample correction.",
        "source": """\
import numpy as np


def split_intervals(y_cal, pred_cal, pred_test, alpha):
    s = np.abs(pred_cal - y_cal)
    qhat = np.quantile(s, 1 - alpha)  # FAULT
    lower = pred_test - qhat
    upper = pred_test + qhat
    return np.stack((lower, upper), axis=1)
""",
    },
    {
        "question": "split_intervals",
        "conceptual": False,
        "what": "A rank that counts from 1 is used as an index.",
        "source": """\
import math
import numpy as np


def split_intervals(y_cal, pred_cal, pred_test, alpha):
    errs = sorted(abs(y - p) for y, p in zip(y_cal, pred_cal))
    n = len(errs)
    rank = math.ceil((n + 1) * (1 - alpha))
    width = errs[rank]  # FAULT
    return np.array([[p - width, p + width] for p in pred_test])
""",
    },
    {
        "question": "split_intervals",
        "conceptual": False,
        "what": "The residuals are sorted before the absolute value is taken.",
        "source": """\
import numpy as np


def split_intervals(y_cal, pred_cal, pred_test, alpha):
    k = int(np.ceil((1 - alpha) * (y_cal.size + 1)))
    r = y_cal - pred_cal
    r = np.abs(np.sort(r))  # FAULT
    out = np.zeros((len(pred_test), 2))
    out[:, 0] = pred_test - r[k - 1]
    out[:, 1] = pred_test + r[k - 1]
    return out
""",
    },
    {
        "question": "adaptive_scores",
        "conceptual": True,
        "what": "The result of argsort is read as each class's rank.",
        "source": """\
import numpy as np


def adaptive_scores(probs, labels):
    n = probs.shape[0]
    pi = np.argsort(-probs, axis=1)
    mass = np.take_along_axis(probs, pi, axis=1).cumsum(axis=1)
    position = pi[np.arange(n), labels]  # FAULT
    return mass[np.arange(n), position]
""",
    },
    {
        "question": "adaptive_scores",
        "conceptual": False,
        "what": "The loop stops before adding the true class.",
        "source": """\
import numpy as np


def adaptive_scores(probs, labels):
    scores = []
    for row, truth in zip(probs, labels):
        running = 0.0
        for cls in np.argsort(row)[::-1]:
            if cls == truth:  # FAULT
                break
            running += row[cls]  # FAULT
        scores.append(running)
    return np.array(scores)
""",
    },
    {
        "question": "adaptive_scores",
        "conceptual": False,
        "what": "The reversal flips the rows instead of the columns.",
        "source": """\
import numpy as np


def adaptive_scores(probs, labels):
    p_true = np.array([probs[i, y] for i, y in enumerate(labels)])
    n_above = np.sum(probs > p_true.reshape(-1, 1), axis=1)
    descending = np.sort(probs, axis=1)[::-1]  # FAULT
    cum = np.cumsum(descending, axis=1)
    return cum[range(len(cum)), n_above]
""",
    },
    {
        "question": "p_values",
        "conceptual": True,
        "what": "All the classes' calibration scores are pooled.",
        "source": """\
import numpy as np


def p_values(cal_scores, cal_labels, test_scores):
    m, K = test_scores.shape
    P = np.zeros((m, K))
    for i in range(m):
        for c in range(K):
            bigger = cal_scores >= test_scores[i, c]  # FAULT
            P[i, c] = (bigger.sum() + 1) / (len(bigger) + 1)
    return P
""",
    },
    {
        "question": "p_values",
        "conceptual": False,
        "what": "Searching from the right leaves out the tied scores.",
        "source": """\
import numpy as np


def p_values(cal_scores, cal_labels, test_scores):
    columns = []
    for label, column in enumerate(test_scores.T):
        ref = np.sort(cal_scores[cal_labels == label])
        below = np.searchsorted(ref, column, side="right")  # FAULT
        columns.append((ref.size - below + 1) / (ref.size + 1))
    return np.array(columns).T
""",
    },
    {
        "question": "p_values",
        "conceptual": False,
        "what": "The length of a mask is taken for the number of its true entries.",
        "source": """\
import numpy as np


def p_values(cal_scores, cal_labels, test_scores):
    pv = np.zeros_like(test_scores)
    for k in np.unique(cal_labels):
        is_k = cal_labels == k
        n_k = len(is_k)  # FAULT
        for row in range(len(test_scores)):
            worse = np.count_nonzero(cal_scores[is_k] >= test_scores[row][k])
            pv[row][k] = (1 + worse) / (1 + n_k)
    return pv
""",
    },
]
