"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Distillation, quantisation and pruning with torch.
"""

SLIPS = [
    {
        "question": "distillation_loss",
        "conceptual": True,
        "what": "Cross-entropy with the soft targets is taken to be the KL divergence.",
        "source": """\
def distillation_loss(student, teacher, T):
    soft_targets = (teacher / T).softmax(-1)
    log_probs = (student / T).log_softmax(-1)
    per_example = -(soft_targets * log_probs).sum(-1)  # FAULT
    loss = per_example.mean()
    return loss * T * T
""",
    },
    {
        "question": "distillation_loss",
        "conceptual": False,
        "what": "The reduction averages over classes as well as the batch.",
        "source": """\
import torch.nn.functional as F


def distillation_loss(student, teacher, T):
    s = F.log_softmax(student / T, dim=1)
    t = F.softmax(teacher / T, dim=1)
    kd = F.kl_div(s, t, reduction="mean")  # FAULT
    return kd * (T**2)
""",
    },
    {
        "question": "distillation_loss",
        "conceptual": False,
        "what": "The temperature divides outside the exponential, where it cancels.",
        "source": """\
import torch


def soften(z, T):
    e = torch.exp(z - z.max()) / T  # FAULT
    return e / e.sum()


def distillation_loss(student, teacher, T):
    total = 0
    for zs, zt in zip(student, teacher):
        p = soften(zt, T)
        q = soften(zs, T)
        total = total + torch.sum(p * torch.log(p / q))
    return T**2 * total / student.size(0)
""",
    },
    {
        "question": "fake_quantise",
        "conceptual": True,
        "what": "The grid is anchored at the minimum, with no whole-number zero point.",
        "source": """\
import torch


def fake_quantise(x, bits):
    lo, hi = torch.min(x), torch.max(x)
    step = (hi - lo) / (2**bits - 1)
    codes = ((x - lo) / step).round()  # FAULT
    codes = codes.clamp(0, 2**bits - 1)
    return lo + codes * step  # FAULT
""",
    },
    {
        "question": "fake_quantise",
        "conceptual": False,
        "what": "A caret is used for a power.",
        "source": """\
import torch


def fake_quantise(x, bits):
    qmin = 0
    qmax = (2 ^ bits) - 1  # FAULT
    x_min, x_max = x.min().item(), x.max().item()
    s = (x_max - x_min) / (qmax - qmin)
    zp = round(-x_min / s)
    xq = torch.clip((x / s).round() + zp, qmin, qmax)
    return s * (xq - zp)
""",
    },
    {
        "question": "fake_quantise",
        "conceptual": False,
        "what": "The zero point is subtracted from unsigned bytes, which wrap round.",
        "source": """\
import torch


def fake_quantise(x, bits):
    n_levels = 1 << bits
    delta = float(x.max() - x.min()) / (n_levels - 1)
    offset = round(float(-x.min()) / delta)
    q = torch.round(x / delta) + offset
    q = q.clamp(min=0, max=n_levels - 1).to(torch.uint8)
    restored = (q - offset).float() * delta  # FAULT
    return restored
""",
    },
    {
        "question": "prune",
        "conceptual": True,
        "what": "The smallest weights are understood as the most negative.",
        "source": """\
import torch


def prune(weight, sparsity):
    n_zero = int(weight.numel() * sparsity)
    importance = weight.reshape(-1)  # FAULT
    _, losers = torch.topk(importance, n_zero, largest=False)  # FAULT
    mask = torch.ones(weight.numel())
    mask[losers] = 0.0
    return weight * mask.view_as(weight)
""",
    },
    {
        "question": "prune",
        "conceptual": False,
        "what": "The entry at the threshold survives, so one too few is pruned.",
        "source": """\
import torch


def prune(weight, sparsity):
    k = int(sparsity * weight.nelement())
    if k == 0:
        return weight.clone()
    mags = torch.abs(weight)
    cutoff = mags.view(-1).kthvalue(k).values
    return torch.where(mags < cutoff, torch.zeros_like(weight), weight)  # FAULT
