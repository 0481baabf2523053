"""Runs a program's steps inside the worker, and traces later errors back to them."""

import builtins
import importlib
import io
import linecache
import marshal
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from types import FrameType, FunctionType, ModuleType
from typing import Any

from msgspec import Struct

from mlgrade.model.program import Obstacle, Program, Step
from mlgrade.sandbox import notebook_shims

_import = builtins.__import__
_import_module = importlib.import_module
_current: "Loaded | None" = None


class Frame(Struct, frozen=True):
    """A line of the student's code."""

    where: str  # "losses.py, line 12" or "hw.ipynb, cell 4, line 2"
    function: str
    text: str


class _Refused(ModuleNotFoundError):
    """An ImportError, so that a student's own `except ImportError` fallback works."""

    def __init__(self, obstacle: Obstacle) -> None:
        super().__init__(obstacle.message)
        self.obstacle = obstacle


class _Unbound(NameError):
    def __init__(self, module: str, name: str) -> None:
        super().__init__(f"name '{name}' is not defined")
        self.module, self.name = module, name


def load(
    program: Program,
    overrides: Mapping[str, Mapping[str, object]],
    announce: Callable[[int], None],
    *,
    attended: bool = False,
) -> "Loaded":
    """Run the steps in the current folder, carrying on past any that raise.

    `overrides[module][name]` replaces the student's own. `announce` gets the id of each risky
    step before it runs. Debuggers work only if the run is `attended`. A second call starts afresh.
    """
    global _current
    if _current is not None:
        _current._forget()
    for path, data in program.files.items():
        with suppress(OSError):  # a name that this system cannot store is a missing file
            os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
            with open(path, "wb") as file:
                file.write(data)
    for name, text in program.sources.items():
        linecache.cache[name] = (len(text), None, [f"{x}\n" for x in text.split("\n")], name)
    _current = loaded = Loaded(program, overrides, announce, attended)
    vars(builtins)["__import__"] = _guarded_import
    vars(importlib).update(__import__=_guarded_import, import_module=_guarded_import_module)
    stdin, sys.stdin = sys.stdin, io.StringIO()
    try:
        for name in [*program.wanted, *program.modules]:
            if name in program.modules:
                loaded._run(name)
    finally:
        sys.stdin = stdin
    return loaded


