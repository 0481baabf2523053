"""The real command, in Chromium, by keyboard."""

import re
import subprocess
import sys
from contextlib import contextmanager

import pytest

from support.assignments import MLGRADE
from support.marking import SCRIPT

pytestmark = pytest.mark.slow


@contextmanager
def served(course, host=None):
    """The link. The server ends by being killed, which must lose nothing."""
    command = [*MLGRADE, "mark", str(course.out), "--no-open", *(["--host", host] if host else [])]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            yield re.search(
                rf"http://{re.escape(host or '127.0.0.1')}:\S+", server.stdout.readline()
            )[0]
        finally:
            server.kill()


def sit_down(browser, link, name, **options):
    page = browser.new_page(viewport={"width": 1280, "height": 650}, **options)
    page.goto(link)
    keys(page, f"{name}\n")
    return page


def keys(page, text="", *named):
    page.keyboard.type(text)
    for key in named:
        page.keyboard.press(key)
    page.wait_for_selector("body[aria-busy=false]")


def test_two_markers_type_ahead_at_once_and_a_kill_loses_nothing(browser, course):
    with served(course) as link:
        maya, noor = (sit_down(browser, link, name) for name in ("Maya", "Noor"))
        keys(maya, "n")
        keys(noor, "n")
        assert [page.inner_text("#whose h2") for page in (maya, noor)] == ["ada", "bo"]
        assert maya.locator("#typeset math").is_visible()
        keys(maya, "12cGood, but 1 step is unfinished.", "Escape", "Shift+Digit1")
        keys(noor, "3a0.5\nrunfin\n")
        assert noor.input_value("#comment") == "Good, but 1 step is unfinished."
        keys(maya, "n0n")
        assert (maya.inner_text("#whose h2"), maya.input_value("#comment")) == ("di", "")
        assert maya.locator(".item.on, .item.part").count() == 0
        maya.wait_for_function("() => document.querySelector('figure img').naturalWidth > 0")

        # Both now write on one answer. The later one is told, and keeps what they typed.
        keys(maya, "kk")
        keys(noor, "c And mine.")
        keys(maya, "c And hers.", "Escape")
        keys(noor, "", "Escape")
        assert "Maya" in noor.inner_text("#message")
        assert noor.input_value("#comment").endswith("And mine.")
        keys(maya, "fu")
        assert maya.inner_text("#score") == "1.5"
    course.grade()
    marks = course.column("written_why")
    assert [marks[who] for who in ("ada", "bo", "cy", "di")] == ["4", "1.5", "0", "unmarked"]
    assert "And hers." in (course.out / "feedback/bo.html").read_text(encoding="utf-8")


def test_nothing_that_a_student_wrote_runs_or_fetches_and_their_page_works_by_keys(browser, course):
    with served(course) as link:
        # Without the app's security policy, which would hide a lapse in escaping.
        page = sit_down(browser, link, "Maya", bypass_csp=True)
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        keys(page, "nk")
        assert SCRIPT.partition("<img")[0] in page.inner_text("#typeset")
        assert page.locator("#typeset [href], #typeset script, #typeset [onerror]").count() == 0
        drawing = page.locator("#typeset img").evaluate("image => image.src")
        page.reload()
        assert page.evaluate("window.ran") is None
        keys(page, "s")
        keys(page, "l")
        keys(page, "5\nNeat.", "Control+Enter")
        assert page.input_value(".listing .remark textarea") == "Neat."
        assert SCRIPT in page.inner_text("#files")
        assert page.evaluate("window.ran") is None
        assert all(link.partition("?")[2] in address for address in requests)

        alone = browser.new_page()
        alone.goto(drawing)
        assert alone.evaluate("[document.documentElement.nodeName, window.ran]") == ["svg", None]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a second loopback address")
def test_it_listens_on_the_address_that_host_names(browser, course):
    with served(course, "127.0.0.2") as link:
        keys(maya := sit_down(browser, link, "Maya"), "n")
        assert maya.inner_text("#whose h2") == "ada"
