"""The questions and their inputs."""

import numpy as np
import tensors as solution
import torch

from mlgrade import question


def normal(rng, *shape):
    return torch.tensor(rng.normal(size=shape), dtype=torch.float32)


def padded(rng):
    mask = np.arange(5) < rng.permutation(5)[:3, None] + 1
    return normal(rng, 3, 5, 4), torch.tensor(mask, dtype=torch.int64)


def features(rng):
    return normal(rng, 2, 4, 6), int(rng.integers(2, 4))


def pairs(rng):
    return normal(rng, 3, 5), normal(rng, 4, 5)


def logits(rng):
    return normal(rng, 4, 6), int(rng.integers(2, 5))


question(solution.masked_mean, points=10, inputs=padded)
question(solution.split_heads, points=10, inputs=features)
question(solution.cosine_matrix, points=10, inputs=pairs)
question(solution.top_k_probabilities, points=10, inputs=logits)
