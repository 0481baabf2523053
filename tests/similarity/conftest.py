from pathlib import Path

import pytest
from typer.testing import CliRunner

from mlgrade.cli import app
from support.similarity import hand_in, read_pairs


@pytest.fixture
def similar(tmp_path):
    def pairs(students, *options, assignment="optimization"):
        source = students
        if isinstance(students, dict):
            source = hand_in(tmp_path / "class", students, f"{Path(assignment).name}.py")
        words = ["similar", assignment, source, "--out", tmp_path / "out", "--no-run", *options]
        CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
        return read_pairs(tmp_path / "out")

    return pairs


@pytest.fixture
def page(tmp_path):
    return lambda: (tmp_path / "out/similar.html").read_text(encoding="utf-8")
