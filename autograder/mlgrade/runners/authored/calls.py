"""Puts a question to a worker, and watches how it uses the functions that it is given."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from msgspec import Struct

from mlgrade.assignment.model import Question
from mlgrade.expectations.call import Call, Trace
from mlgrade.model.outcome import Failure, Outcome, StudentError
from mlgrade.sandbox.worker import Handle, Worker, raise_if_ours
from mlgrade.values import wire

_KEPT_CALLS, _KEPT_BYTES = 10_000, 16 << 20


class Attempt(Struct, frozen=True):
    call: Call
    failure: Failure | None = None
    output: str = ""
    size: int = 0  # of what came back, in bytes


def attempt(
    worker: Worker,
    question: Question,
    args: tuple[Any, ...],
    kwargs: dict[str, Any] | None = None,
    *,
    keep: Collection[str] = (),
) -> Attempt:
    """Call the question's function, or its constructor and then each of its methods.

    The values of the libraries in `keep` come back as they are, and any other's as arrays.
    """
    worker.peer.keep, worker.workspace = keep, question.workspace
    names = _names(question, args)
    arguments = {**dict(zip(names, args, strict=True)), **(kwargs or {})}
    traces = {name: Trace() for name, value in arguments.items() if _is_function(value)}
    sent = {k: _traced(v, traces[k]) if k in traces else v for k, v in arguments.items()}
    steps = question.methods if question.methods and len(args) > question.methods[0][1] else ()
    target: str | Handle = question.module
    changed: list[str] = []
    output, outcome = "", Outcome()
    for method, count in steps or (("", len(args)),):
        own, names = names[:count], names[count:]
        keywords = {} if method else {name: sent[name] for name in kwargs or ()}
        outcome = worker.call(target, method or question.name, (*map(sent.get, own),), keywords)
        raise_if_ours(outcome.failure)
        changed += [name for n, name in enumerate(own) if n in outcome.changed]
        changed += [name for name in keywords if name in outcome.changed]
        output += outcome.output
        if outcome.failure or (not method and not isinstance(outcome.value, Handle)):
            break
        target = target if method else outcome.value
    call = Call(arguments, outcome.value, tuple(changed), traces)
    return Attempt(call, outcome.failure, output, outcome.size)


def attempt_plain(
    worker: Worker, question: Question, args: tuple[Any, ...], message: bytes, keep: Collection[str]
) -> Attempt:
    """The same, for a call that `plain_call` has already encoded."""
    worker.peer.keep = keep  # for the handles that it returns
    worker.workspace = question.workspace
    outcome, names = worker.send(message), _names(question, args)
    raise_if_ours(outcome.failure)
    changed = tuple(name for n, name in enumerate(names) if n in outcome.changed)
    call = Call(dict(zip(names, args, strict=True)), outcome.value, changed)
    return Attempt(call, outcome.failure, outcome.output, outcome.size)


def _names(question: Question, args: tuple[Any, ...]) -> tuple[str, ...]:
    extra = (f"argument {n + 1}" for n in range(len(question.parameters), len(args)))
    return (*question.parameters, *extra)[: len(args)]


def _is_function(value: Any) -> bool:
    return callable(value) and not isinstance(value, Handle)


def _traced(function: Callable[..., Any], trace: Trace) -> Callable[..., Any]:
    def traced(*args: Any, **kwargs: Any) -> Any:
        trace.count += 1
        if trace.count <= _KEPT_CALLS and trace.size <= _KEPT_BYTES:
            seen = (*args, *kwargs.values())
            trace.size += sum(map(_size, seen))
            trace.calls.append(seen)
        return function(*args, **kwargs)

    return traced


def _size(value: Any) -> int:
    if type(value) is np.ndarray and not value.dtype.hasobject:
        return value.nbytes
    return 8 if type(value) is float else len(wire.encode(value, repr))


class StudentFunction:
    """The student's function or class, as a property check receives it."""

    def __init__(self, worker: Worker, question: Question, keep: Collection[str] = ()) -> None:
        self._worker, self._question, self._keep = worker, question, keep
        worker.workspace = question.workspace
        self.last: Attempt | None = None
        self.output = ""
        self.entries: list[tuple[str, float, str]] = []

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """What it returns: plain data, or a handle whose methods run in the worker."""
        return self.observe(*args, **kwargs).value

    def observe(self, *args: Any, **kwargs: Any) -> Call:
        """The whole call: its value, the arguments that it changed and its use of functions."""
        self.last = attempt(self._worker, self._question, args, kwargs, keep=self._keep)
        self.output = self.last.output
        if self.last.failure:
            raise StudentError(self.last.failure)
        return self.last.call

    def leaderboard(self, name: str, value: float, order: str = "desc") -> None:
        """Post a value, with the highest first, or the lowest for `order="asc"`."""
        self.entries.append((name, float(value), order))
