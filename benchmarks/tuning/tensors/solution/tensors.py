"""Functions of torch tensors."""

import torch


def masked_mean(x, mask):
    """The (B, D) means of (B, T, D) x over the places where the (B, T) mask is 1, not 0."""
    return (x * mask[:, :, None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)


def split_heads(x, heads):
    """(B, T, D) x as (B, heads, T, D / heads). Each head gets a consecutive block of features."""
    batch, length, _ = x.shape
    return x.reshape(batch, length, heads, -1).transpose(1, 2)


def cosine_matrix(a, b):
    """The (n, m) cosine similarities of the n rows of a with the m rows of b."""
    return (a / a.norm(dim=1, keepdim=True)) @ (b / b.norm(dim=1, keepdim=True)).T


def top_k_probabilities(logits, k):
    """For each row of logits, a softmax over its k largest entries, with zeros elsewhere."""
    cutoff = logits.topk(k, dim=1).values[:, -1:]
    return logits.masked_fill(logits < cutoff, -torch.inf).softmax(dim=1)
