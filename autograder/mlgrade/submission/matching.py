"""A submission, matched against what the assignment asks for."""

import ast
import posixpath
import re
from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from mlgrade.files import module_name
from mlgrade.model.notebook import Source
from mlgrade.model.program import ModuleCode, Obstacle, Program
from mlgrade.model.report import Flag
from mlgrade.submission.beside import artifact_flags, edited_copies, within_size
from mlgrade.submission.cells import HandedNotebook
from mlgrade.submission.choose import Choice, choose_code, choose_other
from mlgrade.submission.document import describe
from mlgrade.submission.files import Files
from mlgrade.submission.library import Library
from mlgrade.submission.module import Module
from mlgrade.submission.notebook import choose_notebook, notebook_answers
from mlgrade.submission.statement import DEFINITIONS
from mlgrade.submission.steps import Steps
from mlgrade.submission.written import written_answers

_KIT = re.compile(r"#\s*mlgrade kit:\s*([0-9a-fA-F]+)\b")


class Wanted(Struct, frozen=True):
    """What an assignment asks to be handed in."""

    files: tuple[str, ...]  # "src/calc.py" is the module "src.calc"
    names: dict[str, tuple[str, ...]]  # module -> its graded functions and classes
    forbidden: tuple[str, ...] = ()  # packages that the student may not import
    written: tuple[str, ...] = ()  # the ids of the written questions
    given: dict[str, bytes] = {}  # the course's data and modules, which go beside the work
    scaffold: tuple[str, ...] = ()  # the statements that students are given to fill in
    variables: tuple[str, ...] = ()  # those of `names` that hold a value
    artifacts: tuple[str, ...] = ()  # files for the code to load
    artifact_bytes: int = 0  # where there are any, the largest size of a file that is not code
    notebook: Source | None = None  # the instructor's, if students fill in a copy of it


