import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlgrade.model.report import Plot, Series
from mlgrade.report.html.svg import svg
from support.classes import ODD, RIGHT, TRIPLED, Course

MARKUP = "\"'><img src=x onerror=window.ran=1>"
SCRIPT = "</pre></p><script>window.ran=1</script>"
LOUD = RIGHT + f"\ndef double(x):\n    print({SCRIPT!r})\n    raise ValueError({SCRIPT!r})\n"
SECRETLY_WRONG = RIGHT + "\ndef total(x):\n    return float(np.mean(x))\n"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    students = {
        "ada": {"work.py": RIGHT, "answers.md": f"### Answer: why\n\n{SCRIPT}"},
        "bo #1%": TRIPLED,
        "cy": TRIPLED,
        "di": ODD,
        "ed": ODD.replace("np.cos(x) + x**2", "x * x + np.cos(x)"),
        "flo": "def double(x):\n    raise NotImplementedError\n",
        "gus": SECRETLY_WRONG,
        MARKUP: {f"{MARKUP}.py": LOUD},
    }
    made = Course(tmp_path_factory.mktemp("pages"), students, toml='hidden_visibility = "hidden"')
    (made.source / f"{MARKUP}.pdf").write_text("")
    (made.folder / "roster.csv").write_text("ID,Name\ncy,Zoë <b>Example</b>\n", encoding="utf-8")
    made.out.mkdir()
    (made.out / "marks.csv").write_text(
        f"student,why,comment,override,reason\nada,4,Good {SCRIPT},,\ndi,,,9,PRIVATE REASON\n"
    )
    made.grade("--roster", "roster.csv", "--no-lines")  # so that di and ed stay undiagnosed
    return made


@pytest.fixture
def page(browser, course):
    opened = browser.new_page(offline=True)
    opened.goto((course.out / "report.html").as_uri())
    yield opened
    opened.close()


def feedback(course, student):
    return (course.out / "feedback" / f"{student}.html").read_text(encoding="utf-8")


def test_feedback_has_the_marks_the_diagnosis_and_the_plot(course):
    assert all(text in feedback(course, "ada") for text in ("24 <span", "4 / 5", "Good "))
    assert all(text in feedback(course, "cy") for text in ("unmarked / 5", "You tripled", "<svg"))


def test_feedback_holds_nothing_for_staff_and_only_the_points_of_hidden_checks(course):
    for path in (course.out / "feedback").iterdir():
        text = path.read_text(encoding="utf-8")
        assert not re.search("RUBRIC|MODEL ANSWER|PRIVATE|secret|hidden inputs", text)
        assert ("Zoë" in text) == (path.stem == "cy")
    assert "secret vector" in (course.out / "results" / "gus.json").read_text(encoding="utf-8")
    assert re.search(r"Hidden check\s*<td[^>]*>0 / 2", feedback(course, "gus"))


@pytest.mark.slow
def test_mistakes_are_grouped_with_who_made_them(page):
    first = page.locator("#mistakes .group").first
    assert "You tripled it." in first.inner_text()
    assert first.locator("a").all_inner_texts() == ["bo #1%", "Zoë <b>Example</b>"]
    assert page.locator("#undiagnosed .group a").all_inner_texts() == ["di", "ed"]
    assert "flo" not in page.locator("#mistakes a").all_inner_texts()
    assert page.locator("#unattempted a").all_inner_texts() == ["flo", "flo"]
    assert "Scored 0" in page.inner_text("#review")
    assert page.locator("#distribution i").all_inner_texts() == ["1", "6", "1"]
    assert "6\nmarks to give" in page.inner_text(".tiles")  # not ada's, nor di's, who is overridden
    assert page.locator("#written .rubric math").count() == 2


@pytest.mark.slow
def test_the_table_sorts_by_number_and_searches(page):
    def column(number):
        return page.locator(f"#students tbody tr:visible td:nth-child({number})").all_inner_texts()

    page.click("#students th:has-text('Total')")
    assert column(8) == ["0", "9", "10", "10", "10", "10", "10", "24"]
    page.click("#students th:has-text('Total')")
    assert column(1)[0] == "ada"
    page.fill("#search", "tripled")
    assert sorted(column(1)) == ["bo #1%", "cy"]
    page.fill("#search", "ZOE")
    assert column(1) == ["cy"]


@pytest.mark.slow
def test_every_link_works_and_no_page_runs_or_fetches_what_students_wrote(browser, course):
    # Without the pages' own security policy, which would hide a lapse in escaping.
    page = browser.new_page(offline=True, bypass_csp=True)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report := (course.out / "report.html").as_uri())
    links = page.eval_on_selector_all("#students a", "links => links.map(a => a.href)")
    texts = []
    for address in (report, *links):
        page.goto(address)
        assert page.evaluate("window.ran") is None
        assert page.locator("img, script").count() == (address == report)
        texts.append(page.text_content("main"))
    assert set(requests) == {report, *links}
    assert len(links) == 8
    assert sum(SCRIPT in text for text in texts) == 3
    assert sum(MARKUP in text for text in texts) == 2


@given(st.lists(st.tuples(st.floats(), st.floats()), max_size=6))
def test_any_points_are_drawn_inside_the_picture(points):
    xs, ys = zip(*points, (0.5, 0.5), strict=True)
    picture = ElementTree.fromstring(svg(Plot("<&", "<x>", '"y', (Series("<b>", xs, ys),))))
    circles = picture.findall("circle")
    assert circles
    assert all(0 <= float(c.get("cx")) <= 424 and 0 <= float(c.get("cy")) <= 236 for c in circles)


@pytest.mark.slow
def test_printed_feedback_has_the_failures_that_the_screen_folds_away(browser, tmp_path):
    course = Course(tmp_path, {"di": ODD})
    second = "@double.check(points=1)\ndef at_one(student, rng):\n"
    second += "    assert student(rng.random(1) * 0 + 1)[0] == 2, 'One line,\\nand another.'\n"
    course.edit("checks.py", "@double.mistake(", f"{second}\n@double.mistake(")
    course.grade("--no-lines")
    page = browser.new_page(offline=True)
    page.set_content(feedback(course, "di"))
    folded = page.locator(".question details:not([open]) > pre").first
    assert not folded.evaluate("each => each.checkVisibility()")
    page.emulate_media(media="print")
    assert folded.evaluate("each => each.checkVisibility()")
