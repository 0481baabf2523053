"""Course policy: the late penalty and the submission limit. Nothing here reads the clock."""

import math
import re
from collections.abc import Iterable
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import force_setattr

Percent = Annotated[float, Meta(ge=0, le=100)]
Extension = datetime | float  # a new due date, or a number of extra days

_DAY = timedelta(days=1)
_LONGEST_EXTENSION = 1000  # days; a spreadsheet's serial number for a date is far above it
_EXAMPLE = "2031-03-04 23:59:00-08:00"
_TIME = (
    r"(\d{4})-(\d\d?)-(\d\d?)(?:[T\s]+(\d\d?):(\d\d)(?::(\d\d)(?:\.(\d+))?)?)?"
    r"\s*([A-Z]{1,5})?(?:([+-])(\d\d):?([0-5]\d)?)?"
)


class LatePolicy(Struct, frozen=True, forbid_unknown_fields=True):
    """The `[late]` table."""

    percent_per_day: Percent  # of the score, for each day begun after the grace period
    # msgspec has no "datetime or text" type, so these two are converted in __post_init__.
    due: Any = None  # a datetime with a zone; None leaves it to the platform
    extensions: dict[str, Any] = {}  # an Extension by student id or email
    grace_minutes: Annotated[float, Meta(ge=0, le=1e6)] = 0.0
    max_percent: Percent = 100.0
    zone: str | None = None  # in which days are counted, and times without a zone are read

    def __post_init__(self) -> None:
        setting = "`zone`"
        try:
            zone = zone_of(self)
            setting = "`due`"
            if self.due is not None:
                force_setattr(self, "due", parse_time(str(self.due), zone))
            extensions = {}
            for student, value in self.extensions.items():
                setting = f"the extension for '{student}'"
                if isinstance(value, dict):
                    raise ValueError("put quotes around an id that holds a dot")
                extensions[student] = parse_extension(str(value), zone)
        except ValueError as error:
            raise ValueError(f"{setting}: {error}") from None
        force_setattr(self, "extensions", extensions)


class SubmissionLimit(Struct, frozen=True, forbid_unknown_fields=True):
    """The `[submissions]` table: at most `limit` graded attempts in any `window_hours`."""

    limit: Annotated[int, Meta(ge=1)]
    window_hours: Annotated[float, Meta(gt=0, le=1e6)] = 24.0


class Penalty(Struct, frozen=True):
    fraction: float = 0.0  # of the score that is lost, from 0 to 1
    explanation: str = ""  # empty when there is nothing to say
    days: int | None = None  # those begun after any extension and the grace period, if known

    def apply(self, score: float) -> float:
        return round(score - max(score, 0.0) * self.fraction, 6)


def zone_of(policy: LatePolicy | None) -> tzinfo | None:
    """The course's time zone, if it has named one."""
    if policy is None or policy.zone is None:
        return None
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(policy.zone)
    except (LookupError, ValueError, OSError):
        example = "America/New_York"
        raise ValueError(f"'{policy.zone}' is not a zone's name, such as '{example}'") from None


def late_penalty(
    policy: LatePolicy | None,
    submitted: datetime | timedelta | None,
    *,
    ids: Iterable[str] = (),
    extensions: Iterable[Extension] = (),
    platform_due: datetime | None = None,
) -> Penalty:
    """What a submission loses for lateness.

    `submitted` is its time or, where only that is known, how long after the due date it came.
    `platform_due` is the class's due date on the platform; the policy's own `due` outranks it.
    `extensions` are those granted outside the policy: in marks.csv, or as a student's own due date
    on the platform. The most generous extension counts, and none brings the due date forward.
    For a group, pass every member's ids and extensions: they share one deadline, the latest.
    """
    if policy is None:
        return Penalty()
    zone, due = zone_of(policy), policy.due or platform_due
    granted = [*extensions_for(policy, ids), *extensions]
    is_dated = due is not None
    if isinstance(submitted, timedelta):
        if due is None:  # then any date serves to count from, but not to compare with another
            due, zone = datetime(2000, 1, 1, tzinfo=timezone.utc), None
            granted = [days for days in granted if not isinstance(days, datetime)]
        submitted = _later(due, submitted, zone)
    if due is None:
        return Penalty(0.0, "No late penalty was applied, because [late] gives no due date.")
    if submitted is None:
        return Penalty(0.0, "No late penalty was applied, because the submission time is unknown.")
    if submitted <= due:
        return Penalty(days=0)

    dates = (e if isinstance(e, datetime) else _later(due, e * _DAY, zone) for e in granted)
    deadline = max([due, *dates])
    named = f"the {'extended ' if deadline > due else ''}due date"
    if is_dated:
        named += f" ({deadline.astimezone(zone or deadline.tzinfo):%Y-%m-%d %H:%M %z})"
    if submitted <= deadline:
        return Penalty(0.0, f"Submitted by {named}: no late penalty.", 0)

    facts = f"Submitted {_span(submitted - deadline)} after {named}"
    days = _days_begun(deadline, submitted - timedelta(minutes=policy.grace_minutes), zone)
    if days == 0:
        return Penalty(0.0, f"{facts}, within the grace period: no late penalty.", 0)
    percent = min(days * policy.percent_per_day, policy.max_percent)
    rule = f"{count(days, 'day')} at {policy.percent_per_day:g}% a day"
    if percent < days * policy.percent_per_day:
        rule += f", capped at {percent:g}%"
    return Penalty(percent / 100, f"{facts}: {percent:g}% off ({rule}).", days)


