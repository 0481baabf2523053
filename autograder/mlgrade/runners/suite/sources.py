"""Reads a suite's code, to say what a test uses, and to give some tests out without the others."""

import ast
import posixpath
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.runners.suite.records import Origin, Test
from mlgrade.runners.suite.suite_code import FILLERS
from mlgrade.submission.names import mentioned

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_IMPORTS = (ast.Import, ast.ImportFrom)
_BINDERS = (*_FUNCTIONS, *_IMPORTS, ast.ClassDef, ast.Assign, ast.AnnAssign)
# A framework uses these without anything naming them.
_HOOKS = re.compile(r"(?i)__|pytest|set_?up|tear_?down|load_tests|\*")
_AROUND = ("conftest.py", "__init__.py")


class Unit(Struct, eq=False, dict=True):
    """A top-level statement; or the head of a class of tests, or one statement within it."""

    file: str
    node: ast.stmt
    binds: frozenset[str]
    words: frozenset[str]  # the names in it, also as "owner.name"; and its strings' as "/word"
    modules: frozenset[str]  # the parts of the names that it imports, or could
    owner: "Unit | None" = None
    automatic: bool = False  # whether it is used though nothing names it
    fills: frozenset[str] = frozenset()  # the constants that it builds up, if that is all it does

    @cached_property
    def uses(self) -> frozenset[str]:
        """Its words, without those that are only its local variables."""
        return self.words - _locals(self.node)

    @property
    def origin(self) -> Origin:
        names = (getattr(each.node, "name", "") for each in (self.owner, self) if each)
        return self.file, ".".join(names)


class Excerpt(Struct, frozen=True):
    """Some tests, with the code that they need."""

    files: dict[str, str]
    words: frozenset[str]  # those of all that code
    withheld: frozenset[str]  # the words that only the code which was left out has
    exposed: tuple[str, ...]  # the tests that should have been left out, and could not be
    held: tuple[Unit, ...] = ()  # what only those tests use, and other code has kept in


