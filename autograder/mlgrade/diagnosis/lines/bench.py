"""Runs edits of the student's code in a confined worker, within a budget that is a count."""

import contextlib
import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

import msgspec
import numpy as np
from msgspec import Struct

from mlgrade.diagnosis.lines.facts import Edit
from mlgrade.diagnosis.lines.listing import Listing
from mlgrade.model.outcome import Outcome
from mlgrade.sandbox.editing import Splice, Variant
from mlgrade.sandbox.peer import Reply
from mlgrade.sandbox.tracing import Trace
from mlgrade.sandbox.worker import Worker

_TURNS = 50_000  # of its loops, for a call whose needs are not known
_TURNS_IF_STUCK = 2_000
_PER_VARIANT, _PER_REQUEST = 30, 40
_SECONDS = 10.0  # for one request: a backstop, which only a runaway edit reaches
_MAX_DEATHS = 3
# What one candidate costs besides its own operations, in the units of `Trace.cost`.
_OVERHEAD, _ROUND_TRIP = 200.0, 250.0


class Result(Struct, frozen=True, eq=False):
    """What one probe made of some code."""

    passed: bool
    raised: bool = False
    value: Any = None
    not_finite: bool = False  # whether it failed for holding a NaN or an infinity


class Probe(Struct, frozen=True, eq=False):
    """One case of a check, or a check that has no cases."""

    check: str
    index: int
    run: Callable[[Worker], Result]
    passed: bool  # when it was last run
    answer: Any = None  # the right one, if there is just one
    ordinary: bool = False  # whether it is one of the question's main cases
    changed: bool = False  # whether an argument was changed
    plain: bool = False  # whether its one call must return `answer`, to within a small tolerance


class Examiner(Protocol):
    """One question, put to one submission."""

    def start(self) -> Worker:
        """A new worker that has loaded the submission."""

    def examine(self, prepare: Callable[[Worker], object]) -> list[Probe] | None:
        """Run all its checks as grading does, after `prepare` on each worker. None if one broke."""


class Stopped(Exception):
    """The student's code will not run under the search."""


class _OtherCall(BaseException):
    """A probe has asked for more than the one reply that was at hand."""


class _Replay(Worker):
    """Gives a probe the reply that the real worker gave to its only call."""

    def __init__(self, message: bytes, reply: bytes) -> None:
        super().__init__()
        self._replies = {message: reply}

    def allow(self, seconds: float, deadline: float) -> None:
        """There is nothing to time."""

    def _transmit(self, message: bytes) -> bytes:
        if message not in self._replies:
            raise _OtherCall
        return self._replies.pop(message)

    def _abandon(self, error: BaseException) -> Any:
        raise _OtherCall


