"""Contrastive and self-supervised learning. Each row of a matrix is one example's embedding."""

import torch
import torch.nn.functional as F


def nt_xent(a, b, temperature):
    """SimCLR's loss on cosine similarities, averaged over all 2N views. a[i] pairs with b[i]."""
    z = F.normalize(torch.cat([a, b]), dim=1)
    logits = z @ z.T / temperature
    logits = logits.masked_fill(torch.eye(len(z), dtype=torch.bool), -torch.inf)
    return F.cross_entropy(logits, torch.arange(len(z)).roll(len(a)))


def hardest_negatives(z, labels):
    """For each row, the index of the nearest row (Euclidean) that has a different label."""
    distances = torch.cdist(z, z)
    same = labels[:, None] == labels[None, :]
    return distances.masked_fill(same, torch.inf).argmin(dim=1)


def moco_logits(q, k, queue, temperature):
    """N by (1 + K) cosine similarities over temperature: q[i] with k[i], then with each row of the
    queue. The queue's rows already have unit length; those of q and k do not."""
    q, k = F.normalize(q, dim=1), F.normalize(k, dim=1)
    positive = (q * k).sum(dim=1, keepdim=True)
    return torch.cat([positive, q @ queue.T], dim=1) / temperature


def uniformity(z, t):
    """log of the mean, over distinct pairs of L2-normalised rows, of exp(-t * squared distance)."""
    unit = F.normalize(z, dim=1)
    squared = torch.pdist(unit) ** 2
    return torch.exp(-t * squared).mean().log()


def barlow_twins(a, b, lam):
    """sum_i (1 - C_ii)^2 + lam * sum_{i != j} C_ij^2, where C_ij is the Pearson correlation over
    the batch of feature i of a with feature j of b."""
    a = F.normalize(a - a.mean(dim=0), dim=0)
    b = F.normalize(b - b.mean(dim=0), dim=0)
    c = a.T @ b
    diagonal = c.diagonal()
    return ((1 - diagonal) ** 2).sum() + lam * ((c**2).sum() - (diagonal**2).sum())
