"""Multi-armed bandits. Arms are numbered from 0."""

import math


def arm_means(history, n_arms):
    """Each arm's mean reward in a list of (arm, reward) pairs; 0.0 for an arm never pulled."""
    counts, totals = [0] * n_arms, [0.0] * n_arms
    for arm, reward in history:
        counts[arm] += 1
        totals[arm] += reward
    return [total / count if count else 0.0 for total, count in zip(totals, counts, strict=True)]


def ucb_indices(totals, counts):
    """Each arm's mean reward + sqrt(2 ln t / its pulls), after t pulls in all. No count is 0."""
    t = sum(counts)
    indices = []
    for total, count in zip(totals, counts, strict=True):
        indices.append(total / count + math.sqrt(2 * math.log(t) / count))
    return indices


def regret_curve(means, pulls):
    """The cumulative pseudo-regret after each pull, given the arms' true means."""
    best, regret, curve = max(means), 0.0, []
    for arm in pulls:
        regret += best - means[arm]
        curve.append(regret)
    return curve


def exp3_update(weights, arm, reward, gamma):
    """New weights, summing to 1, after a round of EXP3. Arms are drawn from (1 - gamma) w / sum(w)
    + gamma / K, and the pulled weight grows by exp(gamma * importance-weighted reward / K)."""
    k = len(weights)
    chance = (1 - gamma) * weights[arm] / sum(weights) + gamma / k
    grown = list(weights)
    grown[arm] *= math.exp(gamma * reward / chance / k)
    total = sum(grown)
    return [weight / total for weight in grown]


def policy_value(log, policy, cap):
    """The self-normalised importance sampling estimate, with each weight clipped to at most cap.
    The log has (context, arm, reward, propensity); policy[context][arm] is a probability."""
    gained = mass = 0.0
    for context, arm, reward, propensity in log:
        weight = min(policy[context][arm] / propensity, cap)
        gained += weight * reward
        mass += weight
    return gained / mass
