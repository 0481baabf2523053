"""The grader's side of the wire: calls into student code, and answers its callbacks."""

import builtins
import contextlib
import os
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from mlgrade.model.outcome import Failure, Outcome, StudentError
from mlgrade.model.program import Program
from mlgrade.sandbox.channel import Channel
from mlgrade.sandbox.limits import OutOfTime, cpu_limit, memory_limit
from mlgrade.sandbox.processes import Sandbox
from mlgrade.values import wire

_MAX_NESTING = 20
_MAX_EXCERPT = 4000
_MAX_AHEAD = 64 << 10


class _Reply(msgspec.Struct, array_like=True):
    value: Any
    failure: Failure | None
    changed: dict[int | str, Any]
    output: str


class _Callback(msgspec.Struct, array_like=True):
    operation: str
    index: int
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


def plain_call(module: str, name: str, args: tuple[Any, ...]) -> bytes | None:
    """A message for `Worker.send` that suits any worker, if the arguments are plain data."""
    try:
        return wire.encode(("call", module, name, args, {}))
    except wire.WireError:
        return None


class Handle:
    """An object that stays in the worker. It equals itself and nothing else."""

    def __init__(self, worker: "Worker", index: int, kind: str) -> None:
        self._worker, self._index, self._kind = worker, index, kind

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return _value(self._worker.call(self, "", args, kwargs))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # numpy probes for these, and must not be led into the worker
            raise AttributeError(name)
        return _value(self._worker.request("get", self, name, (), {}))

    def __repr__(self) -> str:
        return f"<{self._kind} object>"


def _value(outcome: Outcome) -> Any:
    if outcome.failure:
        raise StudentError(outcome.failure)
    return outcome.value


class Worker:
    """One copy of a student's code. Subclasses say where it runs."""

    def __init__(self) -> None:
        self.dead: Failure | None = None
        self.step: int | None = None  # the last risky top-level statement that it began
        self._callbacks: list[Callable[..., Any]] = []
        self._handles: dict[int, Handle] = {}
        self._depth = 0

    def allow(self, seconds: float, deadline: float) -> None:
        """Give the calls from now on this much CPU time, ending by `deadline` (monotonic)."""
        raise NotImplementedError

    def close(self, *, reusable: bool = False) -> None:
        """`reusable` says that it saw nothing hidden, and that the same student comes next."""

    def call(
        self,
        target: str | Handle,
        name: str,
        args: tuple[Any, ...],
        kwargs: Mapping[str, Any] | None = None,
    ) -> Outcome:
        """Call the attribute `name` of a module or of an object; with no name, the object."""
        return self.request("call", target, name, args, dict(kwargs or {}))

    def foresee(self, messages: list[bytes]) -> None:
        """These calls come next, in order. A worker may start on them, to save round trips."""

    def request(self, *request: Any) -> Outcome:
        return self.send(wire.encode(request, self._refer))

    def send(self, message: bytes) -> Outcome:
        if self.dead:
            return Outcome(failure=self.dead)
        self._depth += 1
        try:
            if self._depth > _MAX_NESTING:
                raise wire.WireError("callbacks are nested too deeply")
            return self._outcome(self._exchange(message))
        except (EOFError, OutOfTime, wire.WireError) as error:
            self.dead = self.dead or self._abandon(error)
            return Outcome(failure=self.dead)
        finally:
            self._depth -= 1

    def _exchange(self, request: bytes) -> bytes:
        raise NotImplementedError

    def _abandon(self, error: BaseException) -> Failure:
        raise NotImplementedError

    def _outcome(self, reply: bytes) -> Outcome:
        parts = _checked(wire.decode(reply, self._resolve), _Reply)
        value, failure, changed, output = msgspec.structs.astuple(parts)
        if failure and len(repr(failure)) > 2 * _MAX_EXCERPT:
            raise wire.WireError("the message is too large")
        return Outcome(value, failure, changed, output[:_MAX_EXCERPT], len(reply))

    def _answer(self, request: bytes) -> bytes:
        message = wire.decode(request, self._resolve)
        if isinstance(message, tuple) and len(message) == 2:
            _, self.step = _checked(message, tuple[str, int])
            return wire.encode((None, None))
        _, index, args, kwargs = msgspec.structs.astuple(_checked(message, _Callback))
        callback = self._callback(index)
        try:
            value = callback(*args, **kwargs)
            return wire.encode(((value, wire.generators(args, kwargs)), None), self._refer)
        except Exception as error:  # the student passed it something that it cannot use
            if self.dead:
                raise EOFError from None
            kind = next(c for c in type(error).__mro__ if getattr(builtins, c.__name__, None) is c)
            return wire.encode((str(error)[:500], kind.__name__))

    def _refer(self, value: Any) -> Any:
        if isinstance(value, Handle):
            return wire.Reference(("handle", value._index, ""))
        if isinstance(value, range):
            return list(value)
        if not callable(value):
            raise wire.WireError(f"a {type(value).__name__} cannot be sent to a worker")
        self._callbacks.append(value)
        return wire.Reference(("callback", len(self._callbacks) - 1, ""))

    def _resolve(self, key: Any) -> Any:
        kind, index, name = _checked(key, tuple[str, int, str])
        if kind != "callback":
            return self._handles.setdefault(index, Handle(self, index, name[:60]))
        return self._callback(index)

    def _callback(self, index: int) -> Callable[..., Any]:
        if not 0 <= index < len(self._callbacks):
            raise wire.WireError("the message names an unknown callback")
        return self._callbacks[index]


