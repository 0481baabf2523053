"""The part of a plan that needs torch: weights, modes and gradients. It runs in the worker."""

import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any

import numpy as np

from mlgrade.model.plan import (
    EVAL,
    GRADIENT,
    RANDOM,
    RANDOM_AFTER,
    RANDOM_GRADIENT,
    TRAIN,
    Drawn,
    Extra,
    Performed,
    Plan,
    PlanError,
    Setup,
)
from mlgrade.sandbox import buffers
from mlgrade.values.registry import plain
from mlgrade.values.seeds import torch_state

Run = Callable[[Sequence[Any]], Any]  # from a request's arguments to a result
Build = Callable[[], tuple[Any, Run]]  # makes a new network
_Named = Sequence[tuple[str, Any]]
_RUNS = 150  # of a network that is random in training mode
_COSTLY_RUNS = 40  # where each takes a backward pass, or a new network
_FOLLOWED = 64  # entries of a random output that are judged one by one


def is_network(kind: Any) -> bool:
    """Whether this is a subclass of `torch.nn.Module`."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(kind, type) and issubclass(kind, torch.nn.Module)


class WeightLoader:
    """Gives each network, as it is built, the weights that the reference's had. Or records them."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._built = 0
        self.names_disagree = False
        self.recorded: list[tuple[tuple[str, Any], ...]] = []
        self.drawn: list[tuple[Drawn, ...]] = []

    def wrapping(self, member: Any) -> Any:
        """One of the student's names; for a network's class, a function that builds and loads."""
        if not is_network(member):
            return member

        def build(*args: Any, **kwargs: Any) -> Any:
            self.load(network := member(*args, **kwargs), lambda: member(*args, **kwargs))
            return network

        return build

    def load(self, network: Any, rebuild: buffers.Rebuild) -> dict[str, Any]:
        """Returns the network's parameters by its own names, in the order of the reference's."""
        torch, setup, own = import_module("torch"), self._setup, dict(network.named_parameters())
        self._built += 1
        if setup.weights is None:
            self.recorded.append(tuple((name, plain(p)) for name, p in own.items()))
            self.drawn.append(buffers.record(network, rebuild))
        elif setup.loads_drawn and self._built <= len(setup.drawn):
            buffers.load(network, rebuild, setup.drawn[self._built - 1])
        if setup.seed is not None:  # however many numbers its constructor drew
            torch.default_generator.manual_seed(setup.seed + self._built)
        if self._built > len(setup.weights or ()):
            return own
        weights = (setup.weights or ())[self._built - 1]
        both = [_matching(type(network).__name__, own, weights, way) for way in (False, True)]
        names = both[setup.by_name]
        self.names_disagree |= both[0] != both[1]
        for name, (_, weight) in zip(names, weights, strict=True):
            # A new tensor, since two of the student's parameters could share their memory.
            own[name].data = torch.tensor(weight, dtype=own[name].dtype).reshape(own[name].shape)
        return {name: own[name] for name in names}


def _shape(tensor: Any) -> tuple[int, ...]:
    return tuple(size for size in tensor.shape if size != 1)


def _matching(kind: str, own: Mapping[str, Any], weights: _Named, by_name: bool) -> list[str]:
    """For each of the reference's parameters, the first of that shape that is still free."""
    if Counter(map(_shape, own.values())) != Counter(_shape(weight) for _, weight in weights):
        raise PlanError("parameter_shapes", _shape_message(kind, own, weights))
    free, wanted = _marks(own), _marks(dict(weights))
    found: dict[str, str] = {}
    for level in (0, 1, 2) if by_name else (2,):
        for name, marks in wanted.items():
            fitting = (each for each, its in free.items() if its[level] == marks[level])
            if name not in found and (match := next(fitting, None)) is not None:
                found[name] = match
                del free[match]
    return [found[name] for name in wanted]


