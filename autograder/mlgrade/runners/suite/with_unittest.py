"""A session that runs `TestCase`s as gradescope-utils' JSONTestRunner does."""

import contextlib
import importlib
import io
import sys
import unittest
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from mlgrade.model.outcome import Failure
from mlgrade.runners.suite.importer import Importer
from mlgrade.runners.suite.records import Address, Layout, Test, TestOutcome
from mlgrade.runners.suite.session import (
    EXCERPT,
    IMPORT_SECONDS,
    Cases,
    Pace,
    Session,
    decorations,
    module_at,
    origin,
)
from mlgrade.runners.suite.state import FAILED, SKIPPED, TestAborted
from mlgrade.sandbox.limits import OutOfTime

EXPECTED_TO_FAIL = Failure(SKIPPED, "This test is expected to fail, and carries no points.")
_MAX_OUTPUT = 16 << 20
_IDLE = ("__unittest_skip__", "__unittest_expecting_failure__")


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
        self.failure = EXPECTED_TO_FAIL

    addUnexpectedSuccess = addExpectedFailure


class UnittestSession(Session):
    """See `Session`."""

    def __init__(self, layout: Layout, importer: Importer, pace: Pace) -> None:
        super().__init__(layout, importer, pace)
        self._module: Any = None
        self._class: Any = None
        self._files: dict[str, str] = {}  # by module
        self._broken: dict[str, Failure] = {}  # modules and classes that could not be set up

    def collect(self, files: Sequence[str], use: Callable[[Cases], None]) -> None:
        """See `Session`."""
        cases: Cases = {}
        seen: Counter[tuple[str, str, str]] = Counter()
        for file in files:
            self._files[name := module_at(file)] = file
            home = (self.importer.code.folder / file).parent
            if "." in name and not (home / "__init__.py").is_file():
                sys.path.insert(0, str(home))  # as if it had been discovered from there
            try:
                with self.pace.limited(IMPORT_SECONDS):
                    module = importlib.import_module(name)
                    found = unittest.TestLoader().loadTestsFromModule(module)
            except unittest.SkipTest as skip:
                self.unloaded[file] = Failure(SKIPPED, f"Skipped: {skip}")
                continue
            except (TestAborted, OutOfTime) as error:
                self.unloaded[file] = self.state.blame(error)
                continue
            for case in _flatten(found):
                label = (name, type(case).__name__, case._testMethodName)
                cases[(*label, seen[label])] = case
                seen[label] += 1
        use(cases)
        self._leave(None)

    def describe(self, address: Address, case: Any, hidden: str, points: float) -> dict[str, Any]:
        """See `Session`."""
        file, method = self._files[address[0]], getattr(case, case._testMethodName)
        # gradescope-utils never scores these, so they add nothing to the maximum.
        idle = any(getattr(each, flag, False) for each in (case, method) for flag in _IDLE)
        return {
            "file": file,
            "origin": origin(self.importer, file, type(case), case._testMethodName),
            "title": case.shortDescription() or str(case),
            "weight": points,
            **decorations(method),
            **({"weight": 0.0} if idle else {}),
        }

    def _run(self, test: Test, case: Any, following: Any) -> TestOutcome:
        failure = self._enter(case)
        outcome = TestOutcome(failure=failure) if failure else self._call(test, case)
        with self.state.aside():
            self._leave(following)
        return outcome

    def _call(self, test: Test, case: unittest.TestCase) -> TestOutcome:
        method, result = getattr(case, case._testMethodName), _Result(self.explain)
        self._begin(method)
        out, err = _Output(), _Output()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            try:
                with self.pace.limited():
                    case(result)
            except (Exception, KeyboardInterrupt, TestAborted, OutOfTime) as error:
                if isinstance(error, KeyboardInterrupt) and not self.importer.is_students(error):
                    raise
                self.state.note(self.explain(error))
        text = "".join(each.getvalue()[: EXCERPT + 1] for each in (out, err) if not each.closed)
        return self._scored(
            test,
            method,
            counts=result.scored,
            failure=result.failure,
            error=result.error,
            output=text,
        )

    def _enter(self, case: unittest.TestCase) -> Failure | None:
        """Set up its module and its class, unless the test before it has."""
        kind = type(case)
        if not self._module and (module := sys.modules.get(kind.__module__)):
            start = getattr(module, "setUpModule", None)
            if failure := self._set_up(kind.__module__, start, unittest.case.doModuleCleanups):
                return failure
            self._module = module
        if not self._class and not getattr(kind, "__unittest_skip__", False):
            name = f"{kind.__module__}.{kind.__qualname__}"
            if failure := self._set_up(name, kind.setUpClass, kind.doClassCleanups):
                return failure
            self._class = kind
        return None

    def _set_up(self, name: str, start: Any, clean: Callable[[], Any]) -> Failure | None:
        if name not in self._broken and (failure := self._fixture(start, name)):
            self._broken[name] = failure
            with self.state.aside():
                self._fixture(clean)
        return self._broken.get(name)

    def _leave(self, case: unittest.TestCase | None) -> None:
        """Tear down whatever `case` does not share with the test before it."""
        kind, self._class = self._class, self._class if type(case) is self._class else None
        if kind and not self._class:
            self._fixture(kind.tearDownClass, f"{kind.__module__}.{kind.__qualname__} down")
            self._fixture(kind.doClassCleanups)
        if self._module and (case is None or self._module.__name__ != type(case).__module__):
            name = f"{self._module.__name__} down"
            self._fixture(getattr(self._module, "tearDownModule", None), name)
            self._fixture(unittest.case.doModuleCleanups)
            self._module = None

    def _fixture(self, function: Callable[[], Any] | None, name: str = "") -> Failure | None:
        if function is None:
            return None
        self.state.reset()
        try:
            with self.pace.limited(), self.state.step(name):
                function()
        except unittest.SkipTest as skip:
            return Failure(SKIPPED, f"Skipped: {skip}")
        except (Exception, SystemExit, TestAborted, OutOfTime) as error:
            return self.explain(error)
        return self.state.failure


def _flatten(tests: Any) -> Iterator[unittest.TestCase]:
    if isinstance(tests, unittest.TestCase):
        yield tests
    else:
        for each in tests:
            yield from _flatten(each)
