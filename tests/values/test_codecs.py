"""Each family of values crosses the wire whole, and a hostile one is refused."""

import collections
import contextlib
import datetime
import decimal
import fractions
import itertools
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from msgspec import msgpack
from scipy import sparse

from mlgrade import expect_close, show
from mlgrade.values import wire


def crossed(value):
    return wire.decode(wire.encode(value))


def forged(name, data, *items):
    """A message for that codec, with parts that its `encode` would never give."""
    message = wire.encode((data, *items))
    size = int.from_bytes(message[:4], "big")
    tree = msgpack.encode(["x", name, *msgpack.decode(message[4 : 4 + size])[1:]])
    return len(tree).to_bytes(4, "big") + tree + message[4 + size :]


@pytest.mark.parametrize(
    "value",
    [
        collections.Counter("aab"),
        collections.deque([1], 3),
        fractions.Fraction(1, 3),
        decimal.Decimal("0.10"),
        datetime.datetime(2031, 1, 2, 3),
        range(1, 9, 2),
        np.array(["2031-01-02", "NaT"], "M8[D]"),
        np.array([3], "m8[15m]"),
        np.datetime64("2031-01-02T03"),
        np.array(["é", ""], "U7"),
        np.array([b"ab"], "S5"),
        np.array([(1, [2.0, 3.0])], [("a", "i2"), ("b", "f4", 2)]),
        pd.Timestamp("2031-11-02 01:30", tz="UTC").tz_convert("America/New_York"),
        pd.Timestamp(1),
        pd.Timedelta(5),
        pd.Period("2031-03"),
        pd.Interval(0, 1.5, "both"),
        pd.NA,
        pd.NaT,
        pd.array([1, None], "Int8"),
        pd.Categorical(["b", None], ["b", "a"], ordered=True),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_arrives_with_its_type_and_equals_itself(value):
    copy = crossed(value)
    assert (type(copy), repr(copy)) == (type(value), repr(value))
    expect_close(copy, value)


DAYS = pd.date_range("2031-03-08", periods=3, name="day")
COLUMNS = {
    "float32": np.array([1.5, np.nan, 3], "f4"),
    "int": [1, 2, 2**62],
    "bool": [True, False, True],
    "text": ["a", None, "é"],
    "objects": pd.Series([1, "a", (2, 3.0)], dtype=object),
    "text as objects": pd.Series(["a", "b", "c"], dtype=object),
    "category": pd.Categorical(["b", None, "a"], ["b", "a", "unused"], ordered=True),
    "Int64": pd.array([1, None, 3], "Int64"),
    "Float32": pd.array([1.5, None, 3], "Float32"),
    "boolean": pd.array([True, None, False], "boolean"),
    "string": pd.array(["a", None, ""], "string"),
    "time": DAYS,
    "zoned": DAYS.tz_localize("America/New_York"),
    "offset": DAYS.tz_localize(datetime.timezone(datetime.timedelta(hours=5.5))),
    "utc": DAYS.tz_localize("UTC"),
    "duration": DAYS - DAYS[0],
    "period": DAYS.to_period("D"),
    "interval": pd.interval_range(0, 3),
    "bins": pd.cut([0.1, 0.5, 0.9], 2),
    "sparse": pd.arrays.SparseArray([0, 1, 0]),
}
FRAME = pd.DataFrame(COLUMNS)
LEVELS = pd.MultiIndex.from_tuples([("a", 1), ("a", 2), (None, 1)], names=["letter", None])


@pytest.mark.parametrize("name", COLUMNS)
def test_a_dtype_survives_in_a_series_and_in_an_index(name):
    series, index = FRAME[name], pd.Index(COLUMNS[name], name=name)
    pd.testing.assert_series_equal(crossed(series), series, check_exact=True)
    pd.testing.assert_index_equal(crossed(index), index, exact=True)
    labelled = pd.Series([1.0, 2.0, 3.0], index)
    expect_close(crossed(labelled), labelled)
    for right in (series, labelled):
        expect_close(right.iloc[[1, 2, 0]], right, ignore_order="rows")
        with pytest.raises(AssertionError):
            expect_close(right.iloc[[1, 1, 0]], right, ignore_order="rows")


@pytest.mark.parametrize(
    "name",
    ["float32", "int", "bool", "text", "Int64", "boolean", "time", "zoned", "offset", "duration"],
)
def test_an_arrow_column_survives_and_equals_the_usual_one(name):
    pa = pytest.importorskip("pyarrow")
    usual = FRAME[name]
    arrow = pd.Series(pd.arrays.ArrowExtensionArray(pa.array(usual)), name=name)
    pd.testing.assert_series_equal(crossed(arrow), arrow, check_exact=True)
    pd.testing.assert_index_equal(crossed(pd.Index(arrow)), pd.Index(arrow), exact=True)
    for got, right in itertools.permutations((crossed(arrow), usual)):
        expect_close(got, right)
        expect_close(got.array, right.array)
        expect_close(pd.Series([1, 2, 3], pd.Index(got)), pd.Series([1, 2, 3], pd.Index(right)))
        with pytest.raises(AssertionError):
            expect_close(got.iloc[[1, 1, 0]].reset_index(drop=True), right)


def test_arrow_lists_and_dates_cross_and_a_type_that_cannot_is_our_error():
    pa = pytest.importorskip("pyarrow")

    def column(*items):
        return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(items)))

    for item in (["a", "b"], datetime.date(2031, 1, 2)):
        pd.testing.assert_series_equal(crossed(column(item, None)), column(item, None))
        expect_close(column(item, None), pd.Series([item, None]))
    with pytest.raises(wire.CodecError):
        wire.encode(column({"a": 1}))


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.iloc[:0],
        FRAME[[]],
        FRAME[["int", "text", "int"]].set_axis(DAYS),
        pd.DataFrame(np.eye(3), LEVELS, LEVELS),
        pd.DataFrame(),
    ],
)
def test_a_frame_keeps_its_labels_and_dtypes(frame):
    pd.testing.assert_frame_equal(crossed(frame), frame, check_exact=True, check_index_type=True)
    expect_close(crossed(frame).iloc[::-1, ::1], frame, ignore_order="both")
    assert str(frame.shape) in show(frame)


