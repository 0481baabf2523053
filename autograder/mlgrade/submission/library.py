"""The submitted files as Python would import them."""

import ast
import posixpath
import re
import sys
from collections.abc import Collection, Iterator, Mapping

from mlgrade.files import module_name
from mlgrade.submission.document import Cell, Document, read_document
from mlgrade.submission.module import Module
from mlgrade.submission.statement import Statement

# A submitted file never takes the place of one of these.
_INSTALLED = ("numpy", "matplotlib", "scipy", "sklearn", "pandas", "torch", "mlgrade", "mlref")
# What browsers, editors and course sites make of "utils.py".
_RENAMED = re.compile(r"(\w+)(?: ?\((\d{1,4})\)|[ -](\d{1,4}))?(?:\.py)+(?:\.txt)?", re.I)


class Library:
    """Reads and compiles each file once, when it is first needed."""

    def __init__(
        self,
        contents: Mapping[str, bytes],
        graded: Collection[str],
        forbidden: Collection[str],
        given: Mapping[str, bytes],
        scaffold: tuple[str, ...] = (),
    ) -> None:
        """`given` are the course's own files, which come before any copies that were handed in."""
        self.graded = graded
        self.variables: tuple[str, ...] = ()  # those of the graded names that hold a value
        self.several = False  # whether more than one module is asked for
        self.chosen: dict[str, str] = {}  # graded module -> submitted path
        self._contents = {**contents, **given}
        self._handed_in, self._given, self._scaffold = contents, given, scaffold
        self._reserved = {*_INSTALLED, "_checker", *forbidden}
        self._documents: dict[str, Document] = {}
        self._modules: dict[tuple[str, str | None], Module] = {}
        self._written: dict[str, tuple[str, str]] = {}  # module -> notebook, %%writefile target
        self._paths: dict[str, list[str]] = {}
        self._folders: set[str] = set()
        for path in self._contents:
            if path.lower().endswith(".py"):
                parts = path[:-3].removesuffix("/__init__").split("/")
                for start in range(len(parts)):
                    self._paths.setdefault(".".join(parts[start:]), []).append(path)
                    ends = range(start + 1, len(parts))
                    self._folders.update(".".join(parts[start:end]) for end in ends)
        copies = [(m, p) for p in contents if (m := _RENAMED.fullmatch(posixpath.basename(p)))]
        copies.sort(key=lambda copy: (-copy[1].count("/"), int(copy[0][2] or copy[0][3] or 0)))
        self.renamed = {  # module -> the file that is read in its place
            name: path
            for match, path in copies
            for name in (match[1], match[1].lower())
            if not (name in self._paths or name in self._folders or name in sys.stdlib_module_names)
        }
        self._paths |= {name: [path] for name, path in self.renamed.items()}

    def is_given(self, path: str) -> bool:
        """Whether this is the course's own file, unchanged unless it was too large to be read."""
        name, data = posixpath.basename(path), self._handed_in.get(path)
        ours = (own for other, own in self._given.items() if posixpath.basename(other) == name)
        return any(data is None or data == own or data.split() == own.split() for own in ours)

    def document(self, path: str) -> Document:
        """The file at `path`, split into code and prose."""
        if path not in self._documents:
            self._documents[path] = read_document(path, self._contents[path])
            for cell in self._documents[path].cells:
                if cell.writes:
                    self._written[_stem(cell.writes)] = (path, cell.writes)
        return self._documents[path]

    def code(self, path: str, name: str) -> Module:
        """The file at `path`, read as the module `name`."""
        every = self.document(path).cells
        if self.several and (own := self.cells_for(path, name)):
            return self._compiled((path, name), own)
        stem = name.rpartition(".")[2]
        cells = [cell for cell in every if cell.writes is None or _stem(cell.writes) == stem]
        return self._compiled((path, name if self.several else None), cells)

    def cells_for(self, path: str, name: str) -> list[Cell]:
        """The cells of a notebook that say that they are the module `name`."""
        cells = self.document(path).cells
        return [c for c in cells if c.writes and module_name(posixpath.normpath(c.writes)) == name]

    def path(self, name: str) -> str | None:
        """The file that holds the student's module `name`, if one does."""
        if name in self.chosen or name not in self._paths:
            return self.chosen.get(name)
        # As on the student's machine, a file beside the work comes first.
        homes = {posixpath.dirname(path) for path in self.chosen.values()}
        beside = {posixpath.join(home, *name.split(".")) + ".py" for home in homes}

        def rank(path: str) -> tuple[object, ...]:
            ours = path in self._given and module_name(path) == name
            return not ours, path not in beside, path not in self._given, path.count("/"), path

        return min(self._paths[name], key=rank)

    def module(self, name: str) -> Module | None:
        """What `import name` gives, if it is the student's own."""
        if not self.is_own(name):
            return None
        if path := self.path(name):
            return self.code(path, name)
        if name in self._written:
            path, target = key = self._written[name]
            return self._compiled(key, [c for c in self.document(path).cells if c.writes == target])
        return self._compiled(("", name), [])  # a folder without __init__.py

    def modules(self) -> dict[str, Module]:
        """The graded modules, and each of the student's that they may import."""
        found: dict[str, Module] = {}
        pending = list(self.chosen)
        for name in pending:
            if name not in found and (module := self.module(name)) is not None:
                found[name] = module
                pending += [name.rpartition(".")[0]] if "." in name else []
                pending += [each for s in module.statements for each in self.imported(name, s)]
        return found

    def imported(self, module: str, statement: Statement) -> Iterator[str]:
        """The full names of the modules that a statement of `module` may import."""
        for node in statement.imports:
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
                continue
            parts = module.split(".") + ([""] if self.is_package(module) else [])
            base = [*(parts[: -node.level] if node.level else []), *filter(None, [node.module])]
            yield from [".".join(base)] if base else []
            yield from (".".join([*base, alias.name]) for alias in node.names)

    def is_own(self, name: str) -> bool:
        """Whether `import name` means one of the student's files or folders."""
        known = name in self._paths or name in self._written or self.is_package(name)
        return name in self.chosen or (known and name.partition(".")[0] not in self._reserved)

    def is_package(self, name: str) -> bool:
        """Whether that module holds others."""
        paths = self._paths.get(name, [])
        if any(other.startswith(f"{name}.") for other in self.chosen):
            return True
        if name in self.chosen:
            return False
        return any(p.endswith("/__init__.py") for p in paths) if paths else name in self._folders

    def _compiled(self, key: tuple[str, str | None], cells: list[Cell]) -> Module:
        if key not in self._modules:
            self._modules[key] = Module(cells, self.graded, self._scaffold)
        return self._modules[key]


def _stem(path: str) -> str:
    return posixpath.basename(path).removesuffix(".py")
