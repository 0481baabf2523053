"""Compares and shows pandas' values. Labels count; dtypes and names of series or axes do not."""

import hashlib
from collections import Counter
from collections.abc import Hashable
from importlib import import_module
from typing import Any

import numpy as np

from mlgrade.values.codec import Comparison, check_size

# A column that should cancel to zero is left with rounding of this size, relative to its frame.
_CANCELLATION = 1e-14


def values_of(value: Any) -> Any:
    """The values without their labels, as an array. A missing number is NaN."""
    check_size(value.size)
    dtypes = set(value.dtypes) if value.ndim == 2 else {value.dtype}
    nullable = not all(isinstance(dtype, np.dtype) for dtype in dtypes)
    if nullable and all(dtype.kind in "biuf" for dtype in dtypes):
        if np.any(np.asarray(value.isna())):
            return value.to_numpy(dtype=float, na_value=np.nan)
        parts = (
            getattr(dtype, "numpy_dtype", getattr(dtype, "subtype", dtype)) for dtype in dtypes
        )
        return value.to_numpy(dtype=np.result_type(*parts))
    return np.array(value)


def as_series(values: Any) -> Any:
    """An index, an array or a list as a series with the default index."""
    pd = import_module("pandas")
    if isinstance(values, pd.MultiIndex):
        values = values.to_flat_index()
    return pd.Series(values).reset_index(drop=True)


def _is_default(index: Any) -> bool:
    """Whether an index only numbers the rows, as the one does that pandas makes unasked."""
    counts = type(index).__name__ == "RangeIndex" and index.name is None
    return counts and range(index.start, index.stop, index.step) == range(len(index))


def _is_missing(value: Any) -> bool:
    pd = import_module("pandas")
    return pd.api.types.is_scalar(value) and bool(pd.isna(value))


def _key(label: Any) -> Hashable:
    """Equal for labels that are the same, apart from rounding and the way of saying "missing"."""
    if type(label) in (str, int):
        return label  # type: ignore[no-any-return]
    if isinstance(label, tuple):
        return tuple(map(_key, label))
    if _is_missing(label):
        return None
    if isinstance(label, float) and not label.is_integer():
        return float(f"{label:.12g}")
    return label if isinstance(label, Hashable) else repr(label)


def _keys(labels: Any) -> list[Hashable]:
    return list(map(_key, labels.tolist()))


def compare_scalars(got: Any, expected: Any, comparison: Comparison) -> None:
    """A time, a period, an interval, or a mark for a missing value."""
    if _is_missing(expected) or _is_missing(got):
        same = got is not None and _is_missing(expected) and _is_missing(got)
    else:
        same = import_module("pandas").api.types.is_scalar(got) and expected == got
    if not same:
        comparison.fail("type", f"is {comparison.show(got)}, where {expected!r} was expected.")


def compare_sequences(got: Any, expected: Any, comparison: Comparison) -> None:
    """An index or a bare column. It has no labels of its own, so any sequence will do."""
    pd = import_module("pandas")
    kinds = (list, tuple, np.ndarray, pd.Series, pd.Index, pd.api.extensions.ExtensionArray)
    if not isinstance(got, kinds) or getattr(got, "ndim", 1) != 1:
        wanted = f"a sequence of {len(expected)} items"
        comparison.fail("type", f"is {comparison.show(got)}, where {wanted} was expected.")
    compare_tables(as_series(got), as_series(expected), comparison)


def compare_tables(got: Any, expected: Any, comparison: Comparison) -> None:
    """A frame or a series. The order of rows and columns is judged last, once all else is right."""
    pd, is_series = import_module("pandas"), expected.ndim == 1
    got = _labelled(got, expected, comparison)
    if is_series:
        got, expected = got.to_frame(0), expected.to_frame(0)
    if got.shape == expected.shape and pd.DataFrame.equals(got, expected):
        return
    _expect_labels(got.columns, expected.columns, "column", comparison)
    columns = _matching(_keys(got.columns), _keys(expected.columns))
    found, got = got.columns, got.iloc[:, columns]
    in_order = _compare_rows(got, expected, comparison, is_series)
    if not in_order and comparison.ignore_order not in ("rows", "both"):
        comparison.fail(
            "order", "has the right rows, but in another order.", expected.squeeze(axis=1)
        )
    if columns != sorted(columns) and comparison.ignore_order not in ("columns", "both"):
        ours, theirs = (comparison.show(axis[:13].tolist()) for axis in (found, expected.columns))
        comparison.fail("order", f"has its columns in the order {ours}, not {theirs}.")


