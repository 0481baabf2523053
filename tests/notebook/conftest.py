import json

import pytest

from mlgrade.files import write_atomic
from mlgrade.grading.grade import grade
from mlgrade.importers.notebook import import_notebook
from mlgrade.model.notebook import notebook_text
from mlgrade.runners.open_assignment import open_folder
from mlgrade.submission import gather
from support import notebooks
from support.assignments import SECRET


class Course:
    """A notebook that has been imported, with a short time limit."""

    def __init__(self, folder, cells, sandbox, toml="", **beside):
        path = notebooks.save(folder / "old" / "hw 1.ipynb", cells)
        for name, text in beside.items():
            write_atomic(path.parent / name, text)
        self.imported, self.folder, self.sandbox = import_notebook(path), folder / "hw", sandbox
        for name, data in self.imported.files.items():
            if name == "assignment.toml":
                data = data.replace(b"seconds = 30", b"seconds = 1") + toml.encode()
            write_atomic(self.folder / name, data)
        self.opened = open_folder(self.folder, SECRET)
        self.release = json.loads(notebook_text(self.opened.runner.source))

    def text(self, *edits):
        return json.dumps(notebooks.edited(self.release, *edits), indent=1).encode()

    def grade(self, *edits):
        return self.hand_in({"hw 1.ipynb": self.text(*edits)})

    def hand_in(self, files):
        return grade(self.opened, gather(files), self.sandbox)


@pytest.fixture
def course(tmp_path, sandbox):
    return lambda cells, toml="", **beside: Course(tmp_path, cells, sandbox, toml, **beside)


@pytest.fixture(scope="module")
def nbgrader(tmp_path_factory, sandbox):
    folder, beside = tmp_path_factory.mktemp("nbgrader"), {"autotests.yml": notebooks.AUTOTESTS}
    return Course(folder, notebooks.NBGRADER, sandbox, **beside)


@pytest.fixture(scope="module", params=[True, False], ids=["ok", "exception"])
def otter(request, tmp_path_factory, sandbox):
    return Course(tmp_path_factory.mktemp("otter"), notebooks.otter_master(request.param), sandbox)
