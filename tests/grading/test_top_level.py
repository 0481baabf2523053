"""What a file's top level does counts, as in Python. What it cannot finish costs little."""

import os
import pickle
import sys
import types
from textwrap import dedent

import pytest

from mlgrade.build.archive import zip_bytes
from mlgrade.grading.grade import grade
from mlgrade.sandbox.processes import Sandbox
from mlgrade.submission import find, gather
from support.assignments import PAIR, by_name, make_key
from support.handin import WANTED, notebook

WORK = dedent(PAIR)
FOREVER = "while True: pass\n"
WRONG_TOTAL = "def total(x): return float(np.mean(x))\n"


@pytest.fixture(scope="module", params=["fork", "spawn"])
def sandbox(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLGRADE_WORKER", request.param)
        started = Sandbox()
    with started:
        yield started


@pytest.fixture(scope="module")
def hand_in(tmp_path_factory, sandbox):
    opened = make_key(tmp_path_factory.mktemp("pair"), toml="[limits]\nload_seconds = 0.5")

    def hand_in(files):
        files = {"work.py": files} if isinstance(files, str) else files
        contents = {k: v.encode() if isinstance(v, str) else v for k, v in files.items()}
        return grade(opened, gather(contents), sandbox)

    return hand_in


@pytest.fixture
def forking(sandbox):
    if sandbox.spawns:
        pytest.skip("this is about workers that are forked")


def flags(report):
    return [(flag.kind, flag.question) for flag in report.flags if flag.holds]


def with_double(body, top=""):
    return f"{WORK}\n{top}\ndef double(x):\n" + "".join(f"    {x}\n" for x in body.split("\n"))


def pickled_in_main():
    """As a notebook saves an instance of its own class."""
    main = types.ModuleType("__main__")
    exec("class Scale:\n    def __init__(self): self.k = 2", vars(main))
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "__main__", main)
        return pickle.dumps(main.Scale())


RIGHT = {
    "error settings": with_double(
        "try: np.exp(np.float64(1e4))\nexcept FloatingPointError: return 2 * x",
        "np.seterr(over='raise')",
    ),
    "a folder made on top": with_double(
        "np.save('results/x.npy', x)\nreturn 2 * x", "import os\nos.makedirs('results')"
    ),
    "a submitted empty folder": {
        "hw/work.py": with_double("np.save('plots/x.npy', x)\nreturn 2 * x"),
        "hw/plots/": "",
    },
    "a zip that the code opens": {
        "work.py": with_double(
            "return x * int(ZipFile('k.zip').read('k'))", "from zipfile import *"
        ),
        "k.zip": zip_bytes({"k": b"2"}),
    },
    "a file above": {
        "hw/work.py": with_double("return x * int(open('../k').read())"),
        "k": "2",
    },
    "a pickle from __main__": {
        "work.py": with_double(
            "return S.k * x", "import pickle\nclass Scale: pass\nS = pickle.load(open('s', 'rb'))"
        ),
        "s": pickled_in_main(),
    },
    "a thread pool": with_double(
        "with ThreadPool(2) as pool: return pool.map(lambda v: 2 * v, x)",
        "from multiprocessing.pool import ThreadPool",
    ),
    "a process pool": with_double(
        "with multiprocessing.Pool(2) as pool: return pool.map(twice, x)",
        "import multiprocessing\ndef twice(v): return 2 * v",
    ),
    "a pool started on top": with_double(
        "return list(POOL.map(twice, x))",
        "from concurrent.futures import ProcessPoolExecutor\ndef twice(v): return 2 * v\n"
        "POOL = ProcessPoolExecutor()\nlist(POOL.map(twice, [1]))",
    ),
    "many files and a large one": {
        "work.py": with_double("return x * len(open('z/model', 'rb').read()) / 4.5e6"),
        "z/model": bytes(9_000_000),
        **{f"data/{n}.csv": "" for n in range(501)},
    },
}


@pytest.mark.parametrize("files", RIGHT.values(), ids=RIGHT)
def test_work_that_is_right_in_python_earns_full_marks(hand_in, files):
    report = hand_in(files)
    assert (report.score, report.flags) == (20, ())


def test_pylab_supplies_its_names(hand_in, forking):
    cells = ["%pylab inline", "def double(x): return exp(log(2)) * x\ndef total(x): return sum(x)"]
    assert hand_in({"work.ipynb": notebook(*cells)}).score == 20


