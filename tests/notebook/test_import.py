"""What `mlgrade new --from` makes of a notebook, and what it refuses."""

import json

import nbformat
import pytest

from mlgrade.errors import StaffError
from mlgrade.importers.notebook import import_notebook
from mlgrade.model.notebook import notebook_text
from support import notebooks as n
from support.assignments import run

PAIR = [n.answer("x", "x = 2"), n.graded("x_test", 1, "assert x == 2")]


def imported(folder, cells):
    return import_notebook(n.save(folder / "hw.ipynb", cells))


def test_nbgraders_release_keeps_text_images_and_order_and_nothing_secret(nbgrader):
    release, text = nbgrader.release, json.dumps(nbgrader.release)
    nbformat.validate(release)
    assert [cell["id"] for cell in release["cells"]] == [
        cell["id"] for cell in n.notebook(n.NBGRADER)["cells"]
    ]
    assert release["cells"][0]["attachments"] == {"dot.png": {"image/png": n.PIXEL}}
    secrets = ("np.mean", "30.5", "-91", "saved output", "conditioning", "proof", "One for names")
    assert [secret for secret in (*secrets, "model plot", "AUTOTEST") if secret in text] == []
    assert "Take away the mean." in text and "clip(7, 3)" in text


def test_otters_release_has_prompts_and_the_students_seed_and_nothing_secret(otter):
    nbformat.validate(otter.release)
    texts = ["".join(cell["source"]) for cell in otter.release["cells"]]
    assert [
        text for text, cell in zip(texts, otter.release["cells"], strict=True) if "outputs" in cell
    ] == [
        "import numpy as np\nseed = 7",
        *("def centre(x):\n    ...", 'grader.check("q1")', "result = ..."),
        *("# squares\n...", 'grader.check("q3")', "drawn = int(...)", 'grader.check("q4")'),
        "# your plot\n...",
    ]
    assert "Write `centre`.\n\n_Points:_ 6" in texts
    assert "conditioning" not in json.dumps(otter.release)


def test_manual_and_task_cells_become_written_questions(nbgrader, otter):
    why, plot, style = nbgrader.opened.assignment.written
    assert [(q.id, q.points) for q in (why, plot, style)] == [
        ("why_1", 2),
        ("plot", 3),
        ("style", 1),
    ]
    assert (why.prompt, style.rubric) == ("Why does centring help?", "One for names.")
    assert "the model plot" in plot.answer
    assert [(q.id, q.points) for q in otter.opened.assignment.written] == [("q5_a", 2), ("plot", 3)]


@pytest.mark.parametrize(
    ("total", "own", "points"),
    [
        ("", [None, None], [0.5, 0.5]),
        ("", [0, None], [0, 1]),
        ("", [2, None], [2, 0]),
        ("points: 5", [2, None, None], [2, 1.5, 1.5]),
        ("points: [1, 3]", [2, None], [1, 3]),
        ("points: {each: 2}", [None, 1], [3, 1]),
    ],
)
def test_otters_points_are_shared_out_as_there(tmp_path, total, own, points):
    heads = ("" if each is None else n.config(f"points: {each}") for each in own)
    tests = [n.code(f"{head}assert x") for head in heads]
    made = imported(
        tmp_path, n.question(f"name: q\n{total}", "?", [n.code("x = 1 # SOLUTION")], tests)
    )
    assert [case.points for case in made.source.tests[0].cases] == points


