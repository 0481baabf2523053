"""The stubs that students start from and the solution that staff keep, both from the reference."""

import ast
import inspect
import textwrap
from collections.abc import Collection

from msgspec import Struct

from mlgrade.assignment.model import Assignment, Question
from mlgrade.assignment.parts import chosen_text
from mlgrade.assignment.scaffold import Scaffold, bound, read_scaffold
from mlgrade.assignment.solution import scaffolds
from mlgrade.build.kept_imports import kept_imports
from mlgrade.build.pieces import Piece, pieces
from mlgrade.build.standalone import standalone
from mlgrade.build.statements import Definition, has_docstring, reachable
from mlgrade.build.stubs import stub_parts
from mlgrade.errors import StaffError
from mlgrade.files import folder_files, module_name
from mlgrade.grading.runner import Opened
from mlgrade.model.notebook import notebook_text
from mlgrade.text import decode


class Stub(Struct, frozen=True):
    """One of the student's files, in the pieces that a notebook spreads over its cells."""

    docstring: str
    preamble: str
    definitions: dict[str, str]
    stamp: str  # the comment that says which kit it is from, if the assignment has an id for that
    pieces: tuple[Piece, ...] = ()  # all of a file with markers, which has no preamble
    scaffold: Scaffold | None = None

    def text(self, *, solved: bool = False) -> str:
        """The whole file. Only one with markers can be `solved`."""
        if not self.scaffold:
            top = "\n\n".join(filter(None, [self.docstring, self.stamp, self.preamble]))
            return "\n\n\n".join([top, *self.definitions.values()]) + "\n"
        lines = self.scaffold.text(solved=solved).split("\n")
        tree = ast.parse("\n".join(lines))
        end = tree.body[0].end_lineno or 0 if has_docstring(tree) else lines[0].startswith("#!")
        parts = ["\n".join(lines[:end]), self.stamp, "\n".join(lines[end:]).lstrip("\n")]
        return "\n\n".join(filter(None, parts)) + "\n"


def solution_files(assignment: Assignment) -> dict[str, str]:
    """The text of a submission that earns full marks and needs no reference package."""
    config = assignment.config
    files = {
        path: decode(data).replace("\r\n", "\n")
        for path, data in folder_files(assignment.folder / "solution").items()
        if path.endswith(".py") or path in config.files
    }
    if source := assignment.notebook:
        return files | {source.file: notebook_text(source, solved=True)}
    if config.reference:
        return files | {code_files(assignment)[0]: standalone(config.reference)}
    if missing := [file for file in code_files(assignment) if file not in files]:
        raise StaffError(
            f"{assignment.folder / 'assignment.toml'} names {missing[0]}, which solution/ lacks."
        )
    return files


def artifact_files(assignment: Assignment) -> dict[str, bytes]:
    """What the solution hands in for its code to load."""
    folder = assignment.folder / "solution"
    return {name: (folder / name).read_bytes() for name in assignment.config.artifacts}


def code_files(assignment: Assignment) -> list[str]:
    return [file for file in assignment.config.files if file.endswith(".py")]


def stub_files(opened: Opened) -> dict[str, str]:
    """Each Python file that the student hands in, with every body left to write."""
    if source := opened.assignment.notebook:
        return {source.file: notebook_text(source)}
    return {file: stub.text() for file, stub in stubs(opened).items()}


def stubs(opened: Opened) -> dict[str, Stub]:
    assignment = opened.assignment
    solution = solution_files(assignment)
    everything, outline = (*assignment.questions, *assignment.dropped), assignment.outline
    stamp = f"# mlgrade kit: {outline.kit_id}" if outline.kit_id else ""
    found, marked = {}, scaffolds(assignment)
    offered: dict[str, Collection[str] | None] = {**outline.definitions}
    offered |= {module_name(f): None for f in (*assignment.given, *marked) if f.endswith(".py")}
    withheld = {module_name(file) for file in solution if not file.endswith("__init__.py")}
    withheld = (withheld - offered.keys()).union(assignment.config.forbidden_imports)
    for file in code_files(assignment):
        path = assignment.folder / "solution" / file
        source = chosen_text(solution[file], assignment.config.parts, path)
        tree = _parse(assignment, file, source)
        defined = [node.name for node in tree.body if isinstance(node, Definition)]
        asked = {q.name: q for q in everything if q.module == module_name(file)}
        names = [n for n in outline.definitions[module_name(file)] if n in asked or n[0] != "_"]
        if file in marked and (scaffold := read_scaffold(source, path, names)):
            cells = pieces(scaffold, names)
            own = {name: piece.stub for piece in cells for name in piece.names}
            found[file] = Stub(
                "", "", dict.fromkeys(asked, "") | own, stamp, tuple(cells), scaffold
            )
            continue
        values = {q.name: f"{q.name} = ..." for q in asked.values() if q.variable}
        absent = (q for q in asked.values() if q.name not in (*defined, *values))
        source += "".join(f"\n{_definition(q)}" for q in absent)
        imports = kept_imports(file, tree, offered, withheld)
        docstring, preamble, own = stub_parts(source, names, f"solution/{file}", imports)
        found[file] = Stub(docstring, preamble, own | values, stamp)
    return found


def _parse(assignment: Assignment, file: str, source: str) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError as error:
        path = assignment.folder / "solution" / file
        raise StaffError(f"{path}, line {error.lineno}: {error.msg}.") from None


def _definition(question: Question) -> str:
    """Source for a question that its file imports or assigns, and does not define."""
    assert question.reference
    if getattr(question.reference, "__name__", "") == question.name:
        try:
            return textwrap.dedent(inspect.getsource(question.reference))
        except (OSError, TypeError):
            pass
    return f"def {question.name}({', '.join(question.parameters)}): pass"


def lengths(assignment: Assignment) -> dict[str, int]:
    """How many lines of code the reference takes for each question, its own helpers included."""
    solution, found = solution_files(assignment), dict[str, int]()
    asked = {q.name for q in (*assignment.questions, *assignment.dropped)}
    marked = scaffolds(assignment)
    for file in code_files(assignment):
        if scaffold := marked.get(file):
            found |= _marked_lengths(scaffold, asked)
            continue
        lines = solution[file].split("\n")
        body = _parse(assignment, file, solution[file]).body
        for name in asked:
            own = [n for n in body if getattr(n, "name", name) not in asked - {name}]
            used = [node for node in reachable(own, [name])[0] if isinstance(node, Definition)]
            if used:
                found[name] = sum(_length(node, lines) for node in used)
    return found


def _marked_lengths(scaffold: Scaffold, asked: set[str]) -> dict[str, int]:
    """Only what lies between markers counts."""
    code = [n for n, line in enumerate(scaffold.lines, 1) if line.strip()[:1] not in ("", "#")]
    return {
        name: sum(first <= number <= last and scaffold.hides(number) for number in code)
        for node in ast.parse("\n".join(scaffold.lines)).body
        for first, last in [scaffold.whole(node)]
        for name in asked.intersection(bound(node))
    }


def _length(node: Definition, lines: list[str]) -> int:
    count = 0
    for statement in node.body[has_docstring(node) :]:
        if isinstance(statement, Definition):
            count += 1 + _length(statement, lines)
        else:
            span = lines[statement.lineno - 1 : statement.end_lineno]
            count += sum(line.strip()[:1] not in ("", "#") for line in span)
    return count