TIMES_K = with_double("return K * x")
MAGIC_CELLS = {
    "a timed assignment": ["K = 3", "K = %time 1 + 1"],
    "several timed targets, in a block": ["K = 3", "if K:\n    J, K = %time divmod(5, 3)"],
    "an exported one": ["K = 3", "K = get_ipython().run_line_magic('time', 'K - 1')"],
    "an exported one in a loop": [
        "K = 0",
        "for _ in 'ab':\n    get_ipython().run_line_magic('time', 'K += 1')",
    ],
    "a variable of the environment": ["%env K=2", "import os\nK = int(os.environ['K'])"],
    "a sub-folder": ["%cd 'my data'", "K = int(open('k').read())"],
    "there and back": ["%cd my data", "%cd ..", "K = int(open('my data/k').read())"],
    "folders outside": [
        "%cd /content/drive",
        "%cd ..",
        "%cd /",
        "K = int(open('my data/k').read())",
    ],
}


@pytest.mark.parametrize("cells", MAGIC_CELLS.values(), ids=MAGIC_CELLS)
def test_a_magic_that_later_code_depends_on_has_its_effect(hand_in, cells):
    report = hand_in({"work.ipynb": notebook(*cells, TIMES_K), "my data/k": "2"})
    assert (report.score, report.flags) == (20, ())


def test_a_timed_assignment_replaces_a_right_value(hand_in):
    report = hand_in({"work.ipynb": notebook("K = 2", "K = %time 1 + 2", TIMES_K)})
    assert by_name(report)["double"].score == 0


def test_a_later_wrong_entry_in_a_table_is_the_one_that_counts(hand_in):
    top = "T = {}\nT['k'] = lambda x: 2 * x\nT['k'] = lambda x: 3 * x"
    assert by_name(hand_in(with_double("return T['k'](x)", top)))["double"].score == 0


@pytest.mark.slow
def test_a_setting_of_torch_holds_though_the_assignment_does_not_list_it(hand_in, forking):
    top = "import torch\ntorch.set_default_dtype(torch.float64)"
    assert hand_in(with_double("return (2 * torch.tensor(x.tolist())).numpy()", top)).score == 20


@pytest.mark.parametrize(
    "accident", [FOREVER, "import time; time.sleep(60)\n", "import os; os._exit(3)\n"]
)
def test_a_statement_that_never_ends_is_named_and_costs_nothing(hand_in, accident):
    later = "K = np.log2(4)\ndef double(x): return K * x\n"
    report = hand_in(accident + WORK + later)
    assert (report.score, report.flags) == (20, ())
    assert any("work.py, line 1:" in note for note in report.notes)


def test_past_the_budget_each_line_that_is_left_out_is_named(hand_in):
    report = hand_in(f"{FOREVER}print(1)\nK = sum(i for i in range(10**12))\n{WORK}")
    assert report.score == 20
    assert any("work.py, lines 2, 3." in note for note in report.notes)


@pytest.mark.parametrize(
    "top",
    [
        f"T = [1]\n{FOREVER}T[0] = next(2 for i in range(10**12) if i < 0)",
        f"T = [1]\nU = T\n{FOREVER}U.insert(0, 2)",
        f"def set_up():\n    global T\n    T = [2]\n{FOREVER}set_up()",
        "T = [int(open('nowhere').read())]",
    ],
)
def test_a_failure_that_an_omission_could_explain_is_flagged(hand_in, top):
    report = hand_in(with_double("return T[0] * x", top) + WRONG_TOTAL)
    assert flags(report) == [("left_out", "double")]


def test_a_new_process_is_refused_by_name_and_flagged(hand_in):
    report = hand_in(with_double("import subprocess\nsubprocess.run(['true'])\nreturn 2 * x"))
    assert by_name(report)["double"].diagnosis.id == "sandbox"
    assert flags(report) == [("sandbox", "double")]


def test_an_unread_file_is_noted_and_flagged_only_if_something_fails(hand_in, monkeypatch):
    monkeypatch.setattr("mlgrade.submission.files.MAX_OTHER_FILES", 0)
    unharmed = hand_in({"work.py": WORK, "k": "2"})
    harmed = hand_in({"work.py": with_double("return x * int(open('k').read())"), "k": "2"})
    assert any("'k'" in note for note in unharmed.notes)
    assert (flags(unharmed), flags(harmed)) == ([], [("unread_file", "double")])


SPY = """
import os, random
import numpy as np
STAMP = os.urandom(4).hex()
open("made", "w").write("ab")
OPEN, CALLS = open("made"), []

def spy(x):
    if not CALLS:
        print(STAMP, random.random(), OPEN.read(1), sorted(os.listdir()), open("made").read())
    CALLS.append(1)
    open("left", "w").close()

def double(x): return spy(x) or 2 * x
def total(x): return spy(x) or float(np.sum(x))
"""


def printed(report):
    return [question.checks[0].output for question in report.questions]


