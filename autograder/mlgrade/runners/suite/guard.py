"""Keeps a test that runs apart from running the student's files in the grader, by any route."""

import contextlib
import functools
import io
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NoReturn

from mlgrade.model.outcome import Failure
from mlgrade.runners.suite.paths import SUBMISSION, Paths, is_real
from mlgrade.runners.suite.state import UNSUPPORTED, TestState

_PICKLES = (".pkl", ".pickle", ".p", ".pt", ".pth", ".ckpt", ".joblib", ".sav", ".dill")
_STARTS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn")
_EVENTS = frozenset({"open", "os.fork", "pickle.find_class", "ctypes.dlopen", *_STARTS})
_current: list["Guard"] = []


class Guard(Paths):
    """The submitted files can be read as text or as data, and nothing more."""

    def __init__(
        self, folder: Path, mirror: str, files: Mapping[str, bytes], state: TestState
    ) -> None:
        super().__init__(folder, mirror, files)
        self._contents, self._state = files, state
        self._tainted = self._has_code = False
        self.forks = 0

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        _listen()
        with super().entered():
            _current.append(self)
            try:
                yield
            finally:
                _current.pop()

    def taint(self) -> None:
        """The suite now holds bytes that the student chose, so it may unpickle nothing more."""
        self._tainted = True

    def audit(self, event: str, details: tuple[Any, ...]) -> None:
        """See `sys.addaudithook`."""
        if event == "os.fork":
            self.forks += 1
        elif event == "pickle.find_class":
            if self._tainted:
                self._refuse("a pickle that may be the student's")
        elif event in ("open", "ctypes.dlopen"):
            if name := self.submitted(details[0]):
                if event != "open" or name.endswith((".py", ".pyc")):
                    self._refuse("a student's file, loaded by its path")
                self._reading(name, binary=True)
            writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
            if writes and self._has_code and str(details[0]).endswith(".py"):
                self._refuse("a copy of a student's file")
        else:
            command = str(details[:2])
            stems = (Path(file).stem for file in self._contents if file.endswith(".py"))
            named = any(each in command for each in (SUBMISSION, self._home, *stems))
            if "mlgrade.sandbox.template" not in command and (named or self._has_code):
                self._refuse("a student's file, run as a program")

    def _reading(self, name: str, binary: bool) -> None:
        data = self._contents.get(name, b"")
        if name.lower().endswith(_PICKLES):
            self._refuse("a pickle of the student's")
        header = data.partition(b"\n")[0][:200]
        numbers = (
            header.startswith(b"\x93NUMPY") and b"'descr': '<" in header and b"O" not in header
        )
        self._has_code |= name.endswith(".py")
        self._tainted |= binary and not numbers

    def _refuse(self, what: str) -> NoReturn:
        self._state.abort(Failure(UNSUPPORTED, what))

    def _opener(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def open(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
            if (name := self.submitted(file)) is None:
                return real(self.moved(file), mode, *args, **kwargs)
            if name not in self._contents:
                raise FileNotFoundError(2, "No such file or directory", os.fspath(file))
            self._reading(name, "b" in mode)
            data = io.BytesIO(self._contents[name])
            return data if "b" in mode else io.TextIOWrapper(data, "utf-8-sig", "replace")

        return open

    def _looker(self, real: Callable[..., Any]) -> Callable[..., Any]:
        look = super()._looker(real)

        def looking(path: Any = ".", *args: Any, **options: Any) -> Any:
            if self._state.calls and isinstance(path, str | os.PathLike) and not options:
                full = Path(os.path.abspath(os.fsdecode(self.moved(path))))
                lists = full.as_posix() == self._folder and "dir" in real.__name__
                if lists or (full.is_relative_to(self._folder) and not is_real(str(full))):
                    self._state.unseen = "looks for files that the student's code writes"
            return look(path, *args, **options)

        return looking

    def _for_running(self) -> Iterator[tuple[Any, str, Any]]:
        return iter(())


@functools.cache
def _listen() -> None:
    def hook(event: str, details: tuple[Any, ...]) -> None:
        if event in _EVENTS and _current:
            _current[-1].audit(event, details)

    sys.addaudithook(hook)