class Submission:
    """The work that was found. It holds syntax trees, so it stays in the process that made it."""

    def __init__(self, files: Files, wanted: Wanted) -> None:
        self.files, self.wanted = files, wanted
        self.notes = list(files.notes)  # what was done to read it; empty for a clean submission
        self.flags = [Flag("refused_file", note) for note in files.notes]
        self.kit: str | None = None  # the id of the kit that the student started from
        graded = {name for names in wanted.names.values() for name in names}
        self._library = Library(
            files.contents, graded, wanted.forbidden, wanted.given, wanted.scaffold
        )
        self.notebook: HandedNotebook | None = None  # the copy of `wanted.notebook`
        self.choices = self._choose()
        self.found = {file: choice.path for file, choice in self.choices.items()}
        self.steps = Steps(self._library)
        self._describe()
        self.problem = files.problem or self._nothing_gradable()  # why nothing can be graded
        if self.problem:
            self.flags.append(Flag("nothing_gradable", self.problem))
        else:
            absent = (file for file in wanted.files if file not in self.found)
            self._flag(*(Flag("missing_file", f"No {file} was found.") for file in absent))
            self._flag(*artifact_flags(files, self.found, wanted.artifacts, wanted.artifact_bytes))
            self.notes += edited_copies(files, wanted.given, self._home)
        self.answers: dict[str, str] = {}  # by written question, for those that have one
        if wanted.written and wanted.notebook:
            self.answers, doubts = notebook_answers(
                files, self._library, self.notebook, wanted.notebook, wanted.written
            )
            self._flag(*doubts)
        elif wanted.written:
            self.answers, doubts = written_answers(files, self._library, wanted.written)
            self._flag(*doubts)

    @property
    def answered(self) -> bool:
        """Whether every written question has an answer."""
        return len(self.answers) == len(self.wanted.written)

    @property
    def renamed(self) -> dict[str, str]:
        """By module, the file that is imported in its place, such as 'helpers-1.py'."""
        return self._library.renamed

    def obstacle(self, module: str, name: str, parameters: tuple[str, ...] = ()) -> Obstacle | None:
        """Why a name cannot be graded, as far as can be told without running anything."""
        if module not in self._library.chosen:
            return Obstacle("missing", f"No {module.replace('.', '/')}.py was found.")
        code = self.steps.modules[module]
        if name in code.binders:
            return None
        if name not in code.lost and {name, "*"} & {*code.binders, *code.set_indirectly}:
            return None  # only running it will tell
        return self.why_unset(module, name, parameters)

    def is_untouched(self, scaffold: Sequence[tuple[str, str, str]]) -> bool:
        """Whether each of these names, given by module, is as a scaffold handed it out."""
        modules = self.steps.modules
        return bool(scaffold) and all(
            module in modules and modules[module].is_untouched(name) for module, name, _ in scaffold
        )

    def why_unset(self, module: str, name: str, parameters: tuple[str, ...] = ()) -> Obstacle:
        """What to say of a name that a graded module does not have."""
        code = self.steps.modules[module]
        header = re.compile(rf"(?:def|class)\W*{re.escape(name)}\b")
        if error := code.lost.get(name) or next(filter(header.search, code.errors), None):
            return Obstacle("syntax_error", error)
        path = self._library.chosen[module]
        hint = _hint(code, name, parameters, name in self.wanted.variables)
        return Obstacle("missing", f"{name} is not defined in {path}.{hint}")

    def defined(self, module: str) -> tuple[str, ...]:
        """Every top-level name that a module binds, or would but for a syntax error."""
        names: set[str] = set()
        pending = [module]
        for each in pending:
            if code := self.steps.modules.get(each):
                names.update(code.binders, code.lost, code.set_indirectly)
                for statement in code.binders.get("*", []):
                    pending += set(self._library.imported(each, statement)).difference(pending)
        return tuple(sorted(names - {"*"}))

    @cached_property
    def program(self) -> Program:
        """The code that a worker runs."""
        modules = self.steps.modules
        return Program(
            modules={name: self._module_code(name, code) for name, code in modules.items()},
            graded={name: self.wanted.names.get(name, ()) for name in self._library.chosen},
            sources={cell.name: cell.text for code in modules.values() for cell in code.cells},
            forbidden=self.wanted.forbidden,
            tried=self.steps.tried_imports(),
            home=self._home,
            variables=self.wanted.variables,
            given=frozenset(path for path in self.wanted.given if path.endswith(".py")),
        )

    def folder(self) -> dict[str, bytes]:
        """What the code finds on disk, by path. An empty folder's path ends in a slash."""
        contents = self.files.contents
        beside = {f: contents[path] for f, path in self.found.items() if not f.endswith(".py")}
        own = self.files.on_disk(self._home) | {self._home + f: data for f, data in beside.items()}
        if self.wanted.artifacts:
            own = within_size(own, self.wanted.artifact_bytes)
        return own | {self._home + path: data for path, data in self.wanted.given.items()}

    def handed_in(self) -> dict[str, bytes]:
        """The files by path, also without the folder around them, and under the wanted names."""
        contents = self.files.contents
        files = dict(contents)
        for file, path in self.found.items():
            home = _home(path, file)
            files = {other.removeprefix(home): data for other, data in contents.items()} | files
        for file, path in self.found.items():
            files[file] = contents[path]
            if file.endswith(".py"):  # it may have come as a notebook, or in another encoding
                cells = self._library.document(path).cells
                files[file] = "\n".join(cell.text for cell in cells).encode("utf-8", "replace")
        return files

    @cached_property
    def _home(self) -> str:
        if self.notebook:
            return self.notebook.path.removesuffix(posixpath.basename(self.notebook.path))
        homes = (_home(path, file) for file, path in self.found.items() if file.endswith(".py"))
        return next(homes, "")

    def _module_code(self, name: str, code: Module) -> ModuleCode:
        lost = {each: Obstacle("syntax_error", why) for each, why in code.lost.items()}
        graded = name in self._library.chosen
        for each in self.wanted.names.get(name, ()) if graded else ():
            if each not in code.binders:
                lost[each] = self.why_unset(name, each)
        needs, path = code.needs_from_aside(), self._library.path(name)
        if path is None or path in self.wanted.given:
            path = self._home + (path or name.replace(".", "/") + ".py")
        elif graded and "." in name and not _is_named(path, file := name.replace(".", "/") + ".py"):
            path = path if path.endswith("__init__.py") else self._home + file  # as in its package
        return ModuleCode(
            path=path,
            steps=self.steps.of(name, aside=False),
            package=self._library.is_package(name),
            lost=lost,
            functions=tuple(n for n in code.functions() if n not in self.wanted.variables),
            aside=self.steps.of(name, aside=True) if needs else (),
            needs=tuple(needs),
            syntax_error=next(iter(code.errors), ""),
        )

    def _choose(self) -> dict[str, Choice]:
        choices: dict[str, Choice] = {}
        source = self.wanted.notebook  # beside one, a script is only a file that it may import
        scripts = [file for file in self.wanted.files if file.endswith(".py") and not source]
        asked = (*self.wanted.files, *self.wanted.artifacts)
        self._library.variables = self.wanted.variables
        self._library.several = len(scripts) > 1
        # A file with no graded name in it follows the others into their notebook.
        for file in sorted(asked, key=lambda f: not self.wanted.names.get(module_name(f))):
            others = [other for other in asked if other != file]
            chosen = [choice.path for choice in choices.values()]
            notebooks = [p for p in chosen if file in scripts and self._is_notebook(p)]
            taken = {*chosen, *self.wanted.given}.difference(notebooks)
            paths = [
                path
                for path in self.files.contents
                if path not in taken
                and (_is_named(path, file) or not any(_is_named(path, other) for other in others))
            ]
            preferred = self.files.preferred
            if file in scripts:
                names, only = self.wanted.names.get(module_name(file), ()), len(scripts) == 1
                choice = choose_code(self._library, paths, file, names, only, preferred)
                holders = [p for p in notebooks if self._library.cells_for(p, module_name(file))]
                if holders and (not choice or not names or choice.flags):
                    choice = Choice(holders[0], (f"Graded '{holders[0]}' as {file}.",))
            elif source and file == source.file:
                contents = {path: self.files.contents[path] for path in paths}
                choice, self.notebook = choose_notebook(contents, source, preferred) or (None, None)
            else:
                choice = choose_other(paths, file, preferred)
            if choice:
                choices[file] = choice
                self.notes += choice.notes
                self._flag(*choice.flags)
            if choice and file in scripts:
                self._library.chosen[module_name(file)] = choice.path
        order = map(module_name, scripts)
        self._library.chosen = {
            m: self._library.chosen[m] for m in order if m in self._library.chosen
        }
        return {file: choices[file] for file in asked if file in choices}

    def _is_notebook(self, path: str) -> bool:
        return path in self._library.chosen.values() and self._library.document(path).notebook

    def _describe(self) -> None:
        """Note what was done to read each file that will run."""
        for name, code in self.steps.modules.items():
            self.notes += code.notes[:20] + code.errors[:5]
            self.notes += [f"There are {len(code.errors) - 5} more."] if code.errors[5:] else []
            self.flags += code.flags[:20]
            if name not in self._library.chosen and (path := self._library.renamed.get(name)):
                self.notes.append(f"Read '{path}' as {name}.py.")
        for path in self._library.chosen.values():
            document = self._library.document(path)
            if document.damaged:
                message = f"'{path}' is damaged; the cells that could be read were graded."
                self._flag(Flag("damaged_notebook", message))
            if document.lacks_numpy:
                note = f"'{path}' uses np without importing it, so numpy was imported for it."
                self.notes.append(note)
            marks = (_KIT.search(cell.text) for cell in document.cells)
            self.kit = self.kit or next((mark[1] for mark in marks if mark), None)
        if unread := self.files.unread:
            self.notes.append(
                f"Too large or too many to be read: {_some(list(map(repr, unread)))}."
            )

    def _flag(self, *flags: Flag) -> None:
        self.flags += flags
        self.notes += [flag.message for flag in flags]

    def _nothing_gradable(self) -> str | None:
        files, wanted = self.files, self.wanted
        code_is_wanted = any(file.endswith(".py") for file in wanted.files)
        found = self._library.chosen if code_is_wanted else self.found
        if self.notebook if wanted.notebook else found:
            return None

        def shown(path: str) -> str:
            kind = None
            if path.casefold().endswith((".py", ".ipynb")) and path in files.contents:
                document = self._library.document(path)
                kind = "damaged" if document.damaged else document.unusable
                kind = kind or (
                    "which lacks its cells"
                    if wanted.notebook
                    else "which defines none of the graded functions"
                )
            elif path in files.contents:
                kind = describe(files.contents[path])
            return f"'{path}' ({kind})" if kind else f"'{path}'"

        paths = [*files.contents, *files.unread]
        listing = _some([*map(shown, paths[:8]), *paths[8:]])
        listing = listing or ("no readable file" if files.notes else "no files")
        expected = f"Expected {', '.join(wanted.files)}"
        expected += "" if wanted.notebook else ", or a notebook with the same functions"
        return " ".join(
            [f"Nothing could be graded. {expected}, but found {listing}.", *files.notes]
        )


