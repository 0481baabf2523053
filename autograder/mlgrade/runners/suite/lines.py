"""Puts a suite's failed test to the search for a faulty line.

A test is too slow to run for each of a thousand edits. So the suite is run once on the solution,
and each call that it makes on plain data becomes a case. Only an edit that passes those cases is
put to the tests themselves.
"""

import ast
import contextlib
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.diagnosis.lines.bench import Probe, Result
from mlgrade.diagnosis.lines.search import Case, search
from mlgrade.diagnosis.lines.solutions import Solution, copies
from mlgrade.expectations.basic import expect_close
from mlgrade.expectations.values import Mismatch
from mlgrade.grading.locating import Finding
from mlgrade.grading.work import Submitted
from mlgrade.model.report import QuestionResult, Report
from mlgrade.runners.suite.records import Address, Test
from mlgrade.runners.suite.suite import Suite
from mlgrade.sandbox.local import Local
from mlgrade.sandbox.worker import Worker
from mlgrade.submission.statement import DEFINITIONS, IMPORTS, is_inert
from mlgrade.values import wire
from mlgrade.values.registry import libraries_in

_CALLS_OF_A_TEST, _CALLS_OF_A_FUNCTION, _MAX_BYTES = 8, 40, 1 << 20


class Call(Struct, frozen=True):
    """One that a test made, with what the solution returned."""

    test: Test
    function: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    answer: Any


class Recorder:
    """Listens to a `Link` for calls of a module's functions on plain data."""

    def __init__(self) -> None:
        self.calls: list[Call] = []
        self._names: dict[int, tuple[Any, str]] = {}  # by the id of the function's proxy
        self._counts: dict[object, int] = {}

    def hear(
        self, test: Test, operation: str, target: Any, name: str, args: Any, kwargs: Any
    ) -> Callable[[Any], object]:
        """Hear a request before it is sent. The result is to be called with the reply's value."""
        if operation == "get":
            return lambda value: self._names.setdefault(id(value), (value, name))
        function = self._names.get(id(target), (None, ""))[1] if name == "__call__" else ""
        count = self._counts[test.address, function] = (
            self._counts.get((test.address, function), 0) + 1
        )
        given = _copy((args, dict(kwargs))) if function and count <= _CALLS_OF_A_TEST else None

        def keep(value: Any) -> None:
            if given and value is not None and (answer := _copy((value,))):
                self.calls.append(Call(test, function, given[0], given[1], answer[0]))

        return keep


def _copy(value: tuple[Any, ...]) -> Any:
    """None unless it is plain data."""
    with contextlib.suppress(wire.WireError):
        if len(data := wire.encode(value)) < _MAX_BYTES:
            return wire.decode(data)
    return None


class SuiteLocator:
    """Searches each function once for a submission, however many of its tests have failed."""

    def __init__(self, suite: Suite, calls: list[Call]) -> None:
        self._suite, self._calls = suite, calls
        self._homes = {n: m for m, names in suite.folder.definitions.items() for n in names}
        self._solutions: dict[str, list[Solution]] = {}
        self._work: Submitted | None = None
        self._found: dict[str, tuple[list[Finding], set[Address]]] = {}

    def locate(
        self, work: Submitted, report: Report, failed: QuestionResult, deadline: float
    ) -> list[Finding]:
        """See `Locator`."""
        if work is not self._work:
            self._work, self._found = work, {}
        statuses = {(q.name, c.title): c.status for q in report.questions for c in q.checks}
        calls = {n: c for n, c in enumerate(self._calls) if (c.test.name, c.test.title) in statuses}
        wrong = {
            c.test.address
            for c in calls.values()
            if statuses[c.test.name, c.test.title] != "passed"
        }
        own = [c for c in calls.values() if c.test.name == failed.name and c.test.address in wrong]
        findings = []
        for function in dict.fromkeys(c.function for c in own if c.function in self._homes):
            if function not in self._found:
                cases = {n: call for n, call in calls.items() if call.function == function}
                examiner = _Examiner(
                    self._suite, work, self._homes[function], cases, wrong, deadline
                )
                stuck = bool(failed.diagnosis and failed.diagnosis.id == "time_limit")
                self._found[function] = self._search(function, examiner, stuck), examiner.blamed
            found, blamed = self._found[function]
            titles = {
                c.test.title for c in own if c.test.address in blamed and not c.test.hide_errors
            }
            findings += [replace(finding, checks=frozenset(titles)) for finding in found]
        return findings

    def _search(self, function: str, examiner: "_Examiner", stuck: bool) -> list[Finding]:
        if function not in self._solutions:
            defined = self._defined(self._homes[function]).get(function)
            self._solutions[function] = copies([defined], lambda copy: Local({function: copy}))
        case = Case(
            examiner=examiner,
            submission=examiner.work.submission,
            names=[function],
            failed=[function],
            deadline=examiner.deadline,
            stuck=stuck,
            reference=next(iter(self._solutions[function]), None),
        )
        return search(case)

    def _defined(self, module: str) -> dict[str, Any]:
        """The solution's definitions, without running its top level or importing anything new."""
        path = self._suite.folder.path / "solution" / f"{module.replace('.', '/')}.py"
        scope: dict[str, Any] = {"__name__": module}
        for node in ast.parse(path.read_bytes()).body:
            known = isinstance(node, IMPORTS) and all(
                name in sys.modules for name in _imported(node)
            )
            if known or isinstance(node, DEFINITIONS) or is_inert(node):
                with contextlib.suppress(Exception):
                    exec(compile(ast.Module([node], []), str(path), "exec"), scope)
        return scope


