"""A question's rubric as items that a marker ticks, and the score that they add up to."""

import difflib
import re

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.assignment.config import Written
from mlgrade.classroom.people import unused
from mlgrade.classroom.stamps import digest
from mlgrade.classroom.store import Item, Key, Mark, Store
from mlgrade.classroom.tables import parse_number
from mlgrade.model.report import total

_BULLET = re.compile(r"\s*(?:[-*+•]|\d+[.)])\s+")
_NUMBER = r"(?P<points>[-+−]?(?:\d+(?:[.,]\d+)?|\.\d+))"
_UNIT = r"\s*(?:points?|pts?\.?|marks?)(?!\w)"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"\**[(\[]{_NUMBER}(?:{_UNIT})?[)\]][*:\s]*(?P<text>.+)",  # (2 pts) the proof
        rf"\**{_NUMBER}(?:{_UNIT}\**\s*[-:,–—]?|\**\s*:)\**\s*(?P<text>.+)",  # 2 points: the proof
        rf"(?=[-+−]){_NUMBER}\s+(?P<text>.+)",  # -1 no units
        rf"(?P<text>(?:(?![(\[]\d+(?:{_UNIT})?[)\]]).)+?)\s+[(\[]{_NUMBER}(?:{_UNIT})?[)\]]\.?",
        rf"(?P<text>.+?)\s*(?::|\s[-–—])\s+{_NUMBER}{_UNIT}\.?",  # the proof: 2 points
    )
]


class Rubric(Struct, frozen=True):
    """A question's items as they are today: those of written.toml, with the markers' edits."""

    question: Written
    items: dict[str, Item]  # by id, the removed ones too
    guidance: str  # the lines of written.toml that give no points
    start: float  # full marks if written.toml only takes points off, or else 0
    dropped: tuple[str, ...]  # ids of items that written.toml has lost, kept as they are in use

    @property
    def shown(self) -> dict[str, Item]:
        """The items that can be ticked, in the order of their keys."""
        return {name: item for name, item in self.items.items() if not item.removed}

    def applied(self, mark: Mark) -> list[tuple[Item, float]]:
        """Each item that a mark gives, with the points that it brings."""
        given = [(item, mark.items.get(name)) for name, item in self.items.items()]
        return [(item, item.points * share) for item, share in given if share and not item.removed]

    def less(self, item: str, share: float) -> float:
        """The next smaller share of an item: a point less, or half of a small one, then nothing."""
        points = abs(self.items[item].points)
        step = 1 / points if points >= 2 else 0.5
        smaller = (share or 1.0) - step
        return smaller if smaller > 1e-9 else 0.0

    def restated(self, mark: Mark | None) -> Mark:
        """The same mark, as items and an adjustment that count from today's `start`."""
        most = self.question.points
        today = Mark(mark.answer if mark else "", from_full=bool(self.start), out_of=most)
        if mark and mark.whole is not None:
            gains = {name: item.points for name, item in self.shown.items() if item.points > 0}
            if mark.whole and gains and total([self.start, *gains.values()]) == most:
                return replace(today, items=dict.fromkeys(gains, 1.0))
            return replace(today, adjustment=mark.whole * most - self.start)
        if not mark or (not self.applied(mark) and mark.adjustment is None):
            return replace(today, items=mark.items if mark else {})
        moved = (most if mark.from_full else 0.0) - self.start
        adjustment = total([mark.adjustment or 0.0, moved]) if moved else mark.adjustment
        return replace(today, items=mark.items, adjustment=adjustment)

    def doubt(self, mark: Mark | None) -> str:
        """Why a mark may no longer mean what its marker did, if there is a reason."""
        if not mark or mark.whole is not None or self.score(mark) is None:
            return ""
        name, most = self.question.id, self.question.points
        if mark.out_of not in (None, most):
            return f"The answer to {name} was marked out of {mark.out_of:g}, not {most:g}."
        if self.applied(mark) and mark.from_full != bool(self.start):
            return f"The answer to {name} was marked before its rubric started at {self.start:g}."
        return ""

    def added_up(self, mark: Mark | None) -> float | None:
        """The plain sum. None where nothing was given, or only items that have been removed."""
        mark = self.restated(mark)
        points = [points for _, points in self.applied(mark)]
        if not points and mark.adjustment is None:
            return None
        return total([self.start, *points, mark.adjustment or 0.0])

    def score(self, mark: Mark | None) -> float | None:
        """The sum, held between 0 and the question's points."""
        points = self.added_up(mark)
        return None if points is None else min(max(points, 0.0), self.question.points)


def item_key(question: str, item: str) -> Key:
    """Where an item is stored."""
    return Key("item", "", f"{question}/{item}")


def holders(store: Store, question: str, item: str) -> list[str]:
    """The students who have been given an item."""
    marks = store.every("mark").items()
    return [key.student for key, mark in marks if key.subject == question and item in mark.items]


def read_rubric(question: Written, store: Store) -> Rubric:
    """An item keeps its id, and so its marks, when written.toml moves, rewords or re-prices it."""
    lines, guidance = parse_rubric(question.rubric)
    items: dict[str, Item] = {
        key.subject.partition("/")[2]: item
        for key, item in store.every("item").items()
        if key.subject.partition("/")[0] == question.id
    }
    unmatched = {name: item.origin for name, item in items.items() if item.origin}
    new = list(lines)
    for exact in (True, False):
        for points, text in list(new):
            texts = {origin[1]: name for name, origin in reversed(unmatched.items())}
            alike = [text] if exact else difflib.get_close_matches(text, texts, cutoff=0.8)
            if alike and (name := texts.get(alike[0])):
                items[name] = _updated(items[name], unmatched.pop(name), points, text)
                new.remove((points, text))
    for points, text in new:
        items[unused(digest(text)[:8], set(items))] = Item(points, text, (points, text))
    dropped = [n for n in unmatched if not items[n].removed and holders(store, question.id, n)]
    for name in unmatched.keys() - set(dropped):
        items[name] = replace(items[name], origin=None, removed=True)
    takes_off = bool(lines) and min(p for p, _ in lines) < 0 and max(p for p, _ in lines) <= 0
    return Rubric(question, items, guidance, question.points if takes_off else 0.0, tuple(dropped))


def parse_rubric(text: str) -> tuple[list[tuple[float, str]], str]:
    """The points and text of each line that has points, and the other lines."""
    entries: list[str] = []
    for line in text.splitlines():
        wrapped = line[:1].isspace() and not _BULLET.match(line) and not _as_item(line)
        if entries and entries[-1].strip() and line.strip() and wrapped:
            entries[-1] += " " + line.strip()
        else:
            entries.append(line)
    guidance = "\n".join(entry for entry in entries if not _as_item(entry))
    return [item for entry in entries if (item := _as_item(entry))], guidance.strip()


def _as_item(line: str) -> tuple[float, str] | None:
    bullet = _BULLET.match(line)
    body = line[bullet.end() if bullet else 0 :].strip()
    # Outside a list, a number at the end of a line may be a total.
    for form in _FORMS if bullet else _FORMS[:3]:
        if found := form.fullmatch(body):
            return parse_number(found["points"]) or 0.0, found["text"].strip()
    return None


def _updated(item: Item, origin: tuple[float, str], points: float, text: str) -> Item:
    """What written.toml has changed is taken over. The rest stays as the markers left it."""
    return replace(
        item,
        points=item.points if points == origin[0] else points,
        text=item.text if text == origin[1] else text,
        origin=(points, text),
    )
