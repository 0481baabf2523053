"""Harmless substitutes for what a worker lacks: Colab, Jupyter, the kit, debuggers, processes."""

import copy
import errno
import functools
import os
import random
import re
import sys
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

PACKAGES = ("google.colab", "IPython", "tqdm", "_checker", "mlgrade")
# `n_jobs=-1` and `torch.compile` would start processes. With these they do the same work without.
ENVIRONMENT = {"JOBLIB_MULTIPROCESSING": "0", "TORCHDYNAMO_DISABLE": "1"}
_POOL_THREADS = 4
DEBUGGERS = ("pdb", "ipdb")
_pooling = {"multiprocessing", "concurrent"}


class Nothing:
    """Has every attribute, and does nothing when called."""

    def __getattr__(self, name: str) -> "Nothing":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *args: object, **kwargs: object) -> "Nothing":
        return self

    def __iter__(self) -> Iterator[object]:
        return iter(())


class _Progress(Nothing):
    """A progress bar that shows nothing."""

    def __init__(self, iterable: Iterable[object] = (), *args: object, **kwargs: object) -> None:
        self._iterable = iterable

    def __iter__(self) -> Iterator[object]:
        return iter(self._iterable)

    def __enter__(self) -> "_Progress":
        return self

    def __exit__(self, *error: object) -> None:
        pass

    @staticmethod
    def write(text: object, *args: object, **kwargs: object) -> None:
        print(text)


def module(name: str) -> Any:
    """What an import of one of these packages gives."""
    names: dict[str, object] = {}
    if name.partition(".")[0] == "tqdm":
        names = dict.fromkeys(("tqdm", "tqdm_notebook"), _Progress)
        names |= dict.fromkeys(("trange", "tnrange"), lambda *ends, **_: _Progress(range(*ends)))
    nothing = Nothing()
    vars(nothing).update(names, __all__=tuple(names))
    return nothing


class _Shell(Nothing):
    """IPython, as far as its magics can change what later code does."""

    def __init__(self, root: str) -> None:
        self._root = root

    def run_line_magic(self, magic: str = "", line: str = "", *_: object) -> object:
        if magic == "time":
            caller = sys._getframe(1)
            try:
                code = compile(line, "<string>", "eval")
            except SyntaxError:
                code = compile(line, "<string>", "exec")
            return eval(code, caller.f_globals, caller.f_locals)
        if magic == "cd":  # a folder of Colab's, or of the student's machine, is not here
            folder = line.strip().strip("'\"")
            inside = Path(os.path.abspath(folder)).is_relative_to(os.path.realpath(self._root))
            if inside and os.path.isdir(folder):
                os.chdir(folder)
        elif magic in ("env", "set_env") and (setting := re.match(r"(\w+) *[= ] *(.+)", line)):
            os.environ[setting[1]] = setting[2].strip()
        return self


def notebook_builtins(root: str) -> dict[str, object]:
    """The names that a notebook has without importing them. `root` holds the submission."""
    return {"get_ipython": _Shell(root), "display": lambda *args, **kwargs: None}


def seed_generators() -> None:
    """A student who draws from the global generators still gets the same score on a regrade."""
    random.seed(0)
    np.random.seed(0)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(0)


def seed_new_generators() -> None:
    """Likewise for `default_rng()`. Each still draws other numbers than the one before."""
    if _pooling:  # real processes would all draw the same
        vars(np.random.bit_generator)["randbits"] = random.Random(0).getrandbits


def adapt(package: str) -> None:
    """Fit a package that the student's code has just imported to a worker."""
    if package in _pooling:
        _threads_for_processes()
    adapt_libraries()


def adapt_libraries() -> None:
    """Fit the libraries that have been imported so far, by whichever code, to a worker."""
    if hasattr(sys.modules.get("torch.utils.data"), "DataLoader"):
        _load_batches_in_this_process()
    # scikit-learn's k-means would read /proc/self/maps through it, and Landlock closes that.
    if threads := sys.modules.get("threadpoolctl"):
        vars(threads)["_HAS_PROCFS"] = False


def real_pools() -> None:
    """This worker may start processes, so `adapt` leaves its pools alone."""
    _pooling.clear()


@functools.cache
def _load_batches_in_this_process() -> None:
    """A DataLoader's own workers would need processes, sockets and shared memory."""
    kind = sys.modules["torch.utils.data"].DataLoader
    iterate = kind.__iter__

    def without_workers(loader: Any) -> Any:
        if loader.num_workers:
            loader = copy.copy(loader)
            vars(loader).update(num_workers=0, timeout=0)
        return iterate(loader)

    kind.__iter__ = without_workers


@functools.cache
def _threads_for_processes() -> None:
    """A worker cannot start a process or make a named semaphore, so its pools use threads."""
    import concurrent.futures
    import multiprocessing.context
    import multiprocessing.pool

    def pool(_: object, processes: int | None = None, *rest: Any, **options: Any) -> Any:
        options.pop("maxtasksperchild", None)
        size = min(processes or _POOL_THREADS, _POOL_THREADS)
        return multiprocessing.pool.ThreadPool(size, *rest[:2], **options)

    class ProcessPoolExecutor(concurrent.futures.ThreadPoolExecutor):
        def __init__(self, max_workers: Any = None, mp_context: Any = None, **options: Any) -> None:
            options.pop("max_tasks_per_child", None)
            super().__init__(min(max_workers or _POOL_THREADS, _POOL_THREADS), **options)

    makers = {
        "Lock": lambda _: threading.Lock(),
        "RLock": lambda _: threading.RLock(),
        "Pool": pool,
    }
    for name, make in makers.items():
        setattr(multiprocessing.context.BaseContext, name, make)
        setattr(multiprocessing, name, functools.partial(make, None))
    vars(concurrent.futures)["ProcessPoolExecutor"] = ProcessPoolExecutor


def refuse_processes() -> None:
    """Where no seccomp filter does it, so that a student's machine agrees with the grader's.

    It keeps installs and shell commands from running. It is no barrier.
    """
    import socket
    import subprocess

    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))

    vars(os).update(
        system=lambda command: 127 << 8, **({"fork": refuse} if os.name != "nt" else {})
    )
    for owner, name in ((subprocess.Popen, "_execute_child"), (socket.socket, "connect")):
        setattr(owner, name, refuse)
