"""From the runs of one submission to its verdicts, notes and flags."""

import hashlib
import re
from collections.abc import Callable, Collection, Iterator
from functools import cached_property

from msgspec.structs import replace

from mlgrade.grading.runner import BROKEN, Detail, QuestionRun, Selection, Verdict
from mlgrade.model.notebook import Case
from mlgrade.model.outcome import Failure
from mlgrade.model.outline import QuestionOutline
from mlgrade.model.report import Flag
from mlgrade.runners.notebook import feedback
from mlgrade.runners.notebook.judging import Judged, judge, number, plain
from mlgrade.runners.notebook.kernel import Result
from mlgrade.runners.notebook.placement import CaseId, read_names
from mlgrade.runners.notebook.runs import Run, Tests, places, run_again_apart, run_beside
from mlgrade.runners.notebook.schedule import TestStep
from mlgrade.runners.notebook.session import OUT_OF_TIME, Accident, Session

# These are the student's, whatever the solution does.
_CERTAIN = ("not_implemented", "syntax_error", "forbidden_import")
# A statement that ends in one of these may well run on the student's own machine.
_ELSEWHERE = ("time_limit", "crash", "memory_limit", "sandbox", "missing_import")
_UNPROVEN = (
    "This test passed beside your code, but not when it was given only the values that your code "
    "returns. Its points wait for staff."
)
_MAX_NOTES = 10
# The solution's result on a case: beside, or else apart. None if that cannot be known.
Reference = Callable[[CaseId, bool], Result | None]


