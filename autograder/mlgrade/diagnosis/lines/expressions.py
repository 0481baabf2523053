"""Edits that change an operator, a constant, a name or an index that the student wrote."""

import ast
import itertools
import re
from collections.abc import Iterator

from mlgrade.diagnosis.lines.facts import ARRAYS, NUMERIC, SCALARS, Change, Facts, is_only_filled
from mlgrade.diagnosis.lines.listing import Spot, called, variable
from mlgrade.sandbox.tracing import Seen

SYMBOLS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.MatMult: "@",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.And: "and",
    ast.Or: "or",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.Is: "is",
    ast.IsNot: "is not",
}
# What each may have been meant as, the likeliest first.
OPERATORS = {
    "+": "- * |",
    "-": "+ / *",
    "*": "/ @ + ** -",
    "/": "* // -",
    "//": "/ %",
    "%": "// /",
    "**": "*",
    "@": "*",
    "&": "|",
    "|": "&",
    "^": "** &",
    "<<": ">>",
    ">>": "<<",
}
_ORDERS = ("<", "<=", ">", ">=", "==", "!=")
_OTHER_TESTS = {"in": ("not in",), "not in": ("in",), "is": ("is not", "=="), "is not": ("is",)}
_WORDS = (
    *("left right inner outer", "first last", "mean sum median min max count size nunique std"),
    *("min max dense average first", "any all", "index columns", "full same valid", "C F"),
)
# The functions that take an axis.
REDUCTIONS = {
    *("sum", "mean", "median", "max", "min", "amax", "amin", "prod", "std", "var", "norm", "any"),
    *("all", "argmax", "argmin", "logsumexp", "average", "nanmean", "nansum", "count_nonzero"),
    *("percentile", "quantile", "ptp"),
}
ALONG = {
    *("cumsum", "cumprod", "sort", "argsort", "softmax", "log_softmax", "concatenate", "cat"),
    *("stack", "flip", "diff", "roll", "repeat", "unique", "div", "sub", "dropna", "normalize"),
}
_SHAPING = ("reshape", "view", "unsqueeze", "squeeze", "expand_dims", "zeros", "ones", "empty")


def changes(facts: Facts, spot: Spot) -> Iterator[Change]:
    """Other forms of one expression."""
    text = facts.text
    match node := spot.node:
        case ast.BinOp():
            yield from _arithmetic(facts, node)
        case ast.UnaryOp(op, operand) if not isinstance(operand, ast.Constant):
            yield Change("sign" if isinstance(op, ast.USub) else "condition", 0, text(operand))
        case ast.Compare(left, [op], [right]):
            symbol = SYMBOLS[type(op)]
            for other in _OTHER_TESTS.get(symbol, _ORDERS):
                rare = (other in ("==", "!=")) != (symbol in ("==", "!="))
                yield Change("comparison", int(rare), f"{text(left)} {other} {text(right)}")
        case ast.Compare(left, [first, second], [middle, right]):
            for a, b in itertools.product(("<", "<="), repeat=2):
                if isinstance(first, ast.Lt | ast.LtE) and isinstance(second, ast.Lt | ast.LtE):
                    yield Change(
                        "comparison", 0, f"{text(left)} {a} {text(middle)} {b} {text(right)}"
                    )
        case ast.BoolOp(op, values):
            other = " or " if isinstance(op, ast.And) else " and "
            yield Change("condition", 0, other.join(map(text, values)))
            for kept in itertools.combinations(values, len(values) - 1):
                yield Change("condition", 1, f" {SYMBOLS[type(op)]} ".join(map(text, kept)))
        case ast.IfExp(test, body, orelse):
            yield Change("condition", 0, f"{text(orelse)} if {text(test)} else {text(body)}")
            yield from (Change("condition", 1, text(branch)) for branch in (body, orelse))
        case ast.Constant(value):
            yield from _constants(facts, spot, value)
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value) | float(value))):
            yield from _constants(facts, spot, -value)
        case ast.Attribute(value, "T" | "mT"):
            yield Change("transpose", 0, text(value))
        case ast.Attribute(value, "size"):
            yield Change("index", 0, f"len({text(value)})")
        case ast.Attribute(ast.Name(), "inf"):
            yield from (Change("constant", 1, other) for other in (f"-{spot.text}", "0"))
        case ast.Subscript():
            yield from subscripts(facts, node)
        case ast.Tuple(parts) | ast.List(parts) if 1 < len(parts) < 6:
            form = "({},)" if isinstance(node, ast.Tuple) else "[{}]"
            for swapped in swaps([text(part) for part in parts]):
                yield Change("order", 0, form.format(", ".join(swapped)))
    yield from _names(facts, spot)


