"""The same suite and submissions, through the real JSONTestRunner and through mlgrade."""

from support.suites import assert_agree, assignment, by_name, graded, real_results

SOLUTION = """
calls = []
def double(x):
    calls.append(x)
    return 2 * x
def half(x):
    return x / 2
"""
WORKS = [
    SOLUTION,
    SOLUTION.replace("2 * x", "2 + x"),
    SOLUTION.replace("return x / 2", "raise NotImplementedError"),
    SOLUTION.replace("return 2 * x", "return None").replace("x / 2", "x // 2"),
    SOLUTION,
]
SUITE = '''
import work
from work import double, half
order = []

def setUpModule():
    order.append("module")

class Scores(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        order.append("class")
        cls.four = double(2)

    def setUp(self):
        order.append("up")

    def tearDown(self):
        order.append("down")

    def test_a_fixtures(self):
        self.assertEqual(order, ["module", "class", "up"])

    @weight(2.5)
    @number("1.1")
    @tags("easy", "double")
    def test_weighted(self):
        """Doubles three.

        More words."""
        self.assertEqual(double(3), 6)

    def test_unweighted(self):
        self.assertEqual(double(3), 6)

    @weight(0)
    def test_zero(self):
        self.assertEqual(half(3), 1.5)

    @weight(-1)
    def test_negative(self):
        self.assertEqual(half(3), 1.5)

    @weight(1)
    def test_from_class(self):
        self.assertEqual(self.four, 4)

    @weight(1)
    def test_z_depends_on_the_order(self):
        self.assertGreater(len(work.calls), 8)

    @partial_credit(4)
    def test_partial(self, set_score=None):
        set_score(sum(double(x) == 2 * x for x in range(4)))

    @partial_credit(4)
    def test_partial_unset(self, set_score=None):
        self.assertEqual(double(5), 10)

    @partial_credit(4)
    def test_partial_set_only_when_right(self, set_score=None):
        self.assertEqual(double(5), 10)
        set_score(np.float64(3.5).item())

    @partial_credit(2)
    def test_partial_above(self, set_score=None):
        set_score(3 if half(3) == 1.5 else 1)

    @partial_credit(4)
    def test_partial_then_failure(self, set_score=None):
        set_score(1.5)
        self.assertEqual(half(3), 1.5)

    @partial_credit(4)
    def test_full_then_failure(self, set_score=None):
        set_score(4)
        self.assertEqual(half(3), 1.5)

    @partial_credit(3)
    def test_partial_with_subtests(self, set_score=None):
        set_score(2)
        with self.subTest():
            self.assertEqual(double(3), 6)

    @leaderboard("halves", "asc")
    @weight(7)
    def test_leaderboard(self, set_leaderboard_value=None):
        set_leaderboard_value(half(9))

    @leaderboard("words")
    def test_leaderboard_text(self, set_leaderboard_value=None):
        set_leaderboard_value(str(double(9)))

    @weight(1)
    @hide_errors("Look at half again.")
    def test_hide_errors(self):
        self.assertEqual(half(12345), 6172.5)

    @weight(2)
    @visibility("after_due_date")
    def test_later(self):
        self.assertEqual(double(7), 14)

    @weight(5)
    @unittest.skip("not this year")
    def test_skipped(self):
        pass

    @weight(2)
    def test_skips_itself(self):
        if double(3) != 6:
            self.skipTest("double first")

    @weight(5)
    @unittest.expectedFailure
    def test_expected_failure(self):
        self.assertEqual(double(3), 5)

    @weight(3)
    def test_subtests(self):
        for x in (2, 3, 4):
            with self.subTest(x=x):
                self.assertEqual(double(x), 2 * x)

class SetUpFails(unittest.TestCase):
    def setUp(self):
        self.assertEqual(half(1), 0.5)

    @weight(1)
    def test_weighted(self):
        pass

class TearDownFails(unittest.TestCase):
    def tearDown(self):
        self.assertEqual(half(1), 0.5)

    @weight(1)
    def test_passes(self):
        pass

@unittest.skip("not this year")
class Skipped(unittest.TestCase):
    @weight(1)
    def test_never(self):
        pass
'''


def test_scores_equal_the_real_runners_for_one_student_after_another(tmp_path, sandbox):
    key = assignment(tmp_path / "work", SUITE, SOLUTION)
    reals = real_results(key, WORKS, tmp_path)
    assert len({real["score"] for real in reals}) == 4
    for work, real in zip(WORKS, reals, strict=True):
        report = graded(key, sandbox, work)
        assert_agree(report, real)
        assert {q.name: q.max_score for q in report.questions} == key.outline.points
    assert report.max_score == sum(test.get("max_score", 0) for test in real["tests"])


def test_a_name_is_qualified_only_when_it_is_ambiguous(tmp_path):
    names = assignment(tmp_path, SUITE, SOLUTION).outline.points
    assert {"Scores.test_weighted", "SetUpFails.test_weighted", "test_zero"} <= names.keys()


def test_hide_errors_replaces_the_message_and_the_diagnosis(tmp_path, sandbox):
    report = graded(assignment(tmp_path, SUITE, SOLUTION), sandbox, WORKS[2])
    (check,) = by_name(report)["test_hide_errors"].checks
    assert (check.message, check.diagnosis) == ("Look at half again.", None)


def test_one_question_alone_gets_the_score_that_it_gets_among_the_others(tmp_path, sandbox):
    key = assignment(tmp_path, SUITE, SOLUTION)
    report = graded(key, sandbox, SOLUTION, only=["test_z_depends_on_the_order"])
    assert (report.score, len(report.questions)) == (1, 1)


def test_a_test_can_be_dropped_or_reweighted(tmp_path, sandbox):
    toml = "[questions.test_partial]\npoints = 8\n[questions.test_later]\ndrop = true"
    questions = by_name(graded(assignment(tmp_path, SUITE, SOLUTION, toml=toml), sandbox, WORKS[1]))
    assert (questions["test_partial"].score, questions["test_partial"].max_score) == (2, 8)
    assert "test_later" not in questions
