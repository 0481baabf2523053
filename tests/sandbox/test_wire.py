import contextlib
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from msgspec import msgpack

from mlgrade.values import wire

scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.integers(min_value=2**64),
    st.floats(allow_nan=False),
    st.text(st.characters(codec=None)),
    st.binary(),
)
plain = st.recursive(
    scalars,
    lambda inner: st.one_of(
        st.lists(inner),
        st.lists(inner).map(tuple),
        st.dictionaries(scalars, inner),
        st.frozensets(scalars, max_size=1),
    ),
    max_leaves=12,
)


def message(tree, blob=b""):
    packed = msgpack.encode(tree)
    return len(packed).to_bytes(4, "big") + packed + blob


@given(plain)
def test_plain_data_arrives_with_its_types(value):
    assert repr(wire.decode(wire.encode(value))) == repr(value)


@given(
    arrays.arrays(
        st.sampled_from(["f8", ">f4", "i1", "u8", "?", "c16", "U3"]),
        arrays.array_shapes(min_dims=0, min_side=0),
    )
)
def test_an_array_arrives_as_a_writable_copy(array):
    copy = wire.decode(wire.encode(array))
    np.testing.assert_array_equal(copy, array)
    assert (copy.shape, copy.dtype.kind) == (array.shape, array.dtype.kind)
    assert copy.flags.writeable


def test_a_generator_goes_on_from_the_same_state():
    rng = np.random.default_rng(3)
    rng.random(5)
    first, second = (wire.decode(wire.encode(rng)) for _ in range(2))
    assert first.random() == rng.random()
    assert first.spawn(1)[0].random() == second.spawn(1)[0].random()


def test_a_generator_that_would_hang_numpy_is_refused():
    rng = np.random.default_rng(0)
    rng.bit_generator.state = {**rng.bit_generator.state, "state": {"state": 0, "inc": 0}}
    with pytest.raises(wire.WireError, match="impossible random state"):
        wire.decode(wire.encode(rng))


trees = st.recursive(
    st.one_of(
        st.sampled_from([*"aldtsfnrubicog", "<f8", "|b1", "|O", "<U9", "U", "PCG64"]),
        st.integers(-(2**63), 2**63),
        st.integers(-1, 9),
        st.floats(),
        st.binary(max_size=4),
    ),
    lambda inner: st.lists(inner, max_size=5),
)


@settings(max_examples=300)
@given(st.one_of(st.binary(), st.builds(message, trees, st.binary(min_size=16))))
def test_no_bytes_raise_anything_but_a_wire_error(data):
    with contextlib.suppress(wire.WireError):
        decoded = wire.decode(data)
        assert wire.encode(decoded)  # so whatever came out is plain data


@settings(max_examples=200)
@given(st.data())
def test_a_damaged_message_is_data_or_a_wire_error(data):
    value = {"a": [np.eye(2), 2**70, "é"], 1: (np.random.default_rng(0), np.float32(1), 1j)}
    damaged = bytearray(wire.encode(value))
    damaged[data.draw(st.integers(0, len(damaged) - 1))] = data.draw(st.integers(0, 255))
    with contextlib.suppress(wire.WireError):
        assert wire.encode(wire.decode(bytes(damaged)))


@pytest.mark.parametrize(
    "data",
    [
        pickle.dumps([1, 2]),
        message(["a", "|O", [1], 8], bytes(8)),
        message(["a", "<f8", [2**40, 0], 0]),
        message(["a", "<f8", [2], 16], bytes(8)),
        message(["r", 0]),
        message(["g", ["d", ["bit_generator"], ["seed"]]]),
        (100_000).to_bytes(4, "big") + b"\x91" * 99_999 + b"\x00",
        wire.encode({(2**61 - 1) * n for n in range(1000)}),
    ],
    ids=["pickle", "pointers", "shape", "short", "reference", "generator", "deep", "collisions"],
)
def test_a_hostile_message_is_refused(data):
    with pytest.raises(wire.WireError):
        wire.decode(data)


def test_what_cannot_be_sent_names_its_limit():
    loop = []
    loop.append(loop)
    doubling = [0]
    for _ in range(40):
        doubling = [doubling, doubling]
    for value, words in [
        (loop, "contains itself"),
        (doubling, "1,000,000 items"),
        (np.broadcast_to(0.0, (10**6, 10**6)), "32 MB"),
        (object(), "not plain data"),
    ]:
        with pytest.raises(wire.WireError, match=words):
            wire.encode(value)
