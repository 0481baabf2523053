import json
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlgrade.submission import Wanted
from support.handin import F, G, hand_in, kinds, notebook

BEFORE = 'import math\n\ndef f(x):\n    """Doc."""\n    return math.floor(x) + 1\n\n'
AFTER = '\ndef h(x):\n    """Doc."""\n    return 3\n\ndef k(x):\n    """Doc."""\n    return 4\n'
BROKEN = {
    "no colon": "def g(x)\n    return x",
    "open bracket": "def g(x):\n    return (x +",
    "open header": "def g(x:\n    return x",
    "extra bracket": "def g(x):\n    return x)",
    "open docstring": 'def g(x):\n    """Doc.\n    return x',
    "open string": "def g(x):\n    return 'x",
    "no body": "def g(x):",
    "only a comment": "def g(x):\n    # to do",
    "over-indented": "def g(x):\n    y = 1\n      return y",
    "under-indented": "def g(x):\n    y = 1\n  return y",
    "last return misaligned": "def g(x):\n    if x:\n        return 1\n  return 2",
    "at the margin": "def g(x):\n    y = 1\nreturn y",
    "several at the margin": "def g(x):\n    y = 1\nz = 2\nw = 3\nreturn y",
    "one at the margin": "def g(x):\n    y = 1\nz = 2\n    return y",
    "quote at the margin": 'def g(x):\n    y = 1\n"    return y',
    "bracket at the margin": "def g(x):\n    y = 1\n[    return y",
    "lone triple quote": 'def g(x):\n    y = 1\n"""\n    return y',
    "closer at the margin": "def g(x):\n    y = 1\n)\n    return y",
    "mark after a gap": "def g(x):\n    while x:\n        return 1\n\n{       x -= 1",
    "after an inner def": "def g(x):\n    def h():\n        return 1\nreturn h()",
    "in a loop, at the margin": "def g(x):\n    while x:\n        return 1\ny = 1\n        x -= 1",
    "operator at the margin": "def g(x):\n    return x\n/ 2",
    "lost if": "def g(x):\n        return 0\n    y = 1\n    return y",
    "not a magic": "def g(x):\n    y = 1\n!    return y",
    "not help": "def g(x):\n    y = 1\n?    return y",
    "indented header": "    def g(x):\n    return x",
    "mark before def": "]def g(x):\n    return x",
    "cut class": "class g:\n    def a(self):\n        return 1\n'\n    def f(self):\n        pass",
    "stray space": " def g(x):\n    return x",
    "python 2": "def g(x):\n    print x\n    return x",
    "only compile sees it": "def g(x):\n    break",
    "repeated parameter": "def g(x, x):\n    return x",
    "decorated": "@staticmethod\ndef g(x):\n    return x +",
    "misspelt def": "df g(x):\n    return x",
    "not": "def g(x):\n    y = !x\n    return y",
    "deep brackets": "def g(x):\n    return " + "(" * 5000 + "x" + ")" * 5000,
    "deep operators": "def g(x):\n    return " + "-" * 50000 + "x",
    "long chain": "def g(x):\n    return x" + "+x" * 50000,
}


@pytest.mark.parametrize("source", BROKEN.values(), ids=BROKEN)
def test_a_syntax_error_loses_only_its_function(run, source):
    submission = hand_in({"losses.py": BEFORE + source + "\n" + AFTER})
    obstacle = submission.obstacle("losses", "g")
    assert obstacle.id == "syntax_error"
    lines = range(7, 8 + source.count("\n"))
    assert any(f"losses.py, line {line}:" in obstacle.message for line in lines)
    loaded = run(submission)
    assert [loaded.get("losses", name)(1) for name in "fhk"] == [2, 3, 4]