def test_the_file_runs_once_and_each_question_starts_from_there(hand_in, forking):
    first, second = printed(hand_in(SPY))
    assert first == second
    assert first.endswith(" a ['made', 'work.py'] ab\n")


def test_a_change_to_a_file_does_not_reach_the_next_question(hand_in):
    first, second = printed(hand_in(SPY.replace('open("left", "w")', 'open("made", "w")')))
    assert first.partition(" ")[2] == second.partition(" ")[2]


def test_a_hidden_input_never_reaches_a_worker_whose_text_is_shown(hand_in):
    source = """
import mmap
SHARED = mmap.mmap(-1, 8)  # which every fork of this process can write to
def count(x):
    SHARED[0] += 1
    print(SHARED[0])
double = total = count
"""
    counts = [int(line) for text in printed(hand_in(source)) for line in text.split()]
    assert max(counts) <= 6  # the five public calls of the first question, and this one


@pytest.mark.parametrize(
    ("source", "inert"),
    [
        (
            "import numpy as np\nK = [1, -2.0]\ndef f(x: np.ndarray, k=K) -> float: return g(x)",
            True,
        ),
        ("def g(): pass\ndef f(x: g()): pass", False),
        ("def g(h): pass\n@g\ndef f(x): pass", False),
        ("class A:\n    def __init_subclass__(cls): pass\nclass B(A): pass", False),
        ("def g(*_): pass\n__builtins__ = {'__import__': g}\nimport numpy", False),
        ("def __getattr__(name): pass", False),
    ],
)
def test_a_snapshot_is_trusted_only_if_none_of_the_students_logic_can_have_run(source, inert):
    steps = find(gather({"losses.py": source.encode()}), WANTED).program.modules["losses"].steps
    assert all(step.inert for step in steps) == inert


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="needs root on Linux")
def test_without_landlock_a_shared_folder_carries_nothing_to_the_next_question(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("MLGRADE_CONFINE", "rlimits,uid,seccomp")
    monkeypatch.delenv("MLGRADE_WORKER", raising=False)
    shared = f"/tmp/mlgrade-test-{os.getpid()}"
    source = f"""
import os
def double(x): open({shared!r}, "w").close(); print("written")
def total(x): print(os.path.exists({shared!r}))
"""
    with Sandbox() as sandbox:
        report = grade(make_key(tmp_path), gather({"work.py": source.encode()}), sandbox)
    assert printed(report) == ["written\n", "False\n"]


@pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")
def test_a_snapshot_and_its_workers_can_neither_fork_nor_signal(hand_in, sandbox, forking):
    if "seccomp" not in sandbox.layers:
        pytest.skip("needs seccomp")
    attempts = f"""
import ctypes, os
def attempts():
    if (pid := ctypes.CDLL(None).fork()) == 0:
        os._exit(0)
    signals = [ctypes.CDLL(None).kill(target, 0) for target in (os.getppid(), {os.getpid()})]
    return [pid, *signals, os.kill(os.getpid(), 0)]
ON_TOP = attempts()
def double(x): print(ON_TOP, attempts())
"""
    assert printed(hand_in(attempts))[0] == "[-1, -1, -1, None] [-1, -1, -1, None]\n"


@pytest.mark.parametrize(
    ("body", "cause"), [("import ctypes; ctypes.string_at(0)", "crash"), ("os.abort()", "crash")]
)
def test_a_worker_of_a_snapshot_can_die_without_harm_to_the_next(hand_in, body, cause):
    questions = by_name(hand_in(with_double(body, "import os\nprint(1)")))
    assert (questions["double"].diagnosis.id, questions["total"].score) == (cause, 10)


ONLY_DOUBLE = "def double(x): return 2 * x\n"
DRAFT = "def double(x): return x\ndef total(x): return x[0]\n"


@pytest.mark.parametrize(
    ("files", "score", "flagged"),
    [
        ({"work.py": WORK, "work (1).py": DRAFT}, 20, None),
        ({"work.py": ONLY_DOUBLE, "old/draft.ipynb": notebook(DRAFT)}, 10, None),
        ({"work.py": DRAFT, "old/work.py": WORK}, 0, ("work.py", "old/work.py")),
        ({"work.py": ONLY_DOUBLE, "final.py": WORK}, 20, ("final.py", "work.py")),
    ],
)
def test_a_rival_file_is_graded_before_anyone_is_asked(hand_in, forking, files, score, flagged):
    report = hand_in(files)
    assert report.score == score
    assert [(f.kind, f.files) for f in report.flags] == (
        [("rival_file", flagged)] if flagged else []
    )
    assert any(all(f"'{path}'" in note for path in files) for note in report.notes)
