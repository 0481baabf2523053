"""The assignments that have a harder part, copied and with it turned on."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from mlgrade.assignment.load import built_in
from mlgrade.audit import audit
from mlgrade.build.handout import experiments, read_handout
from mlgrade.build.kit import kit_files, visible_files
from mlgrade.build.pages import handout_page, rubric_page
from mlgrade.build.sources import stub_files
from mlgrade.cli.new import new
from mlgrade.runners.open_assignment import open_folder
from support.assignments import SECRET, grade_source

HERE = Path(__file__).parent
PROBLEMS = {
    "losses": ["noisy_cross_entropy", "hinge_line_search"],
    "optimization": ["accelerated_descent", "lasso"],
    "hessians": ["smallest_eigenvalue", "safe_newton"],
    "svm": ["rbf_distances", "squared_slack_svm"],
    "kernels": ["leave_one_out", "square_free_kernel"],
    "learning_theory": ["learn_decision_list", "fit_switches"],
}
# Steps of the derivations that the ordinary handout makes, and the harder one asks for.
WITHHELD = {
    "losses": ["the chain rule gives"],
    "optimization": ["the real decrease divided by"],
    "hessians": [r"(r_k - r_{k+1}) / \alpha_k"],
    "svm": [r"C - \mu_i", r"(C - \alpha_i) \xi_i", "Put this $w$ back"],
    "kernels": [r"\binom{d + p}{p}", "stars", "The gradient is"],
    "learning_theory": ["delete the last column", "Pascal", r"\frac{d}{m}"],
}
# Figures that the new experiments print, and the model answers quote.
QUOTED = {
    "losses": ["58"],
    "optimization": ["2.68"],
    "hessians": ["-1"],
    "svm": ["0.137", "0.046", "66.7%"],
    "kernels": ["0.56", "0.482", "0.470", "0.939"],
    "learning_theory": ["k = 19", "k = 2", "k = 4"],
}


def ordinary(name):
    return open_folder(built_in()[name], SECRET)


def harder(name, folder, only_new=False):
    new(folder / name, name)
    path = folder / name / "assignment.toml"
    text = path.read_text("utf-8").replace("parts.harder = false", "parts.harder = true")
    if only_new:
        text += "".join(
            f"questions.{q.name}.drop = true\n" for q in ordinary(name).outline.questions
        )
    path.write_text(text, "utf-8")
    return open_folder(folder / name, SECRET)


def plain_solution(name):
    return "\n".join((HERE / f"{d}/{name}.py").read_text("utf-8") for d in ("solutions", "harder"))


def prose(key):
    return " ".join(" ".join(part.body for part in read_handout(key)).split())


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_setting_adds_to_the_assignment_and_takes_derivations_out(name, tmp_path):
    off, on = ordinary(name), harder(name, tmp_path)
    added = {q: points for q, points in on.outline.points.items() if q not in off.outline.points}
    assert on.outline.points == off.outline.points | added
    assert (list(added), sum(added.values())) == (PROBLEMS[name], 30)
    assert set(off.assignment.written) < set(on.assignment.written)
    assert [sum(q.points for q in key.assignment.written) for key in (off, on)] == [20, 60]
    for question in on.assignment.written:
        items = re.findall(r"(?m)^- (\d+) point", question.rubric)
        assert sum(map(int, items)) == question.points and question.answer

    given, asked = prose(off), prose(on)
    assert all(step in given and step not in asked for step in WITHHELD[name])
    kit = b"".join(visible_files(off).values())
    assert not any(f"{problem}(".encode() in kit for problem in added)

    parts = read_handout(on)
    for kind, names in [
        ("problem", re.findall(r"(?m)^def (\w+)", stub_files(on)[f"{name}.py"])),
        ("written", [question.id for question in on.assignment.written]),
        ("experiment", list(experiments(on.assignment))),
    ]:
        assert [part.name for part in parts if part.kind == kind] == names
    pages = handout_page(on.assignment, parts) + rubric_page(on.assignment)
    assert not re.search(r"[$\\]|:::| PART|ELSE|, continued", pages)


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_plain_solution_earns_full_marks(name, tmp_path, sandbox):
    key = harder(name, tmp_path)
    report = grade_source(key, sandbox, plain_solution(name), only=PROBLEMS[name])
    assert (report.score, report.notes, report.review) == (30, (), ())


@pytest.mark.parametrize(
    ("name", "problem", "whole", "cut"),
    [
        ("optimization", "lasso", "sweeps=10_000", "sweeps=100"),
        ("optimization", "accelerated_descent", "range(steps)", "range(min(steps, 100))"),
        ("hessians", "smallest_eigenvalue", "d, 199", "d, 10"),
        ("hessians", "safe_newton", "> 1e-6", "> 1e-2"),
    ],
)
def test_a_solver_that_stops_early_loses_points(name, problem, whole, cut, tmp_path, sandbox):
    source = plain_solution(name).replace(whole, cut)
    report = grade_source(harder(name, tmp_path), sandbox, source, only=[problem])
    assert report.score < report.max_score


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.slow
@pytest.mark.whole
def test_the_audit_passes_and_warns_only_of_surviving_mutants(name, tmp_path):
    result = audit(harder(name, tmp_path, only_new=True))
    assert [finding for finding in result.findings if finding.rule != "mutant_survives"] == []
    assert (result.solution_score, result.stub_score, result.max_score) == (30, 0, 30)
    assert all(row.mistakes.tried > 0 for row in result.questions)


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.slow
@pytest.mark.whole
def test_the_new_experiments_print_what_the_model_answers_say(name, tmp_path):
    key, kit = harder(name, tmp_path, only_new=True), tmp_path / "kit"
    for path, data in (kit_files(key) | {f"{name}.py": plain_solution(name).encode()}).items():
        (kit / path).parent.mkdir(parents=True, exist_ok=True)
        (kit / path).write_bytes(data)
    added = experiments(key.assignment).keys() - experiments(ordinary(name).assignment).keys()
    command = [sys.executable, "-X", "utf8", "experiments.py", *added]
    done = subprocess.run(command, cwd=kit, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    assert {path.stem for path in kit.glob("figures/*.png")} == added != set()
    answers = "".join(question.answer for question in key.assignment.written)
    assert all(figure in done.stdout and figure in answers for figure in QUOTED[name])
