"""What is known of a listing from one failing call, which is all that edits are made of."""

import ast
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from mlgrade.diagnosis.lines.listing import COMPREHENSIONS, LOOPS, Listing, Spot, variable
from mlgrade.sandbox.editing import Splice
from mlgrade.sandbox.tracing import Seen, Trace

SCALARS = ("int", "float")
ARRAYS = ("array", "tensor", "frame")
NUMERIC = (*SCALARS, *ARRAYS)
UNKNOWN = Seen("unknown", (), 0, 0, 0, 0, 0.0, (0.0, 0.0), False)
_ATOMS = (ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.List, ast.ListComp)


class Edit(Struct, frozen=True, eq=False):
    """One candidate repair."""

    kind: str  # a key of `model.repairs.KINDS`, without its "repair_"
    rarity: int  # from 0 for the commonest slips to 3; -1 if it puts an unused variable to use
    at: Spot
    splices: tuple[Splice, ...]
    subject: str = ""  # the function that the advice names
    also: tuple[Spot, ...] = ()  # the other places, if it changes several


class Change(NamedTuple):
    """New text for an expression."""

    kind: str
    rarity: int
    text: str
    subject: str = ""


class Variable(NamedTuple):
    """A local name, or an attribute of `self`."""

    name: str
    seen: Seen
    unused: bool  # which makes it likely to be what is missing elsewhere


class Facts:
    """A listing with the values that its expressions took."""

    def __init__(self, listing: Listing, trace: Trace, constants: Sequence[object] = ()) -> None:
        """`constants` are further numbers and words that are worth trying."""
        self.listing, self._seen = listing, trace.seen
        own = (s.node.value for s in listing.values if isinstance(s.node, ast.Constant))
        self.constants = list({repr(each): each for each in (*constants, *own)}.values())
        self._variables: dict[Spot, list[Variable]] = {}

    def seen(self, node: ast.AST | None) -> Seen:
        """What an expression came to. UNKNOWN if it raised, or was never reached."""
        spot = self.listing.get(node)
        return self._seen.get(spot.number, UNKNOWN) if spot else UNKNOWN

    def text(self, node: ast.AST) -> str:
        """The expression, in brackets unless it needs none."""
        text = spot.text if (spot := self.listing.get(node)) else ast.unparse(node)
        return text if isinstance(node, _ATOMS) else f"({text})"

    @cached_property
    def reached(self) -> list[Spot]:
        """The spots of which some part was evaluated, and the bare statements beside those."""
        found = {self.listing.spots[n] for n in self._seen if 0 <= n < len(self.listing.spots)}
        found.update(*(spot.ancestors() for spot in found))
        return [
            spot
            for spot in self.listing.spots
            if spot in found
            or (spot.statement in found and spot is not spot.statement)
            or (spot.parent in found and isinstance(spot.node, ast.Break | ast.Continue))
        ]

    def variables(self, spot: Spot) -> list[Variable]:
        """Those that can have a value at this spot, the latest to be set first."""
        inner = (s for s in spot.ancestors() if isinstance(s.node, (*COMPREHENSIONS, ast.Lambda)))
        scope = next(inner, None)
        scope = scope or spot.statement
        if scope not in self._variables:
            names = [name for name, binder in self._bindings if _is_set(name, binder, spot)]
            self._variables[scope] = [self._variable(n, spot) for n in dict.fromkeys(names[::-1])]
        return self._variables[scope]

    def sizes(self, spot: Spot) -> list[str]:
        """An expression for each different size that the problem has here."""
        found: dict[float, str] = {}
        variables = self.variables(spot)[::-1]
        for name, seen, _ in variables:
            if seen.kind == "int" and seen.size == 1:
                found.setdefault(round(seen.scale), name)
        for name, seen, _ in variables:
            for axis, length in enumerate(seen.shape if seen.kind != "tuple" else ()):
                found.setdefault(length, f"{name}.shape[{axis}]" if axis else f"len({name})")
        loops = (outer.node.iter for outer in spot.ancestors() if isinstance(outer.node, ast.For))
        own = [f"len({self.text(each)})" for each in loops if isinstance(each, ast.Subscript)]
        return [*own[:1], *(text for size, text in found.items() if size > 1)][:5]

    def missing(self, spot: Spot) -> list[str]:
        """The entries of unused variables that a loop around this spot may have left out."""
        variables = self.variables(spot)
        loops = (outer.node.target for outer in spot.ancestors() if isinstance(outer.node, ast.For))
        counters = [variable(getattr(target, "elts", [target])[0]) for target in loops]
        unused = [v.name for v in variables if v.unused and v.name not in counters]
        return [f"{name}[{counter}]" for name in unused[:2] for counter in counters[:2] if counter]

    @cached_property
    def _bindings(self) -> list[tuple[str, Spot]]:
        found = []
        for spot in self.listing.spots:
            if isinstance(spot.node, ast.FunctionDef | ast.Lambda):
                parameters = (n.arg for n in ast.walk(spot.node.args) if isinstance(n, ast.arg))
                found += [(name, spot) for name in parameters if name != "self"]
            elif isinstance(getattr(spot.node, "ctx", None), ast.Store) and variable(spot.node):
                found.append((variable(spot.node), spot))
        return [(name, spot) for name, spot in found if name != "_"]

    @cached_property
    def _reads(self) -> dict[str, list[Spot]]:
        found: dict[str, list[Spot]] = {}
        for spot in self.listing.values:
            found.setdefault(variable(spot.node), []).append(spot)
        return found

    def _variable(self, name: str, spot: Spot) -> Variable:
        def is_same(other: Spot) -> bool:
            return other.function == spot.function or "." in name

        reads = list(filter(is_same, self._reads.get(name, ())))
        nearest = sorted(reads, key=lambda other: abs(other.start - spot.start))
        known: Iterator[ast.AST] = (
            binder.parent.node.value
            for bound, binder in self._bindings
            if bound == name and is_same(binder)
            if binder.parent and isinstance(binder.parent.node, ast.Assign)
        )
        values = map(self.seen, (*(read.node for read in nearest), *known))
        unused = all(map(is_only_filled, reads))
        return Variable(name, next((v for v in values if v is not UNKNOWN), UNKNOWN), unused)


def is_only_filled(read: Spot) -> bool:
    """Whether a variable is named only to be written into, as `x` is in `x[i] = ...`."""
    outer = read.parent.node if read.parent else None
    stored = isinstance(outer, ast.Subscript) and isinstance(outer.ctx, ast.Store)
    return stored and getattr(outer, "value", None) is read.node


def _is_set(name: str, binder: Spot, spot: Spot) -> bool:
    if binder.function != spot.function:
        return "." in name
    if isinstance(binder.node, ast.FunctionDef | ast.Lambda):
        return binder.holds(spot)
    for outer in binder.ancestors():
        if isinstance(outer.node, COMPREHENSIONS):
            return outer.holds(spot)
        if isinstance(outer.node, LOOPS) and outer.holds(spot):
            return True
    return binder.statement.end <= spot.start
