"""Every small edit of the code that a failing call ran."""

import ast
import itertools
import re
from collections.abc import Collection, Iterator

from mlgrade.diagnosis.lines import additions, calls, expressions, statements
from mlgrade.diagnosis.lines.facts import Edit, Facts
from mlgrade.diagnosis.lines.listing import Spot, variable

_REPEATED = ("axis", "function", "name", "constant", "option", "shape", "index", "comparison")


def all_edits(facts: Facts, trusted: Collection[str] = ()) -> list[Edit]:
    """Each edit once, in the order of the code. The `trusted` functions are left as they are."""
    found: dict[object, Edit] = {}
    sources = facts.listing.sources
    for spot in facts.reached:
        source = sources[spot.function]
        for edit in () if (source.owner or source.name) in trusted else _edits(facts, spot):
            if edit.splices not in found or edit.rarity < found[edit.splices].rarity:
                found[edit.splices] = edit
    single = list(found.values())
    return [*single, *_repeated(single), *_exchanged(facts, {edit.at for edit in single})]


def _edits(facts: Facts, spot: Spot) -> Iterator[Edit]:
    if isinstance(spot.node, ast.stmt):
        yield from statements.edits(facts, spot)
    elif spot.is_value and not _is_sign_of_constant(spot):
        for module in (expressions, calls, additions):
            for kind, rarity, text, subject in module.changes(facts, spot):
                if text != spot.text:
                    yield Edit(kind, rarity, spot, (spot.replaced(f"({text})"),), subject)


def _is_sign_of_constant(spot: Spot) -> bool:
    """The 1 of -1, which is edited as one number."""
    negated = spot.parent is not None and isinstance(spot.parent.node, ast.UnaryOp)
    return negated and isinstance(spot.node, ast.Constant)


def _repeated(edits: list[Edit]) -> Iterator[Edit]:
    """One misunderstanding is often written twice, such as the same wrong axis on two lines."""
    alike: dict[tuple[str, ...], dict[Spot, Edit]] = {}
    for edit in edits:
        if edit.at.is_value and edit.rarity < 3:
            alike.setdefault(_essence(edit), {})[edit.at] = edit
    for group in alike.values():
        apart: list[Edit] = []
        for edit in group.values():
            if not any(other.at.holds(edit.at) for other in apart):
                apart.append(edit)
        first = apart[0]
        if len(apart) > 1 and (
            first.kind in _REPEATED or variable(first.at.node) or first.rarity < 2
        ):
            pairs = itertools.combinations(apart, 2) if len(apart) in (3, 4) else ()
            for rarer, chosen in ((1, apart), *((2, pair) for pair in pairs)):
                yield joined(chosen, first.rarity + rarer)


def _essence(edit: Edit) -> tuple[str, ...]:
    """What an edit takes out and what it puts in, without the text around that."""
    old, new = (re.findall(r"\w+|[^\w\s()]", t) for t in (edit.at.text, edit.splices[0].text))
    gone = [word for word in old if word not in new]
    added = [word for word in new if word not in old]
    changed = (*gone, "for", *added) if gone or added else (*old, "as", *new)
    return (edit.kind, variable(edit.at.node), *changed)


def joined(edits: Collection[Edit], rarity: int) -> Edit:
    """Edits of separate places, as one."""
    first, *others = edits
    splices = sorted(
        (splice for edit in edits for splice in edit.splices),
        key=lambda splice: (splice.function, splice.start, splice.end),
    )
    also = (*first.also, *(spot for edit in others for spot in (edit.at, *edit.also)))
    mixed = any(e.kind != first.kind and e.at.line == first.at.line for e in others)
    return Edit(
        "expression" if mixed else first.kind, rarity, first.at, tuple(splices), first.subject, also
    )


def _exchanged(facts: Facts, editable: set[Spot]) -> Iterator[Edit]:
    """Two variables in each other's place: in one statement, or in a whole function."""
    reads = [s for s in facts.reached if s in editable and s.is_value and variable(s.node)]
    reads = [s for s in reads if facts.seen(s.node).kind != "other"]
    scopes = [list(group) for _, group in itertools.groupby(reads, lambda s: s.statement)]
    scopes += [list(group) for _, group in itertools.groupby(reads, lambda s: s.function)]
    for scope in scopes:
        kinds = {s.text: (seen.kind, seen.shape) for s in scope for seen in [facts.seen(s.node)]}
        for a, b in itertools.combinations(list(kinds)[:10], 2):
            if kinds[a] == kinds[b]:
                spots = [s for s in scope if s.text in (a, b)]
                splices = tuple(s.replaced(b if s.text == a else a) for s in spots)
                rarity = 1 + (spots[0].statement is not spots[-1].statement)
                yield Edit("order", rarity, spots[0], splices, "", tuple(spots[1:]))
