"""What several commands share."""

import contextlib
import sys
from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from mlgrade.grading.runner import Opened
    from mlgrade.sandbox.processes import Sandbox

AssignmentName = Annotated[
    str, typer.Argument(metavar="ASSIGNMENT", help="A built-in name, a folder or autograder.zip.")
]


def warn(message: str) -> None:
    print(f"Warning: {message}", file=sys.stderr)


def vet(opened: "Opened", name: str, sandbox: "Sandbox | None" = None) -> None:
    """Refuse tests that tell nothing, as `build` does, and say what else staff should know."""
    from mlgrade.assignment.load import locate

    warnings = list(opened.outline.notes)
    # A check of checks.py gives no points without proof, and a zip has passed its audit.
    if not opened.assignment.questions and locate(name).is_dir():
        from mlgrade.build.blind import refuse_if_blind
        from mlgrade.sandbox.processes import Sandbox

        if opened.assignment.notebook:
            from mlgrade.audit.notebook import all_beside

            opened = all_beside(opened, opened.assignment.config.limits)
        with contextlib.nullcontext(sandbox) if sandbox else Sandbox() as sandbox:
            warnings += refuse_if_blind(opened, sandbox)
    for warning in warnings:
        warn(warning)


def warn_if_unconfined(layers: Collection[str]) -> None:
    risks = {"landlock": "read and write your files", "seccomp": "use the network and send signals"}
    if open_to := [risk for layer, risk in risks.items() if layer not in layers]:
        warn(
            f"student code runs {'partly ' * (len(open_to) == 1)}unconfined here, and could "
            f"{', or '.join(open_to)}. See `mlgrade doctor`."
        )
