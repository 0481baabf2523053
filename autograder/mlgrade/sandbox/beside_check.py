"""Runs a check of checks.py in the worker, where it holds the student's real objects."""

import importlib
import io
import operator
import pickle
from typing import Any

from mlgrade.sandbox.plans import Lookup, Student
from mlgrade.values.codec import CodecError


class _Unpickler(pickle.Unpickler):
    """For what the grader sends. Nothing is ever unpickled the other way."""

    def persistent_load(self, pid: Any) -> Any:
        module = importlib.import_module(pid[0])
        return operator.attrgetter(pid[1])(module) if pid[1] else module


class _Student(Student):
    def __init__(self, lookup: Lookup, module: str, name: str) -> None:
        def find(member: str) -> Any:
            self.used = True
            return lookup(module, member)

        super().__init__(find, name)
        self.used = False
        self.entries: list[tuple[str, float, str]] = []

    def observe(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError("beside the student's code there is no `observe`; call student(...)")

    def leaderboard(self, name: str, value: float, order: str = "desc") -> None:
        self.entries.append((name, float(value), order))


def run_check(lookup: Lookup, module: str, name: str, code: bytes, rng: Any) -> tuple[Any, ...]:
    """Its verdict, its complaint, the mistake named, whether it used the work, and its posts."""
    try:
        check = _Unpickler(io.BytesIO(code)).load()
    except Exception as error:
        raise CodecError(f"the check's code ({type(error).__name__}: {error})") from None
    student = _Student(lookup, module, name)
    try:
        return check(student, rng), None, None, student.used, student.entries
    except AssertionError as error:
        said = str(error).strip()[:2000] or "An assertion of this check failed."
        return None, said, getattr(error, "cause", None), student.used, student.entries
