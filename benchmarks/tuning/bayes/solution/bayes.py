"""Bayesian inference and sampling."""

import numpy as np


def normal_posterior(x, prior_mean, prior_var, noise_var):
    """The posterior (mean, variance) of the mean of normal data x with known noise variance."""
    precision = 1 / prior_var + len(x) / noise_var
    mean = (prior_mean / prior_var + x.sum() / noise_var) / precision
    return float(mean), float(1 / precision)


def metropolis(start, steps, uniforms, scale):
    """The state after each random-walk Metropolis step, for a density exp(-|x| / scale).

    Step t proposes the state plus steps[t], and accepts if uniforms[t] is below the ratio.
    """
    x, chain = start, []
    for step, u in zip(steps, uniforms, strict=True):
        if np.log(u) < (abs(x) - abs(x + step)) / scale:
            x = x + step
        chain.append(x)
    return np.array(chain)


def importance_estimate(values, log_p, log_q):
    """The self-normalised estimate of the mean of values under p, from samples of q."""
    log_w = log_p - log_q
    w = np.exp(log_w - log_w.max())
    return float(w @ values / w.sum())


def kalman_step(mean, cov, z, F, Q, H, R):
    """The (mean, covariance) after predicting with F and Q, then seeing z = Hx + N(0, R)."""
    mean = F @ mean
    cov = F @ cov @ F.T + Q
    gain = cov @ H.T @ np.linalg.inv(H @ cov @ H.T + R)
    return mean + gain @ (z - H @ mean), cov - gain @ H @ cov