def _labelled(got: Any, expected: Any, comparison: Comparison) -> Any:
    """The answer as the expected type. One without labels will do if none are expected."""
    pd, kind = import_module("pandas"), type(expected).__name__
    if isinstance(got, pd.DataFrame) and expected.ndim == 1 and got.shape[1] == 1:
        return got.iloc[:, 0]
    if isinstance(got, pd.Series) and expected.ndim == 2 and expected.shape[1] == 1:
        return got.to_frame()
    if isinstance(got, pd.DataFrame | pd.Series):
        if got.ndim == expected.ndim:
            return got
    elif isinstance(got, list | tuple | pd.Index) or hasattr(type(got), "shape"):
        if not all(map(_is_default, expected.axes)):
            comparison.fail("labels", f"has no labels, where a {kind} was expected.", expected)
        numeric = values_of(expected).dtype.kind in "biuf"
        if expected.ndim == 1 and not numeric and getattr(got, "ndim", 1) == 1:
            return as_series(got)
        if expected.ndim == 2 and not numeric and isinstance(got, np.ndarray) and got.ndim == 2:
            return pd.DataFrame(got)
        return type(expected)(comparison.array(got, expected.shape))
    elif expected.size == 1 and all(map(_is_default, expected.axes)):
        return type(expected)([got])
    comparison.fail("type", f"is {comparison.show(got)}, where a {kind} was expected.")


def _expect_labels(got: Any, expected: Any, axis: str, comparison: Comparison) -> None:
    """The same labels, as often each, in any order."""
    if len(got) > 2 * len(expected) + 1000:  # listing them could take long
        comparison.fail("shape", f"has {len(got)} {axis}s, where {len(expected)} were expected.")
    ours, theirs = Counter(_keys(got)), Counter(_keys(expected))
    faults = [
        f"{verb} {axis}{'s' if len(labels) > 1 else ''} {comparison.show(labels)[1:-1]}"
        for verb, counts in (("lacks the", theirs - ours), ("has the unexpected", ours - theirs))
        if (labels := list(counts.elements()))
    ]
    if faults:
        advice = " Its rows should be numbered from 0." if axis == "row" else ""
        comparison.fail(
            "labels", f"{' and '.join(faults)}.{advice if _is_default(expected) else ''}"
        )


def _matching(ours: list[Hashable], theirs: list[Hashable]) -> list[int]:
    """For each of their labels, the position of ours. Repeated ones are paired in order."""
    positions: dict[Hashable, list[int]] = {}
    for position, label in reversed(list(enumerate(ours))):
        positions.setdefault(label, []).append(position)
    return [positions[label].pop() for label in theirs]


def _compare_rows(got: Any, expected: Any, comparison: Comparison, is_series: bool) -> bool:
    """Fail unless the rows are the same in some order. Says whether that is the expected one."""
    numbered = _is_default(expected.index)
    if numbered and len(got) != len(expected):
        comparison.fail("shape", f"has {len(got)} rows, where {len(expected)} were expected.")
    if numbered and comparison.ignore_order in ("rows", "both"):
        got = got.reset_index(drop=True)  # numbers that only give the order do not count either
    _expect_labels(got.index, expected.index, "row", comparison)
    labels = _keys(expected.index)
    rows = _matching(_keys(got.index), labels)
    try:
        _compare_cells(got.iloc[rows], expected, comparison, is_series)
    except AssertionError as mismatch:
        if not numbered and len(set(labels)) == len(labels):
            raise
        # The labels do not say which row is which, so the contents have to.
        ours, theirs = (_by_content(frame, numbered) for frame in (got, expected))
        try:
            _compare_cells(got.iloc[ours], expected.iloc[theirs], comparison, is_series)
        except AssertionError:
            if comparison.ignore_order in ("rows", "both"):
                raise
            raise mismatch from None
        if numbered and ours == theirs and rows != sorted(rows):
            comparison.fail("labels", "has the right rows, but not numbered from 0 in that order.")
        return ours == theirs
    return rows == sorted(rows)


