"""When several files hold different work, grade them before asking a person to choose."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.grading.runner import QuestionRun
from mlgrade.model.report import Flag, Report
from mlgrade.submission import Files, Submission
from mlgrade.submission.choose import Choice

_MAX_RIVALS = 4


class Grading(Struct, frozen=True):
    """One choice among the submitted files, and what came of it."""

    submission: Submission
    runs: list[QuestionRun]
    report: Report


def settle_rivals(first: Grading, grade: Callable[[Files], Grading]) -> Grading:
    """The grading that counts, with a flag wherever another file could change the score.

    The best named file stands, unless a rival has more functions written and scores higher.
    """
    chosen, notes, flags = first, [], []
    for file, choice in first.submission.choices.items():
        if not choice.rivals:
            continue
        files, tried = chosen.submission.files, {choice.path: chosen}
        settled = choice.path in files.preferred  # by staff
        for path in () if settled or _is_full(chosen) else choice.rivals[:_MAX_RIVALS]:
            tried[path] = grade(replace(files, preferred=(*files.preferred, path)))
        eligible = [path for path in tried if path == choice.path or path in choice.fuller]
        best = max(eligible, key=lambda path: tried[path].report.score)
        chosen = tried[best]
        others = ", ".join(f"'{path}'" for path in (choice.path, *choice.rivals) if path != best)
        notes.append(f"Other work for {file} is in {others}; '{best}' was graded.")
        flags += [] if settled else _doubts(file, choice, best, tried)
    report = chosen.report
    report = replace(report, notes=(*report.notes, *notes), flags=(*flags, *report.flags))
    return replace(chosen, report=report)


def _is_full(grading: Grading) -> bool:
    return grading.report.score >= grading.report.max_score


def _doubts(file: str, choice: Choice, best: str, tried: dict[str, Grading]) -> list[Flag]:
    def could_gain(path: str) -> bool:
        if path not in tried:
            return not _is_full(tried[best])
        pairs = zip(tried[path].report.questions, tried[best].report.questions, strict=True)
        return any(theirs.score > ours.score for theirs, ours in pairs)

    doubtful = [choice.path, *filter(could_gain, choice.rivals)]
    paths = list(dict.fromkeys([best, *doubtful]))
    if len(paths) == 1:
        return []
    scores = "; ".join(
        f"'{path}' earns {tried[path].report.score:g}" if path in tried else f"'{path}' was not run"
        for path in paths
    )
    message = f"Which file is {file}? {scores}. The first was graded."
    return [Flag("rival_file", message, files=tuple(paths))]
