"""Finds the notebook that was asked for, and the written answers in its cells."""

import base64
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from mlgrade.model.notebook import Source
from mlgrade.model.report import Flag
from mlgrade.submission.answers import pasted_name
from mlgrade.submission.cells import HandedCell, HandedNotebook, bare, read_handed, same_text
from mlgrade.submission.choose import MAX_CANDIDATES, Choice
from mlgrade.submission.files import Files
from mlgrade.submission.library import Library
from mlgrade.submission.written import written_answers

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")
NO_CELL = "This task has no cell of its own. Mark it from the notebook."
_NOTEBOOK = re.compile(r"\.(ipynb\b[^/]*|json|txt)$|(^|/)[^./]+$", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"[*_]{0,3}(YOUR ANSWER HERE|Type your answer here, replacing this text\.)[*_]{0,3}"
)
# The cells that otter puts around the instructor's.
_OTTERS = re.compile(
    r"## Submission\s+Make sure you have run|---\s+To double-check your work"
    r"|(#.*\n)*(grader\.|import otter)"
)
_MAX_PRINTED = 2000


def choose_notebook(
    contents: Mapping[str, bytes], source: Source, preferred: Collection[str]
) -> tuple[Choice, HandedNotebook] | None:
    """Of the notebooks with the name or the cells of `source`, the likeliest that holds work."""
    stem = posixpath.splitext(source.file)[0].casefold()

    def rank(path: str) -> tuple[object, ...]:
        name = posixpath.basename(path).casefold()
        copy = re.search(r"\((\d{1,4})\)", name)  # a browser numbers the later download higher
        fits = (name != source.file.casefold(), stem not in name, ".ipynb" not in name)
        return path not in preferred, *fits, path.count("/"), -int(copy[1] if copy else 0), path

    found = []
    for path in sorted(filter(_NOTEBOOK.search, contents), key=rank)[:MAX_CANDIDATES]:
        if notebook := read_handed(path, contents[path], source):
            named = posixpath.basename(path).casefold() == source.file.casefold()
            if named or path in preferred or 2 * len(notebook.places) >= len(source.cells):
                found.append(notebook)
    if not found and len(own := [p for p in contents if p.lower().endswith(".ipynb")]) == 1:
        # Canvas and others add to a name. Without it, this may be another assignment's notebook.
        notebook = read_handed(own[0], contents[own[0]], source)
        found = [notebook] if notebook and stem in own[0].casefold() else []
    if not found:
        return None
    done = {notebook.path: _answered(notebook, source) for notebook in found}
    best, *rest = [each for each in found if done[each.path]] or found[:1]
    texts = [cell.text for cell in best.cells]
    rivals = tuple(each.path for each in rest if [cell.text for cell in each.cells] != texts)
    flags = [Flag("no_work", f"Nothing has been written in '{best.path}'.", holds=False)]
    flags *= not done[best.path]
    if best.damaged:
        message = f"'{best.path}' is damaged; the cells that could be read were graded."
        flags.append(Flag("damaged_notebook", message))
    notes = () if best.path == source.file else (f"Graded '{best.path}' as {source.file}.",)
    fuller = tuple(path for path in rivals if done[path] > done[best.path])
    return Choice(best.path, notes, tuple(flags), rivals, fuller), best


def _answered(notebook: HandedNotebook, source: Source) -> int:
    """How many cells hold something that students were not given."""
    given = {" ".join(bare(cell.text).split()) for cell in source.cells} | {""}
    given_at = {p for i, p in notebook.places.items() if source.cells[i].role in ("test", "locked")}
    return sum(
        " ".join(bare(cell.text).split()) not in given and not _is_boilerplate(cell)
        for place, cell in enumerate(notebook.cells)
        if place not in given_at
    )


def _is_boilerplate(cell: HandedCell) -> bool:
    text = bare(cell.text)
    return not text or bool(_OTTERS.match(text)) or "_set_up_kit" in text


def notebook_answers(
    files: Files,
    library: Library,
    notebook: HandedNotebook | None,
    source: Source,
    ids: Collection[str],
) -> tuple[dict[str, str], list[Flag]]:
    """The answers in the notebook's cells, and for other questions those under a heading."""
    answers, flags = _cell_answers(notebook, source) if notebook else ({}, [])
    if rest := [id for id in ids if id not in answers]:
        others, doubts = written_answers(files, library, rest)
        answers, flags = others | answers, flags + doubts
    return answers, flags