def _imported(node: ast.Import | ast.ImportFrom) -> list[str]:
    return [str(node.module)] if isinstance(node, ast.ImportFrom) else [a.name for a in node.names]


class _Examiner:
    """The `Examiner` of one function."""

    def __init__(
        self,
        suite: Suite,
        work: Submitted,
        module: str,
        calls: dict[int, Call],
        failed: set[Address],
        deadline: float,
    ) -> None:
        self.work, self.deadline = work, deadline
        self.blamed: set[Address] = set()  # the failed tests in which this function goes wrong
        self._suite, self._module, self._failed = suite, module, failed
        self._tests = list({call.test.address: call.test for call in calls.values()}.values())
        ordered = sorted(calls.items(), key=lambda pair: pair[1].test.address not in failed)
        self._calls = dict(ordered[:_CALLS_OF_A_FUNCTION])
        self._first = True

    def start(self) -> Worker:
        return self.work.load({}, self.deadline)

    def examine(self, prepare: Callable[[Worker], object]) -> list[Probe] | None:
        probes, first, self._first = list(self._probes(prepare)), self._first, False
        if first:
            # Where a test passed with another answer than the solution's, both are right.
            wrong = {p.index: self._calls[p.index].test.address for p in probes if not p.passed}
            self.blamed = self._failed.intersection(wrong.values())
            for index in (index for index, test in wrong.items() if test not in self.blamed):
                del self._calls[index]
            return [probe for probe in probes if probe.index in self._calls]
        return probes if not all(p.passed for p in probes) or self._tests_pass(prepare) else None

    def _probes(self, prepare: Callable[[Worker], object]) -> Iterator[Probe]:
        with contextlib.closing(self.start()) as worker:
            prepare(worker)
            for index, call in self._calls.items():
                worker.allow(self._suite.folder.seconds, self.deadline)
                run = partial(_run, self._module, call)
                yield Probe(
                    call.function, index, run, run(worker).passed, call.answer, True, plain=True
                )
                if worker.dead:
                    return

    def _tests_pass(self, prepare: Callable[[Worker], object]) -> bool:
        """Those that failed for this function, and those that passed."""
        suite, placements = self._suite, self._suite.catalogue.placements
        tests = [
            t for t in self._tests if t.address in self.blamed or t.address not in self._failed
        ]
        with self.work.prepared(prepare):
            outcomes = suite.apart(
                [t for t in tests if t.part not in placements], self.work, self.deadline
            )
            outcomes |= suite.beside(
                [t for t in tests if t.part in placements], placements, self.work, self.deadline
            )
        return not any(outcome.failure for outcome in outcomes.values())


def _run(module: str, call: Call, worker: Worker) -> Result:
    worker.peer.keep = libraries_in(call.answer)
    outcome = worker.call(module, call.function, call.args, call.kwargs)
    if outcome.failure:
        return Result(False, True)
    try:
        expect_close(outcome.value, call.answer, rtol=1e-5, atol=1e-9)
    except Mismatch as mismatch:
        return Result(False, False, outcome.value, mismatch.kind == "finite")
    return Result(True, False, outcome.value)
