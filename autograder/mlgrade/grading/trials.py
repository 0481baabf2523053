"""A case, and what became of it."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from mlgrade.assignment.model import CaseCheck, Check
from mlgrade.expectations.call import Call
from mlgrade.expectations.values import BESIDES_RESULT, Mismatch
from mlgrade.model.outcome import Failure
from mlgrade.model.plan import Extra, Setup
from mlgrade.values.registry import libraries_in, plain
from mlgrade.values.tensors import is_tensor, tensor_like

# Alters the arguments of a case, or gives None if it cannot.
Change = Callable[[tuple[Any, ...]], tuple[Any, ...] | None]


class Case(Struct, frozen=True):
    """One set of arguments, with the right answer."""

    args: tuple[Any, ...]
    answer: Any  # what the reference returned
    expected: Any  # what the judge is given: the same, unless the author recorded something else
    setup: Setup = Setup()
    extras: tuple[Extra, ...] = ()  # what else the reference gave, such as gradients

    @property
    def arrays(self) -> tuple[Any, ...]:
        """The arguments with each tensor as an array, for a `Change`."""
        return tuple(plain(x) if is_tensor(x) else x for x in self.args)

    def like(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        """Changed `arrays`, as tensors again where the case has tensors."""
        return tuple(
            tensor_like(old, new) if is_tensor(old) else new
            for old, new in zip(self.args, args, strict=True)
        )

    @property
    def libraries(self) -> tuple[str, ...]:
        """Those whose values a student's answer keeps, because the reference's has them too."""
        return libraries_in(self.answer)


class Trial(Struct, frozen=True, kw_only=True):
    """One judged call. For a property check, the last call that it made."""

    check: Check
    index: int = 0
    case: Case | None = None
    call: Call
    failure: Failure | None = None
    mismatch: Mismatch | None = None
    output: str = ""

    @property
    def passed(self) -> bool:
        return self.failure is None and self.mismatch is None

    @property
    def visible(self) -> bool:
        return self.check.visibility == "visible"

    @property
    def main(self) -> bool:
        return isinstance(self.check, CaseCheck) and self.check.main

    @property
    def extreme(self) -> bool:
        return isinstance(self.check, CaseCheck) and self.check.extreme


class Behaviour(Struct, frozen=True, array_like=True):
    """What some solution did on one case, in a form that can be recorded and compared."""

    passed: bool
    value: Any
    changed: tuple[str, ...]
    exception: str
    message: str
    cause: str | None


def behaviour(trial: Trial) -> Behaviour:
    """The part of a trial by which two solutions are compared."""
    failure, mismatch = trial.failure, trial.mismatch
    return Behaviour(
        trial.passed,
        mismatch.got if mismatch and mismatch.kind in BESIDES_RESULT else trial.call.value,
        trial.call.changed,
        (*failure.exceptions, failure.id)[0] if failure else "",
        failure.message if failure else "",
        mismatch.cause if mismatch else None,
    )
