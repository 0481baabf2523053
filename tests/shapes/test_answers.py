"""Variables as answers, and figures for the marker."""

import json
from io import BytesIO

import numpy as np
import pytest

from mlgrade.build.kit import kit_files
from mlgrade.build.sources import stub_files
from mlgrade.classroom.exhibits import Exhibits
from mlgrade.errors import StaffError
from mlgrade.model.report import from_json, to_json
from mlgrade.submission import gather
from support.assignments import by_name, make_key
from support.handin import notebook
from support.kits import as_student, write_folder
from support.templates import edited, from_template, graded, scores, solved

SOLUTION = """
    import numpy as np

    def loss(k):
        return (k - 4321) ** 2

    best_k = min(range(5000), key=loss)
    weights = np.array([0.123456, 7.654321])
    kernel = "polynomial of degree five"
"""
CHECKS = """
    import work
    from mlgrade import answer, question

    loss = question(work.loss, points=1, inputs=lambda rng: rng.random())
    best_k = answer("best_k", points=2, uses=[loss])
    answer("weights", points=3)
    answer("kernel", points=4)

    @best_k.mistake("That is the worst.")
    def worst():
        return 0
"""
LOSS = "def loss(k):\n    return (k - 4321) ** 2\n"
REST = 'weights = [0.123456, 7.654321]\nkernel = "polynomial of degree five"\n'


@pytest.fixture(scope="module")
def values(tmp_path_factory):
    return make_key(tmp_path_factory.mktemp("values") / "hw", SOLUTION, CHECKS)


@pytest.fixture(scope="module")
def degrees(tmp_path_factory):
    return from_template(tmp_path_factory.mktemp("degrees"), "answers")


@pytest.mark.parametrize(
    ("code", "score", "cause"),
    [
        ("best_k = 4321.0", 2, None),
        ("import numpy\nother, best_k = 1, numpy.array([4321])", 2, None),
        ("def best_k():\n    return 4321\nbest_k = best_k()", 2, None),
        ("if __name__ == '__main__':\n    best_k = 4321", 2, None),
        ("best_k = ...\nif __name__ == '__main__':\n    best_k = 4321", 2, None),
        ("best_k = 4321\nbest_k += 1", 0, None),
        ("best_k = -4321", 0, None),
        ("best_k = 0", 0, "worst"),
        ("best_k = '4321'", 0, "wrong_type"),
        ("best_k = lambda: 4321", 0, "wrong_type"),
        ("best_k = None", 0, "wrong_type"),
        ("best_k = ...", 0, "not_implemented"),
        ("best_k = 4321\n...", 2, None),
        ("best_k = ...\nbest_k = 4321", 2, None),
        ("best_k = 4321\nbest_k = ...", 0, "not_implemented"),
        ("best_k = 1 / 0", 0, "load_error"),
        ("bestk = 4321", 0, "missing"),
    ],
)
def test_a_variable_is_judged_by_what_python_leaves_in_it(values, sandbox, code, score, cause):
    report = graded(values, sandbox, {"work.py": f"{LOSS}{REST}{code}"}, lines=True)
    result = by_name(report)["best_k"]
    assert (report.score, result.diagnosis and result.diagnosis.id) == (8 + score, cause)
    assert "4321" in code or b"4321" not in to_json(report)


def test_a_notebook_of_any_name_holds_the_answers(values, sandbox):
    files = stub_files(values) | {"Untitled.ipynb": notebook("best_k = 4321", REST)}
    report = graded(values, sandbox, files)
    assert (report.score, report.flags) == (9, ())


def test_a_wrong_helper_is_charged_once(values, sandbox):
    code = LOSS.replace("4321", "7") + REST + "best_k = min(range(4300, 4330), key=loss)"
    assert graded(values, sandbox, {"work.py": code}).score == 9


def test_the_kit_checks_that_a_variable_is_set_and_holds_no_answer(values, tmp_path):
    kit = kit_files(values)
    recorded = kit["_checker/cases.msgpack"]
    assert np.float64(7.654321).tobytes() not in recorded and b"degree five" not in recorded
    assert b"best_k = ..." in kit["work.py"] and b"4321" not in kit["work.py"]
    write_folder(tmp_path, kit | {"work.py": LOSS + REST + "best_k = 1"})
    assert as_student("check.py", cwd=tmp_path).returncode == 0
    write_folder(tmp_path, {"work.py": LOSS + REST + "best_k = 'one'"})
    assert as_student("check.py", "--debug", cwd=tmp_path).returncode == 1


@pytest.mark.parametrize(
    "slip",
    [
        'answer("bestk", points=1)',
        "answer(work.best_k, points=1)",
        'answer("loss", points=1)',
        'answer("best_k", points=1, compare=False)',
        'figure(work.loss, [(1,)], written="curve")',
        'question(work.loss, points=1, inputs=[1], uses=[answer("best_k", points=1)])',
    ],
)
def test_a_slip_gets_its_line(tmp_path, slip):
    with pytest.raises(StaffError, match=r"checks\.py, line 3"):
        make_key(tmp_path / "hw", SOLUTION, f"import work\nfrom mlgrade import *\n{slip}")


def colour(png):
    from PIL import Image

    return Image.open(BytesIO(png)).convert("RGB").getpixel((1, 1))


@pytest.mark.slow
def test_each_figure_is_kept_once_however_it_ends(degrees, sandbox):
    def draw(grey):
        return f"f = plt.figure(figsize=(1, 1), facecolor=({grey} / 255,) * 3); plt.plot([1])\n"

    cells = (
        f"import matplotlib.pyplot as plt\n{draw(1)}plt.show()\n{draw(2)}",
        f"{draw(3)}plt.savefig('a.png')\nplt.close()\n{draw(4)}plt.clf()\nplt.close('all')",
        f"def plot_errors(degrees):\n    {draw(5)}    return f, f.axes",
    )
    report = graded(degrees, sandbox, {"hw.ipynb": notebook(*cells)})
    assert [(colour(f.png)[0], f.source[-6:]) for f in report.figures] == [
        *((1, "cell 1"), (2, "cell 1"), (3, "cell 2"), (4, "cell 2"), (5, "errors"))
    ]
    exhibits = Exhibits(gather({}), report.written, from_json(to_json(report)).figures)
    assert exhibits.figures("curve") == [report.figures[-1].png] and exhibits.stamps()


@pytest.mark.slow
def test_a_figure_that_fails_costs_no_points(degrees, sandbox):
    code = edited(solved(degrees)["degrees.py"], '"degree"', r'r"$\nosuch$"')
    report = graded(degrees, sandbox, {"degrees.py": code})
    assert scores(report) == {"best_degree": 2, "least_error": 3, "plot_errors": 0}
    assert len(report.figures) == 1 and any("plot_errors" in note for note in report.notes)


def test_a_scaffolds_notebook_keeps_the_order_of_its_file(tmp_path):
    handout = "::: problem plot_errors\n:::\n\n::: problem best_degree\n:::\n"
    opened = from_template(tmp_path, "answers", {"handout.md": handout})
    cells = json.loads(kit_files(opened)["answers.ipynb"])["cells"][1:]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    own = "\n".join(text for text in code if not text.startswith("check("))
    stamp = f"# mlgrade kit: {opened.outline.kit_id}"
    whole = stub_files(opened)["degrees.py"]
    assert own.replace(stamp, "").split() == whole.replace(stamp, "").split()
