"""Where a definition was meant to end, when there is a syntax error near it."""

import ast
import re
import warnings
from contextlib import suppress
from itertools import islice

# Besides SyntaxError, very deep or long expressions exhaust the parser in these ways.
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError)
METHOD = re.compile(r"^[ \t]+def +\w+ *\( *(?:self|cls)\b", re.M)
RETURN = re.compile(r"(?:\t|  |^[^\w\n]*)return\b", re.M)
_OPERATOR = re.compile(r"(?:\*\*?|[/@]) ")
_STRAY_MARK = re.compile(r"[^\w\s]{1,3}\s*(?:\t|  )\S")  # at the margin, before indented code
_AFTER_FUNCTION = re.compile(r"^(?:[)\]}]|[ \t]+def\b|(?:else|elif|except|finally)\b)", re.M)


def continues(definition: ast.stmt, between: list[ast.stmt], code: str, line: int) -> bool:
    """Whether broken code at `line`, after the statements `between`, is more of a definition."""
    if isinstance(definition, ast.ClassDef) and METHOD.search(code):
        return True
    touches = (between[0].lineno if between else line) - 1 == definition.end_lineno
    if touches and not between and _OPERATOR.match(code):
        return True
    if _is_complete(definition):
        return False
    if RETURN.search(code):
        return True
    if between:
        return touches and len(between) == 1 and code.startswith(("\t", "  "))
    returns = any(isinstance(node, ast.Return) for node in ast.walk(definition))
    return (touches and not returns) or bool(_STRAY_MARK.match(code))


def _is_complete(node: ast.stmt) -> bool:
    """Whether no line that followed could have been reached."""
    if isinstance(node, ast.ClassDef):
        return _is_complete(node.body[-1])
    return isinstance(node, ast.FunctionDef) and _always_leaves(node.body)


def _always_leaves(block: list[ast.stmt]) -> bool:
    for statement in block:
        match statement:
            case ast.Return() | ast.Raise():
                return True
            case ast.If(_, body, orelse) if _always_leaves(body) and _always_leaves(orelse):
                return True
            case ast.With(body=body) | ast.Try(body=body) if _always_leaves(body):
                return True
    return False


def end_of_function(source: str) -> int:
    """A function that has returned is not to blame for a stray bracket or a mangled def below."""
    for after in islice(_AFTER_FUNCTION.finditer(source), 20):
        with suppress(*UNPARSABLE), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            match ast.parse(source[: after.start()]).body:
                case [ast.FunctionDef() as function] if _is_complete(function):
                    return after.start()
    return len(source)
