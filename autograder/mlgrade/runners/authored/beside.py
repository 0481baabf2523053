"""Sends a property check to the student's process, and nothing else of the staff's with it."""

import contextlib
import inspect
import io
import sys
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
from msgspec import Struct

from mlgrade.assignment.model import Assignment, PropertyCheck, Question
from mlgrade.expectations.call import Call
from mlgrade.expectations.values import Mismatch
from mlgrade.files import module_name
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

    def __init__(
        self, worker: Worker, assignment: Assignment, question: Question, code: bytes
    ) -> None:
        given = _given(assignment)
        self._given = {k: module for k, module in assignment.modules.items() if k in given}
        self._worker, self._question, self._code = worker, question, code
        self.last: Attempt | None = None
        self.output = ""
        self.entries: list[tuple[str, float, str]] = []

    def run(self, rng: np.random.Generator) -> Any:
        """What the check returned. A failed expectation is raised here."""
        question = self._question
        self._worker.peer.keep = ()
        with _importable(self._given):  # for a worker in this process
            outcome = self._worker.request(
                "check", question.module, question.name, (self._code, rng)
            )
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


@contextlib.contextmanager
def _importable(modules: dict[str, ModuleType]) -> Iterator[None]:
    before = {name: sys.modules[name] for name in modules if name in sys.modules}
    sys.modules.update(modules)
    try:
        yield
    finally:
        for name in modules:
            sys.modules.pop(name, None)
        sys.modules.update(before)


def pickled(assignment: Assignment, function: Any) -> bytes:
    """A check or a helper, with the functions and data that it names. Raises Fault."""
    cloudpickle = import_module("cloudpickle")  # a kit has no such check, and does not need it
    config = assignment.config
    others = {
        id(other.run)
        for each in (*assignment.questions, *assignment.dropped)
        for other in each.checks
        if isinstance(other, PropertyCheck) and other.run is not function
    }
    root, given = assignment.folder / "solution", _given(assignment)
    solution = {module_name(path.relative_to(root).as_posix()) for path in root.rglob("*.py")}
    folder = assignment.folder
    hidden = {path.relative_to(folder).as_posix() for path in (folder / "hidden").rglob("*")}
    package = (config.reference or "").partition(".")[0]

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc, name-defined]
        def persistent_id(self, value: Any) -> tuple[str, str] | None:
            if type(value).__module__ in _RECORDS:
                raise Fault("it runs beside the student's code, so it cannot use a question")
            if type(value) is str and value in hidden:
                raise Fault(
                    f"it runs beside the student's code, which cannot open {value}. Read the file "
                    "at the top of checks.py, or let the check run apart"
                )
            home = _home(value)
            name = getattr(value, "__name__", "") if home else ""
            if id(value) in others or (inspect.ismodule(value) and home in _STAFF_FILES):
                raise Fault(f"it runs beside the student's code, so it cannot use {name}")
            if home in given:
                # The worker has its own copy, whose classes the student's code uses too. A helper
                # is unpickled before that can be imported.
                path = getattr(value, "__qualname__", "")
                return None if "<" in path or inspect.isclass(function) else (home, path)
            private = home in solution or (package and home.partition(".")[0] == package)
            if private and not config.reference_beside:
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


def _home(value: Any) -> str:
    """The module that holds the code of a module, function or class."""
    if inspect.ismodule(value):
        return value.__name__
    if inspect.isfunction(value):  # a wrapper claims the module of what it wraps
        return str(value.__globals__.get("__name__"))
    return value.__module__ if inspect.isclass(value) else ""


def _given(assignment: Assignment) -> set[str]:
    return {module_name(file) for file in assignment.given if file.endswith(".py")}
