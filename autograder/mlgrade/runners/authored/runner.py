"""Runs the questions of checks.py, with a helper's mistake charged to the helper alone."""

import contextlib
import importlib.util
import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import replace

from mlgrade.assignment.model import Assignment, CaseCheck, Question, in_kit, score_is_shown
from mlgrade.errors import StaffError
from mlgrade.files import module_name, read_data, working_in
from mlgrade.grading.deadlines import Deadlines
from mlgrade.grading.locating import Finding
from mlgrade.grading.runner import Detail, Opened, QuestionRun, SavedCase, Selection, Verdict
from mlgrade.grading.trials import Trial
from mlgrade.grading.work import Overrides, Submitted, Work
from mlgrade.model.libraries import with_late_imports
from mlgrade.model.outline import CheckOutline, Outline, QuestionOutline
from mlgrade.model.report import Diagnosis, QuestionResult, Report, total
from mlgrade.runners.authored import recording
from mlgrade.runners.authored.beside import pickled
from mlgrade.runners.authored.calls import attempt_case
from mlgrade.runners.authored.checks import why_beside
from mlgrade.runners.authored.key import Fault, Key
from mlgrade.runners.authored.question import Graded, grade_question, run_visible
from mlgrade.runners.authored.verdicts import in_full
from mlgrade.sandbox.helpers import answer
from mlgrade.sandbox.networks import is_network
from mlgrade.sandbox.worker import Worker
from mlgrade.text import decode
from mlgrade.values import wire

T = TypeVar("T")
_LENT = "Graded with a correct"


class AuthoredRunner:
    """The `Runner` of an assignment with a checks.py, and of every student kit."""

    def __init__(self, key: Key, with_variants: Callable[[], Iterable[Question]] = tuple) -> None:
        """`with_variants` loads the questions again with their variants, which few runs need."""
        self.key, self._with_variants = key, with_variants
        assignment = key.assignment
        self._questions = {q.name: q for q in (*assignment.questions, *assignment.dropped)}

    def outline(self) -> Outline:
        """See `Runner`."""
        assignment = self.key.assignment
        modules = [module_name(file) for file in assignment.config.files if file.endswith(".py")]
        return Outline(
            questions=tuple(outline_of(q, self.key) for q in assignment.questions),
            definitions={
                module: tuple(q.name for q in self._questions.values() if q.module == module)
                for module in modules
            },
            draws=assignment.draws,
            kit_id=self.key.kit_id,
        )

    def kit_files(self) -> dict[str, bytes]:
        """All of data/."""
        return self.key.assignment.data

    def run(self, work: Work, selection: Selection) -> list[QuestionRun]:
        """See `Runner`. A question's helpers are graded first, whether selected or not."""
        key = self._with_case(selection.saved) if selection.saved else self.key
        questions = self._questions
        if isinstance(work, Submitted):
            work.preload(self.key.cache.get(("preload",), lambda: _preload(self.key)))
        needed = _with_helpers(questions, selection.questions)
        regrades = sum(bool(questions[name].uses) for name in needed)
        deadlines = Deadlines(selection.end, len(needed) * (1 + work.visible_first) + regrades)
        turns, late = itertools.count(), set[str]()

        def in_turn(name: str, part: Callable[..., T], *args: Any, **options: Any) -> T:
            deadline = deadlines.after(next(turns))
            result = part(key, questions[name], work, *args, deadline=deadline, **options)
            late.update([name] if time.monotonic() > deadline else [])
            return result

        # Three passes: a snapshot serves every visible check first, and a regrade ends it.
        shown = {name: in_turn(name, run_visible) for name in needed if work.visible_first}
        done = {name: in_turn(name, grade_question, shown=shown.get(name)) for name in needed}
        for name in needed:
            used = [questions[helper] for helper in questions[name].uses]
            helpers = _with_partners([q for q in used if done[q.name].run.status == "failed"], used)
            if (
                helpers
                and done[name].run.status == "failed"
                and not work.is_untouched(questions[name])
            ):
                done[name] = in_turn(name, _charge_once, done[name], helpers)

        def passed(name: str) -> bool:
            if name not in done:
                done[name] = in_turn(name, grade_question)
            return done[name].run.status == "passed"

        runs = []
        for name in selection.questions:
            own = _compare_with_own(key, questions[name], done[name], passed)
            own = replace(own, run=replace(own.run, late=name in late))
            runs.append(_in_full(key, questions[name], own) if selection.in_full else own.run)
        return runs

    def locate(
        self, work: Submitted, report: Report, failed: QuestionResult, deadline: float
    ) -> list[Finding]:
        """See `Locator`. A question that was graded with correct helpers is searched with them."""
        from mlgrade.runners.authored.lines import locate

        key, question = self.key, self._questions[failed.name]
        if question.variable or work.is_untouched(question):  # an edit could spell out the value
            return []
        work.preload(key.cache.get(("preload",), lambda: _preload(key)))
        lent = any(note.startswith(_LENT) for note in failed.notes)
        overrides = _correct(key, [self._questions[name] for name in question.uses if lent], {})

        def variants() -> dict[str, Question]:
            return {q.name: q for q in key.cache.get(("variants",), self._with_variants)}

        return locate(key, question, work, overrides, variants, report, deadline)

    def call_each(
        self, worker: Worker, names: list[str], deadline: float
    ) -> Iterator[tuple[str, str | None, bool]]:
        """See `grading.figures.Caller`. Those that have to draw come first."""
        questions = (self._questions[name] for name in names)
        for question in sorted(questions, key=lambda question: question.drawn_for is None):
            public = [c for c in question.checks if isinstance(c, CaseCheck) and in_kit(c)]
            due = question.drawn_for is not None
            worker.allow(2 * question.seconds, deadline)  # it now draws them in full
            with contextlib.suppress(Fault, wire.WireError):  # grading has reported those
                cases = [(c, case) for c in public for case in self.key.cases(question, c)]
                for check, case in cases if due else cases[:1]:
                    attempt_case(worker, question, check, case.args, case.setup, ())
            yield question.name, question.drawn_for or None, due

    def _with_case(self, saved: SavedCase) -> Key:
        key, question = self.key, self._questions[saved.question]
        check = next(check for check in question.checks if check.title == saved.check)
        if not isinstance(check, CaseCheck) or check.no_loops:  # it needs all of its cases
            return key
        try:
            case = key.solve(question, check, recording.unpack(saved.case, key.assignment.modules))
        except (Fault, wire.WireError, AttributeError, TypeError, AssertionError) as error:
            raise StaffError(f"The saved case of {question.name} cannot be run: {error}.") from None
        return key.pinned(question, check, case)


