"""The kinds of data that cross the wire by value, with their exact types, for a test suite."""

import collections
import importlib
import inspect
import operator
import random
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from mlgrade.values.wire import check_random_state

_NUMPY = {kind for kind in np.sctypeDict.values() if np.dtype(kind).kind in "biufc"}
SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes, *_NUMPY})
_MAPPINGS = (dict, collections.OrderedDict, collections.Counter, collections.defaultdict)
_ARRAYS = (np.ndarray, np.matrix)
_RANDOM = (np.random.Generator, np.random.RandomState, random.Random)
MUTABLE = {
    kind.__name__: kind
    for kind in (list, set, bytearray, collections.deque, *_MAPPINGS, *_ARRAYS, *_RANDOM)
}
_MUTABLE = frozenset(MUTABLE.values())
_GLOBAL = {"random": random, "numpy": np.random}
_BITS = ("PCG64", "PCG64DXSM", "MT19937")
_SPAN = operator.attrgetter("start", "stop", "step")


def _late(module: str, name: str) -> Callable[..., Any]:
    return lambda *parts: operator.attrgetter(name)(importlib.import_module(module))(*parts)


def _parameter(name: str, kind: Any, default: Any, annotation: Any) -> inspect.Parameter:
    return inspect.Parameter(name, kind, default=default, annotation=annotation)


# By module and name, so that none has to be imported: how to take one apart, and to rebuild it.
FROZEN: dict[str, tuple[Callable[[Any], Any], Callable[..., Any]]] = {
    "builtins.tuple": (tuple, lambda *parts: parts),
    "builtins.frozenset": (tuple, lambda *parts: frozenset(part for part in parts)),
    "builtins.range": (_SPAN, range),
    "builtins.slice": (_SPAN, slice),
    "builtins.NotImplementedType": (lambda _: (), lambda: NotImplemented),
    "builtins.ellipsis": (lambda _: (), lambda: ...),
    "builtins.traceback": (lambda _: (), lambda: None),
    "numpy.str_": (lambda text: (str(text),), lambda text: np.str_(str(text))),
    "fractions.Fraction": (
        lambda x: (x.numerator, x.denominator),
        lambda *parts: _late("fractions", "Fraction")(*map(int, parts)),
    ),
    "decimal.Decimal": (lambda x: (str(x),), _late("decimal", "Decimal")),
    "datetime.date": (lambda x: (x.isoformat(),), _late("datetime", "date.fromisoformat")),
    "datetime.datetime": (lambda x: (x.isoformat(),), _late("datetime", "datetime.fromisoformat")),
    "datetime.timedelta": (
        lambda x: (x.days, x.seconds, x.microseconds),
        _late("datetime", "timedelta"),
    ),
    "inspect.Parameter": (lambda x: (x.name, int(x.kind), x.default, x.annotation), _parameter),
    "inspect.Signature": (
        lambda x: (x.return_annotation, *x.parameters.values()),
        lambda returns, *parts: inspect.Signature(parts, return_annotation=returns),
    ),
}


def is_mutable(value: Any) -> bool:
    """Whether each side keeps a copy of this value, in step with the other's."""
    kind = type(value)
    if kind in _ARRAYS:
        return value.dtype.kind in "biufcUSO"
    if kind is np.random.Generator:
        return type(value.bit_generator).__name__ in _BITS
    return kind in _MUTABLE


def contents(value: Any) -> tuple[Any, list[Any]]:
    """What a mutable value holds: data for the wire as it is, and the objects within."""
    kind = type(value)
    if kind in _MAPPINGS:
        return None, [*value, *value.values()]
    if kind in _ARRAYS:
        array = np.asarray(value)
        return (array.shape, list(array.flat)) if array.dtype.hasobject else (array, [])
    if kind in _RANDOM:
        return random_state(value), []
    return (bytes(value), []) if kind is bytearray else (None, list(value))


def snapshot(value: Any) -> tuple[Any, list[Any]]:
    data, items = contents(value)
    return _comparable(data), items


