"""A suite's tests, found once by importing it beside the solution, and how they are run."""

import contextlib
import re
import time
import unittest
from collections import Counter
from collections.abc import Iterator, Sequence
from types import CodeType, ModuleType
from typing import Any, get_args

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.assignment.config import Limits, suggestion
from mlgrade.assignment.model import Assignment
from mlgrade.errors import StaffError, blame
from mlgrade.files import module_name
from mlgrade.grading.deadlines import NEVER, Deadlines
from mlgrade.grading.work import Submitted
from mlgrade.model.outcome import Failure
from mlgrade.model.outline import CheckOutline, Outline, QuestionOutline
from mlgrade.model.report import Visibility
from mlgrade.runners.suite.environment import Environment
from mlgrade.runners.suite.importer import Importer
from mlgrade.runners.suite.link import Link
from mlgrade.runners.suite.provided import provided_files
from mlgrade.runners.suite.session import Address, Session, TestOutcome, test_files
from mlgrade.runners.suite.state import FAILED, TestState
from mlgrade.runners.suite.student import StudentModules
from mlgrade.runners.suite.suite_code import SuiteCode, definitions
from mlgrade.sandbox.limits import OutOfTime, memory_limit
from mlgrade.text import decode

DEFAULT_SECONDS = 10.0
_GRADER_MB = 4096  # a student's value can make a test's own arithmetic huge
_LATE = Failure("time_limit", "the time allowed for the whole submission ran out before this test")


class Test(Struct, frozen=True):
    """One test method, with what its decorators say."""

    address: Address
    name: str
    title: str
    weight: float  # as the suite has it
    points: float  # after assignment.toml has had its say
    visibility: Visibility
    number: str | None
    tags: tuple[str, ...]
    hide_errors: str
    column: tuple[str, Any] | None  # on the leaderboard, with its order
    dropped: bool


class Suite:
    """The tests of one assignment. Making one imports them, and reports what stops that."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment, folder = assignment, assignment.folder
        self.code = SuiteCode(folder)
        self.seconds = _seconds(assignment)
        self.solution = _solution(assignment)
        self.provided = provided_files(assignment)
        self.expected: dict[str, dict[str, ModuleType | None]] = {}
        self._graded = [module_name(f) for f in assignment.config.files if f.endswith(".py")]
        self._files = test_files(folder / "tests")
        try:
            self.tests = self._discover()
        except (Exception, SystemExit, OutOfTime) as error:
            if isinstance(error, StaffError):
                raise
            raise StaffError(f"{folder}: {blame(error, folder)}") from None
        outline = Outline(
            questions=tuple(_outline(test) for test in self.tests if not test.dropped),
            definitions=definitions(assignment),
            given=self.provided,
            tests_are_questions=True,
        )
        self.assignment = replace(assignment, outline=outline)

    def _discover(self) -> list[Test]:
        with self._session(None, {}, NEVER) as session:
            importer = session.importer
            importer.strict = True
            for name in self._graded:
                scope = vars(__import__(name, fromlist=["_"]))
                self.expected[name] = {
                    key: value if _is_installed(value, importer) else None
                    for key, value in scope.items()
                    if key[:2] != "__"
                }
            cases = session.collect(self._files, NEVER)
            if not cases:
                raise StaffError(f"{self.assignment.folder / 'tests'} holds no unittest test.")
            names = _names(list(cases))
            tests = [_test(self.assignment, a, names[a], case) for a, case in cases.items()]
        for name in self.assignment.config.questions.keys() - names.values():
            raise StaffError(
                f"{self.assignment.folder / 'assignment.toml'}: [questions.{name}] is not a test."
                + suggestion(name, list(names.values()))
            )
        return tests

    def run(
        self, tests: Sequence[Test], work: Submitted | None, end: float
    ) -> dict[str, TestOutcome]:
        """Outcomes by name. Without `work`, the solution is run in this process."""
        if work and (problem := work.submission.problem):
            return {
                test.name: TestOutcome(failure=Failure("no_submission", problem)) for test in tests
            }
        outcomes: dict[str, TestOutcome] = {}
        fatal: dict[CodeType, Failure] = {}
        broken: dict[str, Failure] = {}  # modules and classes that could not be set up
        deadlines = Deadlines(end, len(tests))

        def deadline() -> float:
            return deadlines.after(len(outcomes))

        while len(outcomes) < len(tests) and time.monotonic() < end:
            with self._session(work, fatal, deadline()) as session:
                # If the work cannot even be loaded, another worker would fare no better.
                hopeless, known = session.dead and time.monotonic() < deadline(), len(fatal)
                cases = session.collect(self._files, deadline())
                if len(fatal) > known:
                    continue
                for index, test in enumerate(tests[len(outcomes) :]):
                    case = cases.get(test.address)
                    session.leave(case, deadline())
                    if (index and session.dead and not hopeless) or time.monotonic() > end:
                        break
                    outcome = _outcome(session, test, case, broken, deadline())
                    outcomes[test.name] = replace(outcome, late=time.monotonic() > deadline())
                session.leave(None, deadline())
        return {
            test.name: outcomes.get(test.name, TestOutcome(failure=_LATE, late=True))
            for test in tests
        }

    @contextlib.contextmanager
    def _session(
        self,
        work: Submitted | None,
        fatal: dict[CodeType, Failure],
        deadline: float,
    ) -> Iterator[Session]:
        state = TestState()
        importer = Importer(self.code, self._graded, state, fatal)
        files = work.submission.handed_in() if work else self.solution
        environment = Environment(self.assignment.folder, files, state)
        with contextlib.ExitStack() as stack:
            if work:
                worker = work.load({}, deadline)
                stack.callback(worker.close)
                provided = [module_name(file) for file in self.provided if file.endswith(".py")]
                link = Link(
                    worker, state, importer.modules.__contains__, environment.patches, provided
                )
                importer.student = StudentModules(link, work.submission, self.expected)
                stack.enter_context(memory_limit(_GRADER_MB))
            stack.enter_context(importer.installed())
            stack.enter_context(environment.entered())
            yield Session(self.code, importer, environment, self.seconds)


def _outcome(
    session: Session,
    test: Test,
    case: unittest.TestCase | None,
    broken: dict[str, Failure],
    deadline: float,
) -> TestOutcome:
    if case is None:
        lost = session.importer.lost
        failure = session.unloaded.get(test.address[0]) or lost.get(test.address[1])
        vanished = Failure(FAILED, "This test could not be set up with your code.")
        return TestOutcome(failure=failure or next(iter(lost.values()), vanished))
    kind = type(case)
    failure = broken.get(kind.__module__) or broken.get(f"{kind.__module__}.{kind.__qualname__}")
    if not failure and (fault := session.enter(case, deadline)):
        failure = broken[fault[0]] = fault[1]
    return TestOutcome(failure=failure) if failure else session.run(case, deadline)


def _outline(test: Test) -> QuestionOutline:
    return QuestionOutline(
        name=test.name,
        points=test.points,
        checks=(CheckOutline(title=test.title, points=test.points, visibility=test.visibility),),
        number=test.number,
        tags=test.tags,
        leaderboard_only=bool(test.column) and not test.points,
    )


def _is_installed(value: Any, importer: Importer) -> bool:
    return isinstance(value, ModuleType) and value.__name__ not in importer.modules


def _names(addresses: list[Address]) -> dict[Address, str]:
    """The method's name, with as much in front of it as tells it from the others."""
    counts = Counter(".".join(a[:3][start:]) for a in addresses if not a[3] for start in range(3))
    names = {}
    for address in addresses:
        forms = [".".join(address[:3][start:]) for start in (2, 1, 0)]
        name = next((form for form in forms if counts[form] == 1), forms[-1])
        names[address] = f"{name}.{address[3] + 1}" if address[3] else name
    return names


