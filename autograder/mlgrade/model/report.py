"""The result of grading one submission. Every output is a rendering of it.

A report holds no solution code, and no input, answer or printed text of a hidden check.
"""

from collections.abc import Iterable
from math import fsum
from typing import Any, Literal

import msgspec
from msgspec import Struct

Visibility = Literal["visible", "hidden", "after_due_date", "after_published"]
# "error" is a fault in the grader or in a check, never in the student's work.
Status = Literal["passed", "failed", "error"]


class Diagnosis(Struct, frozen=True):
    """A cause of failure, and the observation that supports it."""

    id: str
    message: str
    evidence: str = ""
    # Where it is in the student's own work, when that is known.
    file: str | None = None
    line: int | None = None  # from 1; in a notebook, within the cell
    cell: int | None = None  # from 1, counting cells of every kind
    code: str = ""  # the text of that line
    repair: str = ""  # the kind of repair that the line needs: a key of `repairs.KINDS`
    advice: str = ""  # "Line 8: check ...". It is the message too, where no other cause is known

    @property
    def pointer(self) -> tuple[str, str]:
        """The advice, and the student's line after its place. Empty where the message has it."""
        cell = f", cell {self.cell}" if self.cell else ""
        quote = f"at {self.file}{cell}, line {self.line}: {self.code}" if self.code else ""
        advice = "" if self.advice in self.message else self.advice
        quoted = f"line {self.line}:" in self.message and f": {self.code}" in self.message
        return advice, "" if quoted else quote


class Series(Struct, frozen=True):
    label: str
    x: tuple[float, ...]
    y: tuple[float, ...]


class Plot(Struct, frozen=True):
    """Finite points for a small line plot. Only a renderer draws it."""

    title: str
    x_label: str
    y_label: str
    series: tuple[Series, ...]


class CheckResult(Struct, frozen=True, kw_only=True):
    title: str
    visibility: Visibility
    score: float
    max_score: float
    status: Status
    message: str = ""
    diagnosis: Diagnosis | None = None
    output: str = ""  # an excerpt of what the student printed
    plot: Plot | None = None
    in_kit: bool = False  # whether `python check.py` runs it too
    beside: bool = False  # whether it ran in the same process as the student's code


class QuestionResult(Struct, frozen=True, kw_only=True):
    name: str
    score: float
    max_score: float
    status: Status
    # May rest on hidden checks alone; until those are published, show a visible check's instead.
    diagnosis: Diagnosis | None = None
    checks: tuple[CheckResult, ...]
    notes: tuple[str, ...] = ()
    behaviour: str = ""  # a digest of wrong answers: equal for submissions that fail alike
    number: str | None = None  # from a gradescope-utils suite
    tags: tuple[str, ...] = ()  # likewise


class WrittenAnswer(Struct, frozen=True):
    id: str
    title: str
    max_score: float
    text: str  # empty when unanswered


class Figure(Struct, frozen=True):
    """What the student's code drew while it was graded."""

    source: str  # the function, cell or file that drew it
    png: bytes
    written: str | None = None  # the id of the written question under which it is marked


class LeaderboardEntry(Struct, frozen=True):
    name: str
    value: float | str
    order: Literal["asc", "desc"] = "desc"


class Flag(Struct, frozen=True):
    """A reason for staff to look at a submission. docs/formats.md lists the kinds."""

    kind: str
    message: str
    question: str | None = None  # None when it concerns the whole submission
    holds: bool = True  # whether the score could change, and so waits until staff clear the flag
    files: tuple[str, ...] = ()  # for rival files: the one that was graded, then the others


class Report(Struct, frozen=True, kw_only=True):
    format: int = 1
    assignment: str
    title: str = ""
    score: float
    max_score: float
    notes: tuple[str, ...] = ()
    questions: tuple[QuestionResult, ...]
    written: tuple[WrittenAnswer, ...] = ()
    leaderboard: tuple[LeaderboardEntry, ...] = ()
    figures: tuple[Figure, ...] = ()
    flags: tuple[Flag, ...] = ()
    secret_fingerprint: str = ""
    confinement: tuple[str, ...] = ()

    @property
    def review(self) -> tuple[str, ...]:
        """The flags' messages."""
        return tuple(flag.message for flag in self.flags)


def total(points: Iterable[float]) -> float:
    """A sum of points without rounding dust, so that full marks equal the maximum."""
    return round(fsum(points), 6)


def worst(statuses: Iterable[Status]) -> Status:
    seen = set(statuses)
    return "error" if "error" in seen else "failed" if "failed" in seen else "passed"


def to_json(report: Report) -> bytes:
    """The report as `mlgrade grade --json` prints it and `grade-class` stores it."""
    fields = {**msgspec.structs.asdict(report), "review": report.review}
    return msgspec.json.format(msgspec.json.encode(fields), indent=2) + b"\n"


def from_json(data: bytes) -> Report:
    """The report in a result of any release."""
    return from_fields(msgspec.json.decode(data))


def from_fields(fields: dict[str, Any]) -> Report:
    """The report with these fields. The first release stored its flags as text, in `review`."""
    untyped = [{"kind": "unspecified", "message": text} for text in fields.get("review", ())]
    return msgspec.convert({"flags": untyped, **fields}, Report)
