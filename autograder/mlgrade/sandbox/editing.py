"""Runs the student's functions with small edits, for the search for a faulty line.

It lives in a worker that is started once every score is settled, and it only returns values.
"""

import __future__

import contextlib
import itertools
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import CodeType, FunctionType
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from mlgrade.sandbox.limits import OutOfTime, cpu_limit
from mlgrade.sandbox.tracing import Trace, Tracer, WriteWatch
from mlgrade.values import wire

_LOOP = re.compile(r"(?m)^( *)(?:while|for) .*:$")
_SECONDS = 0.3  # only for a single operation that runs away: loops are stopped by their turns
_REPLY_BYTES = 8 << 20


class Source(Struct, frozen=True, array_like=True):
    """A function or a method, with one statement on each line of its text."""

    file: str
    first_line: int  # with the name, this tells it from every other
    name: str
    owner: str  # its class, if it has one
    text: str


class Splice(Struct, frozen=True, array_like=True):
    """New text for a stretch of one `Source`."""

    function: int
    start: int
    end: int
    text: str


class Variant(Struct, frozen=True, array_like=True):
    """Splices, in the order of the text. They may hold several edits, told apart by `__edit__`."""

    splices: tuple[Splice, ...] = ()
    choices: int = 1


class Editor:
    """Swaps the code of functions, wherever they are referred to. `serve` takes the requests."""

    def __init__(self, scopes: Iterable[dict[str, Any]], answer: Callable[[bytes], bytes]) -> None:
        """`scopes` are the globals of the modules, and `answer` carries out an encoded call."""
        self._scopes, self._answer = list(scopes), answer
        self._sources: list[Source] = []
        self._functions: list[list[FunctionType]] = []
        self._unedited: dict[int, CodeType] = {}
        self._caches: list[Any] = []
        self._installed: Variant | None = None
        self._turns = self._most_turns = self._allowed = 0
        self._values: list[list[bytes]] = []
        self._drawn: dict[int, Iterator[bytes]] = {}
        self.tracer, self._writes = Tracer(), WriteWatch(())

    def serve(self, name: str, packed: bytes) -> bytes:
        """The encoded result of the method `name`, given its encoded arguments."""
        arguments = msgspec.msgpack.decode(packed, type=_REQUESTS[name])
        return msgspec.msgpack.encode(getattr(self, name)(*arguments))

    def adopt(self, sources: list[Source]) -> None:
        """Find the functions that these sources define."""
        found: dict[tuple[str, int, str], list[FunctionType]] = {}
        for value in _reachable(self._scopes):
            if isinstance(value, FunctionType):
                code = value.__code__
                place = code.co_filename, code.co_firstlineno, code.co_name
                found.setdefault(place, []).append(value)
            elif hasattr(type(value), "cache_clear"):
                self._caches.append(value)
        self._sources = sources
        self._functions = [found.get((s.file, s.first_line, s.name), []) for s in sources]
        self._share(__tick__=self._tick, __np__=np, __ours__=self._ours)

    def supply(self, values: list[list[bytes]]) -> None:
        """From now on, each `__ours__(n)` of a call gives the next of `values[n]`."""
        self._values = values

    def apply(self, variant: Variant, choice: int, turns: int) -> bool:
        """Make the calls from now on run this edit, for so many turns of their loops."""
        self._allowed = turns
        self._share(__edit__=choice)
        for cache in self._caches:
            cache.cache_clear()
        if variant != self._installed:
            self._installed = None
            try:
                self._install(variant)
            except (SyntaxError, ValueError):  # such as a `break` that has left its loop
                return False
            self._installed = variant
        return True

    def screen(
        self, variants: list[Variant], turns: int, message: bytes
    ) -> tuple[list[bytes], list[int]]:
        """The distinct replies to one call, and which of them each edit gives; -1 for none."""
        replies: dict[bytes, int] = {}
        given, room, slow = [], _REPLY_BYTES, 0
        for variant in variants:
            compiles = True
            for choice in range(variant.choices):
                reply = b""
                if compiles := compiles and slow < 2 and self.apply(variant, choice, turns):
                    with contextlib.suppress(OutOfTime), cpu_limit(_SECONDS):
                        reply = self._answer(message)
                    slow += b"it ran for more than" in reply[:200]
                if reply and reply not in replies and len(reply) < room // 8:
                    replies[reply], room = len(replies), room - len(reply)
                given.append(replies.get(reply, -1))
        return list(replies), given

    def watch(self, quiet: list[int], keep: bool = False) -> None:
        """Start a new trace, which each `__see__` of the edited code adds to."""
        self.tracer, self._turns, self._most_turns = Tracer(quiet, keep=keep), 0, 0
        self._share(__see__=self.tracer.see)

    def trace(self) -> Trace:
        """The `Trace` of the calls since `watch`."""
        return self.tracer.trace(max(self._turns, self._most_turns))

    def watch_arguments(self) -> None:
        """Look out for a change to an argument. The code must not have been edited yet."""
        self._writes = WriteWatch({source.file for source in self._sources})
        sys.settrace(self._writes.look)

    def first_write(self) -> tuple[str, int] | None:
        """The file and the line of that change."""
        return self._writes.found

    def begin_call(self) -> None:
        """Each call gets the full number of turns, and the supplied values from their start."""
        self._turns, self._most_turns = 0, max(self._turns, self._most_turns)
        self._drawn.clear()

    def _tick(self) -> None:
        self._turns += 1
        if self._turns > self._allowed:
            raise OutOfTime("its loops took too many turns")

    def _ours(self, number: int) -> Any:
        if number not in self._drawn:
            self._drawn[number] = itertools.cycle(self._values[number])
        return wire.decode(next(self._drawn[number]), admit=wire.trusted)

    def _share(self, **names: Any) -> None:
        for scope in self._scopes:
            scope.update(names)

    def _install(self, variant: Variant) -> None:
        for number, functions in enumerate(self._functions):
            if not functions:
                continue
            splices = [splice for splice in variant.splices if splice.function == number]
            code = None if splices else self._unedited.get(number)
            code = code or _compiled(self._sources[number], splices)
            if not splices:
                self._unedited[number] = code
            for function in functions:
                function.__code__ = code