def swaps(parts: list[str]) -> Iterator[list[str]]:
    """The parts, with each two of them exchanged."""
    for i, j in itertools.combinations(range(len(parts)), 2):
        yield [parts[{i: j, j: i}.get(k, k)] for k in range(len(parts))]


def _arithmetic(facts: Facts, node: ast.BinOp) -> Iterator[Change]:
    left, symbol, right = facts.text(node.left), SYMBOLS[type(node.op)], facts.text(node.right)
    arrays = all(facts.seen(side).kind in ARRAYS for side in (node.left, node.right))
    for rank, other in enumerate(OPERATORS[symbol].split()):
        if other != "@" or arrays:
            kind = "sign" if {symbol, other} == {"+", "-"} else "operator"
            if other == "/" and isinstance(getattr(node.left, "op", None), ast.Div):
                kind = "grouping"  # a / 2 * h
            yield Change(kind, min(rank, 2) * (other not in ("@", "//")), f"{left} {other} {right}")
    if symbol not in "*&|" and (symbol != "+" or facts.seen(node).kind not in NUMERIC):
        yield Change(
            {"-": "sign", "@": "transpose"}.get(symbol, "order"), 0, f"{right} {symbol} {left}"
        )
    if symbol == "*" and isinstance(node.left, ast.List) and len(node.left.elts) == 1:
        yield Change("copy", 0, f"[{facts.text(node.left.elts[0])} for _ in range({right})]")
    if arrays and symbol in "*@":
        yield Change("operator", 1, f"{left}[:, None] * {right}")
        yield Change("transpose", 1, f"{left}.T @ {right}.T")
        yield Change("transpose", 0, f"{left}.T @ {right}".replace(".T.T", "").removesuffix(".T"))
        yield Change("transpose", 0, f"{left.removesuffix('.T')} @ {right}.T")
    dropped = "factor" if symbol in "*/" else "extra_step"
    yield Change(dropped, 0, left)
    yield Change(dropped, int(symbol not in "+*"), right)
    if isinstance(inner := node.left, ast.BinOp):
        a, first, b = facts.text(inner.left), SYMBOLS[type(inner.op)], facts.text(inner.right)
        yield Change("grouping", 0, f"{a} {first} ({b} {symbol} {right})")
        yield Change("grouping", 1, f"({a} {symbol} {right}) {first} {b}")
        yield Change("grouping", 1, f"({a} {symbol} {right}) {first} ({b} {symbol} {right})")
        yield Change("order", 2, f"({a} {first} {right}) {symbol} {b}")
    if isinstance(inner := node.right, ast.BinOp):
        b, second, c = facts.text(inner.left), SYMBOLS[type(inner.op)], facts.text(inner.right)
        yield Change("grouping", 0, f"({left} {symbol} {b}) {second} {c}")
        yield Change("order", 2, f"{b} {symbol} ({left} {second} {c})")
    if isinstance(call := node.left, ast.Call) and symbol in ("**", "*", "/", "-", "+"):
        # sum(x) ** 2, where sum(x ** 2) was meant.
        receiver = getattr(call.func, "value", None)
        for part in (
            [receiver] if receiver and facts.seen(receiver).kind in ARRAYS else call.args[:1]
        ):
            moved = with_part(facts, call, part, f"({facts.text(part)} {symbol} {right})")
            yield Change("grouping", 1, moved)


