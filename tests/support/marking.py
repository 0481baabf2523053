"""A made-up class with written answers of every kind, and markers who need no browser."""

import base64
import csv
import io
import json
import re

from bs4 import BeautifulSoup
from PIL import Image

from support.classes import RIGHT, TRIPLED, Course

TOKEN = "made-up-token"
WRITTEN = r"""
[[question]]
id = "why"
title = "Why double?"
points = 6
prompt = 'Explain $2x$.'
rubric = '''
- 3 points: one for each step to $x + x$.
- 2 points: names the identity.
- 1 point: gives an example.
'''
answer = 'MODEL ANSWER'

[[question]]
id = "how"
title = "How to add?"
points = 4
prompt = 'Explain the sum.'
"""
LATE = "[late]\npercent_per_day = 10\ndue = 2031-03-04T12:00:00Z\n"
RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
SCRIPT = "<script>window.ran=1</script><img src=x onerror=window.ran=1>"
SVG = b'<svg xmlns="http://www.w3.org/2000/svg"><script>window.ran=1</script></svg>'


def picture(kind, *colours):
    """An image or a PDF, with a page of each colour."""
    first, *rest = (Image.new("RGB", (60, 40), colour) for colour in colours)
    first.save(
        buffer := io.BytesIO(), kind, **{"save_all": True, "append_images": rest} if rest else {}
    )
    return buffer.getvalue()


def encoded(colour):
    return base64.b64encode(picture("PNG", colour)).decode()


def colour_of(data):
    pixel = Image.open(io.BytesIO(data)).convert("RGB").getpixel((20, 20))
    return tuple(255 * round(channel / 255) for channel in pixel)


def answers(why, how=""):
    return f"### Answer: why\n\n{why}\n\n### Answer: how\n\n{how}\n"


def pasted_cell(question, colour):
    """Jupyter gives every pasted image this one name."""
    return {
        "cell_type": "markdown",
        "source": f"### Answer: {question}\n\n![image.png](attachment:image.png)",
        "attachments": {"image.png": {"image/png": encoded(colour)}},
    }


NOTEBOOK = [
    {"cell_type": "code", "source": RIGHT},
    pasted_cell("why", RED),
    pasted_cell("how", GREEN),
    {"cell_type": "code", "source": "", "outputs": [{"data": {"image/png": encoded(BLUE)}}]},
]
HOSTILE = SCRIPT + r" [go](javascript:1) $\href{javascript:1}{x}$ ![](a.svg) ![](/elsewhere.png)"
STUDENTS = {
    "ada": {"work.py": RIGHT, "answers.md": answers("Since $2x = x + x$.", "One by one.")},
    "bo": {"work.py": TRIPLED, "answers.md": answers("It is twice.", "In a loop.")},
    "cy": {"work.py": RIGHT + "\ndef total(x):\n    return x.nothing\n"},
    "di": {
        "work.py": RIGHT,
        "answers.md": answers("See the PDF.", "See the PDF."),
        "scan.pdf": picture("PDF", RED, GREEN),
    },
    "ed": {"work.py": RIGHT, "IMG 1.JPG": picture("JPEG", BLUE)},
    "flo": {"work.ipynb": json.dumps({"nbformat": 4, "cells": NOTEBOOK})},
    "gus": {"work.py": f"{RIGHT}# {SCRIPT}\n", "answers.md": answers(HOSTILE, "?"), "a.svg": SVG},
}


class Class(Course):
    def __init__(self, folder, students=STUDENTS):
        super().__init__(folder, students, toml=LATE)
        (self.assignment / "written.toml").write_text(WRITTEN, encoding="utf-8")

    def hand_in(self, student, files):
        for name, content in files.items():
            (path := self.source / student / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def row(self, student):
        with (self.out / "grades.csv").open(encoding="utf-8", newline="") as file:
            return next(row for row in csv.DictReader(file) if row["student"] == student)


class Marker:
    """Follows the app's links and sends its forms, as the script in the page does."""

    def __init__(self, app, name):
        self.client = app.test_client()
        self.client.set_cookie("mlgrade-marker", name)

    def open(self, address="/"):
        address += "" if "token=" in address else f"?token={TOKEN}"
        response = self.client.get(address, follow_redirects=True)
        assert response.status_code == 200, response.text
        self.address, self.page = response.request.url, BeautifulSoup(response.text, "html.parser")
        return self

    def follow(self, text):
        return self.open(next(a for a in self.page("a") if a.text.strip().startswith(text))["href"])

    def answer(self, student, question="why"):
        return self.open(f"/questions/{question}").follow(student)

    def student(self, student):
        return self.open("/students").follow(student)

    def text(self, selector):
        return " ".join(" ".join(each.text for each in self.page.select(selector)).split())

    def pictures(self, selector):
        return [colour_of(self.client.get(i["src"]).data) for i in self.page.select(selector)]

    def send(self, selector, status=200, **typed):
        """Press the button, or send the form, that a selector finds. Returns the app's message."""
        target = self.page.select_one(selector)
        form = target if target.name == "form" else target.find_parent("form")
        fields = [(f["name"], f.get("value", f.text)) for f in form.select("input, textarea")]
        fields += [(target["name"], target["value"])] if target.get("name") else []
        data = {name: [value for each, value in fields if each == name] for name, _ in fields}
        data |= {"seen": self.page.select_one("#page")["data-version"], **typed}
        response = self.client.post(form["action"], data=data, headers={"X-Marking": "1"})
        assert response.status_code == status, response.text
        self.open(self.address)
        return response.json["message"]

    def press(self, *keys, status=200):
        return [self.send(f"[data-key='{key}']", status) for key in keys][-1]

    def write_grades(self):
        self.open().send("#outputs form")

    @property
    def score(self):
        return self.text("#score")


def body_of(path):
    return re.sub(r"(?s)<style>.*</style>", "", path.read_text(encoding="utf-8"))