@pytest.mark.parametrize(
    "junk",
    [
        "Name: A. Student's homework",
        "x = [1,\n2,",
        '"""never closed',
        "print 'hello'",
        " print(f(1))",
        "return 3",
        ")",
        "else:\n    pass",
        '"""\ndef f(x):\n    """Old."""\n    return 0\n"""',
        "f = f(1,",
        "```",
        "<<<<<<< HEAD",
        "!pip install torch's",
        "pip install numpy",
        "%matplotlib inline",
        "f?",
        "await thing",
        "\0\0",
        "import os\n  x = 1",
        "if __name__ == '__main__':\n    def f(x:\n    print 'x'",
    ],
)
@pytest.mark.parametrize("first", [True, False])
def test_junk_between_functions_costs_nothing(run, junk, first):
    source = f"{junk}\n{BEFORE}{AFTER}" if first else f"{BEFORE}{junk}\n{AFTER}"
    loaded = run(hand_in({"losses.py": source}))
    assert [loaded.get("losses", name)(1) for name in "fhk"] == [2, 3, 4]


@pytest.mark.parametrize(
    "source",
    [
        "def f(x):\n\ty = x\n\treturn y + 1",
        "def f(x):\n    y = x\n\treturn y + 1",
        "def f(x):\n    if x:\n\treturn x + 1",
        "def\xa0f(x):\n\xa0\xa0\xa0\xa0return x\u200b + 1",
        "def f(x):\n    “““Doc.”””\n    return len(‘abc’) − x",
        "    def f(x):\n        return x + 1",
        " import math\ndef f(x): return math.floor(x) + 1",
        "%time K = 1\ndef f(x):\n    !ls\n    return x + K",
        "!ls\ndef f(x):\n    return len('''\n%a''') - (7\n    %x + 1)",
        "if __name__ == '__main__':\n    print 'x'\n    def f(x):\n        return x + 1",
        "# Commented out IPython magic to ensure Python compatibility.\n# %%time\n# def f(x):\n"
        "# \n#     return x + 1\n\n!pip install x",
        'def f(x):\n    d = {"a": 1}\n    return x + int(f"{d["a"]}")',
        "get_ipython().run_cell_magic('time', '', 'def f(x):\\n    return x + 1\\n')",
    ],
)
def test_what_editors_and_exports_do_is_undone(run, source):
    assert run(hand_in({"losses.py": source})).get("losses", "f")(1) == 2


@pytest.mark.parametrize(
    "cells",
    [
        [f"# timing\n\n%%time\n{F}"],
        [f"%%capture out\n%%time\n{F}"],
        [F, "%%bash\nf=3\ndef f"],
        [f"%%writefile losses.py\n{F}"],
        [F, "%%writefile old.py\ndef f(x): return 0"],
        [F, "%%timeit\ndef f(x): return 0"],
        ["K = 1", "def f(x): return x + K", "%%timeit\nK = 5", "%timeit K = 6"],
        [f"%%timeit\n{F}"],
        ["# import numpy as np", "def f(x): return np.add(x, 1)"],
        [("raw", "def f(x): return 0"), F, ("markdown", "def f(x): return 0")],
    ],
)
def test_notebook_cells_are_read_as_jupyter_would(run, cells):
    assert run(hand_in({"hw.ipynb": notebook(*cells)})).get("losses", "f")(1) == 2


@pytest.mark.parametrize(
    ("header", "ending"), [("try:", "except Exception:\n    pass"), ("with x:", "")]
)
def test_a_block_around_the_functions_does_not_spread_a_syntax_error(run, header, ending):
    body = textwrap.indent(f"{F}def g(x)\n    return x\n", "    ")
    submission = hand_in(f"{header}\n{body}{ending}")
    assert "line 4" in submission.obstacle("losses", "g").message
    assert run(submission).get("losses", "f")(1) == 2


def test_junk_further_down_is_not_blamed_on_a_helper_that_returns_nothing(run):
    source = "def h(a):\n    a[0] += 1\n\nprint 'x'\ny = 1\n    print(y)\n"
    source += "def f(x):\n    a = [x]\n    h(a)\n    return a[0]"
    assert run(hand_in(source)).get("losses", "f")(1) == 2


@pytest.mark.parametrize("junk", ["// remark", "print 'x'", "Question 2"])
@pytest.mark.parametrize("body", ["return x + 1", "while True:\n        return x + 1"])
def test_junk_directly_below_a_finished_function_costs_nothing(run, body, junk):
    assert run(hand_in(f"def f(x):\n    {body}\n{junk}")).get("losses", "f")(1) == 2


