"""A copy with statements added is found, and work that only resembles one is not."""

import re
from itertools import combinations

import pytest

from support.similarity import IMPORTS, ORIGINAL, drawn, functions, honest, renamed

PADDINGS = {
    "an assertion": "assert True",
    "variables that only feed each other": "tally = 0; tally += 1; spare = tally",
    "a variable set to itself": "np = np",
    "a bare expression": "len([1, 2])",
    "a call": "logging.debug('here')",
    "a list that nothing reads": "notes = []; notes.append(1)",
    "a dead branch": "if False:\n        return None",
    "an empty loop": "for _ in range(0):\n        pass",
    "a guard": "if math is None:\n        raise ValueError('none')",
}


def padded(source, line):
    """With `line` before each assignment, loop and `return` of a function's own level."""
    return re.sub(r"(?m)^    (?=\w+ = |for |while |return )", f"    {line}\n    ", source)


def ordinary(count):
    """A work of which every function is also that of several students in `drawn`."""
    return drawn(count + 1)[f"h{count}"]


@pytest.mark.parametrize("kind", PADDINGS)
def test_a_padded_copy_is_found_though_no_function_of_it_is_rare(similar, kind):
    copy = padded(renamed(ordinary(120)), PADDINGS[kind]) + "\ndef extra(a):\n    return a + 1\n"
    pairs = similar(drawn(120) | {"ada": ordinary(120), "bo": copy})
    assert list(pairs) == [("ada", "bo")]
    assert 0.5 <= pairs["ada", "bo"] < 1


def test_a_padded_copy_is_shown_with_every_function(similar, page):
    similar(drawn(120) | {"ada": ordinary(120), "bo": padded(ordinary(120), "assert True")})
    assert all(name in page() for name in re.findall(r"(?m)^def (\w+)", ordinary(120)))


def test_the_padded_members_of_a_ring_are_paired_with_the_plain_ones(similar):
    plain = {f"a{n:02}": ordinary(91) for n in range(15)}
    others = {f"b{n:02}": padded(ordinary(91), PADDINGS["a guard"]) for n in range(14)}
    assert similar(drawn(91) | plain | others).keys() == set(combinations(plain | others, 2))


def test_the_members_of_a_group_may_add_to_each_others_work(similar, tmp_path):
    (groups := tmp_path / "groups.csv").write_text("ada,bo", encoding="utf-8")
    copy = padded(ordinary(120), "assert True")
    students = drawn(120) | {"ada": ordinary(120), "bo": copy, "cy": ordinary(120)}
    assert set(similar(students, "--groups", groups)) == {("ada", "cy"), ("bo", "cy")}


def test_honest_students_with_the_same_habit_are_not_paired(similar):
    students = drawn(120)
    for name in list(students)[::3]:
        students[name] = padded(students[name], PADDINGS["a guard"])
    assert similar(students) == {}


@pytest.mark.parametrize("body", [r"\1\2    steps += 1\n", r"\2\1"], ids=["statement", "order"])
def test_a_work_with_something_of_its_own_does_not_lie_within_another(similar, body):
    own = re.sub(r"(    path = .*\n)(    w = w0\n)", body, ordinary(120))
    assert similar(drawn(120) | {"ada": own, "bo": padded(ordinary(120), "assert True")}) == {}


def test_a_little_work_that_lies_within_another_is_no_copy(similar):
    each = functions(ordinary(120))
    begun = IMPORTS + "".join(each[:2] + each[3:6])  # 159 tokens
    assert similar(drawn(120) | {"ada": ordinary(120), "bo": begun}) == {}


def test_the_obvious_code_is_no_copy_of_all_who_added_to_it(similar):
    students, obvious = drawn(120), ORIGINAL
    for number in range(80):
        students[f"h{number}"] = padded(obvious, f"assert {number} >= 0")
    assert not [pair for pair in similar(students | {"ada": obvious}) if "ada" in pair]


@pytest.mark.parametrize(
    "work", ["assert d > 0", "row = result[0]; row -= 1", "if d: d = d()", "current.sort()"]
)
def test_a_statement_that_may_do_work_makes_the_code_differ(similar, work):
    more = ORIGINAL.replace("    return result", f"    {work}\n    return result", 1)
    assert 0.5 <= similar(honest() | {"zed": more})["s4", "zed"] < 1
