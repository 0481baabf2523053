"""An assignment whose source is a notebook, written for nbgrader or for otter."""

from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from mlgrade.assignment.config import Written
from mlgrade.assignment.model import Assignment
from mlgrade.assignment.notebook import nbgrader, otter
from mlgrade.assignment.notebook.cells import CellError, read_raw
from mlgrade.errors import StaffError
from mlgrade.files import folder_files
from mlgrade.model.notebook import Source

# A zip holds the notebook as it was read at build time, with the values that its tests expect.
RECORDED = ".mlgrade/notebook.json"


def read_source(path: Path, config: Path | None = None) -> tuple[Source, tuple[Written, ...]]:
    """The instructor's notebook, and its questions that are marked by hand.

    `config` is nbgrader's, if that is not beside the notebook.
    """
    notebook = read_raw(path)
    try:
        if otter.is_otter(notebook):
            return otter.read(notebook, path)
        if nbgrader.is_nbgrader(notebook):
            return nbgrader.read(notebook, path, config or path.with_name(nbgrader.CONFIG))
    except CellError as error:
        raise StaffError(f"{path}, {error}") from None
    raise StaffError(
        f"{path} is neither an nbgrader source notebook nor an otter master notebook: no cell is "
        "marked as an answer or a test, and no raw cell says '# BEGIN QUESTION'."
    )


def with_notebook(assignment: Assignment) -> Assignment:
    """The assignment with its notebook read. A question of written.toml replaces one of its id."""
    folder, config = assignment.folder, assignment.config
    own = config.notebook
    assert own
    if (folder / RECORDED).is_file():
        recorded = (folder / RECORDED).read_bytes()
        source, written = msgspec.json.decode(recorded, type=tuple[Source, tuple[Written, ...]])
    else:
        source, written = read_source(folder / config.files[0])
    source = replace(
        source,
        files=tuple(sorted({*source.files, *own.files})),
        grader_files=tuple(sorted({*source.grader_files, *own.grader_files})),
    )
    questions = {question.id: question for question in (*written, *assignment.written)}
    data = assignment.data | named_files(folder, (*source.files, *source.grader_files))
    data = {path: data[path] for path in data if path not in (*config.files, *config.artifacts)}
    return replace(assignment, notebook=source, written=tuple(questions.values()), data=data)


def named_files(folder: Path, names: Iterable[str]) -> dict[str, bytes]:
    """These files of the folder, and all that is in these folders of it, by path."""
    files: dict[str, bytes] = {}
    for name in names:
        path, prefix = folder / name, Path(name).as_posix()
        if Path(name).is_absolute() or ".." in Path(name).parts or prefix == ".":
            raise StaffError(f"The notebook's file '{name}' must be inside {folder}.")
        if path.is_dir():
            files |= {f"{prefix}/{inner}": data for inner, data in folder_files(path).items()}
        elif path.is_file():
            files[prefix] = path.read_bytes()
        else:
            raise StaffError(f"The notebook needs '{name}', which {folder} lacks.")
    return files