def outline_of(question: Question, key: Key) -> QuestionOutline:
    """The question as every form of assignment describes one."""
    checks = (
        CheckOutline(
            title=check.title,
            points=check.points,
            visibility="visible" if score_is_shown(check) else check.visibility,
            in_kit=in_kit(check),
            uses_secret=not in_kit(check),
            beside=why_beside(key, question, check),
        )
        for check in question.checks
    )
    return QuestionOutline(name=question.name, points=question.points, checks=tuple(checks))


def _preload(key: Key) -> list[str]:
    """What the author's code needs when it runs in a worker."""
    assignment, modules = key.assignment, []
    checks = [
        (q, check) for q in (*assignment.questions, *assignment.dropped) for check in q.checks
    ]
    if assignment.config.reference_beside or any(why_beside(key, *each) for each in checks):
        modules += ["cloudpickle", "mlgrade.assignment.caching", "mlgrade.expectations.properties"]
    if modules or any(getattr(check, "through", None) for _, check in checks):
        modules += ["mlgrade.assignment.stages", "mlgrade.expectations.basic"]
    if any(question.torch for question, _ in checks):
        files = (getattr(module, "__file__", None) for module in assignment.modules.values())
        modules += with_late_imports(["torch"], (decode(Path(f).read_bytes()) for f in files if f))
    return modules


