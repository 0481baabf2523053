"""Routes that send files: students' pictures and documents, and the class's outputs."""

import io
from pathlib import Path
from posixpath import basename

from flask import Blueprint, Response, abort, request, send_file, url_for
from msgspec import Struct

from mlgrade.classroom.exhibits import Exhibits, name_of
from mlgrade.report import html
from mlgrade.report.images import image_type
from mlgrade.web import drawing
from mlgrade.web.site import names_hidden, site, student_of

files = Blueprint("files", __name__)
MOST_PAGES = 100
# Even when it is opened in a tab of its own, nothing in such a file runs or loads anything.
_INERT = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_page_counts: dict[str, int] = {}


class Page(Struct, frozen=True):
    """A page of a PDF, or a photo."""

    id: str
    caption: str
    address: str


class Document(Struct, frozen=True):
    """A file that may hold answers."""

    caption: str
    download: str | None  # None if it was too large to keep
    pages: list[Page]
    count: int  # of all its pages; 0 if it cannot be shown


def picture_address(student: str, data: bytes | None) -> str | None:
    """Where the app serves one of a student's images."""
    code = site().marking.codes[student]
    return url_for("files.picture", code=code, name=name_of(data), page=1) if data else None


def download_address(student: str, data: bytes) -> str:
    """Where the app hands out one of a student's files."""
    return url_for("files.download", code=site().marking.codes[student], name=name_of(data))


def documents(student: str, exhibits: Exhibits) -> list[Document]:
    """A student's scans and photos, page by page."""
    found, code = [], site().marking.codes[student]
    for number, path in enumerate(exhibits.documents, 1):
        caption = f"File {number} (.{path.rpartition('.')[2]})" if names_hidden() else path
        if (data := exhibits.files.contents.get(path)) is None:
            found.append(Document(caption, None, [], 0))
            continue
        name = name_of(data)
        if name not in _page_counts:
            _page_counts[name] = 1 if image_type(data) else drawing.count_pages(data)
        count = _page_counts[name]
        pages = [
            Page(
                f"{name}-{page}",
                f"{caption}, page {page}" if count > 1 else caption,
                url_for("files.picture", code=code, name=name, page=page),
            )
            for page in range(1, min(count, MOST_PAGES) + 1)
        ]
        found.append(Document(caption, download_address(student, data), pages, count))
    return found


@files.get("/students/<code>/pictures/<name>/<int:page>")
def picture(code: str, name: str, page: int) -> Response:
    """An image as it is, or else drawn. Its address holds its digest, so a browser may keep it."""
    data, turns = _content(code, name)[1], request.args.get("turns", 0, int) % 4
    kind = None if drawing.is_pdf(data) else image_type(data)
    if not kind or (turns and kind != "image/svg+xml"):
        kind = "image/jpeg"
        data = drawing.draw(data, page, turns) or abort(404, "This page cannot be drawn.")
    headers = {"Content-Security-Policy": _INERT, "Cache-Control": "private, max-age=86400"}
    return Response(data, mimetype=kind, headers=headers)


@files.get("/students/<code>/files/<name>")
def download(code: str, name: str) -> Response:
    """A student's file, to save and never to open in the app."""
    path, data = _content(code, name)
    return _attachment(data, f"{code}.{path.rpartition('.')[2]}" if names_hidden() else path)


@files.get("/students/<code>/feedback")
def feedback(code: str) -> Response:
    """A student's feedback page, as it was last written."""
    with site().turn:
        path = site().marking.folder.page(student_of(code))
    if not path.is_file():
        abort(404, "There is no feedback page yet. Write the grades first.")
    return Response(path.read_bytes(), headers={"Content-Security-Policy": _INERT})


@files.get("/shared.css")
def shared_style() -> Response:
    """The style that the app has in common with the reports."""
    return send_file(Path(html.__file__).with_name("templates") / "shared.css")


@files.get("/outputs/<name>")
def output(name: str) -> Response:
    """One of the files that go to the LMS or to students."""
    path = next((path for path in site().marking.outputs if path.name == name), None)
    return _attachment(path.read_bytes(), name) if path else abort(404, "There is no such file.")


def _content(code: str, name: str) -> tuple[str, bytes]:
    with site().turn:
        exhibits = site().marking.work(student_of(code))[1]
    data = exhibits.by_name.get(name) or abort(404, "This student handed in no such file.")
    path = next((path for path, own in exhibits.files.contents.items() if own is data), name)
    return basename(path), data


def _attachment(data: bytes, name: str) -> Response:
    response = send_file(io.BytesIO(data), "application/octet-stream", True, name)
    response.headers["Content-Security-Policy"] = _INERT
    return response
