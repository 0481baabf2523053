"""What a suite adds to a connection, so that two processes act as one.

Data is copied. Each side then watches its copy of whatever is mutable, and every message carries
the changes, until one side has no more use for it. Any other object is lent: it stays where it
is, and the other side gets a proxy.
"""

import contextlib
import copy
import operator
import weakref
from abc import ABCMeta
from collections.abc import Callable
from typing import Any

import numpy as np

from mlgrade.sandbox import proxy
from mlgrade.sandbox.copies import UNUSED, Globals, Shared
from mlgrade.sandbox.peer import Peer, Request
from mlgrade.sandbox.proxy import Tie, tie
from mlgrade.values import wire
from mlgrade.values.codec import Codec
from mlgrade.values.registry import CODECS, codec_for

_NUMPY = {kind for kind in np.sctypeDict.values() if np.dtype(kind).kind in "biufcMm"}
SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes, *_NUMPY})
_BUILT_IN: dict[str, Callable[..., Any]] = {
    "__repr__": repr,
    "__str__": str,
    "__format__": format,
    "__dir__": dir,
    "__copy__": copy.copy,
    "__deepcopy__": copy.deepcopy,
    "__array__": np.asarray,
    "__iter__": iter,
    "__len__": len,
    "__getitem__": operator.getitem,
    "__contains__": operator.contains,
}
_BARE = ("object", "ABC", "Generic", "Protocol")


