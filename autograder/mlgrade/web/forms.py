"""What the pages' forms do. Each answers with a message, and perhaps a page to go to."""

from collections.abc import Callable

from flask import Blueprint, Response, abort, jsonify, request

from mlgrade.classroom import actions
from mlgrade.classroom.actions import Marker, Seen
from mlgrade.classroom.publish import publish
from mlgrade.classroom.stamps import engine_stamp
from mlgrade.classroom.store import Conflict, LineComment
from mlgrade.errors import StaffError
from mlgrade.grading.feedback import printable
from mlgrade.web.code import listings
from mlgrade.web.site import link, marker_name, question_of, site, student_of

forms = Blueprint("forms", __name__, url_prefix="/do")


def _text(name: str) -> str:
    return printable(request.form[name].replace("\r\n", "\n")).strip()


def _student() -> str:
    return student_of(_text("student"))


def _question() -> str:
    return question_of(_text("question"))


def _answer() -> Seen:
    return Seen(_student(), _question(), _text("stamp"))


def _yes(name: str) -> bool:
    return _text(name) == "1"


def _give_item(by: Marker) -> None:
    item, _, share = _text("item").partition(" ")
    try:
        actions.give_item(by, _answer(), item, float(share))
    except ValueError:
        abort(400)


def _comment_on_line(by: Marker) -> None:
    student, number = _student(), request.form.get("line", 0, int)
    shown = listings(by.marking.work(student)[1].files)
    parts = {f"{part.cell or ''}:{path}": part for path in shown for part in shown[path]}
    if not (part := parts.get(request.form["listing"])):
        raise Conflict("That file has changed since you opened the page. Look again.")
    if not 1 <= number <= len(part.lines):
        raise StaffError(f"Give a line from 1 to {len(part.lines)}.")
    line = LineComment(part.file, part.cell, number, part.lines[number - 1][:500], _text("text"))
    actions.comment_on_line(by, student, line)


_ACTIONS: dict[str, Callable[[Marker], str | None]] = {
    "item": _give_item,
    "adjust": lambda by: actions.adjust(by, _answer(), _text("points")),
    "all": lambda by: actions.give_all(by, _answer()),
    "nothing": lambda by: actions.give_nothing(by, _answer()),
    "unmark": lambda by: actions.unmark(by, _answer()),
    "keep": lambda by: actions.keep_mark(by, _answer()),
    "blanks": lambda by: f"Blank answers given 0: {actions.zero_blanks(by, _question())}.",
    "comment": lambda by: actions.comment(by, _student(), _question(), _text("text")),
    "overall": lambda by: actions.comment(by, _student(), "", _text("text")),
    "page": lambda by: actions.assign_page(by, _student(), _question(), _text("page"), _yes("on")),
    "edit": lambda by: actions.edit_item(
        by, _question(), _text("item"), _text("points"), _text("text")
    ),
    "remove": lambda by: actions.remove_item(by, _question(), _text("item")),
    "line": _comment_on_line,
    "reword": lambda by: actions.reword_line(by, _student(), _text("place"), _text("text")),
    "override": lambda by: actions.override(by, _student(), _text("points"), _text("reason")),
    "lateness": lambda by: actions.set_lateness(
        by, _student(), _text("extension"), _text("days_late")
    ),
    "flag": lambda by: actions.settle_flag(by, _student(), _text("flag"), _yes("settled")),
    "rule": lambda by: actions.rule(
        by, _student(), _text("subject"), request.form["source"], _text("value")
    ),
    "rubric": lambda by: actions.show_rubric(by, _yes("shown")),
}


@forms.post("/<name>")
def act(name: str) -> Response:
    """Any action that only changes the store."""
    action = _ACTIONS.get(name) or abort(404)
    with site().turn:
        return jsonify(message=action(_marker()))


@forms.post("/file")
def choose_file() -> Response:
    """Choose among rival files, and regrade."""
    with site().writing, site().turn:
        by, path = _marker(), request.form["path"]
        actions.choose_file(by, _student(), tuple(request.form.getlist("rival")), path)
        by.marking.regrade(_student())
    return jsonify(message=f"Regraded from {path}.")


@forms.post("/undo")
def undo() -> Response:
    """Take back the marker's last action, and show where that was."""
    with site().turn:
        action, kept = actions.undo(_marker())
        key, *_ = action.after
        alone = {each.student for each in action.after} <= set(site().marking.team(key.student))
        go = link(key.student, key.subject) if key.student and alone else None
    if key.kind == "file":
        with site().writing, site().turn:
            site().marking.regrade(key.student)
    if kept == len(action.after):
        raise Conflict(f"Not undone, as later marking rests on it: {action.summary}")
    rest = f" {kept} of its changes stay, as they were changed again since." if kept else ""
    return jsonify(message=f"Undone: {action.summary}.{rest}", go=go)


@forms.post("/publish")
def write_outputs() -> Response:
    """Write the grades, the upload and the feedback. Others can go on marking meanwhile."""
    with site().writing, site().marking.folder.held():
        with site().turn:
            marking = _marker().marking
            if marking.sheet_problem:
                raise StaffError(marking.sheet_problem)
            state, sources = (marking.folder, marking.graded, marking.results), marking.sources
            tally = marking.tally
        site().notes = publish(*state, tally, engine_stamp())
        site().published = sources
    return jsonify(message="The grades and the feedback are written.")


def _marker() -> Marker:
    if not (name := marker_name()):
        raise StaffError("Give your name first, so that the history can say who changed what.")
    site().marking.refresh()
    return Marker(site().marking, name, request.form.get("seen", 0, int))
