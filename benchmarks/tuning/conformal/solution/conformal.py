"""Calibration and conformal prediction."""

import numpy as np


def calibration_error(probs, labels, bins):
    """The expected calibration error of the top class, with equal-width bins on [0, 1]."""
    confidence = probs.max(axis=1)
    correct = probs.argmax(axis=1) == labels
    which = np.minimum((confidence * bins).astype(int), bins - 1)
    gaps = np.bincount(which, weights=correct - confidence)
    return float(np.abs(gaps).sum() / len(labels))


def best_temperature(logits, labels, candidates):
    """The candidate T for which softmax(logits / T) has the least negative log-likelihood."""
    losses = []
    for T in candidates:
        z = logits / T
        log_norm = np.log(np.exp(z).sum(axis=1))
        losses.append(np.mean(log_norm - z[np.arange(len(z)), labels]))
    return float(candidates[np.argmin(losses)])


def split_intervals(y_cal, pred_cal, pred_test, alpha):
    """Rows (pred - q, pred + q); q is the ceil((n+1)(1-alpha))-th smallest absolute residual."""
    residuals = np.sort(np.abs(y_cal - pred_cal))
    q = residuals[int(np.ceil((len(residuals) + 1) * (1 - alpha))) - 1]
    return np.column_stack([pred_test - q, pred_test + q])


def adaptive_scores(probs, labels):
    """For each row, the total probability of the true class and of all likelier classes."""
    own = probs[np.arange(len(probs)), labels]
    included = probs >= own[:, None]
    return (probs * included).sum(axis=1)


def p_values(cal_scores, cal_labels, test_scores):
    """Class-conditional p-values. Entry (i, c) is (1 + the number of class c's calibration scores
    that are at least test_scores[i, c]) / (1 + the number of class c's calibration scores)."""
    out = np.empty(test_scores.shape)
    for c in range(test_scores.shape[1]):
        own = cal_scores[cal_labels == c]
        out[:, c] = (1 + (own >= test_scores[:, [c]]).sum(axis=1)) / (1 + len(own))
    return out
