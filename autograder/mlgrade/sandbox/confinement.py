"""The layers that confine a worker. Each is tried once in a throwaway process before it is used."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from mlgrade.sandbox import family, scratch, shims
from mlgrade.sandbox.limits import address_space

if TYPE_CHECKING:
    from socket import socket

    from mlgrade.sandbox.gate import Gate

_SECRET_PACKAGES = ("mlgrade", "mlref")


class Confinement:
    """The layers that work on this machine, ready to apply to a worker."""

    def __init__(self, folder: str, wanted: list[str]) -> None:
        self._folder = self._home = folder
        self._memory = 512 << 20
        self._hidden: tuple[str, ...] = _SECRET_PACKAGES
        self._uid = 0  # until the `uid` layer has chosen one
        self._steps: dict[str, Callable[[], None]] = {}
        self._import_path = list(sys.path)
        self.family = False  # whether the next worker may start processes
        self._family_steps: dict[str, Callable[[], None]] = {}  # in place of those of that name
        self._prefix = sys.base_prefix
        self._unconfined = wanted == ["none"]
        if sys.platform == "linux":
            self._probe(wanted)
        elif sys.platform != "win32" and "rlimits" in wanted:
            self._steps["rlimits"] = self._limit
        os.environ.update(dict.fromkeys(("HOME", "TMPDIR", "TEMP", "MPLCONFIGDIR"), self._home))
        os.environ.update(shims.ENVIRONMENT)
        if "tempfile" in sys.modules:  # in a fork of the grader, it remembers the grader's folder
            vars(sys.modules["tempfile"])["tempdir"] = None

    @property
    def layers(self) -> list[str]:
        """Their names."""
        return list(self._steps)

    @cached_property
    def gate(self) -> "Gate | None":
        """What keeps a snapshot from forking at will. None if there is no seccomp, or no gate."""
        if "seccomp" not in self._steps:
            return None
        from mlgrade.sandbox import syscalls
        from mlgrade.sandbox.gate import Gate

        with contextlib.suppress(OSError, ValueError):  # a libseccomp from before listeners
            if (gate := Gate()).works():
                self._gated = syscalls.restriction(gated=True)
                return gate
        return None

    def prepare(self, megabytes: int, packages: Iterable[str], family: bool = False) -> None:
        """For the next worker: its memory, more packages to hide, and if it may start processes."""
        self._memory = megabytes << 20
        if sys.platform == "linux":
            self._memory += address_space()
        if (hidden := (*_SECRET_PACKAGES, *packages)) != self._hidden:
            self._hidden, self._family_steps = hidden, {}
            if "landlock" in self._steps:
                self._steps["landlock"] = self._landlock()
        self.family = family
        if family and not self._family_steps and sys.platform == "linux":
            self._family_steps = self._for_family()

    def apply(self, template: "socket | None" = None) -> None:
        """Confine this process for good. An error here must keep student code from running.

        A snapshot or a family passes the connection over which the template gets its gate.
        """
        if sys.platform == "linux":
            from mlgrade.sandbox import privileges

            privileges.die_with_parent()
        for name, step in self._steps.items():
            chosen = self._family_steps.get(name, step) if self.family else step
            if name == "seccomp" and template and self.gate:
                # A signal can make a fork that waits at the gate fail, as it does in a shell's
                # pipeline. So a family's are bounded by a limit, unless root's power lifts that.
                bounded = self.family and "rlimits" in self._steps and os.geteuid() != 0
                self.gate.install(template, forks=not bounded)
                chosen = chosen if self.family else self._gated
            elif name == "seccomp" and not {"uid", "rlimits"} <= self._steps.keys():
                chosen = step  # nothing would bound a family's forks and signals
            chosen()
        if self.family:
            shims.real_pools()
            family.settle_in(self._prefix)
        elif "seccomp" not in self._steps and not self._unconfined:
            shims.refuse_processes()

    def clean(self) -> bool:
        """Remove what the last worker wrote outside its folder. True if nothing of it is left."""
        os.chmod(self._home, 0o700)
        exposed = "uid" in self._steps and "landlock" not in self._steps
        return scratch.sweep(self._uid, self._folder) if exposed else True

    def _probe(self, wanted: list[str]) -> None:
        makers = {
            "rlimits": lambda: self._limit,
            "uid": self._other_user,
            "landlock": self._landlock,
            "seccomp": self._seccomp,
        }
        self._memory += address_space()
        for name, make in makers.items():
            try:
                if name in wanted:
                    self._steps[name] = make()
            except Exception:  # a missing library or kernel feature; each has its own error
                continue
        if not _survives(list(self._steps.values())):
            tried, self._steps = self._steps, {}
            for name, step in tried.items():
                if _survives([*self._steps.values(), step]):
                    self._steps[name] = step

    def _limit(self) -> None:
        import resource

        limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: 128 << 20}
        if sys.platform == "linux":
            limits |= {resource.RLIMIT_AS: self._memory, resource.RLIMIT_NOFILE: 256}
            if "uid" in self._steps:  # the count is for a whole user, so only ours can be capped
                limits[resource.RLIMIT_NPROC] = 64
            elif self.family:
                limits[resource.RLIMIT_NPROC] = family.tasks_running() + 256
        for kind, limit in limits.items():
            hard = resource.getrlimit(kind)[1]
            limit = limit if hard == resource.RLIM_INFINITY else min(limit, hard)
            resource.setrlimit(kind, (limit, limit))

    def _other_user(self) -> Callable[[], None]:
        from mlgrade.sandbox import privileges

        if os.geteuid() != 0:
            raise PermissionError
        self._uid = scratch.worker_uid(self._folder)
        os.chown(self._folder, self._uid, self._uid)
        self._home = privileges.reachable(self._folder)
        privileges.reach_imports()
        return lambda: privileges.become(self._uid)

    def _for_family(self) -> dict[str, Callable[[], None]]:
        from mlgrade.sandbox import privileges

        def other_user() -> None:
            privileges.become(self._uid)
            privileges.share_descriptors()

        steps: dict[str, Callable[[], None]] = {"uid": other_user}
        if "uid" in self._steps:
            self._prefix = privileges.reachable(self._prefix)
        if "landlock" in self._steps:
            steps["landlock"] = self._landlock(family.programs())
        if "seccomp" in self._steps:
            from mlgrade.sandbox import syscalls

            steps["seccomp"] = syscalls.restriction(family=True)
        return steps

    def _landlock(self, programs: Iterable[str] = ()) -> Callable[[], None]:
        from mlgrade.sandbox import filesystem

        return filesystem.restriction(self._import_path, self._hidden, self._folder, programs)

    def _seccomp(self) -> Callable[[], None]:
        from mlgrade.sandbox import syscalls

        return syscalls.restriction()


def _survives(steps: list[Callable[[], None]]) -> bool:
    """Whether a process can take these steps, and still use its folder and import things."""
    pid = os.fork()
    if pid == 0:
        status = 1
        try:
            for step in steps:
                step()
            for package in ("encodings", "numpy"):
                os.close(os.open(f"{sys.modules[package].__path__[0]}/__init__.py", os.O_RDONLY))
            os.mkdir("probe")
            os.rmdir("probe")
            status = 0
        finally:
            os._exit(status)
    return os.waitpid(pid, 0)[1] == 0
