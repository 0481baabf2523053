"""Questions in PyTorch and JAX, graded through real workers."""

import importlib.util
import json

import pytest

from mlgrade.errors import StaffError
from support.assignments import by_name, grade_source, make_key, run, write_assignment

pytestmark = pytest.mark.slow

SOLUTION = """
import torch
from torch import nn

def squash(x):
    return x / (1 + x.abs())

def energy(x, scale):
    return scale * (squash(x) ** 2).sum(dim=1)

def noisy(x):
    return x + torch.randn_like(x)

class Block(nn.Module):
    def __init__(self, d, hidden=4):
        super().__init__()
        self.a = nn.Linear(d, hidden)
        self.norm = nn.BatchNorm1d(hidden)
        self.b = nn.Linear(hidden, hidden)
        self.c = nn.Linear(hidden, hidden)

    def forward(self, x):
        return self.c(torch.tanh(self.b(self.norm(self.a(x)))))

class Drop(nn.Module):
    def __init__(self, p):
        super().__init__()
        self.p = p

    def forward(self, x):
        return nn.functional.dropout(x, self.p, self.training)

class Tower(nn.Module):
    def __init__(self, d):
        super().__init__()
        self.block = Block(d)

    def forward(self, x):
        return 2 * self.block(x)
"""
CHECKS = """
import torch, work
from mlgrade import expect, expect_close, question

def batch(rng):
    return torch.randn(8, 3)

squash = question(work.squash, points=10, inputs=batch, count=2)
question(work.energy, points=10, inputs=lambda rng: (batch(rng), rng.uniform(1, 2)),
         gradients=True, uses=[squash])
noisy = question(work.noisy, points=10, inputs=batch, count=2)
block = question(work.Block, points=10, inputs=lambda rng: (3, batch(rng)), count=2,
                 methods=["forward"])
question(work.Drop, points=10, inputs=lambda rng: (0.3, batch(rng)), count=2)
question(work.Tower, points=10, inputs=lambda rng: (3, batch(rng)), uses=[block], count=2)

@squash.check(points=2)
def flows(student, rng):
    x = batch(rng).requires_grad_()
    student(x).sum().backward()
    expect_close(x.grad, 1 / (1 + x.abs()) ** 2)

@noisy.check(points=2)
def follows_the_seed(student, rng):
    x = batch(rng)
    torch.manual_seed(5)
    first, second = student(x), student(x)
    expect(not torch.equal(first, second), "It repeats itself.")
    torch.manual_seed(5)
    expect_close(student(x), first)

@block.check(points=1)
def counts(student, rng):
    assert sum(p.numel() for p in student(3, hidden=2).parameters()) == 24
"""
LAYERS = SOLUTION[SOLUTION.index("        self.b =") : SOLUTION.index("\n    def forward")]
BODY = "self.c(torch.tanh(self.b(self.norm(self.a(x)))))"
DROP = "nn.functional.dropout(x, self.p, self.training)"
MASKED = "x * (torch.rand(x.shape[::-1]).T > self.p) {} if self.training else x"


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    pytest.importorskip("torch")
    toml = 'requirements = ["torch"]\nreference_beside = true'
    return make_key(tmp_path_factory.mktemp("networks"), SOLUTION, CHECKS, toml)


def changed(*pairs):
    text = SOLUTION
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def test_the_solution_earns_everything_and_only_autograd_goes_beside(key, sandbox):
    report = grade_source(key, sandbox, SOLUTION)
    assert report.score == 60
    assert [c.title for q in report.questions for c in q.checks if c.beside] == ["Flows"]


RIGHT = {
    "other names": ("Block", "self.a", "self.first", "self.b ", "self.c_ ", "self.b(", "self.c_("),
    "another order": ("Block", LAYERS, "".join(reversed(LAYERS.splitlines(True)))),
    "other names, and the norm made first": (
        "Block",
        *("        self.norm = nn.BatchNorm1d(hidden)\n", ""),
        *("        self.a =", "        self.bn = nn.BatchNorm1d(hidden)\n        self.a ="),
        *("self.norm", "self.bn", "self.a", "self.first"),
    ),
    "a lazy layer": ("Block", "nn.Linear(d, hidden)", "nn.LazyLinear(hidden)"),
    "other draws": ("Drop", DROP, MASKED.format("/ (1 - self.p)")),
    "a list of tensors": (
        "energy",
        "return scale *",
        "return list(scale *",
        ".sum(dim=1)",
        ".sum(dim=1))",
    ),
    "float64 inside": ("energy", "(squash(x) ** 2)", "(squash(x).double() ** 2)"),
}


