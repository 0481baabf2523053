"""Audits the questions of checks.py, in this process and in others."""

from collections.abc import Mapping
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.assignment.model import Assignment, Question
from mlgrade.audit import correct, mutants, mutation
from mlgrade.audit.impostors import Impostors
from mlgrade.audit.jobs import Job, run_all
from mlgrade.audit.record import Finding, Row, Tally, failure, warning
from mlgrade.audit.running import Tryout, broken, calling_checks, named, other_keys, try_check
from mlgrade.audit.wrong import Trials
from mlgrade.errors import blame
from mlgrade.runners.authored.key import Key
from mlgrade.sandbox.limits import OutOfTime, cpu_limit

_AUTHOR_SECONDS = 10.0  # for a check's own code, such as drawing its inputs


class _Effort(Struct, frozen=True):
    secrets: int
    mutants: int


def _effort(assignment: Assignment, question: Question, deep: bool) -> _Effort:
    # Counts, so that the result is the same on any machine. A longer time limit marks a solver.
    costly = question.seconds > assignment.config.limits.seconds
    if deep:
        return _Effort(19, 150) if costly else _Effort(99, 500)
    return _Effort(1, 10) if costly else _Effort(7, 30)


def try_reference(key: Key, question: Question) -> tuple[dict[str, float], list[Finding]]:
    """The reference's time in each check. This also works out the cases, which the forks share."""
    spent, findings = {}, []
    for check in calling_checks(question):
        try:
            with cpu_limit(_AUTHOR_SECONDS + 3 * question.seconds):
                tryout = try_check(key, question, check, question.reference)
        except OutOfTime as error:
            tryout = Tryout(blame(error, key.assignment.folder), fault=True)
        spent[check.title] = tryout.seconds
        if tryout.fault:
            findings.append(broken(key.assignment, question, check, tryout.problem))
        elif tryout.problem:
            message = f"The reference fails {named(key.assignment, question, check)}."
            findings.append(failure("correct_fails", question.name, message, tryout.problem))
        if findings:  # its other checks often share the cause
            break
    return spent, findings


def audit_questions(
    key: Key, spent: Mapping[str, Mapping[str, float]], files: Mapping[str, str], deep: bool
) -> tuple[list[Row], list[Finding]]:
    """Audit the questions in `spent`, whose references pass. `files` is the solution."""
    assignment = key.assignment
    sound = [question for question in assignment.questions if question.name in spent]
    questions = [question for question in sound if question.drawn_for is None]
    jobs = []
    for question in questions:
        count = _effort(assignment, question, deep).secrets
        seconds = (count + 1) * (_AUTHOR_SECONDS + 5 * question.seconds)
        jobs.append(Job(question.name, partial(_right_answers, secrets=count), seconds))
        run = partial(_wrong_answers, secrets=count, deep=deep)
        jobs.append(Job(question.name, run, 4 * seconds))
    results = run_all(key, jobs)
    rows, findings, idle = {}, [], {}
    for question, right, wrong in zip(questions, results[::2], results[1::2], strict=True):
        if right is None or wrong is None:
            message = "A check, variant or mistake crashed Python, or ran without end."
            findings.append(failure("broken_check", question.name, message))
            continue
        (row, said), (mistakes, shortcuts, idle[question.name], more) = right, wrong
        rows[question.name] = replace(row, mistakes=mistakes, shortcuts=shortcuts)
        findings += [*said, *more]
    questions = [question for question in questions if question.name in rows]
    sources = {q.name: mutants.source(assignment, q, files) for q in questions}
    chosen, jobs = {}, []
    for q in questions:
        code, limits = sources[q.name], mutants.time_limits(q, spent[q.name])
        chosen[q.name] = mutation.sample(code.mutants, _effort(assignment, q, deep).mutants, q.name)
        code = replace(code, mutants=[])  # each job is sent its own mutant alone
        attempt = partial(mutants.fate, code=code, limits=limits, idle=idle[q.name])
        seconds = 2 + 2 * sum(limits.values())
        jobs += [Job(q.name, partial(attempt, mutant=mutant), seconds) for mutant in chosen[q.name]]
    fates = iter(run_all(key, jobs))
    for q in questions:
        code = sources[q.name]
        own = [(mutant, next(fates) or mutants.Fate(True)) for mutant in chosen[q.name]]
        survivors = [mutants.survivor(q.name, code.file, m) for m, fate in own if not fate.caught]
        findings += [fate.fault for _, fate in own if fate.fault][:1]
        still_idle = idle[q.name].difference(*(fate.judged_by for _, fate in own))
        findings += [*_idle_checks(assignment, q, still_idle), *survivors]
        tally = Tally(len(own) - len(survivors), len(own))
        rows[q.name] = replace(rows[q.name], mutants=tally, possible_mutants=len(code.mutants))
    drawn = [Row(name=q.name, solutions=Tally(1, 1)) for q in sound if q.drawn_for is not None]
    return [*rows.values(), *drawn], findings


def _right_answers(key: Key, question: Question, secrets: int) -> tuple[Row, list[Finding]]:
    others = other_keys(key.assignment, secrets)
    row, findings = correct.solutions(key, others, question)
    if question.variable:  # it has no inputs to vary, and no other way to be right
        return row, findings
    sound = not any(finding.level == "failure" for finding in findings)
    return row, [*findings, *correct.coverage(key, others if sound else [], question)]


def _wrong_answers(
    key: Key, question: Question, secrets: int, deep: bool
) -> tuple[Tally, Tally, set[str], list[Finding]]:
    impostors = Impostors(key, question)
    trials = Trials(key, question, impostors)
    mistakes = trials.mistakes(other_keys(key.assignment, min(secrets, 19)), deep=deep)
    shortcuts = trials.shortcuts()
    trials.distortions()
    findings = [*trials.findings, *correct.styles(key, question, impostors)]
    return mistakes, shortcuts, trials.idle, findings


def _idle_checks(assignment: Assignment, question: Question, idle: set[str]) -> list[Finding]:
    checks = calling_checks(question)
    names = [named(assignment, question, check) for check in checks if check.title in idle]
    if len(names) == len(checks):
        message = "Its checks turn down no wrong answer at all."
        return [failure("catches_nothing", question.name, message, "\n".join(names))]
    return [warning("idle_check", question.name, f"No wrong answer fails {n}.") for n in names]
