"""`answer(...)`, for a variable, and `figure(...)`, for a function that draws."""

import inspect
import sys
from collections.abc import Iterable
from contextvars import ContextVar
from types import ModuleType
from typing import Any

from mlgrade.assignment.authoring import Draft, question
from mlgrade.assignment.config import suggestion
from mlgrade.assignment.model import Function
from mlgrade.expectations.basic import judge_close
from mlgrade.expectations.forms import any_value, kind_of, same_kind

# The loader puts the solution's modules here, by the names that students' have.
solution_modules: ContextVar[dict[str, ModuleType] | None] = ContextVar("modules", default=None)


def answer(
    name: str,
    *,
    points: float,
    judge: Function | None = None,
    hidden: bool = True,
    compare: bool = True,
    uses: Iterable[Any] = (),
) -> Draft:
    """Ask for a variable with the value that it has in the solution.

    The kit checks only that it is set, unless `hidden` is False. Without `compare`, other checks
    must take all the points.
    """
    home, module = _home(name)
    name = name.rpartition(".")[2]

    def reference() -> Any:
        return getattr(module, name)

    if inspect.isroutine(reference()) or inspect.isclass(reference()):
        raise ValueError(f"{name} is a function or a class; ask for it with question(...)")
    if reference() is None or reference() is ...:
        raise ValueError(f"{name} has no value in the solution")
    reference.__name__, reference.__module__ = name, home
    draft = question(
        reference,
        points=points,
        inputs=[()] if compare else None,
        judge=judge,
        uses=uses,
        in_place=True,
    )
    draft.amend(_caller(), hidden=hidden, variable=True, scaffold=((home, name, f"{name} = ..."),))
    if hidden or not compare:
        usual = compare and getattr(judge, "func", judge) in (None, judge_close)
        kind = kind_of(reference()) if usual else ""
        draft.cases("Is set", [()], points=0, judge=same_kind, expected=lambda: kind)
    return draft


def figure(reference: Function, inputs: Any, *, written: str = "") -> Draft:
    """Ask for a function that draws. Staff mark its figure, under the question `written`."""
    draft = question(reference, points=0)
    draft.amend(_caller(), drawn_for=written)
    title, nothing = "Runs without an error", lambda *_: None
    draft.cases(title, inputs, points=0, count=1, judge=any_value, expected=nothing, hidden=False)
    return draft


def _home(name: object) -> tuple[str, ModuleType]:
    if not isinstance(name, str):
        raise ValueError(
            'answer() takes the name of a variable, such as answer("best_k", points=2)'
        )
    modules = solution_modules.get() or {}
    place, _, own = name.rpartition(".")
    homes = [
        home for home, module in modules.items() if own in vars(module) and place in ("", home)
    ]
    if not homes:
        known = [each for module in modules.values() for each in vars(module)]
        raise ValueError(f"importing the solution does not set {name}.{suggestion(own, known)}")
    if homes[1:]:
        raise ValueError(f'several files set {name}; write answer("{homes[0]}.{name}", ...)')
    return homes[0], modules[homes[0]]


def _caller() -> str:
    frame = sys._getframe(2)
    return f"{frame.f_code.co_filename}, line {frame.f_lineno}"
