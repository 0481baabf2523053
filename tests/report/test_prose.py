import pytest

from mlgrade.report.html.prose import prose


@pytest.mark.parametrize(
    "text",
    [
        "$x^2$",
        "$ x^2 $",
        "so $$x^2$$ holds",
        "$$\nx^2\n$$",
        r"\(x^2\)",
        "\\[\nx^2\n\\]",
        "\\begin{align}\ny &= x^2 \\\\\n&= z\n\\end{align}",
        "\\begin{equation}\nx^2 \\label{a}\n\\end{equation}",
        r"$\argmin_{\bm{w} \in \R^n} \norm{w}$",
        "Then\n\n    $x^2$",
    ],
)
def test_maths_is_typeset_however_it_is_marked(text):
    assert "<msup>" in prose(text)


@pytest.mark.parametrize("text", ["2*x*y", "x**2 + y**2", "w^* and v^*", "(a)*(b)*(c)", "$5 or $6"])
def test_arithmetic_keeps_its_stars_and_prices_their_dollars(text):
    assert text in prose(text)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("1. True\n3. False", '<li value="3">False'),
        ("L = x\n- 2y", "'- '\">2y"),
        ("L = x\n> 0", "&gt; 0"),
        ("[a]: convex\n[b]: concave", "[b]: concave"),
        ("E[X](1-p)", "E[X](1-p)"),
        ("[a](https://example.org) b", ">a</a> b"),
        ("| term | value |\n|--|--|\n| $P(a|b)$ | 0.7 |", "0.7"),
        ("term | value\n--|--\n| $P(a)$ | 0.7 |", "<td>0.7"),
        ("$95% + 17$", "17"),
        ("$$a$$ and so $$b$$", " and so "),
        ("$$a$$, hence\n\nit is convex\n\n$$\nb\n$$", "<p>it is convex</p>"),
    ],
)
def test_nothing_that_was_typed_is_lost_to_markdown(text, shown):
    assert shown in prose(text)


def test_a_formula_that_cannot_be_drawn_is_shown_as_typed_and_the_rest_is_typeset():
    page = prose(r"$\nosuch{<b>}$ and $x^2$")
    assert r"\nosuch{&lt;b&gt;}" in page
    assert "<msup>" in page


def test_an_image_that_is_not_there_is_named_and_not_fetched():
    page = prose("![](https://example.org/a.png)")
    assert "<img" not in page
    assert "example.org/a.png" in page
