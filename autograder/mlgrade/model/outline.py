"""What an assignment asks and what each part is worth, whatever form its tests take."""

from msgspec import Struct

from mlgrade.model.report import Visibility

BESIDE = "These run beside the student's code, where a determined student could forge a pass:"


class CheckOutline(Struct, frozen=True, kw_only=True):
    """One check: the smallest thing that passes or fails."""

    title: str
    points: float
    visibility: Visibility
    in_kit: bool = False  # whether `python check.py` runs it too
    uses_secret: bool = False  # whether its inputs may be drawn from the course secret
    beside: str = ""  # why it runs in the student's process; empty if it runs apart


class QuestionOutline(Struct, frozen=True, kw_only=True):
    """One question, with its checks in the order in which they run."""

    name: str
    points: float
    checks: tuple[CheckOutline, ...]
    number: str | None = None
    tags: tuple[str, ...] = ()
    leaderboard_only: bool = False  # it posts a value, and Gradescope does not list it as a test


class Outline(Struct, frozen=True, kw_only=True):
    """The graded questions, and the names that students must define for them."""

    questions: tuple[QuestionOutline, ...] = ()  # without the dropped ones
    definitions: dict[str, tuple[str, ...]] = {}  # functions and classes, by module
    given: dict[str, bytes] = {}  # the course's files that lie beside the work, other than data/
    # Whether each question is a single test, whose very name may then be hidden.
    tests_are_questions: bool = False
    draws: bool = False  # whether the solution draws figures, and so students' are kept
    packages: tuple[str, ...] = ()  # what the runner needs beyond the engine's own, such as pytest
    notes: tuple[str, ...] = ()  # for staff: what was found among the tests, and is not used
    kit_id: str = ""  # stamped on the stubs, so that work from an older kit is noticed

    @property
    def points(self) -> dict[str, float]:
        """Each question's points, by its name."""
        return {question.name: question.points for question in self.questions}

    @property
    def beside(self) -> tuple[str, ...]:
        """A line for each check that runs in the student's process, with the reason."""
        return tuple(
            f"{question.name}{f': {check.title}' * (check.title != question.name)} ({check.beside})"
            for question in self.questions
            for check in question.checks
            if check.beside
        )

    @property
    def uses_secret(self) -> bool:
        """Whether another course secret could give another score."""
        return any(check.uses_secret for question in self.questions for check in question.checks)
