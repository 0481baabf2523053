"""Diagnoses from the reference's answers on altered arguments. They need no authoring."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mlgrade.assignment import stages
from mlgrade.assignment.docstrings import is_positive
from mlgrade.assignment.model import CaseCheck, Question
from mlgrade.diagnosis.accidents import OVERFLOW
from mlgrade.diagnosis.evidence import Answers, Evidence, alike, is_coarse
from mlgrade.diagnosis.parts import split
from mlgrade.expectations.values import numbers, show
from mlgrade.grading.trials import Case, Change, Trial
from mlgrade.model.report import Diagnosis

Arguments = tuple[Any, ...]
_Size = Callable[[Arguments], float]
_PROBES = 4
_CUTS = (
    ("row_missing", "that skips the last", slice(-1)),
    ("row_missing", "that skips the first", slice(1, None)),
    ("one_row_only", "given only the first", slice(1)),
    ("one_row_only", "given only the last", slice(-1, None)),
)
_SMALL = "the inputs are small"


def misread_argument(evidence: Evidence) -> Diagnosis | None:
    """The student's answers are the right answers to a slightly different call."""
    main = [trial for trial in evidence.trials if trial.main and _alterable(trial.check)]
    wrong = [trial for trial in main if not trial.passed]
    if len(wrong) < 2 or any(trial.failure for trial in wrong):
        return None
    if all(is_coarse(trial.call.value) for trial in wrong):
        return None
    assert main[0].case
    question = evidence.question
    for kind, text, change in misreadings(question, main[0].case.arrays):
        if not all(_matches(evidence, trial, text, change) for trial in (*wrong, *main)):
            continue
        assert isinstance(main[0].check, CaseCheck)
        flattened = kind == "argument_ignored" and _flattens_an_array(main[0].case.arrays, change)
        if flattened and not _tells(evidence.answers, question, main[0].check, text, change):
            continue
        if evidence.what == "your result":
            return Diagnosis(kind, f"Your results are those of a correct solution {text}.")
        text = text.replace("one too few", "it is one behind").replace("one too many", "one ahead")
        return Diagnosis(kind, f"Y{evidence.what[1:]} is that of a correct solution {text}.")
    return None


def _flattens_an_array(args: Arguments, change: Change) -> bool:
    pairs = zip(args, change(args) or (), strict=False)
    return any(isinstance(old, np.ndarray) and old is not new for old, new in pairs)


def _tells(
    answers: Answers, question: Question, check: CaseCheck, text: str, change: Change
) -> bool:
    """Whether each part of the answer still depends on the other arguments after the change.

    If not, as with a learning rate of 0, code that mishandles them gives that answer too.
    """

    def moved(before: Case | None, after: Case | None) -> set[int] | None:
        if not before or not after or all(map(_equal, before.arrays, after.arrays)):
            return None
        pairs = zip(split(before.answer), split(after.answer), strict=False)
        return {n for n, (old, new) in enumerate(pairs) if not alike(new, old, None, 1e-9)}

    plain = answers.cases(question, check)[0]
    changed = answers.altered(question, check, 0, text, change)
    _, reals, arrays = _sorted_out(question, plain.arrays)
    lost = False
    for i, name in (*reals, *arrays):
        nudge = _one(i, lambda x: np.roll(x, 1, axis=0) if np.ndim(x) else x * 0.9)
        usual = moved(plain, answers.altered(question, check, 0, f"another {name}", nudge))
        both = answers.altered(question, check, 0, f"{text}, another {name}", _then(nudge, change))
        if usual and (now := moved(changed, both)) is not None:
            lost |= not usual <= now
    return not lost


def _then(first: Change, second: Change) -> Change:
    return lambda args: second(first(args) or ())


def _equal(one: Any, other: Any) -> bool:
    return one is other or callable(one) or np.array_equal(one, other)


def _matches(evidence: Evidence, trial: Trial, name: str, change: Change) -> bool:
    assert isinstance(trial.check, CaseCheck) and trial.case
    case = evidence.answers.altered(evidence.question, trial.check, trial.index, name, change)
    if not case or not alike(trial.call.value, case.answer, trial.case.answer, 1e-4):
        return False
    return trial.passed or not alike(case.answer, trial.case.answer, None, 1e-9)


