"""What one statement reads, binds and changes."""

import ast
import sys
from collections.abc import Collection, Iterator
from opcode import opmap
from types import CodeType

from msgspec import Struct

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)

_LOADS = {
    opmap[name] for name in ("LOAD_NAME", "LOAD_GLOBAL", "LOAD_FROM_DICT_OR_GLOBALS") & opmap.keys()
}
_LOAD_GLOBAL, _STORE_GLOBAL = opmap["LOAD_GLOBAL"], opmap["STORE_GLOBAL"]
_STORE_NAME, _IMPORT_NAME = opmap["STORE_NAME"], opmap["IMPORT_NAME"]
_EXTENDED_ARG = opmap["EXTENDED_ARG"]
_WATCHED = {*_LOADS, _STORE_GLOBAL, _STORE_NAME, _IMPORT_NAME}
_GLOBAL_SHIFT = 1 if sys.version_info >= (3, 11) else 0  # the lowest bit became a flag
_IS_FUNCTION = 0x1  # CO_OPTIMIZED, which a module or class body lacks
_COMPREHENSIONS = {"<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>"}

_PURE_METHODS = frozenset(
    {"all", "any", "argmax", "argmin", "astype", "copy", "count", "dot", "flatten", "format"}
    | {"get", "index", "items", "join", "keys", "max", "mean", "min", "ravel", "reshape"}
    | {"round", "std", "sum", "tolist", "transpose", "values", "var"}
)
_ONLY_SHOW = frozenset({"print", "display", "pprint", "plt", "ax", "check", "experiment", "help"})


class Facts(Struct):
    binds: set[str]  # the globals that running the statement sets
    reads: set[str]  # the globals that running it reads
    reads_later: set[str]  # the globals that its functions read when they are called
    binds_later: set[str]  # and those that they set
    mentions: set[str]  # every global, attribute and short string in it
    imports: bool = False


class Changes(Struct):
    """Objects that code may change in place, each by the name that it is reached from."""

    stored: set[str]  # a[i] = ..., a.b = ..., np.add(..., out=a)
    touched: set[str]  # a.append(...), np.fill_diagonal(a, 0)
    passed: set[str]  # f(a), which matters if f is the student's and changes its argument
    aliases: list[tuple[str, str]]  # (b, a) for b = a[0], or for b in a
    returned: set[str]  # return a
    calls: list[tuple[str, str]]  # (f, a) for f(a), where f is the student's


def facts_of(code: CodeType) -> Facts:
    """Read from the bytecode, where the compiler has already settled the scope of every name."""
    facts = Facts(set(), set(), set(), set(), set())
    pending = [(code, False)]
    while pending:
        current, later = pending.pop()
        names, extended = current.co_names, 0
        facts.mentions.update(names)
        raw = current.co_code
        for op, argument in zip(raw[::2], raw[1::2], strict=True):
            if op in _WATCHED:
                name = names[(argument | extended) >> (_GLOBAL_SHIFT if op == _LOAD_GLOBAL else 0)]
                if op in _LOADS:
                    (facts.reads_later if later else facts.reads).add(name)
                elif op == _IMPORT_NAME:
                    facts.imports = True
                elif op == _STORE_GLOBAL or current is code:
                    (facts.binds_later if later else facts.binds).add(name)
            extended = (argument | extended) << 8 if op == _EXTENDED_ARG else 0
        constants = list(current.co_consts)
        for constant in constants:
            if isinstance(constant, CodeType):
                called = (
                    constant.co_flags & _IS_FUNCTION and constant.co_name not in _COMPREHENSIONS
                )
                pending.append((constant, later or bool(called)))
            elif isinstance(constant, str) and len(constant) < 200:
                facts.mentions.add(constant)
            elif isinstance(constant, tuple | frozenset):
                constants.extend(constant)
    return facts


def roots(node: ast.AST) -> Iterator[str]:
    """The names of the objects that an expression's value may be, hold or be part of."""
    pending = [node]
    while pending:
        match pending.pop():
            case ast.Name(name):
                yield name
            case ast.Attribute(value) | ast.Subscript(value) | ast.Starred(value):
                pending.append(value)
            case ast.Call(ast.Attribute(attr="copy" | "astype" | "tolist")):
                pass
            case ast.Call(ast.Name("zip" | "enumerate" | "reversed" | "iter" | "vars"), parts):
                pending.extend(parts)
            case ast.Call(ast.Name("dict" | "SimpleNamespace"), _, keywords):
                pending.extend(keyword.value for keyword in keywords)
            case ast.Call(function):
                pending.append(function)
            case ast.Tuple(parts) | ast.List(parts) | ast.Dict(_, parts) | ast.BoolOp(_, parts):
                pending.extend(parts)
            case ast.IfExp(_, first, second):
                pending += [first, second]


