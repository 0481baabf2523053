"""Student code can name its working folder, wherever the grader keeps temporary files."""

import json
import os

from support.assignments import run, write_assignment

BY_FULL_PATH = """
import os

def double(x):
    with open(os.path.abspath("work.py")) as file:
        return 2 * x if file.read() else None
"""


def test_a_private_temporary_folder_does_not_close_the_full_path(tmp_path):
    folder = write_assignment(tmp_path / "pair")
    (private := tmp_path / "private").mkdir(0o700)
    (tmp_path / "work.py").write_text(BY_FULL_PATH)
    environment = os.environ | {"TMPDIR": str(private)}
    done = run("grade", folder, tmp_path / "work.py", "--json", env=environment)
    double = next(q for q in json.loads(done.stdout)["questions"] if q["name"] == "double")
    assert double["status"] == "passed"
