"""The questions and their inputs."""

import distillation as solution
import torch

from mlgrade import question


def normal(rng, *shape):
    return torch.tensor(rng.normal(size=shape), dtype=torch.float32)


def logits(rng):
    return 3 * normal(rng, 4, 5), 3 * normal(rng, 4, 5), float(rng.choice([1.5, 3, 4]))


def values(rng):
    return normal(rng, 4, 5) + 0.3, int(rng.integers(3, 6))


def sparse(rng):
    return normal(rng, 4, 6), float(rng.choice([0.3, 0.4, 0.5, 0.7]))


def layer(rng):
    b, gamma, beta, mean, spread = normal(rng, 5, 3)
    return normal(rng, 3, 4), b.clone(), gamma + 1, beta.clone(), mean.clone(), spread.exp(), 0.01


def activations(rng):
    return normal(rng, 3, 2, 4, 4), normal(rng, 3, 5, 4, 4)


question(solution.distillation_loss, points=10, inputs=logits)
question(solution.fake_quantise, points=10, inputs=values)
question(solution.prune, points=10, inputs=sparse)
question(solution.fold_batch_norm, points=10, inputs=layer)
question(solution.attention_transfer, points=10, inputs=activations)
