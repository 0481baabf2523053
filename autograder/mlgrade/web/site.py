"""What the app's routes share: the open class, and who is asking about whom."""

import threading
from dataclasses import dataclass, field
from urllib.parse import unquote

from flask import abort, current_app, request, url_for

from mlgrade.classroom.marking import Marking


@dataclass
class Site:
    """The state of one running app."""

    marking: Marking
    token: str
    turn: threading.Lock = field(default_factory=threading.Lock)  # for any use of `marking`
    writing: threading.Lock = field(default_factory=threading.Lock)  # for the outputs; taken first
    notes: list[str] = field(default_factory=list)  # from the last writing of the outputs
    published: object = None  # the `sources` of the marks that it used


def site() -> Site:
    """The app that is answering this request."""
    found: Site = current_app.extensions["mlgrade"]
    return found


def marker_name() -> str:
    """The name that this browser's marker gave. It is a label, and proves nothing."""
    name = unquote(request.cookies.get("mlgrade-marker", ""))
    return " ".join("".join(filter(str.isprintable, name)).split())[:40]


def names_hidden() -> bool:
    """Whether this browser's marker has chosen not to see who wrote what."""
    return request.cookies.get("mlgrade-hidden") == "1"


def student_of(code: str) -> str:
    """The student whom an address or a form means."""
    return site().marking.by_code.get(code) or abort(404, "There is no such student in this class.")


def question_of(name: str) -> str:
    """The written question that an address or a form means."""
    return name if name in site().marking.rubrics else abort(404, "There is no such question.")


def label(student: str, *, team: bool = False) -> str:
    """What to call a student, or their whole group, on a page."""
    marking = site().marking
    if student not in marking.people:
        return "A former student" if names_hidden() else student
    if names_hidden():
        return f"Student {marking.codes[student][:5]}"
    members = marking.team(student) if team else (student,)
    return ", ".join(marking.people[member].name or member for member in members)


def link(student: str, question: str | None = None) -> str:
    """The address of a student's answer to a question, or else of their page."""
    marking = site().marking
    if question in marking.rubrics and student in marking.results.handed:
        code = marking.codes[marking.team(student)[0]]
        return url_for("pages.answer", question=question, code=code)
    if student in marking.codes:
        return url_for("pages.student", code=marking.codes[student])
    return url_for("pages.home")
