"""One top-level statement: what kind it is, and what is left of it when it cannot run whole."""

import __future__

import ast
import copy
import warnings
from dataclasses import dataclass
from functools import cached_property
from types import CodeType

from mlgrade.submission import names
from mlgrade.submission.document import Cell

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign)
_BLOCKS = (ast.If, ast.Try, ast.With, ast.For)


@dataclass(eq=False)
class Statement:
    """A statement that compiles."""

    cell: Cell
    node: ast.stmt
    code: CodeType
    repair: str | None = None  # how its text was changed to make it parse
    guessed: bool = False  # whether another repair would have given it another meaning
    aside: bool = False  # whether `import` passes over it, as it does the `__main__` block

    @property
    def where(self) -> str:
        """Its place, for a message."""
        return f"{self.cell.name}, line {self.node.lineno}"

    @cached_property
    def binds(self) -> list[str]:
        """The globals that it sets. "*" stands for those of `from module import *`."""
        if isinstance(self.node, DEFINITIONS):
            return [self.node.name]
        starred = any(alias.name == "*" for node in self.imports for alias in node.names)
        return names.bound(self.code) + (["*"] if starred else [])

    @cached_property
    def mentions(self) -> set[str]:
        """Every global, attribute and imported name in it."""
        return names.mentioned(self.code)

    @cached_property
    def imports(self) -> list[ast.Import | ast.ImportFrom]:
        """The imports in it, those inside its functions too."""
        lines = self.cell.lines[self.node.lineno - 1 : self.node.end_lineno]
        if not isinstance(self.node, IMPORTS) and not any("import" in line for line in lines):
            return []  # walking every tree would take longer than parsing it
        return [node for node in ast.walk(self.node) if isinstance(node, IMPORTS)]

    def definition(self, name: str) -> ast.stmt | None:
        """The function or class of this name that it defines, perhaps inside a block."""
        return _definition(self.node, name)

    def reduced(self) -> CodeType | None:
        """Only its imports, definitions and constants, with annotations left unevaluated."""
        if isinstance(self.node, _BLOCKS):
            kinds = DEFINITIONS if isinstance(self.node, ast.For) else DEFINITIONS + IMPORTS
            worthwhile = any(isinstance(inner, kinds) for inner in ast.walk(self.node))
        else:
            worthwhile = _is_annotated(self.node)
        if not worthwhile:
            return None
        return compile_statement(_reduce(self.node), self.cell.name, lazy_annotations=True)


def compile_statement(node: ast.stmt, filename: str, *, lazy_annotations: bool = False) -> CodeType:
    """The code of one statement, as if it were a module."""
    flags = __future__.annotations.compiler_flag if lazy_annotations else 0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        code: CodeType = compile(ast.Module([node], []), filename, "exec", flags, True, optimize=0)
    return code


def is_stub(node: ast.AST | None) -> bool:
    """Whether a definition is still as it was handed out: it only raises NotImplementedError."""
    match node:
        case ast.FunctionDef(
            body=[ast.Raise(error)] | [ast.Expr(ast.Constant(str())), ast.Raise(error)]
        ):
            raised = error.func if isinstance(error, ast.Call) else error
            return isinstance(raised, ast.Name) and raised.id == "NotImplementedError"
        case ast.ClassDef(body=body):
            methods = [each for each in body if isinstance(each, ast.FunctionDef)]
            return bool(methods) and all(map(is_stub, methods))
    return False


def is_inert(node: ast.AST | None) -> bool:
    """Whether running a statement, or evaluating an expression, is sure to call no function."""
    match node:
        case None | ast.Constant() | ast.Name() | ast.Pass():
            return True
        case ast.UnaryOp(_, value) | ast.Attribute(value) | ast.Expr(value):
            return is_inert(value)
        case ast.Lambda(value) | ast.arg(_, value):  # its parameters; its annotation
            return is_inert(value)
        case ast.Assign([ast.Name()], value):
            return is_inert(value)
        case ast.AnnAssign(ast.Name(), annotation, value):
            return is_inert(annotation) and is_inert(value)
        case ast.Tuple(parts) | ast.List(parts) | ast.Set(parts):
            return all(map(is_inert, parts))
        case ast.Dict(keys, values):
            return all(map(is_inert, [*keys, *values]))
        case ast.FunctionDef(args=arguments, decorator_list=[], returns=returns):
            return is_inert(arguments) and is_inert(returns)
        case ast.arguments():
            return all(map(is_inert, ast.iter_child_nodes(node)))
    return False


def is_main_test(test: ast.expr) -> bool:
    """Whether it is `__name__ == "__main__"`."""
    match test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return True
        case ast.Compare(ast.Constant("__main__"), [ast.Eq()], [ast.Name("__name__")]):
            return True
    return False


def _definition(node: ast.AST, name: str) -> ast.stmt | None:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node if node.name == name else None
        case ast.Assign([ast.Name(target)], ast.Lambda()):
            return node if target == name else None
    inner = (n for n in ast.iter_child_nodes(node) if isinstance(n, ast.stmt | ast.ExceptHandler))
    return next(filter(None, (_definition(each, name) for each in inner)), None)


def _is_annotated(node: ast.stmt) -> bool:
    if isinstance(node, ast.ClassDef):
        return any(map(_is_annotated, node.body))
    if isinstance(node, ast.FunctionDef):
        parameters = (n for n in ast.iter_child_nodes(node.args) if isinstance(n, ast.arg))
        return bool(node.returns) or any(parameter.annotation for parameter in parameters)
    return isinstance(node, ast.AnnAssign) and is_inert(node.value)


def _reduce(node: ast.stmt) -> ast.stmt:
    def block(statements: list[ast.stmt]) -> list[ast.stmt]:
        kept = [
            _reduce(each)
            for each in statements
            if isinstance(each, (*DEFINITIONS, *IMPORTS, ast.If, ast.Try)) or is_inert(each)
        ]
        return kept or [ast.copy_location(ast.Pass(), each) for each in statements[:1]]

    if not isinstance(node, _BLOCKS):
        return node
    result = copy.copy(node)
    for field in ("body", "orelse", "finalbody"):
        if hasattr(node, field):
            setattr(result, field, block(getattr(node, field)))
    if isinstance(result, ast.Try):
        result.handlers = [copy.copy(handler) for handler in result.handlers]
        for handler in result.handlers:
            handler.body = block(handler.body)
    return result
