"""Runs a program as `import` would, with rescues on top, and traces later errors back to it."""

import errno
import importlib
import io
import linecache
import marshal
import os
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from types import FrameType, FunctionType, ModuleType
from typing import Any

from msgspec import Struct

from mlgrade.model.program import LeftOut, LoadResult, Obstacle, Omissions, Program, Step
from mlgrade.sandbox import figures, shims
from mlgrade.sandbox.imports import Importer, Refused, missing_import
from mlgrade.sandbox.limits import OutOfTime, cpu_limit

Overrides = Mapping[str, Mapping[str, object]]
# Past the budget, an assignment counts as cheap if it ends within the first of these. All of them
# together get the second.
_CHEAP_SECONDS, _SPARE_SECONDS = 0.2, 3.0
_SANDBOX = (
    "The grader's sandbox does not let your code start a process, use the network or reach a file "
    "outside your submission"
)


class Frame(Struct, frozen=True):
    """A line of the student's code."""

    where: str  # "losses.py, line 12" or "hw.ipynb, cell 4, line 2"
    function: str
    text: str


class _Unbound(NameError):
    def __init__(self, module: str, name: str) -> None:
        super().__init__(f"name '{name}' is not defined")
        self.module, self.name = module, name


class Loaded:
    """The student's modules, and what went wrong while they were loaded."""

    def __init__(
        self,
        program: Program,
        root: str,
        overrides: Overrides,
        omissions: Omissions,
        announce: Callable[[int], None],
        *,
        attended: bool = False,
    ) -> None:
        """Import the graded modules with the submission's files under `root`, past any failure.

        `overrides[module][name]` replaces the student's own. `announce` gets the id of each step
        that could hang, before it runs. Debuggers work only if the run is `attended`.
        """
        self.program, self.variables, self._root = program, program.variables, root
        self._overrides, self._omissions, self._announce = overrides, omissions, announce
        self._lost = {name: dict(code.lost) for name, code in program.modules.items()}
        self._left_out: list[LeftOut] = []
        self._notes: list[str] = []
        self._running: list[Step] = []
        self._spare: float | None = None  # the seconds that remain, once the budget has run out
        self._importer = Importer(program, root, self._run_module, self._lost, attended=attended)
        self.modules = self._importer.modules
        for name, text in program.sources.items():
            linecache.cache[name] = (len(text), None, [f"{x}\n" for x in text.split("\n")], name)
        before = sys.stdin, sys.argv
        sys.stdin, sys.argv = io.StringIO(), [""]
        try:
            self._importer.import_graded()
        finally:
            sys.stdin, sys.argv = before
        self._importer.search_folder()
        self._spare, self._announce = None, lambda step: None  # for imports inside functions
        self.result = LoadResult(tuple(self._left_out), tuple(self._notes))

    def get(self, module: str, name: str) -> object:
        """A global of the student's. Raises NameError if it is unbound."""
        with suppress(KeyError, AttributeError):
            return getattr(self.modules[module], name)
        raise _Unbound(module, name)

    def disown(self, files: Iterable[str]) -> None:
        """These files of the folder are staff's, so no rule or blame falls on their code."""
        self._importer.staffs.update(map(os.path.normpath, files))

    def module(self, name: str) -> ModuleType | None:
        """One of the program's modules, imported now if the student's code has not done so."""
        if name in self.program.modules and name not in self.modules:
            importlib.import_module(name)
        return self.modules.get(name)

    def explain(self, error: BaseException) -> tuple[str, str] | None:
        """An id and a message, if an error from `get` or from a call is really a load problem."""
        obstacle = self._obstacle(error)
        return (obstacle.id, obstacle.message) if obstacle else None

    def where(self, error: BaseException) -> Frame | None:
        """The innermost of the student's lines that an error passed through."""
        for frame, line in reversed(_frames(error)):
            if name := self._importer.file_of(frame):
                text = linecache.getline(frame.f_code.co_filename, line).strip()
                return Frame(f"{name}, line {line}", frame.f_code.co_name, text)
        return None

    def file_of(self, frame: FrameType) -> str | None:
        """The name of the student's file or cell that a frame runs, if it is theirs."""
        return self._importer.file_of(frame)

    def _obstacle(self, error: BaseException) -> Obstacle | None:
        if isinstance(error, Refused):
            return error.obstacle
        if isinstance(error, _Unbound):
            unset = Obstacle("missing", f"{error.name} is not defined once the file has run.")
            return self._why_unbound(error.module, error.name) or unset
        if isinstance(error, ModuleNotFoundError) and (frame := self.where(error)):
            return missing_import(error, frame.where)
        if isinstance(error, AttributeError) and isinstance(error.obj, ModuleType):
            return self._why_unbound(error.obj.__name__, error.name)
        if type(error) is NameError and (frames := _frames(error)):
            return self._why_unbound(frames[-1][0].f_globals.get("__name__", ""), error.name)
        causes = (error, getattr(error, "reason", None), error.__context__)  # as libraries wrap it
        denied = any(
            isinstance(cause, PermissionError) and cause.errno in (errno.EPERM, errno.EACCES)
            for cause in causes
        )
        if denied and (frame := self.where(error)):
            return Obstacle("sandbox", f"{_SANDBOX} ({frame.where}).")
        return None

    def _why_unbound(self, module: str, name: str | None) -> Obstacle | None:
        lost = self._lost.get(module, {})
        own = lost.get(name or "")
        return lost.get("*", own) if not own or own.id == "missing" else own

    def _run_module(self, name: str, module: ModuleType, strict: bool) -> None:
        """A `strict` importer is ready for an exception, so it gets what Python would raise."""
        code, scope = self.program.modules[name], vars(module)
        scope.update(shims.notebook_builtins(self._root))
        for replacements in self._overrides.values():  # a helper module may hold the original
            scope.update({k: v for k, v in replacements.items() if k in code.lost})
        scope.update(self._overrides.get(name, {}))
        if strict and code.syntax_error:
            raise SyntaxError(code.syntax_error)
        functions = _Functions(scope, code.functions, self._notes)
        for step in code.steps:
            self._step(name, step, functions, strict)
        if missing := {n for n in code.needs if scope.get(n, ...) is ... or functions.is_stub(n)}:
            kept = {n: value for n, value in scope.items() if n not in missing}
            last = max(i for i, step in enumerate(code.aside) if missing.intersection(step.binds))
            for step in code.aside[: last + 1]:
                self._step(name, step, functions, strict)
            functions.forget(kept)
            scope.update(kept)
            self._notes.append(
                f"Ran the block at {code.aside[0].where}, which an import passes over, since "
                f"nothing else sets {', '.join(sorted(missing))}."
            )
        functions.restore()
        if self._running:  # back to the step that imported this module
            self._announce(self._running[-1].id)

    def _step(self, module: str, step: Step, functions: "_Functions", strict: bool) -> None:
        scope, lost = functions.scope, self._lost[module]
        self._importer.last_failure = None
        self._running.append(step)
        try:
            obstacle = self._attempt(step, scope, strict)
        finally:
            self._running.pop()
        for name in step.binds:
            if obstacle and functions.is_stub(
                name
            ):  # the student should hear why their work failed
                del scope[name]
            if name not in scope and (why := obstacle or self._importer.last_failure):
                lost.setdefault(name, why)
        if "*" in step.binds:  # what a helper lost, whoever imports * from it has lost too
            for other in self._lost.keys() & marshal.loads(step.code).co_names:
                lost.update({n: why for n, why in self._lost[other].items() if why.id != "missing"})
        functions.observe(step)
        for name, replacement in self._overrides.get(module, {}).items():
            if (own := scope.get(name)) is not replacement:
                scope[name] = replacement
                functions.forget([name])
                self._replace(own, replacement)

    def _attempt(self, step: Step, scope: dict[str, Any], strict: bool) -> Obstacle | None:
        """Run a step, or as much of it as can be run. The result says why that was not all."""
        if step.id == self._omissions.out_of_time:
            self._spare = _SPARE_SECONDS
        late = self._spare is not None and not step.inert
        reason = self._omissions.fatal.get(step.id, "")
        obstacle = None
        if not reason and not (late and step.kind == "other"):
            try:
                self._execute(step, step.code, scope, late and step.kind == "assignment")
                return None
            except OutOfTime:
                pass
            except BaseException as error:
                if strict:
                    raise
                obstacle = self._obstacle(error)
                reason = obstacle.message if obstacle else _summary(error)
        if step.reduced:
            with suppress(BaseException), self._importer.lenient():
                self._execute(step, step.reduced, scope, late or not obstacle)
                if step.kind != "other":  # nothing was wrong but an annotation
                    return None
        self._left_out.append(LeftOut(step.id, reason))
        said = f"failed: {reason}" if reason else "was left out, since the time for loading ran out"
        return obstacle or Obstacle("load_error", f"The statement at {step.where} {said}")

    def _execute(self, step: Step, code: bytes, scope: dict[str, Any], briefly: bool) -> None:
        if not step.inert:
            self._announce(step.id)
            self._importer.search_folder()
        if not briefly:
            exec(marshal.loads(code), scope)
            return
        if self._spare is not None and self._spare <= 0:
            raise OutOfTime
        start = time.thread_time()
        try:
            with cpu_limit(_CHEAP_SECONDS):
                exec(marshal.loads(code), scope)
        finally:
            if self._spare is not None:
                self._spare -= time.thread_time() - start

    def _replace(self, own: object, replacement: object) -> None:
        """Reach the other names of a replaced function, such as the one in its helper module."""
        if not (isinstance(own, FunctionType) and own.__module__ in self.modules):
            return
        graded = {name for names in self.program.graded.values() for name in names}
        graded -= {name for names in self._overrides.values() for name in names}
        for module in self.modules.values():
            for name, value in list(vars(module).items()):
                if value is own and name not in graded:
                    vars(module)[name] = replacement
                elif isinstance(value, FunctionType) and value.__module__ in self.modules:
                    defaults = (replacement if d is own else d for d in value.__defaults__ or ())
                    value.__defaults__ = tuple(defaults) or None


