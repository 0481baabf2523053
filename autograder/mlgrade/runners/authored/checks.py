"""Runs one check against a worker. Points are earned only on positive proof of a pass."""

import itertools
import math

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.assignment.model import CaseCheck, PropertyCheck, Question
from mlgrade.expectations.call import Call
from mlgrade.expectations.values import Mismatch, show
from mlgrade.grading.trials import Trial
from mlgrade.model.outcome import LIMITS, StudentError
from mlgrade.model.report import LeaderboardEntry
from mlgrade.runners.authored import targets
from mlgrade.runners.authored.calls import StudentFunction, attempt, attempt_plain
from mlgrade.runners.authored.judging import LARGE, as_mismatch, judge, refusal
from mlgrade.runners.authored.key import Fault, Key
from mlgrade.sandbox.local import Local
from mlgrade.sandbox.rules import FORBIDDEN, LOOP, Rules
from mlgrade.sandbox.worker import Worker, plain_call, raise_if_ours
from mlgrade.values.registry import LIBRARIES, loaded_libraries


class Run(Struct, frozen=True):
    """What one check did, before it is put into words."""

    share: float  # of the check's points
    trials: tuple[Trial, ...] = ()
    entries: tuple[LeaderboardEntry, ...] = ()
    withheld: str = ""  # why it earned nothing, where no trial of its own says so
    fault: str = ""
    summary: str = ""  # a target's figure, in words


def run_cases(key: Key, question: Question, check: CaseCheck, worker: Worker) -> Run:
    """Call the function on each case. The check's points need a pass on all of them."""
    trials = _try_cases(key, question, check, worker)
    if any(trial.failure and trial.failure.id in (FORBIDDEN, LOOP) for trial in trials):
        key.cache.get(("lawful", question.name, check.title), lambda: _lawful(key, question, check))
    return Run(float(all(trial.passed for trial in trials)), tuple(trials))


def _lawful(key: Key, question: Question, check: CaseCheck) -> bool:
    """Before a rule counts against a student, the reference must keep it. A kit has none."""
    if question.reference:
        for trial in _try_cases(key, question, check, Local({question.name: question.reference})):
            if failure := trial.failure:
                raise Fault(f"the reference breaks the rule at {failure.where}: {failure.message}")
    return True


def _try_cases(key: Key, question: Question, check: CaseCheck, worker: Worker) -> list[Trial]:
    cases, messages = key.cases(question, check), _messages(key, question, check)
    worker.enforce(Rules(question.bans))
    worker.pipeline_calls(_stretch(key, question, check))
    trials = []
    for index, case in enumerate(cases):
        if check.no_loops:
            worker.enforce(Rules(question.bans, lap=index))
        if messages:
            given = attempt_plain(worker, question, case.args, messages[index], case.libraries)
        else:
            given = attempt(worker, question, case.args, keep=case.libraries)
        trials.append(trial := judge(check, index, case, given))
        # Later cases are evidence for the diagnosis, but not worth another wait for a limit.
        if trial.failure and trial.failure.id in LIMITS:
            break
    worker.enforce(Rules(question.bans))
    return trials


def _messages(key: Key, question: Question, check: CaseCheck) -> list[bytes]:
    """The check's calls, encoded once for a whole class. Empty if any holds a function."""

    def work_out() -> list[bytes]:
        cases = [] if question.methods or check.no_loops else key.cases(question, check)
        messages = [plain_call(question.module, question.name, c.args, c.libraries) for c in cases]
        return [] if None in messages else list(filter(None, messages))

    return key.cache.get(("messages", question.name, check.title), work_out)


def _stretch(key: Key, question: Question, first: CaseCheck) -> list[bytes]:
    """The calls of this check and the next ones, but never a hidden one behind a visible one."""

    def work_out() -> list[bytes]:
        stretch: list[bytes] = []
        for check in itertools.dropwhile(lambda check: check is not first, question.checks):
            if not isinstance(check, CaseCheck) or check.visibility != first.visibility:
                break
            try:
                stretch += (messages := _messages(key, question, check))
            except Exception:  # that check is broken, and will say so in its turn
                break
            if not messages:
                break
        return stretch

    return key.cache.get(("stretch", question.name, first.title), work_out)


