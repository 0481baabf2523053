"""One end of the connection between the grader and a worker: its messages and its object table.

Either end may send a `Request`, even while it is answering one. A `Peer` copies values and lends
every other object. That is all that authored checks need; `sharing` adds what a suite needs.
"""

import builtins
import itertools
from collections.abc import Callable, Collection, Iterator
from typing import Any, TypeVar

import msgspec
import numpy as np

from mlgrade.model.outcome import Failure
from mlgrade.values import wire
from mlgrade.values.codec import Codec, bounded_list
from mlgrade.values.registry import plain

T = TypeVar("T")
# Starts a reply that was written without the object table, because writing with it failed.
GIVE_UP = b"\xff"


class Request(msgspec.Struct, array_like=True):
    """Do something with `target`: an object that the other end lent, or the name of a module."""

    operation: str
    target: Any
    name: str
    args: tuple[Any, ...]
    kwargs: tuple[tuple[str, Any], ...]
    context: Any  # what the sender's `Peer.context` gave


class Reply(msgspec.Struct, array_like=True):
    """What came of a request."""

    value: Any  # with a failure, the exception if it can be sent
    failure: Failure | None
    arguments: tuple[Any, ...]  # what became of the request's arguments
    context: Any


def checked(message: Any, shape: type[T]) -> T:
    """A part of a message as the type that it has to be."""
    try:
        return msgspec.convert(message, shape)
    except (msgspec.ValidationError, UnicodeError):
        raise wire.WireError("the message is not of the expected form") from None


class Handle:
    """An object that stays at the other end. It equals itself and nothing else."""

    def __init__(self, peer: "Peer", number: int, kind: str) -> None:
        self._peer, self._number, self._kind = peer, number, kind
        if peer.in_worker:  # the grader lends only functions
            self.__name__ = "function"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._peer.reading and not self._peer.in_worker:
            raise wire.WireError("the message holds a handle in place of data")
        return self._peer.ask("call", self, "", args, tuple(kwargs.items()))

    def __getattr__(self, name: str) -> Any:
        # numpy and pandas probe for special names, and must not be led into the worker.
        if name.startswith("__") or name == "_typ" or self._peer.in_worker or self._peer.reading:
            raise AttributeError(name)
        return self._peer.ask("get", self, name)

    def __repr__(self) -> str:
        return f"<{self._kind} object>"


class Kept:
    """Lends a value that would otherwise be copied. Its handle comes back as the value itself."""

    def __init__(self, value: Any) -> None:
        self.value = value


class Peer:
    """How one end turns values into messages, and what it does for the other end."""

    shares = False  # whether this is a suite's connection
    max_nesting = 20  # of requests within requests

    def __init__(self, ask: Callable[..., Any], *, in_worker: bool) -> None:
        """`ask` takes a request's fields but the last, and returns its value or raises."""
        self.ask, self.in_worker = ask, in_worker
        self.reading = False  # while it is, the other end cannot be asked anything
        self.lent: dict[int, Any] = {}
        # The libraries whose values a worker sends as they are, and not as arrays.
        self.keep: Collection[str] = ()
        self.received: set[str] = set()  # the libraries whose values have come to this end
        self._numbers = itertools.count(int(in_worker), 2)
        self._number_of: dict[int, int] = {}  # by id
        self._handles: dict[int, Handle] = {}

    def context(self) -> Any:
        """What goes along with each message from this end."""
        return None if self.in_worker else self.keep

    def write(self, message: tuple[Any, ...]) -> bytes:
        """The fields of a Request or a Reply, as bytes."""
        return wire.encode(message, self._refer, self._simplify)

    def read(self, data: bytes) -> Any:
        """The reverse of `write`. Raises WireError and nothing else."""
        self.reading = True
        try:
            return wire.decode(data, self._resolve, self._admit)
        finally:
            self.reading = False

    def lend(self, value: Any) -> int:
        """The number by which the other end knows an object that stays here."""
        if id(value) not in self._number_of:
            number = self._number_of[id(value)] = next(self._numbers)
            self.lent[number] = value
        return self._number_of[id(value)]

    def has_lent(self, value: Any) -> bool:
        return self._number_of.get(id(value)) in self.lent

    def serve(self, request: Request) -> tuple[Any, tuple[Any, ...]]:
        """Carry out a request of the other end. Gives a Reply's `value` and `arguments`."""
        target, args, kwargs = request.target, request.args, dict(request.kwargs)
        if not self.in_worker:
            if request.operation != "call" or request.name or not self.has_lent(target):
                raise AttributeError(request.name)
            return target(*args, **kwargs), generators(args, request.kwargs)
        given: dict[int | str, Any] = dict([*enumerate(args), *request.kwargs])
        before = list(map(wire.snapshot, given.values()))
        value = getattr(target, request.name) if request.name else target
        if request.operation == "call":
            value = value(*args, **kwargs)
        if isinstance(value, Iterator):  # its body has yet to run, and may change arguments
            value = bounded_list(value)
        pairs = zip(given.items(), before, strict=True)
        return value, tuple(key for (key, new), old in pairs if wire.snapshot(new) != old)

    def _simplify(self, value: Any) -> Any:
        if self.in_worker:
            return plain(value, self.keep)
        return list(value) if type(value) is range else value

    def _admit(self, codec: Codec) -> None:
        self.received.add(codec.library)
        if self.in_worker:
            return
        if codec.plain and not codec.library:  # a range, for one, could be of any length
            raise wire.WireError(f"the message holds a {codec.name}, which was not asked for")
        wire.already_imported(codec)

    def _refer(self, value: Any) -> wire.Reference:
        if isinstance(value, Handle):
            return wire.Reference(("yours", value._number, ""))
        if self.in_worker or callable(value):
            return wire.Reference(("mine", self.lend(value), type(value).__name__))
        if isinstance(value, Exception):  # a callback raised it
            kind = next(c for c in type(value).__mro__ if getattr(builtins, c.__name__, None) is c)
            return wire.Reference(("error", str(value)[:500], kind.__name__))
        raise wire.WireError(f"a {type(value).__name__} cannot be sent to a worker")

    def _resolve(self, key: Any) -> Any:
        owner, number, kind = key
        if owner == "yours":
            lent = self.lent[number]
            return lent.value if type(lent) is Kept else lent
        if owner == "error" and self.in_worker:
            error = getattr(builtins, kind)
            return error.__new__(error, number)
        if number not in self._handles:
            self._handles[number] = Handle(self, checked(number, int), checked(kind, str)[:60])
        return self._handles[number]


def generators(args: tuple[Any, ...], kwargs: tuple[tuple[str, Any], ...]) -> tuple[Any, ...]:
    """The random generators among a call's arguments."""
    given = (*args, *(value for _, value in kwargs)) if kwargs else args
    return tuple([value for value in given if type(value) is np.random.Generator])
