"""A judge that ships in the kit."""

from mlgrade import as_number, expect, expect_close


def never_negative(call, expected):
    expect(as_number(call.value) >= 0, "A sum of squares cannot be negative.")
    expect_close(call.value, expected)