def _marks(parameters: Mapping[str, Any]) -> dict[str, tuple[Any, Any, Any]]:
    """Three ways to know each: by its name, by its place in a kind of layer, and by its shape."""
    places = {name: name.rpartition(".")[::2] for name in parameters}
    layers: dict[str, set[Any]] = {}
    for name, (layer, role) in places.items():
        layers.setdefault(layer, set()).add((role, _shape(parameters[name])))
    return {
        name: ((name, shape := _shape(parameters[name])), (role, layers[layer]), shape)
        for name, (layer, role) in places.items()
    }


def _shape_message(kind: str, own: Mapping[str, Any], weights: _Named) -> str:
    lacking, spare = [weight for _, weight in weights], []
    for name, parameter in own.items():
        shapes = list(map(_shape, lacking))
        if _shape(parameter) in shapes:
            del lacking[shapes.index(_shape(parameter))]
        else:
            spare.append(f"{name} of shape {tuple(parameter.shape)}")
    parts = [f"{kind} does not have the expected parameters."]
    if lacking:
        parts.append(f"Missing, by shape: {', '.join(str(w.shape) for w in lacking[:6])}.")
    if spare:
        parts.append(f"Not expected: {', '.join(spare[:6])}.")
    else:
        parts.append("A layer in a plain list, or a tensor that is no nn.Parameter, is not found.")
    return " ".join(parts)


def _built(build: Build, args: Sequence[Any], plan: Plan) -> tuple[Any, Run]:
    torch, (network, run) = import_module("torch"), build()
    if not isinstance(network, torch.nn.Module):
        raise PlanError("parameter_shapes", f"{plan.steps[0].name} must be a torch.nn.Module.")
    if any(map(torch.nn.parameter.is_lazy, network.parameters())):
        network.eval()
        run(_copied(args))  # a lazy layer takes its shapes from the first input
    return network, run


def examine(build: Build, args: Sequence[Any], plan: Plan, loader: WeightLoader) -> Performed:
    """A network's output and gradients in each mode."""
    modes, (network, run) = plan.setup.modes, _built(build, args, plan)
    parameters = loader.load(network, lambda: _built(build, args, plan)[0])
    weights = parameters if plan.weight_gradients else {}
    start = _copied(parameters) if RANDOM_AFTER in modes else {}
    extras: list[Extra] = []
    drew = remembers = False

    def gradient_size() -> list[float]:
        found = differentiate(run, _copied(args), plan.gradients, weights)[1]
        sizes = (np.linalg.norm(x.value) for x in found if x.value is not None)
        return [math.log1p(math.hypot(*sizes))]  # the logarithm tames a rare, huge one

    def after_one_batch() -> Any:
        fresh, call = _built(build, args, plan)
        for name, parameter in fresh.named_parameters():
            parameter.data = start[name].clone()
        fresh.train()
        call(_copied(args))
        fresh.eval()
        return call(_copied(args))

    for index, mode in enumerate(modes):
        network.train(mode != EVAL)
        given = _copied(args) if index else args  # only the first run may be seen to change them
        if mode == RANDOM:
            sample = _statistics(lambda: run(_copied(args)), _RUNS, _entries(extras[0].value))
            extras.append(Extra(mode, "", sample))
            continue
        if mode == RANDOM_GRADIENT:
            extras.append(Extra(mode, "", np.array([gradient_size() for _ in range(_COSTLY_RUNS)])))
            continue
        if mode == RANDOM_AFTER:
            extras.append(Extra(mode, "", _statistics(after_one_batch, _COSTLY_RUNS)))
            continue
        # After training, only the statistics that it has gathered are new.
        before, trained = torch_state(), mode == EVAL and TRAIN in modes[:index]
        wanted = ({}, {}) if trained else (plan.gradients, weights)
        when = f" in {'eval' if mode == EVAL else 'training'} mode"
        output, gradients = differentiate(run, given, *wanted, when if index else "")
        drew |= mode == TRAIN and torch_state() != before
        if trained and drew and plan.setup.weights is None:  # the reference's first run
            remembers = not np.array_equal(_entries(output), _entries(extras[0].value))
        after = ", after one batch in training mode," if trained else ""
        extras += [Extra(mode, f"the output{when}{after}", output), *gradients]
    first, *rest = extras
    return Performed(first.value, tuple(rest), random_in_training=drew, remembers=remembers)


