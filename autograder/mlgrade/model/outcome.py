"""What came of one call to student code."""

from typing import Any

from msgspec import Struct

# Failures after which the worker is gone, and a later call needs a new one.
FATAL = ("time_limit", "crash")
LIMITS = (*FATAL, "memory_limit", "recursion_limit", "unsendable")
TRANSPORT = "transport"  # we failed to move a value, which is never the student's fault


class Failure(Struct, frozen=True, array_like=True):
    """Why a call gave no value. Student code can choose every string here."""

    id: str
    message: str
    exceptions: tuple[
        str, ...
    ] = ()  # the built-in classes that it is an instance of, nearest first
    where: str = ""  # the innermost line of the student's own code
    function: str = ""
    line: str = ""


class Outcome(Struct, frozen=True):
    value: Any = None  # with a failure, the exception itself where that can be reached
    failure: Failure | None = None
    changed: tuple[int | str, ...] = ()  # the modified arguments, by position or keyword
    output: str = ""
    size: int = 0  # of the reply, in bytes


class StudentError(Exception):
    """Student code failed where a value was needed."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure
