"""Edits of whole statements: how one updates a variable, whether it runs, and when."""

import ast
import itertools
from collections.abc import Iterator

from mlgrade.diagnosis.lines.expressions import OPERATORS, SYMBOLS, subscripts, swaps
from mlgrade.diagnosis.lines.facts import Edit, Facts
from mlgrade.diagnosis.lines.listing import LOOPS, Spot, variable
from mlgrade.sandbox.editing import Splice

_SIMPLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.Return, ast.Break, ast.Continue)


def edits(facts: Facts, spot: Spot) -> Iterator[Edit]:
    """Other forms of one statement, and other places for it."""
    for kind, rarity, text in _rewritten(facts, spot):
        yield Edit(kind, rarity, spot, (spot.replaced(text),))
    for target in getattr(spot.node, "targets", [getattr(spot.node, "target", None)]):
        if own := facts.listing.get(target):
            for kind, rarity, text in _targets(facts, own):
                yield Edit(kind, rarity, spot, (own.replaced(text),))
    if spot.parent:
        yield from _moved(facts, spot, spot.parent)
        yield from _followed(facts, spot, spot.parent)


def _rewritten(facts: Facts, spot: Spot) -> Iterator[tuple[str, int, str]]:
    match node := spot.node:
        case ast.AugAssign(target, op, value):
            name, symbol, right = ast.unparse(target), SYMBOLS[type(op)], facts.text(value)
            for rank, other in enumerate(OPERATORS[symbol].split()[:3]):
                kind = "sign" if {symbol, other} == {"+", "-"} else "operator"
                yield kind, min(rank, 1), f"{name} {other}= {right}"
            yield "update", 0, f"{name} = {right}"
            yield "copy", 0, f"{name} = {name} {symbol} {right}"
            yield "extra_step", 1, "pass"
        case ast.Assign([target], value) if not isinstance(target, ast.Tuple):
            name, right = ast.unparse(target), facts.text(value)
            known = any(v.name == name for v in facts.variables(spot))
            if known or isinstance(target, ast.Subscript):
                for rarity, symbol in ((0, "+"), (1, "-"), (1, "*")):
                    yield "update", rarity, f"{name} = {name} {symbol} {right}"
                yield from (("update", 2, f"{name} = {f}({name}, {right})") for f in ("max", "min"))
                yield "extra_step", 1, "pass"
            if isinstance(value, ast.BinOp) and ast.unparse(value.left) == name:
                yield "update", 1, f"{name} {SYMBOLS[type(value.op)]}= {facts.text(value.right)}"
            if entry := _entry(spot, name):
                yield "update", 0, f"{entry} = {right}"
            if isinstance(target, ast.Subscript):
                base, key = facts.text(target.value), ast.unparse(target.slice)
                if facts.seen(target.value).kind == "dict":
                    yield "update", 1, f"{name} = {base}.get(({key}), 0) + {right}"
        case ast.Expr(value):
            yield "extra_step", 1, "pass"
            yield "missing_step", 1, f"return {spot.text}"
            for part in (getattr(getattr(value, "func", None), "value", None), *_arguments(value)):
                if part and (variable(part) or isinstance(part, ast.Subscript)):
                    yield "update", 0, f"{facts.text(part)} = {spot.text}"
        case ast.Break() | ast.Continue():
            for other in ("break", "continue", "pass"):
                yield "placement", 0, other
    if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Subscript):
        base, key = facts.text(node.target.value), ast.unparse(node.target.slice)
        if isinstance(node.op, ast.Add) and ":" not in key:  # repeated indices count only once
            yield "update", 1, f"__np__.add.at({base}, ({key}), {facts.text(node.value)})"
    if isinstance(node, ast.If) and not node.orelse and spot.text.count("\n") < 6:
        yield "condition", 2, "while" + spot.text.removeprefix("if")


def _entry(spot: Spot, name: str) -> str:
    """The entry of a list that a loop's variable stands for. Setting the variable leaves it be."""
    for outer in spot.ancestors():
        match outer.node:
            case ast.For(ast.Tuple([index, item]), ast.Call(ast.Name("enumerate"), [items])):
                if variable(item) == name and variable(items):
                    return f"{variable(items)}[{variable(index)}]"
            case ast.For(item) if variable(item) == name:
                return f"{name}[:]"
    return ""