def _cell_answers(notebook: HandedNotebook, source: Source) -> tuple[dict[str, str], list[Flag]]:
    """Each written answer as Markdown: its own cells, and those that the student added there."""
    owned: dict[str, list[HandedCell]] = {cell.written: [] for cell in source.cells if cell.written}
    flags = []
    for cell, owners in _owners(notebook, source):
        for owner in owners:
            owned[owner].append(cell)
        if owners[1:]:
            message = f"Cell {cell.number} may answer {' or '.join(owners)}, and is shown for each."
            flags.append(Flag("misplaced_answer", message))
    answers = {}
    for name, cells in owned.items():
        own = [index for index, cell in enumerate(source.cells) if cell.written == name]
        stubs = [source.cells[index].text for index in own]
        cells = [cell for cell in cells if not any(same_text(cell.text, stub) for stub in stubs)]
        # The answer may have been typed under the question, in the question's own cell.
        if not cells and (place := notebook.places.get(own[0] - 1)) is not None:
            above, handed = source.cells[own[0] - 1], notebook.cells[place]
            if above.kind == "markdown" and not above.written:
                cells = [] if same_text(above.text, handed.text) else [handed]
        text = "\n\n".join(filter(None, map(_markdown, cells)))
        if text or source.cells[own[0]].role == "task":
            answers[name] = text or NO_CELL
    return answers, flags[:20]


def _owners(notebook: HandedNotebook, source: Source) -> Iterator[tuple[HandedCell, list[str]]]:
    indices = {place: index for index, place in notebook.places.items()}
    last, task = -1, ""
    for place, cell in enumerate(notebook.cells):
        if place in indices:
            ours = source.cells[last := indices[place]]
            # A task goes on until the next thing that is graded.
            task = ours.written * (ours.role == "task") if ours.written or ours.tests else task
            changed = not same_text(ours.text, cell.text) and ours.role != "locked"
            owners = [ours.written or task * changed]
        elif _is_boilerplate(cell):
            continue
        else:
            following = min((index for index in notebook.places if index > last), default=None)
            lost = [each.written for each in source.cells[last + 1 : following]]
            # After its own cell comes a question whose cell is lost, then one whose cell follows.
            owners = [source.cells[last].written if last >= 0 else "", *lost]
            if not any(owners) and following is not None and cell.kind == "markdown":
                owners = [
                    source.cells[following].written * (source.cells[following].role != "task")
                ]
            owners = owners if any(owners) else [task]
        yield cell, list(dict.fromkeys(filter(None, owners)))


def _markdown(cell: HandedCell) -> str:
    if cell.kind != "code":
        text = _PLACEHOLDER.sub("", bare(cell.text)).strip()
        for name, bundle in cell.attachments.items():
            for spelling in (name, quote(name)):
                text = text.replace(f"attachment:{spelling}", _image_name(bundle))
        return text
    parts = [_fenced(cell.text, "python")]
    for output in cell.outputs:
        data = output.get("data")
        if image := _image_name(data):
            parts.append(f"![]({image})")
        elif text := _joined(
            data.get("text/plain") if isinstance(data, dict) else output.get("text")
        ):
            parts.append(_fenced(text[:_MAX_PRINTED], "text"))
    return "\n\n".join(parts[:50])


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _joined(text: object) -> str:
    return "".join(map(str, text)) if isinstance(text, list | str) else ""


def _image_name(bundle: object) -> str:
    return stored_name(image) if isinstance(bundle, dict) and (image := image_in(bundle)) else ""


def image_in(bundle: dict[str, Any]) -> bytes:
    """The image in a cell's attachment or output, if there is one."""
    text = next((_joined(bundle[kind]) for kind in _IMAGE_TYPES if kind in bundle), "")
    with suppress(ValueError):
        return text.encode("utf-8", "replace") if "<svg" in text else base64.b64decode(text + "==")
    return b""


def stored_name(image: bytes) -> str:
    """What stands in an answer for an image that is stored in the notebook."""
    return pasted_name(base64.b64encode(image).decode())
