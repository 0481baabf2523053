"""Which submitted files hold written answers."""

import posixpath
import re
from collections.abc import Collection

from mlgrade.model.report import Flag
from mlgrade.submission.answers import has_headings, read_answers
from mlgrade.submission.document import describe
from mlgrade.submission.files import Files
from mlgrade.submission.library import Library
from mlgrade.submission.seal import is_unchanged
from mlgrade.text import decode

_DOCUMENTS = (".pdf", ".docx", ".doc", ".odt", ".rtf", ".pages", ".tex", ".pptx", ".odp", ".mht")
_PAGES = (".html", ".htm")
_TEXTS = (".md", ".txt", ".markdown", ".text", ".rst", ".rmd", ".qmd", ".org", ".adoc", ".typ")
_PROSE = (*_DOCUMENTS, *_PAGES, *_TEXTS)
_NOT_PROSE = re.compile(r"(requirements[\w-]*|licen[cs]e|makefile|dockerfile)(\.txt|\.md)?|\.\w+")


def written_answers(
    files: Files, library: Library, ids: Collection[str]
) -> tuple[dict[str, str], list[Flag]]:
    """The answers by question, and what the marker should know about them."""
    texts, sheets, unreadable = {}, [], []
    for path in [*files.contents, *files.unread]:
        name, data = posixpath.basename(path).casefold(), files.contents.get(path)
        is_code = name.endswith((".ipynb", ".py")) or path in library.chosen.values()
        if is_code and data is not None:
            texts[path] = library.document(path).prose
        elif (
            _NOT_PROSE.fullmatch(name)
            or not (name.endswith(_PROSE) or (data and "." not in name))
            or library.is_given(path)
            or (name.endswith(".pdf") and "figures/" in path)
        ):
            continue
        elif data is None or name.endswith(_DOCUMENTS):
            unreadable.append(path)
        elif is_unchanged(text := decode(data)):
            continue
        elif name.endswith(_PAGES):
            unreadable += [path] if re.sub(r"(?i)<(?!img)[^<>]*>|&nbsp;", "", text).strip() else []
        elif describe(data) not in (None, "empty"):
            unreadable.append(path)
        else:
            texts[path] = text
            if "answer" in name:
                sheets.append(path)
            elif _may_be_prose(text) and not has_headings(text, ids):
                unreadable.append(path)
    answers, warnings = read_answers(texts, sheets, ids)
    flags = [Flag("misplaced_answer", warning) for warning in warnings]
    if len(answers) < len(ids):
        told = "'{}' may hold written answers, but was not read."
        flags += [
            Flag("unread_answer", told.format(path), holds=path in files.unread)
            for path in unreadable
        ]
    return answers, flags[:20]


def _may_be_prose(text: str) -> bool:
    """Neither empty nor a table of numbers. A few numbers may well be an answer."""
    return bool(re.search(r"[^\d\s.,;eE+-]", text)) or 0 < len(text.split()) <= 10
