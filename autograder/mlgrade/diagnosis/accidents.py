"""Causes that can be read straight off the trials."""

import math

import numpy as np

from mlgrade.diagnosis.evidence import Evidence
from mlgrade.expectations.values import numbers, show
from mlgrade.grading import feedback
from mlgrade.grading.constant import is_constant
from mlgrade.grading.trials import Trial
from mlgrade.model.report import Diagnosis
from mlgrade.sandbox.worker import Handle
from mlgrade.values.paths import File

OVERFLOW = Diagnosis(
    "overflow",
    "Your function is right on moderate inputs, but overflows or gives NaN on large ones. "
    "Look for the exponential of a large number, or the logarithm of one that rounds to 0.",
)

_BESIDES_RESULT = {
    "no_gradient": (
        "no_gradient",
        "Your values are right, but autograd cannot follow how you computed them. Look for "
        ".detach(), .item(), .numpy(), .data, torch.no_grad() or a torch.tensor(...) of a tensor.",
    ),
    "gradient": (
        "wrong_gradient",
        "Your values are right, but their gradient is not. Is one term cut off from autograd, or "
        "is a hand-written backward pass wrong?",
    ),
    "mode": (
        "wrong_mode",
        "Your network is right in eval mode at first, but not in training mode or after it. Look "
        "at dropout, at running statistics, and at what depends on self.training.",
    ),
}


def cannot_run(evidence: Evidence) -> Diagnosis | None:
    trial = evidence.failed[0]
    if not trial.failure or (kind := feedback.failure_id(trial.failure)) == "exception":
        return None
    return Diagnosis(
        kind,
        feedback.describe(
            trial.failure,
            evidence.question.name,
            evidence.question.parameters,
            visible=trial.visible,
        ),
    )


def exception(evidence: Evidence) -> Diagnosis | None:
    trial = evidence.failed[0]
    if not trial.failure:
        return None
    message = feedback.describe(
        trial.failure, evidence.question.name, evidence.question.parameters, visible=trial.visible
    )
    called = f"It was called with {feedback.shapes(trial.call.arguments)}."
    return Diagnosis("exception", message, called if trial.visible and trial.call.arguments else "")


def _wants_value(trial: Trial) -> bool:
    """Whether it shows that None is no answer. A check may instead judge a call's effects."""
    if trial.case:
        return trial.case.answer is not None
    mismatch = trial.mismatch
    return bool(mismatch and mismatch.kind and mismatch.got is None)


def no_return(evidence: Evidence) -> Diagnosis | None:
    seen = [t for t in evidence.trials if t.case or t.call.function]  # not those made beside
    failed = [trial for trial in seen if not trial.passed]
    if any(trial.failure or trial.call.value is not None for trial in failed):
        return None
    if not any(map(_wants_value, failed)):
        return None
    if all(trial.call.value is None for trial in seen):
        return Diagnosis("no_return", "Your function returns None. Is a `return` missing?")
    if any(t.passed and t.call.value is None for t in seen):
        return None  # None is a proper answer here, given at the wrong time
    message = "Your function returns None on some inputs. Does every branch end in a `return`?"
    return Diagnosis("no_return", message)


def constant(evidence: Evidence) -> Diagnosis | None:
    main = [trial for trial in evidence.trials if trial.main]
    opaque = any(isinstance(trial.call.value, Handle) for trial in main)  # these all look alike
    if is_constant(main) and not opaque and not _not_finite(evidence.failed[0]):
        message = "Your function gives the same answer whatever the input."
        first = show(main[0].call.value)
        return Diagnosis(
            "constant", message, "" if "\n" in first else f"On the first input it is {first}."
        )
    return None


def _not_finite(trial: Trial) -> bool:
    if trial.failure:
        overflowed = "OverflowError" in trial.failure.exceptions
        return overflowed or (trial.extreme and "math domain error" in trial.failure.message)
    return trial.mismatch is not None and trial.mismatch.kind == "finite"


