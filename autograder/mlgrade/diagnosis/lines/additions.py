"""Edits that add what the student left out: a sign, a factor, a term, a transpose or a step."""

import ast
from collections.abc import Iterator

from mlgrade.diagnosis.lines.facts import ARRAYS, NUMERIC, SCALARS, Change, Facts
from mlgrade.diagnosis.lines.listing import LOOPS, Spot, called, variable

_PRODUCTS = (ast.Mult, ast.MatMult)
# For each kind of value: what could be missing around it, `{0}`, with how rare that is.
_STEPS = {
    "str": {"{0}.lower()": 1, "{0}.strip()": 2, "{0}.split()": 2},
    "list": {"set({0})": 1, "sorted({0})": 1, "{0}[::-1]": 1, "{0}[1:]": 2, "{0}[:-1]": 2}
    | {"__np__.array({0})": 2, "len({0})": 2, "sum({0})": 2, "tuple({0})": 2, "list({0})": 2}
    | {"sorted({0}, reverse=True)": 2},
    "set": {"sorted({0})": 1, "len({0})": 2},
    "tuple": {"{0}[0]": 1, "{0}[1]": 1, "list({0})": 2},
    "dict": {"{0}.values()": 1, "{0}.items()": 2, "len({0})": 2, "dict({0})": 2},
    "array": {
        "{0}.astype(float)": 2,
        "{0}.astype(bool)": 3,
        "__np__.sort({0})": 2,
        "__np__.unique({0})": 2,
    }
    | {"__np__.cumsum({0})": 2, "{0}[1:]": 2, "{0}[:-1]": 2, "__np__.diag({0})": 3}
    | {"{0}[::-1]": 1, "({0} > 0)": 3, "{0}[{0} > 0]": 2, "__np__.nan_to_num({0})": 3},
    "tensor": {"{0}.detach()": 2, "{0}.float()": 2, "{0}.softmax(-1)": 2, "{0}.sigmoid()": 3}
    | {"{0}.bool()": 2, "{0}.log_softmax(-1)": 2, "{0}.tanh()": 3},
    "frame": {"{0}.dropna()": 1, "{0}.fillna(0)": 1, "{0}.sort_index()": 1, "{0}.shift(1)": 2}
    | {"{0}.reset_index(drop=True)": 1, "{0}.reset_index()": 2, "{0}.drop_duplicates()": 2}
    | {"{0}.sort_values()": 2, "{0}.sort_values(ascending=False)": 2, "{0}.cumsum()": 3},
    "float": {"int({0})": 2, "round({0})": 3, "int(__np__.ceil({0}))": 3, "min({0}, 1)": 3},
}
_COPIES = {"array": "copy", "frame": "copy", "list": "copy", "dict": "copy", "tensor": "clone"}


def changes(facts: Facts, spot: Spot) -> Iterator[Change]:
    """The expression, with something more around it."""
    seen, text = facts.seen(spot.node), facts.text(spot.node)
    parent = spot.parent.node if spot.parent else None
    if isinstance(spot.node, ast.Constant) and seen.scale and isinstance(parent, ast.stmt):
        yield from (Change("factor", 2, f"{text} / {size}") for size in facts.sizes(spot))
    if isinstance(spot.node, ast.Constant) or isinstance(parent, ast.Expr):
        return
    if getattr(parent, "attr", "") in ("shape", "size", "ndim", "dtype"):
        return
    if getattr(parent, "test", None) is spot.node or _is_filter(spot):
        yield Change("condition", 1, f"not {text}")
        yield from (Change("condition", 1, always) for always in ("True", "False"))
    if variable(spot.node) and seen.kind in _COPIES and not isinstance(parent, ast.BinOp):
        yield Change("copy", 1, f"{text}.{_COPIES[seen.kind]}()")
    if getattr(parent, "iter", None) is spot.node:
        yield Change("order", 1, f"list({text})[::-1]")
    # A step is likelier to be missing from the end of a statement than from its middle.
    inner = int(not isinstance(parent, ast.stmt | ast.Tuple))
    for form, rarity in _STEPS.get(seen.kind, {}).items():
        yield Change("missing_step", min(rarity + inner * (rarity > 1), 3), form.format(text))
    if (
        seen.kind in ARRAYS
        and isinstance(parent, ast.Assign)
        and _is_updated(facts, parent.targets[0], spot)
    ):
        yield from (Change("start", 1, f"{text} * 0{more}") for more in ("", " + 1"))
    if seen.kind in ARRAYS:
        yield from _reshaped(text, seen.kind, len(seen.shape), inner)
    if seen.kind == "int":
        counts = isinstance(parent, ast.Slice | ast.Subscript) or "range" in called(
            parent or spot.node
        )
        kind, rarity = ("index", 0) if counts else ("term", 1)
        yield from (Change(kind, rarity, f"{text} {sign} 1") for sign in "+-")
        if counts:
            others = (v.name for v in facts.variables(spot) if v.seen.kind in ("int", "unknown"))
            yield from (Change("index", 2, f"{text} * {name}") for name in list(others)[-3:])
            return
    if seen.kind in NUMERIC:
        yield from _functions(text, seen.kind, inner)
        operator = getattr(parent, "op", None) if isinstance(parent, ast.BinOp) else None
        above = isinstance(operator, ast.Div) and getattr(parent, "left", None) is spot.node
        if not isinstance(operator, _PRODUCTS) and not above:  # or its parent has the same edit
            yield from _factors(facts, spot, text, inner)
        if not isinstance(operator, ast.Add | ast.Sub):
            yield from _terms(facts, spot, text, inner)


