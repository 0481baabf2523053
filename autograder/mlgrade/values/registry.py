"""Every codec, by the name of its type, so that a library is imported only for its own values."""

import numbers
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence, ValuesView
from typing import Any

import numpy as np

from mlgrade.values import arrays, standard
from mlgrade.values.codec import Codec, bounded_list

CODECS = {codec.name: codec for family in (standard, arrays) for codec in family.CODECS}
LIBRARIES = tuple(sorted({codec.library for codec in CODECS.values()} - {""}))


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


def is_masked_array(value: Any) -> bool:
    """Asking `np.ma` first would import it, which takes longer than the rest of a worker's life."""
    return "numpy.ma" in sys.modules and isinstance(value, np.ma.MaskedArray)


def plain(value: Any, keep: Collection[str] = ()) -> Any:
    """The number, text, container or array that a value amounts to; failing that, the value.

    It reads whatever a correct solution might reasonably return, one level deep. A value of one of
    the libraries in `keep` stays as it is.
    """
    if type(value) is np.ndarray or isinstance(value, type):
        return value
    if is_masked_array(value):
        return np.asarray(np.ma.filled(value.astype(float), np.nan))
    codec = nearest_codec(value)
    if codec and codec.library and codec.library in keep:
        return value if codec is codec_for(type(value)) else codec.decode(*codec.encode(value))
    if codec and codec.plain:
        return codec.plain(value)
    if isinstance(value, np.timedelta64 | np.datetime64):
        return value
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
