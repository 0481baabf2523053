"""Grades a submission, whatever the form of the assignment."""

import time
from collections.abc import Collection

from msgspec.structs import replace

from mlgrade.assignment.config import suggestion
from mlgrade.assignment.model import Assignment
from mlgrade.errors import StaffError
from mlgrade.grading.deadlines import NEVER
from mlgrade.grading.feedback import printable
from mlgrade.grading.packages import unlisted
from mlgrade.grading.points import report_of, score_question
from mlgrade.grading.runner import Opened, QuestionRun, Selection
from mlgrade.grading.work import Submitted
from mlgrade.model.report import Flag, Report, WrittenAnswer
from mlgrade.sandbox.processes import Sandbox
from mlgrade.submission import Files, Submission, Wanted, find

NO_SECRET = "There is no course secret yet, so hidden inputs came from a fixed seed."


def grade(
    opened: Opened,
    files: Files,
    sandbox: Sandbox,
    *,
    only: Collection[str] | None = None,
    seconds: float | None = None,
) -> Report:
    """The report on these files; on the questions in `only`, if given. It ends within `seconds`."""
    return grade_selection(opened, files, sandbox, select(opened, only, seconds))[1]


def select(
    opened: Opened, only: Collection[str] | None = None, seconds: float | None = None
) -> Selection:
    """The questions in `only`, or all. Their time starts now, and is at most the assignment's."""
    assignment, known = opened.assignment, list(opened.outline.points)
    for name in only or ():
        if name not in known:
            raise StaffError(
                f"{assignment.name} has no question '{name}'.{suggestion(name, known)}"
            )
    end = time.monotonic() + min(seconds or NEVER, assignment.config.limits.total_seconds)
    return Selection(tuple(name for name in known if only is None or name in only), end)


def grade_selection(
    opened: Opened, files: Files, sandbox: Sandbox, selection: Selection
) -> tuple[list[QuestionRun], Report]:
    """The runs, whose verdicts hold hidden inputs, and the report that is made of them."""
    config, asked = opened.assignment.config, wanted(opened.assignment)
    sandbox.configure(config.limits.memory_mb, tuple((config.reference or "").split(".")[:1]))
    submission = find(files, asked)
    work = Submitted(submission, sandbox)
    runs = opened.runner.run(work, selection)
    sandbox.finish()
    notes = [*work.notes, *unlisted(config, submission, asked.names)]
    return runs, make_report(opened, runs, submission, notes, sandbox.layers)


def wanted(assignment: Assignment) -> Wanted:
    """What to look for in a submission, and the data to put beside it."""
    return Wanted(
        files=assignment.config.files,
        names=assignment.outline.definitions,
        forbidden=assignment.config.forbidden_imports,
        written=tuple(question.id for question in assignment.written),
        data=assignment.data,
    )


def make_report(
    opened: Opened,
    runs: list[QuestionRun],
    submission: Submission | None = None,
    notes: Collection[str] = (),
    layers: tuple[str, ...] = (),
) -> Report:
    """The report on these runs, with all that there is to say of the submission."""
    outline = opened.outline
    questions = {question.name: question for question in outline.questions}
    results = tuple(score_question(questions[run.name], run) for run in runs)
    said, flags = list(notes), [flag for run in runs for flag in run.flags]
    for run, result in zip(runs, results, strict=True):
        if run.late and result.score < result.max_score:
            message = f"{run.name} ran into the time limit for the whole submission."
            flags.append(Flag("out_of_time", message, run.name))
    if submission:
        said = [*filter(None, [submission.problem]), *submission.notes, *said]
        flags = [*(Flag("submission", text) for text in submission.review), *flags]
        if submission.kit and outline.kit_id and submission.kit != outline.kit_id:
            said.append("This work was made from an older kit; it was graded by today's checks.")
    said += [f"{result.name}: {note}" for result in results for note in result.notes]
    if opened.secret is None and outline.uses_secret:
        said.append(NO_SECRET)
    answers = submission.answers if submission else {}
    return replace(
        report_of(opened, results),
        notes=tuple(dict.fromkeys(map(printable, said))),
        written=tuple(
            WrittenAnswer(w.id, w.title, w.points, printable(answers.get(w.id, "")))
            for w in opened.assignment.written
        ),
        leaderboard=tuple(entry for run in runs for entry in run.entries),
        flags=tuple(dict.fromkeys(replace(f, message=printable(f.message)) for f in flags)),
        confinement=layers,
    )
