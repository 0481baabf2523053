"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Functions of torch tensors.
"""

SLIPS = [
    {
        "question": "masked_mean",
        "conceptual": True,
        "what": "Padding is zeroed but still counted in the mean's denominator.",
        "source": """\
import torch


def masked_mean(x, mask):
    m = mask.unsqueeze(-1).float()
    hidden = x * m
    pooled = torch.mean(hidden, dim=1)  # FAULT
    return pooled
""",
    },
    {
        "question": "masked_mean",
        "conceptual": False,
        "what": "An integer mask is used as indices rather than as booleans.",
        "source": """\
import torch


def masked_mean(x, mask):
    vecs = []
    for b in range(x.size(0)):
        real_tokens = x[b][mask[b]]  # FAULT
        vecs.append(real_tokens.mean(0))
    return torch.stack(vecs)
""",
    },
    {
        "question": "masked_mean",
        "conceptual": False,
        "what": "The tokens are counted over the whole batch.",
        "source": """\
def masked_mean(x, mask):
    expanded = mask.unsqueeze(2).expand_as(x)
    summed = (x * expanded).sum(1)
    n_tokens = mask.sum()  # FAULT
    return summed / n_tokens
""",
    },
    {
        "question": "split_heads",
        "conceptual": True,
        "what": (
            "It views the tensor straight into the target shape, which mixes positions and heads."
        ),
        "source": """\
def split_heads(x, heads):
    B, T, C = x.size()
    head_dim = C // heads
    out = x.contiguous().view(B, heads, T, head_dim)  # FAULT
    return out
""",
    },
    {
        "question": "split_heads",
        "conceptual": False,
        "what": "True division makes the head size a float.",
        "source": """\
def split_heads(x, heads):
    bs, seq_len, d_model = x.shape
    d_head = d_model / heads  # FAULT
    x = x.view(bs, seq_len, heads, d_head)
    return x.permute(0, 2, 1, 3)
""",
    },
    {
        "question": "split_heads",
        "conceptual": False,
        "what": "torch.split takes the size of a piece, but is given the number of pieces.",
        "source": """\
import torch


def split_heads(x, heads):
    assert x.shape[-1] % heads == 0
    pieces = torch.split(x, heads, dim=-1)  # FAULT
    stacked = torch.stack(pieces, dim=1)
    return stacked
""",
    },
    {
        "question": "cosine_matrix",
        "conceptual": False,
        "what": "The columns are normalised instead of the rows.",
        "source": """\
import torch
import torch.nn.functional as F


def unit(t):
    return F.normalize(t, p=2, dim=0)  # FAULT

def cosine_matrix(a, b):
    a_n = unit(a)
    b_n = unit(b)
    return torch.mm(a_n, b_n.t())
""",
    },
    {
        "question": "cosine_matrix",
        "conceptual": False,
        "what": "The second norm uses the outer loop's index.",
        "source": """\
import torch


def cosine_matrix(a, b):
    sim = torch.zeros(len(a), len(b))
    for i in range(len(a)):
        for j in range(len(b)):
            denom = torch.norm(a[i]) * torch.norm(b[i])  # FAULT
            sim[i, j] = torch.dot(a[i], b[j]) / denom
    return sim
""",
    },
    {
        "question": "cosine_matrix",
        "conceptual": True,
        "what": (
            "It divides by the norms of the whole matrices instead of those of each pair of rows."
        ),
        "source": """\
import torch


def cosine_matrix(a, b):
    dots = a @ b.T
    len_a = torch.sqrt(torch.sum(a**2))  # FAULT
    len_b = torch.sqrt(torch.sum(b**2))  # FAULT
    return dots / (len_a * len_b)
""",
    },
    {
        "question": "top_k_probabilities",
        "conceptual": True,
        "what": "The kept probabilities are not renormalised.",
        "source": """\
import torch
import torch.nn.functional as F


def top_k_probabilities(logits, k):
    probs = F.softmax(logits, dim=-1)
    vals, idx = torch.topk(probs, k)
    kept = torch.zeros_like(probs)
    kept.scatter_(1, idx, vals)  # FAULT
    return kept  # FAULT
""",
    },
    {
        "question": "top_k_probabilities",
        "conceptual": False,
        "what": "The sort is ascending, so the k smallest logits are kept.",
        "source": """\
import torch


def top_k_probabilities(logits, k):
    result = torch.zeros(logits.shape)
    for r, row in enumerate(logits):
        chosen = torch.argsort(row)[:k]  # FAULT
        result[r, chosen] = torch.softmax(row[chosen], 0)
    return result
""",
    },
    {
        "question": "top_k_probabilities",
        "conceptual": False,
        "what": "The cutoff is the entry after the k-th, so one logit too many is kept.",
        "source": """\
import torch
import torch.nn.functional as F


def top_k_probabilities(logits, k):
    ordered, _ = torch.sort(logits, dim=1, descending=True)
    kth = ordered[:, k].unsqueeze(1)  # FAULT
    filtered = logits.clone()
    filtered[logits < kth] = float("-inf")
    return F.softmax(filtered, dim=1)
""",
    },
]