def has_changed(value: Any, before: tuple[Any, list[Any]]) -> bool:
    data, items = snapshot(value)
    same = data == before[0] and len(items) == len(before[1])
    return not (same and all(map(operator.is_, items, before[1])))


def _comparable(data: Any) -> Any:
    if type(data) is np.ndarray:
        return data.shape, data.tobytes()
    if type(data) is dict:
        return [_comparable(part) for part in data.values()]
    return data


def setting(value: Any) -> Any:
    """What is fixed when a mutable value is made."""
    if type(value) in _ARRAYS:
        return value.dtype.hasobject, value.flags.writeable, value.flags.fnc, value.dtype.str
    return getattr(value, "maxlen", None) or getattr(value, "default_factory", None)


def blank(name: str, fixed: Any, data: Any, size: int) -> Any:
    """A value for `fill`. It exists before its items do, because they may refer to it."""
    kind: Any = MUTABLE[name]
    if kind in _ARRAYS:
        objects, writeable, by_column, dtype = fixed
        if objects:
            return np.empty(size, object).reshape(data).view(kind).copy()
        if data.dtype.kind in "US" and np.dtype(dtype).itemsize * data.size < 1 << 25:
            data = data.astype(data.dtype.kind + str(int(dtype[2:])))
        array = data.view(kind).copy("F" if by_column else "C")
        array.flags.writeable = writeable
        return array
    if kind is np.random.Generator:
        return kind(getattr(np.random, _BITS[_BITS.index(data["bit_generator"])])(0))
    if kind is collections.deque:
        return kind(maxlen=fixed)
    return kind(fixed) if kind is collections.defaultdict else kind()


def fill(value: Any, data: Any, items: list[Any]) -> None:
    kind = type(value)
    if kind in _RANDOM:
        set_random_state(value, data)
    elif kind in _ARRAYS and value.dtype.hasobject:
        value.flat = np.fromiter(items, object, len(items))
    elif kind in _ARRAYS:
        if value.shape != data.shape:
            value.resize(data.shape)
        if value.flags.writeable:
            value[...] = data
    elif kind is bytearray:
        value[:] = data
    else:
        value.clear()
        if kind in _MAPPINGS:
            half = len(items) // 2
            for key, item in zip(items[:half], items[half:], strict=True):
                value[key] = item
        elif kind is set:
            value.update(item for item in items)  # a time limit can interrupt a generator
        else:
            value.extend(items)


def random_state(source: Any) -> Any:
    """The state of a generator, or of the module `random` or `numpy.random`."""
    if isinstance(source, np.random.Generator):
        return source.bit_generator.state
    return source.getstate() if hasattr(source, "getstate") else source.get_state(legacy=False)


def set_random_state(source: Any, state: Any) -> None:
    if hasattr(source, "setstate"):
        source.setstate(state)
        return
    check_random_state(state)
    if isinstance(source, np.random.Generator):
        source.bit_generator.state = state
    else:
        source.set_state(state)


class Globals:
    """The global random generators and the interpreter's settings, as the other side has them."""

    def __init__(self) -> None:
        self.seeded = False  # reading the generators is slow, so only then is it done
        self._known: dict[str, Any] = {}

    def news(self) -> dict[str, Any]:
        now: dict[str, Any] = {"errors": np.geterr(), "depth": sys.getrecursionlimit()}
        if self.seeded:
            now |= {name: random_state(source) for name, source in _GLOBAL.items()}
        before, self._known = self._known, {name: _comparable(x) for name, x in now.items()}
        return {name: x for name, x in now.items() if self._known[name] != before.get(name)}

    def adopt(self, news: dict[str, Any], *, trusted: bool) -> None:
        for name in news.keys() & _GLOBAL.keys() if trusted or self.seeded else ():
            set_random_state(_GLOBAL[name], news[name])
            self._known[name], self.seeded = _comparable(news[name]), True
        if "errors" in news and trusted:
            np.seterr(**news["errors"])
        if "depth" in news and trusted:
            sys.setrecursionlimit(max(news["depth"], sys.getrecursionlimit()))
