"""Runs tests in the grader, with proxies for the student's code, which stays in a worker."""

import contextlib
import importlib
import time
from collections.abc import Iterator

from msgspec.structs import replace

from mlgrade.files import module_name
from mlgrade.grading.work import Submitted
from mlgrade.runners.suite.frameworks import open_session
from mlgrade.runners.suite.guard import Guard
from mlgrade.runners.suite.importer import Importer
from mlgrade.runners.suite.interpreter import fresh_interpreter
from mlgrade.runners.suite.link import Link
from mlgrade.runners.suite.patches import Patches
from mlgrade.runners.suite.paths import mirrored
from mlgrade.runners.suite.progress import Progress
from mlgrade.runners.suite.records import Catalogue, Outcomes, TestOutcome
from mlgrade.runners.suite.state import TestState
from mlgrade.runners.suite.student import StudentModules
from mlgrade.runners.suite.suite_code import SuiteCode
from mlgrade.runners.suite.waker import Waker
from mlgrade.sandbox.limits import OutOfTime, cpu_limit, memory_limit

_GRADER_MB = 4096  # a student's value can make a test's own arithmetic huge
_MANY_CALLS = 1000


def run_apart(
    catalogue: Catalogue, code: SuiteCode, work: Submitted, progress: Progress
) -> Outcomes:
    """The tests share a worker. When it is lost, the suite is imported again for a new one."""
    for name in catalogue.libraries if progress.tests else ():  # in no test's time or memory
        with contextlib.suppress(Exception):
            importlib.import_module(name)
    while progress.remaining:
        _run_session(catalogue, code, work, progress)
    return progress.outcomes()


def _run_session(
    catalogue: Catalogue, code: SuiteCode, work: Submitted, progress: Progress
) -> None:
    state, files = TestState(progress.fatal), work.submission.handed_in()
    provided = [module_name(file) for file in work.submission.wanted.given if file.endswith(".py")]

    def is_suites(module: str) -> bool:
        return module in importer.modules

    def collected() -> None:
        for module in importer.modules.values():
            patches.watch_assignments(code.assigned, vars(module))

    with contextlib.ExitStack() as stack:
        worker = work.load({}, progress.deadline)
        stack.callback(worker.close)
        patches = Patches(state, is_suites, provided)
        link = Link(worker, state, is_suites, patches.current, provided, lambda: code.seeds)
        student = StudentModules(link, work.submission, catalogue.expected)
        importer: Importer = Importer(code, catalogue.layout, state, student)
        guard = Guard(code.folder, stack.enter_context(mirrored(files, blank=True)), files, state)
        link.on_bytes = guard.taint
        if listener := progress.listener:
            link.listener = lambda *request: listener(progress.current, *request)
        pace = _Pace(progress, link, guard, stack.enter_context(Waker(state)))
        session = open_session(catalogue.layout, importer, pace)
        stack.enter_context(memory_limit(_GRADER_MB))
        stack.enter_context(importer.installed())
        stack.enter_context(fresh_interpreter(code.folder))
        stack.enter_context(guard.entered())
        stack.enter_context(patches.entered())
        session.run(progress.remaining, collected)


class _Pace:
    def __init__(self, progress: Progress, link: Link, guard: Guard, waker: Waker) -> None:
        self._progress, self._link, self._guard, self._waker = progress, link, guard, waker
        self._forks = 0
        # If the work cannot even be loaded, another worker would fare no better.
        self._hopeless = link.worker.dead and time.monotonic() < progress.deadline

    @property
    def spent(self) -> bool:
        lost = bool(self._link.worker.dead) and not self._hopeless
        return lost or not self._progress.remaining

    @contextlib.contextmanager
    def limited(self, extra: float = 0.0) -> Iterator[None]:
        """The worker has the limit. The test's own code gets as much again, and a little more."""
        seconds, deadline = self._progress.seconds, self._progress.deadline
        self._link.worker.allow(seconds, deadline)
        limit = max(min(seconds + 1 + extra, deadline - time.monotonic()), 0.1)
        start, self._forks = time.thread_time(), self._guard.forks
        try:
            with cpu_limit(limit), self._waker.until(min(deadline, time.monotonic() + 15 * limit)):
                yield
            if time.thread_time() - start > limit:  # it swallowed the interruption
                raise OutOfTime(f"it ran for more than {limit:g} s")
        finally:
            self._link.settle(self._guard.forks > self._forks)

    def finished(self, outcome: TestOutcome) -> None:
        state = self._link.state
        if state.calls and not outcome.failure and self._link.has_unsent_changes():
            state.unseen = "changes an array that the student's code may share with another"
        chatty = state.calls > _MANY_CALLS
        outcome = replace(outcome, unseen=state.unseen, strained=state.strained, chatty=chatty)
        self._progress.finished(outcome)
        state.reset()
