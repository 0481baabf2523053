"""Ends a spawned worker when its grader ends, however that happens.

The worker takes no part in this: in an endless loop it could not even run a thread.
"""

import contextlib
import subprocess
import sys
from collections.abc import Iterator

# The read returns when the last writer has gone, and only the grader holds that end.
_GUARD = 'read -r _; kill -s KILL -- "-$1"; rm -rf -- "$2"'
_KILL_ON_JOB_CLOSE, _NO_CRASH_DIALOG = 0x2000, 0x400
_EXTENDED_LIMITS, _SET_QUOTA_AND_TERMINATE = 9, 0x101

if sys.platform == "win32":
    import _winapi
    import ctypes
    from ctypes import c_size_t, c_uint64
    from ctypes.wintypes import DWORD, HANDLE

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateJobObjectW.restype = HANDLE

    class _Limits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are set."""

        _fields_ = (
            *(("times", c_uint64 * 2), ("flags", DWORD), ("working_set", c_size_t * 2)),
            *(("processes", DWORD), ("affinity", c_size_t), ("classes", DWORD * 2)),
            *(("io", c_uint64 * 6), ("memory", c_size_t * 4)),
        )

    def _checked(result: int) -> int:
        if not result:
            raise ctypes.WinError(ctypes.get_last_error())
        return result

    @contextlib.contextmanager
    def tied(pid: int, folder: str) -> Iterator[None]:
        """Put the worker in a job, which Windows kills when this process's handle to it closes."""
        limits = _Limits(flags=_KILL_ON_JOB_CLOSE | _NO_CRASH_DIALOG)
        with contextlib.ExitStack() as handles:
            job = _checked(_kernel.CreateJobObjectW(None, None))
            handles.callback(_winapi.CloseHandle, job)
            worker = _winapi.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid)
            handles.callback(_winapi.CloseHandle, worker)
            setting = (_EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))
            _checked(_kernel.SetInformationJobObject(HANDLE(job), *setting))
            _checked(_kernel.AssignProcessToJobObject(HANDLE(job), HANDLE(worker)))
            yield

else:

    @contextlib.contextmanager
    def tied(pid: int, folder: str) -> Iterator[None]:
        """Keep a shell waiting, to kill the worker's group and remove its folder if we go first."""
        with subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, "mlgrade-guard", str(pid), folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # it must survive the closing of the terminal
        ) as guard:
            try:
                yield
            finally:
                guard.kill()
