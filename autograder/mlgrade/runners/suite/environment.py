"""Makes this process look, for the length of a run, like the one that a suite was written for."""

import ast
import builtins
import contextlib
import dataclasses
import functools
import importlib
import inspect
import io
import os
import pathlib
import random
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from mlgrade.model.outcome import Failure
from mlgrade.runners.suite.state import UNSUPPORTED, TestState
from mlgrade.runners.suite.student import StudentModule
from mlgrade.sandbox.proxy import tie

SUBMISSION = "/autograder/submission"
_SOURCE = "/autograder/source"
# These look deep inside their first argument, so for a student's object they run in the worker.
_RELAYED = {
    inspect: (
        *("signature", "getfullargspec", "getsource", "getsourcelines", "getdoc"),
        *("isgeneratorfunction", "isabstract"),
    ),
    dataclasses: ("fields", "asdict", "astuple", "replace"),
}
_LOOKING = {
    os: ("stat", "lstat", "listdir", "scandir"),
    os.path: ("exists", "lexists", "isfile", "isdir"),  # on Windows they do not call os.stat
    importlib.import_module("numpy.lib._datasource"): ("open",),  # for np.loadtxt
}
_stat = os.lstat
_WATCHED = ((builtins, "input"), (builtins, "print"), (builtins, "open"), (sys, "stdin"))
_current: list["Environment"] = []


