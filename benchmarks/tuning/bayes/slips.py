"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Bayesian inference and sampling.
"""

SLIPS = [
    {
        "question": "normal_posterior",
        "conceptual": True,
        "what": "It treats the sample mean as a single observation.",
        "source": """\
import numpy as np


def normal_posterior(x, prior_mean, prior_var, noise_var):
    xbar = np.mean(x)
    trust = prior_var / (prior_var + noise_var)  # FAULT
    post_mean = prior_mean + trust * (xbar - prior_mean)
    post_var = (1 - trust) * prior_var
    return post_mean, post_var
""",
    },
    {
        "question": "normal_posterior",
        "conceptual": False,
        "what": "It squares variances, as though they were standard deviations.",
        "source": """\
def normal_posterior(x, prior_mean, prior_var, noise_var):
    n = x.size
    tau0 = 1 / prior_var**2  # FAULT
    tau = 1 / noise_var**2  # FAULT
    var_n = 1 / (tau0 + n * tau)
    mu_n = var_n * (tau0 * prior_mean + n * tau * x.mean())
    return mu_n, var_n
""",
    },
    {
        "question": "normal_posterior",
        "conceptual": False,
        "what": "The variance is updated before the mean uses it.",
        "source": """\
def normal_posterior(x, prior_mean, prior_var, noise_var):
    m, v = prior_mean, prior_var
    for obs in x:
        v = v * noise_var / (v + noise_var)  # FAULT
        m = (noise_var * m + v * obs) / (v + noise_var)  # FAULT
    return m, v
""",
    },
    {
        "question": "metropolis",
        "conceptual": True,
        "what": "It keeps only the accepted states.",
        "source": """\
import numpy as np


def metropolis(start, steps, uniforms, scale):
    def density(z):
        return np.exp(-abs(z) / scale)

    samples = []
    here = start
    for t in range(len(steps)):
        there = here + steps[t]
        if uniforms[t] < density(there) / density(here):
            here = there
            samples.append(here)  # FAULT
    return np.array(samples)
""",
    },
    {
        "question": "metropolis",
        "conceptual": False,
        "what": "The uniform is compared with the logarithm of the ratio.",
        "source": """\
import numpy as np


def metropolis(start, steps, uniforms, scale):
    trace = np.zeros(len(steps))
    cur = start
    for i, eps in enumerate(steps):
        cand = cur + eps
        log_ratio = -abs(cand) / scale + abs(cur) / scale
        if uniforms[i] < log_ratio:  # FAULT
            cur = cand
        trace[i] = cur
    return trace
""",
    },
    {
        "question": "metropolis",
        "conceptual": False,
        "what": "The stored density is not updated on acceptance.",
        "source": """\
import math


def metropolis(start, steps, uniforms, scale):
    theta = start
    p_old = math.exp(-abs(theta) / scale)
    history = []
    for jump, coin in zip(steps, uniforms, strict=True):
        proposal = theta + jump
        p_new = math.exp(-abs(proposal) / scale)
        if coin < min(1, p_new / p_old):
            theta = proposal  # FAULT
        history.append(theta)
    return history
""",
    },
    {
        "question": "metropolis",
        "conceptual": False,
        "what": "It returns the start and drops the last state.",
        "source": """\
import numpy as np


def metropolis(start, steps, uniforms, scale):
    xs = [start]
    for k in range(len(uniforms)):
        y = xs[-1] + steps[k]
        a = np.exp((np.abs(xs[-1]) - np.abs(y)) / scale)
        xs.append(y if uniforms[k] < a else xs[-1])
    return np.array(xs[:-1])  # FAULT
""",
    },
    {
        "question": "importance_estimate",
        "conceptual": True,
        "what": "It uses ordinary importance sampling, which needs normalised densities.",
        "source": """\
import numpy as np


def importance_estimate(values, log_p, log_q):
    p = np.exp(log_p)
    q = np.exp(log_q)
    terms = values * p / q
    return np.mean(terms)  # FAULT
""",
    },
    {
        "question": "importance_estimate",
        "conceptual": False,
        "what": "It divides the log densities.",
        "source": """\
import numpy as np


def importance_estimate(values, log_p, log_q):
    ratio = np.exp(log_p / log_q)  # FAULT
    ratio /= np.sum(ratio)
    return np.sum(ratio * values)
""",
    },
    {
        "question": "importance_estimate",
        "conceptual": False,
        "what": "It takes a mean with weights that already sum to one.",
        "source": """\
import numpy as np


def softmax(a):
    e = np.exp(a - np.max(a))
    return e / e.sum()


def importance_estimate(values, log_p, log_q):
    w_bar = softmax(log_p - log_q)
    estimate = (w_bar * values).mean()  # FAULT
    return float(estimate)
""",
    },
    {
        "question": "importance_estimate",
        "conceptual": True,
        "what": "It weights by the target density alone, ignoring where the samples came from.",
        "source": """\
import math


def importance_estimate(values, log_p, log_q):
    top = 0
    bottom = 0
    for i, f in enumerate(values):
        weight = math.exp(log_p[i])  # FAULT
        top += weight * f
        bottom += weight
    return top / bottom
""",
    },
    {
        "question": "kalman_step",
        "conceptual": False,
        "what": "A transpose is missing from the predicted covariance.",
        "source": """\
import numpy as np


def kalman_step(mean, cov, z, F, Q, H, R):
    x_pred = F.dot(mean)
    P_pred = F.dot(cov).dot(F) + Q  # FAULT
    S = H.dot(P_pred).dot(H.T) + R
    K = P_pred.dot(H.T).dot(np.linalg.inv(S))
    x_new = x_pred + K.dot(z - H.dot(x_pred))
    P_new = (np.eye(len(mean)) - K.dot(H)).dot(P_pred)
    return x_new, P_new
""",
    },
    {
        "question": "kalman_step",
        "conceptual": False,
        "what": "The innovation uses the mean from before the prediction.",
        "source": """\
import numpy as np


def kalman_step(mean, cov, z, F, Q, H, R):
    # predict
    mu_bar = F @ mean
    sigma_bar = Q + F @ cov @ F.T
    # correct
    innovation = z - H @ mean  # FAULT
    K = np.linalg.solve(H @ sigma_bar @ H.T + R, H @ sigma_bar).T
    mu = mu_bar + K @ innovation
    sigma = sigma_bar - K @ H @ sigma_bar
    return mu, sigma
""",
    },
    {
        "question": "kalman_step",
        "conceptual": False,
        "what": "The last product is elementwise.",
        "source": """\
import numpy as np


def kalman_step(mean, cov, z, F, Q, H, R):
    m = F @ mean
    P = F @ cov @ F.T + Q
    cross = P @ H.T
    G = cross @ np.linalg.inv(H @ cross + R)
    m = m + G @ (z - H @ m)
    shrink = np.identity(m.size) - G @ H
    P = shrink * P  # FAULT
    return m, P
""",
    },
    {
        "question": "kalman_step",
        "conceptual": True,
        "what": "It corrects first and predicts afterwards.",
        "source": """\
import numpy as np


def predict(x, P, F, Q):
    return F @ x, F @ P @ F.T + Q


def correct(x, P, z, H, R):
    K = P @ H.T @ np.linalg.inv(H @ P @ H.T + R)
    return x + K @ (z - H @ x), P - K @ H @ P


def kalman_step(mean, cov, z, F, Q, H, R):
    x, P = correct(mean, cov, z, H, R)  # FAULT
    x, P = predict(x, P, F, Q)  # FAULT
    return x, P
""",
    },
]
