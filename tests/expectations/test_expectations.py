import numpy as np
import pytest

from mlgrade import (
    as_array,
    expect_close,
    expect_convex,
    expect_gradient,
    expect_hessian,
    expect_psd,
    expect_subgradient,
    expect_symmetric,
    expect_unchanged,
    show,
)
from mlgrade.expectations.call import Call

V = np.array([1.0, -2.0, 3.0])


@pytest.mark.parametrize(
    ("got", "expected"),
    [
        ([1, -2, 3], V),
        (V[:, None], V),
        (V[None, :], V),
        (V * (1 + 1e-9), V),
        (V + 0j, V),
        ([np.array([v]) for v in V], V),
        (np.array([2.5]), 2.5),
        (1e-17, 0.0),
        (185.0, 185),
        (np.bool_(True), True),
        (2**80 + 1, 2**80 + 1),
        ([V, np.array([2.0])], (V, 2.0)),
        (np.array([1.0, 2.0]), (1.0, 2.0)),
        ({"a": [1.0]}, {"a": 1.0}),
        (V * 1e-200, V * 1e-200),
        (V * 1e200, V * 1e200),
        (np.inf, np.inf),
        (["a", "b"], np.array(["a", "b"])),
        (None, None),
    ],
)
def test_a_right_answer_passes_in_any_form(got, expected):
    assert expect_close(got, expected) is None


@pytest.mark.parametrize("form", [float, np.float32, lambda x: (1, {"a": [x, np.inf, 2.0]})])
def test_equal_nan_demands_nan_where_it_is_expected_and_nowhere_else(form):
    expect_close(form(np.nan), form(np.nan), equal_nan=True)
    for got, expected in ((0.0, np.nan), (np.inf, np.nan), (np.nan, 0.0)):
        with pytest.raises(AssertionError, match="NaN"):
            expect_close(form(got), form(expected), equal_nan=True)


@pytest.mark.parametrize(
    ("got", "expected", "words"),
    [
        (1.0, np.ones(3), "single number"),
        (np.ones((3, 3)), np.ones(3), "shape"),
        (np.ones((2, 3)), np.ones((3, 2)), "shape"),
        (np.nan, np.nan, "NaN"),
        ([1, np.nan, 3], V, "NaN"),
        (0.0, 2.5e-14, "2.5e-14"),
        (V * 2e-200, V * 1e-200, "differs"),
        (V * 2e200, V * 1e200, "differs"),
        (1e308, np.inf, "inf"),
        (-np.inf, np.inf, "infinity"),
        (10_000_001, 10_000_000, "10000001"),
        (2**80, 2**80 + 1, "expected"),
        (float(2**80 + 1), 2**80 + 1, "expected"),
        (10**400, 1.0, "integer"),
        ("1.0", 1.0, "not a number"),
        (None, 0.0, "None"),
        (None, False, "None"),
        ([], np.zeros(1), "shape"),
        (V + 1j, V, "not an array"),
        ([[1], [2, 3]], np.ones(3), "not an array"),
        ((V,), (V, 2.0), "2 items"),
        ((V, 3.0), (V, 2.0), "Item 1"),
        ({"b": 1.0}, {"a": 1.0}, "keys"),
        (0, None, "None"),
    ],
)
def test_a_wrong_answer_fails_and_says_how(got, expected, words):
    with pytest.raises(AssertionError, match=words):
        expect_close(got, expected)


def test_an_open_shape_fits_columns_and_single_rows():
    assert as_array(V[:, None], (None,)).shape == (3,)
    assert as_array(V, (None, 3)).shape == (1, 3)
    assert as_array(2.0, (None,)).shape == (1,)
    with pytest.raises(AssertionError, match=r"\(any, 2\)"):
        as_array(np.ones((2, 3)), (None, 2))


def quartic(w):
    return np.sum(w**4)


RNG = np.random.default_rng(0)
KINK = np.array([0.0, 2.0])
PROPERTIES = {
    "gradient": (lambda g: expect_gradient(g, of=quartic, at=V), 4 * V**3, 4.001 * V**3),
    "gradient at a minimum": (
        lambda g: expect_gradient(g, of=lambda w: 9 + np.sum((w - V) ** 2), at=V),
        np.zeros(3),
        np.full(3, 1e-5),
    ),
    "hessian": (
        lambda H: expect_hessian(H, gradient=lambda w: 4 * w**3, at=V),
        np.diag(12 * V**2),
        np.diag(12 * V),
    ),
    "symmetry": (expect_symmetric, np.outer(V, V) + 1e-15 * np.tri(3), np.tri(3)),
    "psd": (expect_psd, np.outer(V, V), np.outer(V, V) - 1e-6 * np.eye(3)),
    "psd needs symmetry": (expect_psd, np.eye(2), [[1, 5], [0, 1]]),
    "convexity": (lambda f: expect_convex(f, [V, -V, 2 * V]), quartic, lambda w: -quartic(w)),
    "subgradient": (
        lambda g: expect_subgradient(g, of=lambda w: np.abs(w).sum(), at=KINK, rng=RNG),
        [-0.7, 1.0],
        [1.05, 1.0],
    ),
    "unchanged": (expect_unchanged, Call({}, 1), Call({}, 1, changed=("w",))),
}


@pytest.mark.parametrize("name", PROPERTIES)
def test_a_property_passes_the_sound_answer_and_fails_the_faulty_one(name):
    expectation, sound, faulty = PROPERTIES[name]
    expectation(sound)
    with pytest.raises(AssertionError):
        expectation(faulty)


def test_any_value_is_shown_briefly():
    for value in (
        10**5000,
        list(range(10**5)),
        "x" * 10**6,
        np.zeros((999, 999)),
        np.longdouble(1),
    ):
        assert 0 < len(show(value)) < 200


def test_large_integers_that_differ_are_shown_in_full():
    with pytest.raises(AssertionError, match="1700000000067, where 1700000000066"):
        expect_close(np.array([1700000000067]), np.array([1700000000066]))
