"""Searches the student kit for what only staff may see."""

import ast
import contextlib
import html
import inspect
import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

import mlgrade
from mlgrade.assignment.model import Assignment, CaseCheck, PropertyCheck, in_kit
from mlgrade.assignment.solution import scaffolds
from mlgrade.audit.impostors import digest
from mlgrade.audit.record import Finding, failure, warning
from mlgrade.build.statements import reachable
from mlgrade.files import folder_files
from mlgrade.grading.runner import Opened
from mlgrade.runners.authored.key import Key
from mlgrade.text import decode
from mlgrade.values.registry import plain
from mlgrade.values.tensors import is_tensor

# In characters other than white space. Short lines recur by chance, so most of a text must be
# there before it counts as leaked; one long line is worth a look.
_SHORT_LINE, _LONG_LINE, _MOST = 10, 45, 0.6
_ENGINE = Path(mlgrade.__file__).parent


def leaks(
    opened: Opened, kit: Mapping[str, bytes], solution: Mapping[str, str], more: Iterable[str] = ()
) -> Iterator[Finding]:
    """Staff's code, answers or secret in any file of the kit. `more` names are asked for too."""
    texts = {path: _squeezed(_text(path, data)) for path, data in kit.items()}
    texts = {path: text for path, text in texts.items() if not _is_engine(path, kit[path])}
    for question, what, lines, least in _private(opened.assignment, solution, more):
        telling = [line for line in lines if len(_squeezed(line)) >= _SHORT_LINE]
        for path, text in texts.items():
            found = [line for line in telling if _squeezed(line) in text]
            shown = "\n".join(line.strip() for line in found[:5])
            if _size(found) >= max(least, _MOST * _size(telling)):
                yield failure("leak", question, f"The kit's {path} holds {what}.", shown)
            elif any(len(_squeezed(line)) >= _LONG_LINE for line in found):
                yield warning("leak", question, f"The kit's {path} holds part of {what}.", shown)
    for path, data in kit.items():
        if opened.secret and opened.secret.encode() in data:
            yield failure("leak", "", f"The kit's {path} holds the course secret.")


def leaked_inputs(key: Key, kit: Mapping[str, bytes]) -> Iterator[Finding]:
    """An array of a hidden case in any file of the kit."""
    for question, what, needles in _private_bytes(key):
        for path, data in kit.items():
            if any(needle in data for needle in needles):
                yield failure("leak", question, f"The kit's {path} holds {what}.")


def leaked_files(opened: Opened, kit: Mapping[str, bytes]) -> Iterator[Finding]:
    """A file of hidden/ that the kit has too."""
    shipped = {data: path for path, data in kit.items()}
    for name, data in folder_files(opened.assignment.folder / "hidden").items():
        if data.strip() and data in shipped:
            yield failure("leak", "", f"The kit's {shipped[data]} is a copy of hidden/{name}.")


def _is_engine(path: str, data: bytes) -> bool:
    own = _ENGINE / path.rpartition("mlgrade/")[2]
    return "mlgrade/" in path and own.is_file() and own.read_bytes() == data


def _text(path: str, data: bytes) -> str:
    text = decode(data) if data[:2] in (b"\xff\xfe", b"\xfe\xff") else data.decode(errors="replace")
    if path.endswith(".ipynb"):
        with contextlib.suppress(ValueError, LookupError, TypeError):
            return "\n".join("".join(cell["source"]) for cell in json.loads(text)["cells"])
    return html.unescape(text) if path.endswith(".html") else text


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _size(lines: Iterable[str]) -> int:
    return sum(len(_squeezed(line)) for line in lines)


