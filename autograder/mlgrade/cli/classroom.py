"""`mlgrade grade-class`."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mlgrade.cli.common import AssignmentName, vet, warn, warn_if_unconfined
from mlgrade.errors import StaffError

if TYPE_CHECKING:
    from mlgrade.classroom.changes import Change
    from mlgrade.classroom.download import Download, Handin
    from mlgrade.classroom.folder import Folder
    from mlgrade.classroom.roster import Enrolment
    from mlgrade.classroom.run import Results

Pattern = Annotated[
    str | None,
    typer.Option(help="How the download names its files, such as '{student}_{file}'."),
]
_LISTED = 20


def grade_class(
    context: typer.Context,
    assignment: AssignmentName,
    source: Annotated[Path, typer.Argument(help="The class's download: a folder or a zip.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the grades and pages go.")],
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Processes. Default: one a core.")
    ] = None,
    roster: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The class list, or an export from the LMS."),
    ] = None,
    pattern: Pattern = None,
    column: Annotated[
        str | None, typer.Option(help="The LMS's column to fill in: its title or its id.")
    ] = None,
    scale: Annotated[
        bool | None, typer.Option("--scale/--no-scale", help="Fit totals to the LMS's maximum.")
    ] = None,
    missing_zero: Annotated[
        bool, typer.Option("--missing-zero", help="Give 0 to those who submitted nothing.")
    ] = False,
    student: Annotated[
        list[str] | None, typer.Option(help="Regrade only this id or email. May be repeated.")
    ] = None,
    question: Annotated[
        list[str] | None, typer.Option(help="Regrade only this question. May be repeated.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Regrade unchanged work too.")] = False,
    lines: Annotated[
        bool, typer.Option("--lines/--no-lines", help="Afterwards, search for the faulty lines.")
    ] = True,
) -> None:
    """Grade a whole class: from the LMS's download to its upload."""
    from msgspec.structs import replace

    from mlgrade.assignment.policy import zone_of
    from mlgrade.classroom import run, stamps
    from mlgrade.classroom.changes import record_changes
    from mlgrade.classroom.download import read_source
    from mlgrade.classroom.folder import Folder, remove
    from mlgrade.classroom.graded import Command, GradedClass, images_of, save_class
    from mlgrade.classroom.publish import publish
    from mlgrade.classroom.roster import enrol, read_roster
    from mlgrade.classroom.tally import tally
    from mlgrade.grading.grade import NO_SECRET
    from mlgrade.parallel import usable_cores
    from mlgrade.runners.open_assignment import open_assignment

    _check_paths(source, roster, Folder(out))
    with open_assignment(assignment) as opened:
        name, config = opened.assignment.name, opened.assignment.config
        listed = read_roster(roster) if roster else None
        ours = [out, *([roster] if roster else [])]
        canvas_ids = [row.lms_id for row in listed.students] if listed else []
        download = read_source(
            source,
            name,
            config.files,
            pattern=pattern,
            exclude=ours,
            canvas_ids=canvas_ids,
            zone=zone_of(config.late),
        )
        vet(opened, assignment)
        enrolment = enrol(download, listed, config.late, missing_zero=missing_zero)
        handins = enrolment.submitted
        scope = run.choose(opened, handins, student or (), question or (), force)
        folder = Folder(out, [person.id for person in enrolment.everyone])
        context.with_resource(folder.held())
        if (earlier := folder.published()) and earlier.assignment != name and not force:
            raise StaffError(
                f"{out} holds the grades and marks of '{earlier.assignment}', not '{name}'. Give "
                "another --out, or add --force if the assignment has only been renamed."
            )
        _say(_leftovers(download, enrolment))
        notes = _say([*download.notes, *enrolment.notes])
        if opened.secret is None and opened.outline.uses_secret:
            warn(f"{NO_SECRET} For Gradescope's scores, give the built autograder.zip.")
            notes.append(NO_SECRET)

        _say(folder.claim_names())
        remove(folder.upload, folder.record)
        folder.sweep([handin.id for handin in handins])
        engine = stamps.engine_stamp()
        stamp = stamps.key_stamp(opened, engine, [source, *ours, *folder.written_to])
        try:
            with _progress(len(handins)) as advance:
                results = run.update_results(
                    opened,
                    assignment,
                    stamp,
                    handins,
                    folder,
                    scope,
                    jobs or usable_cores(),
                    advance,
                )
        except KeyboardInterrupt:
            print("Stopped. What was graded is kept; run again to finish.", file=sys.stderr)
            raise
        notes += _say(_outcome(results, len(handins)))
        options = {"roster": roster, "pattern": pattern, "column": column}
        arguments = [f"--{option}={value}" for option, value in options.items() if value]
        arguments += [] if scale is None else ["--scale" if scale else "--no-scale"]
        arguments += ["--missing-zero"] if missing_zero else []
        arguments += [] if lines else ["--no-lines"]
        graded = GradedClass(
            name=name,
            config=config,
            written=opened.assignment.written,
            suite=opened.outline.tests_are_questions,
            images=images_of(opened.assignment),
            download=replace(download, handins=()),  # the enrolment has them
            enrolment=enrolment,
            roster=listed,
            column=column,
            scale=scale,
            notes=tuple(notes),
            stale=tuple(results.stale),
            unreadable=results.unreadable,
            command=Command(
                (*arguments, "--", assignment, str(source)),
                os.getcwd(),
                os.environ.get("MLGRADE_SECRET_FILE"),
            ),
        )
    save_class(folder, graded)

    tallied = tally(folder, graded, results)
    _list(record_changes(folder, name, tallied.book, graded.enrolment.everyone), folder)
    _say(tallied.notes)
    _say(publish(folder, graded, results, tallied, engine))
    if (column or scale is not None) and not folder.upload.exists():
        warn("--column and --scale need an export from the LMS as the --roster.")
    print(f"\nGrades:    {folder.grades}\nWorkbook:  {folder.workbook}\nMarks:     {folder.marks}")
    if folder.upload.exists():
        print(f"Upload:    {folder.upload}")
    print(f"Feedback:  {out / 'feedback'}")
    print(
        f"Return:    {folder.feedback_zip if folder.feedback_zip.exists() else folder.mail_merge}"
    )
    print(f"Report:    {folder.overview}")
    lines = lines and not config.notebook  # whose runner has no search
    if lines and _find_lines(assignment, handins, folder, results, jobs or usable_cores()):
        save_class(folder, graded)  # so that a running app reads the results again
        publish(folder, graded, results, tally(folder, graded, results), engine)


