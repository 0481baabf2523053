"""The kit of an assignment whose source is a notebook."""

import re

import msgspec
from msgspec.structs import replace

from mlgrade.assignment.config import Config
from mlgrade.build.filling import fill
from mlgrade.build.notebook import requirements
from mlgrade.errors import StaffError
from mlgrade.grading.runner import Opened
from mlgrade.kit.contents import CHECKER, NOTEBOOK, KitNotebook
from mlgrade.model.notebook import Source, SourceCell, Test, notebook_text
from mlgrade.runners.notebook.runner import NotebookRunner
from mlgrade.submission.seal import sealed


def visible_files(opened: Opened) -> dict[str, bytes]:
    """The students' notebook and what goes with it, without the checker."""
    assignment, source = opened.assignment, _source(opened)
    needs = [*requirements(assignment), 'tomli>=2; python_version < "3.11"', "pytest>=7"]
    handed_in = (*assignment.config.files, *assignment.config.artifacts)
    texts = {
        "README.md": sealed(
            fill(
                "notebook_README.md",
                title=assignment.config.title,
                notebook=source.file,
                hidden=any(case.hidden for test in source.tests for case in test.cases),
                handed_in=" and ".join(f"`{name}`" for name in handed_in),
            )
        ),
        "requirements.txt": "".join(f"{line}\n" for line in needs),
        "check.py": fill("check.py"),
        "test_" + re.sub(r"\W", "_", assignment.name) + ".py": fill("test.py"),
        source.file: notebook_text(replace(source, cells=(*_setup(opened), *source.cells))),
    }
    given = opened.runner.kit_files()
    if "check.py" in given:
        raise StaffError(
            f"{assignment.folder}: the kit has a check.py of its own, so rename yours."
        )
    return {path: text.encode() for path, text in texts.items()} | given


def checker_files(opened: Opened) -> dict[str, bytes]:
    """What the checker knows of the notebook: its visible tests, and no solution."""
    source, config = _source(opened), opened.assignment.config
    public = Source(
        tool=source.tool,
        file=source.file,
        cells=tuple(
            replace(cell, solved=cell.text * (cell.solved == cell.text), attachments={})
            for cell in source.cells
        ),
        tests=tuple(map(_visible, source.tests)),
    )
    settings = Config(
        title=config.title,
        files=config.files,
        forbidden_imports=config.forbidden_imports,
        requirements=config.requirements,
        hints=config.hints,
        limits=config.limits,
        questions={name: change for name, change in config.questions.items() if change.drop},
    )
    packed = msgspec.json.encode(KitNotebook(opened.assignment.name, settings, public))
    return {f"{CHECKER}/{NOTEBOOK}": packed}


def _source(opened: Opened) -> Source:
    assert isinstance(opened.runner, NotebookRunner)
    return opened.runner.source


def _visible(test: Test) -> Test:
    cases = [case for case in test.cases if not case.hidden]
    if cases and cases[0].preview:
        cases = [replace(cases[0], preview=False, points=test.cases[-1].points)]
    return replace(test, cases=tuple(cases))


def _setup(opened: Opened) -> list[SourceCell]:
    """The cell that makes otter's `grader.check(...)` run the kit's tests."""
    assignment, source = opened.assignment, _source(opened)
    if source.tool != "otter":
        return []
    packages = "".join(f"        {k!r}: {v!r},\n" for k, v in requirements(assignment).items())
    text = fill(
        "setup.py", name=assignment.name, work=[source.file], packages=f"{{\n{packages}    }}"
    )
    text = re.sub(r"(?m)^from _checker import .*", "import _checker as grader", text).rstrip()
    return [SourceCell(kind="code", text=text, solved=text, number=0)]
