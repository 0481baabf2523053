"""Slips whose neighbours could be blamed in their place."""

from textwrap import dedent

import pytest

from support.assignments import make_key
from support.lines import marked, searched

SOLUTION = """
    import numpy as np

    def tilt(weights, scores):
        raised = weights * np.exp(scores)
        return raised / raised.sum()

    def pool(image):
        return image.reshape(2, 3, 3, 3).max(axis=(1, 3))

    def odds(p):
        kept = np.clip(p, 0.3, 0.7)
        return (1 / kept).mean() - (1 / (1 - kept)).mean()
"""
CHECKS = """
    import work
    from mlgrade import question

    question(work.tilt, points=10, inputs=lambda rng: (rng.uniform(1, 2, 5), rng.normal(size=5)))
    question(work.pool, points=10, inputs=lambda rng: rng.normal(size=(6, 9)))
    question(work.odds, points=10, inputs=lambda rng: rng.uniform(0.05, 0.95, 12))
"""


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    return make_key(tmp_path_factory.mktemp("divergence"), SOLUTION, CHECKS)


def test_a_line_that_does_no_harm_to_the_right_answer_is_not_cleared(opened, sandbox):
    work = dedent("""\
        import math

        def tilt(weights, scores):
            out = []
            for i in range(len(weights)):
                out.append(weights[i] * math.exp(scores[i]))
            for i in range(len(out)):
                out[i] = out[i] / sum(out)  # !
            return out
    """)
    found = searched(opened, sandbox, work, "tilt").diagnosis
    assert (found.repair, [found.line]) == ("values_diverge", marked(work))


def test_the_same_numbers_in_other_rows_are_not_called_right(opened, sandbox):
    work = dedent("""\
        def pool(image):
            tiles = image.reshape(-1, 3, 3)  # !
            largest = tiles.max(axis=(1, 2))
            return largest.reshape(2, 3)
    """)
    advice = searched(opened, sandbox, work, "pool").diagnosis.advice
    assert "ine 2" in advice
    assert "They match" not in advice


def test_a_value_is_followed_back_through_a_comprehension(opened, sandbox):
    work = dedent("""\
        import numpy as np

        def tilt(weights, scores):
            tangents = np.sin(scores) ** 2 / 2 + np.cos(scores) / 3  # !
            out = [w * (1 + t) / (1 - t) for w, t in zip(weights, tangents)]
            return np.array(out) / sum(out)
    """)
    found = searched(opened, sandbox, work, "tilt").diagnosis
    assert [found.line] == marked(work)


@pytest.mark.parametrize(
    ("loop", "update"),
    [
        ("i, w in enumerate(row)", "w = w / total"),
        ("part in rows", "part = part / total"),
        ("i in range(1)", "np.divide(rows[i], total)"),
    ],
)
def test_a_result_that_is_not_stored_gets_its_line(opened, sandbox, loop, update):
    work = dedent(f"""\
        import numpy as np

        def tilt(weights, scores):
            row = weights * np.exp(scores)
            rows, total = [row], row.sum()
            for {loop}:
                {update}  # !
            return rows[0]
    """)
    found = searched(opened, sandbox, work, "tilt").diagnosis
    assert (found.repair, [found.line]) == ("repair_update", marked(work))


def test_a_mutant_with_the_students_answers_shows_the_first_wrong_value(opened, sandbox):
    work = dedent("""\
        def odds(p):
            first = 1 / p  # !
            second = 1 / (1 - p)
            gaps = first - second
            return gaps.mean()
    """)
    found = searched(opened, sandbox, work, "odds").diagnosis
    assert (found.repair, [found.line]) == ("values_diverge", marked(work))
    assert "a solution with one slip" in found.evidence
