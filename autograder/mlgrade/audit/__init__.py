"""Tests an assignment's checks: right solutions must pass them, and wrong ones must not."""

import contextlib
import sys
import time

from msgspec.structs import replace

from mlgrade.audit import products, suite
from mlgrade.audit.leaks import leaks
from mlgrade.audit.questions import audit_questions, try_reference
from mlgrade.audit.record import Audit, Finding, Row
from mlgrade.build.kit import kit_files
from mlgrade.build.sources import solution_files, stub_files
from mlgrade.runners.authored.key import Key
from mlgrade.sandbox.processes import Sandbox

__all__ = ["Audit", "Finding", "audit"]


def audit(key: Key, *, deep: bool = False) -> Audit:
    """Open the key with `variants=True`. `deep` tries more secrets and more mutants."""
    with contextlib.redirect_stdout(sys.stderr):  # an author's checks may print
        result = _audit(key, deep)
    order = {question.name: index for index, question in enumerate(key.assignment.questions)}
    findings = sorted(
        dict.fromkeys(result.findings),
        key=lambda finding: (finding.level != "failure", order.get(finding.question, -1)),
    )
    passed = not any(finding.level == "failure" for finding in findings)
    return replace(result, passed=passed, findings=tuple(findings))


def _audit(key: Key, deep: bool) -> Audit:
    assignment = key.assignment
    result = Audit(assignment=assignment.name, passed=False, deep=deep, max_score=assignment.points)
    solution = solution_files(assignment)
    tried = {question.name: try_reference(key, question) for question in assignment.questions}
    spent = {name: seconds for name, (seconds, failures) in tried.items() if not failures}
    rows, findings = audit_questions(key, spent, solution, deep)
    by_name = {row.name: row for row in rows}
    rows = [by_name.get(name, Row(name=name)) for name in tried]
    findings += [finding for _, failures in tried.values() for finding in failures]
    if len(by_name) < len(tried):  # nothing can be built from checks that do not run
        return replace(result, questions=tuple(rows), findings=tuple(findings))

    with Sandbox() as sandbox:
        stub, kit = stub_files(key), kit_files(key)
        findings += leaks(key, kit, solution)
        empty = products.hand_in(key, stub, sandbox)
        start = time.monotonic()
        full = products.hand_in(key, solution, sandbox)
        seconds = time.monotonic() - start
        findings += (losses := list(products.solution_losses(full)))
        if not assignment.suite:
            graded = {"the solution": (solution, full), "the stub": (stub, empty)}
            findings += products.stub_gains(empty)
            findings += products.kit_disagreements(kit, graded, sandbox)
        elif not losses:
            rows, survivors = suite.try_mutants(key, solution, full, seconds, sandbox, deep)
            findings += [*suite.stub_findings(full, empty), *survivors]
    return replace(
        result,
        max_score=full.max_score,
        solution_score=full.score,
        stub_score=empty.score,
        kit_files=len(kit),
        questions=tuple(rows),
        findings=tuple(findings),
    )
