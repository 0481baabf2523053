"""`cached`, by which a class pays once for the parts of a check that no student affects."""

import functools
import inspect
import pickle
from collections.abc import Callable
from typing import Any

import numpy as np

_MAX_BYTES = 8 << 20  # for each function
_ENTRY_BYTES = 200  # about what a dictionary spends on one


def cached(function: Callable[..., Any]) -> Callable[..., Any]:
    """Remember the results of a function that depends on its arguments alone, and changes none.

    It may draw from an `rng` among them, which a remembered call advances just as far. Each
    result is a fresh copy, and that of a generator is a list. A call that is given anything but
    numbers, text, arrays and random generators simply runs.
    """
    results: dict[bytes, bytes] = {}
    size = 0

    @functools.wraps(function)
    def remembering(*args: Any, **kwargs: Any) -> Any:
        nonlocal size
        given = (*args, *kwargs.values())
        rngs = [each.bit_generator for each in given if isinstance(each, np.random.Generator)]
        parts = list(map(_contents, given))
        name = None if None in parts else pickle.dumps((parts, list(kwargs)))
        if name in results:
            value, states = pickle.loads(results[name])
            for rng, state in zip(rngs, states, strict=True):
                rng.state = state
            return value
        value = function(*args, **kwargs)
        value = list(value) if inspect.isgenerator(value) else value
        if name and size < _MAX_BYTES:
            try:
                stored = pickle.dumps((value, [rng.state for rng in rngs]))
            except (pickle.PicklingError, TypeError, AttributeError):  # it holds a function
                return value
            size += len(name) + len(stored) + _ENTRY_BYTES
            if size < _MAX_BYTES:
                results[name] = stored
        return value

    return remembering


def _contents(value: Any) -> object:
    """All that a function could learn from an argument, or None if that cannot be listed."""
    if type(value) is np.ndarray and value.dtype.kind in "biufc":
        return value.dtype.str, value.shape, value.tobytes()
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    return (value,) if type(value) in (bool, int, float, str, type(None)) else None
