"""Small changes to a solution's source, each a slip that a student could make."""

import ast
import copy
import difflib
import random
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from mlgrade.build.statements import Definition, binds

_OPERATORS: dict[type, Any] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,  # dividing by a label of ±1 would change nothing
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Div,
    ast.Mod: ast.FloorDiv,
    ast.Pow: ast.Mult,
    ast.MatMult: ast.Mult,
    ast.BitAnd: ast.BitOr,
    ast.BitOr: ast.BitAnd,
    ast.And: ast.Or,
    ast.Or: ast.And,
}
_COMPARISONS: dict[type, tuple[Any, ...]] = {
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
}
_PAIRS = ("min max", "minimum maximum", "argmin argmax", "any all", "sum mean", "floor ceil")
_OPPOSITES = {a: b for pair in _PAIRS for a, b in (pair.split(), pair.split()[::-1])}
_OPPOSITES |= {"log_softmax": "softmax", "relu": "tanh", "sigmoid": "tanh", "ffill": "bfill"}
_DROPPABLE = ("abs", "sqrt", "exp", "log", "sorted", "transpose")

# Methods of torch and pandas that a student may forget to call.
_FORGETTABLE = (
    *("zero_grad", "backward", "step", "detach", "dropout", "masked_fill", "softmax"),
    *("fillna", "dropna", "drop_duplicates", "sort_values", "sort_index", "reset_index"),
)


class Mutant(Struct, frozen=True):
    original: ast.stmt  # a top-level statement
    node: ast.AST
    replacement: ast.AST

    def statement(self) -> ast.stmt:
        # deepcopy takes what its memo holds for a node as that node's copy.
        changed = copy.deepcopy(self.original, {id(self.node): self.replacement})
        return ast.fix_missing_locations(changed)

    def apply(self, statements: Sequence[ast.stmt]) -> ast.Module:
        return ast.Module([self.statement() if s is self.original else s for s in statements], [])

    @property
    def line(self) -> int:
        return getattr(self.node, "lineno", self.original.lineno)

    def diff(self) -> str:
        before, after = (ast.unparse(s).splitlines() for s in (self.original, self.statement()))
        lines = list(difflib.unified_diff(before, after, n=0, lineterm=""))[2:]
        return "\n".join(f"{line[0]} {line[1:].strip()}" for line in lines if line[0] != "@")


def mutants(statements: Sequence[ast.stmt]) -> list[Mutant]:
    return [
        Mutant(statement, node, replacement)
        for statement in statements
        if isinstance(statement, Definition | ast.Assign | ast.AnnAssign)
        for node in _working_nodes(statement)
        for replacement in _replacements(node)
    ]


def sample(found: list[Mutant], count: int, name: str) -> list[Mutant]:
    """The same ones on every run. Those in `name` itself get at least half of the places."""
    order = random.Random(name).sample(range(len(found)), len(found))
    own = [index for index in order if name in binds(found[index].original)][: count // 2]
    chosen = list(dict.fromkeys([*own, *order]))[:count]
    return [found[index] for index in sorted(chosen)]


def _working_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes that compute the answer: no annotation, decorator, print or input guard."""
    guard = isinstance(node, ast.If) and isinstance(node.body[-1], ast.Raise) and not node.orelse
    if guard or isinstance(node, ast.Raise | ast.Assert | ast.JoinedStr | ast.Match):
        return
    if isinstance(node, ast.keyword) and node.arg == "strict":
        return
    if isinstance(node, ast.Call) and _called(node) in ("print", "isinstance"):
        return
    yield node
    for field, value in ast.iter_fields(node):
        if field not in ("annotation", "returns", "decorator_list"):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    yield from _working_nodes(child)


def _called(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _with(node: ast.AST, **fields: Any) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _replacements(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp) and type(node.op) in _OPERATORS:
        yield _with(node, op=_OPERATORS[type(node.op)]())
    match node:
        case ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult()):
            yield from (node.left, node.right)
        case ast.BinOp(op=ast.Div() | ast.Pow()):
            yield node.left
        case ast.AugAssign():
            yield ast.Pass()
        case ast.UnaryOp(op=ast.USub() | ast.Not() | ast.Invert()):
            yield node.operand
        case ast.Compare():
            for index, op in enumerate(node.ops):
                for other in _COMPARISONS.get(type(op), ()):
                    yield _with(node, ops=[*node.ops[:index], other(), *node.ops[index + 1 :]])
        case ast.IfExp():
            yield from (node.body, node.orelse)
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value)):
            yield ast.Constant(0 if value == 1 else value + 1)
        case ast.Constant(value=float(value)):
            # Twice a tolerance or a small step is as good as the original.
            yield ast.Constant(value * (2 if value >= 1e-3 else 1e4) or 1.0)
        case ast.Attribute(attr="T", ctx=ast.Load()):
            yield node.value
        case ast.Call():
            yield from _other_calls(node)


def _other_calls(call: ast.Call) -> Iterator[ast.AST]:
    name, function = _called(call), call.func
    if name in _FORGETTABLE and isinstance(function, ast.Attribute):
        of_library = ast.unparse(function.value) in ("self", "torch", "F", "nn.functional")
        yield call.args[0] if of_library and call.args else function.value
    if name in _OPPOSITES and isinstance(function, ast.Attribute):
        yield _with(call, func=_with(function, attr=_OPPOSITES[name]))
    elif name in ("min", "max", "any", "all"):
        yield _with(call, func=_with(function, id=_OPPOSITES[name]))
    elif name in _DROPPABLE and len(call.args) == 1 and not isinstance(call.args[0], ast.Starred):
        yield call.args[0]
    elif name == "copy" and isinstance(function, ast.Attribute) and not call.args:
        yield function.value
