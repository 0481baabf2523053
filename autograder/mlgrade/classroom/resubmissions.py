"""Flags on what staff entered for earlier work, and would now count for new work.

A cell in a sheet does not say which work it is about. So each tally remembers the work that it had,
and a value that is new in the next one is tied to that work, for as long as it stays unchanged.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from mlgrade.classroom.download import Handin
from mlgrade.classroom.folder import Entered, Folder
from mlgrade.classroom.marks import Marks
from mlgrade.classroom.rubric import Rubric
from mlgrade.classroom.run import Handed, Results
from mlgrade.classroom.store import Store
from mlgrade.classroom.tables import format_number
from mlgrade.model.report import Flag

_KIND = "entered_earlier"
_WHOLE = ("override", "days_late")  # these are about all the files, and a mark about one answer


def carried_over(
    folder: Folder,
    handins: Sequence[Handin],
    results: Results,
    marks: Mapping[str, Marks],
    store: Store,
    rubrics: Mapping[str, Rubric],
) -> dict[str, list[Flag]]:
    """By student. A mark given in the app knows its own answer, and is flagged elsewhere."""
    before = folder.entered()
    after = dict(before or {})
    # A roster can give the same work another id.
    former = {e.work.get("override"): e for who, e in after.items() if who not in marks}
    flags: dict[str, list[Flag]] = defaultdict(list)
    for handin in handins:
        if not (handed := results.handed.get(handin.id)):
            continue
        work, own = _digests(handed), marks[handin.id]
        unknown = Entered(work if before is None else dict.fromkeys(work, ""))
        last = after.get(handin.id) or former.get(handed.files, unknown)
        after[handin.id] = Entered(work, tied := {})
        for subject, value in _values(own):
            known, then = last.tied.get(subject, (None, ""))
            then = then if known == value else last.work.get(subject, work.get(subject, ""))
            tied[subject] = value, then
            if then == work.get(subject, then):
                continue
            team, question = handin.group or (handin.id,), subject.removeprefix("written_")
            if subject not in _WHOLE and any(
                rubrics[question].score(store.get("mark", member, question)) is not None
                for member in team
            ):
                continue
            flag = _flag(subject, value)
            for member in (handin.id,) if subject == "override" else team:
                counts = subject == "override" or marks[member].override is None
                if counts and flag not in flags[member]:
                    flags[member].append(flag)
    if after != before:
        folder.keep_entered(after)
    return dict(flags)


def _digests(handed: Handed) -> dict[str, str]:
    answers = {f"written_{name}": answer.stamp for name, answer in handed.answers.items()}
    return dict.fromkeys(_WHOLE, handed.files) | answers


def _values(marks: Marks) -> Iterator[tuple[str, float]]:
    yield from ((f"written_{name}", mark) for name, mark in marks.written.items())
    yield from ((name, value) for name in _WHOLE if (value := getattr(marks, name)) is not None)


def _flag(subject: str, value: float) -> Flag:
    number = format_number(value)
    if subject in _WHOLE:
        return Flag(_KIND, f"New work has come in since {subject} was set to {number}.")
    question = subject.removeprefix("written_")
    return Flag(_KIND, f"The answer to {question} has changed since a sheet gave it {number}.")
