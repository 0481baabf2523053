"""The arguments of `question` and `.cases` that say how the work is called, and slips in them."""

import inspect
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from mlgrade.assignment.config import suggestion
from mlgrade.assignment.model import CaseCheck, Function, Question
from mlgrade.assignment.stages import Stage, stages_of
from mlgrade.expectations.basic import close_settings
from mlgrade.model.plan import EVAL, TRAIN
from mlgrade.sandbox.networks import is_network


def stages(
    reference: Function, methods: Sequence[str], after: Any, cache: str
) -> tuple[Stage, ...]:
    """The calls of one case."""
    own = (reference, reference.__name__, "")
    if methods and (isinstance(methods, str) or not inspect.isclass(reference)):
        raise ValueError("methods is a list of method names, for a question about a class")
    if after is None:
        return stages_of(own, *(_method(reference, name) for name in methods))
    if inspect.isclass(reference) or inspect.isclass(after):
        raise ValueError('after= joins two functions; for a class, give methods=["forward", ...]')
    if not inspect.isfunction(inspect.unwrap(after)) or after is reference:
        raise ValueError("after= takes the forward pass itself, such as after=solution.forward")
    if cache not in (parameters := inspect.signature(reference).parameters):
        raise ValueError(
            f"{reference.__name__} has no parameter `{cache}`. "
            f'Say which of ({", ".join(parameters)}) takes the cache, with cache="NAME"'
        )
    return stages_of((after, after.__name__, ""), (reference, reference.__name__, cache))


def _method(kind: Any, name: str) -> tuple[Function, str, str]:
    if not callable(method := getattr(kind, name, None)):
        raise ValueError(f"{kind.__name__} has no method {name!r}.{suggestion(name, dir(kind))}")
    unbound = not isinstance(inspect.getattr_static(kind, name), staticmethod | classmethod)
    return method, name, next(iter(inspect.signature(method).parameters), "") if unbound else ""


def called(
    check: CaseCheck,
    question: Question,
    through: Function | None,
    gradients: bool | Sequence[str] | None,
    modes: Sequence[str] | None,
) -> CaseCheck:
    """The check with these settings. A network that `close` judges gets all that can be judged."""
    network = is_network(question.reference) and question.has_methods and through is None
    thorough = network and close_settings(check.judge) is not None and check.expected is None
    names = [name for stage in question.stages for name in stage.keywords]
    if through is not None:
        if getattr(through, "__globals__", {}).get("__name__") != "public":
            raise ValueError("through= takes a function of public.py, such as through=public.step")
        defined: object = through.__globals__.get(through.__name__)
        if defined is not through:
            raise ValueError("through= takes a function that a top-level `def` of public.py makes")
        if not (names := list(inspect.signature(through).parameters)):
            raise ValueError(f"{through.__name__} must take `student`, and then a case's arguments")
    if modes is not None and not network:
        raise ValueError("modes= is for a question about an nn.Module, without through=")
    if modes is not None and list(modes) not in ([EVAL], [TRAIN], [EVAL, TRAIN], [TRAIN, EVAL]):
        raise ValueError('modes is ["eval"], ["train"] or ["eval", "train"]')
    if gradients is not None and not isinstance(gradients, bool):
        if not isinstance(gradients, list | tuple):
            raise ValueError('gradients is True, False or a list of names, such as ["x"]')
        for name in (name for name in gradients if name not in names):
            raise ValueError(f"`gradients` names {name!r}, which is not one of {', '.join(names)}")
        gradients = tuple(gradients)
    usual = (EVAL, "auto") if thorough else (EVAL,) if network else ()
    return replace(
        check,
        through=through,
        gradients=thorough if gradients is None else gradients,
        modes=tuple(sorted(modes)) if modes else usual,
    )
