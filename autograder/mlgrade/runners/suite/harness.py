"""Runs tests in a worker, beside the student's code. It holds nothing that the grader relies on."""

import contextlib
import importlib
import json
import os
import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec

from mlgrade.model.libraries import PRELOADABLE
from mlgrade.model.outcome import Failure
from mlgrade.runners.suite.frameworks import open_session
from mlgrade.runners.suite.importer import Importer
from mlgrade.runners.suite.interpreter import fresh_interpreter
from mlgrade.runners.suite.paths import Paths
from mlgrade.runners.suite.records import Job, TestOutcome
from mlgrade.runners.suite.state import TestState
from mlgrade.runners.suite.suite_code import SuiteCode
from mlgrade.sandbox.loader import Loaded
from mlgrade.sandbox.object_server import describe

_dumps = json.JSONEncoder().encode  # unlike msgspec's, it takes lone surrogates
Tell = Callable[[str, Any], bool]  # gives the grader an event, and hears whether to go on


def main(loaded: Loaded, packed: bytes, tell: Tell) -> None:
    """Run a `Job`, whose files are in the worker's folder."""
    job = msgspec.msgpack.decode(packed, type=Job)
    folder = Path(os.path.normpath(os.path.join(os.environ["HOME"], loaded.program.home)))
    state, pace = TestState(job.fatal), _Pace(tell)
    state.announce = lambda key: pace.tell("step", key)
    code = SuiteCode(folder, job.layout.framework, job.modules)
    loaded.disown(job.modules)
    student = _Student(loaded, code)
    for name in loaded.program.graded if job.fresh else ():
        sys.modules.pop(name, None)
    if any(b"sys.modules" in (folder / path).read_bytes() for path in job.modules):
        sys.meta_path.insert(0, _Preloaded(loaded))
    if job.recording:
        _record_reading(folder, pace.read)
    importer = Importer(code, job.layout, state, student)
    session = open_session(job.layout, importer, pace)
    files = [name.replace(".", "/") + ".py" for name in job.layout.graded]
    paths = Paths(folder, str(folder), files)
    with importer.installed(), fresh_interpreter(folder), paths.entered():
        session.run(job.tests)


class _Student:
    """The importer's `Student`, for code that is loaded in this process."""

    builtins: Mapping[str, Any] = {}

    def __init__(self, loaded: Loaded, code: SuiteCode) -> None:
        self._loaded, program = loaded, loaded.program
        homes = (str(code.folder), str(code.folder / "tests"))
        tops = {name.partition(".")[0] for name in program.modules}
        self.native: Collection[str] = {
            top for top in tops if not any(code.locate(home, top) for home in homes)
        } | {name.partition(".")[0] for name in program.graded}

    def module(self, name: str) -> ModuleType:
        if name not in self._loaded.program.modules:
            raise ModuleNotFoundError(f"No module named '{name}'", name=name)
        return importlib.import_module(name)

    def failure_behind(self, error: BaseException) -> Failure | None:
        loaded = self._loaded
        if loaded.where(error) or loaded.explain(error):
            return describe(loaded, error)
        if isinstance(error, ImportError) and error.name in loaded.program.graded:
            named = re.match(r"cannot import name '(\w+)'", str(error))
            return self._missing(str(error.name), named[1]) if named else None
        return None

    def missing_anywhere(self, name: str) -> Failure | None:
        homes = (module for module, names in self._loaded.program.graded.items() if name in names)
        return next((self._missing(module, name) for module in homes), None)

    def relate(self, error: BaseException) -> None:
        """Nothing here tells which of two arrays is the student's."""

    def _missing(self, module: str, name: str) -> Failure | None:
        try:
            self._loaded.get(module, name)
        except NameError as error:
            return Failure(*self._loaded.explain(error) or ("missing", str(error)))
        return None


class _Preloaded:
    """Hides the template's libraries until they are imported, from a test that asks which are."""

    def __init__(self, loaded: Loaded) -> None:
        values = (value for module in loaded.modules.values() for value in vars(module).values())
        homes = (
            value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
            for value in values
        )
        hidden = PRELOADABLE - {str(home).partition(".")[0] for home in homes}
        self._hidden: dict[str, dict[str, ModuleType]] = {}
        for name in list(sys.modules):
            if (top := name.partition(".")[0]) in hidden:
                self._hidden.setdefault(top, {})[name] = sys.modules.pop(name)

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader) if name in self._hidden else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules.update(self._hidden.pop(module.__name__))


class _Pace:
    def __init__(self, tell: Tell) -> None:
        self._tell, self._pid, self._exit = tell, os.getpid(), os._exit
        self._getpid = os.getpid  # a test may patch them
        self.spent = False
        self.read: set[str] = set()

    def tell(self, event: str, detail: Any) -> None:
        if self._getpid() != self._pid:  # a fork that has run on past the code that made it
            self._exit(0)
        self.spent = not self._tell(event, detail)

    @contextlib.contextmanager
    def limited(self, extra: float = 0.0) -> Iterator[None]:
        self.tell("import" if extra else "begin", None)
        yield

    def finished(self, outcome: TestOutcome) -> None:
        if self.read:
            self.tell("read", sorted(self.read))
            self.read.clear()
        self.tell("outcome", _dumps(msgspec.to_builtins(outcome)))


def _record_reading(folder: Path, read: set[str]) -> None:
    """Note each file that is opened, or named to a program, by its path from `folder`."""
    homes = {f"{Path(home).as_posix()}/" for home in (folder, os.path.realpath(folder))}

    def hook(event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(details[0], str | bytes | os.PathLike):
            paths = [os.fsdecode(details[0])]
        elif event in ("subprocess.Popen", "os.system"):
            paths = re.findall(r"""[^\s'"<>|;,=\[\]()]+""", str(details[:2]))
        else:
            return
        for full in (Path(os.path.abspath(path)).as_posix() for path in paths):
            read.update(full.removeprefix(home) for home in homes if full.startswith(home))

    sys.addaudithook(hook)
