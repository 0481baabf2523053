"""Audits a notebook's tests. As with a suite, a weakness is only a warning."""

import ast
from collections.abc import Iterator

from msgspec.structs import replace

from mlgrade.assignment.config import Limits
from mlgrade.audit import mutation, products
from mlgrade.audit.mutants import survivor
from mlgrade.audit.record import Finding, Row, Tally, failure, warning
from mlgrade.grading.runner import Opened
from mlgrade.importers.obstacles import obstacles
from mlgrade.model.notebook import Source, notebook_text
from mlgrade.model.report import Report
from mlgrade.runners.notebook.compiling import read_cell
from mlgrade.runners.notebook.runner import NotebookRunner
from mlgrade.runners.open_assignment import with_runner
from mlgrade.sandbox.processes import Sandbox
from mlgrade.submission.statement import IMPORTS

_LONG_LINE = 25  # characters other than white space; a shorter line recurs by chance


def notebook_findings(opened: Opened, built: products.Built) -> Iterator[Finding]:
    """What was not carried over, what the kit gives away, and where its tests disagree."""
    source = _source(opened)
    for remark in (*source.remarks, *obstacles(source, opened.assignment.data)):
        yield warning("not_carried_over", "", f"{source.file}, {remark}")
    shown = _squeezed("".join(cell.text for cell in source.cells))
    for cell in source.cells:
        own = set(cell.text.split("\n"))
        lines = (x for x in cell.solved.split("\n") if x not in own and "import " not in x)
        if found := [x for x in lines if len(_squeezed(x)) >= _LONG_LINE and _squeezed(x) in shown]:
            message = f"Another cell gives students part of the solution of cell {cell.number}."
            yield warning("leak", "", message, "\n".join(found[:5]))
    for path, data in built.kit.items():
        if path != source.file and path.endswith(".ipynb") and b"BEGIN SOLUTION" in data:
            yield failure("leak", "", f"The kit's {path} holds solutions.")
    # A visible test may need a hidden one's names, or the grader's seed, as under the old tool.
    if built.full.score == built.full.max_score:
        yield from (replace(finding, level="warning") for finding in products.kit_failures(built))


def try_mutants(
    opened: Opened, built: products.Built, sandbox: Sandbox, deep: bool
) -> tuple[list[Row], list[Finding]]:
    """A row for each answer cell that a test follows."""
    source, config = _source(opened), opened.assignment.config
    limits = replace(config.limits, seconds=min(config.limits.seconds, 0.5 + 2 * built.seconds))
    hasty = all_beside(opened, limits)
    last = max((index for index, cell in enumerate(source.cells) if cell.tests), default=0)
    asked = {
        index: cell
        for index, cell in enumerate(source.cells[: last + 1])
        if (cell.kind, cell.role, cell.written) == ("code", "answer", "")
        and cell.solved != cell.text
    }
    rows, findings = [], []
    for index, cell in asked.items():
        name, given = f"cell {cell.number}", {line.strip() for line in cell.text.split("\n")}
        statements = [statement.node for statement in read_cell(name, cell.solved)[0]]
        lines = cell.solved.split("\n")
        possible = [
            mutant
            for mutant in mutation.mutants(statements)
            if not any(isinstance(s, IMPORTS) and s.lineno == mutant.line for s in statements)
            and lines[mutant.line - 1].strip() not in given
        ]
        chosen = mutation.sample(possible, max(1, (300 if deep else 20) // len(asked)), name)
        survivors = []
        for mutant in chosen:
            cells = list(source.cells)
            cells[index] = replace(cell, solved=ast.unparse(mutant.apply(statements)))
            text = notebook_text(replace(source, cells=tuple(cells)), solved=True)
            report = products.hand_in(hasty, {source.file: text}, sandbox, built.artifacts)
            if _scores(report) == _scores(built.full):
                survivors.append(survivor("", f"{source.file}, {name}", mutant))
        tally = Tally(len(chosen) - len(survivors), len(chosen))
        rows.append(Row(name=name, mutants=tally, possible_mutants=len(possible)))
        findings += survivors
    return rows, findings


def all_beside(opened: Opened, limits: Limits) -> Opened:
    """The same tests without the run apart, which staff's own code does not need."""
    config = replace(opened.assignment.config, limits=limits, beside=True)
    assignment = replace(opened.assignment, config=config, notebook=_source(opened))
    return with_runner(assignment, opened.secret)


def found_beside(opened: Opened, solution: Report) -> tuple[str, ...]:
    """The checks that only running the solution has shown to need the student's process."""
    return tuple(
        f"{result.name}: {check.title} (the solution fails it apart)"
        for question, result in zip(opened.outline.questions, solution.questions, strict=True)
        for planned, check in zip(question.checks, result.checks, strict=True)
        if check.beside and not planned.beside
    )


def _source(opened: Opened) -> Source:
    assert isinstance(opened.runner, NotebookRunner)
    return opened.runner.source


def _scores(report: Report) -> list[tuple[float, str]]:
    return [(result.score, result.status) for result in report.questions]


def _squeezed(text: str) -> str:
    return "".join(text.split())
