"""`question(...)`, and the checks, mistakes and variants that an author adds to one."""

import inspect
import math
import sys
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import Any, Literal, TypeVar, get_args

from msgspec.structs import replace

from mlgrade.assignment import calling
from mlgrade.assignment.bans import ban
from mlgrade.assignment.config import Config
from mlgrade.assignment.docstrings import part_names
from mlgrade.assignment.model import (
    CaseCheck,
    Check,
    Function,
    Mistake,
    PropertyCheck,
    Question,
    Scale,
    UnchangedCheck,
    in_kit,
)
from mlgrade.expectations.basic import close
from mlgrade.model.plan import EVAL
from mlgrade.model.report import Visibility, total
from mlgrade.sandbox.networks import is_network
from mlgrade.sandbox.rules import SIZES

F = TypeVar("F", bound=Function)
# The loader listens here, so that a question counts even if its author gave it no variable.
drafts: ContextVar[list["Draft"] | None] = ContextVar("drafts", default=None)
_PUBLIC_SHARE = 0.4
_WATCHED = 4  # how many times slower code may run while it is watched for forbidden names
_ROUNDING = 1e-6  # points are kept to six decimals


class Draft:
    """A question that is still being written."""

    def __init__(
        self,
        question: Question,
        main: list[CaseCheck],
        in_place: bool,
        where: str,
        how: tuple[Any, ...],
        after: Function | None,
    ) -> None:
        """`how` is the question's `through`, `gradients` and `modes`, as its author gave them."""
        self.reference, self.after, self._calling = question.reference, after, how
        self.name, self.where = question.name, where
        self._question, self._main, self._in_place = question, main, in_place
        self._checks: list[Check] = []
        self._as_configured: list[Check] = []  # hidden until the time that assignment.toml sets

    def cases(
        self,
        title: str,
        inputs: Any,
        *,
        points: float,
        count: int = 5,
        judge: Function | None = None,
        expected: Function | None = None,
        extreme: bool = False,
        hidden: bool | None = None,
        through: Function | None = None,
        gradients: bool | Sequence[str] | None = None,
        modes: Sequence[str] | None = None,
    ) -> None:
        """Add cases of a special kind: public and hidden ones, unless `hidden` chooses.

        `judge`, `expected`, `through`, `gradients` and `modes` default to the question's own.
        """
        if not isinstance(title, str) or inputs is None:
            raise ValueError('write question.cases("A title", inputs, points=...)')
        own_through, own_gradients, own_modes = self._calling
        if through in (None, own_through):  # another `through` returns something else
            through, modes = own_through, own_modes if modes is None else modes
            gradients = own_gradients if gradients is None else gradients
        if judge is None and self._main and through is own_through:
            judge, expected = self._main[0].judge, expected or self._main[0].expected
        check = _case_check(title, inputs, count, judge, expected)
        check = calling.called(check, self._question, through, gradients, modes)
        checks = _public_and_hidden(replace(check, extreme=extreme), hidden)
        for shared in _share(_points(points), checks):
            self._add(shared, as_configured=shared.visibility != "visible")

    def check(
        self,
        *slip: object,
        points: float | None = None,
        hidden: bool = False,
        visibility: Visibility | None = None,
        partial: bool = False,
        beside: bool | None = None,
    ) -> Callable[[F], F]:
        """Add `check(student, rng)`, titled by its docstring. With `partial` it returns 0 to 1."""
        if slip or points is None:
            raise ValueError("write @question.check(points=...)")
        if not isinstance(hidden, bool):
            raise ValueError("hidden is True or False; `visibility` chooses until when")
        if not (beside is None or isinstance(beside, bool)):
            raise ValueError("beside is True or False")
        if visibility is not None and visibility not in get_args(Visibility):
            raise ValueError(f"visibility must be one of {', '.join(get_args(Visibility))}")

        def add(run: F) -> F:
            lazy = inspect.isgeneratorfunction(run) or inspect.iscoroutinefunction(run)
            if len(inspect.signature(run).parameters) != 2 or lazy:
                raise ValueError(f"{run.__name__} must be a plain function of (student, rng)")
            summary = " ".join((run.__doc__ or "").strip().partition("\n\n")[0].split())
            check = PropertyCheck(
                title=summary.removesuffix(".") or run.__name__.replace("_", " ").capitalize(),
                points=_points(points),
                visibility=visibility or ("hidden" if hidden else "visible"),
                run=run,
                partial=partial,
                beside=beside,
            )
            self._add(check, as_configured=hidden and visibility is None)
            return run

        return add

    def target(
        self,
        *slip: object,
        points: float | None = None,
        zero: float | None = None,
        full: float | None = None,
        leaderboard: str = "",
        hidden: bool = False,
    ) -> Callable[[F], F]:
        """Add `measure(student, rng)`, whose figure earns nothing at `zero` and all at `full`.

        Students see the figure at once, unless it is `hidden`, but never the inputs.
        """
        if slip or points is None or zero is None or full is None:
            raise ValueError("write @question.target(points=..., zero=..., full=...)")
        if not (math.isfinite(zero) and math.isfinite(full)):
            raise ValueError("zero and full must be finite numbers")
        if zero == full:
            raise ValueError("zero and full must differ, to show whether more or less is better")
        if not isinstance(leaderboard, str):
            raise ValueError('leaderboard is the name of a column, such as "Accuracy"')
        scale = Scale(float(zero), float(full), leaderboard)

        def add(measure: F) -> F:
            self.check(points=points, hidden=True)(measure)
            check = replace(self._checks[-1], scale=scale, score_shown=not hidden)
            self._checks[-1] = self._as_configured[-1] = check
            return measure

        return add

    def forbid(self, *names: str) -> None:
        """Fail each call that uses one of these functions, classes or modules, under any alias."""
        if not names:
            raise ValueError('write question.forbid("sorted", "np.sort")')
        self._question = replace(self._question, bans=(*self._question.bans, *map(ban, names)))

    def no_loops(self, inputs: Function, *, points: float = 0) -> None:
        """Rule out a Python loop over the examples; `inputs(rng, n)` draws a case with n of them.

        Without `points`, such a loop costs the whole question.
        """
        try:
            inspect.signature(inputs).bind("rng", "n")
        except TypeError:
            raise ValueError("write question.no_loops(lambda rng, n: arguments)") from None
        main = self._main[0] if self._main else None
        check = _case_check(
            "Has no Python loop over the examples",
            lambda rng: [inputs(rng, n) for n in SIZES],
            1,
            main.judge if main else None,
            main.expected if main else None,
        )
        network = is_network(self.reference) and self._calling[0] is None
        check = calling.called(
            check, self._question, self._calling[0], False, [EVAL] if network else None
        )
        self._add(replace(check, points=_points(points), no_loops=True), as_configured=False)

    def mistake(self, message: str) -> Callable[[F], F]:
        """Add a wrong solution, with what to tell a student whose work behaves like it."""
        if not isinstance(message, str):
            raise ValueError('write @question.mistake("What to tell the student.")')

        def add(function: F) -> F:
            known = self._question.mistakes
            if any(mistake.id == function.__name__ for mistake in known):
                raise ValueError(f"{self.name} already has a mistake named {function.__name__}")
            mistake = Mistake(function.__name__, message, function)
            self._question = replace(self._question, mistakes=(*known, mistake))
            return function

        return add

    def variant(self, function: F, **companions: Function) -> F:
        """Add a correct solution that is written differently. It must earn full marks.

        `companions` replace other names of the solution meanwhile, such as a forward pass.
        """
        if companions:
            function._companions = companions  # type: ignore[attr-defined]
        self._question = replace(self._question, variants=(*self._question.variants, function))
        return function

    def amend(self, where: str, *, hidden: bool = False, **fields: Any) -> None:
        """For the other forms that `question` underlies. `hidden` hides its ordinary inputs."""
        self.where, self._question = where, replace(self._question, **fields)
        if fields.get("variable"):
            shown: Visibility = "hidden" if hidden else "visible"
            self._main = [
                replace(c, title="Has the right value", visibility=shown) for c in self._main
            ]

    def _add(self, check: Check, *, as_configured: bool) -> None:
        if any(check.title == other.title for other in (*self._main, *self._checks)):
            raise ValueError(f"{self.name} already has a check titled {check.title!r}")
        self._checks.append(check)
        if as_configured:
            self._as_configured.append(check)
        left, points = self._unclaimed(), self._question.points
        if left < 0 or (self._main and not left):
            starved = ", which leaves none for its `inputs`" if self._main else ""
            taken = f"{points - left:g} of its {points:g} points"
            raise ValueError(f"the checks of {self.name} take {taken}{starved}")

    def _unclaimed(self) -> float:
        """The points that no added check has. Three thirds leave none, though each was rounded."""
        left = total([self._question.points, *(-check.points for check in self._checks)])
        return left if abs(left) > _ROUNDING * len(self._checks) else 0.0

    def finish(self, config: Config) -> Question:
        """The question, with the points that no check claimed given to its ordinary inputs."""
        question = self._question
        left = self._unclaimed()
        if not self._main and (left or not self._checks):
            raise ValueError(f"{left:g} points of {self.name} belong to no check; give it `inputs`")
        automatic: list[Check] = []
        if self._main and not self._in_place:
            points = round(min(question.points / 10, left / 4), 2)
            automatic = [UnchangedCheck(title="Leaves its arguments unchanged", points=points)]
            left = total([left, -points])
        main = _share(left, self._main)
        checks = [
            replace(check, visibility=config.hidden_visibility)
            if check.visibility != "visible" and check in (*main, *self._as_configured)
            else check
            for check in (*main, *self._checks, *automatic)
        ]
        checks.sort(key=lambda check: (check.visibility != "visible", not in_kit(check)))
        seconds = question.seconds or config.limits.seconds * (_WATCHED if question.bans else 1)
        return replace(question, checks=adding_up(checks, question.points), seconds=seconds)


