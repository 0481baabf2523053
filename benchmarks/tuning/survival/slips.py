"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Survival analysis.
"""

SLIPS = [
    {
        "question": "kaplan_meier",
        "conceptual": True,
        "what": "Censored subjects never leave the risk set.",
        "source": """\
import numpy as np


def kaplan_meier(times, events):
    death_times, d = np.unique(times[events == 1], return_counts=True)
    alive = len(times)
    s = 1.0
    curve = []
    for t, d_t in zip(death_times, d):
        s *= (alive - d_t) / alive  # FAULT
        curve.append(s)
        alive -= d_t  # FAULT
    return np.array(curve)
""",
    },
    {
        "question": "kaplan_meier",
        "conceptual": False,
        "what": "The estimate is recorded before it is updated.",
        "source": """\
import numpy as np


def kaplan_meier(times, events):
    S = []
    prob = 1.0
    for t in sorted(set(times)):
        died = events[times == t].sum()
        if died == 0:
            continue
        n = np.count_nonzero(times >= t)
        S.append(prob)  # FAULT
        prob = prob * (1 - died / n)  # FAULT
    return np.array(S)
""",
    },
    {
        "question": "kaplan_meier",
        "conceptual": False,
        "what": "The times are sorted but the event flags are not.",
        "source": """\
import numpy as np


def kaplan_meier(times, events):
    order = np.argsort(times)
    T = times[order]
    E = events.astype(bool)  # FAULT
    uniq, deaths = np.unique(T[E], return_counts=True)
    remaining = len(T) - np.searchsorted(T, uniq, side="left")
    factors = (remaining - deaths) / remaining
    return factors.cumprod()
""",
    },
    {
        "question": "restricted_mean",
        "conceptual": True,
        "what": "The step curve is integrated with trapezoids.",
        "source": """\
def restricted_mean(grid, curve, tau):
    keep = grid < tau
    xs = [0.0] + list(grid[keep]) + [tau]
    ys = [1.0] + list(curve[keep])
    ys.append(ys[-1])
    area = 0.0
    for i in range(1, len(xs)):
        height = (ys[i - 1] + ys[i]) / 2  # FAULT
        area += height * (xs[i] - xs[i - 1])
    return area
""",
    },
    {
        "question": "restricted_mean",
        "conceptual": False,
        "what": "The last rectangle uses the end of the curve, not its height at tau.",
        "source": """\
def restricted_mean(grid, curve, tau):
    total = 0
    prev_t, prev_s = 0, 1
    for t, s in zip(grid, curve):
        if t >= tau:
            break
        total += (t - prev_t) * prev_s
        prev_t, prev_s = t, s
    total += (tau - prev_t) * curve[-1]  # FAULT
    return total
""",
    },
    {
        "question": "restricted_mean",
        "conceptual": False,
        "what": "The result of np.append is thrown away.",
        "source": """\
import numpy as np


def restricted_mean(grid, curve, tau):
    m = np.searchsorted(grid, tau)
    knots = np.insert(grid[:m], 0, 0.0)
    levels = np.insert(curve[:m], 0, 1.0)
    np.append(knots, tau)  # FAULT
    widths = knots[1:] - knots[:-1]
    return sum(w * h for w, h in zip(widths, levels))
""",
    },
    {
        "question": "concordance",
        "conceptual": True,
        "what": "Censored subjects are dropped, though they can be the later one of a pair.",
        "source": """\
import numpy as np


def concordance(times, events, risk):
    seen = np.where(events == 1)[0]
    good = 0.0
    pairs = 0
    for a in seen:
        for b in seen:  # FAULT
            if times[a] < times[b]:
                pairs += 1
                if risk[a] > risk[b]:
                    good += 1
                elif risk[a] == risk[b]:
                    good += 0.5
    return good / pairs
""",
    },
    {
        "question": "concordance",
        "conceptual": False,
        "what": "Tied pairs are left out of the denominator.",
        "source": """\
