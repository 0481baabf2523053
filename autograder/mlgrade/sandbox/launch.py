"""Starts the template with a bare environment, and nothing of the grader's in its memory.

In a session of its own it misses Ctrl-C. It cleans up when its control connection closes.
"""

import os
import subprocess
import sys

_INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "PYTHONHOME")
_PYTHON, _OWN_GROUP = sys.executable, 0
if sys.platform == "win32":
    _INHERITED += ("LOCALAPPDATA", "PATH", "SYSTEMROOT", "USERNAME", "USERPROFILE", "WINDIR")
    # A virtual environment's python.exe only starts this one, whose id would then be unknown.
    _PYTHON, _OWN_GROUP = sys._base_executable, subprocess.CREATE_NEW_PROCESS_GROUP
_ONE_THREAD = ("OPENBLAS", "OMP", "MKL")
_BOOT = (
    "import gc, sys; gc.disable(); sys.path[:] = sys.argv[4:]\n"
    "from mlgrade.sandbox.template import main; main()"
)


def execute(arguments: list[str], folder: str, control: int) -> subprocess.Popen[bytes]:
    """A new interpreter."""
    flags = "-SB" if sys.flags.dont_write_bytecode else "-S"
    return subprocess.Popen(
        [_PYTHON, flags, "-c", _BOOT, *arguments, *_import_path()],
        stdin=control,
        stdout=control,
        env=_environment(),
        cwd=folder,
        start_new_session=True,
        creationflags=_OWN_GROUP,
    )


def fork(arguments: list[str], folder: str, control: int) -> None:
    """A copy of this process, which shares the import of numpy.

    It must have started with a bare environment, and have read nothing that is secret.
    """
    from mlgrade.sandbox import template

    if os.fork() == 0:
        try:
            os.setsid()
            os.dup2(control, 0)
            os.dup2(control, 1)
            os.closerange(3, control + 1)
            settings, sys.path[:], sys.argv[1:] = _environment(), _import_path(), arguments
            os.environ.clear()
            os.environ.update(settings)
            os.chdir(folder)
            template.main()
        finally:
            os._exit(1)


def _environment() -> dict[str, str]:
    return {
        "PATH": os.defpath,
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        **{f"{library}_NUM_THREADS": "1" for library in _ONE_THREAD},
        "VECLIB_MAXIMUM_THREADS": "1",
        "MALLOC_ARENA_MAX": "1",  # or each thread reserves 64 MB of the memory limit
        "MPLBACKEND": "Agg",
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
    }


def _import_path() -> list[str]:
    """Where Python and its packages are, then the engine; never the student's or TA's folder."""
    from importlib.util import find_spec

    engine = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    specs = [find_spec(name) for name in ("numpy", "msgspec")]
    homes = {
        os.path.dirname(os.path.dirname(spec.origin)) for spec in specs if spec and spec.origin
    }
    standard = (os.path.dirname(os.__file__), os.path.join(sys.base_exec_prefix, "DLLs"))
    return [
        *(
            entry
            for entry in map(os.path.abspath, sys.path)
            if entry in (*homes, *standard) or entry.endswith(("-packages", "lib-dynload"))
        ),
        engine,
    ]
