"""The limit on CPU time for code in the grader's own process, on every system."""

import contextlib
import time

import pytest

from mlgrade.sandbox.limits import OutOfTime, cpu_limit


def spin(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        sum(range(1000))


def test_a_loop_is_stopped_and_again_if_it_catches_that():
    with pytest.raises(OutOfTime), cpu_limit(0.05):
        with contextlib.suppress(OutOfTime):
            spin(5)
        spin(5)
    spin(0.25)  # nothing is left armed


def test_sleep_is_free_and_the_outermost_limit_rules():
    with cpu_limit(0.1):
        time.sleep(0.3)
    with cpu_limit(30), cpu_limit(0.01):
        spin(0.25)
