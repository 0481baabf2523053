"""Sends a property check to the student's process, and nothing else of the staff's with it."""

import inspect
import io
import sys
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct

from mlgrade.assignment.model import Assignment, PropertyCheck, Question
from mlgrade.expectations.call import Call
from mlgrade.expectations.values import Mismatch
from mlgrade.model.outcome import Failure, StudentError
from mlgrade.runners.authored.calls import Attempt
from mlgrade.runners.authored.key import Fault
from mlgrade.sandbox.peer import checked
from mlgrade.sandbox.worker import Worker, raise_if_ours
from mlgrade.values import wire

_RECORDS = ("mlgrade.assignment.authoring", "mlgrade.assignment.model")
_STAFF_FILES = ("checks", "mistakes", "variants")


class _Result(Struct, array_like=True):
    returned: Any
    complaint: str | None
    cause: str | None
    used: bool
    entries: list[tuple[str, float, str]]


class Beside:
    """Runs a check in a worker. Its attributes are those that a `StudentFunction` ends with."""

    def __init__(self, worker: Worker, question: Question, code: bytes) -> None:
        self._worker, self._question, self._code = worker, question, code
        self.last: Attempt | None = None
        self.output = ""
        self.entries: list[tuple[str, float, str]] = []

    def run(self, rng: np.random.Generator) -> Any:
        """What the check returned. A failed expectation is raised here."""
        question = self._question
        self._worker.peer.keep = ()
        outcome = self._worker.request("check", question.module, question.name, (self._code, rng))
        raise_if_ours(outcome.failure)
        self.output = outcome.output
        if outcome.failure:
            raise StudentError(outcome.failure)
        try:
            result = checked(outcome.value, _Result)
        except wire.WireError:
            raise StudentError(Failure("crash", "it interfered with the check")) from None
        self.last = Attempt(Call({}, None)) if result.used else None
        self.entries = result.entries
        if result.complaint is not None:
            raise Mismatch(result.complaint[:2000], cause=result.cause)
        return result.returned


def pickled(assignment: Assignment, function: Any) -> bytes:
    """A check or a helper, with the functions and data that it names. Raises Fault."""
    import cloudpickle

    config = assignment.config
    others = {
        id(other.run)
        for each in (*assignment.questions, *assignment.dropped)
        for other in each.checks
        if isinstance(other, PropertyCheck) and other.run is not function
    }
    package = (config.reference or "").partition(".")[0]

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, value: Any) -> tuple[str, str] | None:
            if type(value).__module__ in _RECORDS:
                raise Fault("it runs beside the student's code, so it cannot use a question")
            home, file = _origin(value)
            name = getattr(value, "__name__", "") if home else ""
            if id(value) in others or (inspect.ismodule(value) and home in _STAFF_FILES):
                raise Fault(f"it runs beside the student's code, so it cannot use {name}")
            in_solution = file.is_relative_to(assignment.folder / "solution")
            # A helper is unpickled before the worker can import anything of the course's.
            if in_solution and _is_given(assignment, file) and not inspect.isclass(function):
                if "<" in getattr(value, "__qualname__", ""):
                    return None
                return home, getattr(value, "__qualname__", "")
            if (in_solution or (package and home.partition(".")[0] == package)) and not (
                config.reference_beside
            ):
                raise Fault(
                    f"it would take the solution's {name} to the student's process. Work the "
                    "answer out in the check, or set `reference_beside = true` in assignment.toml"
                )
            return None

    by_value = [sys.modules[package]] if package in sys.modules else []
    data = io.BytesIO()
    try:
        for module in by_value:
            cloudpickle.register_pickle_by_value(module)
        Pickler(data).dump(function)
    except Fault:
        raise
    except Exception as error:
        raise Fault(f"its code cannot be sent to the student's process: {error}") from None
    finally:
        for module in by_value:
            cloudpickle.unregister_pickle_by_value(module)
    return data.getvalue()


def _origin(value: Any) -> tuple[str, Path]:
    """The module and the file that hold the code of a module, function or class."""
    if inspect.ismodule(value):
        return value.__name__, Path(getattr(value, "__file__", None) or "")
    members = vars(value).values() if inspect.isclass(value) else [value]
    function = next(filter(inspect.isfunction, members), None)
    if function is None:
        return "", Path()
    return str(value.__module__), Path(function.__code__.co_filename)


def _is_given(assignment: Assignment, file: Path) -> bool:
    """The worker has its own copy of such a file, whose classes the student's code uses too."""
    return file.relative_to(assignment.folder / "solution").as_posix() in assignment.given
