"""The answer key: each check's cases, with what the reference and the mistakes make of them.

Everything is worked out on first use and then kept, so a class pays for it once.
"""

import contextlib
import hashlib
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import replace

from mlgrade.assignment.model import (
    Assignment,
    CaseCheck,
    Check,
    Function,
    Mistake,
    Question,
    companions,
)
from mlgrade.assignment.secret import seed
from mlgrade.assignment.stages import Stage
from mlgrade.errors import blame
from mlgrade.expectations.values import Mismatch
from mlgrade.files import working_in
from mlgrade.grading.trials import Behaviour, Case, Change, behaviour
from mlgrade.model.plan import Setup
from mlgrade.runners.authored.calls import Attempt, attempt, attempt_case
from mlgrade.runners.authored.extras import compare_extras
from mlgrade.runners.authored.judging import refusal, try_case
from mlgrade.runners.authored.recording import Recording, unpack
from mlgrade.runners.authored.setups import Fault as Fault
from mlgrade.runners.authored.setups import check_arguments, check_gradients, first_modes, settled
from mlgrade.sandbox.local import Local
from mlgrade.values import wire
from mlgrade.values.codec import CodecError
from mlgrade.values.registry import LIBRARIES, loaded_libraries
from mlgrade.values.seeds import torch_seeded

T = TypeVar("T")
Name = tuple[str | int, ...]
_NAN = (
    "the reference's answer holds NaN: if students must return it too, compare with "
    "`equal_nan=True`, as in `judge=close(equal_nan=True)`; if not, change the inputs"
)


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

    def answer(self, name: Name, work_out: Callable[[], T]) -> T:
        """The answer of that name: as it was recorded, or else worked out once."""
        if name not in self.answers:
            packed = self._recording.entries.get(repr(name)) if self._recording else None
            self.answers[name] = unpack(packed, self.assignment.modules) if packed else work_out()
        answer: T = self.answers[name]
        return answer

    def antiderivative(self, question: Question) -> tuple[str, str] | None:
        """The question of which this one is the derivative, and in which parameter."""
        find = self._find_antiderivative
        name = ("antiderivative", question.name)
        return self.answer(name, lambda: find(self, question) if find else None)

    def cases(self, question: Question, check: CaseCheck) -> list[Case]:
        """The check's arguments, each with the reference's answer."""
        if pinned := self._pinned.get((question.name, check.title)):
            return [pinned]

        def work_out() -> list[Case]:
            inputs = draw(check, self.rng(question, check), question.workspace)
            return [self.solve(question, check, args) for args in inputs]

        return self.answer(("cases", question.name, check.title), work_out)

    def solve(
        self, question: Question, check: CaseCheck, args: tuple[Any, ...], like: Case | None = None
    ) -> Case:
        """The case for these arguments. The check's judge must accept the reference's answer.

        Its seed for torch follows from the arguments, unless it is to be `like` another's.
        """
        check_arguments(question, check, args)
        setup = Setup(like.setup.seed if like else _seed_of(args) if question.torch else None)
        try:
            return self._solve(question, check, args, setup, LIBRARIES)
        except Fault:
            if not loaded_libraries():
                raise
            with contextlib.suppress(Fault):  # a judge may be written for frames as bare arrays
                return self._solve(question, check, args, setup, ())
            raise

    def _solve(
        self,
        question: Question,
        check: CaseCheck,
        args: tuple[Any, ...],
        setup: Setup,
        keep: tuple[str, ...],
    ) -> Case:
        def run(setup: Setup) -> Attempt:
            worker = self.local(question, question.reference, question.seconds)
            return _sound(attempt_case(worker, question, check, args, setup, keep), "the reference")

        given = run(setup := replace(setup, modes=first_modes(check)))
        if given.performed.weights:
            setup = settled(check, setup, given.performed)
            given = run(replace(setup, loads_drawn=True))  # it may draw from numpy
        expected = given.call.value
        if check.expected:
            worker = self.local(question, check.expected, question.seconds)
            stage = Stage(name=question.name, module=question.module)
            expected = _sound(attempt(worker, [stage], args, keep), "`expected`").call.value
        case = Case(args, given.call.value, expected, setup, given.performed.extras)
        check_gradients(check, case.extras)
        try:
            refused = refusal(check.judge(given.call, expected))
            compare_extras(case.extras, case.extras, check.judge)  # which NaN in any mode fails
        except CodecError:
            raise
        except Exception as error:
            if isinstance(error, Mismatch) and "NaN" in str(error):
                raise Fault(_NAN) from None
            cause = blame(error, self.assignment.folder)
            raise Fault(f"its judge(call, expected) fails on the reference: {cause}") from None
        if refused:
            raise Fault("its judge rejects the reference")
        return case

    def names(self, question: Question, function: Function | None) -> dict[str, Any]:
        """The solution's names, with `function` and its companions in place of the reference."""
        modules = self.assignment.modules
        homes = (*(stage.module for stage in question.stages), question.module)
        own = {k: v for home in homes if home in modules for k, v in vars(modules[home]).items()}
        return own | companions(function) | {question.name: function}

    def names_used(self, question: Question) -> set[tuple[str, str]]:
        """The modules and names that the question's checks have so far asked a `Local` for."""
        return self.cache.get(("names used", question.name), set)

    def local(self, question: Question, function: Function | None, seconds: float = 60) -> Local:
        """A worker in this process, in which `function` answers the question."""
        worker = Local(self.names(question, function), used=self.names_used(question))
        worker.workspace = question.workspace
        worker.allow(seconds, float("inf"))
        return worker

    def mistaken(
        self, question: Question, mistake: Mistake, check: CaseCheck, index: int
    ) -> Behaviour:
        """What a named mistake does on one case."""

        def work_out() -> Behaviour:
            case = self.cases(question, check)[index]
            worker = self.local(question, mistake.function, question.seconds)
            return behaviour(try_case(worker, question, check, index, case))

        return self.answer(("mistake", question.name, mistake.id, check.title, index), work_out)

    def altered(
        self, question: Question, check: CaseCheck, index: int, name: str, change: Change
    ) -> Case | None:
        """One case with its arguments changed, if the reference accepts them."""

        def work_out() -> Case | None:
            if question.reference is None:
                return None
            try:
                case = self.cases(question, check)[index]
                if (args := change(case.arrays)) is None:
                    return None
                return self.solve(replace(question, seconds=1), check, case.like(args), case)
            except Exception:  # these arguments break some promise of the question's
                return None

        return self.answer(("altered", question.name, check.title, index, name), work_out)


