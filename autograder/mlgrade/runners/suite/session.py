"""Runs a suite's tests against one worker, for as long as that lives."""

import contextlib
import importlib
import io
import math
import sys
import time
import unittest
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from mlgrade.model.outcome import Failure
from mlgrade.model.report import Diagnosis
from mlgrade.runners.suite.environment import Environment
from mlgrade.runners.suite.importer import Importer
from mlgrade.runners.suite.state import FAILED, PARTIAL, SKIPPED, TestAborted
from mlgrade.runners.suite.suite_code import SuiteCode
from mlgrade.sandbox.limits import OutOfTime, cpu_limit
from mlgrade.sandbox.proxy import tie

Address = tuple[str, str, str, int]  # a file's module, a class, a method, and which of that name
_MAX_OUTPUT = 16 << 20
_EXCERPT = 2000
_ROUNDING = 1e-6


class TestOutcome(Struct, frozen=True):
    """What one test did, with the score that gradescope-utils would give it."""

    score: float = 0.0
    failure: Failure | None = None
    output: str = ""
    value: Any = None  # for the leaderboard
    doubt: str = ""
    relation: Diagnosis | None = None
    odd_score: str = ""  # what it gave set_score, if that was no number from 0 to its weight
    late: bool = False


class _Output(io.StringIO):
    def write(self, text: str) -> int:
        return super().write(text) if self.tell() < _MAX_OUTPUT else len(text)


class _Result(unittest.TestResult):
    """gradescope-utils scores a test that passes, fails or raises, and leaves out the rest."""

    def __init__(self, explain: Callable[[BaseException], Failure]) -> None:
        super().__init__()
        self.scored = False
        self.failure: Failure | None = None
        self.error: BaseException | None = None
        self._explain = explain

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.scored = True

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        self.scored = True
        self.addSubTest(test, test, err)

    addFailure = addError

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err and not self.failure:
            self.error, self.failure = err[1], self._explain(err[1])
            if subtest is not test and self.failure.id == FAILED:
                label = str(subtest).removeprefix(str(test)).strip()
                self.failure = Failure(FAILED, f"{label} {self.failure.message}")

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.failure = self.failure or Failure(SKIPPED, f"Skipped: {reason}")

    def addExpectedFailure(self, test: unittest.TestCase, err: Any = None) -> None:
        self.failure = Failure(SKIPPED, "This test is expected to fail, and carries no points.")

    addUnexpectedSuccess = addExpectedFailure


