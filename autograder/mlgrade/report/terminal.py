"""A report as plain text: one useful failure for each question."""

import textwrap
from collections.abc import Callable

from mlgrade.model.report import CheckResult, QuestionResult, Report

_COLOURS = {"passed": "32", "failed": "31", "error": "33"}
_BRIEF = ("not_implemented", "fix_helper_first", "no_return")


def render(
    report: Report,
    *,
    colour: bool = False,
    detail: bool = True,
    advice: Callable[[str], str] | None = None,
) -> str:
    """Without `detail` a diagnosis stands alone. `advice` ends the text on a failed question."""
    lines = [report.title or report.assignment, ""]
    width = min(48, max((len(question.name) for question in report.questions), default=0))
    notes = list(report.notes)
    for question in report.questions:
        score = f"{points(question.score):>5} / {points(question.max_score)}"
        score += "  passed" * (question.status == "passed" and not question.max_score)
        score = f"\x1b[{_COLOURS[question.status]}m{score}\x1b[0m" if colour else score
        mark = "  (beside)" if any(check.beside for check in question.checks) else ""
        lines.append(f"{question.name:<{width}}  {score}{mark}")
        # What is wrong with the whole submission is said once, as a note.
        absent = question.diagnosis and question.diagnosis.id == "no_submission"
        said = [] if absent else _explanation(question, detail)
        notes = [note for note in notes if note not in said]
        if said and advice and question.status == "failed":
            said.append(advice(question.name))
        lines += [textwrap.indent(text, "    ") for text in said if text]
    lines += ["", f"Total: {points(report.score)} / {points(report.max_score)}"]
    if report.written:
        answered = sum(bool(answer.text) for answer in report.written)
        lines.append(
            f"Written questions, marked by hand: {answered} of {len(report.written)} answered"
        )
    if any(check.beside for question in report.questions for check in question.checks):
        lines.append("(beside): a test ran in the same process as the submitted code.")
    lines += [f"Note: {note}" for note in notes]
    lines += [f"Needs a look: {reason}" for reason in report.review if reason not in report.notes]
    return "\n".join(lines) + "\n"


def points(value: float) -> str:
    return f"{round(value, 2):g}"


def _explanation(question: QuestionResult, detail: bool) -> list[str]:
    broken = [check for check in question.checks if check.status == "error"]
    failed = [check for check in question.checks if check.status == "failed"]
    said = [f"{check.title}: {check.message}" for check in broken[:1]]
    told = set()
    for check in failed:
        if check is failed[0] or (check.diagnosis and check.diagnosis.id not in told):
            said += _about(check, detail)
            told.add(check.diagnosis.id if check.diagnosis else "")
    return said


def _about(check: CheckResult, detail: bool) -> list[str]:
    diagnosis = check.diagnosis
    said = []
    if diagnosis:
        advice, quote = diagnosis.pointer
        said = [diagnosis.message, diagnosis.evidence, advice, quote and f"  {quote}"]
    repeats = diagnosis and (diagnosis.id in _BRIEF or check.message.startswith(diagnosis.message))
    if not diagnosis or (detail and not repeats):
        said += [f"Failed: {check.title}", textwrap.indent(check.message, "  ")]
    if check.output and detail:
        said += ["It printed:", textwrap.indent(check.output.rstrip(), "  ")]
    return said