def _checked(message: Any, shape: Any) -> Any:
    try:
        return msgspec.convert(message, shape)
    except (msgspec.ValidationError, UnicodeError):
        raise wire.WireError("the message is not of the expected form") from None


class Remote(Worker):
    """Student code in a confined process."""

    def __init__(self, sandbox: Sandbox) -> None:
        super().__init__()
        self._sandbox = sandbox
        self._owner = os.getpid()  # a suite's test may fork, and only its parent may end the worker
        self._process = sandbox.start()
        self._channel = Channel(self._process.incoming, self._process.outgoing)
        self._ahead: deque[bytes] = deque()  # sent already, with their replies still to be read
        self._early: deque[tuple[bytes, bytes]] = deque()  # read to make way for another call

    def load(self, program: Program, overrides: Mapping[str, Mapping[str, Any]]) -> Outcome:
        return self.request("load", msgspec.msgpack.encode(program), overrides)

    def allow(self, seconds: float, deadline: float) -> None:
        self._process.watch.allow(seconds, deadline)

    def close(self, *, reusable: bool = False) -> None:
        if not self.dead and os.getpid() == self._owner:
            self.dead = Failure("crash", "its worker has been closed")
            self._sandbox.finish(reusable=reusable)

    def foresee(self, messages: list[bytes]) -> None:
        # A callback would meet the next request, and a full buffer would leave both sides writing.
        fits = not self._sandbox.spawns and sum(map(len, messages)) <= _MAX_AHEAD
        if fits and not (self.dead or self._callbacks or self._ahead or self._early):
            with contextlib.suppress(EOFError):
                self._channel.post(messages)
                self._ahead.extend(messages)

    def _exchange(self, request: bytes) -> bytes:
        with self._process.watch.waiting():
            if self._early and self._early[0][0] is request:
                return self._early.popleft()[1]
            while self._ahead:
                sent, reply = self._ahead.popleft(), self._channel.serve(self._timed_answer)
                if sent is request:
                    return reply
                if sum(len(kept) for _, kept in self._early) > wire.MAX_BYTES:
                    raise wire.WireError("the replies are too large")
                self._early.append((sent, reply))
            return self._channel.ask(request, self._timed_answer)

    def exchange(self, request: bytes, answer: Callable[[bytes], bytes]) -> bytes | None:
        """Send a message of a suite's own protocol. None means that the worker is now dead."""
        watch = self._process.watch

        def served(question: bytes) -> bytes:
            with watch.serving():
                return answer(question)

        try:
            with watch.waiting():
                return None if self.dead else self._channel.ask(request, served)
        except (EOFError, OutOfTime, wire.WireError) as error:
            self.dead = self.dead or self._abandon(error)
            return None

    def _timed_answer(self, request: bytes) -> bytes:
        # The callback is trusted, but the student chose its arguments.
        watch = self._process.watch
        with watch.serving(), cpu_limit(watch.seconds), memory_limit(self._sandbox.memory_mb):
            return self._answer(request)

    def _abandon(self, error: BaseException) -> Failure:
        if os.getpid() != self._owner:
            return Failure("crash", "its worker has gone")
        exceeded = self._process.watch.exceeded
        ending = self._sandbox.ending(patient=isinstance(error, EOFError))
        if exceeded or isinstance(error, OutOfTime):
            return Failure("time_limit", exceeded or str(error))
        if isinstance(error, wire.WireError):
            return Failure("crash", "it wrote over its connection to the grader")
        return Failure("crash", ending)
