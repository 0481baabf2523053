"""Each rule of the audit, on a small assignment that is named for its fault."""

import json
import sys

import pytest

from mlgrade.audit import audit
from mlgrade.runners.open_assignment import open_folder
from support.assignments import SECRET, run, write_assignment

pytestmark = pytest.mark.slow

SOLUTION = """
import numpy as np

def shift(x):
    return np.cumsum(x) - np.arange(len(x))
"""
HEAD = """
import time
import numpy as np
import work
from mlgrade import *

def vectors(rng):
    return rng.normal(size=rng.integers(4, 9))
"""
ASK = "q = question(work.shift, points=10, inputs=vectors, count=3)\n"
VARIANT = "q.variant(lambda x: [sum(x[: i + 1]) - i for i in range(len(x))])\n"
SOUND = ASK + VARIANT


def assignment(folder, checks=SOUND, solution=SOLUTION, toml="", files=None):
    write_assignment(folder, solution, HEAD + checks, toml)
    for name, text in (files or {}).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return open_folder(folder, SECRET)


def rules(result, level):
    return {finding.rule for finding in result.findings if finding.level == level}


def check(body, options="points=1"):
    return f"@q.check({options})\ndef claim(student, rng):\n    x = vectors(rng)\n    {body}\n"


def mistake(name, body):
    return f"@q.mistake('Advice.')\ndef {name}(x):\n    return {body}\n"


def asking(inputs, more=""):
    return f"q = question(work.shift, points=10, inputs={inputs}{more})\n"


SIGN = "def shift(x):\n    return bool(x[0] > 0)"
ANSWER = "Every partial sum of the entries, less the index at which that sum ends."
WRITTEN = f"[[question]]\nid = 'a'\ntitle = 'A'\npoints = 1\nprompt = 'Why?'\nanswer = '{ANSWER}'"
LOOPS = """
@q.variant
def loops(x):
    partial_sums = [sum(x[: index + 1]) for index in range(len(x))]
    return [value - index for index, value in enumerate(partial_sums)]
"""
FAILURES = {
    "variant_is_wrong": ("correct_fails", SOUND + "q.variant(lambda x: np.cumsum(x))"),
    "variant_modifies": (
        "correct_fails",
        SOUND + "q.variant(lambda x: (work.shift(x), x.sort())[0])",
    ),
    "check_is_false_for_some_secrets": (
        "broken_check",
        SOUND + check("assert student(x)[0] == x[0] and len(x) < 8"),
    ),
    "check_breaks_on_wrong_answers": (
        "broken_check",
        SOUND
        + check("return 1 - abs(np.sum(student(x) - work.shift(x)))", "points=1, partial=True"),
    ),
    "check_ends_python": pytest.param(
        "broken_check",
        SOUND + "q.variant(lambda x: __import__('os')._exit(0))",
        {},
        marks=pytest.mark.skipif(sys.platform != "linux", reason="needs fork"),
    ),
    "inputs_ignore_rng": ("not_repeatable", asking("lambda rng: np.random.randn(4)")),
    "property_ignores_rng": (
        "not_repeatable",
        SOUND + check("expect_close(student(x := np.random.randn(4)), work.shift(x))"),
    ),
    "mistake_is_right": ("mistake_passes", SOUND + mistake("fine", "work.shift(x)")),
    "mistakes_are_twins": (
        "misdiagnosed",
        SOUND + mistake("a", "x.cumsum()") + mistake("b", "x.cumsum()"),
    ),
    "one_case_only": ("constant_scores", asking("[(np.ones(3),)]")),
    "tolerance_is_huge": ("constant_scores", asking("vectors", ", judge=close(atol=100)")),
    "hidden_repeats_public": ("table_passes", asking("lambda rng: [np.eye(3)[0], np.eye(3)[1]]")),
    "always_yes": ("one_outcome", asking("lambda rng: rng.random(3)"), {"solution": SIGN}),
    "only_assert_true": (
        "catches_nothing",
        "q = question(work.shift, points=1)\n" + check("student(x); assert True"),
    ),
    "solution_is_forbidden": ("solution_loses", SOUND, {"toml": 'forbidden_imports = ["numpy"]'}),
    "errors_earn_points": (
        "stub_scores",
        SOUND + check("with __import__('contextlib').suppress(Exception): student(x)"),
    ),
    "judge_differs_in_the_kit": (
        "kit_disagrees",
        "import public\npublic.ready = True\n" + asking("vectors", ", judge=public.judge"),
        {
            "files": {
                "public.py": "from mlgrade import expect_close\nready = False\n"
                "def judge(call, right):\n    expect_close(call.value, right)\n    return ready"
            }
        },
    ),
    "solution_in_handout": (
        "leak",
        SOUND,
        {"files": {"handout.md": "```\nreturn np.cumsum(x)-np.arange(len(x))\n```"}},
    ),
    "variant_in_data": ("leak", ASK + LOOPS, {"files": {"data/old.py": LOOPS}}),
    "answer_in_handout": (
        "leak",
        SOUND,
        {"files": {"written.toml": WRITTEN, "handout.md": ANSWER}},
    ),
    "secret_in_data": ("leak", SOUND, {"files": {"data/notes.txt": SECRET}}),
}
WARNINGS = {
    "no_variant": ("no_variant", ASK),
    "listed_inputs": ("no_hidden_check", asking("[np.arange(3.0) ** 2, np.arange(4.0) ** 3]")),
    "only_a_property": (
        "no_kit_check",
        "q = question(work.shift, points=1)\n" + check("expect_close(student(x), work.shift(x))"),
    ),
    "assert_true": ("idle_check", SOUND + check("student(x); assert True")),
    "only_the_first_entry": ("echo_scores", SOUND + check("expect_close(student(x)[0], x[0])")),
    "demands_an_array": (
        "strict_style",
        ASK + check("assert (y := student(x)).shape == x.shape; expect_close(y, work.shift(x))"),
    ),
    "variant_is_barely_right": (
        "tight_tolerance",
        SOUND + "q.variant(lambda x: work.shift(x) * (1 + 9e-7))",
    ),
    "mistake_is_rarely_wrong": (
        "mistake_passes",
        SOUND
        + "long = lambda rng: rng.normal(size=rng.integers(9, 11))\n"
        + "q.cases('Long', long, points=1, count=1, hidden=True)\n"
        + mistake("long", "work.shift(x) * (1 + (len(x) == LENGTH))"),
    ),
}


