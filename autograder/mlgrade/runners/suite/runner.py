"""Runs a suite on a submission, and finds out which failures the solution shares."""

import re
import time

from msgspec.structs import replace

from mlgrade.assignment.model import Assignment
from mlgrade.grading.grade import wanted
from mlgrade.grading.runner import QuestionRun, Selection
from mlgrade.grading.work import Submitted, Work
from mlgrade.model.outline import Outline
from mlgrade.runners.suite.catalogue import Suite, Test
from mlgrade.runners.suite.session import TestOutcome
from mlgrade.runners.suite.state import PARTIAL, SKIPPED
from mlgrade.runners.suite.verdicts import ALWAYS, CERTAIN, WITHHELD, question_run
from mlgrade.submission import find, gather
from mlgrade.text import decode

_FILE = re.compile(r"[\w.-]*\w")


class SuiteRunner:
    """The `Runner` of an assignment whose tests/ holds a gradescope-utils suite."""

    def __init__(self, assignment: Assignment) -> None:
        self._suite = Suite(assignment)
        self._faults: dict[str, str] | None = None  # sought once some failure is in doubt

    def outline(self) -> Outline:
        """See `Runner`."""
        return self._suite.assignment.outline

    def kit_files(self) -> dict[str, bytes]:
        """What the solution needs, and the data that the handout names. The rest may be hidden."""
        assignment = self._suite.assignment
        pages = [assignment.folder / name for name in ("handout.md", "experiments.py")]
        words = _FILE.findall(" ".join(decode(p.read_bytes()) for p in pages if p.is_file()))
        named = {p: data for p, data in assignment.data.items() if p.rpartition("/")[2] in words}
        return named | self._suite.provided

    def run(self, work: Work, selection: Selection) -> list[QuestionRun]:
        """See `Runner`. Earlier tests run even if unselected, as a test may depend on them."""
        assert isinstance(work, Submitted)  # a suite never runs in the student's own process
        suite, end, tests = self._suite, selection.end, self._suite.tests
        if selection.in_full:
            tests = [replace(test, visibility="visible", hide_errors="") for test in tests]
        chosen = [test for test in tests if test.name in selection.questions]
        if not chosen:
            return []
        tests = tests[: tests.index(chosen[-1]) + 1]
        outcomes = suite.run(tests, work, end)
        outcomes |= _rerun_visible_tests(suite, tests, outcomes, work, end)
        failures = (outcomes[test.name].failure for test in chosen)
        if self._faults is None and any(f and f.id not in CERTAIN for f in failures):
            self._faults = _find_faults(suite, work, end)
        faults = self._faults or {}
        return [question_run(test, outcomes[test.name], faults.get(test.name)) for test in chosen]


def _rerun_visible_tests(
    suite: Suite,
    tests: list[Test],
    outcomes: dict[str, TestOutcome],
    work: Submitted,
    end: float,
) -> dict[str, TestOutcome]:
    """Text for the visible tests from a worker that has seen no hidden input. Scores stay."""
    visible = [test for test in tests if test.visibility == "visible"]
    first = next((i for i, test in enumerate(tests) if test.visibility != "visible"), len(tests))
    exposed = [t for t in visible[first:] if _has_text(outcomes[t.name])]
    if not exposed:
        return {}
    again = visible[: visible.index(exposed[-1]) + 1]
    told = suite.run([t for t in again if not _was_slow(outcomes[t.name])], work, end)
    shown = {}
    for test in exposed:
        old, new = outcomes[test.name], told.get(test.name, TestOutcome())
        if _was_slow(old):
            shown[test.name] = replace(old, output="")
        elif new.score == old.score and bool(new.failure) == bool(old.failure):
            shown[test.name] = replace(new, value=old.value, doubt=old.doubt, late=old.late)
        else:
            shown[test.name] = replace(
                old, failure=old.failure and WITHHELD, output="", relation=None
            )
    return shown


def _has_text(outcome: TestOutcome) -> bool:
    """Whether it holds words that the student's code may have chosen."""
    return bool(
        outcome.output or (outcome.failure and outcome.failure.id not in ("missing", PARTIAL))
    )


def _was_slow(outcome: TestOutcome) -> bool:
    """Whether the grader stopped it. Then the words are the grader's own."""
    return outcome.failure is not None and outcome.failure.id == "time_limit"


def _find_faults(suite: Suite, work: Submitted, end: float) -> dict[str, str] | None:
    """How the solution fails each test that it does, or None if the time ran out."""
    solution = find(gather(suite.solution), wanted(suite.assignment))
    remote = suite.run(suite.tests, Submitted(solution, work.sandbox, suite.assignment.config), end)
    failed = {name: v for name, v in remote.items() if v.failure and v.failure.id != SKIPPED}
    direct = suite.run(suite.tests, None, end) if failed else {}
    if time.monotonic() >= end:
        return None
    return {
        name: outcome.failure.id
        if not direct[name].failure or direct[name].score > outcome.score
        else ALWAYS
        for name, outcome in failed.items()
        if outcome.failure
    }
