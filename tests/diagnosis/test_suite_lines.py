"""The faulty line behind a suite's failed test."""

import pytest

from support.lines import DISCOUNTED, SOLUTION, STANDARDISE, WRONG_AXIS, marked, slipped
from support.suites import assignment, by_name, graded

UNITTEST = """
    from work import discounted, standardise

    class Test(unittest.TestCase):
        def test_columns(self):
            Z = standardise(np.array([[1.0, 20], [2, 50], [6, 30]]))
            np.testing.assert_allclose(Z.std(axis=0), 1)
            np.testing.assert_allclose(Z.mean(axis=0), 0, atol=1e-9)

        def test_three_steps(self):
            self.assertAlmostEqual(discounted([1, 2, 3], gamma=0.9), 5.23)

        @hide_errors("Look again.")
        def test_quietly(self):
            self.assertAlmostEqual(discounted([4, 7], 0.3), 6.1)

        def test_one_step(self):
            self.assertEqual(discounted([5], 0.5), 5)
"""
PYTEST = """
    import pytest, work

    @pytest.mark.parametrize("gamma", [0.9, 0.4, 0.25])
    def test_three_steps(gamma):
        assert work.discounted([1, 2, 3], gamma) == pytest.approx(1 + 2 * gamma + 3 * gamma**2)
"""
FLAT = slipped(DISCOUNTED, "gamma**t", "gamma*t")


def lines(report):
    return {name: q.diagnosis and q.diagnosis.line for name, q in by_name(report).items()}


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    return assignment(tmp_path_factory.mktemp("suite"), UNITTEST, SOLUTION)


def test_each_failed_test_gets_the_line_in_the_function_that_it_calls(suite, sandbox):
    work = WRONG_AXIS + slipped(DISCOUNTED, "gamma**t", "gamma ** (2 * t)")
    report = graded(suite, sandbox, work, lines=True)
    first, second = marked(work)
    found = {name.rpartition(".")[2]: line for name, line in lines(report).items()}
    assert found == {
        "test_columns": first,
        "test_three_steps": second,
        "test_quietly": None,
        "test_one_step": None,
    }
    assert report.score == graded(suite, sandbox, work).score


def test_an_exception_in_a_test_has_its_line(suite, sandbox):
    work = slipped(STANDARDISE, "X - mean", "X - average") + DISCOUNTED
    assert set(lines(graded(suite, sandbox, work)).values()) == {None, *marked(work)}


@pytest.mark.parametrize("toml", ["", "beside = true"], ids=["apart", "beside"])
def test_a_pytest_function_gets_its_line(tmp_path, sandbox, toml):
    opened = assignment(tmp_path, PYTEST, SOLUTION, header="", toml=toml)
    assert [*lines(graded(opened, sandbox, FLAT, lines=True)).values()] == marked(FLAT)
