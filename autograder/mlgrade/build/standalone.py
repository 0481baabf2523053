"""A module of an installed package, rewritten as one file that does not need the package."""

import ast
import importlib.util
import re
from importlib.abc import InspectLoader

from mlgrade.build.statements import (
    Definition,
    Import,
    binds,
    bound_name,
    has_docstring,
    import_block,
    import_lines,
    reachable,
    reads,
)
from mlgrade.errors import StaffError


class _Module:
    """One module's statements, without the decorators that come from its package."""

    def __init__(self, name: str) -> None:
        spec = importlib.util.find_spec(name)
        loader = spec.loader if spec else None
        source = loader.get_source(name) if isinstance(loader, InspectLoader) else None
        if not spec or source is None:
            raise StaffError(f"Cannot find the source of the reference module {name}.")
        self.name, self.lines, self.tree = name, source.split("\n"), ast.parse(source)
        self.needed: set[str] = set()
        self.borrowed: dict[str, tuple[str, str]] = {}  # name here -> its module, its name there
        self.body: list[ast.stmt] = []
        package = name.partition(".")[0]
        for node in self.tree.body[has_docstring(self.tree) :]:
            if isinstance(node, ast.ImportFrom):
                home = "." * node.level + (node.module or "")
                home = importlib.util.resolve_name(home, spec.parent)
                if home.partition(".")[0] == package:
                    self.borrowed |= {bound_name(a): (home, a.name) for a in node.names}
                    continue
            self.body.append(node)
        self._spans = {node: self._span(node) for node in self.body}
        self._dropped: set[int] = set()
        assignments: list[ast.stmt] = [n for n in self.body if not isinstance(n, Definition)]
        for found in ast.walk(self.tree):
            for decorator in list(found.decorator_list) if isinstance(found, Definition) else ():
                if reachable(assignments, reads(_callee(decorator)))[1] & self.borrowed.keys():
                    assert isinstance(found, Definition)
                    found.decorator_list.remove(decorator)
                    self._dropped.update(self._span(decorator))

    def _span(self, node: ast.stmt | ast.expr) -> range:
        """The node's lines, with the comment just above it."""
        start = min(n.lineno for n in [node, *getattr(node, "decorator_list", ())]) - 1
        while start and self.lines[start - 1].lstrip().startswith("#"):
            start -= 1
        return range(start, node.end_lineno or node.lineno)

    def kept(self) -> list[ast.stmt]:
        return [n for n in self.body if self.needed.intersection(binds(n)) or not binds(n)]

    def text(self, nodes: list[ast.stmt]) -> str:
        text, last = "", None
        for node in nodes:
            span = self._spans[node]
            if last:
                apart = isinstance(last, Definition) or isinstance(node, Definition)
                text += "\n" * (3 if apart else 1 + (not self.lines[span.start - 1].strip()))
            text += "\n".join(self.lines[i] for i in span if i not in self._dropped)
            last = node
        return text


def _callee(decorator: ast.expr) -> ast.expr:
    return decorator.func if isinstance(decorator, ast.Call) else decorator


def standalone(name: str) -> str:
    """The module's source, with what it imports from its own package written into it."""
    main = _Module(name)
    modules = {name: main}

    def need(module: _Module, names: set[str]) -> None:
        if names <= module.needed:
            return
        module.needed |= reachable(module.body, names)[1]
        for here, (home, there) in module.borrowed.items():
            if here in module.needed:
                if home not in modules:
                    modules[home] = _Module(home)
                source = modules[home]
                defined = {*source.borrowed, *(n for node in source.body for n in binds(node))}
                if here != there or there not in defined:
                    raise _unsupported(module.name, f"`{here}`")
                need(source, {there})

    own = [node for node in main.body if not isinstance(node, Import)]
    public = {n for node in own for n in binds(node) if not n.startswith("_")}
    listed = getattr(importlib.import_module(name), "__all__", ())
    need(main, public | set(listed) | reads(*(node for node in own if not binds(node))))
    _check(modules, name.partition(".")[0])

    imports = set[str]().union(*(import_lines(m.kept(), m.needed) for m in modules.values()))
    imports |= {"from __future__ import annotations" for m in modules.values() if _is_lazy(m)}
    code = {m: [n for n in m.kept() if not isinstance(n, Import)] for m in modules.values()}
    # What is only ever called comes last, so that the file opens with the answers.
    early = set[str]().union(*(_read_on_import(n) for nodes in code.values() for n in nodes))
    early = reachable([node for nodes in code.values() for node in nodes], early)[1]
    before, after = [], []
    for module in _in_order(modules, name, []):
        if module is not main and code[module]:
            if early.intersection(n for node in code[module] for n in binds(node)):
                before.append(module.text(code[module]))
            else:
                about = (ast.get_docstring(module.tree) or "").splitlines()
                comment = "".join(f"# {line}".rstrip() + "\n" for line in about)
                after.append(f"{comment}\n{module.text(code[module])}".lstrip())
    first = main.tree.body[0]
    docstring = "\n".join(main.lines[first.lineno - 1 : first.end_lineno])
    top = filter(None, [docstring * has_docstring(main.tree), import_block(imports), *before])
    return "\n\n\n".join(filter(None, ["\n\n".join(top), main.text(code[main]), *after])) + "\n"


def _in_order(modules: dict[str, _Module], name: str, seen: list[str]) -> list[_Module]:
    """Each module after those that it borrows from."""
    if name in seen or name not in modules:
        return []
    seen.append(name)
    homes = [home for home, _ in modules[name].borrowed.values()]
    return [*(m for home in homes for m in _in_order(modules, home, seen)), modules[name]]


def _is_lazy(module: _Module) -> bool:
    return any(isinstance(n, ast.ImportFrom) and n.module == "__future__" for n in module.body)


def _read_on_import(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.FunctionDef):
        return reads(node.args, *node.decorator_list, *filter(None, [node.returns]))
    return reads(node)


def _check(modules: dict[str, _Module], package: str) -> None:
    owners: dict[str, str] = {}
    for module in modules.values():
        for node in module.kept():
            for inner in ast.walk(node):
                line = ast.unparse(inner) if isinstance(inner, Import) else ""
                if re.match(rf"from \.|(from|import) {package}\b", line):
                    raise _unsupported(module.name, f"`{line}`")
            for name in () if isinstance(node, Import) else binds(node):
                if owners.setdefault(name, module.name) != module.name:
                    raise StaffError(
                        f"{owners[name]} and {module.name} both define {name}, so they cannot "
                        "share one solution file. Rename one."
                    )


def _unsupported(module: str, what: str) -> StaffError:
    return StaffError(
        f"Cannot make a solution file from {module}, because of {what}. Import from its package "
        "at the top of the file, as `from package.module import name`."
    )
