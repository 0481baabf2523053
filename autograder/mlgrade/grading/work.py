"""The work being graded, as a source of fresh workers."""

from collections.abc import Mapping
from typing import Any, Protocol

from mlgrade.assignment.model import Question
from mlgrade.model.outcome import Failure
from mlgrade.sandbox.local import Local
from mlgrade.sandbox.processes import Sandbox
from mlgrade.sandbox.worker import Remote, Worker
from mlgrade.submission import Submission

Overrides = Mapping[str, Mapping[str, Any]]
_LOAD_SECONDS = 5.0
_MAX_SKIPPED = 8


class Work(Protocol):
    def obstacle(self, question: Question) -> Failure | None:
        """Why the question cannot be run at all, if that is known without running anything."""

    def open(self, question: Question, overrides: Overrides, deadline: float) -> Worker:
        """A worker in a fresh state, in which `overrides` replace the student's own names."""


class Submitted:
    """A submission, run in the sandbox."""

    def __init__(self, submission: Submission, sandbox: Sandbox) -> None:
        self.notes: list[str] = []
        self._submission, self._sandbox = submission, sandbox
        self._skip: set[int] = set()

    @property
    def sandbox(self) -> Sandbox:
        return self._sandbox

    def obstacle(self, question: Question) -> Failure | None:
        if self._submission.problem:
            return Failure("no_submission", self._submission.problem)
        found = self._submission.obstacle(question.module, question.name)
        return Failure(found.id, found.message) if found else None

    def open(self, question: Question, overrides: Overrides, deadline: float) -> Worker:
        names = {module: list(replaced) for module, replaced in overrides.items()}
        names.setdefault(question.module, []).append(question.name)
        return self.load(names, overrides, question.seconds, deadline)

    def load(
        self, names: Mapping[str, list[str]], overrides: Overrides, seconds: float, deadline: float
    ) -> Remote:
        """Load what `names` depend on. A statement that hangs or crashes is then left out."""
        while True:
            program = self._submission.program(names, frozenset(self._skip))
            worker = Remote(self._sandbox.start(), self._sandbox)
            worker.allow(max(seconds, _LOAD_SECONDS), deadline)
            failures = worker.load(program, overrides).value
            if isinstance(failures, list):
                self.notes += [text[:400] for text in failures[:3] if isinstance(text, str)]
            steps = (step for module in program.modules.values() for step in module)
            culprit = next((step for step in steps if step.id == worker.step), None)
            if not worker.dead or not culprit or len(self._skip) >= _MAX_SKIPPED:
                return worker
            self._skip.add(culprit.id)
            self.notes.append(f"Left out the statement at {culprit.where}: {worker.dead.message}.")


class InProcess:
    """Functions that are already in this process: staff's own, or a student's in a notebook."""

    def __init__(self, names: Mapping[str, Any], *, interactive: bool = False) -> None:
        self._names, self._interactive = names, interactive

    def obstacle(self, question: Question) -> Failure | None:
        return None

    def open(self, question: Question, overrides: Overrides, deadline: float) -> Worker:
        return Local(self._names, interactive=self._interactive)
