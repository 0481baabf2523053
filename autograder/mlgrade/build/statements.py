"""A module's source as top-level statements, each with the names that it binds and reads."""

import ast
import sys
from collections.abc import Iterable

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Import = ast.Import | ast.ImportFrom


def binds(node: ast.AST) -> list[str]:
    if isinstance(node, Definition):
        return [node.name]
    if isinstance(node, Import):
        return [bound_name(alias) for alias in node.names]
    if isinstance(node, ast.Name):
        return [node.id] if isinstance(node.ctx, ast.Store) else []
    return [name for child in ast.iter_child_nodes(node) for name in binds(child)]


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def reads(*nodes: ast.AST) -> set[str]:
    """The outside names that these nodes mention."""
    names: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.Name):
            names.add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            local = {arg.arg for arg in ast.walk(node.args) if isinstance(arg, ast.arg)}
            local |= {name for statement in node.body for name in binds(statement)}
            local -= {n for g in ast.walk(node) if isinstance(g, ast.Global) for n in g.names}
            names |= reads(*node.body) - local
            names |= reads(node.args, *node.decorator_list, *filter(None, [node.returns]))
        else:
            names |= reads(*ast.iter_child_nodes(node))
    return names


def reachable(body: list[ast.stmt], names: Iterable[str]) -> tuple[list[ast.stmt], set[str]]:
    """The statements that `names` depend on, in order, and every name met on the way."""
    needed = set(names)
    while True:
        kept = [node for node in body if needed.intersection(binds(node))]
        if (more := reads(*kept)) <= needed:
            return kept, needed
        needed |= more


def has_docstring(node: ast.Module | Definition) -> bool:
    return ast.get_docstring(node) is not None


def import_lines(nodes: Iterable[ast.stmt], needed: set[str]) -> set[str]:
    """One line for each needed name that these statements import."""
    lines = set()
    for node in nodes:
        for alias in node.names if isinstance(node, Import) else ():
            if bound_name(alias) in needed or alias.name == "*":
                source = isinstance(node, ast.ImportFrom) and "." * node.level + (node.module or "")
                lines.add(f"{f'from {source} ' * bool(source)}import {ast.unparse(alias)}")
    return lines


def import_block(lines: set[str]) -> str:
    """Import lines in the usual order: the standard library's, then the others."""

    groups: list[dict[str, list[str]]] = [{}, {}, {}]
    for line in sorted(lines, key=lambda line: (line.startswith("from"), line)):
        package = line.split()[1].partition(".")[0]
        group = groups[0 if package == "__future__" else 2 - (package in sys.stdlib_module_names)]
        start, _, name = line.rpartition("import ")
        if start and name != "*":
            group.setdefault(f"{start}import ", []).append(name)
        else:
            group[line] = []
    texts = ("\n".join(start + ", ".join(names) for start, names in g.items()) for g in groups)
    return "\n\n".join(filter(None, texts))