@pytest.mark.parametrize(
    ("line", "blank"),
    [
        ("x = f(y=2) # SOLUTION", "x = ..."),
        ("a, b.c = secret == 1 #SOLUTION", "a, b.c = ..."),
        ("d['k'] = e['secret'] = 3 # SOLUTION", "d['k'] = ..."),
        ("secret == 4 # SOLUTION", "..."),
        ("W[0] -= np.sum(secret[0], axis=0) # SOLUTION", "..."),
        ("W[rows[0], 1], b = secret # SOLUTION", "W[rows[0], 1], b = ..."),
        ("x = secret # SOLUTION because", "x = ..."),
        ("np.random.seed(1) # SEED", ""),
        ("x = max( # SOLUTION\n    secret, ')')\nx", "x = ...\nx"),
        ("x = max(secret, # (\n    2) # SOLUTION\nx", "x = ...\nx"),
        ("x = (secret\n    .a() # SOLUTION\n    .b())\nx", "x = ...\nx"),
        ("x = secret + \\\n    2 # SOLUTION\nx", "x = ...\nx"),
        ('q = """\nSELECT (secret\n""" # SOLUTION\nq', "q = ...\nq"),
        ("x = f( # SOLUTION NO PROMPT\n    secret)\nx", "x"),
        ("np.random.seed( # SEED\n    secret)\nx", "x"),
        ("def f(): # SOLUTION\n    a = secret\n\n    return a\n\nf()", "...\n\nf()"),
        (
            "def f():\n  if a: # SOLUTION\n    secret\n# or\n  else:\n    secret\n  return 1",
            "def f():\n  ...\n  return 1",
        ),
        ("for a in b:\n  c = secret # SOLUTION\n  d = 1", "for a in b:\n  c = ...\n  d = 1"),
        ("!echo :(\n%time f()\nx = secret # SOLUTION\nx", "!echo :(\n%time f()\nx = ...\nx"),
        ("x = f(\n  # BEGIN SOLUTION\n  secret\n  # END SOLUTION\n)", "x = f(\n  ...\n)"),
        ("# BEGIN SOLUTION\nf(\n# END SOLUTION\n  secret, # SEED\n  secret)", "..."),
    ],
)
def test_a_statement_that_is_marked_as_a_solution_is_blanked(tmp_path, line, blank):
    assert (
        imported(tmp_path, n.question("name: q", "?", [n.code(line)])).source.cells[1].text == blank
    )


@pytest.mark.parametrize(
    ("cells", "number"),
    [
        ([n.answer("a", "### BEGIN SOLUTION\nx = 1")], 1),
        ([PAIR[0], n.graded("t", 1, "# begin hidden tests\nassert x\n# end hidden tests")], 2),
        ([PAIR[0], n.graded("t", 1, "# BEGIN HIDEN TESTS\nassert x\n# END HIDDEN TESTS")], 2),
        ([PAIR[0], n.graded("t", "many", "assert x")], 2),
        ([*PAIR, PAIR[1]], 3),
        ([n.marked(n.code("raise NotImplementedError()"), "x", solution=True, checksum="0")], 1),
        (n.question("name: q", "?", [])[:-1], 1),
        (n.question("points: 1", "?", []), 1),
        (n.question("name: [", "?", []), 1),
        ([*n.question("name: q", "?", []), *n.question("name: q", "?", [])], 6),
        (n.question("name: q", "?", [n.code("x = 1 # solution")]), 4),
        (n.question("name: q", "?", [n.code("#BEGIN SOLUTION\ny = 2\n#END SOLUTION")]), 4),
        ([*PAIR, n.text("Plot x.\n=== BEGIN MARKING SCHEME ===\n2 for the axes")], 3),
        (n.question("name: q", "?", [], [n.code("x == 1")]), 6),
        (n.question("name: q", "?", [], [n.text("x is 1")]), 6),
        (n.question("name: q\npoints: 1", "?", [], [n.code(n.config("points: 2") + "f()")]), 1),
        ([*n.question("name: q", "?", []), n.text("# BEGIN QUESTION\nname: r")], 6),
    ],
)
def test_a_fault_in_the_source_is_refused_with_its_cell(tmp_path, cells, number):
    with pytest.raises(StaffError, match=rf"hw\.ipynb, cell {number}: "):
        imported(tmp_path, cells)


def test_a_test_that_is_not_python_is_refused_rather_than_passed(course):
    with pytest.raises(StaffError, match="cell 2"):
        course([PAIR[0], n.graded("shell", 1, "%%bash\nfalse")])


def test_what_will_not_work_is_listed_by_cell(tmp_path):
    cells = [
        n.text("![](lost.png)"),
        n.code("%matplotlib inline\nremainder = (5\n  % 2)"),
        n.code("!wget thing"),
        n.code("table = pd.read_csv('https://example.org/t.csv')"),
        n.code("rows = open('absent.txt')"),
        n.code("### BEGIN SOLUTION\nsecret = 1\n### END SOLUTION"),
        *PAIR,
    ]
    made = imported(tmp_path, cells)
    assert [remark.partition(":")[0] for remark in made.remarks] == [
        f"cell {k}" for k in (1, 3, 4, 5, 6)
    ]
    assert "secret" not in notebook_text(made.source)


