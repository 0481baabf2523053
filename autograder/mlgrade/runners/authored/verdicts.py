"""Puts what a check did into words: one text that is safe to show, and one with the inputs."""

import re
import sys
import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np

from mlgrade.assignment.model import CaseCheck, Question
from mlgrade.expectations.values import BESIDES_RESULT, numbers, show
from mlgrade.grading.feedback import describe, failure_id, shapes
from mlgrade.grading.runner import BROKEN, WRONG, Detail, Verdict
from mlgrade.grading.trials import Trial
from mlgrade.model.plan import CACHE
from mlgrade.model.report import Diagnosis, Plot, Series
from mlgrade.runners.authored.checks import Run
from mlgrade.runners.authored.planning import stages_for, steps_for
from mlgrade.values.paths import File

_MAX_POINTS = 200
_BROKEN = "This check is broken, which is not your fault. Please tell staff ({})."


def verdict(question: Question, run: Run, diagnosis: Diagnosis | None, plot: bool) -> Verdict:
    """The verdict on one check's run. With `plot`, a wrong answer is drawn if it can be."""
    if run.fault:
        # The text of an exception could quote a hidden input; its place cannot.
        message, detail = _BROKEN.format(run.fault.partition(": ")[0]), _BROKEN.format(run.fault)
        return Verdict(share=0.0, failure=BROKEN, message=message, detail=Detail(detail))
    failed = [trial for trial in run.trials if not trial.passed]
    if run.share == 1 or not failed:
        return Verdict(
            share=run.share,
            failure="" if run.share == 1 else WRONG,
            message=run.withheld or run.summary,
            diagnosis=diagnosis,
            detail=Detail(run.withheld, diagnosis, run.trials[0].output if run.trials else ""),
        )
    first = failed[0]
    picture = _plot(question, first) if plot else None
    return Verdict(
        share=run.share,
        failure=failure_id(first.failure) if first.failure else WRONG,
        message=_withheld(question, failed, run),
        diagnosis=diagnosis,
        detail=Detail(_shown(question, first), diagnosis, first.output, picture),
    )


def _shown(question: Question, trial: Trial) -> str:
    arguments, function = trial.call.arguments, trial.call.function or question.name
    if trial.failure:
        parameters = question.parameters if function == question.name else tuple(arguments)
        text = describe(trial.failure, function, parameters, visible=True)
        with_input = failure_id(trial.failure) in ("exception", "time_limit", "memory_limit")
        if with_input and arguments:
            return f"{text}\nIt was called with {shapes(arguments)}."
        return text
    assert trial.mismatch
    if not (trial.case or trial.call.function):  # it ran beside the work, and made its own calls
        return str(trial.mismatch)
    if question.variable and function == question.name:
        return f"{trial.mismatch}\n{_labelled(f'Your {function} is ', trial.call.value)}"
    given = [_labelled(f"  {name} = ", value) for name, value in arguments.items()]
    if _compared_another(trial):
        last = f"The check's last call was {_called(question, trial)} with"
        returned = _labelled(_gave(trial), trial.call.value)
        return "\n".join([str(trial.mismatch), last, *given, returned])
    lines = [str(trial.mismatch), f"Called {_called(question, trial)} with", *given]
    if _about_result(trial):
        lines.append(_labelled(_gave(trial), trial.call.value))
    expected = trial.mismatch.expected
    if trial.mismatch.what == "your result" and np.ndim(expected):
        lines.append(_labelled("Expected    ", expected))
    return "\n".join(lines)


def _compared_another(trial: Trial) -> bool:
    """Whether a property check turned down something other than its last call's result."""
    if trial.case or not trial.mismatch or trial.mismatch.what != "your result":
        return False
    compared, last = numbers(trial.mismatch.got), numbers(trial.call.value)
    if compared is None or last is None:
        return False
    return not np.array_equal(compared.ravel(), last.ravel(), equal_nan=True)


def _gave(trial: Trial) -> str:
    given = trial.call.arguments.values()
    writes = any(isinstance(value, File) and value.content is None for value in given)
    return "It wrote    " if writes else "It returned "


def _about_result(trial: Trial) -> bool:
    """Whether the result itself is in question, and not its gradient or another mode."""
    return not (trial.mismatch and trial.mismatch.kind in BESIDES_RESULT)


def _called(question: Question, trial: Trial) -> str:
    names = list(trial.call.arguments)
    if trial.case and isinstance(trial.check, CaseCheck):
        stages = stages_for(question, trial.check, trial.case.args)
        if trial.check.through:
            return f"{trial.check.through.__name__}({', '.join(['student', *names])}) of public.py"
        if question.after or trial.check.modes:
            calls = (
                f"{step.name}({', '.join('cache' if n == CACHE else names[n] for n in given)})"
                for step in steps_for(stages, trial.case.args)
                for given in [(*step.positional, *step.keywords.values())]
            )
            return (", then " if question.after else ".").join(calls)
    return f"{trial.call.function or question.name}({', '.join(names)})"


def _labelled(label: str, value: Any) -> str:
    return label + textwrap.indent(show(value), " " * len(label)).lstrip()


def _withheld(question: Question, failed: list[Trial], run: Run) -> str:
    first = failed[0]
    if first.failure:
        return describe(first.failure, question.name, question.parameters, visible=False)
    if run.summary:
        return run.summary
    if first.case and question.variable:
        return "This is not the right value."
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


def in_full(question: Question, trial: Trial) -> Iterator[str]:
    """A trial with every digit, for staff."""
    if trial.failure:
        yield describe(trial.failure, question.name, question.parameters, visible=True)
    elif trial.mismatch:
        yield str(trial.mismatch)
    if not (trial.case or trial.call.function):
        return
    called = "Called" if trial.case else "The check's last call was"
    yield f"{called} {_called(question, trial)} with"
    for name, value in trial.call.arguments.items():
        yield _whole(f"  {name} = ", value)
    if not trial.failure and _about_result(trial):
        yield _whole(_gave(trial), trial.call.value)
    if trial.case and _about_result(trial):
        yield _whole("Expected    ", trial.case.answer)
    if trial.output:
        yield "It printed:\n" + textwrap.indent(trial.output.rstrip(), "  ")


def _whole(label: str, value: Any) -> str:
    """With every digit, so that it can be pasted into Python."""
    with np.printoptions(floatmode="unique", threshold=sys.maxsize, linewidth=86):
        try:
            text = re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))
        except ValueError:  # an integer with too many digits
            text = show(value)
    text = f"{text[:20_000]} ..." if len(text) > 20_000 else text
    return label + textwrap.indent(text, " " * len(label)).lstrip()
