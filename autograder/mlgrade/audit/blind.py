"""Tests that cannot tell the stub from the solution would give every student the same score."""

from mlgrade.audit.notebook import all_beside
from mlgrade.audit.products import earned, hand_in
from mlgrade.audit.suite import marks
from mlgrade.build.sources import code_files, solution_files, stub_files
from mlgrade.errors import StaffError
from mlgrade.files import folder_files
from mlgrade.grading.runner import Opened
from mlgrade.sandbox.processes import Sandbox


def refuse_if_blind(opened: Opened, sandbox: Sandbox) -> list[str]:
    """Raise StaffError for such tests. For any others, a warning of what the stub earns."""
    assignment = opened.assignment
    if assignment.notebook:
        if not opened.outline.questions:  # all of it is marked by hand
            return []
        opened = all_beside(opened, assignment.config.limits)
    try:
        stub = stub_files(opened)
    except StaffError:  # only a build has to mind that
        stub = dict.fromkeys(code_files(assignment), "pass\n")
    empty = hand_in(opened, stub, sandbox)
    checks = [check for question in empty.questions for check in question.checks]
    reached = any(check.diagnosis and check.diagnosis.id == "not_implemented" for check in checks)
    if assignment.notebook or not reached:  # a notebook's stub is told so without being reached
        others = folder_files(assignment.folder / "solution")
        full = hand_in(opened, solution_files(assignment), sandbox, others)
        if marks(full) == marks(empty):
            lost = ((q.name, c) for q in full.questions for c in q.checks if c.status != "passed")
            said = next((f"The solution fails {name}: {check.message}" for name, check in lost), "")
            raise StaffError(
                f"{assignment.folder}: the tests cannot tell the stub from the solution, so "
                f"nothing was graded. Both earn {full.score:g} of {full.max_score:g} points. "
                + (" ".join(said.split())[:300] or _advice(opened))
            )
    gains = [f"{q.name} ({earned(q)})" for q in empty.questions if q.score > 0]
    more = f" and {len(gains) - 5} more" if gains[5:] else ""
    return [f"even the stub earns points for {', '.join(gains[:5])}{more}."] if gains else []


def _advice(opened: Opened) -> str:
    module = next(iter(opened.outline.definitions), "")
    if opened.assignment.notebook or not module:
        return "See `mlgrade audit`."
    return f"Tests reach the student's code as `{module}`; `solution.{module}` is always yours."
