"""The files of solution/: those that are given, those with markers, and where their code runs."""

import ast
import atexit
import contextlib
import io
import os
import re
import shutil
import sys
import tempfile
import tokenize
from collections.abc import Iterator, Mapping, Sequence
from importlib.machinery import FileFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType

from msgspec.structs import replace

from mlgrade.assignment.config import Config, setting_place, suggestion
from mlgrade.assignment.model import Assignment, Question
from mlgrade.assignment.parts import blanked
from mlgrade.assignment.scaffold import BEGIN, Scaffold, bound, marked_spans, read_scaffold
from mlgrade.errors import StaffError
from mlgrade.files import folder_files, module_name, write_atomic
from mlgrade.text import decode

_PLOTS = re.compile(rb"(?m)^\s*(import|from)\s+(matplotlib|pylab|seaborn)\b")


def read_given(folder: Path, config: Config) -> dict[str, bytes]:
    """The files that `given` names, by path. A folder stands for all that students do not write."""
    if not (config.given or config.artifacts):
        return {}
    files, given = folder_files(folder / "solution"), dict[str, bytes]()
    handed_in = {*config.files, *config.artifacts}
    for name in (*config.given, *config.artifacts):
        where = f"{setting_place(folder, name)}: {name}"
        inside = [path for path in files if path.startswith(f"{name.rstrip('/')}/")]
        if name in config.given and name in handed_in:
            raise StaffError(f"{where} is given to students, so they cannot also hand it in.")
        if name not in files and not (inside and name in config.given):
            raise StaffError(f"{where} is not in solution/.{suggestion(name, list(files))}")
        given |= {path: files[path] for path in inside or [name] if path not in handed_in}
    for name in config.artifacts:
        if len(files[name]) > config.limits.artifact_bytes:
            raise StaffError(
                f"{setting_place(folder, name)}: solution/{name} is larger than `artifact_mb` "
                f"under [limits], which is {config.limits.artifact_mb:g}."
            )
    for name in (name for name in given if name.endswith(".py")):
        path = folder / "solution" / name
        with contextlib.suppress(SyntaxError, tokenize.TokenError):  # importing it will say so
            if spans := marked_spans(decode(given[name]), path):
                raise StaffError(
                    f"{path}, line {spans[0][0]}: a given file ships whole, solution and all. "
                    f"To blank what follows '{BEGIN}', move {name} from `given` to `files`."
                )
    return given


def scaffolds(assignment: Assignment) -> dict[str, Scaffold]:
    """The student's files that have markers. Their lines have the numbers of the author's files."""
    found, config = {}, assignment.config
    questions = (*assignment.questions, *assignment.dropped)
    for file in () if config.reference else config.files:
        if file.endswith(".py") and (path := assignment.folder / "solution" / file).is_file():
            text = blanked(decode(path.read_bytes()), config.parts, path)
            asked = [q.name for q in questions if q.module == module_name(file)]
            if scaffold := read_scaffold(text, path, asked):
                found[file] = scaffold
    return found


def with_scaffolds(assignment: Assignment) -> Assignment:
    """Tell each question of a marked file which statements show whether it has been worked on."""
    if not (marked := scaffolds(assignment)):
        return assignment
    handed = {module_name(file): ast.parse(s.text()).body for file, s in marked.items()}
    blanks = {
        (module_name(file), name)
        for file, scaffold in marked.items()
        for node in ast.parse("\n".join(scaffold.lines)).body
        if scaffold.has_blank(node)
        for name in bound(node)
    }

    def told(question: Question) -> Question:
        if question.module not in handed:
            return question
        own = (question.module, question.name)
        # Without a blank of its own, it is as unfinished as the code that it calls.
        parts = {own} if own in blanks else {own, *_reached(handed, question.name) & blanks}
        statements = tuple(
            (module, name, ast.unparse(node))
            for module, name in sorted(parts)
            for node in handed[module]
            if name in bound(node)
        )
        return replace(question, scaffold=statements)

    return replace(
        assignment,
        questions=tuple(map(told, assignment.questions)),
        dropped=tuple(map(told, assignment.dropped)),
    )


def _reached(modules: Mapping[str, Sequence[ast.stmt]], start: str) -> set[tuple[str, str]]:
    """The top-level names that one may use, going by their spelling."""
    found, names = set(), [start]
    for name in names:
        for module, body in modules.items():
            for node in (node for node in body if name in bound(node)):
                found.add((module, name))
                words = {getattr(n, "id", "") or getattr(n, "attr", "") for n in ast.walk(node)}
                names += words.difference(names)
    return found


def keeps_figures(assignment: Assignment, questions: Sequence[Question]) -> bool:
    """Whether students' figures are wanted: as the settings say, or else if the solution draws."""
    if assignment.config.figures is not None:
        return assignment.config.figures
    code = (path.read_bytes() for path in assignment.folder.glob("solution/**/*.py"))
    return any(q.drawn_for is not None for q in questions) or any(map(_PLOTS.search, code))


def make_workspace(assignment: Assignment) -> str:
    """The folder in which the solution and the checks run. Empty if they have no use for files.

    It is a copy of solution/ with data/ in it, as a student's code finds things, and hidden/ too.
    """
    own = {} if assignment.config.reference else folder_files(assignment.folder / "solution")
    files = own | assignment.data
    code = b"".join(data for path, data in own.items() if path.endswith(".py"))
    writes = any(word in code for word in (b"save", b"open(", b"dump", b"write", b"to_csv"))
    hidden = assignment.folder / "hidden"
    if not hidden.is_dir() and (
        not own or (all(path.endswith(".py") for path in files) and not writes)
    ):
        return ""
    workspace, owner = tempfile.mkdtemp(prefix="mlgrade-"), os.getpid()
    atexit.register(lambda: shutil.rmtree(workspace, True) if os.getpid() == owner else None)
    for path, data in files.items():
        write_atomic(Path(workspace, path), data)
    if hidden.is_dir() and not Path(workspace, "hidden").exists():
        try:
            Path(workspace, "hidden").symlink_to(hidden, target_is_directory=True)
        except OSError:  # Windows lets few users make links
            shutil.copytree(hidden, Path(workspace, "hidden"))
    return workspace


@contextlib.contextmanager
def as_handed_in(solution: Path, workspace: str) -> Iterator[None]:
    """While the solution is imported, its `__file__` is in the workspace.

    Tracebacks still name the author's files. What it prints or shows goes nowhere.
    """

    class Loader(SourceFileLoader):
        def exec_module(self, module: ModuleType) -> None:
            module.__file__ = str(workspace / Path(self.path).relative_to(solution))
            super().exec_module(module)

    folders = {str(path.parent) for path in solution.rglob("*.py")} if workspace else set()
    sys.path_importer_cache.update({f: FileFinder(f, (Loader, [".py"])) for f in folders})
    os.environ["MPLBACKEND"] = "Agg"  # or `plt.show()` would wait for its window to be closed
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            yield
    finally:
        for folder in folders:
            sys.path_importer_cache.pop(folder, None)
