"""One file's code as units that can be run or left out, and which of them set each name."""

import ast
import builtins
import copy
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from types import CodeType

from mlgrade.submission.document import Cell
from mlgrade.submission.facts import (
    DEFINITIONS,
    Facts,
    facts_of,
    is_inert,
    is_stub,
    roots,
    sets_unknown_names,
)
from mlgrade.submission.salvage import (
    MAX_STATEMENTS,
    Broken,
    Statement,
    compile_statement,
    salvage,
)

_BUILTINS = frozenset(name for name in vars(builtins) if not name.startswith("_"))
_NEVER_CALLABLE = (
    *(ast.BinOp, ast.UnaryOp, ast.Compare, ast.Constant, ast.JoinedStr),
    *(ast.List, ast.Tuple, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp),
)


@dataclass(eq=False)
class Unit:
    """A simple statement, a definition, a whole loop, or the header of an if, try or with."""

    position: int
    cell: Cell
    node: ast.stmt
    own: ast.stmt  # the node without the units inside it
    code: CodeType  # of `own`
    facts: Facts
    parent: "Unit | None"
    main: bool  # whether it is under `if __name__ == "__main__"`, or likewise set aside
    needs: list["Unit"] = field(default_factory=list)  # what is tried before it

    @property
    def top(self) -> "Unit":
        return self.parent.top if self.parent else self

    @property
    def where(self) -> str:
        return f"{self.cell.name}, line {self.node.lineno}"

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_definition(self) -> bool:
        assigns = isinstance(self.node, ast.Assign | ast.AnnAssign)
        value = getattr(self.node, "value", None)
        return isinstance(self.node, DEFINITIONS) or (assigns and isinstance(value, ast.Lambda))


