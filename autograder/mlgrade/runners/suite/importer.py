"""Imports a suite afresh. A statement that fails costs only the tests that use its names."""

import builtins
import contextlib
import importlib
import os
import sys
import unittest
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

import numpy as np

from mlgrade.model.outcome import Failure
from mlgrade.model.report import Diagnosis
from mlgrade.runners.suite.paths import SUBMISSION
from mlgrade.runners.suite.records import Layout
from mlgrade.runners.suite.state import FAILED, TestAborted, TestState
from mlgrade.runners.suite.suite_code import Statement, SuiteCode
from mlgrade.sandbox.limits import OutOfTime

_PREFIXES = ("autograder.submission.", "submission.")
_CONTAINERS = (list, dict, set, np.ndarray)


class Student(Protocol):
    """The student's modules, in another process or in this one."""

    native: Collection[str]  # the top-level names that Python's own search is left to find
    builtins: Mapping[str, Any]  # what the suite gets in place of Python's own

    def module(self, name: str) -> ModuleType: ...
    def failure_behind(self, error: BaseException) -> Failure | None: ...
    def missing_anywhere(self, name: str) -> Failure | None: ...
    def relate(self, error: BaseException) -> Diagnosis | None: ...


class _Builtins(dict[str, Any]):
    """The last place where a module looks for a name, and so where a lost one is noticed."""

    def __init__(self, importer: "Importer", lost: dict[str, Failure]) -> None:
        student = importer.student
        super().__init__(student.builtins if student else {}, __import__=builtins.__import__)
        self._importer, self._lost = importer, lost

    def __missing__(self, name: str) -> Any:
        if name not in self._lost and name in vars(builtins):
            return vars(builtins)[name]
        if failure := self._lost.get(name) or self._importer.lost.get(name):
            self._importer.state.abort(failure)
        raise KeyError(name)