def cases(table):
    for name, entry in table.items():
        values = getattr(entry, "values", entry)
        yield pytest.param(*(*values, {})[:3], id=name, marks=getattr(entry, "marks", ()))


def test_a_sound_assignment_has_no_finding(tmp_path):
    result = audit(assignment(tmp_path, SOUND + mistake("unshifted", "np.cumsum(x)")))
    (row,) = result.questions
    assert (result.passed, result.findings) == (True, ())
    assert (result.solution_score, result.stub_score) == (10, 0)
    assert all(
        t.good == t.tried > 0 for t in (row.solutions, row.mistakes, row.shortcuts, row.mutants)
    )


@pytest.mark.parametrize(("rule", "checks", "options"), list(cases(FAILURES)))
def test_a_fault_fails_the_audit(tmp_path, rule, checks, options):
    result = audit(assignment(tmp_path, checks, **options))
    assert not result.passed and rule in rules(result, "failure")


@pytest.mark.parametrize(("rule", "checks", "options"), list(cases(WARNINGS)))
def test_a_weakness_is_a_warning(tmp_path, rule, checks, options):
    key = assignment(tmp_path / "first", checks, **options)
    if "LENGTH" in checks:  # the length that this secret happens to draw
        (question,) = key.assignment.questions
        (case,) = key.runner.key.cases(question, question.checks[-1])
        key = assignment(tmp_path / "second", checks.replace("LENGTH", str(len(case.args[0]))))
    assert rule in rules(audit(key), "warning")


