"""An assignment's files in an nbgrader course."""

import ast
import itertools
import re
from collections.abc import Mapping
from typing import Any

from mlgrade.build.handout import Part, read_handout
from mlgrade.build.notebook import Cell, cell, notebook
from mlgrade.build.pieces import Piece
from mlgrade.build.sources import solution_files, stubs
from mlgrade.build.statements import Definition, has_docstring, reachable
from mlgrade.grading.runner import Opened
from mlgrade.nbgrader import AUTOGRADERS

_BESIDE = ("_checker/", "data/", "experiments.py", "handout.html", "requirements.txt")


def course_files(opened: Opened, kit: Mapping[str, bytes], autograder: bytes) -> dict[str, bytes]:
    """nbgrader releases whatever is beside the source notebook, so only kit files go there."""
    name = opened.assignment.name
    files = {
        f"source/{name}/{p}": data
        for p, data in kit.items()
        if p.startswith(_BESIDE) or p in opened.assignment.given
    }
    files[f"source/{name}/{name}.ipynb"] = _source_notebook(opened)
    files[f"{AUTOGRADERS}/{name}.zip"] = autograder
    return files


def _source_notebook(opened: Opened) -> bytes:
    assignment = opened.assignment
    points = {question.name: question.points for question in assignment.questions}
    # nbgrader refuses to remove a cell once there are submissions, so a dropped one stays at 0.
    points |= {question.name: 0.0 for question in assignment.dropped}
    written = {question.id: question for question in assignment.written}
    files, texts = stubs(opened), solution_files(assignment)
    solutions = {file: _Solution(texts[file], set(points)) for file in files}
    blanks = itertools.count(1)

    def code_cell(file: str, piece: Piece) -> Cell:
        text = piece.solved or piece.stub
        for name in () if piece.solved else piece.names:
            stub = files[file].definitions[name]
            text = text.replace(stub, solutions[file].marked(name, stub))
        if len(files) > 1:
            return cell("code", text, nbgrader=_marks(f"file-{file}", solution=True))
        if not piece.names and text == piece.stub:
            return cell("code", text)
        label = f"code-{piece.names[0]}" if piece.names else f"blank-{next(blanks)}"
        return cell("code", text, nbgrader=_marks(label, solution=True))

    def places(part: Part) -> list[Cell]:
        name = part.name
        if part.kind == "written":
            model = written[name].answer.strip()
            text = f"### Answer: {name}\n\nBEGIN SOLUTION\n{model}\nEND SOLUTION"
            marks = _marks(f"answer-{name}", solution=True, points=written[name].points)
            return [cell("markdown", text, nbgrader=marks)]
        # No bare name is imported, since it could replace a helper of the student's.
        call = f'mlgrade.nbgrader.score("{assignment.name}", "{name}", {float(points[name])})'
        text = (
            f"# Your mark for {name} appears here after grading.\n### BEGIN HIDDEN TESTS\n"
            f"import mlgrade.nbgrader\n{call}\n### END HIDDEN TESTS"
        )
        marks = _marks(f"test-{name}", solution=False, points=points[name])
        return [cell("code", text, nbgrader=marks)]

    return notebook(opened, read_handout(opened), code_cell, places)


def _marks(name: str, *, solution: bool, points: float | None = None) -> dict[str, Any]:
    return {
        "schema_version": 3,
        "grade_id": re.sub(r"[^\w-]", lambda found: f"-{ord(found[0]):x}", name, flags=re.ASCII),
        "grade": points is not None,
        "solution": solution,
        "locked": not solution,
        "task": False,
        **({} if points is None else {"points": float(points)}),
    }


class _Solution:
    """Hands out the solution a question at a time, each helper with the first that needs it."""

    def __init__(self, source: str, questions: set[str]) -> None:
        self._lines, body = source.split("\n"), ast.parse(source).body
        self._own = {n.name: n for n in body if isinstance(n, Definition) and n.name in questions}
        self._left = [node for node in body if node not in self._own.values()]

    def marked(self, name: str, stub: str) -> str:
        """The stub, with all of the solution between the marks that nbgrader cuts at."""
        node = self._own.get(name)
        used, _ = reachable([*self._left, *filter(None, [node])], [name])
        helpers = [self._text(each) for each in used if each is not node]
        self._left = [each for each in self._left if each not in used]
        start = stub.rfind("raise NotImplementedError")
        if start < 0:  # a class with nothing to write, such as an exception
            return f"{stub}\n### BEGIN SOLUTION\n{chr(10).join(helpers)}\n### END SOLUTION"
        head, last = stub[:start], stub[start:].partition("\n")
        indent = head.rpartition("\n")[2]
        body = node.body[has_docstring(node) :] if isinstance(node, ast.FunctionDef) else []
        if node and body and not node.decorator_list and body[0].lineno > node.lineno:
            own = "\n".join(self._lines[body[0].lineno - 1 : node.end_lineno])
            pieces = [own, *helpers] if body[0].col_offset == len(indent) else []
        else:
            pieces = []
        # Anything but a plain function is defined again, whole.
        pieces = pieces or [indent + last[0], *helpers, *([self._text(node)] if node else [])]
        solution = "\n\n\n".join(pieces)
        return f"{head}### BEGIN SOLUTION\n{solution}\n{indent}### END SOLUTION{last[1]}{last[2]}"

    def _text(self, node: ast.stmt) -> str:
        start = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
        return "\n".join(self._lines[start - 1 : node.end_lineno])
