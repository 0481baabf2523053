"""Puts one question of checks.py to the search for a faulty line."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from mlgrade.assignment.model import CaseCheck, Check, PropertyCheck, Question, UnchangedCheck
from mlgrade.diagnosis.lines.bench import Probe, Result
from mlgrade.diagnosis.lines.search import Case, search
from mlgrade.diagnosis.lines.solutions import Solution, copies
from mlgrade.expectations.basic import judge_close
from mlgrade.grading.locating import Finding
from mlgrade.grading.trials import Trial
from mlgrade.grading.work import Overrides, Part, Submitted
from mlgrade.model.outcome import Failure
from mlgrade.model.report import QuestionResult, Report
from mlgrade.runners.authored.checks import run_property
from mlgrade.runners.authored.judging import try_case
from mlgrade.runners.authored.key import Key
from mlgrade.runners.authored.planning import needs_plan
from mlgrade.runners.authored.question import grade_question
from mlgrade.sandbox.worker import Worker


def locate(
    key: Key,
    question: Question,
    work: Submitted,
    overrides: Overrides,
    variants: Callable[[], Mapping[str, Question]],
    report: Report,
    deadline: float,
) -> list[Finding]:
    """What the search finds. `variants` gives the questions with their variants loaded."""
    result = next(each for each in report.questions if each.name == question.name)
    failed = {
        check.title: (check, outcome.diagnosis.id if outcome.diagnosis else "")
        for check, outcome in zip(question.checks, result.checks, strict=True)
        if outcome.status == "failed"
    }
    causes = [cause for _, cause in failed.values()]

    def solutions(name: str, functions: Callable[[], list[Any]]) -> list[Solution]:
        host = partial(key.local, question)
        return key.cache.get(("solutions", question.name, name), lambda: copies(functions(), host))

    mistake = next((m for m in question.mistakes if m.id in causes and m.function), None)
    reference = solutions("", lambda: [question.reference] if question.reference else [])
    case = Case(
        examiner=_Examiner(key, question, work, overrides, deadline),
        submission=work.submission,
        names=[question.name, *(stage.name for stage in question.stages if stage.module)],
        failed=failed,
        deadline=deadline,
        trusted={each.name for each in report.questions if _is_right(each)},
        stuck="time_limit" in causes,
        unchanged=next(
            (t for t, (c, why) in failed.items() if isinstance(c, UnchangedCheck) and why), ""
        ),
        reference=next(iter(reference), None),
        variants=lambda: solutions(" variants", lambda: [*variants()[question.name].variants]),
        mistake=lambda: solutions(mistake.id, lambda: [mistake.function]) if mistake else [],
    )
    return search(case)


def _is_right(result: QuestionResult) -> bool:
    """A kit lists a question that has no public checks as passed."""
    return result.status == "passed" and bool(result.checks)


class _Examiner:
    """An `Examiner`, and the `Work` whose workers have been given an edit."""

    visible_first = False

    def __init__(
        self, key: Key, question: Question, work: Submitted, overrides: Overrides, deadline: float
    ) -> None:
        self._key, self._question, self._work = key, question, work
        self._overrides, self._deadline = overrides, deadline
        self._prepare: Callable[[Worker], object] = lambda worker: None

    def start(self) -> Worker:
        # Nothing that these workers say is shown, so they all count as having seen hidden inputs.
        return self._work.open(self._question, self._overrides, self._deadline, "hidden")

    def examine(self, prepare: Callable[[Worker], object]) -> list[Probe] | None:
        self._prepare = prepare
        graded = grade_question(
            self._key, self._question, self, deadline=self._deadline, explain=False
        )
        return None if graded.run.status == "error" else list(map(self._probe, graded.trials))

    def obstacle(self, question: Question) -> Failure | None:
        return self._work.obstacle(question)

    def is_untouched(self, question: Question) -> bool:
        return False

    def open(self, question: Question, overrides: Overrides, deadline: float, part: Part) -> Worker:
        worker = self.start()
        try:
            self._prepare(worker)
        except BaseException:
            worker.close()
            raise
        return worker

    def _is_plain(self, check: Check) -> bool:
        if not isinstance(check, CaseCheck) or check.expected or needs_plan(self._question, check):
            return False
        if getattr(check.judge, "func", None) is not judge_close or self._question.has_methods:
            return False
        tolerances = getattr(check.judge, "keywords", {})
        return (tolerances["rtol"] or 0) <= 1e-3 and tolerances["atol"] <= 1e-4

    def _probe(self, trial: Trial) -> Probe:
        check, case = trial.check, trial.case

        def run(worker: Worker) -> Result:
            if isinstance(check, CaseCheck) and case:
                again = try_case(worker, self._question, check, trial.index, case)
            else:
                assert isinstance(check, PropertyCheck)
                again = run_property(self._key, self._question, check, worker).trials[0]
            not_finite = again.mismatch is not None and again.mismatch.kind == "finite"
            return Result(again.passed, again.failure is not None, again.call.value, not_finite)

        answer = case.answer if case else None
        changed = bool(trial.call.changed)
        return Probe(
            check.title,
            trial.index,
            run,
            trial.passed,
            answer,
            trial.main,
            changed,
            self._is_plain(check),
        )
