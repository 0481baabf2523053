"""What went wrong during a test, kept where the test cannot swallow it."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from mlgrade.model.outcome import Failure
from mlgrade.sandbox.limits import OutOfTime

UNSUPPORTED = "unsupported"  # the test needs something that cannot cross the wire
UNFAIR = "unfair_comparison"
PARTIAL = "partial"  # nothing failed, but the test set less than full marks
SKIPPED = "skipped"
FAILED = "failed"  # an assertion, or any other exception in the test's own code


class TestAborted(BaseException):
    """Ends a test. Not an Exception, so that `assertRaises(Exception)` lets it through."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class TestState:
    """The first failure of the running test, and any doubt about it."""

    def __init__(self, fatal: dict[str, Failure] | None = None) -> None:
        # Top-level statements and shared fixtures that have cost a worker, and are not run again.
        self.fatal = {} if fatal is None else fatal
        self.announce: Callable[[str], object] = str  # is told which of those is running
        self._steps = [""]
        self.reset()

    def reset(self, score: Callable[[], Any] = lambda: None) -> None:
        """Begin a test. `score` gives the partial credit that it has set so far."""
        self._score = score
        self.failure: Failure | None = None
        self.earned: Any = None  # the partial credit at the moment of the failure
        self.raised: tuple[BaseException, Failure] | None = None  # the student's last exception
        self.doubt = ""  # a reason for a person to look
        self.calls = 0  # requests to the student's process
        self.unseen, self.strained = "", False  # see `TestOutcome`

    @contextlib.contextmanager
    def aside(self) -> Iterator[None]:
        """For a module that is imported in the middle of a test, or of another module."""
        before = dict(vars(self))
        self.reset()
        try:
            yield
        finally:
            vars(self).update(before)

    @contextlib.contextmanager
    def step(self, key: str) -> Iterator[None]:
        """Run something that several tests share, unless it is known to be fatal."""
        if failure := self.fatal.get(key):
            self.abort(failure)
        self._steps.append(key)
        self.announce(key)
        try:
            yield
        finally:
            self._steps.pop()
            self.announce(self._steps[-1])

    def died(self, failure: Failure) -> None:
        """The worker has just been lost. If a shared step was running, that is to blame."""
        if self._steps[-1]:
            self.fatal.setdefault(self._steps[-1], failure)

    def note(self, failure: Failure) -> None:
        """Fail the test, and let it run on."""
        if not self.failure:
            self.failure, self.earned = failure, self._score()

    def abort(self, failure: Failure) -> NoReturn:
        """End the test with this failure."""
        self.note(failure)
        raise TestAborted(failure)

    def blame(self, error: BaseException) -> Failure:
        """Why an exception ended a test: the student's own failure, if that is where it began."""
        if isinstance(error, TestAborted):
            return error.failure
        if isinstance(error, OutOfTime):
            return Failure("time_limit", str(error))
        if self.raised:
            original, failure = self.raised
            # Python turns a module's AttributeError into an ImportError.
            if error is original or (isinstance(error, ImportError) and not failure.exceptions):
                return failure
        if isinstance(error, AssertionError):
            return Failure(FAILED, str(error))
        return Failure(FAILED, f"{type(error).__name__}: {error}")
