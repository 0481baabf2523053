"""mlgrade works away from the checkout, installed from a wheel that was built from a git URL."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet"]


def call(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(folder):
    source = folder / "source"
    for name in ("assignments", "autograder", "reference"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    git = ["git", "-c", "user.name=Example", "-c", "user.email=example@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Example"]):
        call(*git, *step, cwd=source)
    call(*PIP, "wheel", "--no-deps", "--no-build-isolation", f"git+{source.as_uri()}", cwd=folder)
    shutil.rmtree(source)

    venv.create(folder / "env", symlinks=True)
    python = folder / "env/bin/python"
    call(*PIP, "--python", python, "install", "--no-deps", *folder.glob("*.whl"), cwd=folder)
    # The dependencies are borrowed from this environment, so that nothing is downloaded.
    (packages,) = folder.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib") + os.linesep)
    return folder / "env/bin/mlgrade", packages


@pytest.mark.slow
def test_the_installed_commands_work_and_keep_the_installed_answers_from_students(tmp_path):
    mlgrade, packages = install(tmp_path)
    listing = call(mlgrade, "list", cwd=tmp_path)
    assert listing.count(", 100 points") == (7 if find_spec("torch") else 6)

    call(mlgrade, "new", "hw", cwd=tmp_path)
    call(mlgrade, "build", "hw", "--out", "built", cwd=tmp_path)
    assert "check.py" in zipfile.ZipFile(tmp_path / "built/student.zip").namelist()
    results = json.loads(
        call(mlgrade, "rehearse", "built/autograder.zip", "hw/solution", cwd=tmp_path)
    )
    assert results["score"] == sum(test.get("max_score", 0) for test in results["tests"]) > 0

    secrets = [packages / "mlref/losses.py", packages / "mlgrade/course/losses/checks.py"]
    assert all(path.is_file() for path in secrets)
    (tmp_path / "losses.py").write_text(
        "def squared_error(w, X, y):\n    return ((X @ w - y) ** 2).sum()\n"
        "def sigmoid(z):\n    import mlref.losses\n    return mlref.losses.sigmoid(z)\n"
        f"def hinge_loss(w, X, y):\n    open({str(secrets[1])!r})\n"
    )
    report = json.loads(call(mlgrade, "grade", "losses", "losses.py", "--json", cwd=tmp_path))
    questions = {question["name"]: question for question in report["questions"]}
    assert questions["squared_error"]["status"] == "passed"
    if "landlock" in report["confinement"]:
        assert questions["sigmoid"]["score"] == 0
        assert questions["hinge_loss"]["diagnosis"]["id"] == "sandbox"
