"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Multi-armed bandits.
"""

SLIPS = [
    {
        "question": "arm_means",
        "conceptual": True,
        "what": "The running mean steps by the number of rounds, not of that arm's pulls.",
        "source": """\
def arm_means(history, n_arms):
    Q = [0.0 for _ in range(n_arms)]
    for t, (a, r) in enumerate(history, start=1):
        step = 1 / t  # FAULT
        Q[a] = Q[a] + step * (r - Q[a])
    return Q
""",
    },
    {
        "question": "arm_means",
        "conceptual": False,
        "what": "All the arms share one list of rewards.",
        "source": """\
def arm_means(history, n_arms):
    seen = [[]] * n_arms  # FAULT
    for which, payoff in history:
        seen[which].append(payoff)
    averages = []
    for payoffs in seen:
        if len(payoffs) == 0:
            averages.append(0.0)
        else:
            averages.append(sum(payoffs) / len(payoffs))
    return averages
""",
    },
    {
        "question": "arm_means",
        "conceptual": False,
        "what": "An arm that was never pulled is skipped instead of given 0.",
        "source": """\
def arm_means(history, n_arms):
    mu = []
    for k in range(n_arms):
        rs = [h[1] for h in history if h[0] == k]
        if not rs:
            continue  # FAULT
        mu.append(sum(rs) / len(rs))
    return mu
""",
    },
    {
        "question": "ucb_indices",
        "conceptual": True,
        "what": "It takes t to be the arm's own number of pulls.",
        "source": """\
import math


def bonus(n, t):
    return math.sqrt(2 * math.log(t) / n)


def ucb_indices(totals, counts):
    ucb = []
    for a in range(len(counts)):
        pulls_so_far = counts[a]  # FAULT
        estimate = totals[a] / counts[a]
        ucb.append(estimate + bonus(counts[a], pulls_so_far))
    return ucb
""",
    },
    {
        "question": "ucb_indices",
        "conceptual": False,
        "what": "The division by the count is outside the square root.",
        "source": """\
import math


def ucb_indices(totals, counts):
    log_t = math.log(sum(counts))
    exploit = [s / n for s, n in zip(totals, counts)]
    explore = [(2 * log_t) ** 0.5 / n for n in counts]  # FAULT
    return [x + y for x, y in zip(exploit, explore)]
""",
    },
    {
        "question": "ucb_indices",
        "conceptual": False,
        "what": "The number of rounds is summed from the rewards.",
        "source": """\
import math


def ucb_indices(totals, counts):
    K = len(totals)
    rounds = 0
    for i in range(K):
        rounds += totals[i]  # FAULT
    bounds = [0] * K
    for i in range(K):
        radius = math.sqrt(2 * math.log(rounds) / counts[i])
        bounds[i] = totals[i] / counts[i] + radius
    return bounds
""",
    },
    {
        "question": "regret_curve",
        "conceptual": True,
        "what": "The regret is measured against the best arm pulled so far.",
        "source": """\
def regret_curve(means, pulls):
    earned = []
    regrets = []
    for choice in pulls:
        earned.append(means[choice])
        optimal = max(earned)  # FAULT
        regrets.append(sum(optimal - e for e in earned))
    return regrets
""",
    },
    {
        "question": "regret_curve",
        "conceptual": False,
        "what": "The prefix leaves out the current pull.",
        "source": """\
def regret_curve(means, pulls):
    mu_star = max(means)
    gaps = [mu_star - m for m in means]
    per_round = [gaps[a] for a in pulls]
    return [sum(per_round[:t]) for t in range(len(pulls))]  # FAULT
""",
    },
    {
        "question": "regret_curve",
        "conceptual": False,
        "what": "The starting zero is left in the result.",
        "source": """\
def regret_curve(means, pulls):
    top = sorted(means)[-1]
    R = [0.0]
    for i in range(len(pulls)):
        lost = top - means[pulls[i]]
        R.append(R[-1] + lost)
    return R  # FAULT
""",
    },
    {
        "question": "exp3_update",
        "conceptual": True,
        "what": "The reward is not divided by the chance of pulling the arm.",
        "source": """\
import math


def exp3_update(weights, arm, reward, gamma):
    K = len(weights)
    estimates = [0.0] * K
    estimates[arm] = reward  # FAULT
    new_w = [w * math.exp(gamma * x / K) for w, x in zip(weights, estimates)]
    Z = sum(new_w)
    return [w / Z for w in new_w]
""",
    },
    {
        "question": "exp3_update",
        "conceptual": False,
        "what": "The sum is recomputed while the weights are being normalised.",
        "source": """\
import math


def exp3_update(weights, arm, reward, gamma):
    w = weights[:]
    n = len(w)
    p = [(1 - gamma) * x / sum(w) + gamma / n for x in w]
    r_hat = reward / p[arm]
    w[arm] = w[arm] * math.exp(gamma * r_hat / n)
    for i in range(n):  # FAULT
        w[i] = w[i] / sum(w)  # FAULT
    return w
""",
    },
    {
        "question": "exp3_update",
        "conceptual": False,
        "what": "It normalises by the total from before the update.",
        "source": """\
import math


def exp3_update(weights, arm, reward, gamma):
    num_arms = len(weights)
    W = sum(weights)
    prob = gamma / num_arms + (1 - gamma) * (weights[arm] / W)
    updated = []
    for j, old in enumerate(weights):
        if j == arm:
            updated.append(old * math.exp(gamma / num_arms * (reward / prob)))
        else:
            updated.append(old)
    return [u / W for u in updated]  # FAULT
""",
    },
    {
        "question": "policy_value",
        "conceptual": True,
        "what": "It divides by the number of rounds, which is not self-normalised.",
        "source": """\
def policy_value(log, policy, cap):
    terms = []
    ratios = [min(cap, policy[x][a] / p) for x, a, _, p in log]
    for ratio, entry in zip(ratios, log):
        terms.append(ratio * entry[2])
    return sum(terms) / len(terms)  # FAULT
""",
    },
    {
        "question": "policy_value",
        "conceptual": False,
        "what": "The cap is applied with max, so it acts as a floor.",
        "source": """\
def policy_value(log, policy, cap):
    ws = []
    rs = []
    for record in log:
        ctx, action, r, p_old = record
        p_new = policy[ctx][action]
        ws.append(max(p_new / p_old, cap))  # FAULT
        rs.append(r)
    return sum(w * r for w, r in zip(ws, rs)) / sum(ws)
""",
    },
    {
        "question": "policy_value",
        "conceptual": False,
        "what": "The denominator adds up the weights from before clipping.",
        "source": """\
def policy_value(log, policy, cap):
    num = 0
    den = 0
    for s, a, payoff, mu in log:
        rho = policy[s][a] / mu
        clipped = cap if rho > cap else rho
        num += clipped * payoff
        den += rho  # FAULT
    return num / den
""",
    },
]
