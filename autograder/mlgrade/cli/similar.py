"""`mlgrade similar`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from mlgrade.cli.common import AssignmentName, warn_if_unconfined
from mlgrade.errors import StaffError

_RUN_UP_TO = 300  # submissions; grading takes many times as long as comparing
_LISTED = 10


def similar(
    assignment: AssignmentName,
    source: Annotated[Path, typer.Argument(help="The class's download: a folder or a zip.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the list and the page go.")],
    against: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="SOURCE",
            help="An earlier class, one submission, or 'solution'. May be repeated.",
        ),
    ] = None,
    results: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A grade-class folder to take wrong answers from."),
    ] = None,
    run: Annotated[
        bool | None,
        typer.Option(
            "--run/--no-run",
            help=f"Run the code to find wrong answers. Default: up to {_RUN_UP_TO} submissions.",
        ),
    ] = None,
    groups: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Who worked together: one group a line.")
    ] = None,
    student: Annotated[
        list[str] | None,
        typer.Option(help="Put only this id's pairs on the page. May be repeated."),
    ] = None,
    pattern: Annotated[
        str | None, typer.Option(help="How the downloads name their files, as for grade-class.")
    ] = None,
) -> None:
    """List the submissions that are more alike than chance explains. No grade is touched."""
    from msgspec.structs import replace

    from mlgrade.classroom.download import read_source
    from mlgrade.classroom.people import some
    from mlgrade.classroom.run import named
    from mlgrade.files import write_atomic
    from mlgrade.grading.feedback import printable
    from mlgrade.parallel import usable_cores
    from mlgrade.runners.open_assignment import open_assignment
    from mlgrade.similarity import behaviour, output
    from mlgrade.similarity.groups import join_groups
    from mlgrade.similarity.pairs import STRONG, find_pairs
    from mlgrade.similarity.rarity import measure
    from mlgrade.similarity.reading import read_given
    from mlgrade.similarity.sources import labels, read_class, read_outside

    others = against or []
    _check_paths(source, others, out)
    ours = [out, *others, *filter(None, (results, groups))]
    with open_assignment(assignment) as opened:
        asked, given = opened.assignment, read_given(opened)
        download = read_source(
            source, asked.name, asked.config.files, pattern=pattern, exclude=ours
        )
        chosen = {handin.id for handin in named(download.handins, student or ())}
        works, notes = read_class(download, asked, given)
        if groups:
            works, unknown = join_groups(works, groups, download)
            notes += unknown
        outside = []
        for other, label in zip(others, labels(others), strict=True):
            found, unread = read_outside(other, label, asked, given, pattern, [out, source])
            outside += found
            notes += unread

        if results or run or (run is None and len(works) <= _RUN_UP_TO):
            if results:
                reports = behaviour.stored(results, asked, download)
            else:
                reports = behaviour.graded(opened, assignment, download, usable_cores())
            wrong, layers = {}, []
            for students, report in reports:
                wrong[students] = behaviour.wrong_answers(report, asked)
                layers.append(set(report.confinement))
            if layers and not results:
                warn_if_unconfined(set.intersection(*layers))
            works = [replace(work, wrong=wrong.get(work.students, ())) for work in works]
            if missed := [s for work in works if work.students not in wrong for s in work.students]:
                notes.insert(0, f"No results, so no wrong answers to compare, for {some(missed)}.")
        else:
            notes.insert(0, "Wrong answers were not compared. For that, give --results or --run.")

    everyone = [*works, *outside]
    rarity = measure(everyone)
    pairs = find_pairs(everyone, rarity)
    shown = [
        pair
        for pair in pairs
        if not chosen
        or chosen.intersection(everyone[pair.first].students + everyone[pair.second].students)
    ]
    table, page = out / "pairs.csv", out / "similar.html"
    write_atomic(table, output.pairs_table(everyone, pairs))
    write_atomic(page, output.page(asked.config.title, everyone, shown, rarity, notes))

    for note in (*download.notes, *notes[:_LISTED]):
        print(printable(note))
    if notes[_LISTED:]:
        print(f"The page has {len(notes) - _LISTED} more notes.")
    strong = sum(pair.score >= STRONG for pair in pairs)
    print(f"Compared: {len(works)}. Pairs alike: {strong}. Weak leads: {len(pairs) - strong}.")
    print(f"Likeness is not proof: read the work first.\n\nPairs:  {table}\nPage:   {page}")


def _check_paths(source: Path, others: list[Path], out: Path) -> None:
    if os.path.lexists(out) and not os.path.isdir(out):
        raise StaffError(f"--out takes a folder, and {out} is a file.")
    seen = set()
    for each in (source, *others):
        if each.resolve() == out.resolve():
            raise StaffError(f"The page would be written among the submissions in {each}.")
        if each.resolve() in seen:
            raise StaffError(f"{each} is given twice, so everybody in it would match themselves.")
        seen.add(each.resolve())
