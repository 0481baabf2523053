"""What the search found, as a `Finding`. Only names and line numbers of the student's go in."""

import ast
from collections.abc import Iterable

from mlgrade.diagnosis.lines.divergence import Divergence
from mlgrade.diagnosis.lines.flow import does_work, written
from mlgrade.diagnosis.lines.listing import Listing, Spot, variable
from mlgrade.diagnosis.lines.repairs import Repair
from mlgrade.grading.locating import Finding
from mlgrade.model.repairs import KINDS

_MOST_SUSPECTS = 3  # with more lines in question, pointing at one would be a guess
_MOST_IF_ALL = 4  # where no loop or starting value is in doubt besides


def of_repair(repair: Repair, listing: Listing) -> Finding:
    """Where the edit is, and of what kind."""
    edit, kind = repair.edit, f"repair_{repair.edit.kind}"
    advice = KINDS[kind].advice.format(edit.subject or "call")
    source = _source(edit.at, listing)
    others = [s for s in edit.also if s.line != edit.at.line or _source(s, listing) != source]
    if others:
        advice += f" Look at {_lines(others, source, listing)} too."
    where = "these lines" if others else "this line"
    mended = "every check" if repair.whole else "this check, though another still fails"
    evidence = f"With a small change to {where}, your code passes {mended}."
    return Finding(
        source=source,
        line=edit.at.line,
        kind=kind,
        advice=advice,
        evidence=evidence,
        checks=repair.checks,
    )


def of_write(place: tuple[str, int], listing: Listing, check: str) -> list[Finding]:
    """The line that changes an argument, if the worker has named one of the student's."""
    (source, line), kind = place, "writes_argument"
    here = [s for s in listing.spots if (_source(s, listing), s.line) == place]
    if not here:
        return []
    advice, names = KINDS[kind].advice, set(written(here[0].statement.node))
    for spot in reversed(listing.spots[: here[0].statement.number]):
        name = variable(spot.node.targets[0]) if isinstance(spot.node, ast.Assign) else ""
        if name in names and spot.function == here[0].function:
            advice += f" `{name}` is no copy: see line {spot.line}."
            break
    return [Finding(source=source, line=line, kind=kind, advice=advice, checks=frozenset([check]))]


def of_not_finite(at: Spot, listing: Listing, checks: frozenset[str]) -> Finding:
    """The line at which a NaN or an infinity starts."""
    kind, source = "first_not_finite", _source(at, listing)
    advice = KINDS[kind].advice
    return Finding(
        source=source, line=at.line, kind=kind, advice=advice, checks=checks, proven=False
    )


def of_divergence(wrong: Divergence, listing: Listing, checks: frozenset[str]) -> Finding | None:
    """The line at which the values stop being right, unless too many lines are in question."""
    first, *others = wrong.working
    bare = isinstance(first.node, ast.Return) and isinstance(first.node.value, ast.Name)
    names_all = len(wrong.working) == len(wrong.suspects)
    if bare or len(wrong.working) > (_MOST_IF_ALL if names_all else _MOST_SUSPECTS):
        return None
    at = wrong.at if first is wrong.at.statement else first
    source = _source(at, listing)
    if others:
        advice = (
            f"your values stop matching ours here, or on {_lines(others, source, listing, 'or')}."
        )
    else:
        advice = "this is where your values stop matching ours."
    if last := _last_right(wrong, listing):
        advice += f" They match up to `{last[0]}` on {_lines([last[1]], source, listing)}."
    evidence = "What comes after it is right, on the inputs that were tried." if wrong.only else ""
    if wrong.kind:
        cause = KINDS[f"repair_{wrong.kind}"].cause
        evidence = (
            f"Your answers are those of a solution with one slip: {cause[0].lower()}{cause[1:]}"
        )
    return Finding(
        source=source,
        line=at.line,
        kind="values_diverge",
        advice=advice,
        evidence=evidence,
        proven=wrong.only and not others,
        checks=checks,
    )


def _last_right(wrong: Divergence, listing: Listing) -> tuple[str, Spot] | None:
    """The latest variable that is set before every suspect, and is right."""
    start = min(wrong.working, key=lambda spot: spot.number)
    for spot in reversed(listing.spots[: start.number]):
        if spot.function == start.function and isinstance(node := spot.node, ast.Assign):
            value, name = listing.get(node.value), variable(node.targets[0])
            if name and value and value.number in wrong.right and does_work(value):
                return name, spot
    return None


def _source(spot: Spot, listing: Listing) -> str:
    return listing.sources[spot.function].file


def _lines(spots: Iterable[Spot], source: str, listing: Listing, joint: str = "and") -> str:
    places = sorted({(_source(spot, listing), spot.line) for spot in spots})
    return f" {joint} ".join(f"line {n}" + f" of {file}" * (file != source) for file, n in places)
