"""An unzipped kit: its recorded checks, and the student's work beside them."""

import atexit
import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from mlgrade.assignment.config import Config, Written, suggestion
from mlgrade.assignment.model import Assignment, Question
from mlgrade.errors import StaffError
from mlgrade.grading.grade import wanted
from mlgrade.grading.runner import Opened
from mlgrade.model.notebook import Source
from mlgrade.model.program import Omissions
from mlgrade.runners.authored import recording
from mlgrade.runners.authored.runner import open_checker
from mlgrade.submission import Submission, find, read_files

if TYPE_CHECKING:
    from mlgrade.sandbox.loader import Loaded

CHECKER = "_checker"
MANIFEST = "kit.json"
NOTEBOOK = "notebook.json"


class Manifest(Struct, frozen=True):
    written: tuple[Written, ...]  # without prompt, rubric or answer
    experiments: tuple[str, ...]


class KitNotebook(Struct, frozen=True):
    """The public part of an assignment whose source is a notebook."""

    name: str
    config: Config
    source: Source


def manifest(kit: Path) -> Manifest:
    return msgspec.json.decode(_read(kit / CHECKER / MANIFEST), type=Manifest)


def open_kit(kit: Path) -> Opened:
    written = manifest(kit).written
    if (kit / CHECKER / NOTEBOOK).is_file():
        return with_written(_open_notebook(kit), written)
    if has_suite(kit):
        from mlgrade.runners.suite.in_kit import open_tests

        return with_written(open_tests(kit), written)
    _read(kit / CHECKER / recording.FILE)
    opened = open_checker(kit / CHECKER, kit)
    return with_written(opened, written)


def has_suite(kit: Path) -> bool:
    """Whether its public checks are pytest or unittest tests."""
    return (kit / CHECKER / "suite.json").is_file()


def _open_notebook(kit: Path) -> Opened:
    from mlgrade.runners.notebook.runner import NotebookRunner

    own = msgspec.json.decode(_read(kit / CHECKER / NOTEBOOK), type=KitNotebook)
    assignment = Assignment(name=own.name, folder=kit, config=own.config, notebook=own.source)
    runner = NotebookRunner(assignment, in_kit=True)
    return Opened(replace(assignment, outline=runner.outline()), None, runner)


def with_written(opened: Opened, written: tuple[Written, ...]) -> Opened:
    """The same checks, with these written questions."""
    return replace(opened, assignment=replace(opened.assignment, written=written))


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise StaffError(f"Cannot read {path}: {error.strerror}. Unzip the kit again.") from None


def pick(kind: str, name: str, known: list[str]) -> str:
    if name not in known:
        hint = suggestion(name, known) or f" There are: {', '.join(known) or 'none'}."
        raise StaffError(f"There is no {kind} {name!r}.{hint}")
    return name


def named_question(opened: Opened, name: str) -> Question:
    questions = {question.name: question for question in opened.assignment.questions}
    return questions[pick("question", name, list(questions))]


def find_work(opened: Opened, path: Path) -> Submission:
    return find(
        read_files(path, opened.assignment.config.limits.artifact_bytes), wanted(opened.assignment)
    )


def load_here(submission: Submission) -> "Loaded":
    """Run the work in this process, in a copy of its folder, as the grader would."""
    from mlgrade.sandbox import folder, scratch, shims
    from mlgrade.sandbox.loader import Loaded

    root = tempfile.mkdtemp(prefix="mlgrade-")
    atexit.register(scratch.remove, root)
    atexit.register(os.chdir, os.getcwd())
    folder.fill(root, submission.folder())
    os.chdir(os.path.join(root, submission.program.home))
    os.environ["MPLBACKEND"] = "Agg"  # or `plt.show()` would wait for its window to be closed
    shims.seed_generators()
    return Loaded(submission.program, root, {}, Omissions(), lambda step: None, attended=True)
