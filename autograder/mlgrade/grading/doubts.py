"""What reading and loading a submission left undone, and whether that could have cost points."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from mlgrade.model.program import LeftOut, LoadResult
from mlgrade.model.report import Flag, QuestionResult
from mlgrade.submission import Submission

# With full marks, whatever these may have taken away was not needed.
_HARMLESS_WITH_FULL_MARKS = ("refused_file", "damaged_notebook", "merge_conflict")
# These are the student's, whatever else would have run.
_CERTAIN = (
    "no_submission",
    "not_implemented",
    "syntax_error",
    "forbidden_import",
    "forbidden_name",
    "python_loop",
    "signature",
)
_POOLS = frozenset({"Pool", "ProcessPoolExecutor"})
_EXPLAINED = 10


def load_notes(submission: Submission, loaded: LoadResult) -> Iterator[str]:
    """A note that names each statement that was left out, and the loader's own notes."""
    left_out = _known(submission, loaded)
    failed = [each for each in left_out if each.reason]
    for each in failed[:_EXPLAINED]:
        yield f"Left out {_places(submission, [each])}: {each.reason[:400].rstrip('.')}."
    if failed[_EXPLAINED:]:
        yield f"These failed too, and were left out: {_places(submission, failed[_EXPLAINED:])}."
    if late := [each for each in left_out if not each.reason]:
        yield f"The time for loading ran out, so these were left out: {_places(submission, late)}."
    yield from (note[:400] for note in loaded.notes[:50])


def submission_flags(
    submission: Submission, loaded: LoadResult, results: Sequence[QuestionResult]
) -> Iterator[Flag]:
    """The submission's own flags, and one for each failure that may not be the student's."""
    failed = [result for result in results if result.status == "failed"]
    for flag in submission.flags:
        harmless = flag.kind in _HARMLESS_WITH_FULL_MARKS and not failed and submission.answered
        yield replace(flag, holds=False) if harmless else flag
    graded = {name for names in submission.wanted.names.values() for name in names}
    for result in failed:
        causes = {check.diagnosis.id for check in result.checks if check.diagnosis}
        if causes and causes.issubset(_CERTAIN):
            continue
        name = result.name
        used = submission.steps.used_by([name] if name in graded else graded)  # as for a test
        left_out = _known(submission, loaded)
        suspects = [each for each in left_out if submission.steps.could_affect(each.step, used)]
        if suspects or "load_error" in causes:
            places = _places(submission, suspects[:5]) or "a statement"
            yield Flag("left_out", f"{name} may fail because {places} was left out.", name)
        elif "sandbox" in causes or not _POOLS.isdisjoint(used):
            yield Flag("sandbox", f"{name} may fail because of what the sandbox forbids.", name)
        if submission.files.unread and "exception" in causes:
            yield Flag(
                "unread_file", f"{name} may fail for want of a file that was not read.", name
            )


def _known(submission: Submission, loaded: LoadResult) -> list[LeftOut]:
    """Each real step once. A worker could claim anything."""
    count = len(submission.steps.statements)
    return list({each.step: each for each in loaded.left_out if 0 <= each.step < count}.values())


def _places(submission: Submission, steps: list[LeftOut]) -> str:
    """'losses.py, lines 3, 8; helper.py, line 2'."""
    statements = (submission.steps.statements[each.step][1] for each in steps)
    places = []
    for file, group in groupby(statements, key=lambda statement: statement.cell.name):
        lines = list(dict.fromkeys(str(statement.node.lineno) for statement in group))
        places.append(f"{file}, {'lines' if lines[1:] else 'line'} {', '.join(lines)}")
    return "; ".join(places)
