"""Stand-ins for a question's reference, which give answers that the audit chooses."""

import copy
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mlgrade.assignment.model import CaseCheck, Function, Question, in_kit
from mlgrade.expectations.values import Array, numbers
from mlgrade.grading.trials import Case
from mlgrade.runners.authored.key import Key
from mlgrade.sandbox.networks import is_network
from mlgrade.sandbox.scripts import has_files, taking_files
from mlgrade.values import wire

# From the arguments so far, and a way to get the right answer, to the answer to give.
Answer = Callable[[tuple[Any, ...], Callable[[], Any]], Any]


class Impostors:
    def __init__(self, key: Key, question: Question) -> None:
        self._question = question
        checks = [check for check in question.checks if isinstance(check, CaseCheck)]
        self.public: list[Case] = [c for k in checks if in_kit(k) for c in key.cases(question, k)]
        # Such a check may judge a call's effects, which any call of the reference has.
        self.indirect = any(check.through for check in checks)
        self._right: dict[bytes, Any] = {}

    def giving(self, answer: Answer) -> Function:
        """A function, or for a question about a class, a class whose methods answer so."""
        reference = self._question.reference
        assert reference
        if is_network(reference) and not self.indirect:
            return _network(reference, self._question, answer)
        if inspect.isclass(reference) and not self.indirect:
            return lambda *a, **k: _Proxy(reference(*a, **k), (*a, *k.values()), answer)

        def impostor(*args: Any, **kwargs: Any) -> Any:
            right = taking_files(reference) if has_files(args, kwargs) else reference
            return answer((*args, *kwargs.values()), lambda: self._solve(right, args, kwargs))

        vars(impostor)["takes_files"] = True  # its answer stands for what a script writes
        return impostor

    def changing(self, change: Callable[[Any], Any]) -> Function:
        if self.indirect and inspect.isclass(self._question.reference):
            return self._question.reference

        def before_cache(value: Any) -> Any:
            return (*map(change, value[:-1]), value[-1])

        changed = before_cache if self._question.returns_cache else change
        return self.giving(lambda _, right: changed(right()))

    def _solve(self, reference: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        # A solver is costly, so its answers are kept, unless a check may watch it at work.
        watched = any(
            callable(value) or isinstance(value, np.random.Generator)
            for value in (*args, *kwargs.values())
        )
        if self._question.torch or self._question.after:  # a digest misses graphs and objects
            return _listed(reference(*args, **kwargs))
        name = digest((args, kwargs))
        if name in self._right:
            return copy.deepcopy(self._right[name])
        value = _listed(reference(*args, **kwargs))
        if not watched and value is not None:  # with no answer, its effects are what counts
            self._right[name] = copy.deepcopy(value)
        return value


def _network(reference: Any, question: Question, answer: Answer) -> Function:
    """A subclass, so that it has the reference's parameters."""
    name = question.stages[-1].name if question.has_methods else "forward"

    def build(self: Any, *args: Any, **kwargs: Any) -> None:
        reference.__init__(self, *args, **kwargs)
        vars(self)["_built_with"] = (*args, *kwargs.values())

    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        given = (*self._built_with, *args, *kwargs.values())
        return answer(given, lambda: getattr(reference, name)(self, *args, **kwargs))

    return type(reference.__name__, (reference,), {"__init__": build, name: method})


class _Proxy:
    def __init__(self, real: Any, args: tuple[Any, ...], answer: Answer) -> None:
        self.__real, self.__args, self.__answer = real, args, answer

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.__getattr__("__call__")(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        member = getattr(self.__real, name)
        if not callable(member):
            return self.__answer(self.__args, lambda: member)

        def method(*args: Any, **kwargs: Any) -> Any:
            self.__args += (*args, *kwargs.values())
            value = _listed(member(*args, **kwargs))
            if value is None or value is self.__real:  # such as `fit`, which gives no answer
                return None if value is None else self
            return self.__answer(self.__args, lambda: value)

        return method


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, Iterator) else value


def digest(args: Any) -> bytes:
    """Equal for equal arguments. All functions look alike, as they do to a table of answers."""
    return wire.encode(args, lambda _: None, lambda x: list(x) if isinstance(x, range) else x)


def each_array(change: Callable[[Array], Any]) -> Callable[[Any], Any]:
    """Apply `change` to the numbers in an answer, part by part."""

    def apply(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: apply(part) for name, part in value.items()}
        if not isinstance(value, tuple) and (array := numbers(value)) is not None:
            return change(array)
        if isinstance(value, tuple | list):
            parts = [apply(part) for part in value]
            return tuple(parts) if isinstance(value, tuple) else parts
        return value[:0] if isinstance(value, str) else None

    return apply


def each_part(kind: Any, change: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Apply `change` to an answer of that type, or to such parts of a tuple."""

    def apply(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(apply, value))
        return change(value) if isinstance(value, kind) else value

    return apply