class Module:
    """`binders[name]` lists the units that count as setting a name; "*" is for unknown names."""

    def __init__(
        self, cells: Collection[Cell], graded: Collection[str], is_own: Callable[[str], bool]
    ) -> None:
        self.cells, self.graded, self.is_own = cells, frozenset(graded), is_own
        self.units: list[Unit] = []
        self.binders: dict[str, list[Unit]] = {}
        self.lost: dict[str, str] = {}  # name -> the syntax error that took it
        self.errors: list[str] = []
        self.notes: list[str] = []
        self.review: list[str] = []
        self._broken: dict[str, tuple[int, Broken]] = {}
        for item in (item for cell in cells for item in salvage(cell)):
            if len(self.units) + len(self.errors) >= MAX_STATEMENTS:
                self._flag(f"Only the first {MAX_STATEMENTS:,} top-level statements were read.")
                break
            aside = item.main or item.cell.isolated
            if isinstance(item, Statement):
                self._add(item.cell, item.node, None, aside, item.code)
                if item.repair and isinstance(item.node, DEFINITIONS):
                    said = f"Read {item.node.name} after {item.repair}."
                    if item.guessed:
                        self._flag(f"{said} With wider tabs it would mean something else.")
                    else:
                        self.notes.append(said)
            else:
                self.errors.append(item.message)
                if item.code.startswith("<<<<<<<"):
                    self._flag(f"{item.cell.name} holds an unresolved merge conflict.")
                self.lost.update(dict.fromkeys(item.assigns + item.defines, item.message))
                for name in item.defines:
                    if not (aside and any(name in u.facts.binds for u in self.units)):
                        self._broken[name] = (len(self.units), item)
        for unit in self.units:
            for name in unit.facts.binds:
                self.binders.setdefault(name, []).append(unit)
        for name in sorted(self.binders):
            self.binders[name] = self._settle(name, self.binders[name])
            if self.binders[name]:
                self.lost.pop(name, None)
            else:
                del self.binders[name]
        self._note_changed_globals()

    def is_written(self, name: str) -> bool:
        """Whether the student has worked on this name here, rather than imported it."""
        units = self.binders.get(name, [])
        return name in self._broken or any(not (u.is_import or is_stub(u.node)) for u in units)

    def ends_as_stub(self, name: str) -> bool:
        return name in self.binders and is_stub(self.binders[name][-1].node)

    def drop_stub(self, name: str, imported: Unit) -> None:
        """An untouched stub does not replace the work that an import above it brought in."""
        units = self.binders[name]
        if units[-1].position > imported.position:
            units[:] = [unit for unit in units if not is_stub(unit.node)]
            if not units:
                del self.binders[name]
            self.notes.append(
                f"Graded the {name} imported at {imported.where}, not the untouched stub after it."
            )

    @cached_property
    def _uses(self) -> tuple[set[str], set[str]]:
        """The names that the student's functions call, and those whose attributes they take."""
        called, dotted = set(), set()
        for unit in self.units:
            for node in ast.walk(unit.node) if unit.is_definition else ():
                match node:
                    case ast.Call(ast.Name(name)) if name in unit.facts.reads_later:
                        called.add(name)
                    case ast.Attribute(ast.Name(name)) if name in unit.facts.reads_later:
                        dotted.add(name)
        return called, dotted

    def is_protected(self, name: str) -> bool:
        """Whether a name must stay a function or a module, whatever an experiment does to it."""
        units = self.binders.get(name, [])
        if name in self.graded:
            return True
        if len(units) < 2 and name not in _BUILTINS and "*" not in self.binders:
            return False
        called, dotted = self._uses
        imported = any(u.is_import for u in units) and not self.is_own(name)
        return name in called or (imported and name in dotted)

    def _note_changed_globals(self) -> None:
        """A function that passed its check cell may fail once a later cell has reused a name."""
        for function in sorted(self.graded & self.binders.keys()):
            reader = self.binders[function][-1]
            for name in sorted(reader.facts.reads_later & self.binders.keys() - self.graded):
                first, last = self.binders[name][0], self.binders[name][-1]
                if first.position < reader.position < last.position and not last.is_import:
                    self.notes.append(
                        f"{function} uses {name}, which is set again at {last.where}. "
                        "As in Python, the later one counts."
                    )

    def _flag(self, message: str) -> None:
        self.notes.append(message)
        self.review.append(message)

    def _add(
        self, cell: Cell, node: ast.stmt, parent: Unit | None, main: bool, code: CodeType | None
    ) -> None:
        if isinstance(node, ast.If) and _is_main_test(node.test):
            for inner in node.body:
                self._add(cell, inner, parent, True, None)
            for inner in node.orelse:
                self._add(cell, inner, parent, main, None)
            return
        if isinstance(node, ast.Import | ast.ImportFrom) and len(node.names) > 1 and not parent:
            for alias in node.names:  # so that `import torch, numpy` still imports numpy
                single = copy.copy(node)
                single.names = [alias]
                self._add(cell, single, parent, main, None)
            return
        opened = _can_open(node, parent)
        own = prune(node, ()) if opened else node
        if code is None or opened:
            code = compile_statement(own, cell.name)
        unit = Unit(len(self.units), cell, node, own, code, _facts(own, code), parent, main)
        self.units.append(unit)
        catches = isinstance(node, ast.Try) or "suppress" in unit.facts.mentions
        attempted: list[Unit] = []
        for index, block in enumerate(_blocks(node) if opened else ()):
            start = len(self.units)
            for inner in block:
                self._add(cell, inner, unit, main, None)
            if catches and index == 0:
                attempted = self.units[start:]
            for dependent in self.units[start:] if catches else ():
                # In `try: import numba; FAST = True`, the flag depends on the import.
                if index or not (dependent.is_definition or dependent.is_import):
                    dependent.needs += [u for u in attempted if u.position < dependent.position]

    def _settle(self, name: str, units: list[Unit]) -> list[Unit]:
        """Leave out the bindings that are accidents, so that the last of the rest can win."""
        if len(units) == 1 and name not in self._broken and name not in _BUILTINS:
            return units
        if any(not (u.main or is_stub(u.node)) for u in units):
            units = [u for u in units if not u.main]
        written = [u for u in units if u.is_definition and not is_stub(u.node)]
        if written and is_stub(units[-1].node):
            self.notes.append(
                f"Graded the {name} at {written[-1].where}, not the untouched stub after it."
            )
        if written or _replaces_stub(name, units[-1]):
            units = [u for u in units if not is_stub(u.node)]
        if name in self._broken:
            position, broken = self._broken[name]
            if not any(u.position >= position for u in written):
                # Jupyter keeps the definition of an earlier cell; a script has no such excuse.
                if written and written[-1].cell is not broken.cell:
                    self._flag(f"Used the earlier {name} at {written[-1].where}. {broken.message}")
                else:
                    if written and name in self.graded:
                        self._flag(
                            f"The last definition of {name} has a syntax error. "
                            f"The earlier one at {written[-1].where} was not graded."
                        )
                    self.lost[name] = broken.message
                    return []
        if all(u.is_definition for u in units) or not self.is_protected(name):
            return units
        sources = (u.position for u in units if u.is_definition or isinstance(u.node, ast.Import))
        start = -1 if name in _BUILTINS else next(sources, len(self.units))
        return [
            u
            for u in units
            if u.position <= start
            or not (_is_experiment(name, u) or (written and self._shadows(name, u, written[0])))
        ]

    def _shadows(self, name: str, unit: Unit, written: Unit) -> bool:
        """`from sklearn.metrics import hinge_loss`, to compare with the student's own."""
        return (
            isinstance(unit.node, ast.ImportFrom)
            and name in self.graded
            and unit.position > written.position
            and not (unit.node.level or self.is_own(unit.node.module or ""))
        )


