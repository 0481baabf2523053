"""Grades a submission: every question, with a helper's mistake charged to the helper alone."""

import time
from collections.abc import Callable, Collection
from typing import Any

from msgspec.structs import replace

from mlgrade.assignment.config import suggestion
from mlgrade.assignment.model import Assignment, Question
from mlgrade.errors import StaffError
from mlgrade.files import module_name
from mlgrade.grading.feedback import printable
from mlgrade.grading.packages import unlisted
from mlgrade.grading.work import Submitted, Work
from mlgrade.model.report import Diagnosis, Flag, Report, WrittenAnswer, total
from mlgrade.runners.authored.key import Key
from mlgrade.runners.authored.question import NEVER, Graded, grade_question
from mlgrade.sandbox.processes import Sandbox
from mlgrade.submission import Files, Submission, Wanted, find

NO_SECRET = "There is no course secret yet, so hidden inputs came from a fixed seed."


def grade(
    key: Key,
    files: Files,
    sandbox: Sandbox,
    *,
    only: Collection[str] | None = None,
    seconds: float | None = None,
) -> Report:
    """The report on these files; on the questions in `only`, if given. It ends within `seconds`."""
    return grade_each(key, files, sandbox, only=only, seconds=seconds)[1]


def grade_each(
    key: Key,
    files: Files,
    sandbox: Sandbox,
    *,
    only: Collection[str] | None = None,
    seconds: float | None = None,
) -> tuple[list[Graded], Report]:
    """The report, and each question with its trials, which hold hidden inputs."""
    assignment, config = key.assignment, key.assignment.config
    for name in only or ():
        if name not in (known := list(outline(key))):
            raise StaffError(
                f"{assignment.name} has no question '{name}'.{suggestion(name, known)}"
            )
    end = time.monotonic() + min(seconds or NEVER, config.limits.total_seconds)
    sandbox.configure(config.limits.memory_mb, tuple((config.reference or "").split(".")[:1]))
    asked = key.remember(("wanted",), lambda: wanted(assignment))
    submission = find(files, asked)
    work = Submitted(submission, sandbox)
    if assignment.suite:
        from mlgrade.runners.unittest import grade_suite

        graded = grade_suite(key, submission, work, only, end)
    else:
        graded = grade_questions(key, work, only, end)
    sandbox.finish()
    notes = [*work.notes, *unlisted(config, submission, asked.names)]
    return graded, assemble(key, graded, submission, notes, sandbox.layers)


def outline(key: Key) -> dict[str, float]:
    """Each question's name and points."""
    if key.assignment.suite:
        from mlgrade.runners.unittest import suite_outline

        return suite_outline(key)
    return {question.name: question.points for question in key.assignment.questions}


def wanted(assignment: Assignment) -> Wanted:
    questions = (*assignment.questions, *assignment.dropped)
    modules = [module_name(file) for file in assignment.config.files if file.endswith(".py")]
    data = sorted(path for path in assignment.folder.glob("data/**/*") if path.is_file())
    names = {m: tuple(q.name for q in questions if q.module == m) for m in modules}
    if assignment.suite:
        from mlgrade.runners.unittest.sources import definitions

        names = definitions(assignment)
    return Wanted(
        files=assignment.config.files,
        names=names,
        forbidden=assignment.config.forbidden_imports,
        written=tuple(question.id for question in assignment.written),
        data={path.relative_to(assignment.folder).as_posix(): path.read_bytes() for path in data},
    )


def grade_questions(
    key: Key, work: Work, only: Collection[str] | None = None, end: float = NEVER
) -> list[Graded]:
    questions = {q.name: q for q in (*key.assignment.questions, *key.assignment.dropped)}
    # However long earlier questions hang, each later one keeps this much of the time.
    reserve = (end - time.monotonic()) / (2 * len(questions)) if end < NEVER else 0.0
    done: dict[str, Graded] = {}

    def graded(name: str) -> Graded:
        if name not in done:
            question = questions[name]
            helpers = [questions[h] for h in question.uses if graded(h).result.status == "failed"]
            deadline = end - reserve * (len(questions) - len(done) - 1)
            done[name] = _charge_once(key, question, helpers, work, deadline)
            if time.monotonic() > deadline:
                late = f"{name} ran into the time limit for the whole submission."
                flags = (*done[name].flags, Flag("out_of_time", late, name))
                done[name] = replace(done[name], flags=flags)
        return done[name]

    def passed(name: str) -> bool:
        return graded(name).result.status == "passed"

    chosen = [q for q in key.assignment.questions if only is None or q.name in only]
    return [_compare_with_own(key, q, graded(q.name), passed) for q in chosen]


