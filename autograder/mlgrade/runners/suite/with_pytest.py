"""A session that has pytest itself collect and run the tests. It is one of pytest's plugins."""

import contextlib
import inspect
import math
import os
import re
import sys
import tempfile
import unittest
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import Any

import pytest

from mlgrade.model.outcome import Failure
from mlgrade.runners.suite.importer import Importer
from mlgrade.runners.suite.records import Address, Layout, Test, TestOutcome
from mlgrade.runners.suite.session import (
    IMPORT_SECONDS,
    Cases,
    Pace,
    Session,
    decorations,
    module_at,
    origin,
)
from mlgrade.runners.suite.settings import ini_text
from mlgrade.runners.suite.state import FAILED, SKIPPED, TestAborted
from mlgrade.runners.suite.with_unittest import EXPECTED_TO_FAIL
from mlgrade.sandbox.limits import OutOfTime
from mlgrade.sandbox.proxy import tie

# They write files, install handlers or collect garbage, and have no say in whether a test passes.
_UNUSED = "cacheprovider doctest faulthandler junitxml pastebin stepwise unraisableexception"
_NOISE = re.compile(
    r"^ \+ +(where|and) +<(function|module|bound method) [^(]* = [\w.]+$|^ +Use -v "
)
_Hook = Generator[None, Any, None]