import numpy as np


def concordance(times, events, risk):
    conc = disc = tied = 0
    for i in np.flatnonzero(events):
        later = risk[times > times[i]]
        conc += np.sum(later < risk[i])
        disc += np.sum(later > risk[i])
        tied += np.sum(later == risk[i])
    return (conc + 0.5 * tied) / (conc + disc)  # FAULT
""",
    },
    {
        "question": "concordance",
        "conceptual": False,
        "what": "The event flags broadcast along the wrong axis.",
        "source": """\
import numpy as np


def concordance(times, events, risk):
    dt = np.subtract.outer(times, times)
    dr = np.subtract.outer(risk, risk)
    usable = (dt < 0) * events  # FAULT
    score = (np.sign(dr) + 1) / 2
    return np.sum(score * usable) / np.sum(usable)
""",
    },
    {
        "question": "cox_log_likelihood",
        "conceptual": True,
        "what": "It normalises over everyone, like a softmax, not over those still at risk.",
        "source": """\
import numpy as np


def cox_log_likelihood(X, times, events, beta):
    hazards = np.exp(X.dot(beta))
    denom = np.sum(hazards)  # FAULT
    probs = hazards / denom
    ll = np.sum(events * np.log(probs))
    return ll
""",
    },
    {
        "question": "cox_log_likelihood",
        "conceptual": False,
        "what": "The cumulative sum runs over the earlier times.",
        "source": """\
import numpy as np


def cox_log_likelihood(X, times, events, beta):
    idx = np.argsort(times)  # FAULT
    z = X[idx] @ beta
    delta = events[idx]
    log_risk = np.log(np.cumsum(np.exp(z)))
    return np.dot(delta, z - log_risk)
""",
    },
    {
        "question": "cox_log_likelihood",
        "conceptual": False,
        "what": "The inner loop uses the outer loop's index.",
        "source": """\
import numpy as np


def cox_log_likelihood(X, times, events, beta):
    n = X.shape[0]
    L = 0.0
    for i in range(n):
        if not events[i]:
            continue
        bottom = 0.0
        for j in range(n):
            if times[j] >= times[i]:
                bottom += np.exp(np.dot(X[i], beta))  # FAULT
        L += np.dot(X[i], beta) - np.log(bottom)
    return L
""",
    },
    {
        "question": "weibull_log_likelihood",
        "conceptual": True,
        "what": "A censored subject contributes the CDF instead of the survival.",
        "source": """\
import math


def weibull_log_likelihood(times, events, shape, scale):
    k, lam = shape, scale
    loglik = 0
    for t, e in zip(times, events):
        tail = math.exp(-((t / lam) ** k))
        if e == 1:
            loglik += math.log(k / lam * (t / lam) ** (k - 1) * tail)
        else:
            loglik += math.log(1 - tail)  # FAULT
    return loglik
""",
    },
    {
        "question": "weibull_log_likelihood",
        "conceptual": False,
        "what": "The 0/1 flags are inverted and used as if they were a boolean mask.",
        "source": """\
import numpy as np


def weibull_log_likelihood(times, events, shape, scale):
    u = times / scale
    log_S = -np.power(u, shape)
    log_f = np.log(shape) - np.log(scale) + (shape - 1) * np.log(u) + log_S
    dead = log_f[events == 1].sum()
    censored = log_S[~events].sum()  # FAULT
    return dead + censored
""",
    },
    {
        "question": "weibull_log_likelihood",
        "conceptual": False,
        "what": "The chain rule's factor 1 / scale is missing from the hazard.",
        "source": """\
import numpy as np


def hazard(t, k, s):
    return k * (t / s) ** (k - 1)  # FAULT


def surv(t, k, s):
    return np.exp(-((t / s) ** k))


def weibull_log_likelihood(times, events, shape, scale):
    lik = hazard(times, shape, scale) ** events * surv(times, shape, scale)
    return np.log(lik).sum()
""",
    },
]
