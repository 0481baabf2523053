"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Recommender systems.
"""

SLIPS = [
    {
        "question": "baseline",
        "conceptual": False,
        "what": "The user bias counts unrated cells as ratings of zero.",
        "source": """\
import numpy as np


def baseline(R):
    M = np.where(R == 0, np.nan, R)
    global_mean = np.nanmean(M)
    bu = np.nanmean(R - global_mean, axis=1, keepdims=True)  # FAULT
    bi = np.nanmean(M - global_mean - bu, axis=0, keepdims=True)
    return global_mean + bu + bi
""",
    },
    {
        "question": "baseline",
        "conceptual": True,
        "what": "It fits the two biases independently, so the item bias keeps the users' bias.",
        "source": """\
import numpy as np


def baseline(R):
    n_users, n_items = R.shape
    avg = R.sum() / np.count_nonzero(R)
    b_user = [np.mean(row[row != 0]) - avg for row in R]
    b_item = [np.mean(col[col != 0]) - avg for col in R.T]  # FAULT
    pred = np.empty((n_users, n_items))
    for u in range(n_users):
        for i in range(n_items):
            pred[u, i] = avg + b_user[u] + b_item[i]
    return pred
""",
    },
    {
        "question": "baseline",
        "conceptual": False,
        "what": "The residual is not masked again after the user bias is taken off.",
        "source": """\
import numpy as np


def baseline(R):
    mask = (R != 0).astype(float)
    mu = R.sum() / mask.sum()
    resid = (R - mu) * mask
    b_u = resid.sum(1) / mask.sum(1)
    resid = resid - b_u.reshape(-1, 1)  # FAULT
    b_i = resid.sum(0) / mask.sum(0)
    return mu + np.add.outer(b_u, b_i)
""",
    },
    {
        "question": "neighbour_rating",
        "conceptual": False,
        "what": "It takes the least similar users.",
        "source": """\
def neighbour_rating(sims, ratings, k):
    pairs = [(s, r) for s, r in zip(sims, ratings, strict=True) if r != 0]
    pairs.sort()  # FAULT
    num = den = 0
    for s, r in pairs[:k]:
        num += s * r
        den += abs(s)
    return num / den
""",
    },
    {
        "question": "neighbour_rating",
        "conceptual": True,
        "what": "It picks the neighbourhood first, and only then drops those who did not rate.",
        "source": """\
import numpy as np


def neighbour_rating(sims, ratings, k):
    order = np.argsort(sims)[::-1]
    hood = order[:k]  # FAULT
    hood = [u for u in hood if ratings[u] > 0]  # FAULT
    w = sims[hood]
    return np.sum(w * ratings[hood]) / np.sum(np.abs(w))
""",
    },
    {
        "question": "neighbour_rating",
        "conceptual": False,
        "what": "The absolute value is taken after the sum.",
        "source": """\
import numpy as np


def neighbour_rating(sims, ratings, k):
    has_rated = ratings > 0
    s = sims[has_rated]
    r = ratings[has_rated]
    idx = s.argsort()[-k:]
    norm = abs(s[idx].sum())  # FAULT
    return np.dot(s[idx], r[idx]) / norm
""",
    },
    {
        "question": "neighbour_rating",
        "conceptual": False,
        "what": "Indices into the filtered array are used on the unfiltered ratings.",
        "source": """\
import numpy as np


def neighbour_rating(sims, ratings, k):
    valid_sims = sims[ratings != 0]
    best = np.argsort(-valid_sims)[:k]
    weights = valid_sims[best]
    stars = ratings[best]  # FAULT
    return (weights * stars).sum() / np.abs(weights).sum()
""",
    },
    {
        "question": "als_users",
        "conceptual": True,
        "what": "It treats unrated items as ratings of zero, and solves all users at once.",
        "source": """\
import numpy as np


