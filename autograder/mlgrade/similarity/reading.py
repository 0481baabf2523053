"""From what students were given and what they handed in, to works that can be compared."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from msgspec import Struct

from mlgrade.assignment.parts import read_chosen
from mlgrade.build.kit import visible_files
from mlgrade.grading.runner import Opened
from mlgrade.similarity.code import GivenCode, code_parts, given_code
from mlgrade.similarity.parts import Part
from mlgrade.similarity.prose import answer_part, given_prose
from mlgrade.submission import Files, Submission, Wanted, find
from mlgrade.submission.document import Cell, read_document
from mlgrade.submission.notebook import NO_CELL
from mlgrade.text import decode

_FENCED = re.compile(r"^ *(?:```|~~~)[^\n]*\n(.*?)^ *(?:```|~~~)", re.DOTALL | re.MULTILINE)
_UNREAD = re.compile(r"\.(pdf|docx?|odt|rtf|pages|tex|jpe?g|hei[cf])$", re.IGNORECASE)
_IMPORT = re.compile(r"^[ \t]*(?:from|import|%run) .*", re.MULTILINE)


class Given(Struct, frozen=True):
    """What every student was given, which is evidence of nothing."""

    code: GivenCode
    prose: frozenset[int]


def read_given(opened: Opened) -> Given:
    """Everything in the students' kit: stubs, helpers, the notebook, the handout and its code."""
    kit = visible_files(opened)
    code = [
        read_document(p, data).cells for p, data in kit.items() if p.endswith((".py", ".ipynb"))
    ]
    handout = opened.assignment.folder / "handout.md"  # the kit has it as a web page
    pages = [read_chosen(handout, opened.assignment.config.parts)] if handout.is_file() else []
    pages += [decode(data) for path, data in kit.items() if path.endswith(".md")]
    source = opened.assignment.notebook
    pages += [cell.text for cell in source.cells if cell.kind != "code"] if source else []
    pages.append(NO_CELL)
    # An example leans on the imports of the stubs, into which students paste it.
    imports = [Cell("", line) for cells in code for c in cells for line in _IMPORT.findall(c.text)]
    examples = [Cell("", example) for page in pages for example in _FENCED.findall(page)]
    return Given(given_code([*code, [*imports, *examples]]), given_prose(pages))


def read_parts(files: Files, wanted: Wanted, given: Given) -> tuple[tuple[Part, ...], list[str]]:
    """The student's own code and answers, and what could not be read."""
    submission = find(files, wanted)
    asked = [path for file, path in submission.found.items() if file.endswith(".py")]
    asked += [submission.notebook.path] if submission.notebook else []
    parts = [part for cells in _code(submission, asked) for part in code_parts(cells, given.code)]
    for question, text in submission.answers.items():
        if answer := answer_part(question, text, given.prose):
            parts.append(answer)
    left = [path for path in (*files.contents, *files.unread) if _UNREAD.search(path)]
    left += [path for choice in submission.choices.values() for path in choice.rivals]
    unread = [f"'{path}' was not compared." for path in dict.fromkeys(left) if path not in asked]
    return tuple(parts), [submission.problem] if submission.problem else [*files.notes, *unread]


def _code(submission: Submission, asked: list[str]) -> Iterator[tuple[Cell, ...]]:
    """The files asked for, and those that they import. Any other may be last week's solution."""
    files, given = submission.files, submission.wanted.given
    modules = [(_module(path), path) for path in files.contents if path.lower().endswith(".py")]
    modules += submission.renamed.items()
    paths = list(dict.fromkeys(asked))  # one notebook may stand for several
    for path in paths:
        cells = read_document(path, files.contents[path]).cells
        yield cells
        lines = " ".join(line for cell in cells for line in _IMPORT.findall(cell.text))
        imported = set(re.findall(r"\w+", lines))
        paths += dict.fromkeys(
            other
            for name, other in modules
            if name in imported
            and other not in paths
            and not any(f"/{other}".endswith(f"/{path}") for path in given)
        )


def _module(path: str) -> str:
    """The last word of the name by which a file is imported."""
    file = PurePosixPath(path)
    return file.parent.name if file.stem == "__init__" else file.stem