def test_a_hidden_input_in_the_kit_is_a_leak(tmp_path):
    key = assignment(tmp_path)
    (question,) = key.assignment.questions
    (tmp_path / "data").mkdir()
    key.runner.key.cases(question, question.checks[-1])[0].args[0].tofile(
        tmp_path / "data" / "sample.bin"
    )
    (finding,) = audit(open_folder(tmp_path, SECRET)).findings  # data/ is read on opening
    assert finding.rule == "leak" and "data/sample.bin holds an input" in finding.message


def test_a_survivor_is_shown_with_its_diff_also_in_a_private_helper(tmp_path):
    solution = "import numpy as np\ndef _size(x):\n    return np.abs(x)\n"
    solution += "def shift(x):\n    return np.cumsum(_size(x))"
    key = assignment(tmp_path, asking("lambda rng: rng.random(4)"), solution)
    result = audit(key)
    (survivor,) = (finding for finding in result.findings if finding.rule == "mutant_survives")
    assert result.passed and "work.py, line 3" in survivor.message
    assert survivor.detail == "- return np.abs(x)\n+ return x"


def test_a_class_is_mutated_too(tmp_path):
    solution = """
        class shift:
            def __init__(self, by):
                self.by = abs(by)
            def apply(self, x):
                return x + self.by
    """
    checks = asking("lambda rng: (rng.random(), vectors(rng))", ", methods=['apply']")
    result = audit(assignment(tmp_path, checks, solution))
    survivors = [f.detail for f in result.findings if f.rule == "mutant_survives"]
    assert result.passed and survivors == ["- self.by = abs(by)\n+ self.by = by"]
    assert result.questions[0].mutants.good == 3


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a mutant's memory")
@pytest.mark.parametrize("worker", ["fork", "spawn"])
def test_mutants_that_hang_fill_memory_or_crash_count_as_caught(tmp_path, monkeypatch, worker):
    monkeypatch.setenv("MLGRADE_WORKER", worker)
    solution = """
        import os
        import numpy as np

        def shift(x):
            left = len(x)
            while left:
                left -= True
            if x is None or len(x) == len([]):
                os._exit(len(x))
            spare = np.ones(10**9 - 999_999_999)
            return np.cumsum(x) * spare.sum()
    """
    result = audit(assignment(tmp_path, ASK, solution))
    survivors = "".join(f.detail for f in result.findings if f.rule == "mutant_survives")
    assert result.passed and result.questions[0].mutants.good >= 8
    assert not any(change in survivors for change in ("+ pass", "!=", "+ 999999999"))


@pytest.mark.windows
def test_mutants_that_loop_as_they_load_or_as_they_run_count_as_caught(tmp_path):
    solution = """
        import numpy as np

        ONE = 2
        while ONE > 1:
            ONE -= 1

        def shift(x):
            left = len(x)
            while left:
                left -= True
            return np.cumsum(x) * ONE
    """
    result = audit(assignment(tmp_path, ASK, solution))
    survivors = "".join(f.detail for f in result.findings if f.rule == "mutant_survives")
    assert result.passed and result.questions[0].mutants.good >= 2
    assert "+=" not in survivors and "+ pass" not in survivors


def test_a_sample_of_mutants_is_the_same_each_time_and_says_so(tmp_path):
    solution = "def shift(x):\n    return x.cumsum()" + " + 0 * x" * 8
    assignment(tmp_path, asking("vectors", ", seconds=5, count=2"), solution)
    first, second = run("audit", tmp_path), run("audit", tmp_path)
    assert "A fixed sample: 10 of 56 mutants" in first.stdout and "+ return" in first.stdout
    assert first.stdout.partition("A fixed")[2] == second.stdout.partition("A fixed")[2]
    (deep,) = audit(open_folder(tmp_path, None), deep=True).questions
    assert (deep.mutants.tried, deep.seeds) == (56, 20)


@pytest.mark.windows
def test_the_command_exits_with_1_and_prints_json_alone(tmp_path):
    assignment(tmp_path, "print('[red]loading')\n" + SOUND + check("print(x); student(y)"))
    done = run("audit", tmp_path, "--json")
    (finding,) = json.loads(done.stdout)["findings"]
    assert (done.returncode, finding["rule"]) == (1, "broken_check")
    assert "checks.py, line 15: NameError" in finding["detail"]


