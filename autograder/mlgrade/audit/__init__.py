"""Tests an assignment's checks: right solutions must pass them, and wrong ones must not."""

import contextlib
import sys

from mlgrade.audit import notebook, products, suite
from mlgrade.audit.data import misplaced_files
from mlgrade.audit.leaks import leaked_files, leaked_inputs, leaks
from mlgrade.audit.names import missing_names
from mlgrade.audit.questions import audit_questions, try_reference
from mlgrade.audit.record import Audit, Finding, Row, warning
from mlgrade.audit.stubs import emptied_files, stub_problems
from mlgrade.build.libraries import unlisted_libraries
from mlgrade.build.sources import solution_files
from mlgrade.grading.runner import Opened
from mlgrade.model.report import total
from mlgrade.runners.authored.key import Key
from mlgrade.runners.authored.runner import AuthoredRunner
from mlgrade.sandbox.processes import Sandbox

__all__ = ["Audit", "Finding", "audit"]


def audit(opened: Opened, *, deep: bool = False) -> Audit:
    """Open the assignment with `variants=True`. `deep` tries more secrets and more mutants."""
    with contextlib.redirect_stdout(sys.stderr):  # an author's checks may print
        if isinstance(opened.runner, AuthoredRunner):
            return _audit_checks(opened, opened.runner.key, deep)
        return _audit_tests(opened, deep)


def _audit_checks(opened: Opened, key: Key, deep: bool) -> Audit:
    """The questions of checks.py, one by one, and then what is built from them."""
    assignment = key.assignment
    tried = {question.name: try_reference(key, question) for question in assignment.questions}
    spent = {name: seconds for name, (seconds, failures) in tried.items() if not failures}
    rows, findings = audit_questions(key, spent, solution_files(assignment), deep)
    by_name = {row.name: row for row in rows}
    rows = [by_name.get(name, Row(name=name)) for name in tried]
    findings += [finding for _, failures in tried.values() for finding in failures]
    if len(by_name) < len(tried):  # nothing can be built from checks that do not run
        return _result(opened, deep, rows, findings, None)
    with Sandbox() as sandbox:
        built = products.build_and_grade(opened, sandbox)
        findings += [
            *leaks(opened, built.kit, built.solution),
            *leaked_inputs(key, built.kit),
            *products.solution_losses(built.full),
            *products.missing_figures(opened, built.full),
            *products.stub_gains(built.empty),
            *stub_problems(opened, built.stub, sandbox),
            *missing_names(key, built.stub, sandbox),
            *(warning("unlisted_library", "", note) for note in unlisted_libraries(assignment)),
            *leaked_files(opened, built.kit),
            *misplaced_files(opened),
            *emptied_files(opened, built.solution),
            *products.kit_disagreements(built, sandbox),
        ]
    if not any(finding.level == "failure" for finding in findings):
        findings += products.kit_failures(built)
    return _result(opened, deep, rows, findings, built)


def _audit_tests(opened: Opened, deep: bool) -> Audit:
    """Tests of any other form, which can be tried only by handing work in."""
    rows: list[Row] = []
    with Sandbox() as sandbox:
        built = products.build_and_grade(opened, sandbox)
        losses = list(products.solution_losses(built.full))
        findings = [*leaks(opened, built.kit, built.solution), *losses]
        findings += [warning("unused", "", note) for note in opened.outline.notes]
        if not opened.assignment.notebook and not losses:
            findings += suite.kit_findings(opened, built)
        if opened.assignment.notebook:
            findings += notebook.notebook_findings(opened, built)
        if not losses and opened.assignment.notebook:
            rows, survivors = notebook.try_mutants(opened, built, sandbox, deep)
            findings += [*suite.stub_findings(built.full, built.empty), *survivors]
        elif not losses:
            rows, survivors = suite.try_mutants(
                opened, built.solution, built.full, built.seconds, sandbox, deep
            )
            findings += [*suite.stub_findings(built.full, built.empty), *survivors]
    return _result(opened, deep, rows, findings, built)


def _result(
    opened: Opened,
    deep: bool,
    rows: list[Row],
    findings: list[Finding],
    built: products.Built | None,
) -> Audit:
    order = {question.name: index for index, question in enumerate(opened.assignment.questions)}
    findings = sorted(
        dict.fromkeys(findings),
        key=lambda finding: (finding.level != "failure", order.get(finding.question, -1)),
    )
    found = (
        notebook.found_beside(opened, built.full) if built and opened.assignment.notebook else ()
    )
    return Audit(
        assignment=opened.assignment.name,
        passed=not any(finding.level == "failure" for finding in findings),
        deep=deep,
        max_score=total(opened.outline.points.values()),
        solution_score=built.full.score if built else None,
        stub_score=built.empty.score if built else None,
        kit_files=len(built.kit) if built else 0,
        questions=tuple(rows),
        findings=tuple(findings),
        beside=(*opened.outline.beside, *found),
    )
