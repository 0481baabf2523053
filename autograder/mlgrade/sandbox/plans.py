"""Carries out a plan in the worker, so that caches, objects and autograd's graph stay whole.

Only results go back. The grader judges them against what the same plan makes of the reference.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from mlgrade.model.plan import CACHE, Performed, Plan, PlanError, Step, flat
from mlgrade.sandbox import networks
from mlgrade.sandbox.peer import Kept
from mlgrade.sandbox.scripts import has_files, taking_files
from mlgrade.values.codec import CodecError, bounded_list
from mlgrade.values.seeds import torch_seeded

Lookup = Callable[[str, str], Any]  # one of the student's names, by its module and its own


class Names:
    """`student.module`: the student's other names."""

    def __init__(self, lookup: Callable[[str], Any]) -> None:
        self.__lookup = lookup

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self.__lookup(name)


class Student:
    """`student`, for an author's code that runs in the worker."""

    def __init__(self, lookup: Callable[[str], Any], name: str) -> None:
        self.module, self._name = Names(lookup), name

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Call the question's function or class."""
        return _call(getattr(self.module, self._name), args, kwargs)


def perform(lookup: Lookup, fields: Any, *args: Any) -> Any:
    """From a flat `Plan` to a flat `Performed`."""
    plan = msgspec.convert(fields, Plan)
    loader = networks.WeightLoader(plan.setup)
    with torch_seeded(plan.setup.seed):
        done = _perform(plan, lookup, args, loader)
    if plan.lends_cache and isinstance(done.value, tuple | list) and len(done.value) > 1:
        done = replace(done, cache=Kept(done.value[-1]))
    done = replace(done, weights=tuple(loader.recorded), drawn=tuple(loader.drawn))
    return flat(replace(done, names_disagree=loader.names_disagree))


def _perform(
    plan: Plan, lookup: Lookup, args: tuple[Any, ...], loader: networks.WeightLoader
) -> Performed:
    first, *rest = plan.steps
    if plan.setup.modes:

        def build() -> tuple[Any, networks.Run]:
            network = _step(lookup(first.module, first.name), first, args)
            return network, functools.partial(_methods, network, rest)

        return networks.examine(build, args, plan, loader)

    def run(given: Sequence[Any]) -> Any:
        if plan.through:
            student = Student(lambda name: loader.wrapping(lookup(first.module, name)), first.name)
            through = _public(plan.through[0])[plan.through[1]]
            return _step(lambda *a, **k: through(student, *a, **k), first, given)
        value, name = _step(lookup(first.module, first.name), first, given), first.name
        if rest and not rest[0].module:
            return _methods(value, rest, given)
        for step in rest:
            value = _step(lookup(step.module, step.name), step, given, _parted(value, name)[1])
            name = step.name
        return _parted(value, name)[0] if plan.drops_cache else value

    if plan.gradients:
        value, gradients = networks.differentiate(run, args, plan.gradients, {})
        return Performed(value, tuple(gradients))
    return Performed(run(args))


@functools.cache
def _public(source: str) -> dict[str, Any]:
    names: dict[str, Any] = {"__name__": "public", "__file__": "public.py"}
    try:
        exec(compile(source, "public.py", "exec"), names)
    except Exception as error:
        raise CodecError(f"public.py does not load in a worker ({error!r})") from None
    return names


def _methods(target: Any, steps: Sequence[Step], args: Sequence[Any]) -> Any:
    value = None
    for step in steps:
        # A network is called as its users call it, so that its hooks run.
        as_network = step.name == "forward" and networks.is_network(type(target))
        value = _step(target if as_network else getattr(target, step.name), step, args)
    return value


def _step(function: Any, step: Step, args: Sequence[Any], cache: Any = None) -> Any:
    def at(position: int) -> Any:
        return cache if position == CACHE else args[position]

    keywords = {name: at(position) for name, position in step.keywords.items()}
    value = _call(function, [at(position) for position in step.positional], keywords)
    # A generator's body has yet to run, and may change arguments.
    return bounded_list(value) if isinstance(value, Iterator) else value


def _call(function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    try:
        return (taking_files(function) if has_files(args, kwargs) else function)(*args, **kwargs)
    except TypeError as error:
        if error.__traceback__ and error.__traceback__.tb_next is None:  # it was never entered
            raise PlanError("signature", f"TypeError: {error}") from None
        raise


def _parted(value: Any, name: str) -> tuple[Any, Any]:
    """The result and the cache, from a function that returns them in that order."""
    if not isinstance(value, tuple | list) or len(value) < 2:
        got = "None" if value is None else f"one {type(value).__name__}"
        message = f"{name} must return its result and then a cache, but it returns {got}."
        raise PlanError("no_cache", message)
    return value[0] if len(value) == 2 else tuple(value[:-1]), value[-1]
