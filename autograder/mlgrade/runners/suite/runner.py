"""The `Runner` of an assignment whose tests/ holds a pytest or unittest suite."""

import contextlib
import re
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from mlgrade.assignment.model import Assignment
from mlgrade.grading.grade import wanted
from mlgrade.grading.locating import Finding, Locator
from mlgrade.grading.runner import QuestionRun, Selection
from mlgrade.grading.work import Submitted, Work
from mlgrade.model.outcome import FATAL, Failure
from mlgrade.model.outline import Outline
from mlgrade.model.report import QuestionResult, Report
from mlgrade.runners.suite.discovery import discover
from mlgrade.runners.suite.folder import SuiteFolder
from mlgrade.runners.suite.forgery import signs_of_forgery
from mlgrade.runners.suite.placement import place
from mlgrade.runners.suite.public import held_notes, public_files, public_tests
from mlgrade.runners.suite.records import Catalogue, Outcomes, Placement, Test, TestOutcome
from mlgrade.runners.suite.state import SKIPPED, UNFAIR, UNSUPPORTED
from mlgrade.runners.suite.suite import Suite
from mlgrade.runners.suite.verdicts import (
    CERTAIN,
    by_question,
    has_text,
    is_better,
    outline_questions,
    question_run,
    withheld,
)
from mlgrade.sandbox.processes import Sandbox
from mlgrade.submission import find, gather
from mlgrade.text import decode

_FILE = re.compile(r"[\w.-]*\w")
_OF_THE_WIRE = (UNSUPPORTED, UNFAIR, "unsendable", "sandbox")