def _sound(given: Attempt, who: str) -> Attempt:
    if failure := given.failure:
        at = f" at {failure.where}" if failure.where else ""
        raise Fault(f"{who} failed{at}: {failure.message}")
    return given


def _seed_of(args: tuple[Any, ...]) -> int:
    """So that a saved case gets the same weights again."""
    return seed(hashlib.sha256(wire.encode(args, lambda _: None)).hexdigest()) % 2**32


def torch_seed(rng: np.random.Generator) -> int:
    """A seed for torch's generator that goes with this one, from which nothing is drawn."""
    return seed(repr(rng.bit_generator.state))


def draw(check: CaseCheck, rng: np.random.Generator, workspace: str = "") -> list[tuple[Any, ...]]:
    """The arguments of each of the check's cases."""
    with torch_seeded(torch_seed(rng)), working_in(workspace):
        return _draw(check, rng)


def _draw(check: CaseCheck, rng: np.random.Generator) -> list[tuple[Any, ...]]:
    if not callable(check.inputs):
        drawn = check.inputs
    elif inspect.isgenerator(first := check.inputs(rng)) or isinstance(first, list):
        drawn = list(first)
    else:
        drawn = [first, *(check.inputs(rng) for _ in range(check.count - 1))]
    if not drawn:
        raise Fault("its `inputs` gave no case")
    return [args if isinstance(args, tuple) else (args,) for args in drawn]
