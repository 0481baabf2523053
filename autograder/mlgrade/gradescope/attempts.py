"""The submission limit. Every time comes from the metadata, so a regrade decides alike.

Gradescope returns the results of the latest submission alone. So each result carries, in its
`extra_data`, a ledger of what became of every earlier one.
"""

import re
from datetime import datetime, timedelta
from typing import Any, Literal, get_args

from msgspec import Struct

from mlgrade.assignment.policy import SubmissionLimit
from mlgrade.gradescope.metadata import Json, Metadata, Previous, moment, number, record, records

Outcome = Literal["graded", "refused", "fault"]  # only the first uses up an attempt


class Attempt(Struct, frozen=True):
    previous: Previous
    outcome: Outcome


class Refusal(Struct, frozen=True):
    notice: str
    score: float | None = None  # what the student keeps; None if no earlier score is known
    results: Json = {}  # the results that gave that score, if Gradescope still returns them


def ledger(facts: Metadata, limit: SubmissionLimit | None) -> list[Attempt]:
    """What became of each earlier submission, oldest first."""
    carried = {
        moment(entry.get("time")): entry.get("outcome")
        for other in facts.others
        for entry in records(_ours(other.results).get("ledger"))
    }
    attempts: list[Attempt] = []
    for other in facts.others:
        if not facts.submitted or other.time > facts.submitted:
            break
        outcome: Any = _ours(other.results).get("outcome") or carried.get(other.time)
        if other.error or _is_timeout(other.results):
            attempts.append(Attempt(other, "fault"))
        elif outcome in get_args(Outcome):
            attempts.append(Attempt(other, outcome))
        else:  # the ledger was lost, so apply the limit as it was applied then
            over = limit and len(_counted(attempts, other.time, limit)) >= limit.limit
            attempts.append(Attempt(other, "refused" if over else "graded"))
    return attempts


def entry(outcome: Outcome, attempts: list[Attempt]) -> Json:
    """What the next run needs to find in `extra_data`."""
    listed = [{"time": a.previous.time.isoformat(), "outcome": a.outcome} for a in attempts]
    return {"outcome": outcome, "ledger": listed}


def refusal(
    facts: Metadata, attempts: list[Attempt], limit: SubmissionLimit | None
) -> Refusal | None:
    """Why this submission is not graded, if it is over the limit."""
    if not limit or not facts.submitted:
        return None
    counted = _counted(attempts, facts.submitted, limit)
    if len(counted) < limit.limit:
        return None
    free = counted[-limit.limit] + timedelta(hours=limit.window_hours)
    # Rounded up, so that a student who submits at the stated minute is in time.
    free = (free + timedelta(seconds=59.999999)).astimezone(facts.submitted.tzinfo)
    notice = (
        f"You have reached the limit of {_rule(limit)}. This one does not count towards it. "
        f"You can submit again from {free:%Y-%m-%d %H:%M %z}."
    )
    for attempt in reversed(attempts):
        previous, own = attempt.previous, _ours(attempt.previous.results)
        score = _score(previous)
        # A refusal repeats an earlier score, unless it found none to repeat.
        empty = attempt.outcome == "refused" and (own.get("empty") or not (own or score))
        if attempt.outcome != "fault" and score is not None and not empty:
            return Refusal(notice, score, previous.results)
    return Refusal(notice)


def allowance(facts: Metadata, attempts: list[Attempt], limit: SubmissionLimit | None) -> str:
    """What to tell a student whose submission counts."""
    if not limit or not facts.submitted:
        return ""
    used = len(_counted(attempts, facts.submitted, limit)) + 1
    return f"This is number {used} of your {_rule(limit)}."


def _rule(limit: SubmissionLimit) -> str:
    hours = "hour" if limit.window_hours == 1 else f"{limit.window_hours:g} hours"
    return f"{limit.limit} graded submission{'s' * (limit.limit != 1)} in any {hours}"


def _counted(attempts: list[Attempt], now: datetime, limit: SubmissionLimit) -> list[datetime]:
    start = now - timedelta(hours=limit.window_hours)
    return [a.previous.time for a in attempts if a.outcome == "graded" and a.previous.time > start]


def _ours(results: Json) -> Json:
    return record(record(results.get("extra_data")).get("mlgrade"))


def _is_timeout(results: Json) -> bool:
    """The platform's stub. mlgrade stops student code well before then, so it is a fault."""
    blank = not (_ours(results) or results.get("tests") or number(results.get("score")))
    return blank and bool(re.search(r"timed? ?out", str(results.get("output")), re.IGNORECASE))


def _score(previous: Previous) -> float | None:
    # The results' own score comes first, since the other may include points marked by hand.
    scores = [number(test.get("score")) or 0.0 for test in records(previous.results.get("tests"))]
    summed = number(sum(scores)) if scores else None
    known = (number(previous.results.get("score")), previous.score, summed)
    return next((score for score in known if score is not None), None)
