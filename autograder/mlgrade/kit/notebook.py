"""The `check` and `experiment` cells of the student's notebook."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from mlgrade.assignment.model import Question
from mlgrade.errors import StaffError
from mlgrade.grading.runner import Opened
from mlgrade.kit import experiments, feedback, modules
from mlgrade.kit.contents import manifest, named_question, open_kit, pick
from mlgrade.kit.live import check_names, show_traceback


def check(kit: Path, name: str | None, names: Mapping[str, Any]) -> None:
    try:
        opened = open_kit(kit)
        if source := opened.assignment.notebook:
            from mlgrade.runners.notebook.live import check_live

            asked = [pick("question", name, [test.name for test in source.tests])] if name else []
            tests = (test for test in source.tests if test.name in asked or not name)
            print(*(check_live(test, names) for test in tests), sep="\n")
            return
        question = named_question(opened, name) if name else None
    except StaffError as error:
        print(error)
        return
    if (found := _names(opened, names, question)) is None:
        return
    names = found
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


def _names(
    opened: Opened, own: Mapping[str, Any], question: Question | None = None
) -> Mapping[str, Any] | None:
    """The notebook's names, or those in its `%%module` cells. None, if one of those fails."""
    if not modules.cells():
        return own
    asked = [question] if question else opened.assignment.questions
    try:
        found = modules.names_in([q.module for q in asked])
    except Exception as error:
        show_traceback(error)
        return None
    others = {name: value for names in found.values() for name, value in names.items()}
    homes = ((q.name, found.get(q.module, {})) for q in asked)
    return others | {name: home[name] for name, home in homes if name in home}


def experiment(kit: Path, name: str, names: Mapping[str, Any], settings: dict[str, Any]) -> None:
    def get(function: str) -> Any:
        if function not in (found := _names(open_kit(kit), names) or {}):
            raise experiments.NotReady(f"{function} is not defined. Run its cell first.")
        return found[function]

    try:
        pick("experiment", name, list(manifest(kit).experiments))
    except StaffError as error:
        print(error)
        return
    if experiments.draw(kit, name, experiments.Functions(get), **settings) is not None:
        import matplotlib.pyplot as plt

        plt.show()
