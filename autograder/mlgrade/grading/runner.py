"""What every form of assignment has in common: a runner, which gives verdicts and no points.

To add a form, write a `Runner` in a package of runners/, and pick it in runners/open_assignment.py.
"""

from typing import Protocol

from msgspec import Struct

from mlgrade.assignment.model import Assignment
from mlgrade.assignment.secret import fingerprint
from mlgrade.grading.deadlines import NEVER
from mlgrade.grading.work import Work
from mlgrade.model.outline import Outline
from mlgrade.model.report import Diagnosis, Flag, LeaderboardEntry, Plot, Status, worst

WRONG = "wrong_answer"
BROKEN = "broken_check"  # the one failure that is not the student's


class Place(Struct, frozen=True):
    """Where a failure is in the student's own work, as far as that is known."""

    file: str | None = None
    line: int | None = None
    cell: int | None = None


class Detail(Struct, frozen=True):
    """Feedback that may quote a check's inputs, or words that the student's code chose."""

    message: str = ""
    diagnosis: Diagnosis | None = None
    output: str = ""
    plot: Plot | None = None


class Verdict(Struct, frozen=True, kw_only=True):
    """What one check made of the work. Outside `detail` and `case`, it holds nothing secret."""

    share: float  # of the check's points
    extra: float = 0.0  # points that a check worth nothing gave or took
    failure: str = ""  # its kind, such as WRONG, BROKEN or "time_limit"; empty for a pass
    place: Place = Place()
    message: str = ""
    diagnosis: Diagnosis | None = None
    detail: Detail | None = None  # replaces the two above, for a visible check only
    case: bytes | None = None  # with `Selection.in_full`, the inputs, to be run again later
    beside: bool = False  # whether it ran in the student's process, whatever the outline says

    @property
    def status(self) -> Status:
        """As a report gives it."""
        return "error" if self.failure == BROKEN else "failed" if self.failure else "passed"


class QuestionRun(Struct, frozen=True, kw_only=True):
    """What became of one question."""

    name: str
    verdicts: tuple[Verdict, ...]  # one for each check of its outline, in that order
    notes: tuple[str, ...] = ()
    flags: tuple[Flag, ...] = ()
    entries: tuple[LeaderboardEntry, ...] = ()
    behaviour: str = ""  # a digest of wrong answers: equal for submissions that fail alike
    late: bool = False  # whether it ran past its deadline

    @property
    def status(self) -> Status:
        """The worst of its checks'."""
        return worst(verdict.status for verdict in self.verdicts)


class SavedCase(Struct, frozen=True):
    """The `case` of an earlier verdict, to be run in place of that check's own inputs."""

    question: str
    check: str
    case: bytes


class Selection(Struct, frozen=True):
    """What to run, and by when."""

    questions: tuple[str, ...]  # in the outline's order
    end: float = NEVER  # by time.monotonic()
    in_full: bool = False  # for staff: each detail tells all, and keeps every digit
    saved: SavedCase | None = None


class Runner(Protocol):
    """Runs the tests of one assignment, for any number of submissions."""

    def outline(self) -> Outline:
        """The questions and their checks."""

    def run(self, work: Work, selection: Selection) -> list[QuestionRun]:
        """One run for each selected question, in order."""

    def kit_files(self) -> dict[str, bytes]:
        """The assignment's own files that students are given, by their path in the kit."""


class Opened(Struct, frozen=True):
    """An assignment that is ready to grade."""

    assignment: Assignment
    secret: str | None
    runner: Runner

    @property
    def outline(self) -> Outline:
        """The assignment's questions and checks."""
        return self.assignment.outline

    @property
    def fingerprint(self) -> str:
        """Tells one course secret from another, without giving it away."""
        return fingerprint(self.secret)
