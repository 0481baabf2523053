"""Makes a case fit to be asked: a network's weights and modes, and the author's slips in it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from mlgrade.assignment.model import CaseCheck, Question
from mlgrade.assignment.stages import shares, slots, split
from mlgrade.expectations.basic import close_settings
from mlgrade.model.plan import (
    EVAL,
    GRADIENT,
    RANDOM,
    RANDOM_AFTER,
    RANDOM_GRADIENT,
    TRAIN,
    Extra,
    Performed,
    Setup,
)
from mlgrade.runners.authored.planning import named_arguments, stages_for


class Fault(Exception):
    """A check or the reference is broken. That is never the student's fault."""


def first_modes(check: CaseCheck) -> tuple[str, ...]:
    """A last run in eval mode shows what training has left behind, such as running means."""
    modes = tuple(TRAIN if mode == "auto" else mode for mode in check.modes)
    return (*modes, EVAL) if modes == (EVAL, TRAIN) else modes


def settled(check: CaseCheck, setup: Setup, first: Performed) -> Setup:
    """The setup for the reference and for every student, from a first run of the reference."""
    weights = first.weights
    if close_settings(check.judge) is not None and check.expected is None:
        rng = np.random.default_rng(setup.seed)
        weights = tuple(tuple((n, _varied(w, rng)) for n, w in each) for each in weights)
    setup = Setup(setup.seed, setup.modes, weights, drawn=first.drawn)
    if not (first.random_in_training and "auto" in check.modes):
        return setup
    modes = [EVAL, RANDOM]
    if check.gradients:
        modes.append(RANDOM_GRADIENT)
    if first.remembers:
        modes.append(RANDOM_AFTER)
    return replace(setup, modes=tuple(modes))


def _varied(weight: Any, rng: np.random.Generator) -> Any:
    """A scale that starts at 1, or a shift at 0, would not show whether it is used."""
    if weight.dtype.kind != "f" or not weight.size or np.ptp(weight):
        return weight
    change = rng.uniform(-0.3, 0.3, weight.shape) * (abs(weight.flat[0]) or 1)
    return np.asarray(weight + change, weight.dtype)


def check_arguments(question: Question, check: CaseCheck, args: tuple[Any, ...]) -> None:
    """Raise a Fault for arguments that the question's calls cannot be given."""
    stages, (positional, keywords) = stages_for(question, check, args), split(args)
    last = shares(stages, len(positional), keywords)[-1]
    if len(stages) > 1 and last > slots(stages[-1], keywords) and not stages[-1].variadic:
        taken = ", ".join(name for stage in stages for name in stage.parameters)
        count = len(positional) + len(keywords)
        raise Fault(f"its `inputs` give {count} arguments, for only ({taken})")
    for name, value in named_arguments(stages, args).items() if question.torch else ():
        if hasattr(type(value), "zero_grad"):
            raise Fault(
                f"its `inputs` give a {type(value).__name__} as {name}, which cannot be sent to a "
                "worker. Build it there, in a function of public.py that `through=` names"
            )


def check_gradients(check: CaseCheck, extras: Sequence[Extra]) -> None:
    """Raise a Fault if the reference's gradients could not tell a right answer from a wrong one."""
    found = {x.what: x.value for x in extras if x.kind == GRADIENT}
    for name, gradient in found.items():
        if gradient is not None and not np.isfinite(gradient).all():
            raise Fault(f"the reference's gradient with respect to {name} is not finite")
    for name in () if isinstance(check.gradients, bool) else check.gradients:
        if found.get(name) is None:
            raise Fault(f"`gradients` names {name}, and the reference has no gradient in that")
    if check.gradients and not check.modes and all(x is None for x in found.values()):
        raise Fault("`gradients` is set, and the reference has none in any float tensor given")