def als_users(R, V, lam):
    d = V.shape[1]
    gram = V.T @ V + lam * np.identity(d)  # FAULT
    inverse = np.linalg.inv(gram)
    return R @ V @ inverse
""",
    },
    {
        "question": "als_users",
        "conceptual": False,
        "what": "The penalty is added to every entry, not to the diagonal.",
        "source": """\
import numpy as np


def als_users(R, V, lam):
    rows = []
    for r in R:
        items = np.nonzero(r)[0]
        Vu = V[items]
        A = Vu.T.dot(Vu) + lam  # FAULT
        b = Vu.T.dot(r[items])
        rows.append(np.linalg.pinv(A).dot(b))
    return np.vstack(rows)
""",
    },
    {
        "question": "als_users",
        "conceptual": False,
        "what": "The matrix is not reset between users.",
        "source": """\
import numpy as np


def als_users(R, V, lam):
    m, n = R.shape
    f = V.shape[1]
    users = np.zeros((m, f))
    lhs = lam * np.eye(f)  # FAULT
    for u in range(m):
        rhs = np.zeros(f)
        for j in range(n):
            if R[u, j] > 0:
                lhs += np.outer(V[j], V[j])
                rhs += R[u, j] * V[j]
        users[u] = np.linalg.solve(lhs, rhs)
    return users
""",
    },
    {
        "question": "als_users",
        "conceptual": False,
        "what": "It inverts the matrix entry by entry.",
        "source": """\
import numpy as np


def solve_one(r, V, lam):
    W = np.diag((r > 0) * 1.0)
    H = V.T @ W @ V + lam * np.eye(V.shape[1])
    return (H**-1) @ (V.T @ r)  # FAULT


def als_users(R, V, lam):
    return np.array([solve_one(r, V, lam) for r in R])
""",
    },
    {
        "question": "ndcg",
        "conceptual": True,
        "what": "The ideal list is the retrieved items reordered, not the best of all items.",
        "source": """\
import numpy as np


def dcg(rels):
    return sum((2**r - 1) / np.log2(i + 2) for i, r in enumerate(rels))


def ndcg(scores, relevance, k):
    shown = relevance[np.argsort(scores)[::-1]][:k]
    perfect = sorted(shown, reverse=True)  # FAULT
    if dcg(perfect) == 0:
        return 0.0
    return dcg(shown) / dcg(perfect)
""",
    },
    {
        "question": "ndcg",
        "conceptual": False,
        "what": "It writes ^ for a power.",
        "source": """\
import numpy as np


def ndcg(scores, relevance, k):
    gain = (2 ^ relevance) - 1  # FAULT
    ranks = np.arange(1, k + 1)
    w = 1 / np.log2(ranks + 1)
    actual = gain[np.argsort(-scores)][:k] @ w
    best = gain[np.argsort(-relevance)][:k] @ w
    return actual / best
""",
    },
    {
        "question": "ndcg",
        "conceptual": False,
        "what": "Ranks start at one and are still shifted by two.",
        "source": """\
import math


def ndcg(scores, relevance, k):
    def dcg_at_k(key):
        order = sorted(range(len(key)), key=lambda i: -key[i])
        total = 0.0
        for rank, item in enumerate(order[:k], start=1):
            total += (2 ** relevance[item] - 1) / math.log2(rank + 2)  # FAULT
        return total

    return dcg_at_k(scores) / dcg_at_k(relevance)
""",
    },
    {
        "question": "ndcg",
        "conceptual": True,
        "what": "It takes argsort to give each item's rank.",
        "source": """\
import numpy as np


def ndcg(scores, relevance, k):
    gains = np.power(2.0, relevance) - 1
    position = np.argsort(-scores) + 1  # FAULT
    in_top = position <= k
    dcg = np.sum(gains[in_top] / np.log2(position[in_top] + 1))
    top_gains = -np.sort(-gains)[:k]
    idcg = np.sum(top_gains / np.log2(np.arange(k) + 2))
    return dcg / idcg
""",
    },
]
