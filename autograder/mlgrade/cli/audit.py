"""`mlgrade audit`."""

import contextlib
import sys
from typing import Annotated

import typer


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

    from mlgrade.assignment.load import built_in
    from mlgrade.audit import audit
    from mlgrade.audit.table import show
    from mlgrade.runners.open_assignment import open_assignment

    results = []
    for name in map(str, built_in().values()) if assignment is None else [assignment]:
        with contextlib.redirect_stdout(sys.stderr), open_assignment(name, variants=True) as opened:
            results.append(audit(opened, deep=deep))
        if not json:
            print(end="\n" * (len(results) > 1))
            show(results[-1])
    if json:
        data = msgspec.json.encode(results if assignment is None else results[0])
        sys.stdout.buffer.write(msgspec.json.format(data, indent=2) + b"\n")
    if not all(result.passed for result in results):
        raise typer.Exit(1)
