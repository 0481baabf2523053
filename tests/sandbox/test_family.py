"""A worker that may start processes: they work, stay confined and few, and end with it."""

import os
import sys
import time

import pytest

from mlgrade.assignment.config import Config
from mlgrade.grading.deadlines import NEVER
from mlgrade.grading.work import Submitted
from mlgrade.sandbox import family
from mlgrade.sandbox.processes import Sandbox
from mlgrade.submission import Wanted, find, gather

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")

WORK = b"""
import concurrent.futures, multiprocessing, os, subprocess, sys, time

def child(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout

def shell():
    return subprocess.check_output("python3 -c 'print(6 * 7)'", shell=True, text=True)

def pid(_):
    return os.getpid()

def pools():
    with multiprocessing.Pool() as pool, concurrent.futures.ProcessPoolExecutor(2) as other:
        return os.getpid() not in [*pool.map(pid, range(4)), *other.map(pid, range(4))]

def sleepers(count):
    started = [subprocess.Popen(["sleep", "20"], start_new_session=True) for _ in range(count)]
    started[0].kill()
    started[0].wait()
    time.sleep(0.2)
    return os.getpid()

def exists(pid):
    os.kill(pid, 0)
"""


@pytest.fixture(scope="module", params=["rlimits,uid,landlock,seccomp", "rlimits,landlock,seccomp"])
def sandbox(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLGRADE_CONFINE", request.param)
        with Sandbox() as sandbox:
            if not {"landlock", "seccomp"} <= set(sandbox.layers):
                pytest.skip("this machine lacks a layer")
            yield sandbox


@pytest.fixture
def work(sandbox):
    submission = find(gather({"work.py": WORK}), Wanted(("work.py",), {"work": ("child",)}))
    return Submitted(submission, sandbox, Config(title="Work", files=("work.py",)))


def call(work, name, *args, seconds=20):
    with work.beside(work.submission.folder(), NEVER) as worker:
        worker.allow(seconds, NEVER)
        return worker.call("work", name, args)


def test_scripts_shells_and_pools_run(work):
    assert call(work, "child", "import numpy, work; print(work.pid(0) > 0)").value == "True\n"
    assert call(work, "shell").value == "42\n"
    assert call(work, "pools").value is True


def test_a_child_is_confined_as_its_parent_is(work, tmp_path):
    (secret := tmp_path / "secret").write_bytes(b"x")
    attempt = "import socket\ntry: {}\nexcept PermissionError: print('refused')"
    for action in (f"open({str(secret)!r})", "socket.socket()"):
        assert call(work, "child", attempt.format(action)).value == "refused\n"
    assert call(work, "exists", os.getpid()).failure.exceptions[0] == "ProcessLookupError"


def test_children_are_few_and_end_with_the_worker(work):
    assert call(work, "sleepers", family.MAX_PROCESSES + 4).failure
    group = call(work, "sleepers", 3).value
    ordinary = work.load({}, NEVER)  # which waits until the last worker has gone
    assert family.members(group) == []
    assert ordinary.call("work", "shell", ()).failure.id == "sandbox"


def test_a_childs_time_counts(work):
    busy = f"import time\nwhile time.time() < {time.time() + 30}: pass"
    assert "CPU time" in call(work, "child", busy, seconds=0.2).failure.message
