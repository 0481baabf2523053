"""Edits of a call: another function, another axis or option, its arguments, or no call at all."""

import ast
from collections.abc import Iterator

from mlgrade.diagnosis.lines.expressions import ALONG, REDUCTIONS, swaps, with_part
from mlgrade.diagnosis.lines.facts import ARRAYS, NUMERIC, Change, Facts
from mlgrade.diagnosis.lines.listing import Spot, called

# Functions that are taken for one another. Within a family, neighbours are confused most.
_FAMILIES = (
    *("sum mean median max min prod cumsum", "max min argmin argmax", "argmax max", "std var mean"),
    *("maximum minimum", "max maximum", "min minimum", "any all", "sort argsort", "argmin min"),
    *("log log2 log10 log1p exp", "exp expm1 exp2", "sqrt square abs sign", "sin cos tan tanh"),
    *("floor ceil round int", "int float", "zeros ones", "empty zeros", "zeros_like ones_like"),
    *("dot outer multiply", "matmul multiply", "inv pinv", "eig eigh", "eigvals eigvalsh"),
    *("cov corrcoef", "triu tril", "diag trace", "hstack vstack column_stack", "stack concatenate"),
    *("tile repeat", "cumsum cumprod", "nanmean mean", "nansum sum", "nanstd std", "nanmax max"),
    *("append extend", "add update", "lower upper", "strip lstrip rstrip", "keys values items"),
    *("set list sorted", "len sum", "union intersection difference", "logical_and logical_or"),
    *("count size nunique sum", "idxmax idxmin", "idxmax max", "nlargest nsmallest", "head tail"),
    *("first last", "ffill bfill", "isna notna", "isnull notnull", "agg transform", "cut qcut"),
    *("diff pct_change shift", "sort_values sort_index", "cummax cummin cumsum", "floor trunc"),
    *("softmax log_softmax", "relu sigmoid tanh", "cross_entropy nll_loss", "mse_loss l1_loss"),
    *("rand randn", "uniform normal", "bisect_left bisect_right", "popleft pop", "asarray array"),
    *(f"max_pool{n}d avg_pool{n}d" for n in (1, 2, 3)),
    *(f"MaxPool{n}d AvgPool{n}d" for n in (1, 2, 3)),
    *(
        "ReLU Sigmoid Tanh GELU LeakyReLU",
        "Softmax LogSoftmax",
        "relu gelu leaky_relu",
        "train eval",
    ),
    *("binary_cross_entropy binary_cross_entropy_with_logits", "startswith endswith", "find rfind"),
)
_SIBLINGS = {
    name: {
        other: min(abs(family.index(name) - n) - 1, 1)
        for family in map(str.split, _FAMILIES[::-1])
        if name in family
        for n, other in enumerate(family)
        if other != name
    }
    for name in " ".join(_FAMILIES).split()
}
_BUILT_IN = ("sum", "max", "min", "any", "all", "abs", "round", "int", "float", "len", "set")
_BUILT_IN += ("list", "sorted")  # type: ignore[assignment]
_OPTIONS = {
    "std var nanstd nanvar": "ddof=0 ddof=1 unbiased=False",
    "cov corrcoef": "rowvar=False bias=True",
    "sorted sort": "reverse=True descending=True",
    "argsort": "descending=True kind='stable'",
    "sort_values sort_index rank": "ascending=False",
    "rank": "method='min' method='dense' pct=True",
    "norm": "ord=1 ord=2",
    "svd": "full_matrices=False",
    "searchsorted": "side='right'",
    "digitize": "right=True",
    "cut": "right=False include_lowest=True",
    "value_counts crosstab": "normalize=True dropna=False normalize='index'",
    "groupby": "dropna=False as_index=False sort=False",
    "merge join": "how='left' how='outer' how='inner'",
    "rolling": "min_periods=1 center=True",
    "ewm": "adjust=False",
    "drop_duplicates duplicated": "keep='last'",
    "reset_index": "drop=True",
    "pivot_table": "aggfunc='sum' fill_value=0",
    "zeros_like ones_like empty_like full_like array asarray zeros full": "dtype=float dtype=int",
    "triu tril triu_indices tril_indices": "k=1 k=-1 diagonal=1 diagonal=-1",
    "enumerate": "start=1",
    "linspace": "endpoint=False",
    "choice": "replace=False",
    "topk": "largest=False",
    "cross_entropy mse_loss nll_loss kl_div": "reduction='sum' reduction='batchmean'",
}
_OPTIONS_OF = {
    name: [o for names, known in _OPTIONS.items() if name in names.split() for o in known.split()]
    for name in " ".join(_OPTIONS).split()
}


