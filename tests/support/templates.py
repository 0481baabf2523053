"""Assignments that start from a template of `mlgrade new`, with some files edited."""

import contextlib
import io

from mlgrade.build.sources import artifact_files, solution_files
from mlgrade.cli.new import new
from mlgrade.files import write_atomic
from mlgrade.grading.grade import grade
from mlgrade.runners.open_assignment import open_folder
from mlgrade.submission import gather
from support.assignments import SECRET


def edited(text, *pairs):
    for old, new_text in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text, old
        text = text.replace(old, new_text, 1)
    return text


def from_template(parent, name, changes=None):
    """Each change is a file's whole text, or a tuple of old and new texts in turn."""
    folder = parent / name
    with contextlib.redirect_stdout(io.StringIO()):
        new(folder, None, name)
    for path, change in (changes or {}).items():
        if isinstance(change, tuple):
            change = edited((folder / path).read_text(encoding="utf-8"), *change)
        write_atomic(folder / path, change)
    return open_folder(folder, SECRET)


def solved(opened):
    """What a student with full marks hands in."""
    assignment = opened.assignment
    texts = solution_files(assignment)
    return {path: texts[path] for path in assignment.config.files} | artifact_files(assignment)


def graded(opened, sandbox, files, **options):
    contents = {k: v.encode() if isinstance(v, str) else v for k, v in files.items()}
    return grade(opened, gather(contents), sandbox, **options)


def scores(report):
    return {question.name: question.score for question in report.questions}