@pytest.mark.parametrize("kind", ["matrix", "array"])
@pytest.mark.parametrize("form", ["csr", "csc", "bsr", "coo", "dia", "lil", "dok"])
def test_a_sparse_matrix_stays_sparse_in_its_format(form, kind):
    for dense in (np.array([[0, 2, 0], [1, 0, 3]], "f4"), np.zeros((2, 2), int)):
        matrix = getattr(sparse, f"{form}_{kind}")(dense)
        copy = crossed(matrix)
        assert (type(copy), copy.dtype) == (type(matrix), matrix.dtype)
        assert np.array_equal(copy.toarray(), dense)


ONE, INDEX = np.ones(1), pd.RangeIndex(1)
NOWHERE = np.array([7])


@pytest.mark.parametrize(
    "message",
    [
        forged("scipy.csr_matrix", ((1, 2), ONE, NOWHERE, np.array([0, 1]))),
        forged("scipy.csr_matrix", ((1, 2), ONE, -NOWHERE, np.array([0, 1]))),
        forged("scipy.csc_array", ((2, 2), ONE, np.array([0]), np.array([0, 1, 0]))),
        forged("scipy.bsr_array", ((2, 2), np.ones((1, 2, 2)), np.array([1]), np.array([0, 1]))),
        forged("scipy.coo_array", ((2, 2), ONE, NOWHERE, NOWHERE)),
        forged("scipy.lil_matrix", ((10**12, 2), ONE, [[0]])),
        forged("pandas.RangeIndex", (0, 10**15, 1, None)),
        forged("pandas.MultiIndex", ([INDEX], [NOWHERE], [None])),
        forged("pandas.Categorical", ("category", NOWHERE, INDEX, False)),
        forged("pandas.Series", (("numpy", np.ones(2)), INDEX, None)),
        forged("pandas.Timestamp", (np.datetime64(0, "s"), "dateutil/../somewhere")),
        forged("fractions.Fraction", None, 1 << 100_000, 3),
        forged("os.system", "true"),
    ],
    ids=range(13),
)
def test_forged_parts_are_refused(message):
    with pytest.raises(wire.WireError):
        wire.decode(message)


def test_a_damaged_message_is_a_usable_value_or_a_wire_error():
    rng = random.Random(0)
    matrices = [sparse.eye(3, format=form) for form in ("csr", "bsr", "coo", "dia", "lil", "dok")]
    for value in (*matrices, FRAME[["category", "Int64", "zoned", "bins"]].set_axis(LEVELS)):
        message = wire.encode(value)
        for _ in range(100):
            damaged = bytearray(message)
            damaged[rng.randrange(len(damaged))] = rng.randrange(256)
            with contextlib.suppress(wire.WireError, AssertionError):
                copy = wire.decode(bytes(damaged))
                show(copy)
                expect_close(copy, value)


def test_a_message_cannot_make_the_grader_import_a_library():
    program = """
import sys
from mlgrade.values import wire
try:
    wire.decode(sys.stdin.buffer.read())
except wire.WireError:
    print(sys.modules.keys() & {"pandas", "torch", "scipy", "jax"})
"""
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, input=wire.encode(FRAME), capture_output=True, check=True)
    assert done.stdout.strip() == b"set()"


@pytest.mark.slow
def test_a_tensor_keeps_its_dtype_and_its_place_in_autograd():
    torch = pytest.importorskip("torch")
    leaf = torch.tensor([1.0, -2.0], requires_grad=True)
    (leaf**2).sum().backward()
    for tensor in (
        *(leaf, leaf * 2, leaf.sum(), torch.nn.Parameter(torch.eye(2)), torch.eye(3).to_sparse()),
        *(torch.ones(2, 3).T.to(kind) for kind in (torch.bfloat16, torch.half, torch.bool)),
        torch.empty(0, 2, dtype=torch.int64),
    ):
        with torch.no_grad():
            copy = crossed(tensor)
        torch.testing.assert_close(copy, tensor, rtol=0, atol=0)
        facts = [(type(x), x.requires_grad, x.is_leaf) for x in (copy, tensor)]
        assert facts[0] == facts[1]
        expect_close(copy, tensor)
    assert crossed(leaf).grad.tolist() == [2, -4]
    assert crossed((leaf.shape, leaf.dtype)) == (leaf.shape, leaf.dtype)
    expect_close([leaf[0], leaf[1]], np.array([1.0, -2.0]))
    expect_close(leaf.bfloat16() * 1.01, leaf.bfloat16())
    with pytest.raises(AssertionError):
        expect_close(leaf * 1.001, leaf)


@pytest.mark.slow
def test_a_jax_array_keeps_its_dtype():
    jax = pytest.importorskip("jax")
    for dtype in ("float32", "bfloat16", "int32"):
        array = jax.numpy.arange(3, dtype=dtype)
        copy = crossed(array)
        assert (type(copy), copy.dtype, copy.tolist()) == (type(array), array.dtype, [0, 1, 2])
        expect_close([0, 1, 2], copy)
    key = jax.random.key(3)
    assert crossed(key) == key