class Bench:
    """The worker in which edits are tried."""

    def __init__(self, examiner: Examiner, listing: Listing, deadline: float, stuck: bool) -> None:
        """`stuck` says that the code ran into the time limit as it stands."""
        self.listing, self.spent = listing, 0.0
        self._examiner, self._deadline, self._stuck = examiner, deadline, stuck
        self._worker: Worker | None = None
        self._deaths = 0
        self._turns = _TURNS_IF_STUCK if stuck else _TURNS
        self._traces: dict[Probe, Trace] = {}
        self._results: dict[Probe, Result] = {}
        self._calls: dict[Probe, list[bytes | None]] = {}
        self._judged: dict[tuple[Probe, bytes], Result] = {}

    def close(self) -> None:
        """End the worker."""
        if self._worker:
            self._worker.close()
        self._worker = None

    def examine(self, edit: Edit | None = None) -> list[Probe] | None:
        """What the question's own checks make of the code with this edit, in new workers."""
        self.close()  # a sandbox runs one worker at a time
        variant = Variant(edit.splices if edit else ())
        turns = _TURNS_IF_STUCK * (25 if edit else 1) if self._stuck else 100 * _TURNS

        def prepare(worker: Worker) -> None:
            self._ask(worker, None, "adopt", self.listing.sources)
            if not self._ask(worker, bool, "apply", variant, 0, turns):
                raise Stopped

        return self._examiner.examine(prepare)

    def trace(self, probe: Probe, splices: Sequence[Splice] | None = None) -> Trace:
        """What the expressions come to. `splices` are from `Listing.watched`."""
        if splices is None and probe in self._traces:
            return self._traces[probe]
        self._request(None, "watch", self.listing.names, False)
        variant = Variant(tuple(splices or self.listing.watched()))
        if not self._request(bool, "apply", variant, 0, self._turns):
            raise Stopped
        self.spent += 10 * self.price(probe)
        result = self._run(probe)
        trace: Trace = self._request(Trace, "trace")
        if splices is None:
            self._results[probe], self._traces[probe] = result, trace
        return trace

    def result(self, probe: Probe) -> Result:
        """What the code gives as it stands."""
        if probe not in self._results:
            self._request(bool, "apply", Variant(), 0, self._turns)
            self._results[probe] = self._run(probe)
        return self._results[probe]

    def price(self, probe: Probe) -> float:
        """What one candidate costs on this probe."""
        known = [self._traces[probe]] if probe in self._traces else self._traces.values()
        cost = max((trace.cost for trace in known), default=0.0)
        calls = self._calls.get(probe, [None])
        return _OVERHEAD + cost + (0 if self._message(probe) else _ROUND_TRIP * (len(calls) + 1))

    def ran_out(self, probe: Probe) -> bool:
        """Whether the code as it stands needs more turns than the search gives, yet would end."""
        return not self._stuck and self.trace(probe).turns > self._turns

    def supply(self, values: list[list[bytes]]) -> None:
        """See `Editor.supply`."""
        self._request(None, "supply", values)

    def find_write(self, probe: Probe) -> tuple[str, int] | None:
        """The file and the line at which the probe's call first changes an argument."""
        self.close()
        self._request(None, "watch_arguments")
        self._run(probe)
        found: tuple[str, int] | None = self._request(tuple[str, int] | None, "first_write")
        self.close()
        return found

    def screen(
        self, probe: Probe, edits: Sequence[Edit], base: Edit | None = None
    ) -> dict[Edit, Result]:
        """What comes of each edit that can be run, made together with `base`."""
        if not edits:
            return {}
        self.result(probe)
        known = self._traces.get(probe)
        turns = min(4 * known.turns + 100, self._turns) if known else self._turns
        self.spent += len(edits) * self.price(probe)
        results: dict[Edit, Result] = {}
        variants = list(_variants(edits, base.splices if base else ()))
        for start in range(0, len(variants), _PER_REQUEST):
            with contextlib.suppress(Stopped):  # these edits are lost, and no others
                results.update(self._screen(probe, variants[start : start + _PER_REQUEST], turns))
        return results

    def _screen(
        self, probe: Probe, batch: list[tuple[Variant, list[Edit]]], turns: int
    ) -> Iterator[tuple[Edit, Result]]:
        choices = [(v, n, edit) for v, edits in batch for n, edit in enumerate(edits)]
        if message := self._message(probe):
            shape = tuple[list[bytes], list[int]]
            replies, given = self._request(shape, "screen", [v for v, _ in batch], turns, message)
            judged = dict(enumerate(self._judge(probe, message, reply) for reply in replies))
            answered = [(c, judged[n]) for c, n in zip(choices, given, strict=False) if n in judged]
            yield from ((choice[2], result) for choice, result in answered if result)
            choices = [choice for choice, result in answered if not result]
        for variant, choice, edit in choices:
            if self._request(bool, "apply", variant, choice, turns):
                yield edit, probe.run(self._open())

    def _judge(self, probe: Probe, message: bytes, reply: bytes) -> Result | None:
        if (probe, reply) not in self._judged:
            try:
                self._judged[probe, reply] = _refuted(
                    probe, _Replay(message, reply).send(message)
                ) or probe.run(_Replay(message, reply))
            except _OtherCall:
                return None
            except Exception:  # such as a value that cannot be compared
                return Result(False, True)
        return self._judged[probe, reply]

    def _message(self, probe: Probe) -> bytes | None:
        """The probe's call, if it makes only one, and the worker can repeat that by itself."""
        calls = self._calls.get(probe, [])
        return calls[0] if len(calls) == 1 else None

    def _run(self, probe: Probe) -> Result:
        worker, calls = self._open(), []
        exchange, lent = worker.exchange, len(worker.peer.lent)

        def recording(message: bytes) -> tuple[Reply, int]:
            calls.append(message if len(worker.peer.lent) == lent else None)
            return exchange(message)

        vars(worker)["exchange"] = recording
        try:
            return probe.run(worker)
        finally:
            del vars(worker)["exchange"]
            self._calls.setdefault(probe, calls)

    def _open(self) -> Worker:
        if self._worker and self._worker.dead:  # an edit has ended it
            self._worker, self._deaths = None, self._deaths + 1
        if self._deaths >= _MAX_DEATHS or time.monotonic() > self._deadline:
            raise Stopped
        if not self._worker:
            self._worker = self._examiner.start()
            self._ask(self._worker, None, "adopt", self.listing.sources)
        self._worker.allow(_SECONDS, self._deadline)
        return self._worker

    def _request(self, shape: Any, name: str, *arguments: Any) -> Any:
        return self._ask(self._open(), shape, name, *arguments)

    def _ask(self, worker: Worker, shape: Any, name: str, *arguments: Any) -> Any:
        """The student's code could have written the reply, so only its form is certain."""
        worker.allow(_SECONDS, self._deadline)
        outcome = worker.request("edit", name, "", (msgspec.msgpack.encode(arguments),))
        try:
            return msgspec.msgpack.decode(outcome.value, type=shape)
        except (TypeError, msgspec.DecodeError):
            raise Stopped(outcome.failure) from None