class Grading:
    """One submission. Each further run is made only when some verdict needs it."""

    def __init__(
        self,
        session: Session,
        tests: Tests,
        selection: Selection,
        reference: Reference,
        answers: Collection[str],
        files: Collection[str],
    ) -> None:
        """`answers` are the names that students set, and `files` the paths that were handed in."""
        self._session, self._tests, self._selection = session, tests, selection
        self._reference, self._answers, self._files = reference, answers, files
        self._places = places(session)
        count = max(self._places[name] for name in selection.questions) + 1
        self._whole = run_beside(session, tests, count)
        self._judged = {id: self._judge(id, result) for id, result in self._whole.results.items()}
        hidden = [self._position(id) for id in self._judged if self._case(id).hidden]
        # From here on, any text from the worker could hold a hidden input.
        self._exposed = min(hidden, default=(count, 0))

    def notes(self) -> list[str]:
        """What the student should know about how the notebook ran."""
        told = [a for a in self._whole.accidents if a.failure.id != "not_implemented" or a.rescued]
        notes = [*self._session.notes]
        for accident in told[:_MAX_NOTES]:
            visible = self._selection.in_full or accident.step < self._exposed[0]
            notes.append(feedback.accident_note(accident, visible=visible))
        return notes + [f"{len(told) - _MAX_NOTES} more statements failed."] * bool(
            told[_MAX_NOTES:]
        )

    def question_run(self, question: QuestionOutline) -> QuestionRun:
        """What became of one test."""
        test = self._tests.by_name[question.name]
        ids = [(test.name, index) for index in range(len(test.cases))]
        verdicts, flags = [], list[Flag]()
        for id in ids:
            verdict, doubts = (
                (self._preview(id), []) if self._case(id).preview else self._verdict(id)
            )
            verdicts.append(verdict)
            flags += (
                Flag(k, f"{test.name} {text}.", test.name, question.points > 0)
                for k, text in doubts
            )
        if test.all_or_nothing and any(verdict.failure for verdict in verdicts):
            verdicts = [replace(verdict, share=0.0) for verdict in verdicts]
        results = [self._whole.results[id] for id in ids if id in self._judged]
        above = self._before((test.name, 0), self._whole)
        return QuestionRun(
            name=test.name,
            verdicts=tuple(verdicts),
            flags=tuple(flags),
            behaviour=_digest(results),
            late=any(result.failure == OUT_OF_TIME for result in results)
            or any(each.failure == OUT_OF_TIME for each in above),
        )

    @cached_property
    def _apart(self) -> Run:
        earning = (id for id, judged in self._judged.items() if judged.share)
        chosen = [id for id in earning if not self._tests.placements[id].beside]
        return run_again_apart(self._session, self._tests, chosen)

    @cached_property
    def _visible(self) -> Run:
        """A run that meets no hidden test, so that all that it says can be shown."""
        failed = (self._places[id[0]] for id, judged in self._judged.items() if judged.fault)
        return run_beside(self._session, self._tests, max(failed) + 1, hidden=False)

    def _case(self, id: CaseId) -> Case:
        return self._tests.by_name[id[0]].cases[id[1]]

    def _position(self, id: CaseId) -> tuple[int, int]:
        return self._places[id[0]], id[1]

    def _step(self, id: CaseId) -> TestStep:
        step = self._session.steps[self._places[id[0]]]
        assert isinstance(step, TestStep)
        return step

    def _before(self, id: CaseId, run: Run) -> list[Accident]:
        return [accident for accident in run.accidents if accident.step < self._places[id[0]]]

    def _judge(self, id: CaseId, result: Result) -> Judged:
        case, scores = self._case(id), False
        if result.shown.startswith("np.") and case.points and (own := self._reference(id, False)):
            scores = number(plain(own.shown)) == case.points  # so the number is meant as a score
        return judge(self._tests.by_name[id[0]].style, case, result, scores_numpy=scores)

    def _cause(self, id: CaseId, run: Run) -> Failure | None:
        return feedback.cause(
            run.results[id], self._tests.codes[id], self._step(id), self._before(id, run)
        )

    def _failed(self, id: CaseId, run: Run, *, may_show: bool) -> Verdict:
        result, cause = run.results[id], self._cause(id, run)
        judged, code = self._judge(id, result), self._tests.codes[id]
        safe = feedback.withheld(cause, judged)
        return Verdict(
            share=judged.share,
            failure=feedback.kind_of(cause),
            place=feedback.place_of(cause, self._files),
            message=safe.message,
            diagnosis=safe.diagnosis,
            detail=feedback.in_full(self._case(id), code, result, judged, cause, self._answers)
            if may_show
            else None,
        )

    def _preview(self, id: CaseId) -> Verdict:
        if (
            self._judged[id[0], id[1] + 1].fault
            and self._judge(id, self._visible.results[id]).fault
        ):
            return self._failed(id, self._visible, may_show=True)
        return Verdict(share=1.0)

    def _verdict(self, id: CaseId) -> tuple[Verdict, list[tuple[str, str]]]:
        case, judged = self._case(id), self._judged[id]
        verdict = Verdict(share=1.0, detail=Detail(case.success_message))
        doubts: list[tuple[str, str]] = []
        if judged.fault:
            may_show = self._selection.in_full or self._position(id) < self._exposed
            verdict = self._failed(id, self._whole, may_show=may_show)
            if (
                not (may_show or case.hidden)
                and self._judge(id, self._visible.results[id]) == judged
            ):
                verdict = self._failed(id, self._visible, may_show=True)
            doubts += self._doubts(id, verdict.failure)
        elif (
            judged.doubt and (own := self._reference(id, False)) and not self._judge(id, own).doubt
        ):
            doubts.append(("doubtful_pass", f"has its points, though {judged.doubt}"))
        if judged.fault == "odd_score":
            told = "The test gave a score that it cannot have. Please tell staff."
            doubts.append(("odd_score", f"gave a score outside 0 to {case.points:g}"))
            verdict = Verdict(share=0.0, failure=BROKEN, message=told)
        if not judged.share or id not in self._apart.results:
            return verdict, doubts
        if self._holds_apart(id, self._apart.results[id], judged.share):
            return verdict, doubts
        own = self._reference(id, True)
        if own and not self._holds_apart(id, own, 1.0):
            return replace(verdict, beside=True), doubts
        if not own or self._apart.results[id].failure == OUT_OF_TIME:
            doubts.append(("doubtful_pass", "passed, but no time was left to confirm that apart"))
            return replace(verdict, beside=True), doubts
        doubts.append(("doubtful_pass", "passes only beside the student's code, and so has 0"))
        return Verdict(share=0.0, failure="unproven", message=_UNPROVEN, beside=True), doubts

    def _holds_apart(self, id: CaseId, result: Result, share: float) -> bool:
        return self._judge(id, replace(result, complaint="")).share >= share - 1e-9

    def _doubts(self, id: CaseId, kind: str) -> Iterator[tuple[str, str]]:
        if kind in _CERTAIN:
            return
        if (own := self._reference(id, False)) and self._judge(id, own).fault:
            yield "solution_fails", "fails, and so it does for the solution"
        if self._step(id).guessed:
            yield "misplaced_test", "failed at a guessed place, since its cell is missing"
        read, missing = read_names(self._tests.codes[id].body), self._whole.results[id].missing
        for accident in self._before(id, self._whole):
            if accident.failure.id in _ELSEWHERE and (missing or read & accident.mentions):
                yield "left_out", f"may fail because {accident.where} was left out"
                return


def _digest(results: list[Result]) -> str:
    """Equal for submissions that fail alike."""
    seen = [
        (r.failure.id, r.failure.exceptions, r.line, [o.text for o in r.operands])
        if r.failure
        else (r.printed, r.shown)
        for r in results
    ]
    text = re.sub(r"0x[0-9a-f]+|(?<=\.\d{5})\d+", "", ascii(seen))
    return hashlib.sha256(text.encode()).hexdigest()[:12]