def _is_updated(facts: Facts, target: ast.expr, value: Spot) -> bool:
    """Whether a loop further down sets the variable that is assigned this value."""
    name = variable(target)
    later = (s for s in facts.reached if s.function == value.function and s.start > value.end)
    stores = (s for s in later if isinstance(getattr(s.node, "ctx", None), ast.Store))
    own = (s for s in stores if name and variable(s.node) == name)
    return any(isinstance(outer.node, LOOPS) for s in own for outer in s.ancestors())


def _is_filter(spot: Spot) -> bool:
    loops = getattr(spot.parent and spot.parent.node, "generators", ())
    return any(spot.node in loop.ifs for loop in loops)


def _reshaped(text: str, kind: str, axes: int, inner: int) -> Iterator[Change]:
    for index in ("0", "-1", ":, 0", ":, -1")[: 2 * axes] if kind != "frame" else ():
        yield Change("index", 2 + (axes == 1), f"{text}[{index}]")
    if axes > 1:
        yield Change("transpose", 0, f"{text}.T" if axes == 2 else f"{text}.swapaxes(-1, -2)")
        yield Change("shape", 2, f"{text}.reshape(-1)")
        yield Change("order", 2, f"{text}[:, ::-1]")
    if axes in (1, 2) and kind != "frame":
        yield Change("shape", axes, f"{text}[:, None]")
    for reduction in ("sum", "mean") if axes else ():
        for axis in ("", "0", "-1")[: 1 + 2 * (axes > 1)]:
            yield Change("missing_step", 1 + inner + bool(axis), f"{text}.{reduction}({axis})")
    wholes = ["{}.{}()"] * bool(axes) + ["{}.{}(0)", "{}.{}(-1)[..., None]"] * (axes > 1)
    for whole in wholes:
        for sign, reduction in (("-", "mean"), ("/", "sum"), ("-", "max"), ("/", "std")):
            rarity = 2 + (inner and reduction in ("max", "std"))
            yield Change("missing_step", rarity, f"{text} {sign} {whole.format(text, reduction)}")
        length = whole.format(f"({text} ** 2)", "sum")
        yield Change("missing_step", 2 + inner, f"{text} / {length} ** 0.5")


def _functions(text: str, kind: str, inner: int) -> Iterator[Change]:
    yield Change("sign", 1, f"-{text}")
    for form in ("abs({})", "{} ** 2", "{} ** 0.5"):
        yield Change("missing_step", 1, form.format(text))
    library = "{0}.{1}()" if kind == "tensor" else "__np__.{1}({0})"
    others = [library.format(text, name) for name in ("exp", "log")]
    clipped = f"max({text}, 0)" if kind in SCALARS else f"{text}.clip(0)"
    for other in (*others, f"1 - {text}", f"1 / {text}", clipped):
        yield Change("missing_step", 2, other)
    yield Change("missing_step", 3, library.format(text, "sign"))


def _factors(facts: Facts, spot: Spot, text: str, inner: int) -> Iterator[Change]:
    yield from (Change("factor", 1 + inner, f"{text} {sign} 2") for sign in "*/")
    for size in facts.sizes(spot):
        yield from (Change("factor", 1 + inner, f"{text} {sign} {size}") for sign in "/*")
        for other in (f"({size} - 1)", f"{size} ** 0.5"):
            yield Change("factor", 2 + inner, f"{text} / {other}")
    for name, seen, unused in facts.variables(spot)[:10]:
        if seen.kind in (*NUMERIC, "unknown"):
            rarity = 1 if unused else 2 + (inner or seen.kind in ARRAYS)
            yield from (Change("factor", rarity, f"{text} {sign} {name}") for sign in "*/")
            yield Change("factor", min(rarity + 1, 3), f"{text} * (1 - {name})")
    yield from (Change("factor", 1 + inner, f"{text} * {entry}") for entry in facts.missing(spot))
    for constant in facts.constants[:8]:
        if isinstance(constant, int | float) and constant not in (0, 1, 2, 0.5):
            yield from (Change("factor", 3, f"{text} {sign} {constant!r}") for sign in "*/")


def _terms(facts: Facts, spot: Spot, text: str, inner: int) -> Iterator[Change]:
    if facts.seen(spot.node).kind != "int":
        yield from (Change("term", 2, f"{text} {sign} 1") for sign in "+-")
    for name, seen, unused in facts.variables(spot)[:10]:
        if seen.kind in (*NUMERIC, "unknown"):
            rarity = 1 if unused else 2 + inner
            yield from (Change("term", rarity, f"{text} {sign} {name}") for sign in "+-")
    yield from (Change("term", 1 + inner, f"{text} + {entry}") for entry in facts.missing(spot))
    for constant in facts.constants[:8]:
        if isinstance(constant, float) and 0 < constant < 0.01:
            yield Change("term", 2, f"{text} + {constant!r}")
