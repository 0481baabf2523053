"""`python -m mlgrade.build.templates DIR`: writes the built-in assignments' stubs into DIR."""

import sys
from pathlib import Path

from mlgrade.assignment.load import built_in
from mlgrade.build.kit import work_files
from mlgrade.files import write_atomic
from mlgrade.runners.open_assignment import open_folder


def template_files() -> dict[str, str]:
    return {
        f"{name}/{path}": text
        for name, folder in built_in().items()
        for path, text in work_files(open_folder(folder, None, variants=False)).items()
    }


if __name__ == "__main__":
    target = Path(sys.argv[1] if sys.argv[1:] else "student_template")
    for path, text in template_files().items():
        write_atomic(target / path, text)
