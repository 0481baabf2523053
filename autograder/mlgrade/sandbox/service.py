"""The student's side of the wire: runs one request and describes what happened."""

import builtins
import contextlib
import inspect
import io
import itertools
import numbers
import random
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence, ValuesView
from typing import Any, Protocol

import msgspec
import numpy as np

from mlgrade.model.outcome import Failure
from mlgrade.model.program import Program
from mlgrade.sandbox import loader
from mlgrade.sandbox.limits import OutOfTime
from mlgrade.values import wire

EXCERPT = 2000
_MAX_YIELDED = 100_000
_print = builtins.print


class Code(Protocol):
    """Loaded student code."""

    def get(self, module: str, name: str) -> object: ...
    def explain(self, error: BaseException) -> tuple[str, str] | None: ...
    def where(self, error: BaseException) -> loader.Frame | None: ...


class _Unclosable(io.BufferedWriter):
    def close(self) -> None:
        """Stays open, whatever student code does with sys.stdout."""


class Printed(io.RawIOBase):
    """Keeps the start of what is printed, and drops the rest."""

    def __init__(self) -> None:
        self.kept = b""
        self.stream = io.TextIOWrapper(_Unclosable(self), "utf-8", "backslashreplace")

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        if len(self.kept) <= EXCERPT:
            self.kept += bytes(data[: EXCERPT + 1])
        return len(data)

    def print(self, *values: object, **options: Any) -> None:
        """Formatting arrays is slow, so what would be dropped is not even formatted."""
        if len(self.kept) <= EXCERPT or (options.get("file") or sys.stdout) is not self.stream:
            _print(*values, **options)

    def take(self) -> str:
        with contextlib.suppress(ValueError):  # the student detached the stream
            self.stream.flush()
        kept, self.kept = self.kept, b""
        return kept[:EXCERPT].decode("utf-8", "replace") + "…" * (len(kept) > EXCERPT)


def is_masked_array(value: Any) -> bool:
    """Asking `np.ma` first would import it, which takes longer than the rest of a worker's life."""
    return "numpy.ma" in sys.modules and isinstance(value, np.ma.MaskedArray)


class Callback:
    """A function that stays in the grader."""

    def __init__(self, service: "Service", index: int) -> None:
        self._service, self._index = service, index
        self.__name__ = "function"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        value, advanced = self._service.ask("callback", self._index, args, kwargs)
        # The grader drew from copies. Left as they were, these would repeat their draws.
        for own, copy in zip(wire.generators(args, kwargs), advanced, strict=False):
            own.bit_generator.state = copy.bit_generator.state
        return value


