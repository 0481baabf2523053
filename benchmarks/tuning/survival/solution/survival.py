"""Survival analysis. events[i] is 1 if the event happened at times[i], and 0 if censored then."""

import numpy as np


def kaplan_meier(times, events):
    """S(t) just after each distinct event time, in order. Those censored at t are at risk at t."""
    grid = np.unique(times[events == 1])
    at_risk = (times >= grid[:, None]).sum(axis=1)
    deaths = ((times == grid[:, None]) * events).sum(axis=1)
    return np.cumprod(1 - deaths / at_risk)


def restricted_mean(grid, curve, tau):
    """The area from 0 to tau under a step curve that starts at 1 and is curve[i] from grid[i]."""
    edges = np.concatenate([[0], np.minimum(grid, tau), [tau]])
    heights = np.concatenate([[1], curve])
    return float(heights @ np.diff(edges))


def concordance(times, events, risk):
    """Harrell's C: of pairs where i has an event strictly before times[j], the share in which i
    has the higher risk. Tied risks count a half."""
    comparable = (times[:, None] < times) & (events[:, None] == 1)
    credit = (risk[:, None] > risk) + 0.5 * (risk[:, None] == risk)
    return float(credit[comparable].mean())


def cox_log_likelihood(X, times, events, beta):
    """Cox's partial log-likelihood, summed over events. The times are distinct and unsorted."""
    eta = X @ beta
    at_risk = times >= times[:, None]
    terms = eta - np.log(at_risk @ np.exp(eta))
    return float(terms[events == 1].sum())


def weibull_log_likelihood(times, events, shape, scale):
    """The total log-likelihood of censored data when S(t) = exp(-(t / scale) ** shape)."""
    log_hazard = np.log(shape / scale) + (shape - 1) * np.log(times / scale)
    cumulative = (times / scale) ** shape
    return float(np.sum(events * log_hazard - cumulative))