class Environment:
    def __init__(self, folder: Path, files: Mapping[str, bytes], state: TestState) -> None:
        """`files` are what the suite finds in /autograder/submission."""
        self._folder, self._files, self._state = str(folder), files, state
        self._watched: dict[tuple[ModuleType, str], Any] = {}
        self._mirror = ""  # a folder with the submitted files
        self.forks = 0

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:

            def replace(owner: Any, name: str, value: Any) -> None:
                stack.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, value)

            stack.callback(sys.setrecursionlimit, sys.getrecursionlimit())
            stack.callback(os.chdir, os.getcwd())
            os.chdir(self._folder)
            stack.enter_context(warnings.catch_warnings())
            warnings.resetwarnings()
            for category in (DeprecationWarning, PendingDeprecationWarning, ResourceWarning):
                warnings.simplefilter("ignore", category)  # as in a new interpreter
            # Students read a test's output, and these two would put staff's source lines in it.
            replace(warnings, "showwarning", _report_warning)
            replace(threading, "excepthook", _report_thread)
            stack.enter_context(np.errstate(**np.geterr()))
            # A suite that draws without a seed still gives the same score on a regrade.
            stack.callback(random.setstate, random.getstate())
            stack.callback(np.random.set_state, np.random.get_state())
            random.seed(1)  # not the worker's seed, so that the two do not draw alike
            np.random.seed(1)
            for name in ("stdin", "stdout", "stderr"):
                replace(sys, name, io.StringIO())
            for module, names in _RELAYED.items():
                for name in names:
                    replace(module, name, _relay(module, name))
            self._mirror = stack.enter_context(_mirrored(self._files))
            for owner in (builtins, io):
                replace(owner, "open", self._opener(owner.open))
            for module, names in _LOOKING.items():
                for name in names:
                    replace(module, name, self._looker(getattr(module, name)))
            if paths := getattr(pathlib, "_normal_accessor", None):  # Python 3.10 keeps its own
                for name in ("stat", "listdir", "scandir", "open"):
                    replace(paths, name, getattr(io if name == "open" else os, name))
            if mock := sys.modules.get("unittest.mock"):
                replace(mock._patch, "__enter__", self._watcher(mock._patch.__enter__))
            for owner, name in _WATCHED:
                self._watch(owner, name)
            stack.callback(self._restore)
            _listen()
            _current.append(self)
            stack.callback(_current.pop)
            yield

    def patches(self) -> tuple[tuple[str, str, Any], ...]:
        """What the suite has replaced in installed modules."""
        return tuple(
            (module.__name__, name, now)
            for (module, name), before in self._watched.items()
            if (now := getattr(module, name, before)) is not before
        )

    def watch_assignments(self, assigned: Iterable[tuple[str, str]], scope: dict[str, Any]) -> None:
        for dotted, name in assigned:
            first, *rest = dotted.split(".")
            owner = scope.get(first)
            for part in rest:
                owner = getattr(owner, part, None) if type(owner) is ModuleType else None
            self._watch(owner, name)

    def _watch(self, owner: Any, name: str) -> None:
        if type(owner) is not ModuleType or (owner is sys and name in ("stdout", "stderr", "path")):
            return
        ours = "__builtins__" in vars(owner) and type(vars(owner)["__builtins__"]) is not dict
        if not ours and hasattr(owner, name):
            self._watched.setdefault((owner, name), getattr(owner, name))

    def _watcher(self, enter: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def watching(patch: Any) -> Any:
            self._watch(patch.getter(), patch.attribute)
            return enter(patch)

        return watching

    def _restore(self) -> None:
        """A test that was cut short may have left a patch in place."""
        for (module, name), before in self._watched.items():
            setattr(module, name, before)

    def _submitted(self, path: Any) -> str | None:
        """Where a path leads within the submission, if it leads there."""
        if not isinstance(path, str | os.PathLike):
            return None
        full = Path(os.path.abspath(path)).as_posix()
        folder = Path(self._folder).as_posix()
        beside = (f"{folder}/submission", f"{Path(folder).parent}/submission")
        for home in (SUBMISSION, Path(self._mirror).as_posix(), *beside):
            if f"{full}/".startswith(f"{home}/") and not f"{folder}/".startswith(f"{home}/"):
                return full[len(home) + 1 :]
        # `run_autograder` usually copies the student's Python files next to the suite.
        name = full.removeprefix(f"{folder}/").removeprefix(f"{_SOURCE}/")
        return name if name in self._files and not _is_real(full) else None

    def _moved(self, path: Any) -> Any:
        text = os.fspath(path) if isinstance(path, os.PathLike) else path
        if isinstance(text, str) and text.startswith(_SOURCE) and not _is_real(text):
            return self._folder + text.removeprefix(_SOURCE)
        return path

    def _opener(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def open(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
            if (name := self._submitted(file)) is None:
                return real(self._moved(file), mode, *args, **kwargs)
            if name not in self._files:
                raise FileNotFoundError(2, "No such file or directory", os.fspath(file))
            data = io.BytesIO(self._files[name])
            return data if "b" in mode else io.TextIOWrapper(data, "utf-8-sig", "replace")

        return open

    def _looker(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def look(path: Any = ".", *args: Any, **options: Any) -> Any:
            name = None if options.get("dir_fd") else self._submitted(path)
            found = self._moved(path) if name is None else os.path.join(self._mirror, name)
            return real(found, *args, **options)

        return look

    def audit(self, event: str, details: tuple[Any, ...]) -> None:
        """Stop the routes by which a suite would run the student's files outside the worker."""
        if event == "os.fork":
            self.forks += 1
            return
        if event == "open":
            if str(details[0]).endswith((".py", ".pyc")) and self._submitted(details[0]):
                self._state.abort(Failure(UNSUPPORTED, "a student's file, loaded by its path"))
            return
        command = str(details[:2])
        stems = (Path(file).stem for file in self._files if file.endswith(".py"))
        ours = "mlgrade.sandbox.template" in command
        if not ours and (SUBMISSION in command or any(stem in command for stem in stems)):
            self._state.abort(Failure(UNSUPPORTED, "a student's file, run as a program"))


def _is_real(path: str) -> bool:
    try:
        _stat(path)
    except (OSError, ValueError):
        return False
    return True


@contextlib.contextmanager
def _mirrored(files: Mapping[str, bytes]) -> Iterator[str]:
    """Python files are blank here, so that nothing can run them."""
    with tempfile.TemporaryDirectory(prefix="mlgrade-") as folder:
        for name, data in files.items():
            with contextlib.suppress(OSError, ValueError):
                if (path := Path(folder, name).resolve()).is_relative_to(Path(folder).resolve()):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(b"" if name.endswith(".py") else data)
                    os.truncate(path, len(data))
        yield folder


def _report_warning(message: Any, category: type, *_: Any, **__: Any) -> None:
    print(f"{category.__name__}: {message}", file=sys.stderr)


def _report_thread(ended: Any) -> None:
    if issubclass(ended.exc_type, Exception):
        print(f"In a thread, {ended.exc_type.__name__}: {ended.exc_value}", file=sys.stderr)


@functools.cache
def _listen() -> None:
    events = frozenset(
        {"open", "subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork"}
    )

    def hook(event: str, details: tuple[Any, ...]) -> None:
        if event in events and _current:
            _current[-1].audit(event, details)

    sys.addaudithook(hook)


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


def guarded_builtins(state: TestState) -> dict[str, Any]:
    """`eval` and `exec` for a suite, whose text may have come from the student."""

    def refuse(*_: Any, **__: Any) -> None:
        state.abort(Failure(UNSUPPORTED, "text given to exec or eval"))

    def evaluate(text: Any, scope: Any = None, local: Any = None) -> Any:
        caller = sys._getframe(1)
        names = {**caller.f_globals, **caller.f_locals} if scope is None else {**scope}
        names.update(local or {})
        if not isinstance(text, str) or not _is_harmless(
            ast.parse(text.strip(), mode="eval"), names
        ):
            refuse()
        return eval(text, names)

    return {"eval": evaluate, "exec": refuse}


def _is_harmless(tree: ast.Expression, names: dict[str, Any]) -> bool:
    """Whether it can call nothing but the student's own code, as `eval(repr(point))` does."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            value = names.get(node.id)
            if not (tie(value) or type(value) is StudentModule):
                return False
        elif isinstance(node, ast.Attribute):
            if node.attr[0] == "_" or not isinstance(node.value, ast.Name):
                return False
        elif isinstance(node, ast.Lambda | ast.comprehension | ast.NamedExpr):
            return False
    return True