def _private(
    assignment: Assignment, solution: Mapping[str, str], more: Iterable[str]
) -> Iterator[tuple[str, str, list[str], int]]:
    """Each private text: its question, a name for it, its lines, and how much of it is a leak."""
    marked = scaffolds(assignment)
    whole = (
        t
        for f, t in solution.items()
        if f.endswith(".py") and f not in {*marked, *assignment.given}
    )
    trees = [(text, ast.parse(text)) for text in whole]
    asked = {question.name for question in (*assignment.questions, *assignment.dropped)} | {*more}
    # What a scaffold ships may resemble a blank, a mistake or a variant, and is meant to be seen.
    shipped = _squeezed("".join(scaffold.text() for scaffold in marked.values()))

    def unshipped(lines: list[str]) -> list[str]:
        return [line for line in lines if _squeezed(line) not in shipped]

    for file, scaffold in marked.items():
        for region in scaffold.regions:
            lines = scaffold.lines[region.first - 1 : region.last]
            code = [line.partition("  #")[0] for line in lines if line.strip()[:1] != "#"]
            what = f"the solution at solution/{file}, line {region.first}"
            yield "", what, unshipped(code), 2 * _SHORT_LINE
    for text, tree in trees:
        helpers = reachable(tree.body, asked)[0]
        for node in tree.body:
            if not isinstance(node, ast.FunctionDef | ast.ClassDef):
                continue
            what = f"the solution of {node.name}"
            if node.name in asked:
                yield node.name, what, _body(node, text), _SHORT_LINE
                hint = re.split(r"(?m)^\s*Solution:", ast.get_docstring(node) or "", maxsplit=1)[1:]
                yield node.name, "its 'Solution:' note", "".join(hint).splitlines(), _LONG_LINE
            elif node in helpers and node.name.startswith("_"):
                yield "", what, _body(node, text), _LONG_LINE
    for q in assignment.questions:
        staff: list[tuple[str, Any]] = [
            *((f"the mistake {mistake.id}", mistake.function) for mistake in q.mistakes),
            *(("a variant", variant) for variant in q.variants),
            *((f"the check '{c.title}'", c.run) for c in q.checks if isinstance(c, PropertyCheck)),
        ]
        for what, function in staff:
            with contextlib.suppress(OSError, TypeError, SyntaxError):  # a lambda or a partial
                text = textwrap.dedent(inspect.getsource(function))
                yield (
                    q.name,
                    f"the code of {what}",
                    unshipped(_body(ast.parse(text), text)),
                    _LONG_LINE,
                )
    for written in assignment.written:
        for what, text in (("model answer", written.answer), ("rubric", written.rubric)):
            lines = [s for s in text.splitlines() if _squeezed(s) not in _squeezed(written.prompt)]
            yield "", f"the {what} of {written.id}", lines, 2 * _SHORT_LINE


def _body(node: ast.AST, text: str) -> list[str]:
    """The lines of each function's body, without its docstring."""
    lines, numbers = text.split("\n"), set[int]()
    for function in ast.walk(node):
        if isinstance(function, ast.FunctionDef):
            for statement in function.body[ast.get_docstring(function) is not None :]:
                numbers.update(range(statement.lineno, (statement.end_lineno or 0) + 1))
    code = (lines[number - 1].partition("  #")[0].strip() for number in sorted(numbers))
    return [line for line in code if not line.startswith(("def ", "import ", "from ", "raise "))]


def _private_bytes(key: Key) -> Iterator[tuple[str, str, list[bytes]]]:
    checks = [
        (question, check)
        for question in key.assignment.questions
        for check in question.checks
        if isinstance(check, CaseCheck)
    ]
    cases = {(q.name, check.title): key.cases(q, check) for q, check in checks}
    public = b"".join(
        digest((case.args, case.answer, case.expected))
        for q, check in checks
        if in_kit(check)
        for case in cases[q.name, check.title]
    )
    for q, check in checks:
        if not in_kit(check):
            arrays = (a for case in cases[q.name, check.title] for a in _arrays(case.args))
            needles = [array.tobytes() for array in arrays if array.tobytes() not in public]
            yield q.name, f"an input of the hidden check '{check.title}'", needles


def _arrays(value: Any) -> Iterator[Any]:
    """The arrays in `value` that are too particular to recur by chance."""
    if isinstance(value, tuple | list):
        for part in value:
            yield from _arrays(part)
    elif is_tensor(value):
        yield from _arrays(plain(value))
    elif isinstance(value, np.ndarray) and value.dtype.kind == "f":
        finite = value[np.isfinite(value)]
        if len(np.unique(finite[finite % 0.25 != 0])) >= 4:
            yield value
