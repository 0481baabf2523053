"""Grades a submission, whatever the form of the assignment."""

import time
from collections.abc import Collection

from msgspec.structs import replace

from mlgrade.assignment.config import suggestion
from mlgrade.assignment.model import Assignment
from mlgrade.errors import StaffError
from mlgrade.grading.deadlines import NEVER
from mlgrade.grading.doubts import load_notes, submission_flags
from mlgrade.grading.feedback import printable
from mlgrade.grading.figures import could_draw, with_figures
from mlgrade.grading.locating import is_searchable, with_lines, with_tracebacks
from mlgrade.grading.packages import unlisted
from mlgrade.grading.points import report_of, score_question
from mlgrade.grading.rivals import Grading, settle_rivals
from mlgrade.grading.runner import Opened, QuestionRun, Selection
from mlgrade.grading.work import Submitted
from mlgrade.model.program import LoadResult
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
    lines: bool = False,
) -> Report:
    """The report on these files; on the questions in `only`, if given. It ends within `seconds`.

    With `lines`, each failed question is searched for its faulty line, once every score is settled.
    """
    selection = select(opened, only, seconds)
    grading = _settled(opened, files, sandbox, selection)
    report = grading.report
    lines = lines and any(map(is_searchable, report.questions))
    draws = only is None and could_draw(opened, grading.submission)
    if lines or draws:
        work = Submitted(grading.submission, sandbox, opened.assignment.config)
        report = with_figures(opened, work, report, selection.end) if draws else report
        report = with_lines(opened, work, report, selection.end) if lines else report
    return report


def add_lines(opened: Opened, files: Files, sandbox: Sandbox, report: Report) -> Report:
    """A report that was made from these files, with what `lines` would have added to it."""
    submission = find(files, wanted(opened.assignment))
    if any(choice.rivals for choice in submission.choices.values()):
        submission = _settled(opened, files, sandbox, select(opened)).submission
    work = Submitted(submission, sandbox, opened.assignment.config)
    return with_lines(opened, work, report, select(opened).end)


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
    grading = _settled(opened, files, sandbox, selection)
    return grading.runs, grading.report


def _settled(opened: Opened, files: Files, sandbox: Sandbox, selection: Selection) -> Grading:
    asked, whole = wanted(opened.assignment), tuple(opened.outline.points)

    def grade_all(files: Files) -> Grading:
        every = replace(selection, questions=whole)
        return _grade_once(opened, find(files, asked), sandbox, every)

    submission = find(files, asked)
    if selection.questions == whole:
        grading = settle_rivals(_grade_once(opened, submission, sandbox, selection), grade_all)
    else:
        if any(choice.rivals for choice in submission.choices.values()):
            submission = settle_rivals(grade_all(files), grade_all).submission
        grading = _grade_once(opened, submission, sandbox, selection)
    return grading


def _grade_once(
    opened: Opened, submission: Submission, sandbox: Sandbox, selection: Selection
) -> Grading:
    work = Submitted(submission, sandbox, opened.assignment.config)
    runs = opened.runner.run(work, selection)
    sandbox.finish()
    sandbox.discard_snapshot()
    report = make_report(opened, runs, submission, work.loaded)
    report = with_tracebacks(report, submission.program.sources)
    return Grading(submission, runs, replace(report, confinement=sandbox.layers))


def wanted(assignment: Assignment) -> Wanted:
    """What to look for in a submission, and the course's files to put beside it."""
    questions = (*assignment.questions, *assignment.dropped)
    return Wanted(
        files=assignment.config.files,
        names=assignment.outline.definitions,
        forbidden=assignment.config.forbidden_imports,
        written=tuple(question.id for question in assignment.written),
        given=assignment.data | assignment.outline.given | assignment.given,
        scaffold=tuple(text for question in questions for *_, text in question.scaffold),
        variables=tuple(question.name for question in questions if question.variable),
        artifacts=assignment.config.artifacts,
        artifact_bytes=assignment.config.limits.artifact_bytes,
        notebook=assignment.notebook,
    )


def make_report(
    opened: Opened,
    runs: list[QuestionRun],
    submission: Submission | None = None,
    loaded: LoadResult | None = None,
) -> Report:
    """The report on these runs, with all that there is to say of the submission."""
    outline = opened.outline
    questions = {question.name: question for question in outline.questions}
    results = tuple(score_question(questions[run.name], run) for run in runs)
    said: list[str] = []
    flags = [flag for run in runs for flag in run.flags]
    for run, result in zip(runs, results, strict=True):
        if run.late and result.score < result.max_score:
            message = f"{run.name} ran into the time limit for the whole submission."
            flags.append(Flag("out_of_time", message, run.name))
    if submission:
        loaded = loaded or LoadResult()
        said += [*filter(None, [submission.problem]), *submission.notes]
        said += [*load_notes(submission, loaded), *unlisted(opened.assignment.config, submission)]
        flags = [*submission_flags(submission, loaded, results), *flags]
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
    )
