"""Adds what the student's code draws to a finished report. It never touches a score."""

from collections.abc import Iterator
from typing import Protocol, runtime_checkable

import msgspec
from msgspec.structs import replace

from mlgrade.grading.runner import Opened
from mlgrade.grading.work import Submitted
from mlgrade.model.outcome import LIMITS
from mlgrade.model.report import Figure, Report
from mlgrade.sandbox import figures
from mlgrade.sandbox.worker import Worker
from mlgrade.submission import Submission

_SECONDS, _LARGEST = 10.0, 1 << 20  # to finish the figures of one call; the size of one
_TOP = "the top-level code"
_FUTILE = (*LIMITS, "missing", "not_implemented", "syntax_error")
_PNG = b"\x89PNG\r\n\x1a\n"


@runtime_checkable
class Caller(Protocol):
    """A runner that can make the calls in which a submission may draw."""

    def call_each(
        self, worker: Worker, names: list[str], deadline: float
    ) -> Iterator[tuple[str, str | None, bool]]:
        """Call each of these functions on public inputs.

        After each, give its name, the written question that its figure answers, and whether it has
        to draw one.
        """


def could_draw(opened: Opened, submission: Submission) -> bool:
    """Whether figures are wanted, and there is code to draw them."""
    return opened.outline.draws and not submission.problem


def with_figures(opened: Opened, work: Submitted, report: Report, end: float) -> Report:
    """The report, with the figures of the top-level code and of one call to each function."""
    kept: list[Figure] = []
    notes: list[str] = []
    program = work.submission.program
    worker = work.load({}, end, drawing=True)

    def collect(name: str | None, written: str | None) -> int:
        worker.allow(_SECONDS, end)
        value = worker.request("host", figures.__name__, "collect").value
        try:
            drawn = msgspec.convert(value, list[tuple[str, bytes]])
        except (msgspec.ValidationError, UnicodeError):
            return 0
        if len(drawn) > figures.MOST:
            notes.append(f"Only the first {figures.MOST} figures of {name or _TOP} were kept.")
        for cell, png in drawn[: figures.MOST]:
            source = name or (cell if cell in program.sources else _TOP)
            if png.startswith(_PNG) and len(png) <= _LARGEST:
                kept.append(Figure(source, png, written))
            else:
                notes.append(f"A figure of {source} was too large to keep.")
        return len(drawn)

    try:
        collect(None, None)
        runner = opened.runner
        names = [
            q.name for q in report.questions if not (q.diagnosis and q.diagnosis.id in _FUTILE)
        ]
        calls = runner.call_each(worker, names, end) if isinstance(runner, Caller) else ()
        for name, written, due in calls:
            if not collect(name, written) and due:
                notes.append(f"No figure of {name} could be kept for the marker.")
    finally:
        work.sandbox.finish()
    return replace(report, figures=tuple(kept), notes=(*report.notes, *dict.fromkeys(notes)))
