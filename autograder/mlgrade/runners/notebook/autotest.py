"""Turns nbgrader's AUTOTEST lines into assertions, with the values that the solution gives."""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from mlgrade.errors import StaffError
from mlgrade.model.notebook import Source, Test
from mlgrade.runners.notebook.compiling import compile_test
from mlgrade.runners.notebook.schedule import TestStep
from mlgrade.runners.notebook.session import Session
from mlgrade.text import decode

TEMPLATES = "autotests.yml"
_LINE = re.compile(r"^[ \t]*#(.*?)AUTOTEST(.*)$", re.MULTILINE)
_TYPE = {"test": "type({{snippet}})", "fail": "{{snippet}} has the wrong type"}
# For a course without templates of its own.
_USUAL: dict[str, Any] = {
    "setup": "import hashlib",
    "hash": "hashlib.sha256(('{{salt}}' + {{snippet}}).encode()).hexdigest()",
    "dispatch": "type({{snippet}})",
    "normalize": "str({{snippet}})",
    "check": 'assert {{snippet}} == "{{value}}", "{{message}}"',
    "templates": {
        "default": [_TYPE, {"test": "{{snippet}}", "fail": "{{snippet}} is wrong"}],
        "float": [_TYPE, {"test": "round({{snippet}}, 2)", "fail": "{{snippet}} is wrong"}],
    },
}


def has_autotests(source: Source) -> bool:
    """Whether some test has a line that is still to be expanded."""
    cases = (case for test in source.tests for case in test.cases)
    return source.tool == "nbgrader" and any(_LINE.search(case.code) for case in cases)


def expand(source: Source, folder: Path, solution: Session) -> Source:
    """The source with each AUTOTEST line replaced, in its tests and in the students' cells."""
    templates, tests = _templates(folder / TEMPLATES, source), {t.name: t for t in source.tests}
    made: dict[str, list[tuple[str, str]]] = {}  # by test: each line, with what replaces it

    def at_test(step: TestStep) -> None:
        case = tests[step.name].cases[-1]
        where = f"{folder / source.file}, cell {case.cell}"

        def run(code: str) -> str:
            try:
                result = solution.test((step.name, code), "cell", compile_test("it", "cell", code))
            except SyntaxError as error:
                raise StaffError(f"{where}: {error}") from None
            if result.failure and _LINE.search(case.code):
                raise StaffError(f"{where}: the solution fails AUTOTEST: {result.failure.message}.")
            return result.shown

        made[step.name], start = [], 0
        for line in _LINE.finditer(case.code):
            run(case.code[start : line.start()])
            made[step.name].append((line[0], _assertions(line, templates, run)))
            start = line.end()
        run(case.code[start:])

    solution.run(len(solution.steps), at_test)

    def filled(text: str, name: str) -> str:
        rest = iter(made[name])  # the visible lines are among all, in the same order
        new = _LINE.sub(lambda line: next(code for old, code in rest if old == line[0]), text)
        return new if new == text else f"{new}\n{templates.get('success') or ''}".rstrip()

    def filled_test(test: Test) -> Test:
        cases = (replace(case, code=filled(case.code, test.name)) for case in test.cases)
        return replace(test, cases=tuple(cases))

    cells = (
        replace(c, text=(text := filled(c.text, c.tests[0])), solved=text) if c.tests else c
        for c in source.cells
    )
    return replace(source, cells=tuple(cells), tests=tuple(map(filled_test, source.tests)))


def _templates(path: Path, source: Source) -> dict[str, Any]:
    if not path.is_file():
        return _USUAL
    import yaml

    try:
        kernels = yaml.safe_load(decode(path.read_bytes()))
        names = (source.metadata.get("kernelspec", {}).get("name"), "python3", "python")
        own: dict[str, Any] = kernels[next((n for n in names if n in kernels), "python3")]
        for tests in (own["templates"]["default"], *own["templates"].values()):
            _ = (
                own["dispatch"],
                own["normalize"],
                own["check"],
                [t["test"] + t["fail"] for t in tests],
            )
    except (yaml.YAMLError, TypeError, AttributeError) as error:
        raise StaffError(f"{path} cannot be read: {' '.join(str(error).split())}.") from None
    except KeyError as error:
        raise StaffError(f"{path} lacks the key {error}.") from None
    return {"hash": _USUAL["hash"].replace("hashlib", "__import__('hashlib')"), **own}


def _assertions(line: re.Match[str], templates: dict[str, Any], run: Callable[[str], str]) -> str:
    import jinja2

    def render(template: str, snippet: str, **fields: str) -> str:
        return str(jinja2.Template(template).render(snippet=snippet, **fields))

    run(setup := templates.get("setup") or "")
    lines = [setup]
    for snippet in filter(None, map(str.strip, line[2].split(";"))):
        kind = re.sub(
            r"<class '(.*)'>|'(.*)'", r"\1\2", run(render(templates["dispatch"], snippet))
        )
        for test in templates["templates"].get(kind, templates["templates"]["default"]):
            code = render(templates["normalize"], render(test["test"], snippet))
            if "HASHED" in line[1]:
                salt = hashlib.sha256(code.encode()).hexdigest()[:8]
                code = render(templates["hash"], code, salt=salt)
            value = run(code)
            value = value[1:-1].replace('"', '\\"') if value[:1] in "'\"" else value
            message = render(test["fail"], snippet).replace("\\", "\\\\").replace('"', '\\"')
            lines.append(render(templates["check"], code, value=value, message=message))
    return "\n".join(filter(None, lines))
