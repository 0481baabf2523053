"""Diffusion models in torch."""

import torch


def add_noise(x0, noise, t, betas):
    """A sample of q(x_t | x_0) for a (batch, channels, length) x0 and one 0-based t per example."""
    kept = torch.cumprod(1 - betas, dim=0)[t].view(-1, 1, 1)
    return kept.sqrt() * x0 + (1 - kept).sqrt() * noise


def time_embedding(t, dim):
    """For each t, sin(t f_i) for i < dim / 2 and then the cosines; f_i = 10000^(-i / (dim / 2))."""
    half = dim // 2
    angles = t[:, None] * 10000 ** (-torch.arange(half) / half)
    return torch.cat([angles.sin(), angles.cos()], dim=1)


def reverse_step(x, eps, z, t, betas):
    """One DDPM step back from the 0-based step t, given predicted noise eps and fresh noise z.

    The variance is betas[t], and no noise is added when t is 0.
    """
    alphas = 1 - betas
    kept = alphas[: t + 1].prod()
    mean = (x - betas[t] / (1 - kept).sqrt() * eps) / alphas[t].sqrt()
    return mean + betas[t].sqrt() * z if t > 0 else mean


def guided_noise(cond, uncond, scale):
    """uncond + scale (cond - uncond), with each example rescaled to the Euclidean norm of its cond.

    Both have the shape (batch, channels, length).
    """
    guided = uncond + scale * (cond - uncond)
    ratio = cond.flatten(1).norm(dim=1) / guided.flatten(1).norm(dim=1)
    return guided * ratio[:, None, None]
