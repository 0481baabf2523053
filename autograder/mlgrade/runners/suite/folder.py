"""The files of an assignment whose tests are a suite, sorted by who may have them."""

import ast
import hashlib
import re
from functools import cached_property
from pathlib import Path

from mlgrade.assignment.config import Limits
from mlgrade.assignment.model import Assignment
from mlgrade.errors import StaffError
from mlgrade.files import folder_files, module_name
from mlgrade.runners.suite.evidence import shared_names
from mlgrade.runners.suite.provided import provided_files
from mlgrade.runners.suite.sources import Sources, parse
from mlgrade.runners.suite.suite_code import definitions
from mlgrade.text import decode

DEFAULT_SECONDS = 10.0
# Staff's own, whatever a test mentions: answers, builds with the secret, and others' work.
_PRIVATE = re.compile(
    r"solution|tests|data|hidden|build|dist|out|nbgrader|submissions?|results|.*\.toml"
    r"|(autograder|student|submissions).*\.zip|(grades|marks|roster|upload)\.csv|\..*"
)


_STRING = re.compile(r"\"[^\"\n]*\"|'[^'\n]*'")


class SuiteFolder:
    """Paths are from the assignment's folder."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment, self.path = assignment, assignment.folder
        self.graded = tuple(module_name(f) for f in assignment.config.files if f.endswith(".py"))
        self.definitions = definitions(assignment)
        self.provided = provided_files(assignment)
        self.given = tuple(module_name(f) for f in assignment.given if f.endswith(".py"))
        self.solution = _solution(assignment)
        self.seconds = _seconds(assignment)

    @cached_property
    def sources(self) -> Sources:
        """The tests' own code."""
        code = {path: data for path, data in self._files.items() if path.endswith(".py")}
        return Sources({path: decode(data).replace("\r\n", "\n") for path, data in code.items()})

    @cached_property
    def data(self) -> dict[str, bytes]:
        """The tests' own data."""
        return {path: data for path, data in self._files.items() if not path.endswith(".py")}

    @cached_property
    def hidden(self) -> dict[str, bytes]:
        """The data that no worker gets unless the author insists."""
        return self._under("hidden")

    @cached_property
    def answers(self) -> frozenset[str]:
        """The modules of `sources`, other than files of tests, that define what is asked for."""
        asked = {name for names in self.definitions.values() for name in names} - {"main"}
        helpers = (
            (path, text)
            for path, text in self.sources.texts.items()
            if not re.fullmatch(r"(.*/)?(test.*|.*_test|conftest)\.py", path)
        )
        return frozenset(path for path, text in helpers if asked & _defined(text))

    @cached_property
    def shared(self) -> frozenset[str]:
        """The classes and the state in the course's modules, of which each process has its own."""
        given = self.provided | self.assignment.given
        modules = (parse(decode(data)) for path, data in given.items() if path.endswith(".py"))
        return frozenset(name for tree in modules for name in shared_names(tree))

    def digest(self) -> str:
        """It changes with the settings and with any code."""
        code = {**self._files, **self.provided, **{f"/{p}": d for p, d in self.solution.items()}}
        code = {path: data for path, data in code.items() if path.endswith(".py")}
        code["assignment.toml"] = (self.path / "assignment.toml").read_bytes()
        return hashlib.sha256(repr(sorted(code.items())).encode()).hexdigest()

    @cached_property
    def _files(self) -> dict[str, bytes]:
        """All of tests/, and whatever lies beside it that the code in there mentions."""
        files = self._under("tests")
        others = [p for p in sorted(self.path.iterdir()) if not _PRIVATE.fullmatch(p.name)]
        mentioned, new = {"conftest"}, dict(files)
        while new:
            text = " ".join(decode(data) for path, data in new.items() if path.endswith(".py"))
            imports = " ".join(re.findall(r"(?m)^\s*(?:from|import) .*", text))
            paths = re.findall(
                r"""(?<=['"/ ])[\w.-]*\w(?=['"/ ])""", " ".join(_STRING.findall(text))
            )
            mentioned.update(re.findall(r"\w+", imports), paths, (p.split(".")[0] for p in paths))
            found = [p for p in others if p.name.removesuffix(".py") in mentioned]
            others = [other for other in others if other not in found]
            new = {path: data for p in found for path, data in self._under(p.name).items()}
            files |= new
        taken = {*self.provided, *self.assignment.config.files}
        return {path: data for path, data in sorted(files.items()) if path not in taken}

    def _under(self, name: str) -> dict[str, bytes]:
        path = self.path / name
        if path.is_file():
            return {name: path.read_bytes()}
        if any((path / mark).exists() for mark in ("pyvenv.cfg", "autograder.zip", "grades.csv")):
            return {}
        return {f"{name}/{inner}": data for inner, data in folder_files(path).items()}


def _defined(text: str) -> set[str]:
    kinds = (ast.ClassDef, ast.FunctionDef)
    return {node.name for node in parse(text).body if isinstance(node, kinds)}


def _seconds(assignment: Assignment) -> float:
    text = decode((assignment.folder / "assignment.toml").read_bytes())
    given = re.search(r"""^[^#\n]*\bseconds["']?\s*=""", text, re.MULTILINE)
    seconds = assignment.config.limits.seconds  # the audit shortens it for mutants
    return seconds if given or seconds != Limits().seconds else DEFAULT_SECONDS


def _solution(assignment: Assignment) -> dict[str, bytes]:
    home: Path = assignment.folder / "solution"
    for file in assignment.config.files:
        if file.endswith(".py") and not (home / file).is_file():
            toml = assignment.folder / "assignment.toml"
            raise StaffError(f"{toml} names {file}, which solution/ lacks.")
    return folder_files(home)
