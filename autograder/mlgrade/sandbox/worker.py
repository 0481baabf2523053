"""The grader's end of the wire: calls into student code, and answers its callbacks."""

import contextlib
import os
from collections import deque
from collections.abc import Collection, Mapping
from typing import Any, Protocol

import msgspec

from mlgrade.model.outcome import TRANSPORT, Failure, Outcome, StudentError
from mlgrade.model.program import LoadResult, Omissions, Program
from mlgrade.sandbox.channel import Channel
from mlgrade.sandbox.limits import OutOfTime, cpu_limit, memory_limit
from mlgrade.sandbox.peer import GIVE_UP, Peer, Reply, Request, checked
from mlgrade.sandbox.peer import Handle as Handle
from mlgrade.sandbox.processes import Process
from mlgrade.sandbox.rules import Rules
from mlgrade.values import wire
from mlgrade.values.registry import loaded_libraries
from mlgrade.values.seeds import move_on_from, torch_state

_MAX_EXCERPT = 4000
_MAX_AHEAD = 64 << 10
_MESSAGE_MB = 80  # room to read the largest message, on top of a callback's own memory
_RAISED = msgspec.structs.astuple(Failure("exception", ""))


def plain_call(
    module: str, name: str, args: tuple[Any, ...], keep: Collection[str] = ()
) -> bytes | None:
    """A message for `Worker.send` that suits any worker, if the arguments hold no function."""
    peer = Peer(print, in_worker=False)
    with contextlib.suppress(wire.WireError):
        message = peer.write(("call", module, name, args, (), keep))
        return None if peer.lent else message
    return None


def raise_if_ours(failure: Failure | None) -> None:
    """Keep a fault in moving a value from being taken for the student's."""
    if failure and failure.id == TRANSPORT:
        raise wire.CodecError(failure.message)


class Worker:
    """One copy of a student's code. Subclasses say where it runs."""

    def __init__(self) -> None:
        self.peer = Peer(self._ask, in_worker=False)  # a suite puts its own here
        self.dead: Failure | None = None
        self.step: int | None = None  # the last risky top-level statement that it began
        self.shares_seed = False  # whether its torch draws what the grader's would draw next
        self.depth = 0  # how many requests are under way
        self._rules = Rules()
        self.workspace = ""  # where functions of this process run; a remote worker has its folder

    def allow(self, seconds: float, deadline: float) -> None:
        """Give the calls from now on this much CPU time, ending by `deadline` (monotonic)."""
        raise NotImplementedError

    def close(self, *, reusable: bool = False) -> None:
        """`reusable` says that it saw nothing hidden, and that the same student comes next."""

    def enforce(self, rules: Rules) -> None:
        """From now on, a call that breaks these rules fails."""
        if rules != self._rules:
            self._rules = rules
            self.request("enforce", msgspec.msgpack.encode(rules))

    def call(
        self,
        target: str | Handle,
        name: str,
        args: tuple[Any, ...],
        kwargs: Mapping[str, Any] | None = None,
    ) -> Outcome:
        """Call the attribute `name` of a module or of an object; with no name, the object."""
        return self.request("call", target, name, args, tuple(kwargs.items()) if kwargs else ())

    def pipeline_calls(self, messages: list[bytes]) -> None:
        """Send calls without waiting, if it can. `send` then reads their replies, in order."""

    def request(self, *request: Any) -> Outcome:
        """Send a request, given by its fields but the last, and wait for what comes of it."""
        if self.shares_seed and not self.depth:
            # One way only: a worker that could set the grader's state could choose its inputs.
            state = torch_state()
            self.send(self.write("seed", state))
            outcome = self.send(self.write(*request))
            move_on_from(state)
            return outcome
        return self.send(self.write(*request))

    def write(
        self, operation: str, target: Any, name: str = "", args: Any = (), kwargs: Any = ()
    ) -> bytes:
        """A request as a message for `send`."""
        return self.peer.write((operation, target, name, args, kwargs, self.peer.context()))

    def send(self, message: bytes) -> Outcome:
        """What comes of an encoded request. Whatever the worker does, this does not raise."""
        reply, size = self.exchange(message)
        output = reply.context[:_MAX_EXCERPT] if type(reply.context) is str else ""
        return Outcome(reply.value, reply.failure, reply.arguments, output, size)

    def exchange(self, message: bytes) -> tuple[Reply, int]:
        """The reply to an encoded request, and its size in bytes."""
        if self.dead:
            return Reply(None, self.dead, (), None), 0
        self.depth += 1
        try:
            if self.depth > self.peer.max_nesting:
                raise wire.WireError("callbacks are nested too deeply")
            data = self._transmit(message)
            if data[:1] == GIVE_UP:
                reply = Reply(
                    None, checked(wire.decode(data[1:], admit=_no_codec), Failure), (), ""
                )
            else:
                reply = checked(self.peer.read(data), Reply)
            if reply.failure and len(repr(reply.failure)) > 2 * _MAX_EXCERPT:
                raise wire.WireError("the message is too large")
            return reply, len(data)
        except (EOFError, OutOfTime, wire.WireError) as error:
            if not self.dead:
                ending = self._abandon(error)
                ours = isinstance(error, wire.CodecError)
                self.dead = Failure(TRANSPORT, str(error)) if ours else ending
            return Reply(None, self.dead, (), None), 0
        finally:
            self.depth -= 1

    def _transmit(self, message: bytes) -> bytes:
        raise NotImplementedError

    def _abandon(self, error: BaseException) -> Failure:
        raise NotImplementedError

    def _ask(self, *request: Any) -> Any:
        outcome = self.request(*request)
        raise_if_ours(outcome.failure)
        if outcome.failure:
            raise StudentError(outcome.failure)
        return outcome.value

    def _answer(self, message: bytes) -> bytes:
        """Answer a request of the worker's."""
        request = checked(self.peer.read(message), Request)
        value, failure, arguments = None, None, tuple[Any, ...]()
        if request.operation == "step":
            self.step = checked(request.target, int)
        else:
            try:
                value, arguments = self.peer.serve(request)
            except Exception as error:  # the student passed it something that it cannot use
                if self.dead:
                    raise EOFError from None
                value, failure = error, _RAISED
        try:
            return self.peer.write((value, failure, arguments, None))
        except wire.WireError as error:
            raise wire.CodecError(f"a callback's result ({error})") from None


