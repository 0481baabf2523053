"""Functions in one standard layout, in which every statement and expression has its place."""

import ast
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from mlgrade.sandbox.editing import Source, Splice

_MAX_SPOTS = 4000
LOOPS = (ast.For, ast.While)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
# Nothing in these computes the answer, or it could not be wrapped in a call.
_OPAQUE = (ast.JoinedStr, ast.pattern, ast.Raise, ast.Assert, ast.arguments, ast.ClassDef)
_NOT_VALUES = (ast.Slice, ast.Starred, ast.Yield, ast.YieldFrom, ast.Await, ast.Lambda)
_SKIPPED_FIELDS = ("annotation", "returns", "decorator_list", "type_params", "ctx", "op", "ops")


@dataclass(eq=False)
class Spot:
    """A node of a function: where it is in the standard text, and in the student's own file."""

    number: int
    node: ast.AST
    function: int
    start: int
    end: int
    text: str
    line: int
    parent: "Spot | None"
    is_value: bool  # an expression that any other could replace

    def ancestors(self) -> Iterator["Spot"]:
        """From its parent outwards, to its function."""
        spot = self.parent
        while spot:
            yield spot
            spot = spot.parent

    @cached_property
    def statement(self) -> "Spot":
        """The innermost statement that holds it, or itself."""
        return next(s for s in (self, *self.ancestors()) if isinstance(s.node, ast.stmt))

    def holds(self, other: "Spot") -> bool:
        """Whether the other is part of it, or is it."""
        inside = self.start <= other.start and other.end <= self.end
        return inside and self.function == other.function

    def replaced(self, text: str) -> Splice:
        """The splice that puts this text in its place."""
        return Splice(self.function, self.start, self.end, text)


class Listing:
    """The functions and methods among some top-level statements."""

    def __init__(self, statements: Iterable[tuple[str, ast.stmt]]) -> None:
        """Each statement comes after the name of its file or cell."""
        self.sources: list[Source] = []
        self.spots: list[Spot] = []  # each before its own parts
        self._of: dict[ast.AST, Spot] = {}
        for file, statement in statements:
            for owner, function in _functions(statement, ""):
                if len(self.spots) < _MAX_SPOTS:
                    self._add(file, owner, function)

    def __getitem__(self, node: ast.AST) -> Spot:
        return self._of[node]

    def get(self, node: ast.AST | None) -> Spot | None:
        """The spot of a node, unless it is one that the listing passes over."""
        return self._of.get(node) if node else None

    def within(self, outer: Spot) -> Iterator[Spot]:
        """That spot and all its parts."""
        later = itertools.islice(self.spots, outer.number, None)
        return itertools.takewhile(outer.holds, later)

    @cached_property
    def values(self) -> list[Spot]:
        """The expressions that can be watched or replaced."""
        return [spot for spot in self.spots if spot.is_value]

    @cached_property
    def names(self) -> list[int]:
        """The numbers of those that only name a value."""
        kinds = ast.Name | ast.Constant | ast.Attribute
        return [spot.number for spot in self.values if isinstance(spot.node, kinds)]

    def watched(
        self, edits: Sequence[Splice] = (), exchanged: Spot | None = None
    ) -> tuple[Splice, ...]:
        """The edits, and a `__see__` around each expression that they leave in place.

        The `exchanged` one is evaluated, and then gives way to `__ours__(0)`.
        """
        ordered = [((e.function, e.start, 2, 0), e) for e in edits]
        for spot in self.values:
            function, start, end = spot.function, spot.start, spot.end
            if not any(_swallows(edit, spot) for edit in edits):
                opening = Splice(function, start, start, f"__see__({spot.number}, (")
                ordered.append(((function, start, 1, spot.number), opening))
                closing = ", __ours__(0))[1])" if spot is exchanged else "))"
                ordered.append(
                    ((function, end, 0, -spot.number), Splice(function, end, end, closing))
                )
        return tuple(splice for _, splice in sorted(ordered, key=lambda pair: pair[0]))

    def _add(self, file: str, owner: str, original: ast.FunctionDef) -> None:
        text = ast.unparse(original)
        number, lines = len(self.sources), text.split("\n")
        first = min([original.lineno, *(node.lineno for node in original.decorator_list)])
        self.sources.append(Source(file, first, original.name, owner, text))
        starts = [0, *itertools.accumulate(len(line) + 1 for line in lines)]

        def offset(line: int, column: int) -> int:  # columns count bytes
            own = lines[line - 1]
            return starts[line - 1] + (
                column if own.isascii() else len(own.encode()[:column].decode())
            )

        def visit(node: ast.AST, twin: ast.AST, parent: Spot | None) -> None:
            if _is_opaque(node):
                return
            if isinstance(node, ast.expr | ast.stmt | ast.keyword):
                start = offset(node.lineno, node.col_offset)
                end = offset(node.end_lineno or 0, node.end_col_offset or 0)
                place = number, start, end, text[start:end], _line(twin)
                parent = Spot(len(self.spots), node, *place, parent, _is_value(node, parent))
                self.spots.append(parent)
                self._of[node] = parent
            for child, its_twin in zip(_parts(node), _parts(twin), strict=False):
                visit(child, its_twin, parent)

        visit(ast.parse(text).body[0], original, None)


def called(node: ast.AST) -> str:
    """The name of the function or method that a node calls, if it is a call."""
    function = node.func if isinstance(node, ast.Call) else None
    return str(getattr(function, "attr", None) or getattr(function, "id", ""))


def variable(node: ast.AST) -> str:
    """The name that a node refers to, such as `w` or `self.w`, if it is no more than that."""
    match node:
        case ast.Name(name) if name != "self":
            return name
        case ast.Attribute(ast.Name("self"), name):
            return f"self.{name}"
    return ""


def _functions(node: ast.AST, owner: str) -> Iterator[tuple[str, ast.FunctionDef]]:
    if isinstance(node, ast.FunctionDef):
        yield owner, node
    elif isinstance(node, ast.stmt | ast.ExceptHandler):
        for child in ast.iter_child_nodes(node):
            yield from _functions(child, node.name if isinstance(node, ast.ClassDef) else owner)


def _parts(node: ast.AST) -> Iterator[ast.AST]:
    for field in node._fields:
        if field not in _SKIPPED_FIELDS:
            value = getattr(node, field, None)
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    yield child


def _is_opaque(node: ast.AST) -> bool:
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant) or called(node.value) == "print"
    return isinstance(node, _OPAQUE)


def _is_value(node: ast.AST, parent: Spot | None) -> bool:
    if not isinstance(node, ast.expr) or isinstance(node, _NOT_VALUES):
        return False
    if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
        return False
    if isinstance(node, ast.Tuple) and any(isinstance(e, ast.Slice) for e in node.elts):
        return False
    if parent and isinstance(parent.node, ast.Call) and parent.node.func is node:
        return isinstance(node, ast.Name) and node.id != "super"  # it may be a callback
    return True


def _line(node: ast.AST) -> int:
    """In a chain of methods over several lines, each call is on the line of its own name."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return node.func.end_lineno or node.lineno
    return getattr(node, "lineno", 0)


def _swallows(edit: Splice, spot: Spot) -> bool:
    if edit.function != spot.function or spot.start < edit.start or spot.end > edit.end:
        return False
    whole_statement = spot.parent is not None and isinstance(spot.parent.node, ast.Expr)
    return (spot.start, spot.end) != (edit.start, edit.end) or whole_statement