class Loaded:
    """The student's modules, and what went wrong while they were loaded."""

    def __init__(
        self,
        program: Program,
        overrides: Mapping[str, Mapping[str, object]],
        announce: Callable[[int], None],
        attended: bool,
    ) -> None:
        self.modules = {name: ModuleType(name) for name in program.modules}
        self.failures: list[str] = []  # why steps failed, whether or not that shows later
        self._swallowed: Obstacle | None = None  # the running step's last failed import
        self._program, self._overrides, self._announce = program, overrides, announce
        self._lost = {name: dict(program.lost.get(name, {})) for name in program.modules}
        self._imitated = notebook_shims.PACKAGES + (() if attended else notebook_shims.DEBUGGERS)
        self._started: set[str] = set()
        self._running: list[Step] = []
        self._displaced: dict[str, ModuleType | None] = {}
        for name, module in self.modules.items():
            is_package = name in program.packages
            module.__package__ = name if is_package else name.rpartition(".")[0]
            module.__file__ = os.path.abspath(name.replace(".", os.sep) + ".py")
            if is_package:
                module.__path__ = []
            vars(module).update(notebook_shims.notebook_builtins())
            for replacements in overrides.values():  # a helper module may hold the broken original
                vars(module).update(
                    {k: v for k, v in replacements.items() if k in self._lost[name]}
                )
            vars(module).update(overrides.get(name, {}))
            if not self._shadows(name):
                self._displaced[name] = sys.modules.get(name)
                sys.modules[name] = module

    def get(self, module: str, name: str) -> object:
        """A global of the student's. Raises NameError if it is unbound."""
        if module not in self.modules or name not in vars(self.modules[module]):
            raise _Unbound(module, name)
        return vars(self.modules[module])[name]

    def explain(self, error: BaseException) -> tuple[str, str] | None:
        """An id and a message, if an error from `get` or from a call is really a load problem."""
        obstacle = self._obstacle(error)
        return (obstacle.id, obstacle.message) if obstacle else None

    def where(self, error: BaseException) -> Frame | None:
        """The innermost of the student's lines that an error passed through."""
        frames = [each for each in _frames(error) if self._is_students(each[0])]
        if not frames:
            return None
        frame, line = frames[-1]
        name = frame.f_code.co_filename
        lines = self._program.sources[name].split("\n")
        text = lines[line - 1].strip() if 0 < line <= len(lines) else ""
        return Frame(f"{name}, line {line}", frame.f_code.co_name, text)

    def _obstacle(self, error: BaseException) -> Obstacle | None:
        if isinstance(error, _Refused):
            return error.obstacle
        if isinstance(error, _Unbound):
            return self._why_unbound(error.module, error.name)
        if isinstance(error, ModuleNotFoundError) and (frame := self.where(error)):
            return _missing_import(error, frame.where)
        if isinstance(error, AttributeError) and isinstance(error.obj, ModuleType):
            return self._why_unbound(error.obj.__name__, error.name)
        if type(error) is NameError and (frames := _frames(error)):
            return self._why_unbound(frames[-1][0].f_globals.get("__name__", ""), error.name)
        return None

    def _why_unbound(self, module: str, name: str | None) -> Obstacle | None:
        lost = self._lost.get(module, {})
        return lost.get(name or "") or lost.get("*")

    def _is_students(self, frame: FrameType) -> bool:
        return frame.f_code.co_filename in self._program.sources

    def _shadows(self, name: str) -> bool:
        """Whether a helper has the name of a standard module, as a stray random.py does."""
        top = name.partition(".")[0]
        graded = any(each.partition(".")[0] == top for each in self._program.wanted)
        return top in sys.stdlib_module_names and not graded

    def _forget(self) -> None:
        for name, previous in self._displaced.items():
            sys.modules.pop(name, None)
            if previous is not None:
                sys.modules[name] = previous

    def _run(self, name: str) -> ModuleType:
        module = self.modules[name]
        if name in self._started:
            return module
        self._started.add(name)
        parent, _, child = name.rpartition(".")
        if parent in self.modules:
            vars(self.modules[parent]).setdefault(child, module)
            self._run(parent)
        for step in self._program.modules[name]:
            self._step(name, step)
        if self._running:  # back to the step that imported this module
            self._announce(self._running[-1].id)
        return module

    def _step(self, module: str, step: Step) -> None:
        scope = vars(self.modules[module])
        before = {
            name: scope.get(name, getattr(builtins, name, None))
            for name in step.guards + step.keeps
            if name in scope or name in vars(builtins)
        }
        self._swallowed = None
        if step.risky:
            self._announce(step.id)
        self._running.append(step)
        try:
            exec(marshal.loads(step.code), scope)
        except BaseException as error:
            obstacle = self._obstacle(error) or Obstacle(
                "load_error", f"The statement at {step.where} failed: {_summary(error)}"
            )
            for name in step.binds:
                self._lost[module].setdefault(name, obstacle)
            self.failures.append(obstacle.message)
        else:
            for name in set(step.binds) - scope.keys() - {"*"}:
                unset = Obstacle("load_error", f"The statement at {step.where} did not set {name}.")
                self._lost[module].setdefault(name, self._swallowed or unset)
        finally:
            self._running.pop()
        for name, old in before.items():
            if name in step.keeps or (_is_code(old) and not _is_code(scope.get(name))):
                scope[name] = old
        if "*" in step.binds:  # what a helper lost, whoever imports * from it has lost too
            for other in self.modules.keys() & marshal.loads(step.code).co_names:
                self._lost[module] = self._lost[other] | self._lost[module]
        for name, replacement in self._overrides.get(module, {}).items():
            if (own := scope.get(name)) is not replacement:
                scope[name] = replacement
                self._replace(own, replacement)

    def _replace(self, own: object, replacement: object) -> None:
        """Reach the other names of a replaced function, such as the one in its helper module."""
        if not (isinstance(own, FunctionType) and own.__module__ in self.modules):
            return
        graded = {name for names in self._program.wanted.values() for name in names}
        graded -= {name for names in self._overrides.values() for name in names}
        for module in self.modules.values():
            for name, value in list(vars(module).items()):
                if value is own and name not in graded:
                    vars(module)[name] = replacement
                elif isinstance(value, FunctionType) and value.__module__ in self.modules:
                    defaults = (replacement if d is own else d for d in value.__defaults__ or ())
                    value.__defaults__ = tuple(defaults) or None

    def _resolve(self, name: str, wanted: Sequence[str], frame: FrameType) -> Any:
        """What the student's import of `name` gives, or None to leave it to Python."""
        top = name.partition(".")[0]
        if top in self._program.forbidden:
            message = f"This assignment does not allow {top} in graded functions ({_place(frame)})."
            self._swallowed = Obstacle("forbidden_import", message)
            raise _Refused(self._swallowed)
        full = [name, *(f"{name}.{each}" for each in wanted)]
        # Under a try, the import asks whether this is Colab, and deserves the true answer.
        asks = self._running and self._running[-1].catches
        if not asks and any(f"{x}.".startswith(f"{p}.") for x in full for p in self._imitated):
            return notebook_shims.module(name)
        if name not in self.modules:
            return None
        module = self._run(name)
        if self._shadows(name):
            with suppress(ImportError):  # the student's file only adds to the standard module
                standard = vars(_import_module(name))
                own, module = module, ModuleType(name)
                vars(module).update(vars(own) | standard)
        for each in wanted:
            if f"{name}.{each}" in self.modules:
                self._run(f"{name}.{each}")
            elif each not in vars(module) and each in self._lost[name]:
                raise _Refused(self._lost[name][each])
        return module


