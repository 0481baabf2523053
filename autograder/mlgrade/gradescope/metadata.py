"""submission_metadata.json. Its shape is not promised, so a part that is odd counts as absent."""

import json
import math
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Struct

from mlgrade.assignment.policy import LatePolicy, Penalty, late_penalty, parse_time
from mlgrade.text import decode

Json = dict[str, Any]


class Previous(Struct, frozen=True):
    time: datetime
    score: float | None
    error: bool  # whether Gradescope itself says that the autograder failed
    results: Json  # promised for the most recent submission alone


class Metadata(Struct, frozen=True):
    submitted: datetime | None = None
    due: datetime | None = None  # the class's
    own_due: tuple[datetime, ...] = ()  # of each member of the group
    ids: tuple[str, ...] = ()  # their student ids and emails
    others: tuple[Previous, ...] = ()  # oldest first; in a regrade, some may be later than this


def read(path: Path) -> Metadata:
    try:
        top = record(json.loads(decode(path.read_bytes())))
    except (OSError, ValueError, RecursionError):
        top = {}
    if not (submitted := moment(top.get("created_at"))):
        print(f"{path.name} gives no submission time, so no late penalty or limit applies.")
    users = records(top.get("users"))
    own_due = (moment(record(user.get("assignment")).get("due_date")) for user in users)
    others = [
        Previous(
            time,
            number(entry.get("score")),
            entry.get("autograder_error") is True,
            record(entry.get("results")),
        )
        for entry in records(top.get("previous_submissions"))
        if (time := moment(entry.get("submission_time")))
        if time != submitted or entry.get("id") not in (None, top.get("id"))
    ]
    return Metadata(
        submitted=submitted,
        due=moment(record(top.get("assignment")).get("due_date")),
        own_due=tuple(filter(None, own_due)),
        ids=tuple(str(user[key]) for user in users for key in ("sid", "email") if user.get(key)),
        others=tuple(sorted(others, key=lambda other: other.time)),
    )


def penalty(facts: Metadata, policy: LatePolicy | None) -> Penalty:
    """What this submission loses for lateness."""
    due, extended = _due_dates(facts)
    return late_penalty(
        policy, facts.submitted, ids=facts.ids, extensions=extended, platform_due=due
    )


def dates(facts: Metadata) -> Json:
    """For `extra_data`. An export has no due dates but these, and `grade-class` needs the same."""
    due, extended = _due_dates(facts)
    return {"due": due.isoformat(), "extensions": [e.isoformat() for e in extended]} if due else {}


def _due_dates(facts: Metadata) -> tuple[datetime | None, list[datetime]]:
    # Everyone has a due date of their own. Only one after the class's is an extension; otherwise
    # the class's date would outrank an earlier `due` in assignment.toml.
    extended = [due for due in facts.own_due if not facts.due or due > facts.due]
    return facts.due or max(facts.own_due, default=None), extended


def record(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def records(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def number(value: object) -> float | None:
    """A finite number, which Gradescope may have written as text."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        return float(value) if math.isfinite(float(value)) else None
    except (ValueError, OverflowError):
        return None


def moment(value: object) -> datetime | None:
    try:
        time = parse_time(str(value))
    except ValueError:
        return None
    return time if 1900 < time.year < 9000 else None  # leaves room to add a window or an extension
