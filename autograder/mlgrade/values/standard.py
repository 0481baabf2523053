"""Codecs for Python's own types. Numbers, text and bytes are the wire's own business."""

import collections
import datetime
import importlib
import inspect
import random
from collections.abc import Callable
from typing import Any

from mlgrade.values.codec import Codec, Parts, WireError, bounded_list, container

_MAX_FRACTION_BITS = 1 << 16  # reducing a fraction takes quadratic time


def _frozen(
    name: str, take_apart: Callable[[Any], Any], build: Callable[..., Any], **more: Any
) -> Codec:
    return Codec(name, lambda x: (None, take_apart(x)), lambda _, items: build(*items), **more)


def _items(value: Any) -> Parts:
    return getattr(value, "maxlen", None), list(value)


def _refill(value: Any, _: Any, items: list[Any]) -> None:
    value.clear()
    add = value.update if type(value) is set else value.extend
    add(item for item in items)  # a time limit can interrupt a generator


def _mapping(kind: Any) -> Codec:
    has_factory = kind is collections.defaultdict

    def encode(value: Any) -> Parts:
        return None, [*value, *value.values(), *([value.default_factory] if has_factory else [])]

    def update(value: Any, _: Any, items: list[Any]) -> None:
        value.clear()
        if has_factory:
            *items, value.default_factory = items
        half = len(items) // 2
        for key, item in zip(items[:half], items[half:], strict=True):
            value[key] = item

    name = f"{kind.__module__}.{kind.__name__}"
    return container(name, encode, lambda *_: kind(), update, plain=dict)


def _span(value: Any) -> tuple[Any, ...]:
    return value.start, value.stop, value.step


def _fraction(numerator: int, denominator: int) -> Any:
    if max(int.bit_length(numerator), int.bit_length(denominator)) > _MAX_FRACTION_BITS:
        raise WireError("the message holds a fraction that is too long")
    return importlib.import_module("fractions").Fraction(int(numerator), int(denominator))


def _parameter(name: str, kind: Any, default: Any, annotation: Any) -> inspect.Parameter:
    return inspect.Parameter(name, kind, default=default, annotation=annotation)


CODECS = (
    _frozen("builtins.tuple", tuple, lambda *items: items, plain=tuple),
    _frozen("builtins.frozenset", tuple, lambda *xs: frozenset(x for x in xs), plain=frozenset),
    container("builtins.list", _items, lambda *_: [], _refill, plain=list),
    container("builtins.set", _items, lambda *_: set(), _refill, plain=set),
    container(
        "collections.deque", _items, lambda n, _: collections.deque(maxlen=n), _refill, plain=list
    ),
    *map(_mapping, (dict, collections.OrderedDict, collections.Counter, collections.defaultdict)),
    container(
        "builtins.bytearray",
        lambda value: (bytes(value), ()),
        lambda *_: bytearray(),
        lambda value, data, _: value.__setitem__(slice(None), memoryview(data)),
        plain=list,
    ),
    container(
        "random.Random",
        lambda value: (value.getstate(), ()),
        lambda *_: random.Random(0),
        lambda value, state, _: value.setstate(state),
        snapshot=lambda _: None,  # drawing from it is what it was given for
    ),
    _frozen("builtins.range", _span, range, plain=bounded_list),
    _frozen("builtins.slice", _span, slice),
    _frozen("builtins.NotImplementedType", lambda _: (), lambda: NotImplemented),
    _frozen("builtins.ellipsis", lambda _: (), lambda: ...),
    _frozen("builtins.traceback", lambda _: (), lambda: None),
    _frozen("fractions.Fraction", lambda x: (x.numerator, x.denominator), _fraction, plain=float),
    _frozen(
        "decimal.Decimal",
        lambda x: (str(x),),
        lambda text: importlib.import_module("decimal").Decimal(str(text)),
        plain=float,
    ),
    _frozen("datetime.date", lambda x: (x.isoformat(),), datetime.date.fromisoformat),
    _frozen("datetime.time", lambda x: (x.isoformat(),), datetime.time.fromisoformat),
    _frozen("datetime.datetime", lambda x: (x.isoformat(),), datetime.datetime.fromisoformat),
    _frozen(
        "datetime.timedelta", lambda x: (x.days, x.seconds, x.microseconds), datetime.timedelta
    ),
    _frozen(
        "inspect.Parameter", lambda x: (x.name, int(x.kind), x.default, x.annotation), _parameter
    ),
    _frozen(
        "inspect.Signature",
        lambda x: (x.return_annotation, *x.parameters.values()),
        lambda returns, *parts: inspect.Signature(parts, return_annotation=returns),
    ),
)
