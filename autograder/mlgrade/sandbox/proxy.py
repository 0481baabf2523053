"""Proxies for objects and classes on the other side of the wire.

Each class over there is mirrored by a real class here, so `isinstance` and `except` need no help.
"""

from collections.abc import Callable
from types import MethodType
from typing import Any, Protocol

from msgspec import Struct

_BINARY = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor divmod"
_OTHER = (
    "eq ne lt le gt ge hash bool len iter next reversed contains getitem setitem delitem call "
    "neg pos abs invert int float complex index round trunc floor ceil enter exit array bytes"
)
OPERATORS = frozenset(
    [f"__{side}{name}__" for name in _BINARY.split() for side in ("", "r", "i")]
    + [f"__{name}__" for name in _OTHER.split()]
)
ALWAYS = ("__repr__", "__str__", "__format__", "__dir__", "__copy__", "__deepcopy__")
# A subclass of one of these is mirrored by a subclass of it, which holds the same value.
VALUES = (tuple, int, float, str)
_OF_EXCEPTIONS = ("args", "with_traceback", "add_note")
_OF_CLASSES = ("__name__", "__qualname__", "__module__", "__mro__", "__bases__", "__base__")
_OF_TYPE = ("__class__", "__flags__", "__subclasses__", "__subclasshook__", "mro")


class Side(Protocol):
    ask: Callable[..., Any]

    def operate(self, proxy: Any, name: str, args: tuple[Any, ...], kwargs: Any) -> Any: ...
    def refuse(self, what: str) -> Any: ...


class Tie(Struct):
    """What a proxy stands for."""

    side: Side
    number: int
    real: type | None = None  # of a class: the nearest installed class that it derives from
    same: bool = False  # whether it is that class itself
    hashed: int | None = None
    text: str = ""  # of an exception
    derived: bool = False  # whether it was computed from a value that the test expects


def tie(value: Any) -> Tie | None:
    """None for anything but a proxy."""
    found: Tie | None = None
    if type(value) is Mirror:
        found = vars(type)["__dict__"].__get__(value).get("__tie__")
    elif type(type(value)) is Mirror:
        found = object.__getattribute__(value, "__dict__").get("__tie__")
    return found


def _side(value: Any) -> Side:
    if found := tie(value):
        return found.side
    inherited: Tie = type.__getattribute__(value, "__tie__")
    side: Side = inherited.side.refuse("a subclass of one of the student's classes")
    return side


def _is_hidden(name: str) -> bool:
    # A library would take a memory address from these, or hand over the value that a test expects.
    return name.startswith(("__array_", "__torch_", "__dlpack", "__jax_")) or name == "__tie__"


def _method(name: str) -> Callable[..., Any]:
    def method(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return _side(self).operate(self, name, args, kwargs)

    return method


class Mirror(type):
    def __getattribute__(cls, name: str) -> Any:
        if name in _OF_CLASSES or name in _OF_TYPE or _is_hidden(name) or not tie(cls):
            return type.__getattribute__(cls, name)
        if name == "__array__":  # numpy looks for it here, and then calls it with an instance
            return type.__getattribute__(cls, name)
        return _side(cls).ask("get", cls, name)

    def __setattr__(cls, name: str, value: Any) -> None:
        _side(cls).ask("set", cls, name, (value,))

    def __delattr__(cls, name: str) -> None:
        _side(cls).ask("delete", cls, name)

    def __bool__(cls) -> bool:
        return True

    __call__ = _method("__call__")
    __dir__ = _method("__dir__")
    # For enumerations.
    __iter__ = _method("__iter__")
    __len__ = _method("__len__")
    __getitem__ = _method("__getitem__")
    __contains__ = _method("__contains__")


class Proxy:
    def __getattribute__(self, name: str) -> Any:
        kind = type(self)
        if name == "__class__":
            found = tie(kind)
            return (
                kind if not found or not found.real or issubclass(kind, found.real) else found.real
            )
        if issubclass(kind, BaseException) and (name in _OF_EXCEPTIONS or name[:2] == "__"):
            if name != "__dict__":
                return object.__getattribute__(self, name)
        elif name in OPERATORS or name in ALWAYS or name == "__reduce_ex__":
            return object.__getattribute__(self, name)
        if _is_hidden(name):
            raise AttributeError(name)
        return _side(self).ask("get", self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if issubclass(type(self), BaseException) and name[:2] == "__":
            BaseException.__setattr__(self, name, value)
        else:
            _side(self).ask("set", self, name, (value,))

    def __delattr__(self, name: str) -> None:
        _side(self).ask("delete", self, name)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _side(self).refuse("a pickle of one of the student's objects")


def operators(kind: type) -> dict[str, bool]:
    """The special methods that a mirror must forward. False marks one that is switched off."""
    found: dict[str, bool] = {}
    for base in reversed(kind.__mro__):
        for name in vars(base).keys() & OPERATORS:
            if base is object or base in VALUES:
                found.pop(name, None)
            else:
                found[name] = vars(base)[name] is not None
    return found


def mirror(
    link: Tie, module: str, name: str, bases: list[type], special: dict[str, bool]
) -> Mirror:
    space: dict[str, Any] = {"__tie__": link, "__module__": module, "__qualname__": name}
    space |= {each: _method(each) for each in ALWAYS}
    space |= {each: _method(each) if special[each] else None for each in special.keys() & OPERATORS}
    if "__eq__" in space and "__ne__" not in space:
        space["__ne__"] = _method("__ne__")
    if (module, name) == ("builtins", "function"):
        space["__get__"] = lambda self, on, _=None: self if on is None else MethodType(self, on)
    if any(issubclass(base, BaseException) for base in bases):
        # Its message outlives the worker.
        space["__str__"] = lambda self: getattr(tie(self), "text", "")
    mirrors: list[type] = [base for base in bases if type(base) is Mirror] or [Proxy]
    others = [base for base in bases if type(base) is not Mirror]
    return type.__new__(Mirror, name.rpartition(".")[2], (*mirrors, *others), space)


def instance(kind: type, link: Tie, value: Any) -> Any:
    made: Any
    if issubclass(kind, BaseException):
        made = type.__getattribute__(kind, "__new__")(kind)
        vars(BaseException)["args"].__set__(made, value)
    else:
        base: Any = next((base for base in VALUES if issubclass(kind, base)), None)
        made = base.__new__(kind, value) if base else object.__new__(kind)
    object.__getattribute__(made, "__dict__")["__tie__"] = link
    return made


def underlying(value: Any) -> Any:
    """The built-in value inside an instance of a subclass, whatever its methods claim."""
    kind = type(value)
    if issubclass(kind, tuple):
        return tuple(tuple.__iter__(value))
    if issubclass(kind, int):
        return int.__int__(value)
    if issubclass(kind, float):
        return float.__float__(value)
    return str.__str__(value) if issubclass(kind, str) else None
