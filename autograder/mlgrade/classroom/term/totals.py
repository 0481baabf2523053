"""The arithmetic: late days, then excused and dropped work, then the weighted total."""

from collections.abc import Iterator, Sequence
from math import fsum
from statistics import fmean

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.classroom.term.course import Course, Part
from mlgrade.classroom.term.scores import Score
from mlgrade.classroom.term.students import Student, named

_SLUMP = 25  # percentage points below a student's own earlier average


class Line(Struct, frozen=True, kw_only=True):
    """One assignment in one student's total."""

    part: Part
    score: Score | None  # None for missing work
    is_excused: bool
    free_days: int = 0
    late_percent: float = 0.0  # what is left of the penalty after the free days
    percent: float = 0.0
    is_dropped: bool = False
    share: float = 0.0  # of the total, from 0 to 1

    @property
    def pending(self) -> tuple[str, ...]:
        """Why this may yet change the total. A dropped score can too, by rising."""
        matters = self.score and self.part.weight and not self.is_excused
        return self.score.pending if self.score and matters else ()


class Account(Struct, frozen=True, kw_only=True):
    """One student's term."""

    student: Student
    lines: tuple[Line, ...]
    late_days: int  # their budget
    total: float | None  # in percent; None if they are excused from everything
    concerns: tuple[str, ...]  # why they seem to be falling behind

    @property
    def late_days_used(self) -> int:
        """The free days spent."""
        return sum(line.free_days for line in self.lines)

    @property
    def pending(self) -> list[str]:
        """What the total waits for, such as 'hw2: unmarked'."""
        return [f"{ln.part.name}: {', '.join(ln.pending)}" for ln in self.lines if ln.pending]

    @property
    def status(self) -> str:
        """'final', or each reason why not."""
        reasons = dict.fromkeys(reason for line in self.lines for reason in line.pending)
        return ", ".join(reasons) or "final"


def add_up(course: Course, students: Sequence[Student]) -> list[Account]:
    """Each student's account."""
    excused = {
        part.name: named(students, map(str, part.excused), f"course.toml: `excused` of {part.name}")
        for part in course.assignment
    }
    favoured = named(students, course.extra_late_days, "course.toml: [extra_late_days]")
    extra = dict(zip(favoured, course.extra_late_days.values(), strict=True))

    accounts = []
    for student in students:
        budget = left = course.late_days + extra.get(student, 0)
        lines = []
        for part in course.assignment:
            listing = student.listings.get(part.name)
            is_excused = student in excused[part.name] or bool(listing and listing.is_excused)
            lines.append(_line(part, listing.score if listing else None, is_excused, left))
            left -= lines[-1].free_days
        lines = _weighed(_with_drops(lines, course.drop_lowest))
        counts = any(line.share for line in lines)
        total = round(fsum(line.share * line.percent for line in lines), 6) if counts else None
        accounts.append(
            Account(
                student=student,
                lines=tuple(lines),
                late_days=budget,
                total=total,
                concerns=tuple(_concerns(lines, total, course.behind_below)),
            )
        )
    return accounts


def _line(part: Part, score: Score | None, is_excused: bool, days_left: int) -> Line:
    line = Line(part=part, score=score, is_excused=is_excused)
    if is_excused or score is None or score.points is None:
        return line
    # The penalty that was charged already respects the policy's cap.
    charged = score.late_percent
    free = min(days_left, score.days_late) if charged and part.weight else 0
    late_percent = (
        min(charged, (score.days_late - free) * score.percent_per_day) if free else charged
    )
    kept = score.points - max(score.points, 0) * late_percent / 100
    percent = round(100 * kept / score.out_of, 9)
    return replace(line, free_days=free, late_percent=late_percent, percent=percent)


def _with_drops(lines: list[Line], count: int) -> list[Line]:
    """Drop the lowest percentages, and of equal ones the heaviest. One always stays."""
    candidates = [ln for ln in lines if ln.part.droppable and ln.part.weight and not ln.is_excused]
    lowest = sorted(candidates, key=lambda line: (line.percent, -line.part.weight))[:-1][:count]
    return [replace(line, is_dropped=line in lowest) for line in lines]


def _weighed(lines: list[Line]) -> list[Line]:
    """Homework that is dropped or excused passes its weight to the other homework.

    If it passed to the exam as well, dropping a student's worst homework could lower their total.
    """
    kept = [0.0 if line.is_excused or line.is_dropped else line.part.weight for line in lines]
    pool = [i for i, line in enumerate(lines) if line.part.droppable]
    if left := fsum(kept[i] for i in pool):
        whole = fsum(lines[i].part.weight for i in pool)
        kept = [weight * whole / left if i in pool else weight for i, weight in enumerate(kept)]
    whole = fsum(kept) or 1.0
    return [replace(line, share=weight / whole) for line, weight in zip(lines, kept, strict=True)]


def _concerns(lines: list[Line], total: float | None, threshold: float) -> Iterator[str]:
    if total is not None and total < threshold:
        yield f"The total is below {threshold:g}%."
    due = [line for line in lines if line.part.weight and not line.is_excused]
    missing = [line for line in due if line.score is None]
    if len(missing) > 1 or (missing and missing[0] is due[-1]):
        yield f"No work for {', '.join(line.part.name for line in missing)}."
    # Unmarked work looks worse than it is.
    settled = [line for line in due if line.score and not line.pending]
    if len(settled) > 1:
        earlier, last = fmean(line.percent for line in settled[:-1]), settled[-1]
        if last.percent < threshold and last.percent <= earlier - _SLUMP:
            yield f"Fell from {earlier:.0f}% on average to {last.percent:.0f}% in {last.part.name}."
