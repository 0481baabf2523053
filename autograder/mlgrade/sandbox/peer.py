"""One end of a connection over which two processes act as one. Test suites need that.

Data is copied. Each side then watches its copy of whatever is mutable, and every message carries
the changes, until one side has no more use for it. Any other object is lent: it stays where it
is, and the other side gets a proxy.
"""

import contextlib
import copy
import itertools
import operator
import sys
import weakref
from abc import ABCMeta
from collections.abc import Callable
from typing import Any

import numpy as np

from mlgrade.sandbox import proxy
from mlgrade.sandbox.proxy import Tie, tie
from mlgrade.values import copies, wire
from mlgrade.values.copies import SCALARS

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


def _references(entry: list[Any]) -> int:
    return sys.getrefcount(entry[0])


_UNUSED = _references([[]])


class Peer:
    """Subclasses carry the messages, and say what they trust."""

    trusting = False

    def __init__(self) -> None:
        self.reading = False
        self._numbers = itertools.count(int(self.trusting), 2)
        self._lent: dict[int, Any] = {}
        self._shared: dict[int, list[Any]] = {}  # a value and its snapshot
        self._number_of: dict[int, int] = {}  # of those two, by id
        self._proxies: dict[int, Callable[[], Any]] = {}
        self._unused: list[int] = []
        self.globals = copies.Globals()

    def ask(self, operation: str, *details: Any) -> Any:
        raise NotImplementedError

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
        """The node for an object that is not plain data."""
        return self._lend(value)

    def receive(self, node: tuple[Any, ...]) -> Any:
        """The object for a node that only a subclass's `export` makes."""
        raise wire.WireError("the message holds an unknown tag")

    def operate(self, target: Any, name: str, args: tuple[Any, ...], kwargs: Any) -> Any:
        if self.reading:  # a key is going into a dictionary, and the other side cannot be asked
            link = tie(target)
            return link.hashed or 0 if link and name == "__hash__" else target is args[0]
        if name == "__array__":
            return np.asarray(self.ask("operate", target, name, (), ()), *args[:1])
        args = () if name == "__deepcopy__" else args
        return self.ask("operate", target, name, args, tuple(kwargs.items()))

    def perform(self, operation: str, target: Any, name: str, *rest: Any) -> Any:
        """Do what the other side's proxy was asked to."""
        if operation == "get":
            found = getattr(target, name)
            return dict(found) if name == "__dict__" and isinstance(target, type) else found
        if operation == "set":
            return setattr(target, name, rest[0])
        if operation == "delete":
            return delattr(target, name)
        args, kwargs = rest
        if name == "__call__":
            return target(*args, **dict(kwargs))
        if name in _BUILT_IN:
            return _BUILT_IN[name](target, *args)
        # As Python does it: a mock's special methods are not bound, and take no `self`.
        kind = type(target)
        method = next(vars(base)[name] for base in kind.__mro__ if name in vars(base))
        bind = getattr(type(method), "__get__", None)
        return (bind(method, target, kind) if bind else method)(*args)

    def write(self, message: tuple[Any, ...]) -> bytes:
        stale = [n for n, entry in self._shared.items() if copies.has_changed(*entry)]
        body = self._pack(message)
        changes = [self._contents(number) for number in stale]
        # In order, so that dropping a list frees the lists inside it in the same pass.
        dropped = [number for number in list(self._shared) if self._drop_if_unused(number)]
        unused, self._unused = self._unused, []
        returned = [n for n in set(unused) if self._proxies[n]() is None]
        for number in returned:
            del self._proxies[number]
        return wire.encode((body, changes, dropped + returned, self.globals.news()))

    def read(self, data: bytes) -> Any:
        """Raises WireError and nothing else; after that, the two sides are out of step."""
        self.reading = True
        try:
            body, changes, dropped, news = wire.decode(data)
            message = self._unpack(body)
            for change in changes:
                self._fill(*change)
            for number in dropped:
                # One that is unknown here was known to a process that a test forked.
                if number in self._lent:
                    del self._number_of[id(self._lent.pop(number))]
                elif number in self._shared:
                    del self._number_of[id(self._shared.pop(number)[0])]
            self.globals.adopt(news, trusted=self.trusting)
        except wire.WireError:
            raise
        except Exception as error:
            raise wire.WireError(f"a value could not be rebuilt ({type(error).__name__})") from None
        finally:
            self.reading = False
        return message

    def _drop_if_unused(self, number: int) -> bool:
        entry = self._shared[number]
        # A view of an array can still be changed through that array.
        if _references(entry) > _UNUSED or getattr(entry[0], "base", None) is not None:
            return False
        del self._shared[number], self._number_of[id(entry[0])]
        return True

    def _pack(self, value: Any) -> Any:
        kind = type(value)
        if kind in SCALARS:
            return value
        if kind is tuple:
            return ("tuple", *self._pack_all(value))
        if link := tie(value):
            return ("yours", link.number) if link.side is self else self.refuse("a stale object")
        if id(value) in self._number_of and self._number_of[id(value)] in self._shared:
            return ("shared", self._number_of[id(value)])
        if copies.is_mutable(value):
            number = self._share(next(self._numbers), value)
            fixed = self._pack(copies.setting(value))
            return ("new", kind.__name__, fixed, *self._contents(number))
        if (name := f"{kind.__module__}.{kind.__name__}") in copies.FROZEN:
            return ("frozen", name, *self._pack_all(copies.FROZEN[name][0](value)))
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

    def _share(self, number: int, value: Any) -> int:
        self._shared[number], self._number_of[id(value)] = [value, None], number
        return number

    def _contents(self, number: int) -> tuple[Any, ...]:
        entry = self._shared[number]
        entry[1] = copies.snapshot(entry[0])
        data, items = copies.contents(entry[0])
        return (number, data, *self._pack_all(items))

    def _fill(self, number: int, data: Any, *items: Any) -> Any:
        entry = self._shared[number]
        copies.fill(entry[0], data, self._unpack_all(items))
        entry[1] = copies.snapshot(entry[0])
        return entry[0]

    def _number(self, value: Any) -> int:
        if id(value) not in self._number_of:
            number = self._number_of[id(value)] = next(self._numbers)
            self._lent[number] = value
        return self._number_of[id(value)]

    def _lend(self, value: Any) -> Any:
        kind: Any = type(value)
        hashed = None
        if kind.__hash__ is not object.__hash__:
            with contextlib.suppress(Exception):
                hashed = hash(value)
        failed = issubclass(kind, BaseException)
        held = (value.args, _text(value)) if failed else (proxy.underlying(value), "")
        return ("object", self._describe(kind), self._number(value), hashed, self._pack(held))

    def _describe(self, kind: type) -> Any:
        if tie(kind):
            self.refuse("a subclass of a class from the other side")
        if id(kind) in self._number_of:
            return self._number_of[id(kind)]
        bases = [self._describe(base) for base in kind.__bases__]
        names = (str(kind.__module__), kind.__qualname__)
        return (self._number(kind), *names, self.is_local(kind), bases, proxy.operators(kind))

    def _unpack(self, node: Any) -> Any:
        if type(node) in SCALARS:
            return node
        tag = node[0]
        if tag == "tuple":
            return tuple(self._unpack_all(node[1:]))
        if tag == "yours":
            return self._lent[node[1]]
        if tag == "shared":
            return self._shared[node[1]][0]
        if tag == "new":
            _, name, fixed, number, data, *items = node
            self._share(number, copies.blank(name, self._unpack(fixed), data, len(items)))
            return self._fill(number, data, *items)
        if tag == "object":
            return self._proxy(*node[1:])
        if tag == "frozen":
            return copies.FROZEN[node[1]][1](*self._unpack_all(node[2:]))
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
                elif link.real is BaseException and not self.trusting:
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