def adding_up(checks: list[Check], points: float) -> tuple[Check, ...]:
    """The checks, with what rounding took from their `points` given to the largest."""
    largest = max(checks, key=lambda check: check.points)
    rest = total([points, *(-check.points for check in checks if check is not largest)])
    return tuple(replace(check, points=rest) if check is largest else check for check in checks)


def question(
    reference: Function,
    *,
    points: float,
    inputs: Any = None,
    count: int = 5,
    judge: Function | None = None,
    expected: Function | None = None,
    uses: Iterable[Any] = (),
    methods: Sequence[str] = (),
    seconds: float | None = None,
    in_place: bool | None = None,
    plot: Literal["path", "curve"] | None = None,
    after: Any = None,
    cache: str = "cache",
    returns_cache: bool = False,
    through: Function | None = None,
    gradients: bool | Sequence[str] | None = None,
    modes: Sequence[str] | None = None,
) -> Draft:
    """Ask for a function or class like `reference`. docs/checks.md explains each argument."""
    if not (inspect.isfunction(inspect.unwrap(reference)) or inspect.isclass(reference)):
        raise ValueError("question() takes the solution's function itself, without calling it")
    if seconds is not None and not seconds > 0:
        raise ValueError("seconds must be above 0")
    if plot not in (None, "path", "curve"):
        raise ValueError("plot must be 'path' or 'curve'")
    if isinstance(uses, str) or not isinstance(uses, Iterable):
        raise ValueError("uses is a list of questions, such as uses=[sigmoid]")
    if is_network(reference) and not methods and judge is None:
        methods = ["forward"]
    if inspect.isclass(reference) and inputs is not None and not (methods or judge or through):
        raise ValueError('say which methods to call, such as methods=["fit", "predict"]')
    caller = sys._getframe(1)
    after = after.reference if isinstance(after, Draft) else after
    stages = calling.stages(reference, methods, after, cache)
    if in_place is None:  # numbers cannot be modified, so there is nothing to award points for
        in_place = _takes_only_numbers(reference) and len(stages) == 1 and not through
    check = _case_check("Gives the right answer", inputs, count, judge, expected)
    asked = Question(
        name=reference.__name__,
        module=reference.__module__,
        points=_points(points),
        seconds=seconds or 0.0,
        parameters=tuple(name for stage in stages for name in stage.parameters),
        checks=(),
        reference=reference,
        stages=stages,
        returns_cache=returns_cache,
        uses=tuple(getattr(h, "__name__", None) or getattr(h, "name", h) for h in uses),
        plot=plot,
        returns=part_names(reference),
    )
    check = calling.called(check, asked, through, gradients, modes)
    draft = Draft(
        asked,
        [] if inputs is None else _public_and_hidden(replace(check, main=True), None),
        in_place,
        f"{caller.f_code.co_filename}, line {caller.f_lineno}",
        (through, gradients, modes),
        after,
    )
    if (listening := drafts.get()) is not None:
        if any(other.name == draft.name for other in listening):
            raise ValueError(f"{draft.name} is already a question")
        listening.append(draft)
    return draft


