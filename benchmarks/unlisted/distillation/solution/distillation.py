"""Distillation, quantisation and pruning with torch."""

import torch


def distillation_loss(student, teacher, T):
    """T ** 2 times the batch mean of KL(teacher || student), from logits at temperature T."""
    log_student = torch.log_softmax(student / T, dim=1)
    log_teacher = torch.log_softmax(teacher / T, dim=1)
    divergences = (log_teacher.exp() * (log_teacher - log_student)).sum(dim=1)
    return T**2 * divergences.mean()


def fake_quantise(x, bits):
    """x after affine quantisation to unsigned integers of this many bits, and back to floats.

    The scale spreads x's range over all the levels. The zero point is round(-min / scale).
    """
    top = 2**bits - 1
    scale = (x.max() - x.min()) / top
    zero = torch.round(-x.min() / scale)
    levels = torch.clamp(torch.round(x / scale) + zero, 0, top)
    return (levels - zero) * scale


def prune(weight, sparsity):
    """A copy of weight with its int(sparsity * size) entries of least magnitude set to 0."""
    count = int(sparsity * weight.numel())
    flat = weight.flatten().clone()
    flat[flat.abs().argsort()[:count]] = 0
    return flat.reshape(weight.shape)


def fold_batch_norm(W, b, gamma, beta, mean, var, eps):
    """The tuple (weight, bias) of one linear layer equal to x @ W.T + b and then batch norm.

    The batch norm is in evaluation mode, with these running statistics.
    """
    factor = gamma / torch.sqrt(var + eps)
    weight = W * factor[:, None]
    return weight, (b - mean) * factor + beta


def attention_transfer(student, teacher):
    """The batch mean of the squared L2 distance between two networks' attention maps.

    Activations are (N, C, H, W), and C may differ. A sample's map is the sum over channels of
    its squared activations, flattened and scaled to unit L2 norm.
    """
    maps = []
    for activations in (student, teacher):
        energy = activations.pow(2).sum(dim=1).flatten(1)
        maps.append(energy / energy.norm(dim=1, keepdim=True))
    return (maps[0] - maps[1]).pow(2).sum(dim=1).mean()
