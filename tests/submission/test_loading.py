import sys
import textwrap

import pytest

from mlgrade.submission import Wanted
from support.handin import STUBS, F, G, hand_in, notebook


def failure(loaded):
    with pytest.raises(Exception) as caught:
        loaded.get("losses", "f")(1)
    return caught.value


@pytest.mark.parametrize(
    ("source", "kind", "line"),
    [
        ("import nowhere\ndef f(x): return nowhere.h(x)", "missing_import", 1),
        ("def f(x):\n    import nowhere", "missing_import", 2),
        ("from nowhere import jit\n@jit\ndef f(x): return x", "missing_import", 1),
        ("from nowhere import *\ndef f(x): return h(x)", "missing_import", 1),
        ("try:\n    import no\nexcept: print('no')\ndef f(x): return no.h", "missing_import", 2),
        ("from scipy.special import expit\ndef f(x): return expit(x)", "forbidden_import", 1),
        (STUBS + "from scipy.special import expit as f", "forbidden_import", 7),
        ("def f(x):\n    import sklearn.svm", "forbidden_import", 2),
        ("def f(x): return __import__('scipy')", "forbidden_import", 1),
        ("def f(x): exec('import scipy', {})", "forbidden_import", 1),
        ("from importlib import import_module as m\ndef f(x): m('scipy')", "forbidden_import", 2),
        ("def h(x:\n    return x\ndef f(x): return h(x)", "syntax_error", 1),
        ("K = 1e-\ndef f(x): return K", "syntax_error", 1),
        ("A = open('missing')\nB = A.read()\ndef f(x): return B", "load_error", 1),
        ("import sys\nK = sys.exit(1)\ndef f(x): return K", "load_error", 2),
        ("def s():\n    global K\n    K = 1 / 0\ns()\ndef f(x): return K", "load_error", 4),
    ],
)
def test_a_load_problem_is_named_and_costs_only_what_uses_it(run, source, kind, line):
    loaded = run(hand_in(f"{source}\n{G}"))
    found, message = loaded.explain(failure(loaded))
    assert found == kind
    assert f"losses.py, line {line}" in message
    assert loaded.get("losses", "g")(2) == 4


@pytest.mark.parametrize(
    "body", ["return typo", "return 1 / 0", "y = y + 1", "import math; math.x"]
)
def test_an_ordinary_bug_is_located_but_not_explained_away(run, body):
    loaded = run(hand_in({"hw.ipynb": notebook("y = (", f"%%time\ndef f(x):\n    {body}")}))
    error = failure(loaded)
    frame = loaded.where(error)
    assert loaded.explain(error) is None
    assert (frame.where, frame.function, frame.text) == ("hw.ipynb, cell 2, line 3", "f", body)


def test_a_failed_change_to_a_constant_is_recorded(run):
    loaded = run(hand_in("T = {}\nT[1] = open('missing')\ndef f(x): return T"))
    (left_out,) = loaded.result.left_out
    assert (left_out.step, left_out.reason[:17]) == (1, "FileNotFoundError")


def test_a_fallback_for_a_forbidden_import_is_used(run):
    source = "try:\n    from scipy.special import expit as f\nexcept ImportError:\n    f = abs"
    assert run(hand_in(source)).get("losses", "f") is abs


def test_only_the_student_is_forbidden_an_import(run):
    run(hand_in(F))
    assert __import__("scipy").__name__ == "scipy"


def test_colab_and_jupyter_have_stand_ins(run):
    source = "from google.colab import drive\ndef f(x):\n    drive.mount('/content')\n"
    source += "    display(x)\n    get_ipython().system('ls')\n    return x"
    assert run(hand_in(source)).get("losses", "f")(1) == 1


@pytest.mark.parametrize(
    "body",
    [
        "from tqdm.auto import tqdm\nreturn sum(tqdm([x, 1], desc='a'))",
        "from tqdm import trange\nreturn sum(trange(1, 2)) + x",
        "import tqdm\nwith tqdm.tqdm(total=3) as bar:\n    bar.update()\n    return x + 1",
        "import pdb\npdb.set_trace()\nreturn x + 1",
    ],
)
def test_progress_bars_and_a_forgotten_debugger_cost_nothing(run, body):
    source = "def f(x):\n" + textwrap.indent(body, "    ")
    assert run(hand_in(source)).get("losses", "f")(1) == 2


def test_a_renamed_helper_is_named():
    submission = hand_in({"losses.py": "import mine\n" + F, "mine (1).py": "", "old (1).py": ""})
    assert submission.notes == ["Read 'mine (1).py' as mine.py."]