class Sharing(Peer):
    """A peer that shares mutable values and makes proxies. Subclasses say what they trust."""

    shares = True
    max_nesting = 50

    def __init__(self, ask: Callable[..., Any], *, in_worker: bool) -> None:
        super().__init__(ask, in_worker=in_worker)
        self.globals = Globals()
        self._shared: dict[int, Shared] = {}
        self._proxies: dict[int, Callable[[], Any]] = {}
        self._unused: list[int] = []

    def refuse(self, what: str) -> Any:
        raise wire.WireError(f"{what} cannot cross the wire")

    def is_local(self, kind: type) -> bool:
        """Whether a class was written on this side, as opposed to installed on both."""
        raise NotImplementedError

    def find(self, module: str, name: str) -> tuple[type | None, bool]:
        """An installed class, and whether the other side may pass it as itself."""
        raise NotImplementedError

    def twin(self, module: str, name: str) -> type | None:
        """This side's copy of a class from a module that the course gives to both."""
        return None

    def export(self, value: Any) -> Any:
        """The node for an object that has no codec: it is lent."""
        kind: Any = type(value)
        hashed = None
        if kind.__hash__ is not object.__hash__:
            with contextlib.suppress(Exception):
                hashed = hash(value)
        failed = issubclass(kind, BaseException)
        held = (value.args, _text(value)) if failed else (proxy.underlying(value), "")
        return ("object", self._describe(kind), self.lend(value), hashed, self._pack(held))

    def receive(self, node: tuple[Any, ...]) -> Any:
        """The object for a node that only a subclass's `export` makes."""
        raise wire.WireError("the message holds an unknown tag")

    def operate(self, target: Any, name: str, args: tuple[Any, ...], kwargs: Any) -> Any:
        if self.reading:  # a key is going into a dictionary, and the other side cannot be asked
            link = tie(target)
            return link.hashed or 0 if link and name == "__hash__" else target is args[0]
        if name == "__array__":
            return np.asarray(self.ask("operate", target, name), *args[:1])
        args = () if name == "__deepcopy__" else args
        return self.ask("operate", target, name, args, tuple(kwargs.items()))

    def perform(self, request: Request) -> Any:
        """Do what the other side's proxy was asked to."""
        target, name, args = request.target, request.name, request.args
        if request.operation == "get":
            found = getattr(target, name)
            return dict(found) if name == "__dict__" and isinstance(target, type) else found
        if request.operation == "set":
            return setattr(target, name, args[0])
        if request.operation == "delete":
            return delattr(target, name)
        if name == "__call__":
            return target(*args, **dict(request.kwargs))
        if name in _BUILT_IN:
            return _BUILT_IN[name](target, *args)
        # As Python does it: a mock's special methods are not bound, and take no `self`.
        kind = type(target)
        method = next(vars(base)[name] for base in kind.__mro__ if name in vars(base))
        bind = getattr(type(method), "__get__", None)
        return (bind(method, target, kind) if bind else method)(*args)

    def write(self, message: tuple[Any, ...]) -> bytes:
        """Raises WireError and nothing else; after that, the two sides are out of step."""
        try:
            stale = [number for number, entry in self._shared.items() if entry.has_changed()]
            body = self._pack_all(message)
            changes = [self._contents(number) for number in stale]
            # In order, so that dropping a list frees the lists inside it in the same pass.
            dropped = [number for number in list(self._shared) if self._drop_if_unused(number)]
            unused, self._unused = self._unused, []
            for number in set(unused):
                if self._proxies[number]() is None:
                    del self._proxies[number]
                    dropped.append(number)
            news = self.globals.news(in_worker=self.in_worker)
            return wire.encode((changes or None, dropped or None, news, *body))
        except (RecursionError, MemoryError):
            raise wire.WireError("it is too large, or nested too deeply") from None

    def read(self, data: bytes) -> Any:
        """Raises WireError and nothing else; after that, the two sides are out of step."""
        decoded = wire.decode(data, admit=self._admit)
        self.reading = True
        try:
            changes, dropped, news, *body = decoded
            message = self._unpack_all(body)
            for number, parts, *items in changes or ():
                self._fill(self._shared[number], parts, items)
            for number in dropped or ():
                # One that is unknown here was known to a process that a test forked.
                if number in self.lent:
                    del self._number_of[id(self.lent.pop(number))]
                elif number in self._shared:
                    del self._number_of[id(self._shared.pop(number).value)]
            if news:
                self.globals.adopt(news, in_worker=self.in_worker)
        except wire.WireError:
            raise
        except Exception as error:
            raise wire.CodecError(
                f"a value that failed to rebuild ({type(error).__name__})"
            ) from None
        finally:
            self.reading = False
        return message

    def _admit(self, codec: Codec) -> None:
        if not self.in_worker:
            wire.already_imported(codec)

    def _drop_if_unused(self, number: int) -> bool:
        entry = self._shared[number]
        # A view of an array can still be changed through that array.
        is_view = isinstance(entry.value, np.ndarray) and entry.value.base is not None
        if is_view or entry.references() > UNUSED:
            return False
        del self._shared[number], self._number_of[id(entry.value)]
        return True

    def _pack(self, value: Any) -> Any:
        kind = type(value)
        if kind in SCALARS:
            return value
        if kind is tuple:
            return ("tuple", *self._pack_all(value)) if value else ()
        if link := tie(value):
            return ("yours", link.number) if link.side is self else self.refuse("a stale object")
        if self._number_of.get(id(value)) in self._shared:
            return ("shared", self._number_of[id(value)])
        if (codec := codec_for(kind)) and (node := self._copy(value, codec)):
            return node
        if issubclass(kind, np.dtype) and value.kind in "biufc":
            return ("dtype", np.zeros(0, value))
        if issubclass(kind, type):
            return ("class", self._describe(value))
        if issubclass(kind, BaseException) and not self.is_local(kind):
            args = value.__reduce__()[1] if issubclass(kind, OSError) else value.args
            state = (args, _text(value), tuple(vars(value).items()))
            return ("error", self._describe(kind), self._pack(state))
        return self.export(value)

    def _pack_all(self, values: Any) -> list[Any]:
        return [value if type(value) in SCALARS else self._pack(value) for value in values]

    def _copy(self, value: Any, codec: Codec) -> Any:
        """The node for a value that has a codec. None if it has to be treated like any object."""
        if codec.library and self.in_worker and codec.library not in self.globals.libraries:
            return None
        entry = Shared(value, codec)
        try:
            data, items = parts = entry.parts()
            entry.remember(parts)
        except wire.WireError:  # too large, or with parts that no codec knows
            if entry.is_array and entry.value.dtype.kind != "V":
                raise
            return None
        number = self._share(next(self._numbers), entry) if codec.update else None
        return ("copy", codec.name, number, data, *self._pack_all(items))

    def _rebuild(self, name: str, number: int | None, data: Any, *nodes: Any) -> Any:
        self._admit(codec := CODECS[name])
        if number is None:
            return codec.decode(data, self._unpack_all(nodes))
        if codec.empty:  # it exists before its items do, because they may refer to it
            entry = Shared(codec.empty(data, len(nodes)), codec)
        else:
            entry = Shared(codec.decode(data, self._unpack_all(nodes)), codec)
        self._share(number, entry)
        if codec.empty and not entry.is_array:
            self._fill(entry, data, nodes)
        else:
            entry.remember()
        return entry.value

    def _share(self, number: int, entry: Shared) -> int:
        self._shared[number], self._number_of[id(entry.value)] = entry, number
        return number

    def _contents(self, number: int) -> tuple[Any, ...]:
        data, items = parts = self._shared[number].parts()
        self._shared[number].remember(parts)
        return (number, data, *self._pack_all(items))

    def _fill(self, entry: Shared, data: Any, nodes: Any) -> None:
        assert entry.codec.update
        entry.codec.update(entry.value, data, self._unpack_all(nodes))
        entry.remember()

    def _describe(self, kind: type) -> Any:
        if tie(kind):
            self.refuse("a subclass of a class from the other side")
        if id(kind) in self._number_of:
            return self._number_of[id(kind)]
        bases = [self._describe(base) for base in kind.__bases__]
        names = (str(kind.__module__), kind.__qualname__)
        return (self.lend(kind), *names, self.is_local(kind), bases, proxy.operators(kind))

    def _unpack(self, node: Any) -> Any:
        if type(node) in SCALARS:
            return node
        if not node:
            return ()
        tag = node[0]
        if tag == "tuple":
            return tuple(self._unpack_all(node[1:]))
        if tag == "yours":
            return self.lent[node[1]]
        if tag == "copy":
            return self._rebuild(*node[1:])
        if tag == "shared":
            return self._shared[node[1]].value
        if tag == "object":
            return self._proxy(*node[1:])
        if tag == "dtype":
            return node[1].dtype
        if tag == "class":
            kind, link = self._mirror(node[1])
            return link.real if link.same else kind
        if tag == "error":
            return self._error(*self._mirror(node[1]), *self._unpack(node[2]))
        return self.receive(node)

    def _unpack_all(self, nodes: Any) -> list[Any]:
        return [node if type(node) in SCALARS else self._unpack(node) for node in nodes]

    def _proxy(self, described: Any, number: int, hashed: int | None, held: Any) -> Any:
        (kind, _), (value, text) = self._mirror(described), self._unpack(held)
        made = self._proxies[number]() if number in self._proxies else None
        if made is None:
            made = proxy.instance(kind, Tie(self, number, text=str(text)), value)
            try:
                self._proxies[number] = weakref.ref(made, lambda _: self._unused.append(number))
            except TypeError:  # tuples and integers have no weak references
                self._proxies[number] = lambda kept=made: kept  # type: ignore[misc]
        if link := tie(made):
            link.hashed = hashed
        return made

    def _mirror(self, described: Any) -> tuple[type, Tie]:
        if type(described) is not int:
            number, module, name, local, parents, special = described
            real, same = (self.twin(module, name), False) if local else self.find(module, name)
            raised = [real] if local and real and issubclass(real, Exception) else []
            bases: list[type] = []
            for base, link in map(self._mirror, parents):
                if not (link.same and link.real):
                    bases.append(base)
                elif link.real is BaseException and not self.in_worker:
                    bases.append(Exception)  # or it could pass for an interruption of the grader
                elif link.real in proxy.VALUES or issubclass(link.real, BaseException):
                    bases.append(link.real)
                if not real and link.real and link.real.__name__ not in _BARE:
                    real = link.real
            if raised:  # `except` looks at an exception's true bases
                bases = [base for base in bases if not issubclass(raised[0], base)] + raised
            kind = proxy.mirror(Tie(self, number, real, same), module, name, bases, special)
            for _, link in map(self._mirror, [p if type(p) is int else p[0] for p in parents]):
                if local and isinstance(link.real, ABCMeta):
                    link.real.register(kind)  # type: ignore[arg-type]
            self._proxies[number], described = lambda: kind, number
        found: type = self._proxies[described]()
        known = tie(found)
        assert known and type(found) is proxy.Mirror
        return found, known

    def _error(self, kind: type, link: Tie, args: Any, text: str, attributes: Any) -> Any:
        """An exception of an installed class, rebuilt without running any library's code."""
        real: Any = link.real
        if real is BaseException:
            return Exception(*args)
        if not (link.same and issubclass(real, BaseException)):
            return proxy.instance(kind, Tie(self, link.number, text=str(text)), args)
        error = real.__new__(real, *args)
        error.args = args
        if real.__module__ == "builtins":
            with contextlib.suppress(TypeError):
                error = real(*args)
        vars(error).update({name: value for name, value in attributes if not hasattr(real, name)})
        return error


def _text(error: BaseException) -> str:
    with contextlib.suppress(Exception):
        return str(error)
    return type(error).__name__
