"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Contrastive and self-supervised learning.
"""

SLIPS = [
    {
        "question": "nt_xent",
        "conceptual": True,
        "what": "The positive is left out of the denominator, which sums only the negatives.",
        "source": """\
import torch
import torch.nn.functional as F


def nt_xent(a, b, temperature):
    N = a.shape[0]
    views = torch.vstack((a, b))
    losses = []
    for i in range(2 * N):
        partner = (i + N) % (2 * N)
        e = torch.exp(F.cosine_similarity(views[i : i + 1], views) / temperature)
        others = [j for j in range(2 * N) if j != i and j != partner]  # FAULT
        losses.append(-torch.log(e[partner] / e[others].sum()))
    return torch.stack(losses).mean()
""",
    },
    {
        "question": "nt_xent",
        "conceptual": False,
        "what": "The diagonal is set to 0 before the softmax, so it still counts.",
        "source": """\
import torch
import torch.nn.functional as F


def nt_xent(a, b, temperature):
    bs = a.size(0)
    reps = torch.cat((a, b), 0)
    reps = reps / reps.norm(dim=1, keepdim=True)
    sim = torch.mm(reps, reps.t()) / temperature
    sim.fill_diagonal_(0)  # FAULT
    target = torch.cat((torch.arange(bs) + bs, torch.arange(bs)))
    return F.cross_entropy(sim, target)
""",
    },
    {
        "question": "nt_xent",
        "conceptual": False,
        "what": "The temperature is missing from the numerator.",
        "source": """\
import torch
import torch.nn.functional as F


def nt_xent(a, b, temperature):
    za = F.normalize(a, dim=-1)
    zb = F.normalize(b, dim=-1)
    both = torch.cat([za, zb], dim=0)
    keep = 1 - torch.eye(both.shape[0])
    denominator = (torch.exp(both @ both.T / temperature) * keep).sum(-1)
    pos = (za * zb).sum(-1).repeat(2)
    numerator = torch.exp(pos)  # FAULT
    return -torch.log(numerator / denominator).mean()
""",
    },
    {
        "question": "hardest_negatives",
        "conceptual": True,
        "what": "The hardest negative is taken to be the farthest one.",
        "source": """\
import torch


def hardest_negatives(z, labels):
    picks = []
    for anchor, y in zip(z, labels):
        negatives = torch.nonzero(labels != y).flatten()
        d = (z[negatives] - anchor).norm(dim=1)
        hardest = torch.argmax(d)  # FAULT
        picks.append(negatives[hardest])
    return torch.stack(picks)
""",
    },
    {
        "question": "hardest_negatives",
        "conceptual": False,
        "what": "Multiplying by the mask makes the excluded rows the nearest.",
        "source": """\
import torch


def hardest_negatives(z, labels):
    diff = z.unsqueeze(1) - z.unsqueeze(0)
    d2 = diff.pow(2).sum(-1)
    is_neg = labels.unsqueeze(1) != labels.unsqueeze(0)
    d2 = d2 * is_neg  # FAULT
    return torch.argmin(d2, dim=1)
""",
    },
    {
        "question": "hardest_negatives",
        "conceptual": False,
        "what": "The values and the indices from min are unpacked in the wrong order.",
        "source": """\
import torch


def hardest_negatives(z, labels):
    D = torch.cdist(z, z, p=2)
    for r in range(D.size(0)):
        D[r, labels == labels[r]] = float("inf")
    idx, _ = D.min(dim=1)  # FAULT
    return idx.long()
""",
    },
    {
        "question": "moco_logits",
        "conceptual": True,
        "what": "The negatives are compared with the keys instead of the queries.",
        "source": """\
import torch


def moco_logits(q, k, queue, temperature):
    rows = []
    for query, key in zip(q, k):
        query = query / torch.linalg.norm(query)
        key = key / torch.linalg.norm(key)
        sims = [torch.dot(query, key)]
        for old_key in queue:
            sims.append(torch.dot(key, old_key))  # FAULT
        rows.append(torch.stack(sims) / temperature)
    return torch.stack(rows)
""",
    },
    {
        "question": "moco_logits",
        "conceptual": False,
        "what": "The queue is reshaped instead of transposed.",
        "source": """\