def _no_codec(_: object) -> None:
    raise wire.WireError("the message is not of the expected form")


class Owner(Protocol):
    """Whoever started a worker's process, and so can end it."""

    spawns: bool  # whether it talks through pipes, whose buffers may be small
    memory_mb: int

    def finish(self, *, reusable: bool = False) -> None: ...
    def ending(self, *, patient: bool) -> str: ...


class Remote(Worker):
    """Student code in a confined process that has been started already."""

    def __init__(self, process: Process, owner: Owner) -> None:
        super().__init__()
        self._watch, self._owner = process.watch, owner
        self._pid = os.getpid()  # a suite's test may fork, and only its parent may end the worker
        self._channel = Channel(process.incoming, process.outgoing)
        self._ahead: deque[bytes] = deque()  # sent already, with their replies still to be read
        self._early: deque[tuple[bytes, bytes]] = deque()  # read to make way for another call
        self._limits: contextlib.ExitStack | None = None

    def load(
        self, program: Program, overrides: Mapping[str, Mapping[str, Any]], omissions: Omissions
    ) -> LoadResult:
        """Run a program's top level. If that leaves the worker dead, `step` is where."""
        libraries = loaded_libraries() if overrides else ()  # which those functions may be passed
        packed = msgspec.msgpack.encode((program, omissions))
        outcome = self.request("load", packed, "", (overrides, libraries))
        try:
            return msgspec.msgpack.decode(outcome.value, type=LoadResult)
        except (TypeError, ValueError, msgspec.DecodeError):
            # It has died; or the code has wrecked the loader, and so cannot be trusted to work.
            self.dead = self.dead or self._abandon(wire.WireError())
            return LoadResult()

    def allow(self, seconds: float, deadline: float) -> None:
        self._watch.allow(seconds, deadline)

    def close(self, *, reusable: bool = False) -> None:
        if not self.dead and os.getpid() == self._pid:
            self.dead = Failure("crash", "its worker has been closed")
            self._owner.finish(reusable=reusable)

    def pipeline_calls(self, messages: list[bytes]) -> None:
        # A callback would meet the next request, and a full buffer would leave both sides writing.
        fits = not self._owner.spawns and sum(map(len, messages)) <= _MAX_AHEAD
        if fits and not (self.dead or self.peer.lent or self._ahead or self._early):
            with contextlib.suppress(EOFError):
                self._channel.post(messages)
                self._ahead.extend(messages)

    def _transmit(self, message: bytes) -> bytes:
        if self._early and self._early[0][0] is message:
            return self._early.popleft()[1]
        try:
            with self._watch.waiting():
                while self._ahead:
                    sent, reply = self._ahead.popleft(), self._channel.serve(self._timed_answer)
                    if sent is message:
                        return reply
                    if sum(len(kept) for _, kept in self._early) > wire.MAX_BYTES:
                        raise wire.WireError("the replies are too large")
                    self._early.append((sent, reply))
                return self._channel.ask(message, self._timed_answer)
        finally:
            if self._limits and self.depth == 1:
                limits, self._limits = self._limits, None
                limits.close()

    def _timed_answer(self, message: bytes) -> bytes:
        # The callback is trusted, but the student chose its arguments. Limits cost more than most
        # callbacks do, so they stay until the call ends. A suite's test is within its own already.
        if not self._limits and self.peer.lent and not self.peer.shares:
            self._limits = contextlib.ExitStack()
            self._limits.enter_context(cpu_limit(self._watch.seconds))
            self._limits.enter_context(memory_limit(self._owner.memory_mb + _MESSAGE_MB))
        with self._watch.serving():
            return self._answer(message)

    def _abandon(self, error: BaseException) -> Failure:
        if os.getpid() != self._pid:
            return Failure("crash", "its worker has gone")
        exceeded = self._watch.exceeded
        ending = self._owner.ending(patient=isinstance(error, EOFError))
        if exceeded or isinstance(error, OutOfTime):
            return Failure("time_limit", exceeded or str(error))
        if isinstance(error, wire.WireError):
            return Failure("crash", "it wrote over its connection to the grader")
        return Failure("crash", ending)
