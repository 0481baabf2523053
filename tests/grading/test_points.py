"""Points go to work that earns them, add up exactly, and are flagged when in doubt."""

import numpy as np
import pytest

from mlgrade import cached
from support import suites
from support.assignments import grade_source, make_key

LOSS = "import numpy as np\ndef loss(w): return {}"
CONVEX = """
    import work
    from mlgrade import expect_convex, question

    loss = question(work.loss, points=10, inputs=lambda rng: rng.normal(size=rng.integers(3, 30)))

    @loss.check(points=2)
    def convex(student, rng):
        expect_convex(student, rng.normal(size=(4, 3)))
"""
SCORES = """
    import work

    class Scores(unittest.TestCase):
        @partial_credit(2)
        def test_score(self, set_score=None):
            set_score(work.score())
"""


@pytest.fixture(scope="module")
def convex(tmp_path_factory):
    return make_key(tmp_path_factory.mktemp("convex"), LOSS.format("w @ w"), CONVEX)


@pytest.mark.parametrize(
    ("answer", "score"),
    [("len(w)", 0), ("np.log(w.size) + 0 * w[0]", 0), ("w @ w / 2", 2), ("w @ w", 10)],
)
def test_an_answer_that_ignores_values_earns_nothing_from_properties(
    convex, sandbox, answer, score
):
    assert grade_source(convex, sandbox, LOSS.format(answer)).score == score


@pytest.mark.parametrize("points", [1, 2])
def test_three_thirds_make_a_whole(tmp_path, sandbox, points):
    checks = f"""
        import work
        from mlgrade import question

        double = question(work.double, points={points})
        for n in range(3):
            double.cases(f"Case {{n}}", [(n,)], points={points} / 3)
    """
    source = "def double(x): return 2 * x"
    report = grade_source(make_key(tmp_path, source, checks), sandbox, source)
    assert report.score == report.max_score == points
    assert sum(check.score for check in report.questions[0].checks) == pytest.approx(points, 1e-9)


def test_a_score_outside_a_tests_range_holds_the_grade(tmp_path, sandbox):
    opened = suites.assignment(tmp_path, SCORES, "def score(): return 2")
    for given, score, odd in [(None, 2, True), (9, 9, True), (-3, -3, True), (1.5, 1.5, False)]:
        report = suites.graded(opened, sandbox, f"def score(): return {given}")
        assert report.score == score
        assert [(f.kind, f.holds) for f in report.flags] == ([("odd_score", True)] if odd else [])


def test_a_cached_draw_is_made_once_and_leaves_the_generator_as_the_first_did():
    calls = []

    @cached
    def problems(rng):
        calls.append(None)
        yield rng.normal(size=3)

    def drawn(seed):
        rng = np.random.default_rng(seed)
        (problem,) = problems(rng)
        seen = [*problem, rng.normal()]
        problem[:] = 0  # the next caller must not see this
        return seen

    for seed in (1, 1, 1, 2):
        assert drawn(seed) == np.random.default_rng(seed).normal(size=4).tolist()
    assert len(calls) == 2


def test_a_cached_function_runs_again_for_a_function_or_a_result_too_large_to_keep():
    apply, count = cached(lambda f: f()), iter(range(9)).__next__
    assert [apply(count), apply(count)] == [0, 1]
    large = cached(lambda: np.full(2_000_000, count()))
    assert [large()[0], large()[0]] == [2, 3]
