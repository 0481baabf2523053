"""Keeps the outcomes of a run of tests, and shares out their time, over any number of workers."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace

from mlgrade.grading.deadlines import Deadlines
from mlgrade.model.outcome import Failure
from mlgrade.runners.suite.records import Outcomes, Test, TestOutcome

_LATE = Failure("time_limit", "the time allowed for the whole submission ran out before this test")
_PATIENCE = 2  # parameter sets of one test that may run out of time, before the rest get a tenth


class Progress:
    """Which of `tests` comes next, and how long it may take."""

    def __init__(self, tests: Sequence[Test], seconds: float, end: float, later: int = 0) -> None:
        """`later` more tests have to be run by `end`, after these."""
        self.tests, self._seconds, self._end = tests, seconds, end
        self._deadlines = Deadlines(end, len(tests) + later)
        self._done: list[TestOutcome] = []
        self._timed_out: list[str] = []
        self.listener: Callable[..., Any] | None = None  # a `Link`'s, that is told the test too
        self.fatal: dict[str, Failure] = {}  # see `TestState.fatal`

    @property
    def remaining(self) -> Sequence[Test]:
        """Nothing, once the time has run out."""
        return self.tests[len(self._done) :] if time.monotonic() < self._end else ()

    @property
    def current(self) -> Test:
        """The next test, or the last once all have run."""
        return self.tests[min(len(self._done), len(self.tests) - 1)]

    @property
    def deadline(self) -> float:
        """When the next test must be over, by time.monotonic()."""
        return self._deadlines.after(len(self._done))

    @property
    def seconds(self) -> float:
        """The next test's limit of CPU time."""
        return self._seconds / (10 if self._timed_out.count(self.current.name) >= _PATIENCE else 1)

    def finished(self, outcome: TestOutcome) -> None:
        """Take the next test's outcome."""
        if len(self._done) < len(self.tests):
            if outcome.failure and outcome.failure.id == "time_limit":
                self._timed_out.append(self.tests[len(self._done)].name)
            self._done.append(replace(outcome, late=time.monotonic() > self.deadline))

    def outcomes(self) -> Outcomes:
        """One for each test, even if the time ran out before it."""
        missed = [TestOutcome(failure=_LATE, late=True)] * (len(self.tests) - len(self._done))
        return {t.address: o for t, o in zip(self.tests, [*self._done, *missed], strict=True)}
