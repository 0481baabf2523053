"""The runs of one notebook: beside its tests, apart from them, and without the hidden ones."""

from collections.abc import Collection, Mapping
from contextlib import redirect_stderr, redirect_stdout

from msgspec import Struct

from mlgrade.assignment.config import Limits
from mlgrade.model.notebook import Test
from mlgrade.model.outcome import Outcome
from mlgrade.runners.notebook.apart import run_apart
from mlgrade.runners.notebook.compiling import TestCode
from mlgrade.runners.notebook.kernel import Result
from mlgrade.runners.notebook.placement import CaseId, Placement
from mlgrade.runners.notebook.schedule import TestStep
from mlgrade.runners.notebook.session import Accident, Session
from mlgrade.sandbox.printed import Printed


class Tests(Struct, frozen=True):
    """The instructor's tests, ready to run."""

    by_name: Mapping[str, Test]
    codes: Mapping[CaseId, TestCode]
    placements: Mapping[CaseId, Placement]
    limits: Limits


class Run(Struct, frozen=True):
    """One trip through the notebook."""

    results: dict[CaseId, Result]
    accidents: list[Accident]


def places(session: Session) -> dict[str, int]:
    """The step at which each test runs."""
    return {s.name: index for index, s in enumerate(session.steps) if isinstance(s, TestStep)}


def run_beside(session: Session, tests: Tests, count: int, *, hidden: bool = True) -> Run:
    """The first `count` steps as the old tool runs them; without `hidden`, as the student can."""
    results = {}

    def at_test(step: TestStep) -> None:
        test = tests.by_name[step.name]
        for index, case in enumerate(test.cases):
            if not (case.preview if hidden else case.hidden):
                id = step.name, index
                if case.preview and (stopped := session.stopped.get((step.name, index + 1))):
                    session.stopped[id] = stopped  # rather than wait for it a second time
                results[id] = session.test(id, test.style, tests.codes[id])

    accidents = session.run(count, at_test)
    return Run(results, accidents)


def run_again_apart(session: Session, tests: Tests, chosen: Collection[CaseId]) -> Run:
    """The `chosen` cases in the grader, on a worker that has never seen them."""
    results: dict[CaseId, Result] = {}

    def apart(id: CaseId) -> Outcome:
        style, placement = tests.by_name[id[0]].style, tests.placements[id]
        code, shared = tests.codes[id], session.shared
        return Outcome(run_apart(session.worker, style, code, placement, shared, tests.limits))

    def at_test(step: TestStep) -> None:
        test = tests.by_name[step.name]
        for index, case in enumerate(test.cases):
            if (id := (step.name, index)) in chosen:
                outcome = session.attempt(("apart", id), lambda: apart(id))
                results[id] = outcome.value or Result(outcome.failure)
            # Later cells may count on what it leaves behind.
            if not case.preview and (id not in chosen or results[id].failure):
                session.test(id, test.style, tests.codes[id])

    if not chosen:
        return Run({}, [])
    steps, nowhere = places(session), Printed(0).stream
    with redirect_stdout(nowhere), redirect_stderr(nowhere):  # a cell may call a test's function
        return Run(results, session.run(max(steps[name] for name, _ in chosen) + 1, at_test))
