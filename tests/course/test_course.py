"""The built-in assignments, as an instructor would set them."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from mlgrade.assignment.load import built_in
from mlgrade.audit import audit
from mlgrade.build.handout import experiments, read_handout
from mlgrade.build.kit import kit_files
from mlgrade.build.sources import stub_files
from mlgrade.runners.open_assignment import open_folder
from support.assignments import SECRET, by_name, course, grade_source

SOLUTIONS = Path(__file__).parent / "solutions"
QUESTIONS = {
    "losses": 10,
    "optimization": 7,
    "hessians": 7,
    "svm": 12,
    "kernels": 10,
    "learning_theory": 19,
    "networks": 12,
}


def course_key(name):
    return open_folder(built_in()[name], SECRET)


@pytest.mark.parametrize("name", course())
@pytest.mark.slow
@pytest.mark.whole
def test_the_audit_passes_and_warns_only_of_surviving_mutants(name):
    result = audit(course_key(name))
    assert [finding for finding in result.findings if finding.rule != "mutant_survives"] == []
    assert (result.solution_score, result.stub_score, result.max_score) == (100, 0, 100)
    assert len(result.questions) == QUESTIONS[name]
    assert all(row.mistakes.tried > 0 for row in result.questions)


@pytest.mark.parametrize("name", course())
def test_a_plain_solution_with_loops_earns_full_marks(name, sandbox):
    report = grade_source(course_key(name), sandbox, (SOLUTIONS / f"{name}.py").read_text("utf-8"))
    assert (report.score, report.notes, report.review) == (100, (), ())
    assert 2 <= len(report.written) <= 3


@pytest.mark.parametrize("name", course())
@pytest.mark.slow
@pytest.mark.whole
def test_every_experiment_of_the_kit_draws_its_figure_from_that_solution(name, tmp_path):
    key = course_key(name)
    own = {f"{name}.py": (SOLUTIONS / f"{name}.py").read_bytes()}
    for path, data in (kit_files(key) | own).items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes(data)
    command = [sys.executable, "experiments.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    drawn = {path.stem for path in tmp_path.glob("figures/*.png")}
    assert drawn == {part.name for part in read_handout(key) if part.kind == "experiment"} != set()


@pytest.mark.parametrize("name", course())
def test_the_kit_and_the_handout_keep_one_order(name):
    key = course_key(name)
    parts, stub = read_handout(key), stub_files(key)[f"{name}.py"]
    for kind, names in [
        ("problem", re.findall(r"(?m)^(?:def|class) (\w+)", stub)),
        ("written", [question.id for question in key.assignment.written]),
        ("experiment", list(experiments(key.assignment))),
    ]:
        assert [part.name for part in parts if part.kind == kind] == names
    stated = re.findall(r"(\d+) lines", " ".join(fact for part in parts for fact in part.facts))
    assert 1 < max(map(int, stated)) <= 25


def test_a_gradient_made_of_blanks_earns_nothing(sandbox):
    key = course_key("losses")
    gradients = """
    def squared_error_gradient(w, X, y):
        return numerical_gradient(lambda u: squared_error(u, X, y), w)
    def cross_entropy_gradient(w, X, y):
        return numerical_gradient(lambda u: cross_entropy(u, X, y), w)
    """
    assert grade_source(key, sandbox, stub_files(key)["losses.py"], gradients).score == 0


def test_a_forbidden_import_costs_only_the_function_that_uses_it(sandbox):
    solution = (SOLUTIONS / "losses.py").read_text("utf-8")
    shortcut = "from scipy.special import expit\ndef sigmoid(z): return expit(z)"
    report = grade_source(course_key("losses"), sandbox, solution, shortcut)
    assert report.score == 90
    assert "does not allow scipy" in by_name(report)["sigmoid"].diagnosis.message


@pytest.mark.parametrize("secret", ["00" * 32, SECRET])
@pytest.mark.parametrize(("step", "earns_all"), [(0.1, False), (0.01, True)])
def test_a_central_step_is_judged_alike_under_any_secret(secret, step, earns_all, sandbox):
    source = f"""
    import numpy as np
    def numerical_gradient(f, w):
        return [(f(w + e) - f(w - e)) / {2 * step} for e in {step} * np.eye(len(w))]
    """
    key = open_folder(built_in()["losses"], secret)
    report = grade_source(key, sandbox, source, only=["numerical_gradient"])
    assert (report.score == 10) == earns_all
