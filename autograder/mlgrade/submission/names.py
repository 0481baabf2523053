"""The global names in compiled code. The compiler has already settled the scope of each."""

import sys
from collections.abc import Iterator
from opcode import opmap
from types import CodeType

_LOADS = ("LOAD_NAME", "LOAD_GLOBAL", "LOAD_FROM_DICT_OR_GLOBALS")
_READS = frozenset(opmap[name] for name in _LOADS if name in opmap)
_STORE_GLOBAL = frozenset({opmap["STORE_GLOBAL"]})
_STORES = _STORE_GLOBAL | {opmap["STORE_NAME"]}
# From Python 3.11 on, the lowest bit of this instruction's argument is a flag.
_FLAGGED = opmap["LOAD_GLOBAL"] if sys.version_info >= (3, 11) else None
_EXTENDED_ARG = opmap["EXTENDED_ARG"]


def bound(code: CodeType) -> list[str]:
    """The globals that a statement sets itself."""
    return list(dict.fromkeys(_operands(code, _STORES)))


def bound_by_functions(code: CodeType) -> set[str]:
    """The globals that a statement's functions declare and set."""
    return {name for inner in _nested(code) for name in _operands(inner, _STORE_GLOBAL)}


def read(code: CodeType) -> set[str]:
    """The globals that a statement or its functions read."""
    return {name for inner in _nested(code) for name in _operands(inner, _READS)}


def mentioned(code: CodeType) -> set[str]:
    """Every global, attribute and imported name in a statement."""
    return {name for inner in _nested(code) for name in inner.co_names}


def _nested(code: CodeType) -> list[CodeType]:
    found = [code]
    for each in found:
        found += [constant for constant in each.co_consts if isinstance(constant, CodeType)]
    return found


def _operands(code: CodeType, operations: frozenset[int]) -> Iterator[str]:
    """`dis` would do this ten times more slowly, for every statement of every student."""
    raw, extended = code.co_code, 0
    for operation, argument in zip(raw[::2], raw[1::2], strict=True):
        if operation in operations:
            yield code.co_names[(argument | extended) >> (operation == _FLAGGED)]
        extended = (argument | extended) << 8 if operation == _EXTENDED_ARG else 0
