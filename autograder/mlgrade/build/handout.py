"""handout.md, read into the parts that the web page and the notebooks both show."""

import ast
import re
from typing import Literal

from msgspec import Struct

from mlgrade.assignment.config import suggestion
from mlgrade.assignment.model import Assignment, CaseCheck, Question, in_kit
from mlgrade.assignment.parts import blanked, chosen_lines, chosen_text
from mlgrade.build.sources import lengths, stubs
from mlgrade.errors import StaffError
from mlgrade.grading.runner import Opened
from mlgrade.text import decode

Kind = Literal["text", "problem", "written", "experiment"]
_OURS = "our solution has"
_HEADINGS: dict[Kind, str] = {
    "problem": "Problems",
    "written": "Written questions",
    "experiment": "Experiments",
}


class Part(Struct, frozen=True):
    """Prose, or one block. All its text is Markdown."""

    kind: Kind
    body: str
    name: str = ""
    heading: str = ""
    facts: tuple[str, ...] = ()  # points and length
    stub: str = ""  # a problem's, which stands in for a missing body
    checked: bool = False  # whether a problem has public checks


def experiments_source(assignment: Assignment) -> tuple[str, ast.Module] | None:
    path = assignment.folder / "experiments.py"
    if not path.is_file():
        return None
    whole, parts = decode(path.read_bytes()), assignment.config.parts
    source = chosen_text(whole, parts, path)
    try:
        ast.parse(blanked(whole, parts, path))  # for the line of an error
        return source, ast.parse(source)
    except SyntaxError as error:
        raise StaffError(f"{path}, line {error.lineno}: {error.msg}.") from None


def experiments(assignment: Assignment) -> dict[str, str]:
    """Each experiment's name and title."""
    found = experiments_source(assignment)
    return {
        node.name: (ast.get_docstring(node) or node.name).splitlines()[0].removesuffix(".")
        for node in (found[1].body if found else ())
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_")
    }


def points(value: float) -> str:
    return f"{round(value, 2):g} point{'' if value == 1 else 's'}"


def read_handout(opened: Opened) -> list[Part]:
    """The handout's parts. Whatever it has no block for is added at the end."""
    assignment = opened.assignment
    path = assignment.folder / "handout.md"
    text = decode(path.read_bytes()) if path.is_file() else ""
    lines = chosen_lines(text, assignment.config.parts, path)
    blocks = _blocks(opened)
    parts = []
    if not re.match(r"\s*# ", "\n".join(lines.values())):
        parts.append(Part("text", f"# {assignment.config.title}"))
    left = {kind: dict(named) for kind, named in blocks.items()}
    for line, words, body in _split(lines, str(path)):
        if not words:
            parts += [Part("text", body)] if body else []
            continue
        where = f"{path}, line {line}"
        kind = next((kind for kind in blocks if kind == words[0].lower()), None)
        length = re.fullmatch(r"lines=(\d+)", words[-1]) if kind == "problem" else None
        if kind is None or len(words) != 2 + bool(length):
            raise StaffError(f"{where}: a block starts with ':::', {' or '.join(blocks)}, a name.")
        name, known = words[1], list(blocks[kind])
        if name not in known:
            raise StaffError(f"{where}: there is no {kind} '{name}'.{suggestion(name, known)}")
        if name not in left[kind]:
            raise StaffError(f"{where}: this is the second block for {name}.")
        part = left[kind].pop(name)
        both = "\n\n".join(filter(None, [body, part.body]))
        facts = part.facts
        if length:  # the author's figure, for a reference that does more than is asked
            facts = (*(f for f in facts if not f.startswith(_OURS)), f"about {length[1]} lines")
        parts.append(Part(kind, both, name, part.heading, facts, part.stub, part.checked))
    for kind, named in left.items():
        if named:
            more = len(named) < len(blocks[kind])
            parts.append(Part("text", f"## {_HEADINGS[kind]}{', continued' if more else ''}"))
            parts += named.values()
    return parts


def _rules(question: Question) -> list[str]:
    names = ", ".join(f"`{ban.label}`" for ban in question.bans)
    rules = [f"do not use {names}"] * bool(names)
    looped = any(isinstance(check, CaseCheck) and check.no_loops for check in question.checks)
    return rules + ["no Python loop over the examples"] * looped


def _blocks(opened: Opened) -> dict[Kind, dict[str, Part]]:

    assignment = opened.assignment
    asked, sizes = {q.name: q for q in assignment.questions}, lengths(assignment)
    problems = {}
    for stub in stubs(opened).values():
        for name, code in stub.definitions.items():
            question = asked.get(name)
            facts = [points(question.points)] if question else []
            if any(name == dropped.name for dropped in assignment.dropped):
                facts.append("Not graded")
            facts += _rules(question) if question else []
            if question and question.variable and not all(map(in_kit, question.checks)):
                facts.append("the public check says only whether it is set")
            if size := sizes.get(name):
                facts.append(f"{_OURS} {size} line{'' if size == 1 else 's'}")
            checked = bool(question and any(map(in_kit, question.checks)))
            problems[name] = Part(
                "problem", "", name, f"Problem: `{name}`", (*facts,), code, checked
            )
    return {
        "problem": problems,
        "written": {
            w.id: Part(
                "written", w.prompt.strip(), w.id, f"Written: {w.title}", (points(w.points),)
            )
            for w in assignment.written
        },
        "experiment": {
            name: Part("experiment", "", name, f"Experiment: {title}")
            for name, title in experiments(assignment).items()
        },
    }


def _split(numbered: dict[int, str], file: str) -> list[tuple[int, list[str], str]]:
    """Each stretch of the text: its first line's number, the words after `:::`, and its body."""
    stretches: list[tuple[int, list[str], list[str]]] = [(1, [], [])]
    fence = ""
    for number, line in numbered.items():
        marks = re.match(r" {0,3}(`{3,}|~{3,})", line)
        if marks and marks[1].startswith(fence):
            fence = "" if fence else marks[1]
        block = None if fence else re.fullmatch(r" {0,3}:{3,}(.*)", line)
        if not block:
            stretches[-1][2].append(line)
            continue
        words, (start, opened, _) = block[1].split(), stretches[-1]
        if words and opened:
            raise StaffError(f"{file}, line {start}: this block is not closed by a ':::' line.")
        if not words and not opened:
            raise StaffError(f"{file}, line {number}: this ':::' closes no block.")
        stretches.append((number, words, []))
    if stretches[-1][1]:
        raise StaffError(
            f"{file}, line {stretches[-1][0]}: this block is not closed by a ':::' line."
        )
    return [
        (start, words, "\n".join(lines).strip("\n").rstrip()) for start, words, lines in stretches
    ]
