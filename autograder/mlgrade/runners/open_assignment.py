"""From a command's ASSIGNMENT to an opened one. The choice of its runner is made here alone."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from mlgrade.assignment.load import built_in, load, locate
from mlgrade.assignment.model import Assignment, Question
from mlgrade.assignment.secret import SECRET_FILE, find_secret, read_secret
from mlgrade.errors import NotInstalled, StaffError
from mlgrade.grading.runner import Opened, Runner
from mlgrade.runners.authored import recording
from mlgrade.runners.authored.key import Key
from mlgrade.runners.authored.runner import AuthoredRunner
from mlgrade.runners.authored.slopes import find_antiderivative

# Inside autograder.zip: the assignment's folder, which also holds its secret and its cases.
PACKED = "assignment"
_SURVEY = SECRET_FILE.with_name("suite.json")


def with_runner(
    assignment: Assignment,
    secret: str | None,
    recorded: recording.Recording | None = None,
    survey: bytes = b"",
) -> Opened:
    """A loaded assignment, with the runner that its files call for. See also `survey_of`."""
    folder = assignment.folder
    runner: Runner
    if assignment.questions:
        key = Key(assignment, secret, recorded, find_antiderivative)
        runner = AuthoredRunner(key, lambda: _with_variants(assignment))
    elif assignment.notebook:
        from mlgrade.runners.notebook.autotest import expand, has_autotests
        from mlgrade.runners.notebook.runner import NotebookRunner

        runner = NotebookRunner(assignment, expand if has_autotests(assignment.notebook) else None)
    elif any(folder.glob("tests/**/*.py")):
        from mlgrade.runners.suite.runner import SuiteRunner

        runner = SuiteRunner(assignment, survey)
    else:
        raise StaffError(f"{folder} has neither checks.py nor a suite in tests/.")
    return Opened(replace(assignment, outline=runner.outline()), secret, runner)


@contextlib.contextmanager
def open_assignment(name: str, *, variants: bool = False) -> Iterator[Opened]:
    """`name` is a built-in name, a folder or a built zip. Only the audit needs the `variants`."""
    path = locate(name)
    if path.is_dir():
        secret = find_secret(*secret_homes(path))
        yield open_folder(path, read_secret(secret) if secret else None, variants=variants)
        return
    with tempfile.TemporaryDirectory(prefix="mlgrade-") as folder:
        _unzip(path, folder)
        yield open_packed(Path(folder, PACKED), variants=variants)


def open_each(
    names: list[str] | None, skipped: Callable[[str], None], *, variants: bool = False
) -> Iterator[Opened]:
    """These assignments, or else every built-in one. `skipped` hears why one of those cannot be."""
    for name in names or map(str, built_in().values()):
        try:
            with open_assignment(name, variants=variants) as opened:
                yield opened
        except NotInstalled as error:
            if names:
                raise
            skipped(f"{Path(name).name} is left out. {error}")


def open_folder(folder: Path, secret: str | None, *, variants: bool = True) -> Opened:
    """The assignment in this folder, with this secret."""
    return with_runner(load(folder, variants=variants), secret)


def open_packed(folder: Path, *, variants: bool = False) -> Opened:
    """The assignment in an unzipped autograder, which has the `packed_files` too."""
    assignment, recorded = load(folder, variants=variants), recording.read(folder)
    # A zip loses the name of the assignment's folder.
    assignment = replace(assignment, name=recorded.name or assignment.name)
    survey = (folder / _SURVEY).read_bytes() if (folder / _SURVEY).is_file() else b""
    return with_runner(assignment, read_secret(folder / SECRET_FILE), recorded, survey)


def survey_of(opened: Opened) -> bytes:
    """What opening a suite has found out by running it, so that it need not be run again."""
    survey: bytes = getattr(opened.runner, "survey", b"")
    return survey


def packed_files(opened: Opened) -> dict[str, bytes]:
    """What a zip adds to the assignment's own files: the secret, its name and any drawn cases."""
    from mlgrade.runners.authored.recorder import record_cases

    runner = opened.runner
    key = runner.key if isinstance(runner, AuthoredRunner) else Key(opened.assignment, None)
    return {
        SECRET_FILE.as_posix(): f"{opened.secret}\n".encode(),
        recording.FILE: record_cases(key),
        **(_packed_notebook(opened) if opened.assignment.notebook else {}),
        **({_SURVEY.as_posix(): survey} if (survey := survey_of(opened)) else {}),
    }


def _packed_notebook(opened: Opened) -> dict[str, bytes]:
    from mlgrade.assignment.notebook import RECORDED
    from mlgrade.runners.notebook.runner import NotebookRunner

    assert isinstance(opened.runner, NotebookRunner)
    packed = msgspec.json.encode((opened.runner.source, opened.assignment.written))
    return opened.assignment.data | {RECORDED: packed}


def secret_homes(folder: Path) -> list[Path]:
    """Where to look for the course secret. A new one goes in the first of them."""
    folder = folder.resolve()
    return [Path.cwd()] if folder in built_in().values() else [folder, Path.cwd()]


def _with_variants(assignment: Assignment) -> tuple[Question, ...]:
    loaded = any(question.variants for question in assignment.questions)
    if not loaded and (assignment.folder / "variants.py").is_file():
        with contextlib.suppress(StaffError):  # such as a library that only the audit needs
            return load(assignment.folder).questions
    return assignment.questions


def _unzip(path: Path, folder: str) -> None:
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if name.startswith(f"{PACKED}/")]
            if f"{PACKED}/{recording.FILE}" not in names:
                raise StaffError(f"{path} is not an autograder.zip from `mlgrade build`.")
            archive.extractall(folder, names)
    except (zipfile.BadZipFile, zlib.error, OSError):
        raise StaffError(f"{path} is neither an assignment's folder nor a readable zip.") from None