def _magnitude(trial: Trial) -> float:
    arrays = [numbers(argument) for argument in trial.call.arguments.values()]
    return max((float(np.abs(a).max(initial=0.0)) for a in arrays if a is not None), default=0.0)


def overflow(evidence: Evidence) -> Diagnosis | None:
    passed = [trial for trial in evidence.cases if trial.passed]
    if not passed or not any(map(_not_finite, evidence.failed)):
        return None
    moderate = max(30.0, float(np.median([_magnitude(trial) for trial in passed])))
    large = (t.extreme or (_not_finite(t) and _magnitude(t) > moderate) for t in evidence.failed)
    return OVERFLOW if all(large) else None


def infinite_argument(evidence: Evidence) -> Diagnosis | None:
    """It fails where a number is infinite, and nowhere else."""

    def infinite(trial: Trial) -> set[str]:
        given = trial.call.arguments.items()
        return {name for name, value in given if isinstance(value, float) and math.isinf(value)}

    passed = [trial for trial in evidence.cases if trial.passed]
    names = set.intersection(*map(infinite, evidence.failed)).difference(*map(infinite, passed))
    if not (passed and names):
        return None
    return Diagnosis(
        "infinite_argument",
        f"Your function is right except when {min(names)} is infinite. Both 0 · inf and inf − inf "
        "are NaN, and every comparison with NaN is false.",
    )


def not_finite(evidence: Evidence) -> Diagnosis | None:
    if not all(map(_not_finite, evidence.failed)):
        return None
    return Diagnosis(
        "not_finite",
        "Your result holds NaN or an infinity. Look for a division by zero, an overflow, "
        "or the logarithm or square root of a number that is not positive.",
    )


def mislabelled(evidence: Evidence) -> Diagnosis | None:
    """A frame or a series whose labels, or whose order alone, is not the expected one."""
    kinds = {trial.mismatch.kind if trial.mismatch else None for trial in evidence.failed}
    first = evidence.failed[0]
    seen = str(first.mismatch) if first.visible else ""
    if kinds == {"order"}:
        message = "Your values and labels are right, but they come in another order."
        return Diagnosis("wrong_order", message, seen)
    if kinds <= {"labels", "order"}:
        message = "Your result does not have the expected row labels or column names."
        return Diagnosis("wrong_labels", message, seen)
    return None


def besides_result(evidence: Evidence) -> Diagnosis | None:
    """The result is right, and its gradient is not, or a network's output in another mode."""
    first = evidence.failed[0]
    kinds = {trial.mismatch.kind if trial.mismatch else None for trial in evidence.failed}
    if not first.mismatch or not kinds <= _BESIDES_RESULT.keys():
        return None
    cause, message = _BESIDES_RESULT[str(first.mismatch.kind)]
    return Diagnosis(cause, message)


def wrong_type(evidence: Evidence) -> Diagnosis | None:
    first = evidence.failed[0]
    mismatches = [trial.mismatch for trial in evidence.failed]
    if not all(mismatch and mismatch.kind == "type" for mismatch in mismatches):
        return None
    if any(t.case and type(t.call.value) is type(t.case.answer) for t in evidence.failed):
        return None
    message = "Your function returns the wrong kind of value; its docstring says what is wanted."
    return Diagnosis("wrong_type", message, str(first.mismatch) if first.visible else "")


def modified(evidence: Evidence) -> Diagnosis:
    call, name = next((t.call, name) for t in evidence.trials for name in t.call.changed)
    message = (
        f"Your function changes or removes the file at {name}, which it should only read."
        if isinstance(call.arguments.get(name), File)
        else f"Your function changes its argument {name}, which belongs to the caller. "
        f"`{name} -= ...` and `{name}[i] = ...` write in place; work on a copy."
    )
    return Diagnosis("modified_argument", message)