def with_part(facts: Facts, whole: ast.AST, part: ast.AST, text: str) -> str:
    """The text of `whole`, with other text for one part of it."""
    outer, inner = facts.listing[whole], facts.listing.get(part)
    if not inner:
        return outer.text
    return outer.text[: inner.start - outer.start] + text + outer.text[inner.end - outer.start :]


def _role(facts: Facts, spot: Spot) -> tuple[str, str]:
    """The kind of repair that another number would be here, and the function that it concerns."""
    for outer in spot.ancestors():
        match outer.node:
            case ast.keyword("axis" | "dim") if outer.parent:
                return "axis", called(outer.parent.node)
            case ast.keyword() if outer.parent:
                return "option", called(outer.parent.node)
            case ast.Call(function, given) if called(outer.node) in REDUCTIONS | ALONG:
                is_method = facts.seen(getattr(function, "value", None)).kind in ARRAYS
                axis = (
                    given[int(not is_method) :][:1] if isinstance(function, ast.Attribute) else []
                )
                by_place = called(outer.node) not in (
                    "percentile",
                    "quantile",
                    "norm",
                    "roll",
                    "repeat",
                    "diff",
                )
                if by_place and axis == [spot.node]:
                    return "axis", called(outer.node)
                break
            case ast.Call() if called(outer.node) in _SHAPING:
                return "shape", ""
            case ast.Call() if called(outer.node) in ("range", "arange", "enumerate"):
                return "index", ""
            case ast.Subscript():
                return "index", ""
            case ast.Call() | ast.stmt():
                break
    return "constant", ""


def _constants(facts: Facts, spot: Spot, value: object) -> Iterator[Change]:
    kind, subject = _role(facts, spot)
    others: dict[str, int] = {}
    if isinstance(value, bool):
        others = {repr(not value): 0}
    elif isinstance(value, str):
        family = [word for words in _WORDS if value in words.split() for word in words.split()]
        known = [each for each in facts.constants if isinstance(each, str) and len(each) < 40]
        others = dict.fromkeys(map(repr, (*family, *known[:12])), 1)
        kind = "name" if kind == "index" else kind
    elif isinstance(value, int | float):
        near = [value + 1, value - 1, 0, 1] if isinstance(value, int) else [0.0, 1.0, 1 - value]
        far = [-value, 2, -1, value * 2] + ([value / 2, float(value)] if kind == "constant" else [])
        used = [c for c in facts.constants if type(c) in (int, float) and kind != "axis"]
        others = dict.fromkeys(map(repr, (*far, *used[:10])), 1)
        others |= dict.fromkeys(map(repr, near), 0)
        if kind == "constant" and spot.parent and isinstance(spot.parent.node, ast.Assign):
            others |= {"__np__.inf": 1, "-__np__.inf": 1}
        if kind == "constant" and value:
            others |= {repr(value * 100): 2, repr(value / 100): 2}  # a share, or a percentage
        if kind != "axis":
            scalars = (v for v in facts.variables(spot) if v.seen.kind in (*SCALARS, "unknown"))
            others |= dict.fromkeys(facts.sizes(spot), 2)
            others |= {v.name: 0 if v.unused else 2 for v in itertools.islice(scalars, 6)}
    for text, rarity in others.items():
        yield Change(kind, rarity, text, subject)


