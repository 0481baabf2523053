"""The zip's own run_autograder, without Landlock, as on Gradescope."""

import base64
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path
from textwrap import dedent

import pytest

from mlgrade.gradescope import verify
from support.assignments import PAIR, make_key
from support.gradescope import Container, at, metadata, visible_text

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")

SOLUTION = dedent(PAIR) + "\ndef dropped(x):\n    return -x\n"
CHECKS = """
    import os, signal, time
    import work
    from mlgrade import expect, question

    def vectors(rng):
        return rng.normal(size=rng.integers(3, 9))

    double = question(work.double, points=10, inputs=vectors, plot="curve")
    question(work.total, points=10, inputs=vectors)
    question(work.dropped, points=10, inputs=vectors)

    @double.check(points=1, visibility="hidden")
    def zero(student, rng):
        answer = student(0.0)
        if answer == "kill the grader":
            os.kill(os.getpid(), signal.SIGKILL)
        if answer == "hang the grader":
            time.sleep(60)
        expect(answer == 0, "It is not 0.")

    @double.check(points=1, visibility="after_due_date")
    def one(student, rng):
        expect(student(1.0) == 2, "It is not 2.")
"""
TOML = """
[questions]
total.points = 5
dropped.drop = true
[submissions]
limit = 1
"""


@pytest.fixture(scope="module")
def container(tmp_path_factory):
    key = make_key(tmp_path_factory.mktemp("course") / "a", SOLUTION, CHECKS, TOML)
    # Like /autograder, and unlike pytest's own folders, this one starts open to every user.
    root = Path(tempfile.mkdtemp(prefix="autograder-"))
    root.chmod(0o755)
    yield Container(root, key)
    shutil.rmtree(root)


def at_zero(answer):
    return f"{SOLUTION}\ndef double(x):\n    return {answer!r} if np.all(x == 0) else 2 * x\n"


def outcome(results):
    return results["extra_data"]["mlgrade"]["outcome"]


def test_the_solution_earns_the_adjusted_total_and_an_older_kit_gets_a_note(container):
    results = container.run("# mlgrade kit: 00000000\n" + SOLUTION)
    assert results["score"] == sum(test["max_score"] for test in results["tests"]) == 15
    assert {test["name"].partition(":")[0] for test in results["tests"]} == {"double", "total"}
    visibilities = {test["visibility"] for test in results["tests"]}
    assert visibilities == {"visible", "hidden", "after_due_date", "after_published"}
    assert "older kit" in results["output"]
    verify.main(container.root / "results" / "results.json")


def test_a_failure_of_hidden_checks_alone_changes_nothing_that_a_student_sees(container):
    right, wrong = container.run(SOLUTION), container.run(at_zero(1.0))
    assert (right["score"], wrong["score"]) == (15, 14)
    assert visible_text(wrong) == visible_text(right)
    with pytest.raises(SystemExit, match="14 / 15"):
        verify.main(container.root / "results" / "results.json")


def test_printed_text_is_escaped_and_the_plot_is_whole(container):
    source = "def double(x):\n    print('<script>\\0' * 99999)\n    return 3 * x\n"
    output = container.run(source)["tests"][0]["output"]
    assert "&lt;script&gt;" in output and "<script" not in output and len(output) < 100_000
    picture = base64.b64decode(re.search(r'base64,(.*?)"', output)[1], validate=True)
    assert picture.startswith(b"\x89PNG") and picture[-8:-4] == b"IEND"


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="only root can change user")
def test_student_code_reaches_neither_the_graders_files_nor_its_environment(container):
    source = f"""
        import os
        def double(x):
            root = {str(container.root)!r}
            names = ["source", "submission", "results", "submission_metadata.json"]
            paths = [f"{{root}}/{{name}}" for name in names]
            print("open:", [p for p in paths if os.access(p, os.R_OK) or os.access(p, os.W_OK)])
            print("token:", os.environ.get("UPLOAD_TOKEN"))
    """
    output = container.run(dedent(source), UPLOAD_TOKEN="made-up")["tests"][0]["output"]
    assert "open: []" in output and "token: None" in output


def test_a_worker_holds_no_connection_or_module_of_the_graders(container):
    source = """
        import os, stat, sys
        def double(x):
            def is_socket(descriptor):
                try:
                    return stat.S_ISSOCK(os.fstat(descriptor).st_mode)
                except OSError:
                    return False
            print("sockets:", sum(map(is_socket, range(99))))
            print("modules:", [n for n in sys.modules if "grading" in n or "assignment" in n])
    """
    output = container.run(dedent(source))["tests"][0]["output"]
    assert "sockets: 1\n" in output and "modules: []" in output


def test_hanging_functions_end_before_the_timeout_and_cost_only_their_own_points(container):
    hang = "import time\ndef double(x):\n    time.sleep(3.9)\n    return 2 * x\n"
    results = container.run(SOLUTION + hang, TIMEOUT_SECONDS="12")
    assert (results["score"], outcome(results)) == (5, "graded")


@pytest.mark.parametrize(
    ("source", "environment", "logged"),
    [
        (at_zero("kill the grader"), {}, "it was killed"),
        (at_zero("hang the grader"), {"TIMEOUT_SECONDS": "2"}, "did not finish in time"),
        (SOLUTION, {"MLGRADE_WORKER": "typo"}, "MLGRADE_WORKER holds"),
        (SOLUTION, {"MLGRADE_PYTHON": "/absent/python"}, "/absent/python"),
    ],
    ids=["killed", "hung", "crashed", "no python"],
)
def test_a_grader_that_fails_still_lists_every_test(container, source, environment, logged):
    results = container.run(source, **environment)
    assert logged in container.log
    assert (results["score"], outcome(results)) == (0, "fault")
    assert sum(test["max_score"] for test in results["tests"]) == 15
    assert "not your fault" in results["output"]


def test_a_fault_uses_no_attempt_and_one_over_the_limit_keeps_the_last_score(container):
    fault = container.run(SOLUTION, metadata(-5), MLGRADE_WORKER="typo")
    history = [{"submission_time": at(-5), "score": "0.0", "results": fault}]
    first = container.run(at_zero(1.0), metadata(-4, history))
    history = [
        {"submission_time": at(-4), "score": "14.0", "results": first},
        {"submission_time": at(-5), "score": "0.0"},
    ]
    second = container.run(SOLUTION, metadata(-3, history))
    assert (first["score"], second["score"]) == (14, 14)
    assert second["tests"] == first["tests"] and "Not graded" in second["output"]
    assert "Over the submission limit, so not graded. Recorded: 14" in container.log
