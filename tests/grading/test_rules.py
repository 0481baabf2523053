"""Rules of the exercise are judged on what a function does when it runs."""

import pytest

from mlgrade.errors import StaffError
from support.assignments import by_name, grade_source, make_key

SOLUTION = """
import numpy as np

def order(items):
    items = list(items)
    return [items.pop(items.index(min(items))) for _ in range(len(items))]

def solve(A, b):
    return np.linalg.inv(A) @ b

def squash(x):
    return 1 - 2 / (np.exp(2 * x) + 1)

def norms(X):
    return np.sqrt((X**2).sum(axis=1))

def centre(X):
    return X - X.mean(axis=0)

class Scaler:
    def fit(self, X):
        self.top = X.max(axis=0)

    def transform(self, X):
        return X / self.top
"""
CHECKS = """
import numpy as np
import work
from mlgrade import question

def rows(rng, n=6): return rng.uniform(1, 2, (n, 3))

order = question(work.order, points=10, inputs=lambda rng: (rng.permutation(40)[:7].tolist(),))
order.forbid("sorted", "list.sort", "np.sort", "heapq")
solve = question(work.solve, points=10, inputs=lambda rng: (rows(rng, 3), rows(rng, 1)[0]))
solve.forbid("np.linalg.solve")
squash = question(work.squash, points=10, inputs=rows)
squash.forbid("np.tanh", "math.tanh")
question(work.norms, points=10, inputs=rows).no_loops(rows)
question(work.centre, points=10, inputs=rows).no_loops(rows, points=4)
scaler = question(work.Scaler, points=10, methods=["fit", "transform"],
                  inputs=lambda rng: (rows(rng), rows(rng)))
scaler.no_loops(lambda rng, n: (rows(rng, n), rows(rng, n)))

@squash.check(points=2)
def odd(student, rng):
    assert np.allclose(student(x := rows(rng)), -student(-x))
"""
HEADER = "import functools, heapq, math, statistics\nimport numpy as np\n"


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return make_key(tmp_path_factory.mktemp("rules"), SOLUTION, CHECKS)


def graded(key, sandbox, source):
    """The result of the one question that `source` answers, and the line that ends in `# here`."""
    source = HEADER + source
    name = next(q.name for q in key.outline.questions if q.name in source)
    lines = [n for n, line in enumerate(source.split("\n"), 1) if line.endswith("# here")]
    return by_name(grade_source(key, sandbox, source))[name], lines


def test_the_solution_keeps_the_rules(key, sandbox):
    assert grade_source(key, sandbox, SOLUTION).score == 60


@pytest.mark.parametrize(
    "source",
    [
        "def order(items):\n    return sorted(items)  # here",
        "tidy = sorted\ndef order(items):\n    return tidy(items)  # here",
        "def order(items, how=sorted):\n    return how(items)  # here",
        "def order(items):\n    return next(map(sorted, [items]))  # here",
        "up = functools.partial(sorted, reverse=False)\ndef order(x):\n    return up(x)  # here",
        "def order(items):\n    copy = items[:]\n    copy.sort()  # here\n    return copy",
        "def order(items):\n    a = np.array(items)\n    a.sort()  # here\n    return a",
        "def order(items):\n    return heapq.nsmallest(len(items), items)  # here",
        "def mine(x):\n    return sorted(x)  # here\ndef order(items):\n    return mine(items)",
        "def order(x):\n    try:\n        return sorted(x)  # here\n    except BaseException: pass",
        "from numpy.linalg import solve as s\ndef solve(A, b):\n    return s(A, b)  # here",
        "def solve(A, b):\n    import numpy.linalg as la\n    return la.solve(A, b)  # here",
        "def solve(A, b):\n    return getattr(np.linalg, 'so' + 'lve')(A, b)  # here",
        "from numpy.linalg import solve",
        "from numpy import tanh as t\ndef squash(x):\n    y = x\n    return t(y)  # here",
        "def squash(x):\n    from numpy import tanh\n    return tanh(x)  # here",
        "def squash(x):\n    return np.vectorize(math.tanh)(x)  # here",
    ],
)
def test_a_forbidden_name_is_found_under_any_alias(key, sandbox, source):
    result, lines = graded(key, sandbox, source)
    assert (result.score, result.diagnosis.id) == (0, "forbidden_name")
    assert all(f"line {line}:" in result.diagnosis.message for line in lines)


