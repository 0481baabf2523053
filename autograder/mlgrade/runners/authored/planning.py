"""Turns a case into a plan: which calls the worker makes, and what each of them gets."""

import inspect
from collections.abc import Mapping, Sequence
from importlib.util import decode_source
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from mlgrade.assignment.model import CaseCheck, Question
from mlgrade.assignment.stages import Stage, labels, shares, slots, split, stages_of
from mlgrade.model.plan import CACHE, Plan, Setup, Step


def stages_for(question: Question, check: CaseCheck, args: tuple[Any, ...]) -> tuple[Stage, ...]:
    """The calls that one of the check's cases makes."""
    if check.through:
        (own,) = stages_of((check.through, question.name, first_parameter(check.through)))
        return (replace(own, module=question.module, cache=""),)
    positional, keywords = split(args)
    needed = sum(min(stage.required, slots(stage, keywords)) for stage in question.stages)
    # A judge may be given the object itself.
    builds_only = len(positional) < needed and only_builds(question, len(positional), keywords)
    return question.stages[:1] if builds_only and not check.modes else question.stages


def first_parameter(function: Any) -> str:
    """Its name, or nothing."""
    return next(iter(inspect.signature(function).parameters), "")


def only_builds(question: Question, count: int, keywords: Mapping[str, Any]) -> bool:
    """Whether the question is about a class whose constructor can take all of these arguments."""
    first, *rest = question.stages
    for_methods = any(name in stage.keywords for stage in rest for name in keywords)
    return question.has_methods and count <= slots(first, keywords) and not for_methods


def named_arguments(stages: Sequence[Stage], args: tuple[Any, ...]) -> dict[str, Any]:
    """A case's arguments by the names that a judge and a message use, in the order sent."""
    positional, keywords = split(args)
    names = labels(stages, len(positional), keywords)
    return {**dict(zip(names, positional, strict=True)), **keywords}


def steps_for(stages: Sequence[Stage], args: tuple[Any, ...]) -> tuple[Step, ...]:
    """Each stage with the positions of its arguments among the `named_arguments`."""
    given, keywords = split(args)
    steps, start = [], 0
    for stage, count in zip(stages, shares(stages, len(given), keywords), strict=True):
        positional, start = list(range(start, start + count)), start + count
        own = {
            stage.keywords.get(name, name): at
            for at, name in enumerate(keywords, len(given))
            # A name that no stage lists is for the first one's `**kwargs`.
            if next((s for s in stages if name in s.keywords), stages[0]) is stage
        }
        if stage.cache and stage.cache_position is not None and stage.cache_position <= count:
            positional.insert(stage.cache_position, CACHE)
        elif stage.cache:
            own[stage.cache] = CACHE
        steps.append(Step(stage.module, stage.name, tuple(positional), own))
    return tuple(steps)


def needs_plan(question: Question, check: CaseCheck) -> bool:
    """Whether the worker must hold something from one call to the next, or set up torch."""
    return bool(question.torch or question.after or question.returns_cache or check.through)


def make_plan(question: Question, check: CaseCheck, args: tuple[Any, ...], setup: Setup) -> Plan:
    """What a worker is to do with the `named_arguments` of one of the check's cases."""
    stages = stages_for(question, check, args)
    steps, named = steps_for(stages, args), named_arguments(stages, args)
    through = None
    if check.through:
        source = Path(inspect.getfile(check.through)).read_bytes()
        through = decode_source(source), check.through.__name__
    return Plan(
        steps,
        setup,
        through=through,
        drops_cache=question.returns_cache and not through,
        gradients=_differentiated(check, named, steps),
        weight_gradients=bool(check.modes and check.gradients),
    )


def _differentiated(
    check: CaseCheck, named: Mapping[str, Any], steps: Sequence[Step]
) -> dict[str, int]:
    floats = {
        name: at
        for at, (name, value) in enumerate(named.items())
        if type(value).__module__.startswith("torch") and _holds_floats(value)
    }
    if check.gradients is True and check.modes:  # a mask or a target may be used in many ways
        first = (*steps[1].positional, *steps[1].keywords.values())[:1]
        return {name: at for name, at in floats.items() if at in first}
    if isinstance(check.gradients, bool):
        return floats if check.gradients else {}
    return {name: floats[name] for name in check.gradients if name in floats}


def _holds_floats(value: Any) -> bool:
    return hasattr(value, "requires_grad") and value.is_floating_point()
