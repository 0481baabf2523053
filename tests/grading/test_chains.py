"""Checks across functions, arguments by keyword, and checks beside the work. None needs torch."""

import pytest

from mlgrade.assignment.stages import shares, stages_of
from mlgrade.audit import audit
from mlgrade.build.kit import kit_files
from mlgrade.errors import StaffError
from mlgrade.runners.authored.beside import pickled
from support.assignments import by_name, grade_source, make_key
from support.kits import as_student, write_folder

SOLUTION = """
import numpy as np

def forward(x, w):
    return x * w, (x, w)

def backward(dout, cache):
    x, w = cache
    return dout * w, dout * x

class Scale:
    def __init__(self, factor=2.0, *, shift=0.0):
        self.factor, self.shift = factor, shift

    def apply(self, x):
        return self.factor * x + self.shift
"""
HEAD = """
import os, public, work
from mlgrade import arguments, expect, expect_close, question

def vectors(count):
    return lambda rng: tuple(rng.normal(size=(count, 4)))

forward = question(work.forward, points=10, inputs=vectors(2))
"""
CHECKS = f"""{HEAD}
backward = question(work.backward, points=10, inputs=vectors(3), after=forward)
backward.cases("Twice over", vectors(2), through=public.twice, points=2)
scale = question(work.Scale, points=10, inputs=vectors(1), methods=["apply"])
scale.cases("Shifts", lambda rng: arguments(rng.random(3), shift=rng.random()), points=2)
scale.cases("Scales", lambda rng: (rng.random(), rng.random(3)), points=2)

@backward.check(points=1)
def own_cache(student, rng):
    x, w, dout = vectors(3)(rng)
    _, cache = student.module.forward(x, w)
    expect_close(student(dout, cache)[0], dout * w)

@scale.check(points=1, beside=True)
def subclassed(student, rng):
    class Twice(student.module.Scale):
        def apply(self, x):
            return super().apply(super().apply(x))
    expect_close(Twice(3.0).apply(1.0), 9.0, what="the subclass's result")
"""
PUBLIC = """
def twice(student, x, w):
    out, cache = student.module.forward(x, w)
    return student(student(out, cache)[0], cache)
"""
CACHES = {
    "a dict": ("{'x': x, 'w': w}", "cache['x'], cache['w']"),
    "a namedtuple": ("namedtuple('Cache', 'w x')(w, x)", "cache.x, cache.w"),
    "a closure": ("lambda: (x, w)", "cache()"),
    "a deque": ("deque([x, w])", "cache.popleft(), cache.pop(); cache.extend([x, w])"),
}


def with_cache(made, read):
    return f"""
    from collections import deque, namedtuple
    def forward(x, w):
        return x * w, {made}
    def backward(dout, cache):
        x, w = {read}
        return dout * w, dout * x
    """


def failed(question):
    return {check.title for check in question.checks if check.status != "passed"}


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return make_key(tmp_path_factory.mktemp("chain"), SOLUTION, CHECKS, public=PUBLIC)


@pytest.mark.parametrize("kind", CACHES)
def test_a_cache_may_take_any_form(key, sandbox, kind):
    assert grade_source(key, sandbox, SOLUTION, with_cache(*CACHES[kind])).score == 30


def test_a_wrong_backward_pass_costs_itself_alone(key, sandbox):
    wrong = "def backward(dout, cache): return 2 * dout * cache[1], 2 * dout * cache[0]"
    results = by_name(grade_source(key, sandbox, SOLUTION, wrong))
    assert (results["forward"].score, results["backward"].score) == (10, 0)


def test_a_forward_pass_without_a_cache_is_named_and_charged_once(key, sandbox):
    results = by_name(grade_source(key, sandbox, SOLUTION, "def forward(x, w): return x * w"))
    assert (results["forward"].score, results["forward"].diagnosis.id) == (0, "no_cache")
    assert results["backward"].score == 10


def test_a_wrong_backward_pass_on_its_own_cache_is_not_charged_to_its_caller(tmp_path, sandbox):
    caller = "def slopes(x, w): return backward(x, forward(x, w)[1])"
    checks = f"""{HEAD}
backward = question(work.backward, points=10, inputs=vectors(3), after=forward)
question(work.slopes, points=10, inputs=vectors(2), uses=[forward, backward])
"""
    key = make_key(tmp_path, f"{SOLUTION}\n{caller}", checks, public="")
    swapped = with_cache("{'x': x, 'w': w}", "cache['w'], cache['x']")
    assert [q.score for q in grade_source(key, sandbox, swapped, caller).questions] == [10, 0, 10]


def test_a_default_and_a_keyword_each_reach_the_constructor(key, sandbox):
    other_default = SOLUTION.replace("factor=2.0", "factor=1.0")
    assert "Scales" not in (
        lost := failed(by_name(grade_source(key, sandbox, other_default))["Scale"])
    )
    assert "Gives the right answer" in lost
    no_shift = SOLUTION.replace(" + self.shift", "")
    lost = failed(by_name(grade_source(key, sandbox, no_shift))["Scale"])
    assert lost == {"Shifts", "Shifts, on hidden inputs"}