class Session:
    def __init__(
        self, code: SuiteCode, importer: Importer, environment: Environment, seconds: float
    ) -> None:
        self.importer, self.state = importer, importer.state
        self._code, self._environment, self._seconds = code, environment, seconds
        self._module: Any = None
        self._class: Any = None
        self.unloaded: dict[str, Failure] = {}

    @property
    def dead(self) -> bool:
        student = self.importer.student
        return bool(student and student.link.worker.dead)

    def collect(self, files: list[str], deadline: float) -> dict[Address, unittest.TestCase]:
        """Import the test modules, and make a case for each test."""
        cases: dict[Address, unittest.TestCase] = {}
        seen: Counter[tuple[str, str, str]] = Counter()
        for name in files:
            try:
                # Importing a library is slow, and is not the student's doing.
                with self._limited(deadline, 30.0):
                    module = importlib.import_module(name)
                    found = unittest.TestLoader().loadTestsFromModule(module)
            except unittest.SkipTest as skip:
                self.unloaded[name] = Failure(SKIPPED, f"Skipped: {skip}")
                continue
            except (TestAborted, OutOfTime) as error:
                self.unloaded[name] = self.state.failure or self.state.blame(error)
                continue
            for case in _flatten(found):
                label = (name, type(case).__name__, case._testMethodName)
                cases[(*label, seen[label])] = case
                seen[label] += 1
        for module in self.importer.modules.values():
            self._environment.watch_assignments(self._code.assigned, vars(module))
        return cases

    def leave(self, case: unittest.TestCase | None, deadline: float) -> None:
        """Tear down whatever `case` does not share with the test before it."""
        kind, self._class = self._class, self._class if type(case) is self._class else None
        if kind and not self._class:
            self._fixture(kind.tearDownClass, deadline)
            self._fixture(kind.doClassCleanups, deadline)
        if self._module and (case is None or self._module.__name__ != type(case).__module__):
            self._fixture(getattr(self._module, "tearDownModule", None), deadline)
            self._fixture(unittest.case.doModuleCleanups, deadline)
            self._module = None

    def enter(self, case: unittest.TestCase, deadline: float) -> tuple[str, Failure] | None:
        """Set up for `case`. If that fails: the name of its module or class, and why."""
        kind = type(case)
        if not self._module and (module := sys.modules.get(kind.__module__)):
            if failure := self._fixture(getattr(module, "setUpModule", None), deadline):
                self._fixture(unittest.case.doModuleCleanups, deadline)
                return kind.__module__, failure
            self._module = module
        if not self._class and not getattr(kind, "__unittest_skip__", False):
            if failure := self._fixture(kind.setUpClass, deadline):
                self._fixture(kind.doClassCleanups, deadline)
                return f"{kind.__module__}.{kind.__qualname__}", failure
            self._class = kind
        return None

    def run(self, case: unittest.TestCase, deadline: float) -> TestOutcome:
        method = getattr(case, case._testMethodName)
        state, result = self.state, _Result(self._explain)
        state.reset(lambda: getattr(method, "__score__", None))
        weight = float(getattr(method, "__weight__", None) or 0)
        forks = self._environment.forks
        out, err, score, value = _Output(), _Output(), None, None
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            try:
                with self._limited(deadline):
                    case(result)
                    score = _number(getattr(method, "__score__", None))
                    value = _entry(getattr(method, "__leaderboard_value__", None))
            except (Exception, TestAborted, OutOfTime) as error:
                state.note(state.blame(error))
            if student := self.importer.student:
                student.link.settle(self._environment.forks > forks)
        failure = state.failure or result.failure
        if state.failure:
            earned = None if tie(state.earned) else _number(state.earned)
            score = earned if earned is not None and earned < weight else 0.0
        elif not result.scored:
            score = 0.0
        elif score is None:
            score = 0.0 if failure else weight
        odd = ""
        if not math.isfinite(score):
            score, odd = 0.0, "something that is not a number"
        elif not -_ROUNDING <= score <= weight + _ROUNDING:
            odd = f"{score:g}, out of {weight:g}"
        elif not failure and getattr(method, "__score__", 0) is None:
            odd = "None, which counts as full marks"
        if not failure and score < weight:
            failure = Failure(PARTIAL, "")
        text = "".join(
            stream.getvalue()[: _EXCERPT + 1] for stream in (out, err) if not stream.closed
        )
        output = text[:_EXCERPT] + ("…" if len(text) > _EXCERPT else "")
        relation = None
        if failure and failure.id == FAILED and result.error and self.importer.student:
            from mlgrade.runners.suite.relation import relate

            relation = relate(result.error, self.importer.student.link.returned)
        return TestOutcome(score, failure, output, value, state.doubt, relation, odd)

    def _explain(self, error: BaseException) -> Failure:
        student, name = (
            self.importer.student,
            getattr(error, "name", "") if type(error) is NameError else "",
        )
        failure = self.state.failure or self.state.blame(error)
        if student and name and failure.id == FAILED:  # `import *` did not bring it
            return self.importer.lost.get("*") or student.missing_anywhere(name) or failure
        if isinstance(error, OutOfTime):
            self.state.note(failure)
        return failure

    def _fixture(self, function: Callable[[], Any] | None, deadline: float) -> Failure | None:
        if function is None:
            return None
        self.state.reset()
        try:
            with self._limited(deadline):
                function()
        except unittest.SkipTest as skip:
            return Failure(SKIPPED, f"Skipped: {skip}")
        except (Exception, SystemExit, TestAborted, OutOfTime) as error:
            return self._explain(error)
        return self.state.failure

    @contextlib.contextmanager
    def _limited(self, deadline: float, extra: float = 0.0) -> Iterator[None]:
        """The worker has the limit. The test's own code gets as much again, and a little more."""
        if student := self.importer.student:
            student.link.worker.allow(self._seconds, deadline)
        limit = max(min(self._seconds + 1 + extra, deadline - time.monotonic()), 0.1)
        start = time.thread_time()
        with cpu_limit(limit):
            yield
        if time.thread_time() - start > limit:  # it swallowed the interruption
            raise OutOfTime(f"it ran for more than {limit:g} s")


def test_files(folder: Path, package: str = "") -> list[str]:
    """The modules that `unittest` would discover, in its order."""
    found = []
    for path in sorted(folder.iterdir()):
        if path.match("test*.py") and path.stem.isidentifier():
            found.append(package + path.stem)
        elif (path / "__init__.py").is_file():
            found += test_files(path, f"{package}{path.name}.")
    return found


def _flatten(tests: Any) -> Iterator[unittest.TestCase]:
    if isinstance(tests, unittest.TestCase):
        yield tests
    else:
        for each in tests:
            yield from _flatten(each)


def _number(value: Any) -> float | None:
    try:
        return None if value is None else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _entry(value: Any) -> float | str | None:
    if isinstance(value, str):
        return str.__str__(value)[:200]
    number = _number(value)
    return number if number is not None and math.isfinite(number) else None
