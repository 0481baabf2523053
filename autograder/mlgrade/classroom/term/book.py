"""The term's gradebook: put together from course.toml, and written out."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, median
from urllib.parse import quote

from msgspec import Struct

from mlgrade.classroom.folder import Folder, remove
from mlgrade.classroom.lms import Entry, Item, fill_in
from mlgrade.classroom.people import file_stems, some
from mlgrade.classroom.roster import Roster, read_roster
from mlgrade.classroom.tables import format_table
from mlgrade.classroom.term.course import OWN_COLUMNS, Course, beside, read_course
from mlgrade.classroom.term.scores import read_scores
from mlgrade.classroom.term.students import gather
from mlgrade.classroom.term.totals import Account, Line, add_up
from mlgrade.classroom.workbooks import Cell, write_workbook
from mlgrade.errors import StaffError
from mlgrade.files import write_atomic
from mlgrade.report.html import render

OUTPUTS = {
    "Gradebook": "gradebook.csv",
    "Workbook": "gradebook.xlsx",
    "Upload": "upload.csv",
    "Statements": "statements",
    "Report": "gradebook.html",
}
_STATEMENT = "<!doctype html><!-- mlgrade statement -->\n"
# A Moodle worksheet is one assignment's: filled with totals, it would replace that one's grades.
_TAKES_A_NEW_COLUMN = ("canvas", "brightspace")


class Term(Struct, frozen=True):
    """Everyone's total, with what it was made from."""

    course: Course
    accounts: list[Account]
    roster: Roster | None
    inputs: list[Path]
    notes: list[str]


def read_term(path: Path) -> Term:
    """Read course.toml and all that it names."""
    course = read_course(path)
    inputs = [beside(path, part.results) for part in course.assignment]
    results = list(map(read_scores, inputs, course.assignment))
    notes = [note for scores in results for note in scores.notes]

    roster = None
    if course.roster:
        roster = read_roster(beside(path, course.roster))
        inputs.append(roster.table.path)
        notes += roster.table.notes
    elif kept := [(scores.roster, scores.part.name) for scores in results if scores.roster]:
        roster, name = max(reversed(kept), key=lambda pair: pair[0].kind in _TAKES_A_NEW_COLUMN)
        notes.append(f"The roster is the one that {name} was graded with. See `roster`.")

    students, about_matching = gather(course, results, roster)
    accounts = add_up(course, students)
    return Term(course, accounts, roster, inputs, [*notes, *about_matching, *_notes(accounts)])


def _notes(accounts: list[Account]) -> Iterator[str]:
    for lines in zip(*(account.lines for account in accounts), strict=True):
        name = lines[0].part.name
        own = [(a.student.id, line) for a, line in zip(accounts, lines, strict=True)]
        if missing := [who for who, line in own if not line.score and not line.is_excused]:
            yield f"{name}: no work, which counts as 0, from {some(missing)}."
        for reason in dict.fromkeys(reason for line in lines for reason in line.pending):
            yield f"{name}: {reason}: {some(who for who, line in own if reason in line.pending)}."
        if unpunished := [who for who, line in own if _is_late_for_free(line)]:
            yield f"{name} has no late penalty, so it took no free days from {some(unpunished)}."
    if waiting := [account for account in accounts if account.pending]:
        yield (
            f"{len(waiting)} of {len(accounts)} totals are provisional, in the upload too: they "
            "rest on work that is unmarked, flagged or not scored."
        )


def _is_late_for_free(line: Line) -> bool:
    score = None if line.is_excused else line.score
    return bool(score and score.days_late and not score.late_percent)


def write_term(term: Term, out: Path) -> list[str]:
    """Write each of `OUTPUTS`, and return what staff must know about the upload."""
    _check_paths(term, out)
    upload, notes = _upload(term)
    table = [_header(term.course), *map(_row, term.accounts)]
    write_atomic(out / OUTPUTS["Gradebook"], format_table(table))
    write_atomic(out / OUTPUTS["Upload"], upload)
    write_workbook(out / OUTPUTS["Workbook"], {"Gradebook": table})
    links = _write_statements(term, out / OUTPUTS["Statements"])
    write_atomic(out / OUTPUTS["Report"], "<!doctype html>\n" + _page(term, links, notes))
    return notes


