"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Diffusion models in torch.
"""

SLIPS = [
    {
        "question": "add_noise",
        "conceptual": True,
        "what": "It applies one step's noise, not that of all steps up to t.",
        "source": """\
import torch


def add_noise(x0, noise, t, betas):
    b = betas[t][:, None, None]  # FAULT
    signal = torch.sqrt(1 - b) * x0
    return signal + torch.sqrt(b) * noise
""",
    },
    {
        "question": "add_noise",
        "conceptual": False,
        "what": "The coefficients broadcast along the length, not the batch.",
        "source": """\
import torch


def add_noise(x0, noise, t, betas):
    alphas = 1.0 - betas
    alpha_bar = alphas.cumprod(0)
    a = alpha_bar[t]  # FAULT
    xt = torch.sqrt(a) * x0 + torch.sqrt(1 - a) * noise
    return xt
""",
    },
    {
        "question": "add_noise",
        "conceptual": False,
        "what": "The product leaves out step t.",
        "source": """\
import torch


def add_noise(x0, noise, t, betas):
    noisy = []
    for i in range(x0.size(0)):
        abar = torch.prod(1 - betas[: t[i]])  # FAULT
        noisy.append(abar**0.5 * x0[i] + (1 - abar) ** 0.5 * noise[i])
    return torch.stack(noisy)
""",
    },
    {
        "question": "add_noise",
        "conceptual": False,
        "what": "The noise is scaled by one less the root, not the root of one less.",
        "source": """\
import torch


def extract(buffer, t):
    return buffer.gather(0, t).reshape(-1, 1, 1)


def add_noise(x0, noise, t, betas):
    acp = torch.cumprod(1 - betas, 0)
    signal_rate = torch.sqrt(acp)
    noise_rate = 1 - torch.sqrt(acp)  # FAULT
    return extract(signal_rate, t) * x0 + extract(noise_rate, t) * noise
""",
    },
    {
        "question": "time_embedding",
        "conceptual": False,
        "what": "Sines and cosines are interleaved.",
        "source": """\
import math

import torch


def time_embedding(t, dim):
    k = dim // 2
    freqs = torch.exp(-math.log(10000) * torch.arange(k) / k)
    phase = torch.outer(t.float(), freqs)
    emb = torch.stack((torch.sin(phase), torch.cos(phase)), dim=-1)  # FAULT
    return emb.reshape(len(t), dim)
""",
    },
    {
        "question": "time_embedding",
        "conceptual": False,
        "what": "The exponent is divided by the whole dimension.",
        "source": """\
import torch


def time_embedding(t, dim):
    pe = torch.zeros(t.shape[0], dim)
    h = dim // 2
    for i in range(h):
        wavelength = 10000 ** (i / dim)  # FAULT
        pe[:, i] = torch.sin(t / wavelength)
        pe[:, h + i] = torch.cos(t / wavelength)
    return pe
""",
    },
    {
        "question": "time_embedding",
        "conceptual": False,
        "what": "The result takes the integer dtype of t.",
        "source": """\
import torch


def time_embedding(t, dim):
    n = dim // 2
    out = t.new_zeros((len(t), dim))  # FAULT
    omega = 1 / torch.pow(10000, torch.arange(n) / n)
    args = t.unsqueeze(1) * omega.unsqueeze(0)
    out[:, :n] = args.sin()
    out[:, n:] = args.cos()
    return out
""",
    },
    {
        "question": "reverse_step",
        "conceptual": False,
        "what": "Noise is added at the last step too.",
        "source": """\
import torch


def reverse_step(x, eps, z, t, betas):
    beta = betas[t]
    alpha_hat = torch.cumprod(1 - betas, dim=0)[t]
    coef = beta / torch.sqrt(1 - alpha_hat)
    mu = torch.rsqrt(1 - beta) * (x - coef * eps)
    return mu + torch.sqrt(beta) * z  # FAULT
""",
    },
    {
        "question": "reverse_step",
        "conceptual": True,
        "what": "It removes all the noise at once, giving the estimate of x0 as the mean.",
        "source": """\
def reverse_step(x, eps, z, t, betas):
    a_bar = (1 - betas).cumprod(0)[t]
    denoised = x - (1 - a_bar).sqrt() * eps  # FAULT
    denoised = denoised / a_bar.sqrt()  # FAULT
    if t == 0:
        return denoised
    return denoised + betas[t].sqrt() * z
""",
    },
    {
        "question": "reverse_step",
        "conceptual": False,
        "what": "The fresh noise is scaled by the variance.",
        "source": """\
import torch


def reverse_step(x, eps, z, t, betas):
    a = 1 - betas
    bar = torch.cumprod(a, 0)
    prev = (x - (1 - a[t]) * eps / (1 - bar[t]) ** 0.5) / a[t] ** 0.5
    if t != 0:
        sigma = betas[t]  # FAULT
        prev = prev + sigma * z
    return prev
""",
    },
    {
        "question": "reverse_step",
        "conceptual": True,
        "what": "It just inverts one forward step, as though eps were that step's own noise.",
        "source": """\
import math


def reverse_step(x, eps, z, t, betas):
    std = math.sqrt(betas[t].item())
    keep = math.sqrt(1 - betas[t].item())
    # undo x_t = keep * x_prev + std * eps
    x_prev = (x - std * eps) / keep  # FAULT
    if t >= 1:
        x_prev += std * z
    return x_prev
""",
    },
    {
        "question": "guided_noise",
        "conceptual": True,
        "what": "It matches the norm of the whole batch, so the examples affect one another.",
        "source": """\
import torch


def guided_noise(cond, uncond, scale):
    direction = cond - uncond
    e = uncond + scale * direction
    wanted = torch.linalg.vector_norm(cond)  # FAULT
    have = torch.linalg.vector_norm(e)  # FAULT
    return e * wanted / have
""",
    },
    {
        "question": "guided_noise",
        "conceptual": False,
        "what": "It extrapolates from the conditional prediction.",
        "source": """\
def guided_noise(cond, uncond, scale):
    def size(v):
        return v.pow(2).sum(dim=(1, 2), keepdim=True).sqrt()

    mixed = cond + scale * (cond - uncond)  # FAULT
    return mixed / size(mixed) * size(cond)
""",
    },
    {
        "question": "guided_noise",
        "conceptual": False,
        "what": "It rescales by the ratio of squared norms.",
        "source": """\
import torch


def guided_noise(cond, uncond, scale):
    cfg = torch.lerp(uncond, cond, scale)
    result = torch.empty_like(cfg)
    for b in range(len(cfg)):
        factor = (cond[b] ** 2).sum() / (cfg[b] ** 2).sum()  # FAULT
        result[b] = factor * cfg[b]
    return result
""",
    },
    {
        "question": "guided_noise",
        "conceptual": True,
        "what": "It rescales the inputs before mixing, as though that fixed the result's norm.",
        "source": """\
def guided_noise(cond, uncond, scale):
    n_c = cond.norm(dim=(1, 2), keepdim=True)
    n_u = uncond.norm(dim=(1, 2), keepdim=True)
    matched = uncond * n_c / n_u  # FAULT
    return matched + scale * (cond - matched)  # FAULT
""",
    },
]
