"""The questions and their inputs."""

import contrastive as solution
import torch

from mlgrade import question


def normal(rng, *shape):
    return torch.tensor(rng.normal(size=shape), dtype=torch.float32)


def views(rng):
    a = normal(rng, 6, 4)
    return a, a + normal(rng, 6, 4), float(rng.uniform(0.2, 0.8))


def labelled(rng):
    return normal(rng, 8, 3), torch.tensor(rng.permutation([0, 0, 0, 1, 1, 1, 2, 2]))


def queued(rng):
    queue = normal(rng, 5, 4)
    queue = queue / queue.norm(dim=1, keepdim=True)
    return normal(rng, 3, 4), normal(rng, 3, 4), queue, float(rng.uniform(0.1, 0.5))


def spread(rng):
    return normal(rng, 6, 4), float(rng.uniform(1.5, 3))


question(solution.nt_xent, points=10, inputs=views)
question(solution.hardest_negatives, points=10, inputs=labelled)
question(solution.moco_logits, points=10, inputs=queued)
question(solution.uniformity, points=10, inputs=spread)
question(solution.barlow_twins, points=10, inputs=views)