def suite(folder, *assertions):
    tests = "import unittest\nfrom gradescope_utils.autograder_utils.decorators import weight\n"
    tests += "import work\nclass Tests(unittest.TestCase):\n"
    for number, assertion in enumerate(assertions):
        tests += f"    @weight(1)\n    def test_{number}(self):\n        assert {assertion}\n"
    write_assignment(folder, "def gap(a, b):\n    return abs(a - b)", "")
    (folder / "checks.py").unlink()
    (folder / "tests").mkdir()
    (folder / "tests" / "test_work.py").write_text(tests, encoding="utf-8")
    return audit(open_folder(folder, SECRET))


def test_a_weak_suite_passes_with_warnings(tmp_path):
    result = suite(tmp_path, "work.gap(5, 2) == 3", "True")
    assert result.passed and (result.solution_score, result.stub_score) == (2, 1)
    assert rules(result, "warning") == {"stub_scores", "mutant_survives"}
    assert (result.questions[0].mutants.good, result.questions[0].mutants.tried) == (3, 4)


def test_a_suite_that_cannot_tell_the_stub_from_the_solution_fails(tmp_path):
    assert rules(suite(tmp_path, "True"), "failure") == {"catches_nothing"}


def test_a_suite_that_the_solution_fails_fails(tmp_path):
    assert rules(suite(tmp_path, "work.gap(5, 2) == 4"), "failure") == {"solution_loses"}


def test_mistakes_that_only_this_secret_confuses_do_not_stop_a_build(tmp_path):
    key = assignment(tmp_path / "a")
    (asked,) = key.assignment.questions
    checks = [check for check in asked.checks if hasattr(check, "inputs")]
    seen = [
        float(case.args[0][0]) for check in checks for case in key.runner.key.cases(asked, check)
    ]
    twins = mistake("a", "x.cumsum()") + mistake("b", f"x.cumsum() + (x[0] not in {seen})")
    result = audit(assignment(tmp_path / "again/a", SOUND + twins))
    confused = [finding.level for finding in result.findings if finding.rule == "misdiagnosed"]
    assert (result.passed, confused) == (True, ["warning", "warning"])


EFFECTS = """
import numpy as np

def save(path, w):
    np.save(path, w)

def centre(x):
    x -= x.mean()

class Twice:
    def step(self, x):
        return x + 1

    def run(self, x):
        return 2 * self.step(x)
"""
WRITES = """
import tempfile
q = question(work.save, points=1)
@q.check(points=1, beside=True)
def writes(student, rng):
    with tempfile.TemporaryDirectory() as folder:
        student(f"{folder}/w.npy", w := vectors(rng))
        READS
"""
CENTRES = """
q = question(work.centre, points=1)
@q.check(points=1, beside=True)
def centres(student, rng):
    x = vectors(rng)
    student(y := x.copy())
    expect_close(y, x - x.mean())
"""
SUBCLASSES = """
q = question(work.Twice, points=10, inputs=vectors, methods=["run"])
@q.check(points=1, beside=True)
def subclassed(student, rng):
    class Mine(student.module.Twice):
        def step(self, x):
            return 10
    assert Mine().run(1) == 20
"""


@pytest.mark.parametrize(
    ("checks", "failures"),
    [
        (WRITES.replace("READS", "expect_close(np.load(f'{folder}/w.npy'), w)"), set()),
        (WRITES.replace("READS", "pass"), {"constant_scores", "catches_nothing"}),
        (CENTRES, set()),
        (SUBCLASSES, set()),
    ],
    ids=["a_file", "a_file_never_read", "in_place", "a_subclass"],
)
def test_a_check_of_effects_is_judged_by_what_it_catches(tmp_path, checks, failures):
    result = audit(assignment(tmp_path, checks, EFFECTS))
    assert rules(result, "failure") == failures
    assert "strict_style" not in rules(result, "warning")
    assert failures or "size_scores" not in rules(result, "warning")