def _charge_once(
    key: Key, question: Question, helpers: list[Question], work: Work, deadline: float
) -> Graded:
    """Grade a question, and again with the reference in place of its failed helpers."""
    # If it hangs in a helper, the second grading still needs its time.
    first = (time.monotonic() + deadline) / 2 if helpers else deadline
    own = grade_question(key, question, work, deadline=first)
    if own.result.status != "failed" or not helpers:
        return own
    called: dict[str, None] = {}

    def stand_in(helper: Question) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            called[helper.name] = None
            if helper.reference is None:
                raise NotImplementedError
            return helper.reference(*args, **kwargs)

        return call

    overrides = {
        module: {helper.name: stand_in(helper) for helper in helpers if helper.module == module}
        for module in {helper.module for helper in helpers}
    }
    in_kit = question.reference is None
    again = grade_question(
        key, question, work, overrides=overrides, deadline=deadline, explain=not in_kit
    )
    names = " and ".join(called)
    if not called or (again.result.score < own.result.score and not in_kit):
        return own
    if in_kit:
        advice = f"Fix {names} first: {question.name} calls it, and it fails its own checks."
        return _diagnosed(own, Diagnosis("fix_helper_first", advice))
    note = f"Graded with a correct {names} in place of yours, so that one mistake is charged once."
    return replace(again, result=replace(again.result, notes=(note,)))


def _compare_with_own(
    key: Key, question: Question, graded: Graded, passed: Callable[[str], bool]
) -> Graded:
    if graded.result.status != "failed" or graded.result.diagnosis:
        return graded
    from mlgrade.diagnosis.derivatives import disagreement

    diagnosis = disagreement(key, question, graded.trials, passed)
    return _diagnosed(graded, diagnosis) if diagnosis else graded


def _diagnosed(graded: Graded, diagnosis: Diagnosis) -> Graded:
    failed = {trial.check.title for trial in graded.trials if not trial.passed}
    checks = tuple(
        replace(check, diagnosis=diagnosis) if check.title in failed else check
        for check in graded.result.checks
    )
    result = replace(graded.result, diagnosis=diagnosis, checks=checks) if failed else graded.result
    return replace(graded, result=result)


def assemble(
    key: Key,
    graded: list[Graded],
    submission: Submission | None = None,
    notes: Collection[str] = (),
    layers: tuple[str, ...] = (),
) -> Report:
    assignment = key.assignment
    results = tuple(question.result for question in graded)
    said, flags = list(notes), [flag for question in graded for flag in question.flags]
    if submission:
        said = [*filter(None, [submission.problem]), *submission.notes, *said]
        flags = [*(Flag("submission", text) for text in submission.review), *flags]
        if submission.kit and not assignment.suite and submission.kit != key.kit:
            said.append("This work was made from an older kit; it was graded by today's checks.")
    said += [f"{result.name}: {note}" for result in results for note in result.notes]
    if key.secret is None and any(q.reference for q in assignment.questions):
        said.append(NO_SECRET)
    answers = submission.answers if submission else {}
    return Report(
        assignment=assignment.name,
        title=assignment.config.title,
        score=total(result.score for result in results),
        max_score=total(result.max_score for result in results),
        notes=tuple(dict.fromkeys(map(printable, said))),
        questions=results,
        written=tuple(
            WrittenAnswer(w.id, w.title, w.points, printable(answers.get(w.id, "")))
            for w in assignment.written
        ),
        leaderboard=tuple(entry for question in graded for entry in question.entries),
        flags=tuple(dict.fromkeys(replace(f, message=printable(f.message)) for f in flags)),
        secret_fingerprint=key.fingerprint,
        confinement=layers,
    )
