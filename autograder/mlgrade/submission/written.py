"""Which submitted files hold written answers."""

import posixpath
from collections.abc import Collection

from mlgrade.model.report import Flag
from mlgrade.submission.answers import read_answers
from mlgrade.submission.document import describe
from mlgrade.submission.files import Files
from mlgrade.submission.library import Library
from mlgrade.text import decode

_DOCUMENTS = (".pdf", ".docx", ".doc", ".odt", ".rtf", ".pages", ".tex")
_TEXTS = (".md", ".txt", ".markdown")


def written_answers(
    files: Files, library: Library, ids: Collection[str]
) -> tuple[dict[str, str], list[Flag]]:
    """The answers by question, and what the marker should know about them."""
    texts, sheets, unreadable = {}, [], []
    for path in [*files.contents, *files.unread]:
        name = posixpath.basename(path).casefold()
        if name.startswith(("readme", "handout")) or "figures/" in path:
            continue
        if name.endswith(_DOCUMENTS) or (path in files.unread and name.endswith(_TEXTS)):
            unreadable.append(path)
        elif path not in files.contents:
            continue
        elif name.endswith((".ipynb", ".py")) or path in library.chosen.values():
            texts[path] = library.document(path).prose
        elif name.endswith(_TEXTS) or name == "answers":
            if describe(files.contents[path]) not in (None, "empty"):
                unreadable.append(path)
                continue
            texts[path] = decode(files.contents[path])
            if "answer" in name:
                sheets.append(path)
            elif not name.endswith(".txt") and "answer" not in texts[path].casefold():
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
