"""`%%module PATH`, by which one notebook stands for several files. Nothing is written to disk."""

import importlib
import linecache
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from mlgrade.files import module_name


class Cells:
    """Lets `import` find the modules that a notebook's cells hold."""

    def __init__(self, kit: Path) -> None:
        self._kit = kit
        self._texts: dict[str, tuple[str, str]] = {}  # by module: its file, and its code

    def __contains__(self, module: str) -> bool:
        return module in self._texts

    def define(self, line: str, cell: str) -> None:
        """Take a cell as a file. Whatever imports it gets the new code from now on."""
        file = line.strip()
        text = f"# %%module {file}\n{cell}"  # so that lines have their numbers in the cell
        compile(text, f"<{file}>", "exec")
        self._texts[module_name(file)] = file, text
        for name, module in list(sys.modules.items()):
            if name in self._texts or self._is_given(module):
                del sys.modules[name]

    def _is_given(self, module: object) -> bool:
        names = vars(module) if isinstance(module, ModuleType) else {}
        parts = str(names.get("__name__")).split(".")
        if any(own.partition(".")[0] == parts[0] for own in self._texts):
            return True
        homes = (self._kit.joinpath(*parts, "__init__.py"), self._kit / f"{'/'.join(parts)}.py")
        return parts[0] != "_checker" and str(names.get("__file__")) in map(str, homes)

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        """For Python's import system."""
        folder, loader = self._kit.joinpath(*name.split(".")), self
        is_package = any(other.startswith(f"{name}.") for other in self._texts)
        if name not in self._texts and (not is_package or folder.is_dir()):
            return None
        file = self._texts.get(name, ("__init__.py", ""))[0]
        spec = ModuleSpec(name, loader, origin=str(self._kit / file))  # type: ignore[arg-type]
        spec.has_location = True
        if file.endswith("__init__.py"):
            spec.submodule_search_locations = [str(folder)]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        """For Python's import system."""

    def exec_module(self, module: ModuleType) -> None:
        """For Python's import system."""
        file, text = self._texts.get(module.__name__, ("", ""))
        name = f"%%module {file}"
        linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
        exec(compile(text, name, "exec"), vars(module))


def cells() -> Cells | None:
    """The notebook's modules, if it is one that has any."""
    return next((finder for finder in sys.meta_path if isinstance(finder, Cells)), None)


def register(kit: Path, shell: Any) -> None:
    """Teach this IPython shell the cell magic."""
    if not (found := cells()):
        sys.meta_path.insert(0, found := Cells(kit))
    shell.register_magic_function(found.define, "cell", "module")


def names_in(modules: list[str]) -> dict[str, dict[str, Any]]:
    """The names of each of these modules whose cell has been run."""
    found = cells()
    return {m: vars(importlib.import_module(m)) for m in modules if found and m in found}
