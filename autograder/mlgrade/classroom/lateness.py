"""How late each submission is, from whichever source knows: staff, Moodle or the download."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from mlgrade.assignment.policy import Extension, LatePolicy, Penalty, extensions_for, late_penalty
from mlgrade.classroom.download import Handin
from mlgrade.classroom.marks import Marks
from mlgrade.model.report import Flag

UNSURE = "unsure_lateness"  # the kind of flag that a `days_late` settles
_KEPT = (
    "Gradescope refused this submission as over the limit. The score for the code is that of the "
    "last one that it graded, after any late penalty."
)


def penalty_for(
    team: Sequence[Handin], marks: Sequence[Marks], policy: LatePolicy | None
) -> tuple[Penalty, tuple[Flag, ...]]:
    """The penalty that a group shares, and a flag if an extension could not be applied."""
    handin, recorded = team[0], team[0].gradescope
    if recorded and recorded.kept_score is not None:
        return Penalty(0.0, _KEPT), ()
    rule = policy or LatePolicy(0)  # the days are counted even where they cost nothing
    typed = [own.days_late for own in marks if own.days_late is not None]
    when, granted = (timedelta(days=min(typed)), []) if typed else _when(handin, rule)
    ids = [name for member in team for name in member.ids]
    ours = [own.extension for own in marks if own.extension is not None]
    ours += extensions_for(rule, ids)
    due = rule.due or (recorded.due if recorded else None)

    problem = ""
    if isinstance(when, timedelta) and when and ours:
        if not typed and handin.moodle and handin.moodle.is_extended:
            problem = "Moodle counts from an extension of its own. Enter days_late"
            ours = []
        elif due is None and any(isinstance(extension, datetime) for extension in ours):
            problem = "it is a date, and [late] has no `due`. Give it in days"
    penalty = late_penalty(rule, when, extensions=[*granted, *ours], platform_due=due)
    if policy is None:
        return Penalty(days=penalty.days), ()
    flag = Flag("unused_extension", f"The extension was not applied: {problem} in marks.csv.")
    return penalty, (flag,) if problem else ()


def late_flags(handin: Handin, policy: LatePolicy | None, others_are_timed: bool) -> list[Flag]:
    """The doubts about the days that the download and the worksheet leave."""
    doubts = _doubts(handin, policy, others_are_timed) if policy else ()
    return [Flag(UNSURE, f"{doubt} Enter days_late in marks.csv.") for doubt in doubts]


def _when(
    handin: Handin, policy: LatePolicy
) -> tuple[datetime | timedelta | None, list[Extension]]:
    """The time or else the lateness, and the extensions that the platform has granted."""
    if handin.late is False:
        return timedelta(), []
    if not (status := handin.moodle):
        return handin.submitted, list(handin.gradescope.extensions if handin.gradescope else ())
    if handin.submitted and policy.due and (status.extension or not status.is_extended):
        # Where the two agree, the time is the finer, and shows a change of the clocks.
        earliest = (status.extension or policy.due) + status.late_by
        granted: list[Extension] = [status.extension] if status.extension else []
        if not status.late_by:
            return handin.submitted, granted
        if -timedelta(minutes=1) <= handin.submitted - earliest <= status.unshown:
            return max(handin.submitted, earliest), granted
    return status.late_by, []


def _doubts(handin: Handin, policy: LatePolicy, others_are_timed: bool) -> Iterator[str]:
    when, granted = _when(handin, policy)
    status, time, due = handin.moodle, handin.submitted, policy.due

    def differs(other: datetime | timedelta, extensions: Sequence[Extension] = ()) -> bool:
        ours = late_penalty(policy, when, ids=handin.ids, extensions=granted)
        return ours.days != late_penalty(policy, other, ids=handin.ids, extensions=extensions).days

    if handin.late:
        yield "Canvas marks this late, but not by how much."
    elif when is None and due and others_are_timed:
        yield "The download has no time for this submission."
    elif status and isinstance(when, timedelta):
        if status.late_by and differs(when + status.unshown - timedelta(seconds=1)):
            yield f"Moodle's '{status.text}' is rounded down, and another day may have begun."
        elif time and due and not status.is_extended and differs(time):
            yield f"Moodle's '{status.text}' does not fit its time and `due`, and was followed."
    elif status:
        if not status.late_by and differs(timedelta()):
            yield "This came after `due` and counts as late, though Moodle does not call it so."
    elif time and due and not policy.zone and time.utcoffset() and due.utcoffset():
        an_hour_apart = abs(time.utcoffset() - due.utcoffset()) == timedelta(hours=1)
        if an_hour_apart and time > due and differs(time.replace(tzinfo=due.tzinfo), granted):
            yield "If the clocks changed, the days differ: set `zone` under [late] to count them."