def _points(points: float) -> float:
    if not isinstance(points, int | float) or not 0 <= points < math.inf:
        raise ValueError(f"points must be a number of at least 0, not {points!r}")
    return round(float(points), 6)


def _case_check(
    title: str, inputs: Any, count: int, judge: Function | None, expected: Function | None
) -> CaseCheck:
    if not (inputs is None or callable(inputs) or (isinstance(inputs, list) and inputs)):
        raise ValueError("inputs must be a function of rng, or a list of argument tuples")
    if not isinstance(count, int) or count < 1:
        raise ValueError("count must be a whole number of at least 1")
    if judge is close or not (judge is None or callable(judge)):
        raise ValueError("judge must be close(rtol=...), or a function of (call, expected)")
    return CaseCheck(
        title=title,
        points=0.0,
        visibility="visible",
        judge=judge or close(),
        inputs=inputs,
        count=count,
        expected=expected,
    )


def _public_and_hidden(check: CaseCheck, hidden: bool | None) -> list[CaseCheck]:
    secret = replace(check, visibility="hidden")
    if hidden is None and callable(check.inputs):
        return [check, replace(secret, title=f"{check.title}, on hidden inputs")]
    return [secret if hidden else check]


def _share(points: float, checks: list[CaseCheck]) -> list[CaseCheck]:
    """Public answers can be copied from the kit, so they are worth less than hidden ones."""
    public = round(points * _PUBLIC_SHARE, 2)
    if points >= 1:
        public = round(public * 4) / 4
    shares = [public, total([points, -public])] if len(checks) == 2 else [points]
    return [replace(check, points=share) for check, share in zip(checks, shares, strict=False)]


def _takes_only_numbers(reference: Function) -> bool:
    parameters = inspect.signature(reference).parameters.values()
    scalar = ("int", "float", "bool", "str", "Generator", "Callable")
    names = [getattr(p.annotation, "__name__", p.annotation) for p in parameters]
    return all(name in scalar for name in names)
