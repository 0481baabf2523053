"""`python -m mlgrade.build.templates DIR`: writes the built-in assignments' stubs into DIR."""

import sys
from pathlib import Path

from mlgrade.build.kit import work_files
from mlgrade.files import write_atomic
from mlgrade.runners.open_assignment import open_each


def template_files(names: list[str] | None = None) -> dict[str, str]:
    """By path: these assignments' stubs, or those of every built-in one that can be loaded."""
    return {
        f"{opened.assignment.name}/{path}": text
        for opened in open_each(names, print)
        for path, text in work_files(opened).items()
    }


if __name__ == "__main__":
    target = Path(sys.argv[1] if sys.argv[1:] else "student_template")
    for path, text in template_files().items():
        write_atomic(target / path, text)
