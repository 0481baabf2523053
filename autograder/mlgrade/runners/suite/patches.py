"""What a test that runs apart has replaced in installed modules, so that the worker can do so."""

import builtins
import contextlib
import dataclasses
import inspect
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from types import ModuleType
from typing import Any

from mlgrade.runners.suite.paths import replaced
from mlgrade.runners.suite.state import TestState
from mlgrade.runners.suite.student import StudentModule
from mlgrade.sandbox.proxy import tie

# These look deep inside their first argument, so for a student's object they run in the worker.
_RELAYED = {
    inspect: (
        *("signature", "getfullargspec", "getsource", "getsourcelines", "getdoc"),
        *("isgeneratorfunction", "isabstract"),
    ),
    dataclasses: ("fields", "asdict", "astuple", "replace"),
}
_WATCHED = ((builtins, "input"), (builtins, "print"), (builtins, "open"), (sys, "stdin"))


class Patches:
    """Watches `mock.patch`, pytest's `monkeypatch` and plain assignments."""

    def __init__(
        self, state: TestState, is_suites: Callable[[str], bool], provided: Collection[str]
    ) -> None:
        """`is_suites` tells the suite's modules by name. The worker has its own `provided`."""
        self._state, self._is_suites, self._provided = state, is_suites, provided
        self._unsent: dict[tuple[int, str], tuple[Any, Any]] = {}  # those that it cannot be told of
        self._watched: dict[tuple[ModuleType, str], Any] = {}

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for module, names in _RELAYED.items():
                for name in names:
                    stack.enter_context(replaced(module, name, _relay(module, name)))
            if mock := sys.modules.get("unittest.mock"):
                patch = self._mocking(mock._patch.__enter__)
                stack.enter_context(replaced(mock._patch, "__enter__", patch))
            if monkey := sys.modules.get("_pytest.monkeypatch"):
                patch = self._monkeying(monkey, monkey.MonkeyPatch.setattr)
                stack.enter_context(replaced(monkey.MonkeyPatch, "setattr", patch))
            for owner, name in _WATCHED:
                self._watch(owner, name)
            stack.callback(self._restore)
            yield

    def current(self) -> tuple[tuple[str, str, Any], ...]:
        """Each module's name, an attribute's, and what stands in its place."""
        for (_, name), (owner, before) in self._unsent.items():
            if inspect.getattr_static(owner, name, None) is not before:
                self._state.unseen = f"patches {name}, of which the student's process has its own"
        return tuple(
            (module.__name__, name, now)
            for (module, name), before in self._watched.items()
            if (now := getattr(module, name, before)) is not before
            and not type(now).__module__.startswith("_pytest.")
        )

    def watch_assignments(self, assigned: Iterable[tuple[str, str]], scope: dict[str, Any]) -> None:
        """`assigned` has pairs such as ("np.linalg", "inv"), whose first names are in `scope`."""
        for dotted, name in assigned:
            first, *rest = dotted.split(".")
            owner = scope.get(first)
            for part in rest:
                owner = getattr(owner, part, None) if type(owner) is ModuleType else None
            if issubclass(type(owner), ModuleType | type):
                self._patching(owner, name)

    def _watch(self, owner: Any, name: str) -> None:
        if type(owner) is not ModuleType or (owner is sys and name in ("stdout", "stderr", "path")):
            return
        if not self._is_suites(owner.__name__) and hasattr(owner, name):
            self._watched.setdefault((owner, name), getattr(owner, name))

    def _patching(self, owner: Any, name: str) -> None:
        self._watch(owner, name)
        if tie(owner) or type(owner) is StudentModule:
            return
        if isinstance(owner, ModuleType):
            unsent = type(owner) is not ModuleType or owner.__name__ in self._provided
        else:
            home = (owner if isinstance(owner, type) else type(owner)).__module__
            ours = self._is_suites(home) or home.startswith(("unittest", "_pytest"))
            unsent = home in self._provided or not ours
        if unsent:
            before = inspect.getattr_static(owner, name, None)
            self._unsent.setdefault((id(owner), name), (owner, before))

    def _mocking(self, enter: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def watching(patch: Any) -> Any:
            self._patching(patch.getter(), patch.attribute)
            return enter(patch)

        return watching

    def _monkeying(self, monkey: Any, assign: Callable[..., None]) -> Callable[..., None]:
        def watching(patch: Any, target: Any, name: Any, *rest: Any, **options: Any) -> None:
            if not sys._getframe(1).f_globals["__name__"].startswith("_pytest."):
                dotted = type(target) is str and not rest and "value" not in options
                found = monkey.derive_importpath(target, False) if dotted else (name, target)
                self._patching(found[1], found[0])
            assign(patch, target, name, *rest, **options)

        return watching

    def _restore(self) -> None:
        """A test that was cut short may have left a patch in place."""
        for (module, name), before in self._watched.items():
            setattr(module, name, before)


def _relay(module: ModuleType, name: str) -> Callable[..., Any]:
    real = getattr(module, name)

    def relayed(*args: Any, **kwargs: Any) -> Any:
        first = args[0] if args else None
        first = first.__proxy__ if type(first) is StudentModule else first
        if link := tie(first):
            function = f"{module.__name__}.{name}"
            return link.side.ask("apply", first, function, args[1:], (*kwargs.items(),))
        return real(*args, **kwargs)

    return relayed