def extensions_for(policy: LatePolicy, ids: Iterable[str]) -> list[Extension]:
    """What the policy itself grants to any of these ids or emails."""
    names = {name.strip().casefold() for name in ids} - {""}
    return [days for name, days in policy.extensions.items() if name.strip().casefold() in names]


def _later(start: datetime, span: timedelta, zone: tzinfo | None) -> datetime:
    """Whole days lead to the same time on the zone's clocks, though one may last 23 or 25 hours."""
    if zone and span.days:
        start = _fixed(start.astimezone(zone) + timedelta(days=span.days))
        span -= timedelta(days=span.days)
    return start + span


def _days_begun(start: datetime, end: datetime, zone: tzinfo | None) -> int:
    days = max(math.ceil((end - start) / _DAY) - 1, 0)
    while _later(start, days * _DAY, zone) < end:
        days += 1
    return days


def _fixed(moment: datetime) -> datetime:
    """With a plain offset. Python subtracts two times in one named zone by their clock faces."""
    return moment.replace(tzinfo=timezone(moment.utcoffset() or timedelta()))


def in_zone(moment: datetime | None, zone: tzinfo | None) -> datetime | None:
    """The time itself if it has a zone, and else that time on the clocks of `zone`, if given."""
    if moment is None or moment.tzinfo:
        return moment
    return _fixed(moment.replace(tzinfo=zone)) if zone else None


def parse_time(text: str, zone: tzinfo | None = None) -> datetime:
    """A year-first date and time. Raises ValueError, which says what to write.

    It ends in an offset or in 'UTC'. Given `zone`, it may end in one of that zone's abbreviations,
    or in nothing.
    """
    match = re.fullmatch(_TIME, text.strip().replace("−", "-"), re.IGNORECASE)
    if not match:
        raise ValueError(f"'{text}' is not a date and time with a time zone, such as {_EXAMPLE}")
    year, month, day, hour, minute, second, fraction, name, sign, hours, minutes = match.groups("")
    if not hour:
        missing = "time of day" if zone else "time of day and time zone"
        raise ValueError(f"'{text}' has no {missing}; write it like {_EXAMPLE}")
    offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    try:
        given = timezone(-offset if sign == "-" else offset)
        clock = int(hour), int(minute), int(second or 0), int(fraction[:6].ljust(6, "0"))
        moment = datetime(int(year), int(month), int(day), *clock, tzinfo=zone)
    except ValueError:
        raise ValueError(f"'{text}' is not a date and time that exists") from None
    if name.upper() in ("Z", "UTC", "GMT") or (sign and not name):
        return moment.replace(tzinfo=given)
    if zone and not name:
        return _fixed(moment)
    # An abbreviation alone is not enough: CST is Chicago's, Havana's and Shanghai's.
    for season in (moment, *(moment.replace(month=m, day=1) for m in (1, 7))):
        if zone and not sign and season.tzname() == name.upper():
            return moment.replace(tzinfo=_fixed(season).tzinfo)
    if zone:
        raise ValueError(f"'{text}' is not a time in {zone}; write it like {_EXAMPLE}")
    raise ValueError(
        f"'{text}' has no time zone; write it like {_EXAMPLE}, or set `zone` under [late]"
    )


def parse_extension(text: str, zone: tzinfo | None = None) -> Extension:
    """Extra time ('2', '1.5 days', '36 hours') or a new due date. Raises ValueError."""
    if re.match(r"\s*\d{4}-", text):
        return parse_time(text, zone)
    pattern = r"\+?\s*(\d+(?:[.,]\d+)?|[.,]\d+)\s*(?:d|days?|(h|hrs?|hours?))?"
    if match := re.fullmatch(pattern, text.strip(), re.IGNORECASE):
        days = float(match[1].replace(",", ".")) / (24 if match[2] else 1)
        if days <= _LONGEST_EXTENSION:
            return days
    raise ValueError(
        f"'{text}' is neither a number of days (up to {_LONGEST_EXTENSION}) "
        f"nor a date and time with a time zone, such as {_EXAMPLE}"
    )


def count(number: int, unit: str) -> str:
    """Such as '1 day' or '2 days'."""
    return f"{number} {unit}{'' if number == 1 else 's'}"


def _span(span: timedelta) -> str:
    # Rounded up, so that a second past a boundary does not read as being on it.
    hours, minutes = divmod(math.ceil(span / timedelta(minutes=1)), 60)
    parts = zip((*divmod(hours, 24), minutes), ("day", "hour", "minute"), strict=True)
    return " ".join(count(number, unit) for number, unit in parts if number)
