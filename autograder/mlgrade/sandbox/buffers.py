"""The tensors that a network draws at random when it is built, and never trains.

Right solutions draw other numbers than the reference, so they can be given the reference's. A
tensor that is computed, or drawn from another distribution, is the student's answer, and stays.
"""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import numpy as np

from mlgrade.model.plan import STANDARD_ERRORS, Drawn
from mlgrade.values.registry import plain

Rebuild = Callable[[], Any]  # makes another network from the same arguments
_LOOKS = 4  # new networks in which a tensor must be the same, to count as computed
_BUILDS, _COSTLY_BUILDS = 150, 40  # that show a distribution
_LARGE = 100_000  # entries, in a network that is costly to build
_ENTRIES = 500  # of a tensor, that are followed one by one


def record(network: Any, rebuild: Rebuild) -> tuple[Drawn, ...]:
    """Those of the reference's tensors that differ from one build to the next."""
    own = _fixed(network)
    others = [_fixed(rebuild()) for _ in range(_LOOKS if own else 0)]
    names = [n for n in own if not all(_same(own[n], other.get(n)) for other in others)]
    if not names:
        return ()
    size = sum(tensor.numel() for tensor in (*own.values(), *network.parameters()))
    builds = _BUILDS if size < _LARGE else _COSTLY_BUILDS
    moments = _moments(rebuild, names, builds)
    return tuple((name, plain(own[name]), builds, moments[name]) for name in names)


def load(network: Any, rebuild: Rebuild, drawn: Sequence[Drawn]) -> None:
    """Put each of the reference's draws in a free tensor of its shape and distribution."""
    torch, free, known = import_module("torch"), _fixed(network), dict[str, Any]()
    for name, value, builds, moments in drawn:
        fitting = [n for n in free if free[n].squeeze().shape == value.squeeze().shape]
        fitting.sort(key=lambda each: each != name)
        if kept := [n for n in fitting if _same_draw(_entries(free[n]), _entries(value))]:
            del free[kept[0]]
            continue
        known |= _moments(rebuild, [n for n in fitting if n not in known], builds)
        if alike := [n for n in fitting if _alike(known[n], moments, builds)]:
            tensor = free.pop(alike[0])
            tensor.data = torch.tensor(value, dtype=tensor.dtype).reshape(tensor.shape)


def _fixed(network: Any) -> dict[str, Any]:
    """Its buffers, and the tensors that its layers hold as plain attributes."""
    torch, found = import_module("torch"), dict(network.named_buffers())
    for layer, module in network.named_modules():
        found |= {f"{layer}.{n}".lstrip("."): x for n, x in vars(module).items()}
    return {n: x for n, x in found.items() if type(x) is torch.Tensor and x.layout == torch.strided}


def _same(tensor: Any, other: Any) -> bool:
    return other is not None and bool(tensor.nan_to_num().equal(other.nan_to_num()))


def _entries(tensor: Any) -> Any:
    array = np.ravel(plain(tensor))
    array = np.concatenate([array.real, array.imag]) if array.dtype.kind == "c" else array
    return np.nan_to_num(array.astype(float), posinf=1e9, neginf=-1e9)


def _same_draw(own: Any, right: Any) -> bool:
    """Up to a scale and a shift. The output will show those, more exactly than a sample can."""
    if own.size != right.size or own.size < 4 or not (np.ptp(own) and np.ptp(right)):
        return np.array_equal(own, right)
    return bool(np.corrcoef(own, right)[0, 1] > 1 - 1e-9)


def _moments(rebuild: Rebuild, names: Sequence[str], builds: int) -> dict[str, Any]:
    """Over many builds, the mean and the variance of each tensor's size, quantiles and entries."""
    rows: dict[str, list[Any]] = {name: [] for name in names}
    for _ in range(builds if names else 0):
        tensors = _fixed(rebuild())
        for name in names:
            x = _entries(tensors[name]) if tensors[name].numel() else np.zeros(1)
            quantiles = np.quantile(x, np.linspace(0, 1, 9))
            rows[name].append([np.sqrt(x @ x / x.size), *quantiles, *np.resize(x, _ENTRIES)])
    return {name: np.array([np.mean(x, axis=0), np.var(x, axis=0)]) for name, x in rows.items()}


def _alike(own: Any, right: Any, builds: int) -> bool:
    allowed = STANDARD_ERRORS * np.sqrt((own[1] + right[1]) / builds) + 1e-4 * right[0, 0]
    return bool((np.abs(own[0] - right[0]) <= allowed).all())
