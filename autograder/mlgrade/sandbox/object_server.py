"""The student's side of the wire for a test suite, which gets every value as it really is."""

import contextlib
import importlib
import io
import linecache
import operator
import os
import pickle
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Set, Sized
from types import ModuleType
from typing import Any

import msgspec
import numpy as np

from mlgrade.model.outcome import Failure
from mlgrade.model.program import Program
from mlgrade.sandbox import loader, proxy
from mlgrade.sandbox.peer import Peer
from mlgrade.sandbox.service import Service, is_masked_array
from mlgrade.values import wire

_MAX_PRINTED = 4 << 20  # for one call
_MAX_WARNINGS = 100
_MAX_VIEWED = 100_000
GIVE_UP = b"\xff"  # in place of a message, which never starts so; the reason follows


class Switching(Service):
    """The ordinary service, until a suite asks for the faithful one."""

    _peer: "_Student | None" = None

    def answer(self, request: bytes) -> bytes:
        if self._peer:
            return self._peer.answer(request)
        if request:
            return super().answer(request)
        assert isinstance(self._code, loader.Loaded)
        _cache_sources(self._code.modules, self._code._program)
        self._peer = _Student(self._send, self._code.modules, self._describe)
        return b""


def _cache_sources(modules: Mapping[str, ModuleType], program: Program) -> None:
    """Let `inspect.getsource` find classes and modules, as it finds functions."""
    for name, module in modules.items():
        places = {step.where.rpartition(", line ")[0] for step in program.modules[name]}
        files = {place.partition(", cell ")[0] for place in places}
        texts = [t for n, t in program.sources.items() if n.partition(", cell ")[0] in files]
        text, path = "\n".join(texts or program.sources.values()), str(module.__file__)
        linecache.cache[path] = (len(text), None, text.splitlines(keepends=True), path)


class _Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._size = 0

    def write(self, text: str) -> int:
        if self._size < _MAX_PRINTED:
            self._parts.append(str.__getitem__(text, slice(_MAX_PRINTED - self._size)))
            self._size += len(text) + 1
        return len(text)

    def close(self) -> None:
        """Stays open, whatever student code does with sys.stdout."""

    def take(self) -> str:
        text, self._parts, self._size = "".join(self._parts), [], 0
        return text