def right_only_when(evidence: Evidence) -> Diagnosis | None:
    """The student's function passes whenever its input is made easy in one particular way."""
    first = evidence.failed[0]
    check, question = first.check, evidence.question
    if not (first.main and first.visible and first.case and _alterable(check)):
        return None
    assert isinstance(check, CaseCheck)
    wrong = [trial for trial in evidence.failed if trial.check is check]
    for text, change in simplifications(question, first.case.arrays):
        if any(trial.case and _same(change, trial.case.arrays) for trial in evidence.failed):
            continue  # it also fails on an input that is already of this kind
        cases = [evidence.answers.altered(question, check, t.index, text, change) for t in wrong]
        probes = [case for case in cases if case][:_PROBES]
        # An input so easy that the answer no longer depends on it proves nothing.
        if len({show(case.answer) for case in probes}) < 3:
            continue
        if text != _SMALL and not _tells(evidence.answers, question, check, text, change):
            continue
        if all(evidence.probe(check, case) for case in probes):
            if text != _SMALL:
                message = f"Your function is right when {text}, but not in general."
                return Diagnosis("special_case_only", message)
            if all(trial.mismatch and trial.mismatch.kind == "finite" for trial in wrong):
                return OVERFLOW
    return None


def work_out_all(answers: Answers, question: Question, check: CaseCheck) -> None:
    """Have the key hold every altered case, for a kit that has no reference to ask."""
    if check.main and _alterable(check):
        cases = answers.cases(question, check)
        easier = [("easier", *each) for each in simplifications(question, cases[0].arrays)]
        for kind, text, change in (*misreadings(question, cases[0].arrays), *easier):
            with np.errstate(all="ignore"):  # such as the root of a negative argument
                for index in range(len(cases)):
                    answers.altered(question, check, index, text, change)
                if kind in ("easier", "argument_ignored"):
                    _tells(answers, question, check, text, change)


def _alterable(check: object) -> bool:
    # An author's own `expected` marks a question with many right answers, or a costly one.
    # A network's numbers are its sizes, and `through` has parameters of its own.
    return isinstance(check, CaseCheck) and not (check.expected or check.modes or check.through)


def _same(change: Change, args: Arguments) -> bool:
    try:
        changed = change(args)
    except (IndexError, TypeError, ValueError):
        return False
    return changed is not None and all(map(np.array_equal, changed, args))


def _one(position: int, alter: Callable[[Any], Any]) -> Change:
    return lambda args: (*args[:position], alter(args[position]), *args[position + 1 :])


def _along(sample: Arguments, position: int, axis: int, keep: slice | None) -> Change:
    """Cut one axis of an array, and with it each axis that is as long as that one in `sample`.

    With no slice to `keep`, the array is cut until it is square.
    """
    length = sample[position].shape[axis]
    shared = [[size == length for size in getattr(value, "shape", ())] for value in sample]

    def change(args: Arguments) -> Arguments:
        kept = keep or slice(args[position].shape[1])
        return tuple(
            value[tuple(kept if cut else slice(None) for cut in axes)] if any(axes) else value
            for value, axes in zip(args, shared, strict=True)
        )

    return change


def _sorted_out(question: Question, args: Arguments) -> tuple[list[tuple[int, str]], ...]:
    """The positions and names of the arguments that are whole numbers, reals and arrays."""
    positional, keywords = stages.split(args)
    names = stages.labels(question.stages, len(positional), keywords)
    named = [(i, name) for i, name in enumerate(names) if name in question.parameters]
    kinds = (int | np.integer, float, np.ndarray)
    return tuple(
        [
            (i, name)
            for i, name in named
            if isinstance(args[i], kind) and numbers(args[i]) is not None
        ]
        for kind in kinds
    )


