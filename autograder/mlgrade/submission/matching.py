"""A submission, matched against what the assignment asks for."""

import ast
import posixpath
import re
from collections.abc import Iterable, Mapping

from msgspec import Struct

from mlgrade.files import module_name
from mlgrade.model.program import Obstacle, Program
from mlgrade.submission.answers import read_answers
from mlgrade.submission.choose import choose_code, choose_other
from mlgrade.submission.document import describe
from mlgrade.submission.facts import DEFINITIONS
from mlgrade.submission.files import Files
from mlgrade.submission.library import Library
from mlgrade.submission.module import Module
from mlgrade.submission.slicer import Slice
from mlgrade.text import decode

_KIT = re.compile(r"#\s*mlgrade kit:\s*([0-9a-fA-F]+)\b")


class Wanted(Struct, frozen=True):
    """What an assignment asks to be handed in."""

    files: tuple[str, ...]  # "src/calc.py" is the module "src.calc"
    names: dict[str, tuple[str, ...]]  # module -> its graded functions and classes
    forbidden: tuple[str, ...] = ()  # packages that the student may not import
    written: tuple[str, ...] = ()  # the ids of the written questions
    data: dict[str, bytes] = {}  # the assignment's data files, which student code may read


class Submission(Struct, frozen=True):
    """The work that was found. It holds syntax trees, so it stays in the process that made it."""

    notes: tuple[str, ...]  # what was done to read it; empty for a clean submission
    review: tuple[str, ...]  # reasons for a person to look
    problem: str | None  # why nothing can be graded
    found: dict[str, str]  # wanted file -> the submitted path that stands for it
    answers: dict[str, str]  # written question -> its answer, if there is one
    kit: str | None  # the id of the kit that the student started from
    _wanted: Wanted
    _library: Library

    def obstacle(self, module: str, name: str) -> Obstacle | None:
        """Why a name cannot be graded, as far as can be told without running anything."""
        if module not in self._library.chosen:
            return Obstacle("missing", f"No {module.replace('.', '/')}.py was found.")
        path = self._library.chosen[module]
        code = self._library.code(path, module)
        if name in code.lost:
            return Obstacle("syntax_error", code.lost[name])
        dynamic = (u.facts.binds | u.facts.binds_later for u in code.units if not u.is_import)
        if name in code.binders or name in self.defined(module) or any("*" in d for d in dynamic):
            return None
        header = re.compile(rf"(?:def|class)\W*{re.escape(name)}\b")
        if error := next(filter(header.search, code.errors), None):
            return Obstacle("syntax_error", error)
        return Obstacle("missing", f"{name} is not defined in {path}.{_hint(code, name)}")

    def defined(self, module: str) -> tuple[str, ...]:
        """Every top-level name that a module binds, or would but for a syntax error."""
        names: set[str] = set()
        pending = [module]
        for each in pending:
            if (code := self._library.module(each)) is None:
                continue
            names.update(code.binders, code.lost, *(u.facts.binds_later for u in code.units))
            for unit in code.binders.get("*", []):
                if isinstance(unit.node, ast.ImportFrom) and unit.node.module not in pending:
                    pending.append(unit.node.module or module)
        return tuple(sorted(names - {"*"}))

    def packages(self, names: Mapping[str, Iterable[str]]) -> set[str]:
        """The top-level packages that `names` import, besides the student's own modules."""
        present = {module: each for module, each in names.items() if module in self._library.chosen}
        return Slice(self._library, present, frozenset()).packages()

    def handed_in(self) -> dict[str, bytes]:
        """The files by path, also without the folder around them, and under the wanted names."""
        contents = self._library.contents
        files = dict(contents)
        for file, path in self.found.items():
            home = (
                path.removesuffix(file) if _is_named(path, file) else path.rpartition("/")[0] + "/"
            )
            files = {other.removeprefix(home): data for other, data in contents.items()} | files
        for file, path in self.found.items():
            files[file] = contents[path]
            if file.endswith(".py"):  # it may have come as a notebook, or in another encoding
                cells = self._library.document(path).cells
                files[file] = "\n".join(cell.text for cell in cells).encode("utf-8", "replace")
        return files

    def program(
        self, names: Mapping[str, Iterable[str]], skip: frozenset[int] = frozenset()
    ) -> Program:
        """The steps that `names` (module -> names) depend on, without those in `skip`."""
        present = {module: each for module, each in names.items() if module in self._library.chosen}
        chosen = Slice(self._library, present, skip)
        contents = self._library.contents
        files = {f: contents[path] for f, path in self.found.items() if not f.endswith(".py")}
        spelled = {text.replace("\\", "/").rpartition("/")[2] for text in chosen.mentions}
        for home in {posixpath.dirname(path) for path in self._library.chosen.values()}:
            prefix = f"{home}/" if home else ""
            for path, data in contents.items():
                name = posixpath.basename(path)
                if path.startswith(prefix) and name in spelled and not name.endswith(".py"):
                    files.setdefault(path.removeprefix(prefix), data)
        return chosen.program(files | self._wanted.data, self._wanted.forbidden)


def find(files: Files, wanted: Wanted) -> Submission:
    """Match the submitted files with the wanted ones. No submission makes this raise."""
    try:
        return _find(files, wanted)
    except (RecursionError, MemoryError):
        problem = "The submission was not read: its code is nested too deeply."
        return _find(Files({}, files.notes, problem), wanted)