class SuiteRunner:
    """Making one imports the suite and tries the solution, unless it is given a `survey`."""

    def __init__(self, assignment: Assignment, survey: bytes = b"") -> None:
        self._folder = folder = SuiteFolder(assignment)
        self._outline = Outline(
            definitions=folder.definitions, given=folder.provided, tests_are_questions=True
        )
        catalogue, digest = None, folder.digest()
        with contextlib.suppress(msgspec.DecodeError):
            catalogue = msgspec.json.decode(survey, type=Catalogue)
        if not catalogue or catalogue.digest != digest:
            catalogue = replace(self._explore(), digest=digest)
        self._suite = Suite(folder, catalogue)
        self._locator: Locator | None = None

    def _explore(self) -> Catalogue:
        with Sandbox() as sandbox:  # first, so that its imports overlap the suite's
            suite = Suite(self._folder, discover(self._folder))
            return place(suite, self._solution(sandbox))

    def _solution(self, sandbox: Sandbox) -> Submitted:
        assignment = replace(self._folder.assignment, outline=self._outline)
        files = gather(self._folder.solution, assignment.config.limits.artifact_bytes)
        return Submitted(find(files, wanted(assignment)), sandbox, assignment.config)

    @property
    def survey(self) -> bytes:
        """The tests and their places, for another runner of the same files."""
        return msgspec.json.encode(self._suite.catalogue, order="deterministic")

    def outline(self) -> Outline:
        """See `Runner`."""
        catalogue = self._suite.catalogue
        return replace(
            self._outline,
            questions=outline_questions(catalogue, public_tests(self._folder, catalogue)),
            packages=("pytest",) if catalogue.layout.framework == "pytest" else (),
            notes=(*catalogue.notes, *held_notes(self._folder, catalogue)),
        )

    def kit_files(self) -> dict[str, bytes]:
        """What the solution needs, the data that the handout names, and the public tests."""
        assignment = self._folder.assignment
        pages = [assignment.folder / name for name in ("handout.md", "experiments.py")]
        words = _FILE.findall(" ".join(decode(p.read_bytes()) for p in pages if p.is_file()))
        named = {p: data for p, data in assignment.data.items() if p.rpartition("/")[2] in words}
        return named | self._folder.provided | public_files(self._folder, self._suite.catalogue)

    def run(self, work: Work, selection: Selection) -> list[QuestionRun]:
        """See `Runner`. Earlier tests run even if unselected, as a test may depend on them."""
        assert isinstance(work, Submitted)  # a suite never runs in the student's own process
        catalogue = self._suite.catalogue
        chosen = [test for test in catalogue.tests if test.name in selection.questions]
        if problem := work.submission.problem:
            nothing = TestOutcome(failure=Failure("no_submission", problem))
            outcomes = {test.address: nothing for test in chosen}
        else:
            outcomes = self._outcomes(chosen, work, selection)
        if selection.in_full:
            chosen = [replace(test, hide_errors="") for test in chosen]
        questions = by_question(chosen)
        return [
            question_run(questions[name], outcomes, catalogue.faults)
            for name in selection.questions
        ]

    def locate(
        self, work: Submitted, report: Report, failed: QuestionResult, deadline: float
    ) -> list[Finding]:
        """See `Locator`. The first time, it runs the suite on the solution."""
        from mlgrade.runners.suite.lines import Recorder, SuiteLocator

        if not self._locator:
            recorder = Recorder()
            try:
                self._suite.overhear(self._solution(work.sandbox), deadline, recorder.hear)
            finally:
                work.resume()
                self._locator = SuiteLocator(self._suite, recorder.calls)
        return self._locator.locate(work, report, failed, deadline)

    def _outcomes(self, chosen: list[Test], work: Submitted, selection: Selection) -> Outcomes:
        suite, end, placements = self._suite, selection.end, self._suite.catalogue.placements
        beside = [test for test in chosen if test.part in placements]
        apart = [test for test in suite.catalogue.tests if test.part not in placements]
        while apart and apart[-1].name not in selection.questions:
            apart.pop()
        outcomes = suite.apart(apart, work, end, len(beside))
        outcomes |= self._doubted(suite.beside(beside, placements, work, end), work)
        if not selection.in_full:
            outcomes |= self._rerun_visible_tests(apart, outcomes, work, end)
        doubtful = [t for t in apart if t.name in selection.questions]
        doubtful = [test for test in doubtful if _could_be_the_wire(outcomes[test.address])]
        return outcomes | self._retry_beside(doubtful, outcomes, work, end)

    def _doubted(self, outcomes: Outcomes, work: Submitted) -> Outcomes:
        """Points from beside stand, but wait for staff if the work looks made to forge them."""
        signs = signs_of_forgery(work.submission.program.sources.values()) if outcomes else set()
        own = (decode(data) for path, data in self._folder.solution.items() if path[-3:] == ".py")
        if not signs or not (signs := signs - signs_of_forgery(own)):
            return outcomes
        doubt = f"passed beside code that has {min(signs)}"
        return {at: replace(o, doubt=doubt) if o.score else o for at, o in outcomes.items()}

    def _rerun_visible_tests(
        self, tests: Sequence[Test], outcomes: Outcomes, work: Submitted, end: float
    ) -> Outcomes:
        """Text for the visible tests from a worker that has seen no hidden input. Scores stay."""
        visible = [test for test in tests if not test.hidden]
        first = next((i for i, test in enumerate(tests) if test.hidden), len(tests))
        exposed = [t for t in visible[first:] if _is_exposed(outcomes[t.address])]
        if not exposed:
            return {}
        again = visible[: visible.index(exposed[-1]) + 1]
        told = self._suite.apart(
            [t for t in again if not _was_slow(outcomes[t.address])], work, end
        )
        shown = {}
        for test in exposed:
            old, new = outcomes[test.address], told.get(test.address)
            if not new:
                shown[test.address] = replace(old, output="")
            elif new.score == old.score and bool(new.failure) == bool(old.failure):
                shown[test.address] = replace(new, value=old.value, doubt=old.doubt, late=old.late)
            else:
                shown[test.address] = withheld(old)
        return shown

    def _retry_beside(
        self, tests: list[Test], outcomes: Outcomes, work: Submitted, end: float
    ) -> Outcomes:
        """The student's code has a say in a result from there, so it earns a flag and no points."""
        config = self._folder.assignment.config
        wishes = {name: change.beside for name, change in config.questions.items()}
        allowed = [
            test
            for test in tests
            if (config.beside if wishes.get(test.name) is None else wishes[test.name]) is not False
            and test.part not in self._suite.catalogue.faults
        ]
        placement = Placement("", reference=config.reference_beside)
        found = self._suite.beside(allowed, {t.part: placement for t in allowed}, work, end)
        return {
            address: replace(outcomes[address], passes_beside=True)
            for address, outcome in found.items()
            if is_better(outcome, outcomes[address])
        }


def _could_be_the_wire(outcome: TestOutcome) -> bool:
    kind = outcome.failure.id if outcome.failure else ""
    if kind in FATAL:  # it would most likely take as long again
        return outcome.chatty
    return kind in _OF_THE_WIRE or (outcome.strained and kind not in ("", SKIPPED, *CERTAIN))


def _is_exposed(outcome: TestOutcome) -> bool:
    missing = outcome.failure and outcome.failure.id == "missing" and not outcome.output
    return has_text(outcome) and not missing


def _was_slow(outcome: TestOutcome) -> bool:
    """Whether the grader stopped it. Then the words are the grader's own."""
    return outcome.failure is not None and outcome.failure.id == "time_limit"
