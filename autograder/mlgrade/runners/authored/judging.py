"""Judges what one call returned."""

from typing import Any

import numpy as np
from msgspec.structs import replace

from mlgrade.assignment.model import CaseCheck, Function, Question
from mlgrade.expectations.call import Call
from mlgrade.expectations.values import Mismatch, show
from mlgrade.grading.trials import Case, Trial
from mlgrade.model.outcome import Failure, StudentError
from mlgrade.model.plan import flat
from mlgrade.runners.authored.calls import Attempt, attempt_case
from mlgrade.runners.authored.extras import compare_extras
from mlgrade.sandbox.worker import Worker
from mlgrade.values import wire

LARGE = 256 << 10


def try_case(worker: Worker, question: Question, check: CaseCheck, index: int, case: Case) -> Trial:
    """Put one case to a worker, and judge what comes back."""
    given = attempt_case(worker, question, check, case.args, case.setup, case.libraries)
    trial, setups = judge(check, index, case, given), [case.setup]
    if given.performed.names_disagree:  # the same layers, made in another order
        setups.append(replace(case.setup, by_name=True))
    if any(case.setup.drawn):  # the same buffers, drawn in another way
        setups += [replace(setup, loads_drawn=True) for setup in setups]
    for setup in setups[1:]:
        if trial.passed or given.failure:
            break
        given = attempt_case(worker, question, check, case.args, setup, case.libraries)
        trial = judge(check, index, case, given)
    return trial


def judge(check: CaseCheck, index: int, case: Case, attempt: Attempt) -> Trial:
    """What the check's judge makes of an attempt at one of its cases."""
    call, failure, mismatch = attempt.call, attempt.failure, None
    # Trials are kept for the diagnosis, and a few dozen huge ones would fill the grader's memory.
    huge = attempt.size > LARGE and attempt.size > 20 * len(
        wire.encode((case.args, case.answer, flat(case.extras)), repr)
    )
    if huge and "scipy.sparse" not in case.libraries:  # whose dense form is right too
        failure = Failure("unsendable", f"{show(call.value)[:200]} is far larger than the answer")
    if not failure:
        failure, mismatch = _apply(check.judge, call, case.expected)
    if case.extras and not (failure or mismatch):
        try:
            compare_extras(attempt.performed.extras, case.extras, check.judge)
        except Mismatch as error:
            mismatch = error.with_traceback(None)
    if huge:
        call = replace(call, value=None if failure else show(call.value))
        mismatch = mismatch and Mismatch(str(mismatch))
    return Trial(
        check=check,
        index=index,
        case=case,
        call=replace(call, traces={}),
        failure=failure,
        mismatch=mismatch,
        output=attempt.output,
    )


def _apply(judge: Function, call: Call, expected: Any) -> tuple[Failure | None, Mismatch | None]:
    try:
        verdict = judge(call, expected)
    except StudentError as error:
        return error.failure, None
    except Exception as error:  # the judge accepts the reference, so the answer is the cause
        return None, as_mismatch(error, call.value)
    return None, refusal(verdict)


def as_mismatch(error: Exception, value: Any) -> Mismatch:
    """What to tell a student whose `value` made a check raise this."""
    if isinstance(error, wire.CodecError):  # ours, so the check ends as a broken one
        raise error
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
