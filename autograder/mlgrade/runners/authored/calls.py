"""Puts a question to a worker, and watches how it uses the functions that it is given."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from mlgrade.assignment.model import CaseCheck, Question
from mlgrade.assignment.stages import Stage
from mlgrade.expectations.call import Call, Trace
from mlgrade.model.outcome import Failure, Outcome
from mlgrade.model.plan import Performed, Plan, Setup, flat
from mlgrade.runners.authored.planning import (
    make_plan,
    named_arguments,
    needs_plan,
    stages_for,
    steps_for,
)
from mlgrade.sandbox.peer import checked
from mlgrade.sandbox.worker import Handle, Worker, raise_if_ours
from mlgrade.values import wire

_KEPT_CALLS, _KEPT_BYTES = 10_000, 16 << 20


class Attempt(Struct, frozen=True):
    call: Call
    failure: Failure | None = None
    output: str = ""
    size: int = 0  # of what came back, in bytes
    performed: Performed = Performed()  # if it was a plan


def attempt_case(
    worker: Worker,
    question: Question,
    check: CaseCheck,
    args: tuple[Any, ...],
    setup: Setup,
    keep: Collection[str],
) -> Attempt:
    """Make the calls of one of the check's cases.

    The values of the libraries in `keep` come back as they are, and any other's as arrays.
    """
    stages, worker.workspace = stages_for(question, check, args), question.workspace
    if not needs_plan(question, check):
        return attempt(worker, stages, args, keep)
    plan = make_plan(question, check, args, setup)
    return attempt_plan(worker, plan, named_arguments(stages, args), keep)


def attempt(
    worker: Worker, stages: Sequence[Stage], args: tuple[Any, ...], keep: Collection[str]
) -> Attempt:
    """Call a function, or a constructor and then each of its methods, one request at a time."""
    worker.peer.keep = keep
    arguments = named_arguments(stages, args)
    names, (sent, traces) = list(arguments), _watched(arguments)
    target: str | Handle = stages[0].module
    changed: list[str] = []
    output, outcome = "", Outcome()
    for step in steps_for(stages, args):
        keywords = {name: sent[at] for name, at in step.keywords.items()}
        outcome = worker.call(target, step.name, tuple(sent[n] for n in step.positional), keywords)
        raise_if_ours(outcome.failure)
        places = (*enumerate(step.positional), *step.keywords.items())
        changed += [names[at] for place, at in places if place in outcome.changed]
        output += outcome.output
        if outcome.failure or (step.module and not isinstance(outcome.value, Handle)):
            break
        target = outcome.value if step.module else target
    call = Call(arguments, outcome.value, tuple(changed), traces)
    return Attempt(call, outcome.failure, output, outcome.size)


def attempt_plan(
    worker: Worker, plan: Plan, arguments: dict[str, Any], keep: Collection[str]
) -> Attempt:
    """Have the worker make all of a plan's calls."""
    worker.peer.keep = keep
    sent, traces = _watched(arguments)
    own = [step for step in plan.steps if step.module][-1]
    outcome = worker.request("perform", own.module, own.name, sent, (("plan", flat(plan)),))
    raise_if_ours(outcome.failure)
    failure, done = outcome.failure, Performed()
    try:
        done = done if failure else checked(outcome.value, Performed)
    except wire.WireError:
        failure = Failure("crash", "it wrote over its connection to the grader")
    changed = tuple(name for n, name in enumerate(arguments) if n in outcome.changed)
    call = Call(arguments, done.value, changed, traces)
    return Attempt(call, failure, outcome.output, outcome.size, done)


def attempt_plain(
    worker: Worker, question: Question, args: tuple[Any, ...], message: bytes, keep: Collection[str]
) -> Attempt:
    """One call that `plain_call` has already encoded."""
    worker.peer.keep = keep  # for the handles that it returns
    worker.workspace = question.workspace
    outcome, arguments = worker.send(message), named_arguments(question.stages, args)
    raise_if_ours(outcome.failure)
    changed = tuple(name for n, name in enumerate(arguments) if n in outcome.changed)
    call = Call(arguments, outcome.value, changed)
    return Attempt(call, outcome.failure, outcome.output, outcome.size)


def _watched(arguments: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Trace]]:
    """The arguments to send, and the traces that the functions among them will fill."""
    traces = {name: Trace() for name, value in arguments.items() if _is_function(value)}
    return tuple(_traced(v, traces[k]) if k in traces else v for k, v in arguments.items()), traces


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
