"""The six assignments, as an instructor would set them."""

from pathlib import Path

import pytest

from mlgrade.assignment.load import built_in, load
from mlgrade.audit import audit
from mlgrade.build.sources import stub_files
from mlgrade.grading.key import Key
from support.assignments import SECRET, by_name, grade_source

SOLUTIONS = Path(__file__).parent / "solutions"
QUESTIONS = {
    "losses": 10,
    "optimization": 7,
    "hessians": 7,
    "svm": 12,
    "kernels": 10,
    "learning_theory": 19,
}


def course_key(name):
    return Key(load(built_in()[name]), SECRET)


@pytest.mark.parametrize("name", QUESTIONS)
def test_the_audit_passes_and_warns_only_of_surviving_mutants(name):
    result = audit(course_key(name))
    assert [finding for finding in result.findings if finding.rule != "mutant_survives"] == []
    assert (result.solution_score, result.stub_score, result.max_score) == (100, 0, 100)
    assert len(result.questions) == QUESTIONS[name]
    assert all(row.mistakes.tried > 0 for row in result.questions)


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_plain_solution_with_loops_earns_full_marks(name, sandbox):
    report = grade_source(course_key(name), sandbox, (SOLUTIONS / f"{name}.py").read_text("utf-8"))
    assert (report.score, report.notes, report.review) == (100, (), ())
    assert 2 <= len(report.written) <= 3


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
