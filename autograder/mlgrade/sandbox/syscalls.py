"""seccomp: a worker computes and uses files. It has no network, child process or outward signal."""

import contextlib
import ctypes
import errno
import os
import struct
from collections.abc import Callable, Iterator

import pyseccomp
from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, NE, Arg

from mlgrade.sandbox.privileges import PR_SET_PDEATHSIG, prctl

_ALLOWED = """
    read write readv writev pread64 pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2
    open openat creat stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2
    readlink readlinkat getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat
    rename renameat renameat2 symlink symlinkat ftruncate fsync fdatasync flock umask sendfile
    mmap munmap mremap mprotect madvise msync brk mbind get_mempolicy membarrier
    futex set_robust_list rseq set_tid_address sched_yield sched_getaffinity getcpu exit exit_group
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigpending rt_sigtimedwait
    sigaltstack restart_syscall alarm setitimer getitimer pause
    nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times getrusage
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    socketpair getsockname getsockopt recvfrom recvmsg wait4
    getpid getppid gettid getuid geteuid getgid getegid getgroups getrandom getrlimit uname sysinfo
"""
# Landlock does not cover these, so they could reach the TA's files. They succeed and do nothing.
_IGNORED = "chmod fchmod fchmodat fchmodat2 utime utimes utimensat futimesat"
# Any other call fails as unknown, which libraries expect. These give the clearer "not permitted".
_REFUSED = "socket connect bind fork vfork execve execveat ptrace"
# What a worker that may start processes needs as well. None can leave its group or change a limit.
_FAMILY_ALLOWED = "fork vfork execve arch_prctl waitid getpgrp getpgid getsid getresuid getresgid"
_FAMILY_IGNORED = "setsid setpgid setrlimit"
CLONE_THREAD, _CLONE_NAMESPACES = 0x10000, 0x7E020000
# F_DUPFD to F_SETLKW, and F_DUPFD_CLOEXEC; not F_SETOWN, which aims a signal at another process.
_FCNTL = (*range(8), 1030)
_IOCTL = (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)  # ask about a terminal; set a flag
_SELF = 0x7A7B7C7D  # stands for the worker's own id, which is unknown until it is forked
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _MODE_FILTER = 22, 38, 2


def restriction(*, gated: bool = False, family: bool = False) -> Callable[[], None]:
    """A function that confines its caller. The filter is compiled here, once for all workers.

    A `gated` one leaves forks and signals to the filter of `gate`, which must be in place.
    With `family` it may also run programs, and the gate or a user of its own must bound that.
    """
    program = _compile(gated, family)
    placeholder = struct.pack("I", _SELF)

    def apply() -> None:
        with loadable(program.replace(placeholder, struct.pack("I", os.getpid()))) as address:
            prctl(_PR_SET_SECCOMP, _MODE_FILTER, address)

    return apply


@contextlib.contextmanager
def loadable(program: bytes) -> Iterator[int]:
    """The address of a compiled filter as the kernel takes it, in a process that may load one."""
    code = ctypes.create_string_buffer(program)
    header = ctypes.create_string_buffer(
        struct.pack("HP", len(program) // 8, ctypes.addressof(code))
    )
    prctl(_PR_SET_NO_NEW_PRIVS, 1)
    yield ctypes.addressof(header)


def export(rules: pyseccomp.SyscallFilter) -> bytes:
    """A filter, compiled."""
    reader, writer = os.pipe()
    with open(reader, "rb") as compiled:
        with open(writer, "wb") as pipe:
            rules.export_bpf(pipe)
        return compiled.read()


def _compile(gated: bool, family: bool) -> bytes:
    rules = pyseccomp.SyscallFilter(ERRNO(errno.ENOSYS))
    # As a binary tree, which the kernel loads faster. libseccomp has it from version 2.5.
    with contextlib.suppress(OSError):
        rules.set_attr(pyseccomp.Attr.CTL_OPTIMIZE, 2)

    def add(action: int, names: str, *conditions: Arg) -> None:
        for name in names.split():
            number = pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name)
            if number >= 0:  # each architecture lacks a few
                rules.add_rule(action, number, *conditions)

    add(ALLOW, _ALLOWED)
    add(ERRNO(0), _IGNORED)
    granted = _FAMILY_ALLOWED.split() if family else []
    add(ERRNO(errno.EPERM), " ".join(name for name in _REFUSED.split() if name not in granted))
    if family:
        add(ALLOW, f"{_FAMILY_ALLOWED} kill tgkill")
        add(ALLOW, "clone", Arg(0, MASKED_EQ, _CLONE_NAMESPACES, 0))
        add(ERRNO(0), _FAMILY_IGNORED)
        add(ERRNO(0), "prlimit64", Arg(2, NE, 0))
    elif gated:
        add(ALLOW, "clone kill tgkill")
        add(ALLOW, "prctl", Arg(0, EQ, PR_SET_PDEATHSIG))
    else:
        add(ALLOW, "clone", Arg(0, MASKED_EQ, CLONE_THREAD, CLONE_THREAD))
        add(ERRNO(errno.EPERM), "clone", Arg(0, MASKED_EQ, CLONE_THREAD, 0))
        add(ALLOW, "kill tgkill", Arg(0, EQ, _SELF))
        add(ERRNO(errno.EPERM), "kill tgkill", Arg(0, NE, _SELF))
    add(ALLOW, "prlimit64", Arg(0, EQ, 0), Arg(2, EQ, 0))
    add(ALLOW, "sendto", Arg(4, EQ, 0))
    for command in _FCNTL:
        add(ALLOW, "fcntl", Arg(1, EQ, command))
    for command in _IOCTL:
        add(ALLOW, "ioctl", Arg(1, EQ, command))
    return export(rules)