def _entries(output: Any) -> Any:
    torch = import_module("torch")
    parts = [torch.as_tensor(x).ravel() for x in _leaves(output) if x is not None]
    return torch.cat(parts).detach().double().numpy()


def _statistics(output: Callable[[], Any], runs: int, in_eval: Any = None) -> Any:
    """A row for each of many runs: the output's size, its distance from their mean, a weighting.

    How far single entries are from those `in_eval` mode shows where the noise is put in.
    """
    with import_module("torch").no_grad():
        outputs = np.stack([_entries(output()) for _ in range(runs)])
    sizes = (np.linalg.norm(x, axis=1) for x in (outputs, outputs - outputs.mean(axis=0)))
    columns = [*sizes, outputs @ _weighting(outputs.shape[1])]
    if in_eval is not None:
        followed = np.linspace(0, outputs.shape[1] - 1, _FOLLOWED).astype(int)
        columns.append(np.abs(outputs - np.resize(in_eval, outputs.shape[1]))[:, followed])
    return np.column_stack(columns)


def differentiate(
    run: Run,
    args: Sequence[Any],
    positions: Mapping[str, int],
    parameters: Mapping[str, Any],
    when: str = "",
) -> tuple[Any, list[Extra]]:
    """The result, and the gradients of a fixed random weighting of its entries.

    A plain sum would not do: that of a softmax, or of a normalised layer, has no gradient.
    """
    torch = import_module("torch")
    leaves = {name: args[at].detach().clone().requires_grad_() for name, at in positions.items()}
    wanted, given = [*leaves.items(), *parameters.items()], list(args)
    with torch.enable_grad():
        for name, at in positions.items():
            given[at] = leaves[name].clone()  # a leaf could not be changed in place
        value = run(given)
        terms = _weighted(value)
        live = [tensor for _, tensor in wanted if tensor.requires_grad]
        found = torch.autograd.grad(terms, live, allow_unused=True) if terms and live else ()
    for at in positions.values():  # so that a change to an argument is seen
        args[at].data = given[at].detach()
    by_id = dict(zip(map(id, live), found, strict=False))
    return _copied(value), [
        Extra(GRADIENT, f"{name}{when}", plain(by_id.get(id(tensor)))) for name, tensor in wanted
    ]


def _weighted(value: Any) -> list[Any]:
    """An entry's weight goes by its place among all, whether rows come as a list or as a tensor."""
    torch, leaves = import_module("torch"), list(_leaves(value))
    sizes = [math.prod(getattr(leaf, "shape", ())) for leaf in leaves]
    weights = np.split(_weighting(sum(sizes)), np.cumsum(sizes, dtype=int))
    return [
        (leaf.ravel() * torch.tensor(own, dtype=leaf.dtype)).sum()
        for leaf, own in zip(leaves, weights, strict=False)
        if torch.is_tensor(leaf) and leaf.requires_grad
    ]


def _weighting(size: int) -> Any:
    # A loss keeps its usual gradient. numpy's old generator is one that no release may change.
    return np.ones(1) if size == 1 else np.random.RandomState(0).standard_normal(size)


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping):
        value = [value[key] for key in sorted(value, key=str)]
    if isinstance(value, tuple | list):
        for part in value:
            yield from _leaves(part)
    else:
        yield value


def _copied(value: Any) -> Any:
    """With tensors that share nothing with the originals."""
    if type(value) in (tuple, list):
        return type(value)(map(_copied, value))
    if type(value) is dict:
        return {key: _copied(part) for key, part in value.items()}
    return value.detach().clone() if import_module("torch").is_tensor(value) else value