def changes_of(statement: ast.AST, own: Collection[str]) -> Changes:
    """`own` names the student's functions, whose effects are read from their code instead."""
    changes = Changes(set(), set(), set(), [], set(), [])
    for node in ast.walk(statement):
        match node:
            case ast.Attribute(ctx=ast.Store() | ast.Del()):
                changes.stored.update(roots(node))
            case ast.Subscript(ctx=ast.Store() | ast.Del()):
                changes.stored.update(roots(node))
            case ast.Return(ast.expr() as value) | ast.Lambda(_, value):
                changes.returned.update(roots(value))
            case ast.arguments(args=parameters, defaults=defaults):
                for parameter, default in zip(parameters[::-1], defaults[::-1], strict=False):
                    changes.aliases += [(parameter.arg, old) for old in roots(default)]
            case ast.AugAssign(target):
                changes.touched.update(roots(target))
            case ast.keyword("out", value) | ast.Call(ast.Name("setattr" | "next"), [value, *_]):
                changes.stored.update(roots(value))
            case ast.Expr(ast.Call(ast.Name(name))) if name in own:
                pass
            case ast.Expr(ast.Call(function, arguments)) if _ONLY_SHOW.isdisjoint(roots(function)):
                # A call whose result is thrown away is made for its effect.
                changes.touched.update(name for each in arguments[:1] for name in roots(each))
            case (
                ast.Assign([*_, target], value)
                | ast.For(target, value)
                | ast.comprehension(target, value)
                | ast.AnnAssign(target, _, ast.expr() as value)
            ):
                changes.aliases += [(new, old) for new in roots(target) for old in roots(value)]
                if isinstance(node, ast.Assign):  # a = b = []
                    changes.aliases += [
                        pair
                        for other in node.targets[:-1]
                        for a in roots(other)
                        for b in roots(target)
                        for pair in ((a, b), (b, a))
                    ]
        if isinstance(node, ast.Call):
            given = [*node.args, *(keyword.value for keyword in node.keywords)]
            passed = [name for each in given for name in roots(each)]
            changes.passed.update(passed)
            if isinstance(node.func, ast.Name) and node.func.id in own:
                changes.calls += [(node.func.id, name) for name in passed]
            if isinstance(node.func, ast.Attribute) and node.func.attr not in _PURE_METHODS:
                seeds = node.func.attr == "seed"  # the one call that counts as changing a module
                (changes.stored if seeds else changes.touched).update(roots(node.func))
    return changes


def sets_unknown_names(statement: ast.AST) -> bool:
    for node in ast.walk(statement):
        match node:
            case (
                ast.Call(ast.Name("exec"))
                | ast.Subscript(ast.Call(ast.Name("globals" | "locals")), ctx=ast.Store())
                | ast.Attribute(ast.Call(ast.Name("globals" | "locals")), "update" | "setdefault")
            ):
                return True
    return False


def is_stub(node: ast.AST) -> bool:
    """Whether a definition is still as it was handed out: it only raises NotImplementedError."""
    match node:
        case ast.FunctionDef(
            body=[ast.Raise(ast.expr() as error)]
            | [ast.Expr(ast.Constant(str())), ast.Raise(ast.expr() as error)]
        ):
            return "NotImplementedError" in roots(error)
        case ast.ClassDef(body=body):
            methods = [each for each in body if isinstance(each, ast.FunctionDef)]
            return bool(methods) and all(map(is_stub, methods))
    return False


def is_inert(node: ast.AST | None) -> bool:
    """Whether running a statement, or evaluating an expression, can neither hang nor crash."""
    match node:
        case None | ast.Constant() | ast.Name() | ast.UnaryOp(operand=ast.Constant()):
            return True
        case ast.Tuple(parts) | ast.List(parts):
            return all(isinstance(part, ast.Constant | ast.Name) for part in parts)
        case ast.FunctionDef(args=arguments, decorator_list=[]) | ast.Lambda(arguments):
            return all(map(is_inert, [*arguments.defaults, *arguments.kw_defaults]))
        case ast.Assign([ast.Name()], value) | ast.AnnAssign(ast.Name(), _, value):
            return is_inert(value)
        case ast.Import([ast.alias("numpy" | "math")]) | ast.Pass() | ast.Expr(ast.Constant()):
            return True
    return False
