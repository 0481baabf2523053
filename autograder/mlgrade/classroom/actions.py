"""What a marker can do. Each action is checked, then saved whole under the marker's name.

Typed values arrive as text. A slip in one is a StaffError, and saves nothing.
"""

import os
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.assignment.policy import parse_extension, zone_of
from mlgrade.classroom.marking import Marking
from mlgrade.classroom.rubric import holders, item_key
from mlgrade.classroom.store import (
    Action,
    Conflict,
    FileChoice,
    Item,
    Key,
    LineComment,
    Mark,
    Override,
    Ruling,
)
from mlgrade.classroom.tables import format_number, parse_number
from mlgrade.classroom.tally import flag_key
from mlgrade.errors import StaffError

_GONE = "That has changed since you opened the page. Look again."


class Marker(Struct, frozen=True):
    """A person at work, and the version of the store that their page shows."""

    marking: Marking
    name: str
    seen: int

    def save(self, summary: str, values: Mapping[Key, Any]) -> None:
        """Store one action."""
        self.marking.store.write(self.name, summary, values, self.seen)

    def save_for_team(self, summary: str, key: Key, value: object) -> None:
        """Store a value for everyone who handed in the same work."""
        team = self.marking.team(key.student)
        self.save(summary, {key._replace(student=member): value for member in team})


class Seen(Struct, frozen=True):
    """An answer, in the version that the marker read."""

    student: str
    question: str
    stamp: str


def give_item(by: Marker, answer: Seen, item: str, share: float) -> None:
    """Give a share of an item's points: 1 ticks it, and 0 takes it away."""
    shown = by.marking.rubrics[answer.question].shown
    if item not in shown or not 0 <= share <= 1:
        raise Conflict(_GONE)

    def change(mark: Mark) -> Mark:
        return replace(mark, items={n: s for n, s in {**mark.items, item: share}.items() if s})

    verb = "gave" if share == 1 else "gave part of" if share else "took back"
    _change_mark(by, answer, f"{verb} item {list(shown).index(item) + 1}", change)


def adjust(by: Marker, answer: Seen, typed: str) -> None:
    """Add points to those of the items, or take some off."""
    most = by.marking.rubrics[answer.question].question.points
    points = _number(typed, "The adjustment", -most, most)
    summary = "removed the adjustment" if points is None else f"adjusted by {points:+g}"
    _change_mark(by, answer, summary, lambda mark: replace(mark, adjustment=points))


def give_all(by: Marker, answer: Seen) -> None:
    """Full marks, whatever the question and its items come to be worth."""
    _change_mark(by, answer, "gave full marks", lambda _: Mark(answer.stamp, whole=1.0))


def give_nothing(by: Marker, answer: Seen) -> None:
    """A mark of 0, which is not the same as no mark."""
    _change_mark(by, answer, "gave no points", lambda _: Mark(answer.stamp, whole=0.0))


def unmark(by: Marker, answer: Seen) -> None:
    """Take the mark away altogether."""
    _change_mark(by, answer, "removed the mark", lambda _: Mark(answer.stamp))


def keep_mark(by: Marker, answer: Seen) -> None:
    """Let the mark stand for an answer or a question that has changed."""
    old = by.marking.mark(answer.student, answer.question)
    whole = old if old and old.whole is not None else None
    _change_mark(by, answer, "kept the mark after a change", lambda mark: whole or mark)


def zero_blanks(by: Marker, question: str) -> int:
    """Give 0 to every unmarked answer that has no text and no file. Returns how many."""
    marking = by.marking
    blank = marking.progress(question).blank
    zeros = {
        Key("mark", member, question): Mark(marking.stamp(student, question), whole=0.0)
        for student in blank
        for member in marking.team(student)
    }
    by.save(f"gave 0 to each blank answer ({len(blank)})", zeros)
    return len(blank)


def comment(by: Marker, student: str, question: str, text: str) -> None:
    """On one answer, or on the whole of the work if `question` is empty."""
    summary = f"commented: {text}" if text else "removed the comment"
    if question:
        by.save_for_team(summary, Key("comment", student, question), text or None)
    else:
        by.save(summary, {Key("comment", student): text or None})


def assign_page(by: Marker, student: str, question: str, page: str, answers: bool) -> None:
    """Say whether a page of a document answers a question."""
    key = Key("pages", student, question)
    others = tuple(each for each in by.marking.store.get(*key) or () if each != page)
    pages = (*others, page) if answers else others
    by.save_for_team("assigned a page" if answers else "unassigned a page", key, pages or None)


def edit_item(by: Marker, question: str, item: str, points: str, text: str) -> None:
    """Change an item for everyone who has it, or add one if `item` is empty."""
    rubric = by.marking.rubrics[question]
    value = _number(points, "An item's value", -rubric.question.points, rubric.question.points)
    if value is None or not text:
        raise StaffError("An item needs its points and its text.")
    if item and item not in rubric.shown:
        raise Conflict(_GONE)
    edited = replace(rubric.items[item], points=value, text=text) if item else Item(value, text)
    summary = f"{'changed an item to' if item else 'added the item'} {value:+g}: {text}"
    by.save(summary, {item_key(question, item or os.urandom(4).hex()): edited})


def remove_item(by: Marker, question: str, item: str) -> None:
    """Everyone who has it loses it. An answer that had nothing else is unmarked again."""
    if not (old := by.marking.rubrics[question].shown.get(item)):
        raise Conflict(_GONE)
    by.save(f"removed the item: {old.text}", {item_key(question, item): replace(old, removed=True)})


def comment_on_line(by: Marker, student: str, line: LineComment) -> None:
    """An empty text removes the comment."""
    summary = f"on {line.place}: {line.text}" if line.text else f"removed a comment on {line.place}"
    by.save_for_team(summary, Key("line", student, line.place), line if line.text else None)