def prune(
    node: ast.stmt, keep: Collection[ast.stmt], opened: Collection[ast.stmt] = ()
) -> ast.stmt:
    """A copy of a compound statement that holds only the statements in `keep`."""

    def block(statements: list[ast.stmt]) -> list[ast.stmt]:
        kept: list[ast.stmt] = []
        for each in statements:
            if isinstance(each, ast.If) and _is_main_test(each.test):
                kept += block(each.body + each.orelse)
            elif each in keep:
                kept.append(prune(each, keep, opened) if each in opened else each)
        return kept or [ast.copy_location(ast.Pass(), each) for each in statements[:1]]

    result = copy.copy(node)
    for name in ("body", "orelse", "finalbody"):
        if hasattr(node, name):
            setattr(result, name, block(getattr(node, name)))
    if isinstance(result, ast.Try):
        result.handlers = [copy.copy(handler) for handler in result.handlers]
        for handler in result.handlers:
            handler.body = block(handler.body)
    return result


def _blocks(node: ast.stmt) -> Iterator[list[ast.stmt]]:
    yield getattr(node, "body", [])
    yield from (handler.body for handler in getattr(node, "handlers", []))
    yield getattr(node, "orelse", [])
    yield getattr(node, "finalbody", [])


def _can_open(node: ast.stmt, parent: Unit | None) -> bool:
    """A loop feeds on itself, so it stays whole unless there is a definition to get out of it."""
    depth = 0
    while parent:
        parent, depth = parent.parent, depth + 1
    if depth > 20:
        return False
    if isinstance(node, ast.For | ast.While):
        kinds = {type(inner) for inner in ast.walk(node)}
        return not kinds.isdisjoint(DEFINITIONS) and kinds.isdisjoint((ast.Break, ast.Continue))
    return isinstance(node, ast.If | ast.Try | ast.With)


def _facts(node: ast.stmt, code: CodeType) -> Facts:
    facts = facts_of(code)
    facts.reads -= {"__name__", "__annotations__"}
    if isinstance(node, ast.For):
        facts.reads -= set(roots(node.target)) - _names(node.iter)
    if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
        facts.binds.add("*")
    for reads, binds in ((facts.reads, facts.binds), (facts.reads_later, facts.binds_later)):
        if not reads.isdisjoint(("exec", "globals", "locals")) and sets_unknown_names(node):
            binds.add("*")
    if isinstance(node, DEFINITIONS) and not is_inert(node):
        # dataclass and singledispatch look at annotations.
        for inner in node.body if isinstance(node, ast.ClassDef) else [node]:
            for part in inner.args.args if isinstance(inner, ast.FunctionDef) else [inner]:
                if isinstance(part, ast.arg | ast.AnnAssign) and part.annotation:
                    facts.reads |= _names(part.annotation)
    return facts


def _names(node: ast.AST) -> set[str]:
    return {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}


def _is_main_test(test: ast.expr) -> bool:
    match test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return True
        case ast.Compare(ast.Constant("__main__"), [ast.Eq()], [ast.Name("__name__")]):
            return True
    return False


def _replaces_stub(name: str, last: Unit) -> bool:
    """If `sigmoid = expit` fails, the student should hear why, and not that there is a stub."""
    return not (is_stub(last.node) or name in last.facts.reads or _is_experiment(name, last))


def _is_experiment(name: str, unit: Unit) -> bool:
    """Whether a unit plainly puts data in a function's name. The loader catches the rest."""
    match unit.node:
        case ast.Assign(_, ast.Call(ast.Name(callee))):
            return callee == name
        case ast.Assign([ast.Name()], value):
            return isinstance(value, _NEVER_CALLABLE)
    return isinstance(unit.node, ast.For | ast.While | ast.With | ast.AugAssign)
