import contextlib
import multiprocessing
import os
import signal
import time
from functools import partial

import pytest

from mlgrade.audit.jobs import Job, run_all
from mlgrade.errors import StaffError
from mlgrade.parallel import Failed, forks, run_jobs
from support.assignments import SECRET, make_key


def act(job):
    if job == "exit":
        os._exit(3)
    if job == "hang":
        time.sleep(60)
    if job == "refuse":
        raise StaffError("a bad setting")
    return 12 // job


def actor():
    return contextlib.nullcontext(act)


def run(jobs):
    def seconds(job):
        return 0.1 if job == "hang" else 60

    return run_jobs(actor, jobs, seconds, 2)


def test_a_job_that_exits_hangs_or_raises_fails_alone():
    results = dict(run([1, "exit", 2, "hang", 0, 3]))
    failed = {job for job, result in results.items() if isinstance(result, Failed)}
    assert failed == {"exit", "hang", 0}
    assert [results[job] for job in (1, 2, 3)] == [12, 6, 4]
    assert "ZeroDivisionError" in results[0].traceback


def test_a_staff_error_ends_the_run_and_its_processes():
    before = set(multiprocessing.active_children())  # the marking app's tests leave its pool open
    with pytest.raises(StaffError, match="a bad setting"):
        list(run([1, "refuse", "hang"]))
    assert set(multiprocessing.active_children()) <= before


@pytest.mark.skipif(not forks(), reason="a spawned process opens its own files")
def test_processes_do_not_share_their_place_in_an_open_file(tmp_path):
    (tmp_path / "data").write_bytes(b"abcdef")
    with (tmp_path / "data").open("rb", buffering=0) as file:
        file.read(1)
        reading = partial(contextlib.nullcontext, lambda _: file.read(2))
        assert [result for _, result in run_jobs(reading, [1, 2], lambda _: 60, 2)] == [b"bc"] * 2


def spin(key, question):
    end = time.monotonic() + 60
    while time.monotonic() < end:
        pass
    return "it was not stopped"


def name(key, question):
    return question.name, key.secret


@pytest.mark.parametrize("system", ["linux", "macos", "windows"])
def test_the_audit_stops_an_endless_job_on_every_system(tmp_path, monkeypatch, system):
    if system == "macos":
        monkeypatch.setenv("MLGRADE_WORKER", "spawn")
    if system == "windows":
        monkeypatch.delattr(signal, "setitimer", raising=False)
    jobs = [Job("double", spin, 0.1), Job("total", name, 30)]
    assert run_all(make_key(tmp_path).runner.key, jobs) == [None, ("total", SECRET)]