def _find_lines(
    assignment: str, handins: "Sequence[Handin]", folder: "Folder", results: "Results", jobs: int
) -> bool:
    """Whether any result has gained a line, so that the pages must be written again."""
    from mlgrade.classroom.lines import search_all, unsearched
    from mlgrade.runners.open_assignment import open_assignment

    if not (waiting := unsearched(handins, folder, results)):
        return False
    print(
        f"\nThe grades are written. Searching {len(waiting)} for their faulty lines, which changes "
        "no score (--no-lines skips this).",
        flush=True,
    )
    try:
        with open_assignment(assignment) as opened, _progress(len(waiting), "Searching") as advance:
            count = search_all(opened, assignment, waiting, folder, results, jobs, advance)
    except KeyboardInterrupt:
        print("Stopped. The grades are complete; run again for the lines.", file=sys.stderr)
        raise
    print(f"Students with a faulty line found: {count}.")
    return count > 0


def _check_paths(source: Path, roster: Path | None, folder: "Folder") -> None:
    written_to = {os.path.realpath(path) for path in folder.written_to}
    if os.path.realpath(source) in (os.path.realpath(folder.path), *written_to):
        raise StaffError(f"The grades would be written among the submissions in {source}.")
    if roster and os.path.realpath(roster) in written_to:
        raise StaffError(f"The roster cannot be {roster}, which the run writes. Rename it.")
    if os.path.lexists(folder.path) and not os.path.isdir(folder.path):
        raise StaffError(f"--out takes a folder, and {folder.path} is a file.")


def _say(notes: Iterable[str]) -> list[str]:
    """Print them, without the control characters that a file's name may hold."""
    from mlgrade.grading.feedback import printable

    said = list(map(printable, notes))
    for note in said:
        print(note)
    return said


def _leftovers(download: "Download", enrolment: "Enrolment") -> Iterator[str]:
    from mlgrade.classroom.people import some

    yield f"Submissions: {len(download.handins)} (layout: {download.layout})."
    if enrolment.absent:
        absent = (f"{p.name} ({p.id})" if p.name else p.id for p in enrolment.absent)
        yield f"Submitted nothing: {some(absent, _LISTED)}."
    if enrolment.not_enrolled:
        yield f"Not on the roster: {some(enrolment.not_enrolled, _LISTED)}."
    for file in download.unassigned[:_LISTED]:
        yield f"Unassigned: '{file.path}': {file.reason}."
    if more := download.unassigned[_LISTED:]:
        yield f"The report lists {len(more)} more unassigned files."


def _outcome(results: "Results", count: int) -> Iterator[str]:
    from mlgrade.classroom.people import some

    # A report from a grader that died knows nothing of confinement.
    ran = [r for r in results.briefs.values() if any(q.status != "error" for q in r.questions)]
    if ran:
        warn_if_unconfined(set.intersection(*(set(report.confinement) for report in ran)))
    print(f"Graded {len(results.graded)} of {count}", end="")
    kept = len(results.briefs) - len(results.graded)
    print(f"; kept the results of {kept}." if kept else ".")
    yield from list(dict.fromkeys(results.unreadable.values()))[:_LISTED]
    if results.stale:
        yield f"Out of date until a run without --student and --question: {some(results.stale)}."


def _list(changes: "list[Change]", folder: "Folder") -> None:
    from mlgrade.classroom.people import some

    if changes:
        print(f"Scores changed for {len(changes)}, all listed in {folder.changes}:")
    _say(
        f"  {c.student}: {c.before} -> {c.after}" + f" ({some(c.questions, 4)})" * bool(c.questions)
        for c in changes[:_LISTED]
    )


@contextlib.contextmanager
def _progress(count: int, label: str = "Grading") -> Iterator[Callable[[], None]]:
    """A bar on a terminal. It has no thread of its own, because the run forks."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    bar = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task, drawn = bar.add_task(label, total=count), 0.0

    def advance() -> None:
        nonlocal drawn
        bar.advance(task)
        if time.monotonic() > drawn + 0.1:
            drawn = time.monotonic()
            bar.refresh()

    with bar:
        yield advance
