"""One file's statements in running order, and the names that its syntax errors have taken."""

import ast
import builtins
from collections.abc import Collection, Iterator
from functools import cached_property

from mlgrade.model.report import Flag
from mlgrade.submission import names
from mlgrade.submission.document import Cell
from mlgrade.submission.salvage import Broken, salvage
from mlgrade.submission.statement import DEFINITIONS, IMPORTS, Statement, is_stub
from mlgrade.submission.untouched import essence, essences, is_patched

_KIT_FUNCTIONS = ("check", "experiment")
_REFLECTION = frozenset({"exec", "globals", "locals", "vars", "setattr", "__dict__"})


class Module:
    """What can be known of a file without running it."""

    def __init__(
        self, cells: Collection[Cell], graded: Collection[str], scaffold: tuple[str, ...] = ()
    ) -> None:
        """`scaffold` has the statements that students are given to fill in."""
        self._scaffold = essences(scaffold)
        self.cells, self.graded = cells, frozenset(graded)
        self.lost: dict[str, str] = {}  # name -> the syntax error that took it
        self.errors: list[str] = []
        self.notes: list[str] = []
        self.flags: list[Flag] = []
        self.statements: list[Statement] = []
        self._broken: dict[str, tuple[int, Broken]] = {}  # with how many statements precede it
        for item in salvage(cells):
            if isinstance(item, Statement):
                self._add(item)
            else:
                self._add_broken(item)
        dropped = {s for name in self._broken for s in self._settle(name)}
        own = {name for name in _KIT_FUNCTIONS if any(s.definition(name) for s in self._all(name))}
        self.statements = [
            s for s in self.statements if s not in dropped and not _is_the_kits(s.node, own)
        ]
        self.binders: dict[str, list[Statement]] = {}  # the statements that set each name
        for statement in self.statements:
            for name in statement.binds:
                self.binders.setdefault(name, []).append(statement)
        self.lost = {name: why for name, why in self.lost.items() if name not in self.binders}
        self.notes += self._reused_names()

    def is_written(self, name: str) -> bool:
        """Whether the student has worked on this name here, rather than imported it."""
        return name in self._broken or any(
            not isinstance(s.node, IMPORTS) and not self.is_stub(s.definition(name) or s.node)
            for s in self.binders.get(name, [])
        )

    def is_stub(self, node: ast.stmt) -> bool:
        """Whether a statement is still as it was handed out."""
        return is_stub(node) or bool(self._scaffold and essence(node) in self._scaffold)

    def is_untouched(self, name: str) -> bool:
        """Whether all that sets this name is as it was handed out."""
        binders = self.binders.get(name, [])
        same = bool(binders) and all(self.is_stub(statement.node) for statement in binders)
        indirect = name in self.set_indirectly or is_patched(name, self.statements)
        return same and not indirect

    def definition(self, name: str) -> ast.stmt | None:
        """The last function or class of this name."""
        found = (s.definition(name) for s in reversed(self.binders.get(name, [])))
        return next(filter(None, found), None)

    @cached_property
    def set_indirectly(self) -> set[str]:
        """The globals that its functions set. "*" stands for whatever `exec` and the like may."""
        found = {name for s in self.statements for name in names.bound_by_functions(s.code)}
        reflects = any(not _REFLECTION.isdisjoint(s.mentions) for s in self.statements)
        return found | {"*"} if reflects else found

    def functions(self) -> list[str]:
        """The names that stay functions after `sigmoid = sigmoid(z)`: graded ones, and helpers
        that the student's functions call."""
        reused = {
            name
            for name, binders in self.binders.items()
            if len(binders) > 1 and self.definition(name) and name not in self.graded
        }
        definitions = (s.node for s in self.statements if isinstance(s.node, DEFINITIONS))
        called = {
            getattr(node.func, "id", "")
            for definition in (definitions if reused else ())
            for node in ast.walk(definition)
            if isinstance(node, ast.Call)
        }
        return sorted(self.graded | (reused & called))

    def needs_from_aside(self) -> list[str]:
        """The names that graded code reads, and that a block which `import` skips would set."""
        offered = {name for s in self.statements if s.aside for name in s.binds}
        needed = list(self.graded) if offered else []
        for name in needed:
            for statement in self.binders.get(name, []):
                if not statement.aside and statement.definition(name):
                    needed += names.read(statement.code).difference(needed)
        return sorted(offered.intersection(needed) - (vars(builtins).keys() - self.graded))

    def _all(self, name: str) -> list[Statement]:
        return [statement for statement in self.statements if name in statement.binds]

    def _add(self, statement: Statement) -> None:
        self.statements.append(statement)
        if statement.repair and isinstance(statement.node, DEFINITIONS):
            said = f"Read {statement.node.name} after {statement.repair}."
            if statement.guessed:
                self._flag(
                    "ambiguous_tabs", f"{said} With wider tabs it would mean something else."
                )
            else:
                self.notes.append(said)

    def _add_broken(self, broken: Broken) -> None:
        self.errors.append(broken.message)
        if broken.code.startswith("<<<<<<<"):
            self._flag("merge_conflict", f"{broken.cell.name} holds an unresolved merge conflict.")
        self.lost.update(dict.fromkeys(broken.assigns + broken.defines, broken.message))
        for name in broken.defines:
            if not (broken.aside and self._all(name)):
                self._broken[name] = (len(self.statements), broken)

    def _settle(self, name: str) -> list[Statement]:
        """The statements to drop, so that a broken last definition is the one that counts."""
        position, broken = self._broken[name]
        binders = self._all(name)
        written = [s for s in binders if (node := s.definition(name)) and not self.is_stub(node)]
        written = [s for s in written if not s.aside] or written
        if any(statement in self.statements[position:] for statement in written):
            return []
        # Jupyter keeps the definition of an earlier cell; a script has no such excuse.
        if written and written[-1].cell is not broken.cell:
            message = f"Used the earlier {name} at {written[-1].where}. {broken.message}"
            self._flag("earlier_definition", message)
            return []
        if written and name in self.graded:
            self._flag(
                "broken_definition",
                f"The last definition of {name} has a syntax error. "
                f"The earlier one at {written[-1].where} was not graded.",
            )
        self.lost[name] = broken.message
        return [statement for statement in binders if statement.binds == [name]]

    def _reused_names(self) -> Iterator[str]:
        """A function that passed its check cell may fail once a later cell has reused a name."""
        changed = {
            name: binders
            for name, all_binders in self.binders.items()
            if (binders := [s for s in all_binders if not s.aside])
            and (len(binders) > 1 or name in vars(builtins))
            and not isinstance(binders[-1].node, IMPORTS)
            and name not in self.graded
        }
        for function in sorted(self.graded & self.binders.keys()) if changed else ():
            reader = self.binders[function][-1]
            for name in sorted(names.read(reader.code) & changed.keys()):
                first, last = (self.statements.index(changed[name][end]) for end in (0, -1))
                earlier = -1 if name in vars(builtins) else first
                if earlier < self.statements.index(reader) < last and name not in self.functions():
                    yield (
                        f"{function} uses {name}, which is set again at "
                        f"{changed[name][-1].where}. As in Python, the later one counts."
                    )

    def _flag(self, kind: str, message: str) -> None:
        self.notes.append(message)
        self.flags.append(Flag(kind, message))


def _is_the_kits(node: ast.stmt, own: Collection[str]) -> bool:
    """Whether it sets up the kit, or runs the kit's checks or experiments, or nbgrader's."""
    match node:
        case ast.FunctionDef("_set_up_kit") | ast.Expr(ast.Call(ast.Name("_set_up_kit"))):
            return True
        case ast.Expr(ast.Call(ast.Name(name))):
            return name in _KIT_FUNCTIONS and name not in own
        case ast.Expr(ast.Call(ast.Attribute(owner))):
            return ast.unparse(owner) in ("_checker", "mlgrade.nbgrader")
    return False
