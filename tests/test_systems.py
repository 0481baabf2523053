"""Every module can be imported on Windows, as far as reading it on Linux can tell."""

import ast
from pathlib import Path

ENGINE = Path(__file__).parents[1] / "autograder/mlgrade"
LINUX_ONLY = {"sandbox/filesystem.py", "sandbox/gate.py", "sandbox/syscalls.py"}
NOT_ON_WINDOWS = {
    *("fcntl", "grp", "landlock", "pty", "pwd", "pyseccomp", "resource", "termios"),
    *(f"os.{name}" for name in ("fork", "geteuid", "getpgid", "killpg", "setsid", "sysconf")),
    *(f"signal.{name}" for name in ("SIGALRM", "SIGHUP", "SIGKILL", "SIGPIPE", "setitimer")),
}


def used_on_import(source):
    """The dotted names that a module uses outside its functions and its `if` statements."""
    nodes = [ast.parse(source)]
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
        elif isinstance(node, ast.Attribute):
            yield ast.unparse(node)
        elif isinstance(node, ast.FunctionDef | ast.Lambda):
            nodes += node.args.defaults
        elif not isinstance(node, ast.If | ast.IfExp):
            nodes += ast.iter_child_nodes(node)


def test_no_module_needs_posix_just_to_be_imported():
    assert "os.fork" in used_on_import("from os import fork")
    needy = {
        path.relative_to(ENGINE).as_posix()
        for path in ENGINE.rglob("*.py")
        if NOT_ON_WINDOWS.intersection(used_on_import(path.read_bytes()))
    }
    assert needy == LINUX_ONLY
