import base64
import io
import random

import pytest
from PIL import Image

from mlgrade.classroom.exhibits import Exhibits
from mlgrade.model.report import WrittenAnswer
from mlgrade.submission import Files
from mlgrade.submission.answers import read_answers
from mlgrade.web import drawing
from mlgrade.web.app import create_app
from support.classes import RIGHT
from support.marking import (
    BLUE,
    GREEN,
    RED,
    TOKEN,
    Class,
    Marker,
    answers,
    colour_of,
    encoded,
    picture,
)

FORM = b"""%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[4 0 R]/NeedAppearances true>>>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 100]/Annots[4 0 R]>>endobj
4 0 obj<</Subtype/Widget/FT/Tx/T(a)/V(Convex)/F 4/Rect[10 10 290 90]/DA(/Helv 20 Tf 0 g)>>endobj
trailer<</Root 1 0 R>>
"""


def test_a_filled_in_form_and_a_scan_of_16_bits_are_not_drawn_blank():
    def darkest(data):
        return Image.open(io.BytesIO(drawing.draw(data, 1, 0))).convert("L").getextrema()[0]

    Image.new("I;16", (60, 40), 257 * 100).save(scan := io.BytesIO(), "TIFF")
    assert darkest(scan.getvalue()) == 100
    assert darkest(FORM) < 50 < darkest(FORM.replace(b"Convex", b""))


def test_a_scan_in_an_answer_keeps_its_pages_and_a_raw_photo_is_not_blank(course, maya):
    scan = picture("TIFF", RED, GREEN)
    course.hand_in("ada", {"answers.md": answers("![](a.tiff)"), "a.tiff": scan})
    course.hand_in("cy", {"IMG_2.DNG": picture("TIFF", BLUE)})
    course.grade("--no-lines")
    assert maya.answer("ada").pictures("#rest img") == [RED, GREEN]
    assert "[your image: a.tiff]" in (course.out / "feedback/ada.html").read_text("utf-8")
    assert maya.answer("cy").pictures("#rest img") == [BLUE]


def test_an_answer_in_a_file_that_is_not_read_is_changed_when_that_file_is(course, maya):
    for text in ("It is twice.", "It is x plus x."):
        maya.answer("cy").press("0")
        course.hand_in("cy", {"homework.txt": text})
        course.grade("--no-lines")
        assert maya.answer("cy").text("#standing .tag") == "changed"
        assert course.row("cy")["status"] == "needs review"


def test_a_pdf_is_shown_by_page_and_a_marker_says_which_page_answers_what(maya):
    assert maya.answer("di").pictures("#rest img") == [RED, GREEN]
    maya.send("#rest figure:last-of-type form:has([value=how]) button")
    assert maya.pictures("#chosen img") == []
    assert maya.answer("di", "how").pictures("#chosen img") == [GREEN]


def test_a_photo_is_an_answer_and_can_be_turned(course, maya):
    assert maya.answer("ed").pictures("figure img") == [BLUE]
    turned = maya.client.get(maya.page.select_one("figure img")["src"] + "&turns=1")
    assert Image.open(io.BytesIO(turned.data)).size == (40, 60)
    assert "No answer was found" not in (course.out / "feedback/ed.html").read_text("utf-8")


def test_a_notebooks_attachments_and_figures_go_with_their_own_answer(maya):
    assert maya.answer("flo", "why").pictures("#work img") == [RED]
    assert maya.answer("flo", "how").pictures("#work img") == [GREEN, BLUE]


def shown(text, **others):
    """The colours of the images in each answer, and the documents that are left over."""
    found, _ = read_answers({"answers.md": text}, ["answers.md"], ["why", "how"])
    written = [WrittenAnswer(name, name, 1, body) for name, body in found.items()]
    exhibits = Exhibits(Files({"answers.md": text.encode(), **others}), written)
    images = {name: [colour_of(data) for _, data in exhibits.images(name)] for name in found}
    return images, exhibits.documents


@pytest.mark.parametrize(
    "text",
    [
        answers(f"![x](data:image/png;base64,{encoded(RED)})", "No."),
        answers(f'<img width=9 src="data:image/png;base64,{encoded(RED)}">', "No."),
        answers("![][image1]", f"No.\n\n[image1]: <data:image/png;base64,{encoded(RED)}>"),
    ],
    ids=["inline", "tag", "defined at the end"],
)
def test_a_pasted_image_is_shown_in_its_answer(text):
    assert shown(text) == ({"why": [RED], "how": []}, [])


@pytest.mark.parametrize(
    "source", ["Shot 1 (2).png", "./img/Shot%201%20(2).png", r"C:\Users\a\shot 1 (2).PNG"]
)
def test_an_image_file_is_found_however_its_path_was_typed(source):
    files = {"Shot 1 (2).png": picture("PNG", RED), "extra.png": picture("PNG", BLUE)}
    assert shown(answers(f"![]({source})"), **files) == ({"why": [RED]}, ["extra.png"])


def test_a_large_pasted_image_is_shown_and_a_damaged_pdf_is_offered(course, maya):
    noise = Image.frombytes("RGB", (1300, 1300), random.Random(0).randbytes(3 * 1300**2))
    noise.save(buffer := io.BytesIO(), "PNG", compress_level=0)
    pasted = f"![](data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()})"
    assert len(pasted) > 6 * 2**20
    course.hand_in("ada", {"answers.md": answers(pasted, "After it."), "bad.pdf": b"%PDF-1.4 cut"})
    course.grade()
    assert (course.out / "results/ada.json").stat().st_size < 50_000
    image = maya.answer("ada").page.select_one("#typeset img")
    assert maya.client.get(image["src"]).data == buffer.getvalue()
    assert maya.client.get(maya.page.select_one(".banner a[download]")["href"]).data.endswith(
        b"cut"
    )
    assert maya.answer("ada", "how").text("#typeset") == "After it."


@pytest.mark.slow
def test_what_a_function_draws_is_shown_under_its_written_question(tmp_path):
    course = Class(tmp_path / "course", {})
    draws = "\ndef draw(n):\n    import matplotlib.pyplot as plt\n"
    draws += "    plt.figure(figsize=(1, 1), facecolor={!r}).add_axes((0, 0, 0.1, 0.1))\n"
    with (course.assignment / "solution/work.py").open("a", encoding="utf-8") as file:
        file.write(draws.format("white"))
    with (course.assignment / "checks.py").open("a", encoding="utf-8") as file:
        file.write("from mlgrade import figure\nfigure(work.draw, [3], written='how')\n")
    course.hand_in("ada", {"work.py": RIGHT + draws.format(tuple(c / 255 for c in GREEN))})
    course.grade()
    maya = Marker(create_app(course.out, TOKEN), "Maya")
    assert maya.answer("ada", "how").pictures("#work img") == [GREEN]
    assert maya.answer("ada", "why").pictures("#figures img") == []