def _by_content(frame: Any, numbered: bool) -> list[int]:
    """The positions of the rows, sorted by label and then by contents, first roughly."""

    def rank(cell: Hashable, digits: int) -> tuple[float, str]:
        if isinstance(cell, int | float):
            return float(f"{cell:.{digits}g}"), ""
        return np.inf, str(cell)

    columns = [_keys(column) for _, column in frame.items()]
    labels = [] if numbered else [[rank(label, 17) for label in _keys(frame.index)]]
    ranks = [[rank(cell, digits) for cell in column] for digits in (4, 17) for column in columns]
    rows = list(zip(*labels, *ranks, strict=True))
    return sorted(range(len(rows)), key=rows.__getitem__)


def _compare_cells(got: Any, expected: Any, comparison: Comparison, is_series: bool) -> None:
    """Column by column, so that a column of small numbers cannot hide beside one of large ones."""
    wanted = [column for _, column in expected.items()]
    sizes = list(map(_magnitude, wanted))
    noise = _CANCELLATION * max(filter(np.isfinite, sizes), default=0.0)
    for (_, ours), theirs, size in zip(got.items(), wanted, sizes, strict=True):
        if is_series:
            _compare_column(ours, theirs, comparison)
        else:
            what = f"column {comparison.show(theirs.name)} of {comparison.what}"
            _compare_column(ours, theirs, comparison.part(what, noise if size <= noise else 0.0))


def _magnitude(column: Any) -> float:
    """The largest finite entry of a column of floats. Infinite for any other column."""
    if column.dtype.kind != "f":
        return np.inf
    sizes = np.abs(values_of(column))
    return float(sizes[np.isfinite(sizes)].max(initial=0.0))


def _compare_column(got: Any, expected: Any, comparison: Comparison) -> None:
    def row(position: int) -> str:
        return f"row {comparison.show(expected.index[position])}"

    def fail(position: int) -> None:
        ours, theirs = (comparison.show(column.iloc[position]) for column in (got, expected))
        kind = "finite" if missing[position] else "value"
        comparison.fail(kind, f"differs at {row(position)}: {ours}, where {theirs} was expected.")

    missing = np.asarray(got.isna())
    for position in np.flatnonzero(missing != np.asarray(expected.isna()))[:1]:
        fail(position)
    present = np.flatnonzero(~missing)
    ours, theirs = values_of(got.iloc[present]), values_of(expected.iloc[present])
    if ours.dtype.kind in "biuf" and theirs.dtype.kind in "biuf":
        comparison.check(ours, theirs, lambda index: row(present[index[0]]))
        if ours.dtype.kind in "iu" and theirs.dtype.kind in "iu":
            ids = (ours != theirs) & (np.abs(theirs) > 2**53)  # which floats cannot tell apart
            for position in present[ids][:1]:
                fail(position)
        return
    cells = (column.iloc[present].tolist() for column in (got, expected))
    for position, one, other in zip(present, *cells, strict=True):
        if type(one) is str and type(other) is str:
            if one != other:
                fail(position)
        else:
            comparison.part(f"{row(position)} of {comparison.what}").check(one, other)


def digest(table: Any) -> str:
    """Tells apart frames or series whose labels differ, or whose values do and are not numbers."""
    shown = table.iloc[:2000]
    labels = [_keys(axis[:2000]) for axis in shown.axes if not _is_default(axis)]
    dtypes = list(table.dtypes) if table.ndim == 2 else [table.dtype]
    if not all(dtype.kind in "biuf" for dtype in dtypes):
        labels.append([shown.to_csv(float_format="%.5g", header=False, index=False)])
    return hashlib.sha256(ascii(labels).encode()).hexdigest() if labels else ""


def show_table(table: Any) -> str:
    """Its first and last rows, with their labels."""
    if table.size == 0 or table.ndim == 1:
        rows = table.to_string(max_rows=10) if table.size else ""
    else:
        rows = table.to_string(max_rows=10, max_cols=8, max_colwidth=24)
    return f"a {type(table).__name__} of shape {table.shape}\n{rows}".strip()