def misreadings(question: Question, args: Arguments) -> Iterator[tuple[str, str, Change]]:
    wholes, reals, arrays = _sorted_out(question, args)
    for i, name in wholes:
        yield "off_by_one", f"for {name} − 1: one too few", _one(i, lambda x: x - 1)
        yield "off_by_one", f"for {name} + 1: one too many", _one(i, lambda x: x + 1)
    for i, name in sorted(arrays, key=lambda item: -args[item[0]].ndim)[:2]:
        parts = ("row", "column") if args[i].ndim == 2 else ("entry",) * args[i].ndim
        for axis, part in enumerate(parts[:2]):
            for kind, text, kept in _CUTS:
                yield kind, f"{text} {part} of {name}", _along(args, i, axis, kept)
        if args[i].ndim == 2:
            yield "transposed_argument", f"given the transpose of {name}", _one(i, np.transpose)
    for i, name in (*wholes, *reals, *arrays):
        yield "argument_ignored", f"with 0 in place of {name}", _one(i, lambda x: x * 0)
        yield "argument_ignored", f"with 1 in place of {name}", _one(i, lambda x: x * 0 + 1)
        yield "argument_sign", f"with the sign of {name} reversed", _one(i, lambda x: -x)
    for i, name in (*wholes, *reals):
        yield "argument_misused", f"given twice {name}", _one(i, lambda x: x * 2)
        yield "argument_misused", f"given half of {name}", _one(i, lambda x: x / 2)
        yield "argument_misused", f"given the square of {name}", _one(i, lambda x: x**2)
    for i, name in reals:
        yield "argument_misused", f"given the square root of {name}", _one(i, np.sqrt)
        yield "argument_misused", f"given 1/{name} for {name}", _one(i, lambda x: 1 / x)
        yield "argument_misused", f"given 1 − {name} for {name}", _one(i, lambda x: 1 - x)
    for (i, name), (words, size) in itertools.product(reals, _sizes(args, arrays)):
        yield "argument_misused", f"given {name} times {words}", _scaled(i, size, 1)
        yield "argument_misused", f"given {name} divided by {words}", _scaled(i, size, -1)
    for group in ((*wholes, *reals), arrays):
        for (i, first), (j, second) in itertools.combinations(group, 2):
            yield "arguments_swapped", f"with {first} and {second} exchanged", _swap(i, j)


def _sizes(args: Arguments, arrays: list[tuple[int, str]]) -> list[tuple[str, _Size]]:
    """The problem's own sizes, read off its array with the most axes."""
    if not arrays or any(map(callable, args)):
        return []
    i, name = max(arrays, key=lambda item: args[item[0]].ndim)
    if args[i].ndim < 2:
        return [(f"the length of {name}", lambda a: len(a[i]))] * args[i].ndim
    rows = f"the number of rows of {name}"
    return [
        (rows, lambda a: len(a[i])),
        (f"twice {rows}", lambda a: 2 * len(a[i])),
        (f"the number of columns of {name}", lambda a: a[i].shape[1]),
        (f"the ratio of {name}'s columns to its rows", lambda a: a[i].shape[1] / len(a[i])),
    ]


def _scaled(position: int, size: _Size, power: int) -> Change:
    return lambda args: _one(position, lambda x: x * size(args) ** power)(args)


def simplifications(question: Question, args: Arguments) -> Iterator[tuple[str, Change]]:
    wholes, reals, arrays = _sorted_out(question, args)
    # A rate of 0 or a tolerance of 1 leaves a method nothing to do, so any slip passes there.
    settings = [] if any(map(callable, args)) else reals
    for i, name in arrays:
        if args[i].ndim == 2 and len(args[i]) == args[i].shape[1]:
            yield f"{name} is symmetric", _one(i, lambda x: (x + x.T) / 2)
        elif args[i].ndim == 2 and args[i].shape[1] > 2:  # two rows can pass by luck
            yield f"{name} is square", _along(args, i, 0, None)
    for i, name in settings:
        if not is_positive(question.reference, name):
            yield f"{name} is 0", _one(i, lambda _: 0.0)
    for i, name in arrays:
        labels = np.isin(args[i], (-1, 0, 1)).all()
        yield (
            (f"every entry of {name} is 1", _one(i, np.ones_like))
            if labels
            else (f"{name} has no negative entry", _one(i, np.abs))
        )
    for i, name in (*settings, *wholes):
        yield f"{name} is 1", _one(i, lambda x: x * 0 + 1)
    for i, name in wholes:
        yield f"{name} is 2", _one(i, lambda _: 2)
    for i, name in arrays:
        if args[i].ndim == 2:
            yield f"{name} has one row", _along(args, i, 0, slice(1))
            yield f"{name} is diagonal", _one(i, lambda x: np.diag(np.diag(x)))
    for i, name in arrays:
        if args[i].ndim == 1:
            yield f"{name} is all zeros", _one(i, np.zeros_like)
    if arrays or reals:
        yield _SMALL, _one((arrays or reals)[0][0], lambda x: x / np.abs(x).max())


def _swap(i: int, j: int) -> Change:
    return lambda args: tuple(args[{i: j, j: i}.get(k, k)] for k in range(len(args)))
