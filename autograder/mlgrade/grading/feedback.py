"""What a student is told about one check.

Nothing from a hidden check gets through: no input, no answer, and no text that student code chose,
since it could have copied the inputs into that text.
"""

import builtins
import re
import textwrap
from typing import Any

import numpy as np
from msgspec.structs import replace

from mlgrade.assignment.model import Check, Question, in_kit
from mlgrade.expectations.values import numbers, show
from mlgrade.grading.trials import Trial
from mlgrade.model.outcome import Failure
from mlgrade.model.report import CheckResult, Diagnosis, Plot, Series
from mlgrade.runners.authored.checks import Run

_FAILURES = {
    "not_implemented": "This is not implemented yet.",
    "missing": "The function is not defined.",
    "syntax_error": "Code that it needs has a syntax error.",
    "missing_import": "It imports a package that is not installed.",
    "forbidden_import": "It uses a package that this assignment does not allow.",
    "load_error": "A top-level statement that it needs did not finish.",
    "signature": "It does not accept the arguments that the stub lists.",
    "time_limit": "It hit the time limit.",
    "memory_limit": "It hit the memory limit.",
    "recursion_limit": "It hit the recursion limit: a function keeps calling itself.",
    "crash": "It crashed its process.",
    "unsendable": "Its result cannot be sent to the grader.",
}
_MAX_POINTS = 200


def result(
    question: Question, check: Check, run: Run, diagnosis: Diagnosis | None, plot: bool
) -> CheckResult:
    visible = check.visibility == "visible"
    passed = run.share == 1 and not run.fault
    failed = [trial for trial in run.trials if not trial.passed]
    if run.fault:
        # The text of an exception could quote a hidden input; its place cannot.
        cause = run.fault if visible else run.fault.partition(": ")[0]
        message = f"This check is broken, which is not your fault. Please tell staff ({cause})."
    elif passed or not failed:
        message = run.withheld
    elif visible:
        message = _shown(question, failed[0])
    else:
        message = _withheld(question, failed, run)
    if diagnosis:
        diagnosis = replace(
            diagnosis, message=printable(diagnosis.message), evidence=printable(diagnosis.evidence)
        )
    shown = failed[0] if failed else run.trials[0] if run.trials else None
    return CheckResult(
        title=check.title,
        visibility=check.visibility,
        score=check.points if passed else 0.0 if run.fault else round(check.points * run.share, 4),
        max_score=check.points,
        status="error" if run.fault else "passed" if passed else "failed",
        message=printable(message),
        diagnosis=None if passed or run.fault else diagnosis,
        output=printable(shown.output) if shown and visible else "",
        plot=_plot(question, failed[0]) if failed and visible and plot else None,
        in_kit=in_kit(check),
    )


def printable(text: str) -> str:
    """Without control characters and lone surrogates, which terminals and JSON mishandle."""
    return re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)


def failure_id(failure: Failure) -> str:
    return failure.id if failure.id in _FAILURES else "exception"


def describe(question: Question, failure: Failure, *, visible: bool) -> str:
    """One or two sentences on why a call gave no value."""
    kind = failure_id(failure)
    if not visible:
        if kind != "exception":
            return _FAILURES[kind]
        name = (*failure.exceptions, "")[0]
        known = isinstance(getattr(builtins, name, None), type)
        place = re.search(r"(cell \d{1,3}, )?line \d{1,4}$", failure.where)
        return f"It raised {name if known else 'an exception'}{f' at {place[0]}' if place else ''}."
    at = f" at {failure.where}" if failure.where else ""
    if kind == "exception":
        text = f"It raised {failure.message}" + f"\n{at.strip()}: {failure.line}" * bool(at)
    elif kind == "not_implemented" and failure.function not in ("", question.name):
        text = f"It needs {failure.function}, which is not implemented yet."
    elif kind == "not_implemented":
        text = f"{question.name} is not implemented yet: it raises NotImplementedError{at}."
    elif kind == "crash":
        text = f"It did not return: {failure.message}."
    elif kind in ("time_limit", "unsendable"):
        text = f"{_FAILURES[kind][:-1]}: {failure.message}."
    elif kind == "signature":
        text = f"It must accept ({', '.join(question.parameters)}). {failure.message}"
    elif kind in ("memory_limit", "recursion_limit"):
        text = _FAILURES[kind] + f"\n{at.strip()}: {failure.line}" * bool(at)
    else:
        text = failure.message
    return text


def shapes(arguments: dict[str, Any]) -> str:
    return ", ".join(
        f"{name} of shape {value.shape}"
        if isinstance(value, np.ndarray)
        else f"{name} = {show(value)}"
        for name, value in arguments.items()
    )


def _shown(question: Question, trial: Trial) -> str:
    arguments = trial.call.arguments
    if trial.failure:
        text = describe(question, trial.failure, visible=True)
        with_input = failure_id(trial.failure) in ("exception", "time_limit", "memory_limit")
        return text + f"\nIt was called with {shapes(arguments)}." * (
            with_input and bool(arguments)
        )
    assert trial.mismatch
    lines = [str(trial.mismatch), f"Called {question.name}({', '.join(arguments)}) with"]
    lines += [_labelled(f"  {name} = ", value) for name, value in arguments.items()]
    lines.append(_labelled("It returned ", trial.call.value))
    expected = trial.mismatch.expected
    if trial.mismatch.what == "your result" and np.ndim(expected):
        lines.append(_labelled("Expected    ", expected))
    return "\n".join(lines)


def _labelled(label: str, value: Any) -> str:
    return label + textwrap.indent(show(value), " " * len(label)).lstrip()


def _withheld(question: Question, failed: list[Trial], run: Run) -> str:
    first = failed[0]
    if first.failure:
        return describe(question, first.failure, visible=False)
    if first.case:
        return f"Wrong on {len(failed)} of {len(run.trials)} hidden inputs."
    return f"Earned {run.share:.0%} of this check." if run.share else "This does not hold."


def _plot(question: Question, trial: Trial) -> Plot | None:
    if not question.plot or not trial.case or not trial.mismatch:
        return None
    compared = trial.mismatch.expected if trial.mismatch.what == "your result" else None
    inputs = numbers(trial.case.args[0]) if question.plot == "curve" else None
    series = []
    for label, value in (("expected", compared), ("yours", trial.call.value)):
        array = numbers(value)
        if array is None:
            return None
        if inputs is not None and array.size == inputs.size > 2:
            points = np.column_stack([inputs.ravel(), array.ravel()])[inputs.ravel().argsort()]
        elif question.plot == "path" and array.ndim == 2 and array.shape[1] > 1:
            points = array[:, :2]
        else:
            return None
        points = points[(np.abs(points) < 1e100).all(axis=1)][:_MAX_POINTS]
        series.append(Series(label, tuple(points[:, 0].tolist()), tuple(points[:, 1].tolist())))
    if question.plot == "curve":
        return Plot("Your values", question.parameters[0], question.name, tuple(series))
    return Plot("Your path", "coordinate 0", "coordinate 1", tuple(series))
