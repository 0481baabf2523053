"""The worker's end of a suite's connection, on which every value goes as it really is."""

import contextlib
import importlib
import io
import linecache
import operator
import os
import pickle
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Set, Sized
from types import ModuleType
from typing import Any

import numpy as np

from mlgrade.model.program import Program
from mlgrade.sandbox import loader, proxy
from mlgrade.sandbox.peer import Request
from mlgrade.sandbox.printed import Printed
from mlgrade.sandbox.sharing import Sharing
from mlgrade.values.registry import is_masked_array

_MAX_PRINTED = 4 << 20  # for one call
_MAX_WARNINGS = 100
_MAX_VIEWED = 100_000


def _cache_sources(modules: Mapping[str, ModuleType], program: Program) -> None:
    """Let `inspect.getsource` find classes and modules, as it finds functions."""
    for name, module in modules.items():
        places = {step.where.rpartition(", line ")[0] for step in program.modules[name].steps}
        files = {place.partition(", cell ")[0] for place in places}
        texts = [t for n, t in program.sources.items() if n.partition(", cell ")[0] in files]
        text, path = "\n".join(texts or program.sources.values()), str(module.__file__)
        linecache.cache[path] = (len(text), None, text.splitlines(keepends=True), path)


class SuitePeer(Sharing):
    """Does whatever the test asks, in the surroundings that the test has set up."""

    def __init__(self, ask: Callable[..., Any], code: loader.Loaded) -> None:
        super().__init__(ask, in_worker=True)
        self._code, self._modules = code, code.modules
        _cache_sources(code.modules, code.program)
        self._warnings: list[Warning] = []
        self._functions: dict[int, tuple[Any, int]] = {}
        self._files: dict[str, str] = {}
        self._out, self._err = Printed(_MAX_PRINTED), Printed(_MAX_PRINTED)
        vars(sys).update(stdout=self._out.stream, stderr=self._err.stream, stdin=io.StringIO())
        # The test's own filters decide, except that what the student made an error stays one.
        errors = [each for each in warnings.filters if each[0] == "error"]
        warnings.simplefilter("always")
        vars(warnings)["filters"][:0] = errors
        vars(warnings)["showwarning"] = self._warn

    def context(self) -> Any:
        """What was printed, to each stream, and the warnings. None if there is nothing."""
        news = (self._out.take(), self._err.take(), tuple(self._warnings))
        self._warnings = []
        return news if any(news) else None

    def serve(self, request: Request) -> tuple[Any, tuple[Any, ...]]:
        """The second part is the position of an immutable argument that is returned as it came."""
        with _patched(request.context) if request.context else contextlib.nullcontext():
            value = self._perform(request)
        if type(value) not in (tuple, str):
            return value, ()
        return value, tuple(n for n, argument in enumerate(request.args) if argument is value)

    def _warn(self, message: Warning, *_: Any, **__: Any) -> None:
        if len(self._warnings) < _MAX_WARNINGS:
            self._warnings.append(message)

    def _perform(self, request: Request) -> Any:
        if request.operation == "module":
            return self._code.module(request.target)
        if request.operation == "view":
            return _view(request.target)
        if request.operation == "apply":
            module, _, name = request.name.rpartition(".")
            function = getattr(importlib.import_module(module), name)
            return function(request.target, *request.args, **dict(request.kwargs))
        return self.perform(request)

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
        return super().export(value)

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
