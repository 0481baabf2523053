"""The worker's end of the wire: runs each request, and describes what happened."""

import builtins
import contextlib
import functools
import inspect
import sys
import threading
import warnings
from collections.abc import Callable, Collection, Mapping
from types import FrameType
from typing import Any, Protocol

import msgspec

from mlgrade.model.outcome import TRANSPORT, Failure
from mlgrade.model.plan import PlanError
from mlgrade.model.program import Omissions, Program
from mlgrade.sandbox import beside_check, helpers, loader, plans, scripts
from mlgrade.sandbox.channel import Channel
from mlgrade.sandbox.editing import Editor
from mlgrade.sandbox.limits import OutOfTime
from mlgrade.sandbox.peer import GIVE_UP, Peer, Request, generators
from mlgrade.sandbox.printed import Printed
from mlgrade.sandbox.rules import Referee, Rules
from mlgrade.sandbox.suite_peer import SuitePeer
from mlgrade.values import wire
from mlgrade.values.seeds import set_torch_state

_PROGRAM = msgspec.msgpack.Decoder(tuple[Program, Omissions])
_KINDS = (
    (NotImplementedError, "not_implemented"),
    (MemoryError, "memory_limit"),
    (RecursionError, "recursion_limit"),
    (wire.CodecError, TRANSPORT),
    (wire.WireError, "unsendable"),
    (OutOfTime, "time_limit"),
)


class Code(Protocol):
    """Loaded student code."""

    variables: tuple[str, ...]  # for these, a call gives the value

    def get(self, module: str, name: str) -> object: ...
    def explain(self, error: BaseException) -> tuple[str, str] | None: ...
    def where(self, error: BaseException) -> loader.Frame | None: ...
    def file_of(self, frame: FrameType) -> str | None: ...


def serve(channel: Channel, code: Code | None = None) -> Code | None:
    """Answer the grader until it goes, and return the code. Without any, it has to ask to load."""
    server: ObjectServer = ObjectServer(lambda message: channel.ask(message, server.answer), code)
    sys.stdout = sys.stderr = server.printed.stream
    vars(builtins)["print"] = server.printed.print
    with contextlib.suppress(EOFError):
        channel.serve(server.answer)
    return server.code


