"""Words for a test that failed, and for a cell that did."""

import ast
import re
from collections.abc import Collection, Sequence

import numpy as np

from mlgrade.diagnosis.relations import between
from mlgrade.grading.feedback import describe, failure_id
from mlgrade.grading.runner import WRONG, Detail, Place
from mlgrade.model.notebook import Case
from mlgrade.model.outcome import Failure
from mlgrade.model.report import Diagnosis
from mlgrade.runners.notebook.compiling import TestCode
from mlgrade.runners.notebook.judging import Judged
from mlgrade.runners.notebook.kernel import Operand, Result
from mlgrade.runners.notebook.placement import read_names
from mlgrade.runners.notebook.schedule import TestStep
from mlgrade.runners.notebook.session import Accident

_PLACE = re.compile(r"(.*?)(?:, cell (\d{1,5}))?, line (\d{1,5})")
_SHOWN = 1500


def cause(
    result: Result, code: TestCode, step: TestStep, accidents: Sequence[Accident]
) -> Failure | None:
    """What in the student's code made a test fail, if it did more than give a wrong answer."""
    failure = result.failure
    if cells := [at for name, at in step.unwritten.items() if name in read_names(code.body)]:
        return Failure("not_implemented", "", where=f"cell {max(cells)}")
    for accident in reversed(accidents):
        if result.missing in accident.binds:
            return accident.failure
    if result.missing and not (failure and failure.where):
        left = (a.failure for a in accidents[-1:] if a.failure.id == "not_implemented")
        return next(left, Failure("missing", f"{result.missing} is not defined above this test."))
    return failure if failure and (failure.where or failure.id != "exception") else None


def place_of(failure: Failure | None, files: Collection[str]) -> Place:
    """Its line in one of the submitted `files`."""
    text = failure.message.removeprefix("Syntax error in ") if failure else ""
    found = _PLACE.match(failure.where or text) if failure else None
    if not found or not any(f"/{file}".endswith(f"/{found[1]}") for file in files):
        return Place()
    return Place(found[1], int(found[3]), int(found[2]) if found[2] else None)


def withheld(failure: Failure | None, judged: Judged) -> Detail:
    """What may be said once the student's code has met a hidden test: no word that it chose."""
    if not failure:
        return Detail("This test gave part of its points." if judged.share else "This test failed.")
    missing = failure.id == "missing"
    message = "A name that it needs is not defined." * missing or describe(
        failure, "", visible=False
    )
    return Detail(message, Diagnosis(failure_id(failure), message))


def in_full(
    case: Case,
    code: TestCode,
    result: Result,
    judged: Judged,
    failure: Failure | None,
    answers: Collection[str],
) -> Detail:
    """All that is known of a failure. `answers` are the names that the student is to set."""
    said, diagnosis = [case.failure_message], None
    if failure:
        diagnosis = Diagnosis(failure_id(failure), _told(failure))
        said.insert(0, diagnosis.message)
    elif result.failure:
        lines = code.text.split("\n")[result.line - 1 : result.line]
        said += [*(line.strip() for line in lines), result.failure.message]
        if 0 <= result.comparison < len(code.comparisons) and len(result.operands) == 2:
            sides = code.comparisons[result.comparison]
            if min(side.lineno for side in sides) - 1 <= result.line <= (sides[1].end_lineno or 0):
                values, diagnosis = _compared(sides, result.operands, answers)
                said += values
    elif judged.fault == "output":
        got = result.printed[:_SHOWN].rstrip() or "nothing"
        said += [
            code.text.strip(),
            f"Expected: {case.expected.rstrip() or 'nothing'}",
            f"Got: {got}",
        ]
    elif judged.fault == "stderr":
        said += ["Something was written to stderr, which fails this test:", result.complaint]
    else:
        said.append(f"The test gave {result.shown[:50]} of {case.points:g} points.")
    printed = "" if judged.fault == "output" else result.printed[:_SHOWN]
    return Detail("\n".join(filter(None, said)).strip(), diagnosis, printed)


def kind_of(failure: Failure | None) -> str:
    """A verdict's kind of failure."""
    return failure_id(failure) if failure else WRONG


def accident_note(accident: Accident, *, visible: bool) -> str:
    """What a student is told of a statement that failed."""
    failure, where = accident.failure, accident.where
    if failure.id == "syntax_error" and not accident.mentions:  # the grader's own words
        text = failure.message
    elif visible:
        text = f"The statement at {where} failed: {failure.message[:300].rstrip('.')}."
    else:
        text = f"The statement at {where} failed. {describe(failure, '', visible=False)}"
    return text + " What else its cell defines was still run." * accident.rescued


def _told(failure: Failure) -> str:
    if failure.id == "not_implemented" and failure.function in ("", "<module>"):
        return f"The answer at {failure.where or 'its place'} has not been written yet."
    return describe(failure, failure.function, visible=True)


def _compared(
    sides: tuple[ast.expr, ast.expr], operands: Sequence[Operand], answers: Collection[str]
) -> tuple[list[str], Diagnosis | None]:
    pairs = list(zip(sides, operands, strict=True))
    said = [f"{text} is {o.text}" for s, o in pairs if (text := ast.unparse(s)[:200]) != o.text]
    theirs = [any(getattr(n, "id", "") in answers for n in ast.walk(side)) for side in sides]
    if theirs[0] == theirs[1]:
        return said, None
    arrays = []
    for operand in operands if theirs[0] else operands[::-1]:
        if operand.shape is None or min(operand.shape, default=0) < 0 or len(operand.shape) > 8:
            return said, None
        if np.prod(operand.shape, dtype=float) != len(operand.numbers) or not operand.numbers:
            return said, None
        arrays.append(np.reshape(operand.numbers, operand.shape))
    return said, between(*arrays)
