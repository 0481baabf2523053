"""An audit in the terminal: a table, then the details."""

import textwrap

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from mlgrade.audit.record import Audit, Finding, Margin, Row, Tally
from mlgrade.model.outline import BESIDE

_COLOURS = {"failure": "red", "warning": "yellow"}
_COLUMNS = ("Correct", "Seeds", "Mistakes", "Shortcuts", "Mutants", "Tolerance", "Time")


def show(audit: Audit) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 120
    console.print(Text(f"Audit of {audit.assignment}", "bold"))
    if audit.questions:
        console.print(_table(audit))
    for line in _notes(audit):
        console.print(line, soft_wrap=True)
    for finding in audit.findings:
        console.print(_finding(finding), soft_wrap=True)
    counts = {level: sum(f.level == level for f in audit.findings) for level in _COLOURS}
    summary = ", ".join(f"{n} {level}{'s' * (n != 1)}" for level, n in counts.items())
    tryout, colour = ("passed", "green") if audit.passed else ("FAILED", "red")
    console.print(Text(f"\n{audit.assignment} {tryout}: {summary}.", f"bold {colour}"))


def _table(audit: Audit) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, padding=0)
    table.add_column("Question", overflow="fold")
    for column in _COLUMNS:
        table.add_column(column, justify="right", no_wrap=True)
    failed = {finding.question for finding in audit.findings if finding.level == "failure"}
    for row in audit.questions:
        table.add_row(
            Text(row.name, "red" if row.name in failed else ""),
            _tally(row.solutions, "red"),
            str(row.seeds or "-"),
            _tally(row.mistakes, "red"),
            _tally(row.shortcuts, "red"),
            _tally(row.mutants, "yellow") + "*" * _sampled(row),
            _share(row.tolerance),
            _share(row.time),
        )
    return table


def _sampled(row: Row) -> bool:
    return row.possible_mutants > row.mutants.tried


def _tally(tally: Tally, colour: str) -> Text:
    text = f"{tally.good}/{tally.tried}" if tally.tried else "-"
    return Text(text, colour if tally.good < tally.tried else "")


def _share(margin: Margin) -> str:
    return "-" if not margin.check else "<1%" if margin.share < 0.01 else f"{margin.share:.0%}"


def _notes(audit: Audit) -> list[str]:
    notes = []
    if any(row.seeds for row in audit.questions):
        notes.append("Tolerance and Time: the most of a limit that a correct solution used.")
    if sampled := [row for row in audit.questions if _sampled(row)]:
        tried = sum(row.mutants.tried for row in sampled)
        possible = sum(row.possible_mutants for row in sampled)
        more = "" if audit.deep else "; --deep tries more"
        notes.append(f"* A fixed sample: {tried} of {possible} mutants{more}.")
    if audit.beside:
        notes.append("\n  ".join([BESIDE, *audit.beside]))
    if audit.solution_score is None:
        return [*notes, "The solution, the stub and the kit are tried once every check runs."]
    return [
        *notes,
        f"In the sandbox the solution earns {audit.solution_score:g} of {audit.max_score:g} "
        f"and the stub {audit.stub_score:g}. The kit's {audit.kit_files} files were searched.",
    ]


def _finding(finding: Finding) -> Text:
    return Text.assemble(
        (f"\n{finding.level.capitalize()} ", f"bold {_COLOURS[finding.level]}"),
        (f"{finding.question}: " * bool(finding.question), "bold"),
        finding.message,
        f"\n{textwrap.indent(finding.detail, '    ')}" * bool(finding.detail),
    )
