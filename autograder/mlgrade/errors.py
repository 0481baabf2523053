"""Errors that staff are meant to see."""

from pathlib import Path


class StaffError(Exception):
    """A bad path, setting or authoring file. Commands print its one line and exit with 2."""


class NotInstalled(StaffError):
    """An assignment needs a package that this Python lacks."""


def blame(error: BaseException, folder: Path) -> str:
    """'checks.py, line 3: NameError: ...', at the innermost line in the assignment's own files."""
    import traceback

    frames = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
    text = str(error)
    if isinstance(error, SyntaxError) and error.filename:
        frames, text = [*frames, (error.filename, error.lineno)], error.msg
    own = [(Path(file), line) for file, line in frames if Path(file).is_relative_to(folder)]
    where = f"{own[-1][0].relative_to(folder).as_posix()}, line {own[-1][1]}: " if own else ""
    return f"{where}{type(error).__name__}: {' '.join(text.split())}"
