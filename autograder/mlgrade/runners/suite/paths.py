"""Makes Gradescope's folders seem to be there, for a suite that was written for them."""

import builtins
import contextlib
import importlib
import io
import os
import pathlib
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

SUBMISSION = "/autograder/submission"
_SOURCE = "/autograder/source"
_LOOKING = {
    os: ("stat", "lstat", "listdir", "scandir", "chdir"),
    os.path: ("exists", "lexists", "isfile", "isdir"),  # on Windows they do not call os.stat
    importlib.import_module("numpy.lib._datasource"): ("open",),  # for np.loadtxt
}
_stat = os.lstat


class Paths:
    """Leads each path at which a suite may look for the student's files to where they are."""

    def __init__(self, folder: Path, home: str, files: Collection[str]) -> None:
        """The suite is in `folder`, and the student's `files` are in `home`."""
        self._folder, self._home, self._files = folder.as_posix(), Path(home).as_posix(), files

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for owner in (builtins, io):
                stack.enter_context(replaced(owner, "open", self._opener(owner.open)))
            for module, names in _LOOKING.items():
                for name in names:
                    looker = self._looker(getattr(module, name))
                    stack.enter_context(replaced(module, name, looker))
            if paths := getattr(pathlib, "_normal_accessor", None):  # Python 3.10 keeps its own
                for name in ("stat", "listdir", "scandir", "open"):
                    now = getattr(io if name == "open" else os, name)
                    stack.enter_context(replaced(paths, name, now))
            for owner, name, value in self._for_running():
                stack.enter_context(replaced(owner, name, value))
            yield

    def submitted(self, path: Any) -> str | None:
        """Where a path leads within the submission, if it leads there."""
        if not isinstance(path, str | os.PathLike):
            return None
        full, folder = Path(os.path.abspath(os.fsdecode(path))).as_posix(), self._folder
        if os.name == "nt" and Path(os.fsdecode(path)).as_posix().startswith("/autograder/"):
            full = Path(os.fsdecode(path)).as_posix()  # without the drive
        beside = (f"{folder}/submission", f"{Path(folder).parent.as_posix()}/submission")
        for home in (SUBMISSION, self._home, *beside):
            if f"{full}/".startswith(f"{home}/") and not f"{folder}/".startswith(f"{home}/"):
                return full[len(home) + 1 :]
        # `run_autograder` usually copies the student's Python files next to the suite.
        name = full.removeprefix(f"{folder}/").removeprefix(f"{_SOURCE}/")
        return name if name in self._files and not is_real(full) else None

    def moved(self, path: Any) -> Any:
        """The path that really leads there."""
        if (name := self.submitted(path)) is not None:
            return os.path.join(self._home, name)
        text = Path(path).as_posix() if isinstance(path, os.PathLike) else path
        if isinstance(text, str) and text.startswith(_SOURCE) and not is_real(text):
            return self._folder + text.removeprefix(_SOURCE)
        return path

    def _opener(self, real: Callable[..., Any]) -> Callable[..., Any]:
        return lambda file, *args, **options: real(self.moved(file), *args, **options)

    def _looker(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def look(path: Any = ".", *args: Any, **options: Any) -> Any:
            return real(path if options.get("dir_fd") else self.moved(path), *args, **options)

        return look

    def _for_running(self) -> Iterator[tuple[Any, str, Any]]:
        """What lets a suite load one of the files by its path, or run it as a program."""
        start, system = subprocess.Popen.__init__, os.system

        def word(text: Any) -> Any:
            if not isinstance(text, str | os.PathLike):
                return text
            text = os.fspath(text).replace(SUBMISSION, self._home).replace(_SOURCE, self._folder)
            named = re.sub(r"^\./", "", text).removeprefix(f"{self._folder}/") in self._files
            return self.moved(text) if named else text

        def popen(process: Any, args: Any, *rest: Any, **options: Any) -> None:
            args = list(map(word, args)) if isinstance(args, list | tuple) else word(args)
            start(process, args, *rest, **{**options, "cwd": self.moved(options.get("cwd"))})

        for module in (io, sys.modules["_io"]):
            yield module, "open_code", self._opener(io.open_code)
        yield subprocess.Popen, "__init__", popen
        yield os, "system", lambda command: system(word(command))


@contextlib.contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Set an attribute for a while."""
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


def is_real(path: str) -> bool:
    """Whether something is there, whatever `Paths` makes it seem."""
    try:
        _stat(path)
    except (OSError, ValueError):
        return False
    return True


@contextlib.contextmanager
def mirrored(files: Mapping[str, bytes], *, blank: bool) -> Iterator[str]:
    """A folder with these files. With `blank`, its Python files have their size and no code."""
    with tempfile.TemporaryDirectory(prefix="mlgrade-") as folder:
        for name, data in files.items():
            with contextlib.suppress(OSError, ValueError):
                if (path := Path(folder, name).resolve()).is_relative_to(Path(folder).resolve()):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(b"" if blank and name.endswith(".py") else data)
                    os.truncate(path, len(data))
        yield folder
