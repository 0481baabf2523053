"""Argument checks, kept apart so that a function's body is its formula and nothing else."""

import functools
import inspect
import math
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np

from mlref._types import Array, Indices

P = ParamSpec("P")
R = TypeVar("R")
# A rule returns the converted value, or raises a ValueError that completes "<argument> ...".
# It also gets the sizes of the axes that earlier arguments have named.
Rule = Callable[[Any, dict[str, int]], Any]
# A relation sees the converted arguments and the named sizes, and raises a whole message.
Relation = Callable[[dict[str, Any]], None]


def validated(*relations: Relation, **rules: Rule) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Check and convert the named arguments, in the order given, and then the relations."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def checked(*args: P.args, **kwargs: P.kwargs) -> R:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            sizes: dict[str, int] = {}
            for name, rule in rules.items():
                try:
                    bound.arguments[name] = rule(bound.arguments[name], sizes)
                except ValueError as error:
                    raise ValueError(f"{name} {error}") from None
            for relation in relations:
                relation(sizes | bound.arguments)
            return function(*bound.args, **bound.kwargs)

        return checked

    return decorate


def array(*axes: str) -> Rule:
    """A float array with these named axes; of any shape when none is named."""

    def rule(value: Any, sizes: dict[str, int]) -> Array:
        try:
            result = np.asarray(value, dtype=float)
        except (TypeError, ValueError):
            raise ValueError("must be an array of numbers") from None
        if not axes:
            return result
        wanted = ", ".join(f"{axis}={sizes[axis]}" if axis in sizes else axis for axis in axes)
        if result.ndim != len(axes) or any(
            sizes.setdefault(axis, size) != size
            for axis, size in zip(axes, result.shape, strict=True)
        ):
            raise ValueError(f"must have shape ({wanted}), not {result.shape}")
        return result

    return rule


def labels(*axes: str, among: tuple[int, int] = (-1, 1)) -> Rule:
    """An array whose entries all come from a pair of labels."""

    def rule(value: Any, sizes: dict[str, int]) -> Array:
        result: Array = array(*axes)(value, sizes)
        if not np.all((result == among[0]) | (result == among[1])):
            raise ValueError(f"must hold only the labels {among[0]} and {among[1]}")
        return result

    return rule


def number(
    *, above: float = -math.inf, at_least: float = -math.inf, below: float | None = math.inf
) -> Rule:
    """A real number in a range. With `below=None` it may be infinite."""

    def rule(value: Any, sizes: dict[str, int]) -> float:
        result = array()(value, sizes)
        if result.ndim != 0:
            raise ValueError(f"must be one number, not an array of shape {result.shape}")
        if not result > above:
            raise ValueError(f"must be above {above}, not {value}")
        if not result >= at_least:
            raise ValueError(f"must be at least {at_least}, not {value}")
        if below is not None and not result < below:
            raise ValueError(f"must be below {below}, not {value}")
        return float(result)

    return rule


def integer(*, at_least: int = 0) -> Rule:
    """A whole number, of any size."""

    def rule(value: Any, sizes: dict[str, int]) -> int:
        try:
            whole = bool(value == int(value))
        except (TypeError, ValueError, OverflowError):
            whole = False
        if not whole or value < at_least:
            raise ValueError(f"must be a whole number of at least {at_least}, not {value!r}")
        return int(value)

    return rule


def positive_definite(axis: str) -> Rule:
    """A positive definite matrix, symmetric up to rounding."""

    def rule(value: Any, sizes: dict[str, int]) -> Array:
        result: Array = array(axis, axis)(value, sizes)
        if not result.size or not np.all(np.isfinite(result)):
            raise ValueError("must be finite and not empty")
        if np.max(np.abs(result - result.T)) > 1e-8 * np.max(np.abs(result)):
            raise ValueError("must be symmetric")
        try:
            np.linalg.cholesky(result)
        except np.linalg.LinAlgError:
            raise ValueError("must be positive definite") from None
        return result

    return rule


