import json
import os
import sys
from importlib.util import find_spec
from textwrap import dedent

import pytest

from support.assignments import PAIR, run, write_assignment

MEAN = "def squared_error_gradient(w, X, y):\n    return 2 * X.T @ (X @ w - y) / len(y)\n"


@pytest.fixture
def work(tmp_path):
    (tmp_path / "losses (1).py").write_text(MEAN)
    return tmp_path / "losses (1).py"


def test_json_is_alone_on_standard_output_and_follows_the_contract(work):
    done = run("grade", "losses", work, "--json", cwd=work.parent)
    report = json.loads(done.stdout)
    assert done.returncode == 0
    assert (report["format"], report["assignment"]) == (1, "losses")
    assert (report["score"], report["max_score"], len(report["questions"])) == (2, 100, 10)
    assert "Graded 'losses (1).py' as losses.py." in report["notes"]
    assert any("fixed seed" in note for note in report["notes"])
    question = report["questions"][1]
    assert (question["status"], question["diagnosis"]["id"]) == ("failed", "mean_not_sum")
    assert {"title", "visibility", "score", "max_score", "status", "message"} <= set(
        question["checks"][0]
    )


def test_the_terminal_names_the_mistake_in_any_locale(work):
    plain = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = run("grade", "losses", work, env={**os.environ, **plain})
    assert "You averaged over the examples; this loss is a sum." in done.stdout
    assert "Total: 2 / 100" in done.stdout


def test_list_shows_each_assignment_with_its_questions():
    listing = run("list").stdout
    assert listing.count(", 100 points") == (7 if find_spec("torch") else 6)
    assert "squared_error_gradient" in listing


def test_doctor_reports_what_a_real_worker_could_do():
    assert "ALLOWED" in run("doctor", env={**os.environ, "MLGRADE_CONFINE": "none"}).stdout
    report = run("doctor").stdout
    confined = sys.platform == "linux"
    assert ("seccomp   on" in report) == confined
    verdicts = [line.split()[-1] for line in report.splitlines()[-2:]]
    assert verdicts == ["stopped" if confined else "ALLOWED"] * 2


@pytest.mark.parametrize(
    ("arguments", "toml", "words"),
    [
        (["loses", "work.py"], "", "Did you mean 'losses'?"),
        (["pair", "absent.py"], "", "absent.py"),
        (["work.py", "work.py"], "", "neither an assignment's folder nor a readable zip"),
        (["pair/solution", "work.py"], "", "no assignment.toml"),
        (
            ["pair", "work.py"],
            "forbiden_imports = []",
            "line 3: unknown setting 'forbiden_imports'",
        ),
        (["pair", "work.py"], "[limits]\nseconds = 'four'", "line 4"),
        (["pair", "work.py"], "title =", "not valid TOML"),
        (["pair", "work.py"], "[questions.doubel]\ndrop = true", "Did you mean 'double'?"),
        (["pair", "work.py", "--question", "totl"], "", "Did you mean 'total'?"),
    ],
)
def test_a_staff_error_is_one_line_and_status_2(tmp_path, arguments, toml, words):
    write_assignment(tmp_path / "pair", toml=toml)
    (tmp_path / "work.py").write_text(dedent(PAIR))
    done = run("grade", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert words in done.stderr
