"""What `import` gives the student's code: their own modules, the shims, or a refusal."""

import builtins
import contextlib
import importlib
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec
from types import CodeType, FrameType, ModuleType
from typing import Any

from mlgrade.model.program import Obstacle, Program
from mlgrade.sandbox import shims

_import, _import_module = builtins.__import__, importlib.import_module


class Refused(ModuleNotFoundError):
    """An ImportError, so that a student's own `except ImportError` fallback works."""

    def __init__(self, obstacle: Obstacle) -> None:
        super().__init__(obstacle.message)
        self.obstacle = obstacle


def missing_import(error: ModuleNotFoundError, where: str) -> Obstacle:
    """What to say of a module that the student's code could not import."""
    name = error.name or "A module"
    message = f"{name}, imported at {where}, is neither installed here nor part of the submission."
    return Obstacle("missing_import", message)


def uninstall() -> None:
    """Forget the program that this process has loaded, if there is one."""
    for importer in [finder for finder in sys.meta_path if isinstance(finder, Importer)]:
        importer.uninstall()


class Importer:
    """Finds the program's modules for Python's own import system, and watches their imports.

    It stays installed, since functions import too, until another takes its place.
    """

    def __init__(
        self,
        program: Program,
        root: str,
        run: Callable[[str, ModuleType, bool], None],
        lost: Mapping[str, Mapping[str, Obstacle]],
        *,
        attended: bool,
    ) -> None:
        """`run(name, module, strict)` runs a module's code; `lost` has the names left unset."""
        self.modules: dict[str, ModuleType] = {}
        self.last_failure: Obstacle | None = None  # the last import that failed, even if caught
        self.staffs: set[str] = set()  # files in the folder that are tests, not the student's
        self._program, self._run, self._lost = program, run, lost
        self._shimmed = shims.PACKAGES + (() if attended else shims.DEBUGGERS)
        self._tried, self._strict = program.tried, False
        self._root, self._home = root, os.path.normpath(os.path.join(root, program.home))
        # The student's random.py only adds to Python's, unless it is the file that was asked for.
        graded = {name.partition(".")[0] for name in program.graded}
        self._standard = sys.stdlib_module_names - graded
        uninstall()
        own = (name for name in program.modules if name.partition(".")[0] not in self._standard)
        self._displaced = {name: sys.modules.pop(name, None) for name in own}
        sys.meta_path.insert(0, self)
        vars(builtins)["__import__"] = self._import
        vars(importlib).update(__import__=self._import, import_module=self._import_module)
        vars(sys.modules["__main__"])["__getattr__"] = self._from_main

    def uninstall(self) -> None:
        """Undo what the constructor did to this process."""
        sys.meta_path.remove(self)
        with contextlib.suppress(ValueError):
            sys.path.remove(self._home)
        sys.path_importer_cache.pop(self._home, None)
        vars(builtins)["__import__"] = _import
        vars(importlib).update(__import__=_import, import_module=_import_module)
        vars(sys.modules["__main__"]).pop("__getattr__", None)
        for name, previous in self._displaced.items():
            sys.modules.pop(name, None)
            if previous is not None:
                sys.modules[name] = previous

    def search_folder(self) -> None:
        """From now on, let Python find a module that only running the code reveals.

        Not sooner: an inert import must never reach a file of the student's that was not read.
        """
        if self._home not in sys.path:
            sys.path.append(self._home)

    def import_graded(self) -> None:
        """Import each module that the assignment asks for."""
        for name in self._program.graded:
            _import_module(name)

    @contextlib.contextmanager
    def lenient(self) -> Iterator[None]:
        """Treat no import as standing under a `try`."""
        tried, self._tried = self._tried, frozenset()
        try:
            yield
        finally:
            self._tried = tried

    def file_of(self, frame: FrameType) -> str | None:
        """The name of the student's file or cell that a frame runs, if it is theirs."""
        name = self._loaded_file(frame)
        return None if name in self._program.given else name

    def _loaded_file(self, frame: FrameType) -> str | None:
        name = frame.f_code.co_filename
        if name in self._program.sources:
            return name
        inside = name.removeprefix(self._home + os.sep)
        foreign = inside.startswith(("_checker", ".")) or inside in self.staffs
        return inside if inside != name and not foreign else None

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        """For Python's import system."""
        if name not in self._displaced:
            return None
        code = self._program.modules[name]
        loader: Any = self
        spec = ModuleSpec(name, loader, origin=os.path.join(self._root, *code.path.split("/")))
        spec.has_location = True
        if code.package:
            folder = str(spec.origin).removesuffix(".py").removesuffix(f"{os.sep}__init__")
            spec.submodule_search_locations = [folder]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        """For Python's import system."""

    def get_code(self, name: str) -> CodeType:
        """For `runpy`, which runs the file as it is."""
        path = os.path.join(self._home, *name.split(".")) + ".py"
        with open(path, "rb") as file:
            return compile(file.read(), path, "exec")

    def exec_module(self, module: ModuleType) -> None:
        """For Python's import system."""
        strict, self._strict = self._strict, False
        self.modules[module.__name__] = module
        try:
            self._run(module.__name__, module, strict)
        finally:
            self._strict = strict

    def _from_main(self, name: str) -> object:
        """A pickle that a script or a notebook saved looks for its classes in `__main__`."""
        for module in () if name.startswith("__") else self.modules.values():
            if name in vars(module):
                return vars(module)[name]
        raise AttributeError(f"module '__main__' has no attribute '{name}'")

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> Any:
        fromlist = fromlist or ()
        if not (place := self._place(sys._getframe().f_back)):
            return _import(name, globals, locals, fromlist, level)
        if level:  # `from . import helper` works even though the file is not in a package
            parts = str((globals or {}).get("__package__") or "").split(".")
            name = ".".join(filter(None, [*parts[: len(parts) - level + 1], name]))
        if not name:
            folder = ModuleType("")
            vars(folder).update({each: self._resolve(each, (), place) for each in fromlist})
            return folder
        return self._resolve(name, fromlist, place)

    def _import_module(self, name: str, package: str | None = None) -> Any:
        if name.startswith(".") or not (place := self._place(sys._getframe().f_back)):
            return _import_module(name, package)
        return self._resolve(name, ("__name__",), place)

    def _place(self, frame: FrameType | None) -> str | None:
        """Where the student's code imports, looking through exec and eval. None for others'."""
        while frame is not None and frame.f_code.co_filename == "<string>":
            frame = frame.f_back
        return (
            f"{file}, line {frame.f_lineno}"
            if frame and (file := self._loaded_file(frame))
            else None
        )

    def _resolve(self, name: str, wanted: Sequence[str], place: str) -> Any:
        top = name.partition(".")[0]
        if top in self._program.forbidden and place.rpartition(", ")[0] not in self._program.given:
            message = f"This assignment does not allow {top} in graded functions ({place})."
            self.last_failure = Obstacle("forbidden_import", message)
            raise Refused(self.last_failure)
        # Under a try, the import asks whether this is Colab, and deserves the true answer.
        tried = place in self._tried
        full = [f"{name}.", *(f"{name}.{each}." for each in wanted)]
        if not tried and any(x.startswith(f"{p}.") for x in full for p in self._shimmed):
            return shims.module(name)
        if name in self._program.modules and top in self._standard:
            return self._beside_standard(name)
        self._strict = tried
        try:
            module = _import(name, None, None, wanted)
        except ModuleNotFoundError as error:
            self.last_failure = missing_import(error, place)
            raise
        finally:
            self._strict = False
        shims.adapt(top)
        for each in wanted if name in self._lost else ():
            if each in self._lost[name] and each not in vars(module) and each != "*":
                raise Refused(self._lost[name][each])
        return module

    def _beside_standard(self, name: str) -> ModuleType:
        """The student's module, with whatever Python's own of that name has laid over it."""
        if name not in self.modules:
            self.exec_module(ModuleType(name))
        merged = ModuleType(name)
        vars(merged).update(vars(self.modules[name]))
        with contextlib.suppress(ImportError):
            vars(merged).update(vars(_import_module(name)))
        return merged
