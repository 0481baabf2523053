"""Correct solutions must earn full marks: whatever the secret, and however they style an answer."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import Any

import numpy as np

from mlgrade.assignment.model import CaseCheck, PropertyCheck, Question, in_kit
from mlgrade.audit.impostors import Impostors, digest, each_part
from mlgrade.audit.record import Finding, Margin, Row, Tally, failure, warning
from mlgrade.audit.running import broken, calling_checks, named, place, try_check, varies
from mlgrade.runners.authored.key import Key, draw

_CLOSE_TO_TOLERANCE = 0.8
_CLOSE_TO_TIME = 0.5
_STYLES = {
    "a list": each_part(np.ndarray, lambda a: a.tolist()),
    "a column vector": each_part(np.ndarray, lambda a: a[:, None] if a.ndim == 1 else a),
    "an array of one entry": each_part(float, lambda x: np.array([x])),
    "a numpy scalar": each_part(int | float, lambda x: np.array(x)[()]),
}


def solutions(key: Key, others: list[Key], question: Question) -> tuple[Row, list[Finding]]:
    """The reference and each variant, on this course's secret and on those of `others`."""
    assignment, findings = key.assignment, []
    tolerance = time = Margin()
    faulty: set[str] = set()
    good = 0
    for function in (question.reference, *question.variants):
        who = "the reference"
        if function is not question.reference:
            name = getattr(function, "__name__", "")
            who = f"the variant {name} ({place(assignment, question, function)})"
        lost = []
        for check in calling_checks(question):
            keys = [key, *others] if varies(check) else [key]
            for seed in keys if check.title not in faulty else ():
                tryout = try_check(seed, question, check, function)
                when = "" if seed is key else " with another course secret"
                if tryout.fault:
                    faulty.add(check.title)
                    why = f"Tried on {who}{when}: {tryout.problem}"
                    findings.append(broken(assignment, question, check, why))
                elif tryout.problem:
                    message = f"T{who[1:]} fails {named(assignment, question, check)}{when}."
                    lost.append(failure("correct_fails", question.name, message, tryout.problem))
                if tryout.problem:
                    break
                tolerance = max(tolerance, Margin(tryout.tolerance, check.title, who))
                time = max(time, Margin(tryout.seconds / question.seconds, check.title, who))
        findings += lost[:1]
        good += not lost and not faulty
    for rule, margin, limit, what in (
        ("tight_tolerance", tolerance, _CLOSE_TO_TOLERANCE, "tolerance"),
        ("tight_time", time, _CLOSE_TO_TIME, "time limit"),
    ):
        if margin.share > limit:
            used = f"{margin.solution} uses {margin.share:.0%} of the {what}"
            findings.append(warning(rule, question.name, f"In '{margin.check}', {used}."))
    row = Row(
        name=question.name,
        solutions=Tally(good, 1 + len(question.variants)),
        seeds=1 + len(others),
        tolerance=tolerance,
        time=time,
    )
    return row, findings


def styles(key: Key, question: Question, impostors: Impostors) -> Iterator[Finding]:
    for style, change in _STYLES.items():
        if found := _rejection(key, question, impostors, change):
            message = f"The right answer, given as {style}, fails {found[0]}."
            advice = "Read answers with `as_array`, `as_number` or `expect_close`."
            yield warning("strict_style", question.name, message, f"{found[1]}\n{advice}")


def _rejection(
    key: Key, question: Question, impostors: Impostors, change: Callable[[Any], Any]
) -> tuple[str, str] | None:
    restyled, plain = impostors.changing(change), impostors.changing(lambda answer: answer)
    for check in calling_checks(question):
        problem = try_check(key, question, check, restyled).problem
        # A check that subclasses or inspects the reference fails any stand-in, in any style.
        if problem and not try_check(key, question, check, plain).problem:
            return named(key.assignment, question, check), problem
    return None


def coverage(key: Key, others: list[Key], question: Question) -> Iterator[Finding]:
    """What the question lacks, whatever is handed in."""
    name = question.name
    if not question.variants:
        message = "It has no variant, so nothing shows that a different correct solution passes."
        yield warning("no_variant", name, message)
    if not any(map(in_kit, question.checks)):
        yield warning("no_kit_check", name, "Students get no check for it. Give it `inputs`.")
    if all(map(in_kit, question.checks)):
        message = "All its checks are in the kit. Draw its `inputs` from `rng` to get hidden ones."
        yield warning("no_hidden_check", name, message)
    for check in calling_checks(question):
        where = named(key.assignment, question, check)
        if not _repeats(key, question, check):
            message = f"The inputs of {where} change from run to run, and so could a score."
            yield failure("not_repeatable", name, message, "Draw every random number from `rng`.")
        if not isinstance(check, CaseCheck):
            continue
        if (only := _one_outcome(key, question, check)) is not None:
            message = f"Every answer in {where} is {only}. Mix both outcomes."
            yield failure("one_outcome", name, message)
        elif varies(check) and any(_one_outcome(k, question, check) is not None for k in others):
            message = f"With another course secret, {where} has only one of its two outcomes."
            yield warning("one_outcome", name, message)


def _repeats(key: Key, question: Question, check: CaseCheck | PropertyCheck) -> bool:
    """Whether it asks the same when it runs again."""

    def asked() -> bytes:
        if isinstance(check, CaseCheck):
            return digest(draw(check, key.rng(question, check), question.workspace))
        seen = []

        def note(args: tuple[Any, ...], right: Callable[[], Any]) -> Any:
            seen.append(digest([None if _is_temporary(each) else each for each in args]))
            return right()

        try_check(key, question, check, impostors.giving(note))
        return b"".join(seen)

    impostors = Impostors(key, question)
    return asked() == asked()


def _is_temporary(value: Any) -> bool:
    """Whether it is a path from `tempfile`, whose random name decides no score."""
    return isinstance(value, str | PurePath) and str(value).startswith(tempfile.gettempdir())


def _one_outcome(key: Key, question: Question, check: CaseCheck) -> bool | None:
    answers = [case.answer for case in key.cases(question, check)]
    if all(isinstance(answer, bool | np.bool_) for answer in answers) and len(set(answers)) == 1:
        return bool(answers[0])
    return None