@pytest.mark.parametrize("style", RIGHT)
def test_a_correct_solution_in_another_style_loses_nothing(key, sandbox, style):
    name, *pairs = RIGHT[style]
    if style == "a lazy layer":  # which has no parameters to count until it has run
        report = grade_source(key, sandbox, changed(*pairs), only=[name])
        assert [c.title for c in report.questions[0].checks if not c.score] == ["Counts"]
    else:
        assert grade_source(key, sandbox, changed(*pairs), only=[name]).score == 10


WRONG = [
    ("Block", "parameter_shapes", "nn.Linear(d, hidden)", "nn.Linear(d, hidden, bias=False)"),
    ("Block", "no_gradient", "self.a(x)", "self.a(x).detach()"),
    ("Block", "wrong_mode", "BatchNorm1d(hidden)", "BatchNorm1d(hidden, momentum=0.9)"),
    ("Block", "wrong_mode", BODY, f"(self.eval(), {BODY})[1]"),
    ("Block", None, BODY, "self.b(torch.tanh(self.c(self.norm(self.a(x)))))"),
    ("Drop", "wrong_mode", DROP, "x * 1"),
    ("Drop", "wrong_mode", DROP, MASKED.format("")),
    ("Drop", "wrong_mode", DROP, "nn.functional.dropout(x, 0.5, self.training)"),
    ("Drop", None, DROP, "nn.functional.dropout(x, self.p)"),
    ("energy", "wrong_gradient", "squash(x) ** 2", "squash(x) * squash(x).detach()"),
    ("energy", "row_missing", "squash(x) **", "squash(x[:, :-1]) **"),
]


@pytest.mark.parametrize(("name", "cause", "old", "new"), WRONG)
def test_a_slip_fails_the_public_check_and_is_named(key, sandbox, name, cause, old, new):
    (result,) = grade_source(key, sandbox, changed(old, new), only=[name]).questions
    assert (result.checks[0].status, result.checks[0].in_kit) == ("failed", True)
    assert result.score <= 1
    assert cause is None or result.diagnosis.id == cause


NOISY = """
import torch
from torch import nn

class Net(nn.Module):
    def __init__(self, d):
        super().__init__()
        self.a, self.norm = nn.Linear(d, 8), nn.BatchNorm1d(8, momentum=0.1)

    def drop(self, x):
        return nn.functional.dropout(x, 0.5, self.training)

    def forward(self, x):
        return BODY
"""


@pytest.mark.parametrize(
    "body", ["self.drop(self.norm(self.a(x)))", "self.norm(self.drop(self.a(x)))"]
)
def test_dropout_hides_neither_running_statistics_nor_gradients(tmp_path, sandbox, body):
    pytest.importorskip("torch")
    solution = NOISY.replace("BODY", body)
    checks = """
        import torch, work
        from mlgrade import question
        question(work.Net, points=10, inputs=lambda rng: (3, torch.randn(8, 3)), count=2)
    """
    key = make_key(tmp_path, solution, checks, 'requirements = ["torch"]')
    usual = "nn.functional.dropout(x, 0.5, self.training)"
    for old, new, score, cause in [
        (usual, "x * 2 * (torch.rand(8, 8).T > 0.5) if self.training else x", 10, None),
        ("momentum=0.1", "momentum=0.9", 0, "wrong_mode"),
        ("momentum=0.1", "momentum=0.0", 0, "wrong_mode"),
        (usual, f"{usual}.detach() if self.training else x", 0, "wrong_gradient"),
    ]:
        (result,) = grade_source(key, sandbox, solution.replace(old, new)).questions
        assert (result.score, result.diagnosis and result.diagnosis.id) == (score, cause), new


def test_dropout_in_the_wrong_place_fails_though_it_has_the_right_mean(tmp_path, sandbox):
    pytest.importorskip("torch")
    checks = """
        import torch, work
        from mlgrade import question
        question(work.Net, points=10, inputs=lambda rng: (8, torch.randn(10, 8)), count=2)
    """
    body = "nn.functional.dropout(x{}, 0.1, self.training){}"
    shift = " + torch.arange(8.0).sin()"
    right = NOISY.replace("BODY", body.format(shift, ""))
    key = make_key(tmp_path, right, checks, 'requirements = ["torch"]')
    other_draws = NOISY.replace("BODY", body.format(f".flip(0){shift}", ".flip(0)"))
    assert grade_source(key, sandbox, other_draws).score == 10
    assert grade_source(key, sandbox, NOISY.replace("BODY", body.format("", shift))).score == 0