@pytest.mark.parametrize(
    ("count", "keywords", "expected"),
    [(2, (), [1, 1]), (3, (), [2, 1]), (4, (), [2, 2]), (1, ("a",), [0, 1]), (3, ("b",), [1, 2])],
)
def test_parameters_without_a_default_are_served_first(count, keywords, expected):
    stages = stages_of((lambda a, b=0: 0, "f", ""), (lambda c, d=0: 0, "g", ""))
    assert shares(stages, count, keywords) == expected


def test_a_check_beside_the_work_is_marked_and_can_fail(key, sandbox):
    wrong = SOLUTION.replace("self.factor * x", "self.factor * x * (type(self) is Scale)")
    scale = by_name(grade_source(key, sandbox, wrong))["Scale"]
    assert failed(scale) == {c.title for c in scale.checks if c.beside} == {"Subclassed"}


def test_a_check_beside_the_work_is_no_evidence_of_a_missing_return(key, sandbox):
    wrong = SOLUTION.replace("self.factor * x", "self.factor * x * (type(self) is Scale)")
    assert by_name(grade_source(key, sandbox, wrong))["Scale"].diagnosis is None
    none = SOLUTION.replace("return self.factor", "self.factor")
    assert by_name(grade_source(key, sandbox, none))["Scale"].diagnosis.id == "no_return"


@pytest.mark.parametrize("beside", [False, True])
def test_a_function_that_should_return_nothing_is_not_told_to(tmp_path, sandbox, beside):
    solution = "def double(x):\n    x *= 2\n"
    checks = f"""
    import work
    from mlgrade import expect, question

    @question(work.double, points=1).check(points=1, beside={beside})
    def in_place(student, rng):
        x = rng.random(3)
        first = x[0]
        expect({"student(x) or x[0] != first" if beside else "student.observe(x).changed"}, "No.")
    """
    key = make_key(tmp_path, solution, checks)
    assert grade_source(key, sandbox, solution).score == 1
    (result,) = grade_source(key, sandbox, "def double(x):\n    x = 2 * x\n").questions
    assert (result.score, result.diagnosis) == (0, None)


def test_an_expected_value_is_not_set_against_another_calls_result(tmp_path, sandbox):
    check = """
from mlgrade import expect_gradient

@question(work.slope, points=1).check(points=1)
def agrees(student, rng):
    x = rng.random(3)
    expect_gradient(student(x), of=student.module.height, at=x)
"""
    solution = "def height(x): return x @ x\ndef slope(x): return 2 * x\n"
    key = make_key(tmp_path, solution, "import work\nfrom mlgrade import question\n" + check)
    (result,) = grade_source(key, sandbox, solution.replace("2 * x", "x + 1")).questions
    message = result.checks[0].message
    assert "The check's last call was height(x) with" in message
    assert "Expected  " not in message


def test_a_worker_that_runs_a_check_has_seen_no_other_and_sees_no_more(tmp_path, sandbox):
    solution = "seen = []\ndef forward(x, w):\n    seen.append(1)\n    return x * w\n"
    check = """
@forward.check(points=1, beside=True, hidden=True)
def {}(student, rng):
    student(1, 2)
    assert len(student.__dict__) and student.module.forward.__globals__["seen"] == [1] or {}
"""
    # The reference runs in this process, where its list is never emptied.
    here = "os.getpid() == PID"
    checks = f"{HEAD}PID = os.getpid()\n{check.format('one', here)}{check.format('two', here)}"
    assert (
        grade_source(make_key(tmp_path, solution, checks, public=""), sandbox, solution).score == 10
    )


USES_SOLUTION = """
def helper(x, w):
    return {}(x, w)[0]

@forward.check(points=1, beside=True)
def compares(student, rng):
    expect_close(student(2.0, 3.0)[0], helper(2.0, 3.0))
"""


@pytest.mark.parametrize("use", ["work.forward", "alias", "remembered", "forward.reference"])
def test_the_solution_never_goes_beside_the_work_unasked(tmp_path, sandbox, use):
    names = "from mlgrade import cached\nalias = work.forward\nremembered = cached(alias)\n"
    key = make_key(tmp_path, SOLUTION, HEAD + names + USES_SOLUTION.format(use), public="")
    report = grade_source(key, sandbox, SOLUTION)
    assert [c.title for c in report.questions[0].checks if c.status == "error"] == ["Compares"]
    assert report.flags


def test_assignment_toml_can_let_the_solution_go_there(tmp_path, sandbox):
    checks = HEAD + USES_SOLUTION.format("work.forward")
    key = make_key(tmp_path, SOLUTION, checks, "reference_beside = true", public="")
    assert grade_source(key, sandbox, SOLUTION).score == 10


