"""Makes this process look, for the length of a run, like one that has just been started."""

import contextlib
import io
import os
import random
import sys
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mlgrade.runners.suite.paths import replaced


@contextlib.contextmanager
def fresh_interpreter(folder: Path) -> Iterator[None]:
    """Work in `folder`, and afterwards undo what a suite commonly changes."""
    with contextlib.ExitStack() as stack:
        stack.callback(sys.setrecursionlimit, sys.getrecursionlimit())
        stack.callback(_restore_variables, dict(os.environ))
        stack.callback(os.chdir, os.getcwd())
        os.chdir(folder)
        stack.enter_context(warnings.catch_warnings())
        warnings.resetwarnings()
        for category in (DeprecationWarning, PendingDeprecationWarning, ResourceWarning):
            warnings.simplefilter("ignore", category)
        # Students read a test's output, and these two would put staff's source lines in it.
        stack.enter_context(replaced(warnings, "showwarning", _report_warning))
        stack.enter_context(replaced(threading, "excepthook", _report_thread))
        stack.enter_context(replaced(sys, "dont_write_bytecode", True))
        stack.enter_context(np.errstate(**np.geterr()))
        # A suite that draws without a seed still gives the same score on a regrade.
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        random.seed(1)  # not the worker's seed, so that the two do not draw alike
        np.random.seed(1)
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_default_dtype, torch.get_default_dtype())
            torch.default_generator.manual_seed(1)
        for name in ("stdin", "stdout", "stderr"):
            stack.enter_context(replaced(sys, name, io.StringIO()))
        yield


def _restore_variables(before: dict[str, str]) -> None:
    for name in os.environ.keys() - before.keys():
        del os.environ[name]
    os.environ.update({k: v for k, v in before.items() if os.environ.get(k) != v})


def _report_warning(message: Any, category: type, *_: Any, **__: Any) -> None:
    print(f"{category.__name__}: {message}", file=sys.stderr)


def _report_thread(ended: Any) -> None:
    if issubclass(ended.exc_type, Exception):
        print(f"In a thread, {ended.exc_type.__name__}: {ended.exc_value}", file=sys.stderr)
