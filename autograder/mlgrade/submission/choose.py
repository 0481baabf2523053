"""Decides which submitted file is the one that was asked for."""

import ast
import posixpath
import re
from collections.abc import Collection

from msgspec import Struct

from mlgrade.files import module_name
from mlgrade.model.report import Flag
from mlgrade.submission.library import Library
from mlgrade.submission.module import Module

MAX_CANDIDATES = 30

_CODE = re.compile(r"\.(py[w3]?|ipynb)\b[^/]*$", re.IGNORECASE)
_MAYBE_CODE = re.compile(r"(\.txt|\.json|(^|/)[^./]+)$", re.IGNORECASE)
_SAME, _SAME_BUT_CASE, _SIMILAR, _UNRELATED = range(4)


class Choice(Struct, frozen=True):
    """The submitted file that stands for a wanted one."""

    path: str
    notes: tuple[str, ...] = ()
    flags: tuple[Flag, ...] = ()
    rivals: tuple[str, ...] = ()  # the files that hold other work for it, likeliest first
    fuller: tuple[str, ...] = ()  # those of them that have more of the graded functions written


def _likeness(path: str, file: str) -> int:
    name, asked = posixpath.basename(path), posixpath.basename(file)
    if name.casefold() == asked.casefold():
        return _SAME if name == asked else _SAME_BUT_CASE
    stem = asked.casefold().rpartition(".")[0] or asked.casefold()
    is_test = name.casefold().startswith("test_") and not stem.startswith("test_")
    return _SIMILAR if stem in name.casefold() and not is_test else _UNRELATED


def choose_other(paths: Collection[str], file: str, preferred: Collection[str]) -> Choice | None:
    """A file that is not Python goes by its name alone."""
    suffix = posixpath.splitext(file)[1].casefold()
    fitting = [p for p in paths if _likeness(p, file) < _UNRELATED and suffix in p.casefold()]
    return _by_name(fitting, file, preferred) if fitting else None


def choose_code(
    library: Library,
    paths: Collection[str],
    file: str,
    names: Collection[str],
    only: bool,
    preferred: Collection[str],
) -> Choice | None:
    """Of the files with a graded name written, a `preferred` one, else the best named and placed.

    `only` says that no other Python file is asked for.
    """
    module = module_name(file)
    code = [
        p for p in paths if _CODE.search(p) or _MAYBE_CODE.search(p) or _has_lost_suffix(p, file)
    ]
    code.sort(key=lambda path: (path not in preferred, _rank(path, file)))
    spelled = "|".join(map(re.escape, names))
    defines = re.compile(rf"(?:def|class)\s+(?:{spelled})\b|\b(?:{spelled})\s*(?:[,:].*)?=")
    candidates: list[str] = []
    for path in code:
        cells = library.document(path).cells if names or _CODE.search(path) else ()
        named = _likeness(path, file) < _UNRELATED and _CODE.search(path)
        if cells and (named or (names and any(defines.search(cell.text) for cell in cells))):
            candidates.append(path)
        if len(candidates) == MAX_CANDIDATES:
            break
    written = {
        path: _written(library, path, module, names, imports=_likeness(path, file) < _UNRELATED)
        for path in candidates
    }
    if real := [path for path in candidates if written[path]]:
        return _among_real(library, file, real, written)
    usable = [p for p in candidates if _has_code(library.code(p, module), names)]
    if not usable and only and not names:
        usable = [p for p in code if _CODE.search(p) and _has_code(library.code(p, module), ())]
        usable = usable if len(usable) == 1 else []
    if not usable and not only and not names:  # an empty __init__.py is as it should be
        usable = [p for p in code if _likeness(p, file) == _SAME]
    if not usable:
        return None
    if not names:
        return _by_name(usable, file, preferred)
    if "*" in library.code(usable[0], module).set_indirectly:  # only running it will tell
        return Choice(usable[0], _renamed(usable[0], file))
    doubt = f"None of the graded functions has been written in '{usable[0]}'."
    return Choice(usable[0], _renamed(usable[0], file), (Flag("no_work", doubt, holds=False),))


def _has_lost_suffix(path: str, file: str) -> bool:
    """In "losses_v1.2" or "A. Student losses", what follows the dot is not a file type."""
    suffix = posixpath.splitext(path)[1][1:]
    return _likeness(path, file) < _UNRELATED and not re.fullmatch(r"[A-Za-z]\w{0,4}", suffix)


def _rank(path: str, file: str) -> tuple[object, ...]:
    copy = re.search(r"\((\d{1,4})\)", posixpath.basename(path))
    return (
        _likeness(path, file),
        not f"/{path}".endswith(f"/{file}"),
        path.count("/"),
        not path.casefold().endswith(".py"),
        _stem(path) != _stem(file),  # losses.ipynb before losses-Copy1.ipynb
        -int(copy[1]) if copy else 0,  # a browser numbers the later download higher
        path,
    )


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0].casefold()


def _renamed(path: str, file: str) -> tuple[str, ...]:
    return () if path == file else (f"Graded '{path}' as {file}.",)


def _by_name(paths: list[str], file: str, preferred: Collection[str]) -> Choice:
    best, *rest = sorted(paths, key=lambda path: (path not in preferred, _rank(path, file)))
    rivals = [path for path in rest if _likeness(path, file) <= _likeness(best, file)]
    return Choice(best, _renamed(best, file), rivals=tuple(rivals))


def _has_code(module: Module, names: Collection[str]) -> bool:
    if not names:
        return bool(module.statements or module.lost)  # a script need not define anything
    bound = {*module.binders, *module.lost, *module.set_indirectly}
    return not bound.isdisjoint([*names, "*"]) or any(map(module.definition, module.binders))


def _sources(library: Library, code: Module, module: str) -> list[Module]:
    """The student's other modules that this one imports from, and those that they do."""
    found = {module: code}
    pending = [module]
    for name in pending:
        for statement in found[name].statements:
            for imported in library.imported(name, statement):
                if imported not in found and (source := library.module(imported)):
                    found[imported] = source
                    pending.append(imported)
    return list(found.values())[1:]


def _written(
    library: Library, path: str, module: str, names: Collection[str], imports: bool
) -> set[str]:
    code = library.code(path, module)
    found = set(filter(code.is_written, names))
    if not imports:  # in an unrelated file, `loss = ...` is just a variable
        own = {*code.lost, *library.variables}
        return {name for name in found if name in own or code.definition(name)}
    visible = [name for name in names if name not in found and {name, "*"} & code.binders.keys()]
    for source in _sources(library, code, module) if visible else ():
        found.update(filter(source.is_written, visible))
    return found


def _fingerprint(code: Module) -> list[str]:
    return [ast.dump(statement.node) for statement in code.statements] + sorted(code.lost)


def _among_real(
    library: Library, file: str, real: list[str], written: dict[str, set[str]]
) -> Choice:
    module, best = module_name(file), real[0]
    chosen = library.code(best, module)
    notes, rivals = list(_renamed(best, file)), []
    for path in real[1:]:
        rival = library.code(path, module)
        if rival in _sources(library, chosen, module):
            continue
        if _fingerprint(rival) == _fingerprint(chosen):
            notes.append(f"'{path}' has the same code as '{best}', which was graded.")
        else:
            rivals.append(path)
    fuller = [path for path in rivals if len(written[path]) > len(written[best])]
    rivals.sort(key=lambda path: path not in fuller)
    return Choice(best, tuple(notes), rivals=tuple(rivals), fuller=tuple(fuller))