def _arguments(node: ast.AST) -> list[ast.expr]:
    return node.args[:1] if isinstance(node, ast.Call) else []


def _targets(facts: Facts, target: Spot) -> Iterator[tuple[str, int, str]]:
    node = target.node
    if isinstance(node, ast.Tuple) and len(node.elts) < 5:
        for swapped in swaps([ast.unparse(part) for part in node.elts]):
            yield "order", 0, f"({', '.join(swapped)})"
    elif isinstance(node, ast.Subscript):
        yield from (
            (c.kind, c.rarity, c.text) for c in subscripts(facts, node) if c.text[-1] == "]"
        )
    elif variable(node) and not isinstance(target.statement.node, ast.For):
        for other in facts.variables(target)[:6]:
            yield "name", 2, other.name


def _moved(facts: Facts, spot: Spot, parent: Spot) -> Iterator[Edit]:
    listing, source = facts.listing, facts.listing.sources[spot.function].text
    blocks = (getattr(parent.node, field, []) for field in ("body", "orelse"))
    block = next((nodes for nodes in blocks if spot.node in nodes), [])
    siblings = [listing[node] for node in block if listing.get(node)]
    if spot not in siblings or spot.text.startswith("elif"):
        return
    at = siblings.index(spot)
    indent = spot.start - source.rfind("\n", 0, spot.start) - 1

    def move(rarity: int, position: int, shift: int, before: bool = False) -> Edit:
        text = spot.text.replace("\n" + " " * indent, "\n" + " " * (indent + shift))
        margin = "\n" + " " * (indent + shift)
        added = Splice(
            spot.function, position, position, text + margin if before else margin + text
        )
        splices = sorted((spot.replaced("pass"), added), key=lambda s: (s.start, s.end))
        return Edit("placement", rarity, spot, tuple(splices))

    if not isinstance(spot.node, ast.Return):
        for later in siblings[at + 1 : at + 4]:
            if _interact(spot, later, facts):
                yield move(1, later.end, 0)
    for earlier in siblings[max(at - 4, 0) : max(at - 1, 0)]:
        if _interact(spot, earlier, facts) and not isinstance(spot.node, ast.Return):
            yield move(2, earlier.start, 0, before=True)
    if isinstance(parent.node, (*LOOPS, ast.If, ast.With)) and not parent.text.startswith("elif"):
        yield move(0 if spot is siblings[-1] else 2, parent.end, -4)
        if isinstance(spot.node, ast.Assign):
            yield move(1, parent.start, -4, before=True)
    if isinstance(spot.node, _SIMPLE):
        for loop in siblings[max(at - 1, 0) : at]:
            if isinstance(loop.node, (*LOOPS, ast.If)):
                yield move(1, loop.end, 4)
        for loop in siblings[at + 1 :]:
            if isinstance(loop.node, LOOPS) and _interact(spot, loop, facts):
                inside = next(filter(None, map(listing.get, loop.node.body)), None)
                yield from [move(1, inside.start, 4, before=True)] if inside else []


def _followed(facts: Facts, spot: Spot, parent: Spot) -> Iterator[Edit]:
    """Bookkeeping that is missing from the end of a branch in a loop: a new best, or a reset."""
    loop = next((s for s in parent.ancestors() if isinstance(s.node, LOOPS)), None)
    node = parent.node
    if (
        not loop
        or not isinstance(node, ast.If)
        or spot.node not in (node.body[-1], *node.orelse[-1:])
    ):
        return
    added = [
        start.text
        for start in facts.reached
        if start.function == spot.function and start.end < loop.start
        if isinstance(start.node, ast.Assign) and isinstance(start.node.value, ast.Constant)
    ]
    if isinstance(test := node.test, ast.Compare):
        for kept, new in itertools.permutations((test.left, test.comparators[0])):
            added += [f"{variable(kept)} = {facts.text(new)}"] if variable(kept) else []
    for text in added if isinstance(spot.node, _SIMPLE) else ():
        yield Edit("missing_statement", 1, spot, (spot.replaced(f"{spot.text}; {text}"),))


def _interact(first: Spot, second: Spot, facts: Facts) -> bool:
    """Whether two statements share a variable, without which their order cannot matter."""
    ours, theirs = ({variable(s.node) for s in facts.listing.within(x)} for x in (first, second))
    return bool(ours & theirs - {"", "np"})
