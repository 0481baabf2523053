"""A submission's statements as the steps that a worker runs, and what each of them bears on."""

import ast
import marshal
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property

from mlgrade.model.libraries import PRELOADABLE, PRELOADED
from mlgrade.model.program import Step, StepKind
from mlgrade.submission.library import Library
from mlgrade.submission.statement import (
    ASSIGNMENTS,
    DEFINITIONS,
    IMPORTS,
    Statement,
    is_inert,
)

# Calls such as `np.seterr` and `torch.manual_seed`, which change what any function does.
_SETTING = re.compile(r"set(?!s$|default$|_?(x|y|title|label|printoptions)).+|.*seed|.*filter.*")
_LABELS = ("__doc__", "__all__", "__author__", "__version__")


class Steps:
    """Every statement that loading may run. A step's id is its place in `statements`."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self.modules = library.modules()
        self.statements = [(name, s) for name, m in self.modules.items() for s in m.statements]

    def of(self, module: str, *, aside: bool) -> tuple[Step, ...]:
        """The module's steps: those that `import` runs, or those that it passes over."""
        return tuple(
            self._step(number, name, statement)
            for number, (name, statement) in enumerate(self.statements)
            if name == module and statement.aside == aside
        )

    def libraries(self, among: Iterable[str] | None = None) -> set[str]:
        """The modules that are imported from outside the submission.

        With `among`, only those that these names use, and that no `try` makes optional.
        """
        used = None if among is None else self.used_by(among)
        return {
            imported
            for module, statement in self.statements
            if used is None
            or (not used.isdisjoint(statement.binds) and not isinstance(statement.node, ast.Try))
            for imported in self._library.imported(module, statement)
            if not self._library.is_own(imported.partition(".")[0])
            or imported.partition(".")[0] in sys.stdlib_module_names
        }

    def tried_imports(self) -> frozenset[str]:
        """The places of the imports that stand in the body of a `try`."""
        return frozenset(
            f"{statement.cell.name}, line {inner.lineno}"
            for _, statement in self.statements
            for node in (ast.walk(statement.node) if statement.imports else ())
            if isinstance(node, ast.Try) and node.handlers
            for part in node.body
            for inner in ast.walk(part)
            if isinstance(inner, IMPORTS)
        )

    def used_by(self, names: Iterable[str]) -> set[str]:
        """These names, those that their statements mention, and so on. It errs towards more."""
        used = set(names)
        pending = list(used)
        for name in pending:
            for statement in self._binders.get(name, ()):
                new = statement.mentions - used
                used |= new
                pending += new
        return used

    def could_affect(self, step: int, used: set[str]) -> bool:
        """Whether running a step could have changed code that uses these names.

        This decides only whether staff are asked to look. It never decides a score.
        """
        statement = self.statements[step][1]
        if not used.isdisjoint([*statement.binds, *_changed(statement.node)]):
            return True
        if isinstance(statement.node, DEFINITIONS + IMPORTS):
            return False
        touched = self.used_by(statement.mentions)
        if any(map(_SETTING.fullmatch, touched - self._binders.keys())):
            return True
        return not used.isdisjoint(touched & self._variables)

    @cached_property
    def _binders(self) -> dict[str, list[Statement]]:
        found: dict[str, list[Statement]] = {}
        for _, statement in self.statements:
            for name in () if statement.aside else statement.binds:
                found.setdefault(name, []).append(statement)
        return found

    @cached_property
    def _variables(self) -> set[str]:
        """The globals that a call could change: not functions, modules or plain constants."""
        fixed = (ast.FunctionDef, ast.ClassDef, *IMPORTS)
        return {
            name
            for name, binders in self._binders.items()
            for statement in binders
            if not isinstance(statement.node, fixed)
            and not isinstance(getattr(statement.node, "value", None), ast.Constant | ast.Lambda)
        }.union(*(module.set_indirectly for module in self.modules.values()))

    def _step(self, number: int, module: str, statement: Statement) -> Step:
        node, reduced = statement.node, statement.reduced()
        kind: StepKind = "other"
        inert = _is_light(node) if isinstance(node, IMPORTS) else is_inert(node)
        binds = list(statement.binds)
        # A name such as `__builtins__` changes what later statements do.
        inert = inert and not any(name[:2] == "__" and name not in _LABELS for name in binds)
        if not inert and (indirect := self.modules[module].set_indirectly - {"*", *binds}):
            binds += sorted(indirect & self.used_by(statement.mentions))  # as `set_up()` may
        if isinstance(node, DEFINITIONS):
            kind = "stub" if self.modules[module].is_stub(node) else "definition"
        elif isinstance(node, IMPORTS):
            own = any(map(self._library.is_own, self._library.imported(module, statement)))
            kind = "import" if own else "library"
        elif isinstance(node, ASSIGNMENTS):
            kind = "assignment"
        return Step(
            id=number,
            where=statement.where,
            code=marshal.dumps(statement.code),
            kind=kind,
            binds=tuple(binds),
            inert=inert,
            reduced=marshal.dumps(reduced) if reduced else b"",
        )


def _is_light(node: ast.Import | ast.ImportFrom) -> bool:
    """Whether an import is certain to be quick."""
    name = node.module if isinstance(node, ast.ImportFrom) else node.names[0].name
    return name in PRELOADED or name in PRELOADABLE


def _changed(node: ast.stmt) -> Iterator[str]:
    """The names whose attributes or items a statement sets, as in `Model.rate = ...`."""
    for inner in () if isinstance(node, DEFINITIONS) else ast.walk(node):
        if isinstance(inner, ast.Attribute | ast.Subscript) and isinstance(inner.ctx, ast.Store):
            yield from (part.id for part in ast.walk(inner.value) if isinstance(part, ast.Name))