_REQUESTS: dict[str, Any] = {
    "adopt": tuple[list[Source]],
    "supply": tuple[list[list[bytes]]],
    "apply": tuple[Variant, int, int],
    "screen": tuple[list[Variant], int, bytes],
    "watch": tuple[list[int], bool],
    "trace": tuple[()],
    "watch_arguments": tuple[()],
    "first_write": tuple[()],
}


def _compiled(source: Source, splices: Sequence[Splice]) -> CodeType:
    parts, done = list[str](), 0
    for splice in splices:
        parts += source.text[done : splice.start], splice.text
        done = splice.end
    text = _LOOP.sub(r"\g<0>\n\1    __tick__()", "".join(parts) + source.text[done:])
    if source.owner:  # for `super()` and private names
        text = f"class {source.owner}:\n " + text.replace("\n", "\n ")
    code: CodeType = compile(text, source.file, "exec", __future__.annotations.compiler_flag, True)
    for name in filter(None, (source.owner, source.name)):
        code = next(c for c in code.co_consts if isinstance(c, CodeType) and c.co_name == name)
    return code


def _reachable(scopes: list[dict[str, Any]]) -> Iterator[Any]:
    """The modules' values, with the methods of their classes and what their decorators wrap."""
    own = {scope.get("__name__") for scope in scopes}
    pending = [value for scope in scopes for value in scope.values()]
    seen = set()
    for value in pending:
        if id(value) in seen:
            continue
        seen.add(id(value))
        yield value
        if isinstance(value, type):
            pending += vars(value).values() if value.__module__ in own else ()
        elif isinstance(value, property):
            pending.append(value.fget)
        elif isinstance(value, staticmethod | classmethod):
            pending.append(value.__func__)
        elif isinstance(value, FunctionType) or hasattr(type(value), "cache_clear"):
            pending.append(getattr(value, "__wrapped__", None))
            for cell in getattr(value, "__closure__", None) or ():
                with contextlib.suppress(ValueError):
                    pending.append(cell.cell_contents)
