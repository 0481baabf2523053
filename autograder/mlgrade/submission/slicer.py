"""Picks the top-level statements that some names depend on, so that experiments never run."""

import ast
import builtins
import marshal
import re
import sys
from collections.abc import Iterable, Iterator, Mapping

from mlgrade.model.program import Obstacle, Program, Step
from mlgrade.submission.effects import Tangled
from mlgrade.submission.facts import is_inert
from mlgrade.submission.library import Library
from mlgrade.submission.module import Module, Unit, prune
from mlgrade.submission.salvage import compile_statement

_END = sys.maxsize
_IDS_PER_MODULE = 1_000_000
_REFLECTION = frozenset({"globals", "eval", "exec", "vars", "locals", "__main__", "modules"})


class Slice:
    """The statements that `names` depend on, across the student's modules."""

    def __init__(
        self, library: Library, names: Mapping[str, Iterable[str]], skip: frozenset[int]
    ) -> None:
        self.library, self.skip = library, skip
        self.wanted = {module: tuple(each) for module, each in names.items()}
        self.modules: dict[str, Module] = {}
        self.kept: dict[str, set[Unit]] = {}
        self.mentions = {name for each in self.wanted.values() for name in each}
        self._imported: set[str] = set()
        self._asked: set[tuple[str, str, int]] = set()
        self._pending: list[tuple[str, Unit]] = []
        self._setters: dict[Unit, set[str]] = {}  # the globals that a unit sets through functions
        try:
            self._select()
        except Tangled:
            self._select_everything()

    def _select_everything(self) -> None:
        """Do as Python does. The experiments run too, which costs time but changes no result."""
        pending = list(self.wanted)
        for name in pending:
            self._open(name)
            for unit in self.modules[name].units if name in self.modules else ():
                if not unit.main or any(
                    unit in self.modules[name].binders.get(n, []) for n in unit.facts.binds
                ):
                    self.kept[name].add(unit)
                for imported in self._imports(name, unit) if unit.facts.imports else ():
                    pending += [each for each in self._open(imported) if each not in pending]

    def _select(self) -> None:
        for module, each in self.wanted.items():
            self._open(module)
            for name in each if module in self.modules else ():
                self._need(module, name, _END)
        while True:
            while self._pending:
                self._follow(*self._pending.pop())
            self._cross_modules()
            if not self._pending:
                break

    def program(self, files: dict[str, bytes], forbidden: tuple[str, ...]) -> Program:
        steps, lost, sources = {}, {}, {}
        for name in sorted(self.modules):
            module = self.modules[name]
            lost[name] = {key: Obstacle("syntax_error", why) for key, why in module.lost.items()}
            made = list(self._steps(module, self.kept[name]))
            steps[name] = tuple(step for step in made if step.id not in self.skip)
            for step in made:
                if step.id in self.skip:
                    why = f"The statement at {step.where} did not finish, so it was left out."
                    lost[name].update(dict.fromkeys(step.binds, Obstacle("load_error", why)))
            sources.update({unit.cell.name: unit.cell.text for unit in self.kept[name]})
        packages = tuple(filter(self.library.is_package, steps))
        sources = dict(sorted(sources.items()))
        return Program(steps, sources, files, forbidden, self.wanted, lost, packages)

    def packages(self) -> set[str]:
        """What the kept code imports from outside the submission, other than under a try."""
        imported = {
            name.partition(".")[0]
            for module, units in self.kept.items()
            for unit in units
            if unit.facts.imports and not isinstance(unit.top.node, ast.Try)
            for name in self._imports(module, unit)
        }
        return {name for name in imported if not self.library.is_own(name)}

    def _open(self, name: str) -> list[str]:
        """Take in a module and the packages above it, where they are the student's own."""
        parts = name.split(".")
        opened = []
        for each in (".".join(parts[: end + 1]) for end in range(len(parts))):
            if (module := self.library.module(each)) is None:
                break
            opened.append(each)
            if each not in self.modules:
                self.modules[each], self.kept[each] = module, set()
                for unit in self.library.effects(module).active:
                    if "setrecursionlimit" in unit.facts.mentions and not unit.is_definition:
                        self._keep(each, unit)
        return opened

    def _keep(self, module: str, unit: Unit) -> None:
        if unit not in self.kept[module]:
            self.kept[module].add(unit)
            self._pending.append((module, unit))

    def _need(self, module: str, name: str, position: int) -> None:
        """Keep what gives a name the value that it has just before `position`."""
        if (module, name, position) in self._asked:
            return
        self._asked.add((module, name, position))
        code = self.modules[module]
        effects = self.library.effects(code)
        binders = code.binders.get(name, [])
        effects.spend(1 + len(binders) + len(effects.changers.get(name, [])))
        start, settled = -1, False
        for unit in reversed([unit for unit in binders if unit.position < position]):
            # An earlier value stands in if a later statement fails, but is not worth a long wait.
            if not (settled and self._may_be_slow(code, unit)):
                self._keep(module, unit)
            if unit.parent is None and not unit.is_import and not _is_loop(unit):
                settled = settled or name not in unit.facts.reads
                if unit.is_definition or is_inert(unit.node):
                    start = unit.position
                    break
        # A later change counts too, since whoever read the name may have kept the object.
        later = (u for u in binders if u.position > position and name not in u.facts.reads)
        end = next((u.position for u in later if u.parent is None), _END)
        for unit in effects.changers.get(name, []):
            if start < unit.position and (unit.position < end or name in effects.shared):
                self._keep(module, unit)
        for unit in code.binders.get("*", []) + effects.changers.get("*", []):
            if unit.is_import:
                relevant = start < unit.position < position
            else:
                relevant = name in unit.facts.mentions - unit.facts.reads or not (
                    binders or hasattr(builtins, name)
                )
            if relevant:
                self._keep(module, unit)

    def _may_be_slow(self, code: Module, unit: Unit) -> bool:
        if unit.is_definition or unit.is_import:
            return False
        return _is_loop(unit) or len(self.library.effects(code).reached(unit)) > 1

    def _follow(self, module: str, unit: Unit) -> None:
        code, facts = self.modules[module], unit.facts
        self.mentions |= facts.mentions
        for other in [unit.parent, *unit.needs] if unit.parent else ():
            self._keep(module, other)
        position, enclosing = unit.position, unit
        while enclosing.parent and not _is_loop(enclosing):
            enclosing = enclosing.parent
        if _is_loop(enclosing) and enclosing.own is not enclosing.node:
            for other in code.units:  # the next time round, later statements come first
                if other.top is unit.top and not other.facts.binds.isdisjoint(facts.reads):
                    self._keep(module, other)
        for name in facts.reads:
            self._need(module, name, position)
        for name in facts.reads_later:
            self._need(module, name, _END)
        if not (unit.is_import or is_inert(unit.own)):
            # It may call functions, which then see the globals as they are at this point.
            for function in self.library.effects(code).reached(unit):
                if function is not unit:
                    self._setters.setdefault(unit, set()).update(function.facts.binds_later)
                for name in function.facts.reads_later:
                    self._need(module, name, position)
        if not _REFLECTION.isdisjoint(facts.mentions):
            spelled = set(re.findall(r"\w+", " ".join(facts.mentions)))
            for name, binders in code.binders.items():
                if name in spelled or not any(self._may_be_slow(code, u) for u in binders):
                    self._need(module, name, _END)
        if facts.imports or not facts.mentions.isdisjoint(("import_module", "__import__")):
            for name in self._imports(module, unit):
                self._imported.update(self._open(name))

    def _imports(self, module: str, unit: Unit) -> Iterator[str]:
        if not unit.is_import and not unit.facts.imports:
            yield from unit.facts.mentions
        for node in ast.walk(unit.own):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                parts = module.split(".") + [""] * self.library.is_package(module)
                base = [*(parts[: -node.level] if node.level else []), *filter(None, [node.module])]
                yield from (".".join([*base, alias.name]) for alias in node.names)

    def _cross_modules(self) -> None:
        """Of an imported module, keep whatever has a name that the kept code mentions."""
        for module in sorted(self._imported):
            code = self.modules[module]
            effects = self.library.effects(code)
            names = self.mentions | {"__all__"} if "*" in self.mentions else self.mentions
            for name in list(names):
                if name in code.binders or "*" in code.binders or name in effects.changers:
                    self._need(module, name, _END)
            if "getattr" in self.mentions:
                for name, binders in code.binders.items():
                    if binders[-1].is_definition:
                        self._need(module, name, _END)
            needed = {name for asked, name, _ in self._asked if asked == module}
            for other in [name for name in self.modules if name != module]:
                for unit in self.library.effects(self.modules[other]).active:
                    if unit.main or unit.is_definition:
                        continue
                    if effects.of_calling(unit.facts.mentions)[0] & needed:  # helper.setup()
                        self._keep(other, unit)

    def _steps(self, module: Module, kept: set[Unit]) -> Iterator[Step]:
        groups: dict[Unit, list[Unit]] = {}
        for unit in sorted(kept, key=lambda unit: unit.position):
            groups.setdefault(unit.top, []).append(unit)
        first_id = self.library.number(module) * _IDS_PER_MODULE if groups else 0
        for top, units in groups.items():
            code = top.code
            if len(units) > 1:
                opened = {unit.node for unit in units if unit.own is not unit.node}
                node = prune(top.node, {unit.node for unit in units}, opened)
                code = compile_statement(node, top.cell.name)
            binds = {name for unit in units for name in self._setters.get(unit, ())}
            guards: set[str] = set()
            keeps: set[str] = set()
            for unit in units:
                for name in unit.facts.binds:
                    (binds if unit in module.binders.get(name, []) else keeps).add(name)
                    if not (unit.is_definition or unit.is_import) and module.is_protected(name):
                        guards.add(name)
                if unit.is_import and "*" in unit.facts.binds and self._is_foreign(unit):
                    keeps.update(filter(module.is_written, module.graded))
            yield Step(
                id=first_id + top.position,
                where=top.where,
                code=marshal.dumps(code),
                binds=tuple(sorted(binds)),
                risky=not is_inert(top.node),
                guards=tuple(sorted(guards)),
                keeps=tuple(sorted(keeps - binds)),
                catches=isinstance(top.node, ast.Try),
            )

    def _is_foreign(self, unit: Unit) -> bool:
        node = unit.node
        return isinstance(node, ast.ImportFrom) and not (
            node.level or self.library.is_own(node.module or "")
        )


def _is_loop(unit: Unit) -> bool:
    return isinstance(unit.node, ast.For | ast.While)
