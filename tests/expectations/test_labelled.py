"""Comparing frames, series and sparse matrices, and the tolerance that each dtype gets."""

from collections import OrderedDict, deque
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from mlgrade import as_array, as_number, close, expect_close
from mlgrade.expectations.call import Call

COUNTS = pd.Series(list("bbbaac")).value_counts()
PLAIN = pd.Series([1.0, 2.0, 4.0])
TABLE = pd.DataFrame({"rate": [1e-4, 2e-4, np.nan], "pay": [1e6, 2e6, 3e6], "who": list("xyz")})
NAMED = TABLE.set_index("who")
SHUFFLED = TABLE.iloc[[2, 0, 1]].reset_index(drop=True)
HUGE = sparse.coo_array(([1.0, 2.0], ([5, 10**8], [7, 3])), shape=(10**9, 10**9))
EYE = sparse.eye(400, format="csr")


def mismatch(got, expected, **options):
    with pytest.raises(AssertionError) as caught:
        expect_close(got, expected, **options)
    return caught.value


@pytest.mark.parametrize(
    ("got", "expected"),
    [
        (COUNTS.astype(float).rename("other").rename_axis("letter"), COUNTS),
        (COUNTS.to_frame(), COUNTS),
        (COUNTS, COUNTS.to_numpy()),
        ([1, 2, 4], PLAIN),
        (np.array([[1.0], [2.0], [4.0]]), PLAIN),
        (["a", "b"], pd.Series(["a", "b"])),
        (pd.Series(["a", "b"]), ["a", "b"]),
        (np.eye(2), pd.DataFrame(np.eye(2))),
        (TABLE.assign(pay=TABLE.pay * (1 + 1e-9)).convert_dtypes(), TABLE),
        (pd.DataFrame({"a": [1.0], "b": [-2e-17]}), pd.DataFrame({"a": [1.0], "b": [1e-17]})),
        (["rate", "pay", "who"], TABLE.columns),
        (np.nan, pd.NA),
        (np.datetime64("2031-01-02"), pd.Timestamp("2031-01-02")),
        (np.eye(400), EYE),
        (EYE, np.eye(400)),
        (EYE.tocsc() * (1 + 1e-9), EYE),
        (HUGE * (1 + 1e-9), HUGE),
        ([Fraction(1, 2), Decimal("0.25")], np.array([0.5, 0.25])),
        (1 / 3 + 1e-9, Fraction(1, 3)),
        ((n for n in deque(range(3))), np.arange(3)),
        (OrderedDict(a=range(2)), {"a": [0, 1]}),
    ],
)
def test_a_right_answer_passes_in_any_form(got, expected):
    assert expect_close(got, expected) is None


@pytest.mark.parametrize(
    ("got", "expected", "kind", "named"),
    [
        (COUNTS.to_numpy(), COUNTS, "labels", ""),
        (COUNTS.reset_index(drop=True), COUNTS, "labels", "'b'"),
        (COUNTS.sort_index(), COUNTS, "order", ""),
        (COUNTS.set_axis(list("abc")), COUNTS, "value", "row 'b'"),
        ([COUNTS.to_numpy()], [COUNTS], "labels", ""),
        (PLAIN.set_axis([1, 2, 3]), PLAIN, "labels", "3"),
        (PLAIN[:2], PLAIN, "shape", ""),
        (None, PLAIN, "type", ""),
        (NAMED.to_numpy(), NAMED, "labels", ""),
        (NAMED.rename(columns={"pay": "wage"}), NAMED, "labels", "'wage'"),
        (NAMED[["pay", "rate"]], NAMED, "order", ""),
        (SHUFFLED, TABLE, "order", ""),
        (TABLE.iloc[[2, 0, 1]], SHUFFLED, "labels", "numbered from 0"),
        (PLAIN.set_axis([2, 0, 1]), PLAIN, "labels", "numbered from 0"),
        (NAMED.assign(rate=[1e-4, 3e-4, np.nan]), NAMED, "value", "'rate' .* row 'y'"),
        (NAMED.fillna(0), NAMED, "value", "'rate' .* row 'z'"),
        (TABLE.assign(who=list("xyw")), TABLE, "value", "'who' .* row 2"),
        (pd.Series([2**60]), pd.Series([2**60 + 1]), "value", "row 0"),
        (pd.Series(["1"]), pd.Series([1]), "type", ""),
        (None, pd.NA, "type", ""),
        (HUGE.T, HUGE, "value", "100000000"),
        (EYE, HUGE, "shape", ""),
        (HUGE, np.eye(2), "type", ""),
        (np.ones((400, 400)), EYE, "value", ""),
    ],
)
def test_a_wrong_answer_fails_and_names_the_place(got, expected, kind, named):
    with pytest.raises(AssertionError, match=named or None) as caught:
        expect_close(got, expected)
    assert caught.value.kind == kind


def test_entries_in_other_places_of_a_large_matrix_are_not_lined_up_for_a_diagnosis():
    assert mismatch(sparse.eye(400, k=1), EYE).got is None
    assert mismatch(2 * EYE, EYE).got.tolist() == [2] * 400


def test_only_the_order_that_is_named_is_ignored():
    both = SHUFFLED[["who", "pay", "rate"]]
    expect_close(both, TABLE, ignore_order="both")
    assert mismatch(both, TABLE, ignore_order="rows").kind == "order"
    assert mismatch(both, TABLE, ignore_order="columns").kind == "order"
    assert mismatch(both.assign(pay=TABLE.pay), TABLE, ignore_order="both").kind == "value"
    with pytest.raises(ValueError, match="ignore_order"):
        close(ignore_order=True)


@pytest.mark.parametrize("wrap", [np.asarray, pd.Series, lambda x: (x,), lambda x: x[0]])
def test_the_default_tolerance_follows_the_expected_dtype_and_never_the_answers(wrap):
    exact = np.array([1.0, 2.0])
    near, single = wrap((exact * (1 + 2e-5)).astype("f4")), wrap(exact.astype("f4"))
    expect_close(near, single)
    assert mismatch(near, single, rtol=1e-6).kind == "value"
    assert mismatch(near, wrap(exact)).kind == "value"
    assert mismatch(wrap(exact * 1.001), single).kind == "value"
    expect_close(wrap(exact * 1.001), wrap(exact.astype("f2")))


def test_a_python_float_is_judged_as_finely_as_its_finest_input():
    single, double = np.ones(2, "f4"), np.ones(2)
    close()(Call({"x": single}, 1.00002), 1.0)
    for arguments, expected in (({"x": single, "w": double}, 1.0), ({"x": single}, double[:1])):
        with pytest.raises(AssertionError):
            close()(Call(arguments, 1.00002), expected)


def test_a_judge_can_read_any_of_them_as_numbers():
    assert as_array(COUNTS.astype("Int64"), (3,)).tolist() == [3, 2, 1]
    assert as_array(EYE).trace() == 400
    assert as_number(Fraction(1, 4)) == 0.25
