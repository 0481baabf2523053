"""A case, and what became of it."""

from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from mlgrade.assignment.model import CaseCheck, Check, Function
from mlgrade.expectations.call import Call
from mlgrade.expectations.values import Mismatch, show
from mlgrade.model.outcome import Failure, StudentError
from mlgrade.runners.authored.calls import Attempt
from mlgrade.values import wire

LARGE = 256 << 10


class Case(Struct, frozen=True):
    args: tuple[Any, ...]
    answer: Any  # what the reference returned
    expected: Any  # what the judge is given: the same, unless the author recorded something else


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
    failure = trial.failure
    return Behaviour(
        trial.passed,
        trial.call.value,
        trial.call.changed,
        (*failure.exceptions, failure.id)[0] if failure else "",
        failure.message if failure else "",
        trial.mismatch.cause if trial.mismatch else None,
    )


def judge(check: CaseCheck, index: int, case: Case, attempt: Attempt) -> Trial:
    call, failure, mismatch = attempt.call, attempt.failure, None
    # Trials are kept for the diagnosis, and a few dozen huge ones would fill the grader's memory.
    if attempt.size > LARGE and attempt.size > 20 * len(
        wire.encode((case.args, case.answer), repr)
    ):
        failure = Failure("unsendable", f"{show(call.value)[:200]} is far larger than the answer")
        call = replace(call, value=None)
    if not failure:
        failure, mismatch = _verdict(check.judge, call, case.expected)
    return Trial(
        check=check,
        index=index,
        case=case,
        call=replace(call, traces={}),
        failure=failure,
        mismatch=mismatch,
        output=attempt.output,
    )


def _verdict(judge: Function, call: Call, expected: Any) -> tuple[Failure | None, Mismatch | None]:
    try:
        verdict = judge(call, expected)
    except StudentError as error:
        return error.failure, None
    except Exception as error:  # the judge accepts the reference, so the answer is the cause
        return None, as_mismatch(error, call.value)
    return None, refusal(verdict)


def as_mismatch(error: Exception, value: Any) -> Mismatch:
    if isinstance(error, Mismatch):
        return error.with_traceback(None)  # its frames hold every value that the check has seen
    if isinstance(error, AssertionError):
        return Mismatch(str(error).strip() or "An assertion of this check failed.")
    message = f"the check could not work with your result, {show(value)}."
    return Mismatch(message, kind="unusable", got=value)


def refusal(verdict: Any) -> Mismatch | None:
    """An author who ends with `return a == b` means it as the verdict."""
    # A message, a fraction or a pair is true to Python, and would pass a wrong answer unnoticed.
    if not (verdict is None or (np.size(verdict) == 1 and np.asarray(verdict).dtype == bool)):
        raise TypeError(f"without partial=True, return True, False or nothing, not {show(verdict)}")
    return None if verdict is None or verdict else Mismatch("Your result was not accepted.")
