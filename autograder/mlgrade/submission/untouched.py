"""Recognises code that is still as a scaffold handed it out."""

import ast
import copy
from collections.abc import Iterable
from functools import cache

from mlgrade.submission.statement import DEFINITIONS, Statement


def essence(node: ast.AST) -> str:
    """What a statement does: the same whatever its layout, comments and docstrings."""
    node = copy.deepcopy(node)
    for inner in ast.walk(node):
        if isinstance(inner, DEFINITIONS) and ast.get_docstring(inner) is not None:
            del inner.body[0]
    return ast.dump(node)


@cache
def essences(sources: tuple[str, ...]) -> frozenset[str]:
    """Of these statements. Text is stored, since a tree's form varies with Python's version."""
    return frozenset(essence(ast.parse(source).body[0]) for source in sources)


def is_patched(name: str, statements: Iterable[Statement]) -> bool:
    """Whether a statement may add to a class from outside, as `@add_to_class(Model)` does."""
    for statement in statements:
        if name in statement.mentions and name not in statement.binds:
            node = statement.node
            parts = getattr(node, "decorator_list", None) or getattr(node, "targets", ())
            inner = (each for part in parts for each in ast.walk(part))
            if "setattr" in statement.mentions or any(getattr(n, "id", "") == name for n in inner):
                return True
    return False
