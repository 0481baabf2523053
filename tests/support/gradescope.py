"""Gradescope's folder and metadata, as far as they are documented."""

import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from datetime import datetime, timedelta, timezone

from mlgrade.build.archive import zip_bytes
from mlgrade.build.autograder import autograder_files

DUE = datetime(2031, 3, 4, 23, 59, tzinfo=timezone(timedelta(hours=-8)))


def at(hours):
    """A time in Gradescope's format, so many hours after the due date."""
    return (DUE + timedelta(hours=hours)).isoformat(timespec="microseconds")


def metadata(hours=-1, previous=(), users=()):
    return {
        "id": 99,
        "created_at": at(hours),
        "assignment": {"due_date": at(0), "late_due_date": None, "total_points": "20.0"},
        "users": list(users),
        "previous_submissions": list(previous),
    }


def strict_json(text):
    """Parses what the platform could upload, and nothing else."""

    def refuse(constant):
        raise ValueError(constant)

    results = json.loads(text, parse_constant=refuse)
    assert "\\u0000" not in json.dumps(results, ensure_ascii=False).encode("utf-8").decode()
    return results


def visible_text(results):
    shown = [test for test in results["tests"] if test["visibility"] == "visible"]
    return json.dumps([results["output"], results["extra_data"], shown])


class Container:
    """An unpacked zip, whose own run_autograder grades one submission after another."""

    def __init__(self, root, key):
        self.root, self.zip = root, zip_bytes(autograder_files(key))
        zipfile.ZipFile(io.BytesIO(self.zip)).extractall(root / "source")
        shutil.copy(root / "source" / "run_autograder", root)

    def run(self, source, facts=None, **environment):
        for name in ("submission", "results"):
            shutil.rmtree(self.root / name, ignore_errors=True)
            (self.root / name).mkdir()
        files = source if isinstance(source, dict) else {"work.py": source}
        for name, text in files.items():
            (self.root / "submission" / name).write_text(text, encoding="utf-8")
        path = self.root / "submission_metadata.json"
        path.unlink(missing_ok=True)
        path.write_text(json.dumps(facts or metadata()), encoding="utf-8")
        settings = {"MLGRADE_PYTHON": sys.executable, "MLGRADE_CONFINE": "rlimits,uid,seccomp"}
        self.log = subprocess.run(
            ["bash", "run_autograder"],
            cwd=self.root,
            env={**os.environ, **settings, **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ).stdout
        print(self.log)  # which pytest shows if the test fails
        return strict_json((self.root / "results" / "results.json").read_text(encoding="utf-8"))