class Importer:
    """Finds the suite's modules and the student's for Python's own import system."""

    def __init__(
        self, code: SuiteCode, layout: Layout, state: TestState, student: Student | None
    ) -> None:
        """Without a `student` the solution takes that place, and a statement that fails raises."""
        self.code, self.state, self.student, self._graded = code, state, student, layout.graded
        self._given = layout.given
        self.error: BaseException | None = None  # the first that was raised so
        self.lost: dict[str, Failure] = {}
        self.modules: dict[str, ModuleType] = {}  # the suite's own
        self._native = student.native if student else ()
        self._folder, self._solution = str(code.folder), str(code.folder / "solution")
        self._path = list(sys.path)
        self._names: set[str] = set()

    @contextlib.contextmanager
    def installed(self) -> Iterator[None]:
        folders = (self._folder, os.path.join(self._folder, "tests"), self._solution)
        homes = list(filter(os.path.isdir, folders))
        tops = {name.removesuffix(".py") for home in homes for name in os.listdir(home)}
        tops = {t for t in tops - sys.stdlib_module_names if self._locate(t, homes)}
        tops |= {name.partition(".")[0] for name in (*self._graded, *_PREFIXES)}
        tops.difference_update(self._native)
        hidden = {n: sys.modules.pop(n) for n in list(sys.modules) if n.partition(".")[0] in tops}
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            for name in self._names:
                sys.modules.pop(name, None)
            sys.modules.update(hidden)
            for entry in set(sys.path) - set(self._path):
                sys.path_importer_cache.pop(entry, None)
            sys.path[:] = self._path

    def file_of(self, module: str) -> str | None:
        """The path of one of the suite's modules, from the assignment's folder."""
        file = self.modules[module].__file__ if module in self.modules else None
        return Path(file).relative_to(self._folder).as_posix() if file else None

    def is_students(self, error: BaseException) -> bool:
        """Whether the student's code raised this in this very process."""
        return bool(self.student and self.student.failure_behind(error))

    def blame(self, error: BaseException) -> Failure:
        """Why an exception ended a test or a statement."""
        failure, student = self.state.blame(error), self.student
        if not student or failure.id != FAILED or isinstance(error, TestAborted):
            return failure
        if found := student.failure_behind(error):
            return found
        if type(error) is NameError and error.name:  # `import *` did not bring it
            return self.lost.get("*") or student.missing_anywhere(error.name) or failure
        return failure

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        top, last = name.partition(".")[0], name.rpartition(".")[2]
        prefix = next((p for p in _PREFIXES if name.startswith(p)), "")
        own = name.removeprefix(prefix)
        if top in self._native:
            self._homes()
            return None
        if own in self._graded:
            return self._students(name, own)
        if any(other.startswith(f"{name}.") for other in _PREFIXES):
            return self._spec(name, None, [])
        if any(other.startswith(f"{own}.") for other in self._graded):
            if own in self._given:
                return self._students(name, own)
            return self._spec(name, None, [os.path.join(self._folder, *own.split("."))])
        if path is None:
            homes = [] if top in sys.stdlib_module_names else self._homes()
        else:
            homes = list(path) if top in self._names and not prefix else []
        if found := self._locate(last, homes):
            package = found if found.is_dir() else found.parent
            inside = [str(package)] if found.is_dir() or found.stem == "__init__" else None
            return self._spec(name, None if found.is_dir() else found, inside)
        if prefix or (top not in sys.stdlib_module_names and self._solutions(own)):
            return self._students(name, own)
        return None

    def _homes(self) -> list[str]:
        """The assignment's folders that the suite may import from, as it has arranged them."""
        homes = []
        for entry in (entry for entry in sys.path if entry not in self._path):
            home = os.path.abspath(entry)
            if not f"{home}/".startswith(f"{self._folder}/"):
                home = home.replace("/autograder/source", self._folder, 1)
            inside = f"{home}{os.sep}".startswith(self._folder + os.sep)
            if inside or f"{home}/".startswith(f"{SUBMISSION}/"):
                sys.path_importer_cache[entry] = None  # Python's own search must pass it by
            if inside and "submission" not in Path(home).relative_to(self._folder).parts:
                homes.append(home)
        return [*homes, os.path.join(self._folder, "tests"), self._folder]

    def _locate(self, name: str, homes: Sequence[str]) -> Path | None:
        return next(filter(None, (self.code.locate(home, name) for home in homes)), None)

    def _solutions(self, name: str) -> Path | None:
        *parents, last = name.split(".")
        return self.code.locate(os.path.join(self._solution, *parents), last)

    def _students(self, name: str, own: str) -> ModuleSpec | None:
        top = own.partition(".")[0]
        # The tests have their own copy of a given module, unless it is in the student's package.
        copied = own in self._given and not any(f"{g}.".startswith(f"{top}.") for g in self._graded)
        if self.student and not copied:
            module = self.student.module(own)
        elif own != name:
            module = importlib.import_module(own)
        elif found := self._solutions(own):
            inside = [str(found.parent)] if found.stem == "__init__" else None
            return (
                self._spec(name, found, inside) if found.is_file() else self._spec(name, None, [])
            )
        else:
            return None
        spec = self._spec(name, None, None)
        spec.loader_state = module
        return spec

    def _spec(self, name: str, file: Path | None, inside: list[str] | None) -> ModuleSpec:
        self._names.add(name)
        loader: Any = self
        spec = ModuleSpec(name, loader, origin=str(file) if file else None)
        spec.has_location, spec.submodule_search_locations = file is not None, inside
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        spec = module.__spec__
        if spec and spec.loader_state is not None:
            sys.modules[spec.name] = spec.loader_state
        if not spec or not spec.origin:
            return
        self.modules[spec.name] = module
        scope, lost = vars(module), dict[str, Failure]()
        scope["__builtins__"] = _Builtins(self, lost)
        if spec.name.startswith("solution."):
            scope["__builtins__"]["__import__"] = self._import_within_solution
        elif Path(spec.origin).parent == self.code.folder / "tests" and not spec.parent:
            scope["__package__"], scope["__spec__"] = "tests", None  # for `from . import helpers`
        try:
            statements = self.code.statements(Path(spec.origin))
        except SyntaxError as error:
            self.error = self.error or error
            raise
        for index, statement in enumerate(statements):
            with self.state.aside():
                failure = self._execute(f"{spec.origin} {index}", statement, scope)
            if failure:
                # A test must not pass by looping over a list that the statement failed to fill.
                filled = (n for n in statement.changes if isinstance(scope.get(n), _CONTAINERS))
                for name in (*statement.binds, *filled):
                    scope.pop(name, None)
                    lost[name] = self.lost[name] = failure

    def _execute(self, key: str, statement: Statement, scope: dict[str, Any]) -> Failure | None:
        known = len(self.state.fatal)
        try:
            with self.state.step(key):
                exec(statement.code, scope)
        except unittest.SkipTest:
            raise
        except (Exception, SystemExit, TestAborted, OutOfTime) as error:
            if not self.student:
                self.error = self.error or error
                raise
            lost = self.lost.get(statement.imports) if isinstance(error, ImportError) else None
            self.state.note(lost or self.blame(error))
        if len(self.state.fatal) > known:  # the worker has gone, so this import is of no use
            raise TestAborted(list(self.state.fatal.values())[-1])
        return self.state.failure

    def _import_within_solution(
        self, name: str, scope: Any = None, _: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        """One file of the solution imports another, and never the student's of that name."""
        top = name.partition(".")[0]
        load: Callable[..., ModuleType] = builtins.__import__
        if level or not self._solutions(top):
            return load(name, scope, None, fromlist, level)
        module = load(f"solution.{name}", scope, None, fromlist)
        return module if fromlist else sys.modules[f"solution.{top}"]
