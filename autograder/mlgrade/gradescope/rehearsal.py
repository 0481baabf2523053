"""Runs a built zip's own run_autograder in a temporary folder, laid out as Gradescope's is."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path

from mlgrade.errors import StaffError
from mlgrade.submission.files import MAX_FILE_BYTES, Files

# The dates are long past, so that the submission is on time under any real policy.
_DATES = {
    "release_date": "2000-01-01T09:00:00.000000-08:00",
    "due_date": "2000-01-08T23:59:00.000000-08:00",
    "late_due_date": None,
}
ON_TIME = {
    "id": 1,
    "created_at": "2000-01-02T12:00:00.000000-08:00",
    "submission_method": "upload",
    "assignment": {"id": 1, "course_id": 1, "title": "Rehearsal", **_DATES},
    "users": [
        {"id": 1, "name": "Test Student", "email": "test@example.edu", "assignment": _DATES},
    ],
    "previous_submissions": [],
}


def rehearse(archive: Path, files: Files, metadata: bytes | None, timeout: float) -> bytes:
    """results.json. The script's own output, which is for staff, goes to standard error."""
    bash = shutil.which("bash")
    if not bash or sys.platform == "win32":
        raise StaffError("A rehearsal needs bash, on Linux or macOS. On Windows, use WSL.")
    with tempfile.TemporaryDirectory(prefix="mlgrade-") as folder:
        root, scratch = Path(folder, "autograder"), Path(folder, "tmp")
        _unpack(archive, root / "source")
        _lay_out(files, root / "submission")
        for empty in (root / "results", scratch):
            empty.mkdir()
        (root / "submission_metadata.json").write_bytes(
            json.dumps(ON_TIME).encode() if metadata is None else metadata
        )
        shutil.copy(root / "source" / "run_autograder", root)
        settings = {
            "AUTOGRADER_ROOT": str(root),
            "MLGRADE_PYTHON": sys.executable,
            "TIMEOUT_SECONDS": f"{timeout:g}",
            "TMPDIR": str(scratch),
        }
        _run([bash, "run_autograder"], root, {**os.environ, **settings}, timeout)
        try:
            results = (root / "results" / "results.json").read_bytes()
            json.loads(results)
        except (OSError, ValueError):
            raise StaffError(f"The script in {archive} wrote no valid results.json.") from None
        return results


def _unpack(archive: Path, source: Path) -> None:
    if not archive.is_file():
        raise StaffError(f"There is no zip at {archive}; `mlgrade build` writes autograder.zip.")
    try:
        with zipfile.ZipFile(archive) as opened:
            # Another tool's script would write to the real /autograder.
            if not {"run_autograder", "ungraded/results.json"} <= set(opened.namelist()):
                raise StaffError(f"{archive} is not an autograder.zip from `mlgrade build`.")
            opened.extractall(source)
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError):
        raise StaffError(f"{archive} is not a readable zip.") from None


def _lay_out(files: Files, folder: Path) -> None:
    """Plain files alone, as the platform writes them. One that is too large to read stays blank."""
    folder.mkdir()
    for name in (*files.on_disk(), *files.unread):
        if name.endswith("/"):  # the platform drops empty folders
            continue
        path = folder / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(files.contents.get(name, b""))
            if name not in files.contents:
                os.truncate(path, MAX_FILE_BYTES + 1)
        except OSError as error:
            print(f"Warning: '{name[:200]}' was left out: {error.strerror}.", file=sys.stderr)


def _run(command: list[str], root: Path, environment: dict[str, str], timeout: float) -> None:
    script = subprocess.Popen(
        command,
        cwd=root,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=2,
        start_new_session=True,
    )
    try:
        script.wait(timeout)
    except subprocess.TimeoutExpired:
        raise StaffError(
            f"run_autograder was still running after {timeout:g} s; Gradescope would score it 0."
        ) from None
    finally:
        if script.returncode is None:
            with contextlib.suppress(OSError):
                os.killpg(script.pid, signal.SIGKILL)
            script.wait()
