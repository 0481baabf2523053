"""Every codec, by the name of its type, so that a library is imported only for its own values."""

import numbers
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence, ValuesView
from typing import Any

import numpy as np

from mlgrade.values import arrays, frames, paths, sparse, standard, tensors
from mlgrade.values.codec import Codec, bounded_list, run_codec

_FAMILIES = (standard, arrays, tensors, frames, sparse, paths)
CODECS = {codec.name: codec for family in _FAMILIES for codec in family.CODECS}
LIBRARIES = tuple(sorted({codec.library for codec in CODECS.values()} - {""}))
_PLAIN = frozenset({type(None), bool, int, float, str, list, tuple, dict, np.ndarray})
_AS_THEY_ARE = (type, np.number, np.bool_, np.datetime64)


def codec_for(kind: type) -> Codec | None:
    """The codec of exactly this type."""
    # A library moves its classes between its own modules from one release to the next.
    return CODECS.get(f"{str(kind.__module__).partition('.')[0]}.{kind.__name__}")


def nearest_codec(value: Any) -> Codec | None:
    """The codec of a value's type, or else of the nearest type that it derives from."""
    return next(filter(None, map(codec_for, type(value).__mro__)), None)


def loaded_libraries() -> tuple[str, ...]:
    """The libraries whose values this process can rebuild without importing anything."""
    return tuple(name for name in LIBRARIES if name in sys.modules)


def libraries_in(value: Any) -> tuple[str, ...]:
    """The libraries whose values are in `value`, or in the containers that it is made of."""
    if not loaded_libraries():
        return ()
    if isinstance(value, list | tuple | dict):
        parts = (*value, *value.values()) if isinstance(value, dict) else value
        found = {name for x in parts if type(x) not in (float, int) for name in libraries_in(x)}
        return tuple(sorted(found))
    codec = nearest_codec(value)
    return (codec.library,) if codec and codec.library else ()


def is_masked_array(value: Any) -> bool:
    """Asking `np.ma` first would import it, which takes longer than the rest of a worker's life."""
    return "numpy.ma" in sys.modules and isinstance(value, np.ma.MaskedArray)


def plain(value: Any, keep: Collection[str] = ()) -> Any:
    """The number, text, container or array that a value amounts to; failing that, the value.

    It reads whatever a correct solution might reasonably return, one level deep. A value of one of
    the libraries in `keep` stays as it is.
    """
    if type(value) in _PLAIN or isinstance(value, _AS_THEY_ARE):
        return value
    if is_masked_array(value):
        return np.asarray(np.ma.filled(value.astype(float), np.nan))
    codec = nearest_codec(value)
    if codec and codec.library and codec.library in keep:
        if codec is codec_for(type(value)):
            return value
        return run_codec(codec, lambda: codec.decode(*codec.encode(value)))  # of a subclass
    if codec and codec.plain:
        return run_codec(codec, codec.plain, value) if codec.library else codec.plain(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, str):
        return str.__new__(str, value)
    if isinstance(value, bytes):
        return bytes.__new__(bytes, value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(type(value), "__array__"):
        return np.asarray(value)
    return bounded_list(value) if isinstance(value, Iterator | Sequence | ValuesView) else value
