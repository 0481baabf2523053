"""Code that runs away loses its own question, and the report names the limit."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from textwrap import dedent, indent

import pytest

from mlgrade.model.report import from_json, to_json
from mlgrade.sandbox.processes import Sandbox
from support.assignments import MLGRADE, PAIR, by_name, grade_source, make_key, write_assignment


@pytest.fixture(scope="module", params=["fork", "spawn"] if sys.platform == "linux" else ["spawn"])
def sandbox(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLGRADE_WORKER", request.param)
        started = Sandbox()
    with started:
        yield started


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return make_key(tmp_path_factory.mktemp("pair"), toml="[limits]\nseconds = 0.4\nmemory_mb = 64")


@pytest.fixture(scope="module")
def patient_key(tmp_path_factory):
    return make_key(tmp_path_factory.mktemp("pair"))


def double(body):
    imports = "import ctypes, itertools, os, signal, sys, threading, time, warnings\n"
    return imports + "def double(x):\n" + indent(dedent(body), "    ")


DEAF = """
for name in {"SIGALRM", "SIGTERM", "SIGXCPU", "SIGINT", "SIGBREAK"} & vars(signal).keys():
    signal.signal(getattr(signal, name), signal.SIG_IGN)
while True:
    try:
        while True: pass
    except BaseException: pass
