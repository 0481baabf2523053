"""Wrong solutions must lose points: named mistakes, constants, and answers copied from the kit."""

import inspect
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mlgrade.assignment.model import Function, Mistake, Question
from mlgrade.audit.impostors import Answer, Impostors, digest, each_array
from mlgrade.audit.record import Finding, Tally, failure, warning
from mlgrade.audit.running import broken, calling_checks, named, place, try_check, varies
from mlgrade.expectations.values import Array
from mlgrade.grading.points import score_question
from mlgrade.grading.work import InProcess
from mlgrade.model.report import QuestionResult
from mlgrade.runners.authored.key import Key
from mlgrade.runners.authored.question import grade_question
from mlgrade.runners.authored.runner import outline_of


def _identity(array: Array) -> Array:
    return np.eye(*array.shape) if array.ndim == 2 else np.ones_like(array)


def _noisy(array: Array) -> Array:
    noise = np.random.default_rng(array.size).normal(size=array.shape)
    return np.asarray(array + noise * (1 + np.abs(array)))


_SHAPED: dict[str, Any] = {"zeros": np.zeros_like, "ones": np.ones_like, "the identity": _identity}
_DISTORTIONS = (_noisy, np.negative, lambda a: 2 * a + 1, lambda a: 1 - a, np.flip)


class Trials:
    """Tries wrong solutions on one question, and notes which checks ever turn one down."""

    def __init__(self, key: Key, question: Question, impostors: Impostors) -> None:
        self.key, self.question, self.impostors = key, question, impostors
        self.findings: list[Finding] = []
        self.idle = {check.title for check in calling_checks(question)}
        self._faulty: set[str] = set()
        self._acts = self._only_acts()

    def _only_acts(self) -> bool:
        """Whether the reference returns nothing, so that its checks judge what it does."""
        question, answers = self.question, []
        if any(case.answer is not None for case in self.impostors.public):
            return False

        def note(_: tuple[Any, ...], right: Callable[[], Any]) -> Any:
            answers.append(right())
            return answers[-1]

        for check in calling_checks(question) if inspect.isfunction(question.reference) else ():
            try_check(self.key, question, check, self.impostors.giving(note))
        return bool(answers) and all(answer is None for answer in answers)

    def grade(
        self, function: Function | None, who: str, key: Key | None = None, explain: bool = False
    ) -> QuestionResult:
        key, question = key or self.key, self.question
        graded = grade_question(
            key, question, InProcess(key.names(question, function)), explain=explain
        )
        self.idle -= {trial.check.title for trial in graded.trials if trial.mismatch}
        result = score_question(outline_of(question, key), graded.run)
        errors = {c.title for c in result.checks if c.status == "error"} - self._faulty
        self._faulty |= errors
        for check in calling_checks(question):
            if check.title in errors:
                why = f"Tried on {who}: {try_check(key, question, check, function).problem}"
                self.findings.append(broken(key.assignment, question, check, why))
        return result

    def mistakes(self, others: list[Key], *, deep: bool) -> Tally:
        good = 0
        for mistake in self.question.mistakes:
            where = place(self.key.assignment, self.question, mistake.function)
            who = f"The mistake {mistake.id} ({where})"
            result = self.grade(mistake.function, mistake.id, explain=True)
            if problem := _mistyped(result) or _misjudged(mistake, result):
                rule, what, detail = problem
                level = failure
                if rule == "misdiagnosed" and self._mostly_named(mistake, others):
                    # No score is at stake, and a course cannot change its secret in mid-term.
                    level, what = warning, f"{what}, with this course's secret"
                self.findings.append(level(rule, self.question.name, f"{who} {what}.", detail))
                continue
            good += 1
            # The checks that do not depend on the secret need no second look.
            fixed = {check.title for check in self.question.checks if not varies(check)}
            if not deep and any(c.title in fixed and c.status == "failed" for c in result.checks):
                continue
            results = [self.grade(mistake.function, mistake.id, key, True) for key in others]
            if problems := [p for result in results if (p := _misjudged(mistake, result))]:
                rule, what, detail = problems[0]
                message = f"{who} {what}, with {len(problems)} of {len(others)} other secrets."
                self.findings.append(warning(rule, self.question.name, message, detail))
        return Tally(good, len(self.question.mistakes))

    def _mostly_named(self, mistake: Mistake, keys: list[Key]) -> bool:
        results = (self.grade(mistake.function, mistake.id, key, True) for key in keys)
        return sum(not _misjudged(mistake, result) for result in results) > 0.75 * len(keys)

    def shortcuts(self) -> Tally:
        """Answers that take no understanding."""
        question, name = self.question, self.question.name
        constants = dict(self._constants())
        results = {who: self.grade(function, who) for who, function in constants.items()}
        if self._acts:  # to do nothing is a wrong answer, however a check then fails
            self.idle -= {c.title for c in results["None"].checks if c.status == "failed"}
        if _takes_nothing(question.reference):  # the right answer is itself a constant
            return Tally()
        paid = {who: result for who, result in results.items() if result.score}
        if paid:
            best = max(paid, key=lambda who: paid[who].score)
            message = f"Always answering {best} earns {_earnings(paid[best])}."
            rest = ", ".join(who for who in paid if who != best)
            detail = f"Points also go to: {rest}." if rest else ""
            self.findings.append(failure("constant_scores", name, message, detail))
        for index, parameter in enumerate(question.parameters):
            result = self.grade(self.impostors.giving(_echo(index)), parameter)
            if result.score:
                message = f"Returning the argument {parameter} earns {_earnings(result)}."
                self.findings.append(warning("echo_scores", name, message))
        sized = {who: self.grade(function, who) for who, function in self._sizes()}
        if lazy := next((who for who, result in sized.items() if result.score), None):
            message = f"Always answering {lazy} earns {_earnings(sized[lazy])}."
            self.findings.append(warning("size_scores", name, message))
        return Tally(len(constants) - len(paid) + self._table_fails(), len(constants) + 1)

    def _constants(self) -> Iterator[tuple[str, Function]]:
        for value in (None, 0, 1, 0.5, True, False):
            yield repr(value), self.impostors.giving(_always(value))
        for name, change in () if self.impostors.indirect or self._acts else _SHAPED.items():
            yield f"{name} in the right shape", self.impostors.changing(each_array(change))
        for case in self.impostors.public[:1]:
            yield "the first public answer", self.impostors.giving(_always(case.answer))

    def _sizes(self) -> Iterator[tuple[str, Function]]:
        """Answers that vary with the shapes of the inputs, and never with their values."""
        patterns = (("in every entry", np.ones_like), ("on the diagonal", _identity))
        for name, pattern in () if self.impostors.indirect or self._acts else patterns:
            yield f"the size of the input {name}", self.impostors.giving(_sized(pattern))

    def _table_fails(self) -> bool:
        key, question = self.key, self.question
        table = {digest(case.args): case.answer for case in self.impostors.public}
        function = self.impostors.giving(lambda args, _: table[digest(args)])
        hidden = [check for check in calling_checks(question) if check.visibility != "visible"]
        passed = [c for c in hidden if not try_check(key, question, c, function).problem]
        for check in passed:
            where = named(key.assignment, question, check)
            message = f"A table of the public answers passes the hidden check {where}."
            advice = "Draw its inputs from `rng`, out of many possible ones."
            self.findings.append(failure("table_passes", question.name, message, advice))
        return not passed

    def distortions(self) -> None:
        """Give each check that has yet to turn anything down some plainly wrong answers."""
        for check in calling_checks(self.question):
            wrong = (self.impostors.changing(each_array(change)) for change in _DISTORTIONS)
            tryouts = (try_check(self.key, self.question, check, f) for f in wrong)
            if check.title in self.idle and any(tryout.judged for tryout in tryouts):
                self.idle.remove(check.title)


