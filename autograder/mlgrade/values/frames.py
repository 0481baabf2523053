"""Codecs for pandas: frames, series, indexes, columns of each dtype, and scalars."""

import contextlib
import datetime
import re
import sys
from importlib import import_module
from typing import Any

import numpy as np

from mlgrade.values import labelled
from mlgrade.values.codec import Codec, CodecError, Parts, WireError, checked_shape

_MASKED = {"b": "BooleanArray", "i": "IntegerArray", "u": "IntegerArray", "f": "FloatingArray"}
_COLUMNS = (
    *("Categorical", "BooleanArray", "IntegerArray", "FloatingArray", "StringArray"),
    *("ArrowStringArray", "DatetimeArray", "TimedeltaArray", "PeriodArray", "IntervalArray"),
    *("SparseArray", "NumpyExtensionArray", "ArrowExtensionArray"),
)
_INDEXES = ("Index", "CategoricalIndex", "IntervalIndex", "PeriodIndex")


def _pandas() -> Any:
    return import_module("pandas")


def _encode_zone(zone: Any) -> str | float | None:
    """Its name, or its fixed offset in seconds."""
    if zone is None:
        return None
    if name := getattr(zone, "zone", None):  # pandas 2 has these, and tells them from ZoneInfo's
        return f"pytz {name}"
    if name := getattr(zone, "key", None):
        return str(name)
    if zone.utcoffset(None) is None:
        raise CodecError("a time zone that has neither a name nor a fixed offset")
    return float(zone.utcoffset(None).total_seconds())


def _decode_zone(zone: Any) -> Any:
    # Given a name, pandas would open whichever file it names. ZoneInfo keeps to its own folders.
    if isinstance(zone, str):
        if zone.startswith("pytz ") and "pytz" in sys.modules:
            return sys.modules["pytz"].timezone(zone.removeprefix("pytz "))
        return import_module("zoneinfo").ZoneInfo(zone.removeprefix("pytz "))
    return datetime.timezone(datetime.timedelta(seconds=zone))


def _encode_arrow_type(kind: Any) -> Any:
    """Its name, or its parts. Arrow's own format is not one to read from a hostile worker."""
    pa = import_module("pyarrow")
    if pa.types.is_timestamp(kind) and kind.tz:
        return "timestamp", kind.unit, kind.tz
    if pa.types.is_list(kind):
        return "list", _encode_arrow_type(kind.value_type)
    with contextlib.suppress(ValueError):
        return str(pa.type_for_alias(str(kind)))
    raise CodecError(f"a column of the Arrow type {kind}")


def _decode_arrow_type(kind: Any) -> Any:
    pa = import_module("pyarrow")
    if isinstance(kind, str):
        return pa.type_for_alias(kind)
    if kind[0] == "list":
        return pa.list_(_decode_arrow_type(kind[1]))
    if not re.fullmatch(r"[+-]\d\d:\d\d", kind[2]):
        _decode_zone(kind[2])  # refuses a name that is not a zone's
    return pa.timestamp(*kind[1:])


def _encode_column(values: Any) -> tuple[Any, ...]:
    """The values of a series or of an index, with their dtype."""
    pd, dtype = _pandas(), values.dtype
    if isinstance(dtype, np.dtype):
        return "numpy", np.asarray(values.to_numpy())
    array = values.array
    if isinstance(dtype, pd.CategoricalDtype):
        return "category", np.asarray(array.codes), dtype.categories, bool(dtype.ordered)
    if isinstance(dtype, pd.StringDtype):
        texts = array.to_numpy(object, na_value=None).tolist()
        return "string", texts, dtype.storage, dtype.na_value is pd.NA
    if isinstance(dtype, pd.DatetimeTZDtype):
        return "zoned", array.tz_convert(None).to_numpy(), _encode_zone(dtype.tz)
    if isinstance(dtype, pd.PeriodDtype):
        return "period", array.asi8, dtype.name
    if isinstance(dtype, pd.IntervalDtype):
        return "interval", array.left, array.right, array.closed
    if isinstance(dtype, pd.SparseDtype):
        return "sparse", np.asarray(array.to_dense(), dtype.subtype), dtype.fill_value
    if type(array).__name__ in _MASKED.values():
        return "masked", array.to_numpy(dtype.numpy_dtype, na_value=dtype.type(0)), array.isna()
    if isinstance(dtype, pd.ArrowDtype):
        kind, items = _encode_arrow_type(dtype.pyarrow_dtype), array.__arrow_array__()
        if dtype.kind in "Mm" and items.type.bit_width == 64:  # faster than a Timestamp for each
            items = items.cast("int64")
        return "arrow", items.to_pylist(), kind
    raise CodecError(f"a column of the dtype {dtype}")


def _decode_column(parts: Any) -> Any:
    pd, (form, values, *rest) = _pandas(), parts
    if form == "string":
        options = {} if rest[1] else {"na_value": np.nan}
        texts = np.array([None if x is None else str.__str__(x) for x in values], object)
        return pd.array(texts, pd.StringDtype(rest[0], **options))
    if form == "arrow":
        items = import_module("pyarrow").array(list.copy(values), _decode_arrow_type(rest[0]))
        return pd.arrays.ArrowExtensionArray(items)
    if form == "interval":
        return pd.arrays.IntervalArray.from_arrays(values, *rest[:2])
    if type(values) is not np.ndarray or values.ndim != 1:
        raise WireError("the message holds a column that is not an array")
    if form == "category":
        return pd.Categorical.from_codes(values, *rest[:2])
    if form == "zoned":
        return pd.array(values).tz_localize("UTC").tz_convert(_decode_zone(rest[0]))
    if form == "period":
        return pd.arrays.PeriodArray(values, dtype=pd.PeriodDtype(rest[0]))
    if form == "sparse":
        return pd.arrays.SparseArray(values, fill_value=rest[0], dtype=values.dtype)
    if form == "masked":
        return getattr(pd.arrays, _MASKED[values.dtype.kind])(values, rest[0])
    return values


