"""Runs one check against a worker. Points are earned only on positive proof of a pass."""

import contextlib
import functools
import io
import itertools
import math
import warnings

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.assignment.model import CaseCheck, Check, PropertyCheck, Question
from mlgrade.assignment.stages import split
from mlgrade.expectations.call import Call
from mlgrade.expectations.values import Mismatch, show
from mlgrade.files import working_in
from mlgrade.grading.trials import Trial
from mlgrade.model.outcome import LIMITS, StudentError
from mlgrade.model.report import LeaderboardEntry
from mlgrade.runners.authored import targets
from mlgrade.runners.authored.beside import Beside, pickled
from mlgrade.runners.authored.calls import attempt_plain
from mlgrade.runners.authored.judging import LARGE, as_mismatch, judge, refusal, try_case
from mlgrade.runners.authored.key import Fault, Key, torch_seed
from mlgrade.runners.authored.planning import needs_plan
from mlgrade.runners.authored.student import StudentFunction
from mlgrade.sandbox.rules import FORBIDDEN, LOOP, Rules
from mlgrade.sandbox.worker import Worker, plain_call, raise_if_ours
from mlgrade.values.codec import CodecError
from mlgrade.values.registry import LIBRARIES, loaded_libraries
from mlgrade.values.seeds import torch_seeded

# The libraries whose values a property check gets as they are. None if it runs beside the work.
Keep = tuple[str, ...] | None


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
        for trial in _try_cases(key, question, check, key.local(question, question.reference)):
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
            trials.append(trial := judge(check, index, case, given))
        else:
            trials.append(trial := try_case(worker, question, check, index, case))
        # Later cases are evidence for the diagnosis, but not worth another wait for a limit.
        if trial.failure and trial.failure.id in LIMITS:
            break
    worker.enforce(Rules(question.bans))
    return trials


def _messages(key: Key, question: Question, check: CaseCheck) -> list[bytes]:
    """The check's calls, encoded once for a whole class. Empty if any holds a function."""

    def work_out() -> list[bytes]:
        if question.has_methods or check.no_loops or needs_plan(question, check):
            return []
        cases = key.cases(question, check)
        if any(split(case.args)[1] for case in cases):
            return []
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
    run, _ = _run_property(key, question, check, worker, _keep(key, question, check))
    if run.share < 1:
        # Before it counts against a student, the check must show that it can be passed.
        key.cache.get(
            ("passable", question.name, check.title), lambda: _prove(key, question, check)
        )
    return run


def why_beside(key: Key, question: Question, check: Check) -> str:
    """Why a check runs in the student's process; nothing if it runs apart."""
    if not isinstance(check, PropertyCheck) or not (question.torch or check.beside):
        return ""
    if check.beside is not None:
        return "checks.py says beside=True" if check.beside else ""

    def work_out() -> str:
        if check.scale or (key.assignment.folder / "hidden").is_dir():
            return ""  # hidden data goes to the student's process only if the author says so
        apart = _passes(key, question, check, LIBRARIES) or _passes(key, question, check, ())
        if apart or not _passes(key, question, check, None):
            return ""
        return "the solution passes it only there"

    return key.answer(("beside", question.name, check.title), work_out)


def _passes(key: Key, question: Question, check: PropertyCheck, keep: Keep) -> bool:
    try:
        with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
            warnings.simplefilter("ignore")
            return _on_reference(key, question, check, keep)[0].share == 1
    except (Fault, CodecError):  # it will say so in its turn
        return False


def _on_reference(
    key: Key, question: Question, check: PropertyCheck, keep: Keep
) -> tuple[Run, Exception | None, tuple[str, ...]]:
    """Also the libraries whose values the check was given."""

    def work_out() -> tuple[Run, Exception | None, tuple[str, ...]]:
        worker = key.local(question, question.reference)
        run, error = _run_property(key, question, check, worker, keep)
        return run, error, tuple(sorted(worker.peer.received - {""}))

    return key.cache.get(("reference", question.name, check.title, repr(keep)), work_out)


def _keep(key: Key, question: Question, check: PropertyCheck) -> Keep:
    """The libraries whose values the reference gives this check, unless it needs them as arrays."""
    if why_beside(key, question, check):
        return None
    if not loaded_libraries():
        return ()
    run, _, libraries = _on_reference(key, question, check, LIBRARIES)
    return libraries if run.share == 1 else ()


def _prove(key: Key, question: Question, check: PropertyCheck) -> bool:
    keep = _keep(key, question, check)
    run, error, _ = _on_reference(key, question, check, keep)
    if question.torch and keep == () and run.share < 1:  # as arrays, it may fail for no real cause
        keep = None if check.beside is None else LIBRARIES
        run, error, _ = _on_reference(key, question, check, keep)
    if isinstance(error, StudentError):
        at = f" at {error.failure.where}" if error.failure.where else ""
        raise Fault(f"the reference failed{at}: {error}")
    if error:
        raise error
    if run.share < 1:
        raise Fault(f"the reference does not pass it: {run.summary}".removesuffix(": "))
    return True


def _run_property(
    key: Key, question: Question, check: PropertyCheck, worker: Worker, keep: Keep
) -> tuple[Run, Exception | None]:
    worker.enforce(Rules(question.bans))
    rng, worker.workspace = key.rng(question, check), question.workspace
    student: StudentFunction | Beside
    if keep is None:
        name = ("pickled", question.name, check.title)
        code = key.cache.get(name, lambda: pickled(key.assignment, check.run))
        start = (student := Beside(worker, key.assignment, question, code)).run
    else:
        solution = key.names(question, question.reference)
        student = StudentFunction(worker, question, keep, solution, check.run)
        start = functools.partial(check.run, student)
    share, failure, mismatch = 0.0, None, None
    raised: Exception | None = None
    summary = ""
    try:
        worker.shares_seed = question.torch
        with (
            torch_seeded(torch_seed(rng) if question.torch else None),
            working_in(question.workspace),
        ):
            verdict = start(rng)
        if scale := check.scale:
            figure = targets.measured(verdict)
            share, summary = targets.share_of(scale, figure), targets.summary(scale, figure)
            mismatch = None if share == 1 else Mismatch(summary)
            if scale.leaderboard:
                order = "desc" if scale.full > scale.zero else "asc"
                student.entries.append((scale.leaderboard, figure, order))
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
    finally:
        worker.shares_seed = False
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
