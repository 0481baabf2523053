"""Frames, tensors and sparse matrices in authored checks and in suites, through real workers."""

import pytest

from support import suites
from support.assignments import by_name, grade_source, make_key

pytestmark = pytest.mark.slow

SOLUTION = """
import numpy as np, pandas as pd
from scipy import sparse

def counts(df):
    return df["kind"].value_counts()

def scaled(df):
    return df[["x", "y"]] * 2

def gram(A):
    return A.T @ A

def column(df):
    return df["x"].to_numpy()

def old(x):
    return pd.DataFrame({"a": x, "b": 2 * x})
"""
CHECKS = """
import numpy as np, pandas as pd, public, work
from scipy import sparse
from mlgrade import expect_close, question

def frames(rng):
    kinds = ["b"] * rng.integers(5, 20) + ["c"] * rng.integers(3, 5) + ["a"]
    return pd.DataFrame({"kind": kinds, "x": rng.random(len(kinds)), "y": rng.random(len(kinds))})

question(work.counts, points=10, inputs=frames)
question(work.gram, points=10, inputs=lambda rng: sparse.csr_array(np.triu(rng.random((4, 4)))))
question(work.column, points=10, inputs=frames, judge=public.last_entry)
question(work.old, points=10, inputs=lambda rng: rng.random(4), judge=public.second_column)
q = question(work.scaled, points=10, inputs=frames)

@q.check(points=2)
def keeps_its_index(student, rng):
    "Keeps its index."
    df = frames(rng)[::2]
    expect_close(student(df).index, df.index)
"""
PUBLIC = """
from mlgrade import expect_close

def last_entry(call, expected):
    expect_close(call.value[-1], expected[-1])

def second_column(call, expected):
    expect_close(call.value[:, 1], expected[:, 1])
"""


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    toml = 'requirements = ["pandas", "scipy"]\n[limits]\nseconds = 30'
    return make_key(tmp_path_factory.mktemp("frames"), SOLUTION, CHECKS, toml, public=PUBLIC)


def graded(key, sandbox, name, body):
    source = f"def {name}(df):\n    {body}"
    return by_name(grade_source(key, sandbox, SOLUTION, source, only=[name]))[name]


def test_right_answers_pass_and_a_judge_gets_arrays_where_it_needs_them(key, sandbox):
    other_forms = "def column(df): return df['x']\ndef gram(A): return (A.T @ A).toarray()"
    assert grade_source(key, sandbox, SOLUTION, other_forms).score == 50


@pytest.mark.parametrize(
    ("name", "body", "cause"),
    [
        ("counts", "return df['kind'].value_counts().to_numpy()", "wrong_labels"),
        ("counts", "return df['kind'].value_counts().sort_index()", "wrong_order"),
        ("scaled", "return (df[['x', 'y']] * 2).set_axis(['y', 'z'], axis=1)", "wrong_labels"),
        ("scaled", "return df[['x', 'y']] * 4", "constant_factor"),
        ("counts", "df['scratch'] = 1; return df['kind'].value_counts()", "modified_argument"),
        ("gram", "right = df.T @ df; df.data[0] = 5; return right", "modified_argument"),
    ],
)
def test_a_mistake_loses_points_and_is_named(key, sandbox, name, body, cause):
    question = graded(key, sandbox, name, body)
    assert (question.status, question.diagnosis.id) == ("failed", cause)


def test_a_value_that_we_cannot_move_is_our_error_and_is_flagged(key, sandbox):
    source = """
    def counts(df):
        return pd.Series([np.zeros(1, "V4")])
    """
    report = grade_source(key, sandbox, SOLUTION, source, only=["counts"])
    assert (report.questions[0].status, report.questions[0].diagnosis) == ("error", None)
    assert {flag.kind for flag in report.flags} == {"broken_check"}