@pytest.mark.parametrize(
    "source",
    [
        # Its own function of that name; a mention; a branch not taken; a use elsewhere.
        "def sorted(x): return [x[i] for i in np.argsort(x)]\ndef order(x): return sorted(x)",
        "def order(x):\n    'sorted(x)'\n    sorted = np.array(x)\n    return np.unique(sorted)",
        "def order(x):\n    return sorted(x) if x is None else [x[i] for i in np.argsort(x)]",
        "print(sorted([2, 1]))\ndef order(x):\n    return [x[i] for i in np.argsort(x)]",
        # A library sorts for its own ends.
        "def order(x):\n    statistics.median(x)\n    return [x[i] for i in np.argsort(x)]",
        "def solve(A, b):\n    return np.linalg.lstsq(A, b, rcond=None)[0]",
        "def squash(x):\n    tanh = np.sinh(x) / np.cosh(x)\n    return tanh",
        # Loops over the columns, and over batches.
        "def norms(X):\n    return np.sqrt(sum(X[:, j] ** 2 for j in range(X.shape[1])))",
        "def norms(X):\n    return np.concatenate(\n"
        "        [np.linalg.norm(X[i : i + 32], axis=1) for i in range(0, len(X), 32)])",
        "def centre(X):\n    return np.apply_along_axis(lambda c: c - c.mean(), 0, X)",
        "def centre(X):\n    return X - np.vectorize(np.mean, signature='(n)->()')(X.T)",
        "def centre(X):\n    return X - np.vectorize(float)(X.mean(axis=0))",
    ],
)
def test_what_only_looks_like_a_breach_earns_full_marks(key, sandbox, source):
    assert graded(key, sandbox, source)[0].score == 10


@pytest.mark.parametrize(
    "source",
    [
        "def norms(X):\n    return [math.hypot(*x) for x in X]  # here",
        "def norms(X):\n    out, i = [], 0\n    while i < len(X):  # here\n"
        "        out += [math.hypot(*X[i])]; i += 1\n    return out",
        "def norms(X):\n    return list(map(np.linalg.norm, X))  # here",
        "def norms(X):\n    return np.vectorize(math.sqrt)((X**2).sum(1))  # here",
        "def norms(X):\n    return np.apply_along_axis(sum, 1, X**2) ** 0.5  # here",
        "def norms(X):\n    return np.apply_along_axis(np.linalg.norm, 1, X)  # here",
        "def norms(X):\n    return [math.hypot(*X[0]), *norms(X[1:])] if len(X) else []  # here",
        "class Scaler:\n    def fit(self, X): self.top = X.max(axis=0)\n"
        "    def transform(self, X): return [x / self.top for x in X]  # here",
    ],
)
def test_a_loop_over_the_examples_costs_the_question(key, sandbox, source):
    result, (line,) = graded(key, sandbox, source)
    assert (result.score, result.diagnosis.id) == (0, "python_loop")
    assert f"line {line}:" in result.diagnosis.message


def test_a_rule_with_points_costs_only_those(key, sandbox):
    result, _ = graded(key, sandbox, "def centre(X):\n    return [x - X.mean(axis=0) for x in X]")
    assert (result.score, result.diagnosis.id) == (6, "python_loop")


def test_a_wrong_answer_is_explained_before_its_loop(key, sandbox):
    result, _ = graded(key, sandbox, "def norms(X):\n    return [2 * math.hypot(*x) for x in X]")
    assert result.score == 0
    assert result.diagnosis.id != "python_loop"


def test_a_rule_binds_only_its_own_question(key, sandbox):
    source = SOLUTION.replace(
        "return np.linalg.inv(A) @ b", "sorted(b); return np.linalg.inv(A) @ b"
    )
    assert grade_source(key, sandbox, source).score == 60


def test_a_rule_that_the_reference_breaks_is_not_the_students_fault(tmp_path, sandbox):
    key = make_key(tmp_path, SOLUTION, CHECKS + "\nsolve.forbid('np.linalg.inv')")
    assert by_name(grade_source(key, sandbox, SOLUTION))["solve"].status == "error"


@pytest.mark.parametrize(
    "slip", ["order.forbid('np.srot')", "order.forbid(sorted)", "order.no_loops(lambda rng: 1)"]
)
def test_a_slip_in_a_rule_is_reported_with_its_line(tmp_path, slip):
    line = CHECKS.count("\n") + 1
    with pytest.raises(StaffError, match=f"checks.py, line {line}"):
        make_key(tmp_path, SOLUTION, CHECKS + slip)


def verdicts(tmp_path, sandbox, body, rule, sources):
    """The diagnosis of each answer to `f(x)`, or None where it earns everything."""
    checks = f"""
        import work
        from mlgrade import question
        question(work.f, points=10, inputs=lambda rng: rng.random(5)).{rule}
    """
    key = make_key(tmp_path, f"{HEADER}def f(x): return {body}", checks)
    results = [grade_source(key, sandbox, HEADER + each).questions[0] for each in sources]
    return [None if each.score == 10 else each.diagnosis.id for each in results]


