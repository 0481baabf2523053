"""course.toml: what counts towards the term's total, and by which rules."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from mlgrade.assignment.config import read_toml
from mlgrade.errors import StaffError

Count = Annotated[int, Meta(ge=0)]
Id = str | int  # a student number may be written without quotes
# gradebook.csv has these before and after the assignments' columns.
OWN_COLUMNS = ("student", "late_days_used", "total", "status", "name", "email", "dropped", "notes")


class Part(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """An `[[assignment]]` table: a folder that `grade-class` wrote, or a column from outside."""

    results: Annotated[str, Meta(min_length=1)]  # relative to course.toml
    weight: Annotated[float, Meta(ge=0, le=1e6)]
    name: str = ""
    droppable: bool | None = None  # by default a folder is, and a column from outside is not
    excused: tuple[Id, ...] = ()
    column: str | None = None
    out_of: Annotated[float, Meta(gt=0, le=1e6)] | None = None
    extra_credit: bool = False  # whether a score may be above `out_of`


class Course(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """The whole file."""

    title: str = "Gradebook"
    late_days: Count = 0
    extra_late_days: dict[str, Count] = {}
    drop_lowest: Count = 0
    behind_below: Annotated[float, Meta(ge=0, le=100)] = 60.0
    roster: str | None = None
    upload_column: str = "Course total"
    same: dict[str, Id | tuple[Id, ...]] = {}  # other ids of one student
    assignment: Annotated[tuple[Part, ...], Meta(min_length=1)]


def read_course(path: Path) -> Course:
    """The course, with each part's `name` and `droppable` filled in."""
    homes = {Course: "at the top, above the first [table]", Part: "under an [[assignment]]"}
    course = read_toml(path, Course, homes)
    parts = tuple(_completed(path, part) for part in course.assignment)
    taken = set(OWN_COLUMNS)
    for part in parts:
        if part.name.casefold() in taken:
            raise StaffError(
                f"{path}: the gradebook would have two columns called '{part.name}'. Give the "
                f"[[assignment]] for '{part.results}' another `name`."
            )
        taken.add(part.name.casefold())
    if not any(part.weight for part in parts):
        raise StaffError(f"{path}: every weight is 0, so there is nothing to add up.")
    droppable = sum(1 for part in parts if part.droppable and part.weight)
    if course.drop_lowest and course.drop_lowest >= droppable:
        raise StaffError(
            f"{path}: drop_lowest = {course.drop_lowest} needs more than that many assignments "
            f"that can be dropped, and there are {droppable}. See `droppable`."
        )
    return replace(course, assignment=parts)


def beside(course_file: Path, name: str) -> Path:
    """A path that course.toml gives, which may have been typed on Windows."""
    return course_file.parent / name.replace("\\", "/")


def _completed(path: Path, part: Part) -> Part:
    results = beside(path, part.results)
    if not results.exists():
        raise StaffError(
            f"{path}: there is no {results}. `results` is relative to this file; list an "
            "assignment once it has been graded."
        )
    if results.is_dir() and (part.column or part.out_of):
        raise StaffError(
            f"{path}: `column` and `out_of` are for a file, and {results} is a folder."
        )
    name = results.resolve().name if results.is_dir() else part.column or results.stem
    droppable = results.is_dir() if part.droppable is None else part.droppable
    return replace(part, name=part.name.strip() or name, droppable=droppable)
