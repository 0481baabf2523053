"""Which of the files beside a notebook go with it, and which of those students must not get."""

import re
from collections.abc import Callable, Collection, Iterable
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path

from mlgrade.files import folder_files
from mlgrade.importers.obstacles import pieces
from mlgrade.model.notebook import Source
from mlgrade.text import decode


def neighbours(folder: Path, source: Source, *, everything: bool) -> list[str]:
    """All the files in `folder`, or those that the notebook and the modules that it uses name."""
    entries = {each.name: each for each in sorted(folder.iterdir()) if each.name[0] not in "._"}
    texts = [*(cell.solved for cell in source.cells), *(text for _, text in pieces(source))]
    found: list[str] = []
    while texts:
        text, texts = "\n".join(texts), []
        for name in [name for name in entries if everything or _is_mentioned(name, text)]:
            entry = entries.pop(name)
            inside = [f"{name}/{each}" for each in folder_files(entry)] or [name] * entry.is_file()
            found += (path for path in inside if not path.endswith(".ipynb"))
            texts += (_code(folder, path) for path in inside)
    return found


def hidden_files(folder: Path, source: Source, paths: Collection[str]) -> list[str]:
    """Those that hidden tests or model answers lead to, and nothing that students read or write."""
    cases = [case for test in source.tests for case in test.cases]
    shown = [cell.solved if cell.kind == "code" else cell.text for cell in source.cells]
    shown += (case.code for case in cases if not case.hidden)
    secret = [case.code for case in cases if case.hidden]
    secret += (cell.solved for cell in source.cells if cell.kind != "code")
    theirs, ours = (_naming(folder, texts, paths) for texts in (shown, secret))

    def is_hidden(path: str) -> bool:
        """The file's own name decides, or else that of the nearest folder that is named."""
        named = (part for part in reversed(path.split("/")) if theirs(part) or ours(part))
        return not theirs(part) if (part := next(named, "")) else False

    return sorted(filter(is_hidden, paths))


def _naming(folder: Path, texts: Iterable[str], paths: Collection[str]) -> Callable[[str], bool]:
    """Whether these texts, or the modules that they lead to, name a file or a folder."""
    text, unread = "\n".join(texts), [path for path in paths if path.endswith(".py")]

    @cache
    def is_named(name: str, text: str) -> bool:
        module = re.escape(name.removesuffix(".py"))
        imported = rf"(?m)^\s*(from|import) [\w., ]*(\([^)]*)?\b{module}\b"
        in_path = rf"(?<![\w.-]){re.escape(name)}/|/{re.escape(name)}['\"]"
        return _is_mentioned(name, text) or bool(re.search(f"{imported}|{in_path}", text))

    while reached := [
        path for path in unread if is_named(Path(path.removesuffix("/__init__.py")).name, text)
    ]:
        unread = [path for path in unread if path not in reached]
        text = "\n".join([text, *(_code(folder, path) for path in reached)])
    return lambda name: is_named(name, text)


def _code(folder: Path, path: str) -> str:
    return decode((folder / path).read_bytes()) if path.endswith(".py") else ""


def _is_mentioned(name: str, text: str) -> bool:
    as_path = rf"""['"(/ ]{re.escape(name)}['"/)\s]""" if "." in name else None
    module = re.escape(name.removesuffix(".py"))
    as_folder = rf"""['"(](\./)?{re.escape(name)}['"/]"""
    as_module = rf"(?m)^\s*(from|import) +([\w. ]+, *)*{module}\b"
    patterns = (as_path or as_folder, as_module)
    return any(re.search(pattern, f"{text}\n") for pattern in patterns) or any(
        fnmatchcase(name, pattern) for pattern in _patterns(text)
    )


@lru_cache(maxsize=8)
def _patterns(text: str) -> set[str]:
    """The names with a gap in them, such as "fold_{k}.npy", as globs."""
    starred = re.sub(r"\{[^{}\n]*\}|%\d*[ds]", "*", text)
    names = re.findall(r"""['"/]([\w*.-]+\.\w+)(?=['"])""", starred)
    return {name for name in names if "*" in name and re.search(r"[^\W_].*\.", name)}
