"""Imports a suite afresh. A statement that fails costs only the tests that use its names."""

import builtins
import contextlib
import importlib
import os
import sys
import unittest
from collections.abc import Callable, Collection, Iterator, Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from mlgrade.model.outcome import Failure
from mlgrade.runners.suite.environment import SUBMISSION, guarded_builtins
from mlgrade.runners.suite.state import TestAborted, TestState, unsupported
from mlgrade.runners.suite.student import StudentModules
from mlgrade.runners.suite.suite_code import Statement, SuiteCode
from mlgrade.sandbox.limits import OutOfTime

_PREFIXES = ("autograder.submission.", "submission.")
_CONTAINERS = (list, dict, set, np.ndarray)


class _Builtins(dict[str, Any]):
    """The last place where a module looks for a name, and so where a lost one is noticed."""

    def __init__(self, importer: "Importer", lost: dict[str, Failure]) -> None:
        super().__init__(guarded_builtins(importer.state), __import__=builtins.__import__)
        self._importer, self._lost = importer, lost

    def __missing__(self, name: str) -> Any:
        if name not in self._lost and name in vars(builtins):
            return vars(builtins)[name]
        if failure := self._lost.get(name) or self._importer.lost.get(name):
            self._importer.state.abort(failure)
        raise KeyError(name)


class Importer:
    def __init__(
        self,
        code: SuiteCode,
        graded: Collection[str],
        state: TestState,
        fatal: dict[CodeType, Failure],
    ) -> None:
        """`fatal` holds the statements that have cost a worker. They are not run again."""
        self.state = state
        self.student: StudentModules | None = (
            None  # without one, the solution takes the student's place
        )
        self.strict = False  # whether a statement that fails raises
        self.lost: dict[str, Failure] = {}
        self.modules: dict[str, ModuleType] = {}  # the suite's own
        self._code, self._graded, self._fatal = code, graded, fatal
        self._folder, self._solution = str(code.folder), str(code.folder / "solution")
        self._path = list(sys.path)
        self._names: set[str] = set()

    @contextlib.contextmanager
    def installed(self) -> Iterator[None]:
        homes = (self._folder, os.path.join(self._folder, "tests"), self._solution)
        tops = {name.removesuffix(".py") for home in homes for name in os.listdir(home)}
        tops = {t for t in tops - sys.stdlib_module_names if self._locate(t, homes)}
        tops |= {name.partition(".")[0] for name in (*self._graded, *_PREFIXES)}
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

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        top, last = name.partition(".")[0], name.rpartition(".")[2]
        prefix = next((p for p in _PREFIXES if name.startswith(p)), "")
        own = name.removeprefix(prefix)
        if own in self._graded:
            return self._students(name, own)
        if any(other.startswith(f"{name}.") for other in _PREFIXES):
            return self._spec(name, None, [])
        if any(other.startswith(f"{own}.") for other in self._graded):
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
        return next(filter(None, (self._code.locate(home, name) for home in homes)), None)

    def _solutions(self, name: str) -> Path | None:
        *parents, last = name.split(".")
        return self._code.locate(os.path.join(self._solution, *parents), last)

    def _students(self, name: str, own: str) -> ModuleSpec | None:
        if self.student:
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
        elif Path(spec.origin).parent == self._code.folder / "tests" and not spec.parent:
            scope["__package__"], scope["__spec__"] = "tests", None  # for `from . import helpers`
        statements = self._code.statements(Path(spec.origin))
        if self.student:
            self.student.link.globals.seeded = self._code.seeds
        for statement in statements:
            with self.state.apart():
                failure = self._fatal.get(statement.code) or self._execute(statement, scope)
            if failure:
                # A test must not pass by looping over a list that the statement failed to fill.
                filled = (n for n in statement.changes if isinstance(scope.get(n), _CONTAINERS))
                for name in (*statement.binds, *filled):
                    scope.pop(name, None)
                    lost[name] = self.lost[name] = failure

    def _execute(self, statement: Statement, scope: dict[str, Any]) -> Failure | None:
        alive, known = self.student and not self.student.link.worker.dead, len(self._fatal)
        try:
            exec(statement.code, scope)
        except unittest.SkipTest:
            raise
        except (Exception, SystemExit, TestAborted, OutOfTime) as error:
            if self.strict and isinstance(error, TestAborted) and self.state.failure:
                raise RuntimeError(unsupported(self.state.failure.message)) from None
            if self.strict:
                raise
            lost = self.lost.get(statement.imports) if isinstance(error, ImportError) else None
            self.state.note(lost or self.state.blame(error))
        failure = self.state.failure
        if failure and alive and self.student and self.student.link.worker.dead:
            if len(self._fatal) == known:  # or else the fault is in a module that it imports
                self._fatal[statement.code] = failure
            raise TestAborted
        return failure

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