def test_latex_in_colabs_export_is_neither_an_error_nor_code(run):
    submission = hand_in('K = 1\ndef f(x): return x + K\n\n"""$\\xi$\nimport it\nK = 5\n"""\n')
    assert submission.notes == []
    assert run(submission).get("losses", "f")(1) == 2


@pytest.mark.parametrize(
    ("source", "said", "flags"),
    [
        ("def f(x):\n    for i in x:\n        y = i\n\treturn y", "wider tabs", ["ambiguous_tabs"]),
        ("def f(x):\n    y = 1\n\treturn y", "a tab as 4", []),
        (f"<<<<<<< HEAD\n{F}=======\n{F}>>>>>>> main", "merge conflict", ["merge_conflict"]),
        ("def f(x):\n    !x += 1\n    return x", "IPython", []),
        ("K = 1\ndef f(x): return K\nfor K in [2]: pass", "set again at losses.py, line 3", []),
        ("def f(x): return sum(x)\nsum = 0", "set again at losses.py, line 2", []),
    ],
)
def test_a_reading_that_may_surprise_is_reported(source, said, flags):
    submission = hand_in(source)
    assert said in submission.notes[0]
    assert kinds(submission) == flags


def test_a_broken_cell_leaves_the_earlier_definition_standing(run):
    submission = hand_in({"hw.ipynb": notebook(F, "def f(x:")})
    assert run(submission).get("losses", "f")(1) == 2
    assert kinds(submission) == ["earlier_definition"]
    assert "cell 2, line 1" in submission.flags[0].message


def test_a_broken_last_definition_in_a_script_is_the_one_that_counts():
    submission = hand_in(F + "def f(x:")
    assert submission.obstacle("losses", "f").id == "syntax_error"
    assert kinds(submission) == ["broken_definition"]


def test_a_broken_draft_before_the_definition_costs_nothing():
    assert hand_in("def f(x:\n" + F).obstacle("losses", "f") is None


def test_a_truncated_notebook_keeps_its_whole_cells():
    text = notebook(F, G)
    submission = hand_in({"hw.ipynb": text[: text.index("2 * x")]})
    assert submission.defined("losses") == ("f",)
    assert kinds(submission) == ["damaged_notebook"]


@pytest.mark.parametrize(
    ("source", "hint"),
    [("def G(x): return x", "There is a G"), ("def h():\n    def g(x): pass", "inside h")],
)
def test_a_missing_function_comes_with_a_hint(source, hint):
    obstacle = hand_in(F + source).obstacle("losses", "g")
    assert obstacle.id == "missing"
    assert hint in obstacle.message


FRAGMENTS = [*"()[]{}:=,.#@\\%!?*'\"\n\t \0\r\f\xa0“", "\n    ", '"""', "'''", "%%time\n", "x", "g"]
FRAGMENTS += ["def g(x):", "class g:", "return ", "if x:", "try:", "except:", "import ", "lambda"]
FRAGMENTS += ["for x in g:", "with x:", "global ", "if __name__ == '__main__':", "pass", "from "]
fragments = st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join)
values = st.recursive(
    st.none() | st.integers() | fragments | st.sampled_from(["code", "\ud800"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["cells", "cell_type", "source", "worksheets"]), inner)
    ),
    max_leaves=8,
)


def assert_graded_or_refused(files):
    submission = hand_in(files, Wanted(("losses.py",), {"losses": ("f", "g")}, written=("a",)))
    assert bool(submission.problem) != ("losses" in submission.program.modules)
    assert all(note.encode() for note in submission.notes)
    return submission


@settings(max_examples=300)
@given(fragments)
def test_no_text_after_a_function_crashes_the_salvager_or_loses_the_function(text):
    submission = assert_graded_or_refused({"losses.py": f"{F}y = 1\n{text}"})
    assert submission.obstacle("losses", "f") is None


@given(st.binary())
def test_no_bytes_crash_the_reader(data):
    assert_graded_or_refused({"losses.py": data, "answers.md": data, "a.zip": data})


@settings(max_examples=100)
@given(st.lists(values, max_size=3), fragments, st.integers(0, 50))
def test_no_notebook_crashes_the_reader(cells, source, cut):
    text = json.dumps({"cells": [*cells, {"cell_type": "code", "source": source}]})
    assert_graded_or_refused({"losses.ipynb": text[: len(text) - cut]})