def _refuted(probe: Probe, outcome: Outcome) -> Result | None:
    """A result that is plainly wrong. Most are, and a judge takes long to put that into words."""
    if probe.plain and (outcome.failure or _is_far(outcome.value, probe.answer)):
        return Result(False, outcome.failure is not None, outcome.value)
    return None


def _is_far(got: Any, right: Any) -> bool:
    if type(got) is type(right) is dict:
        return got.keys() != right.keys() or any(_is_far(got[k], right[k]) for k in right)
    if isinstance(got, tuple | list) and isinstance(right, tuple | list):
        return len(got) != len(right) or any(map(_is_far, got, right))
    if isinstance(got, float | int) and isinstance(right, float | int):
        return abs(got - right) > 0.01 * abs(right) + 1e-3
    if type(got) is type(right) is np.ndarray and got.dtype.kind == right.dtype.kind == "f":
        if got.size != right.size:
            return True
        gap = got.ravel() - right.ravel()
        return bool(gap @ gap > 1e-4 * np.vdot(right, right) + 1e-6)
    return False


def _variants(
    edits: Sequence[Edit], base: tuple[Splice, ...]
) -> Iterator[tuple[Variant, list[Edit]]]:
    """Edits of one expression are compiled together, as compiling costs more than most calls."""

    def variant(splices: Sequence[Splice], count: int) -> Variant:
        ordered = sorted((*base, *splices), key=lambda s: (s.function, s.start, s.end))
        return Variant(tuple(ordered), count)

    groups: dict[object, list[Edit]] = {}
    for edit in edits:
        alone = edit.at.is_value and len(edit.splices) == 1
        groups.setdefault(edit.at if alone else edit, []).append(edit)
    for group in groups.values():
        for start in range(0, len(group), _PER_VARIANT):
            *others, last = chosen = group[start : start + _PER_VARIANT]
            if not others:
                yield variant(last.splices, 1), chosen
                continue
            tests = (f"{e.splices[0].text} if __edit__ == {n} else " for n, e in enumerate(others))
            text = "".join(itertools.chain("(", tests, last.splices[0].text, ")"))
            yield variant([last.at.replaced(text)], len(chosen)), chosen