def test_a_check_beside_the_work_shares_the_classes_of_a_given_file(tmp_path, sandbox):
    check = """
import util

@forward.check(points=1, beside=True)
def is_a_pair(student, rng):
    assert isinstance(student(1, 2), util.Pair)
"""
    solution = "from util import Pair\ndef forward(x, w): return Pair(x * w, w)\n"
    files = {
        "public": "",
        "solution/util": "class Pair(tuple):\n    __new__ = lambda c, *a: tuple.__new__(c, a)",
    }
    key = make_key(tmp_path, solution, HEAD + check, 'given = ["util.py"]', **files)
    assert [line.split(" (")[0] for line in key.outline.beside] == ["forward: Is a pair"]
    assert grade_source(key, sandbox, solution).score == 10
    report = grade_source(key, sandbox, solution.replace("Pair(x", "(x"))
    assert (report.score, report.questions[0].status) == (9, "failed")


@pytest.mark.parametrize(
    ("number", "said"),
    [
        ("EARLY", ""),
        ("np.loadtxt('hidden/x.txt')", "cannot open hidden/x.txt"),
        ("undefined", "the reference failed at checks.py, line 14"),
    ],
)
def test_a_check_that_cannot_work_beside_is_not_the_students_fault(tmp_path, sandbox, number, said):
    check = f"""import numpy as np
EARLY = np.loadtxt("hidden/x.txt")

@forward.check(points=1, beside=True)
def reads(student, rng):
    expect_close(student({number}, 2.0)[0], 6.0)
"""
    write_folder(tmp_path, {"hidden/x.txt": "3"})
    key = make_key(tmp_path, SOLUTION, HEAD + check, public="")
    (result,) = grade_source(key, sandbox, SOLUTION).questions
    assert (result.status, result.score) == (("error", 9) if said else ("passed", 10))
    assert said in next(check for check in result.checks if check.title == "Reads").message


def test_a_check_takes_no_other_with_it(key):
    code = pickled(key.assignment, key.assignment.questions[-1].checks[-4].run)
    assert b"subclassed" in code
    assert b"own_cache" not in code


@pytest.mark.parametrize(
    "line",
    [
        "question(work.backward, points=1, inputs=vectors(3), after='forward')",
        "question(work.backward, points=1, inputs=vectors(3), after=forward, cache='ctx')",
        "question(work.backward, points=1, inputs=vectors(3), after=vectors)",
        "question(work.backward, points=1, inputs=vectors(3), through=vectors)",
        "question(work.backward, points=1, inputs=vectors(3), gradients=['y'])",
        "question(work.backward, points=1, inputs=vectors(3), modes=['eval'])",
        "question(work.Scale, points=1, inputs=vectors(1), methods=['aply'])",
        "forward.check(points=1, beside='yes')",
    ],
)
def test_a_slip_is_reported_at_its_line(tmp_path, line):
    with pytest.raises(StaffError, match=rf"checks\.py, line {HEAD.count(chr(10)) + 1}: "):
        make_key(tmp_path, SOLUTION, HEAD + line, public="")


def test_the_kit_runs_the_chain_on_the_students_own_cache(key, tmp_path):
    work = SOLUTION + with_cache(*CACHES["a closure"]).replace("\n    ", "\n")
    write_folder(tmp_path, kit_files(key) | {"work.py": work})
    assert as_student("check.py", cwd=tmp_path).returncode == 0
    write_folder(tmp_path, {"work.py": work.replace("dout * w, dout * x", "dout * x, dout * w")})
    assert as_student("check.py", "backward", cwd=tmp_path).returncode == 1


@pytest.mark.slow
def test_the_audit_accepts_a_check_of_effects_and_lists_those_beside(tmp_path):
    solution = "def double(items):\n    items[:] = [2 * item for item in items]\n"
    public = "def doubled(student, x):\n    student(items := list(x))\n    return items\n"
    checks = """
    import public, work
    from mlgrade import question

    q = question(work.double, points=5, inputs=lambda rng: rng.random(3), through=public.doubled)

    @q.check(points=1, beside=True)
    def in_place(student, rng):
        student(items := [1, 2])
        assert items == [2, 4]
    """
    result = audit(make_key(tmp_path, solution, checks, public=public))
    assert (result.passed, len(result.beside)) == (True, 1)


@pytest.mark.slow
def test_the_audit_finds_a_name_that_students_are_never_told_of(tmp_path):
    checks = HEAD.replace("forward = question(work.forward, points=10, inputs=vectors(2))", "")
    checks += "question(work.backward, points=10, inputs=vectors(3), after=work.forward)"
    findings = audit(make_key(tmp_path, SOLUTION, checks, public="")).findings
    assert [f.rule for f in findings if f.level == "failure"] == ["not_in_stub"]
