"""The questions and their inputs."""

import diffusion as solution
import torch

from mlgrade import question


def batch(rng):
    return torch.tensor(rng.normal(size=(4, 2, 4)), dtype=torch.float32)


def schedule(rng):
    return torch.linspace(0.05, float(rng.uniform(0.2, 0.5)), 8)


def forward(rng):
    return batch(rng), batch(rng), torch.tensor(rng.permutation(8)[:4]), schedule(rng)


def times(rng):
    return torch.tensor(rng.integers(0, 30, 5)), int(rng.choice([6, 8, 12]))


def backward(rng):
    for t in (3, 0, 1, 5, 7):
        yield batch(rng), batch(rng), batch(rng), t, schedule(rng)


def guidance(rng):
    return batch(rng), batch(rng), float(rng.uniform(1.5, 5))


question(solution.add_noise, points=10, inputs=forward)
question(solution.time_embedding, points=10, inputs=times)
question(solution.reverse_step, points=10, inputs=backward)
question(solution.guided_noise, points=10, inputs=guidance)
