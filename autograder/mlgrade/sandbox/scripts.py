"""Calls a function that takes paths, and reads what it has written."""

import contextlib
import csv
import functools
import io
import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from mlgrade.model.plan import PlanError
from mlgrade.sandbox import scratch
from mlgrade.text import decode
from mlgrade.values.codec import CodecError, check_size
from mlgrade.values.paths import File

_TABLES = (".txt", ".csv", ".tsv", ".out", ".dat", "")


def has_files(args: Sequence[Any], kwargs: dict[str, Any]) -> bool:
    """Whether any of these arguments stands for a path."""
    return any(type(value) is File for value in (*args, *kwargs.values()))


def taking_files(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, given a path for each `File`. Its result is what it wrote, if it was to."""
    if getattr(function, "takes_files", False) is True:  # one of the audit's wrong solutions
        return function

    @functools.wraps(function, updated=())
    def call(*args: Any, **kwargs: Any) -> Any:
        if not has_files(args, kwargs):
            return function(*args, **kwargs)
        files = [value for value in (*args, *kwargs.values()) if type(value) is File]
        with _laid_out(files) as paths:
            given = [paths.get(id(value), value) for value in args]
            value = function(*given, **{k: paths.get(id(v), v) for k, v in kwargs.items()})
            outputs = [file for file in files if file.content is None]
            written = [_written(file.name, paths[id(file)], paths.values()) for file in outputs]
            for file in (file for file in files if file.content is not None):
                file.content = _bytes(paths[id(file)]) or b""  # overwriting it changes an argument
        return value if not written else written[0] if len(written) == 1 else tuple(written)

    return call


@contextlib.contextmanager
def _laid_out(files: list[File]) -> Iterator[dict[int, str]]:
    """The path of each file, by its id, in a new folder that holds those with a content."""
    paths: dict[int, str] = {}
    with contextlib.ExitStack() as stack:
        try:
            stack.callback(scratch.remove, folder := tempfile.mkdtemp())
            stack.callback(os.chdir, os.getcwd())  # a script may move into the folder that goes
            for number, file in enumerate(files):
                repeated = any(other.name == file.name for other in files[:number])
                paths[id(file)] = os.path.join(folder, f"{number}_" * repeated + file.name)
                if file.content is not None:
                    with open(paths[id(file)], "wb") as stream:
                        stream.write(file.content)
        except OSError as error:
            raise CodecError(f"an input file ({error.strerror})") from None
        yield paths


def _bytes(path: str) -> bytes | None:
    if not os.path.isfile(path):
        return None
    check_size(os.path.getsize(path))
    with open(path, "rb") as file:
        return file.read()


def _written(name: str, path: str, paths: Iterable[str]) -> Any:
    if (data := _bytes(path)) is None:
        known = set(map(os.path.basename, paths))
        others = sorted(set(os.listdir(os.path.dirname(path))) - known)
        instead = f" It wrote {', '.join(others[:3])} instead." * bool(others)
        message = f"It wrote no file at the path that it was given for {name}.{instead}"
        raise PlanError("no_output", message)
    try:
        return parse(name, data)
    except (ValueError, OSError, EOFError, csv.Error) as error:
        message = f"The {name} that it wrote cannot be read as that kind of file: {error}"
        raise PlanError("bad_output", message) from None


def parse(name: str, data: bytes) -> Any:
    """A file's content, by its suffix, without the layout that two right answers may differ in."""
    suffix = os.path.splitext(name)[1].lower()
    if suffix in (".npy", ".npz"):
        loaded = np.load(io.BytesIO(data), allow_pickle=False)
        return loaded if isinstance(loaded, np.ndarray) else dict(loaded)
    if suffix == ".json":
        return json.loads(decode(data))
    return _table(decode(data), suffix) if suffix in _TABLES else data


def _table(text: str, suffix: str) -> Any:
    """An array if it is all numbers; under a header, a dict of columns; else a list of rows."""
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("# ")]
    if suffix in (".csv", ".tsv"):
        cells = list(csv.reader(lines, delimiter="," if suffix == ".csv" else "\t"))
    else:
        cells = [line.replace(",", " ").split() for line in lines]
    rows = [[_cell(cell) for cell in row] for row in cells]
    if len(set(map(len, rows))) == 1:
        if _are_numbers(*rows):
            return np.array(rows)[:, 0] if len(rows[0]) == 1 else np.array(rows)
        head, *body = rows
        columns = [list(column) for column in zip(*body, strict=True)]
        titled = all(isinstance(title, str) for title in head) and len(set(head)) == len(head)
        if titled and any(map(_are_numbers, columns)):
            return dict(
                zip(head, (np.array(c) if _are_numbers(c) else c for c in columns), strict=True)
            )
    if suffix not in (".csv", ".tsv"):  # in prose, a comma is more than a separator
        rows = [[_cell(word) for word in line.split()] for line in lines]
    return [row[0] if len(row) == 1 else tuple(row) for row in rows]


def _cell(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text.strip()


def _are_numbers(*rows: list[Any]) -> bool:
    return all(type(cell) is float for row in rows for cell in row)
