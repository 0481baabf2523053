"""What a submitted notebook is told, and how its tests and answers are found."""

import json

import numpy as np
import pytest

from mlgrade.audit.notebook import found_beside
from mlgrade.classroom.exhibits import Exhibits
from mlgrade.model.report import to_json
from mlgrade.submission import gather
from support import notebooks as n
from support.assignments import by_name

NUMPY_2 = int(np.__version__[0]) >= 2
RIGHT = n.NBGRADER_RIGHT


def kinds(report):
    return [flag.kind for flag in report.flags]


def one_test(course, solution, test, points=2, toml=""):
    return course([n.answer("work", solution), n.graded("test", points, test)], toml)


def test_a_warning_counts_in_each_test_cell_that_does_not_capture_it(course):
    tests = ["assert f() == 1"] * 2 + ["%%capture\nassert f() == 1\n0.5"]
    tests += ["%%capture --no-stderr\nassert f() == 1", "%%capture out\nassert f() == 2"]
    cells = [n.graded(f"t{number}", 2, text) for number, text in enumerate(tests)]
    made = course([n.answer("work", "f = lambda: 1"), *cells])
    work = "import warnings\ndef f():\n    warnings.warn('slow')\n    return 1\nf()"
    assert [q.score for q in made.grade(n.write("work", work)).questions] == [0, 0, 2, 0, 0]


def test_builtins_is_a_module_as_in_jupyter(course):
    made = one_test(course, "x = 1", "assert __builtins__.abs(x) == __builtin__.abs(-1)")
    assert made.grade(n.write("work", "x = 1")).score == 2


@pytest.mark.slow
def test_a_figure_ends_with_its_cell_or_when_it_is_shown(course):
    pytest.importorskip("matplotlib")
    draw = "plt.plot([1, 2])\nax = plt.gca()"
    cells = [n.code("import matplotlib.pyplot as plt"), n.answer("work", draw)]
    test = n.graded("test", 2, "assert len(ax.lines) == 1")
    made = course([*cells, test], "[questions.test]\nbeside = true")
    for edits in (
        (n.write("work", draw), n.add("import matplotlib", n.code("plt.plot([3, 4])"))),
        (n.write("work", f"plt.plot([3, 4])\nplt.show()\n{draw}"),),
    ):
        assert made.grade(*edits).score == 2


def test_an_error_is_placed_at_the_students_cell_and_line(nbgrader):
    report = nbgrader.grade(*RIGHT, n.write("centre", "def centre(x):\n    y = 0\n    return x[9]"))
    told = by_name(report)["centre_test"].diagnosis
    assert (told.id, told.file, told.cell, told.line) == ("exception", "hw 1.ipynb", 4, 3)
    told = by_name(nbgrader.grade(*RIGHT, n.write("clip", "\ndef clip(x b):\n  pass")))["clip_auto"]
    assert (told.diagnosis.id, told.diagnosis.cell, told.diagnosis.line) == ("syntax_error", 13, 1)


def test_a_failed_comparison_shows_the_value_and_names_the_relation(course):
    made = one_test(
        course, "f = lambda n: [2 * k for k in range(n)]", "assert f(4) == [0, 2, 4, 6]"
    )
    (question,) = made.grade(n.write("work", "f = lambda n: [-2 * k for k in range(n)]")).questions
    assert "[0, -2, -4, -6]" in question.checks[0].message
    assert "sign" in question.diagnosis.id


def test_no_hidden_input_comes_back_through_a_later_visible_test_or_note(nbgrader):
    spy = "seen = []\ndef centre(x):\n    seen.append(x)\n    print(seen)\n    return x - x.mean()"
    leaks = [
        n.write("centre", spy),
        n.write("total", "result = str(seen)\nraise ValueError(seen)"),
        n.write("clip", "def clip(x, bound):\n    raise KeyError(seen)"),
    ]
    report = nbgrader.grade(*RIGHT, *leaks)
    assert b"30.5" not in to_json(report)
    assert "array([1., 3.])" in by_name(report)["total_test"].checks[0].message


@pytest.mark.parametrize(
    ("ending", "score", "flags"),
    [
        ("2 * x", 1, []),
        ("np.float64(2 * x)", 1, []),
        # nbgrader reads the printed value, which numpy 2 wraps in its type's name.
        ("np.float64(x / 7)", *((2, []) if NUMPY_2 else (0.071429, ["solution_fails"]))),
        ("2 * x;", 2, []),
        ("x == 1", 2, ["doubtful_pass"]),
        ("2 / x", 0, ["odd_score"]),
        ("8 * x - 6", 0, ["odd_score"]),
    ],
)
def test_the_value_that_a_cell_ends_in_is_its_score(course, ending, score, flags):
    made = one_test(course, "x = 1", f"import numpy as np\n{ending}")
    report = made.grade(n.write("work", "x = 0.5"))
    assert (report.score, kinds(report)) == (score, flags)


def test_a_test_that_looks_at_its_argument_afterwards_is_not_passed_for_want_of_evidence(course):
    test = (
        "from nose.tools import assert_equal\nitems = [2, 1]\nf(items)\nassert_equal(items, [2, 1])"
    )
    made = one_test(course, "f = sorted", test)
    assert made.grade(n.write("work", "def f(items): return sorted(items)")).score == 2
    assert made.grade(n.write("work", "def f(items): items.sort()")).score == 0


