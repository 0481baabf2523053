"""The app's pages."""

from collections import Counter
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from mlgrade.classroom import pages as static_pages
from mlgrade.classroom.marking import Marking
from mlgrade.classroom.overview import survey
from mlgrade.classroom.rubric import holders
from mlgrade.report.html.prose import prose
from mlgrade.web import code as listing
from mlgrade.web.files import documents, download_address, picture_address
from mlgrade.web.site import marker_name, question_of, site, student_of

pages = Blueprint("pages", __name__)
View = Callable[..., ResponseReturnValue]
_HISTORY_ROWS = 200


def page(rule: str) -> Callable[[View], View]:
    """Route to a view, which is given the class as it is now and has it to itself."""

    def register(view: View) -> View:
        @wraps(view)
        def in_turn(**arguments: Any) -> ResponseReturnValue:
            with site().turn:
                site().marking.refresh()
                return view(site().marking, **arguments)

        return pages.get(rule)(in_turn)

    return register


@page("/")
def home(marking: Marking) -> str:
    """Progress by question and by marker, and the button that writes the grades."""
    progress = {question: marking.progress(question) for question in marking.rubrics}
    return render_template(
        "home.html",
        progress=progress,
        markers=sorted({name for each in progress.values() for name in each.by_marker}),
        statuses=Counter(grade.status for grade in marking.tally.book.grades),
        notes=site().notes if site().published == marking.sources else None,
    )


@page("/questions/<question>")
def question(marking: Marking, question: str) -> str:
    """Every answer to one question, and its rubric."""
    progress = marking.progress(question_of(question))
    item, by = request.args.get("item"), request.args.get("by")
    given = set(holders(marking.store, question, item)) if item else None
    return render_template(
        "question.html",
        rubric=marking.rubrics[question],
        progress=progress,
        answers=[
            answer
            for answer in progress.answers
            if given is None or answer.student in given
            if by is None or (answer.state == "marked" and answer.marker == by)
        ],
        used=_uses(marking, question),
        others=marking.others_at(marker_name(), question),
    )


@page("/questions/<question>/next")
def next_answer(marking: Marking, question: str) -> ResponseReturnValue:
    """The next answer that waits, or the question's list if there is none."""
    after = marking.by_code.get(request.args.get("after", ""))
    if not (student := marking.next_waiting(marker_name(), question_of(question), after)):
        return redirect(url_for(".question", question=question))
    peek = request.args.get("peek")
    if not peek:  # at once, or a marker who asks before the redirect is followed gets it too
        marking.open_answer(marker_name(), question, student)
    return redirect(url_for(".answer", question=question, code=marking.codes[student], peek=peek))


@page("/questions/<question>/<code>")
def answer(marking: Marking, question: str, code: str) -> str:
    """One answer, beside the rubric. With `peek`, the browser only fetches its pictures early."""
    student, rubric = student_of(code), marking.rubrics[question_of(question)]
    if student not in marking.order:
        abort(404, "There is no answer from this student.")
    if not request.args.get("peek"):
        marking.open_answer(marker_name(), question, student)
    report, exhibits = marking.work(student)
    text = next((answer.text for answer in report.written if answer.id == question), "")
    images = iter(exhibits.images(question))
    mark = marking.mark(student, question)
    return render_template(
        "answer.html",
        student=student,
        rubric=rubric,
        mark=rubric.restated(mark),
        doubt=rubric.doubt(mark),
        resubmitted=mark and mark.answer != marking.stamp(student, question),
        standing=marking.standing(student, question),
        progress=marking.progress(question),
        text=text,
        typeset=Markup(prose(text, lambda _: picture_address(student, next(images)[1]))),
        figures=[picture_address(student, data) for data in exhibits.figures(question)],
        other_figures=[picture_address(student, data) for data in exhibits.figures(None)],
        documents=documents(student, exhibits),
        other=marking.others_at(marker_name(), question).get(student),
        reusable=marking.reusable_comments(question),
        used=_uses(marking, question),
    )


@page("/students")
def students(marking: Marking) -> str:
    """Everyone, or those who have one status."""
    return render_template("students.html", status=request.args.get("status"))


@page("/students/<code>")
def student(marking: Marking, code: str) -> str:
    """A student's code and checks, and all that decides their total."""
    who = student_of(code)
    grade = next((grade for grade in marking.tally.book.grades if grade.student == who), None)
    context: dict[str, Any] = {"report": None}
    if who in marking.results.handed:
        report, exhibits = marking.work(who)
        context = {
            "report": report,
            "files": exhibits.files,
            "listings": listing.listings(exhibits.files),
            "diagnosed": listing.diagnosed(report, exhibits.files),
            "comments": {
                (line.file, line.cell, line.line): line
                for key, line in marking.store.every("line").items()
                if key.student == who
            },
            "picture": partial(picture_address, who),
            "download": partial(download_address, who),
        }
    return render_template("student.html", student=who, grade=grade, **context)


@page("/flags")
def flags(marking: Marking) -> str:
    """The queue of work that needs a decision."""
    tally, results = marking.tally, marking.results
    flagged = [who for who, own in tally.flags.items() if own]
    flagged.sort(key=lambda who: not any(flag.holds for flag in tally.flags[who]))
    review = survey(tally, results.briefs, (), results.unreadable).review
    others = {who: reasons for who, reasons in review.items() if not tally.flags.get(who)}
    return render_template("flags.html", flagged=flagged, others=others)


@page("/history")
def history(marking: Marking) -> str:
    """Who changed what, the latest first."""
    who = marking.by_code.get(request.args.get("student", ""))
    before = request.args.get("before", marking.store.version + 1, int)
    actions = [
        action
        for action in reversed(marking.store.actions)
        if action.id < before and (not who or any(key.student == who for key in action.after))
    ]
    shown = actions[:_HISTORY_ROWS]
    return render_template("history.html", actions=shown, more=shown != actions, student=who)


@page("/overview")
def overview(marking: Marking) -> Response:
    """report.html as it would be now, linked into the app. It has a security policy of its own."""
    links = {who: url_for(".student", code=code) for who, code in marking.codes.items()}
    app = {"home": url_for(".home"), "flags": url_for(".flags")}
    app |= {f"question {name}": url_for(".question", question=name) for name in marking.rubrics}
    html = static_pages.overview(marking.graded, marking.results, marking.tally, links, app)
    headers = {"Content-Security-Policy": "frame-ancestors 'none'"}
    return Response(f"<!doctype html>{html}".encode("utf-8", "replace"), headers=headers)


def _uses(marking: Marking, question: str) -> Counter[str]:
    marks = (marking.store.get("mark", student, question) for student in marking.order)
    return Counter(item for mark in marks if mark for item in mark.items)
