"""Runs a test in the grader, where the student's code can only answer its calls."""

import ast
import builtins
import contextlib
import importlib
import marshal
import sys
import warnings
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from mlgrade.assignment.config import Limits
from mlgrade.model.notebook import Style
from mlgrade.model.outcome import Failure
from mlgrade.runners.notebook import kernel
from mlgrade.runners.notebook.compiling import TestCode
from mlgrade.runners.notebook.placement import Placement
from mlgrade.sandbox.limits import OutOfTime, cpu_limit, memory_limit
from mlgrade.sandbox.worker import Worker
from mlgrade.submission.statement import DEFINITIONS, IMPORTS, compile_statement
from mlgrade.values import wire
from mlgrade.values.registry import LIBRARIES, loaded_libraries

_MAX_REQUESTS = 20_000


class _GaveUp(BaseException):
    """Not an Exception, so that no test takes it for the error that it expects."""


class _Scope(dict[str, Any]):
    """A test's globals. Those that it lacks are fetched from the notebook."""

    def __init__(self, worker: Worker, placement: Placement, shared: Collection[str]) -> None:
        super().__init__({"__name__": kernel.MAIN, kernel.SEEN: lambda number, side, value: value})
        self["display"] = lambda *values: None
        self._worker, self._shadowed, self._shared = worker, placement.shadowed, shared
        self._agreed: dict[str, object] = {}  # the names that are the same in the notebook
        self._requests = 0
        # Once the test is over, only a later cell can still call one of its functions.
        self.give_up: type[BaseException] = _GaveUp

    def __missing__(self, name: str) -> Any:
        if hasattr(builtins, name) and name not in self._shadowed:
            raise KeyError(name)
        try:
            self[name] = self._agreed[name] = self.ask("get", kernel.MAIN, name)
        except NameError:
            raise KeyError(name) from None
        return self[name]

    def settle(self) -> None:
        """The notebook has its own copy of every name that is here now."""
        self._agreed = dict(self)

    def hand_over(self, among: Collection[str] | None) -> None:
        """Set in the notebook what the test has set here."""
        for name, value in list(self.items()):
            if self._agreed.get(name, self) is not value and (among is None or name in among):
                self._agreed[name] = value
                with contextlib.suppress(wire.WireError):  # such as a module
                    host(self._worker, "assign", {name: value})

    def ask(self, operation: str, *request: Any) -> Any:
        """Make a request of the worker, and raise the built-in kind of what it raises."""
        self._requests += 1
        if self._requests > _MAX_REQUESTS or self._worker.dead:
            raise self.give_up
        if operation == "call":  # the student's function may read a global that the test has set
            self.hand_over(self._shared)
        outcome = self._worker.request(operation, *request)
        sys.stdout.write(outcome.output)
        if not outcome.failure:
            return outcome.value
        for name in outcome.failure.exceptions:
            if isinstance(kind := getattr(builtins, name, None), type) and issubclass(
                kind, Exception
            ):
                raise kind.__new__(kind, outcome.failure.message.partition(": ")[2])
        raise self.give_up


def host(worker: Worker, function: str, *args: Any) -> Any:
    """The `Outcome` of one of the kernel's functions."""
    return worker.request("host", kernel.__name__, function, args)


def admit(libraries: Collection[str]) -> None:
    """Import those of the course's libraries whose values then cross as they are."""
    for name in set(LIBRARIES).intersection(name.partition(".")[0] for name in libraries):
        with contextlib.suppress(ImportError):
            importlib.import_module(name)


def run_apart(
    worker: Worker,
    style: Style,
    code: TestCode,
    placement: Placement,
    shared: Collection[str],
    limits: Limits,
) -> kernel.Result:
    """`shared` are the globals that the student's functions read."""
    scope, ask = _Scope(worker, placement, shared), worker.peer.ask
    kernel.provide_nose()

    def fetch(name: str) -> object:
        with contextlib.suppress(KeyError):
            return scope[name]
        return None

    error: BaseException | None
    worker.peer.ask, worker.peer.keep = scope.ask, loaded_libraries()
    try:
        imports = [node for node in code.body if isinstance(node, IMPORTS)]
        for node in (*placement.prelude, *imports):  # an import is slow once, so it is not timed
            exec(compile_statement(node, kernel.TEST_FILE), scope)
        scope.settle()
        _execute(worker, imports if style == "cell" else [])
        own = {kernel.SEEN: scope[kernel.SEEN]} if style == "function" else scope
        with (
            _same_generators(worker),
            warnings.catch_warnings(),
            memory_limit(limits.memory_mb),
            cpu_limit(limits.seconds),
        ):
            result, error = kernel.run_test(style, code.codes, own, fetch)
        if style == "cell" and not error:
            scope.hand_over(None)  # later cells may count on what it leaves behind
            _execute(worker, [node for node in code.body if isinstance(node, DEFINITIONS)])
    except (Exception, OutOfTime, _GaveUp) as raised:
        error = raised
    finally:
        worker.peer.ask, scope.give_up = ask, RuntimeError
    if isinstance(error, KeyboardInterrupt):
        raise error
    return kernel.Result(Failure("exception", type(error).__name__)) if error else result


def _execute(worker: Worker, nodes: Sequence[ast.stmt]) -> None:
    for node in nodes:
        host(worker, "execute", marshal.dumps(compile_statement(node, kernel.TEST_FILE)))


@contextlib.contextmanager
def _same_generators(worker: Worker) -> Iterator[None]:
    """The test draws what it would have drawn in the notebook, and later cells go on from there."""
    ours = kernel.generators(None)
    try:
        before = kernel.generators(None, host(worker, "generators").value)
        yield
        if wire.snapshot(after := kernel.generators(None)) != wire.snapshot(before):
            host(worker, "generators", after)
    finally:
        kernel.generators(None, ours)