class _Student(Peer):
    trusting = True

    def __init__(
        self,
        send: Callable[[bytes], bytes],
        modules: dict[str, ModuleType],
        describe: Callable[..., Failure],
    ) -> None:
        super().__init__()
        self._send, self._modules, self._failure = send, modules, describe
        self._lock = threading.RLock()
        self._warnings: list[Warning] = []
        self._tables: list[tuple[Any, Any]] = []
        self._functions: dict[int, tuple[Any, int]] = {}
        self._files: dict[str, str] = {}
        self._out, self._err = _Stream(), _Stream()
        vars(sys).update(stdout=self._out, stderr=self._err, stdin=io.StringIO())
        warnings.simplefilter("always")  # the test's own filters decide
        vars(warnings)["showwarning"] = self._warn

    def ask(self, operation: str, *details: Any) -> Any:
        with self._lock:
            raised, value = self.read(self._send(self._write((operation, *details))))
        if raised:
            raise value
        return value

    def answer(self, request: bytes) -> bytes:
        reply: tuple[Any, Any, int | None]
        try:
            patches, operation, *details = self.read(request)
            try:
                with _patched(patches) if patches else contextlib.nullcontext():
                    value = self._perform(operation, *details)
                given = details[2] if operation == "operate" else ()
                same = (i for i, x in enumerate(given) if x is value and type(x) in (tuple, str))
                reply = (None, value, next(same, None))
            except BaseException as error:
                failure = self._failure(error, lambda: None, (), {})
                reply = (msgspec.structs.astuple(failure), error, None)
            tables, self._tables = self._tables, []
            if not all(table.equals(before) for table, before in tables):
                self.refuse("a change to a pandas argument")
            return self._write(reply)
        except (wire.WireError, RecursionError, MemoryError) as error:
            return GIVE_UP + (str(error) or "it is too large").encode()

    def _write(self, message: tuple[Any, ...]) -> bytes:
        warned, self._warnings = tuple(self._warnings), []
        return self.write((self._out.take(), self._err.take(), warned, *message))

    def _warn(self, message: Warning, *_: Any, **__: Any) -> None:
        if len(self._warnings) < _MAX_WARNINGS:
            self._warnings.append(message)

    def _perform(self, operation: str, target: Any, *rest: Any) -> Any:
        if operation == "module":
            return self._modules.get(target)
        if operation == "view":
            return _view(target)
        if operation == "apply":
            module, name, args, kwargs = rest
            return getattr(importlib.import_module(module), name)(target, *args, **dict(kwargs))
        return self.perform(operation, target, *rest)

    def is_local(self, kind: type) -> bool:
        return kind.__module__ in self._modules or "<locals>" in kind.__qualname__

    def twin(self, module: str, name: str) -> type | None:
        kind = getattr(self._modules.get(module), name, None)
        return kind if isinstance(kind, type) else None

    def find(self, module: str, name: str) -> tuple[type | None, bool]:
        with contextlib.suppress(ImportError, AttributeError):
            return operator.attrgetter(name)(importlib.import_module(module)), True
        return None, False

    def export(self, value: Any) -> Any:
        if id(value) in self._functions:
            return ("function", self._functions[id(value)][1])
        if is_masked_array(value):  # numpy's assertions pass over what is masked
            if np.ma.is_masked(value):
                value = np.ma.filled(value.astype(float), np.nan)
            return self._pack(np.array(value))
        if isinstance(value, np.ndarray) and type(value) is not np.ndarray:
            return self._pack(np.array(value))
        if isinstance(value, np.generic) and value.dtype.kind in "biufc":
            return np.array(value)[()]
        return self._lend(value)

    def receive(self, node: tuple[Any, ...]) -> Any:
        if node[0] == "file":
            _, path, data = node
            if os.path.isabs(path) or ".." in path:
                folder = self._files.setdefault(path, f"given-{len(self._files)}")
                path = os.path.join(folder, os.path.basename(path))
            os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
            with open(path, "wb") as file:
                file.write(data)
            return path
        if node[0] == "path":
            return importlib.import_module("pathlib").Path(self._unpack(node[1]))
        value = pickle.loads(node[1])  # from the grader, which a worker trusts
        if node[2] is not None:
            self._functions[id(value)] = value, node[2]
        if type(value).__module__.startswith("pandas") and hasattr(value, "equals"):
            self._tables.append((value, value.copy()))
        return value


@contextlib.contextmanager
def _patched(patches: tuple[tuple[str, str, Any], ...]) -> Iterator[None]:
    """What the test has replaced in Python's own modules is replaced here too."""
    with contextlib.ExitStack() as stack:
        for name, attribute, value in patches:
            module = importlib.import_module(name)
            stack.callback(setattr, module, attribute, getattr(module, attribute, None))
            setattr(module, attribute, value)
        yield


def _view(value: Any) -> Any:
    """The plain data that an object amounts to, or None. It is not told what a test expects."""
    if (held := proxy.underlying(value)) is not None:
        return held
    kind = type(value)
    with contextlib.suppress(Exception):
        if hasattr(kind, "__array__"):
            return np.array(value)
        for name, convert in (("__index__", int), ("__float__", float), ("__complex__", complex)):
            if hasattr(kind, name):
                return convert(value)
        if isinstance(value, Sized) and len(value) <= _MAX_VIEWED:
            return (
                dict if isinstance(value, Mapping) else set if isinstance(value, Set) else list
            )(
                value  # type: ignore[call-overload]
            )
    return None