@pytest.mark.parametrize(
    ("body", "rule", "breach", "innocent"),
    [
        ("x[x.argmax()]", "forbid('np.max')", "def f(x): return np.amax(x)", "-np.amin(-x)"),
        ("x[x.argmin()]", "forbid('np.amin')", "def f(x): return x.min()", "-np.max(-x)"),
        (
            "np.log(1 + x)",
            "forbid('scipy.special')",
            "from scipy.special import log1p\ndef f(x): return log1p(x)",
            "np.log1p(x)",
        ),
        (
            "np.log(1 + x)",
            "forbid('scipy.special.log1p')",
            "import scipy.special as s\ndef f(x): return s.log1p(x)",
            "np.log1p(x)",
        ),
        (
            "np.unique(x).sum()",
            "forbid('set')",
            "def f(x): return sum(set(x)) if isinstance(x, np.ndarray) else 0",
            "sum(x) if isinstance(x, (list, set)) else np.unique(x).sum()",
        ),
        (
            "x.sum()",
            "forbid('collections.Counter')",
            "import collections\nclass Mine(collections.Counter): pass\n"
            "def f(x): return sum(Mine.__new__(Mine) or x)",
            "sum(dict.fromkeys(x))",
        ),
        (
            "np.sqrt(x)",
            "no_loops(lambda rng, n: rng.random(n))",
            "import pandas as pd\ndef f(x): return pd.Series(x).apply(math.sqrt)",
            "pd.Series(x).map(dict(zip(x, x**0.5)))",
        ),
    ],
)
def test_a_rule_tells_a_breach_from_its_neighbour(tmp_path, sandbox, body, rule, breach, innocent):
    sources = [breach, f"import pandas as pd\ndef f(x): return {innocent}"]
    cause = "forbidden_name" if "forbid" in rule else "python_loop"
    assert verdicts(tmp_path, sandbox, body, rule, sources) == [cause, None]


@pytest.mark.slow
def test_a_torch_function_is_forbidden_in_each_of_its_forms(tmp_path, sandbox):
    solution = "import torch\ndef soft(x):\n    return x.exp() / x.exp().sum(1, keepdim=True)\n"
    checks = """
        import torch, work
        from mlgrade import question
        soft = question(work.soft, points=10, inputs=lambda rng: torch.tensor(rng.random((4, 3))))
        soft.forbid("torch.nn.functional.softmax")
    """
    key = make_key(
        tmp_path, solution, checks, 'requirements = ["torch"]\n[limits]\nmemory_mb = 2048'
    )
    assert grade_source(key, sandbox, solution).score == 10
    for call in (
        "F.softmax(x, 1)",
        "torch.softmax(x, 1)",
        "(x + 0).softmax(1)",
        "layer(x)",
        "torch.special.softmax(x, 1)",
    ):
        source = (
            "import torch, torch.nn.functional as F\n"
            f"layer = torch.nn.Sequential(torch.nn.Softmax(1))\ndef soft(x): return {call}"
        )
        (result,) = grade_source(key, sandbox, source).questions
        assert (result.score, result.diagnosis.id) == (0, "forbidden_name")


@pytest.mark.slow
def test_a_forbidden_layer_may_not_be_inherited_from(tmp_path, sandbox):
    head = "import torch\nfrom torch import nn\n"
    solution = "class Act(nn.Module):\n    def forward(self, x): return x.clamp(min=0)\n"
    checks = """
        import torch, work
        from mlgrade import question
        question(work.Act, points=10, inputs=lambda rng: torch.randn(4, 3)).forbid("nn.ReLU")
    """
    key = make_key(tmp_path, head + solution, checks, 'requirements = ["torch"]')
    assert grade_source(key, sandbox, head + solution).score == 10
    (result,) = grade_source(key, sandbox, head + "class Act(nn.ReLU): pass").questions
    assert (result.score, result.diagnosis.id) == (0, "forbidden_name")


@pytest.mark.slow
def test_a_ban_on_the_functional_module_leaves_a_linear_layer_alone(tmp_path, sandbox):
    checks = """
        import torch, work
        from mlgrade import question
        question(work.Net, points=10, inputs=lambda rng: (3, 2, torch.randn(4, 3))).forbid("F")
    """
    solution = (
        "import torch\nclass Net(torch.nn.Module):\n    def __init__(self, d, k):\n"
        "        super().__init__()\n        self.a = torch.nn.Linear(d, k)\n"
        "    def forward(self, x): return self.a(x)\n"
    )
    key = make_key(tmp_path, solution, checks, 'requirements = ["torch"]')
    assert grade_source(key, sandbox, solution).score == 10