def subscripts(facts: Facts, node: ast.Subscript) -> Iterator[Change]:
    """Other ways to index. These suit the target of an assignment too."""
    base = facts.text(node.value)
    parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    texts = [ast.unparse(part) for part in parts]
    kind = "shape" if "None" in texts or "np.newaxis" in texts else "transpose"
    for swapped in swaps(texts):
        yield Change(kind, 0, f"{base}[{', '.join(swapped)}]")
    if len(parts) == 1 and len(facts.seen(node.value).shape) > 1:
        yield Change("transpose", 0, f"{base}[:, {texts[0]}]")
        yield Change("transpose", 1, f"{base}[:, {texts[0]}].T")
    elif len(parts) == 2 and texts[0] == ":":
        yield Change("transpose", 1, f"{base}[{texts[1]}].T")
    if isinstance(inner := node.value, ast.Subscript) and len(parts) == 1:
        first = ast.unparse(inner.slice)
        yield Change("order", 0, f"{facts.text(inner.value)}[{texts[0]}][{first}]")
    for n, part in enumerate(parts):
        for rarity, other in _slices(facts, part) if isinstance(part, ast.Slice) else ():
            yield Change(
                "index", rarity, f"{base}[{', '.join([*texts[:n], other, *texts[n + 1 :]])}]"
            )
    yield Change("shape" if kind == "shape" else "extra_step", 1, base)


def _slices(facts: Facts, part: ast.Slice) -> Iterator[tuple[int, str]]:
    low, high, step = (facts.text(x) if x else "" for x in (part.lower, part.upper, part.step))
    step = step and f":{step}"
    yield from ((0, f"{new}:{high}{step}") for new in ([""] if low else ["1"]))
    yield from ((0, f"{low}:{new}{step}") for new in ([""] if high else ["-1"]))
    if bool(low) != bool(high):
        end = low or high
        for other in (f"{end}:", f":{end}", f"-{end}:", f":-{end}", f":-{end} - 1:-1", end):
            yield 1, other
    if low and high:
        yield 1, f"{low} + 1:{high} + 1{step}"
        yield 1, f"{low} - 1:{high} - 1{step}"
        yield 1, f"{low}:{low} + {high}{step}"


def _names(facts: Facts, spot: Spot) -> Iterator[Change]:
    own, name = facts.seen(spot.node), variable(spot.node)
    local = any(other.name == name for other in facts.variables(spot))
    if isinstance(spot.node, ast.Constant) or (own.kind in ("other", "pandas") and not local):
        return
    sized = called(spot.node) == "len" or ".shape[" in spot.text[-10:]
    fitting = [v for v in facts.variables(spot) if _could_replace(v.seen, own)]
    for other in fitting[:10]:
        same = other.seen.shape == own.shape
        rarity = (0 if same else 1) if name else 2 if same or sized else 3
        if (
            not name
            and spot.text.endswith(")")
            and re.search(rf"[( ]{re.escape(other.name)}\)\)", spot.text)
        ):
            yield Change("extra_step", 1, other.name)  # two calls too many
        rarity += 2 * is_only_filled(spot)
        yield Change("name" if name else "expression", rarity - other.unused, other.name)
    if own.kind in SCALARS and (name or sized):
        yield from (Change("name", 1, size) for size in facts.sizes(spot))
        numbers = [c for c in facts.constants if type(c) in (int, float)]
        yield from (Change("name", 2, repr(c)) for c in dict.fromkeys([1, 0, 2, *numbers[:4]]))
        for held, seen, _ in facts.variables(spot)[:8]:
            if seen.kind in ("array", "tensor", "list", "dict"):
                whole = f"{held}.values()" if seen.kind == "dict" else held
                total = f"{held}.sum()" if seen.kind in ARRAYS else f"sum({whole})"
                yield from (Change("name", 2, text) for text in (total, f"len({held})"))


def _could_replace(other: Seen, own: Seen) -> bool:
    if "unknown" in (other.kind, own.kind) or other.kind == own.kind:
        return True
    families = (SCALARS, ("array", "list", "frame", "tuple", "set", "dict"))
    return any(other.kind in family and own.kind in family for family in families)
