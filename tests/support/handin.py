"""Hands in files and loads them the way a worker does, but in the test's own process."""

import json
import textwrap

import pytest

from mlgrade.model.program import Omissions
from mlgrade.sandbox.folder import fill
from mlgrade.sandbox.imports import uninstall
from mlgrade.sandbox.loader import Loaded
from mlgrade.submission import Wanted, find, gather

WANTED = Wanted(("losses.py",), {"losses": ("f", "g")}, forbidden=("scipy", "sklearn"))
F = "def f(x):\n    return x + 1\n"
G = "def g(x):\n    return 2 * x\n"
STUBS = "".join(
    f'def {name}(x):\n    """Do it."""\n    raise NotImplementedError("{name}")\n' for name in "fg"
)


def hand_in(files, wanted=WANTED):
    """`files` maps paths to text or bytes; a lone text is losses.py."""
    if isinstance(files, str):
        files = {"losses.py": textwrap.dedent(files)}
    contents = {k: v.encode() if isinstance(v, str) else v for k, v in files.items()}
    return find(gather(contents), wanted)


def kinds(submission):
    return [flag.kind for flag in submission.flags]


def notebook(*cells):
    """A text is a code cell; a ("markdown", text) pair is of that kind."""
    pairs = [("code", cell) if isinstance(cell, str) else cell for cell in cells]
    listed = [{"cell_type": kind, "source": text.splitlines(True)} for kind, text in pairs]
    return json.dumps({"cells": listed, "nbformat": 4}, indent=1)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Loads a submission. Afterwards, undoes what loading does to a process."""

    def run(submission, overrides=None):
        fill(str(tmp_path), submission.folder())
        monkeypatch.chdir(tmp_path / submission.program.home)
        replaced = {"losses": overrides or {}}
        return Loaded(submission.program, str(tmp_path), replaced, Omissions(), lambda step: None)

    yield run
    uninstall()
