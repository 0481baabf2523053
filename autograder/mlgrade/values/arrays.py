"""Codecs for numpy's arrays and random generators."""

from typing import Any

import numpy as np

from mlgrade.values.codec import Codec, CodecError, Parts, WireError, checked_shape, container

# The kinds of dtype whose bytes the wire carries as they are: numbers, times and fixed-width text.
RAW_KINDS = "biufcMmUS"


def _encode(value: Any) -> Parts:
    array = np.asarray(value)
    if array.dtype.kind == "O":
        return ("objects", array.shape), list(array.flat)
    if array.dtype.kind == "T":
        return ("strings", array.shape, array.ravel().tolist()), ()
    if names := array.dtype.names:
        return ("records", array.shape, {name: array[name] for name in names}), ()
    if array.dtype.kind not in RAW_KINDS:
        raise CodecError(f"an array of {array.dtype} cannot be sent")
    return ("raw", array, array.flags.writeable, array.flags.fnc), ()


def _empty(data: Any, count: int) -> Any:
    """Only an array of objects waits for its items."""
    form, *rest = data
    if form == "raw":
        source, writeable, by_column = rest
        array = np.ndarray.copy(source, "F" if by_column else "C")
        array.flags.writeable = writeable
        return array
    shape = checked_shape(rest[0])
    if form == "objects":
        return np.empty(count, object).reshape(shape).copy()
    if form == "strings":
        return np.array([str.__str__(text) for text in rest[1]], "T").reshape(shape).copy()
    fields = rest[1].items()
    if not fields or any(field.shape[: len(shape)] != shape for _, field in fields):
        raise WireError("the message holds records whose fields do not fit")
    array = np.empty(shape, [(name, f.dtype, f.shape[len(shape) :]) for name, f in fields])
    for name, field in fields:
        array[name] = field
    return array


def _update(array: Any, data: Any, items: list[Any]) -> None:
    if data[0] == "objects":
        array.flat = np.fromiter(items, object, len(items))
        return
    source = data[1] if data[0] == "raw" else _empty(data, 0)
    if array.shape != source.shape:
        array.resize(source.shape)
    if array.flags.writeable:
        array[...] = source


def get_random_state(source: Any) -> Any:
    """The state of a Generator, a RandomState or the module `numpy.random`."""
    if isinstance(source, np.random.Generator):
        return source.bit_generator.state
    return source.get_state(legacy=False)


def set_random_state(source: Any, state: dict[str, Any]) -> None:
    """The reverse of `get_random_state`."""
    _check_random_state(state)
    if isinstance(source, np.random.Generator):
        source.bit_generator.state = state
    else:
        source.set_state(state)


def _check_random_state(state: dict[str, Any]) -> None:
    """numpy trusts a state: a degenerate one would hang it, and a bad position would crash it."""
    kind, inner = state["bit_generator"], state["state"]
    if kind == "MT19937":
        sound = 0 <= inner["pos"] <= 624 and len(set(inner["key"].tolist())) > 600
    elif kind == "Philox":
        sound = 0 <= state["buffer_pos"] <= 4
    else:
        sound = kind == "SFC64" or (kind in ("PCG64", "PCG64DXSM") and inner["inc"] % 2 == 1)
    if not sound:
        raise WireError("the message holds an impossible random state")


def _random(kind: Any) -> Codec:
    def empty(state: dict[str, Any], _: int) -> Any:
        _check_random_state(state)
        # `rng.spawn` draws on the seed and not on the state, so that must be reproducible too.
        seed = state["state"].get("state", 0) if state["bit_generator"].startswith("PCG") else 0
        return kind(getattr(np.random, state["bit_generator"])(seed % (1 << 128)))

    return container(
        f"numpy.{kind.__name__}",
        lambda value: (get_random_state(value), ()),
        empty,
        lambda value, state, _: set_random_state(value, state),
        snapshot=lambda _: None,  # drawing from it is what it was given for
        show=lambda _: "a seeded generator",
    )


CODECS = (
    container("numpy.ndarray", _encode, _empty, _update),
    container(
        "numpy.matrix", _encode, lambda *a: _empty(*a).view(np.matrix), _update, plain=np.asarray
    ),
    Codec("numpy.str_", lambda x: (str(x), ()), lambda text, _: np.str_(str(text)), plain=str),
    _random(np.random.Generator),
    _random(np.random.RandomState),
)
