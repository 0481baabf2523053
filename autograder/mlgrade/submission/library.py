"""The submitted files as Python would import them."""

import ast
import posixpath
import re
import sys
from collections.abc import Collection, Mapping

from mlgrade.submission.document import Cell, Document, read_document
from mlgrade.submission.effects import Effects
from mlgrade.submission.module import Module

# A submitted file never stands in for one of these.
_INSTALLED = ("numpy", "matplotlib", "scipy", "sklearn", "pandas", "mlgrade", "mlref", "_checker")
# What browsers, editors and course sites make of "utils.py".
_RENAMED = re.compile(r"(\w+)(?: ?\((\d{1,4})\)|[ -](\d{1,4}))?(?:\.py)+(?:\.txt)?", re.I)


class Library:
    """Reads and compiles each file once, when it is first needed."""

    def __init__(
        self, contents: Mapping[str, bytes], graded: Collection[str], forbidden: Collection[str]
    ) -> None:
        self.contents, self.graded = contents, graded
        self.reserved = {*_INSTALLED, *forbidden}
        self.chosen: dict[str, str] = {}  # graded module -> submitted path
        self._documents: dict[str, Document] = {}
        self._modules: dict[tuple[str, str | None], Module] = {}
        self._effects: dict[Module, Effects] = {}
        self._written: dict[str, tuple[str, str]] = {}  # module -> notebook, %%writefile target
        self._paths: dict[str, list[str]] = {}
        self._folders: set[str] = set()
        for path in contents:
            if path.lower().endswith(".py"):
                parts = path[:-3].removesuffix("/__init__").split("/")
                for start in range(len(parts)):
                    self._paths.setdefault(".".join(parts[start:]), []).append(path)
                    ends = range(start + 1, len(parts))
                    self._folders.update(".".join(parts[start:end]) for end in ends)
        copies = [(m, p) for p in contents if (m := _RENAMED.fullmatch(posixpath.basename(p)))]
        copies.sort(key=lambda copy: (-copy[1].count("/"), int(copy[0][2] or copy[0][3] or 0)))
        self.renamed = {  # module -> the file that stands in for it
            name: path
            for match, path in copies
            for name in (match[1], match[1].lower())
            if not (name in self._paths or name in self._folders or name in sys.stdlib_module_names)
        }
        self._paths |= {name: [path] for name, path in self.renamed.items()}

    def document(self, path: str) -> Document:
        if path not in self._documents:
            self._documents[path] = read_document(path, self.contents[path])
            for cell in self._documents[path].cells:
                if cell.writes:
                    self._written[_stem(cell.writes)] = (path, cell.writes)
        return self._documents[path]

    def code(self, path: str, name: str) -> Module:
        """The file at `path`, read as the module `name`."""
        cells = [
            cell
            for cell in self.document(path).cells
            if cell.writes is None or _stem(cell.writes) == name.rpartition(".")[2]
        ]
        return self._compiled((path, None), cells)

    def module(self, name: str) -> Module | None:
        """What `import name` gives, if it is the student's own."""
        if name in self.chosen:
            return self.code(self.chosen[name], name)
        if not self.is_own(name):
            return None
        if name in self._paths:
            # As on the student's machine, a file beside the work comes first.
            homes = {posixpath.dirname(path) for path in self.chosen.values()}
            beside = {posixpath.join(home, *name.split(".")) + ".py" for home in homes}
            path = min(self._paths[name], key=lambda p: (p not in beside, p.count("/"), p))
            return self.code(path, name)
        if name in self._written:
            path, target = key = self._written[name]
            return self._compiled(key, [c for c in self.document(path).cells if c.writes == target])
        return self._compiled(("", name), [])  # a folder without __init__.py

    def is_own(self, name: str) -> bool:
        known = name in self._paths or name in self._written or self.is_package(name)
        return name in self.chosen or (known and name.partition(".")[0] not in self.reserved)

    def is_package(self, name: str) -> bool:
        paths = self._paths.get(name, [])
        if any(other.startswith(f"{name}.") for other in self.chosen):
            return True
        if name in self.chosen:
            return False
        return any(p.endswith("/__init__.py") for p in paths) if paths else name in self._folders

    def effects(self, module: Module) -> Effects:
        if module not in self._effects:
            self._effects[module] = Effects(module)
        return self._effects[module]

    def number(self, module: Module) -> int:
        """A number for a module that does not depend on the order in which files were read."""
        path, target = next(key for key, each in self._modules.items() if each is module)
        index = sorted(self.contents).index(path)
        if target is None:
            return index
        cells = [cell.writes for cell in self.document(path).cells]
        return index + len(self.contents) * (1 + cells.index(target))

    def _compiled(self, key: tuple[str, str | None], cells: list[Cell]) -> Module:
        if key not in self._modules:
            self._modules[key] = Module(cells, self.graded, self.is_own)
            self._drop_stubs(self._modules[key])
        return self._modules[key]

    def _drop_stubs(self, code: Module) -> None:
        for unit in code.units:
            if isinstance(unit.node, ast.ImportFrom) and not unit.main:
                names = sorted(self.graded if "*" in unit.facts.binds else unit.facts.binds)
                stubs = [name for name in names if name in self.graded and code.ends_as_stub(name)]
                source = self.module(unit.node.module or "") if stubs else None
                for name in stubs:
                    if source and source.is_written(name):
                        code.drop_stub(name, unit)


def _stem(path: str) -> str:
    return posixpath.basename(path).removesuffix(".py")
