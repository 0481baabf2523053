"""What lies beside the code: artifacts that it loads, and the student's copies of given files."""

import posixpath
from collections.abc import Iterator, Mapping

from mlgrade.model.report import Flag
from mlgrade.submission.files import MB, Files
from mlgrade.text import decode


def within_size(files: Mapping[str, bytes], limit: int) -> dict[str, bytes]:
    """The limit holds for every file but code, or an artifact could pass under another name."""
    return {path: data for path, data in files.items() if len(data) <= limit or _is_code(path)}


def artifact_flags(
    files: Files, found: Mapping[str, str], artifacts: tuple[str, ...], limit: int
) -> Iterator[Flag]:
    """A flag for each artifact that is missing, and for each file that is over the limit."""
    over = f"is larger than the limit of {limit / MB:g} MB, so your code cannot load it."
    for name in artifacts:
        unread = [p for p in files.unread if posixpath.basename(p) == posixpath.basename(name)]
        if name not in found and unread:
            yield Flag("refused_file", f"'{unread[0]}' {over}")
        elif name not in found:
            yield Flag("missing_file", f"No {name} was found. Hand it in with your code.")
    kept = within_size(files.contents, limit) if artifacts else files.contents
    # The kit's own data is put beside the work again, whatever its size.
    left = [p for p in files.contents if p not in kept and "/data/" not in f"/{p}"]
    yield from (Flag("refused_file", f"'{path}' {over}") for path in left[:5])


def edited_copies(files: Files, given: Mapping[str, bytes], home: str) -> Iterator[str]:
    """A note for each module that the student has changed, and that the course's copy replaces."""
    for path, ours in given.items():
        theirs = files.contents.get(home + path, ours)
        if _is_code(path) and theirs != ours and decode(theirs).split() != decode(ours).split():
            yield f"Your changes to {path} do not count: the course's copy is used."


def _is_code(path: str) -> bool:
    return path.lower().endswith((".py", ".ipynb"))