def _series(column: Any, **options: Any) -> Any:
    values = _decode_column(column)
    return _pandas().Series(values, dtype=values.dtype, copy=False, **options)  # infers nothing


def _index(value: Any) -> Any:
    if not isinstance(value, _pandas().Index):
        raise WireError("the message holds labels that are not an index")
    return value


def _encode_index(index: Any) -> Parts:
    frequency = index.freqstr if index.dtype.kind in "Mm" and hasattr(index, "freq") else None
    return (_encode_column(index), index.name, frequency), ()


def _decode_index(data: Any, _: Any) -> Any:
    values, name, frequency = _decode_column(data[0]), data[1], data[2]
    index = _pandas().Index(values, dtype=values.dtype, name=name, tupleize_cols=False)
    if frequency:
        with contextlib.suppress(ValueError):  # a calendar of holidays is not in its name
            index.freq = frequency
    return index


def _decode_range(data: Any, _: Any) -> Any:
    *span, name = data
    checked_shape([len(range(*span))])
    return _pandas().RangeIndex(*span, name=name)


def _decode_levels(data: Any, _: Any) -> Any:
    levels, codes, names = data
    if not all(type(level) is np.ndarray for level in codes):
        raise WireError("the message holds codes that are not arrays")
    return _pandas().MultiIndex(list(map(_index, levels)), codes, names=names)  # checks the codes


def _encode_frame(frame: Any) -> Parts:
    dtypes = set(frame.dtypes)
    if len(dtypes) == 1 and isinstance(dtype := dtypes.pop(), np.dtype) and dtype.kind in "biufc":
        return (frame.to_numpy(), frame.index, frame.columns), ()
    return ([_encode_column(column) for _, column in frame.items()], frame.index, frame.columns), ()


def _decode_frame(data: Any, _: Any) -> Any:
    pd, values, index, columns = _pandas(), data[0], _index(data[1]), _index(data[2])
    if type(values) is np.ndarray:
        return pd.DataFrame(values, index, columns)
    positions = pd.RangeIndex(len(index))
    parts = {n: _series(column, index=positions) for n, column in enumerate(values)}
    frame = pd.DataFrame(parts, positions)
    frame.index, frame.columns = index, columns
    return frame


def _decode_series(data: Any, _: Any) -> Any:
    return _series(data[0], index=_index(data[1]), name=data[2])


def _decode_timestamp(data: Any, _: Any) -> Any:
    moment = _pandas().Timestamp(data[0])
    return (
        moment if data[1] is None else moment.tz_localize("UTC").tz_convert(_decode_zone(data[1]))
    )


def _table(name: str, encode: Any, decode: Any) -> Codec:
    return Codec(
        f"pandas.{name}",
        encode,
        decode,
        "pandas",
        update=lambda value, data, _: type(value).__init__(value, decode(data, ())),
        plain=labelled.values_of,
        compare=labelled.compare_tables,
        digest=labelled.digest,
        show=labelled.show_table,
    )


def _sequence(name: str, encode: Any, decode: Any) -> Codec:
    return Codec(
        f"pandas.{name}",
        encode,
        decode,
        "pandas",
        plain=labelled.values_of,
        compare=labelled.compare_sequences,
        digest=lambda values: labelled.digest(labelled.as_series(values)),
        show=lambda values: f"{name}({values[:12].tolist()}{'…' if len(values) > 12 else ''})",
    )


def _scalar(name: str, take_apart: Any, decode: Any, plain: Any) -> Codec:
    return Codec(
        f"pandas.{name}",
        lambda value: (take_apart(value), ()),
        decode,
        "pandas",
        plain=plain,
        compare=labelled.compare_scalars,
        show=repr,
    )


CODECS = (
    _table("DataFrame", _encode_frame, _decode_frame),
    _table("Series", lambda x: ((_encode_column(x), x.index, x.name), ()), _decode_series),
    *(
        _sequence(name, _encode_index, _decode_index)
        for name in (*_INDEXES, "DatetimeIndex", "TimedeltaIndex")
    ),
    _sequence("RangeIndex", lambda x: ((x.start, x.stop, x.step, x.name), ()), _decode_range),
    _sequence(
        "MultiIndex",
        lambda x: ((list(x.levels), list(map(np.asarray, x.codes)), list(x.names)), ()),
        _decode_levels,
    ),
    *(
        _sequence(
            name,
            lambda array: (_encode_column(labelled.as_series(array)), ()),
            lambda column, _: _series(column).array,
        )
        for name in _COLUMNS
    ),
    _scalar(
        "Timestamp",
        lambda x: (x.to_datetime64(), _encode_zone(x.tz)),
        _decode_timestamp,
        lambda x: x.to_pydatetime(warn=False),
    ),
    _scalar(
        "Timedelta",
        lambda x: x.to_timedelta64(),
        lambda data, _: _pandas().Timedelta(data),
        lambda x: x.to_pytimedelta(),
    ),
    _scalar(
        "Period",
        lambda x: (x.ordinal, x.freqstr),
        lambda data, _: _pandas().Period(ordinal=data[0], freq=data[1]),
        str,
    ),
    _scalar(
        "Interval",
        lambda x: (x.left, x.right, x.closed),
        lambda data, _: _pandas().Interval(*data),
        str,
    ),
    _scalar("NAType", lambda _: None, lambda *_: _pandas().NA, lambda _: np.nan),
    _scalar(
        "NaTType", lambda _: None, lambda *_: _pandas().NaT, lambda _: np.datetime64("NaT", "s")
    ),
)
