"""Values as bytes. Decoding runs only codecs, within bounds on size and depth.

A message is a MessagePack tree followed by the raw bytes of its arrays and long strings. The
tree has the tighter limit, because each of its bytes can become a Python object. A node is an
atom, or a list that starts with a tag: one for each of the types that codecs build on, and "x"
for a codec's parts. Built zips and saved cases hold messages, so a tag never changes its meaning.
"""

import functools
import re
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from msgspec import msgpack

from mlgrade.values.arrays import RAW_KINDS
from mlgrade.values.codec import MAX_BYTES as MAX_BYTES
from mlgrade.values.codec import Codec, check_size, checked_keys, checked_shape, run_codec
from mlgrade.values.codec import CodecError as CodecError
from mlgrade.values.codec import WireError as WireError
from mlgrade.values.registry import CODECS, codec_for, nearest_codec

MAX_TREE = 4 << 20
MAX_DEPTH = 64
_MAX_ITEMS = 1_000_000
_INT64 = 1 << 63
_AS_IS = frozenset({float, bool, type(None)})
_ATOMS = _AS_IS | {int, str}
_SEQUENCES: dict[type, str] = {list: "l", tuple: "t", set: "s", frozenset: "f"}
_DTYPE = re.compile(r"[<>|]([biufcUS]\d{1,6}|[Mm]8(\[([1-9]\d{0,2})?[a-zA-Z]{1,2}\])?)")

Hook = Callable[[Any], Any]


class Reference(NamedTuple):
    """Stands for an object that stays on one side. `key` is plain data."""

    key: Any


def _refuse(value: Any) -> Any:
    raise WireError(f"a {type(value).__name__} is not plain data")


def encode(value: Any, other: Hook = _refuse, convert: Hook | None = None) -> bytes:
    """`other` turns an object without a codec into plain data or a Reference.

    `convert` may first replace any value that is not of the wire's own types.
    """
    encoder = _Encoder(other, convert)
    tree = msgpack.encode(encoder.node(value, 0))
    if len(tree) > MAX_TREE:
        raise WireError(f"it is larger than the limit of {MAX_TREE >> 20} MB outside arrays")
    return b"".join([len(tree).to_bytes(4, "big"), tree, *encoder.blobs])


def already_imported(codec: Codec) -> None:
    """Admit a codec unless it would import a library, which no worker may make the grader do."""
    if codec.library and codec.library not in sys.modules:
        raise WireError(f"the message holds a {codec.name}, which was not asked for")


def trusted(codec: Codec) -> None:
    """Admit every codec, for bytes that staff's own code wrote."""


def decode(
    data: bytes, resolve: Hook = _refuse, admit: Callable[[Codec], None] = already_imported
) -> Any:
    """`resolve` turns the key of a Reference into an object. `admit` sees each codec before use.

    Raises WireError and nothing else.
    """
    size = int.from_bytes(data[:4], "big")
    if size > MAX_TREE or len(data) > MAX_BYTES + MAX_TREE + 4:
        raise WireError("the message is too large")
    view = memoryview(data)
    try:
        decoder = _Decoder(view[4 + size :], resolve, admit)
        return decoder.node(msgpack.decode(view[4 : 4 + size]), 0)
    except WireError:
        raise
    except Exception as error:  # the bytes are the student's, so any error here is theirs
        raise WireError(f"the message is malformed ({type(error).__name__})") from None


def snapshot(value: Any) -> Any:
    """Something that is equal before and after a call, unless the call changed `value`."""
    if type(value) in _ATOMS:
        return None
    if type(value) is np.ndarray and not value.dtype.hasobject:
        return value.shape, value.dtype, value.tobytes()
    return encode(value, id, _what_counts)


def _what_counts(value: Any) -> Any:
    codec = nearest_codec(value)
    return run_codec(codec, codec.snapshot, value) if codec and codec.snapshot else value


