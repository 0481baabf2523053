"""The slice gives what the whole file would, without running the experiments."""

import textwrap

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.handin import STUBS, F, G, hand_in, notebook

# Each of these runs under plain Python too, which supplies the expected value of f(1).
SAME_AS_PYTHON = {
    "constant after": "def f(x): return x + K\nK = 2",
    "rebuilt constant": "K = 1\nK += 2\nK = K * 2\ndef f(x): return K",
    "old value": "K = 1\nL = K + 1\nK = 10\ndef f(x): return K, L",
    "item": "T = {}\nT['a'] = 1\ndel T['a']\nT['b'] = 2\ndef f(x): return T",
    "append loop": "T = []\nfor i in range(3):\n    T.append(i)\ndef f(x): return T",
    "while": "T = []\nn = 0\nwhile n < 3:\n    n += 1\n    T += [n]\ndef f(x): return T",
    "pop": "T = [1, 2]\nlast = T.pop()\ndef f(x): return T",
    "alias": "T = [1]\nU = T\nU.append(2)\ndef f(x): return T",
    "reverse alias": "T = [1]\nU = T\nT.append(2)\ndef f(x): return U",
    "two aliases": "T = [1]\nU = T\nV = T\nV.append(2)\ndef f(x): return U",
    "chained": "T = U = []\nU.append(2)\ndef f(x): return T",
    "held": "T = []\nD = dict(a=T)\nT.append(1)\ndef f(x): return D",
    "held and changed": "T = []\nD = dict(a=T)\nD['a'].append(1)\ndef f(x): return T",
    "rows": "T = [[], []]\nfor i, row in enumerate(T):\n    row.append(i)\ndef f(x): return T",
    "comprehension": "T = []\n[T.append(i) for i in range(2)]\ndef f(x): return T",
    "in place": "import numpy as np\nA = np.ones((2, 2))\nnp.fill_diagonal(A, 0)\n"
    "np.add(A, 1, out=A)\nv = A.ravel()\nv *= 2\ndef f(x): return A.tolist()",
    "seed": "import numpy as np\nnp.random.seed(0)\nW = np.random.rand()\ndef f(x): return W",
    "setter": "def setup():\n    global K\n    K = 3\nsetup()\ndef f(x): return K",
    "setter by way of another": "K = 0\ndef a():\n    global K\n    K = 3\ndef b(): a()\nb()\n"
    "def f(x): return K",
    "filler": "T = []\ndef fill(t): t.append(1)\nok = fill(T)\ndef f(x): return T",
    "filler of a global": "T = {}\ndef fill(): T[1] = 2\nfill()\ndef f(x): return T",
    "filled from graded": G + "T = {}\nfor i in range(3): T[i] = g(i)\ndef f(x): return T",
    "called early": "K = 1\ndef h(): return K\nL = h()\nK = 2\ndef f(x): return L, h()",
    "redefined helper": "def h(): return 1\nL = h()\ndef h(): return 2\ndef f(x): return L, h()",
    "default": "K = 1\ndef f(x, k=K): return k\nK = 2",
    "mutable default": "T = []\ndef f(x, t=T): return t\nT.append(1)",
    "registry": "R = {}\ndef add(h):\n    R['a'] = h\n@add\n"
    "def a(): return 5\ndef f(x): return R['a']()",
    "dispatch": "from functools import singledispatch\n@singledispatch\ndef h(x): return 0\n"
    "@h.register\ndef _(x: int): return 1\ndef f(x): return h(x)",
    "attribute": "def f(x): return f.k\nf.k = 3",
    "object": "class C:\n    k = 0\n    def set(self): self.k = K\nK = 4\nc = C()\nc.set()\n"
    "def f(x): return c.k",
    "dataclass": "from dataclasses import dataclass\nfrom typing import ClassVar\n@dataclass\n"
    "class C:\n    n: ClassVar[int] = 1\n    k: int = 2\ndef f(x): return C(5).k",
    "star": "from math import *\ndef f(x): return exp(x), pow(2, 2).__class__",
    "submodule": "import xml.dom.minidom\nimport xml\ndef f(x): return xml.dom.minidom.__name__",
    "fallback": "try:\n    from nowhere import h\nexcept ImportError:\n    def h(): return 1\n"
    "def f(x): return h()",
    "probe": "FAST = False\ntry:\n    import nowhere\n    FAST = True\nexcept ImportError:\n"
    "    pass\ndef f(x): return FAST",
    "probe with else": "K = 0\ntry:\n    1 / 0\nexcept Exception:\n    pass\nelse:\n    K = 1\n"
    "def f(x): return K",
    "suppress": "from contextlib import suppress\nK = 0\nwith suppress(ImportError):\n"
    "    import nowhere\n    K = 1\ndef f(x): return K",
    "not colab": "try:\n    import google.colab\n    K = 1\nexcept ImportError:\n    K = 2\n"
    "def f(x): return K",
    "conditional": "K = 2\nif K == 1:\n    def f(x): return 1\nelif K == 2:\n"
    "    def f(x): return 2\nelse:\n    def f(x): return 3",
    "untaken": F + "if False:\n    def f(x): return 0",
    "made in a loop": "k = 0\nfor i in range(3):\n    def f(x, k=k): return k\n    k += 1",
    "future": "from __future__ import annotations, division\ndef f(x: Nowhere) -> No: return x / 2",
    "lambda and alias": "h = lambda x: x + K\nf = h\nK = 2",
    "wrapped": "import numpy as np\n" + F + "f = np.vectorize(f)",
    "partial": "from functools import partial\ndef f(x, k): return k\nf = partial(f, k=3)",
    "globals": "K = 2\ndef h(): return K\ndef f(x): return globals()['h']() + eval('K')",
    "exec": "exec('def f(x): return 7')",
    "set through globals": "for n in 'ab': globals()[n] = 1\ndef f(x): return a + b",
    "walrus": "[(K := i) for i in range(3)]\ndef f(x): return K",
    "unpacking": "A, (B, *C) = 1, (2, 3)\ndef f(x): return A, B, C",
    "main does not override": "K = 1\ndef f(x): return K\nif __name__ == '__main__':\n    K = 2",
    "module name as constant": "import time\ntime = 5\ndef f(x): return time",
    "helper turned constant": "def T(): return [1]\nT = T()\ndef f(x): return T",
    "own builtin": "import numpy as np\nmax = np.maximum\ndef f(x): return max([0, 2], x).tolist()",
    "lazy": "h = None\ndef f(x):\n    global h\n    if h is None: h = abs\n    return h(x)",
    "many names": "".join(f"k{i} = {i}\n" for i in range(300))
    + f"def f(x): return [{', '.join(f'k{i}' for i in range(300))}]",
}