import torch
import torch.nn.functional as F


def moco_logits(q, k, queue, temperature):
    N, C = q.shape
    qn = F.normalize(q)
    kn = F.normalize(k)
    l_pos = torch.bmm(qn.view(N, 1, C), kn.view(N, C, 1)).view(N, 1)
    l_neg = torch.mm(qn, queue.view(C, -1))  # FAULT
    logits = torch.cat([l_pos, l_neg], dim=1)
    return logits / temperature
""",
    },
    {
        "question": "moco_logits",
        "conceptual": False,
        "what": "The dimension is passed where normalize expects the norm's order.",
        "source": """\
import torch
import torch.nn.functional as F


def moco_logits(q, k, queue, temperature):
    out = torch.empty(len(q), len(queue) + 1)
    out[:, 0] = F.cosine_similarity(q, k, dim=1)
    unit_q = F.normalize(q, 1)  # FAULT
    out[:, 1:] = torch.einsum("nc,kc->nk", unit_q, queue)
    out /= temperature
    return out
""",
    },
    {
        "question": "uniformity",
        "conceptual": True,
        "what": "Each row's pair with itself is included in the mean.",
        "source": """\
import torch


def uniformity(z, t):
    x = z / z.norm(p=2, dim=-1, keepdim=True)
    sq_dists = 2 - 2 * x @ x.T
    kernel = torch.exp(-t * sq_dists)
    avg = kernel.mean()  # FAULT
    return torch.log(avg)
""",
    },
    {
        "question": "uniformity",
        "conceptual": False,
        "what": "The unordered pairs are divided by the number of ordered pairs.",
        "source": """\
import torch
import torch.nn.functional as F


def uniformity(z, t):
    pts = F.normalize(z, p=2, dim=1)
    n = pts.shape[0]
    total = torch.tensor(0.0)
    for i in range(n):
        for j in range(i + 1, n):
            total = total + torch.exp(-t * torch.sum((pts[i] - pts[j]) ** 2))
    n_pairs = n * (n - 1)  # FAULT
    return torch.log(total / n_pairs)
""",
    },
    {
        "question": "uniformity",
        "conceptual": False,
        "what": "The distances are not squared.",
        "source": """\
import math
import torch
import torch.nn.functional as F


def uniformity(z, t):
    h = F.normalize(z, dim=-1)
    r, c = torch.triu_indices(len(h), len(h), offset=1)
    dist = torch.norm(h[r] - h[c], dim=1)  # FAULT
    return torch.logsumexp(-t * dist, dim=0) - math.log(len(dist))
""",
    },
    {
        "question": "barlow_twins",
        "conceptual": True,
        "what": "The features are never centred, so C holds cosines, not correlations.",
        "source": """\
import torch


def barlow_twins(a, b, lam):
    D = a.shape[1]
    loss = 0
    for i in range(D):
        for j in range(D):
            u, v = a[:, i], b[:, j]  # FAULT
            corr = torch.dot(u, v) / (u.norm() * v.norm())
            if i == j:
                loss = loss + (1 - corr) ** 2
            else:
                loss = loss + lam * corr**2
    return loss
""",
    },
    {
        "question": "barlow_twins",
        "conceptual": False,
        "what": "Sample standard deviations are combined with a divisor of n.",
        "source": """\
import torch


def standardise(m):
    return (m - m.mean(0)) / m.std(0)  # FAULT


def barlow_twins(a, b, lam):
    n, d = a.shape
    C = standardise(a).T @ standardise(b) / n  # FAULT
    err = (C - torch.eye(d)).pow(2)
    on = err.trace()
    off = err.sum() - on
    return on + lam * off
""",
    },
    {
        "question": "barlow_twins",
        "conceptual": False,
        "what": "Only the upper triangle is summed, though C is not symmetric.",
        "source": """\
import torch


def barlow_twins(a, b, lam):
    dim = a.size(1)
    full = torch.corrcoef(torch.cat([a, b], dim=1).T)
    cross = full[:dim, dim:]
    invariance = torch.sum((torch.diag(cross) - 1) ** 2)
    redundancy = 2 * torch.sum(torch.triu(cross, diagonal=1) ** 2)  # FAULT
    return invariance + lam * redundancy
""",
    },
]