def _find(files: Files, wanted: Wanted) -> Submission:
    graded = {name for names in wanted.names.values() for name in names}
    library = Library(files.contents, graded, wanted.forbidden)
    notes, review = list(files.notes), list(files.notes)
    found: dict[str, str] = {}
    scripts = [file for file in wanted.files if file.endswith(".py")]
    for file in wanted.files:
        others = [other for other in wanted.files if other != file]
        paths = [
            path
            for path in files.contents
            if path not in found.values()
            and (_is_named(path, file) or not any(_is_named(path, other) for other in others))
        ]
        if file in scripts:
            names = wanted.names.get(module_name(file), ())
            choice = choose_code(library, paths, file, names, only=len(scripts) == 1)
        else:
            choice = choose_other(paths, file)
        if choice is None:
            continue
        found[file] = choice.path
        notes += choice.notes + choice.doubts
        review += choice.doubts
        if file in scripts:
            library.chosen[module_name(file)] = choice.path

    kit = None
    for module, path in library.chosen.items():
        code, document = library.code(path, module), library.document(path)
        damage = [f"'{path}' is damaged; the cells that could be read were graded."]
        doubts = damage if document.damaged else []
        notes += doubts + code.notes[:20] + code.errors[:5]
        review += doubts + code.review[:20]
        if document.lacks_numpy:
            notes.append(f"'{path}' uses np without importing it, so numpy was imported for it.")
        imported = {n for unit in code.units if unit.facts.imports for n in unit.facts.mentions}
        for name in sorted(imported & library.renamed.keys() - library.chosen.keys()):
            notes += [f"Read '{library.renamed[name]}' as {name}.py."] * library.is_own(name)
        marks = (_KIT.search(cell.text) for cell in document.cells)
        kit = kit or next((mark[1] for mark in marks if mark), None)

    problem = files.problem
    if problem is None and not (library.chosen if scripts else found):
        problem = _nothing_gradable(files, wanted, library)
    if problem:
        review.append(problem)
    else:
        absent = [f"No {file} was found." for file in wanted.files if file not in found]
        notes += absent
        review += absent
    answers, warnings = _answers(files, wanted, library) if wanted.written else ({}, [])
    return Submission(
        tuple(dict.fromkeys(notes + warnings)),
        tuple(dict.fromkeys(review + warnings)),
        problem,
        found,
        answers,
        kit,
        wanted,
        library,
    )


def _is_named(path: str, file: str) -> bool:
    return f"/{path}".casefold().endswith(f"/{file}".casefold())


def _answers(files: Files, wanted: Wanted, library: Library) -> tuple[dict[str, str], list[str]]:
    texts, sheets, unreadable = {}, [], []
    for path in [*files.contents, *files.unread]:
        name = posixpath.basename(path).casefold()
        if name.startswith(("readme", "handout")) or "figures/" in path:
            continue
        if name.endswith((".pdf", ".docx", ".doc", ".odt", ".rtf", ".pages", ".tex")):
            unreadable.append(path)
        elif path not in files.contents:
            continue
        elif name.endswith((".ipynb", ".py")) or path in library.chosen.values():
            texts[path] = library.document(path).prose
        elif name.endswith((".md", ".txt", ".markdown")) or name == "answers":
            if describe(files.contents[path]) not in (None, "empty"):
                unreadable.append(path)
                continue
            texts[path] = decode(files.contents[path])
            if "answer" in name:
                sheets.append(path)
            elif not name.endswith(".txt") and "answer" not in texts[path].casefold():
                unreadable.append(path)
    answers, warnings = read_answers(texts, sheets, wanted.written)
    if len(answers) < len(wanted.written):
        warnings += [f"'{path}' may hold written answers, but was not read." for path in unreadable]
    return answers, warnings[:20]


def _nothing_gradable(files: Files, wanted: Wanted, library: Library) -> str:
    def shown(path: str) -> str:
        kind = None
        if path.casefold().endswith((".py", ".ipynb")) and path in files.contents:
            document = library.document(path)
            kind = "damaged" if document.damaged else document.unusable
            kind = kind or "which defines none of the graded functions"
        elif path in files.contents:
            kind = describe(files.contents[path])
        return f"'{path}' ({kind})" if kind else f"'{path}'"

    paths = [*files.contents, *files.unread]
    listing = ", ".join(map(shown, paths[:8])) or (
        "no readable file" if files.notes else "no files"
    )
    if len(paths) > 8:
        listing += f" and {len(paths) - 8} more"
    expected = f"Expected {', '.join(wanted.files)}, or a notebook with the same functions"
    return " ".join([f"Nothing could be graded. {expected}, but found {listing}.", *files.notes])


def _hint(code: Module, name: str) -> str:
    import difflib

    for unit in code.units:
        for node in ast.walk(unit.node) if isinstance(unit.node, DEFINITIONS) else ():
            if isinstance(node, DEFINITIONS) and node.name == name:
                return (
                    f" There is one at {unit.cell.name}, line {node.lineno}, but it is inside "
                    f"{getattr(unit.node, 'name', '')}: move it to the left margin."
                )
    spare = {
        each.casefold(): each
        for each, units in code.binders.items()
        if each not in code.graded and units[-1].is_definition
    }
    if near := difflib.get_close_matches(name.casefold(), spare, n=1, cutoff=0.75):
        return f" There is a {spare[near[0]]}: the name must match exactly."
    return ""