class Sources:
    """The suite's Python files, by their path from the assignment's folder."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.texts = texts
        self._units = {file: list(_units(file, text)) for file, text in texts.items()}
        self._by_origin = {u.origin: u for u in self._all() if hasattr(u.node, "name")}
        self._binders: dict[str, list[Unit]] = {}
        self._fillers: dict[str, list[Unit]] = {}
        for unit in self._all():
            for name in unit.binds:
                self._binders.setdefault(name, []).append(unit)
            for name in unit.fills:
                self._fillers.setdefault(name, []).append(unit)

    def words(self, test: Test) -> set[str]:
        """Those of the test, and of the fixtures and helpers that it uses."""
        files = self._included([test], ())
        start = [u for file in files for u in self._units[file] if u.automatic and not u.owner]
        start = [u for u in start if isinstance(u.node, _FUNCTIONS)]
        used = self._reach([*start, *self._units_of(test)], files)
        words = {
            word for unit in used if not isinstance(unit.node, _IMPORTS) for word in unit.words
        }
        for node in (unit.node for unit in used if isinstance(unit.node, _IMPORTS)):
            for alias in (each for each in node.names if (each.asname or each.name) in words):
                parts = [*(getattr(node, "module", None) or "").split("."), *alias.name.split(".")]
                words.update(parts, [".".join(parts[-2:])])
        return words

    def leaves(self, test: Test) -> set[str]:
        """The variables of its module or class that a test changes, and a later one could read."""
        found: set[str] = set()
        for unit in self._units_of(test)[:1]:
            nodes = list(ast.walk(unit.node))
            # What a test or its setUp gives to `self` is the test's own.
            own = set(re.findall(r"\bself\.(\w+) *=(?!=)", self.texts[unit.file]))
            local = {n.id for n in nodes if isinstance(n, ast.Name) and type(n.ctx) is ast.Store}
            found.update(name for n in nodes if isinstance(n, ast.Global) for name in n.names)
            for changed in filter(None, map(_changed, nodes)):
                root, _, name = re.sub(r"\[.*", "", ast.unparse(changed)).rpartition(".")
                kinds = {type(u.node) for u in self._binders.get(root or name, ())}
                if root in ("self", "self.__class__", "type(self)") or ast.ClassDef in kinds:
                    found |= {name} - (own if root == "self" else set())
                elif not root and name not in local and kinds & {ast.Assign, ast.AnnAssign}:
                    found.add(name)
        return found

    def imports(self) -> set[str]:
        """The full name of each module that is imported anywhere, and of what is taken from it."""
        found = set()
        for node in (node for unit in self._all() for node in ast.walk(unit.node)):
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                found |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        return found

    def excerpt(self, kept: Sequence[Test], others: Sequence[Test]) -> Excerpt:
        """The files of the `kept` tests, without the `others` and whatever only those use."""
        origins = {test.origin for test in kept}
        functions = {test.address[:3] for test in kept}
        sets = [test for test in others if test.address[:3] in functions]
        wanted = self._reach(u for t in kept if t.hidden for u in self._units_of(t))
        calls = [c for u in self._all() if u not in wanted for c in _hidden_sets(u)]
        blanked = {u for u, _ in calls}
        exposed = [
            t.name
            for t in sets
            if t.hidden and blanked.isdisjoint(self._reach(self._units_of(t))) and not wanted
        ]
        source = Sources(_blank_sets(self.texts, calls)) if calls else self
        named = {word for _, call in calls for word in _words(call)}
        gone = [test for test in others if test.origin not in origins]
        excerpt = source._without(kept, gone, named)
        exposed += [
            t.name
            for t in gone
            if t.hidden and t.origin[0] in excerpt.files and not self._units_of(t)[:1]
        ]
        return replace(excerpt, exposed=tuple(dict.fromkeys(exposed)))

    def _without(self, kept: Sequence[Test], gone: Sequence[Test], named: set[str]) -> Excerpt:
        removed = {self._by_origin[t.origin] for t in gone if t.origin in self._by_origin}
        seeds = [u for word in named for u in self._makers(word, filled=True)]
        seeds += [u for test in gone for u in self._units_of(test)]
        theirs = self._reach(seeds, filled=True)
        spare = {u for u in theirs if u.binds and (u.owner or not u.automatic)}
        spare |= {u for u in theirs if u.fills and not any(map(_HOOKS.match, u.fills))} | removed
        used, before = set[Unit](), None
        while used != before:
            dropped = spare - used
            dropped |= {u for u in self._all() if u.owner in dropped}  # a class goes whole
            files = self._included(kept, dropped)
            roots = [u for file in files for u in self._units[file] if u not in dropped]
            roots += [u for test in kept for u in self._units_of(test)]
            used, before = self._reach(roots, files, removed, filled=True), used
        texts = {f: _cut(self.texts[f], self._units[f], dropped) for f in sorted(files)}
        words = frozenset(word for unit in used for word in unit.words)
        withheld = frozenset({*named, *(w for u in theirs for w in u.words)} - words)
        tests = [u for test in kept for u in self._units_of(test)]
        hooks = [u for u in used if u.automatic and u.binds]
        held = (spare & used) - self._reach([*tests, *hooks], files, removed, filled=True)
        values = (u for u in self._all() if u in held and not isinstance(u.node, _IMPORTS))
        return Excerpt(texts, words, withheld, (), tuple(values))

    def _all(self) -> Iterator[Unit]:
        return (unit for units in self._units.values() for unit in units)

    def _units_of(self, test: Test) -> list[Unit]:
        """Its function and the class that has it. Nothing, if code has made the function."""
        own = self._by_origin.get(test.origin)
        kind = self._by_origin.get((test.file, test.address[1]))
        return [unit for unit in (own, kind) if unit] if own else []

    def _included(self, tests: Iterable[Test], spare: Collection[Unit]) -> set[str]:
        """Their files, with what lies around those, and what any of these imports."""
        pending = [file for test in tests for file in (test.file, test.origin[0])]
        found: set[str] = set()
        while pending:
            if (file := pending.pop()) in found or file not in self.texts:
                continue
            found.add(file)
            parts = file.split("/")
            pending += ["/".join([*parts[:n], name]) for n in range(len(parts)) for name in _AROUND]
            named = {name for u in self._units[file] if u not in spare for name in u.modules}
            pending += [other for other in self.texts if _module(other) in named]
        return found

    def _makers(self, name: str, *, filled: bool) -> list[Unit]:
        return [*self._binders.get(name, ()), *(self._fillers.get(name, ()) if filled else ())]

    def _reach(
        self,
        start: Iterable[Unit],
        files: Collection[str] | None = None,
        never: Collection[Unit] = (),
        *,
        filled: bool = False,
    ) -> set[Unit]:
        found, pending = set(), list(start)
        while pending:
            unit = pending.pop()
            if unit in found or unit in never or (files is not None and unit.file not in files):
                continue
            found.add(unit)
            pending += [u for w in unit.uses for u in self._makers(w, filled=filled)]
            pending += [unit.owner] if unit.owner else []
            if isinstance(unit.node, ast.ClassDef):
                pending += [u for u in self._units[unit.file] if u.owner is unit and u.automatic]
        return found


def parse(text: str) -> ast.Module:
    """An empty module if it has a syntax error, which is reported if the suite imports it."""
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def _changed(node: ast.AST) -> ast.expr | None:
    """What this node stores to or fills, other than a plain name."""
    if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
        return node
    fills = isinstance(node, ast.Attribute) and node.attr in FILLERS
    return getattr(node, "value", None) if fills else None


def _reordered(node: ast.expr) -> ast.expr | None:
    """What this call puts in another order, in place."""
    match node:
        case ast.Call(ast.Attribute(attr="shuffle") | ast.Name("shuffle"), [items]):
            return items
        case ast.Call(ast.Attribute(items, "sort" | "reverse"), []):
            return items
    return None


def _root(node: ast.expr) -> str:
    return re.split(r"[.\[]", ast.unparse(node))[0]


def _module(file: str) -> str:
    return posixpath.basename(file.removesuffix(".py").removesuffix("/__init__"))


def _units(file: str, text: str) -> Iterator[Unit]:
    constants: set[str] = set()
    for node in parse(text).body:
        if not (isinstance(node, ast.ClassDef) and _has_tests(node)):
            unit = _unit(file, node, [node], None)
            unit.fills = _fills(node, constants)
            constants |= unit.fills
            yield unit
            continue
        yield (head := _unit(file, node, [*node.bases, *node.keywords, *node.decorator_list], None))
        yield from (_unit(file, member, [member], head) for member in node.body)


def _fills(node: ast.stmt, constants: set[str]) -> frozenset[str]:
    """What a statement sets or changes, if it is only assignments and changes to `constants`."""
    named, changed = set[str](), set[str]()
    for each in ast.walk(node):
        targets: list[ast.AST] = []
        if isinstance(each, ast.Assign | ast.AnnAssign | ast.AugAssign):
            targets += each.targets if isinstance(each, ast.Assign) else [each.target]
        elif isinstance(each, ast.Expr) and (reordered := _reordered(each.value)):
            changed.add(_root(reordered))
        elif isinstance(each, ast.Expr) and _changed(called := getattr(each.value, "func", each)):
            targets.append(called)
        elif isinstance(each, ast.stmt) and not isinstance(each, ast.For | ast.With | ast.If):
            return frozenset()
        for target in targets:
            named.update(_binds(target))
            changed.update(_root(inner) for inner in map(_changed, ast.walk(target)) if inner)
    if not changed <= constants | named:
        return frozenset()
    # The other names in a loop that fills a constant are its temporaries.
    is_loop = isinstance(node, ast.For) and changed & constants
    return frozenset(changed | (named & constants if is_loop else named))


def _has_tests(kind: ast.ClassDef) -> bool:
    names = (node.name for node in kind.body if isinstance(node, _FUNCTIONS))
    return any(name.startswith(("test", "setUp")) for name in names)


def _unit(file: str, node: ast.stmt, parts: list[ast.AST], owner: Unit | None) -> Unit:
    binds = frozenset(_binds(node) if isinstance(node, _BINDERS) else ())
    words = frozenset(word for part in parts for word in _words(part))
    modules: set[str] = set()
    for each in (each for part in parts for each in ast.walk(part)):
        if isinstance(each, ast.alias | ast.ImportFrom):
            modules.update(
                (getattr(each, "name", "") or getattr(each, "module", "") or "").split(".")
            )
        elif isinstance(each, ast.Constant) and isinstance(each.value, str):
            by_name = {"import_module", "__import__", "pytest_plugins", "importorskip"} & words
            modules.update(re.findall(r"\w+" if by_name else r"(\w+)\.py\b", each.value))
    automatic = not binds or "autouse" in words or any(map(_HOOKS.match, binds))
    if isinstance(node, ast.Import | ast.ImportFrom):  # it takes names, and uses none of its own
        automatic = "*" in binds or getattr(node, "module", "") == "__future__"
    return Unit(file, node, binds, words, frozenset(modules), owner, automatic)


def _locals(node: ast.stmt) -> frozenset[str]:
    """The variables that a function sets, if it uses those names for nothing else."""
    if not isinstance(node, _FUNCTIONS):
        return frozenset()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            other = mentioned(compile(ast.Module([node], []), "", "exec", optimize=0))
    except SyntaxError:
        return frozenset()
    own = set[str]()
    for each in ast.walk(node):
        if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store):
            own.add(each.id)
        elif isinstance(each, ast.arg | ast.Constant):  # either may ask for a fixture
            other.update(_words(each))
    return frozenset(own - other)


def _binds(node: ast.AST) -> Iterator[str]:
    if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
        yield node.name
        for each in (each for part in node.decorator_list for each in ast.walk(part)):
            if isinstance(each, ast.keyword) and each.arg == "name":  # a fixture's
                yield from _words(each.value)
        return
    for each in ast.walk(node):
        if isinstance(each, ast.alias):
            yield each.asname or each.name.partition(".")[0]
        elif isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store):
            yield each.id


def _words(tree: ast.AST) -> Iterator[str]:
    prose = {n.value for n in ast.walk(tree) if isinstance(n, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            yield node.id
        elif isinstance(node, ast.Attribute):
            owner = getattr(node.value, "id", None) or getattr(node.value, "attr", "")
            yield from (node.attr, f".{node.attr}", f"{owner}.{node.attr}")
        elif isinstance(node, ast.arg | ast.keyword):
            yield node.arg or ""
        elif isinstance(node, ast.alias):
            yield from node.name.split(".")
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in prose:
            # A sentence, such as a message, names nothing; a list of fixtures or a file does.
            if re.fullmatch(r"\S+(, ?\S+)*", node.value):
                yield from re.findall(r"\w+", node.value)
            yield from (f"/{name}" for name in re.findall(r"[\w.-]*\w", node.value))


def _hidden_sets(unit: Unit) -> Iterator[tuple[Unit, ast.Call]]:
    """Each `pytest.param(..., marks=pytest.mark.hidden)` that is an item of a list."""
    if not {"param", "marks"} <= unit.words:
        return
    for node in ast.walk(unit.node):
        for call in node.elts if isinstance(node, ast.List | ast.Tuple) else ():
            if isinstance(call, ast.Call) and ast.Starred not in map(type, call.args):
                marks = "".join(ast.unparse(k.value) for k in call.keywords if k.arg == "marks")
                if re.search(r"(?i)hidden|after_due_date|after_published", marks):
                    yield unit, call


def _blank_sets(texts: Mapping[str, str], calls: list[tuple[Unit, ast.Call]]) -> dict[str, str]:
    """Each gives way to one that is skipped, so that the other sets keep their places."""
    blanked = dict(texts)
    for unit, call in sorted(calls, key=lambda x: (x[1].lineno, x[1].col_offset), reverse=True):
        lines = blanked[unit.file].encode().split(b"\n")
        first, last = call.lineno - 1, (call.end_lineno or 0) - 1
        callee, nothing = ast.unparse(call.func), "None, " * len(call.args)
        pytest = callee.removesuffix(".param") if "." in callee else '__import__("pytest")'
        new = f'{callee}({nothing}id="hidden", marks={pytest}.mark.skip(reason="hidden"))'
        before, after = lines[first][: call.col_offset], lines[last][call.end_col_offset :]
        after = after.partition(b"  #")[0] if not re.search(b"['\"]", after) else after
        lines[first : last + 1] = [before + new.encode() + after]
        blanked[unit.file] = b"\n".join(lines).decode()
    return blanked


def _cut(text: str, units: list[Unit], dropped: Collection[Unit]) -> str:
    """The text without those statements, and without the comments and blank lines above them."""
    lines: list[str | None] = [*text.split("\n")]
    for unit in units:
        node = unit.node
        if unit not in dropped or unit.owner in dropped:
            continue
        first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))) - 1
        last = node.end_lineno or 0
        kept = [u.node for u in units if u not in dropped and u is not unit.owner]
        if any(other.end_lineno == first + 1 or other.lineno == last for other in kept):
            continue  # it shares a line
        indent = re.sub(r"\S.*", "", lines[first] or "")
        while first and (lines[first - 1] or "").strip()[:1] in ("", "#"):
            if any((other.end_lineno or 0) == first for other in kept):
                break
            first -= 1
        lines[first:last] = [None] * (last - first)
        members = [u for u in units if unit.owner and u.owner is unit.owner]
        if members[-1:] == [unit] and all(member in dropped for member in members):
            lines[first] = f"{indent}pass"
    return "\n".join(line for line in lines if line is not None).lstrip("\n")
