import re
from xml.etree.ElementTree import fromstring

import pytest

from mlgrade.assignment.load import built_in
from mlgrade.build.handout import read_handout
from mlgrade.build.pages import handout_page, rubric_page
from mlgrade.errors import StaffError
from mlgrade.report.html.maths import mathml
from mlgrade.runners.open_assignment import open_folder
from support.assignments import course
from support.kits import small_key


def page(key):
    return handout_page(key.assignment, read_handout(key))


@pytest.mark.parametrize("name", course())
def test_a_built_in_handout_is_whole_and_offline(name):
    key = open_folder(built_in()[name], None, variants=False)
    html = page(key)
    for question in key.assignment.questions:
        assert html.count(f"<h3>Problem: <code>{question.name}</code>") == 1
    assert ", continued" not in html
    assert not re.search(r"[$\\]|:::|<script|<link|src=", html + rubric_page(key.assignment))


def test_a_problem_shows_its_points_length_and_command(tmp_path):
    html = page(small_key(tmp_path))
    assert "6.7 points · our solution has 2 lines · <code>python check.py spread</code>" in html
    assert "<title>Spread &lt;&amp; co&gt;</title>" in html


def test_an_authors_length_replaces_the_counted_one(tmp_path):
    html = page(small_key(tmp_path, {"handout.md": "::: problem spread lines=15\n:::\n"}))
    assert "6.7 points · about 15 lines · <code>python check.py spread</code>" in html


@pytest.mark.parametrize("handout", [None, "Only prose, at $5 or $6."])
def test_without_blocks_everything_is_listed_from_its_own_text(tmp_path, handout):
    html = page(small_key(tmp_path, {"handout.md": handout}))
    for shown in (
        "<h1>Spread",
        "x less its mean.",
        "Why square?",
        "Centred heights",
        handout or "",
    ):
        assert shown in html
    assert "tell-tale" not in html


def test_a_handout_saved_on_windows_gives_the_same_page(tmp_path):
    key = small_key(tmp_path)
    plain, path = page(key), key.assignment.folder / "handout.md"
    text = path.read_text(encoding="utf-8").replace(":::\n", "::: \n").replace("\n", "\r\n")
    path.write_bytes(text.encode("utf-16"))
    assert page(key) == plain


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("::: problem sprad\n:::", "line 3: there is no problem 'sprad'. Did you mean 'spread'"),
        ("::: written spread\n:::", "line 3: there is no written 'spread'"),
        ("::: hint spread\n:::", "line 3: a block starts with"),
        ("::: problem spread\ntext", "line 3: this block is not closed"),
        ("::: problem spread\n::: problem centred\n:::", "line 3: this block is not closed"),
        ("::: problem spread\n:::\n::: problem spread\n:::", "line 5: this is the second"),
        ("```\n::: problem x\n```\n:::", "line 6: this ':::' closes no block"),
        (r"So $\alhpa$.", "line 3: cannot draw"),
        (r"![a plot](gone.png)", "line 3: there is no image"),
    ],
)
def test_a_slip_in_the_handout_is_reported_with_its_line(tmp_path, text, said):
    with pytest.raises(StaffError, match=re.escape(f"handout.md, {said}")):
        page(small_key(tmp_path, {"handout.md": f"# T\n\n{text}\n"}))


def test_aligned_becomes_a_table():
    root = fromstring(mathml(r"\begin{aligned} a &= b \\ c &< d \end{aligned}", display=True))
    assert [len(row) for row in root.iter("mtr")] == [2, 2]
    assert "".join(root.itertext()) == "a=bc<d"


@pytest.mark.parametrize(
    ("latex", "unary"),
    [
        ("-a - b", [1, 0]),
        ("x = -1", [1]),
        ("(-1, -2) - 3", [1, 1, 0]),
        ("|-a| - b^2 - c", [1, 0, 0]),
    ],
)
def test_only_a_binary_minus_is_spaced(latex, unary):
    signs = [e for e in fromstring(mathml(latex, display=False)).iter("mo") if e.text == "−"]
    assert [sign.get("rspace") == "0" for sign in signs] == unary