class PytestSession(Session):
    """See `Session`."""

    def __init__(self, layout: Layout, importer: Importer, pace: Pace) -> None:
        super().__init__(layout, importer, pace)
        self._used = False
        self._reports: list[tuple[pytest.TestReport, BaseException | None]] = []
        self._raised: BaseException | None = None  # by `use`, which pytest must not swallow
        self._files: Sequence[str] = ()

    def collect(self, files: Sequence[str], use: Callable[[Cases], None]) -> None:
        """See `Session`."""
        folder, self._files, self._use = self.importer.code.folder, files, use
        for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
            os.environ.pop(name, None)
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        settings = dict(self.layout.settings)
        sys.path[:0] = [str(folder / each) for each in settings.pop("pythonpath", "").split()]
        failure = Failure(FAILED, "pytest could not start.")
        with tempfile.TemporaryDirectory(prefix=".pytest-", ignore_cleanup_errors=True) as scratch:
            Path(scratch, "pytest.ini").write_text(ini_text(settings), encoding="utf-8")
            arguments = [
                *("-c", os.path.join(scratch, "pytest.ini"), f"--basetemp={scratch}/tmp"),
                *(f"--rootdir={folder}", f"--confcutdir={folder}"),
                *("--assert=plain", "--capture=sys", "--tb=no", "--color=no", "--no-header"),
                *(f"-pno:{name}" for name in _UNUSED.split()),
                *(f"-p{name}" for name in self.layout.plugins),
                *files,
            ]
            self._collecting = contextlib.ExitStack()
            try:
                with self._collecting:
                    self._collecting.enter_context(self.pace.limited(IMPORT_SECONDS))
                    pytest.main(arguments, plugins=[self])
                if said := getattr(sys.stderr, "getvalue", str)().strip():
                    failure = Failure(FAILED, said.splitlines()[-1])
            except (TestAborted, OutOfTime, pytest.skip.Exception) as error:  # from a conftest.py
                failure = self.state.blame(error)
        if self._raised:
            raise self._raised
        if not self._used:
            self.unloaded = dict.fromkeys(files, failure)
            use({})

    def describe(self, address: Address, case: Any, hidden: str, points: float) -> dict[str, Any]:
        """See `Session`."""
        file, kind = self._file(case), getattr(case, "cls", None)
        function, name = getattr(case, "function", None), case.name
        is_case = kind is not None and issubclass(kind, unittest.TestCase)
        summary = (inspect.getdoc(function) or "").partition("\n")[0] if function else ""
        fields: dict[str, Any] = {
            "file": file,
            "origin": origin(self.importer, file, kind, address[2]),
            "title": f"{summary} {name.removeprefix(address[2])}".strip() if summary else name,
            "weight": points if is_case else 1.0,
            **decorations(function),
        }
        if is_case and not summary:  # as gradescope-utils has it
            fields["title"] = str(case.instance)
        own = getattr(getattr(case, "callspec", None), "marks", ())
        for mark in reversed(list(case.iter_markers())):  # the nearest one decides
            if mark.name == "points":
                is_own = any(mark is each for each in own)
                fields["own_points" if is_own else "weight"] = _points(mark, case)
            elif mark.name in ("hidden", "visibility") and all(mark is not each for each in own):
                fields["visibility"] = _visibility(mark, hidden)
            elif mark.name not in ("hidden", "visibility"):
                self._check_mark(mark.name, case.config)
        for mark in (mark for mark in own if mark.name in ("hidden", "visibility")):
            fields["visibility"] = _visibility(mark, hidden)
        return fields

    def _check_mark(self, name: str, config: pytest.Config) -> None:
        import difflib

        known = {line.split(":")[0].split("(")[0].strip() for line in config.getini("markers")}
        near = difflib.get_close_matches(name, ["points", "hidden", "visibility"], 1, 0.8)
        if near and name not in known:
            raise ValueError(f"there is no mark '{name}'. Did you mean '{near[0]}'?")
        if name not in known or near or name in ("weight", "score", "grade", "max_score"):
            note = f"The mark '{name}' has no effect on grading."
            self.notes += [note] * (note not in self.notes)

    def _run(self, test: Test, case: Any, following: Any) -> TestOutcome:
        function, self._reports = getattr(case, "function", None), []
        self._begin(function)
        try:
            with self.pace.limited():
                case.ihook.pytest_runtest_protocol(item=case, nextitem=following)
        except (Exception, KeyboardInterrupt, TestAborted, OutOfTime) as stopped:
            if isinstance(stopped, KeyboardInterrupt) and not self.importer.is_students(stopped):
                raise
            self.state.note(self.explain(stopped))
            with contextlib.suppress(Exception, TestAborted):
                case.session._setupstate.teardown_exact(following)
        reports = [report for report, _ in self._reports]
        failure, error, counts = None, None, any(report.when == "call" for report in reports)
        for report, raised in self._reports:
            if report.failed and (not failure or failure.id == SKIPPED):
                failure, error = self._failure(report, raised), raised
                counts = counts and not hasattr(report, "context")  # a subtest's
            elif not failure and not hasattr(report, "context"):
                if hasattr(report, "wasxfail"):
                    failure, counts = EXPECTED_TO_FAIL, False
                elif report.skipped and isinstance(report.longrepr, tuple):
                    failure, counts = Failure(SKIPPED, report.longrepr[2]), False
        if not counts and not failure:
            failure = Failure(FAILED, "This test did not run.")
        output = reports[-1].capstdout + reports[-1].capstderr if reports else ""
        return self._scored(
            test, function, counts=counts, failure=failure, error=error, output=output
        )

    def _failure(self, report: pytest.TestReport, error: BaseException | None) -> Failure:
        if isinstance(error, pytest.FixtureLookupError):
            name = str(error.argname)
            return self.importer.lost.get(name) or Failure(FAILED, f"fixture '{name}' not found")
        if error is None or (isinstance(error, pytest.fail.Exception) and not self.state.failure):
            said = str(error or report.longrepr)
            return EXPECTED_TO_FAIL if "nexpected success" in said else Failure(FAILED, said)
        failure = self.explain(error)
        return Failure(FAILED, _tidied(failure.message)) if failure.id == FAILED else failure

    def _file(self, node: Any) -> str:
        return str(node.path.relative_to(self.importer.code.folder).as_posix())

    # What follows are pytest's hooks.

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        """Files in different folders may have the same name."""
        other = self.importer.modules.get(collector.path.stem)
        if isinstance(collector, pytest.Module) and other and other.__file__ != str(collector.path):
            sys.modules.pop(collector.path.stem, None)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, obj: object) -> list[Any] | None:
        """What `import *` has brought from the student's file is no test, whatever its name."""
        if tie(obj):
            return []
        defined = issubclass(type(obj), type) or inspect.isfunction(obj)
        return [] if defined and obj.__module__ in self.layout.graded else None

    def pytest_exception_interact(self, node: Any, call: Any, report: Any) -> None:
        if report.when == "collect":
            cause = call.excinfo.value
            cause = cause.__cause__ or cause if isinstance(cause, node.CollectError) else cause
            self._not_collected(report.nodeid, self.importer.blame(cause))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped and isinstance(report.longrepr, tuple):
            self._not_collected(report.nodeid, Failure(SKIPPED, report.longrepr[2]))
        elif report.failed:
            last = (report.longreprtext.strip().splitlines() or [""])[-1]
            self._not_collected(report.nodeid, Failure(FAILED, last))

    def _not_collected(self, node: str, failure: Failure) -> None:
        path = node.partition("::")[0]
        for file in self._files:
            if f"{file}/".startswith(f"{path}/") or path in ("", "."):
                self.unloaded.setdefault(file, failure)

    def pytest_deselected(self, items: Sequence[pytest.Item]) -> None:
        self.notes += [f"conftest.py deselects {item.nodeid}." for item in items]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self._collecting.close()
        self._used = True
        cases: Cases = {}
        seen: Counter[tuple[str, str, str]] = Counter()
        for item in session.items:
            classes = (node.name for node in item.listchain() if isinstance(node, pytest.Class))
            name = getattr(item, "originalname", item.name)
            label = (module_at(self._file(item)), ".".join(classes), name)
            cases[(*label, seen[label])] = item
            seen[label] += 1
        try:
            self._use(cases)
        except BaseException as error:
            self._raised = error
        with contextlib.suppress(Exception, TestAborted, OutOfTime), self.pace.limited():
            session._setupstate.teardown_exact(None)
        # A course's own hooks would now write its results.json, or print its score.
        plugins = session.config.pluginmanager
        for plugin in plugins.get_plugins():
            if Path(getattr(plugin, "__file__", None) or "").is_relative_to(
                session.config.rootpath
            ):
                plugins.unregister(plugin)
        return True

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        if type(excinfo.value) is KeyboardInterrupt:
            self._raised = excinfo.value

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> _Hook:
        shared = fixturedef.scope != "function"
        key = f"{fixturedef.baseid} {fixturedef.argname}" if shared else ""
        if failure := self.state.fatal.get(key):
            fixturedef.func = lambda *_, **__: self.state.abort(failure)
        with self.state.step(key) if key and not failure else contextlib.nullcontext():
            result = yield
        # After a BaseException pytest would leave the fixture half made, for every later test.
        if result.excinfo and fixturedef.cached_result is None:
            fixturedef.cached_result = (None, fixturedef.cache_key(request), result.excinfo[1:])

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> _Hook:
        result = yield
        error = call.excinfo.value if call.excinfo else None
        if result.excinfo is None:
            self._reports.append((report := result.get_result(), error))
            if error and report.failed:
                self.explain(error)  # before a teardown makes further calls


def _tidied(message: str) -> str:
    """Without addresses, which differ from run to run, and advice on pytest's own flags."""
    lines = (line for line in message.split("\n") if line.strip() and not _NOISE.search(line))
    return re.sub(r"<function ([\w.<>]+) at 0x\w+>| at 0x\w+(?=>)", r"\1", "\n".join(lines))


def _points(mark: pytest.Mark, item: pytest.Item) -> float:
    given = [*mark.args, *mark.kwargs.values()]
    if len(given) == 1 and type(given[0]) in (int, float) and 0 <= given[0] < math.inf:
        return float(given[0])
    raise ValueError(f"{item.nodeid}: the mark 'points' takes one number, of 0 or more.")


def _visibility(mark: pytest.Mark, hidden: str) -> str:
    given = [*mark.args, *mark.kwargs.values(), ""]
    return hidden if mark.name == "hidden" else str(given[0])
