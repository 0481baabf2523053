"""Which top-level statements change each global in place, or set it through a function."""

import ast
from collections.abc import Iterable
from functools import cached_property

from msgspec import Struct

from mlgrade.submission.facts import Changes, changes_of, is_inert
from mlgrade.submission.module import Module, Unit

_MAX_WORK = 1_000_000  # names visited; the analysis is quadratic in the worst case


class Tangled(Exception):
    """The code is too interwoven to analyse in reasonable time."""


class _Effect(Struct, frozen=True):
    """What calling one function may do."""

    changed: set[str]  # globals
    passed: set[str]  # globals that it hands to other functions
    changes_arguments: bool


class Effects:
    """Errs towards seeing a change: a needless statement costs time, a missing one costs marks."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._work = 0
        self._own = {name for name, units in module.binders.items() if units[-1].is_definition}
        self._changes: dict[Unit, Changes] = {}
        self._of_functions: dict[Unit, _Effect] = {}
        self._reached: dict[Unit, set[Unit]] = {}

    def spend(self, work: int) -> None:
        self._work += work
        if self._work > _MAX_WORK:
            raise Tangled

    def changes(self, unit: Unit) -> Changes:
        if unit not in self._changes:
            self._changes[unit] = changes_of(unit.own, self._own)
        return self._changes[unit]

    @cached_property
    def active(self) -> list[Unit]:
        """The units that may call something."""
        return [u for u in self.module.units if not (u.is_import or is_inert(u.own))]

    def functions(self, names: Iterable[str], avoid: frozenset[str] = frozenset()) -> set[Unit]:
        """The student's functions and classes that code which reads `names` may end up calling."""
        seen, found = set(avoid), set()
        pending = list(names)
        while pending:
            if (name := pending.pop()) in seen:
                continue
            seen.add(name)
            self.spend(1 + len(self.module.binders.get(name, [])))
            for unit in self.module.binders.get(name, []):
                if unit.facts.reads_later or unit.is_definition:
                    found.add(unit)
                pending += unit.facts.reads | unit.facts.reads_later
        return found

    def reached(self, unit: Unit) -> set[Unit]:
        if unit not in self._reached:
            self._reached[unit] = {unit} | self.functions(_callable_now(unit))
        return self._reached[unit]

    def of_calling(self, names: Iterable[str]) -> tuple[set[str], bool]:
        """The globals that calling `names` may set or change, and whether arguments change too.

        Graded functions are left out: a call to one is an experiment, not a preparation.
        """
        effects = [self._of_function(f) for f in self.functions(names, avoid=self.module.graded)]
        changes_arguments = any(effect.changes_arguments for effect in effects)
        changed = {name for effect in effects for name in effect.changed}
        if changes_arguments:
            changed.update(name for effect in effects for name in effect.passed)
        return changed, changes_arguments

    def _of_function(self, function: Unit) -> _Effect:
        if function not in self._of_functions:
            changes = self.changes(function)
            outer = function.facts.reads_later | function.facts.reads  # the latter for defaults
            stored = _with_aliases(changes.stored, changes.aliases)
            touched = _with_aliases(changes.touched, changes.aliases)
            data = set(filter(self._is_data, outer))
            self._of_functions[function] = _Effect(
                changed=function.facts.binds_later | (stored & outer) | (touched & data),
                passed=changes.passed & data,
                changes_arguments=not _parameters(function).isdisjoint(stored | touched),
            )
        return self._of_functions[function]

    @cached_property
    def _set_by_functions(self) -> set[str]:
        return {name for unit in self.module.units for name in unit.facts.binds_later}

    @cached_property
    def aliases(self) -> list[tuple[str, str]]:
        """(b, a) where changing b may change a. A function's name stands for its result."""
        pairs: list[tuple[str, str]] = []
        hands_back = set()
        for unit in self.module.units:
            if unit.is_import or not unit.facts.binds.isdisjoint(self.module.graded):
                continue
            changes = self.changes(unit)
            if not unit.is_definition:
                pairs += changes.aliases
                continue
            returned = _with_aliases(changes.returned, changes.aliases)
            outer = unit.facts.reads | unit.facts.reads_later
            pairs += [(name, old) for name in unit.facts.binds for old in returned & outer]
            pairs += [(new, old) for new, old in changes.aliases if new in unit.facts.binds_later]
            if not returned.isdisjoint(_parameters(unit)):
                hands_back |= unit.facts.binds
        for unit in self.active:
            pairs += [call for call in self.changes(unit).calls if call[0] in hands_back]
        helpers = self._own - self.module.graded
        return [(new, old) for new, old in pairs if old in helpers or self._is_data(old)]

    @cached_property
    def shared(self) -> set[str]:
        """The names whose object may live on under another name."""
        return {old for _, old in self.aliases}

    @cached_property
    def changers(self) -> dict[str, list[Unit]]:
        found: dict[str, list[Unit]] = {}
        if not self.active:
            return found
        for unit in self.active:
            self.spend(len(self.aliases) // 10)
            changed, changes_arguments = self.of_calling(_callable_now(unit))
            for part in _evaluated_now(unit):
                own = self.changes(unit) if part is unit.own else changes_of(part, self._own)
                touched = own.touched | own.passed if changes_arguments else own.touched
                reachable = _with_aliases(touched, self.aliases)
                changed |= own.stored | set(filter(self._is_data, reachable))
            for decorator in getattr(unit.node, "decorator_list", []):
                match decorator:  # @area.register
                    case ast.Attribute(ast.Name(name)) | ast.Call(ast.Attribute(ast.Name(name))):
                        if any(u.is_definition for u in self.module.binders.get(name, [])):
                            changed.add(name)
            for name in _with_aliases(changed, self.aliases):
                if not (unit.main and self._is_set_outside_main(name)):
                    found.setdefault(name, []).append(unit)
        return found

    def _is_set_outside_main(self, name: str) -> bool:
        return any(not unit.main for unit in self.module.binders.get(name, []))

    def _is_data(self, name: str) -> bool:
        """Whether a method call may change it, which is not so for numbers, functions or numpy."""
        if name in self.module.graded:
            return False
        for unit in self.module.binders.get(name, []):
            match unit.node:
                case ast.ImportFrom(source, _, level) if level or self.module.is_own(source or ""):
                    return True
                case ast.Import() | ast.ImportFrom() | ast.FunctionDef():
                    pass
                case ast.Assign(_, ast.Constant() | ast.Lambda()):
                    pass
                case _:
                    return True
        return name in self._set_by_functions


def _parameters(function: Unit) -> set[str]:
    return {node.arg for node in ast.walk(function.node) if isinstance(node, ast.arg)}


def _callable_now(unit: Unit) -> set[str]:
    """A lambda in an ordinary statement may be called at once; a definition's body is not."""
    return unit.facts.reads if unit.is_definition else unit.facts.reads | unit.facts.reads_later


def _evaluated_now(unit: Unit) -> list[ast.AST]:
    if isinstance(unit.own, ast.ClassDef):
        return [each for each in unit.own.body if not isinstance(each, ast.FunctionDef)]
    return [] if unit.is_definition else [unit.own]


def _with_aliases(names: set[str], aliases: list[tuple[str, str]]) -> set[str]:
    sources: dict[str, list[str]] = {}
    for new, old in aliases if names else ():
        sources.setdefault(new, []).append(old)
    found = list(names)
    for name in found:
        found += sources.pop(name, [])
    return set(found)
