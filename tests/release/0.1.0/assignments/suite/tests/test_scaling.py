import unittest

import numpy as np
from gradescope_utils.autograder_utils.decorators import (
    leaderboard,
    number,
    partial_credit,
    tags,
    visibility,
    weight,
)

import scaling


class TestScaling(unittest.TestCase):
    def setUp(self):
        self.X = np.array([[1.0, 2.0], [3.0, 5.0], [5.0, 11.0]])
        self.w, self.y = np.array([1.0, -1.0]), np.array([0.0, 1.0, 2.0])

    @weight(4)
    @number("1.1")
    @tags("loss")
    def test_loss(self):
        """The loss of a small problem"""
        self.assertAlmostEqual(scaling.squared_error(self.w, self.X, self.y), 74.0)

    @weight(5)
    @visibility("after_due_date")
    def test_gradient(self):
        """Its gradient"""
        np.testing.assert_allclose(scaling.gradient(self.w, self.X, self.y), [-100.0, -210.0])

    @partial_credit(6)
    def test_columns(self, set_score=None):
        """Each column's mean and variance"""
        Z = scaling.standardize(self.X)
        set_score(2 * np.allclose(Z.mean(axis=0), 0) + 4 * np.allclose(Z.var(axis=0), 1))

    @leaderboard("loss", "asc")
    def test_board(self, set_leaderboard_value=None):
        set_leaderboard_value(scaling.squared_error(self.w, self.X, self.y))