def index_arrays(axis: str) -> Rule:
    """A list of arrays, each of distinct positions along an axis that is already named."""

    def rule(value: Any, sizes: dict[str, int]) -> list[Indices]:
        try:
            groups = [np.asarray(group, dtype=float) for group in value]
        except (TypeError, ValueError):
            raise ValueError("must be a list of arrays of indices") from None
        positions = np.arange(sizes[axis])
        for group in groups:
            if group.ndim != 1 or len(np.intersect1d(group, positions)) != len(group):
                raise ValueError(f"must hold arrays of distinct indices from 0 to {positions[-1]}")
        return [group.astype(np.intp) for group in groups]

    return rule


def ordered(low: str, high: str, *, strictly: bool = False) -> Relation:
    """One argument is at most another argument, or at most the size of a named axis."""

    def relation(values: dict[str, Any]) -> None:
        if values[low] > values[high] or (strictly and values[low] == values[high]):
            limit = f"{'below' if strictly else 'at most'} {high} = {values[high]}"
            raise ValueError(f"{low} must be {limit}, not {values[low]}")

    return relation


def filled(inner: Rule, *, longest: float = math.inf) -> Rule:
    """A non-empty, finite array whose last axis has at most `longest` entries."""

    def rule(value: Any, sizes: dict[str, int]) -> Array:
        result: Array = inner(value, sizes)
        if result.size == 0 or not np.all(np.isfinite(result)):
            raise ValueError("must be non-empty and finite")
        if result.shape[-1] > longest:
            raise ValueError(f"must cover at most {longest} points, not {result.shape[-1]}")
        return result

    return rule


def items(*, longest: float = math.inf) -> Rule:
    """A non-empty collection of anything, as a list."""

    def rule(value: Any, sizes: dict[str, int]) -> list[Any]:
        try:
            result = list(value)
        except TypeError:
            raise ValueError(f"must be a list, not {value!r}") from None
        if not result:
            raise ValueError("must not be empty")
        if len(result) > longest:
            raise ValueError(f"must have at most {longest} entries, not {len(result)}")
        return result

    return rule


def subset(axis: str) -> Rule:
    """Distinct indices along a named axis, perhaps none, as a list."""

    def rule(value: Any, sizes: dict[str, int]) -> list[int]:
        try:
            result = [integer()(index, sizes) for index in value]
            valid = len(set(result)) == len(result) and all(i < sizes[axis] for i in result)
        except (TypeError, ValueError):
            valid = False
        if not valid:
            raise ValueError(f"must hold distinct indices from 0 to {sizes[axis] - 1}")
        return result

    return rule


def finite(*axes: str) -> Rule:
    """An array with no NaN or infinity."""

    def rule(value: Any, sizes: dict[str, int]) -> Array:
        result: Array = array(*axes)(value, sizes)
        if not np.all(np.isfinite(result)):
            raise ValueError("must hold only finite numbers")
        return result

    return rule


def both_labels(axis: str) -> Rule:
    """Labels in {−1, +1}, with both present."""

    def rule(value: Any, sizes: dict[str, int]) -> Array:
        result: Array = labels(axis)(value, sizes)
        if not (np.any(result > 0) and np.any(result < 0)):
            raise ValueError("must hold both of the labels -1 and 1")
        return result

    return rule


def gram(axis: str) -> Rule:
    """A matrix that is symmetric and positive semi-definite, up to generous rounding."""

    def rule(value: Any, sizes: dict[str, int]) -> Array:
        result: Array = finite(axis, axis)(value, sizes)
        slack = 1e-6 * np.linalg.norm(result)
        if np.any(np.abs(result - result.T) > slack) or np.any(np.linalg.eigvalsh(result) < -slack):
            raise ValueError("must be symmetric and positive semi-definite")
        return result

    return rule