def _check_paths(term: Term, out: Path) -> None:
    if os.path.lexists(out) and not out.is_dir():
        raise StaffError(f"--out takes a folder, and {out} is a file.")
    if Folder(out).grades.exists():
        raise StaffError(f"{out} holds one assignment's grades and upload. Give another --out.")
    written_to = {os.path.realpath(out / name) for name in OUTPUTS.values()}
    for path in term.inputs:
        if os.path.realpath(path) in written_to:
            raise StaffError(f"The gradebook would be written over {path}. Give another --out.")


def _header(course: Course) -> list[Cell]:
    return [OWN_COLUMNS[0], *(part.name for part in course.assignment), *OWN_COLUMNS[1:]]


def _row(account: Account) -> list[Cell]:
    student = account.student
    doubts = [f"This student {student.doubt}"] if student.doubt else []
    return [
        student.id,
        *map(_cell, account.lines),
        *(account.late_days_used, account.total, account.status, student.name, student.email),
        ", ".join(line.part.name for line in account.lines if line.is_dropped),
        ". ".join([*account.pending, *doubts]),
    ]


def _cell(line: Line) -> Cell:
    if line.is_excused:
        return "excused"
    return None if line.score and line.score.points is None else line.percent


def _upload(term: Term) -> tuple[str, list[str]]:
    title, roster = term.course.upload_column, term.roster
    totals = [(a.student, a.total) for a in term.accounts if a.total is not None]
    listed = [(student, total) for student, total in totals if student.enrolled or not roster]
    if roster and roster.kind in _TAKES_A_NEW_COLUMN:
        entries = [Entry(s.id, s.enrolled, total) for s, total in listed if s.enrolled]
        item = Item(names=(title,), column=title, scale=True, option="`upload_column`")
        text, notes, _ = fill_in(roster, entries, item)
    else:
        rows: list[list[Cell]] = [[s.id, s.name, s.email, round(total, 2)] for s, total in listed]
        text = format_table([["student", "Full name", "Email address", title], *rows])
        notes = [
            "The upload is a plain table, for Moodle's Grades > Import or the like. For Canvas's "
            "or Brightspace's form, set `roster` to its export."
        ]
    included = {student for student, _ in listed}
    if left := [a.student.id for a in term.accounts if a.student not in included]:
        notes.append(f"Left out of the upload, for lack of a total or a roster row: {some(left)}.")
    return text, notes


def _write_statements(term: Term, folder: Path) -> dict[str, str]:
    """Returns the link to each. Those of students who are gone are removed."""
    stems = file_stems(account.student.id for account in term.accounts)
    names = {student: f"{stem}.html" for student, stem in stems.items()}
    for path in set(folder.glob("*.html")) - {folder / name for name in names.values()}:
        if path.is_file() and path.read_bytes().startswith(_STATEMENT.encode()):
            remove(path)
    for account in term.accounts:
        page = render("statement.html", course=term.course, account=account)
        write_atomic(folder / names[account.student.id], _STATEMENT + page)
    return {student: f"{folder.name}/{quote(name)}" for student, name in names.items()}


def _page(term: Term, links: dict[str, str], about_upload: Sequence[str]) -> str:
    totals = [account.total for account in term.accounts if account.total is not None]
    tenths = Counter(min(max(int(total // 10), 0), 9) for total in totals)
    columns = list(zip(*(account.lines for account in term.accounts), strict=True))
    scored = [[ln.percent for ln in lines if ln.score and not ln.is_excused] for lines in columns]
    behind = [account for account in term.accounts if account.concerns]
    return render(
        "term.html",
        course=term.course,
        accounts=term.accounts,
        mean=fmean(totals) if totals else None,
        median=median(totals) if totals else None,
        bins=[tenths[n] for n in range(10)],
        columns=columns,
        medians=[median(percents) if percents else None for percents in scored],
        behind=sorted(behind, key=lambda account: account.total or 0.0),
        links=links,
        notes=[*term.notes, *about_upload],
    )