def test_only_the_files_that_it_uses_come_along_and_hidden_ones_stay_hidden(course):
    hidden = "### BEGIN HIDDEN TESTS\nassert x == int(open('key.txt').read())\n### END HIDDEN TESTS"
    cells = [n.code("import util\nopen('data/t.csv')"), PAIR[0], n.graded("t", 1, hidden)]
    made = course(cells, **{"util.py": "TWO = 2", "data/t.csv": "", "key.txt": "2", "tax.pdf": ""})
    assert set(made.opened.runner.kit_files()) == {"util.py", "data/t.csv"}
    assert not (made.folder / "tax.pdf").exists()
    work = made.text(n.write("x", "x = util.TWO"))
    assert made.hand_in({"in/hw 1.ipynb": work, "in/util.py": b"TWO = 3"}).score == 1


def test_what_only_hidden_tests_lead_to_stays_out_of_the_kit(course):
    hidden = """
        ### BEGIN HIDDEN TESTS
        import marking
        from lab.truth import X
        paths = [f"expected/{X}.txt", f"fold_{X}.txt", "data/held/" + "a.txt"]
        assert [open(path).read() for path in paths] == [str(x)] * 3 and marking.TWO == x
        ### END HIDDEN TESTS
    """
    why = n.marked(n.text("![](model.png)"), "why", 1, grade=True, solution=True)
    theirs = {"util.py": "open('rows.csv')", "rows.csv": "", "data/t.csv": ""}
    theirs |= {"lab/__init__.py": "from . import plots", "lab/plots.py": ""}
    ours = {"marking.py": "from key import TWO", "key.py": "TWO = 2", "lab/truth.py": "X = 2"}
    ours |= dict.fromkeys(("expected/2.txt", "fold_2.txt", "data/held/a.txt", "model.png"), "2")
    cells = [n.code("import util, lab\nopen('data/t.csv')"), PAIR[0], n.graded("t", 1, hidden), why]
    made = course(cells, **theirs, **ours)
    assert set(made.opened.runner.kit_files()) == set(theirs)
    assert (made.imported.remarks, made.opened.assignment.config.requirements) == ([], ())
    assert made.grade(n.write("x", "x = 2")).questions[0].score == 1


@pytest.mark.parametrize(
    ("cell", "told"),
    [
        (n.code("x = max( # SOLUTION\n    1, 2)"), "all of the statement at `x = max("),
        (n.code("# BEGIN SOLUTION\nx = max(\n# END SOLUTION\n    1, 2)"), "part of the solution"),
        (n.code("# SOLUTION\nx = 2"), "marks no code"),
        (n.code("# Ignore warnings\nimport warnings"), "is left out"),
    ],
)
def test_a_marker_that_hides_too_little_or_too_much_is_listed(tmp_path, cell, told):
    made = imported(tmp_path, n.question("name: q", "?", [cell], [n.code("assert x")]))
    assert [(each[:7], told in each) for each in made.remarks] == [("cell 4:", True)]


def test_a_courses_own_markers_are_followed(course):
    config = "c.ClearHiddenTests.begin_test_delimeter = 'SHH'\n"
    config += "c.ClearHiddenTests.end_test_delimeter = 'ALOUD'\n"
    test = n.graded("t", 1, "# SHH\nassert x == 1 + 1\n# ALOUD")
    made = course([PAIR[0], test], **{"nbgrader_config.py": config})
    assert "1 + 1" not in json.dumps(made.release)


@pytest.mark.parametrize("content", ["{", '{"cells": 3}', json.dumps(n.notebook([n.code("x")]))])
def test_a_file_that_is_no_source_notebook_makes_no_folder(tmp_path, content):
    (tmp_path / "odd.ipynb").write_text(content, encoding="utf-8")
    done = run("new", "hw", "--from", "odd.ipynb", cwd=tmp_path)
    assert (done.returncode, "odd.ipynb" in done.stderr) == (2, True)
    assert not (tmp_path / "hw").exists()


def test_the_other_files_that_otters_students_hand_in_are_their_own(course):
    config = n.raw("# ASSIGNMENT CONFIG\nstudent_files: [mine.py, weight.txt]")
    solution = n.code("import mine\nx = mine.K * int(open('weight.txt').read()) # SOLUTION")
    cells = [config, *n.question("name: q", "?", [solution], [n.code("x", "6")])]
    made = course(cells, **{"mine.py": "K = 2", "weight.txt": "3"})
    assert made.opened.runner.kit_files() == {}
    work = made.text(n.write("x = ", solution["source"]))
    for weight, score in ((b"6", 1), (b"3", 0)):
        report = made.hand_in({"hw 1.ipynb": work, "mine.py": b"K = 1", "weight.txt": weight})
        assert (report.score, report.flags) == (score, ())
