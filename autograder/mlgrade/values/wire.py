"""Values as bytes. Decoding builds plain data only, within bounds on size and depth.

A message is a MessagePack tree followed by the raw bytes of its arrays and long strings. The
tree has the tighter limit, because each of its bytes can become a Python object.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from msgspec import msgpack

MAX_TREE = 4 << 20
MAX_BYTES = 32 << 20
MAX_DEPTH = 64
_MAX_ITEMS = 1_000_000
_INT64 = 1 << 63
_AS_IS = frozenset({float, bool, type(None)})
_ATOMS = _AS_IS | {int, str}
_SEQUENCES: dict[type, str] = {list: "l", tuple: "t", set: "s", frozenset: "f"}
_BUILDERS = {tag: kind for kind, tag in _SEQUENCES.items()}


class WireError(Exception):
    """A value cannot be sent, or some bytes are not a message."""


class Reference(NamedTuple):
    """Stands for an object that stays on one side. `key` is plain data."""

    key: Any


def _refuse(value: Any) -> Any:
    raise WireError(f"a {type(value).__name__} is not plain data")


def encode(value: Any, other: Callable[[Any], Any] = _refuse) -> bytes:
    """`other` turns an object of any further type into plain data or a Reference."""
    encoder = _Encoder(other)
    tree = msgpack.encode(encoder.node(value, 0))
    if len(tree) > MAX_TREE:
        raise WireError(f"it is larger than the limit of {MAX_TREE >> 20} MB outside arrays")
    return b"".join([len(tree).to_bytes(4, "big"), tree, *encoder.blobs])


def decode(data: bytes, resolve: Callable[[Any], Any] = _refuse) -> Any:
    """`resolve` turns the key of a Reference into an object. Raises WireError and nothing else."""
    size = int.from_bytes(data[:4], "big")
    if size > MAX_TREE or len(data) > MAX_BYTES + MAX_TREE + 4:
        raise WireError("the message is too large")
    view = memoryview(data)
    try:
        return _Decoder(view[4 + size :], resolve).node(msgpack.decode(view[4 : 4 + size]), 0)
    except WireError:
        raise
    except Exception as error:  # the bytes are the student's, so any error here is theirs
        raise WireError(f"the message is malformed ({type(error).__name__})") from None


def generators(args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[np.random.Generator]:
    """The random generators among a call's arguments."""
    return [arg for arg in (*args, *kwargs.values()) if type(arg) is np.random.Generator]


