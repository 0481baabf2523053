"""What is asked: an assignment, its questions and their checks."""

from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from msgspec import Struct

from mlgrade.assignment.config import Config, Written
from mlgrade.assignment.stages import Stage
from mlgrade.model.notebook import Source
from mlgrade.model.outline import Outline
from mlgrade.model.report import Visibility
from mlgrade.sandbox.rules import Ban

Function = Callable[..., Any]


class CaseCheck(Struct, frozen=True, kw_only=True):
    """Calls the function on recorded arguments and judges each answer. Public ones fit the kit."""

    title: str
    points: float
    visibility: Visibility
    judge: Function
    inputs: Any = None  # a list of argument tuples, or a function that draws them
    count: int = 5
    expected: Function | None = None  # what to record for the judge; the reference by default
    main: bool = False  # whether these are the question's ordinary inputs
    extreme: bool = False  # whether they are chosen to overflow a careless formula
    through: Function | None = None  # a function of public.py that makes the calls, in the worker
    gradients: bool | tuple[str, ...] = False  # the arguments in which to differentiate the result
    modes: tuple[str, ...] = ()  # for a network; "auto" is training mode, however random it is
    no_loops: bool = False  # whether they grow in size, to expose a loop over the examples


class UnchangedCheck(Struct, frozen=True, kw_only=True):
    """No public case changed an argument. It makes no call of its own."""

    title: str
    points: float
    visibility: Visibility = "visible"


class Scale(Struct, frozen=True):
    """How a measured figure becomes a share of a check's points."""

    zero: float
    full: float  # below `zero` for a figure such as an error, which should be small
    leaderboard: str = ""  # the column to post it in


class PropertyCheck(Struct, frozen=True, kw_only=True):
    """The author's own code, `run(student, rng)`. It stays with staff."""

    title: str
    points: float
    visibility: Visibility
    run: Function
    partial: bool = False
    scale: Scale | None = None  # with one, `run` returns a figure
    score_shown: bool = False  # whether students see at once what a hidden check earned
    beside: bool | None = None  # whether it runs in the worker; None for only if it must


Check = CaseCheck | UnchangedCheck | PropertyCheck


def in_kit(check: Check) -> bool:
    """Whether students get this check, to run on their own machines."""
    return check.visibility == "visible" and not isinstance(check, PropertyCheck)


def score_is_shown(check: Check) -> bool:
    """Whether students see at once what this check earned, though its inputs stay hidden."""
    return isinstance(check, PropertyCheck) and check.score_shown


class Mistake(Struct, frozen=True):
    """A wrong solution, with what to tell a student whose work behaves like it."""

    id: str
    message: str
    function: Function | None = None  # absent in the kit


def companions(function: Function | None) -> dict[str, Function]:
    """The solution's other names that a variant replaces, such as its forward pass."""
    return vars(function).get("_companions", {}) if hasattr(function, "__dict__") else {}


class Question(Struct, frozen=True, kw_only=True):
    """A function or class that checks.py asks for."""

    name: str
    module: str  # the student's module that defines it, such as "losses"
    points: float
    seconds: float
    parameters: tuple[str, ...]
    checks: tuple[Check, ...]  # in running order: the kit's, the other visible ones, the hidden
    reference: Function | None = None  # a function or a class; absent in the kit
    # The calls of one case: the function, after any forward pass; or a constructor and its methods.
    stages: tuple[Stage, ...] = ()
    returns_cache: bool = False  # whether its result ends in something that is the student's own
    torch: bool = False  # whether its assignment uses torch, whose generator then gets seeds
    uses: tuple[str, ...] = ()
    plot: Literal["path", "curve"] | None = None
    mistakes: tuple[Mistake, ...] = ()
    variants: tuple[Function, ...] = ()
    returns: tuple[str, ...] = ()  # what its docstring calls the parts of a tuple
    bans: tuple[Ban, ...] = ()  # what its calls may not use
    # In a file with markers: the module, name and text of each statement that students fill in.
    scaffold: tuple[tuple[str, str, str], ...] = ()
    variable: bool = False  # whether it asks for a value; `reference` then gives the solution's
    drawn_for: str | None = None  # if staff mark what it draws: the written question, or ""
    workspace: str = ""  # the folder in which staff's solutions run, if they need one

    @property
    def has_methods(self) -> bool:
        """Whether a case builds an object and then calls methods of it."""
        return len(self.stages) > 1 and not self.stages[1].module

    @property
    def after(self) -> str:
        """The function whose cache this one takes, if any."""
        return self.stages[0].name if len(self.stages) > 1 and not self.has_methods else ""


class Assignment(Struct, frozen=True, kw_only=True):
    """An assignment of any form: its settings, and the outline of what it asks."""

    name: str
    folder: Path
    config: Config
    written: tuple[Written, ...] = ()
    data: dict[str, bytes] = {}  # the files of data/, by their path from `folder`
    given: dict[str, bytes] = {}  # the files of solution/ that ship whole
    notebook: Source | None = None  # if its source is a notebook
    draws: bool = False  # whether students' figures are kept for the marker
    outline: Outline = Outline()  # filled in when it is opened
    # What checks.py declares. These are empty for any other form.
    questions: tuple[Question, ...] = ()  # without the dropped ones
    dropped: tuple[Question, ...] = ()  # still in the stub, and still able to be a helper
    modules: dict[str, ModuleType] = {}  # the author's, such as the solution and `public`