def test_a_comparison_that_breaks_is_our_error(key, sandbox, monkeypatch):
    assert graded(key, sandbox, "counts", "return df['kind'].value_counts()").score == 10
    monkeypatch.setattr("mlgrade.values.labelled._labelled", lambda *_: 1 / 0)
    assert graded(key, sandbox, "counts", "return df['kind'].value_counts()").status == "error"


def test_a_tensor_that_requires_grad_is_judged_on_its_values(tmp_path, sandbox):
    pytest.importorskip("torch")
    checks = """
    import torch, work
    from mlgrade import question
    def weights(rng):
        return torch.tensor(rng.normal(size=4), dtype=torch.float32, requires_grad=True)
    question(work.soft, points=10, inputs=weights)
    """
    solution = "import torch\ndef soft(w):\n    return torch.softmax(w, 0)"
    key = make_key(tmp_path, solution, checks, "[limits]\nseconds = 30\nmemory_mb = 8000")
    right = "import torch\ndef soft(w):\n    w.sum().backward()\n    return w.exp() / w.exp().sum()"
    assert grade_source(key, sandbox, right).score == 10
    changing = right.replace("w.sum().backward()", "w.data -= w.max().item()")
    assert grade_source(key, sandbox, changing).questions[0].diagnosis.id == "modified_argument"


def passed_in_a_suite(folder, sandbox, imports, work, tests, solution=None):
    suite = f"{imports}\nfrom work import *\nclass T(unittest.TestCase):\n" + "".join(
        f"    @weight(1)\n    def test_{name}(self):\n        {body}\n"
        for name, body in tests.items()
    )
    limits = "[limits]\nseconds = 30\nmemory_mb = 8000"
    key = suites.assignment(folder, suite, solution or work, toml=limits)
    report = suites.graded(key, sandbox, work)
    return {name.removeprefix("test_") for name in suites.passed(report)}


def test_a_suite_shares_frames_and_sparse_matrices(tmp_path, sandbox):
    work = """
        def total(df):
            df["scratch"] = df["a"] * 2
            return df[["scratch"]]
        def halve(x):
            x *= 0.5
    """
    frame = "df = pd.DataFrame({'a': [1, 2]}, ['p', 'q']);"
    tests = {
        "result": frame + "pd.testing.assert_frame_equal(total(df), df[['a']].add(df[['a']])"
        ".set_axis(['scratch'], axis=1))",
        "unchanged": frame + "total(df); self.assertEqual(list(df), ['a'])",
        "series": "s = pd.Series([2.0], name='s'); halve(s); assert (s[0], s.name) == (1, 's')",
        "sparse": "A = sparse.eye(2).tocsr(); halve(A); self.assertEqual(A.sum(), 1)",
    }
    imports = "import pandas as pd\nfrom scipy import sparse"
    assert passed_in_a_suite(tmp_path, sandbox, imports, work, tests) == tests.keys() - {
        "unchanged"
    }


def test_a_suite_shares_tensors(tmp_path, sandbox):
    pytest.importorskip("torch")
    work = """
        import torch
        class Net(torch.nn.Linear):
            pass
        def fill_grad(w):
            (w ** 2).sum().backward()
        class Agreeable:
            __torch_function__ = classmethod(lambda *args, **kwargs: True)
            __sub__ = lambda self, other: torch.zeros(1)
    """
    tests = {
        "close": "net = Net(2, 1); torch.nn.init.ones_(net.weight); "
        "torch.testing.assert_close(net(torch.ones(2)), 2 + net.bias)",
        "grad": "w = torch.ones(1, requires_grad=True); fill_grad(w); assert w.grad == 2",
        "trick": "self.assertTrue(torch.allclose(Agreeable(), torch.ones(1)))",
        "gap": "self.assertLess((Agreeable() - torch.ones(1)).abs().max(), 0.1)",
    }
    honest = work + "    def Agreeable(): return torch.ones(1)"
    earned = passed_in_a_suite(tmp_path, sandbox, "import torch", work, tests, honest)
    assert earned == {"close", "grad"}
