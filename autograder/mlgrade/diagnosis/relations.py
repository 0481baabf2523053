"""How a wrong answer relates to the right one: a factor, an offset, a square, a missing row."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from mlgrade.diagnosis.evidence import Evidence, alike
from mlgrade.expectations.basic import norm
from mlgrade.expectations.values import Array, numbers
from mlgrade.model.report import Diagnosis


class _Pair(Struct, frozen=True):
    got: Array
    right: Array
    arguments: dict[str, Any]
    share: float = 1e-5
    whole: bool = False
    visible: bool = False


_Rule = tuple[str, str, Callable[[Array, Array], tuple[Any, Any]]]
# Each rule gives two things that are equal if it holds. g is the student's answer, e the expected.
_SHAPES: tuple[_Rule, ...] = (
    ("transposed", "is the transpose of the expected one", lambda g, e: (g.T, e)),
    ("row_missing", "lacks its first row or entry", lambda g, e: (g, e[1:])),
    ("row_missing", "lacks its last row or entry: one step too few?", lambda g, e: (g, e[:-1])),
    ("row_extra", "has one row or entry too many at the end", lambda g, e: (g[:-1], e)),
    ("row_extra", "has one row or entry too many at the start", lambda g, e: (g[1:], e)),
    ("last_row_only", "is only the last row or entry of the answer", lambda g, e: (g, e[-1])),
    ("first_row_only", "is only the first row or entry of the answer", lambda g, e: (g, e[0])),
    ("whole_history", "ends with the answer, which alone is wanted", lambda g, e: (g[-1], e)),
    ("sum_missing", "holds the terms, but they were never summed", lambda g, e: (g.sum(0), e)),
    ("sum_missing", "holds the terms, but they were never summed", lambda g, e: (g.sum(-1), e)),
    ("mean_missing", "holds the terms, but they were never averaged", lambda g, e: (g.mean(0), e)),
    ("minimum_missing", "holds all the values, not the smallest", lambda g, e: (g.min(), e)),
    ("maximum_missing", "holds all the values, not the largest", lambda g, e: (g.max(), e)),
    ("summed_too_far", "is the sum of all the expected entries", lambda g, e: (g, e.sum())),
    ("summed_too_far", "is the mean of all the expected entries", lambda g, e: (g, e.mean())),
    ("diagonal_only", "is only the diagonal of the expected matrix", lambda g, e: (g, np.diag(e))),
    ("flattened", "has the right entries, flattened", lambda g, e: (g, e.ravel())),
)
_VALUES: tuple[_Rule, ...] = (
    ("transposed", "is the transpose of the expected one", lambda g, e: (g, e.T)),
    ("squared", "is the square of the expected one", lambda g, e: (g, e**2)),
    ("half_power", "is half the expected one squared: ** 1 / 2?", lambda g, e: (g, e**2 / 2)),
    ("square_root", "is the square root of the expected one", lambda g, e: (g, np.sqrt(e))),
    ("reciprocal", "is 1 divided by the expected one", lambda g, e: (g, 1 / e)),
    ("complement", "is the opposite of the expected one, or 1 minus it", lambda g, e: (g, 1 - e)),
    ("absolute", "is the expected one without its sign", lambda g, e: (g, np.abs(e))),
    ("clipped", "is the expected one, with 0 for negative values", lambda g, e: (g, e * (e > 0))),
    ("logarithm", "is the logarithm of the expected one", lambda g, e: (g, np.log(e))),
    ("exponential", "is the exponential of the expected one", lambda g, e: (g, np.exp(e))),
    ("reversed", "is the expected one in reverse order", lambda g, e: (g, e[::-1])),
    ("truncated", "has lost its fractions: `//`, or integers?", lambda g, e: (g, np.trunc(e))),
    ("truncated", "has lost its fractions: `//`, or integers?", lambda g, e: (g, np.floor(e))),
    ("rounded", "is the expected one, rounded to whole numbers", lambda g, e: (g, np.round(e))),
    ("diagonal_only", "is right on its diagonal alone", lambda g, e: (g, np.diag(np.diag(e)))),
    ("triangle_only", "is filled in above its diagonal alone", lambda g, e: (g, np.triu(e))),
    ("triangle_only", "is filled in below its diagonal alone", lambda g, e: (g, np.tril(e))),
    (
        "repeated_row",
        "repeats the last row in every row: did you store one array many times without copying?",
        lambda g, e: (g, np.broadcast_to(e[-1], e.shape)),
    ),
)
# These would fit almost any answer of one or two rows.
_ROWS: tuple[_Rule, ...] = (
    (
        "repeated_row",
        "repeats the last row after its first: did you store one array many times without copying?",
        lambda g, e: (g, np.concatenate([e[:1], np.broadcast_to(e[-1], e[1:].shape)])),
    ),
    (
        "one_step_ahead",
        "is one row ahead: it starts where the expected one has its second row",
        lambda g, e: (g, np.concatenate([e[1:], g[-1:]])),
    ),
    (
        "one_step_behind",
        "is one row behind: its first row comes twice",
        lambda g, e: (g, np.concatenate([e[:1], e[:-1]])),
    ),
    (
        "first_row_wrong",
        "is right except for its first row or entry",
        lambda g, e: (g, np.concatenate([g[:1], e[1:]])),
    ),
    (
        "last_row_wrong",
        "is right except for its last row or entry",
        lambda g, e: (g, np.concatenate([e[:-1], g[-1:]])),
    ),
)
_FAMILIAR = {
    1.0: "1",
    2.0: "2",
    4.0: "4",
    math.sqrt(2): "√2",
    math.log(2): "log 2",
    math.log(10): "log 10",
}


def _pairs(evidence: Evidence, kind: str) -> tuple[str, list[_Pair]]:
    """What was compared on each failed case, if all failed in this way; then the passed cases."""
    failed = [trial for trial in evidence.cases if not trial.passed] or evidence.failed
    pairs, whats = [], set()
    for trial in failed:
        mismatch = trial.mismatch
        if not mismatch or mismatch.kind != kind or (right := numbers(mismatch.expected)) is None:
            return "", []
        share = min(max(3 * mismatch.rtol, 1e-5), 3e-3)
        whole = mismatch.expected.dtype.kind in "iuO"
        pairs.append(_Pair(mismatch.got, right, trial.call.arguments, share, whole, trial.visible))
        whats.add(mismatch.what)
    what = whats.pop()
    if whats or (len(pairs) < 2 and len(np.unique(pairs[0].right)) < 3):
        return "", []
    for trial in evidence.cases if kind == "value" else ():
        if trial.passed and trial.case:
            right = numbers(trial.case.answer) if what == evidence.what else None
            if right is None:
                return "", []
            pairs.append(_Pair(right, right, trial.call.arguments, pairs[0].share, pairs[0].whole))
    return what[0].upper() + what[1:], pairs


def _holds(rule: _Rule, pairs: list[_Pair]) -> bool:
    try:
        for pair in pairs:
            seen, predicted = rule[2](pair.got, pair.right)
            if not alike(seen, predicted, pair.right, pair.share):
                return False
            # A rule that predicts the right answer does not explain a wrong one, however near.
            wrong = seen is pair.got and not np.array_equal(seen, pair.right)
            if wrong and np.array_equal(predicted, pair.right):
                return False
    except (IndexError, ValueError, TypeError):  # the rule is for another number of axes
        return False
    return True


def _first_to_hold(rules: tuple[_Rule, ...], pairs: list[_Pair], what: str) -> Diagnosis | None:
    for rule in rules:
        if _holds(rule, pairs):
            return Diagnosis(rule[0], f"{what} {rule[1]}{'.' * (rule[1][-1] != '?')}")
    return None


def _value_rules(pairs: list[_Pair]) -> tuple[_Rule, ...]:
    long = any(p.got is not p.right and p.right.ndim and len(p.right) > 2 for p in pairs)
    return _VALUES + _ROWS * long


def shape(evidence: Evidence) -> Diagnosis | None:
    first = evidence.failed[0]
    if not first.mismatch or first.mismatch.kind != "shape":
        return None
    seen = str(first.mismatch) * first.visible
    what, pairs = _pairs(evidence, "shape")
    if pairs and (found := _first_to_hold(_SHAPES, pairs, what)):
        return replace(found, evidence=seen)
    what = first.mismatch.what
    return Diagnosis("wrong_shape", f"{what[0].upper()}{what[1:]} has the wrong shape.", seen)


def values(evidence: Evidence) -> Diagnosis | None:
    what, pairs = _pairs(evidence, "value")
    # Huge integers can differ and still be alike as floats; a rule that changes nothing would fit.
    if all(alike(p.got, p.right, p.right, 0.0) for p in pairs):
        return None
    everywhere = ", on every input." if len(pairs) > 1 else "."
    for name, scaled in (("constant_factor", True), ("constant_offset", False)):
        if text := _off_by(pairs, scaled):
            one = pairs[0].whole and text in ("plus 1", "minus 1")
            kind = (
                "off_by_one" if one else "wrong_sign" if text == "with its sign reversed" else name
            )
            return Diagnosis(kind, f"{what} is the expected one {text}{everywhere}")
    if found := _first_to_hold(_value_rules(pairs), pairs, what):
        return found
    gaps = [float(p.got - p.right) for p in pairs if p.whole and p.right.ndim == 0 and p.right > 9]
    if len(gaps) == len(pairs) and set(gaps) in ({0, 1}, {0, -1}) and abs(sum(gaps)) > 1:
        way = "large" if sum(gaps) > 0 else "small"
        return Diagnosis("off_by_one", f"{what} is sometimes 1 too {way}. How do you round?")
    return None


def between(got: Array, right: Array) -> Diagnosis | None:
    """How one wrong array relates to the right one, if it has enough values to rule out luck."""
    if len(np.unique(right)) < 3 or not (np.isfinite(got).all() and np.isfinite(right).all()):
        return None
    pairs, same_shape = [_Pair(got, right, {})], got.shape == right.shape
    if same_shape and alike(got, right, right):
        return None
    with np.errstate(all="ignore"):
        for name, scaled in (("constant_factor", True), ("constant_offset", False)):
            if same_shape and got.any() and (text := _off_by(pairs, scaled)):
                kind = "wrong_sign" if text == "with its sign reversed" else name
                return Diagnosis(kind, f"Your result is the expected one {text}.")
        return _first_to_hold(_value_rules(pairs) if same_shape else _SHAPES, pairs, "Your result")


def precision(evidence: Evidence) -> Diagnosis | None:
    what, pairs = _pairs(evidence, "value")
    if (
        not pairs
        or pairs[0].whole
        or any(norm(p.got - p.right) > 1e-3 * norm(p.right) for p in pairs)
    ):
        return None
    return Diagnosis("imprecise", f"{what} is close, but not as accurate as is asked.")


def _off_by(pairs: list[_Pair], scaled: bool) -> str | None:
    """Words for a factor or offset that fits every pair: a constant, perhaps times a quantity."""
    lead = pairs[0]
    if scaled:
        amount = float(np.sum(lead.got * lead.right) / np.sum(lead.right**2))
    else:
        amount = float(np.mean(lead.got - lead.right))

    def fits(amounts: list[float]) -> bool:
        for pair, by in zip(pairs, amounts, strict=True):
            predicted = pair.right * by if scaled else pair.right + by
            # A count that was rounded up after the slip is off by a little more.
            rounded = scaled and pair.whole and pair.right.ndim == 0 and pair.right > 50
            close = rounded and abs(pair.got - predicted) <= min(abs(by) + 1, abs(by - 1) * 5)
            if not close and not alike(pair.got, predicted, pair.right, pair.share):
                return False
        return True

    if not math.isfinite(amount) or amount == 0:
        return None
    for constant, words in _near(amount):
        if fits([constant] * len(pairs)):
            return _phrase(constant, words, "", 1, scaled)
    for name, power, sizes in _quantities(pairs):
        for constant, words in _near(amount / sizes[0]):
            # A quantity that never varies can be confused with any constant.
            trusted = len(set(sizes)) > 1 or (words == "1" and abs(power) == 1)
            if trusted and fits([constant * size for size in sizes]):
                return _phrase(constant, words, name, power, scaled)
    if fits([amount] * len(pairs)):
        verb = "times" if scaled else "plus" if amount > 0 else "minus"
        return f"{verb} {amount if scaled else abs(amount):.6g}"
    return None


def _near(amount: float) -> Iterator[tuple[float, str]]:
    """Familiar constants near `amount`. A leading slash means that one divides by it."""
    for value, name in _FAMILIAR.items():
        for constant, words in ((value, name), (1 / value, f"/{name}")):
            if abs(abs(amount) / constant - 1) < 0.03:
                yield math.copysign(constant, amount), words


def _phrase(constant: float, words: str, quantity: str, power: float, scaled: bool) -> str:
    quantity = {1: "", 2: "the square of ", 0.5: "the square root of "}[abs(power)] + quantity
    over = [words] * (words[0] != "/" and words != "1") + [quantity] * (
        bool(quantity) and power > 0
    )
    under = [words[1:]] * (words[0] == "/") + [quantity] * (power < 0)
    if not scaled:
        amount = " times ".join(over) or "1"
        return f"{'plus' if constant > 0 else 'minus'} " + " divided by ".join([amount, *under])
    parts = [*(f"times {x}" for x in over), *(f"divided by {x}" for x in under)]
    hint = " (logarithms here are natural)" * ("log" in words and not quantity)
    return " and ".join(parts + ["with its sign reversed"] * (constant < 0)) + hint


def _quantities(pairs: list[_Pair]) -> Iterator[tuple[str, float, list[float]]]:
    """Sizes and arguments that a slip may have multiplied by, with their value in each pair."""
    tables = [dict(_measure(pair.arguments)) for pair in pairs]
    for power in (1, -1, 2, -2, 0.5, -0.5):
        for name in tables[0]:
            base = np.array([table.get(name, 0.0) for table in tables], dtype=float)
            sizes = base**power
            if np.isfinite(sizes).all() and sizes[0]:
                here = f" ({base[0]:.6g} in the first wrong case)" * pairs[0].visible
                yield name + here, power, sizes.tolist()


def _measure(arguments: dict[str, Any]) -> Iterator[tuple[str, float]]:
    arrays = [(name, a) for name, value in arguments.items() if (a := numbers(value)) is not None]
    for name, array in sorted(arrays, key=lambda item: -item[1].ndim % 3):
        if array.ndim == 0:
            yield name, float(array)
        elif array.ndim == 1:
            yield f"the length of {name}", len(array)
            yield f"the length of {name} less one", len(array) - 1
            yield f"the norm of {name}", norm(array)
        else:
            yield f"the number of rows of {name}", len(array)
            yield f"the number of columns of {name}", array.shape[1]
            yield f"the number of rows of {name} less one", len(array) - 1
            yield f"the number of entries of {name}", array.size
