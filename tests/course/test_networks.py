"""The one assignment that needs torch: without it, and on slips in a student's own design."""

import os
from pathlib import Path

import pytest

from mlgrade.assignment.load import built_in
from mlgrade.runners.open_assignment import open_folder
from support.assignments import SECRET, by_name, grade_source, run

PLAIN = (Path(__file__).parent / "solutions/networks.py").read_text("utf-8")


@pytest.fixture
def without_torch(tmp_path):
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError(name='torch')", "utf-8")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    return lambda *arguments: run(*arguments, env=environment, cwd=tmp_path)


def test_without_torch_the_others_are_listed_and_it_says_what_to_install(without_torch):
    listed, asked = without_torch("list"), without_torch("audit", "networks")
    assert (listed.returncode, listed.stdout.count(", 100 points")) == (0, 6)
    assert "networks" in listed.stderr
    assert asked.returncode == 2
    for done in (listed, asked):
        (line,) = done.stderr.splitlines()
        assert 'pip install "torch' in line


def test_without_torch_it_can_still_be_copied(without_torch, tmp_path):
    assert without_torch("new", "hw", "--from", "networks").returncode == 0
    assert (tmp_path / "hw/solution/nettools.py").is_file()


@pytest.fixture(scope="module")
def key():
    pytest.importorskip("torch")
    return open_folder(built_in()["networks"], SECRET, variants=False)


def results(key, sandbox, old, new, *only):
    assert PLAIN.count(old) == 1
    return by_name(grade_source(key, sandbox, PLAIN.replace(old, new), only=only, lines=False))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "helper", "cause", "caller"),
    [
        ("(1 - t * t)", "t * (1 - t)", "gate_backward", "tanh_as_sigmoid", "backpropagate"),
        (
            "grad_outputs=v)[0]",
            "v * 0 + 1)[0] * v",
            "hvp_by_autograd",
            "v_outside",
            "removal_effects",
        ),
        ("h = h + z[", "h += z[", "Network", "InPlace", "classify"),
        (" + damping * p", "", "conjugate_gradient", "damping_ignored", "removal_effects"),
    ],
)
def test_a_slip_is_named_and_charged_once(key, sandbox, old, new, helper, cause, caller):
    found = results(key, sandbox, old, new, helper, caller)
    assert (found[helper].status, found[helper].diagnosis.id) == ("failed", cause)
    assert found[caller].status == "passed"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "question", "lost"),
    [
        ("steps < max_iter", "steps < min(max_iter, 100)", "conjugate_gradient", 2),
        ("steps < max_iter", "steps < min(max_iter, len(v))", "conjugate_gradient", 2),
        ("1e-6, 1000)", "1e-6, 100)", "removal_effects", 3),
    ],
)
def test_a_solve_that_stops_early_loses_points(key, sandbox, old, new, question, lost):
    result = results(key, sandbox, old, new, question)[question]
    assert result.max_score - result.score == lost


@pytest.mark.slow
def test_forward_mode_autograd_works_in_a_confined_worker(key, sandbox):
    jvp = "def hvp_by_autograd(f, w, v): return torch.func.jvp(torch.func.grad(f), (w,), (v,))[1]"
    assert grade_source(key, sandbox, PLAIN, jvp, only=["hvp_by_autograd"]).score == 8


@pytest.mark.slow
def test_autograd_earns_nothing_where_the_gradient_is_asked_for_by_hand(key, sandbox):
    shortcut = """
    def softmax_cross_entropy(scores, y):
        scores = torch.tensor(scores, requires_grad=True)
        (loss := F.cross_entropy(scores, torch.tensor(y))).backward()
        return loss.item(), scores.grad.numpy()
    """
    report = grade_source(key, sandbox, PLAIN, shortcut, only=["softmax_cross_entropy"])
    assert (report.score, report.questions[0].diagnosis.id) == (0, "forbidden_name")


@pytest.mark.slow
def test_an_untuned_network_earns_only_part(key, sandbox):
    score = results(key, sandbox, "ridge=0.015", "ridge=0", "classify")["classify"].score
    assert 0 < score < 9
