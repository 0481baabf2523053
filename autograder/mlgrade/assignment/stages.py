"""The calls that one case makes, and which of its arguments each of them gets."""

import inspect
from collections.abc import Callable, Collection, Sequence
from typing import Any

from msgspec import Struct

_KEYWORDS = "**"


def arguments(*positional: Any, **keywords: Any) -> tuple[Any, ...]:
    """One case's arguments, where some are passed by keyword."""
    return (*positional, {_KEYWORDS: keywords}) if keywords else positional


def split(args: tuple[Any, ...]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The reverse of `arguments`."""
    if args and type(args[-1]) is dict and list(args[-1]) == [_KEYWORDS]:
        return args[:-1], args[-1][_KEYWORDS]
    return args, {}


class Stage(Struct, frozen=True, kw_only=True):
    """A function, a constructor or a method."""

    name: str
    module: str  # empty for a method
    parameters: tuple[str, ...] = ()  # the positional ones, as a case names them; without a cache
    required: int = 0  # how many of those have no default
    keywords: dict[str, str] = {}  # the name that it has for each parameter, by the case's
    variadic: bool = False
    cache: str = ""  # the parameter that takes the cache of the stage before
    cache_position: int | None = None


def stages_of(*calls: tuple[Callable[..., Any], str, str]) -> tuple[Stage, ...]:
    """From each call's function, its name, and its cache's name or "self" for a method."""
    stages: list[Stage] = []
    for function, name, special in calls:
        every = list(inspect.signature(function).parameters.values())
        order = [p.name for p in every if p.kind <= p.POSITIONAL_OR_KEYWORD]
        own = [p for p in every if p.name != special]
        own = [p for p in own if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        taken = {label for stage in stages for label in stage.keywords}
        labels = {p.name: f"{name}_{p.name}" if p.name in taken else p.name for p in own}
        positional = [p for p in own if p.name in order]
        is_method = bool(stages) and inspect.isclass(calls[0][0])
        stages.append(
            Stage(
                name=name,
                module="" if is_method else function.__module__,
                parameters=tuple(labels[p.name] for p in positional),
                required=sum(p.default is p.empty for p in positional),
                keywords={label: parameter for parameter, label in labels.items()},
                variadic=any(p.kind == p.VAR_POSITIONAL for p in every),
                cache="" if is_method else special,
                cache_position=order.index(special) if special in order else None,
            )
        )
    return tuple(stages)


def slots(stage: Stage, keywords: Collection[str]) -> int:
    """How many arguments a stage can take by position, beside those keywords."""
    given = (n for n, name in enumerate(stage.parameters) if name in keywords)
    return next(given, len(stage.parameters))


def shares(stages: Sequence[Stage], count: int, keywords: Collection[str]) -> list[int]:
    """How many of `count` positional arguments each stage gets.

    Parameters without a default are served first, then the others in order.
    """
    most = [slots(stage, keywords) for stage in stages]
    least = [min(stage.required, n) for stage, n in zip(stages, most, strict=True)]
    counts = [0] * len(stages)
    for limits in (least, most, [count * stage.variadic for stage in stages]):
        for index, limit in enumerate(limits):
            counts[index] += max(0, min(limit - counts[index], count - sum(counts)))
    counts[-1] += count - sum(counts)  # too many, as the call will say
    return counts


def labels(stages: Sequence[Stage], count: int, keywords: Collection[str]) -> list[str]:
    """The names of `count` positional arguments."""
    if len(stages) == 1 and not keywords and count <= len(stages[0].parameters):
        return list(stages[0].parameters[:count])
    names: list[str] = []
    for stage, share in zip(stages, shares(stages, count, keywords), strict=True):
        own = stage.parameters[: min(share, slots(stage, keywords))]
        names += [*own, *(f"argument {len(names) + n + 1}" for n in range(len(own), share))]
    return names