def reword_line(by: Marker, student: str, place: str, text: str) -> None:
    """Change the comment at a place, even if the code that it quotes has gone."""
    if not (line := by.marking.store.get("line", student, place)):
        raise Conflict(_GONE)
    comment_on_line(by, student, replace(line, text=text))


def override(by: Marker, student: str, typed: str, reason: str) -> None:
    """Set the final total by hand. An empty total removes the override."""
    points = _number(typed, "The override", 0, by.marking.tally.book.max_total)
    key = Key("override", student)
    if points is None:
        by.save("removed the override", {key: None})
    elif reason:
        by.save(f"overrode the total with {points:g}: {reason}", {key: Override(points, reason)})
    else:
        raise StaffError("An override needs a reason.")


def set_lateness(by: Marker, student: str, extension: str, days_late: str) -> None:
    """Both are as in marks.csv, and either may be empty."""
    try:
        granted = extension and parse_extension(extension, zone_of(by.marking.graded.config.late))
    except ValueError as error:
        raise StaffError(f"The extension {error}.") from None
    if isinstance(granted, datetime):  # with its offset, so that it means the same under any zone
        extension = granted.isoformat(" ")
    days = _number(days_late, "Days late", 0, 1000)
    summary = f"set the extension to {extension or 'none'} and days late to {days_late or 'none'}"
    by.save(
        summary, {Key("extension", student): extension or None, Key("days_late", student): days}
    )


def settle_flag(by: Marker, student: str, subject: str, settled: bool) -> None:
    """Accept the score in spite of a flag, or raise the flag again. `subject` is its key's."""
    marking = by.marking
    flag = marking.flags(student).get(subject)
    if not flag:
        raise Conflict(_GONE)
    team = (marking.handins[member] for member in marking.team(student))
    keys = [flag_key(handin, flag, marking.results) for handin in team]
    verb = "reopened" if not settled else "accepted the score despite" if flag.holds else "cleared"
    by.save(f"{verb}: {flag.message}", dict.fromkeys(keys, flag.message if settled else None))


def choose_file(by: Marker, student: str, rivals: tuple[str, ...], path: str) -> None:
    """Choose which of several rival files is graded. Regrade the student afterwards."""
    contents = by.marking.work(student)[1].files.contents
    if path not in rivals or not all(rival in contents for rival in rivals):
        raise Conflict(_GONE)
    choice = FileChoice(by.marking.results.handed[student].files, path, tuple(sorted(rivals)))
    key = Key("file", student, "\n".join(choice.rivals))
    by.save_for_team(f"chose to grade {path}", key, choice)


def rule(by: Marker, student: str, subject: str, source: str, value: str) -> None:
    """Choose among sources that disagree. `value` is what the marker saw that source say."""
    for dispute in by.marking.merged.disputes.get(student, ()):
        is_meant = (dispute.student, dispute.subject) == (student, subject)
        if is_meant and dispute.values.get(source) == value:
            others = {name: said for name, said in dispute.values.items() if name != source}
            summary = f"chose {value}, from {source}, as the {dispute.label}"
            key, ruling = Key("ruling", student, subject), Ruling(source, others)
            if subject.startswith("written_"):
                return by.save_for_team(summary, key, ruling)
            return by.save(summary, {key: ruling})
    raise Conflict(_GONE)


def show_rubric(by: Marker, shown: bool) -> None:
    """Choose whether feedback lists the items that each answer was given."""
    summary = f"{'put rubric items into' if shown else 'took rubric items out of'} the feedback"
    by.save(summary, {Key("setting", "", "show_rubric"): shown})


def undo(by: Marker) -> tuple[Action, int]:
    """Take back this marker's latest action. Returns it, and how many of its changes had to stay.

    A value stays if somebody has changed it since, or if it is a new item that is now in use.
    """
    store = by.marking.store
    undone = {action.undoes for action in store.actions}
    own = (a for a in reversed(store.actions) if a.marker == by.name and not a.undoes)
    if not (action := next((a for a in own if a.id not in undone), None)):
        raise StaffError("You have nothing to undo.")

    def can_go_back(key: Key) -> bool:
        is_new_item = key.kind == "item" and action.before[key] is None
        in_use = is_new_item and holders(store, *key.subject.split("/"))
        return store.get(*key) == action.after[key] and not in_use

    values = {key: value for key, value in action.before.items() if can_go_back(key)}
    summary = f"{'undid' if values else 'could not undo'}: {action.summary}"
    store.write(by.name, summary, values, store.version, undoes=action.id)
    return action, len(action.before) - len(values)


def _change_mark(by: Marker, answer: Seen, summary: str, change: Callable[[Mark], Mark]) -> None:
    marking, key = by.marking, Key("mark", answer.student, answer.question)
    if answer.stamp != marking.stamp(answer.student, answer.question):
        raise Conflict("Not saved: this answer was resubmitted while you had it open.")
    rubric = marking.rubrics[answer.question]
    old = rubric.restated(marking.mark(answer.student, answer.question))
    mark = replace(change(old), answer=answer.stamp)
    if (score := rubric.score(mark)) is not None:
        summary += f", making {format_number(score, 2)} of {rubric.question.points:g}"
    is_empty = not mark.items and score is None
    by.save_for_team(summary, key, None if is_empty else mark)


def _number(typed: str, label: str, least: float, most: float) -> float | None:
    if not typed:
        return None
    value = parse_number(typed)
    if value is None or not least <= value <= most:
        raise StaffError(f"{label} is '{typed}'. Give a number from {least:g} to {most:g}.")
    return value
