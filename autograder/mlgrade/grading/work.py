"""The work being graded, as a source of workers that have loaded it."""

import contextlib
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Literal, Protocol

from msgspec.structs import replace

from mlgrade.assignment.config import Config
from mlgrade.assignment.model import Question
from mlgrade.grading.packages import module_of
from mlgrade.model.libraries import PRELOADABLE, with_late_imports
from mlgrade.model.outcome import Failure
from mlgrade.model.program import LoadResult, Omissions
from mlgrade.sandbox.local import Local
from mlgrade.sandbox.processes import Sandbox
from mlgrade.sandbox.worker import Remote, Worker
from mlgrade.submission import Submission

Overrides = Mapping[str, Mapping[str, Any]]
# Which of a question's checks a worker is for.
Part = Literal["all", "visible", "hidden"]
_LOAD_SECONDS = 10.0
_MAX_ATTEMPTS = 8


class Work(Protocol):
    """Code that can be put to the checks."""

    @property
    def visible_first(self) -> bool:
        """Whether to ask for every visible part first, and then for every hidden one."""

    def obstacle(self, question: Question) -> Failure | None:
        """Why the question cannot be run at all, if that is known without running anything."""

    def is_untouched(self, question: Question) -> bool:
        """Whether its code is still as a scaffold handed it out."""

    def open(self, question: Question, overrides: Overrides, deadline: float, part: Part) -> Worker:
        """A worker in a fresh state, in which `overrides` replace the student's own names."""


class Submitted:
    """A submission, run in the sandbox.

    It is loaded once, and workers are forked from that snapshot. If loading ran any of the
    student's logic, those workers could pass things to each other. Then a snapshot that has served
    a hidden check never serves a visible one.
    """

    def __init__(self, submission: Submission, sandbox: Sandbox, config: Config) -> None:
        self.submission, self.sandbox = submission, sandbox
        self.loaded = LoadResult()  # what the latest ordinary load left out and noted
        self._seconds = config.limits.load_seconds or max(_LOAD_SECONDS, config.limits.seconds)
        self._omissions = Omissions()
        self._prepare: Callable[[Worker], object] | None = None
        self._saw_hidden = self._has_loaded = False
        steps = (s for m in submission.program.modules.values() for s in (*m.steps, *m.aside))
        self._inert, self._forks = all(step.inert for step in steps), not sandbox.spawns
        libraries = (submission.steps.libraries() & PRELOADABLE).union(
            map(module_of, config.requirements)
        )
        allowed = [x for x in libraries if x.partition(".")[0] not in config.forbidden_imports]
        self._preload = with_late_imports(allowed, submission.program.sources.values())
        self._configure = partial(
            sandbox.configure,
            memory_mb=config.limits.memory_mb,
            hidden=(config.reference or "").split(".")[:1],
        )
        self.resume()

    def preload(self, modules: Iterable[str]) -> None:
        """Have workers start with these imported too. A confined one could not read them all."""
        if more := [name for name in modules if name not in self._preload]:
            self._preload += more
            self.resume()

    def resume(self) -> None:
        """Have the sandbox serve this submission, as it may have served another since."""
        self._configure(self.submission.folder(), preload=self._preload)

    @property
    def visible_first(self) -> bool:
        """See `Work`."""
        return self._forks and not self._inert

    def obstacle(self, question: Question) -> Failure | None:
        """See `Work`."""
        return obstacle(self.submission, question)

    def is_untouched(self, question: Question) -> bool:
        """See `Work`."""
        return self.submission.is_untouched(question.scaffold)

    def open(self, question: Question, overrides: Overrides, deadline: float, part: Part) -> Worker:
        """See `Work`."""
        if overrides or not self._forks or (part == "all" and not self._inert):
            return self.load(overrides, deadline)
        process = None if self._saw_hidden and part == "visible" else self.sandbox.fork()
        if process is None:
            self._saw_hidden, loader = False, self.load({}, deadline, snapshot=True)
            if loader.dead:
                return loader
            loader.close()
            if (process := self.sandbox.fork()) is None:
                self._forks = False
                return self.load({}, deadline)
        self._saw_hidden |= part == "hidden"
        return Remote(process, self.sandbox)

    @contextlib.contextmanager
    def beside(
        self, files: Mapping[str, bytes], deadline: float, preload: Iterable[str] = ()
    ) -> Iterator[Remote]:
        """A loaded worker for tests to run in. Its folder holds `files`; it may start processes."""
        if not self._has_loaded:
            self.load({}, deadline).close()
        known = self._omissions, self.loaded  # what this one says could quote a hidden test
        self._configure(files, preload=[*self._preload, *preload], family=True)
        try:
            yield self.load({}, deadline)
        finally:
            self._omissions, self.loaded = known
            self.resume()

    @contextlib.contextmanager
    def prepared(self, prepare: Callable[[Worker], object]) -> Iterator[None]:
        """Meanwhile, each worker that `load` gives has first been handed to `prepare`."""
        self._prepare = prepare
        try:
            yield
        finally:
            self._prepare = None

    def load(
        self,
        overrides: Overrides,
        deadline: float,
        *,
        snapshot: bool = False,
        drawing: bool = False,
    ) -> Remote:
        """A worker that has run the submission. Whatever hangs or crashes is then left out.

        A `drawing` one keeps its figures, and is for no check.
        """
        program, omissions = replace(self.submission.program, drawing=drawing), self._omissions
        for _ in range(_MAX_ATTEMPTS):
            worker = Remote(self.sandbox.start(snapshot=snapshot), self.sandbox)
            # What came before the slow step has once fitted the budget, and gets some slack now.
            slack = 0.0 if omissions.out_of_time is None else self._seconds / 2 + 5
            worker.allow(self._seconds + slack, deadline)
            result = worker.load(program, overrides, omissions)
            if not worker.dead or worker.step is None or time.monotonic() > deadline:
                break
            if worker.dead.id == "time_limit" and omissions.out_of_time is None:
                omissions = replace(omissions, out_of_time=worker.step)
            omissions = replace(
                omissions, fatal={**omissions.fatal, worker.step: worker.dead.message}
            )
        if not overrides:  # with the reference as a helper, other statements may be the slow ones
            self._omissions, self.loaded, self._has_loaded = omissions, result, True
        if self._prepare and not snapshot:
            self._prepare(worker)
        return worker


class InProcess:
    """Functions that are already in this process: staff's own, or a student's in a notebook."""

    visible_first = False

    def __init__(self, names: Mapping[str, Any], *, interactive: bool = False) -> None:
        self._names, self._interactive = names, interactive

    def obstacle(self, question: Question) -> Failure | None:
        """See `Work`."""
        return None

    def is_untouched(self, question: Question) -> bool:
        """See `Work`."""
        return False

    def open(self, question: Question, overrides: Overrides, deadline: float, part: Part) -> Worker:
        """See `Work`."""
        return Local(self._names, interactive=self._interactive)


def obstacle(submission: Submission, question: Question) -> Failure | None:
    """Why a question cannot be put to a submission, if that is known without running it."""
    if submission.problem:
        return Failure("no_submission", submission.problem)
    found = submission.obstacle(question.module, question.name, question.parameters)
    return Failure(found.id, found.message) if found else None
