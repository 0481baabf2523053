"""Landlock: a worker reads Python and system libraries, and writes only in its own folder."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator

from landlock import FSAccess, Ruleset

_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/nix/store"),
    *("/usr/share/fonts", "/usr/share/zoneinfo", "/usr/share/matplotlib"),
    *("/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types", "/dev/urandom", "/dev/zero"),
    # torch and joblib ask what processors there are, and how much of them they may use.
    *("/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu", "/sys/fs/cgroup/cpu.max"),
    *("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "/sys/fs/cgroup/cpu/cpu.cfs_period_us"),
)


def restriction(
    import_path: list[str], hidden: tuple[str, ...], folder: str, programs: Iterable[str] = ()
) -> Callable[[], None]:
    """A function that confines its caller. The packages named in `hidden` stay unreadable.

    It may run the `programs`, which are files and folders.
    """
    libraries = [os.path.dirname(os.path.dirname(os.__file__)), f"{sys.base_prefix}/lib"]
    candidates = [*_SYSTEM, *libraries, *import_path]
    roots = {os.path.realpath(path) for path in candidates if os.path.exists(path)}
    secret = {
        path
        for root in roots
        for site in _sites(root)
        for package in hidden
        for path in (f"{site}/{package}", f"{site}/{package}.py")
        if os.path.exists(path)
    }
    ruleset = Ruleset()
    for root in roots:
        _allow(ruleset, root, secret)
    for path in {os.path.realpath(path) for path in programs if os.path.exists(path)}:
        # A folder of libraries is readable already, all but its secrets.
        reading = FSAccess(0) if path in roots else FSAccess.READ_FILE
        ruleset.allow(path, rules=FSAccess.EXECUTE | reading)
    ruleset.allow(os.devnull, rules=FSAccess.all_file())
    devices = FSAccess.MAKE_CHAR | FSAccess.MAKE_BLOCK
    ruleset.allow(folder, rules=FSAccess.all() & ~devices)
    return ruleset.apply


def _sites(root: str) -> Iterator[str]:
    """Where packages may be installed under `root`, for any version of Python."""
    yield root
    if os.path.isdir(root) and os.path.basename(root).startswith("lib"):
        for name in os.listdir(root):
            if name.startswith("python"):
                yield from (f"{root}/{name}/{kind}-packages" for kind in ("site", "dist"))


def _allow(ruleset: Ruleset, path: str, secret: set[str]) -> None:
    """Landlock has no exceptions, so a folder that holds a secret is allowed child by child."""
    if path in secret or os.path.islink(path):
        return
    if not os.path.isdir(path):
        ruleset.allow(path, rules=FSAccess.READ_FILE)
    elif any(hidden.startswith(path + "/") for hidden in secret):
        ruleset.allow(path, rules=FSAccess.READ_DIR)
        for name in os.listdir(path):
            if name != "__pycache__" or not any(s.endswith(".py") for s in secret):
                _allow(ruleset, f"{path}/{name}", secret)
    else:
        ruleset.allow(path, rules=FSAccess.READ_FILE | FSAccess.READ_DIR)
