"""What belongs to a written answer besides its text: images, scans and a notebook's figures."""

import base64
import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from posixpath import basename, normpath
from typing import Any
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.classroom.stamps import digest
from mlgrade.model.report import Figure, WrittenAnswer
from mlgrade.submission import Files
from mlgrade.submission.answers import PASTED, pasted_name, read_answers
from mlgrade.submission.notebook import image_in, stored_name
from mlgrade.text import decode

_DOCUMENT = re.compile(
    r"\.(pdf|jpe?g|jpe|jp2|jxl|jfif|png|gif|webp|svg|hei[cf]|avif|tiff?|dng|bmp"
    r"|docx?|odt|rtf|pages|tex)$",
    re.IGNORECASE,
)
_PAGED = re.compile(r"\.(pdf|tiff?)$", re.IGNORECASE)
_WRITING = re.compile(r"\.(py|ipynb|md|markdown)(\.txt|\.json)?$|answer", re.IGNORECASE)
_LARGE = 2**20
_NOTEBOOK = re.compile(r"\.ipynb(\.txt|\.json)?$", re.IGNORECASE)
_ATTACHMENT = re.compile(r"""attachment:((?:[^()"'<>\n]|\([^()\n]*\))+)""")


class Cell(Struct, frozen=True):
    """A notebook's cell, for showing."""

    is_code: bool
    text: str
    attachments: dict[str, bytes]
    figures: tuple[bytes, ...]


class _Stored(Struct, frozen=True):
    """An image inside a notebook."""

    question: str | None  # under whose heading it stands
    name: str  # an attachment's; empty for a figure that code drew
    data: bytes


class Exhibits:
    """The pictures and documents of one submission. Nothing is parsed until it is asked for."""

    def __init__(
        self, files: Files, answers: Sequence[WrittenAnswer], drawn: Sequence[Figure] = ()
    ) -> None:
        self.files, self._drawn = files, drawn
        self._texts = {answer.id: answer.text for answer in answers}

    def images(self, question: str) -> list[tuple[str, bytes | None]]:
        """Each image that an answer shows, in order: its source as typed, and its content."""
        text = self._texts.get(question, "")
        if not shows_images(text):
            return []
        from mlgrade.report.html.prose import image_sources

        found, seen = [], Counter[str]()
        for source in image_sources(text):
            found.append((source, self.find(source, question, seen[source])))
            seen[source] += 1
        return found

    def find(self, source: str, question: str | None = None, repeat: int = 0) -> bytes | None:
        """The image with this source. Jupyter calls every cell's pasted image 'image.png'."""
        if source.startswith("pasted-image:"):
            return self._pasted.get(source)
        if source.startswith("attachment:"):
            wanted = (question, source.removeprefix("attachment:"))
            own = [each.data for each in self._stored if (each.question, each.name) == wanted]
            return own[min(repeat, len(own) - 1)] if own else None
        path = normpath(source.replace("\\", "/"))
        # An LMS flattens folders, and a path on the student's own disk ends in the same name.
        alike = [p for p in self.files.contents if basename(p).lower() == basename(path).lower()]
        best = [p for p in alike if f"/{p}".endswith(f"/{path}")] or alike
        return self.files.contents[best[0]] if best else None

    def figures(self, question: str | None) -> list[bytes]:
        """What was drawn for this answer, or under its heading; for None, all other figures."""
        saved = [each.data for each in self._stored if each.question == question and not each.name]
        return [*(figure.png for figure in self._drawn if figure.written == question), *saved]

    @cached_property
    def documents(self) -> list[str]:
        """The files that could hold an answer and that no answer shows, PDFs first."""
        paths = [
            path
            for path in (*self.files.contents, *self.files.unread)
            if _DOCUMENT.search(path) and not re.search("(^|/)data/", path)
        ]
        shown = {data for q in self._texts for _, data in self.images(q) if data} if paths else ()
        # In the place of an image, only the first page is drawn.
        loose = [p for p in paths if _PAGED.search(p) or self.files.contents.get(p) not in shown]
        return sorted(loose, key=lambda path: (not _is_pdf(path), _in_natural_order(path)))

    def stamps(self) -> dict[str, str]:
        """For each question that has anything besides its text, a digest of that."""
        loose = [name_of(self.files.contents.get(p, p.encode())) for p in self.documents]
        stamps = {}
        for question in self._texts:
            own = [*(data for _, data in self.images(question) if data), *self.figures(question)]
            if own or loose:
                stamps[question] = digest(sorted(loose), list(map(name_of, own)))
        return stamps

    @cached_property
    def by_name(self) -> dict[str, bytes]:
        """Every file, and every image inside one, under its `name_of`."""
        inside = [*self._pasted.values(), *(each.data for each in self._stored)]
        inside += [figure.png for figure in self._drawn]
        return {name_of(data): data for data in (*self.files.contents.values(), *inside)}

    @cached_property
    def _pasted(self) -> dict[str, bytes]:
        texts = (decode(d) for p, d in self.files.contents.items() if not _DOCUMENT.search(p))
        encoded = (found[1] for text in texts for found in PASTED.finditer(text))
        stored = {stored_name(each.data): each.data for each in self._stored}
        return stored | {pasted_name(text): _from_base64(text) for text in encoded}

    @cached_property
    def _stored(self) -> list[_Stored]:
        return [
            image
            for path, data in self.files.contents.items()
            if _NOTEBOOK.search(path) and b'"image' in data
            for image in _stored_in(read_cells(data) or [], list(self._texts))
        ]