class _Encoder:
    def __init__(self, other: Callable[[Any], Any]) -> None:
        self.other = other
        self.blobs: list[bytes] = []
        self.bytes = self.items = 0

    def node(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind in _AS_IS:
            return value
        if kind is int:
            if -_INT64 <= value < _INT64:
                return value
            size = value.bit_length() // 8 + 1
            return ["i", self.blob(value.to_bytes(size, "big", signed=True))]
        if kind is str:
            if len(value) < 256 and value.isascii():
                return value
            return ["u", self.blob(value.encode("utf-8", "surrogatepass"))]
        if depth >= MAX_DEPTH:
            raise WireError(f"it contains itself, or is nested more than {MAX_DEPTH} deep")
        if kind is np.ndarray and value.dtype.kind in "biufc":
            self.reserve(value.nbytes)
            return ["a", value.dtype.str, value.shape, self.blob(value.tobytes())]
        if kind in _SEQUENCES:
            return [_SEQUENCES[kind], *self.nodes(value, depth)]
        if kind is dict:
            return ["d", self.nodes(value, depth), self.nodes(value.values(), depth)]
        if isinstance(value, np.generic) and value.dtype.kind in "biufc":
            return ["n", value.dtype.str, self.blob(value.tobytes())]
        if kind is np.ndarray and value.dtype.kind in "USO":
            self.reserve(value.size * 8)
            return ["o", value.dtype.kind, value.shape, self.nodes(value.ravel().tolist(), depth)]
        if kind is bytes:
            return ["b", self.blob(value)]
        if kind is complex:
            return ["c", value.real, value.imag]
        if kind is np.random.Generator:
            return ["g", self.node(value.bit_generator.state, depth + 1)]
        if kind is Reference:
            return ["r", self.node(value.key, depth + 1)]
        return self.node(self.other(value), depth + 1)

    def nodes(self, values: Any, depth: int) -> list[Any]:
        self.items += len(values)
        if self.items > _MAX_ITEMS:
            raise WireError(f"it holds more than the limit of {_MAX_ITEMS:,} items")
        depth += 1
        return [
            value
            if (kind := type(value)) in _AS_IS or (kind is int and -_INT64 <= value < _INT64)
            else self.node(value, depth)
            for value in values
        ]

    def reserve(self, size: int) -> None:
        if self.bytes + size > MAX_BYTES:
            raise WireError(f"it is larger than the limit of {MAX_BYTES >> 20} MB")

    def blob(self, data: bytes) -> int:
        self.reserve(len(data))
        self.bytes += len(data)
        self.blobs.append(data)
        return len(data)


class _Decoder:
    def __init__(self, blobs: memoryview, resolve: Callable[[Any], Any]) -> None:
        self.blobs = blobs
        self.resolve = resolve

    def node(self, node: Any, depth: int) -> Any:
        if type(node) is not list:
            if type(node) in _ATOMS:
                return node
            raise WireError("the message holds an unknown type")
        if depth > MAX_DEPTH:
            raise WireError("the message is nested too deeply")
        tag = node[0]
        if tag == "a":
            return self.numbers(node[1], node[3]).reshape(_shape(node[2]))
        if tag in _BUILDERS:
            items = self.nodes(node[1:], depth)
            return _BUILDERS[tag](_keys(items) if tag in "sf" else items)
        if tag == "d":
            keys = _keys(self.nodes(node[1], depth))
            return dict(zip(keys, self.nodes(node[2], depth), strict=True))
        if tag == "n":
            return self.numbers(node[1], node[2]).reshape(())[()]
        if tag == "r":
            return self.resolve(self.node(node[1], depth + 1))
        if tag == "u":
            return str(self.blob(node[1]), "utf-8", "surrogatepass")
        if tag == "b":
            return bytes(self.blob(node[1]))
        if tag == "i":
            return int.from_bytes(self.blob(node[1]), "big", signed=True)
        if tag == "c":
            return complex(node[1], node[2])
        if tag == "o":
            return _objects(node[1], self.nodes(node[3], depth)).reshape(_shape(node[2]))
        if tag == "g":
            return _generator(self.node(node[1], depth + 1))
        raise WireError("the message holds an unknown tag")

    def nodes(self, nodes: list[Any], depth: int) -> list[Any]:
        depth += 1
        return [node if type(node) in _ATOMS else self.node(node, depth) for node in nodes]

    def blob(self, size: int) -> memoryview:
        # Bytes are used once, in order, so a message cannot decode to more than its own size.
        if not 0 <= size <= len(self.blobs):
            raise WireError("the message is cut short")
        taken, self.blobs = self.blobs[:size], self.blobs[size:]
        return taken

    def numbers(self, dtype: str, size: int) -> Any:
        if dtype[0] not in "<>|" or dtype[1] not in "biufc" or not dtype[2:].isdecimal():
            raise WireError("the message holds an array that is not of numbers")
        if dtype[1] == "b":
            return np.frombuffer(self.blob(size), np.uint8) != 0
        return np.frombuffer(self.blob(size), dtype).copy()


def _shape(sizes: list[int]) -> list[int]:
    # An empty array can claim any other extent, and cost that much to print or to reduce.
    if any(size < 0 for size in sizes) or math.prod(size or 1 for size in sizes) > MAX_BYTES:
        raise WireError("the message holds an impossible shape")
    return sizes


def _keys(keys: list[Any]) -> list[Any]:
    # Keys chosen to share a hash would take the grader quadratic time to store.
    if (
        len(keys) > 100
        and len({str(hash(key)) for key in keys}) < len(keys) - 100 - len(keys) // 50
    ):
        raise WireError("the message holds keys that collide")
    return keys


def _objects(kind: str, items: list[Any]) -> Any:
    if kind in ("U", "S"):
        plain = all(isinstance(item, str | bytes) for item in items)
        if not plain or max(map(len, items), default=0) * len(items) > MAX_BYTES:
            raise WireError("the message holds an impossible array of text")
        return np.array(items, dtype=kind)
    return np.fromiter(items, dtype=object, count=len(items))


def check_random_state(state: dict[str, Any]) -> None:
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


def _generator(state: dict[str, Any]) -> np.random.Generator:
    check_random_state(state)
    # `rng.spawn` draws on the seed and not on the state, so that must be reproducible too.
    seed = state["state"].get("state", 0) if state["bit_generator"].startswith("PCG") else 0
    bits = getattr(np.random, state["bit_generator"])(seed % (1 << 128))
    bits.state = state
    return np.random.Generator(bits)
