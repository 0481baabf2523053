"""The `check` and `experiment` cells of the student's notebook."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from mlgrade.errors import StaffError
from mlgrade.kit import experiments, feedback
from mlgrade.kit.contents import manifest, named_question, open_kit, pick
from mlgrade.kit.live import check_names


def check(kit: Path, name: str | None, names: Mapping[str, Any]) -> None:
    try:
        opened = open_kit(kit)
        question = named_question(opened, name) if name else None
    except StaffError as error:
        print(error)
        return
    if question and not question.checks:
        print(f"There is no public check of {name}.")
    elif question:
        report = check_names(opened, names, [question.name])
        print(feedback.about_one(report))
        if feedback.passed(report):
            print(f"Passed. {feedback.PUBLIC_ONLY}")
    else:
        # Without a file to read, the written answers cannot be counted.
        print(feedback.render(replace(check_names(opened, names, None), written=())), end="")


def experiment(kit: Path, name: str, names: Mapping[str, Any], settings: dict[str, Any]) -> None:
    def get(function: str) -> Any:
        if function not in names:
            raise experiments.NotReady(f"{function} is not defined. Run its cell first.")
        return names[function]

    try:
        pick("experiment", name, list(manifest(kit).experiments))
    except StaffError as error:
        print(error)
        return
    if experiments.draw(kit, name, experiments.Functions(get), **settings) is not None:
        import matplotlib.pyplot as plt

        plt.show()
