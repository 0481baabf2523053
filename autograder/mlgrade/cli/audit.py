"""`mlgrade audit`."""

import contextlib
import sys
from typing import Annotated

import typer

from mlgrade.cli.common import warn


def audit(
    assignment: Annotated[
        str | None,
        typer.Argument(help="A built-in name, a folder or autograder.zip. Default: all built in."),
    ] = None,
    deep: Annotated[bool, typer.Option("--deep", help="Try more secrets and mutants.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Test an assignment's checks with right and wrong solutions."""
    import msgspec

    from mlgrade.audit import audit
    from mlgrade.audit.table import show
    from mlgrade.runners.open_assignment import open_each

    names, stdout = None if assignment is None else [assignment], sys.stdout
    results = []
    with contextlib.redirect_stdout(sys.stderr):  # whatever an author's code prints
        for opened in open_each(names, warn, variants=True):
            results.append(audit(opened, deep=deep))
            if not json:
                with contextlib.redirect_stdout(stdout):
                    print(end="\n" * (len(results) > 1))
                    show(results[-1])
    if json:
        data = msgspec.json.encode(results if assignment is None else results[0])
        sys.stdout.buffer.write(msgspec.json.format(data, indent=2) + b"\n")
    if not all(result.passed for result in results):
        raise typer.Exit(1)
