"""What is known of a suite before any student's work is run, and what became of one test."""

from typing import Any, Literal

from msgspec import Struct

from mlgrade.model.outcome import Failure
from mlgrade.model.report import Diagnosis, Visibility

# A file's module, a class, a function, and which of that name: a parameter set has its own.
Address = tuple[str, str, str, int]
# Where a test is written: a file from the assignment's folder, and "Class.method" or "function".
Origin = tuple[str, str]


class Test(Struct, frozen=True, kw_only=True):
    """One check: a test, or one parameter set of a test."""

    address: Address
    file: str  # from which it is collected
    origin: Origin
    name: str = ""  # of its question
    title: str
    weight: float  # as the suite has it, for the whole function
    points: float = 0.0  # its own share, after assignment.toml has had its say
    own_points: float | None = None  # if the parameter set has a mark of its own
    visibility: Visibility
    number: str | None = None
    tags: tuple[str, ...] = ()
    hide_errors: str = ""
    column: tuple[str, Any] | None = None  # on the leaderboard, with its order
    dropped: bool = False

    @property
    def hidden(self) -> bool:
        return self.visibility != "visible"

    @property
    def part(self) -> str:
        """Names the checks that are placed together: a question's visible or hidden ones."""
        return f"{self.name} (hidden)" if self.hidden else self.name


class Layout(Struct, frozen=True):
    """How a suite is collected."""

    framework: Literal["unittest", "pytest"]
    graded: tuple[str, ...]  # the student's modules
    given: tuple[str, ...] = ()  # the modules of solution/ that ship whole
    settings: dict[str, str] = {}  # as in pytest.ini
    plugins: tuple[str, ...] = ()  # pytest's, by module


class Placement(Struct, frozen=True):
    """Why some checks run beside the student's code, and what goes there with them."""

    reason: str
    files: tuple[str, ...] = ()  # the course's data files that they read
    after: tuple[str, ...] = ()  # the parts that have to run first
    reference: bool = False  # whether the solution goes too
    fresh: bool = False  # whether the tests' own import has to be the one that runs the work


class Catalogue(Struct, frozen=True, kw_only=True):
    """A suite's tests, and where each runs. A zip and a kit carry theirs."""

    layout: Layout
    tests: tuple[Test, ...]
    # The solution's top-level names by module, each with the installed module that it is, if any.
    expected: dict[str, dict[str, str]] = {}
    libraries: tuple[str, ...] = ()  # the installed modules that the tests or the solution import
    placements: dict[str, Placement] = {}  # by part; every other part runs apart
    faults: dict[str, str] = {}  # by part: how the solution fails it, if it does
    notes: tuple[str, ...] = ()  # for staff
    digest: str = ""  # of the files that all this was worked out from


class TestOutcome(Struct, frozen=True):
    """What one test did, with the score that its own runner would give it."""

    score: float = 0.0
    failure: Failure | None = None
    output: str = ""
    value: float | str | None = None  # for the leaderboard
    doubt: str = ""
    relation: Diagnosis | None = None
    odd_score: str = ""  # what it gave set_score, if that was no number
    late: bool = False
    unseen: str = ""  # what it did apart, whose effect it could not have seen from there
    strained: bool = False  # whether more than plain data crossed the wire
    chatty: bool = False  # whether it crossed so often that the wire's own time counts
    passes_beside: bool = False  # whether it failed apart, and then did better beside


Outcomes = dict[Address, TestOutcome]


class Job(Struct, frozen=True):
    """What a worker is told, to run tests beside the student's code."""

    layout: Layout
    tests: tuple[Test, ...]
    modules: frozenset[str]  # the files in its folder that are the suite's own code
    fatal: dict[str, Failure]  # see `TestState.fatal`
    fresh: bool = False
    recording: bool = False  # whether to say which files the tests read