"""
RUNAWAYS = {
    "loop": ("while True: pass", "time_limit", "0.4 s of CPU"),
    "deaf loop": (DEAF, "time_limit", "0.4 s of CPU"),
    "sleep": ("time.sleep(30)", "time_limit", "slept or waited"),
    "recursion": ("return double(x)", "recursion_limit", "recursion limit"),
    "memory": ("return np.ones(10**8)", "memory_limit", "memory limit"),
    "segfault": ("ctypes.string_at(0)", "crash", "Segmentation fault"),
    "os._exit": ("os._exit(0)", "crash", "exit status 0"),
    "sys.exit": ("sys.exit(0)", "exception", "SystemExit"),
    "interrupt": ("raise KeyboardInterrupt", "exception", "KeyboardInterrupt"),
    "huge": ("return np.zeros(5_000_000)", "unsendable", "32 MB"),
    "endless generator": ("return itertools.count()", "unsendable", "100,000 items"),
    "cycle": ("a = []; a.append(a); return a", "unsendable", "contains itself"),
    "closes everything": ("os.closerange(3, 256); time.sleep(30)", "crash", "its"),
}
if sys.platform != "linux":  # where the clock is the only limit
    del RUNAWAYS["memory"]
    for name in ("loop", "deaf loop", "sleep"):
        RUNAWAYS[name] = (RUNAWAYS[name][0], "time_limit", "took more than 1.2 s")
if sys.platform == "win32":  # where ctypes turns a bad address into an exception
    RUNAWAYS["segfault"] = ("import faulthandler; faulthandler._read_null()", "crash", "crashed")


@pytest.mark.parametrize("name", RUNAWAYS)
def test_a_runaway_loses_one_question_and_names_the_limit(key, sandbox, name):
    body, cause, words = RUNAWAYS[name]
    questions = by_name(grade_source(key, sandbox, PAIR, double(body)))
    assert (questions["double"].score, questions["total"].score) == (0, 10)
    assert questions["double"].status == "failed"
    assert questions["double"].diagnosis.id == cause
    assert words in questions["double"].diagnosis.message


def test_rubbish_on_the_wire_is_the_students_failure(key, sandbox):
    body = """
    for descriptor in range(3, 40):
        try: os.write(descriptor, b"!" + bytes([0, 0, 0, 3]) + b"abc")
        except OSError: pass
    return 2 * x
    """
    questions = by_name(grade_source(key, sandbox, PAIR, double(body)))
    assert (questions["double"].status, questions["total"].score) == ("failed", 10)


@pytest.mark.parametrize(
    "noise",
    [
        "for _ in range(10): print('x' * 1_000_000)",
        "os.write(1, b'\\xff' * 10_000_000); sys.stdout.buffer.write(b'\\xff\\x00')",
        "print('\\ud800\\x1b[2J', file=sys.stderr)",
        "warnings.warn('careful'); np.log(0.0)",
        "for _ in range(20_000): print(np.linspace(0, 1, 100) if _ % 2 else x)",
        "sys.stdout.close()",
        "breakpoint()",
        "open('notes.txt', 'w').write('x')",
        "sys.kept = open('log.txt', 'a')",
        "os.close(os.open('read-only.txt', os.O_CREAT, 0o444))",
        "t = threading.Thread(target=time.sleep, args=(30,)); t.start()",
    ],
)
def test_noise_costs_nothing(patient_key, sandbox, noise):
    report = grade_source(patient_key, sandbox, PAIR, double(f"{noise}\nreturn 2 * x"))
    assert report.score == 20
    assert from_json(to_json(report)) == report
    assert len(to_json(report)) < 10_000


def test_printing_is_shown_for_public_checks_only(key, sandbox):
    report = grade_source(key, sandbox, PAIR, double("print('seen', x)\nreturn 3 * x"))
    printed = {check.visibility: check.output for check in report.questions[0].checks[::2]}
    assert printed["visible"].startswith("seen [")
    assert printed["after_published"] == ""


def test_each_question_starts_from_fresh_state(key, sandbox):
    source = """
    import numpy as np
    calls = []
    def double(x):
        calls.append(1)
        np.sum = None
        open("left", "w").close()
        return 2 * x
    def total(x):
        import os
        return np.sum(x) + len(calls) + os.path.exists("left")
    """
    assert grade_source(key, sandbox, source).score == 20


def test_a_hang_on_one_kind_of_input_keeps_the_other_checks(tmp_path, sandbox):
    checks = """
    import numpy as np, work
    from mlgrade import question
    q = question(work.double, points=10, inputs=lambda rng: rng.normal(size=4), seconds=0.3)
    q.cases("Zeros", [(np.zeros(3),)], points=2)
    """
    body = "while not x.any(): pass\nreturn 2 * x"
    assert grade_source(make_key(tmp_path, checks=checks), sandbox, double(body)).score == 8


def test_an_endless_callback_loop_hits_the_limit(tmp_path, sandbox):
    checks = """
    import math, work
    from mlgrade import question
    question(work.at, points=1, inputs=lambda rng: (math.sin, rng.random()), seconds=0.3)
    """
    key = make_key(tmp_path, "def at(f, x): return f(x)", checks)
    report = grade_source(key, sandbox, "def at(f, x):\n    while True: f(x)")
    assert report.questions[0].diagnosis.id == "time_limit"


def test_the_overall_deadline_cuts_a_hang_short_and_spares_the_next_question(tmp_path, sandbox):
    key = make_key(tmp_path, toml="[limits]\nseconds = 600")
    seconds = 4 if sys.platform == "linux" else 30  # the next question has to start a new Python
    report = grade_source(key, sandbox, PAIR, double("while True: pass"), seconds=seconds)
    assert "whole submission" in report.questions[0].diagnosis.message
    assert report.questions[1].score == 10
    assert "time limit for the whole submission" in report.review[0]


def processes_under(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            if os.readlink(link).startswith(str(folder)):
                found.append(link.parent.name)
        except OSError:
            continue
    return found


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")
@pytest.mark.parametrize(
    ("mode", "interruption"),
    [("fork", "SIGINT"), ("fork", "SIGTERM"), ("fork", "SIGKILL"), ("spawn", "SIGINT")],
)
def test_no_process_or_file_outlives_an_interrupted_run(tmp_path, temporary, mode, interruption):
    folder = write_assignment(tmp_path / "pair", toml="[limits]\nseconds = 60")
    body = "os.makedirs('a/b', 0o500); open('started', 'w').close(); time.sleep(50)"
    (tmp_path / "work.py").write_text(double(body))
    with subprocess.Popen(
        [*MLGRADE, "grade", folder, tmp_path / "work.py"],
        env={**os.environ, "TMPDIR": str(temporary), "MLGRADE_WORKER": mode},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as grader:
        wait_for(lambda: list(temporary.glob("*/started")))
        assert processes_under(temporary)
        grader.send_signal(getattr(signal, interruption))
        assert b"Traceback" not in grader.communicate()[1]
    if interruption == "SIGKILL":  # the template clears up on its own, a moment later
        wait_for(lambda: not processes_under(temporary))
    assert not processes_under(temporary)
    assert not list(temporary.iterdir())