def changes(facts: Facts, spot: Spot) -> Iterator[Change]:
    """Other forms of a call."""
    node, name = spot.node, called(spot.node)
    if not isinstance(node, ast.Call) or not name or name in ("super", "isinstance"):
        return
    function = facts.listing[node.func].text
    receiver = getattr(node.func, "value", None)
    is_method = receiver is not None and facts.seen(receiver).kind != "other"
    args = [ast.unparse(a) if isinstance(a, ast.Starred) else facts.text(a) for a in node.args]
    keywords = {k.arg: facts.listing[k].text for k in node.keywords}
    operand = receiver if is_method else next(iter(node.args), None)

    def call(given: list[str] = args, *more: str, without: object = "", use: str = function) -> str:
        kept = [text for key, text in keywords.items() if key != without]
        return f"{use}({', '.join([*given, *kept, *more])})"

    for other, rarity in _SIBLINGS.get(name, {}).items():
        use = function.removesuffix(name) + other
        use = use if receiver or other in _BUILT_IN else f"__np__.{other}"
        yield Change("function", rarity, call(use=use), name)
    own = [s.name for s in facts.listing.sources if not s.owner]
    for other in own if function in own else ():
        yield Change("function", 1, call(use=other), name)
    for swapped in swaps(args) if len(args) < 7 else ():
        yield Change("order", 0, call(swapped))
    if is_method and len(args) == 1 and receiver:
        yield Change("order", 1, f"{args[0]}.{name}({facts.text(receiver)})")
    for key in keywords:
        kind = "axis" if key in ("axis", "dim") else "shape" if "keepdim" in str(key) else "option"
        yield Change(kind, 0, call(without=key), name)
    for unused in [v.name for v in facts.variables(spot) if v.unused][:2]:
        yield Change("option", 1, call([*args, unused]), name)
    if len(args) > 1:
        yield Change("index" if "range" in name else "option", 1, call(args[:-1]), name)
    if name in ("range", "arange") and args:
        others = [["1", args[0]], ["1", f"{args[0]} + 1"], [f"{args[0]} - 1", "-1", "-1"]]
        for bounds in others if len(args) == 1 else [args[1:2], [f"{a} + 1" for a in args[:2]]]:
            yield Change("index", 1, call(bounds))
    for option in _OPTIONS_OF.get(name, ()):
        yield Change("option", 0, call(args, option, without=option.partition("=")[0]), name)
    seen = facts.seen(operand)
    if (name in REDUCTIONS or name in ALONG) and (receiver or seen.kind in ARRAYS):
        use = function if receiver else f"__np__.{name}"
        axis, keep = ("dim", "keepdim") if seen.kind == "tensor" else ("axis", "keepdims")
        key = next((key for key in keywords if key in ("axis", "dim")), "")
        kept = name in REDUCTIONS and not any("keepdim" in str(key) for key in keywords)
        for n in ("0", "1", "-1", "(0, 1)", "(1, 2)", "(0, 2, 3)")[: 3 + 3 * (len(seen.shape) > 2)]:
            options = [f"{key or axis}={n}"]
            yield Change("axis", 0, call(args, *options, without=key, use=use), name)
            options.append(f"{keep}=True")
            if kept and (len(seen.shape) > 1 or seen.kind == "unknown"):
                yield Change("axis", 1, call(args, *options, without=key, use=use), name)
        if kept:
            yield Change("shape", 0, call(args, f"{keep}=True", use=use))
    for part in [receiver] if is_method else node.args[:3]:
        if part and not isinstance(part, ast.Starred | ast.Constant | ast.GeneratorExp):
            yield Change("extra_step", int(part is not operand), facts.text(part))
    if operand:
        yield from _reordered(facts, node, operand)
    if name == "norm" and operand:
        yield Change("function", 1, call(use="__np__.sum").replace("(", "(abs", 1), name)


def _reordered(facts: Facts, outer: ast.Call, operand: ast.expr) -> Iterator[Change]:
    """f(g(x)) as g(f(x)), and f(a + b) as f(a) + b or as f(a) + f(b)."""
    inner: list[ast.AST] = []
    if isinstance(operand, ast.Call):
        inner = [getattr(operand.func, "value", operand), *operand.args[:1]]
    elif isinstance(operand, ast.BinOp):
        inner = [operand.left, operand.right]
    elif isinstance(operand, ast.UnaryOp):
        inner = [operand.operand]
    for part in inner:
        if part is not operand and facts.seen(part).kind in NUMERIC:
            applied = with_part(facts, outer, operand, facts.text(part))
            yield Change("grouping", 1, with_part(facts, operand, part, applied))