class Service:
    def __init__(
        self,
        send: Callable[[bytes], bytes],
        code: Code | None = None,
        passes: tuple[type[BaseException], ...] = (),
    ) -> None:
        """`passes` are exceptions that belong to whoever runs this in their own process."""
        self.printed = Printed()
        self._send, self._code, self._passes = send, code, passes
        self._objects: list[Any] = []
        self._indices: dict[int, int] = {}
        self._lock = threading.RLock()  # student threads may share a callback

    def answer(self, request: bytes) -> bytes:
        operation, *details = wire.decode(request, self._resolve)
        if operation == "load":
            return wire.encode((self._load(*details), None, {}, self.printed.take()))
        return self._run(operation, *details)

    def ask(self, *request: Any) -> Any:
        with self._lock:
            reply = self._send(wire.encode(request, self._simplify))
        value, error = wire.decode(reply, self._resolve)
        if error:
            raise getattr(builtins, error)(value)
        return value

    def _load(self, packed: bytes, overrides: Mapping[str, Mapping[str, object]]) -> list[str]:
        """Load a program, and say why any of its statements failed."""
        # A student who draws from the global generators still gets the same score on a regrade.
        random.seed(0)
        np.random.seed(0)
        vars(builtins)["print"] = self.printed.print
        program = msgspec.msgpack.decode(packed, type=Program)
        self._code = loaded = loader.load(program, overrides, lambda step: self.ask("step", step))
        return loaded.failures

    def _run(
        self, operation: str, target: Any, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> bytes:
        """Get or call the attribute `name` of a module (given by name) or of an object."""
        assert self._code is not None
        given: dict[int | str, Any] = dict([*enumerate(args), *kwargs.items()])
        before = {key: self._snapshot(argument) for key, argument in given.items()}
        value: Any = None
        try:
            if isinstance(target, str):
                value = self._code.get(target, name)
            else:
                value = getattr(target, name) if name else target
            if operation == "call":
                value = value(*args, **kwargs)
            if isinstance(value, Iterator):  # its body has yet to run, and may change arguments
                value = self._simplify(value)
            changed = {
                key: given[key] for key in given if self._snapshot(given[key]) != before[key]
            }
            return wire.encode((value, None, changed, self.printed.take()), self._simplify)
        except self._passes:
            raise
        except BaseException as error:
            failure = self._describe(error, value if operation == "call" else None, args, kwargs)
        return wire.encode((None, msgspec.structs.astuple(failure), {}, self.printed.take()))

    def _snapshot(self, value: Any) -> Any:
        if type(value) is np.ndarray and not value.dtype.hasobject:
            return value.shape, value.dtype, value.tobytes()
        if isinstance(value, list | tuple | dict | set | np.ndarray):
            return wire.encode(value, self._refer)
        return None

    def _describe(
        self, error: BaseException, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Failure:
        assert self._code is not None
        frame = self._code.where(error)
        try:
            message = f"{type(error).__name__}: {error}".removesuffix(": ")
        except Exception:
            message = type(error).__name__
        kind = next((kind for known, kind in _KINDS if isinstance(error, known)), "exception")
        if explained := self._code.explain(error):
            kind, message = explained
        elif kind == "unsendable":
            message = str(error)
        elif frame is None and isinstance(error, TypeError) and _misfit(function, args, kwargs):
            kind = "signature"
        exceptions = tuple(c.__name__ for c in type(error).__mro__ if c.__module__ == "builtins")
        place = (frame.where, frame.function, frame.text[:200]) if frame else ()
        return Failure(kind, message[:500], exceptions[:-1], *place)

    def _simplify(self, value: Any) -> Any:
        """Plain data for whatever a correct solution might reasonably return; else a handle."""
        if isinstance(value, Callback | type):
            return self._refer(value)
        if is_masked_array(value):
            return np.asarray(np.ma.filled(value.astype(float), np.nan))
        if isinstance(value, numbers.Integral):
            return int(value)
        if isinstance(value, numbers.Real) or type(value).__name__ == "Decimal":
            return float(value)
        if isinstance(value, str):
            return str.__new__(str, value)
        if isinstance(value, bytes):
            return bytes.__new__(bytes, value)
        if isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, tuple):
            return tuple(value)
        if hasattr(type(value), "__array__") and type(value) is not np.ndarray:
            return np.asarray(value)
        if isinstance(value, Iterator | Sequence | ValuesView):
            items = list(itertools.islice(value, _MAX_YIELDED + 1))
            if len(items) > _MAX_YIELDED:
                raise wire.WireError(f"it yields more than the limit of {_MAX_YIELDED:,} items")
            return items
        return self._refer(value)

    def _refer(self, value: Any) -> wire.Reference:
        if isinstance(value, Callback):
            return wire.Reference(("callback", value._index, ""))
        if id(value) not in self._indices:
            self._indices[id(value)] = len(self._objects)
            self._objects.append(value)
        return wire.Reference(("handle", self._indices[id(value)], type(value).__name__))

    def _resolve(self, key: tuple[str, int, str]) -> Any:
        kind, index, _ = key
        return Callback(self, index) if kind == "callback" else self._objects[index]


_KINDS = (
    (NotImplementedError, "not_implemented"),
    (MemoryError, "memory_limit"),
    (RecursionError, "recursion_limit"),
    (wire.WireError, "unsendable"),
    (OutOfTime, "time_limit"),
)


def _misfit(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    try:
        inspect.signature(function).bind(*args, **kwargs)
    except (TypeError, ValueError):
        return True
    return False
