"""Lets a snapshot fork when the grader asks, and at no other time. Linux 5.5 or later.

The snapshot has run the student's code, so it cannot be trusted to confine its own workers.
Instead the kernel holds each fork and signal of theirs until the template has answered for it.
"""

import contextlib
import ctypes
import errno
import fcntl
import os
import socket
import struct

import pyseccomp
from pyseccomp import ALLOW, MASKED_EQ, NOTIFY, Arg

from mlgrade.sandbox import family, syscalls

_NEW_LISTENER, _SET_MODE_FILTER, _CONTINUE = 8, 1, 1
_RECEIVE, _SEND = 0xC0502100, 0xC0182101  # the listener's two ioctl requests
_REQUEST = struct.Struct("QIIiIQ6Q")  # id, thread, flags, call, architecture, address, arguments
_RESPONSE = struct.Struct("QqiI")  # id, value, error, flags
_libc = ctypes.CDLL(None, use_errno=True)


class Gate:
    """A seccomp filter that asks the template about forks and signals."""

    def __init__(self) -> None:
        rules = pyseccomp.SyscallFilter(ALLOW)
        self._seccomp, *self._signals = map(_number, ("seccomp", "kill", "tgkill"))
        for number in self._signals:
            rules.add_rule(NOTIFY, number)
        self._signals_only = syscalls.export(rules)
        rules.add_rule(NOTIFY, "clone", Arg(0, MASKED_EQ, syscalls.CLONE_THREAD, 0))
        for number in (_number("fork"), _number("vfork")):
            if number >= 0:  # each architecture lacks a few
                rules.add_rule(NOTIFY, number)
        self._program = syscalls.export(rules)

    def install(self, template: socket.socket, *, forks: bool = True) -> None:
        """Put this process behind the gate, and send the template the listener."""
        with syscalls.loadable(self._program if forks else self._signals_only) as address:
            arguments = (self._seccomp, _SET_MODE_FILTER, _NEW_LISTENER, address)
            listener = _libc.syscall(*map(ctypes.c_long, arguments))
        if listener < 0:
            raise OSError(ctypes.get_errno(), "this kernel has no seccomp listeners")
        socket.send_fds(template, [b"+"], [listener])
        os.close(listener)
        template.close()

    def answer(self, listener: int, may_fork: bool, group: int = 0) -> bool:
        """Answer one request. A process may signal itself. True if it was allowed to fork.

        The processes of a family's `group` may signal each other, and fork while they are few.
        """
        with contextlib.suppress(FileNotFoundError, InterruptedError):  # the caller has gone
            request = bytearray(_REQUEST.size)
            fcntl.ioctl(listener, _RECEIVE, request)
            number, thread, _, call, _, _, target, *_ = _REQUEST.unpack(request)
            forks, refusal = call not in self._signals, errno.EPERM
            if not group:
                allowed = may_fork if forks else os.path.exists(f"/proc/{target}/task/{thread}")
            elif forks:
                allowed, refusal = len(family.members(group)) < family.MAX_PROCESSES, errno.EAGAIN
            else:
                allowed, refusal = _is_within(ctypes.c_int(target).value, group), errno.ESRCH
            verdict = (0, _CONTINUE) if allowed else (-refusal, 0)
            fcntl.ioctl(listener, _SEND, _RESPONSE.pack(number, 0, *verdict))
            return forks and allowed
        return False

    def works(self) -> bool:
        """Whether a throwaway process behind the gate can be allowed to signal itself."""
        ours, theirs = socket.socketpair()
        if (pid := os.fork()) == 0:
            try:
                self.install(theirs)
                os.kill(os.getpid(), 0)
                os._exit(0)
            finally:
                os._exit(1)
        theirs.close()
        with ours, contextlib.suppress(OSError):
            for listener in socket.recv_fds(ours, 1, 1)[1]:
                with open(listener, "rb"):  # closing it fails a request that is still waiting
                    self.answer(listener, may_fork=False)
        return os.waitpid(pid, 0)[1] == 0


def _number(call: str) -> int:
    return int(pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, call))


def _is_within(target: int, group: int) -> bool:
    with contextlib.suppress(OSError):
        return target in (0, -group) or (target > 0 and os.getpgid(target) == group)
    return False
