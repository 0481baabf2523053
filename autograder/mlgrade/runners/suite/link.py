"""The grader's end of a suite's connection. It decides what a worker may reach."""

import contextlib
import inspect
import io
import itertools
import os
import pickle
import sys
import tempfile
import threading
import types
import unittest
import warnings
import weakref
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import msgspec
import numpy as np
from msgspec.structs import replace

from mlgrade.assignment.secret import SECRET_FILE
from mlgrade.model.outcome import TRANSPORT, Failure
from mlgrade.runners.suite import fairness
from mlgrade.runners.suite.state import UNSUPPORTED, TestState
from mlgrade.sandbox import proxy
from mlgrade.sandbox.peer import Reply, Request
from mlgrade.sandbox.sharing import SCALARS, Sharing
from mlgrade.sandbox.worker import Worker
from mlgrade.values import wire
from mlgrade.values.registry import codec_for

_DATA = {*SCALARS, object, inspect.Parameter.empty}
# Raising one of their exceptions would steer the test run.
_STEERING = ("unittest", "mlgrade", "_pytest", "bdb")
_UNNAMED = {kind.__name__: kind for kind in vars(types).values() if isinstance(kind, type)}
_PRIVATE = (types.ModuleType, types.FrameType, types.CodeType, unittest.TestCase)
_FUNCTIONS = (types.FunctionType, types.BuiltinFunctionType, np.ufunc)
_OPEN = (io.IOBase, types.SimpleNamespace)
# After these the student's code did not really run, so no `except` in a test may excuse them.
_OBSTACLES = ("syntax_error", "load_error", "missing_import", "forbidden_import", "memory_limit")
_CLAIMS = (*_OBSTACLES, "sandbox", "not_implemented", "recursion_limit")