class _Encoder:
    def __init__(self, other: Hook, convert: Hook | None) -> None:
        self.other, self.convert = other, convert
        self.blobs: list[bytes] = []
        self.bytes = self.items = 0

    def node(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind is str:
            if len(value) < 256 and value.isascii():
                return value
            return ["u", self.blob(value.encode("utf-8", "surrogatepass"))]
        if kind in _AS_IS:
            return value
        if kind is int:
            if -_INT64 <= value < _INT64:
                return value
            size = value.bit_length() // 8 + 1
            return ["i", self.blob(value.to_bytes(size, "big", signed=True))]
        if depth >= MAX_DEPTH:
            raise WireError(f"it contains itself, or is nested more than {MAX_DEPTH} deep")
        if kind in _SEQUENCES:
            return [_SEQUENCES[kind], *self.nodes(value, depth)] if value else [_SEQUENCES[kind]]
        if kind is np.ndarray and value.dtype.kind in RAW_KINDS:
            check_size(value.nbytes)
            return ["a", value.dtype.str, value.shape, self.blob(value.tobytes())]
        if kind is dict:
            return ["d", self.nodes(value, depth), self.nodes(value.values(), depth)]
        if issubclass(kind, np.generic) and value.dtype.kind in "biufcMm":
            return ["n", value.dtype.str, self.blob(value.tobytes())]
        if kind is np.ndarray and value.dtype.kind == "O":
            check_size(self.bytes + value.size * 8)
            return ["o", "O", value.shape, self.nodes(value.ravel().tolist(), depth)]
        if kind is bytes:
            return ["b", self.blob(value)]
        if kind is complex:
            return ["c", value.real, value.imag]
        if kind is Reference:
            return ["r", self.node(value.key, depth + 1)]
        if self.convert and (converted := self.convert(value)) is not value:
            return self.node(converted, depth + 1)
        if codec := codec_for(kind):
            data, items = run_codec(codec, codec.encode, value)
            return ["x", codec.name, *self.nodes((data, *items), depth)]
        return self.node(self.other(value), depth + 1)

    def nodes(self, values: Any, depth: int) -> list[Any]:
        self.items += len(values)
        if self.items > _MAX_ITEMS:
            raise WireError(f"it holds more than the limit of {_MAX_ITEMS:,} items")
        depth += 1
        return [  # atoms are most of a message, and are spared a call
            value
            if (kind := type(value)) in _AS_IS
            or (kind is int and -_INT64 <= value < _INT64)
            or (kind is str and len(value) < 256 and value.isascii())
            else self.node(value, depth)
            for value in values
        ]

    def blob(self, data: bytes) -> int:
        check_size(self.bytes + len(data))
        self.bytes += len(data)
        self.blobs.append(data)
        return len(data)


class _Decoder:
    def __init__(self, blobs: memoryview, resolve: Hook, admit: Callable[[Codec], None]) -> None:
        self.blobs, self.resolve, self.admit = blobs, resolve, admit

    def node(self, node: Any, depth: int) -> Any:
        if type(node) is not list:
            if type(node) in _ATOMS:
                return node
            raise WireError("the message holds an unknown type")
        if depth > MAX_DEPTH:
            raise WireError("the message is nested too deeply")
        tag = node[0]
        if tag == "t":
            return tuple(self.nodes(node[1:], depth)) if len(node) > 1 else ()
        if tag == "a":
            return self.array(node[1], node[2], node[3])
        if tag == "l":
            return self.nodes(node[1:], depth)
        if tag == "d":
            keys = checked_keys(self.nodes(node[1], depth))
            return dict(zip(keys, self.nodes(node[2], depth), strict=True))
        if tag == "n":
            return self.array(node[1], [], node[2])[()]
        if tag == "r":
            return self.resolve(self.node(node[1], depth + 1))
        if tag in ("s", "f"):
            return (set if tag == "s" else frozenset)(checked_keys(self.nodes(node[1:], depth)))
        if tag == "u":
            return str(self.blob(node[1]), "utf-8", "surrogatepass")
        if tag == "b":
            return bytes(self.blob(node[1]))
        if tag == "i":
            return int.from_bytes(self.blob(node[1]), "big", signed=True)
        if tag == "c":
            return complex(node[1], node[2])
        if tag == "o":
            return _objects(node[1], self.nodes(node[3], depth)).reshape(checked_shape(node[2]))
        if tag == "x":
            return self.rebuild(CODECS[node[1]], node[2:], depth)
        if tag == "g":  # only stored messages hold this one
            return self.rebuild(CODECS["numpy.Generator"], node[1:], depth)
        raise WireError("the message holds an unknown tag")

    def nodes(self, nodes: list[Any], depth: int) -> list[Any]:
        depth += 1
        return [node if type(node) in _ATOMS else self.node(node, depth) for node in nodes]

    def rebuild(self, codec: Codec, nodes: list[Any], depth: int) -> Any:
        self.admit(codec)
        data, *items = self.nodes(nodes, depth)
        return run_codec(codec, codec.decode, data, items)

    def blob(self, size: int) -> memoryview:
        # Bytes are used once, in order, so a message cannot decode to more than its own size.
        if not 0 <= size <= len(self.blobs):
            raise WireError("the message is cut short")
        taken, self.blobs = self.blobs[:size], self.blobs[size:]
        return taken

    def array(self, name: str, shape: list[int], size: int) -> Any:
        dtype, blob = _dtype(name), self.blob(size)
        if not size or min(shape, default=0) < 0:  # otherwise its bytes bound it
            checked_shape(shape)
        if dtype.kind == "b":
            return (np.frombuffer(blob, np.uint8) != 0).reshape(shape).copy()
        if dtype.kind == "U" and np.frombuffer(blob, f"{name[0]}u4").max(initial=0) > 0x10FFFF:
            raise WireError("the message holds text that is not Unicode")
        return np.frombuffer(blob, dtype).reshape(shape).copy()


@functools.lru_cache(256)
def _dtype(name: str) -> np.dtype[Any]:
    if not _DTYPE.fullmatch(name):
        raise WireError("the message holds an array that is not of numbers, times or text")
    return np.dtype(name)


def _objects(kind: str, items: list[Any]) -> Any:
    if kind in ("U", "S"):  # only stored messages hold these
        plain = all(isinstance(item, str | bytes) for item in items)
        if not plain or max(map(len, items), default=0) * len(items) > MAX_BYTES:
            raise WireError("the message holds an impossible array of text")
        return np.array(items, dtype=kind)
    return np.fromiter(items, dtype=object, count=len(items))
