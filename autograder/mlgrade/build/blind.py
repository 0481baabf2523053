"""Tests that cannot tell the stub from the solution would give every student the same score."""

from mlgrade.build.sources import code_files, solution_files, stub_files
from mlgrade.errors import StaffError
from mlgrade.files import folder_files
from mlgrade.grading.grade import grade
from mlgrade.grading.runner import Opened
from mlgrade.model.report import Report
from mlgrade.sandbox.processes import Sandbox
from mlgrade.submission import gather


def marks(report: Report) -> list[tuple[str, float, str]]:
    """Equal for two submissions that the tests do not tell apart."""
    return [(result.name, result.score, result.status) for result in report.questions]


def refuse_if_blind(opened: Opened, sandbox: Sandbox) -> list[str]:
    """Raise StaffError for such tests. For any others, a warning of what the stub earns."""
    assignment = opened.assignment
    if not opened.outline.questions:  # all of it is marked by hand
        return []

    def hand_in(texts: dict[str, str], others: dict[str, bytes]) -> Report:
        files = others | {name: text.encode() for name, text in texts.items()}
        return grade(opened, gather(files, assignment.config.limits.artifact_bytes), sandbox)

    try:
        stub = stub_files(opened)
    except StaffError:  # only a build has to mind that
        stub = dict.fromkeys(code_files(assignment), "pass\n")
    empty = hand_in(stub, {})
    checks = [check for question in empty.questions for check in question.checks]
    reached = any(check.diagnosis and check.diagnosis.id == "not_implemented" for check in checks)
    if assignment.notebook or not reached:  # a notebook's stub is told so without being reached
        full = hand_in(solution_files(assignment), folder_files(assignment.folder / "solution"))
        if marks(full) == marks(empty):
            lost = ((q.name, c) for q in full.questions for c in q.checks if c.status != "passed")
            said = next((f"The solution fails {name}: {check.message}" for name, check in lost), "")
            raise StaffError(
                f"{assignment.folder}: the tests cannot tell the stub from the solution, so "
                f"nothing was graded. Both earn {full.score:g} of {full.max_score:g} points. "
                + (" ".join(said.split())[:300] or _advice(opened))
            )
    gains = [f"{q.name} ({q.score:g} of {q.max_score:g})" for q in empty.questions if q.score > 0]
    more = f" and {len(gains) - 5} more" if gains[5:] else ""
    return [f"even the stub earns points for {', '.join(gains[:5])}{more}."] if gains else []


def _advice(opened: Opened) -> str:
    module = next(iter(opened.outline.definitions), "")
    if opened.assignment.notebook or not module:
        return "See `mlgrade audit`."
    return f"Tests reach the student's code as `{module}`; `solution.{module}` is always yours."
