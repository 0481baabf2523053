"""The answer key: each check's cases, with what the reference and the mistakes make of them.

Everything is worked out on first use and then kept, so a class pays for it once.
"""

import inspect
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import replace

from mlgrade.assignment.model import Assignment, CaseCheck, Check, Function, Mistake, Question
from mlgrade.assignment.secret import fingerprint, seed
from mlgrade.errors import blame
from mlgrade.grading.trials import Behaviour, Case, behaviour, judge, refusal
from mlgrade.model.outline import CheckOutline, Outline, QuestionOutline
from mlgrade.runners.authored.calls import Attempt, attempt
from mlgrade.sandbox.local import Local

T = TypeVar("T")
Change = Callable[[tuple[Any, ...]], tuple[Any, ...] | None]


class Fault(Exception):
    """A check or the reference is broken. That is never the student's fault."""


class Key:
    def __init__(
        self,
        assignment: Assignment,
        secret: str | None,
        recorded: Callable[[tuple[Any, ...]], Any] | None = None,
        kit: str = "",
    ) -> None:
        """`recorded` looks up what a build worked out, and raises KeyError for the rest."""
        self.assignment, self.secret = assignment, secret
        self.fingerprint = fingerprint(secret)
        self.known: dict[tuple[Any, ...], Any] = {}
        self._recorded = recorded
        if kit:
            self.kit = kit

    @cached_property
    def kit(self) -> str:
        """Identifies what students are asked for, so that work from an older kit is noticed."""
        questions = (*self.assignment.questions, *self.assignment.dropped)
        asked = [(q.name, q.parameters, (q.reference.__doc__ or "").split()) for q in questions]
        return f"{seed(self.assignment.name, repr(sorted(asked))):064x}"[:8]

    @property
    def outline(self) -> Outline:
        from mlgrade.grading.grade import outline

        suite = self.assignment.suite
        check = CheckOutline(
            title="Not run",
            points=0,
            visibility="hidden" if suite else "visible",
            uses_secret=not suite,
        )
        questions = tuple(
            QuestionOutline(name=name, points=points, checks=(replace(check, points=points),))
            for name, points in outline(self).items()
        )
        return Outline(questions=questions, tests_are_questions=suite, kit_id=self.kit)

    def rng(self, question: Question, check: Check) -> np.random.Generator:
        public = isinstance(check, CaseCheck) and check.visibility == "visible"
        secret = "public" if public else self.secret or "no secret"
        return np.random.default_rng(seed(secret, question.name, check.title))

    def remember(self, name: tuple[Any, ...], work_out: Callable[[], T]) -> T:
        if name not in self.known:
            try:
                if not self._recorded:
                    raise KeyError
                self.known[name] = self._recorded(name)
            except KeyError:
                self.known[name] = work_out()
        known: T = self.known[name]
        return known

    def cases(self, question: Question, check: CaseCheck) -> list[Case]:
        def work_out() -> list[Case]:
            inputs = draw(check, self.rng(question, check))
            return [self.solve(question, check, args) for args in inputs]

        return self.remember(("cases", question.name, check.title), work_out)

    def solve(self, question: Question, check: CaseCheck, args: tuple[Any, ...]) -> Case:
        """The case for these arguments. The check's judge must accept the reference's answer."""
        given = _run(question, question.reference, args, "the reference")
        expected = given.call.value
        if check.expected:
            plain = replace(question, methods=())
            expected = _run(plain, check.expected, args, "`expected`").call.value
        case = Case(args, given.call.value, expected)
        try:
            refused = refusal(check.judge(given.call, expected))
        except Exception as error:
            cause = blame(error, self.assignment.folder)
            raise Fault(f"its judge(call, expected) fails on the reference: {cause}") from None
        if refused:
            raise Fault("its judge rejects the reference")
        return case

    def mistaken(
        self, question: Question, mistake: Mistake, check: CaseCheck, index: int
    ) -> Behaviour:
        """What a named mistake does on one case."""

        def work_out() -> Behaviour:
            case = self.cases(question, check)[index]
            given = call_locally(question, mistake.function, case.args)
            return behaviour(judge(check, index, case, given))

        return self.remember(("mistake", question.name, mistake.id, check.title, index), work_out)

    def altered(
        self, question: Question, check: CaseCheck, index: int, name: str, change: Change
    ) -> Case | None:
        """One case with its arguments changed, if the reference accepts them."""

        def work_out() -> Case | None:
            if question.reference is None:
                return None
            try:
                args = change(self.cases(question, check)[index].args)
                return (
                    None if args is None else self.solve(replace(question, seconds=1), check, args)
                )
            except Exception:  # these arguments break some promise of the question's
                return None

        return self.remember(("altered", question.name, check.title, index, name), work_out)


def call_locally(question: Question, function: Function | None, args: tuple[Any, ...]) -> Attempt:
    worker = Local({question.name: function})
    worker.allow(question.seconds, float("inf"))
    return attempt(worker, question, args)


def _run(question: Question, function: Function | None, args: Any, who: str) -> Attempt:
    given = call_locally(question, function, args)
    if failure := given.failure:
        raise Fault(
            f"{who} failed{f' at {failure.where}' * bool(failure.where)}: {failure.message}"
        )
    return given


def draw(check: CaseCheck, rng: np.random.Generator) -> list[tuple[Any, ...]]:
    if not callable(check.inputs):
        drawn = check.inputs
    elif inspect.isgenerator(first := check.inputs(rng)) or isinstance(first, list):
        drawn = list(first)
    else:
        drawn = [first, *(check.inputs(rng) for _ in range(check.count - 1))]
    if not drawn:
        raise Fault("its `inputs` gave no case")
    return [args if isinstance(args, tuple) else (args,) for args in drawn]