@pytest.mark.parametrize("source", SAME_AS_PYTHON.values(), ids=SAME_AS_PYTHON)
def test_the_slice_agrees_with_python(run, source):
    submission = hand_in(source)
    assert submission.obstacle("losses", "f") is None
    actual = run(submission).get("losses", "f")(1)
    whole = {"__name__": "losses"}
    exec(source, whole)
    assert actual == whole["f"](1)


STATEMENTS = [
    "{a} = [{n}]",
    "{a} = {b}",
    "{a} = {b} + [{n}]",
    "{a}, {b} = {b}, {a}",
    "{a} += [{n}]",
    "{a}.append(len({b}))",
    "{a}[0] = {n}",
    "{a} = h()",
    "{a} = same({b})",
    "same({a}).append({n})",
    "grow({a})",
    "h()",
    "def h(): return {a}",
    "def h(v={a}): return v",
    "def h():\n    global {a}\n    {a} = {b} + [{n}]\n    return {b}",
    "def h():\n    {a}.append({n})\n    return [{n}]",
    "for v in ({a}, {b}): v.append({n})",
    "for i in range(2):\n    {a} = {b} + [i]",
    "if len({a}) > 1:\n    {b} = [{n}]\nelse:\n    {a}.append({n})",
    "try:\n    {a}[1]\n    {b} = [{n}]\nexcept IndexError:\n    {a} = {b}",
]
PRELUDE = "A = [0]\nB = [1]\nC = [2]\ndef h(): return [3]\n"
PRELUDE += "def same(v): return v\ndef grow(v): v.append(4)\n"
names = st.sampled_from("ABC")
statements = st.builds(
    str.format, st.sampled_from(STATEMENTS), a=names, b=names, n=st.integers(5, 9)
)


