"""A worker that may start processes, for a test that runs beside the student's code.

They inherit its confinement and cannot leave its process group, which is ended with it.
"""

import contextlib
import io
import os
import sys

MAX_PROCESSES = 48
_CORES = 4  # what a pool sizes itself by


def members(group: int) -> list[list[bytes]]:
    """For each process of a group, the fields of /proc/PID/stat from its state on. Linux only."""
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            if os.getpgid(int(pid)) == group:
                # Not `open`, which a test suite may have replaced with a mock.
                with io.FileIO(f"/proc/{pid}/stat") as stat:
                    found.append(stat.readall().rpartition(b") ")[2].split())
    return [fields for fields in found if fields]


def cpu_seconds(processes: list[list[bytes]]) -> float:
    """The time that these `members` and their finished children have used."""
    ticks = sum(int(each) for fields in processes for each in fields[11:15])
    return ticks / os.sysconf("SC_CLK_TCK") if processes else 0.0


def tasks_running() -> int:
    """How many threads this machine has, in any container. Linux only."""
    with open("/proc/loadavg", "rb") as load:
        return int(load.read().split()[3].partition(b"/")[2])


def programs() -> list[str]:
    """The files and folders from which such a worker may run a program."""
    python = os.path.dirname(os.path.abspath(sys.executable))
    libraries = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/nix/store")
    settings = os.path.join(os.path.dirname(python), "pyvenv.cfg")
    return ["/bin", "/usr/bin", *libraries, python, os.path.realpath(sys.executable), settings]


def settle_in(prefix: str) -> None:
    """In the worker: make `python` and `multiprocessing` work. `prefix` leads to Python's home."""
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    if prefix != sys.base_prefix or any(entry.startswith("/proc/") for entry in sys.path):
        _wrap_python(prefix)
    os.environ["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    vars(os).update(cpu_count=lambda: _CORES, process_cpu_count=lambda: _CORES)
    if sys.platform == "linux":
        _private_semaphores()


def _wrap_python(prefix: str) -> None:
    """Python lies under a closed folder, so a child gets there by this process's descriptors."""
    import shlex

    def shared(path: str) -> str:
        return shlex.quote(path.replace("/proc/self/", f"/proc/{os.getpid()}/"))

    version = "python{}.{}".format(*sys.version_info)
    packages = ":".join(entry for entry in sys.path if entry.endswith("-packages"))
    libraries = ":".join(filter(None, [f"{prefix}/lib", os.environ.get("LD_LIBRARY_PATH")]))
    script = (
        f"#!/bin/sh\nexport PYTHONHOME={shared(prefix)} LD_LIBRARY_PATH={shared(libraries)}\n"
        f"export PYTHONPATH=${{PYTHONPATH:+$PYTHONPATH:}}{shared(packages)}\n"
        f'exec {shared(prefix)}/bin/{version} "$@"\n'
    )
    folder = os.path.join(os.environ["HOME"], f".bin-{os.getpid()}")
    os.mkdir(folder)
    for name in (version, "python3", "python"):
        sys.executable = f"{folder}/{name}"
        with open(os.open(sys.executable, os.O_WRONLY | os.O_CREAT, 0o755), "wb") as file:
            file.write(script.encode())


def _private_semaphores() -> None:
    """A named one lives in /dev/shm, where all workers would meet. These pass on only by a fork."""
    import ctypes
    import importlib
    import mmap
    import multiprocessing.context
    import multiprocessing.heap

    kept, libc = [], ctypes.CDLL(None)
    native = importlib.import_module("_multiprocessing")

    class SemLock(native.SemLock):  # type: ignore[name-defined,misc]
        def __new__(cls, kind: int, value: int, most: int, *_: object) -> "SemLock":
            kept.append(memory := mmap.mmap(-1, 64))
            address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
            libc.sem_init(ctypes.c_void_p(address), 1, value)
            return cls._rebuild(address, kind, most, None)  # type: ignore[no-any-return]

    vars(native)["SemLock"] = SemLock
    multiprocessing.heap.Arena._dir_candidates = []  # type: ignore[attr-defined]
    contexts = vars(multiprocessing.context)["_concrete_contexts"]
    contexts.update(dict.fromkeys(contexts, contexts["fork"]))
    vars(multiprocessing.context)["_default_context"]._default_context = contexts["fork"]