@pytest.mark.parametrize(
    "files",
    [
        {"losses.py": G + "def f(x): return g(x)"},
        {"losses.py": G + "h = g\ndef f(x): return h(x)"},
        {"losses.py": G + "def f(x, h=g): return h(x)"},
        {"losses.py": "def h(x): return 0\ng = h\ndef f(x): return h(x)"},
        {"losses.py": "def f(x): return g(x)"},
        {"losses.py": "def g(x:\ndef f(x): return g(x)"},
        {"losses.py": "from mine import g\ndef f(x): return g(x)", "mine.py": G},
        {"losses.py": "from mine import *", "mine.py": G + "def f(x): return g(x)"},
        {"losses.py": "from mine import f, g", "mine.py": "def g(:\ndef f(x): return g(x)"},
    ],
)
def test_an_override_stands_in_for_a_helper(run, files):
    loaded = run(hand_in(files), overrides={"g": lambda x: "reference"})
    assert loaded.get("losses", "f")(1) == "reference"


def test_an_override_never_replaces_the_function_being_graded(run):
    loaded = run(hand_in(F + "g = f"), overrides={"g": lambda x: "reference"})
    assert loaded.get("losses", "f")(1) == 2


def test_loading_again_starts_afresh(run):
    submission = hand_in("T = []\ndef f(x):\n    T.append(x)\n    return len(T)")
    assert [run(submission).get("losses", "f")(0) for _ in range(2)] == [1, 1]


HELPER = "K = 1\ndef broken(:\ndef h(x): return x + K\n"
USES = "\ndef f(x): return h(x)"


@pytest.mark.parametrize(
    "files",
    [
        {"losses.py": "from mine import h, broken" + USES, "mine.py": HELPER},
        {"losses.py": "from mine import *" + USES, "mine.py": HELPER},
        {"losses.py": "import mine as m\nh = m.h" + USES, "mine.py": HELPER},
        {"losses.py": "from .mine import h" + USES, "mine.py": HELPER},
        {"losses.py": "from . import mine\nh = mine.h" + USES, "mine.py": HELPER},
        {"losses.py": "def f(x):\n    from mine import h\n    return h(x)", "mine.py": HELPER},
        {"a/losses.py": "from mine import h" + USES, "a/mine.py": HELPER, "mine.py": "h = 0"},
        {"losses.py": "import p.mine\nh = p.mine.h" + USES, "p/mine.py": HELPER},
        {
            "losses.py": "from p import h" + USES,
            "p/__init__.py": "from .mine import h",
            "p/mine.py": HELPER,
        },
        {"losses.py": "from statistics import h" + USES, "statistics.py": HELPER},
        {
            "losses.py": "import mine\nmine.setup()\nh = mine.h" + USES,
            "mine.py": "def setup():\n    global K\n    K = 1\ndef h(x): return x + K",
        },
        {
            "losses.py": "import numpy, random\nh = lambda x: numpy.ceil(random.random()) + x"
            + USES,
            "numpy.py": HELPER,
            "random.py": "random = 3\n" + HELPER,
        },
        {"hw.ipynb": notebook("%%writefile mine.py\n" + HELPER, "from mine import h" + USES)},
        {"hw.ipynb": notebook("%run -i mine.py", USES), "mine.py": HELPER},
        {"losses.py": "from mine import h" + USES, "Mine.PY": HELPER},
        {"losses.py": "from mine import h" + USES, "mine.py.txt": HELPER},
        {"losses.py": "from mine import h" + USES, "mine (1).py": "h = 0", "mine (2).py": HELPER},
        {"losses.py": "from mine import h" + USES, "mine-1.py": "h = 0", "mine.py": HELPER},
        {"losses.py": "from mine import *\n" + STUBS, "mine.py": F},
        {"losses.py": "from mine import f\n" + STUBS, "mine.py": F},
        {"losses.py": F + "def f(x):\n    raise NotImplementedError"},
        {"losses.py": "K = int(open('k.csv').read())\ndef f(x): return x + K", "k.csv": "1"},
    ],
)
def test_the_students_own_modules_and_files_work(run, files):
    assert run(hand_in(files)).get("losses", "f")(1) == 2
    assert not hasattr(sys.modules["random"], "h")


@pytest.mark.parametrize("use", ["from mine import broken", "from mine import *"])
def test_a_syntax_error_in_a_helper_module_is_named(run, use):
    loaded = run(hand_in({"losses.py": f"{use}\ndef f(x): return broken(x)", "mine.py": HELPER}))
    kind, message = loaded.explain(failure(loaded))
    assert kind == "syntax_error"
    assert "mine.py, line 2" in message


def test_a_suite_can_ask_for_packages_and_other_files(run):
    wanted = Wanted(("src/calc.py", "notes.txt"), {}, given={"data/k.csv": b"3"})
    code = "K = int(open('data/k.csv').read())\ndef add(x): return x + K, open('notes.txt').read()"
    submission = hand_in({"calc.py": code, "Notes.txt": "hi"}, wanted)
    assert submission.defined("src.calc") == ("K", "add")
    assert run(submission).get("src.calc", "add")(1) == (4, "hi")
