"""Which checks read which files of data/ and hidden/, found by running them."""

import ast
import contextlib
import functools
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path
from types import CodeType
from typing import Any

from mlgrade.assignment.load import load
from mlgrade.assignment.model import Assignment, CaseCheck, Check, PropertyCheck, in_kit
from mlgrade.audit.record import Finding, warning
from mlgrade.build.statements import reachable
from mlgrade.grading.runner import Opened
from mlgrade.runners.authored.checks import run_property
from mlgrade.runners.authored.key import Key
from mlgrade.text import decode

Reader = tuple[str, Check] | None  # a question's name and its check; None for the solution
_listener: ContextVar[Callable[[Path], None] | None] = ContextVar("listener", default=None)


def misplaced_files(opened: Opened) -> Iterator[Finding]:
    """A file of data/ that only hidden checks read, and one of hidden/ that a visible one reads."""
    assignment = opened.assignment
    folder = assignment.folder
    pages = [folder / "experiments.py", folder / "public.py", *folder.glob("solution/**/*.py")]
    text = " ".join(decode(page.read_bytes()) for page in pages if page.is_file())
    suspects = [path for path in assignment.data if path.rpartition("/")[2] not in text]
    if not suspects and not (folder / "hidden").is_dir():
        return
    for path, readers in _readers(assignment, opened.secret).items():
        if path in suspects and all(reader and not in_kit(reader[1]) for reader in readers):
            message = f"{path} goes to students, though only checks that they lack read it."
            yield warning("data_ships", "", message, "If it is for staff, move it to hidden/.")
        for name, check in filter(None, readers) if path.startswith("hidden/") else ():
            if check.visibility == "visible":
                message = f"Students see the inputs of '{check.title}', which reads {path}."
                advice = "Give it hidden=True, or make it a `target`, which shows its score alone."
                yield warning("hidden_shown", name, message, advice)


def _readers(original: Assignment, secret: str | None) -> dict[str, list[Reader]]:
    """It is loaded afresh, since checks.py may read a file once, at its top."""
    on_import: list[tuple[Path, str, int]] = []
    with _listening(lambda path: on_import.append((path, *_top_line(original.folder)))):
        assignment = load(original.folder, variants=False)
    key, opened = Key(assignment, secret), list[tuple[Path, Reader]]()
    opened += [(path, None) for path, file, _ in on_import if file.startswith("solution/")]
    checks = [(q, check) for q in assignment.questions for check in q.checks]
    for question, check in sorted(checks, key=lambda pair: pair[1].visibility != "visible"):
        paths = [path for path, file, line in on_import if _rests_on(assignment, check, file, line)]
        with _listening(paths.append), contextlib.suppress(Exception):  # the audit reports those
            if isinstance(check, CaseCheck):
                key.cases(question, check)
            elif isinstance(check, PropertyCheck):
                run_property(key, question, check, key.local(question, question.reference))
        opened += [(path, (question.name, check)) for path in dict.fromkeys(paths)]
    homes = {assignment.folder, *(Path(q.workspace) for q in assignment.questions if q.workspace)}
    readers: dict[str, list[Reader]] = {}
    for path, reader in opened:
        for home in filter(path.is_relative_to, homes):
            readers.setdefault(path.relative_to(home).as_posix(), []).append(reader)
    return readers


@contextlib.contextmanager
def _listening(listener: Callable[[Path], None]) -> Iterator[None]:
    _install()
    token = _listener.set(listener)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        _listener.reset(token)


@functools.cache
def _install() -> None:
    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (listener := _listener.get()) and not isinstance(arguments[0], int):
            listener(Path(os.path.abspath(os.fsdecode(arguments[0]))))

    sys.addaudithook(hear)


def _top_line(folder: Path) -> tuple[str, int]:
    """The innermost top-level statement of the author's that is running."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        path = Path(frame.f_code.co_filename)
        if frame.f_code.co_name == "<module>" and path.is_relative_to(folder):
            return path.relative_to(folder).as_posix(), frame.f_lineno
    return "", 0


def _rests_on(assignment: Assignment, check: Check, file: str, line: int) -> bool:
    """Whether a check uses what a top-level statement has read."""
    if not file or file.startswith("solution/"):
        return False
    functions = [getattr(check, part, None) for part in ("run", "inputs", "expected")]
    codes = [f.__code__ for f in functions if inspect.isfunction(f)]
    body = ast.parse(decode((assignment.folder / file).read_bytes())).body
    names = {name for code in codes for name in _names(code)}
    # A list of cases has no code of its own, so the statement that gives it counts.
    listed = isinstance(getattr(check, "inputs", None), list)
    own = [node for node in body if listed and _declares(node, check)]
    names |= {n.id for node in own for n in ast.walk(node) if isinstance(n, ast.Name)}
    data = [node for node in body if "question(" not in ast.unparse(node)]
    used = [*own, *reachable(data, names)[0]]
    return any(node.lineno <= line <= (node.end_lineno or 0) for node in used)


def _declares(node: ast.stmt, check: Check) -> bool:
    text = ast.unparse(node)
    return "question(" in text if getattr(check, "main", False) else repr(check.title) in text


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        yield from _names(constant) if isinstance(constant, CodeType) else ()