def _student_frame(frame: FrameType | None) -> FrameType | None:
    """The importing frame if it is the student's, looking through exec and eval."""
    while frame is not None and frame.f_code.co_filename == "<string>":
        frame = frame.f_back
    return frame if frame and _current and _current._is_students(frame) else None


def _guarded_import(
    name: str,
    globals: Mapping[str, object] | None = None,
    locals: Mapping[str, object] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> Any:
    if _current and (frame := _student_frame(sys._getframe().f_back)):
        full = name
        if level:  # `from . import helper` works even though the file is not in a package
            parts = str(frame.f_globals.get("__package__") or "").split(".")
            full = ".".join(filter(None, [*parts[: len(parts) - level + 1], name]))
        if not full and all(each in _current.modules for each in fromlist or ()):
            folder = ModuleType("")
            vars(folder).update({each: _current._run(each) for each in fromlist or ()})
            return folder
        if (module := _current._resolve(full, fromlist or (), frame)) is not None:
            top = full.partition(".")[0]
            return module if fromlist or full == top else _current.modules.get(top, module)
        try:
            return _import(name, globals, locals, fromlist or (), level)
        except ModuleNotFoundError as error:
            _current._swallowed = _missing_import(error, _place(frame))
            raise
    return _import(name, globals, locals, fromlist or (), level)


def _guarded_import_module(name: str, package: str | None = None) -> Any:
    if _current and (frame := _student_frame(sys._getframe().f_back)):
        full = f"{package}{name}" if name.startswith(".") else name
        if (module := _current._resolve(full, (), frame)) is not None:
            return module
    return _import_module(name, package)


def _place(frame: FrameType) -> str:
    return f"{frame.f_code.co_filename}, line {frame.f_lineno}"


def _missing_import(error: ModuleNotFoundError, where: str) -> Obstacle:
    name = error.name or "A module"
    message = f"{name}, imported at {where}, is neither installed here nor part of the submission."
    return Obstacle("missing_import", message)


def _frames(error: BaseException) -> list[tuple[FrameType, int]]:
    frames, traceback = [], error.__traceback__
    while traceback is not None:
        frames.append((traceback.tb_frame, traceback.tb_lineno or 0))
        traceback = traceback.tb_next
    return frames


def _is_code(value: object) -> bool:
    return callable(value) or isinstance(value, ModuleType)


def _summary(error: BaseException) -> str:
    with suppress(Exception):  # the error's class may be the student's
        return f"{type(error).__name__}: {error}"[:300]
    return type(error).__name__
