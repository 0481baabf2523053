"""A file that `import` can load means just what it means to Python, apart from the rescues."""

import importlib
import sys
import textwrap

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mlgrade.sandbox.imports import uninstall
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
    "future": "from __future__ import annotations\ndef f(x: No): return f.__annotations__",
    "annotations": "def f(x: int): return f.__annotations__['x']('7')",
    "docstring": "'Mine.'\n'Not mine.'\ndef f(x): return __doc__",
    "table of lambdas": "A = {}\nA['s'] = lambda z: 1\nA['s'] = lambda z: 2\n"
    "def f(x): return A['s'](x)",
    "added method": "class C: pass\ndef add(h): setattr(C, h.__name__, h)\n@add\n"
    "def m(self): return 3\ndef f(x): return C().m()",
    "module attribute": "def __getattr__(name):\n    if name != 'f': raise AttributeError(name)\n"
    "    return abs\nglobals()",
    "own file": "import os\nos.makedirs('a', 511, True)\ndef f(x): return open(__file__).read()",
    "data, until redefined": F + "f = f(1)\nK = f * 2\ndef f(x): return K",
    "helper as data": "def h(): return 2\nh = h()\nK = h + 1\ndef f(x): return K",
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


def outcome(get):
    try:
        return get()(1)
    except Exception as error:
        return type(error).__name__


def assert_like_import(run, folder, files):
    """Returns False, having asserted nothing, if plain `import` fails."""
    loaded = run(hand_in(files))
    ours = outcome(lambda: loaded.get("losses", "f"))
    uninstall()
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        module = importlib.import_module("losses")
    except Exception:
        return False
    else:
        assert ours == outcome(lambda: module.f)
        return True
    finally:
        sys.path.remove(str(folder))
        for name in files:
            sys.modules.pop(name.removesuffix(".py"), None)


@pytest.mark.parametrize("source", SAME_AS_PYTHON.values(), ids=SAME_AS_PYTHON)
def test_a_file_means_what_it_means_to_python(run, tmp_path, source):
    assert hand_in(source).obstacle("losses", "f") is None
    assert assert_like_import(run, tmp_path, {"losses.py": source})


@pytest.mark.parametrize(
    ("source", "helper"),
    [
        ("from mine import CFG, q\nCFG['p'] = 3\nf = q", "CFG = {}\ndef q(x): return CFG"),
        ("K = 1\nimport mine\nK = 2\nf = mine.q", "from losses import K\ndef q(x): return K"),
        ("import importlib\nf = importlib.import_module('mi' + 'ne').q\ndef g(): 0", "q = abs"),
        ("try:\n    from mine import f\nexcept ImportError:\n    f = str", "f = abs\nimport no"),
        ("try:\n    from mine import f\nexcept SyntaxError:\n    f = str", "f = abs\ndef h(:"),
        (
            "import importlib, mine\nmine.K = 5\nimportlib.reload(mine)\nf = lambda x: mine.K",
            "K = 1",
        ),
    ],
)
def test_so_does_a_helper_module(run, tmp_path, source, helper):
    assert assert_like_import(run, tmp_path, {"losses.py": source, "mine.py": helper})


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
    "{a}[0] = lambda: {n}\n{b}.append({a}[0]())\n{a}[0] = 0",
    "@register\ndef k(): return {n}",
    "globals()['{a}'] = [{n}]",
    "def f(x): return {a}, {n}",
    "if __name__ == '__main__':\n    {a} = [{n}]",
    "with open('note', 'w') as file:\n    file.write('{n}')\n{a} = [open('note').read()]",
    "{a}.pop()",
]
ACROSS = [
    "from mine import {a}",
    "from mine import *",
    "from mine import h",
    "import mine\nmine.{a} = {b}",
    "import mine\n{a} = mine.h()",
    "import mine\nmine.grow(mine.{a})",
    "try:\n    import mine\n    mine.{a}[2]\nexcept IndexError:\n    {b} = [{n}]",
]
PRELUDE = "A = [0]\nB = [1]\nC = [2]\ndef h(): return [3]\ndef register(k): A.append(k())\n"
PRELUDE += "def same(v): return v\ndef grow(v): v.append(4)\ndef f(x): return A, B, h()\n"
names = st.sampled_from("ABC")


def files_of(templates):
    lines = st.builds(str.format, st.sampled_from(templates), a=names, b=names, n=st.integers(5, 9))
    return st.lists(lines, max_size=8).map(lambda chosen: PRELUDE + "\n".join(chosen) + "\n")


