import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import linprog

from mlref.hypothesis_classes import half_planes, intervals, rectangles, thresholds
from mlref.learning_theory import growth_function, vc_dimension

LINE = [3, -1, 4, 1.5, 9, 2, 6]
ANGLES = 2 * np.pi * np.arange(7) / 7
CIRCLE = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
# A small grid makes repeated points and points in a line common.
grids = arrays(float, (5, 2), elements=st.integers(0, 2), fill=st.nothing())


def labellings(m, possible):
    return [list(y) for y in itertools.product((-1, 1), repeat=m) if possible(np.array(y))]


@pytest.mark.parametrize(
    ("P", "growth", "dimension"),
    [
        (thresholds(LINE), [2, 3, 4, 5, 6, 7, 8], 1),
        (intervals(LINE), [2, 4, 7, 11, 16, 22, 29], 2),
        (half_planes(CIRCLE), [2, 4, 8, 14, 22, 32, 44], 3),
    ],
)
def test_growth_and_vc_dimension_are_the_known_ones(P, growth, dimension):
    assert [growth_function(P, m) for m in range(1, 8)] == growth
    assert vc_dimension(P) == dimension


def test_rectangles_have_vc_dimension_four():
    assert vc_dimension(rectangles(CIRCLE)) == 4


def test_thresholds_keep_the_order_of_the_points_and_never_split_a_tie():
    assert thresholds([2, 1, 2]).tolist() == [[-1, -1, -1], [1, -1, 1], [1, 1, 1]]


@given(grids)
def test_rectangles_give_the_labellings_whose_bounding_box_holds_no_negative(X):
    def possible(y):
        low, high = X[y > 0].min(axis=0, initial=9), X[y > 0].max(axis=0, initial=-9)
        return not any(np.all((low <= x) & (x <= high)) for x in X[y < 0])

    assert rectangles(X).tolist() == labellings(len(X), possible)


@settings(max_examples=20)
@given(grids)
def test_half_planes_give_the_labellings_that_a_linear_program_can_separate(X):
    def possible(y):
        margins = y[:, None] * np.column_stack([X, np.ones(len(X))])
        return linprog(np.zeros(3), -margins, -np.ones(len(X)), bounds=(None, None)).success

    assert half_planes(X).tolist() == labellings(len(X), possible)


def test_half_planes_cut_points_in_a_line_like_thresholds_facing_either_way():
    assert len(half_planes([[i, 2 * i] for i in range(5)])) == 10


@pytest.mark.parametrize(
    ("function", "points"),
    [(thresholds, []), (intervals, [[1]]), (rectangles, [[np.nan, 0]]), (half_planes, [[1, 2, 3]])],
)
def test_bad_points_are_named(function, points):
    with pytest.raises(ValueError, match=r"^[xX] must"):
        function(points)
