"""How much of a statement has a form that no solution has. It orders the lines in doubt."""

import ast
from collections.abc import Iterable

from mlgrade.diagnosis.lines.flow import does_work
from mlgrade.diagnosis.lines.listing import Listing, Spot, called, variable

_WRAPPERS = ("float", "int", "array", "asarray")


def strangeness(statement: Spot, listing: Listing, solutions: Iterable[Listing]) -> int:
    """How many of its operations, with their operands, are in none of the solutions."""
    known = [spot.node for each in solutions for spot in each.spots if does_work(spot)]
    own = (s for s in listing.within(statement) if s.statement is statement and does_work(s))
    operations = (s.node for s in own if not isinstance(s.node, ast.Subscript | ast.AugAssign))
    return sum(not any(_is_like(node, other) for other in known) for node in operations)


def _is_like(own: ast.AST, other: ast.AST) -> bool:
    (name, parts), (other_name, others) = _form(own), _form(other)
    if name != other_name or len(parts) != len(others):
        return False
    orders = (others, others[::-1]) if name in ("Add", "Mult") else (others,)
    return any(all(map(_could_be, parts, order)) for order in orders)


def _could_be(own: ast.AST, other: ast.AST) -> bool:
    """A variable may stand for any formula."""
    if variable(own) or variable(other):
        return isinstance(own, ast.Constant) == isinstance(other, ast.Constant)
    return _form(own)[0] == _form(other)[0]


def _form(node: ast.AST) -> tuple[str, list[ast.AST]]:
    """An operation and its operands. `x.sum()` and `np.sum(x)` have the same."""
    match node:
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            return type(op).__name__, [left, right]
        case ast.Call(args=[only]) if called(node) in _WRAPPERS:
            return _form(only)
        case ast.Call():
            return called(node), []
        case ast.Constant(value):
            return repr(float(value) if isinstance(value, int) else value), []
    return type(node).__name__, []
