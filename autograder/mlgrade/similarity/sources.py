"""The works to compare: a class's download, an earlier one, or the solution."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from mlgrade.assignment.model import Assignment
from mlgrade.build.kit import answer_sheet
from mlgrade.build.sources import solution_files
from mlgrade.classroom.download import Download, Handin, read_handin, read_source
from mlgrade.classroom.people import fold
from mlgrade.errors import StaffError
from mlgrade.grading.grade import wanted
from mlgrade.similarity.parts import Work
from mlgrade.similarity.reading import Given, read_parts
from mlgrade.submission import Files, gather, read_files

SOLUTION = "solution"


def teams(download: Download) -> dict[tuple[str, ...], Handin]:
    """One hand-in for each student or group."""
    return {handin.group or (handin.id,): handin for handin in reversed(download.handins)}


def read_class(
    download: Download, assignment: Assignment, given: Given
) -> tuple[list[Work], list[str]]:
    """A work for each submission that has something of its own, and notes on what was left out."""
    asked, works = wanted(assignment), []
    notes = [f"'{file.path}' was not compared: {file.reason}." for file in download.unassigned]
    for students, handin in sorted(teams(download).items()):
        who = ", ".join(students)
        try:
            parts, unread = read_parts(read_handin(handin), asked, given)
        except StaffError as error:
            parts, unread = (), [str(error)]
        notes += [f"{who}: {note}" for note in unread]
        if parts:
            # Two uploads under one id are one student's, and that is no copying.
            team = frozenset(map(fold, (*students, *handin.other_ids)))
            name = "" if handin.group else handin.name
            works.append(Work(students=students, name=name, parts=parts, team=team))
        elif not unread:
            notes.append(f"{who}: nothing to compare, beyond what every student was given.")
    return works, notes


def labels(sources: Sequence[Path]) -> list[str]:
    """Each source's name, after as many of its folders as tell it from the others."""
    paths = [Path(os.path.abspath(source)).parts for source in sources]

    def label(path: tuple[str, ...]) -> str:
        ends = (path[-n:] for n in range(1, len(path)))
        own = (end for end in ends if sum(other[-len(end) :] == end for other in paths) == 1)
        return "/".join(next(own, path))

    return list(map(label, paths))


def read_outside(
    source: Path,
    label: str,
    assignment: Assignment,
    given: Given,
    pattern: str | None,
    exclude: Sequence[Path],
) -> tuple[list[Work], list[str]]:
    """What `--against` names: the solution, one submission, or a class. Ids begin with `label`."""
    if files := _one_submission(source, assignment):
        parts, notes = read_parts(files, wanted(assignment), given)
        works = [Work(students=(label,), parts=parts, outside=True)] if parts else []
    else:
        name, asked = assignment.name, assignment.config.files
        download = read_source(source, name, asked, pattern=pattern, exclude=exclude)
        found, notes = read_class(download, assignment, given)
        works = [
            replace(
                w,
                students=tuple(f"{label}/{s}" for s in w.students),
                team=frozenset(),
                outside=True,
            )
            for w in found
        ]
    if not works:
        raise StaffError(" ".join([f"--against {source} holds nothing to compare.", *notes[:1]]))
    return works, [f"{label}: {note}" for note in notes]


def _one_submission(source: Path, assignment: Assignment) -> Files | None:
    solution = (assignment.folder.resolve(), assignment.folder.resolve() / SOLUTION)
    if source.resolve() in solution or (str(source) == SOLUTION and not source.exists()):
        return gather({path: text.encode() for path, text in _solution(assignment)})
    lone = source.is_file() and source.suffix.lower() in (".py", ".ipynb", ".md")
    asked = assignment.config.files
    # A class's folder may have a stub or the solution lying beside the students' folders.
    inside = (path for file in asked for path in source.glob(f"[!.]*/**/{file}"))
    if lone or (any((source / file).is_file() for file in asked) and not any(inside)):
        return read_files(source)
    return None


def _solution(assignment: Assignment) -> Iterator[tuple[str, str]]:
    yield from solution_files(assignment).items()
    yield "answers.md", answer_sheet(assignment, [(q, q.answer) for q in assignment.written])