def find(files: Files, wanted: Wanted) -> Submission:
    """Match the submitted files with the wanted ones. No submission makes this raise."""
    try:
        submission = Submission(files, wanted)
        submission.program  # noqa: B018
    except (RecursionError, MemoryError):
        problem = "The submission was not read: its code is nested too deeply."
        return Submission(Files({}, files.notes, problem), wanted)
    return submission


def _is_named(path: str, file: str) -> bool:
    return f"/{path}".casefold().endswith(f"/{file}".casefold())


def _home(path: str, file: str) -> str:
    """The folder, with its slash, that makes `path` the wanted `file`."""
    return (
        path[: -len(file)] if _is_named(path, file) else path.removesuffix(posixpath.basename(path))
    )


def _some(items: list[str]) -> str:
    return ", ".join(items[:8]) + (f" and {len(items) - 8} more" if items[8:] else "")


def _hint(code: Module, name: str, parameters: tuple[str, ...], is_variable: bool) -> str:
    import difflib

    for statement in code.statements:
        for node in ast.walk(statement.node) if isinstance(statement.node, DEFINITIONS) else ():
            if isinstance(node, DEFINITIONS) and node.name == name:
                return (
                    f" There is one at {statement.cell.name}, line {node.lineno}, but it is inside "
                    f"{statement.binds[0]}: move it to the left margin."
                )
    others = (n for n in code.binders if n not in code.graded)
    spare = {n.casefold(): n for n in others if bool(code.definition(n)) != is_variable}
    if near := difflib.get_close_matches(name.casefold(), spare, n=1, cutoff=0.75):
        return f" There is a {spare[near[0]]}: the name must match exactly."
    # An older name, such as least_squares_GD for mean_squared_error_gd.
    kin = [
        other
        for other in spare.values()
        if isinstance(own := code.definition(other), ast.FunctionDef)
        and len(own.args.args) == len(parameters) > 0
        and (
            (len(parameters) > 1 and tuple(a.arg for a in own.args.args) == parameters)
            or other.casefold().split("_")[-1] == name.casefold().split("_")[-1]
        )
    ]
    if not kin:
        return ""
    nearest = max(kin, key=lambda n: difflib.SequenceMatcher(None, n.lower(), name.lower()).ratio())
    return f" If your {nearest} is meant for it, rename that: the name must match exactly."