class ObjectServer:
    """Holds the student's code and objects, and does with them what the grader asks."""

    def __init__(
        self,
        send: Callable[[bytes], bytes],
        code: Code | None = None,
        passes: tuple[type[BaseException], ...] = (),
    ) -> None:
        """`send` takes a request to the grader, and returns the reply.

        `passes` are exceptions that belong to whoever runs this in their own process.
        """
        self.printed = Printed()
        self._peer = Peer(self.ask, in_worker=True)
        self._send, self.code, self._passes = send, code, passes
        self._lock = threading.RLock()  # student threads may share a callback
        self._referee: Referee | None = None
        self._editor: Editor | None = None

    def answer(self, message: bytes) -> bytes:
        """The reply to one request."""
        peer = self._peer
        try:
            request = Request(*peer.read(message))
        except wire.WireError as error:  # the grader wrote it, so it is sound
            return _give_up(Failure(TRANSPORT, str(error)))
        try:
            if request.operation in ("load", "share", "enforce", "seed"):
                start = getattr(self, f"_{request.operation}")
                return self._reply(peer, start(request.target, *request.args))
            if request.operation == "host":  # a function of the engine's, from a preloaded module
                function = getattr(sys.modules[request.target], request.name)
                return self._reply(peer, function(self.code, *request.args))
            if request.operation == "edit":
                return self._reply(peer, self._edit(request.target, *request.args))
            if self._editor:
                self._editor.begin_call()
            asked = request.target
            if type(request.target) is str and not peer.shares:
                asked = self._prepare(request)
            referee = self._referee
            with referee.watching(asked) if referee else contextlib.nullcontext():
                value, arguments = peer.serve(request)
            if referee and referee.breach:
                return self._reply(peer, None, msgspec.structs.astuple(referee.breach))
            peer.keep = request.context
            return self._reply(peer, value, None, arguments)
        except self._passes:
            raise
        except BaseException as error:
            assert self.code
            failure = describe(self.code, error, request)
            raised = error if peer.shares else None
        if failure.id not in (TRANSPORT, "unsendable"):
            try:
                return self._reply(peer, raised, msgspec.structs.astuple(failure))
            except wire.WireError as error:
                failure = Failure("unsendable", str(error))
        self.printed.take()
        return _give_up(failure)

    def ask(
        self, operation: str, target: Any, name: str = "", args: Any = (), kwargs: Any = ()
    ) -> Any:
        """Make a request of the grader, and return its value or raise its exception."""
        peer = self._peer
        with self._lock:
            peer.keep = peer.received  # a callback expects what its own side deals in
            message = peer.write((operation, target, name, args, kwargs, peer.context()))
            value, failure, advanced, _ = peer.read(self._send(message))
        if failure:
            raise value
        # The grader drew from copies. Left as they were, these would repeat their draws.
        for own, copy in zip(generators(args, kwargs), advanced, strict=True) if advanced else ():
            own.bit_generator.state = copy.bit_generator.state
        return value

    def _prepare(self, request: Request) -> object:
        """Make a request about a module one about an object. Returns what it names there."""
        assert self.code
        lookup, module, name = self.code.get, request.target, request.name
        request.target = asked = lookup(module, name)
        if request.operation == "perform":
            request.target = functools.partial(plans.perform, lookup, request.kwargs[0][1])
            request.operation, request.kwargs = "call", ()
        elif request.operation == "check":
            request.target = functools.partial(beside_check.run_check, lookup, module, name)
            request.operation = "call"
        elif request.operation == "call" and name in self.code.variables and not request.args:
            if asked is ...:
                advice = f"Give it a value, and leave no `{name} = ...` after that."
                raise PlanError("not_implemented", f"{name} ends up as `...`. {advice}")
            request.operation = "get"
        elif request.operation == "call" and scripts.has_files(request.args, dict(request.kwargs)):
            request.target = scripts.taking_files(request.target)
        request.name = ""
        return asked

    def _edit(self, name: str, packed: bytes) -> bytes:
        """A request of the search for a faulty line."""
        assert isinstance(self.code, loader.Loaded)
        if not self._editor:
            warnings.simplefilter("ignore")  # most edits divide by zero, or the like
            self._editor = Editor(map(vars, self.code.modules.values()), self.answer)
        return self._editor.serve(name, packed)

    def _seed(self, state: bytes) -> None:
        set_torch_state(state)

    def _reply(self, peer: Peer, value: Any, failure: Any = None, arguments: Any = ()) -> bytes:
        context = peer.context() if peer.shares else self.printed.take()
        return peer.write((value, failure, arguments, context))

    def _load(
        self, packed: bytes, overrides: Mapping[str, Mapping[str, object]], keep: Collection[str]
    ) -> bytes:
        """Load a program, and say what was left out."""
        self._peer.received.update(keep)
        self._referee = None
        program, omissions = _PROGRAM.decode(packed)
        overrides = {
            m: {k: helpers.usable(v) for k, v in own.items()} for m, own in overrides.items()
        }
        self.code = loaded = loader.load(
            program, overrides, omissions, lambda step: self.ask("step", step)
        )
        return msgspec.msgpack.encode(loaded.result)

    def _enforce(self, packed: bytes) -> None:
        """Hold the calls from now on to the rules of an exercise."""
        assert self.code
        rules = msgspec.msgpack.decode(packed, type=Rules)
        if rules == Rules():
            self._referee = None
        else:
            self._referee = self._referee or Referee(self.code.file_of)
            self._referee.adopt(rules)

    def _share(self, _: None) -> None:
        """From the next message on, this connection is a suite's."""
        assert isinstance(self.code, loader.Loaded)
        self._peer = SuitePeer(self.ask, self.code)


def describe(code: Code, error: BaseException, request: Request | None = None) -> Failure:
    """Why the student's code raised this, and where."""
    frame = code.where(error)
    try:
        message = f"{type(error).__name__}: {error}".removesuffix(": ")
    except Exception:
        message = type(error).__name__
    kind = next((kind for known, kind in _KINDS if isinstance(error, known)), "exception")
    if explained := code.explain(error):
        kind, message = explained
    elif isinstance(error, PlanError):
        kind, message = error.id, str(error)
    elif isinstance(error, wire.WireError):
        message = str(error)
    elif frame is None and isinstance(error, TypeError) and request and _misfit(request):
        kind = "signature"
    exceptions = tuple(c.__name__ for c in type(error).__mro__ if c.__module__ == "builtins")
    place = (frame.where, frame.function, frame.text[:200]) if frame else ()
    return Failure(kind, message[:500], exceptions[:-1], *place)


def _give_up(failure: Failure) -> bytes:
    return GIVE_UP + wire.encode(msgspec.structs.astuple(failure))


def _misfit(request: Request) -> bool:
    """Whether what a request calls does not take its arguments."""
    if request.operation != "call":
        return False
    try:
        function = getattr(request.target, request.name) if request.name else request.target
        inspect.signature(function).bind(*request.args, **dict(request.kwargs))
    except Exception:
        return True
    return False