""",
    },
    {
        "question": "prune",
        "conceptual": False,
        "what": "A detached tensor shares its memory, so the caller's weights are changed.",
        "source": """\
def prune(weight, sparsity):
    W = weight.detach()  # FAULT
    rows, cols = W.shape
    entries = [(abs(W[r, c].item()), r, c) for r in range(rows) for c in range(cols)]
    entries.sort()
    for _, r, c in entries[: int(sparsity * len(entries))]:
        W[r, c] = 0
    return W
""",
    },
    {
        "question": "fold_batch_norm",
        "conceptual": True,
        "what": "The old bias is carried over unscaled, as if added after the batch norm.",
        "source": """\
import torch


def fold_batch_norm(W, b, gamma, beta, mean, var, eps):
    inv_std = torch.rsqrt(var + eps)
    A = torch.diag(gamma * inv_std)
    shift = beta - gamma * mean * inv_std
    W_fused = A @ W
    b_fused = b + shift  # FAULT
    return W_fused, b_fused
""",
    },
    {
        "question": "fold_batch_norm",
        "conceptual": False,
        "what": "Epsilon is added outside the square root.",
        "source": """\
import torch


def fold_batch_norm(W, b, gamma, beta, mean, var, eps):
    new_W = torch.empty_like(W)
    new_b = torch.empty_like(b)
    for o in range(W.shape[0]):
        sd = var[o].sqrt() + eps  # FAULT
        new_W[o] = gamma[o] * W[o] / sd
        new_b[o] = gamma[o] * (b[o] - mean[o]) / sd + beta[o]
    return new_W, new_b
""",
    },
    {
        "question": "fold_batch_norm",
        "conceptual": False,
        "what": "The column-shaped scale broadcasts the bias into a matrix.",
        "source": """\
def fold_batch_norm(W, b, gamma, beta, mean, var, eps):
    std = (var + eps) ** 0.5
    g = (gamma / std).unsqueeze(1)
    w_out = g * W
    b_out = g * (b - mean) + beta  # FAULT
    return (w_out, b_out)
""",
    },
    {
        "question": "attention_transfer",
        "conceptual": True,
        "what": "The maps are normalised to sum to 1, like attention weights.",
        "source": """\
import torch


def attention_transfer(student, teacher):
    losses = []
    for n in range(len(student)):
        s_map = (student[n] ** 2).sum(0)
        t_map = (teacher[n] ** 2).sum(0)
        s_map = s_map / s_map.sum()  # FAULT
        t_map = t_map / t_map.sum()  # FAULT
        losses.append(((s_map - t_map) ** 2).sum())
    return torch.stack(losses).mean()
""",
    },
    {
        "question": "attention_transfer",
        "conceptual": False,
        "what": "The channels are summed before they are squared.",
        "source": """\
import torch


import torch.nn.functional as F


def at(feat):
    pooled = feat.sum(1).pow(2)  # FAULT
    return F.normalize(pooled.view(feat.size(0), -1), dim=1)


def attention_transfer(student, teacher):
    gap = at(student) - at(teacher)
    return torch.sum(gap * gap) / gap.size(0)
""",
    },
    {
        "question": "attention_transfer",
        "conceptual": False,
        "what": "The teacher's maps are divided by the student's norms.",
        "source": """\
import torch


def attention_transfer(student, teacher):
    N = student.shape[0]
    qs = torch.square(student).sum(dim=1).reshape(N, -1)
    qt = torch.square(teacher).sum(dim=1).reshape(N, -1)
    ns = torch.linalg.norm(qs, dim=1).unsqueeze(-1)
    nt = torch.linalg.norm(qs, dim=1).unsqueeze(-1)  # FAULT
    dist = torch.linalg.norm(qs / ns - qt / nt, dim=1)
    return torch.mean(dist**2)
""",
    },
]
