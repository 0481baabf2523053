"""`mlgrade rehearse`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from mlgrade.cli.common import warn
from mlgrade.errors import StaffError


def rehearse(
    archive: Annotated[Path, typer.Argument(metavar="ZIP", help="A built autograder.zip.")],
    submission: Annotated[Path, typer.Argument(help="A .py, a .ipynb, a folder or a zip.")],
    metadata: Annotated[
        str | None,
        typer.Option(
            metavar="JSON",
            help="A submission_metadata.json, or its text. The default is a first, timely attempt.",
        ),
    ] = None,
    timeout: Annotated[
        float,
        typer.Option(envvar="TIMEOUT_SECONDS", help="Gradescope's time limit, in seconds."),
    ] = 600,
) -> None:
    """Run the zip's own run_autograder as Gradescope would, and print its results.json."""
    from mlgrade.assignment.config import LARGEST_ARTIFACT_MB
    from mlgrade.gradescope import rehearsal
    from mlgrade.submission import read_files

    if not 0 < timeout <= 86_400:
        raise StaffError("--timeout takes a number of seconds, above 0 and up to 86400.")
    facts = None if metadata is None else _metadata(metadata)
    files = read_files(submission, LARGEST_ARTIFACT_MB << 20)  # the zip applies its own limit
    results = rehearsal.rehearse(archive, files, facts, timeout)
    for note in filter(None, (files.problem, *files.notes)):
        warn(note)
    sys.stdout.buffer.write(results)


def _metadata(given: str) -> bytes:
    """A file goes through as it is, so that damaged metadata can be rehearsed too."""
    import json

    if given.lstrip().startswith(("{", "[")) and not os.path.exists(given):
        try:
            return json.dumps(json.loads(given)).encode()
        except ValueError as error:
            raise StaffError(f"--metadata is neither a file nor valid JSON: {error}.") from None
    try:
        return Path(given).read_bytes()
    except OSError as error:
        raise StaffError(f"Cannot read the metadata {given}: {error.strerror}.") from None
