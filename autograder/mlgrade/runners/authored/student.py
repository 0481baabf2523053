"""`student`, as a property check that runs apart receives it."""

import inspect
from collections.abc import Collection, Mapping
from types import CodeType
from typing import Any

from msgspec.structs import replace

from mlgrade.assignment.model import Function, Question
from mlgrade.assignment.stages import Stage, arguments, stages_of
from mlgrade.expectations.call import Call
from mlgrade.model.outcome import StudentError
from mlgrade.model.plan import Plan
from mlgrade.runners.authored.calls import Attempt, attempt, attempt_plan
from mlgrade.runners.authored.planning import named_arguments, only_builds, steps_for
from mlgrade.sandbox.plans import Names
from mlgrade.sandbox.worker import Handle, Worker, raise_if_ours
from mlgrade.values import wire

_CACHES = 64


class StudentFunction:
    """The student's function or class, and through `module` their other names."""

    def __init__(
        self,
        worker: Worker,
        question: Question,
        keep: Collection[str],
        solution: Mapping[str, Any],
        check: Function,
    ) -> None:
        """`solution` gives the parameters' names for the functions of `module`."""
        self._worker, self._question, self._keep = worker, question, keep
        self._solution = solution
        self._chains = question.returns_cache or _says_module(getattr(check, "__code__", None))
        # By id: a result's last item, how it arrived, and the original in the worker.
        self._caches: dict[int, tuple[Any, Any, Handle]] = {}
        self.module = Names(self._member)
        self.last: Attempt | None = None
        self.output = ""
        self.entries: list[tuple[str, float, str]] = []

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """What it returns: plain data, or a handle whose methods run in the worker."""
        return self.observe(*args, **kwargs).value

    def observe(self, *args: Any, **kwargs: Any) -> Call:
        """The whole call: its value, the arguments that it changed and its use of functions."""
        question = self._question
        if question.after:  # the check passes the cache itself
            return self._call((self._stage(question.name),), args, kwargs)
        builds = only_builds(question, len(args), kwargs)
        return self._call(question.stages[:1] if builds else question.stages, args, kwargs)

    def leaderboard(self, name: str, value: float, order: str = "desc") -> None:
        """Post a value, with the highest first, or the lowest for `order="asc"`."""
        self.entries.append((name, float(value), order))

    def _call(self, stages: tuple[Stage, ...], args: Any, kwargs: dict[str, Any]) -> Call:
        given, worker = arguments(*args, **kwargs), self._worker
        if self._chains and len(stages) == 1:
            named = named_arguments(stages, given)
            plan = Plan(steps_for(stages, given), lends_cache=True)
            sent = {name: self._original(value) for name, value in named.items()}
            done = attempt_plan(worker, plan, sent, self._keep)
            done = replace(done, call=replace(done.call, arguments=named))
            self._remember(done)
        else:
            done = attempt(worker, stages, given, self._keep)
        self.last = replace(done, call=replace(done.call, function=stages[0].name))
        self.output = done.output
        if done.failure:
            raise StudentError(done.failure)
        return self.last.call

    def _remember(self, done: Attempt) -> None:
        """A cache goes back as the very object that it was, which a copy might not behave like."""
        value, handle = done.call.value, done.performed.cache
        if isinstance(handle, Handle) and isinstance(value, tuple | list) and value:
            self._caches[id(value[-1])] = value[-1], wire.snapshot(value[-1]), handle
            if len(self._caches) > _CACHES:
                del self._caches[next(iter(self._caches))]

    def _original(self, value: Any) -> Any:
        _, arrived, handle = self._caches.get(id(value), (None, None, None))
        return handle if arrived is not None and wire.snapshot(value) == arrived else value

    def _member(self, name: str) -> Any:
        self._chains = True
        self._worker.peer.keep = self._keep
        outcome = self._worker.request("get", self._question.module, name)
        raise_if_ours(outcome.failure)
        self.last = self.last or Attempt(Call({}, outcome.value, function=name))
        if outcome.failure:
            raise StudentError(outcome.failure)
        if not isinstance(outcome.value, Handle):
            return outcome.value
        return _Member(outcome.value, lambda *a, **k: self._call((self._stage(name),), a, k).value)

    def _stage(self, name: str) -> Stage:
        own = self._solution.get(name)
        known = inspect.isfunction(own) or inspect.isclass(own)
        (stage,) = stages_of((own if known else lambda: None, name, ""))  # type: ignore[arg-type]
        return replace(stage, module=self._question.module)


class _Member(Handle):
    """A function of `student.module`, whose calls a message can quote."""

    def __init__(self, handle: Handle, call: Function) -> None:
        vars(self).update(vars(handle), _call=call)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._call(*args, **kwargs)


def _says_module(code: CodeType | None) -> bool:
    inner = (x for x in code.co_consts if isinstance(x, CodeType)) if code else ()
    return code is not None and ("module" in code.co_names or any(map(_says_module, inner)))
