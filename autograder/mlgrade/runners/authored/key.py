"""The answer key: each check's cases, with what the reference and the mistakes make of them.

Everything is worked out on first use and then kept, so a class pays for it once.
"""

import contextlib
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import replace

from mlgrade.assignment.model import Assignment, CaseCheck, Check, Function, Mistake, Question
from mlgrade.assignment.secret import seed
from mlgrade.errors import blame
from mlgrade.grading.trials import Behaviour, Case, Change, behaviour
from mlgrade.runners.authored.calls import Attempt, attempt
from mlgrade.runners.authored.judging import judge, refusal
from mlgrade.runners.authored.recording import Recording, unpack
from mlgrade.sandbox.local import Local
from mlgrade.values.codec import CodecError
from mlgrade.values.registry import LIBRARIES, loaded_libraries

T = TypeVar("T")
Name = tuple[str | int, ...]


class Fault(Exception):
    """A check or the reference is broken. That is never the student's fault."""


class Cache:
    """What saves time within one process, and is never stored: encoded calls, for instance."""

    def __init__(self) -> None:
        self._values: dict[Name, Any] = {}

    def get(self, name: Name, work_out: Callable[[], T]) -> T:
        """The value of that name, worked out if this is the first time."""
        if name not in self._values:
            self._values[name] = work_out()
        value: T = self._values[name]
        return value


class Key:
    """One assignment's cases and answers under one secret."""

    def __init__(
        self,
        assignment: Assignment,
        secret: str | None,
        recording: Recording | None = None,
        find_antiderivative: Callable[["Key", Question], tuple[str, str] | None] | None = None,
    ) -> None:
        """What a `recording` holds is not worked out again. A kit has nothing else to go on."""
        self.assignment, self.secret = assignment, secret
        self.answers: dict[Name, Any] = {}  # those so far; a recording can hold any of them
        self.cache = Cache()
        self._recording, self._find_antiderivative = recording, find_antiderivative
        self._pinned: dict[tuple[str, str], Case] = {}

    @property
    def kit_id(self) -> str:
        """Identifies what students are asked for."""
        if self._recording:
            return self._recording.kit
        questions = (*self.assignment.questions, *self.assignment.dropped)
        asked = [(q.name, q.parameters, (q.reference.__doc__ or "").split()) for q in questions]
        return f"{seed(self.assignment.name, repr(sorted(asked))):064x}"[:8]

    def pinned(self, question: Question, check: CaseCheck, case: Case) -> "Key":
        """A new key in which the check has this one case."""
        key = Key(self.assignment, self.secret, self._recording, self._find_antiderivative)
        key._pinned[question.name, check.title] = case
        return key

    def rng(self, question: Question, check: Check) -> np.random.Generator:
        """A new generator for the check. Public cases are the same under every secret."""
        public = isinstance(check, CaseCheck) and check.visibility == "visible"
        secret = "public" if public else self.secret or "no secret"
        return np.random.default_rng(seed(secret, question.name, check.title))

    def _answer(self, name: Name, work_out: Callable[[], T]) -> T:
        if name not in self.answers:
            packed = self._recording.entries.get(repr(name)) if self._recording else None
            self.answers[name] = unpack(packed, self.assignment.modules) if packed else work_out()
        answer: T = self.answers[name]
        return answer

    def antiderivative(self, question: Question) -> tuple[str, str] | None:
        """The question of which this one is the derivative, and in which parameter."""
        find = self._find_antiderivative
        name = ("antiderivative", question.name)
        return self._answer(name, lambda: find(self, question) if find else None)

    def cases(self, question: Question, check: CaseCheck) -> list[Case]:
        """The check's arguments, each with the reference's answer."""
        if pinned := self._pinned.get((question.name, check.title)):
            return [pinned]

        def work_out() -> list[Case]:
            inputs = draw(check, self.rng(question, check))
            return [self.solve(question, check, args) for args in inputs]

        return self._answer(("cases", question.name, check.title), work_out)

    def solve(self, question: Question, check: CaseCheck, args: tuple[Any, ...]) -> Case:
        """The case for these arguments. The check's judge must accept the reference's answer."""
        try:
            return self._solve(question, check, args, LIBRARIES)
        except Fault:
            if not loaded_libraries():
                raise
            with contextlib.suppress(Fault):  # a judge may be written for frames as bare arrays
                return self._solve(question, check, args, ())
            raise

    def _solve(
        self, question: Question, check: CaseCheck, args: tuple[Any, ...], keep: tuple[str, ...]
    ) -> Case:
        given = _run(question, question.reference, args, "the reference", keep)
        expected = given.call.value
        if check.expected:
            plain = replace(question, methods=())
            expected = _run(plain, check.expected, args, "`expected`", keep).call.value
        case = Case(args, given.call.value, expected)
        try:
            refused = refusal(check.judge(given.call, expected))
        except CodecError:
            raise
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
            given = _call_locally(question, mistake.function, case.args, case.libraries)
            return behaviour(judge(check, index, case, given))

        return self._answer(("mistake", question.name, mistake.id, check.title, index), work_out)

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

        return self._answer(("altered", question.name, check.title, index, name), work_out)


def _call_locally(
    question: Question,
    function: Function | None,
    args: tuple[Any, ...],
    keep: tuple[str, ...],
) -> Attempt:
    worker = Local({question.name: function})
    worker.allow(question.seconds, float("inf"))
    return attempt(worker, question, args, keep=keep)


def _run(
    question: Question, function: Function | None, args: Any, who: str, keep: tuple[str, ...]
) -> Attempt:
    given = _call_locally(question, function, args, keep)
    if failure := given.failure:
        at = f" at {failure.where}" if failure.where else ""
        raise Fault(f"{who} failed{at}: {failure.message}")
    return given


def draw(check: CaseCheck, rng: np.random.Generator) -> list[tuple[Any, ...]]:
    """The arguments of each of the check's cases."""
    if not callable(check.inputs):
        drawn = check.inputs
    elif inspect.isgenerator(first := check.inputs(rng)) or isinstance(first, list):
        drawn = list(first)
    else:
        drawn = [first, *(check.inputs(rng) for _ in range(check.count - 1))]
    if not drawn:
        raise Fault("its `inputs` gave no case")
    return [args if isinstance(args, tuple) else (args,) for args in drawn]
