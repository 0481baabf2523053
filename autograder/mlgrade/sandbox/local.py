"""Trusted functions called in this process, exactly as a worker would call them.

It serves the reference, named mistakes, variants and a student's own debugging. No marks that
count are ever awarded this way.
"""

import contextlib
import os
import time
import traceback
import warnings
from collections.abc import Mapping
from types import FrameType
from typing import Any

from mlgrade.files import working_in
from mlgrade.model.outcome import Failure
from mlgrade.sandbox.limits import cpu_limit
from mlgrade.sandbox.loader import Frame
from mlgrade.sandbox.object_server import ObjectServer
from mlgrade.sandbox.worker import Worker


class Local(Worker):
    def __init__(
        self,
        names: Mapping[str, Any],
        *,
        interactive: bool = False,
        errors: list[BaseException] | None = None,  # collects what the functions raise
        used: set[tuple[str, str]] | None = None,  # collects the modules and names asked for
        variables: tuple[str, ...] = (),  # the names that hold an answer, and are not called
    ) -> None:
        """With `interactive`, printing and `breakpoint()` reach the terminal, and time is free."""
        super().__init__()
        passes: tuple[type[BaseException], ...] = (KeyboardInterrupt,)
        if interactive:
            from bdb import BdbQuit

            passes += (BdbQuit,)
        self._server = ObjectServer(
            self._answer, _Names(names, errors, set() if used is None else used, variables), passes
        )
        self._interactive = interactive
        self._seconds = 60.0

    def allow(self, seconds: float, deadline: float) -> None:
        self._seconds = seconds

    def _transmit(self, message: bytes) -> bytes:
        if self._interactive or self.depth > 1:
            return self._server.answer(message)
        stream, start = self._server.printed.stream, time.thread_time()
        try:
            with (
                cpu_limit(max(self._seconds, 0.01)),
                working_in(self.workspace),
                warnings.catch_warnings(),
                contextlib.redirect_stdout(stream),
                contextlib.redirect_stderr(stream),
            ):
                warnings.simplefilter("ignore")
                return self._server.answer(message)
        finally:
            self._seconds -= time.thread_time() - start

    def _abandon(self, error: BaseException) -> Failure:
        return Failure("time_limit", str(error))


class _Names:
    def __init__(
        self,
        names: Mapping[str, Any],
        errors: list[BaseException] | None,
        used: set[tuple[str, str]],
        variables: tuple[str, ...],
    ) -> None:
        self._names, self._errors, self._used = names, errors, used
        self.variables = variables
        self._package = ""  # that of the function last asked for

    def get(self, module: str, name: str) -> object:
        if name not in self._names:
            raise _Undefined(f"{name} is not defined.")
        self._used.add((module, name))
        self._package = str(getattr(self._names[name], "__module__", "")).partition(".")[0]
        return self._names[name]

    def explain(self, error: BaseException) -> tuple[str, str] | None:
        return ("missing", str(error)) if isinstance(error, _Undefined) else None

    def file_of(self, frame: FrameType) -> str | None:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        return os.path.basename(frame.f_code.co_filename) if package == self._package else None

    def where(self, error: BaseException) -> Frame | None:
        if self._errors is not None:
            self._errors.append(error)
        frames = traceback.extract_tb(error.__traceback__)
        steps = zip(frames, traceback.walk_tb(error.__traceback__), strict=True)
        for summary, (frame, _) in reversed(list(steps)):
            package = str(frame.f_globals.get("__name__")).partition(".")[0]
            if package not in ("mlgrade", "numpy", "torch", "pandas", "scipy", "jax"):
                file = summary.filename
                if file == "<dynamic-code>":  # cloudpickle's name for the file of a check
                    file = str(frame.f_globals.get("__file__", file))
                file = file.replace("\\", "/").rpartition("/")[2]
                return Frame(f"{file}, line {summary.lineno}", summary.name, summary.line or "")
        return None


class _Undefined(NameError):
    pass
