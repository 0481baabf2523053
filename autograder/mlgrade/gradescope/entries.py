"""A report's checks and written answers as the entries of `tests` in results.json."""

import re
import time

from mlgrade.gradescope import markup
from mlgrade.gradescope.metadata import Json, number, records
from mlgrade.model.report import CheckResult, Figure, QuestionResult, Report, WrittenAnswer

_NOT_RUN = "The grader failed before it could score this, which is not your fault."
_KEPT_TEXT = ("name", "name_format", "number", "output", "output_format", "status", "visibility")


def of_checks(report: Report, draw_until: float) -> list[Json]:
    """One for each check. Plots are left out once the monotonic clock passes `draw_until`."""
    entries = []
    for question in report.questions:
        told = set()
        for check in question.checks:
            # Several checks often fail for one cause, and its evidence needs telling only once.
            output = _explain(check, again=(check.diagnosis, check.visibility) in told)
            told.add((check.diagnosis, check.visibility))
            notes = [note for note in question.notes if _home(note, question, report) is check]
            output += markup.paragraph("\n".join(notes))
            if check.plot and time.monotonic() < draw_until:
                output += markup.picture(check.plot)
            entries.append(_entry(f"{question.name}: {check.title}", check, output, "html"))
    entries += [_written(a, any(f.written == a.id for f in report.figures)) for a in report.written]
    return entries + [_drawn(figure) for figure in report.figures]


def of_suite(report: Report, blank: Report) -> list[Json]:
    """One for each test that `blank` lists, in plain text, as gradescope-utils gives them."""
    entries, listed = [], {question.name for question in blank.questions}
    for question in report.questions:
        for check in question.checks if question.max_score or question.name in listed else ():
            advice = check.diagnosis.message if check.diagnosis else ""
            said = [check.output, _message(check), advice * (advice not in check.message)]
            said += ["\n".join(check.diagnosis.pointer).strip()] if check.diagnosis else []
            output = "\n\n".join(
                filter(None, (text.rstrip("\n") for text in (*said, *question.notes)))
            )
            entry = _entry(check.title, check, markup.clean(output + "\n" * bool(output)), None)
            entry["number"] = question.number and markup.clean(question.number)
            entry["tags"] = [markup.clean(str(tag)) for tag in question.tags]
            entries.append(entry)
    return entries + [_written(answer) for answer in report.written]


def repeated(results: Json) -> list[Json]:
    """The tests of earlier results, which come back with nulls for whatever was not set."""
    defaults = {
        "visibility": results.get("visibility"),
        "output_format": results.get("test_output_format"),
        "name_format": results.get("test_name_format"),
    }
    entries = []
    for test in records(results.get("tests")):
        texts = {key: test.get(key) or defaults.get(key) for key in _KEPT_TEXT}
        entry: Json = {key: markup.clean(str(text), 99_000) for key, text in texts.items() if text}
        score, most = number(test.get("score")), number(test.get("max_score"))
        entry |= {"score": score if most is None else score or 0.0, "max_score": most}
        if isinstance(tags := test.get("tags"), list):
            entry["tags"] = [markup.clean(str(tag)) for tag in tags]
        entries.append(entry)
    return entries


def _entry(name: str, check: CheckResult, output: str, form: str | None) -> Json:
    return {
        "name": markup.clean(name, 1_000),
        "score": number(check.score) or 0.0,
        "max_score": check.max_score,
        "status": "passed" if check.status == "passed" else "failed",
        "visibility": check.visibility,
        "output": output,
        "output_format": form,
    }


def _message(check: CheckResult) -> str:
    return check.message or _NOT_RUN * (check.status == "error")


def _explain(check: CheckResult, again: bool) -> str:
    """The check's own diagnosis is used, because its question's may rest on hidden checks."""
    if check.status == "error":
        return markup.paragraph(_message(check), lead="Grader fault.")
    output = ""
    if check.diagnosis:
        evidence = "" if again else check.diagnosis.evidence
        output += markup.paragraph(check.diagnosis.message) + markup.paragraph(
            evidence, limit=2_000
        )
        advice, quote = check.diagnosis.pointer
        output += markup.paragraph(advice) + markup.verbatim(quote)
    if not check.diagnosis or check.message != check.diagnosis.message:
        output += markup.verbatim(check.message)
    if check.output.strip():
        output += markup.paragraph("It printed:") + markup.verbatim(check.output)
    return output


def _home(note: str, question: QuestionResult, report: Report) -> CheckResult | None:
    """Where a note goes. One about a helper that only hidden checks caught waits for those."""
    words = set(re.findall(r"\w+", note)) - {question.name}
    caught_in_secret = [
        {check.visibility for check in other.checks if check.status == "failed"}
        for other in report.questions
        if other.name in words and not _fails_visibly(other)
    ]
    return next(
        (c for c in question.checks if all(c.visibility in when for when in caught_in_secret)), None
    )


def _fails_visibly(question: QuestionResult) -> bool:
    return any(c.status == "failed" and c.visibility == "visible" for c in question.checks)


def _drawn(figure: Figure) -> Json:
    """Each has an entry of its own, since one picture takes up most of an entry's room."""
    return {
        "name": markup.clean(f"Figure: {figure.source}", 1_000),
        "score": 0.0,
        "max_score": 0.0,
        "status": "passed",
        "visibility": "visible",
        "output": markup.image(figure.png, figure.source, markup.LONGEST)
        or markup.paragraph("It is too large to show here."),
        "output_format": "html",
    }


def _written(answer: WrittenAnswer, drawn: bool = False) -> Json:
    """Worth nothing here: its points belong to a manually graded question of the outline."""
    text = markup.verbatim(answer.text, markup.LONGEST)
    text = text or markup.paragraph("No text was found, only a figure: see below." * drawn)
    return {
        "name": markup.clean(f"Written: {answer.title} ({answer.max_score:g} points, by hand)"),
        "score": 0.0,
        "max_score": 0.0,
        "status": "passed" if text else "failed",
        "visibility": "visible",
        "output": text or markup.paragraph("No answer was found in your submission."),
        "output_format": "html",
    }
