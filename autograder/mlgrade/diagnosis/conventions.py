"""Code that is right, but was written for another way of being called."""

from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec.structs import replace

from mlgrade.assignment.model import CaseCheck
from mlgrade.diagnosis.evidence import Evidence
from mlgrade.grading.trials import Case
from mlgrade.model.report import Diagnosis

_PROBES = 3


def parameter_order(evidence: Evidence) -> Diagnosis | None:
    """It passes when each argument is given by its name."""
    question, failed = evidence.question, _failed(evidence)
    if len(question.stages) > 1 or len(question.parameters) < 2 or not failed:
        return None
    if not all(evidence.probe(check, case, by_name=True) for check, case in failed):
        return None
    if any(evidence.probe(check, case) for check, case in failed):
        return None  # it only depends on earlier calls
    order = ", ".join(question.parameters)
    message = f"Your function is right, but its parameters must come in the stub's order: {order}."
    return Diagnosis("parameter_order", message)


def columns(evidence: Evidence) -> Diagnosis | None:
    """It passes when vectors are columns, where they are 1-D; or the other way round."""
    flat, column = "1-D, of shape (n,)", "columns, of shape (n, 1)"
    if names := _right_with(evidence, lambda x: x.ndim == 1, lambda x: x[:, None]):
        message = f"Your function is right if vectors are {column}. Here they are {flat}: {names}."
        return Diagnosis("assumes_columns", message)
    if names := _right_with(evidence, lambda x: x.shape[1:] == (1,), np.ravel):
        message = f"Your function is right if vectors are {flat}. Here they are {column}: {names}."
        return Diagnosis("assumes_flat", message)
    return None


def _right_with(
    evidence: Evidence, applies: Callable[..., bool], reshape: Callable[..., Any]
) -> str:
    """The names of the arguments that were reshaped, if the function then passes."""
    failed, names = _failed(evidence), list[str]()
    for check, case in failed:
        chosen = [i for i, x in enumerate(case.args) if isinstance(x, np.ndarray) and applies(x)]
        args = tuple(reshape(x) if i in chosen else x for i, x in enumerate(case.args))
        if not chosen or not evidence.probe(check, replace(case, args=args)):
            return ""
        names = [evidence.question.parameters[i] for i in chosen]
    return "" if any(evidence.probe(check, case) for check, case in failed) else ", ".join(names)


def _failed(evidence: Evidence) -> list[tuple[CaseCheck, Case]]:
    """A few public cases that it fails, if it fails most of them."""
    public = [t for t in evidence.trials if t.main and t.visible]
    failed = [
        (t.check, t.case)
        for t in public
        if not t.passed and t.case and isinstance(t.check, CaseCheck)
    ]
    return failed[:_PROBES] if 2 * len(failed) > len(public) else []