class _Functions:
    """Remembers the student's working definitions, so that an accident does not replace them."""

    def __init__(self, scope: dict[str, Any], names: tuple[str, ...], notes: list[str]) -> None:
        self.scope, self._names, self._notes = scope, frozenset(names), notes
        self._working: dict[str, tuple[object, str]] = {}  # each with where it was set
        self._replaced: dict[str, str] = {}  # by data or by a library's function, at this place
        self._stubs: dict[str, object] = {}

    def is_stub(self, name: str) -> bool:
        return name in self._stubs and self.scope.get(name) is self._stubs[name]

    def observe(self, step: Step) -> None:
        """Take note of what a step has done to the names."""
        for name in self._names.intersection(step.binds) if step.inert else self._names:
            value = self.scope.get(name)
            working, where = self._working.get(name, (None, ""))
            if name not in self.scope or value is working or self.is_stub(name):
                continue
            if step.kind == "stub" and name in step.binds and where:
                self.scope[name] = working
                self._notes.append(
                    f"Graded the {name} at {where}, not the untouched stub after it."
                )
            elif step.kind == "stub" and name in step.binds:
                self._stubs[name] = value
            elif callable(value) and step.kind != "library":
                if name in step.binds or name not in self._replaced:
                    self._working[name] = value, step.where
                    self._replaced.pop(name, None)
            elif where:
                self._replaced.setdefault(name, step.where)

    def forget(self, names: Mapping[str, object] | list[str]) -> None:
        """What these names hold now is settled."""
        for name in names:
            if name in self._working and name not in self._replaced:
                del self._working[name]

    def restore(self) -> None:
        """Only now, so that the statements in between have run exactly as in Python."""
        for name, place in self._replaced.items():
            working, where = self._working[name]
            if name in self.scope and self.scope[name] is not working:
                self.scope[name] = working
                self._notes.append(f"Used the {name} at {where}, though {place} replaces it.")


def load(
    program: Program, overrides: Overrides, omissions: Omissions, announce: Callable[[int], None]
) -> Loaded:
    """Load a program in a worker, whose home folder holds the submission."""
    shims.seed_generators()
    shims.seed_new_generators()
    shims.adapt_libraries()
    os.chdir(os.path.join(root := os.environ["HOME"], program.home))
    if not program.drawing:
        return Loaded(program, root, overrides, omissions, announce)
    steps = (step for module in program.modules.values() for step in (*module.steps, *module.aside))
    cells = {step.id: step.where.rpartition(", line")[0] for step in steps}

    def begin(step: int) -> None:
        announce(step)
        figures.enter(cells[step])

    figures.watch()
    return Loaded(program, root, overrides, omissions, begin)


def _frames(error: BaseException) -> list[tuple[FrameType, int]]:
    frames, traceback = [], error.__traceback__
    while traceback is not None:
        frames.append((traceback.tb_frame, traceback.tb_lineno or 0))
        traceback = traceback.tb_next
    return frames


def _summary(error: BaseException) -> str:
    with suppress(Exception):  # the error's class may be the student's
        return f"{type(error).__name__}: {error}"[:300]
    return type(error).__name__
