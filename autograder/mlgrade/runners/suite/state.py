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


def unsupported(what: str) -> str:
    return f"This test needs something that cannot cross to the student's process: {what}."


class TestAborted(BaseException):
    """Ends a test. Not an Exception, so that `assertRaises(Exception)` lets it through."""


class TestState:
    """The first failure of the running test, and any doubt about it."""

    def __init__(self) -> None:
        self.reset()

    def reset(self, score: Callable[[], Any] = lambda: None) -> None:
        """Begin a test. `score` gives the partial credit that it has set so far."""
        self._score = score
        self.failure: Failure | None = None
        self.earned: Any = None  # the partial credit at the moment of the failure
        self.raised: tuple[BaseException, Failure] | None = None  # the student's last exception
        self.doubt = ""  # a reason for a person to look

    @contextlib.contextmanager
    def apart(self) -> Iterator[None]:
        """For a module that is imported in the middle of a test, or of another module."""
        before = dict(vars(self))
        self.reset()
        try:
            yield
        finally:
            vars(self).update(before)

    def note(self, failure: Failure) -> None:
        """Fail the test, and let it run on."""
        if not self.failure:
            self.failure, self.earned = failure, self._score()

    def abort(self, failure: Failure) -> NoReturn:
        """End the test with this failure."""
        self.note(failure)
        raise TestAborted

    def blame(self, error: BaseException) -> Failure:
        """Why an exception ended a test: the student's own failure, if that is where it began."""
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
