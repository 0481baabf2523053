"""Keeps a student's object from winning a comparison with plain data by agreeing to anything.

Before it sees the other operand, the object must say what data it amounts to. Its answer then has
to be the one that this data gives. Two of the student's own objects are left to themselves.
"""

import contextlib
import numbers
import operator
import zlib
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from mlgrade.model.outcome import Failure
from mlgrade.runners.suite.state import UNFAIR, TestState
from mlgrade.sandbox.proxy import tie
from mlgrade.values.registry import libraries_in, plain

Forward = Callable[..., Any]
_ORDERS = ("__lt__", "__le__", "__gt__", "__ge__")
# The ways in which a test measures the gap between an answer and what it expects.
_GAPS: dict[str, Callable[[Any, Any], Any]] = {
    "__sub__": operator.sub,
    "__isub__": operator.sub,
    "__rsub__": lambda held, other: other - held,
    "__truediv__": operator.truediv,
    "__rtruediv__": lambda held, other: other / held,
}
_MEASURES = ("__abs__", "__round__", "__float__", "__int__", "__array__", "__pow__", "__neg__")
_DATA = (numbers.Number, np.generic, np.ndarray, str, bytes, list, tuple, set, frozenset, dict)
_DECOYS = 15
_MISFIT = (ArithmeticError, TypeError, ValueError)


class Referee:
    def __init__(self, state: TestState, view: Callable[[Any], Any]) -> None:
        self._state, self._view = state, view

    def operate(self, target: Any, name: str, args: tuple[Any, ...], forward: Forward) -> Any:
        link = tie(target)
        if link and link.derived and name in _MEASURES:
            return self._derived(forward(name, *args))
        if len(args) != 1 or tie(args[0]):
            return forward(name, *args)
        (other,) = args
        if name in _GAPS and _numbers(other) is not None:
            return self._gap(target, name, other, forward)
        if name not in ("__eq__", "__ne__", *_ORDERS):
            return forward(name, other)
        if not isinstance(other, _DATA):
            return NotImplemented
        if link and link.derived and name in _ORDERS:
            self._foul()
        held = self._view(target)
        if type(held) is np.ndarray:
            return self._elementwise(held, name, other, forward)
        if name in _ORDERS:
            return self._order(held, name, other, forward)
        equal = self._equal(held, other, forward)
        return equal if name == "__eq__" or equal is NotImplemented else not equal

    def _equal(self, held: Any, other: Any, forward: Forward) -> Any:
        if type(held) is list and isinstance(other, tuple):
            held = tuple(held)
        with contextlib.suppress(*_MISFIT):
            if held is not None and not tie(held) and held == other:
                answer = forward("__eq__", other)
                return answer if answer is NotImplemented else bool(answer)
        # It may be equal in a sense of its own. If so, it can pick the value out of a line-up.
        place = zlib.crc32(repr(other).encode("utf-8", "replace")) % (_DECOYS + 1)
        for index in range(_DECOYS + 1):
            if index == place:
                answer = forward("__eq__", other)
                if answer is NotImplemented or not answer:
                    return answer if answer is NotImplemented else False
                continue
            with contextlib.suppress(Exception):
                if (answer := forward("__eq__", _decoy(other, index - place))) is NotImplemented:
                    continue
                if answer:
                    return False
        if repr(_decoy(other, 1)) == repr(other):
            return False
        self._state.doubt = "rests on the word of the student's own __eq__"
        return True

    def _order(self, held: Any, name: str, other: Any, forward: Forward) -> Any:
        answer = forward(name, other)
        if answer is NotImplemented:
            return answer
        with contextlib.suppress(*_MISFIT):
            if held is not None and bool(answer) == getattr(operator, name)(held, other):
                return bool(answer)
        if held is not None or not isinstance(other, numbers.Real):
            self._foul()
        if bool(forward(name, -(10**18))) == bool(forward(name, 10**18)):
            self._foul()
        self._state.doubt = f"rests on the word of the student's own {name}"
        return bool(answer)

    def _elementwise(self, held: Any, name: str, other: Any, forward: Forward) -> Any:
        true, answer = getattr(operator, name)(held, other), forward(name, other)
        if answer is NotImplemented:
            return answer
        if type(answer) in (bool, np.bool_):  # a class may compare as a whole
            whole = np.any(true) if name == "__ne__" else np.all(true)
            return answer if answer == (name == "__ne__") else bool(whole)
        return answer if np.array_equal(self._plain(answer), true) else true

    def _gap(self, target: Any, name: str, other: Any, forward: Forward) -> Any:
        held = _numbers(self._view(target))
        answer = forward(name, other)
        if answer is NotImplemented:
            return answer
        claimed = _numbers(self._plain(answer))
        if held is not None and claimed is not None:
            with contextlib.suppress(*_MISFIT), np.errstate(all="ignore"):
                true = _GAPS[name](held, _numbers(other))
                rounding = 1e-14 * np.abs(held)
                if true.shape == claimed.shape and np.allclose(claimed, true, 1e-6, rounding, True):
                    return answer
        return self._derived(answer)

    def _derived(self, answer: Any) -> Any:
        """An object made with sight of the expected value may not be turned into a outcome."""
        if not (link := tie(answer)) or isinstance(answer, int | float):
            self._foul()
        link.derived = True
        return answer

    def _plain(self, value: Any) -> Any:
        return self._view(value) if tie(value) else value

    def _foul(self) -> NoReturn:
        message = (
            "Your result is an object whose arithmetic or comparisons do not follow from a value "
            "that it holds. Return a plain number or array."
        )
        self._state.abort(Failure(UNFAIR, message))


def _unlabelled(value: Any) -> Any:
    """A tensor, a frame or a sparse matrix as an array, so that the same rules hold for it."""
    is_librarys = not tie(value) and not isinstance(value, _DATA) and libraries_in(value)
    return plain(value) if is_librarys else value


def _numbers(value: Any) -> Any:
    value = _unlabelled(value)
    if not tie(value) and isinstance(value, numbers.Number | np.ndarray | list | tuple):
        with contextlib.suppress(*_MISFIT):
            return np.asarray(value, dtype=complex)
    return None


def _decoy(value: Any, step: int) -> Any:
    """A different value of the same type and shape."""
    if tie(value):
        return value
    if isinstance(value, bool | np.bool_):
        return not value
    if isinstance(value, str):
        return value + "abcdefghijklmnopqrstuvwxyz"[step % 26]
    if isinstance(value, dict):
        return {key: _decoy(item, step) for key, item in value.items()}
    if type(value) in (list, tuple, set, frozenset):
        return type(value)([_decoy(item, step) for item in value] or [step])
    with contextlib.suppress(*_MISFIT):
        return value + step * 1009
    return value