class Link(Sharing):
    """Turns a worker's connection into a suite's, and ends a test that the worker fails."""

    def __init__(
        self,
        worker: Worker,
        state: TestState,
        is_suites: Callable[[str], bool],
        patches: Callable[[], tuple[Any, ...]],
        provided: Collection[str],
        seeds: Callable[[], bool],
    ) -> None:
        """`is_suites` tells the suite's modules by name; `patches` is what tests have replaced.

        Each side has its own copy of the `provided` modules. `seeds` says whether the suite, as far
        as it has been read, uses a global random generator.
        """
        super().__init__(self._ask, in_worker=False)
        self.worker, self.state = worker, state
        self._is_suites, self._patches, self._provided = is_suites, patches, provided
        self._lock, self._pid = threading.RLock(), os.getpid()
        self._functions: list[Any] = []
        self.returned: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        self._heard: set[str] = set()
        self._seeds = seeds
        self.on_bytes: Callable[[], object] = object  # is called when the worker sends some
        # Hears each request before it is sent, and gives what is to hear the value that comes back.
        self.listener: Callable[..., Callable[[Any], object]] | None = None
        worker.request("share", None)
        worker.peer = self

    def context(self) -> Any:
        self.globals.seeded = self._seeds()
        return self._patches()

    def _ask(self, *request: Any) -> Any:
        failure, value = self.attempt(*request)
        if not failure:
            if type(value) is np.ndarray:
                self.returned[id(value)] = value
            return value
        if failure.id in _OBSTACLES:
            self.state.abort(failure)
        self.state.raised = (value, failure)
        raise value

    def attempt(
        self, operation: str, target: Any, name: str = "", args: Any = (), kwargs: Any = ()
    ) -> tuple[Failure | None, Any]:
        """A value; or a failure, and the exception that goes with it."""
        if self._pid != os.getpid():
            self._adopt()
        with self._lock:
            if self.worker.dead:
                self._stop(self.worker.dead)
            heard = self.listener and self.listener(operation, target, name, args, kwargs)
            try:
                reply = self._exchange(operation, target, name, args, kwargs)
            except BaseException:  # the two sides are out of step
                self.worker.close()
                self.state.died(self.state.failure or Failure("time_limit", "it ran for too long"))
                raise
        self.state.calls += 1
        crossed = (*args, *(value for _, value in kwargs), reply.value)
        if not (self.state.strained or (_is_routine(target) and _is_plain(crossed))):
            self.state.strained = True
        self._replay(reply.context)
        if reply.failure:
            return _students(reply.failure), reply.value
        if heard:
            heard(reply.value)
        # A tuple or a string that is returned as it came is the test's own object.
        same = [n for n in reply.arguments[:1] if type(n) is int and 0 <= n < len(args)]
        return None, args[same[0]] if same else reply.value

    def has_unsent_changes(self) -> bool:
        """Whether the test has changed an array, which may be a view of another over there."""
        arrays = (each for each in self._shared.values() if each.is_array or each.codec.library)
        with contextlib.suppress(wire.WireError):
            return any(each.has_changed() for each in arrays)
        return True

    def settle(self, forked: bool) -> None:
        """End a test. If it left a call to a thread or a process, the next needs a new worker."""
        abandoned = self.worker.depth > 0
        with self._lock:  # the worker's time limit bounds the wait
            if forked or abandoned:
                self.worker.close()

    def _adopt(self) -> None:
        """This is a process that a test has forked."""
        self._pid = os.getpid()
        self._numbers = itertools.count(self._pid << 32, 2)  # its siblings use the worker too

    def _exchange(self, operation: str, target: Any, name: str, args: Any, kwargs: Any) -> Reply:
        if self.worker.depth >= self.max_nesting:
            self.refuse(f"a chain of more than {self.max_nesting} callbacks")
        if name == "__call__":
            args = tuple(map(self._with_file, args))
            kwargs = tuple((key, self._with_file(value)) for key, value in kwargs)
        try:
            message = self.worker.write(operation, target, name, args, kwargs)
        except wire.WireError as error:
            self.refuse(f"an argument ({error})")
        reply, _ = self.worker.exchange(message)
        if self.worker.dead:
            self._stop(self.worker.dead)
        if reply.failure and not issubclass(type(reply.value), BaseException):  # it gave up
            kind = TRANSPORT if reply.failure.id == TRANSPORT else "unsendable"
            self._stop(Failure(kind, reply.failure.message[:200]))
        return reply

    def _stop(self, failure: Failure) -> NoReturn:
        if failure.id == TRANSPORT:
            self.refuse(failure.message)
        self.state.abort(failure)

    def _with_file(self, value: Any) -> Any:
        if type(value) is np.ndarray:
            return value
        named = type(value) is str or (not proxy.tie(value) and isinstance(value, os.PathLike))
        # A path that the student's code chose is not the test's to hand over.
        if not named or os.fspath(value) in self._heard or not _is_data_file(os.fspath(value)):
            return value
        with io.FileIO(value) as file:
            return _File(value, file.readall())

    def _unpack_all(self, nodes: Any) -> list[Any]:
        self._heard.update(node for node in nodes if type(node) is str and len(node) < 1000)
        if bytes in map(type, nodes):
            self.on_bytes()
        return super()._unpack_all(nodes)

    def _rebuild(self, name: str, *rest: Any) -> Any:
        if name == "builtins.bytearray":
            self.on_bytes()
        return super()._rebuild(name, *rest)

    def _replay(self, context: Any) -> None:
        """Print and warn here as the student's code did there."""
        if type(context) is not tuple or len(context) != 3:
            return
        out, err, warned = context
        for stream, text in ((sys.stdout, out), (sys.stderr, err)):
            if type(text) is str and text and stream is not None:
                stream.write(text)
        for warning in warned if type(warned) is tuple else ():
            if issubclass(type(warning), Warning):
                warnings.warn_explicit(warning, type(warning), "your code", 0)

    def serve(self, request: Request) -> tuple[Any, tuple[Any, ...]]:
        self._replay(request.context)
        if not self._allows(request.operation, request.target, request.name):
            raise AttributeError(f"the test's object has no attribute {request.name!r} for you")
        return self.perform(request), ()

    def _allows(self, operation: str, target: Any, name: str) -> bool:
        """A worker may use what a test gave it, and may not climb from there into the grader."""
        if type(name) is not str or not self.has_lent(target):
            return False
        is_class = isinstance(target, type)
        if is_class and (not self.is_local(target) or _is_mock(target)):
            return False
        if operation == "operate":
            return name in proxy.OPERATORS or name in proxy.ALWAYS[:-1]
        if operation == "get" and name in ("__name__", "__qualname__", "__doc__"):
            return True
        if operation not in ("get", "set", "delete") or name.startswith("_"):
            return False
        if _is_mock(type(target)):
            return not hasattr(sys.modules["unittest.mock"].NonCallableMock, name)
        return is_class or self.is_local(type(target)) or isinstance(target, _OPEN)

    def operate(self, target: Any, name: str, args: tuple[Any, ...], kwargs: Any) -> Any:
        if self.reading or name == "__call__":
            return super().operate(target, name, args, kwargs)
        forward = super().operate
        referee = fairness.Referee(self.state, partial(self.ask, "view"))
        return referee.operate(target, name, args, lambda n, *a: forward(target, n, a, kwargs))

    def refuse(self, what: str) -> NoReturn:
        self.state.abort(Failure(UNSUPPORTED, what))

    def is_local(self, kind: type) -> bool:
        return self._is_suites(kind.__module__) or _is_mock(kind)

    def twin(self, module: str, name: str) -> type | None:
        home = sys.modules.get(module) if module in self._provided else None
        kind = vars(home).get(name) if type(home) is types.ModuleType else None
        return kind if isinstance(kind, type) and self.is_local(kind) else None

    def find(self, module: str, name: str) -> tuple[type | None, bool]:
        home = sys.modules.get(module)
        if type(home) is not types.ModuleType or module.partition(".")[0] in _STEERING:
            return None, False
        kind = vars(home).get(name) or (_UNNAMED.get(name) if module == "builtins" else None)
        if not isinstance(kind, type) or self.is_local(kind):
            return None, False
        if issubclass(kind, BaseException):
            harmless = issubclass(kind, Exception) or kind in (BaseException, SystemExit)
            return (kind, True) if harmless else (None, False)
        return kind, kind in _DATA or codec_for(kind) is not None

    def receive(self, node: tuple[Any, ...]) -> Any:
        return self._functions[node[1]] if node[0] == "function" else super().receive(node)

    def export(self, value: Any) -> Any:
        kind = type(value)
        if kind is _File:
            node = ("file", os.fspath(value.path), value.data)
            return node if isinstance(value.path, str) else ("path", node)
        if issubclass(kind, _PRIVATE):
            self.refuse(f"a {kind.__name__}")
        stays = (
            self.is_local(kind)
            or kind is object
            or isinstance(value, (*_OPEN, Iterator, partial))
            or (isinstance(value, types.FunctionType) and self._is_suites(value.__module__))
            or not isinstance(getattr(value, "__self__", sys), types.ModuleType | None)
        )
        if not stays:  # it belongs to a library, so the worker can have one of its own
            with contextlib.suppress(pickle.PickleError, TypeError, AttributeError):
                data = pickle.dumps(value)
                if isinstance(value, _FUNCTIONS):  # it comes back as itself, but is not lent
                    if value not in self._functions:
                        self._functions.append(value)
                    return ("pickle", data, self._functions.index(value))
                if getattr(kind, "__hash__", None) in (None, object.__hash__):  # it can change
                    self.state.unseen = f"passes a {kind.__name__}, which would be copied"
                return ("pickle", data, None)
            if not (callable(value) or isinstance(value, Collection)):
                self.refuse(f"a {kind.__name__}")
        return super().export(value)


