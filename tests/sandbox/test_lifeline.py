"""A spawned worker ends with its grader, on every system."""

import os
import socket
import subprocess
import sys
import time

from support.assignments import MLGRADE, write_assignment

# It listens for as long as it lives. One long call lets no thread or signal handler of its own run.
BUSY = """
import ctypes, os, socket, sys

def double(x):
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(1, 0, 0, 0, 0)  # untie it from its parent, as on macOS
    server = socket.create_server(("127.0.0.1", 0))
    os.mkdir(f"port-{server.getsockname()[1]}")
    sum(range(10**10))
"""


def eventually(condition, seconds):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end
        time.sleep(0.05)
    return result


def is_free(port):
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True


def test_a_busy_worker_does_not_outlive_a_killed_grader(tmp_path):
    folder = write_assignment(tmp_path / "pair", toml="[limits]\nseconds = 100")
    (temporary := tmp_path / "temporary").mkdir()
    (tmp_path / "work.py").write_text(BUSY)
    settings = {"TMPDIR": str(temporary), "MLGRADE_WORKER": "spawn", "MLGRADE_CONFINE": "none"}
    command = [*MLGRADE, "grade", folder, tmp_path / "work.py"]
    with subprocess.Popen(command, env=os.environ | settings) as grader:
        try:
            (marker,) = eventually(lambda: list(temporary.glob("*/port-*")), 120)
            port = int(marker.name.removeprefix("port-"))
            assert not is_free(port)
        finally:
            grader.kill()
    eventually(lambda: is_free(port), 20)
    if sys.platform != "win32":
        eventually(lambda: not list(temporary.iterdir()), 20)