def open_checker(checker: Path, kit: Path) -> Opened:
    """A student kit's public checks, from the recording and public.py in its `checker` folder."""
    recorded = recording.read(checker)
    assert recorded.config
    modules = {}
    if (checker / "public.py").exists():
        spec = importlib.util.spec_from_file_location("public", checker / "public.py")
        assert spec and spec.loader
        modules["public"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(modules["public"])
    assignment = Assignment(
        name=recorded.name,
        folder=kit,
        config=recorded.config,
        data=read_data(kit),
        given=recorded.given,
        questions=recording.unpack(recorded.questions, modules),
        modules=modules,
    )
    runner = AuthoredRunner(Key(assignment, None, recorded))
    return Opened(replace(assignment, outline=runner.outline()), None, runner)


def _with_helpers(questions: Mapping[str, Question], names: Iterable[str]) -> list[str]:
    """These questions, each after the helpers that it uses."""
    ordered = (n for name in names for n in (*_with_helpers(questions, questions[name].uses), name))
    return list(dict.fromkeys(ordered))


def _with_partners(failed: list[Question], used: list[Question]) -> list[Question]:
    """A forward and a backward pass are replaced together, since they share the form of a cache."""
    forwards = {q.after or q.name for q in failed if q.reference}  # a kit replaces nothing
    names = {q.name for q in failed}
    return [q for q in used if q.name in names or (q.after or q.name) in forwards]


def _correct(key: Key, helpers: list[Question], called: dict[str, None]) -> Overrides:
    """The reference for each of these helpers. `called` collects the names of those that are."""

    def correct(helper: Question) -> Callable[..., Any] | bytes:
        # Neither a network nor a helper that differentiates its argument can answer from here.
        through = any(getattr(check, "through", None) for check in helper.checks)
        allowed = helper.reference and helper.torch and key.assignment.config.reference_beside
        if is_network(helper.reference) or (through and allowed):
            called[helper.name] = None
            return pickled(key.assignment, helper.reference)

        def call(*args: Any, **kwargs: Any) -> Any:
            called[helper.name] = None
            if helper.reference is None:
                raise NotImplementedError
            with working_in(helper.workspace):
                return answer(helper.reference, args, kwargs)

        return call

    return {
        module: {helper.name: correct(helper) for helper in helpers if helper.module == module}
        for module in {helper.module for helper in helpers}
    }


def _charge_once(
    key: Key, question: Question, work: Work, own: Graded, helpers: list[Question], deadline: float
) -> Graded:
    """Grade a failed question again, with the reference in place of its failed helpers."""
    called: dict[str, None] = {}
    overrides = _correct(key, helpers, called)
    no_reference = question.reference is None  # as in a kit
    again = grade_question(
        key, question, work, overrides=overrides, deadline=deadline, explain=not no_reference
    )
    names = " and ".join(called)
    if not called or (_weighed(question, again) < _weighed(question, own) and not no_reference):
        return own
    no_better = not no_reference and _weighed(question, again) == _weighed(question, own)
    if no_better and (question.torch or question.after in called):
        return own  # the reference's cache or layers need not be what their code expects
    if no_reference:
        advice = f"Fix {names} first: {question.name} calls it, and it fails its own checks."
        return _diagnosed(question, own, Diagnosis("fix_helper_first", advice))
    note = f"{_LENT} {names} in place of yours, so that one mistake is charged once."
    return replace(again, run=replace(again.run, notes=(note,)))


def _compare_with_own(
    key: Key, question: Question, graded: Graded, passed: Callable[[str], bool]
) -> Graded:
    if graded.run.status != "failed" or any(v.diagnosis for v in graded.run.verdicts):
        return graded
    from mlgrade.diagnosis.derivatives import disagreement

    diagnosis = disagreement(key, question, graded.trials, passed)
    return _diagnosed(question, graded, diagnosis) if diagnosis else graded


def _weighed(question: Question, graded: Graded) -> float:
    return total(
        c.points * v.share for c, v in zip(question.checks, graded.run.verdicts, strict=True)
    )


def _diagnosed(question: Question, graded: Graded, diagnosis: Diagnosis) -> Graded:
    failed = {trial.check.title for trial in graded.trials if not trial.passed}
    verdicts = (
        replace(v, diagnosis=diagnosis, detail=v.detail and replace(v.detail, diagnosis=diagnosis))
        if check.title in failed
        else v
        for check, v in zip(question.checks, graded.run.verdicts, strict=True)
    )
    return replace(graded, run=replace(graded.run, verdicts=tuple(verdicts)))


def _in_full(key: Key, question: Question, graded: Graded) -> QuestionRun:
    """Each verdict with its first failing trial, or else its first."""

    def told(verdict: Verdict, trials: list[Trial]) -> Verdict:
        if not trials:
            return verdict
        trial = next((trial for trial in trials if not trial.passed), trials[0])
        lines = [*in_full(question, trial), verdict.message if trial.passed else ""]
        try:
            case = recording.pack(trial.case.args, key.assignment) if trial.case else None
        except wire.WireError:
            case = None  # an argument is a function that exists only in checks.py
        return replace(verdict, detail=Detail("\n".join(filter(None, lines))), case=case)

    verdicts = (
        told(verdict, [trial for trial in graded.trials if trial.check is check])
        for check, verdict in zip(question.checks, graded.run.verdicts, strict=True)
    )
    return replace(graded.run, verdicts=tuple(verdicts))
