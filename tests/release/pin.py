"""Records what the installed mlgrade makes of a folder's inputs. README.md says when to run it."""

import csv
import json
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

from support.release import FORMS, REPLAYED, commands, mlgrade, rows, signatures

MARKS = {
    "right": {"test_data (out of 2)": "2", "comment": "Très bien, and clear."},
    "named_mistakes": {"test_data (out of 2)": "0.5", "extension": "36 hours"},
    "unfinished": {"override": "9", "reason": "Marked in person"},
}


def pin(home, scratch):
    for folder in ("zips", "cases", "nbgrader"):
        (home / folder).mkdir()
    for form in FORMS:
        assignment = f"assignments/{form}"
        mlgrade(home, "build", assignment, "--out", scratch / form)
        copy_without_engine(scratch / form / "autograder.zip", home / f"zips/{form}.zip")
        mlgrade(home, "replay", assignment, f"download/{REPLAYED}", "--save", f"cases/{form}")
        grade_class = ("grade-class", assignment, "download", "--out", f"classes/{form}")
        mlgrade(home, *grade_class)
        if form == "scaling":
            fill_in(home / "classes/scaling/marks.csv")
            mlgrade(home, *grade_class, "--roster", "roster.csv")
    save(home / "audit.json", mlgrade(home, "audit", "assignments/scaling", "--json"))
    shutil.copy(scratch / "scaling/nbgrader/nbgrader_config.py", home / "nbgrader")
    shutil.copy(scratch / "scaling/nbgrader/source/scaling/scaling.ipynb", home / "nbgrader")
    for name, surface in (("signatures", signatures()), ("commands", commands())):
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in surface.items())
        save(home / f"{name}.json", "{\n" + ",\n".join(lines) + "\n}\n")


def copy_without_engine(built, kept):
    with zipfile.ZipFile(built) as source, zipfile.ZipFile(kept, "w") as target:
        for entry in source.infolist():
            if not entry.filename.startswith("engine/"):
                target.writestr(entry, source.read(entry))


def fill_in(marks):
    sheet = rows(marks)
    with marks.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(sheet[0]))
        writer.writeheader()
        writer.writerows(row | MARKS.get(row["student"], {}) for row in sheet)


def save(path, text):
    path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        pin(Path(sys.argv[1]).resolve(), Path(temporary))
