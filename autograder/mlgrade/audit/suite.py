"""Audits an existing suite. It must build as it stands, so a weakness is only a warning."""

import ast
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from mlgrade.audit import mutation
from mlgrade.audit.leaks import leaks
from mlgrade.audit.mutants import survivor
from mlgrade.audit.products import Built, hand_in, kit_failures, stub_gains
from mlgrade.audit.record import Finding, Row, Tally, failure
from mlgrade.build.blind import marks
from mlgrade.build.sources import artifact_files
from mlgrade.grading.runner import Opened
from mlgrade.model.report import Report
from mlgrade.runners.open_assignment import survey_of, with_runner
from mlgrade.sandbox.processes import Sandbox


def stub_findings(solution: Report, stub: Report) -> Iterator[Finding]:
    if solution.questions and marks(solution) == marks(stub):
        yield failure("catches_nothing", "", "The suite cannot tell the stub from the solution.")
    else:
        yield from (replace(finding, level="warning") for finding in stub_gains(stub))


def kit_findings(opened: Opened, built: Built) -> Iterator[Finding]:
    """The public tests must pass the solution in the kit, and must not hold a copy of it."""
    if not any(check.in_kit for question in opened.outline.questions for check in question.checks):
        return
    yield from kit_failures(built)
    tests = {path: data for path, data in built.kit.items() if path.startswith("tests/")}
    asked = [name for names in opened.outline.definitions.values() for name in names]
    found = leaks(opened, tests, built.solution, asked)
    yield from (replace(finding, level="warning") for finding in found)


def try_mutants(
    opened: Opened,
    files: Mapping[str, str],
    full: Report,
    spent: float,
    sandbox: Sandbox,
    deep: bool,
) -> tuple[list[Row], list[Finding]]:
    """A row for each file. `spent` is how long the solution took to earn the report `full`."""
    config = opened.assignment.config
    limits = replace(config.limits, seconds=min(config.limits.seconds, 0.2 + 2 * spent))
    hasty = with_runner(
        replace(opened.assignment, config=replace(config, limits=limits)),
        opened.secret,
        survey=survey_of(opened),
    )
    asked = [file for file in config.files if file.endswith(".py")]
    rows, findings = [], []
    for file in asked:
        statements = ast.parse(files[file]).body
        possible = mutation.mutants(statements)
        chosen = mutation.sample(possible, max(1, (300 if deep else 20) // len(asked)), file)
        survivors = []
        for mutant in chosen:
            changed = {**files, file: ast.unparse(mutant.apply(statements))}
            if marks(hand_in(hasty, changed, sandbox, artifact_files(opened.assignment))) == marks(
                full
            ):
                survivors.append(survivor("", file, mutant))
        tally = Tally(len(chosen) - len(survivors), len(chosen))
        rows.append(Row(name=file, mutants=tally, possible_mutants=len(possible)))
        findings += survivors
    return rows, findings