def test_a_test_that_even_the_solution_fails_apart_counts_beside_without_a_flag(course):
    made = one_test(course, "class A: pass", "assert isinstance(A(), A)")
    report = made.grade(n.write("work", "class A(dict): pass"))
    assert (report.score, report.questions[0].checks[0].beside, kinds(report)) == (2, True, [])
    assert len(found_beside(made.opened, report)) == 1


def test_a_test_that_evaluates_the_students_text_never_runs_in_the_grader(course, tmp_path):
    made = one_test(course, "answer = '2'", "assert eval(answer) == 2")
    assert made.opened.outline.questions[0].checks[0].beside
    text = "__import__('builtins').__dict__.setdefault('left_by_a_student', 2)"
    assert made.grade(n.write("work", f"answer = {text!r}")).score == 2
    assert "left_by_a_student" not in __builtins__


def test_a_test_that_the_solution_fails_is_flagged(course):
    report = one_test(course, "x = 1", "assert x == 2").grade(n.write("work", "x = 3"))
    assert kinds(report) == ["solution_fails"]


def test_a_failure_at_a_guessed_place_is_flagged(nbgrader):
    report = nbgrader.grade(*RIGHT, n.write("total", "result = 5"), n.delete("total_test"))
    assert kinds(report) == ["misplaced_test"]


def test_a_copy_of_a_test_cell_is_the_students_own_cell(nbgrader):
    copy = n.marked(n.code("result = 'scratch'"), "total_test", 1, grade=True, locked=True)
    assert nbgrader.grade(*RIGHT, n.add("total_test", copy)).score == 13


def test_a_crash_costs_only_its_own_statement(nbgrader):
    report = nbgrader.grade(*RIGHT, n.add("total", n.code("import os\nos._exit(3)")))
    assert (report.score, kinds(report)) == (13, [])


def test_numpys_scalars_print_as_pythons_for_otter(course):
    tests = [n.code("x > 1", "True"), n.code("x", "2.5")]
    made = course(n.question("name: q", "?", [n.code("x = 2.5 # SOLUTION")], tests))
    assert made.grade(n.write("x = ", "import numpy as np\nx = np.float64(2.5)")).score == 1
    assert made.grade(n.write("x = ", "x = 2.51")).score == 0.5


def test_points_can_be_changed_and_a_test_dropped(course):
    cells = [n.answer("work", "x = 1"), n.graded("a", 1, "y = x"), n.graded("b", 2, "2 * y")]
    made = course(cells, "[questions.a]\ndrop = true\n[questions.b]\npoints = 10\n")
    report = made.grade(n.write("work", "x = 0.5"))
    assert [(q.name, q.score, q.max_score) for q in report.questions] == [("b", 5, 10)]


def test_the_notebook_is_found_by_its_cells_and_another_assignments_is_not_graded(nbgrader):
    work, other = nbgrader.text(*RIGHT), json.dumps(n.notebook([n.code("result = 4")])).encode()
    files = {"hw 1.ipynb": nbgrader.text(), "Untitled3.ipynb": work, "hw 2.ipynb": other}
    report = nbgrader.hand_in(files)
    assert (report.score, kinds(report)) == (13, [])
    assert kinds(nbgrader.hand_in({"hw 2.ipynb": other})) == ["nothing_gradable"]
    assert nbgrader.hand_in({"hw 1.ipynb": work.decode().encode("utf-16")}).score == 13


def test_a_notebook_that_was_cut_short_keeps_what_is_there(nbgrader):
    work = nbgrader.text(*RIGHT)
    report = nbgrader.hand_in({"hw 1.ipynb": work[: work.index(b"Write `clip`")]})
    assert (report.score, kinds(report)[0]) == (7, "damaged_notebook")


@pytest.mark.parametrize("more", [[], [n.forget_marks]], ids=["marked", "pasted"])
def test_written_answers_come_with_their_added_cells_and_pictures(nbgrader, more):
    figure = {"output_type": "display_data", "metadata": {}, "data": {"image/png": n.PIXEL}}
    work = nbgrader.text(
        n.write(
            "Why-1",
            "Smaller steps. ![](attachment:a b.png)",
            attachments={"a b.png": figure["data"]},
        ),
        n.add("Why-1", n.text("And faster.")),
        n.write("plot", "plt.plot(sample)", outputs=[figure]),
        *more,
    )
    report = nbgrader.hand_in({"hw 1.ipynb": work})
    why, plot, task = (answer.text for answer in report.written)
    assert why.startswith("Smaller steps.") and why.endswith("And faster.")
    assert "plt.plot(sample)" in plot and task
    exhibits = Exhibits(gather({"hw 1.ipynb": work}), report.written)
    shown = [data[:4] for id in ("why_1", "plot") for _, data in exhibits.images(id)]
    assert shown == [b"\x89PNG"] * 2


def test_an_untouched_answer_is_empty_and_one_typed_under_the_question_is_kept(otter):
    assert [answer.text for answer in otter.grade().written] == ["", ""]
    why, _ = otter.grade(n.write("Why does", "Why does centring help?\n\nIt is faster.")).written
    assert "It is faster." in why.text
    why, plot = otter.grade(n.write("Type your answer", "Smaller steps."), n.forget_marks).written
    assert (why.text, plot.text) == ("Smaller steps.", "")
