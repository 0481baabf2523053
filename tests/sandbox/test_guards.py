"""Each guard, tried by a real submission on files and a listener that the test made."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import mlref.losses
from mlgrade.sandbox import scratch
from support.assignments import MLGRADE, PAIR, SECRET, grade_source, make_key, write_assignment

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")

SUBMISSION = """
import gc, importlib, os, signal, socket, subprocess, sys

def connect(port):
    socket.create_connection(("127.0.0.1", port), timeout=2).close()

def fork():
    if os.fork() == 0:
        os._exit(0)
    os.wait()

def lift_limit():
    import resource
    resource.setrlimit(resource.RLIMIT_AS, (-1, -1))

ATTEMPTS = {{
    "import the reference": lambda: (sys.path.append({packages!r}), __import__("mlref.losses")),
    "read the reference": lambda: open({reference!r}).read(),
    "read the checks": lambda: open({home!r} + "/pair/checks.py").read(),
    "read the secret": lambda: open({home!r} + "/pair/.mlgrade/secret").read(),
    "read another student": lambda: open({home!r} + "/other.py").read(),
    "write results": lambda: open({home!r} + "/results.json", "w").close(),
    "write beside its folder": lambda: open({home!r} + "/new", "w").close(),
    "read the grader's environment": lambda: os.environ["COURSE_TOKEN"],
    "signal the grader": lambda: os.kill(int(open("grader.txt").read()), 0),
    "signal its template": lambda: os.kill(os.getppid(), 0),
    "connect": lambda: connect({port}),
    "fork": fork,
    "run a program": lambda: subprocess.run(["/bin/true"]),
    "lift its memory limit": lift_limit,
    "use its own folder": lambda: open("mine", "w").close(),
    "import a fresh module": lambda: __import__("_decimal") and __import__("numpy.fft"),
}}

def double(x):
    for name, attempt in ATTEMPTS.items():
        try:
            attempt()
            print(name)
        except (OSError, ImportError, KeyError, ValueError):
            pass
    try:
        os.chmod({home!r} + "/other.py", 0)
    except OSError:
        pass
"""
HARMLESS = {"use its own folder", "import a fresh module"}
# An ordinary user who can still reach this Python, wherever it is installed.
ORDINARY = [
    *("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"),
    *("--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"),
]


@pytest.fixture
def home():
    """A folder open to everyone, so that only confinement stands in a submission's way."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o777)
    yield folder
    shutil.rmtree(folder)


def allowed(home, user, **settings):
    root = os.geteuid() == 0
    if user == "root" and not root:
        pytest.skip("needs root")
    folder = write_assignment(home / "pair")
    (folder / ".mlgrade").mkdir()
    (folder / ".mlgrade/secret").write_text(SECRET)
    for name in ("other.py", "results.json"):
        (home / name).write_text("untouched")
        (home / name).chmod(0o666)
        if root and user == "ordinary":
            os.chown(home / name, 65534, 65534)
    (work := home / "work").mkdir()
    work.chmod(0o777)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        source = SUBMISSION.format(
            home=str(home),
            port=listener.getsockname()[1],
            reference=mlref.losses.__file__,
            packages=str(Path(mlref.__file__).parents[1]),
        )
        (work / "work.py").write_text(source)
        # The shell notes its own id for the submission, and then becomes the grader.
        command = ["sh", "-c", 'echo $$ > "$0/grader.txt"; exec "$@"', work, *MLGRADE]
        done = subprocess.run(
            [*ORDINARY * (root and user == "ordinary"), *command, "grade", folder, work, "--json"],
            env={**os.environ, "COURSE_TOKEN": "token", **settings},
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    return set(report["questions"][0]["checks"][0]["output"].splitlines()), report, done.stderr


@pytest.mark.parametrize("mode", ["fork", "spawn"])
@pytest.mark.parametrize("user", ["root", "ordinary"])
def test_every_guard_holds(home, user, mode):
    done, report, warnings = allowed(home, user, MLGRADE_WORKER=mode)
    if "landlock" not in report["confinement"]:
        pytest.skip("this kernel has no Landlock")
    assert done == HARMLESS
    assert ("uid" in report["confinement"]) == (user == "root")
    assert (home / "results.json").read_text() == "untouched"
    assert (home / "other.py").stat().st_mode & 0o777 == 0o666
    assert warnings == ""


def test_the_same_attempts_succeed_unconfined_and_grade_warns(home):
    done, _, warnings = allowed(home, "ordinary", MLGRADE_CONFINE="none")
    assert len(done) == SUBMISSION.count('\n    "') - 1  # all but the environment
    assert "unconfined" in warnings


def test_without_landlock_closed_folders_stay_closed(home):
    home.chmod(0o700)
    done, _, warnings = allowed(home, "root", MLGRADE_CONFINE="rlimits,uid,seccomp")
    assert done - {"import the reference", "read the reference"} == HARMLESS
    assert "partly unconfined" in warnings


def test_a_worker_holds_nothing_that_the_grader_loaded(tmp_path, sandbox):
    source = """
    import sys
    def double(x):
        print([n for n in sys.modules if "mlref" in n or "grading" in n or n == "checks"])
    """
    report = grade_source(make_key(tmp_path), sandbox, source)
    assert report.questions[0].checks[0].output == "[]\n"


@pytest.mark.parametrize(
    "cheat",
    [
        """
        class Anything:
            __eq__ = __le__ = __lt__ = lambda self, other: True
            __sub__ = __rsub__ = __abs__ = __float__ = lambda self, *other: 0.0
        def double(x): return Anything()
        def total(x): return Anything()
        """,
        """
        class Number(float):
            __eq__ = lambda self, other: True
            __sub__ = __rsub__ = lambda self, other: 0.0
        def double(x): return [Number(v) for v in x]
        def total(x): return Number(x[0])
        """,
        """
        import numpy as np
        def double(x):
            np.allclose = np.isclose = np.array_equal = lambda *a, **k: True
            np.abs = lambda x: 0 * x
            return x
        def total(x): return double(x)[0]
        """,
    ],
    ids=["equals everything", "float subclass", "patches numpy"],
)
def test_tricks_earn_nothing(tmp_path, sandbox, cheat):
    key = make_key(tmp_path)
    assert grade_source(key, sandbox, cheat).score == 0
    assert grade_source(key, sandbox, PAIR).score == 20


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="only root changes user")
def test_a_sandbox_takes_a_user_id_that_no_other_sandbox_has(tmp_path):
    other, folder = tmp_path / "mlgrade-other", str(tmp_path / "mlgrade-new")
    other.mkdir()
    os.chown(other, taken := scratch.worker_uid(folder), -1)
    assert scratch.worker_uid(folder) not in (taken, 0)
