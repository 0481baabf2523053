"""Imports the stub, with only what the kit holds beside it."""

import ast
from collections.abc import Iterator, Mapping

from mlgrade.assignment.solution import scaffolds
from mlgrade.audit.record import Finding, failure, warning
from mlgrade.build.sources import code_files
from mlgrade.files import module_name
from mlgrade.grading.deadlines import NEVER
from mlgrade.grading.grade import wanted
from mlgrade.grading.runner import Opened
from mlgrade.grading.work import Submitted
from mlgrade.sandbox.processes import Sandbox
from mlgrade.submission import Submission, find, gather
from mlgrade.submission.statement import DEFINITIONS, IMPORTS, Statement

_ADVICE = (
    "A file in `files` ships with its questions alone, unless it has markers. List one that "
    "students should get whole in `given`."
)


def stub_problems(opened: Opened, stub: Mapping[str, str], sandbox: Sandbox) -> Iterator[Finding]:
    """Each statement of the stub that fails, unless it only waits for the student's own work."""
    assignment = opened.assignment
    files = gather({name: text.encode() for name, text in stub.items()})
    submission = find(files, wanted(assignment))
    if submission.problem:
        return
    work = Submitted(submission, sandbox, assignment.config)
    work.load({}, NEVER).close()
    unfinished = _unfinished(submission) if scaffolds(assignment) else set()
    for step in work.loaded.left_out:
        statement = submission.steps.statements[step.step][1]
        if any(name in step.reason for name in assignment.config.artifacts):
            unfinished.update(statement.binds)
        elif isinstance(statement.node, IMPORTS) or unfinished.isdisjoint(
            submission.steps.used_by(statement.mentions)
        ):
            source = statement.cell.lines[statement.node.lineno - 1].strip()
            message = f"The kit's {statement.where} cannot run: {source}"
            advice = f"\n{_ADVICE}" * bool(statement.imports or "ImportError" in step.reason)
            yield failure("stub_fails", "", message, step.reason + advice)
            return  # later failures tend to follow from it


def emptied_files(opened: Opened, solution: Mapping[str, str]) -> Iterator[Finding]:
    """Each file that students get without any of the functions and classes that it has."""
    marked = scaffolds(opened.assignment)
    for file in code_files(opened.assignment):
        lost = [n.name for n in ast.parse(solution[file]).body if isinstance(n, DEFINITIONS)]
        if lost and file not in marked and not opened.outline.definitions[module_name(file)]:
            message = f"{file} has no question, so students get it without {', '.join(lost[:5])}."
            yield warning("stub_is_empty", "", message, "To ship it whole, move it to `given`.")


def _unfinished(submission: Submission) -> set[str]:
    """The names that students have yet to write."""
    return {name for _, s in submission.steps.statements if _has_blank(s) for name in s.binds}


def _has_blank(statement: Statement) -> bool:
    if isinstance(statement.node, DEFINITIONS):
        return "NotImplementedError" in statement.mentions
    constants = (node for node in ast.walk(statement.node) if isinstance(node, ast.Constant))
    return any(node.value is ... for node in constants)
