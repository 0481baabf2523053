"""What `grade-class` leaves in the folder, so that grades can be written again without grading."""

import json
import os
from pathlib import Path

import msgspec
from msgspec import Struct

from mlgrade.assignment.config import Config, Written
from mlgrade.assignment.model import Assignment
from mlgrade.classroom.download import Download
from mlgrade.classroom.exhibits import shows_images
from mlgrade.classroom.folder import Folder
from mlgrade.classroom.roster import Enrolment, Roster
from mlgrade.errors import StaffError
from mlgrade.files import write_atomic


class Command(Struct, frozen=True):
    """How `grade-class` was run, so that one student can be regraded in the same way."""

    arguments: tuple[str, ...]
    directory: str
    secret_file: str | None


class GradedClass(Struct, frozen=True, kw_only=True):
    """A class as the last run found it. Each student's report and files are kept beside this."""

    name: str  # the assignment's
    config: Config
    written: tuple[Written, ...]
    suite: bool
    images: dict[str, bytes]  # those that the written questions show, by path
    download: Download
    enrolment: Enrolment
    roster: Roster | None
    column: str | None
    scale: bool | None
    notes: tuple[str, ...]
    stale: tuple[str, ...]
    unreadable: dict[str, str]
    command: Command


def images_of(assignment: Assignment) -> dict[str, bytes]:
    """The images that the written questions show. A built zip's folder is gone after the run."""
    texts = (text for q in assignment.written for text in (q.prompt, q.rubric, q.answer))
    if not (illustrated := list(filter(shows_images, texts))):
        return {}
    from mlgrade.report.html.prose import image_sources

    paths = {name: assignment.folder / name for text in illustrated for name in image_sources(text)}
    return {name: path.read_bytes() for name, path in paths.items() if os.path.isfile(path)}


def save_class(folder: Folder, graded: GradedClass) -> None:
    """As JSON, which keeps a time's zone and a file name that is not valid Unicode."""
    write_atomic(folder.record, json.dumps(msgspec.to_builtins(graded, enc_hook=str)))


def load_class(path: Path) -> tuple[Folder, GradedClass]:
    """The class in a folder that `grade-class` wrote."""
    if not path.is_dir():
        raise StaffError(f"There is no folder {path}. Give the --out folder of `grade-class`.")
    try:
        fields = json.loads(Folder(path).record.read_bytes())
        graded = msgspec.convert(fields, GradedClass, dec_hook=lambda kind, text: kind(text))
    except (OSError, ValueError, msgspec.ValidationError):
        raise StaffError(
            f"{path} holds no finished run of this version of mlgrade. Run `mlgrade grade-class "
            f"ASSIGNMENT SOURCE --out {path}` first; it keeps every mark."
        ) from None
    return Folder(path, [person.id for person in graded.enrolment.everyone]), graded