def _takes_nothing(reference: Function | None) -> bool:
    return inspect.isfunction(reference) and not inspect.signature(reference).parameters


def _always(value: Any) -> Answer:
    return lambda *_: value


def _sized(pattern: Callable[[Array], Array]) -> Answer:
    def answer(args: tuple[Any, ...], right: Callable[[], Any]) -> Any:
        size = sum(each.size for each in args if isinstance(each, np.ndarray))
        return each_array(lambda array: size * pattern(array))(right())

    return answer


def _echo(index: int) -> Answer:
    return lambda args, _: args[index]


def _earnings(result: QuestionResult) -> str:
    titles = ", ".join(f"'{check.title}'" for check in result.checks if check.score)
    return f"{result.score:g} of {result.max_score:g} points, from {titles}"


def _mistyped(result: QuestionResult) -> tuple[str, str, str] | None:
    """A mistake that raises is diagnosed as itself, even when all it shows is its author's typo."""
    typo = r"It raised (NameError|ModuleNotFoundError|AttributeError: module|\w+: 'Draft').*\n?.*"
    found = next(filter(None, (re.match(typo, check.message) for check in result.checks)), None)
    return ("broken_mistake", "does not run", found[0]) if found else None


def _misjudged(mistake: Mistake, result: QuestionResult) -> tuple[str, str, str] | None:
    if result.status == "passed" or result.score == result.max_score > 0:
        return "mistake_passes", "loses no points", "Add inputs on which it is wrong."
    if result.status == "error" or (result.diagnosis and result.diagnosis.id == mistake.id):
        return None
    advice = (
        "A mistake is recognised when it alone gives the student's answers on the case checks, "
        f'or when a check fails with `expect(..., cause="{mistake.id}")`.'
    )
    if not result.diagnosis:
        return "misdiagnosed", "gets no diagnosis", advice
    said = f"The student would read: {result.diagnosis.message}\n{advice}"
    return "misdiagnosed", f"is diagnosed as {result.diagnosis.id}", said