def for_marking(files: Files, given: Mapping[str, bytes]) -> Files:
    """Without large data sets and model files, and without the course's own `given` files."""
    ours = {(basename(path), *data.split()) for path, data in given.items()}
    names = {name for name, *_ in ours}
    own = {
        path: data
        for path, data in files.contents.items()
        if basename(path) not in names or (basename(path), *data.split()) not in ours
    }
    files = replace(files, contents=own)
    large = [path for path, data in files.contents.items() if len(data) > _LARGE]
    left = [path for path in large if not (_DOCUMENT.search(path) or _WRITING.search(path))]
    contents = {path: data for path, data in files.contents.items() if path not in left}
    return replace(files, contents=contents, unread=(*files.unread, *left))


def shows_images(text: str) -> bool:
    """Whether this Markdown may show an image. It saves parsing the many answers that do not."""
    return bool(re.search(r"!\[|<img", text, re.IGNORECASE))


def name_of(data: bytes) -> str:
    """A short name that only this content has."""
    return hashlib.sha256(data).hexdigest()[:20]


def read_cells(data: bytes) -> list[Cell] | None:
    """A notebook's cells, or None if this is no whole notebook."""
    with suppress(ValueError, RecursionError, LookupError, TypeError, AttributeError):
        return [_cell(fields) for fields in json.loads(decode(data), strict=False)["cells"]]
    return None


def _cell(fields: dict[str, Any]) -> Cell:
    attached = (fields.get("attachments") or {}).items()
    drawn = (image_in(output.get("data") or {}) for output in fields.get("outputs") or ())
    return Cell(
        is_code=fields.get("cell_type") == "code",
        text="".join(fields.get("source") or "").encode("utf-8", "replace").decode(),
        attachments={name: image_in(bundle) for name, bundle in attached},
        figures=tuple(filter(None, drawn)),
    )


def _from_base64(text: str) -> bytes:
    with suppress(ValueError):
        return base64.b64decode(text + "==")
    return b""


def _stored_in(cells: list[Cell], questions: list[str]) -> Iterator[_Stored]:
    """Number each image where it stands, and see which answer the number falls into."""
    images: list[tuple[str, bytes]] = []
    prose = []
    for cell in cells:
        text = "" if cell.is_code else cell.text
        for found in _ATTACHMENT.finditer(text):
            name = unquote(found[1]).strip()
            text = text.replace(found[0], f"\0{len(images)}\0", 1)
            images.append((name, cell.attachments.get(name) or cell.attachments.get(found[1], b"")))
        for figure in cell.figures:
            text += f"\n\0{len(images)}\0"
            images.append(("", figure))
        prose.append(text)
    answers, _ = read_answers({"": "\n\n".join(prose)}, (), questions)
    owners = {n: q for q, text in answers.items() for n in re.findall("\0(\\d+)\0", text)}
    for number, (name, data) in enumerate(images):
        yield _Stored(owners.get(str(number)), name, data)


def _is_pdf(path: str) -> bool:
    return path.lower().endswith(".pdf")


def _in_natural_order(path: str) -> str:
    """So that page2.jpg comes before page10.jpg."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.lower())
