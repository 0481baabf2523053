import numpy as np
import scaling

import public
from mlgrade import as_array, expect_close, expect_gradient, question


def table(rng):
    return rng.normal(3, 2, size=(rng.integers(5, 9), 3)).round(2)


def problem(rng):
    X = table(rng)
    return rng.normal(size=3).round(2), X, rng.normal(size=len(X)).round(2)


standardize = question(scaling.standardize, points=6, inputs=table)
squared_error = question(scaling.squared_error, points=4, inputs=problem, judge=public.never_negative)
gradient = question(scaling.gradient, points=5, inputs=problem)


@standardize.check(points=1)
def unit_columns(student, rng):
    """Every column has mean 0 and variance 1."""
    X = table(rng)
    Z = as_array(student(X), X.shape)
    expect_close(Z.mean(axis=0), np.zeros(3), atol=1e-9, what="the mean of your columns")
    expect_close(Z.var(axis=0), np.ones(3), what="the variance of your columns")


@gradient.check(points=1, hidden=True)
def slope(student, rng):
    """It is the slope of the loss."""
    w, X, y = problem(rng)
    expect_gradient(student(w, X, y), of=lambda v: scaling.squared_error(v, X, y), at=w)
