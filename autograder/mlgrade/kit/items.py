"""The public checks as pytest items, with the verdicts of `python check.py`."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import pytest
from msgspec.structs import replace

from mlgrade.grading.grade import grade
from mlgrade.grading.hints import with_hints
from mlgrade.kit import feedback
from mlgrade.kit.command import start_sandbox
from mlgrade.kit.contents import open_kit
from mlgrade.model.report import Report
from mlgrade.submission import read_files


def make_test(kit: Path) -> Callable[[str, str], None]:
    opened = open_kit(kit)
    checks = [(q.name, check.title) for q in opened.outline.questions for check in q.checks]

    @cache
    def report(name: str) -> Report:
        with start_sandbox() as sandbox:
            hints = opened.assignment.config.hints
            files = read_files(kit, opened.assignment.config.limits.artifact_bytes)
            graded = grade(opened, files, sandbox, only=[name], lines=hints != "none")
            return with_hints(graded, hints)

    def test_public(name: str, title: str) -> None:
        whole = report(name)
        question = whole.questions[0]
        check = next(check for check in question.checks if check.title == title)
        if check.status != "passed":
            alone = replace(question, checks=(check,))
            told = feedback.about_one(replace(whole, questions=(alone,))).partition("\n")[2]
            debug = "" if opened.assignment.notebook else " --debug"
            lines = [told.strip(), *whole.notes, f"Try it: python check.py {name}{debug}"]
            pytest.fail("\n".join(lines).replace("\n    ", "\n"), pytrace=False)

    ids = [f"{name}: {title}" for name, title in checks]
    return pytest.mark.parametrize(("name", "title"), checks, ids=ids)(test_public)
