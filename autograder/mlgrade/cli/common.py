"""What several commands share."""

import sys
from collections.abc import Collection
from typing import Annotated

import typer

AssignmentName = Annotated[
    str, typer.Argument(metavar="ASSIGNMENT", help="A built-in name, a folder or autograder.zip.")
]


def warn(message: str) -> None:
    print(f"Warning: {message}", file=sys.stderr)


def warn_if_unconfined(layers: Collection[str]) -> None:
    risks = {"landlock": "read and write your files", "seccomp": "use the network and send signals"}
    if open_to := [risk for layer, risk in risks.items() if layer not in layers]:
        warn(
            f"student code runs {'partly ' * (len(open_to) == 1)}unconfined here, and could "
            f"{', or '.join(open_to)}. See `mlgrade doctor`."
        )
