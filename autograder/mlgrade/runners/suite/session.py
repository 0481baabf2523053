"""Collects a suite once and runs its tests, in this process. Each framework has a subclass."""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from mlgrade.model.outcome import Failure
from mlgrade.runners.suite.importer import Importer
from mlgrade.runners.suite.records import Address, Layout, Origin, Test, TestOutcome
from mlgrade.runners.suite.state import FAILED, PARTIAL, TestAborted
from mlgrade.sandbox.proxy import tie

EXCERPT = 2000
IMPORT_SECONDS = 30.0  # importing a library is slow, and is not the student's doing
Cases = dict[Address, Any]  # the framework's own objects


class Pace(Protocol):
    """Whoever keeps the time, and takes the outcomes."""

    @property
    def spent(self) -> bool:
        """Whether this session can run no further test."""

    def limited(self, extra: float = 0.0) -> AbstractContextManager[object]:
        """One test's limit of time, and `extra` seconds for the suite's own code."""

    def finished(self, outcome: TestOutcome) -> None: ...


class Session:
    """One import of the suite, which lasts as long as the student's process does."""

    def __init__(self, layout: Layout, importer: Importer, pace: Pace) -> None:
        self.layout, self.importer, self.state, self.pace = layout, importer, importer.state, pace
        self.unloaded: dict[str, Failure] = {}  # by file
        self.notes: list[str] = []  # on what is not used
        self._explained: list[tuple[BaseException, Failure]] = []

    def collect(self, files: Sequence[str], use: Callable[[Cases], None]) -> None:
        """Import these files, and `use` their tests. Everything is torn down afterwards."""
        raise NotImplementedError

    def describe(self, address: Address, case: Any, hidden: str, points: float) -> dict[str, Any]:
        """The fields of its `Test`. `hidden` is what that mark means; `points` are the default."""
        raise NotImplementedError

    def _run(self, test: Test, case: Any, following: Any) -> TestOutcome:
        raise NotImplementedError

    def run(self, tests: Sequence[Test], collected: Callable[[], None] = lambda: None) -> None:
        """Give the pace an outcome for each test in turn, for as long as this session can."""
        known = len(self.state.fatal)

        def use(cases: Cases) -> None:
            if len(self.state.fatal) > known:  # the next session will do without that statement
                return
            collected()
            found = [cases.get(test.address) for test in tests]
            for index, (test, case) in enumerate(zip(tests, found, strict=True)):
                if index and self.pace.spent:
                    return
                following = next((each for each in found[index + 1 :] if each is not None), None)
                absent = case is None
                self.pace.finished(
                    self._absent(test) if absent else self._run(test, case, following)
                )

        self.collect(list(dict.fromkeys(test.file for test in tests)), use)

    def _absent(self, test: Test) -> TestOutcome:
        lost, (_, kind, function, _) = self.importer.lost, test.address
        failure = self.unloaded.get(test.file) or lost.get(kind.partition(".")[0] or function)
        vanished = Failure(FAILED, "This test could not be set up with your code.")
        return TestOutcome(failure=failure or next(iter(lost.values()), vanished))

    def explain(self, error: BaseException) -> Failure:
        """Why this exception ended a test. A fixture's is raised again for each of its tests."""
        for known, failure in self._explained:
            if known is error:
                return failure
        failure = self.state.failure or self.importer.blame(error)
        if isinstance(error, TestAborted) or failure.id == "time_limit":
            self.state.note(failure)
        self._explained = [*self._explained[-20:], (error, failure)]
        return failure

    def _begin(self, function: Any) -> None:
        for mark in ("__score__", "__leaderboard_value__"):  # left by another parameter set
            getattr(function, "__dict__", {}).pop(mark, None)
        self.state.reset(lambda: getattr(function, "__score__", None))

    def _scored(
        self,
        test: Test,
        function: Any,
        *,
        counts: bool,
        failure: Failure | None,
        error: BaseException | None,
        output: str,
    ) -> TestOutcome:
        """The outcome by gradescope-utils' rules. A skipped test is one that never `counts`."""
        state, weight = self.state, test.weight
        score = _number(getattr(function, "__score__", None))
        value = _entry(getattr(function, "__leaderboard_value__", None))
        failure = state.failure or failure
        if state.failure:
            earned = None if tie(state.earned) else _number(state.earned)
            score = earned if earned is not None and earned < weight else 0.0
        elif not counts:
            score = 0.0
        elif score is None:
            score = 0.0 if failure else weight
        odd = ""
        if not math.isfinite(score):
            score, odd = 0.0, "something that is not a number"
        elif not failure and getattr(function, "__score__", 0) is None:
            odd = "None, which counts as full marks"
        if not failure and score < weight:
            failure = Failure(PARTIAL, "")
        student, relation = self.importer.student, None
        if failure and failure.id == FAILED and error and student:
            relation = student.relate(error)
        output = output[:EXCERPT] + ("…" if len(output) > EXCERPT else "")
        return TestOutcome(score, failure, output, value, state.doubt, relation, odd)


def decorations(function: Any) -> dict[str, Any]:
    """The fields of a `Test` that gradescope-utils' decorators have set."""

    def marked(mark: str) -> Any:
        return getattr(function, f"__{mark}__", None)

    column = marked("leaderboard_column")
    fields = {
        "visibility": marked("visibility"),
        "number": marked("number"),
        "tags": tuple(map(str, marked("tags") or ())),
        "hide_errors": str(marked("hide_errors") or ""),
        "column": column and (str(column), marked("leaderboard_sort_order")),
    }
    # gradescope-utils never scores a leaderboard's test, so it adds nothing to the maximum.
    weight = 0.0 if column else marked("weight")
    weighted = {} if weight is None else {"weight": float(weight)}
    return {name: value for name, value in fields.items() if value} | weighted


def origin(importer: Importer, file: str, kind: type | None, name: str) -> Origin:
    """Where a test that `file` has is written. A method may come from another file's class."""
    owner = next((base for base in kind.__mro__ if name in vars(base)), None) if kind else None
    if not owner:
        return file, name
    return importer.file_of(owner.__module__) or file, f"{owner.__qualname__}.{name}"


def module_at(file: str) -> str:
    """What an `Address` calls a file of tests."""
    return file.removeprefix("tests/").removesuffix(".py").replace("/", ".")


def _number(value: Any) -> float | None:
    try:
        return None if value is None else float(value)
    except (Exception, TestAborted):
        return math.nan


def _entry(value: Any) -> float | str | None:
    if isinstance(value, str):
        return str.__str__(value)[:200]
    number = _number(value)
    return number if number is not None and math.isfinite(number) else None