def run_property(key: Key, question: Question, check: PropertyCheck, worker: Worker) -> Run:
    """Run the author's code. Raises if a failure is one that the reference shares."""
    run, _ = _run_property(key, question, check, worker, _libraries(key, question, check))
    if run.share < 1:
        # Before it counts against a student, the check must show that it can be passed.
        key.cache.get(
            ("passable", question.name, check.title), lambda: _prove(key, question, check)
        )
    return run


def _libraries(key: Key, question: Question, check: PropertyCheck) -> tuple[str, ...]:
    """Those whose values the reference gives this check, unless the check needs them as arrays."""

    def work_out() -> tuple[str, ...]:
        worker = Local({question.name: question.reference})
        run, _ = _run_property(key, question, check, worker, LIBRARIES)
        return tuple(sorted(worker.peer.received - {""})) if run.share == 1 else ()

    name = ("libraries", question.name, check.title)
    return key.cache.get(name, work_out) if loaded_libraries() else ()


def _prove(key: Key, question: Question, check: PropertyCheck) -> bool:
    worker, keep = Local({question.name: question.reference}), _libraries(key, question, check)
    run, error = _run_property(key, question, check, worker, keep)
    if error:
        raise error
    if run.share < 1:
        raise Fault(f"the reference does not pass it: {run.summary}".removesuffix(": "))
    return True


def _run_property(
    key: Key, question: Question, check: PropertyCheck, worker: Worker, keep: tuple[str, ...]
) -> tuple[Run, Exception | None]:
    worker.enforce(Rules(question.bans))
    student = StudentFunction(worker, question, keep)
    share, failure, mismatch = 0.0, None, None
    raised: Exception | None = None
    summary = ""
    try:
        verdict = check.run(student, key.rng(question, check))
        if scale := check.scale:
            figure = targets.measured(verdict)
            share, summary = targets.share_of(scale, figure), targets.summary(scale, figure)
            mismatch = None if share == 1 else Mismatch(summary)
            if scale.leaderboard:
                order = "desc" if scale.full > scale.zero else "asc"
                student.leaderboard(scale.leaderboard, figure, order)
        elif check.partial:
            share = _fraction(verdict)
            mismatch = None if share == 1 else Mismatch(f"Earned {share:.0%} of this check.")
        else:
            mismatch = refusal(verdict)
            share = float(mismatch is None)
        if student.last is None:
            raise Fault("it never calls the student's function")
    except Fault:
        raise
    except StudentError as error:
        failure, raised = error.failure, error
    except Exception as error:
        mismatch, raised = as_mismatch(error, student.last and student.last.call.value), error
    raise_if_ours(worker.dead)
    if worker.dead:  # even if the check caught the error
        share, failure, mismatch = 0.0, worker.dead, None
    call = student.last.call if student.last else Call({}, None)
    if student.last and student.last.size > LARGE:
        call, mismatch = replace(call, value=show(call.value)), mismatch and Mismatch(str(mismatch))
    trial = Trial(
        check=check,
        call=replace(call, traces={}),
        failure=failure,
        mismatch=mismatch,
        output=student.output,
    )
    entries = tuple(
        LeaderboardEntry(name, value, "asc" if order == "asc" else "desc")
        for name, value, order in student.entries
        if math.isfinite(value)
    )
    return Run(share, (trial,), entries, summary="" if failure else summary), raised


def _fraction(verdict: object) -> float:
    try:
        share = float(verdict)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        share = math.nan
    if not 0 <= share <= 1:
        raise Fault(f"a check with partial credit must return 0 to 1, not {verdict!r}")
    return share