class _File(msgspec.Struct):
    """An argument that names a file. A worker cannot read the original, so it gets a copy."""

    path: str | os.PathLike[str]
    data: bytes


def _is_routine(value: Any) -> bool:
    return type(value) is str or type(value).__name__ in ("function", "module")


def _is_plain(value: Any, depth: int = 0) -> bool:
    """Whether a copy of it is as good as itself."""
    kind = type(value)
    if kind in (list, tuple, set, dict) and depth < 5:
        items = itertools.islice(value.values() if kind is dict else value, 100)
        return all(_is_plain(item, depth + 1) for item in items)
    if proxy.tie(value):
        return _is_routine(value)
    return kind in SCALARS or kind is np.ndarray or issubclass(kind, BaseException)


def _students(failure: Failure) -> Failure:
    """A worker may not claim a cause that only the grader can know, such as a fault in a test."""
    kind = failure.id if failure.id in _CLAIMS else "exception"
    return replace(failure, id=kind, exceptions=failure.exceptions or ("BaseException",))


def _is_data_file(path: str) -> bool:
    # A submitted file only seems to be here, and the worker has it already.
    if len(path) >= 1000 or not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    real = Path(path).resolve()
    if real.suffix in (".py", ".toml") or SECRET_FILE.parts[0] in real.parts:
        return False
    homes = (Path.cwd(), Path(tempfile.gettempdir()).resolve())
    return any(map(real.is_relative_to, homes)) and not real.is_relative_to(homes[0] / "solution")


def _is_mock(kind: type) -> bool:
    mock = sys.modules.get("unittest.mock")
    return mock is not None and issubclass(kind, mock.NonCallableMock)
