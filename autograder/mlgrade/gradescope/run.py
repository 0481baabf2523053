"""One run on Gradescope. What it prints goes to a log that only staff see."""

import gc
import os
import time
from importlib import import_module
from pathlib import Path

from mlgrade.assignment.config import Config, read_config
from mlgrade.assignment.policy import Penalty
from mlgrade.files import write_atomic
from mlgrade.gradescope import attempts, metadata
from mlgrade.gradescope.supervisor import Failed, supervise
from mlgrade.model.report import Report, from_json
from mlgrade.sandbox.processes import Sandbox

_SPARE_SECONDS = 20.0


def run(home: str, sandbox: Sandbox | None) -> None:
    began, root = time.monotonic(), Path(home)
    folder = root / "source" / "assignment"
    config = read_config(folder)
    facts = metadata.read(root / "submission_metadata.json")
    ledger = attempts.ledger(facts, config.submissions)
    # At its timeout the platform discards everything. Student code gets all but two spare
    # periods; a grader that overruns is ended after the first, and the second is for writing.
    timeout = _timeout(config)
    spare = min(_SPARE_SECONDS, timeout / 6)
    end = began + timeout - spare

    def grade() -> Report:
        return _grade(folder, root / "submission", sandbox or Sandbox(), end - spare)

    def meanwhile() -> None:
        if sandbox:
            sandbox.hand_over()
        import_module("mlgrade.gradescope.results")
        gc.enable()

    if refusal := attempts.refusal(facts, ledger, config.submissions):
        from mlgrade.gradescope import results

        if sandbox:
            sandbox.close()
        print(f"Over the submission limit, so not graded. Recorded: {refusal.score or 0:g}")
        text = results.refused(refusal, _blank(root), ledger)
    else:
        try:
            report = supervise(grade, meanwhile, end)
            penalty = metadata.penalty(facts, config.late)
        except Failed as failure:
            print(f"The grader failed: {failure}.")
            report, penalty = _blank(root), Penalty()
        from mlgrade.gradescope import results

        _log(report, penalty)
        text = results.graded(
            report,
            penalty,
            ledger,
            allowance=attempts.allowance(facts, ledger, config.submissions),
            suite=None if (folder / "checks.py").is_file() else _blank(root),
            dates=metadata.dates(facts),
            began=began,
            draw_until=began + timeout - max(spare, 3.0),
        )
    write_atomic(root / "results" / "results.json", text)


def _grade(folder: Path, submission: Path, sandbox: Sandbox, end: float) -> Report:
    with sandbox:
        from mlgrade.grading.grade import grade
        from mlgrade.grading.hints import with_hints
        from mlgrade.runners.open_assignment import open_packed
        from mlgrade.submission import read_files

        opened = open_packed(folder)
        files = read_files(submission, opened.assignment.config.limits.artifact_bytes)
        gc.freeze()
        gc.enable()
        hints, seconds = opened.assignment.config.hints, max(end - time.monotonic(), 0.01)
        report = grade(opened, files, sandbox, seconds=seconds, lines=hints != "none")
        return with_hints(report, hints)


def _timeout(config: Config) -> float:
    """The platform's limit. Its variable is undocumented, so the assignment's limit stands in."""
    given = metadata.number(os.environ.get("TIMEOUT_SECONDS"))
    return given if given and given > 0 else config.limits.total_seconds + 2 * _SPARE_SECONDS


def _blank(root: Path) -> Report:
    return from_json((root / "source" / "ungraded" / "report.json").read_bytes())


def _log(report: Report, penalty: Penalty) -> None:
    lines = [f"Score before any late penalty: {report.score:g} / {report.max_score:g}"]
    if penalty.explanation:
        lines.append(f"{penalty.explanation} Recorded: {penalty.apply(report.score):g}")
    lines += [f"Note: {note}" for note in report.notes]
    lines += [f"Needs a look: {reason}" for reason in report.review]
    if report.confinement:
        lines.append(f"Confinement: {', '.join(report.confinement)}")
        if not {"uid", "landlock"} & set(report.confinement):
            lines.append("Warning: student code could read and write the grader's files.")
    for line in lines:  # students name their files, and must not drive a terminal that way
        print("".join(c if c.isprintable() else "?" for c in line))