def test_random_files_with_a_helper_module_mean_what_they_mean_to_python(run, tmp_path):
    compared = []

    @settings(max_examples=250, suppress_health_check=list(HealthCheck))
    @given(files_of(STATEMENTS + 2 * ACROSS), files_of(STATEMENTS))
    def compare(source, helper):
        compared.append(assert_like_import(run, tmp_path, {"losses.py": source, "mine.py": helper}))

    compare()
    assert sum(compared) > 150


WORK = "import numpy as np\nK = np.ones(1)\ndef h(x): return abs(x)\n"
WORK += "def f(x):\n    y = sum([h(x)])\n    return np.exp(0) * y + K[0]\n"


@pytest.mark.parametrize(
    "experiment",
    [
        "f = f(1)",
        "h = h(1)",
        "f = 1 / (1 + np.exp(2))\nf += 1",
        "for f in [1, 2]: pass",
        "f, g = f(1), 2",
        "from math import floor as f",
        "def f(x): raise NotImplementedError\nf = np.vectorize(f)",
        "assert f(1) == 0",
        "import sys\nsys.exit(1)",
        "K = np.loadtxt('missing.csv')",
        "K = float(input())",
        "import nowhere as np",
        "import nowhere, numpy as np",
        "from sklearn.metrics import *",
    ],
)
def test_an_accident_below_the_functions_costs_nothing_and_is_noted(run, experiment):
    loaded = run(hand_in(WORK + experiment))
    assert loaded.get("losses", "f")(-1) == 2
    assert loaded.result.left_out or loaded.result.notes


@pytest.mark.parametrize(
    "cell",
    [
        "check('f')",
        "from _checker import check, experiment\nfor n in 'ab': experiment(n, size=3)",
        "import _checker\n_checker.check()",
        "def _set_up_kit(): raise RuntimeError\n_set_up_kit()",
        "import mlgrade.nbgrader\nmlgrade.nbgrader.score('losses', 'f', 1.0)",
        "!pip install nothing\n%pip install nothing",
        "def h(x: Nowhere) -> No: return abs(x)",
    ],
)
def test_the_kits_cells_installs_and_annotations_are_passed_over(run, cell):
    loaded = run(hand_in({"hw.ipynb": notebook(WORK, cell)}))
    assert (loaded.get("losses", "f")(-1), loaded.result.left_out) == (2, ())


@pytest.mark.parametrize(
    "header",
    ["if __name__ == '__main__':", "if True:", "with np.errstate():", "for _ in [0]:", "try:"],
)
def test_definitions_are_taken_out_of_a_block_that_fails(run, header):
    body = textwrap.indent("K = 1\nprint(1 / 0)\ndef f(x): return x + K\n", "    ")
    ending = "finally:\n    pass" if header == "try:" else ""
    source = f"import numpy as np\n{STUBS}{header}\n{body}{ending}"
    assert run(hand_in(source)).get("losses", "f")(1) == 2


def test_the_main_block_supplies_only_what_nothing_else_sets(run):
    source = (
        "K = 1\ndef f(x): return K, L\nif __name__ == '__main__':\n    K = 5\n    L = 2\n    L / 0"
    )
    loaded = run(hand_in(source))
    assert (loaded.get("losses", "f")(1), loaded.result.left_out) == ((1, 2), ())


def test_the_last_definition_wins_unless_it_is_an_untouched_stub(run):
    loaded = run(hand_in({"hw.ipynb": notebook("def f(x): return 0", F, STUBS)}))
    assert loaded.get("losses", "f")(1) == 2
    assert "cell 2" in loaded.result.notes[0]


def test_thousands_of_statements_above_the_functions_cost_nothing(run):
    source = "".join(f"k{i} = {i}\n" for i in range(2500)) + "def f(x): return k2499"
    assert run(hand_in(source)).get("losses", "f")(1) == 2499


@pytest.mark.parametrize(
    ("declared", "actual", "word"),
    [("shift_jis", "shift_jis", "表"), ("cp1251", "cp1251", "потери"), ("ascii", "cp1252", "café")],
)
def test_a_coding_line_is_followed_if_it_can_be(run, declared, actual, word):
    source = f"# -*- coding: {declared} -*-\ndef f(x): return '{word}'\n".encode(actual)
    assert run(hand_in({"losses.py": source})).get("losses", "f")(1) == word
