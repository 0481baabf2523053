"""Given code. Read it and use it, but do not edit it: the grader has its own copy."""

import torch
from torch import nn


def as_function(model):
    """(scores, w): the model's parameters as one vector, and the model as a function of that.

    `scores(u, X)` is what `model(X)` would be if its parameters were the vector u. Gradients flow
    back to u, and the model is left as it is.
    """
    shapes = {name: parameter.shape for name, parameter in model.named_parameters()}

    def scores(u, X):
        parts = u.split([shape.numel() for shape in shapes.values()])
        named = {name: part.reshape(shapes[name]) for name, part in zip(shapes, parts, strict=True)}
        return torch.func.functional_call(model, named, (X,))

    return scores, nn.utils.parameters_to_vector(model.parameters()).detach()


def train(model, X, y, *, rate, epochs, ridge=0.0):
    """Lower the mean cross entropy plus ½·ridge·‖w‖² by Adam, and return the model in eval mode.

    An epoch is one step on all the examples. The rate falls in a straight line from `rate` to 0.
    """
    optimiser = torch.optim.Adam(model.train().parameters(), weight_decay=ridge)
    for epoch in range(epochs):
        optimiser.param_groups[0]["lr"] = rate * (1 - epoch / epochs)
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(X), y).backward()
        optimiser.step()
    return model.eval()
