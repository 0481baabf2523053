"""Course policy: the late penalty and the submission limit. Nothing here reads the clock."""

import math
import re
from collections.abc import Iterable
from datetime import datetime, timedelta, timezone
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
    r"\s*(Z|UTC|GMT)?(?:([+-])(\d\d):?([0-5]\d)?)?"
)


class LatePolicy(Struct, frozen=True, forbid_unknown_fields=True):
    """The `[late]` table."""

    percent_per_day: Percent  # of the score, for each day begun after the grace period
    # msgspec has no "datetime or text" type, so these two are converted in __post_init__.
    due: Any = None  # a datetime with a zone; None leaves it to the platform
    extensions: dict[str, Any] = {}  # an Extension by student id or email
    grace_minutes: Annotated[float, Meta(ge=0, le=1e6)] = 0.0
    max_percent: Percent = 100.0

    def __post_init__(self) -> None:
        setting = "`due`"
        try:
            if self.due is not None:
                force_setattr(self, "due", parse_time(str(self.due)))
            extensions = {}
            for student, value in self.extensions.items():
                setting = f"the extension for '{student}'"
                if isinstance(value, dict):
                    raise ValueError("put quotes around an id that holds a dot")
                extensions[student] = parse_extension(str(value))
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

    def apply(self, score: float) -> float:
        return round(score - max(score, 0.0) * self.fraction, 6)


def late_penalty(
    policy: LatePolicy | None,
    submitted: datetime | None,
    *,
    ids: Iterable[str] = (),
    extensions: Iterable[Extension] = (),
    platform_due: datetime | None = None,
) -> Penalty:
    """What a submission loses for lateness.

    `platform_due` is the class's due date on the platform; the policy's own `due` outranks it.
    `extensions` are those granted outside the policy: in marks.csv, or as a student's own due date
    on the platform. The most generous extension counts, and none brings the due date forward.
    For a group, pass every member's ids and extensions: they share one deadline, the latest.
    """
    if policy is None:
        return Penalty()
    due = policy.due or platform_due
    if due is None:
        return Penalty(0.0, "No late penalty was applied, because [late] gives no due date.")
    if submitted is None:
        return Penalty(0.0, "No late penalty was applied, because the submission time is unknown.")

    names = {name.strip().casefold() for name in ids} - {""}
    own = [days for name, days in policy.extensions.items() if name.strip().casefold() in names]
    granted = [e if isinstance(e, datetime) else due + e * _DAY for e in (*own, *extensions)]
    deadline = max([due, *granted])
    if submitted <= due:
        return Penalty()
    named = f"the {'extended ' if deadline > due else ''}due date ({_date(deadline)})"
    if submitted <= deadline:
        return Penalty(0.0, f"Submitted by {named}: no late penalty.")

    late = submitted - deadline
    facts = f"Submitted {_span(late)} after {named}"
    days = math.ceil((late - timedelta(minutes=policy.grace_minutes)) / _DAY)
    if days <= 0:
        return Penalty(0.0, f"{facts}, within the grace period: no late penalty.")
    percent = min(days * policy.percent_per_day, policy.max_percent)
    rule = f"{_count(days, 'day')} at {policy.percent_per_day:g}% a day"
    if percent < days * policy.percent_per_day:
        rule += f", capped at {percent:g}%"
    return Penalty(percent / 100, f"{facts}: {percent:g}% off ({rule}).")


def parse_time(text: str) -> datetime:
    """A year-first date and time with its zone. Raises ValueError, which says what to write."""
    match = re.fullmatch(_TIME, text.strip().replace("−", "-"), re.IGNORECASE)
    if not match:
        raise ValueError(f"'{text}' is not a date and time with a time zone, such as {_EXAMPLE}")
    year, month, day, hour, minute, second, fraction, utc, sign, hours, minutes = match.groups("")
    if not (hour and (utc or sign)):
        missing = "time zone" if hour else "time of day and time zone"
        raise ValueError(f"'{text}' has no {missing}; write it like {_EXAMPLE}")
    offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    try:
        zone = timezone(-offset if sign == "-" else offset)
        clock = int(hour), int(minute), int(second or 0), int(fraction[:6].ljust(6, "0"))
        return datetime(int(year), int(month), int(day), *clock, tzinfo=zone)
    except ValueError:
        raise ValueError(f"'{text}' is not a date and time that exists") from None


def parse_extension(text: str) -> Extension:
    """Extra time ('2', '1.5 days', '36 hours') or a new due date. Raises ValueError."""
    if re.match(r"\s*\d{4}-", text):
        return parse_time(text)
    pattern = r"\+?\s*(\d+(?:[.,]\d+)?|[.,]\d+)\s*(?:d|days?|(h|hrs?|hours?))?"
    if match := re.fullmatch(pattern, text.strip(), re.IGNORECASE):
        days = float(match[1].replace(",", ".")) / (24 if match[2] else 1)
        if days <= _LONGEST_EXTENSION:
            return days
    raise ValueError(
        f"'{text}' is neither a number of days (up to {_LONGEST_EXTENSION}) "
        f"nor a date and time with a time zone, such as {_EXAMPLE}"
    )


def _date(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M %z}"


def _count(number: int, unit: str) -> str:
    return f"{number} {unit}{'' if number == 1 else 's'}"


def _span(span: timedelta) -> str:
    # Rounded up, so that a second past a boundary does not read as being on it.
    hours, minutes = divmod(math.ceil(span / timedelta(minutes=1)), 60)
    parts = zip((*divmod(hours, 24), minutes), ("day", "hour", "minute"), strict=True)
    return " ".join(_count(number, unit) for number, unit in parts if number)
