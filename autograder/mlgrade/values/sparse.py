"""Codecs for scipy's sparse matrices and arrays.

scipy's compiled code trusts a matrix's indices, so each one is checked before it gets there.
"""

import hashlib
import math
from importlib import import_module
from typing import Any

import numpy as np

from mlgrade.values.codec import (
    Codec,
    Comparison,
    Parts,
    WireError,
    check_size,
    checked_keys,
    checked_shape,
)

_FORMATS = ("csr", "csc", "bsr", "coo", "dia", "lil", "dok")
_SMALL = 1 << 16  # entries, up to which a matrix is compared as a dense one


def _coordinates(coo: Any) -> tuple[Any, ...]:
    return tuple(coo.coords) if hasattr(coo, "coords") else (coo.row, coo.col)


def _encode(matrix: Any) -> Parts:
    parts: tuple[Any, ...]
    if matrix.format == "coo":
        parts = (matrix.data, *_coordinates(matrix))
    elif matrix.format == "dia":
        parts = (matrix.data, matrix.offsets)
    # These two hold Python objects. Sent as such, they count against the wire's limit on those.
    elif matrix.format == "dok":
        coo = matrix.tocoo()
        parts = (coo.data, *(axis.tolist() for axis in _coordinates(coo)))
    elif matrix.format == "lil":
        parts = (matrix.tocsr().data, [list(map(int, row)) for row in matrix.rows])
    else:
        parts = (matrix.data, matrix.indices, matrix.indptr)
    return (tuple(map(int, matrix.shape)), *parts), ()


def _require(condition: object) -> None:
    if not condition:
        raise WireError("the message holds a sparse matrix whose indices do not fit")


def _indices(values: Any, low: int, high: int, count: int) -> Any:
    """`count` whole numbers from `low` up to but not including `high`."""
    array = np.array(values, np.int64) if type(values) is list else values
    _require(array.dtype in (np.int32, np.int64) and array.shape == (count,))
    _require(count == 0 or (low <= array.min() and array.max() < high))
    return array


def _compressed(form: str, shape: tuple[int, ...], data: Any, indices: Any, starts: Any) -> Any:
    rows, columns = (1, *shape)[-2:][:: -1 if form == "csc" else 1]
    _require(data.ndim == (3 if form == "bsr" else 1) and all(data.shape[1:]))
    if form == "bsr":
        _require(rows % data.shape[1] == columns % data.shape[2] == 0)
        rows, columns = rows // data.shape[1], columns // data.shape[2]
    starts = _indices(starts, 0, len(data) + 1, rows + 1)
    _require(starts[0] == 0 and (np.diff(starts) >= 0).all())
    used = starts[-1]
    return data[:used], _indices(indices[:used], 0, columns, used), starts


def _decode(name: str, parts: Any) -> Any:
    sparse, form, (shape, data, *rest) = import_module("scipy.sparse"), name[:3], parts
    _require(type(data) is np.ndarray and data.dtype.kind in "biufc" and data.dtype.isnative)
    _require(all(type(size) is int and 0 <= size < 1 << 62 for size in shape))
    if form in ("coo", "dok"):
        _require(data.ndim == 1 and (form == "coo" or all(type(axis) is list for axis in rest)))
        axes = tuple(_indices(a, 0, size, len(data)) for a, size in zip(rest, shape, strict=True))
        if form == "dok":
            checked_keys(list(zip(*rest, strict=True)))
        return getattr(sparse, f"coo{name[3:]}")((data, axes), shape=shape).asformat(form)
    if form == "dia":
        _require(data.ndim == 2 and len(shape) == 2)
        offsets = _indices(rest[0], -sum(shape) - 1, sum(shape) + 1, len(data))
        return getattr(sparse, name)((data, offsets), shape=shape)
    if form == "lil":
        starts = np.cumsum([0, *map(len, rest[0])], dtype=np.int64)
        arrays = _compressed("csr", shape, data, [n for row in rest[0] for n in row], starts)
        return getattr(sparse, f"csr{name[3:]}")(arrays, shape=shape).tolil()
    return getattr(sparse, name)(_compressed(form, shape, data, *rest), shape=shape)


def _dense(matrix: Any) -> Any:
    check_size(math.prod(matrix.shape) * matrix.dtype.itemsize)
    checked_shape(matrix.shape)
    return matrix.toarray()


def _entries(matrix: Any) -> tuple[Any, Any]:
    """The positions, one to a row and in order, and the values of the entries that are not zero."""
    coo = matrix.tocoo(copy=True)
    coo.sum_duplicates()
    kept = coo.data != 0
    positions = np.column_stack(_coordinates(coo)).astype(np.int64)[kept]
    order = np.lexsort(positions.T[::-1])
    return positions[order], coo.data[kept][order]


def _compare(got: Any, expected: Any, comparison: Comparison) -> None:
    sparse = import_module("scipy.sparse")
    if math.prod(expected.shape) <= _SMALL:
        comparison.check(got, expected.toarray())
        return
    if not sparse.issparse(got):
        got = sparse.coo_array(comparison.array(got, expected.shape))
    if got.shape != expected.shape:
        comparison.fail("shape", f"has the shape {got.shape}, where {expected.shape} was expected.")
    (ours, values), (theirs, wanted) = _entries(got), _entries(expected)
    positions, slots = np.unique(np.concatenate([ours, theirs]), axis=0, return_inverse=True)
    left, right = np.zeros(len(positions), got.dtype), np.zeros(len(positions), expected.dtype)
    left[slots.ravel()[: len(ours)]], right[slots.ravel()[len(ours) :]] = values, wanted
    stored = comparison.part(f"the set of stored entries of {comparison.what}")
    try:
        stored.check(left, right, lambda index: str(positions[index[0]].tolist()))
    except AssertionError as mismatch:
        if not np.array_equal(ours, theirs):  # a pattern in these two lists is none in the matrix
            vars(mismatch).update(got=None, expected=None)
        raise


def _digest(matrix: Any) -> str:
    if math.prod(matrix.shape) <= _SMALL:
        return ""
    parts = (part for part in _encode(matrix)[0] if type(part) is np.ndarray)
    return hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()


def _show(matrix: Any) -> str:
    if matrix.ndim <= 2 and 0 < math.prod(matrix.shape) <= 48:
        text = np.array2string(matrix.toarray(), precision=4, separator=", ", prefix=" " * 7)
        return f"sparse({text})"
    return f"a sparse matrix of shape {matrix.shape} with {matrix.nnz:,} stored entries"


def _codec(name: str) -> Codec:
    def update(matrix: Any, data: Any, _: Any) -> None:
        fresh = vars(_decode(name, data))
        vars(matrix).clear()
        vars(matrix).update(fresh)

    return Codec(
        f"scipy.{name}",
        _encode,
        lambda data, _: _decode(name, data),
        "scipy.sparse",
        update=update,
        plain=_dense,
        # scipy sorts and merges a matrix's entries in place, even when it is only read.
        snapshot=lambda matrix: (tuple(map(int, matrix.shape)), *_entries(matrix)),
        compare=_compare,
        digest=_digest,
        show=_show,
    )


CODECS = tuple(_codec(f"{form}_{kind}") for form in _FORMATS for kind in ("matrix", "array"))