BUFFERS = """
import numpy as np, torch
from torch import nn

class Net(nn.Module):
    def __init__(self, d):
        super().__init__()
        self.register_buffer("W", torch.randn(d, 6) / 2)
        self.register_buffer("keep", torch.rand(6) < 0.5)
        self.register_buffer("position", torch.arange(6.0) / 6)
        self.register_buffer("causal", torch.full((5, 5), -torch.inf).triu(1))
        self.out = nn.Linear(6, 2)

    def forward(self, x):
        h = torch.cos(x @ self.W) * self.keep + self.position
        return self.out((h @ h.T + self.causal).softmax(1) @ h)
"""
OUT = "        self.out = nn.Linear(6, 2)\n"
REORDERED = BUFFERS.replace(OUT, "").replace("__init__()\n", f"__init__()\n{OUT}")


@pytest.mark.parametrize("more", ["", "through=public.once"])
def test_only_buffers_that_are_drawn_alike_get_the_solutions_numbers(tmp_path, sandbox, more):
    pytest.importorskip("torch")
    checks = f"""
        import public, torch, work
        from mlgrade import question
        question(work.Net, points=10, inputs=lambda rng: (3, torch.randn(5, 3)), count=2, {more})
    """
    public = "def once(student, d, x): return student(d)(x)"
    key = make_key(tmp_path, BUFFERS, checks, 'requirements = ["torch"]', public=public)
    draw = "torch.randn(d, 6) / 2"
    for score, source, old, new in [
        (10, REORDERED, "", ""),
        (10, REORDERED, draw, "torch.tensor(np.random.normal(0, 0.5, (d, 6))).float()"),
        (10, REORDERED, "torch.rand(6) < 0.5", "torch.bernoulli(torch.full((1, 6), 0.5))"),
        (10, REORDERED, 'self.register_buffer("W", ', "self.W = ("),
        (10, BUFFERS.replace("6) / 2", "6)"), "x @ self.W", "x @ self.W / 2"),
        (0, BUFFERS, draw, "torch.randn(d, 6) / 2.02"),
        (0, REORDERED, draw, "torch.randn(d, 6) / d**0.5 * 1.1"),
        (0, REORDERED, draw, "torch.rand(d, 6)"),
        (0, REORDERED, draw, "torch.randn(d, 6).sign() / 2"),
        (0, REORDERED, draw, "torch.zeros(d, 6)"),
        (0, REORDERED, "< 0.5", "< 0.8"),
        (0, REORDERED, "(6.0) / 6", "(6.0) / 5"),
        (0, REORDERED, "triu(1)", "triu(2)"),
    ]:
        assert old in source
        assert grade_source(key, sandbox, source.replace(old, new)).score == score, new


def test_a_helpers_slip_is_charged_once_though_gradients_pass_through_it(key, sandbox):
    results = by_name(grade_source(key, sandbox, changed("(1 + x", "(2 + x", "tanh", "relu")))
    scores = {name: results[name].score for name in ("squash", "energy", "Block", "Tower")}
    assert scores == {"squash": 0, "energy": 10, "Block": 1, "Tower": 10}


def test_a_network_as_a_helper_needs_the_authors_word(tmp_path):
    with pytest.raises(StaffError, match=r"checks\.py, line 15: .*reference_beside"):
        make_key(tmp_path, SOLUTION, CHECKS)


def test_limits_suit_torch_unless_the_author_sets_them(tmp_path):
    checks = CHECKS.replace("uses=[block], ", "")
    limits = make_key(tmp_path, SOLUTION, checks, "[limits]\nseconds = 4").assignment.config.limits
    assert (limits.seconds, limits.memory_mb) == (4, 2048)


JAX = """
import jax, jax.numpy as jnp

def slope(w, X):
    return jax.grad(lambda w: jnp.sum(jnp.tanh(X @ w)))(w.at[0].set(1.0))

def double(w, X):
    return w * 2
"""
JAX_CHECKS = """
import jax.numpy as jnp, work
from mlgrade import question

def inputs(rng):
    return jnp.array(rng.random(3)), jnp.array(rng.random((4, 3)))

question(work.slope, points=10, inputs=inputs)
question(work.double, points=10, inputs=inputs)
"""


def test_jax_arrays_are_arguments_and_answers(tmp_path):
    """In a process of its own, since one that has started JAX's threads must not fork."""
    if not importlib.util.find_spec("jax"):
        pytest.skip("needs jax")
    folder = write_assignment(tmp_path / "hw", JAX, JAX_CHECKS, 'requirements = ["jax"]')
    (tmp_path / "work.py").write_text(JAX.replace("* 2", "* 3"), encoding="utf-8")
    report = json.loads(run("grade", folder, tmp_path / "work.py", "--json").stdout)
    assert [question["score"] for question in report["questions"]] == [10, 0]