def _test(assignment: Assignment, address: Address, name: str, case: unittest.TestCase) -> Test:
    method = getattr(case, case._testMethodName)

    def marked(mark: str) -> Any:
        return getattr(method, f"__{mark}__", None)

    visibility: Any = marked("visibility") or _default_visibility(assignment)
    if visibility not in get_args(Visibility):
        raise StaffError(f"{assignment.folder}: {name} has the unknown visibility {visibility!r}.")
    column = marked("leaderboard_column")
    # gradescope-utils never scores these, so they add nothing to the maximum.
    flags = ("__unittest_skip__", "__unittest_expecting_failure__")
    idle = column or any(getattr(each, flag, False) for each in (case, method) for flag in flags)
    weight = 0.0 if idle else float(marked("weight") or 0)
    change = assignment.config.questions.get(name)
    return Test(
        address=address,
        name=name,
        title=case.shortDescription() or str(case),
        weight=weight,
        points=change.points if change and change.points is not None else weight,
        visibility=visibility,
        number=marked("number") or None,
        tags=tuple(map(str, marked("tags") or ())),
        hide_errors=str(marked("hide_errors") or ""),
        column=(str(column), marked("leaderboard_sort_order")) if column else None,
        dropped=bool(change and change.drop),
    )


def _default_visibility(assignment: Assignment) -> str:
    """What the suite's own run_tests.py gives JSONTestRunner, if it came along."""
    runner = assignment.folder / "run_tests.py"
    text = decode(runner.read_bytes()) if runner.is_file() else ""
    given = re.search(r"""^[^#\n]*\bvisibility\s*=\s*["'](\w+)["']""", text, re.MULTILINE)
    return given[1] if given else "visible"


def _seconds(assignment: Assignment) -> float:
    text = decode((assignment.folder / "assignment.toml").read_bytes())
    given = re.search(r"""^[^#\n]*\bseconds["']?\s*=""", text, re.MULTILINE)
    seconds = assignment.config.limits.seconds  # the audit shortens it for mutants
    return seconds if given or seconds != Limits().seconds else DEFAULT_SECONDS


def _solution(assignment: Assignment) -> dict[str, bytes]:
    home = assignment.folder / "solution"
    for file in assignment.config.files:
        if file.endswith(".py") and not (home / file).is_file():
            toml = assignment.folder / "assignment.toml"
            raise StaffError(f"{toml} names {file}, which solution/ lacks.")
    paths = (p for p in sorted(home.rglob("*")) if p.is_file() and "__pycache__" not in p.parts)
    return {path.relative_to(home).as_posix(): path.read_bytes() for path in paths}