@settings(max_examples=200, suppress_health_check=list(HealthCheck))
@given(st.lists(statements, max_size=8), st.sampled_from(["A", "h()"]))
def test_the_slice_of_a_random_program_agrees_with_python(run, lines, result):
    source = PRELUDE + "\n".join(lines) + f"\ndef f(x): return {result}"
    actual = run(hand_in(source)).get("losses", "f")(1)
    whole = {}
    exec(source, whole)
    assert actual == whole["f"](1)


WORK = "import numpy as np\nK = np.ones(1)\ndef h(x): return abs(x)\n"
WORK += "def f(x):\n    y = sum([h(x)])\n    return np.exp(0) * y + K[0]\n"
RAN = "print('ran')"
EXPERIMENTS = [
    RAN,
    f"x = y = {RAN}",
    f"for x in range(2):\n    {RAN}\n    f(K)",
    f"print(K, K.sum(), {RAN})",
    f"f = f({RAN})",
    f"h = h({RAN})",
    f"f = 1 / (1 + np.exp({RAN}))",
    f"for f in [1, 2]: {RAN}",
    f"np = [{RAN}]",
    f"sum = 0\nfor i in range(3):\n    sum += i\n    {RAN}",
    f"np.seterr(all='raise', under={RAN})",
    f"import warnings\nwarnings.simplefilter('error', {RAN})",
    f"assert {RAN}",
    f"import sys\nsys.exit({RAN})",
    f"name = input({RAN})",
    f"def main():\n    {RAN}\n    f(K)\nmain()",
    f"if __name__ == '__main__':\n    K = {RAN}",
    "del f, np",
    "import nowhere, numpy as np",
    "from sklearn.metrics import *",
]


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_an_experiment_does_not_run(run, capsys, experiment):
    assert run(hand_in(WORK + experiment)).get("losses", "f")(-1) == 2
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    "experiment",
    [
        "f = np.mean(f(1))",
        "f, g = f(1), 2",
        "h = float(3)",
        "abs = np.abs(-2)",
        "from math import floor as f",
        "K = np.loadtxt('missing.csv')",
        "K = float(input())",
        "import nowhere as np",
    ],
)
def test_an_experiment_that_takes_a_name_costs_nothing(run, experiment):
    assert run(hand_in(WORK + experiment)).get("losses", "f")(-1) == 2


@pytest.mark.parametrize(
    "header",
    ["if __name__ == '__main__':", "if True:", "with np.errstate():", "for _ in [0]:", "try:"],
)
def test_definitions_are_taken_out_of_a_block_with_an_experiment(run, capsys, header):
    body = textwrap.indent(f"K = 1\n{RAN}\ndef f(x): return x + K\n{RAN}\n", "    ")
    ending = "finally:\n    pass" if header == "try:" else ""
    source = f"import numpy as np\n{STUBS}{header}\n{body}{ending}"
    assert run(hand_in(source)).get("losses", "f")(1) == 2
    assert capsys.readouterr().out == ""


def test_code_too_tangled_to_slice_is_run_whole(run):
    lines = [
        f"def h{i}(x): return h{i - 1}(x) if x < 0 else x + 1\nK = h{i}(K)" for i in range(200)
    ]
    assert (
        run(hand_in("\n".join(["K = 0", *lines, "def f(x): return K"]))).get("losses", "f")(0)
        == 200
    )


def test_a_reused_loop_variable_does_not_bring_in_an_experiment(run, capsys):
    source = f"for i in [1]: {RAN}\nT = []\nfor i in [2]: T.append(i)\ndef f(x): return T"
    assert run(hand_in(source)).get("losses", "f")(0) == [2]
    assert capsys.readouterr().out == ""


def test_the_last_definition_wins_unless_it_is_an_untouched_stub(run):
    submission = hand_in({"hw.ipynb": notebook("def f(x): return 0", F, STUBS)})
    assert run(submission).get("losses", "f")(1) == 2
    assert any("cell 2" in note and "stub" in note for note in submission.notes)


def test_a_step_that_hung_can_be_skipped_and_is_then_blamed(run):
    submission = hand_in("K = len('slow')\ndef f(x): return K\n" + G)
    announced = []
    run(submission, "f", "g", announce=announced.append)
    loaded = run(submission, "f", "g", skip=frozenset(announced))
    assert len(announced) == 1
    assert loaded.get("losses", "g")(1) == 2
    with pytest.raises(NameError) as caught:
        loaded.get("losses", "f")(1)
    kind, message = loaded.explain(caught.value)
    assert kind == "load_error"
    assert "losses.py, line 1" in message
